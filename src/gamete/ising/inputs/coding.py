"""Which of a column's values is 0, which is 1, and which are missing."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from gamete.formats.columns import plain_integer
from gamete.ising.patterns import MISSING


class Value(NamedTuple):
    text: str
    number: float  # NaN for a word
    is_missing: bool  # unless the column's other values show that it is a level


class Coding(NamedTuple):
    levels: list[str]  # in order; two in a column that is fit for use
    states: list[int]  # for each value, its level or MISSING


_DASHES = {"-", "\N{EN DASH}", "\N{EM DASH}", "\N{MINUS SIGN}"}
_NOTHING = {"none", "null"}  # a level such as no treatment, or a program's word for missing
_GENOTYPE = re.compile(r"([a-wyz])/?\1?")  # Aa is not aa, but a cell ticked X is one ticked x
_WILD = {"wt", "wild-type", "wildtype", "wild type", "wild_type", "wild"}
# The spellings of 0 and of 1. Those of one pair may be mixed in a column.
_PAIRS = [
    ({"no", "n"}, {"yes", "y"}),
    ({"false", "f"}, {"true", "t"}),
    ({"negative", "neg", *_DASHES}, {"positive", "pos", "+"}),
    ({"absent", "absence"}, {"present", "presence"}),
    ({"control", "controls", "ctrl"}, {"case", "cases"}),
    ({"unaffected", "unaff"}, {"affected", "aff"}),
    ({"female", "f"}, {"male", "m"}),
    (_WILD, {"mutant", "mutated", "mutation", "mut", "mt"}),
    ({"ref", "reference"}, {"alt", "alternative"}),
    ({"low"}, {"high"}),
    ({"off"}, {"on"}),
]
# Beside any other word, as in WT and V600E. A single letter could as well be an allele.
_SIDES = {
    word: side
    for pair in _PAIRS
    for side, words in zip((-1, 1), pair, strict=True)
    for word in words
    if len(word) > 1 or not word.isalpha()
} | {"none": -1, "normal": -1, "healthy": -1}


def number_value(number: float) -> Value:
    return Value(str(number).removesuffix(".0"), float(number), math.isnan(number))


def code_values(values: Sequence[Value], declared: Sequence[str] = ()) -> Coding:
    """The result does not depend on the order of `values`. `declared` is an order of levels."""
    meanings = _meanings(values)
    labels: dict[float | str, str] = {}
    for meaning, value in zip(meanings, values, strict=True):
        if meaning is not None:
            label = plain_integer(value.text)
            labels[meaning] = min(label, labels.get(meaning, label), key=lambda x: (len(x), x))
    order = sorted(labels, key=_rank)
    if set(labels.values()) <= set(declared):
        order.sort(key=lambda meaning: declared.index(labels[meaning]))
    states = {meaning: state for state, meaning in enumerate(order)}
    return Coding(
        [labels[meaning] for meaning in order],
        [MISSING if meaning is None else states[meaning] for meaning in meanings],
    )


def _meanings(values: Sequence[Value]) -> list[float | str | None]:
    """Equal for spellings of one level, and None for missing."""
    plain = [x.text.casefold() if math.isnan(x.number) else x.number for x in values]
    given = {meaning for meaning, x in zip(plain, values, strict=True) if not x.is_missing}
    if given & {"+", "pos", "positive"} and not given & {"neg", "negative"}:
        given |= _DASHES.intersection(plain)
    pair = next((pair for pair in _PAIRS if given <= pair[0] | pair[1]), None)
    if pair is not None:
        merged = {word: max(sorted(words), key=len) for words in pair for word in words}
        known: dict[float | str, float | str] = {x: merged[str(x)] for x in given}
    else:
        known = {meaning: meaning for meaning in given}
    are_numbers = all(isinstance(meaning, float) for meaning in given)
    if not are_numbers and (pair is None or pair[0] is _WILD or given == {"present"}):
        known |= {word: word for word in _NOTHING.intersection(plain)}
    if len(known) == 1 and pair is None and _GENOTYPE.fullmatch(str(*known)):
        return [None if x.is_missing else x.text for x in values]
    return [known.get(meaning) for meaning in plain]


def _rank(meaning: float | str) -> tuple[int, bool, float | str]:
    if isinstance(meaning, str):
        return _SIDES.get(meaning, 0), True, meaning
    return 0, False, meaning
