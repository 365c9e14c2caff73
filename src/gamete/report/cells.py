"""Text and numbers as a reader sees them, the same in every renderer."""

import math
import re
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gamete.report.document import Table

MISSING = "\N{EN DASH}"
_SIGNIFICANT_DIGITS = 3
_MOST_DECIMALS = 5
# In place of a format spec: every number gets its own significant digits.
_EACH_TO_ITSELF = "significant"
# Control codes, overrides of the writing direction, and what UTF-8 or XML cannot hold.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


class Column(NamedTuple):
    """One column of a table, ready to show."""

    header: str
    cells: list[str]
    numeric: bool


def printable(text: str) -> str:
    """`text` with whatever could steer a terminal or break a page marked as unknown."""
    return _UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", text)


def format_table(table: Table, most_rows: int) -> tuple[list[Column], str]:
    """The columns of at most `most_rows` rows, and a line on what was cut, if anything was."""
    frame = table.frame.head(most_rows)
    columns = [
        _format_column(str(name), column.tolist(), table.formats.get(str(name)))
        for name, column in frame.items()
    ]
    rows = len(table.frame)
    return columns, f"The first {most_rows:,} of {rows:,} rows." if rows > most_rows else ""


def _format_column(header: str, values: list[Any], spec: str | None) -> Column:
    values = [None if pd.isna(value) is True else value for value in values]
    numbers = [value for value in values if _is_number(value)]
    spec = spec or _default_spec(numbers)
    return Column(header, [_format_cell(value, spec) for value in values], bool(numbers))


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _default_spec(numbers: list[Any]) -> str:
    """The same decimals all down a column, so that the points line up, if its range allows."""
    if all(isinstance(number, Integral) for number in numbers):
        return ",d"
    sizes = sorted(abs(number) for number in numbers if number and math.isfinite(number)) or [1]
    middle, largest = sizes[len(sizes) // 2], sizes[-1]
    decimals = max(0, _SIGNIFICANT_DIGITS - 1 - math.floor(math.log10(middle)))
    if 0.1 <= largest <= 1:
        decimals = _SIGNIFICANT_DIGITS  # most likely probabilities
    elif decimals > _MOST_DECIMALS or largest > 1e9 or sizes[0] < 10.0 ** (1 - decimals):
        return _EACH_TO_ITSELF
    return f"z,.{decimals}f"


def _format_cell(value: Any, spec: str) -> str:
    if value is None:
        return MISSING
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if not _is_number(value):
        return str(value)
    if math.isinf(value):
        return "\N{INFINITY}" if value > 0 else "-\N{INFINITY}"
    if spec == _EACH_TO_ITSELF:
        spec = ",.0f" if 99.95 <= abs(value) < 1e9 or not value else f"#.{_SIGNIFICANT_DIGITS}g"
    # One missing value turns a column of counts into floats.
    return format(round(value) if spec.endswith("d") else value, spec)
