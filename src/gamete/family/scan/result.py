"""The result of a family scan, and its report."""

from functools import partial

import pandas as pd

from gamete.family.scan import plots, words
from gamete.report.columns import filled_columns
from gamete.report.document import TRUST, Block, Plot, Report, Section, Table
from gamete.report.reported import ReportedResult
from gamete.report.words import counted

_SHOWN = 10
# Each column's heading and format.
_COLUMNS = {
    "marker": ("Marker", ""),
    "chr": ("Chr", ""),
    "bp": ("bp", ",.0f"),
    "counted": ("Allele", ""),
    "frequency": ("Freq", ".3f"),
    "log10_bf": ("log10 BF", ".1f"),
    "effect": ("Effect", ""),
    "se": ("SE", ""),
    "p": ("p", ".1e"),
    "within_p": ("Within p", ".1e"),
}


class FamilyScanResult(ReportedResult):
    """`scan` has a row for every marker; the summary's `scan` has the top ones."""

    kind = "family-scan"
    scan: pd.DataFrame

    def report(self) -> Report:
        summary, tested = self.summary, self.scan.dropna(subset="log10_bf")
        threshold = words.threshold(summary)
        answer: list[Block] = [words.lead(summary, int((tested["log10_bf"] >= threshold).sum()))]
        trust: list[Block] = [*words.cautions(summary)]
        if len(tested):
            manhattan = Plot(
                "manhattan",
                "Each marker's Bayes factor against no effect. Above the line its odds pass 10 to "
                "1, if one of the markers is expected to matter.",
                partial(plots.draw_manhattan, tested, threshold),
            )
            quantiles = Plot(
                "qq",
                "The p-values against those of no effects, with a 95% band for unlinked markers. "
                "A rise all along suggests population structure. Triangles are off the scale.",
                partial(plots.draw_quantiles, tested),
                (4.6, 3.6),
            )
            answer += [manhattan, _top_markers(tested)]
            trust = [words.model(summary), *trust, quantiles]
        sections = [Section("Top markers", answer, brief=True)]
        sections += [Section(TRUST, trust, brief=True)] * bool(trust)
        families = counted(summary["families"], "family", "families")
        subtitle = (
            f"{counted(summary['individuals'], 'individual')} in {families}, "
            f"{counted(summary['markers'], 'marker')}"
        )
        return Report(f"Family scan of {summary['trait']}", subtitle, sections)


def _top_markers(tested: pd.DataFrame) -> Table:
    top = tested.nlargest(_SHOWN, "log10_bf")
    headings = {name: heading for name, (heading, _) in _COLUMNS.items()}
    formats = {heading: spec for heading, spec in _COLUMNS.values() if spec}
    return Table(filled_columns(top, headings), formats=formats)
