"""The result of multi-QTL mapping."""

from typing import Any

import pandas as pd

from gamete.report.document import Report
from gamete.report.reported import ReportedResult


class QtlResult(ReportedResult):
    """`traits[name]` is a trait's summary, and every table has a column `trait`."""

    kind = "qtl"

    @property
    def traits(self) -> dict[str, dict[str, Any]]:
        return self.summary["traits"]

    @property
    def loci(self) -> pd.DataFrame:
        return self.tables["loci"]

    @property
    def pairs(self) -> pd.DataFrame:
        return self.tables["pairs"]

    @property
    def genetic_values(self) -> pd.DataFrame:
        return self.tables["genetic_values"]

    def report(self) -> Report:
        from gamete.qtl.report.sections import build_report

        return build_report(self)
