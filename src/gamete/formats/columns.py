"""A table's column read as IDs, numbers, a factor or one of a few states."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from gamete.core.errors import Problems
from gamete.formats.table import Table
from gamete.formats.vocabulary import BLANK

ABSENT = -1
NOT_GIVEN, UNREADABLE = -1, -2

_WHOLE_NUMBER = re.compile(r"(-?\d+)(?:[.,]0*)?(?:[eE]\+0+)?")


@dataclass(frozen=True, eq=False)
class Column:
    """One column in a chosen order of rows. An ABSENT row is one that the table lacks."""

    table: Table
    index: int
    rows: np.ndarray

    @property
    def name(self) -> str:
        return str(self.table.vocabulary.texts[self.table.cells[0, self.index]])

    @cached_property
    def cells(self) -> np.ndarray:
        return np.where(self.rows == ABSENT, BLANK, self.table.cells[self.rows, self.index])

    @cached_property
    def texts(self) -> np.ndarray:
        return self.table.vocabulary.texts[self.cells]

    def place(self, entry: int) -> str:
        if self.rows[entry] == ABSENT:
            return f"no entry in {self.table.source.name}"
        return self.table.place(self.rows[entry], self.index)


def table_columns(table: Table, rows: np.ndarray | None = None) -> list[Column]:
    """Every column, at the given rows or else at all those below the header."""
    rows = np.arange(1, len(table.cells)) if rows is None else rows
    return [Column(table, index, rows) for index in range(table.cells.shape[1])]


def repeats(names: Iterable[str]) -> Iterator[tuple[int, int]]:
    """For each name seen before, the index of its first use and its own. Blanks do not count."""
    first: dict[str, int] = {}
    for index, name in enumerate(names):
        if name and first.setdefault(name, index) != index:
            yield first[name], index


def read_ids(column: Column, problems: Problems) -> list[str]:
    missing = column.table.vocabulary.missing[column.cells]
    for entry in np.flatnonzero(missing).tolist():
        problems.add("missing IDs", f"{column.place(entry)}: the ID is missing. Fill it in.")
    for first, again in repeats(np.where(missing, "", column.texts)):
        problems.add(
            "duplicate IDs",
            f"{column.place(again)}: the ID {column.texts[again]!r} is also at "
            f"{column.place(first)}. Give each individual its own.",
        )
    return list(column.texts)


def read_numbers(
    table: Table, cells: np.ndarray, describe: Callable[[int], str], problems: Problems
) -> np.ndarray:
    """Floats, NaN where missing. `describe(entry)` says where a faulty one is."""
    values, doubtful = table.vocabulary.numbers(cells)
    is_text = np.isnan(values) & ~table.vocabulary.no_value[cells]
    for entry in np.flatnonzero(is_text).tolist():
        problems.add(
            "cells of text among numbers",
            f"{describe(entry)}: {table.vocabulary.texts[cells[entry]]!r} is not a number. "
            "Correct it, or write NA if it is missing.",
        )
    for entry in np.flatnonzero(doubtful).tolist():
        text = table.vocabulary.texts[cells[entry]]
        problems.add(
            "ambiguous numbers",
            f"{describe(entry)}: in {text!r} the {text[-4]!r} could mark decimals or thousands. "
            f"Write {text}0 or {text[:-4]}{text[-3:]}, and use one decimal mark throughout.",
        )
    return values


def read_values(
    column: Column, describe: Callable[[int], str], problems: Problems
) -> np.ndarray | pd.api.extensions.ExtensionArray:
    """Floats if at least half of the filled cells are numbers, and otherwise a factor's text."""
    vocabulary = column.table.vocabulary
    numbers = np.count_nonzero(~np.isnan(vocabulary.numbers(column.cells)[0]))
    missing = vocabulary.missing[column.cells]
    filled = np.count_nonzero(~(vocabulary.no_value[column.cells] if numbers else missing))
    if 2 * numbers >= filled:
        return read_numbers(column.table, column.cells, describe, problems)
    if "+" in column.texts:  # then a dash is the other level
        missing &= column.texts != "-"
    return pd.array(np.where(missing, np.nan, column.texts), dtype="str")


def read_states(column: Column, spellings: Mapping[str, int]) -> np.ndarray:
    """Each entry's state by the lower-case `spellings`, or else NOT_GIVEN or UNREADABLE."""
    states = [spellings.get(plain_integer(text).casefold(), UNREADABLE) for text in column.texts]
    return np.where(column.table.vocabulary.no_value[column.cells], NOT_GIVEN, states)


def plain_integer(text: str) -> str:
    """A label without the decimals that a spreadsheet or pandas gave it: 1.0 as 1."""
    match = _WHOLE_NUMBER.fullmatch(text)
    return match[1] if match else text
