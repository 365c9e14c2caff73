"""The result of a genome scan."""

from typing import Any

import pandas as pd

from gamete.report.document import Report
from gamete.report.reported import ReportedResult

_WAYS_TO_TABLES = {"scan": "Scan again with --curves.", "pairs": "Scan again with --pairs."}


class ScanResult(ReportedResult):
    """`traits[name]` is a trait's summary, and every table has a column `trait`."""

    kind = "scan"
    peaks: pd.DataFrame
    scan: pd.DataFrame
    pairs: pd.DataFrame
    _optional_tables = _WAYS_TO_TABLES

    @property
    def traits(self) -> dict[str, dict[str, Any]]:
        return self.summary["traits"]

    def report(self) -> Report:
        from gamete.qtl.scan.report.sections import build_report

        return build_report(self)
