"""The result of checking a cross."""

from typing import Any

from gamete.report.document import Report
from gamete.report.reported import ReportedResult


class CheckResult(ReportedResult):
    """`problems` is empty for a clean cross. `tables` hold the measures behind them."""

    kind = "check"

    @property
    def problems(self) -> list[dict[str, Any]]:
        return self.summary["problems"]

    def report(self) -> Report:
        from gamete.qtl.checking.sections import build_report

        return build_report(self)
