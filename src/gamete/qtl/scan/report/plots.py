"""The figures of a scan."""

import math
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gamete.core.result import Result
from gamete.qtl.scan.effects import PEAKS_IN_DETAIL
from gamete.qtl.scan.report.view import LEVEL, ScanView
from gamete.qtl.strips import draw_by_genotype
from gamete.report.genome import lay_out_genome
from gamete.report.style import BLUE, GREEN, GREY, INK, ORANGE, RED

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_CURVES = {
    "lod": (BLUE, "Both parts"),
    "lod_spike": (GREEN, "Being in the spike"),
    "lod_rest": (RED, "Mean of the others"),
}
_PANELS_A_ROW = 3


def rows_of(panels: int) -> int:
    return math.ceil(panels / _PANELS_A_ROW)


def _panels(figure: "Figure", count: int) -> list["Axes"]:
    columns = min(max(count, 2), _PANELS_A_ROW)
    return [figure.add_subplot(rows_of(count), columns, index + 1) for index in range(count)]


def _draw_curves(axes: "Axes", view: ScanView, sites: pd.DataFrame, offset: float) -> None:
    """One chromosome's curves, threshold and credible intervals."""
    name, x = sites["chr"].iloc[0], sites["pos"].to_numpy() + offset
    for column in reversed([column for column in _CURVES if column in sites]):
        width, marker = (1.3 if column == "lod" else 0.8), "." if np.ptp(x) == 0 else ""
        axes.plot(x, sites[column], marker=marker, color=_CURVES[column][0], linewidth=width)
    if levels := view.thresholds("thresholds", name):
        axes.plot(x[[0, -1]], [levels[LEVEL]] * 2, color=GREY, linewidth=0.9, linestyle="--")
    for peak in view.summary["peaks"]:
        if peak["chr"] == name:
            ends, place = np.array([peak["lo"], peak["hi"]]) + offset, axes.get_xaxis_transform()
            axes.plot(ends, [0.015] * 2, color=ORANGE, linewidth=3, transform=place)


def _scale_lod(axes: "Axes") -> None:
    top = axes.get_ylim()[1]
    axes.set_ylim(-0.06 * top, top)


def draw_genome(view: ScanView, figure: "Figure") -> None:
    axes, table = figure.add_subplot(), view.table("scan")
    offsets = lay_out_genome(axes, table["chr"], table["pos"])
    for name, sites in table.groupby("chr", sort=False):
        _draw_curves(axes, view, sites, offsets[str(name)])
    _scale_lod(axes)
    axes.set_ylabel("LOD")
    if "lod_spike" in table:
        lines = [axes.plot([], [], color=c, label=text)[0] for c, text in _CURVES.values()]
        figure.legend(handles=lines, loc="outside upper right", ncols=len(lines))


def chromosomes_shown(view: ScanView) -> list[str]:
    peaks = sorted(view.summary["peaks"], key=lambda peak: -peak["lod"])
    return list(dict.fromkeys(peak["chr"] for peak in peaks))[:PEAKS_IN_DETAIL]


def draw_chromosomes(view: ScanView, figure: "Figure") -> None:
    names, table = chromosomes_shown(view), view.table("scan")
    for panel, (axes, name) in enumerate(zip(_panels(figure, len(names)), names, strict=True)):
        sites = table[table["chr"] == name]
        _draw_curves(axes, view, sites, 0)
        markers = sites["pos"][sites["marker"].notna()].round(1).unique()
        axes.plot(markers, 0 * markers, "|", color=INK, markersize=4, markeredgewidth=0.5)
        _scale_lod(axes)
        axes.set(title=f"Chromosome {name}", xlabel="cM")
        axes.set_ylabel("" if panel % _PANELS_A_ROW else "LOD")


def draw_effects(view: ScanView, figure: "Figure") -> None:
    peaks, everyone = view.table("effects").groupby("peak", sort=False), view.table("genotypes")
    binary = view.summary["model"] == "binary"
    for panel, (axes, (name, means)) in enumerate(
        zip(_panels(figure, len(peaks)), peaks, strict=True)
    ):
        labels = means["genotype"].tolist()
        if not binary:
            draw_by_genotype(axes, everyone[everyone["peak"] == name], labels)
        places, reach = np.arange(len(means)), 1.96 * means["se"]
        axes.vlines(places, means["mean"] - reach, means["mean"] + reach, color=INK, zorder=3)
        axes.plot(places, means["mean"], "_", color=INK, markersize=16, markeredgewidth=2)
        if "in_spike" in means:
            labels = [f"{x}\n{y:.0%}" for x, y in zip(labels, means["in_spike"], strict=True)]
        axes.set_xticks(places, labels, fontsize=8.5 if len(labels) < 5 else 6.5)
        axes.set(title=name, xlim=(-0.5, len(labels) - 0.5), ylim=(0, 1) if binary else None)
        if panel % _PANELS_A_ROW == 0:
            axes.set_ylabel(f"Share with the higher {view.name}" if binary else view.scale)


def draw_pairs(view: ScanView, figure: "Figure") -> None:
    axes, table = figure.add_subplot(), view.table("pair_map")
    ends = [table[[f"chr{k}", f"pos{k}"]].set_axis(["chr", "pos"], axis=1) for k in (1, 2)]
    both = pd.concat(ends)
    ranks, names = pd.factorize(both["chr"])
    sites, places = np.unique(np.c_[ranks, both["pos"]], axis=0, return_inverse=True)
    first, second = places.reshape(2, -1)
    triangles = [
        ("lod_int", (second, first), "Oranges", "Interaction LOD"),
        ("lod_full", (first, second), "Blues", "Full LOD"),
    ]
    for column, cells, colours, title in triangles:
        image = np.full((len(sites), len(sites)), np.nan)
        image[cells] = table[column]
        shown = axes.imshow(image, colours, vmin=0, origin="lower", interpolation="none")
        figure.colorbar(shown, ax=axes, label=title, shrink=0.6, pad=0.02)
    counts = np.bincount(sites[:, 0].astype(int))
    edges = counts.cumsum() - 0.5
    every = math.ceil(len(names) / 25)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks((edges - counts / 2)[::every], names[::every], fontsize=7)
        axis.set_ticks(edges[:-1], minor=True)
        axis.set_label_text("Chromosome")
    axes.tick_params(which="both", length=0)
    axes.grid(which="minor", color=GREY, linewidth=0.3)
    axes.set_axisbelow(False)


def draw_all_peaks(result: Result, figure: "Figure") -> None:
    axes, peaks, lengths = figure.add_subplot(), result.tables["peaks"], result.summary["extent"]
    names = pd.Series(np.repeat(list(lengths), 2))
    offsets = lay_out_genome(axes, names, pd.Series(np.ravel(list(lengths.values()))))
    axes.scatter(peaks["pos"] + peaks["chr"].map(offsets), peaks["lod"], 8, BLUE, alpha=0.6, lw=0)
    axes.set(ylabel="LOD", ylim=(0, None))
