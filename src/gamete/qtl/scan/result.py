"""The result of a genome scan."""

from typing import Any

import pandas as pd

from gamete.core.errors import InputError
from gamete.report.document import Report
from gamete.report.reported import ReportedResult


class ScanResult(ReportedResult):
    """`traits[name]` is a trait's summary, and every table has a column `trait`."""

    kind = "scan"

    @property
    def traits(self) -> dict[str, dict[str, Any]]:
        return self.summary["traits"]

    @property
    def peaks(self) -> pd.DataFrame:
        return self.tables["peaks"]

    @property
    def scan(self) -> pd.DataFrame:
        return self._optional("scan", "--curves")

    @property
    def pairs(self) -> pd.DataFrame:
        return self._optional("pairs", "--pairs")

    def _optional(self, name: str, option: str) -> pd.DataFrame:
        if name not in self.tables:
            raise InputError(f"This result has no table {name!r}. Scan again with {option}.")
        return self.tables[name]

    def report(self) -> Report:
        from gamete.qtl.scan.report.sections import build_report

        return build_report(self)
