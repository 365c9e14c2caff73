"""Matches the individuals of a further table to those of the genotypes, by ID."""

from dataclasses import replace

import numpy as np

from gamete.core.errors import Problems
from gamete.formats.columns import Column, read_ids, table_columns
from gamete.formats.cross_cells import CrossCells, give_up
from gamete.formats.spellings import loosely, may_name_ids
from gamete.formats.table import ABSENT, Table


def is_id_name(name: str) -> bool:
    return may_name_ids(name, of_lines=True)


def is_row_counter(column: Column) -> bool:
    """The unnamed column that R's write.csv and pandas' to_csv add."""
    counted = list(column.texts)
    starts = (0, 1) if column.index == 0 and not column.name else ()
    return any(counted == [str(start + row) for row in range(len(counted))] for start in starts)


def rotate(table: Table, problems: Problems) -> Table:
    if table.header_renamed:
        give_up(
            "the header holds data, and pandas changes repeated values there (5 to 5.1). "
            "Give the file's path, or read it with header=None.",
            problems,
        )
    return table.rotated()


def join(cells: CrossCells, table: Table, problems: Problems, notes: list[str]) -> CrossCells:
    added = joined_columns(cells, table, problems, notes)
    sources = tuple(dict.fromkeys([*cells.sources, table.source]))
    return replace(cells, columns=cells.columns + added, sources=sources)


def joined_columns(
    cells: CrossCells,
    table: Table,
    problems: Problems,
    notes: list[str],
    role: str = "phenotypes",
    *,
    ids_first: bool = False,
) -> list[Column]:
    """The table's columns but its IDs, in the order of the genotypes' individuals."""
    if cells.ids is None:
        give_up(f"the genotypes have no IDs to join the {role} by. Add a column id.", problems)
    key: Column | None = Column(table, 0, np.arange(1, len(table.cells)))
    if not (ids_first and key and set(cells.ids).intersection(key.texts)):
        key = matching_ids(cells.ids, cells.id_name, table)
    if key is None:
        start = table.vocabulary.texts(table.cells[1:2, 0])
        give_up(
            f"no ID is in both tables: the genotypes start with {cells.ids[0]!r} and the {role}"
            f"{table.file_label} with {''.join(start)!r}. Spell the IDs alike, in a first column "
            "or one named id.",
            problems,
        )
    if key.table is not table:
        rotate(table, problems)
    row_of = dict(zip(read_ids(key, problems), key.rows, strict=True))
    rows = np.array([row_of.get(name, ABSENT) for name in cells.ids])
    untyped = sorted(row_of.keys() - {*cells.ids, ""})
    loose = {loosely(name): name for name in untyped}
    for entry in np.flatnonzero(rows == ABSENT).tolist():
        if other := loose.get(loosely(name := cells.ids[entry])):
            problems.add(
                "IDs spelled in two ways",
                f"{cells.genotypes.place(entry, None)}: the ID {name!r} is {other!r} among the "
                f"{role}. Spell it alike in both tables.",
            )
    if unmeasured := np.count_nonzero(rows == ABSENT):
        missing = "traits" if role == "phenotypes" else role
        notes.append(
            f"Individuals with genotypes only, kept with missing {missing}: {unmeasured:,}."
        )
    if untyped:
        notes.append(f"Individuals with {role} only, left out: {len(untyped):,}.")
    return [column for column in table_columns(key.table, rows) if column.index != key.index]


def matching_ids(ids: list[str], id_name: str, table: Table) -> Column | None:
    """The column of `table`, or of its rotation, that holds these IDs, if there is one."""
    wanted = set(ids)
    candidates = [_id_candidates(side, id_name, wanted) for side in (table, table.rotated())]
    # Each side's best guess, not its best match: row numbers match any numeric IDs.
    found = [next((c for c in side if wanted.intersection(c.texts)), None) for side in candidates]
    return max(filter(None, found), key=lambda c: len(wanted.intersection(c.texts)), default=None)


def _id_candidates(table: Table, id_name: str, wanted: set[str]) -> list[Column]:
    """The likeliest first. A column named as the IDs are has no rival."""
    columns = table_columns(table)
    for name in filter(None, (id_name.casefold(), "id")):
        if named := [column for column in columns if column.name.casefold() == name]:
            return named[:1]
    named = [column for column in columns if is_id_name(column.name)]
    if is_row_counter(columns[0]):
        second = [
            column
            for column in columns[1:2]
            if is_key(column)
            and (is_text(column) or np.mean([t in wanted for t in column.texts]) > 0.75)
        ]
        return [column for column in named if is_key(column)] or second or columns[:1]
    return [columns[0], *named] if is_text(columns[0]) else [*filter(is_key, named), columns[0]]


def is_key(column: Column) -> bool:
    """Whether the cells could be IDs: text or whole numbers, and all different."""
    return not has_fractions(column) and len(set(column.texts)) == len(column.rows)


def has_fractions(column: Column) -> bool:
    values, _ = column.table.vocabulary.numbers(column.cells)
    return bool(2 * np.count_nonzero(values % 1 > 0) > len(values))


def is_text(column: Column) -> bool:
    values, _ = column.table.vocabulary.numbers(column.cells)
    return bool(2 * np.isnan(values).sum() > len(values))
