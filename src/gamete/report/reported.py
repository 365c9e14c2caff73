"""The result that users hold: it prints, displays in a notebook, plots and saves itself."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from gamete.core.errors import InputError
from gamete.core.result import Result
from gamete.core.storage import REPORT, save
from gamete.report.document import Report
from gamete.report.terminal import render_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class ReportedResult(Result):
    """A result with a report. A subclass sets `kind` and writes `report`."""

    def report(self) -> Report:
        """Built from this result's own fields only, so that a loaded result reports the same."""
        raise NotImplementedError

    def extra_files(self) -> dict[str, str | bytes]:
        """Files to save beside the result, by file name. A simulator adds its data here."""
        return {}

    def read_data(self, folder: Path) -> None:
        """Take back from `folder` any data that `extra_files` put there."""

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write the report, summary, tables and draws to `folder`, and return its path."""
        from gamete.report.html import render_page

        page = render_page(self.report(), self.provenance)
        return save(self, folder, {REPORT: page, **self.extra_files()})

    @property
    def plots(self) -> list[str]:
        """The names that `plot` takes."""
        return list(self.report().plots)

    def plot(self, name: str) -> "Figure":
        """One of the report's figures, to show in a notebook, adjust, or `savefig`."""
        plots = self.report().plots
        if name not in plots:
            known = f"Choose from {', '.join(plots)}." if plots else "This result has no plots."
            raise InputError(f"There is no plot named {name!r}. {known}")
        from gamete.report.figures import draw_figure

        return draw_figure(plots[name])

    def __repr__(self) -> str:
        return render_text(self.report())

    def _repr_html_(self) -> str:
        from gamete.report.html import render_fragment

        return render_fragment(self.report(), self.provenance)
