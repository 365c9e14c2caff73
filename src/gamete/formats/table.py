"""The one table reader: a text file, a spreadsheet or a DataFrame to a grid of tidy cells."""

import hashlib
import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from gamete.core.errors import InputError, Problems
from gamete.core.sources import Source
from gamete.formats.delimited import DelimitedText
from gamete.formats.files import read_file
from gamete.formats.grid import Grid, build_grid
from gamete.formats.sheets import frame_rows, has_renamed_columns, is_workbook, workbook_rows
from gamete.formats.vocabulary import Vocabulary

TableSource = str | os.PathLike[str] | pd.DataFrame

# The top rows say what the others mean, so nothing more can be checked if one is left out.
_HEADING_ROWS = 3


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

    def row(self, index: int) -> list[str]:
        return list(self.vocabulary.texts[self.cells[index]])

    def rotated(self) -> "Table":
        """Rows as columns. Places still refer to the file."""
        return replace(
            self,
            cells=self.cells.T,
            row_numbers=self.column_numbers,
            column_numbers=self.row_numbers,
            is_rotated=not self.is_rotated,
        )

    def select(self, rows: np.ndarray, columns: np.ndarray) -> "Table":
        return replace(
            self,
            cells=self.cells[np.ix_(rows, columns)],
            row_numbers=self.row_numbers[rows],
            column_numbers=self.column_numbers[columns],
        )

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
    return Path(source).name


def read_table(source: TableSource, problems: Problems) -> Table:
    """Read a table. Ragged rows are left out and added to `problems`, for the caller to raise."""
    name = table_name(source)
    if isinstance(source, pd.DataFrame):
        grid, separator, notes = build_grid(frame_rows(source)), "", list[str]()
        digest = hashlib.sha256(repr((grid.texts, grid.cells.shape)).encode())
        digest.update(grid.cells.tobytes())
        origin = Source(name, digest.hexdigest())
    else:
        grid, separator, notes, origin = _read_grid(Path(source).expanduser())
    if not grid.cells.size:
        raise InputError(f"{name} is empty. Give a table with a header row and data below it.")
    label = "" if problems.subject == name else f" of {name}"
    _report_ragged_rows(grid, label, problems)
    if grid.titles:
        notes.append(f"Skipped the title above row {grid.row_numbers[0]} of {name}.")
    return Table(
        origin,
        Vocabulary(grid.texts, semicolons=separator == ";"),
        grid.cells,
        grid.row_numbers,
        grid.column_numbers,
        notes=tuple(notes),
        file_label=label,
        header_renamed=isinstance(source, pd.DataFrame) and has_renamed_columns(source),
    )


def _read_grid(path: Path) -> tuple[Grid, str, list[str], Source]:
    content, origin = read_file(path)
    if is_workbook(content):
        rows, notes = workbook_rows(content, path.name)
        return build_grid(rows), "", notes, origin
    if not content or content.isspace():
        return build_grid([]), "", [], origin
    text = DelimitedText(content, path.name)
    del content
    spaced = text.separator == " "
    grid = build_grid(text.rows(skip_spaces=not spaced))
    if spaced and grid.ragged:
        # The runs of spaces line the columns up, and do not stand for blank cells.
        grid = build_grid(text.rows(skip_spaces=True))
    return grid, text.separator, [], origin


def _report_ragged_rows(grid: Grid, label: str, problems: Problems) -> None:
    for number, width in grid.ragged.items():
        way_out = (
            "Add the cells that are missing, as NA if they have no value."
            if width < grid.usual_width
            else "Remove the extra cells, or put quotes round a cell that holds the separator."
        )
        problems.add(
            "ragged rows",
            f"row {number}{label} has {width:,} cell{'s' * (width != 1)}, where other rows have "
            f"{grid.usual_width:,}. {way_out}",
        )
    if grid.ragged and np.searchsorted(grid.row_numbers, min(grid.ragged)) < _HEADING_ROWS:
        problems.raise_if_any()
