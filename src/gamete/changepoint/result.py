"""The result of a search for change points."""

import pandas as pd

from gamete.report.document import Report
from gamete.report.reported import ReportedResult


class ChangepointResult(ReportedResult):
    """The number of changes in a rate, their positions, and the rate averaged over them."""

    kind = "changepoint"
    changes: pd.DataFrame
    intensity: pd.DataFrame

    @property
    def k(self) -> dict[int, float]:
        """The probability of each number of changes."""
        return {int(count): probability for count, probability in self.summary["k"].items()}

    def report(self) -> Report:
        from gamete.changepoint.report.sections import build_report

        return build_report(self)
