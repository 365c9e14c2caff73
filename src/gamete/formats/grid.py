"""Loose rows to a rectangle of codes, without titles, empty rows and columns, and ragged rows."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from gamete.formats.vocabulary import BLANK

_MOST_TITLE_ROWS = 20


class Grid(NamedTuple):
    """Row and column numbers count from 1, as in the file."""

    cells: np.ndarray
    row_numbers: np.ndarray
    column_numbers: np.ndarray
    titles: list[int]
    ragged: dict[int, int]  # row number to its count of cells
    usual_width: int
    corner_added: bool


def build_grid(coded_rows: Iterable[np.ndarray]) -> Grid:
    rows = {number: row for number, row in enumerate(coded_rows, 1) if np.count_nonzero(row)}
    titles = _title_rows(rows)
    for number in titles:
        del rows[number]
    usual_width, ragged = _ragged_rows(rows)
    if corner := _lacks_corner(rows, usual_width, ragged):
        header = next(iter(rows))
        rows[header], ragged = np.insert(rows[header], 0, BLANK), {}
    row_numbers = [number for number in rows if number not in ragged]
    cells = np.full((len(row_numbers), usual_width), BLANK, np.int32)
    for target, number in zip(cells, row_numbers, strict=True):
        row = rows.pop(number)[:usual_width]
        target[: len(row)] = row
    used = np.flatnonzero(cells.any(axis=0))
    if len(used) < usual_width:
        cells = cells.take(used, axis=1)
    return Grid(cells, np.array(row_numbers), used + 1, titles, ragged, usual_width, corner)


def _title_rows(rows: dict[int, np.ndarray]) -> list[int]:
    """Leading rows of a few adjacent cells, above rows that fill at least twice as many."""
    top = {number: np.flatnonzero(rows[number]) for number in list(rows)[: _MOST_TITLE_ROWS + 1]}
    fullest = max(map(len, top.values()), default=0)
    margin = min((filled[0] for filled in top.values()), default=0)
    titles = []
    for number, filled in top.items():
        has_gaps = filled[-1] - filled[0] >= len(filled)
        header_over_row_names = fullest == 2 and filled[0] > margin
        if has_gaps or header_over_row_names or 2 * len(filled) > fullest:
            break
        titles.append(number)
    return titles


def _lacks_corner(rows: dict[int, np.ndarray], width: int, ragged: dict[int, int]) -> bool:
    """R's write.table gives the column of row names no cell in the header."""
    if len(rows) < 3 or ragged != {next(iter(rows)): width - 1}:
        return False
    names = [row[0] for row in list(rows.values())[1:]]
    return BLANK not in names and len(set(names)) == len(names)


def _ragged_rows(rows: dict[int, np.ndarray]) -> tuple[int, dict[int, int]]:
    """The commonest width, and the rows that stop short of the data or run past that width."""
    if not rows:
        return 0, {}
    widths = Counter(map(len, rows.values()))
    usual = widths.most_common(1)[0][0]
    if len(widths) == 1:
        return usual, {}
    needed = max(np.flatnonzero(row)[-1] + 1 for row in rows.values() if len(row) == usual)
    return usual, {
        number: len(row) for number, row in rows.items() if len(row) < needed or row[usual:].any()
    }
