"""The result of diagnosing chains."""

from typing import Any

from gamete.report.document import Report
from gamete.report.reported import ReportedResult


class CodaResult(ReportedResult):
    """Summaries and convergence diagnostics, with the draws that they describe."""

    kind = "coda"
    diagnostics: dict[str, Any]
    """By diagnostic and then by parameter, with a list where each chain has its own."""

    def report(self) -> Report:
        from gamete.coda.sections import build_report

        return build_report(self)
