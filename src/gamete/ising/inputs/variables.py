"""A table of two-valued variables, by individual or with counts."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gamete.core.errors import InputError
from gamete.core.sources import Source
from gamete.ising.inputs.coding import code_values
from gamete.ising.inputs.faults import (
    MISSING_CODES,
    report_constant,
    report_copies,
    report_many_values,
)
from gamete.ising.inputs.roles import MAYBE_COUNT_NAME, assign_roles, read_counts
from gamete.ising.inputs.sheet import Sheet, VariableSource, distinct, open_sheet
from gamete.ising.patterns import MISSING, Patterns, tally
from gamete.report.words import counted

MOST_VARIABLES = 10_000

_MOST_LISTED = 40


class Variables(NamedTuple):
    names: tuple[str, ...]
    levels: tuple[tuple[str, str], ...]  # for each variable, the labels of 0 and 1
    patterns: Patterns
    source: Source | None
    notes: tuple[str, ...]


def read_variables(
    table: VariableSource,
    count: str | None = None,
    columns: Sequence[str] | str | None = None,
    id: str | None = None,
) -> Variables:
    """The variables keep the table's order. Those of an array are named x1, x2 and so on."""
    sheet = open_sheet(table)
    problems = sheet.problems
    if not sheet.size:
        problems.raise_if_any()
        raise InputError(f"{problems.subject} has no rows of data. Add them below the header.")
    roles = assign_roles(sheet, count, columns, id)
    _check_width(sheet, len(roles.variables))
    counts = None if roles.counts is None else read_counts(sheet, roles.counts)
    rows = np.arange(sheet.size) if counts is None else np.flatnonzero(counts)
    states = np.empty((len(roles.variables), len(rows)), np.int8)
    names: list[str] = []
    levels: list[tuple[str, str]] = []
    faults = len(problems)
    for column in roles.variables:
        if found := _read_column(sheet, column, rows, states[len(names)], counts is not None):
            names.append(sheet.header[column])
            levels.append(found)
    copies = report_copies(sheet, names, states[: len(names)])
    usable = [name for name in names if name not in copies]
    if len(problems) > faults + 1 and 2 <= len(usable) <= _MOST_LISTED:
        sheet.problems.add(
            "ways out", f"To use the rest: --columns {shlex.quote(','.join(usable))}"
        )
    if counts is None:
        _doubt_counts(sheet, names, levels)
    problems.raise_if_any()
    patterns = tally(states.T, None if counts is None else counts[rows])
    if empty := round((sheet.size if counts is None else counts.sum()) - patterns.total):
        sheet.notes.append(f"Left out {counted(empty, 'individual')} with no values.")
    source = sheet.source(patterns)
    return Variables(tuple(names), tuple(levels), patterns, source, tuple(sheet.notes))


def _check_width(sheet: Sheet, variables: int) -> None:
    if variables > MOST_VARIABLES:
        raise InputError(
            f"{sheet.problems.subject} has {variables:,} variables, past the limit of "
            f"{MOST_VARIABLES:,}. Choose some with --columns, or transpose it if its columns are "
            "the individuals."
        )
    if variables < 2:
        sheet.problems.add(
            "narrow tables",
            f"there is {'only one' if variables else 'no'} variable, and a model needs at least "
            "two. Give a column for each, and a row for each individual.",
        )


def _read_column(
    sheet: Sheet, column: int, rows: np.ndarray, states: np.ndarray, counted: bool
) -> tuple[str, str] | None:
    """Fills `states` and gives the two levels, or else reports the fault."""
    name, keys, are_all = sheet.header[column], sheet.keys(column), len(rows) == sheet.size
    which, found = distinct(keys if are_all else keys[rows])
    values = sheet.values(found)
    coding = code_values(values, sheet.declared_order(column))
    if len(coding.levels) < 2:
        at = "" if are_all else " in the rows with a count above 0"
        report_constant(sheet, name, coding, values, at)
        return None
    if len(coding.levels) > 2:
        hint = ""
        is_whole = all(x.number >= 0 and x.number % 1 == 0 for x in values if not x.is_missing)
        is_dose = coding.levels == ["0", "1", "2"]
        if is_whole and not counted and (not is_dose or MAYBE_COUNT_NAME.fullmatch(name)):
            hint = (
                f"If it holds counts, give --count {shlex.quote(name)}; if IDs, --id. Otherwise "
                "recode it as two values, or choose the others with --columns."
            )
        many = np.array(coding.states)[which]
        report_many_values(sheet, name, coding.levels, many, rows, hint)
        return None
    states[:] = which if coding.states == [0, 1] else np.array(coding.states, np.int8).take(which)
    for level in sorted(MISSING_CODES.intersection(coding.levels)):
        sheet.notes.append(f"{name} has {level}, read as a value: NA means missing.")
    gaps = (x for x, state in zip(values, coding.states, strict=True) if state == MISSING)
    if any(x.text.casefold() == "none" for x in gaps):
        sheet.notes.append(f"{name} has 'none' beside two other values, and it is read as missing.")
    return coding.levels[0], coding.levels[1]


def _doubt_counts(sheet: Sheet, names: list[str], levels: list[tuple[str, str]]) -> None:
    """A column such as n may hold just two different counts, unless others are coded alike."""
    for name, own in zip(names, levels, strict=True):
        if MAYBE_COUNT_NAME.fullmatch(name) and all(map(str.isdecimal, own)):
            advice = f"If it holds counts, give --count {name}."
            if own == ("0", "1") or levels.count(own) > 1:
                sheet.notes.append(f"The column {name!r} is read as a variable. {advice}")
            else:
                sheet.problems.add(
                    "columns of counts",
                    f"the column {name!r} has {own[0]} and {own[1]}. {advice} If it is a variable, "
                    "rename it.",
                )
