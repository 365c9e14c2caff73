"""BUGS data from a CSV file, a spreadsheet or a DataFrame: each column is a vector."""

import os
import re

import numpy as np
import pandas as pd

from gamete.core.errors import InputError
from gamete.formats.bugs_entries import Allowance, Entry, factor_entry
from gamete.formats.bugs_objects import read_object
from gamete.formats.data_table import DataTable
from gamete.formats.factors import Factor

_TRUTH = {"false": 0.0, "true": 1.0}


def read_table(path: str | os.PathLike[str]) -> tuple[list[Entry], list[str]]:
    """The entries, and notes on the table as a whole."""
    table = DataTable(path, lone_name=" ")
    if table.names == [" "]:
        raise InputError(f"{table.name} has no header. Add a first row with the variable's name.")
    texts = dict.fromkeys(name for name in table.names if _is_text(table, name))
    numbers = [Entry(name, table.numbers(name)) for name in table.names if name not in texts]
    entries = numbers + _coded({name: table.factor(name) for name in texts})
    table.problems.raise_if_any()
    notes = table.notes + table.sentinel_notes(entry.name for entry in numbers)
    if len(numbers) > 1 and all(np.isnan(table.numbers(entry.name)[0]) for entry in numbers):
        notes.append(f"The first row of {table.name} has no numbers. Delete it if it gives units.")
    if table.blank_rows and len(entries) == 1:
        raise InputError(
            f"{table.name} has blank rows in its one column. Write NA for each missing value, "
            "and delete the other blank rows."
        )
    if table.blank_rows:
        notes.append(f"Skipped {table.blank_rows:,} blank rows of {table.name}: NA keeps a row.")
    return list(map(_renamed, entries)), notes


def _is_text(table: DataTable, name: str) -> bool:
    """Columns of a matrix are never coded, as each would get codes of its own."""
    return not table.is_numeric(name) and not re.search(r"\[.*,", name)


def read_frame(frame: pd.DataFrame, allowance: Allowance) -> list[Entry]:
    """Numbers bypass the table reader, which would drop a row of missing values."""
    if isinstance(frame.columns, pd.RangeIndex):
        raise InputError("The DataFrame's columns have no names. Name them, or pass {'y': frame}.")
    entries, factors = [], {}
    for label, column in frame.items():
        name, kind = str(label), pd.api.types.infer_dtype(column)
        if kind == "string" and column.notna().any():
            table = DataTable(pd.DataFrame({name: column.to_numpy(), f"{name}'s row": 1}))
            if _is_text(table, name):
                factors[name] = table.factor(name)
                continue
            entries.append(Entry(name, table.numbers(name)))
            table.problems.raise_if_any()
        else:
            entries.append(read_object(name, column, "DataFrame", allowance))
    return list(map(_renamed, entries + _coded(factors)))


def _coded(factors: dict[str, Factor]) -> list[Entry]:
    """Columns such as id and sire are left out: a label would get another code in each."""
    users: dict[str, dict[int, str]] = {}
    for name, factor in factors.items():
        coding = hash(tuple(factor.levels))
        for level in factor.levels:
            users.setdefault(level, {}).setdefault(coding, name)
    entries = []
    for name, (codes, levels) in factors.items():
        if all(level.casefold() in _TRUTH for level in levels):
            truth = np.array([*(_TRUTH[level.casefold()] for level in levels), np.nan])
            entries.append(Entry(name, truth[codes]))
        elif shared := next((level for level in levels if len(users[level]) > 1), None):
            note = (
                f"Left out {name}: {' and '.join(users[shared].values())} share {shared!r} but not "
                "all their labels, so their codes would not match. Code them as numbers."
            )
            entries.append(Entry(name, None, note))
        else:
            entries.append(factor_entry(name, np.where(codes < 0, np.nan, codes + 1.0), levels))
    return entries


def _renamed(entry: Entry) -> Entry:
    """With dots for what a name in a model cannot hold, as in R."""
    if re.fullmatch(r"[\w.]+ *(\[[\d, ]*\])?", entry.name):
        return entry
    name = re.sub(r"[^\w.]", ".", entry.name)
    return Entry(
        name, entry.values, f"Read the column {entry.name!r} as {name}. {entry.note}".strip()
    )
