"""A table's column read as IDs, numbers, a factor or one of a few states."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np
import pandas as pd

from gamete.core.errors import Problems
from gamete.formats.table import ABSENT, Table
from gamete.formats.vocabulary import BLANK, SUMMARY_LABELS

NOT_GIVEN, UNREADABLE = -1, -2

_WHOLE_NUMBER = re.compile(r"(-?\d+)(?:[.,]0*)?(?:[eE]\+0+)?")
_SENTINELS = (-9, -99, -999, -9999)
_BLOCK_CELLS = 250_000


@dataclass(frozen=True, eq=False)
class Column:
    """One column in a chosen order of rows. An ABSENT row is one that the table lacks."""

    table: Table
    index: int
    rows: np.ndarray
    label: str = ""  # stands for the header

    @property
    def name(self) -> str:
        return self.label or self.table.header[self.index]

    @cached_property
    def cells(self) -> np.ndarray:
        return np.where(self.rows == ABSENT, BLANK, self.table.cells[self.rows, self.index])

    @cached_property
    def texts(self) -> np.ndarray:
        return self.table.vocabulary.texts(self.cells)

    @property
    def filled_texts(self) -> np.ndarray:
        """Blank where missing."""
        return np.where(self.table.vocabulary.missing[self.cells], "", self.texts)

    def distinct(self) -> tuple[np.ndarray, "Column"]:
        """Each entry's index in a column that has each cell once."""
        which, cells = pd.factorize(self.cells)
        rows = np.empty(len(cells), self.rows.dtype)
        rows[which] = self.rows
        return which, Column(self.table, self.index, rows, self.label)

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
    for entry in np.flatnonzero(column.filled_texts == "").tolist():
        problems.add("missing IDs", f"{column.place(entry)}: the ID is missing. Fill it in.")
    for first, again in repeats(column.filled_texts):
        problems.add(
            "duplicate IDs",
            f"{column.place(again)}: the ID {column.texts[again]!r} is also at "
            f"{column.place(first)}. Give each individual its own.",
        )
    return list(column.texts)


def check_last_row(table: Table, problems: Problems) -> None:
    """A spreadsheet's totals would pass for one more observation."""
    cells = table.cells[1:, 0]
    label = "".join(table.vocabulary.texts(cells[-1:]))
    if label.casefold().rstrip(":") in SUMMARY_LABELS and cells[-1] not in cells[:-1]:
        problems.add(
            "summary rows",
            f"{table.place(len(cells))} starts with {label!r}, and so sums up the rows above. "
            "Delete it, or rename it if it does not.",
        )


def read_numbers(
    table: Table, cells: np.ndarray, describe: Callable[[int], str], problems: Problems
) -> np.ndarray:
    """Floats, NaN where missing. `describe(entry)` says where a faulty one is."""
    values, doubtful = table.vocabulary.numbers(cells)
    is_text = np.isnan(values) & ~table.vocabulary.no_value[cells]
    for entry, text in _entries(table, cells, is_text):
        problems.add(
            "cells of text among numbers",
            f"{describe(entry)}: {text!r} is not a number. "
            "Correct it, or write NA if it is missing.",
        )
    for entry, text in _entries(table, cells, doubtful):
        problems.add(
            "ambiguous numbers",
            f"{describe(entry)}: in {text!r} the {text[-4]!r} could mark decimals or thousands. "
            f"Write {text}0 or {text[:-4]}{text[-3:]}, and use one decimal mark throughout.",
        )
    return values


def read_plain_numbers(columns: list[Column], size: int) -> tuple[np.ndarray, np.ndarray]:
    """`values[column, individual]`, and the columns that hold nothing else. Many at a time."""
    values, clean = np.empty((len(columns), size)), np.empty(len(columns), bool)
    width, done = 1 + _BLOCK_CELLS // size, 0
    for _, group in groupby(columns, lambda column: (id(column.table), id(column.rows))):
        alike = list(group)
        table, rows = alike[0].table, alike[0].rows
        for start in range(0, len(alike), width):
            block = table.block(rows, np.array([c.index for c in alike[start : start + width]]))
            found, doubtful = table.vocabulary.numbers(block)
            blank = np.isnan(found)
            doubtful[blank] = ~table.vocabulary.missing[block[blank]]
            target = slice(done, done := done + block.shape[1])
            values[target], clean[target] = found.T, ~doubtful.any(axis=0)
    return values, clean


def find_sentinels(names: Sequence[str], values: np.ndarray) -> dict[int, str]:
    """A note for each of `values[column, row]` with an extreme that may stand for missing."""
    notes = {}
    for sign, ends in ((-1, np.fmax.reduce(values, axis=1)), (1, np.fmin.reduce(values, axis=1))):
        for index in np.flatnonzero(np.isin(sign * ends, _SENTINELS)).tolist():
            own, end = sign * values[index], sign * ends[index]
            rest = own[own > end]
            is_alone = len(rest) > 0 and rest.min() - end > np.ptp(rest) and ends[index] != 9
            is_only_tie = (own == end).sum() > 2 and len(pd.unique(rest)) == len(rest) > 20
            if (sign > 0 and (rest >= 0).all()) or is_alone or is_only_tie:
                notes[index] = (
                    f"{names[index]} has {ends[index]:g}, read as a value: NA means missing."
                )
    return notes


def _entries(table: Table, cells: np.ndarray, chosen: np.ndarray) -> Iterator[tuple[int, str]]:
    return zip(np.flatnonzero(chosen).tolist(), table.vocabulary.texts(cells[chosen]), strict=True)


def read_values(
    column: Column, describe: Callable[[int], str], problems: Problems
) -> np.ndarray | pd.api.extensions.ExtensionArray:
    """Floats if the column is mostly numbers, and otherwise a factor's text."""
    if is_mostly_numbers(column):
        return read_numbers(column.table, column.cells, describe, problems)
    return read_factor(column)


def is_mostly_numbers(column: Column) -> bool:
    """Whether at least half of the filled cells are."""
    vocabulary = column.table.vocabulary
    numbers = np.count_nonzero(~np.isnan(vocabulary.numbers(column.cells)[0]))
    unfilled = vocabulary.no_value if numbers else vocabulary.missing
    return bool(2 * numbers >= np.count_nonzero(~unfilled[column.cells]))


def read_factor(column: Column) -> pd.api.extensions.ExtensionArray:
    missing = column.table.vocabulary.missing[column.cells]
    if "+" in column.texts:  # then a dash is the other level
        missing &= column.texts != "-"
    return pd.array(np.where(missing, np.nan, column.texts), dtype="str")


def read_states(column: Column, spellings: Mapping[str, int]) -> np.ndarray:
    """Each entry's state by `spellings`, in any case; or else NOT_GIVEN or UNREADABLE."""
    known = {text.casefold(): state for text, state in spellings.items()} | dict(spellings)
    texts = map(plain_integer, column.texts)
    states = np.array([known.get(t, known.get(t.casefold(), UNREADABLE)) for t in texts])
    blank = column.table.vocabulary.no_value[column.cells]
    return np.where(blank & (states == UNREADABLE), NOT_GIVEN, states)


def plain_integer(text: str) -> str:
    """A label without the decimals that a spreadsheet or pandas gave it: 1.0 as 1."""
    match = _WHOLE_NUMBER.fullmatch(text)
    return match[1] if match else text
