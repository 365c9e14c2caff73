"""The result of fitting markers jointly in families."""

from typing import Any

import pandas as pd

from gamete.report.document import Report
from gamete.report.reported import ReportedResult


class FamilyResult(ReportedResult):
    """Which markers and covariates matter, by how much, and everyone's likely genotypes."""

    kind = "family"
    inclusion: dict[str, float]
    """The probability that each marker affects the trait."""
    map: dict[str, Any] | None
    """The plain model's posterior mode with all terms in; None if it would cost too much."""
    effects: pd.DataFrame
    """Each column's inclusion probability, and its effect given inclusion."""
    models: pd.DataFrame
    genotypes: pd.DataFrame
    """A row for each marker and individual: the call, and the chances of 0, 1 and 2 copies."""

    def report(self) -> Report:
        from gamete.family.report.sections import build_report

        return build_report(self)
