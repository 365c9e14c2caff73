"""Finds a cross's cells in plain tables of genotypes, whose map is given apart."""

from collections.abc import Iterable

import numpy as np

from gamete.core.errors import Problems
from gamete.formats.columns import Column, read_ids, table_columns
from gamete.formats.cross_cells import CrossCells, gather_genotypes, give_up
from gamete.formats.cross_join import has_fractions, is_id_name, is_key, is_row_counter, rotate
from gamete.formats.cross_map import MarkerMap
from gamete.formats.cross_traits import RESERVED
from gamete.formats.files import require_size
from gamete.formats.map_tables import align_map, map_role
from gamete.formats.table import ABSENT, Table

_MOST_LABEL_COLUMNS = 4


def shared_markers(table: Table, markers: MarkerMap) -> int:
    """How many of the map's markers the table names, along either side."""
    return max(count for count, _ in _sides(table, markers))


def table_cells(
    tables: list[Table],
    markers: MarkerMap,
    problems: Problems,
    notes: list[str],
    *,
    only_markers: bool = False,
) -> CrossCells:
    """Several tables hold different markers. Unless `only_markers`, they may hold traits too."""
    names = set(map(str.casefold, markers.markers))
    parts, others = [], []
    for table in tables:
        table = _markers_as_columns(table, markers, only_markers, problems)
        mapped = np.array([name.casefold() in names for name in table.header])
        columns = table_columns(table, _individual_rows(table, problems))
        key = columns[0] if only_markers else _id_column(columns, mapped, problems)
        rest = [c for c in columns if c is not key and (only_markers or not mapped[c.index])]
        if not only_markers:
            others = _traits(rest, key, mapped)
        is_marker = np.ones(len(columns), bool)
        is_marker[[key.index, *(column.index for column in others)]] = False
        parts.append((key, read_ids(key, problems), np.flatnonzero(is_marker)))
    ids = parts[0][1]
    if len(parts) > 1:
        ids = list(dict.fromkeys(name for _, found, _ in parts for name in found))
        require_size("The joined table of genotypes", len(ids) * sum(len(p[2]) for p in parts))
    blocks = []
    for key, found, indices in parts:
        row_of = dict(zip(found, key.rows, strict=True))
        rows = key.rows if found is ids else np.array([row_of.get(name, ABSENT) for name in ids])
        if absent := np.count_nonzero(rows == ABSENT):
            notes.append(f"Individuals not in {key.table.source.name}, untyped there: {absent:,}.")
        blocks.append((key.table, rows, indices))
    genotypes = gather_genotypes(blocks, problems)
    aligned = align_map(markers, genotypes.markers, problems, notes)
    sources = tuple(table.source for table in tables)
    return CrossCells(aligned, genotypes, ids, others, sources, parts[0][0].name)


def _sides(table: Table, markers: MarkerMap) -> list[tuple[int, int | None]]:
    """The count of the markers in the header (None), and in each of the first few columns."""
    names = set(map(str.casefold, markers.markers))
    sides: dict[int | None, Iterable[str]] = {None: table.header[1:]}
    for column in table_columns(table)[:_MOST_LABEL_COLUMNS]:
        if len(set(column.texts)) * 2 > len(column.rows):  # genotypes repeat
            sides[column.index] = column.texts
    return [(len(names & {*map(str.casefold, texts)}), side) for side, texts in sides.items()]


def _markers_as_columns(
    table: Table, markers: MarkerMap, oriented: bool, problems: Problems
) -> Table:
    """Where both sides name as many markers, an `oriented` table stays as it is."""
    sides = _sides(table, markers)
    count, column = max(sides, key=lambda side: side[0])
    if not count:
        header = ", ".join(map(repr, table.header[:3]))
        give_up(
            f"no marker of the map, which starts with {markers.markers[0]!r}, is in the header "
            f"({header}, ...) or the first column{table.file_label}. Spell the markers alike in "
            "both tables.",
            problems,
        )
    tied = [index for other, index in sides[1:] if other == count and column is None]
    if tied and not oriented and not is_id_name(table.header[0]):
        if map_role(table.header[0]) != "marker":
            give_up(
                f"the rows and the columns{table.file_label} are both named like the markers. "
                "Name the first column id or marker, whichever it holds.",
                problems,
            )
        column = tied[0]
    return table if column is None else rotate(table.from_column(column), problems)


def _individual_rows(table: Table, problems: Problems) -> np.ndarray:
    """Those below the header, but for any that repeat the map before the first individual."""
    labels = table.vocabulary.texts(table.cells[:, 0])
    first = 1
    while first < len(labels) and map_role(labels[first]) not in (None, "marker"):
        first += 1
    if first == len(labels):
        give_up(
            f"there are no genotypes for the markers{table.file_label}. Check that the genotypes "
            "spell them alike, and that they list individuals.",
            problems,
        )
    return np.arange(first, len(labels))


def _id_column(columns: list[Column], mapped: np.ndarray, problems: Problems) -> Column:
    if columns[0].table.is_rotated:
        return columns[0]
    free = [column for column in columns if not mapped[column.index]]
    named = [column for column in free if column.name.casefold() == "id"]
    named += [c for c in free if is_id_name(c.name) and len(set(c.texts)) * 2 > len(c.rows)]
    if named:
        return named[0]
    if mapped[0] or has_fractions(columns[0]) or columns[0].name.casefold() in RESERVED:
        give_up("the genotypes have no IDs. Add a first column named id.", problems)
    return (
        columns[1]
        if is_row_counter(columns[0]) and not mapped[1] and is_key(columns[1])
        else columns[0]
    )


def _traits(columns: list[Column], key: Column, mapped: np.ndarray) -> list[Column]:
    """Of the columns that are not on the map, those that do not hold genotypes."""
    table = key.table
    is_call = table.vocabulary.no_value.copy()
    if columns:
        is_call[table.block(key.rows, np.flatnonzero(mapped))] = True
    first, last = np.flatnonzero(mapped)[[0, -1]]
    return [
        column
        for column in columns
        if column.name.casefold() in RESERVED
        or not (first < column.index < last or is_call[column.cells].all())
        or not column.name
    ]
