"""The result of multi-QTL mapping."""

from typing import Any

import pandas as pd

from gamete.report.document import Report
from gamete.report.reported import ReportedResult


class QtlResult(ReportedResult):
    """`traits[name]` is a trait's summary, and every table has a column `trait`."""

    kind = "qtl"
    traits: dict[str, dict[str, Any]]
    loci: pd.DataFrame
    pairs: pd.DataFrame
    genetic_values: pd.DataFrame

    @property
    def parameters(self) -> dict[str, dict[str, Any]]:
        """With several traits, each name begins with its trait's, as in "weight:h2"."""
        return {
            f"{trait}:{name}" if len(self.traits) > 1 else name: summary
            for trait, own in self.traits.items()
            for name, summary in own["parameters"].items()
        }

    def report(self) -> Report:
        from gamete.qtl.report.sections import build_report

        return build_report(self)
