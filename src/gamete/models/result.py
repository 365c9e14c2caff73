"""The results for a user's own model."""

from typing import Any

import pandas as pd

from gamete.report.document import Report
from gamete.report.reported import ReportedResult


class ModelResult(ReportedResult):
    """The posterior of one model, with its evidence and criteria."""

    kind = "model"

    @property
    def parameters(self) -> dict[str, dict[str, Any]]:
        return self.summary["parameters"]

    @property
    def evidence(self) -> dict[str, Any] | None:
        return self.summary["evidence"]

    def report(self) -> Report:
        from gamete.models.sections import model_report

        return model_report(self)


class ModeResult(ReportedResult):
    """The modes that annealing found."""

    kind = "modes"

    @property
    def mode(self) -> dict[str, float]:
        """The highest."""
        return self.summary["modes"][0]["parameters"]

    @property
    def modes(self) -> pd.DataFrame:
        return self.tables["modes"]

    def report(self) -> Report:
        from gamete.models.sections import modes_report

        return modes_report(self)
