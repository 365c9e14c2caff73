"""Trace plots, for any sampler."""

import math
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from gamete.report.document import Plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CHAINS = "A colour for each chain. Chains that have converged overlap in one level band."

_POINTS_A_CHAIN = 300
_MOST_ROWS_IN_ONE_COLUMN = 3


def trace_plot(series: Mapping[str, np.ndarray], remark: str = "") -> Plot:
    rows = len(series) if len(series) <= _MOST_ROWS_IN_ONE_COLUMN else math.ceil(len(series) / 2)
    draw = partial(draw_traces, series=series)
    return Plot("traces", f"{CHAINS} {remark}".strip(), draw, (8, 0.5 + 1.3 * rows))


def draw_traces(figure: "Figure", series: Mapping[str, np.ndarray]) -> None:
    """A panel for each named array [chain, draw], a colour for each chain. NaN leaves a gap."""
    columns = 1 if len(series) <= _MOST_ROWS_IN_ONE_COLUMN else 2
    grid = figure.add_gridspec(max(1, math.ceil(len(series) / columns)), columns)
    for panel, (name, draws) in enumerate(series.items()):
        axes = figure.add_subplot(grid[divmod(panel, columns)])
        length = draws.shape[1]
        shown = np.arange(0, length, max(1, math.ceil(length / _POINTS_A_CHAIN)))
        axes.plot(shown + 1, draws[:, shown].T, linewidth=0.6, alpha=0.75)
        axes.set_title(name)
        axes.margins(x=0)
        axes.locator_params(axis="x", nbins=5, integer=True)
        axes.locator_params(axis="y", nbins=4, integer=draws.dtype.kind in "biu")
        if draws.dtype.kind == "f" and 0 < np.nanmax(np.abs(draws), initial=0) < 1e-4:
            axes.yaxis.set_major_formatter("{x:.3g}")  # a common factor would sit on the title
        if panel >= len(series) - columns:
            axes.set_xlabel("Draw")
