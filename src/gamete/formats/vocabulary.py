"""What the distinct texts of a table mean: missing values and numbers, each worked out once."""

import math
import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import numpy as np

BLANK = 0  # the code of the empty text
# A number's form: its decimal mark, and whether that could also be for thousands.
POINT, COMMA, DOUBTFUL = 1, 2, 4

_MARKED_AS_TEXT = ("'=", "'+", "'-", "'@", "''")  # so that a spreadsheet does not run it
_MISSING = {"", ".", "?", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "\\n"}
_MISSING |= {"-", "--", "---", "\N{EN DASH}", "\N{EM DASH}"}
# These can be real levels of a factor, such as a null allele or no treatment.
_NO_VALUE = _MISSING | {"null", "none", "missing", "unknown", "nd", "n.d.", "*"}
SUMMARY_LABELS = {"total", "totals", "sum", "mean", "average"}  # of a spreadsheet's last row

_PLAIN_NUMBER = re.compile(r"[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d+)?", re.ASCII)
_GROUPED_NUMBER = re.compile(r"[+-]?[1-9]\d{0,2}([., '])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_DECIMAL_OR_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_TYPOGRAPHY = str.maketrans("\N{MINUS SIGN}\N{RIGHT SINGLE QUOTATION MARK}", "-'")
_TYPOGRAPHY |= {0xFEE0 + code: code for code in b"0123456789.,+-"}  # typed at full width
_ZERO_WIDTH = dict.fromkeys([0xFEFF, 0x200B])
_NUMBER_FIELDS = np.dtype([("value", float), ("form", np.uint8)])
_NOT_A_NUMBER = (math.nan, 0)


class Codebook(dict[str, int]):
    """Gives each raw cell the code of its tidied text, adding texts as they turn up."""

    def __init__(self) -> None:
        super().__init__({"": BLANK})
        self.texts = [""]

    def __missing__(self, raw: str) -> int:
        # macOS stores an accent apart from its letter.
        text = raw if raw.isascii() else unicodedata.normalize("NFC", raw.translate(_ZERO_WIDTH))
        text = " ".join(text.split())
        if text.startswith(_MARKED_AS_TEXT):
            text = text[1:]
        code = self[raw] = self.setdefault(text, len(self.texts))
        if code == len(self.texts):
            self.texts.append(text)
        return code

    def encode(self, row: Sequence[str]) -> np.ndarray:
        return np.fromiter(map(self.__getitem__, row), np.int32, len(row))


class Bulk(NamedTuple):
    """Numbers too many to keep as text. The k-th has the code ~k."""

    values: np.ndarray = np.empty(0)
    forms: np.ndarray = np.empty(0, np.uint8)
    spell: Callable[[np.ndarray], Sequence[str]] = list  # the texts of those at these indices


class Vocabulary:
    """The distinct texts of one table. Its arrays are indexed by a cell's code.

    `missing` marks what is a missing value in any column, and `no_value` what is one where a
    number or a code is expected. `also_missing` are further texts that the file declares so.
    """

    def __init__(
        self,
        words: list[str],
        bulk: Bulk,
        *,
        semicolons: bool = False,
        also_missing: Collection[str] = (),
    ) -> None:
        self._words = np.array(words, object)
        self._bulk = bulk
        parsed = np.fromiter(map(_parse_number, words), _NUMBER_FIELDS, len(words))
        self._values, self._forms = parsed["value"].copy(), parsed["form"].copy()
        # The bulk comes last and reversed, so that its negative codes index it.
        self.missing, self.no_value = np.zeros((2, len(self)), bool)
        for code, word in enumerate(words):
            if word.casefold() in _NO_VALUE or word in also_missing:
                self.no_value[code] = True
                self.missing[code] = word.casefold() in _MISSING or word in also_missing
        if sentinels := [v for v, _ in map(_parse_number, also_missing) if not math.isnan(v)]:
            found = [np.isin(values, sentinels) for values in (self._values, bulk.values)]
            self._values[found[0]] = bulk.values[found[1]] = np.nan
            self.missing |= np.concatenate([found[0], found[1][::-1]])
            self.no_value |= self.missing
        marks = _certain_marks(self._forms) | _certain_marks(bulk.forms)
        self._marks = (marks or COMMA) if semicolons else COMMA if marks == COMMA else POINT

    def __len__(self) -> int:
        return len(self._words) + len(self._bulk.values)

    def texts(self, cells: np.ndarray) -> np.ndarray:
        in_bulk = (cells < 0) | (cells >= len(self._words))
        texts = self._words[np.where(in_bulk, BLANK, cells)]
        texts[in_bulk] = self._bulk.spell(~cells[in_bulk] % len(self))
        return texts

    def numbers(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Values, NaN for other text, and where a mark could also be for thousands.

        `cells` are a column, or columns side by side. In 1,234 or 1.234 the mark is taken as
        decimal only if the column's other numbers use it so, or failing that the table's.
        """
        forms = _look_up(cells, self._forms, self._bulk.forms)
        doubtful = forms >= DOUBTFUL
        if doubtful.any():
            marks = _certain_marks(forms)
            doubtful &= forms != (np.where(marks, marks, self._marks) | DOUBTFUL)
        return _look_up(cells, self._values, self._bulk.values), doubtful


def _look_up(cells: np.ndarray, of_words: np.ndarray, of_bulk: np.ndarray) -> np.ndarray:
    if not len(of_bulk):
        return of_words.take(cells)
    found, is_word = of_bulk.take(~cells, mode="clip"), cells >= 0
    found[is_word] = of_words.take(cells[is_word])
    return found


def _certain_marks(forms: np.ndarray) -> np.ndarray:
    return np.bitwise_or.reduce(forms * (forms < DOUBTFUL), axis=0)


def _parse_number(text: str) -> tuple[float, int]:
    if text[:1].isalpha():  # as a million IDs may
        return _NOT_A_NUMBER
    if not text.isascii():
        text = text.translate(_TYPOGRAPHY)
    doubtful = DOUBTFUL if _DECIMAL_OR_THOUSANDS.fullmatch(text) else 0
    if not _PLAIN_NUMBER.fullmatch(text):
        grouped = _GROUPED_NUMBER.fullmatch(text)
        if not grouped:
            return _NOT_A_NUMBER
        text = text.replace(grouped[1], "")
    value = float(text.replace(",", "."))
    mark = POINT if "." in text else COMMA if "," in text else 0
    return (value, mark | doubtful) if math.isfinite(value) else _NOT_A_NUMBER
