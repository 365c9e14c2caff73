"""A cross's traits: the columns other than the markers, ID, sex and direction."""

from functools import partial

import numpy as np
import pandas as pd

from gamete.core.errors import InputError, Problems
from gamete.formats.columns import (
    Column,
    find_sentinels,
    read_factor,
    read_plain_numbers,
    read_values,
    repeats,
)
from gamete.formats.cross_cells import CrossCells
from gamete.formats.files import require_size
from gamete.report.words import listing

RESERVED = {"id", "sex", "pgm"}

_TRAITS_A_FAULT = 20  # more faults than this allows are likelier the file's than the traits'


def read_traits(
    cells: CrossCells, problems: Problems, notes: list[str]
) -> tuple[pd.DataFrame, dict[str, str]]:
    """Among many traits, a few with unreadable cells are left empty, and given with the reason."""
    _check_names(cells.columns, problems)
    columns = [c for c in cells.columns if c.name and c.name.casefold() not in RESERVED]
    require_size("The joined table of traits", 4 * len(columns) * len(cells))
    values, clean = read_plain_numbers(columns, len(cells))
    factors, unreadable = {}, {}
    for index, column in enumerate(columns):
        if column.name in cells.stated.factors:
            factors[index] = read_factor(column)
        elif not clean[index]:
            own = Problems(problems.subject)
            found = read_values(column, partial(cells.describe, column=column), own)
            if not isinstance(found, np.ndarray):
                factors[index] = found
            try:
                own.raise_if_any()
            except InputError as error:
                values[index], unreadable[column.name] = np.nan, str(error)
    if len(unreadable) * _TRAITS_A_FAULT > len(columns):
        for column in (column for column in columns if column.name in unreadable):
            read_values(column, partial(cells.describe, column=column), problems)
    elif unreadable:
        notes.append(f"Left empty, as a cell is not a number: {listing(list(unreadable))}.")
    doubts = find_sentinels([column.name for column in columns], values)
    notes += [note for index, note in doubts.items() if index not in factors]
    if not columns:
        notes.append("There are no traits. If they are in a second file, give --phenotypes.")
    ids = pd.Index(cells.ids or [str(number + 1) for number in range(len(cells))], name="id")
    traits = pd.DataFrame(values.T, ids, copy=False)
    if factors:
        parts = [traits.drop(columns=list(factors)), pd.DataFrame(factors, ids)]
        traits = pd.concat(parts, axis=1).sort_index(axis=1)
    return traits.set_axis([column.name for column in columns], axis=1), unreadable


def _check_names(columns: list[Column], problems: Problems) -> None:
    def place(index: int) -> str:
        return columns[index].table.place(0, columns[index].index)

    names = [c.name.casefold() if c.name.casefold() in RESERVED else c.name for c in columns]
    for index, name in enumerate(names):
        if not name and columns[index].index > 0:  # a first one holds R's or pandas' row names
            problems.add("unnamed traits", f"{place(index)}: name this trait, or delete it.")
        elif name == "id":
            problems.add("duplicate traits", f"{place(index)}: there are two IDs. Rename one.")
    for first, again in repeats(names):
        problems.add(
            "duplicate traits",
            f"{place(again)}: the name {columns[again].name!r} is a duplicate of {place(first)}. "
            "Rename or delete one of them.",
        )
