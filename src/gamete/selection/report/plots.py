"""The figures of a selection."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gamete.core.result import Result
from gamete.report.style import BLUE, GREY, PALE, SKY
from gamete.report.terms import draw_inclusion_bars, label_rows
from gamete.report.traces import draw_traces

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_BARS = 30
_MOST_MODELS = 20
_LONGEST_LABEL = 40


def height(rows: int) -> float:
    return 0.9 + 0.2 * min(rows, MOST_BARS)


def draw_inclusion(ranked: pd.DataFrame, figure: "Figure") -> None:
    axes, shown = figure.add_subplot(), ranked.head(MOST_BARS)
    colours = np.where(shown["probability"] > 0.5, BLUE, SKY)
    draw_inclusion_bars(axes, shown["probability"], colours.tolist())
    _label_terms(axes, shown["term"].tolist())


def draw_all_terms(result: Result, figure: "Figure") -> None:
    axes, chances = figure.add_subplot(), result.tables["inclusion"]["probability"].to_numpy()
    seen = np.flatnonzero(chances > 0.002)
    axes.vlines(seen + 1, 0, chances[seen], color=BLUE, linewidth=1)
    axes.set(xlim=(0, len(chances) + 1), ylim=(0, 1.02))
    axes.set(xlabel="Term, in the formula's order", ylabel="Probability")


def draw_models(result: Result, terms: list[str], figure: "Figure") -> None:
    """A column for each model, as wide as it is probable."""
    axes, models = figure.add_subplot(), result.summary["models"][:_MOST_MODELS]
    chances = [model["probability"] for model in models]
    measured = all(chances)
    edges = np.cumsum([0, *(chances if measured else [1] * len(models))])
    for row, term in enumerate(terms):
        colours = [BLUE if term in model["terms"] else PALE for model in models]
        bars = list(zip(edges, np.diff(edges), strict=False))
        axes.broken_barh(bars, (row - 0.5, 1), facecolors=colours, edgecolor="white", linewidth=0.6)
    axes.set(xlim=(0, edges[-1]), xlabel="Cumulative probability" if measured else "Rank")
    _label_terms(axes, terms)


def draw_coefficients(shown: pd.DataFrame, response: str, figure: "Figure") -> None:
    axes, rows = figure.add_subplot(), range(len(shown))
    mean, low, high = (shown[key] * shown["column_sd"] for key in ("mean", "q2.5", "q97.5"))
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.hlines(rows, low, high, color=SKY, linewidth=2.5)
    axes.plot(mean, rows, "o", color=BLUE)
    axes.set_xlabel(f"Change in {response[:_LONGEST_LABEL]} for one SD of the column")
    _label_terms(axes, shown["name"].tolist())


def draw_sizes(result: Result, figure: "Figure") -> None:
    axes, table = figure.add_subplot(), result.tables["sizes"]
    axes.bar(table["n_terms"], table["probability"], color=BLUE)
    axes.set(xlabel="Number of terms", ylabel="Probability")
    axes.locator_params(axis="x", integer=True)


def draw_residuals(result: Result, figure: "Figure") -> None:
    (scatter, spread), table = (
        figure.subplots(1, 2, width_ratios=[3, 1], sharey=True),
        result.tables["fitted"],
    )
    residuals = table["observed"] - table["fitted"]
    scatter.axhline(0, color=GREY, linewidth=0.8)
    scatter.scatter(table["fitted"], residuals, s=10, color=BLUE, alpha=0.6, linewidths=0)
    scatter.set(xlabel="Fitted value", ylabel="Residual")
    spread.hist(residuals, bins=25, orientation="horizontal", color=SKY)
    spread.set_xlabel("Rows")


def draw_chains(result: Result, figure: "Figure") -> None:
    assert result.draws is not None
    names = ("n_terms", "log_weight", "sigma2")
    draw_traces(figure, {name: result.draws.variables[name][1] for name in names})


def _label_terms(axes: "Axes", names: list[str]) -> None:
    labels = [name[:_LONGEST_LABEL] + "..." * (len(name) > _LONGEST_LABEL) for name in names]
    label_rows(axes, labels)
