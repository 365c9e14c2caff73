"""Plots with a row for each term of a regression."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import pandas as pd

from gamete.report.style import GREY

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_inclusion_bars(axes: "Axes", probabilities: pd.Series, colours: Sequence[str]) -> None:
    axes.barh(range(len(probabilities)), probabilities, color=colours)
    axes.axvline(0.5, color=GREY, linewidth=0.8, linestyle=":")
    axes.set(xlim=(0, 1), xlabel="Probability of being in the model")


def label_rows(axes: "Axes", labels: Sequence[str]) -> None:
    """The first is at the top."""
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
