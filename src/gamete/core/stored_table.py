"""A table as CSV that is safe to open in a spreadsheet, and the schema that brings it back."""

import csv
import io
import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gamete.core.result import plain

# A spreadsheet runs a cell that begins with one of these; an apostrophe in front makes it text.
# Text that itself begins with an apostrophe gets another, so that reading can always drop one.
_NEEDS_APOSTROPHE = ("=", "+", "-", "@", "\t", "\r", "\n", "'")
_PARSERS: dict[str, Any] = {
    "boolean": {"True": True, "False": False}.__getitem__,
    "integer": int,
    "float": float,
    "time": str,
    "text": lambda cell: cell.removeprefix("'"),
    "json": json.loads,
}
_CELLS_OF_DTYPE_KIND = {"b": "boolean", "i": "integer", "u": "integer", "f": "float", "M": "time"}


def encode_table(frame: pd.DataFrame) -> tuple[bytes, dict[str, Any]]:
    """The CSV and its schema. An index of bare row numbers is dropped; any other is kept."""
    numbered = frame.index.name is None and frame.index.dtype.kind in "iu"
    index_names = [] if numbered else list(frame.index.names)
    if index_names:
        frame = frame.reset_index(allow_duplicates=True)
    encoded = [_encode_column(column) for _, column in frame.items()]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([defuse(str(name)) for name in frame.columns])
    writer.writerows(zip(*(cells for cells, _ in encoded), strict=True))
    schema = {"rows": len(frame), "index": index_names, "columns": [about for _, about in encoded]}
    return text.getvalue().encode(errors="surrogatepass"), plain(schema)


def decode_table(content: bytes, schema: dict[str, Any]) -> pd.DataFrame:
    """The table that `encode_table` was given."""
    csv.field_size_limit(max(csv.field_size_limit(), min(len(content), 2**31 - 1)))
    text = io.StringIO(content.decode(errors="surrogatepass"), newline="")
    _, *rows = csv.reader(text)
    columns = {
        position: _decode_column([row[position] for row in rows], about)
        for position, about in enumerate(schema["columns"])
    }
    frame = pd.DataFrame(columns, index=pd.RangeIndex(schema["rows"]))
    if levels := len(schema["index"]):
        frame = frame.set_index(list(range(levels))).rename_axis(schema["index"])
    return frame.set_axis([about["name"] for about in schema["columns"][levels:]], axis="columns")


def defuse(text: str) -> str:
    """`text` as a cell that no spreadsheet will run."""
    return f"'{text}" if text.lstrip(" ").startswith(_NEEDS_APOSTROPHE) else text


def _encode_column(column: pd.Series) -> tuple[list[str], dict[str, Any]]:
    """A missing value is an empty cell; empty text beside missing values is a lone apostrophe."""
    missing, dtype = column.isna().to_numpy(), column.dtype
    about: dict[str, Any] = {"name": column.name, "has_missing": bool(missing.any())}
    if isinstance(dtype, pd.CategoricalDtype):
        about |= {"categories": dtype.categories.tolist(), "ordered": dtype.ordered}
        dtype = dtype.categories.dtype
    about["dtype"] = str(dtype)
    present = column[~missing]
    which: np.ndarray | slice = slice(None)
    if isinstance(column.dtype, np.dtype) and dtype.kind in "biuf":
        # Printing a float is slow, and large tables repeat theirs. Bits keep 0 and -0 apart.
        bits = present.to_numpy().view(f"u{column.dtype.itemsize}")
        which, distinct = pd.factorize(bits)
        present = pd.Series(distinct.view(column.dtype))
    values = present.tolist()
    if dtype.kind in _CELLS_OF_DTYPE_KIND:
        about["cells"], texts = _CELLS_OF_DTYPE_KIND[dtype.kind], list(map(str, values))
    elif all(isinstance(value, str) for value in values):
        empty = "'" if about["has_missing"] else ""
        about["cells"], texts = "text", [defuse(text) or empty for text in values]
    else:
        about["cells"], texts = "json", list(map(json.dumps, plain(values)))
    cells = np.full(len(column), "", object)
    cells[~missing] = np.array(texts, object)[which]
    return cells.tolist(), about


def _decode_column(cells: Sequence[str], about: dict[str, Any]) -> pd.Series:
    parse = _PARSERS[about["cells"]]
    values = [None if about["has_missing"] and not cell else parse(cell) for cell in cells]
    dtype = about["dtype"]
    if "categories" in about:
        dtype = pd.CategoricalDtype(pd.Index(about["categories"], dtype=dtype), about["ordered"])
    return pd.Series(values, dtype=dtype)
