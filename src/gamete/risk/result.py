"""The result of working out carrier risks."""

from typing import Any

import pandas as pd

from gamete.report.document import Report
from gamete.report.reported import ReportedResult


class RiskResult(ReportedResult):
    """Everyone's genotype probabilities, and the risks to couples' next children."""

    kind = "risk"
    couples: pd.DataFrame
    person: dict[str, Any] | None

    @property
    def individuals(self) -> pd.DataFrame:
        """By ID. `carrier` is the probability of at least one copy."""
        return self.tables["individuals"].set_index("id")

    def report(self) -> Report:
        from gamete.risk.report.sections import build_report

        return build_report(self)
