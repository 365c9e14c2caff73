"""The results for a user's own model."""

from typing import Any

import pandas as pd

from gamete.report.document import Report
from gamete.report.reported import ReportedResult


class ModelResult(ReportedResult):
    """The posterior of one model, with its evidence and criteria."""

    kind = "model"
    evidence: dict[str, Any] | None

    def report(self) -> Report:
        from gamete.models.sections import model_report

        return model_report(self)


class ModeResult(ReportedResult):
    """The modes that annealing found."""

    kind = "modes"
    modes: pd.DataFrame

    @property
    def mode(self) -> dict[str, float]:
        """The highest."""
        return self.summary["modes"][0]["parameters"]

    def report(self) -> Report:
        from gamete.models.sections import modes_report

        return modes_report(self)
