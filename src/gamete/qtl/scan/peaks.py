"""Peaks as columns of a table: positions, intervals and markers."""

import numpy as np

from gamete.qtl.scan.intervals import COLUMNS, locate_peaks
from gamete.qtl.scan.regions import Span

_SAME_PLACE = 1e-6  # cM


def find_peaks(
    span: Span, curves: dict[str, np.ndarray], floors: np.ndarray, physical: bool
) -> dict[str, np.ndarray]:
    """`trait` is the row of the curves. Flanking markers enclose the credible interval."""
    chromosome = span.chromosome
    rows, *sites = locate_peaks(curves["lod"], floors, span.positions).T
    places = {name: span.positions[x] for name, x in zip(COLUMNS[1:], sites, strict=True)}
    names, positions = np.array(chromosome.markers, object), chromosome.positions
    nearest = np.searchsorted((positions[1:] + positions[:-1]) / 2, places["pos"])
    left = np.searchsorted(positions, places["lo"] + _SAME_PLACE) - 1
    right = np.searchsorted(positions, places["hi"] - _SAME_PLACE)
    peaks = {"trait": rows, "chr": np.full(len(rows), chromosome.name, object)}
    peaks |= {"pos": places["pos"]} | {name: x[rows, sites[0]] for name, x in curves.items()}
    peaks |= places
    peaks["marker"] = names[np.where(span.marker[sites[0]] < 0, nearest, span.marker[sites[0]])]
    peaks["left_marker"], peaks["right_marker"] = names[np.sort([left, right], axis=0)]
    if physical:
        peaks |= {f"{key}_mb": chromosome.to_megabases(places[key]) for key in ("pos", "lo", "hi")}
    return peaks
