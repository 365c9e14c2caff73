"""Finds the map, the genotypes and the phenotypes in R/qtl's csv, csvr, csvs and csvsr layouts."""

from dataclasses import dataclass, replace
from typing import NoReturn

import numpy as np

from gamete.core.errors import Problems
from gamete.core.sources import Source
from gamete.formats.columns import ABSENT, Column, read_ids, table_columns
from gamete.formats.table import Table

_NAME, _CHROMOSOME, _POSITION, _FIRST_INDIVIDUAL = range(4)
_SUMMARY_LABELS = {"total", "totals", "sum", "mean", "average"}
_LAYOUT = (
    "Row 1 names the traits and then the markers, row 2 gives each marker's chromosome and row 3 "
    "its position in cM; leave rows 2 and 3 blank under the traits. The table may be transposed."
)


@dataclass(frozen=True, eq=False)
class CrossCells:
    """A cross's cells, found but not yet interpreted.

    `map` has three rows (name, chromosome, position) and `genotypes` one for each individual;
    both have a column for each marker. `columns` hold the traits, sex and direction, in the order
    of `genotypes`. `ids` is None when the file has none.
    """

    map: Table
    genotypes: Table
    ids: list[str] | None
    columns: list[Column]
    notes: tuple[str, ...]
    sources: tuple[Source, ...]

    def column(self, name: str) -> Column | None:
        """The column with this lower-case name, in any case."""
        return next((column for column in self.columns if column.name.casefold() == name), None)

    def describe(self, individual: int, column: Column | None = None) -> str:
        """The place of an individual, or of its cell in `column`."""
        place = self.genotypes.place(individual) if column is None else column.place(individual)
        details = [] if column is None else [column.name]
        details += [f"individual {self.ids[individual]}"] if self.ids else []
        return f"{place} ({', '.join(details)})" if details else place


def find_cells(table: Table, phenotypes: Table | None, problems: Problems) -> CrossCells:
    table = _individuals_as_rows(_without_row_counter(table), problems)
    is_marker = _marker_columns(table, problems)
    markers = np.flatnonzero(is_marker)
    individuals = _individual_rows(table, is_marker, problems)
    columns = table_columns(table.select(np.r_[_NAME, individuals], np.flatnonzero(~is_marker)))
    id_column = _find_id_column(columns) or (None if phenotypes is None else columns[0])
    notes = list(table.notes)
    if trailing := ", ".join(table.row(_NAME)[markers[-1] + 1 :]):
        notes.append(f"After the markers and not on the map, so read as traits: {trailing}.")
    cells = CrossCells(
        map=table.select(np.arange(_FIRST_INDIVIDUAL), markers),
        genotypes=table.select(individuals, markers),
        ids=None if id_column is None else read_ids(id_column, problems),
        columns=[column for column in columns if column is not id_column],
        notes=tuple(notes),
        sources=(table.source,),
    )
    if phenotypes is None or id_column is None:
        return cells
    return _join(cells, id_column, phenotypes, problems)


def _give_up(message: str, problems: Problems) -> NoReturn:
    problems.add("faults of layout", message)
    problems.fail()


def _without_row_counter(table: Table) -> Table:
    """Drop the unnamed first column that R's write.csv and pandas' to_csv add."""
    if list(table.vocabulary.texts[table.cells[:3, 0]]) not in (["", "0", "1"], ["", "1", "2"]):
        return table
    height, width = table.cells.shape
    return table.select(np.arange(height), np.arange(1, width))


def _individuals_as_rows(table: Table, problems: Problems) -> Table:
    """The blank chromosome cell of the first trait is below its name, or else beside it."""
    if min(table.cells.shape) > 1:
        if table.vocabulary.missing[table.cells[_CHROMOSOME, 0]]:
            return table
        if table.vocabulary.missing[table.cells[0, _CHROMOSOME]]:
            return _rotate(table, problems)
    _give_up(f"this is not laid out as a cross. {_LAYOUT}", problems)


def _rotate(table: Table, problems: Problems) -> Table:
    if table.header_renamed:
        _give_up(
            "the header holds data, and pandas changes repeated values there (5 to 5.1). "
            "Give the file's path, or read it with header=None.",
            problems,
        )
    return table.rotated()


def _marker_columns(table: Table, problems: Problems) -> np.ndarray:
    """The columns from the first to the last that has a chromosome."""
    if len(table.cells) <= _FIRST_INDIVIDUAL:
        _give_up(f"there are no individuals below the map. {_LAYOUT}", problems)
    placed = np.flatnonzero(~table.vocabulary.missing[table.cells[_CHROMOSOME]])
    if not len(placed):
        _give_up(f"{table.place(_CHROMOSOME)} names no chromosomes. {_LAYOUT}", problems)
    positions, _ = table.vocabulary.numbers(table.cells[_POSITION])
    if np.isnan(positions[placed]).all() or not table.vocabulary.missing[table.cells[_POSITION, 0]]:
        _give_up(f"{table.place(_POSITION)} does not hold the positions. {_LAYOUT}", problems)
    is_marker = ~np.isnan(positions)
    is_marker[placed[0] : placed[-1] + 1] = True
    return is_marker


def _individual_rows(table: Table, is_marker: np.ndarray, problems: Problems) -> np.ndarray:
    missing = table.vocabulary.missing
    rows = []
    for row in range(_FIRST_INDIVIDUAL, len(table.cells)):
        cells = table.cells[row]
        label = table.vocabulary.texts[cells[0]]
        if label.casefold().rstrip(":") in _SUMMARY_LABELS and missing[cells[is_marker]].all():
            message = f"{table.place(row)}: {label!r} is a summary, not an individual. Delete it."
            problems.add("summary rows", message)
        elif not (missing[cells[0]] and missing[cells].all()):
            rows.append(row)
    if not rows:
        _give_up(f"there are no individuals below the map. {_LAYOUT}", problems)
    return np.array(rows)


def _find_id_column(columns: list[Column], name: str = "id") -> Column | None:
    """The column of that name, or named id, or else an unnamed first one."""
    for wanted in filter(None, (name.casefold(), "id")):
        for column in columns:
            if column.name.casefold() == wanted:
                return column
    return None if columns[0].name else columns[0]


def _join(cells: CrossCells, key: Column, phenotypes: Table, problems: Problems) -> CrossCells:
    """Add a second table's columns, matching its individuals by ID."""
    other_key = _matching_id_column(key, phenotypes, problems)
    row_of = dict(zip(read_ids(other_key, problems), other_key.rows, strict=True))
    rows = np.array([row_of.get(name, ABSENT) for name in key.texts])
    untyped = sorted(row_of.keys() - set(key.texts))
    _report_near_misses(key, np.flatnonzero(rows == ABSENT), untyped, problems)
    notes = [*cells.notes, *phenotypes.notes]
    if unmeasured := np.count_nonzero(rows == ABSENT):
        notes.append(f"Individuals with genotypes only, kept with missing traits: {unmeasured:,}.")
    if untyped:
        notes.append(f"Individuals with phenotypes only, left out: {len(untyped):,}.")
    added = [c for c in table_columns(other_key.table, rows) if c.index != other_key.index]
    return replace(
        cells,
        columns=cells.columns + added,
        notes=tuple(notes),
        sources=(*cells.sources, phenotypes.source),
    )


def _matching_id_column(key: Column, table: Table, problems: Problems) -> Column:
    """The ID column of `table`, in the orientation that shares more IDs with `key`."""
    found = [_find_id_column(table_columns(t), key.name) for t in (table, table.rotated())]
    candidates = [column for column in found if column is not None and len(column.rows)]
    if not candidates:
        _give_up(
            f"the phenotypes have no column {key.name or 'id'!r} to join by. "
            "Give the column of IDs the same name in both tables.",
            problems,
        )
    ids = set(key.texts)
    best = max(candidates, key=lambda column: len(ids.intersection(column.texts)))
    if ids.isdisjoint(best.texts):
        _give_up(
            f"no ID is in both tables: the genotypes start with {key.texts[0]!r} and the "
            f"phenotypes with {best.texts[0]!r}. Spell the IDs alike in both.",
            problems,
        )
    if best.table.is_rotated:
        return replace(best, table=_rotate(table, problems))
    return best


def _report_near_misses(
    key: Column, unmatched: np.ndarray, others: list[str], problems: Problems
) -> None:
    """Spreadsheets strip leading zeros, which would lose some individuals' traits but not all."""
    loose = {name.casefold().lstrip("0"): name for name in others}
    for entry in unmatched:
        if other := loose.get(key.texts[entry].casefold().lstrip("0")):
            problems.add(
                "IDs spelled in two ways",
                f"{key.place(entry)}: the ID {key.texts[entry]!r} is {other!r} among the "
                "phenotypes. Spell it alike in both tables.",
            )
