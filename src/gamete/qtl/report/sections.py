"""The report of a multi-QTL result: the answer first, then how far to trust it."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from gamete.core.result import Result
from gamete.qtl.report import plots, rows, words
from gamete.qtl.report.view import TraitView
from gamete.report.document import TRUST, Block, Plot, Report, Section, Table, Text
from gamete.report.sampling import describe_convergence, parameter_table
from gamete.report.traces import CHAINS
from gamete.report.words import skipped_notes

_TRAITS_IN_FULL = 3  # on the terminal
_TRAITS_WITH_FIGURES = 12
_INTERACTIONS = "Interactions with covariates: the change in the effect for one unit of each"
_EFFECTS = "Effects given that the QTL is there, with 95% intervals."
_AVERAGED = "Effects averaged over all models, with 95% intervals."
_MODELS = "The best models. BIC-delta is relative to the model without markers"
_GENOTYPES = {
    False: "Individuals by likeliest genotype, in grey where the markers leave it in doubt, with "
    "the model's means and 95% intervals.",
    True: "The trait's categories by likeliest genotype.",
}
_PAIRS = "The model's means for each pair's genotypes, with 95% intervals."
_RESIDUALS = "The trait less what the covariates and markers predict."
_FORMATS = {"Mb": ".1f", "cM": ".1f", "Probability": ".2f", "Variance": ".1%"}
_FORMATS |= {"BIC-delta": ".1f", "Model probability": ".3g"}


def build_report(result: Result) -> Report:
    cross = result.summary["cross"]
    views = [TraitView(result, name) for name in result.summary["traits"]]
    few = len(views) <= _TRAITS_IN_FULL
    sections = [] if few else [_overview(views)]
    for view in views[:_TRAITS_WITH_FIGURES]:
        sections += _trait_sections(view, brief=few, alone=len(views) == 1)
    notes: list[Block] = [Text(" ".join([cross["effects"], *cross["notes"]]))]
    if "X" in cross["chromosomes"] and cross["males"] and cross["design"] in ("bc", "f2"):
        notes.append(Text("On a male's X, additive is the difference of his two alleles.", "note"))
    notes += [Text(text, "warning") for text in skipped_notes(result.summary["skipped"])]
    sections.append(Section("The cross", notes, brief=True))
    subject = views[0].scale if len(views) == 1 else f"{len(views):,} traits"
    return Report(f"QTL for {subject}", cross["description"], sections)


def _overview(views: list[TraitView]) -> Section:
    found = [
        {"Trait": view.name} | rows.locus(locus)
        for view in views
        for locus in view.summary["loci"]
        if locus["probability"] >= 0.5
    ]
    having = len({row["Trait"] for row in found})
    blocks: list[Block] = [
        Text(
            f"{having:,} of {len(views):,} traits have a locus with probability 0.5 or more.",
            "lead",
        )
    ]
    blocks += _table(found)
    settled = sum(view.summary["converged"] for view in views)
    blocks.append(Text(f"{settled:,} of {len(views):,} traits converged."))
    for view in views:
        blocks += words.warnings(view) + [describe_convergence(view.summary, view.name)] * (
            not view.summary["converged"]
        )
    if len(views) > _TRAITS_WITH_FIGURES:
        blocks.append(Text(f"The report details the first {_TRAITS_WITH_FIGURES} traits.", "note"))
    return Section("All traits", blocks, brief=True)


def _trait_sections(view: TraitView, *, brief: bool, alone: bool) -> list[Section]:
    summary, loci = view.summary, view.summary["loci"]

    def section(title: str, blocks: list[Block], brief: bool = False) -> Section:
        return Section(title if alone else f"{view.name}: {title.lower()}", blocks, brief)

    def plot(name: str, caption: str, height: float) -> Plot:
        draw = partial(plots.FIGURES[name], view)
        return Plot(name if alone else f"{view.name}/{name}", caption, draw, (8, height))

    def shown(block: Block, condition: object) -> list[Block]:
        return [block] if condition else []

    answer: list[Block] = [
        words.answer(view),
        plot("genome", "Posterior QTL per cM. Bars are the 95% intervals of the loci below.", 2.8),
        *_table([rows.locus(locus) for locus in loci]),
        *_table([rows.pair(pair) for pair in summary["pairs"]], "Interacting pairs"),
        *_table([row for locus in loci for row in rows.interactions(locus)], _INTERACTIONS),
        *_table([rows.model(model) for model in summary.get("models", [])], _MODELS),
    ]
    trust: list[Block] = [
        *words.warnings(view),
        describe_convergence(view.summary, view.name),
        words.sensitivity(view),
    ]
    trust += [words.bic(view)] if "bic" in summary else []
    trust += map(Text, summary["notes"])
    effects: list[Block] = [
        *_table([rows.detail(locus) for locus in loci], "Each locus and its markers"),
        *shown(
            plot(
                "effects", _AVERAGED if "bic" in summary else _EFFECTS, plots.effects_height(view)
            ),
            loci,
        ),
        *shown(
            plot("genotypes", _GENOTYPES[view.is_categorical], plots.genotypes_height(view)), loci
        ),
        *shown(plot("pairs", _PAIRS, 2.6), plots.pairs_shown(view)),
        plot("genetic_values", "Genetic values around the cross's mean, with 95% intervals.", 2.4),
    ]
    counts: list[Block] = [
        plot("count", "The number of QTL, before and after the data.", 2.4),
        _counts(view),
    ]
    checks: list[Block] = [
        _sensitivity(view),
        *shown(plot("residuals", _RESIDUALS, 2.6), not view.is_categorical),
        plot("traces", f"{CHAINS} A locus has gaps where a draw lacks it.", 4.2),
        _parameters(view),
    ]
    return [
        section("Loci", answer, brief),
        section(TRUST, trust, brief),
        section("Effects", effects),
        section("How many QTL", counts),
        section("Checks", checks),
    ]


def _table(lines: list[dict[str, Any]], caption: str = "") -> list[Block]:
    return (
        [Table(pd.DataFrame(lines).dropna(axis=1, how="all"), caption, _FORMATS)] if lines else []
    )


def _counts(view: TraitView) -> Table:
    table = view.table("n_qtl")
    fewest = table["n_qtl"][table["posterior"] > 0].min()
    table = table[(table["n_qtl"] >= fewest) & (table["posterior"][::-1].cumsum()[::-1] >= 0.002)]
    factors = [
        None if np.isnan(factor) else f"{'> ' * bound}{factor:.1f}"
        for bound, factor in zip(table["two_ln_bf_is_lower_bound"], table["two_ln_bf"], strict=True)
    ]
    frame = table[["n_qtl", "prior", "posterior"]].set_axis(["QTL", "Prior", "Posterior"], axis=1)
    frame = frame.assign(**{"2 ln BF": factors, "Evidence": table["evidence"]})
    caption = "Each Bayes factor is for that many QTL against one fewer"
    return Table(frame, caption, {"Prior": ".3f", "Posterior": ".3f"})


def _sensitivity(view: TraitView) -> Table:
    columns = {
        f"Prior count {answer['expected_qtl']:.3g}": {"Mean number of QTL": answer["mean_n_qtl"]}
        | {f"Probability of {name}": value for name, value in answer["loci"].items()}
        for answer in view.summary["sensitivity"]
    }
    frame = pd.DataFrame(columns).reset_index(names="Quantity")
    return Table(frame, "With the prior count halved and doubled", dict.fromkeys(columns, ".2f"))


def _parameters(view: TraitView) -> Table:
    caption = "h2 is the QTL's share of the variance left by covariates; sigma2 is the residual's"
    return parameter_table(view.table("parameters"), caption)
