"""A cross's map: which markers lie on which chromosome, and where."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gamete.core.errors import Problems
from gamete.formats.columns import plain_integer, repeats

LONGEST_CM = 10_000

_CHROMOSOME_LABEL = re.compile(r"(?:chr(?:om(?:osome)?)?[ ._-]*)?0*(.+?)(?: ?chr)?", re.IGNORECASE)
_UNMAPPABLE = {"Y", "XY", "M", "MT", "MITO", "UN", "UNK", "UNKNOWN", "UNPLACED"}
# X is ten among Roman numerals, and M is ordinary among lettered linkage groups.
_ORDINARY_BESIDE = {"X": "IX", "M": "L"}
_LONGEST_MORGANS = 4


@dataclass(frozen=True, eq=False)
class MarkerMap:
    """Markers as a file lists them. `labels` are their chromosomes, blank where missing.

    `place(marker, role)` is that of its "chromosome", "cM", "female" or "male" cell. `positions`
    are for both sexes. They, or the pair for each sex, may be absent.
    """

    markers: list[str]
    labels: list[str]
    place: Callable[[int, str], str]
    positions: np.ndarray | None
    female: np.ndarray | None = None
    male: np.ndarray | None = None
    megabases: np.ndarray | None = None

    def select(self, entries: np.ndarray) -> "MarkerMap":
        arrays = (self.positions, self.female, self.male, self.megabases)
        return MarkerMap(
            [self.markers[entry] for entry in entries],
            [self.labels[entry] for entry in entries],
            lambda entry, role: self.place(entries[entry], role),
            *(None if values is None else values[entries] for values in arrays),
        )


class MappedChromosome(NamedTuple):
    name: str
    entries: np.ndarray  # of the map
    is_x: bool


def chromosome_name(label: str) -> str:
    match = _CHROMOSOME_LABEL.fullmatch(label)
    name = plain_integer(match[1]) if match else label
    return name.upper() if name in ("x", "ix", "m", "l") else name


def left_out(labels: Collection[str]) -> set[str]:
    """The labels of chromosomes that have no genetic map."""
    name_of = {label: chromosome_name(label) for label in set(labels)}
    names = set(name_of.values())
    return {
        label
        for label, name in name_of.items()
        if name.upper() in _UNMAPPABLE and _ORDINARY_BESIDE.get(name) not in names
    }


def check_marker_names(
    markers: list[str], place: Callable[[int, bool], str], problems: Problems
) -> None:
    """`place(marker, whole)` is that of its name, or of its whole row or column."""
    for entry in (entry for entry, name in enumerate(markers) if not name):
        problems.add("unnamed markers", f"{place(entry, False)}: give this marker a name.")
    for first, again in repeats(markers):
        problems.add(
            "duplicate markers",
            f"{place(again, False)}: the marker {markers[again]!r} is a duplicate of "
            f"{place(first, True)}. Rename or delete one of them.",
        )


def find_chromosomes(
    markers: MarkerMap, x_labels: tuple[str, ...] | None, problems: Problems, notes: list[str]
) -> list[MappedChromosome]:
    """With their positions checked. `x_labels` is None unless the file says which are X."""
    groups = _group_by_chromosome(markers.labels)
    unmappable = left_out(groups)
    x_names = {"x"} if "X" in groups and _ORDINARY_BESIDE["X"] not in groups else set()
    if x_labels is not None:
        named_x, x_names = x_names, {chromosome_name(label).casefold() for label in x_labels}
        if named_x - x_names:
            notes.append("Chromosome X is read as an autosome, as the file does not mark it as X.")
        for name in sorted(x_names - {name.casefold() for name in groups}):
            notes.append(f"The X chromosome, named {name.upper()} in the file, has no markers.")
    chromosomes = []
    for name, entries in groups.items():
        if name in unmappable:
            notes.append(f"Markers on {name}, left out for want of a map: {len(entries):,}.")
        else:
            chromosomes.append(
                MappedChromosome(name, np.array(entries), name.casefold() in x_names)
            )
    if not chromosomes:
        problems.add("faults of the map", "no marker is on an autosome or X. Check the map.")
        problems.fail()
    arrays = {"cM": markers.positions, "female": markers.female, "male": markers.male}
    for role, positions in arrays.items():
        # The father's X does not recombine, so any positions will do for it.
        checked = [c for c in chromosomes if not (c.is_x and role == "male")]
        if positions is not None and checked:
            _check_positions(markers, role, positions, checked, problems, notes)
    return chromosomes


def _group_by_chromosome(labels: list[str]) -> dict[str, list[int]]:
    spellings: dict[str, str] = {}
    name_of = {}
    for label in dict.fromkeys(labels):
        name = chromosome_name(label)
        name_of[label] = spellings.setdefault(name.casefold(), name)
    groups: dict[str, list[int]] = {}
    for entry, label in enumerate(labels):
        if label:
            groups.setdefault(name_of[label], []).append(entry)
    return groups


def _check_positions(
    markers: MarkerMap,
    role: str,
    positions: np.ndarray,
    chromosomes: list[MappedChromosome],
    problems: Problems,
    notes: list[str],
) -> None:
    def describe(entry: int) -> str:
        return f"{markers.place(entry, role)} (marker {markers.markers[entry]})"

    for chromosome in chromosomes:
        known = chromosome.entries[~np.isnan(positions[chromosome.entries])]
        for step in np.flatnonzero(np.diff(positions[known]) < 0):
            before, after = known[step : step + 2]
            problems.add(
                "positions out of order",
                f"{describe(after)}: the position {positions[after]:.12g} is out of order, after "
                f"{markers.markers[before]} at {positions[before]:.12g}. Correct it, or sort the "
                "markers.",
            )
    entries = np.concatenate([chromosome.entries for chromosome in chromosomes])
    if not problems:  # or else these were reported as they were read
        for entry in entries[np.isnan(positions[entries])]:
            problems.add("missing positions", f"{describe(entry)}: give its position in cM.")
    sizes = np.nan_to_num(np.abs(positions[entries]))
    if sizes.max() > LONGEST_CM:
        problems.add(
            "faults of the map",
            f"{describe(entries[sizes.argmax()])}: {sizes.max():,.0f} looks like base pairs. "
            "Give every position in cM, from a genetic map.",
        )
    elif len(chromosomes) > 1 and 0 < sizes.max() < _LONGEST_MORGANS:
        notes.append(f"No position exceeds {sizes.max():.3g} cM: multiply Morgans by 100.")
