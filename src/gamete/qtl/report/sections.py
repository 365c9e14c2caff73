"""The report of a multi-QTL result: the answer first, then how far to trust it."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from gamete.core.result import Result
from gamete.qtl.posterior.loci import effects_of
from gamete.qtl.posterior.summary import label
from gamete.qtl.report import plots, words
from gamete.qtl.report.view import TraitView
from gamete.report.document import Block, Plot, Report, Section, Table, Text

_TRAITS_IN_FULL = 3  # on the terminal
_TRAITS_WITH_FIGURES = 12
_FORMATS = {"cM": ".1f", "Probability": ".2f", "Variance": ".1%"}


def build_report(result: Result) -> Report:
    cross = result.summary["cross"]
    views = [TraitView(result, name) for name in result.summary["traits"]]
    few = len(views) <= _TRAITS_IN_FULL
    sections = [] if few else [_overview(views)]
    for view in views[:_TRAITS_WITH_FIGURES]:
        sections += _trait_sections(view, brief=few, alone=len(views) == 1)
    notes: list[Block] = [Text(" ".join([cross["effects"], *cross["notes"]]))]
    if "X" in cross["chromosomes"] and cross["design"] in ("bc", "f2"):
        notes.append(Text("On a male's X, additive is the difference of his two alleles.", "note"))
    notes += [
        Text(f"Skipped {name}: {why}", "warning") for name, why in result.summary["skipped"].items()
    ]
    sections.append(Section("The cross", notes, brief=True))
    subject = views[0].scale if len(views) == 1 else f"{len(views):,} traits"
    return Report(f"QTL for {subject}", cross["description"], sections)


def _overview(views: list[TraitView]) -> Section:
    rows = [
        {"Trait": view.name} | _locus_row(locus)
        for view in views
        for locus in view.summary["loci"]
        if locus["probability"] >= 0.5
    ]
    found = len({row["Trait"] for row in rows})
    blocks: list[Block] = [
        Text(
            f"{found:,} of {len(views):,} traits have a locus with probability 0.5 or more.", "lead"
        )
    ]
    blocks += _table(rows)
    settled = sum(view.summary["converged"] for view in views)
    blocks.append(Text(f"{settled:,} of {len(views):,} traits converged."))
    for view in views:
        blocks += words.warnings(view) + [words.convergence(view)] * (not view.summary["converged"])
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

    answer: list[Block] = [
        words.answer(view),
        plot("genome", "Posterior QTL per cM. Bars are the 95% intervals of the loci below.", 2.8),
        *_table([_locus_row(locus) for locus in loci]),
        *_table([_pair_row(pair) for pair in summary["pairs"]], "Interacting pairs"),
    ]
    trust: list[Block] = [*words.warnings(view), words.convergence(view), words.sensitivity(view)]
    trust += [Text(" ".join(summary["notes"]))] * bool(summary["notes"])
    sections = [section("Loci", answer, brief), section("How far to trust it", trust, brief)]
    if loci:
        effects: list[Block] = [
            *_table([_detail_row(locus) for locus in loci], "Each locus and its markers"),
            plot(
                "effects",
                "Effects given that the QTL is there, with 95% intervals.",
                1 + 0.26 * len(loci),
            ),
            plot(
                "genotypes",
                "Individuals by likeliest genotype, in grey where the markers leave it in doubt, "
                "with the model's means and 95% intervals.",
                plots.genotypes_height(view),
            ),
        ]
        sections.append(section("Effects", effects))
    counts: list[Block] = [
        plot("count", "The number of QTL, before and after the data.", 2.4),
        _counts(view),
    ]
    checks: list[Block] = [
        _sensitivity(view),
        plot("residuals", "The trait less what the covariates and markers predict.", 2.6),
        plot("traces", "Each colour is a chain. A locus has gaps where a draw lacks it.", 4.2),
        _parameters(view),
    ]
    return [*sections, section("How many QTL", counts), section("Checks", checks)]


def _table(rows: list[dict[str, Any]], caption: str = "") -> list[Block]:
    return [Table(pd.DataFrame(rows).dropna(axis=1, how="all"), caption, _FORMATS)] if rows else []


def _locus_row(locus: dict[str, Any]) -> dict[str, Any]:
    return {
        "Chr": locus["chr"],
        "cM": locus["pos"],
        "95% interval": f"{locus['lo']:.1f} to {locus['hi']:.1f}",
        "Probability": locus["probability"],
        "2 ln BF": f"{'> ' * locus['two_ln_bf_is_lower_bound']}{locus['two_ln_bf']:.1f}",
        "Additive": words.estimate(locus["additive"]),
        "Dominance": words.estimate(locus["dominance"]),
        "Variance": locus["share"]["mean"],
    }


def _detail_row(locus: dict[str, Any]) -> dict[str, Any]:
    share = locus["share"]
    others = {k: x for k, x in effects_of(locus).items() if k not in ("additive", "dominance")}
    return {
        "Locus": label(locus),
        "Evidence": locus["evidence"],
        "Flanking markers": f"{locus['left_marker']}, {locus['right_marker']}",
        "Nearest": locus["nearest_marker"],
        "Variance, 95%": f"{share['q2.5']:.1%} to {share['q97.5']:.1%}",
        "Region, cM": "{:.0f} to {:.0f}".format(*locus["region"]),
        "P(2 or more)": f"{locus['probability_of_several']:.2f}",
    } | {name.replace("_", " ").capitalize(): words.estimate(x) for name, x in others.items()}


def _pair_row(pair: dict[str, Any]) -> dict[str, Any]:
    name, effect = max(pair["effects"].items(), key=lambda x: abs(x[1]["mean"]) / (x[1]["sd"] or 1))
    return {
        "Pair": label(pair),
        "Probability": pair["probability"],
        "Clearest effect": name,
        "Size": words.estimate(effect),
    }


def _counts(view: TraitView) -> Table:
    table = view.table("n_qtl")
    fewest = table["n_qtl"][table["posterior"] > 0].min()
    table = table[(table["n_qtl"] >= fewest) & (table["posterior"][::-1].cumsum()[::-1] >= 0.002)]
    factors = [
        None if np.isnan(factor) else f"{'> ' * int(count == fewest)}{factor:.1f}"
        for count, factor in zip(table["n_qtl"], table["two_ln_bf"], strict=True)
    ]
    frame = table[["n_qtl", "prior", "posterior"]].set_axis(["QTL", "Prior", "Posterior"], axis=1)
    frame = frame.assign(**{"2 ln BF": factors, "Evidence": table["evidence"]})
    caption = "Each Bayes factor is for that many QTL against one fewer"
    return Table(frame, caption, {"Prior": ".3f", "Posterior": ".3f"})


def _sensitivity(view: TraitView) -> Table:
    columns = {
        f"Prior count {answer['expected_qtl']:g}": {"Mean number of QTL": answer["mean_n_qtl"]}
        | {f"Probability of {name}": value for name, value in answer["loci"].items()}
        for answer in view.summary["sensitivity"]
    }
    frame = pd.DataFrame(columns).reset_index(names="Quantity")
    return Table(frame, "With the prior count halved and doubled", dict.fromkeys(columns, ".2f"))


def _parameters(view: TraitView) -> Table:
    names = {"name": "Parameter", "mean": "Mean", "sd": "SD", "q2.5": "2.5%", "q97.5": "97.5%"}
    names |= {"ess": "ESS", "rhat": "R-hat"}
    frame = view.table("parameters")[list(names)].rename(columns=names)
    caption = "h2 is the QTL's share of the variance left by covariates; sigma2 is the residual's"
    return Table(frame, caption, {"ESS": ",.0f", "R-hat": ".3f"})
