"""A cross's map: which markers lie on which chromosome, and where."""

import re
from typing import NamedTuple

import numpy as np

from gamete.core.errors import Problems
from gamete.formats.columns import plain_integer, read_numbers, repeats
from gamete.formats.table import Table

_CHROMOSOME_LABEL = re.compile(r"(?:chr(?:om(?:osome)?)?[ ._-]*)?0*(.+?)(?: ?chr)?", re.IGNORECASE)
_UNMAPPABLE = {"Y", "XY", "M", "MT", "MITO", "UN", "UNK", "UNKNOWN", "UNPLACED"}
# X is ten among Roman numerals, and M is ordinary among lettered linkage groups.
_ORDINARY_BESIDE = {"X": "IX", "M": "L"}
_LONGEST_CM = 10_000
_LONGEST_MORGANS = 4


class MappedChromosome(NamedTuple):
    """`columns` index the markers in the file's order."""

    name: str
    markers: tuple[str, ...]
    positions: np.ndarray
    columns: np.ndarray
    is_x: bool


def read_map(table: Table, problems: Problems, notes: list[str]) -> list[MappedChromosome]:
    """`table` has a column for each marker, and rows for its name, chromosome and position."""
    markers = table.row(0)
    _check_names(table, markers, problems)
    groups = _group_by_chromosome(table, markers, problems)
    special = {name for name in groups if _ORDINARY_BESIDE.get(name) not in groups}
    chromosomes = []
    for name, columns in groups.items():
        if name in special and name.upper() in _UNMAPPABLE:
            notes.append(f"Markers on {name}, left out for want of a map: {len(columns):,}.")
            continue
        names = tuple(markers[column] for column in columns)
        positions = _read_positions(table, columns, names, problems)
        is_x = name == "X" and name in special
        chromosomes.append(MappedChromosome(name, names, positions, np.array(columns), is_x))
    if not chromosomes:
        problems.add("faults of the map", "no marker is on an autosome or X. Check the map.")
        problems.raise_if_any()
    _check_units(table, chromosomes, problems, notes)
    return chromosomes


def _check_names(table: Table, markers: list[str], problems: Problems) -> None:
    for column in (column for column, name in enumerate(markers) if not name):
        problems.add("unnamed markers", f"{table.place(0, column)}: give this marker a name.")
    for first, again in repeats(markers):
        problems.add(
            "duplicate markers",
            f"{table.place(0, again)}: the marker {markers[again]!r} is a duplicate of "
            f"{table.place(column=first)}. Rename or delete one of them.",
        )


def _group_by_chromosome(
    table: Table, markers: list[str], problems: Problems
) -> dict[str, list[int]]:
    labels = table.row(1)
    spellings: dict[str, str] = {}
    name_of = {}
    for label in dict.fromkeys(labels):
        name = _chromosome_name(label)
        name_of[label] = spellings.setdefault(name.casefold(), name)
    groups: dict[str, list[int]] = {}
    for column, missing in enumerate(table.vocabulary.missing[table.cells[1]]):
        if missing:
            problems.add(
                "markers with no chromosome",
                f"{table.place(1, column)}: the marker {markers[column]!r} has no chromosome. "
                "Give one, or 'un' to leave it out. A trait belongs before the markers.",
            )
        else:
            groups.setdefault(name_of[labels[column]], []).append(column)
    return groups


def _chromosome_name(label: str) -> str:
    match = _CHROMOSOME_LABEL.fullmatch(label)
    name = plain_integer(match[1]) if match else label
    return name.upper() if name in ("x", "ix", "m", "l") else name


def _read_positions(
    table: Table, columns: list[int], markers: tuple[str, ...], problems: Problems
) -> np.ndarray:
    def describe(marker: int) -> str:
        return f"{table.place(2, columns[marker])} (marker {markers[marker]})"

    cells = table.cells[2, columns]
    positions = read_numbers(table, cells, describe, problems)
    for marker in np.flatnonzero(table.vocabulary.no_value[cells]).tolist():
        problems.add(
            "missing positions",
            f"{describe(marker)}: the position is missing. Give it in cM, or set the marker's "
            "chromosome to 'un' to leave it out.",
        )
    known = np.flatnonzero(~np.isnan(positions))
    for step in np.flatnonzero(np.diff(positions[known]) < 0):
        before, after = known[step : step + 2]
        problems.add(
            "positions out of order",
            f"{describe(after)}: the position {positions[after]:.12g} is out of order, after "
            f"{markers[before]} at {positions[before]:.12g}. Correct it, or sort the markers.",
        )
    return positions


def _check_units(
    table: Table, chromosomes: list[MappedChromosome], problems: Problems, notes: list[str]
) -> None:
    sizes = np.nan_to_num(np.abs(np.concatenate([c.positions for c in chromosomes])))
    if sizes.max() > _LONGEST_CM:
        column = np.concatenate([c.columns for c in chromosomes])[sizes.argmax()]
        problems.add(
            "faults of the map",
            f"{table.place(2, column)} (marker {table.row(0)[column]}): {sizes.max():,.0f} looks "
            "like base pairs. Give every position in cM, from a genetic map.",
        )
    elif len(chromosomes) > 1 and 0 < sizes.max() < _LONGEST_MORGANS:
        notes.append(f"No position exceeds {sizes.max():.3g} cM: multiply Morgans by 100.")
