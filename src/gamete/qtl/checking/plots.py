"""One figure for each check, with what it found named in red."""

import math
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gamete.core.result import Result
from gamete.qtl.checking import findings as kinds
from gamete.qtl.strips import jitter
from gamete.report.genome import lay_out_genome
from gamete.report.style import BLUE, GREY, RED, SKY

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_LABELS = 6
_MOST_TIES = 40  # lines between the two maps of a chromosome
PANELS_A_ROW = 3


def _named(result: Result, place: str, *wanted: str) -> list[str]:
    problems = [x for x in result.summary["problems"] if x["kind"] in wanted]
    return [name for x in problems for name in (x[place], *x.get(f"{place}s", ())) if name]


def _points(axes: "Axes", names: pd.Series, x: pd.Series, y: pd.Series, named: list[str]) -> None:
    axes.scatter(x, y, s=9 if len(x) < 3000 else 2, color=SKY, linewidths=0)
    marked = names.isin(named)
    axes.scatter(x[marked], y[marked], s=16, color=RED, linewidths=0)
    first = names.isin(list(dict.fromkeys(named))[:_MOST_LABELS]) & y.notna()
    for name, *point in zip(names[first], x[first], y[first], strict=True):
        label = axes.annotate(name, tuple(point), (4, 2), textcoords="offset points", color=RED)
        label.set(fontsize=8, in_layout=False)
    axes.margins(y=0.12)


def _by_marker(axes: "Axes", result: Result, values: pd.Series, named: list[str]) -> None:
    table = result.tables["markers"]
    x = table["pos"] + table["chr"].map(lay_out_genome(axes, table["chr"], table["pos"]))
    _points(axes, table["marker"], x, values, named)


def _by_individual(axes: "Axes", result: Result, column: str, label: str, *wanted: str) -> None:
    table = result.tables["individuals"]
    rows = pd.Series(np.arange(len(table)) + 1)
    _points(axes, table["individual"], rows, table[column], _named(result, "individual", *wanted))
    axes.set(xlabel="Individual, in file order", ylabel=label)


def draw_missing(result: Result, figure: "Figure") -> None:
    top, bottom = figure.subplots(2)
    named = _named(result, "marker", kinds.MISSING_CALLS)
    _by_marker(top, result, result.tables["markers"]["missing"], named)
    top.set(ylabel="Share missing")
    _by_individual(bottom, result, "missing", "Share missing", kinds.MISSING_CALLS)


def draw_segregation(result: Result, figure: "Figure") -> None:
    axes, p = figure.add_subplot(), result.tables["markers"]["segregation_p"]
    problems = [x for x in result.summary["problems"] if x["kind"] == kinds.DISTORTION]
    _by_marker(axes, result, -p.clip(1e-300).map(math.log10), [x["marker"] for x in problems])
    axes.axhline(-math.log10(kinds.FALSE_ALARM / len(p)), color=GREY, linewidth=0.8)
    axes.set(ylabel="-log10 p")


def draw_duplicates(result: Result, figure: "Figure") -> None:
    _by_individual(figure.add_subplot(), result, "match", "Share of calls alike", kinds.DUPLICATES)


def draw_crossovers(result: Result, figure: "Figure") -> None:
    _by_individual(figure.add_subplot(), result, "crossovers", "Crossovers", kinds.CROSSOVERS)


def draw_errors(result: Result, figure: "Figure") -> None:
    top, bottom = figure.subplots(2)
    counts = result.tables["errors"]["marker"].value_counts()
    listed = result.tables["markers"]["marker"].map(counts).fillna(0)
    _by_marker(top, result, listed, [])
    top.set(ylabel="Doubtful calls")
    top.locator_params(axis="y", integer=True, min_n_ticks=1)
    _by_individual(bottom, result, "wrong_calls", "Expected wrong calls", kinds.CROSSOVERS)


def draw_markers(result: Result, figure: "Figure") -> None:
    axes = figure.add_subplot()
    named = _named(result, "marker", kinds.MISPLACED, kinds.SWAPPED, kinds.ERRORS)
    _by_marker(axes, result, result.tables["markers"]["misfit_lod"].clip(0), named)
    axes.set(ylabel="LOD against its place")


def draw_map(result: Result, figure: "Figure") -> None:
    axes, table = figure.add_subplot(), result.tables["markers"]
    faulty = _named(result, "chr", kinds.MAP)
    columns, names = ["pos", "estimated_pos"], table["chr"].unique()
    for place, name in enumerate(names):
        both = table.loc[table["chr"] == name, columns].dropna().to_numpy()
        both = both - both[:1]
        sides, colour = [place - 0.25, place + 0.25], RED if name in faulty else BLUE
        axes.plot(sides, both[:: len(both) // _MOST_TIES + 1].T, color=colour, linewidth=0.5)
        axes.vlines(sides, 0, both.max(axis=0, initial=0), color=[GREY, colour])
    every = math.ceil(len(names) / 30)
    axes.set_xticks(range(0, len(names), every), names[::every])
    ends = table.groupby("chr")[columns]
    given, estimated = (ends.max() - ends.min()).fillna(0).to_numpy().T
    # An unlinked interval makes a chromosome all but endless.
    limit = max(min(estimated.max(), 3 * max(given.max(), np.median(estimated))), given.max(), 1)
    axes.set(xlabel="Chromosome", ylabel="cM", ylim=(1.03 * limit, -0.03 * limit))


def draw_sex(result: Result, figure: "Figure") -> None:
    axes, table = figure.add_subplot(), result.tables["individuals"]
    x = (table["sex"] == "male") + jitter(len(table), 0.6)
    named = _named(result, "individual", kinds.SEX)
    _points(axes, table["individual"], x, table["x_female"], named)
    axes.set_xticks([0, 1], ["female", "male"])
    axes.set(xlim=(-0.5, 1.5), xlabel="Recorded sex", ylabel="Share of X calls female-only")


def draw_traits(result: Result, figure: "Figure") -> None:
    traits = result.tables["traits"].groupby("trait", sort=False)
    rows, columns = math.ceil(len(traits) / PANELS_A_ROW), min(len(traits), PANELS_A_ROW)
    for panel, (name, table) in enumerate(traits):
        axes = figure.add_subplot(rows, columns, panel + 1)
        named = [x["individual"] for x in result.summary["problems"] if x["trait"] == name]
        order = pd.Series(np.arange(len(table)) + 1, table.index)
        _points(axes, table["individual"], order, table["value"], named)
        axes.set(title=name, xlabel="Individual, in file order")
