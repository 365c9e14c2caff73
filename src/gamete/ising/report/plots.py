"""The figures of an Ising model."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gamete.ising.report.layout import place_nodes
from gamete.report.style import BLUE, GREY, INK, RED, SKY, signed_colours
from gamete.report.words import short

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_NODES = 150
MOST_MAPPED = 400
_MOST_LABELS = 45


def draw_network(names: list[str], edges: pd.DataFrame, figure: "Figure") -> None:
    from matplotlib.collections import LineCollection
    from matplotlib.lines import Line2D

    axes, ends = figure.add_subplot(), _ends(names, edges)
    places, values = place_nodes(len(names), ends), edges["estimate"].to_numpy()
    is_small = len(names) <= _MOST_LABELS
    widths = 0.6 + (4.5 if is_small else 2) * np.abs(values) / np.abs(values).max(initial=1e-9)
    for sign, colour, style in ((1, BLUE, "-"), (-1, RED, (0, (2, 0.7)))):
        chosen = np.sign(values) == sign
        lines = list(places[ends[chosen]])
        axes.add_collection(
            LineCollection(lines, colors=colour, linewidths=widths[chosen], linestyles=style)
        )
    pad, size = (0.35, 9) if is_small else (0.1, 5.5)
    box = {"boxstyle": f"round,pad={pad}", "facecolor": "white", "edgecolor": GREY, "lw": 0.6}
    for name, (x, y) in zip(names, places, strict=True):
        axes.text(x, y, short(name, 16), ha="center", va="center", size=size, bbox=box)
    low, high = places.min(axis=0) - 0.3, places.max(axis=0) + 0.3
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    axes.set_axis_off()
    keys = [Line2D([], [], color=BLUE, lw=2.5), Line2D([], [], color=RED, lw=2.5, ls=(0, (2, 0.7)))]
    figure.legend(keys, ["Positive", "Negative"], loc="outside lower center", ncols=2)


def draw_heat_map(names: list[str], couplings: pd.DataFrame, figure: "Figure") -> None:
    axes, ends = figure.add_subplot(), _ends(names, couplings)
    inside = (ends >= 0).all(axis=1)
    (first, second), values = ends[inside].T, couplings["estimate"].to_numpy()[inside]
    grid = np.full((len(names), len(names)), np.nan)
    grid[first, second] = grid[second, first] = values
    reach = np.abs(values).max(initial=1e-9)
    image = axes.imshow(grid, signed_colours(), vmin=-reach, vmax=reach, interpolation="nearest")
    figure.colorbar(image, label="Coupling", shrink=0.7)
    shown = range(0, len(names), -(-len(names) // _MOST_LABELS))
    labels = [short(names[place], 16) for place in shown]
    axes.set_xticks(shown, labels, rotation=90)
    axes.set_yticks(shown, labels)
    axes.spines[:].set_visible(False)
    if len(names) <= 12:
        for (row, column), value in np.ndenumerate(grid):
            if not np.isnan(value):
                ink = "white" if abs(value) > 0.7 * reach else INK
                axes.text(column, row, f"{value:z.2f}", ha="center", va="center", size=8, color=ink)


def draw_intervals(shown: pd.DataFrame, figure: "Figure") -> None:
    axes, rows = figure.add_subplot(), range(len(shown))
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.hlines(rows, shown["lo"], shown["hi"], color=SKY, linewidth=2.5)
    axes.plot(shown["estimate"], rows, "o", color=BLUE)
    pairs = zip(shown["first"], shown["second"], strict=True)
    axes.set_yticks(rows, [f"{short(a, 16)} \N{EN DASH} {short(b, 16)}" for a, b in pairs])
    axes.set(ylim=(len(shown) - 0.5, -0.5), xlabel="Coupling")


def _ends(names: list[str], edges: pd.DataFrame) -> np.ndarray:
    """[edge, 2]: places among `names`, or -1."""
    index = pd.Index(names)
    return np.column_stack([index.get_indexer(pd.Index(edges[end])) for end in ("first", "second")])
