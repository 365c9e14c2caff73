"""The reports on a user's model."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from gamete.core.result import Result
from gamete.models.plots import draw_cooling, draw_marginals, grid_size
from gamete.report.assessment import assessment_sections
from gamete.report.document import TRUST, Block, Plot, Report, Section, Table, Text
from gamete.report.sampling import describe_convergence, parameter_table, sampler_tables
from gamete.report.traces import trace_plot
from gamete.report.words import counted

_PLOTTED = 12
_MODES_SHOWN, _PARAMETERS_SHOWN = 5, 20


def model_report(result: Result) -> Report:
    summary, series = result.summary, _series(result)
    sampler, count = summary["sampler"], len(summary["parameters"])
    trust: list[Block] = []
    if other := sampler.get("other_mode"):
        doubt = (
            f"Not converged: there is another mode near {other}, and no chain moves between the "
            'two. Use tempering="parallel", or bounds or a prior that leave one mode.'
        )
        trust.append(Text(doubt, "warning"))
    else:
        trust.append(describe_convergence(summary))
    if "round_trips" in sampler:
        levels, trips = len(sampler["levels"]), sampler["round_trips"]
        kept = len(next(iter(series.values()))[0])
        words = f"{sampler['method'].capitalize()} made {trips:,} round trips over {levels} levels."
        words += f" Of each chain's draws, {kept:,} are kept." * (kept != summary["run"]["draws"])
        trust.append(Text(words))
    which = f" The first {_PLOTTED} parameters are shown." * (count > _PLOTTED)
    draw = partial(draw_marginals, series=series)
    marginals = Plot("posterior", f"Marginal posteriors.{which}", draw, grid_size(len(series)))
    sections = [
        Section("Posterior", [parameter_table(result.tables["parameters"]), marginals], brief=True),
        Section(TRUST, [*trust, trace_plot(series)], brief=True),
        *assessment_sections(result),
        Section("The sampler", sampler_tables(sampler)),
    ]
    subtitle = counted(count, "parameter")
    if summary["data"]:
        subtitle += f", {summary['data']['observations']:,} observations"
    return Report(f"Posterior of {summary['name'] or 'the model'}", subtitle, sections)


def _series(result: Result) -> dict[str, np.ndarray]:
    assert result.draws is not None
    arrays = [np.atleast_3d(values) for _, values in result.draws.variables.values()]
    columns = (array[:, :, i] for array in arrays for i in range(array.shape[2]))
    return dict(zip(list(result.summary["parameters"])[:_PLOTTED], columns, strict=False))


def modes_report(result: Result) -> Report:
    summary, runs = result.summary, result.provenance.settings["runs"]
    modes, best = summary["modes"], summary["modes"][0]
    lead = (
        f"The highest mode has log posterior density {best['log_posterior']:,.4f}, and "
        f"{best['runs']} of {runs} runs ended on it. They found {len(modes)} in all."
    )
    columns: dict[str, Any] = {"Parameter": list(best["parameters"])[:_PARAMETERS_SHOWN]}
    for mode in modes[:_MODES_SHOWN]:
        header = f"Mode {len(columns)}"
        columns[header] = [f"{mode['parameters'][name]:.6g}" for name in columns["Parameter"]]
        columns[header] += [f"{mode['log_posterior']:,.4f}", str(mode["runs"])]
    columns["Parameter"] += ["Log posterior density", "Runs"]
    caption = "A mode's height says little of its probability: for that, sample with tempering."
    blocks: list[Block] = [Text(lead, "lead"), Table(pd.DataFrame(columns), caption)]
    trust: list[Block] = [Text("Annealing cannot prove that there is no higher mode.")]
    if not summary["finished"]:
        trust.append(Text("Time ran out before the runs had cooled. Raise max_time.", "warning"))
    elif not summary["converged"]:
        doubt = "Only one run got this high, so the top may be higher still. Raise runs or sweeps."
        trust.append(Text(doubt, "warning"))
    draw = partial(draw_cooling, cooling=result.tables["cooling"], top=best["log_posterior"])
    plot = Plot("cooling", "How far each run was below the highest mode as it cooled.", draw)
    sections = [Section("Modes", blocks, brief=True), Section(TRUST, [*trust, plot], brief=True)]
    return Report(f"Modes of {summary['name'] or 'the model'}", "Simulated annealing", sections)
