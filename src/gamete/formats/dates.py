"""Dates and times as days since 1970, and back. The order of day and month is never guessed."""

import re
from collections.abc import Callable, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd

from gamete.core.errors import Problems

DATE_ORDERS = ("dmy", "mdy")
SECONDS_A_DAY = 86_400
SERIALS_NOTE = "The numbers in {!r} are read as a spreadsheet's dates: 36526 is 2000-01-01."

_NUMERIC = re.compile(r"(\d{1,2})([-/. ]) ?(\d{1,2})\2 ?(\d{4})(?!\d),?(.*)")
_YEAR_FIRST = re.compile(r"(\d{4})([-/.])(\d{1,2})(?:\2(\d{1,2})(?!\d)(.*))?")
_COMPACT = re.compile(r"(1[6-9]|2[01])\d\d(0[1-9]|1[0-2])[0-3]\d(T\d{4,6}Z?)?")
_MONTH_NAME = re.compile(r"(?i)(?<![a-z])(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)")
_YEAR = re.compile(r"(?<![\d:+])\d{4}(?![\d:])")
_SHORT_YEAR = re.compile(r"\d{1,2}([-/.])(\d{1,2}|[A-Za-z]{3})\1\d\d( .*)?")
_CLOCK = re.compile(r"\d\d:\d\d:\d\d(\.\d+)?")
_LOST_DATE = "00:00:00"  # all that a workbook's cell gives of a date before 1900
_SERIAL = re.compile(r"[1-7]\d{4}([.,]\d+)?")
_SERIAL_OF_1970 = 25_569
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?!\d)")


class Dates(NamedTuple):
    days: np.ndarray  # NaN where the text is blank or at fault; in UTC where it has a zone
    order: str | None  # of the day and the month, where that had to be known


def look_like_dates(texts: Sequence[str]) -> bool:
    """Whether most of these are meant as dates."""
    filled = [text for text in texts if text]
    if filled and all(map(_COMPACT.fullmatch, filled)):
        return True
    forms = (_NUMERIC, _SHORT_YEAR, _YEAR_FIRST)
    dated = sum(
        not re.fullmatch(r"\d+([.,]\d*)?", text)
        and (
            any(form.fullmatch(text) for form in forms)
            or _has_month_name(text)
            or text == _LOST_DATE
        )
        for text in filled
    )
    return 2 * dated > len(filled)


def from_serials(texts: Sequence[str]) -> list[str] | None:
    """ISO texts, if these are a spreadsheet's numbers for dates. Blanks and zeros become blank.

    If none reaches 1970 they may as well be R's or Stata's, which count from other days.
    """
    given = [text not in ("", "0") for text in texts]
    if not all(map(_SERIAL.fullmatch, filled := list(compress(texts, given)))):
        return None
    days = np.array([text.replace(",", ".") for text in filled], float) - _SERIAL_OF_1970
    if not (days >= 0).any():
        return None
    spelled = np.full(len(texts), "", object)
    spelled[given] = write_dates(days, with_time=bool((days % 1).any()))
    return spelled.tolist()


def read_dates(
    texts: Sequence[str], order: str | None, place: Callable[[int], str], problems: Problems
) -> Dates:
    """`order` is "dmy", "mdy", or None to take it from the values. Faults go to `problems`."""
    codes, distinct = pd.factorize(np.asarray(texts, object))
    first_rows = np.unique(codes, return_index=True)[1]

    def where(entry: int) -> str:
        return place(int(first_rows[entry]))

    numeric = {i: found for i, text in enumerate(distinct) if (found := _NUMERIC.fullmatch(text))}
    if numeric and order is None:
        order = _find_order(numeric, where, problems)
    spelled = pd.Series([_as_iso(text, order) for text in distinct], dtype=object)
    days = _parse(spelled, "ISO8601")
    if (again := np.isnan(days) & (spelled != "").to_numpy()).any():
        days[again] = _parse(spelled[again], "mixed")
    for entry in np.flatnonzero(np.isnan(days) & (distinct != "")).tolist():
        problems.add("unreadable dates", f"{where(entry)}: {_fault(distinct[entry])}")
    return Dates(days[codes], order)


def write_dates(days: np.ndarray, *, with_time: bool) -> np.ndarray:
    """ISO texts: the day on which each moment falls, or the moment to the second."""
    seconds = np.round(np.asarray(days) * SECONDS_A_DAY).astype(np.int64).astype("datetime64[s]")
    return np.datetime_as_string(seconds, unit="s" if with_time else "D")


def _fault(text: str) -> str:
    if _CLOCK.fullmatch(text):
        return (
            f"{text!r} is a time with no date. A workbook's date cells read so before 1900: save "
            "the sheet as CSV, or write the dates as text, YYYY-MM-DD."
        )
    if _SERIAL.fullmatch(text):
        return f"{text!r} may be a spreadsheet's number for a date. Write it YYYY-MM-DD."
    fault = "has no century" if _SHORT_YEAR.fullmatch(text) else "is not a date"
    return f"{text!r} {fault}. Write it YYYY-MM-DD."


def _has_month_name(text: str) -> bool:
    return bool(_MONTH_NAME.search(text) and _YEAR.search(text))


def _find_order(
    numeric: dict[int, re.Match[str]], where: Callable[[int], str], problems: Problems
) -> str:
    shown = {
        order: next((entry for entry, found in numeric.items() if int(found[day]) > 12), None)
        for order, day in zip(DATE_ORDERS, (1, 3), strict=True)
    }
    day_first, month_first = shown.values()
    if day_first is not None and month_first is not None:
        problems.add(
            "mixed dates",
            f"{where(day_first)}: {numeric[day_first][0]!r} has the day first, but "
            f"{numeric[month_first][0]!r} at {where(month_first)} has the month first. Write all "
            "dates one way, best as YYYY-MM-DD.",
        )
        problems.fail()
    if day_first is None and month_first is None:
        for entry, found in numeric.items():
            if int(found[1]) != int(found[3]):
                problems.add(
                    "ambiguous dates",
                    f"{where(entry)}: in {found[0]!r} either the day or the month could be first. "
                    "Give --date-order dmy or mdy, or write the dates as YYYY-MM-DD.",
                )
                problems.fail()
    return "dmy" if month_first is None else "mdy"


def _as_iso(text: str, order: str | None) -> str:
    """With the year first, or the month by name. Blank if pandas would have to guess."""
    if _ISO.match(text):
        return text
    if found := _NUMERIC.fullmatch(text):
        day, month = found.group(1, 3) if order == "dmy" else found.group(3, 1)
        year, rest = found.group(4, 5)
    elif found := _YEAR_FIRST.fullmatch(text):
        year, month, day, rest = found[1], found[3], found[4] or "1", found[5] or ""
    else:
        return text if _COMPACT.fullmatch(text) or _has_month_name(text) else ""
    return f"{year}-{month:0>2}-{day:0>2}{rest}"


def _parse(texts: pd.Series, form: str) -> np.ndarray:
    if form == "mixed":  # left alone, this parser swaps a month above 12 with the day
        texts = texts.mask(texts.str.match(r"\d{4}-(1[3-9]|[2-9]\d|00)"), "")
    moments = pd.to_datetime(texts, format=form, errors="coerce", utc=True).dt.tz_localize(None)
    since = moments.to_numpy().astype("datetime64[us]") - np.datetime64(0, "us")
    return since / np.timedelta64(1, "D")
