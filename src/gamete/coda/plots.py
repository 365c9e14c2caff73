"""The figures of a diagnosis. Most have a panel for each of a few parameters."""

import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gamete.coda.between import scale_reduction
from gamete.coda.measures import thinning
from gamete.coda.options import Options
from gamete.coda.spectrum import autocorrelations, standardise
from gamete.coda.stationarity import CRITICAL_Z, geweke
from gamete.formats.coda_chains import Chains
from gamete.inference.diagnostics import MAX_RHAT, MIN_ESS
from gamete.report.style import BLUE, GREY, PALE, RED, signed_colours
from gamete.report.traces import draw_traces
from gamete.report.words import short

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

COLUMNS = 3
MOST_CHAINS = 8
_MOST_LAGS = 50
_MOST_DISCRETE_VALUES = 25
_GRID_POINTS = 128
_STAGES = 20
_LARGE = 1e5
_WIDEST_IN_QUARTILE_RANGES = 8  # beyond which heavy tails would hide the body
_MOST_MARKS = 300  # more are smaller as a bitmap

Panel = Callable[["Axes", np.ndarray, np.ndarray, Options], None]


def traces(figure: "Figure", chains: Chains) -> None:
    draw_traces(figure, {name: draws[:MOST_CHAINS] for name, draws in chains.items()})
    for axes, name in zip(figure.axes, chains, strict=True):
        axes.set_title(short(name, 40))
        if np.abs(chains[name]).max() >= _LARGE:
            axes.yaxis.set_major_formatter("{x:.7g}")  # a common factor would sit on the title


def panels(figure: "Figure", chains: Chains, options: Options, panel: Panel, label: str) -> None:
    for axes, name in zip(_grid(figure, len(chains), label), chains, strict=True):
        axes.set_title(short(name))
        axes.locator_params(nbins=4)
        panel(axes, chains[name], chains.iterations[name], options)


def density(axes: "Axes", draws: np.ndarray, *_: object) -> None:
    """A Gaussian kernel, reflected at the ends so that no mass passes a bound such as 0."""
    levels = np.unique(draws)
    if len(levels) <= _MOST_DISCRETE_VALUES:
        for chain in draws[:MOST_CHAINS]:
            shares = np.bincount(levels.searchsorted(chain), minlength=len(levels)) / len(chain)
            axes.plot(levels, shares, "o-", linewidth=0.6, alpha=0.75)
        axes.set_ylim(bottom=0)
        return
    low, lower, upper, high = np.quantile(draws, [0.001, 0.25, 0.75, 0.999])
    if margin := _WIDEST_IN_QUARTILE_RANGES * (upper - lower):
        low, high = max(low, lower - margin), min(high, upper + margin)
    low, high = (low, high) if high > low else levels[[0, -1]]
    grid = np.linspace(0, 1, _GRID_POINTS + 1)
    for chain in (draws[:MOST_CHAINS] - low) / (high - low):
        quartiles = np.quantile(chain, [0.25, 0.75])
        spread = min(chain.std(), np.ptp(quartiles) / 1.34)
        width = np.clip(1.06 * spread * len(chain) ** -0.2 * _GRID_POINTS, 0.5, _GRID_POINTS / 4)
        reach = math.ceil(3 * width)
        kernel = np.exp(-((np.arange(-reach, reach + 1) / width) ** 2) / 2)
        counts = np.pad(np.histogram(chain, grid)[0], reach, "symmetric")
        heights = np.convolve(counts, kernel / kernel.sum(), "valid")
        axes.plot(low + (high - low) * (grid[1:] + grid[:-1]) / 2, heights, linewidth=1)
    axes.set_ylim(bottom=0)
    axes.set_yticks([])


def autocorrelation(axes: "Axes", draws: np.ndarray, iterations: np.ndarray, _: Options) -> None:
    lags = range(min(_MOST_LAGS + 1, len(iterations)))
    heights = autocorrelations(standardise(draws[None])[0], lags)[:, 0]
    axes.vlines(np.array(lags) * thinning(iterations), 0, heights, color=BLUE)
    axes.axhline(0, color=GREY, linewidth=0.7)
    axes.set_ylim(min(-0.1, heights.min(initial=0, where=np.isfinite(heights)) - 0.05), 1.05)


def shrinkage(axes: "Axes", draws: np.ndarray, iterations: np.ndarray, options: Options) -> None:
    ends = np.linspace(0, len(iterations), _STAGES + 1)[1:].round().astype(int).clip(1)
    stages = (options.compared(draws[None, :, :end], iterations[:end]) for end in ends)
    factor, upper = np.array([scale_reduction(stage) for stage in stages])[:, :, 0].T
    axes.plot(iterations[ends - 1], factor, color=BLUE)
    axes.plot(iterations[ends - 1], upper, color=GREY, linestyle="--", linewidth=1)
    axes.axhline(1, color=GREY, linewidth=0.7)


def geweke_scores(
    axes: "Axes", draws: np.ndarray, iterations: np.ndarray, options: Options
) -> None:
    series = standardise(draws[None, :MOST_CHAINS])[0][0]
    starts = np.linspace(0, len(iterations) // 2, _STAGES // 2 + 1).astype(int)
    scores = [geweke(series[:, at:], iterations[at:], options.geweke) for at in starts]
    axes.axhspan(-CRITICAL_Z, CRITICAL_Z, color=PALE)
    axes.plot(iterations[starts], scores, "o", markersize=3)


def overview(figure: "Figure", parameters: pd.DataFrame) -> None:
    axes = figure.add_subplot()
    sizes = parameters[["ess", "ess_tail"]].min(axis=1)
    fails = parameters["shortfall"] > 1
    for chosen, colour in ((~fails, BLUE), (fails, RED)):
        points = sizes[chosen], parameters["rhat"][chosen]
        axes.scatter(*points, s=14, color=colour, alpha=0.7, rasterized=len(sizes) > _MOST_MARKS)
    axes.axvline(MIN_ESS, color=GREY, linestyle="--", linewidth=1)
    axes.axhline(MAX_RHAT, color=GREY, linestyle="--", linewidth=1)
    axes.set(xscale="log", xlabel="ESS, the smaller of bulk and tail", ylabel="R-hat")


def correlations(figure: "Figure", names: list[str], matrix: np.ndarray) -> None:
    axes = figure.add_subplot()
    image = axes.imshow(
        matrix, signed_colours(), vmin=-1, vmax=1, interpolation="none", aspect="auto"
    )
    labels = [short(name, 16) for name in names]
    axes.set_xticks(range(len(names)), labels, rotation=90)
    axes.set_yticks(range(len(names)), labels)
    figure.colorbar(image, ax=axes, ticks=[-1, 0, 1], label="Correlation")


def _grid(figure: "Figure", count: int, label: str) -> Iterator["Axes"]:
    columns = 2 if count == COLUMNS + 1 else min(count, COLUMNS)
    grid = figure.add_gridspec(math.ceil(count / columns), columns)
    for place in range(count):
        axes = figure.add_subplot(grid[divmod(place, columns)])
        if place >= count - columns:
            axes.set_xlabel(label)
        yield axes
