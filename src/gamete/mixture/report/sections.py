"""The report of a mixture: the answer first, then how far to trust it."""

from functools import partial

import pandas as pd

from gamete.core.result import Result
from gamete.mixture.report import plots, words
from gamete.mixture.result import MixtureResult
from gamete.report.assessment import assessment_sections
from gamete.report.columns import select_columns
from gamete.report.document import MODEL, TRUST, Block, Plot, Report, Section, Table, Text
from gamete.report.numbers import with_interval
from gamete.report.sampling import parameter_table
from gamete.report.traces import CHAINS
from gamete.report.words import counted

_SHOWN_PROBABILITY = 0.01
_OTHER_KS = 2
_SENSITIVITY = {
    "prior": "Other prior",
    "likeliest_k": "Likeliest k",
    "mean_k": "Mean k",
    "log_marginal_change": "Change in log marginal likelihood",
    "most_shifted": "Moves most",
    "shift_in_sds": "By (sds)",
    "effective_draws": "Effective draws",
}


def build_report(result: MixtureResult) -> Report:
    summary = result.summary
    k, fixed = summary["reported_k"], words.is_fixed(summary)
    spread = "" if summary["rounding"]["kind"] == "exact" else ", spread over their intervals"
    density = f"The data{spread}, and the density of a new value"
    density += "." if fixed else ", averaged over the number of components."
    density += f" Dashes show the {k} components." * (k > 1)
    answer: list[Block] = [
        *words.answer(summary),
        _component_table(result, k),
        Plot("density", density, partial(plots.draw_density, result), (8, 3.4)),
    ]
    traces = Plot("traces", CHAINS, partial(plots.draw_chains, result), (8, 4.5))
    model = words.model(summary, result.provenance.settings)
    sections = [
        Section("Components", answer, brief=True),
        Section("How many", [] if fixed else _counts(result), brief=True),
        Section(TRUST, [*words.trust(summary), traces], brief=True),
        Section(MODEL, [model], brief=True),
        *_assessment(result),
        Section("Membership", _membership(result) if k > 1 else []),
        Section("The two means", _surface(result) if "surface" in result.tables else []),
        Section("Fewer or more components", [*_merging(result), *_other_ks(result)]),
        Section("Other priors", _sensitivity(result)),
        Section("Parameters", [parameter_table(result.tables["parameters"])]),
    ]
    aside = sum(mass["count"] for mass in summary["set_aside"])
    return Report(
        f"Normal mixture for {summary['column']}",
        counted(summary["observations"], "value") + f", and {aside:,} set aside" * bool(aside),
        [section for section in sections if section.blocks],
    )


def _assessment(result: Result) -> list[Section]:
    fixed = words.is_fixed(result.summary)
    brief = fixed or "elpd_loo" in result.summary["criteria"]
    plug_in = Text("A mixture's plug-in is its predictive density, which needs no labels.", "note")
    return [
        Section(
            part.title,
            [*part.blocks, *[plug_in] * (part.title == "Criteria")],
            brief and part.brief,
        )
        for part in assessment_sections(result)
        if fixed or part.title != "Evidence"
    ]


def _component_table(result: Result, k: int) -> Table:
    table = result.tables["components"]
    table = table[table["k"] == k]
    shown = {"Component": table["component"]}
    for name, header in (("weight", "Weight"), ("mean", "Mean"), ("sd", "SD")):
        columns = table[[name, f"{name}_q2.5", f"{name}_q97.5"]].to_numpy()
        shown[header] = pd.Series([with_interval(*row) for row in columns], table.index)
    given = "" if words.is_fixed(result.summary) else f"Given k = {k}. "
    return Table(pd.DataFrame(shown), f"{given}Posterior means, with 95% intervals.")


def _counts(result: Result) -> list[Block]:
    table = result.tables["k"]
    notable = table["k"][table[["posterior", "occupied"]].max(axis=1) >= _SHOWN_PROBABILITY]
    table = table[table["k"].between(notable.min() - 1, notable.max())]
    factors = [
        f"{'< ' * (chance == 0)}{factor:z.1f}"
        for chance, factor in zip(table["posterior"], table["two_ln_bf"], strict=True)
    ]
    headers = {"k": "k", "posterior": "P(k)", "occupied": "P(occupied = k)"}
    caption = (
        f"k counts empty components too. 2 ln BF is against k = {result.summary['reported_k']}."
    )
    shown = select_columns(table, headers).assign(**{"2 ln BF": factors})
    beside = "The number of components, and of those that hold an observation."
    return [
        Table(shown, caption, dict.fromkeys(["P(k)", "P(occupied = k)"], ".3f")),
        Plot("k", beside, partial(plots.draw_counts, result), (8, 2.6)),
    ]


def _membership(result: MixtureResult) -> list[Block]:
    chances = result.tables["membership"].filter(regex=r"^p\[\d+\]$").max(axis=1).dropna()
    caption = (
        f"The probability that a value is from each of the {result.summary['reported_k']} "
        f"components. For {(chances > 0.9).mean():.0%} of the values, one has over 0.9. "
        "membership.csv lists them all."
    )
    return [Plot("membership", caption, partial(plots.draw_membership, result), (8, 2.6))]


def _surface(result: Result) -> list[Block]:
    caption = (
        "The posterior of the two means, with the draws in red. The second peak has the means "
        "exchanged. If the known weights or sds differ it is a worse fit, where a simple sampler "
        "can stick; otherwise it is the same fit with the labels swapped."
    )
    return [Plot("surface", caption, partial(plots.draw_surface, result), (6, 4.6))]


def _merging(result: Result) -> list[Block]:
    if not (records := result.summary["merging"]):
        return []
    headers = {"components": "Merged to", "mean": "Distance", "q2.5": "2.5%", "q97.5": "97.5%"}
    caption = (
        f"The Kullback-Leibler distance from the {result.summary['reported_k']} components to "
        "fewer, made by merging the nearest: the log likelihood that a new value loses on average."
    )
    formats = dict.fromkeys(list(headers.values())[1:], ".4f")
    return [Table(select_columns(pd.DataFrame(records), headers), caption, formats)]


def _other_ks(result: Result) -> list[Block]:
    chances, described = result.summary["k"], set(result.tables["components"]["k"])
    others = sorted(described - {result.summary["reported_k"]}, key=lambda k: -chances[str(k)])
    return [_component_table(result, k) for k in sorted(others[:_OTHER_KS])]


def _sensitivity(result: Result) -> list[Block]:
    table = result.tables["sensitivity"]
    formats = {"Likeliest k": "d", "Effective draws": ",.0f"}
    formats |= dict.fromkeys(["Mean k", "By (sds)", _SENSITIVITY["log_marginal_change"]], "z.2f")
    caption = "Found by reweighting the draws, which cannot reveal what they never visited."
    blocks: list[Block] = [Table(select_columns(table, _SENSITIVITY), caption, formats)]
    if not table["reliable"].all():
        advice = "Rows without figures have too few effective draws. Fit those priors themselves."
        blocks.append(Text(advice, "note"))
    if "likeliest_k" in table:
        caption = "The number of components under other priors."
        blocks.append(
            Plot("sensitivity", caption, partial(plots.draw_sensitivity, result), (8, 2.8))
        )
    return blocks
