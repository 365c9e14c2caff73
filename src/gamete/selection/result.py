"""The result of choosing among regression subsets."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from gamete.report.document import Report
from gamete.report.reported import ReportedResult

if TYPE_CHECKING:
    from gamete.formats.table import TableSource


class SelectionResult(ReportedResult):
    """Inclusion probabilities, the best models, and what averaging over models gives."""

    kind = "select"

    @property
    def inclusion(self) -> dict[str, float]:
        return self.summary["inclusion"]

    @property
    def parameters(self) -> dict[str, dict[str, Any]]:
        return self.summary["parameters"]

    @property
    def models(self) -> pd.DataFrame:
        return self.tables["models"]

    @property
    def coefficients(self) -> pd.DataFrame:
        return self.tables["coefficients"]

    def predict(self, table: "TableSource") -> pd.DataFrame:
        """The mean, sd and 95% interval of a new response for each row, and as `fit_sd` and so on
        those of its expected value."""
        from gamete.formats.data_table import DataTable
        from gamete.selection.prediction import predict_rows

        return predict_rows(self, DataTable(table))

    def report(self) -> Report:
        from gamete.selection.report.sections import build_report

        return build_report(self)
