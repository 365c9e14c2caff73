"""The columns of times, counts and exposure, and the window's ends, each checked."""

import math
from typing import Any, NamedTuple

import numpy as np

from gamete.changepoint.data.axis import Axis
from gamete.core.errors import InputError, Problems
from gamete.formats.data_table import DataTable
from gamete.formats.dates import SERIALS_NOTE, from_serials, look_like_dates, read_dates
from gamete.formats.series import choose_column
from gamete.formats.spellings import names_dates

_LARGEST = 1e100
_SAMPLED, _FEWEST_TOTALLED = 200, 6


class Times(NamedTuple):
    name: str | None  # None where the rows are simply numbered
    values: np.ndarray
    kind: str  # as in `Axis`
    order: str | None = None

    def spell(self, value: float) -> str:
        return Axis(0, 1, self.kind).spell(value)


def holds_dates(table: DataTable, name: str) -> bool:
    sample = table.texts(name, slice(0, None, 1 + len(table) // _SAMPLED))
    return look_like_dates(sample) or (names_dates(name) and from_serials(sample) is not None)


def choose_times(
    table: DataTable, column: str | None, taken: list[str], chromosomes: str | None
) -> str | None:
    """A lone column of dates is meant before any of numbers. None if counts have no other."""
    others = [name for name in table.names if name not in (*taken, chromosomes)]
    if column is not None:
        return choose_column(table, column, others)
    dated = [name for name in others if holds_dates(table, name)]
    numeric = [name for name in others if table.is_numeric(name)]
    if taken and not dated and all(map(table.why_no_predictor, others)):
        return None
    try:
        return choose_column(table, None, dated or numeric)
    except InputError as error:
        if taken:
            raise
        raise InputError(f"{error} If the rows are periods, give --count instead.") from None


def read_times(table: DataTable, name: str, order: str | None) -> Times:
    faults, kind = len(table.problems), "number"
    if holds_dates(table, name):
        texts = table.texts(name)
        if dates := from_serials(texts):
            texts = dates
            table.notes.append(SERIALS_NOTE.format(name))
        values, order = read_dates(texts, order, lambda row: table.place(row, name), table.problems)
        kind = "time" if (values % 1 > 0).any() else "date"
    else:
        values = table.numbers(name)
    if len(table.problems) == faults:
        refuse(table, name, np.isnan(values), "the time is missing. Fill it in, or delete the row.")
    refuse(table, name, np.abs(values) > _LARGEST, "{} is too large for a time. Correct it.")
    if kind == "number" and len(values) > _FEWEST_TOTALLED and not len(table.problems):
        is_total = values[-1] > values[:-1].max() and math.isclose(values[-1], values[:-1].sum())
        last = np.arange(len(values)) == len(values) - 1
        refuse(table, name, last & is_total, "{} is the total of the rows above. Delete the row.")
    return Times(name, values, kind, order)


def read_amounts(table: DataTable, name: str, *, whole: bool) -> np.ndarray:
    """Counts or exposures. NaN is a period that was not observed."""
    values, noun = table.numbers(name), "a count" if whole else "an exposure"
    refuse(
        table, name, values < 0, f"{{}} is negative, which {noun} cannot be. Write NA if missing."
    )
    refuse(table, name, values > _LARGEST, f"{{}} is too large for {noun}. Correct it.")
    if whole:
        advice = "{} is not a whole number. For rates, give the counts and their --exposure."
        refuse(table, name, (values > 0) & (values > np.floor(values)), advice)
    return values


def refuse(
    table: DataTable, name: str | None, rows: np.ndarray, message: str, kind: str = "bad cells"
) -> None:
    """Add a problem for each of the chosen rows. `{}` in the message stands for its cell."""
    chosen = np.flatnonzero(rows)
    texts = table.texts(name, chosen) if name else map(str, chosen + 1)
    for row, text in zip(chosen.tolist(), texts, strict=True):
        table.problems.add(kind, f"{table.place(row, name)}: {message.replace('{}', text)}")


def read_window(
    table: DataTable, times: Times, start: Any, end: Any
) -> tuple[float | None, float | None]:
    """The ends that were given, which must hold every row."""
    low, high = _read_end("--start", start, times), _read_end("--end", end, times)
    if low is not None and high is not None and low >= high:
        raise InputError(f"--start is {start} and --end is {end}. Give an end after the start.")
    if high is not None and times.kind == "time" and high % 1 == 0:
        # A bare date takes in that day, if there are events on it.
        high += bool((np.floor(times.values[times.values > high]) == high).any())
    for option, bound, side, sign in (("--start", low, "before", -1), ("--end", high, "after", 1)):
        if bound is not None:
            fault = f"{{}} is {side} {option} {times.spell(bound)}."
            outside = sign * (times.values - bound) > 0
            advice = "Widen the window, or delete the row."
            refuse(table, times.name, outside, f"{fault} {advice}", f"rows {side} {option}")
    table.problems.raise_if_any()
    return low, high


def _read_end(option: str, given: Any, times: Times) -> float | None:
    if given is None:
        return None
    if times.kind != "number":
        problems, texts = Problems(option), [str(given).strip() or "?"]
        texts = from_serials(texts) or texts
        days = read_dates(texts, times.order, lambda _: "its value", problems)
        problems.raise_if_any()
        return float(days.days[0])
    try:
        value = float(given)
    except (TypeError, ValueError):
        value = math.nan
    if not abs(value) <= _LARGEST:
        raise InputError(f"{option} cannot be {given!r}. The times are numbers, so give a number.")
    return value
