"""The figures of a joint fit."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gamete.core.result import Result
from gamete.report.style import BLUE, GREY, ORANGE, SKY
from gamete.report.terms import draw_inclusion_bars, label_rows
from gamete.report.words import short

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_ROWS, MOST_GENES, MOST_FAMILIES, MOST_MEMBERS = 30, 3, 100, 40

_COPIES = ("#f0e442", SKY, "#003f66")
_TRACED_EFFECTS = 3


def draw_inclusion(effects: pd.DataFrame, figure: "Figure") -> None:
    axes = figure.add_subplot()
    draw_inclusion_bars(axes, effects["probability"], _colours(effects))
    label_rows(axes, [short(name) for name in effects["label"]])


def draw_effects(effects: pd.DataFrame, trait: str, figure: "Figure") -> None:
    axes, rows = figure.add_subplot(), range(len(effects))
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.hlines(rows, effects["q2.5"], effects["q97.5"], color=SKY, linewidth=2.5)
    axes.scatter(effects["mean"], rows, color=_colours(effects), s=22, zorder=3)
    axes.set_xlabel(f"Change in {short(trait)} for one copy, or one unit of a covariate")
    label_rows(axes, [short(name) for name in effects["label"]])


def draw_families(result: Result, genes: list[str], figure: "Figure") -> None:
    """A row for each family and a column for each member, elders first."""
    from matplotlib.colors import ListedColormap

    people, genotypes = result.tables["individuals"], result.tables["genotypes"]
    row, labels = pd.factorize(people["family"], use_na_sentinel=False)
    column = people.groupby(row)["generation"].rank(method="first").to_numpy(int) - 1
    shown = (row < MOST_FAMILIES) & (column < MOST_MEMBERS)

    def panel(axes: "Axes", title: str, values: np.ndarray, **colours: Any) -> Any:
        grid = np.full((row[shown].max() + 1, column[shown].max() + 1), np.nan)
        grid[row[shown], column[shown]] = values[shown]
        axes.set_title(title, fontsize=8.5)
        ticks = range(0, grid.shape[1], math.ceil(grid.shape[1] / 4))
        axes.set_xticks(ticks, [str(tick + 1) for tick in ticks])
        return axes.imshow(grid, aspect="auto", interpolation="none", **colours)

    covariates = [name for name in people.columns if name.startswith("covariate[")]
    measured = {name.removeprefix("covariate[")[:-1]: people[name] for name in covariates[:1]}
    measured[result.summary["trait"]] = people["trait"]
    panels = figure.subplots(1, 2 * len(genes) + len(measured), sharey=True)
    copies = {"cmap": ListedColormap(_COPIES), "vmin": -0.5, "vmax": 2.5}
    for place, gene in enumerate(genes):
        own = genotypes[genotypes["marker"] == gene]
        chances = own[["p0", "p1", "p2"]].to_numpy(float)
        likeliest = np.where(np.isnan(chances[:, 0]), np.nan, chances.argmax(axis=1))
        name = short(gene, 11)
        image = panel(panels[2 * place], f"{name}\ninferred", likeliest, **copies)
        panel(panels[2 * place + 1], f"{name}\ncalled", own["call"].to_numpy(float), **copies)
    bar: dict[str, Any] = {"location": "bottom", "pad": 0.01}
    figure.colorbar(image, ax=panels[:2], ticks=range(3), label="Copies", aspect=16, **bar)
    for axes, (name, values) in zip(panels[2 * len(genes) :], measured.items(), strict=True):
        image = panel(axes, short(name, 11), values.to_numpy(float), cmap="cividis_r")
        figure.colorbar(image, ax=axes, aspect=7, **bar).ax.locator_params(nbins=2)
    rows = range(0, row[shown].max() + 1, math.ceil((row[shown].max() + 1) / 10))
    panels[0].set_yticks(rows, [short(str(labels[k]), 11) for k in rows])
    panels[0].set_ylabel("Family")


def list_traces(result: Result, effects: pd.DataFrame) -> dict[str, np.ndarray]:
    assert result.draws is not None
    draws, columns = result.draws.variables, result.draws.coords["column"]
    likeliest = effects[:_TRACED_EFFECTS]
    series = {
        f"beta[{short(name)}]": draws["beta"][1][..., columns.index(name)]
        for name in likeliest["name"]
    }
    others = ("sigma2", "h2", "error_rate", "nu1", "nu2")
    return series | {name: draws[name][1] for name in others if name in draws}


def _colours(effects: pd.DataFrame) -> list[str]:
    return [BLUE if kind == "marker" else ORANGE for kind in effects["kind"]]
