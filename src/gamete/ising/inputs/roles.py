"""Which columns are the counts, the IDs and the variables."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from gamete.core.errors import InputError, suggest
from gamete.formats.columns import repeats
from gamete.formats.spellings import match_name, may_name_ids
from gamete.ising.inputs.coding import code_values
from gamete.ising.inputs.sheet import Sheet, distinct

MOST_INDIVIDUALS = 10**15  # sums of counts stay exact

COUNT_NAME = re.compile(r"(?i)counts?|freqs?|frequency|frequencies")
MAYBE_COUNT_NAME = re.compile(r"(?i)n|num|number|total|weights?|size|observed|n\W?_?obs")
_TOP_ROWS = 1000
_FEWEST_UNNAMED_IDS = 8


class Roles(NamedTuple):
    variables: list[int]
    counts: int | None


def assign_roles(
    sheet: Sheet, count: str | None, columns: Sequence[str] | str | None, id: str | None
) -> Roles:
    header = sheet.header
    counted = None if count is None else _find(sheet, count, "--count")
    named = None if id is None else _find(sheet, id, "--id")
    asked = _split_names(columns, header) if isinstance(columns, str) else columns
    picked = set() if asked is None else {_find(sheet, name, "--columns") for name in asked}
    if named is not None and named == counted:
        raise InputError(f"--count and --id both name {header[named]!r}. Drop one of them.")
    rest = [k for k in range(len(header)) if k not in (counted, named)]
    ids = [k for k in rest if k not in picked and _is_id(sheet, k)]
    _check_ids(sheet, [k for k in ids if header[k]] or ids if named is None else [named])
    for k in ids if named is None else [named, *ids]:
        what = f"the column {header[k]!r}" if header[k] else "the unnamed first column"
        sheet.notes.append(f"Left out {what} as an ID.")
    if unnamed := [str(k + 1) for k in rest if not header[k] and k not in ids]:
        sheet.notes.append(f"Ignored what has no name in the header: column {', '.join(unnamed)}.")
    variables = [k for k in rest if header[k] and k not in ids and (asked is None or k in picked)]
    used = {header[k] for k in (*variables, counted) if k is not None}
    for first, again in repeats(name if name in used else "" for name in header):
        sheet.problems.add(
            "duplicate names",
            f"columns {first + 1} and {again + 1} are both named {header[first]!r}. "
            "Rename or delete one of them.",
        )
    for k in rest if counted is None else ():
        if k not in picked and COUNT_NAME.fullmatch(header[k]):
            sheet.problems.add(
                "columns of counts",
                f"the column {header[k]!r} is named as counts are. If each row stands for that "
                f"many individuals, give --count {header[k]}. If not, rename it.",
            )
            variables = [other for other in variables if other != k]
        elif asked is not None and k not in picked and MAYBE_COUNT_NAME.fullmatch(header[k]):
            sheet.notes.append(f"Each row is one individual. If not, give --count {header[k]}.")
    return Roles(variables, counted)


def read_counts(sheet: Sheet, column: int) -> np.ndarray:
    """Faulty ones are added to the problems and stand as 1, so that their rows are checked too."""
    counts, name = sheet.numbers(column), sheet.header[column]
    valid = (counts >= 0) & (counts <= MOST_INDIVIDUALS) & (counts == np.floor(counts))
    if not valid.all():
        rows = np.flatnonzero(~valid)
        for row, value in zip(rows.tolist(), sheet.values(sheet.keys(column)[rows]), strict=True):
            if value.is_missing or not np.isnan(value.number):  # text has been reported
                what = "missing" if value.is_missing else value.text
                sheet.problems.add(
                    "faulty counts",
                    f"{sheet.place(row)}, column {name!r}: the count is {what}. Give the number "
                    "of individuals, a whole number from 0 to 10^15.",
                )
        counts = np.where(valid, counts, 1.0)
    if not counts.any():
        sheet.problems.add("empty tables", f"every count in {name!r} is 0. Check --count.")
        sheet.problems.fail()
    if counts.sum() > MOST_INDIVIDUALS:
        sheet.problems.add("large counts", "the counts sum to over 10^15. Check --count.")
    return counts


def _split_names(text: str, header: list[str]) -> list[str]:
    """At the commas, but for those within a column's name."""
    with_commas = sorted((name for name in header if "," in name), key=len, reverse=True)
    known = "".join(f"{re.escape(name)}|" for name in with_commas)
    return re.findall(rf"\s*({known}[^,]*),", text + ",")


def _find(sheet: Sheet, name: str, option: str) -> int:
    name, header = " ".join(str(name).split()), sheet.header
    if not (found := match_name(name, header)):
        advice = suggest(name, filter(None, header))
        raise InputError(f"{sheet.problems.subject} has no column {name!r} for {option}. {advice}")
    return header.index(found)


def _is_id(sheet: Sheet, column: int) -> bool:
    """A column of two values is a variable whatever its name: ID is also a diagnosis."""
    name = sheet.header[column]
    if not name:
        return column == 0
    is_index = column == 0 and sheet.frame is not None and sheet.frame.index.name == name
    is_named = is_index or may_name_ids(name)
    if not (is_named or column == 0) or COUNT_NAME.fullmatch(name):
        return False
    top = sheet.keys(column)[:_TOP_ROWS]
    if not is_named and len(top) < _FEWEST_UNNAMED_IDS:
        return False
    values = sheet.values(distinct(top)[1])
    if is_named:
        # A third value in a column such as case is more likely a slip.
        return len(code_values(values).levels) > (3 if len(top) > 4 else 2)
    return len(values) == len(top) and all(np.isnan(value.number) for value in values)


def _check_ids(sheet: Sheet, columns: list[int]) -> None:
    """Several columns, such as family and individual, make one ID."""
    if not columns:
        return
    keys = pd.DataFrame({k: sheet.keys(k) for k in columns})
    rows = np.flatnonzero(keys.duplicated(keep=False))
    cells = zip(*(sheet.values(keys[k].to_numpy()[rows]) for k in columns), strict=True)
    ids = [" ".join(value.text for value in row if not value.is_missing) for row in cells]
    for first, again in repeats(ids):
        sheet.problems.add(
            "duplicate IDs",
            f"{sheet.place(rows[again])}: the ID {ids[again]!r} is also at "
            f"{sheet.place(rows[first])}. Give each individual one row and its own ID.",
        )
