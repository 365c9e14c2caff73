"""A table's columns as keys: its numbers if it has nothing else, or the reader's codes."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable

import numpy as np
import pandas as pd

from gamete.core.errors import InputError, Problems
from gamete.core.sources import Source
from gamete.formats.columns import plain_integer, read_numbers
from gamete.formats.data_table import DataTable
from gamete.formats.sheets import with_header
from gamete.formats.table import Table, TableSource, main_table, read_tables, table_name
from gamete.formats.vocabulary import Codebook
from gamete.ising.inputs.coding import Value, number_value
from gamete.ising.patterns import MISSING, Patterns

VariableSource = TableSource | DataTable | np.ndarray

_TOP_ROWS = 200
_FEW_VALUES = 3


class Sheet(ABC):
    header: list[str]
    size: int  # rows of data

    def __init__(self, problems: Problems, frame: pd.DataFrame | None) -> None:
        self.problems, self.frame = problems, frame
        self.notes: list[str] = []

    @abstractmethod
    def keys(self, column: int) -> np.ndarray:
        """[row]: equal where the cells are."""

    @abstractmethod
    def values(self, keys: np.ndarray) -> list[Value]: ...

    @abstractmethod
    def numbers(self, column: int) -> np.ndarray:
        """NaN where missing. Text is added to `problems`, and is NaN too."""

    @abstractmethod
    def place(self, row: int) -> str: ...

    @abstractmethod
    def source(self, patterns: Patterns) -> Source: ...

    def declared_order(self, column: int) -> list[str]:
        """The levels of an ordered categorical."""
        return []

    def _label(self, position: int) -> str:
        assert self.frame is not None
        return f"the row with index {self.frame.index[position]}"


class NumberSheet(Sheet):
    def __init__(self, problems: Problems, frame: pd.DataFrame) -> None:
        super().__init__(problems, frame)
        flat, header = with_header(frame)
        codebook = Codebook()
        self.header = [codebook.texts[codebook[name]] for name in header or []]
        self.size = len(flat)
        self._columns = [column.to_numpy() for _, column in flat.items()]

    def keys(self, column: int) -> np.ndarray:
        cells = np.ascontiguousarray(self._columns[column])
        return cells.astype(float) if cells.dtype == np.float16 else cells

    def values(self, keys: np.ndarray) -> list[Value]:
        return [number_value(key) for key in keys.tolist()]

    def numbers(self, column: int) -> np.ndarray:
        return self._columns[column].astype(float)

    def place(self, row: int) -> str:
        return self._label(row)

    def source(self, patterns: Patterns) -> Source:
        """Of what was read, as hashing eight bytes a cell would take as long as the fit."""
        digest = hashlib.sha256(repr(self.header).encode())
        for bits in (patterns.rows == 1, patterns.rows == MISSING):
            digest.update(np.packbits(bits).data)
        digest.update(patterns.counts.data)
        return Source(self.problems.subject, digest.hexdigest())


class TextSheet(Sheet):
    def __init__(self, problems: Problems, frame: pd.DataFrame | None, table: Table) -> None:
        super().__init__(problems, frame)
        self._table, self._vocabulary = table, table.vocabulary
        self.header, self.size = table.header, len(table.cells) - 1
        self.notes += [*table.notes, *table.sheet_notes]

    def keys(self, column: int) -> np.ndarray:
        cells = self._table.cells[1:, column].copy()
        if (in_bulk := cells < 0).any():  # where every cell has a code of its own
            codes = cells[in_bulk]
            which, found = pd.factorize(self._vocabulary.numbers(codes)[0], use_na_sentinel=False)
            chosen = np.empty(len(found), cells.dtype)
            chosen[which] = codes
            cells[in_bulk] = chosen[which]
        return cells

    def values(self, keys: np.ndarray) -> list[Value]:
        words = self._vocabulary
        found = words.texts(keys), words.numbers(keys)[0].tolist(), words.no_value[keys].tolist()
        return list(map(Value, *found))

    def numbers(self, column: int) -> np.ndarray:
        def describe(row: int) -> str:
            return f"{self.place(row)}, column {self.header[column]!r}"

        return read_numbers(self._table, self._table.cells[1:, column], describe, self.problems)

    def place(self, row: int) -> str:
        if self.frame is None:
            return self._table.place(row + 1)
        return self._label(self._table.row_numbers[row + 1] - 2)

    def source(self, patterns: Patterns) -> Source:
        return self._table.source

    def declared_order(self, column: int) -> list[str]:
        if self.frame is None or self.header[column] not in self.frame:
            return []
        kind = getattr(self.frame[self.header[column]], "dtype", None)
        if not (isinstance(kind, pd.CategoricalDtype) and kind.ordered):
            return []
        return [plain_integer(" ".join(str(level).split())) for level in kind.categories]

    def require_header(self) -> None:
        """Refuse a file whose columns of few values are all headed by one of those values."""
        top = self._table.cells[:_TOP_ROWS].T.tolist()
        few = [column for column in top if 0 < len(set(column[1:])) <= _FEW_VALUES]
        seen = {code for column in few for code in column[1:]}
        heads = [column[0] for column in few]
        if len(few) > 1 and all(x in seen or self._vocabulary.missing[x] for x in heads):
            raise InputError(
                f"{self.problems.subject} starts with values ({', '.join(self.header[:3])}) and "
                "has no header. Add a first row that names each column."
            )


def open_sheet(source: VariableSource) -> Sheet:
    if isinstance(source, DataTable):
        source.problems.raise_if_any()
        return TextSheet(Problems(source.name), source.frame, source.column(source.names[0]).table)
    if isinstance(source, np.ndarray):
        if source.ndim != 2:
            raise InputError(
                f"The array has the shape {source.shape}. Give one with a row for each individual "
                "and a column for each variable."
            )
        return _open_frame(pd.DataFrame(source), Problems("array"))
    problems = Problems(table_name(source))
    if isinstance(source, pd.DataFrame):
        return _open_frame(source, problems)
    sheet = TextSheet(problems, None, main_table(read_tables(source, problems)))
    sheet.require_header()
    return sheet


def _open_frame(frame: pd.DataFrame, problems: Problems) -> Sheet:
    if frame.columns.equals(pd.RangeIndex(frame.shape[1])):
        frame = frame.set_axis([f"x{k + 1}" for k in range(frame.shape[1])], axis=1)
    if frame.empty or _are_numbers([*frame.dtypes, frame.index.dtype]):
        return NumberSheet(problems, frame)
    return TextSheet(problems, frame, read_tables(frame, problems)[0])


def _are_numbers(dtypes: Iterable[object]) -> bool:
    return all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes)


def distinct(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each key's index among the distinct ones, and those. Two of them need no hashing."""
    low, high = keys.min(), keys.max()
    if low < high:
        is_high = keys == high
        adjacent = keys.dtype.kind != "f" and int(high) - int(low) == 1
        if adjacent or (is_high | (keys == low)).all():
            return is_high.view(np.int8), np.array([low, high])
    return pd.factorize(keys, use_na_sentinel=False)
