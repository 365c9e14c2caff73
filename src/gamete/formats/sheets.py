"""Rows of cells from spreadsheets and DataFrames, spelled as a text file would have them."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from gamete.core.errors import InputError
from gamete.formats.files import require_size

_ZIP_SIGNATURE = b"PK\x03\x04"
_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
_PANDAS_BLANK_NAME = re.compile(r"Unnamed: \d+")


def is_workbook(content: bytes) -> bool:
    return content.startswith((_ZIP_SIGNATURE, _XLS_SIGNATURE))


def workbook_rows(content: bytes, name: str) -> tuple[Iterator[list[str]], list[str]]:
    """The largest visible sheet, and a note if there was a choice."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        if content.startswith(_ZIP_SIGNATURE):
            parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
            require_size(name, sum(part.file_size for part in parts))
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        sheets = (book.get_sheet_by_name(title, load_merged_cells=False) for title in visible)
        sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width, default=None)
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, UnicodeError, OSError):
        raise InputError(
            f"{name} is not a readable spreadsheet. Save the table as CSV, or as xlsx with no "
            "password; unpack a zip archive first."
        ) from None
    if sheet is None:
        return iter([]), []
    notes = [f"Read the sheet {sheet.name!r} of {name}."] if len(visible) > 1 else []
    return map(_spell_row, sheet.to_python(skip_empty_area=False, preserve_errors=True)), notes


def frame_rows(frame: pd.DataFrame) -> Iterator[list[str]]:
    """The header, unless it only counts the columns, and then the rows, with a named index."""
    has_header = not frame.columns.equals(pd.RangeIndex(frame.shape[1]))
    if any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):
        names = [name or "" for name in frame.index.names]
        frame = frame.reset_index(names=names, allow_duplicates=True)
    if has_header:
        header = _spell_row(frame.columns)
        yield ["" if _PANDAS_BLANK_NAME.fullmatch(name) else name for name in header]
    yield from map(_spell_row, frame.to_numpy(object))


def has_renamed_columns(frame: pd.DataFrame) -> bool:
    """Whether the header looks as pandas leaves one with repeats: x, then x.1."""
    names = set(map(str, frame.columns))
    return any(f"{name}.1" in names for name in names)


def _spell_row(row: Iterable[Any]) -> list[str]:
    return [cell if type(cell) is str else _spell(cell) for cell in row]


def _spell(cell: Any) -> str:
    if isinstance(cell, float | np.floating):
        return "" if cell != cell else str(cell).removesuffix(".0")
    return "" if cell is None or cell is pd.NA or cell is pd.NaT else str(cell)
