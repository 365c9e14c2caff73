"""The report of a mixed model: the answer first, then how far to trust it."""

from typing import TYPE_CHECKING

import pandas as pd

from gamete.mixed.report import breeding, estimates, markers, plots, words
from gamete.report.document import MODEL, TRUST, Block, Report, Section
from gamete.report.sampling import parameter_table
from gamete.report.traces import trace_plot
from gamete.report.words import counted, listing

if TYPE_CHECKING:
    from gamete.mixed.result import MixedResult

_MOST_TRACES = 6


def build_report(result: "MixedResult") -> Report:
    summary = result.summary
    checks: list[Block] = [*words.trust(summary)]
    if series := plots.list_draws(result, ("h2", "cor", "var"), _MOST_TRACES):
        checks.append(trace_plot(series))
    sections = [
        *estimates.variances(result),
        *estimates.contrasts(result),
        *breeding.candidates(result),
        *breeding.trend(result),
        *estimates.fixed_effects(result),
        *markers.along_genome(result),
        *breeding.validation(result),
        Section(TRUST, checks, brief=True),
        Section(MODEL, words.model(summary), brief=True),
    ]
    if summary.get("run"):
        rows = pd.DataFrame([{"name": name, **own} for name, own in result.parameters.items()])
        sections.append(Section("Parameters", [parameter_table(rows)]))
    counts = [counted(summary["records"], "record")]
    if summary["individuals"]:
        counts.append(counted(summary["individuals"], "individual"))
    return Report(
        f"Mixed model for {listing(list(summary['traits']))}", "; ".join(counts), sections
    )
