"""The figures of a user's model."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gamete.report.style import BLUE

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COLUMNS = 3
_BINS = 50


def grid_size(panels: int) -> tuple[float, float]:
    return 8.0, 0.3 + 1.7 * math.ceil(panels / _COLUMNS)


def draw_marginals(figure: "Figure", series: Mapping[str, np.ndarray]) -> None:
    columns = min(len(series), _COLUMNS)
    grid = figure.add_gridspec(math.ceil(len(series) / columns), columns)
    for panel, (name, draws) in enumerate(series.items()):
        axes = figure.add_subplot(grid[divmod(panel, columns)])
        low, high = np.quantile(draws, [0.001, 0.999], method="nearest")
        edges = np.linspace(low, high, _BINS + 1)
        if low == high or (high - low < 2 * _BINS and (draws == np.round(draws)).all()):
            edges = low - 0.5 + np.arange(high - low + 2)
        axes.stairs(np.histogram(draws, edges)[0], edges, fill=True, color=BLUE)
        axes.set(title=name, yticks=[])
        axes.spines["left"].set_visible(False)
        axes.locator_params(axis="x", nbins=4)


def draw_cooling(figure: "Figure", cooling: pd.DataFrame, top: float) -> None:
    axes = figure.add_subplot()
    for _, run in cooling.groupby("run"):
        axes.plot(run["power"], (top - run["log_posterior"]).clip(1e-3, 1e12), linewidth=0.8)
    axes.set(xscale="log", yscale="log", xlabel="Inverse temperature", ylabel="Gap in log density")
    axes.invert_yaxis()
