"""The figures of predictive checks and of each observation's fit."""

import math
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gamete.report.document import Plot
from gamete.report.style import BLUE, GREY, RED, SKY

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PANELS_A_ROW = 3
_MOST_PANELS = 18
_BINS = 30


def predictive_plots(
    predictive: Mapping[str, Any], replicated: pd.DataFrame | None, observations: pd.DataFrame
) -> list[Plot]:
    """Each statistic's replicates, and each observation's predictive interval."""
    plots = []
    # The user's own statistics come last, and matter most.
    checks = dict(list(predictive["checks"].items())[-_MOST_PANELS:])
    if checks and replicated is not None:
        rows = math.ceil(len(checks) / _PANELS_A_ROW)
        caption = "Each statistic in the replicated data sets. The line is its observed value."
        draw = partial(_draw_checks, checks=checks, replicated=replicated, rows=rows)
        plots.append(Plot("predictive-checks", caption, draw, (8.0, 1.6 * rows)))
    if "predictive_mean" in observations:
        caption = (
            "The observations in order of their predictive means (the line), with 95% predictive "
            "intervals. Those outside their intervals are crosses."
        )
        plots.append(Plot("predictions", caption, partial(_draw_intervals, table=observations)))
    return plots


def observation_plots(observations: pd.DataFrame, criteria: Mapping[str, Any]) -> list[Plot]:
    """How well each observation is predicted from the rest, and whether that can be trusted."""
    caption = (
        "A low leave-one-out density marks an observation that the others do not predict. "
        "Above the dashed line, Pareto k says that its estimate is unreliable."
    )
    draw = partial(_draw_left_out, table=observations, limit=criteria.get("pareto_k_limit"))
    return [Plot("leave-one-out", caption, draw, (8.0, 2.6))]


def _draw_checks(
    figure: "Figure", checks: Mapping[str, Any], replicated: pd.DataFrame, rows: int
) -> None:
    for panel, (name, check) in enumerate(checks.items(), 1):
        axes = figure.add_subplot(rows, _PANELS_A_ROW, panel)
        values = replicated[name].to_numpy()
        steps = np.round((values - values[0]) / (np.ptp(values) or 1), 6)
        _, firsts, counts = np.unique(steps, return_index=True, return_counts=True)
        if len(firsts) <= _BINS:  # a statistic of counts, which bins would comb
            axes.vlines(values[firsts], 0, counts, color=SKY, linewidth=4)
        else:
            axes.stairs(*np.histogram(values, _BINS), fill=True, color=SKY)
        axes.axvline(check["observed"], color=RED if check["extreme"] else "black")
        axes.set(title=f"{name}, p = {check['p_value']:.2f}", yticks=[], ylim=(0, None))
        axes.spines["left"].set_visible(False)
        axes.locator_params(axis="x", nbins=4)


def _draw_intervals(figure: "Figure", table: pd.DataFrame) -> None:
    axes = figure.add_subplot()
    table = table.dropna(subset="predictive_mean").sort_values("predictive_mean")
    place = np.arange(1, len(table) + 1)
    observed, low, high = (
        table[key] for key in ("observed", "predictive_q2.5", "predictive_q97.5")
    )
    inside = observed.between(low, high).to_numpy()
    axes.vlines(place, low, high, color=SKY, alpha=0.6)
    axes.plot(place, table["predictive_mean"], color=BLUE)
    axes.scatter(place[inside], observed[inside], s=9, color="black", zorder=3)
    axes.scatter(place[~inside], observed[~inside], s=22, color=RED, marker="x", zorder=3)
    axes.set(xlabel="Rank of the predictive mean", ylabel="Observed value")
    axes.locator_params(axis="x", integer=True)


def _draw_left_out(figure: "Figure", table: pd.DataFrame, limit: float | None) -> None:
    density, shape = figure.subplots(1, 2)
    doubtful = table["pareto_k"] > (math.inf if limit is None else limit)
    colours = np.where(doubtful, RED, BLUE).tolist()
    panels = {"elpd_loo": (density, "Leave-one-out log density"), "pareto_k": (shape, "Pareto k")}
    for column, (axes, title) in panels.items():
        axes.scatter(table["observation"], table[column], s=10, color=colours)
        axes.set(title=title, xlabel="Observation")
        axes.locator_params(axis="x", integer=True)
    if limit is not None:
        shape.axhline(limit, color=GREY, linestyle="--", linewidth=1)
