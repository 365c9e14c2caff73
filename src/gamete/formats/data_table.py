"""A plain table of data: a header, then a row for each observation."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from gamete.core.errors import InputError, Problems, suggest
from gamete.formats.columns import (
    Column,
    check_last_row,
    find_sentinels,
    is_mostly_numbers,
    plain_integer,
    read_numbers,
    read_plain_numbers,
    repeats,
    table_columns,
)
from gamete.formats.factors import Factor, column_factor
from gamete.formats.lone_column import is_value
from gamete.formats.spellings import match_name, may_name_ids, names_ids
from gamete.formats.table import TableSource, main_table, read_tables, table_name

_FEWEST_COUNTED = 8
_ALL = slice(None)
_DOSE_SENTINELS = (-1, 9)


class DataTable:
    """Columns by name, each as numbers or as a factor.

    Faults in cells are collected in `problems`, so that a caller can report them together.
    With `lone_name`, a file may be one bare column, which takes that name. `label` is what
    messages call the source.
    """

    def __init__(self, source: TableSource, *, lone_name: str = "", label: str = "") -> None:
        self.name = label or table_name(source)
        self.problems = Problems(self.name)
        self.frame = source if isinstance(source, pd.DataFrame) else None
        if self.frame is not None and isinstance(self.frame.columns, pd.RangeIndex):
            raise InputError("The DataFrame's columns have no names. Name them.")
        self._table = main_table(read_tables(source, self.problems))
        if lone_name and self.frame is None:
            self._find_header(lone_name)
        self.source = self._table.source
        self.notes = [*self._table.notes, *self._table.sheet_notes]
        self._columns = table_columns(self._table)
        self._check_header()
        self._index = {column.name: column.index for column in self._columns if column.name}
        self._numbers, self._clean = read_plain_numbers(self._columns, len(self))

    def __len__(self) -> int:
        return len(self._table.cells) - 1

    @property
    def names(self) -> list[str]:
        return list(self._index)

    @property
    def blank_rows(self) -> int:
        """How many the reader skipped among the data."""
        if self.frame is not None:
            return len(self.frame) - len(self)
        return int(np.ptp(self._table.row_numbers[1:])) + 1 - len(self)

    def match(self, name: str) -> str:
        """The column that this spells, in any letter case if that leaves no doubt."""
        return match_name(name, self._index) or name

    def require(self, name: str, advice: str = "") -> None:
        if name not in self._index:
            choices = " ".join([suggest(name, self._index), *self._table.sheet_notes])
            raise InputError(f"{self.name} has no column {name!r}. {choices} {advice}".rstrip())

    def place(self, row: int, name: str | None = None) -> str:
        """Where an observation is in the file, or its label in the DataFrame."""
        if self.frame is None:
            where = self._table.place(row + 1)
        else:
            where = f"the row with index {self.frame.index[self._positions[row]]}"
        return where if name is None else f"{where}, column {name!r}"

    def is_factor(self, name: str) -> bool:
        """If most cells are text, or a DataFrame declares the column categorical."""
        return name in self._categorical or not self.is_numeric(name)

    def declared_levels(self, name: str) -> tuple[list[str], bool]:
        """Those of a DataFrame's categorical column, and whether they are ordered."""
        if self.frame is None or name not in self._categorical:
            return [], False
        kind = self.frame[name].cat
        return [plain_integer(" ".join(str(x).split())) for x in kind.categories], bool(
            kind.ordered
        )

    def column(self, name: str) -> Column:
        return self._columns[self._index[name]]

    def numbers(self, name: str) -> np.ndarray:
        """NaN where missing. Other cells that are not numbers are added to `problems`."""
        index = self._index[name]
        if not self._clean[index]:
            cells = self._columns[index].cells
            read_numbers(self._table, cells, lambda row: self.place(row, name), self.problems)
        return self._numbers[index]

    def texts(self, name: str, rows: slice | np.ndarray = _ALL) -> list[str]:
        """The cells as they are spelled, and blank where missing."""
        column = self._columns[self._index[name]]
        return replace(column, rows=column.rows[rows]).filled_texts.tolist()

    def factor(self, name: str) -> Factor:
        """With levels in natural order (g2 before g10), whatever the order of the rows."""
        return column_factor(self._columns[self._index[name]])

    def sentinel_notes(self, names: Iterable[str]) -> list[str]:
        doubts = find_sentinels(self._table.header, self._numbers)
        for code in _DOSE_SENTINELS:
            found = np.flatnonzero((self._numbers == code).any(axis=1))
            for index in (k for k in found.tolist() if _is_dose(self._numbers[k], code)):
                name = self._table.header[index]
                doubts[index] = f"{name} has {code} among doses of 0 to 2: NA means missing."
        return [doubts[self._index[name]] for name in names if self._index[name] in doubts]

    def why_no_predictor(self, name: str) -> str | None:
        """For a column that is plainly an ID, or is empty."""
        if names_ids(name) or (self.frame is not None and name in self.frame.index.names):
            return "an ID"
        index = self._index[name]
        if self.is_factor(name):
            distinct = len(pd.unique(self._columns[index].cells))
            return "different in most rows" if 2 * distinct > max(len(self), 8) else None
        values = self._numbers[index]
        if np.isnan(values[0]) and np.isnan(values).all():
            return "empty"
        is_label = may_name_ids(name) and not (values % 1).any()
        return "an ID" if is_label and len(pd.unique(values)) == len(self) else None

    def counts_rows(self, name: str) -> bool:
        """Whether a column's whole numbers are consecutive, or only rise, as IDs and times do."""
        values = self._numbers[self._index[name]]
        first = values[:_FEWEST_COUNTED]
        if (first % 1).any() or len(set(first.tolist())) < _FEWEST_COUNTED or (values % 1).any():
            return False
        return bool((np.diff(values) > 0).all() or (np.diff(np.sort(values)) == 1).all())

    def label_rows(self, frame: pd.DataFrame, *, always_ids: bool = False) -> pd.DataFrame:
        """`frame`, a row for each observation, on a DataFrame's index or with a file's IDs.

        With `always_ids`, a DataFrame's column of IDs comes along too.
        """
        if self.frame is not None:
            spread = frame.set_axis(self._positions).reindex(range(len(self.frame)))
            names = [name for name in self.frame if always_ids and names_ids(str(name))]
            for name in names[:1]:
                spread.insert(0, str(name), self.frame[name].to_numpy())
            return spread.set_axis(self.frame.index)
        labels = {"row": self._table.row_numbers[1:]}
        ids = (c for c in self._columns if names_ids(c.name) or not (c.name or c.index))
        if column := next(ids, None):
            labels[column.name or "id"] = column.texts
        return pd.concat([pd.DataFrame(labels), frame], axis=1)

    @cached_property
    def _positions(self) -> np.ndarray:
        """In the DataFrame, whose empty rows the reader skips."""
        return self._table.row_numbers[1:] - 2

    @cached_property
    def _categorical(self) -> set[str]:
        dtypes = {} if self.frame is None else self.frame.dtypes.to_dict()
        return {str(name) for name, kind in dtypes.items() if isinstance(kind, pd.CategoricalDtype)}

    def is_numeric(self, name: str) -> bool:
        index = self._index[name]
        return bool(self._clean[index]) or is_mostly_numbers(self._columns[index])

    def _find_header(self, lone_name: str) -> None:
        header = self._table.header
        counted = [str(column) for column in range(len(header))]  # as pandas names columns
        if len(header) == 1:
            self._table = self._table.headed(lone_name)
        elif all(map(is_value, header)) and header != counted:
            raise InputError(
                f"{self.name} starts with values ({', '.join(header[:3])}) and has no header. Add "
                "a first row that names each column: one name, if the commas mark decimals."
            )

    def _check_header(self) -> None:
        header, place = self._table.header, self._table.place
        for first, again in repeats(header):
            self.problems.add(
                "duplicate names",
                f"{place(0, again)}: the name {header[again]!r} is also at {place(0, first)}. "
                "Rename or delete one of them.",
            )
        check_last_row(self._table, self.problems)
        self.problems.raise_if_any()
        if not len(self):
            raise InputError(f"{self.name} has a header and no data. Add the rows below it.")
        # A first column without a name holds R's or pandas' row names.
        if unnamed := [place(None, k) for k, name in enumerate(header) if k and not name]:
            self.notes.append(f"Ignored what has no name in the header: {', '.join(unnamed[:5])}.")


def _is_dose(values: np.ndarray, code: int) -> bool:
    return set(pd.unique(values[~np.isnan(values)]).tolist()) == {0, 1, 2, code}
