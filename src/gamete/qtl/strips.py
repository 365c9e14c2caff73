"""Individuals as strips of points, one strip for each genotype or other class."""

import math
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gamete.report.style import SKY

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_POINTS = 500
_SURE_GENOTYPE = 0.9
_DOUBTFUL = "#c9ced4"


def jitter(count: int, width: float) -> np.ndarray:
    """By the golden ratio, which spreads points evenly and draws no random numbers."""
    return (np.arange(count) * 0.618 % 1 - 0.5) * width


def draw_by_genotype(axes: "Axes", calls: pd.DataFrame, genotypes: list[str]) -> None:
    """`calls` has each one's likeliest "genotype", its "probability", and the trait's "value"."""
    calls = calls.iloc[:: math.ceil(len(calls) / _MOST_POINTS)]
    places = calls["genotype"].map({name: place for place, name in enumerate(genotypes)})
    x = places.to_numpy(float) + jitter(len(calls), 0.5)
    sure = calls["probability"].to_numpy() >= _SURE_GENOTYPE
    for chosen, colour in ((~sure, _DOUBTFUL), (sure, SKY)):
        axes.plot(x[chosen], calls["value"][chosen], ".", color=colour, markeredgewidth=0)
