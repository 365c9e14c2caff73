"""Rows of cells from spreadsheets and DataFrames, spelled as a text file would have them."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from gamete.core.errors import InputError, suggest
from gamete.formats.bundles import ZIP_FAULTS, ZIP_SIGNATURE
from gamete.formats.files import File, require_size

_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
_WORKBOOK_PARTS = re.compile(rb"xl/workbook\.|opendocument\.spreadsheet")
_PANDAS_BLANK_NAME = re.compile(r"Unnamed: \d+")


def is_workbook(content: bytes) -> bool:
    is_zip = content.startswith(ZIP_SIGNATURE)
    return bool(_WORKBOOK_PARTS.search(content)) if is_zip else content.startswith(_XLS_SIGNATURE)


def workbook_sheets(file: File) -> dict[str, Iterator[list[str]]]:
    """The rows of the sheet that was asked for, or else of every visible one."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        if file.content.startswith(ZIP_SIGNATURE):
            parts = zipfile.ZipFile(io.BytesIO(file.content)).infolist()
            require_size(file.name, sum(part.file_size for part in parts))
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.content))
        titles = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        if file.part is not None:
            titles = [
                title for title in book.sheet_names if title.casefold() == file.part.casefold()
            ]
            if not titles:
                advice = suggest(file.part, book.sheet_names)
                raise InputError(f"{file.name} has no sheet {file.part!r}. {advice}")
        sheets = [book.get_sheet_by_name(title, load_merged_cells=False) for title in titles]
    except (CalamineError, *ZIP_FAULTS):
        raise InputError(
            f"{file.name} is not a readable spreadsheet. Save the table as CSV, or as xlsx with "
            "no password; unpack a zip archive first."
        ) from None
    return {
        sheet.name: map(_spell_row, sheet.to_python(skip_empty_area=False, preserve_errors=True))
        for sheet in sheets
    }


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
