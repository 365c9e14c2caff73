"""The figures of one trait."""

import math
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gamete.qtl.posterior.loci import effects_of
from gamete.qtl.posterior.summary import label
from gamete.qtl.report.view import TraitView
from gamete.qtl.strips import draw_by_genotype
from gamete.qtl.traits import normal_scores
from gamete.report import counts
from gamete.report.genome import lay_out_genome
from gamete.report.style import BLUE, GREY, INK, ORANGE, PALETTE
from gamete.report.traces import draw_traces

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_PANELS, _PANELS_A_ROW = 6, 3
_MOST_POINTS = 500
_TRACED_LOCI = 3


def draw_genome(view: TraitView, figure: "Figure") -> None:
    axes, table = figure.add_subplot(), view.table("genome")
    offsets = lay_out_genome(axes, table["chr"], table["pos"])
    highest = 0.0
    for name, sites in table.groupby("chr", sort=False):
        x, density = _per_centimorgan(*sites[["pos", "length", "expected_qtl"]].to_numpy().T)
        axes.fill_between(x + offsets[str(name)], density, color=BLUE, linewidth=0.6)
        highest = max(highest, density.max())
    highest = highest or 1.0
    for locus in view.summary["loci"]:
        ends = offsets[locus["chr"]] + np.array([locus["lo"], locus["hi"]])
        axes.plot(
            ends, [-0.04 * highest] * 2, color=ORANGE, linewidth=3, solid_capstyle="projecting"
        )
    axes.set(ylim=(-0.08 * highest, 1.05 * highest), ylabel="QTL per cM")


def _per_centimorgan(
    position: np.ndarray, length: np.ndarray, expected: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Averaged over about 2 cM, so that the height of a peak does not depend on the grid."""
    edges = np.linspace(0, length.sum(), math.ceil(length.sum() / 2) + 1)
    mass = np.diff(np.interp(edges, np.append(0, length.cumsum()), np.append(0, expected.cumsum())))
    centres = np.concatenate([edges[:1], (edges[1:] + edges[:-1]) / 2, edges[-1:]])
    return position[0] + centres, np.pad(mass / np.diff(edges), 1, mode="edge")


def draw_count(view: TraitView, figure: "Figure") -> None:
    counts.draw_count(figure.add_subplot(), view.table("n_qtl"), "n_qtl", "Number of QTL")


def effects_height(view: TraitView) -> float:
    return 1 + sum(0.13 * max(len(effects_of(locus)), 2) for locus in view.summary["loci"])


def draw_effects(view: TraitView, figure: "Figure") -> None:
    axes, loci = figure.add_subplot(), view.summary["loci"]
    names = list(dict.fromkeys(name for locus in loci for name in effects_of(locus)))
    for index, name in enumerate(names):
        rows = [row for row, locus in enumerate(loci) if locus.get(name)]
        mean, low, high = ([loci[row][name][k] for row in rows] for k in ("mean", "q2.5", "q97.5"))
        heights = np.array(rows) + 0.6 * (index - (len(names) - 1) / 2) / len(names)
        axes.hlines(heights, low, high, color=PALETTE[index % len(PALETTE)])
        axes.plot(
            mean, heights, "o", color=PALETTE[index % len(PALETTE)], label=name.replace("_", " ")
        )
    axes.axvline(0, color=GREY, linewidth=0.7)
    axes.set_yticks(range(len(loci)), [label(locus) for locus in loci])
    axes.set(ylim=(len(loci) - 0.5, -0.5), xlabel=f"Effect on {view.scale}")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def genotypes_height(view: TraitView) -> float:
    return 2.3 * math.ceil(min(len(view.summary["loci"]), _PANELS) / _PANELS_A_ROW)


def draw_genotypes(view: TraitView, figure: "Figure") -> None:
    names = [label(locus) for locus in view.summary["loci"][:_PANELS]]
    values = view.table("residuals").set_index("id")["value"]
    all_means, all_calls = view.table("genotype_means"), view.table("genotypes")
    rows, columns = math.ceil(len(names) / _PANELS_A_ROW), min(len(names), _PANELS_A_ROW)
    for panel, name in enumerate(names):
        axes = figure.add_subplot(rows, columns, panel + 1)
        means, calls = (table[table["locus"] == name] for table in (all_means, all_calls))
        genotypes = list(means["genotype"])
        axes.set_title(name)
        if view.is_categorical:
            _draw_shares(axes, calls, values, genotypes, legend=panel == 0)
            continue
        draw_by_genotype(axes, calls.assign(value=calls["id"].map(values)), genotypes)
        axes.vlines(range(len(means)), means["q2.5"], means["q97.5"], color=INK, zorder=3)
        axes.plot(
            range(len(means)), means["mean"], "_", color=INK, markersize=16, markeredgewidth=2
        )
        axes.set_xticks(range(len(means)), genotypes, fontsize=8.5 if len(genotypes) < 5 else 6.5)
        axes.locator_params(axis="y", nbins=4)
        axes.set_ylabel("" if panel % columns else view.scale)


def _draw_shares(
    axes: "Axes", calls: pd.DataFrame, values: pd.Series, genotypes: list[str], *, legend: bool
) -> None:
    shares = pd.crosstab(calls["genotype"].to_numpy(), values[calls["id"]].to_numpy(), normalize=0)
    shares, below = shares.reindex(genotypes, fill_value=0), np.zeros(len(genotypes))
    for shade, level in zip(np.linspace(0.2, 1, shares.shape[1]), shares, strict=True):
        axes.bar(
            genotypes, shares[level], bottom=below, color=BLUE, alpha=shade, label=f"{level:g}"
        )
        below = below + shares[level].to_numpy()
    if legend:
        axes.set_ylabel("Share of individuals")
        axes.figure.legend(loc="outside right upper", reverse=True)


def pairs_shown(view: TraitView) -> list[str]:
    return list(view.table("pair_means")["pair"].unique()[:_PANELS_A_ROW])


def draw_pairs(view: TraitView, figure: "Figure") -> None:
    table, names = view.table("pair_means"), pairs_shown(view)
    for panel, name in enumerate(names):
        axes = figure.add_subplot(1, max(len(names), 2), panel + 1)
        lines = table[table["pair"] == name].groupby("genotype_b", sort=False)
        for index, (genotype, means) in enumerate(lines):
            x = np.arange(len(means)) + 0.06 * (index - (len(lines) - 1) / 2)
            axes.plot(x, means["mean"], "o-", color=PALETTE[index], label=genotype)
            axes.vlines(x, means["q2.5"], means["q97.5"], color=PALETTE[index], linewidth=0.8)
        first, second = name.split(":")[0], name.split(":")[-1]
        axes.set_xticks(range(len(means)), list(means["genotype_a"]))
        axes.set(xlabel=first, ylabel="" if panel else view.scale, xmargin=0.2)
        axes.legend(title=second, loc="upper left", bbox_to_anchor=(1, 1), handlelength=1)


def draw_genetic_values(view: TraitView, figure: "Figure") -> None:
    axes, table = figure.add_subplot(), view.table("genetic_values").sort_values("mean")
    table = table.assign(rank=range(1, len(table) + 1)).iloc[
        :: math.ceil(len(table) / _MOST_POINTS)
    ]
    for phenotyped, colour, name in ((True, BLUE, "With the trait"), (False, ORANGE, "Without")):
        if len(rows := table[table["phenotyped"] == phenotyped]):
            gaps = np.full(len(rows), np.nan)  # one broken line is far lighter than many
            x, y = np.c_[rows["rank"], rows["rank"], gaps], np.c_[rows["q2.5"], rows["q97.5"], gaps]
            axes.plot(x.ravel(), y.ravel(), color=colour, alpha=0.35, linewidth=0.8)
            axes.plot(rows["rank"], rows["mean"], ".", color=colour, markersize=3, label=name)
    axes.set(xlabel="Individuals, in order", ylabel="Genetic value")
    axes.legend()


def draw_residuals(view: TraitView, figure: "Figure") -> None:
    residuals = np.sort(view.table("residuals")["residual"].to_numpy())
    histogram, quantiles = figure.subplots(1, 2)
    histogram.stairs(*np.histogram(residuals, bins=25), fill=True, color=BLUE)
    histogram.set(xlabel="Residual", ylabel="Individuals")
    scores = normal_scores(np.arange(len(residuals)))
    # Even steps in the score thin the crowded middle and keep the tails whole.
    shown = np.unique((scores * _MOST_POINTS / 8).astype(int), return_index=True)[1]
    ends = scores[[0, -1]]
    quantiles.plot(ends, residuals.mean() + residuals.std() * ends, color=GREY, linewidth=0.8)
    quantiles.plot(scores[shown], residuals[shown], ".", color=BLUE)
    quantiles.set(xlabel="Normal quantile", ylabel="Residual")


def draw_chains(view: TraitView, figure: "Figure") -> None:
    series = {"Number of QTL": view.draws("n_qtl"), "h2": view.draws("h2")}
    if not view.is_categorical:
        series["Residual variance"] = view.draws("sigma2")
    for index, locus in enumerate(view.summary["loci"][:_TRACED_LOCI]):
        series[f"Position of {label(locus)}"] = view.draws("locus_position")[:, :, index]
    draw_traces(figure, series)


FIGURES = {
    "genome": draw_genome,
    "count": draw_count,
    "effects": draw_effects,
    "genotypes": draw_genotypes,
    "pairs": draw_pairs,
    "genetic_values": draw_genetic_values,
    "residuals": draw_residuals,
    "traces": draw_chains,
}
