"""The answer first, then how far to trust it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from gamete.bugs.report.criteria import criteria_sections, predictive_sections
from gamete.core.result import Draws, Result
from gamete.report.document import TRUST, Block, Plot, Report, Section, Table, Text
from gamete.report.sampling import describe_convergence, parameter_table
from gamete.report.traces import trace_plot
from gamete.report.words import counted, listing, short

_TRACES = 12


def bugs_report(result: Result) -> Report:
    summary = result.summary
    sections = [
        Section("Posterior", [parameter_table(result.tables["parameters"])], brief=True),
        Section(TRUST, [*_trust(summary), _traces(result)], brief=True),
        Section("Samplers", [_sampler_table(summary["samplers"])], brief=True),
        *criteria_sections(result),
        *predictive_sections(result),
    ]
    if summary["notes"]:
        sections.append(Section("Notes", [Text(note) for note in summary["notes"]], brief=True))
    sizes = [counted(summary["unknowns"], "unknown")]
    if summary["data"]:
        sizes.append(counted(summary["data"]["observations"], "observation"))
    return Report(f"Posterior of {summary['name'] or 'the model'}", ", ".join(sizes), sections)


def _trust(summary: Mapping[str, Any]) -> list[Block]:
    blocks: list[Block] = []
    if not (summary["faults"] and summary["convergence"]["rule_met"]):
        blocks.append(describe_convergence(summary))
    blocks += [Text(f"Not converged: {fault}", "warning") for fault in summary["faults"]]
    blocks += [Text(warning, "warning") for warning in summary["warnings"]]
    if others := summary["not_monitored"]:
        words = f"Not monitored, and so not judged: {listing(others)}. --monitor chooses others."
        blocks.append(Text(words, "note"))
    return blocks


def _sampler_table(samplers: list[Mapping[str, Any]]) -> Table:
    rows = [(row["sampler"], listing(row["nodes"])) for row in samplers]
    return Table(pd.DataFrame(rows, columns=["Sampler", "Nodes"]))


def _traces(result: Result) -> Plot:
    assert result.draws is not None
    table = result.tables["parameters"]
    slowest = table.sort_values("ess", kind="stable").head(_TRACES).sort_index()["name"]
    series = {short(name, 40): _draws_of(result.draws, name) for name in slowest}
    which = f"These are the {_TRACES} with the smallest effective sample sizes."
    return trace_plot(series, which * (len(table) > _TRACES))


def _draws_of(draws: Draws, element: str) -> np.ndarray:
    """[chain, draw], with NaN for what is too large to plot."""
    name, _, indices = element.rstrip("]").partition("[")
    stored = next(x for x in (element, name, f"{name}_") if x in draws.variables)
    dims, values = draws.variables[stored]
    labels = zip(dims[2:], indices.split(","), strict=False)
    index: list[Any] = [draws.coords[dim].index(int(label)) for dim, label in labels]
    own = values[:, :, *index]
    return np.where(np.abs(own) < 1e300, own, np.nan)
