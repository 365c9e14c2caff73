"""Text and numbers as a reader sees them, the same in every renderer."""

import re
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gamete.report.document import Table
from gamete.report.numbers import column_spec, format_number, row_decimals, spec_to

MISSING = "\N{EN DASH}"
# Under these headers, numbers are as precise as their row's SD or SE.
_ERRORS = ("SD", "SE")
_CENTRES = {"Mean", "Effect", "Estimate", "Merit"}
# The others never round to 0: a skewed posterior's quantiles can be far smaller than its SD.
_ESTIMATES = {*_ERRORS, *_CENTRES, "Median", "REML", "2.5%", "97.5%"}
# A number that an analysis has put into text itself, such as "> 23.6" or "2.80 ± 0.02".
_WRITTEN_NUMBER = re.compile(r"(?:[<>] )?-?\d[\d,]*(\.\d+)?(?:e[+-]\d+)?(?: ± \S+)?")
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
    """The columns of at most `most_rows` rows, and the caption, which says if any were cut."""
    named = [
        (str(name), [None if pd.isna(value) is True else value for value in column.tolist()])
        for name, column in table.frame.head(most_rows).items()
    ]
    errors = next((x for name, x in named if name in _ERRORS and any(map(_is_number, x))), [])
    decimals = row_decimals([error if _is_number(error) else None for error in errors])
    columns = [
        _format_column(name, values, table.formats.get(name), decimals * (name in _ESTIMATES))
        for name, values in named
    ]
    rows = len(table.frame)
    cut = f"The first {most_rows:,} of {rows:,} rows. " * (rows > most_rows)
    stop = "." if table.caption and not table.caption.endswith(".") else ""
    return columns, f"{cut}{table.caption}{stop}".strip()


def _format_column(
    header: str, values: list[Any], spec: str | None, decimals: list[int | None]
) -> Column:
    numbers = [value for value in values if _is_number(value)]
    common, signed = spec or column_spec(numbers), min(numbers, default=0) < 0

    def cell(row: int, value: Any) -> str:
        if not _is_number(value):
            return _as_text(value)
        if decimals and not spec:
            return format_number(
                value, spec_to(decimals[row], value, may_vanish=header in _CENTRES)
            )
        return format_number(value, common, signed=signed)

    cells = [cell(row, value) for row, value in enumerate(values)]
    return Column(header, cells, bool(numbers) or _are_written_numbers(cells))


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _are_written_numbers(cells: list[str]) -> bool:
    """Whole numbers above 1 are more likely names, of chromosomes or individuals."""
    found = [_WRITTEN_NUMBER.fullmatch(cell) for cell in cells if cell != MISSING]
    return all(found) and (set(cells) <= {"0", "1"} or any(x and x[1] for x in found))


def _as_text(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    return MISSING if value is None else str(value)
