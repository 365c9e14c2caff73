"""The one table reader: a text file, a spreadsheet or a DataFrame to a grid of tidy cells."""

import contextlib
import hashlib
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd

from gamete.core.errors import InputError, Problems
from gamete.core.sources import Source
from gamete.formats.bundles import ZIP_SIGNATURE
from gamete.formats.delimited import DelimitedText, Dialect
from gamete.formats.files import File, open_file
from gamete.formats.grid import Grid, build_grid
from gamete.formats.lone_column import header_row, is_value
from gamete.formats.sheets import (
    frame_cells,
    has_renamed_columns,
    is_workbook,
    with_header,
    workbook_sheets,
)
from gamete.formats.vocabulary import BLANK, Bulk, Codebook, Vocabulary
from gamete.report.words import counted

TableSource = str | os.PathLike[str] | pd.DataFrame

ABSENT = -1  # stands for a row that a table lacks

_UNSTATED = Dialect()
_LARGE_BYTES = 1_000_000  # below this, loading the compiled scanner would not pay
_STATED_ROWS = re.compile(r"^\W+nrow\s+(\d{1,12})\b", re.MULTILINE)
# The top rows say what the others mean, so nothing more can be checked if one is left out.
_HEADING_ROWS = 3
_LONE_HEADING_ROWS = 21


@dataclass(frozen=True, eq=False)
class Table:
    """`cells[row, column]` holds codes into `vocabulary`. Row 0 is the header.

    `row_numbers` and `column_numbers` are those of the file, for messages. `notes` are sentences
    on what the reader chose or skipped.
    """

    source: Source
    vocabulary: Vocabulary
    cells: np.ndarray
    row_numbers: np.ndarray
    column_numbers: np.ndarray
    notes: tuple[str, ...] = ()
    file_label: str = ""  # ends each place, when problems span several files
    header_renamed: bool = False  # pandas may have changed repeated cells of row 0
    is_rotated: bool = False
    sheet: str | None = None  # its title, in a workbook of several
    given_name: str = ""  # of a single column that has no header

    @cached_property
    def header(self) -> list[str]:
        return [self.given_name] if self.given_name else list(self.vocabulary.texts(self.cells[0]))

    def headed(self, default_name: str) -> "Table":
        """A single column without its title, or under `default_name` if it starts with a value."""
        top, name = self.cells[:_LONE_HEADING_ROWS, 0], self.source.name
        row = header_row(list(self.vocabulary.texts(top)), self.vocabulary.no_value[top].tolist())
        if row is None:
            return replace(
                self.under_blank_header(),
                notes=(f"{name} has no header, so its first row, {self.header[0]}, is a value.",),
                given_name=default_name,
            )
        notes = (_title_note(self.row_numbers[row], name),) if row else self.notes
        return replace(
            self, cells=self.cells[row:], row_numbers=self.row_numbers[row:], notes=notes
        )

    def under_blank_header(self) -> "Table":
        """For a file that has none."""
        cells = np.insert(self.cells, 0, BLANK, axis=0)
        return replace(self, cells=cells, row_numbers=np.insert(self.row_numbers, 0, 0))

    @property
    def sheet_notes(self) -> list[str]:
        """A sentence on which sheet this is, if there are others."""
        return [f"Read the sheet {self.sheet!r}; FILE#NAME names another."] if self.sheet else []

    def rotated(self) -> "Table":
        """Rows as columns. Places still refer to the file."""
        return replace(
            self,
            cells=self.cells.T,
            row_numbers=self.column_numbers,
            column_numbers=self.row_numbers,
            is_rotated=not self.is_rotated,
        )

    def from_column(self, first: int) -> "Table":
        return replace(
            self, cells=self.cells[:, first:], column_numbers=self.column_numbers[first:]
        )

    def block(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """A copy of these cells, blank in ABSENT rows. `columns` are in rising order."""
        if len(columns) and columns[-1] - columns[0] + 1 == len(columns):
            cells = self.cells[rows, columns[0] : columns[-1] + 1]
        else:
            cells = self.cells[np.ix_(rows, columns)]
        cells[rows == ABSENT] = BLANK
        return cells

    def place(self, row: int | None = None, column: int | None = None) -> str:
        """Where a cell, a row or a column is in the file, such as "row 4, column 2"."""
        numbers = [
            None if row is None else self.row_numbers[row],
            None if column is None else self.column_numbers[column],
        ]
        axes = zip(("row", "column"), numbers[::-1] if self.is_rotated else numbers, strict=True)
        return ", ".join(f"{axis} {number}" for axis, number in axes if number) + self.file_label


def table_name(source: TableSource) -> str:
    """What messages call the input."""
    if isinstance(source, pd.DataFrame):
        return "DataFrame"
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Give a file's path or a DataFrame, not a {type(source).__name__}.")
    return Path(source).name or str(source)


def read_tables(source: TableSource, problems: Problems) -> list[Table]:
    """One table, or a workbook's sheets.

    Ragged rows are left out and added to `problems`, for the caller to raise.
    """
    if not isinstance(source, pd.DataFrame):
        return parse_tables(open_file(source), problems)
    cells, words, bulk = frame_cells(*with_header(source))
    grid, vocabulary = build_grid([cells]), Vocabulary(words, bulk)
    _require_cells([grid], "DataFrame")
    digest = hashlib.sha256(repr((words, cells.shape)).encode())
    for array in (cells, bulk.values):
        digest.update(array.data)
    table = _table(grid, vocabulary, Source("DataFrame", digest.hexdigest()), None, problems)
    return [replace(table, header_renamed=has_renamed_columns(source))]


def main_table(tables: list[Table]) -> Table:
    """Of a workbook's sheets, the first that is not just lines of text, as a cover sheet is."""

    def has_data(table: Table) -> bool:
        top = table.cells[:_LONE_HEADING_ROWS, 0]
        return min(table.cells.shape) > 1 or sum(map(is_value, table.vocabulary.texts(top))) > 1

    return next(filter(has_data, tables), tables[0])


def parse_tables(file: File, problems: Problems, dialect: Dialect = _UNSTATED) -> list[Table]:
    if is_workbook(file.content) or file.content.startswith(ZIP_SIGNATURE):
        found = {title: _from_rows(rows) for title, rows in workbook_sheets(file).items()}
        _require_cells([grid for grid, _ in found.values()], file.name)
        found = {title: sheet for title, sheet in found.items() if sheet[0].cells.size}
        known = partial(Vocabulary, bulk=Bulk(), also_missing=dialect.missing)
        named = len(found) > 1 or file.part is not None
        return [
            _table(grid, known(words), file.source, title if named else None, problems)
            for title, (grid, words) in found.items()
        ]
    if file.part is not None:
        raise InputError(f"{file.name} is one table, and has no part #{file.part}.")
    text = DelimitedText(file.content, file.name, dialect)
    grid, vocabulary = _from_text(text, dialect)
    _require_cells([grid], file.name)
    stated, count = _STATED_ROWS.search(text.comments), len(grid.cells) + len(grid.ragged) - 1
    if stated and int(stated[1]) not in (count, count + 1):
        problems.add(
            "files of the wrong length",
            f"{file.name} has {count:,} rows, where its comment says nrow {stated[1]}. "
            "Copy the file again, or correct the comment.",
        )
    return [_table(grid, vocabulary, file.source, None, problems)]


def _from_text(text: DelimitedText, dialect: Dialect) -> tuple[Grid, Vocabulary]:
    known = partial(Vocabulary, semicolons=text.separator == ";", also_missing=dialect.missing)
    # A single column can take any separator that it does not hold.
    separator = text.separator or "\t" * (b"\t" not in text.content)
    if len(text.content) >= _LARGE_BYTES and separator in set(",;\t |"):
        from gamete.formats.large_text import Irregular, LargeText

        with contextlib.suppress(Irregular):
            large = LargeText(text.content, separator)
            grid = build_grid(large.rows())
            return grid, known(large.codebook.texts, large.bulk())
    grid, words = _from_rows(text.rows())
    return grid, known(words, Bulk())


def _from_rows(rows: Iterable[list[str]]) -> tuple[Grid, list[str]]:
    codebook = Codebook()
    return build_grid(map(codebook.encode, rows)), codebook.texts


def _require_cells(grids: list[Grid], name: str) -> None:
    if not any(grid.cells.size for grid in grids):
        raise InputError(f"{name} is empty. Give a table with a header row and data below it.")


def _table(
    grid: Grid, vocabulary: Vocabulary, source: Source, sheet: str | None, problems: Problems
) -> Table:
    name = source.name if sheet is None else f"the sheet {sheet!r}"
    label = "" if problems.subject == name else f" of {name}"
    _report_ragged_rows(grid, label, problems)
    notes = [_title_note(grid.row_numbers[0], name)] if grid.titles else []
    if grid.corner_added:
        notes.append(f"The header of {name} is one cell short, so column 1 is read as row names.")
    rows, columns = grid.row_numbers, grid.column_numbers
    return Table(source, vocabulary, grid.cells, rows, columns, tuple(notes), label, sheet=sheet)


def _title_note(header: int, name: str) -> str:
    return f"Skipped the title above row {header} of {name}."


def _report_ragged_rows(grid: Grid, label: str, problems: Problems) -> None:
    for number, width in grid.ragged.items():
        way_out = (
            "Add the cells that are missing, as NA if they have no value."
            if width < grid.usual_width
            else "Remove the extra cells, or put quotes round a cell that holds the separator."
        )
        problems.add(
            "ragged rows",
            f"row {number}{label} has {counted(width, 'cell')}, where other rows have "
            f"{grid.usual_width:,}. {way_out}",
        )
    if grid.ragged and np.searchsorted(grid.row_numbers, min(grid.ragged)) < _HEADING_ROWS:
        problems.fail()
