"""What the distinct texts of a table mean: missing values and numbers, each worked out once."""

import math
import re
from functools import cached_property

import numpy as np

BLANK = 0  # the code of the empty text

_MISSING = {"", ".", "?", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "\\n"}
_MISSING |= {"-", "--", "---", "\N{EN DASH}", "\N{EM DASH}"}
# These can be real levels of a factor, such as a null allele or no treatment.
_NO_VALUE = _MISSING | {"null", "none", "missing", "unknown", "nd", "n.d.", "*"}

_PLAIN_NUMBER = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?", re.ASCII)
_GROUPED_NUMBER = re.compile(r"[+-]?[1-9]\d{0,2}([., '])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_DECIMAL_OR_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_TYPOGRAPHY = str.maketrans("\N{MINUS SIGN}\N{RIGHT SINGLE QUOTATION MARK}", "-'")
_ZERO_WIDTH = dict.fromkeys([0xFEFF, 0x200B])
_NUMBER_FIELDS = np.dtype([("value", float), ("mark", "U1"), ("doubtful", bool)])
_NOT_A_NUMBER = (math.nan, "", False)


class Codebook(dict[str, int]):
    """Gives each raw cell the code of its tidied text, adding texts as they turn up."""

    def __init__(self) -> None:
        super().__init__({"": BLANK})
        self.texts = [""]

    def __missing__(self, raw: str) -> int:
        text = " ".join((raw if raw.isascii() else raw.translate(_ZERO_WIDTH)).split())
        code = self[raw] = self.setdefault(text, len(self.texts))
        if code == len(self.texts):
            self.texts.append(text)
        return code


class Vocabulary:
    """The distinct texts of one table. Its arrays are indexed by a cell's code."""

    def __init__(self, texts: list[str], *, semicolons: bool) -> None:
        self.texts = np.array(texts, object)
        self._semicolons = semicolons

    @cached_property
    def missing(self) -> np.ndarray:
        """Texts that mean a missing value in any column."""
        return np.array([text.casefold() in _MISSING for text in self.texts])

    @cached_property
    def no_value(self) -> np.ndarray:
        """Texts that mean a missing value where a number or a code is expected."""
        return np.array([text.casefold() in _NO_VALUE for text in self.texts])

    def numbers(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """One column's values, NaN for other text, and where a mark could also be for thousands.

        In 1,234 or 1.234 the mark is taken as decimal only if the column's other numbers use it
        so, or failing that the table's.
        """
        numbers = self._numbers[cells]
        doubtful = numbers["doubtful"]
        if doubtful.any():
            marks = _certain_marks(numbers) or self._table_marks
            if len(marks) == 1:
                doubtful = doubtful & (numbers["mark"] != marks)
        return numbers["value"].copy(), doubtful

    @cached_property
    def _numbers(self) -> np.ndarray:
        return np.fromiter(map(_parse_number, self.texts), _NUMBER_FIELDS, len(self.texts))

    @cached_property
    def _table_marks(self) -> str:
        marks = _certain_marks(self._numbers)
        if self._semicolons:
            return marks or ","
        return "," if marks == "," else "."


def _certain_marks(numbers: np.ndarray) -> str:
    marks = numbers["mark"][~numbers["doubtful"]]
    return "".join(mark for mark in ".," if (marks == mark).any())


def _parse_number(text: str) -> tuple[float, str, bool]:
    if not text.isascii():
        text = text.translate(_TYPOGRAPHY)
    doubtful = bool(_DECIMAL_OR_THOUSANDS.fullmatch(text))
    if not _PLAIN_NUMBER.fullmatch(text):
        grouped = _GROUPED_NUMBER.fullmatch(text)
        if not grouped:
            return _NOT_A_NUMBER
        text = text.replace(grouped[1], "")
    value = float(text.replace(",", "."))
    mark = "." if "." in text else "," if "," in text else ""
    return (value, mark, doubtful) if math.isfinite(value) else _NOT_A_NUMBER
