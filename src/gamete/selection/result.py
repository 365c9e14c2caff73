"""The result of choosing among regression subsets."""

from typing import TYPE_CHECKING

import pandas as pd

from gamete.report.document import Report
from gamete.report.reported import ReportedResult

if TYPE_CHECKING:
    from gamete.formats.table import TableSource


class SelectionResult(ReportedResult):
    """Inclusion probabilities, the best models, and what averaging over models gives."""

    kind = "select"
    models: pd.DataFrame
    coefficients: pd.DataFrame

    @property
    def inclusion(self) -> dict[str, float]:
        return self.summary["inclusion"]

    def predict(self, table: "TableSource") -> pd.DataFrame:
        """The mean, sd and 95% interval of a new response for each row, and as `fit_sd` and so on
        those of its expected value."""
        from gamete.formats.data_table import DataTable
        from gamete.selection.prediction import predict_rows

        return predict_rows(self, DataTable(table))

    def report(self) -> Report:
        from gamete.selection.report.sections import build_report

        return build_report(self)
