"""A column as a factor: its levels, their order, and those that may be slips."""

import re
import unicodedata
from typing import NamedTuple

import numpy as np

from gamete.formats.columns import Column, plain_integer, read_factor, repeats
from gamete.formats.spellings import SEX_NAMES, SEXES, plain_name

_NO_CALLS = {"./.", ".|.", "nn", "00", "nc", "--", "?", "??"}
_DIGITS = re.compile(r"(\d{1,18})")


class Factor(NamedTuple):
    codes: np.ndarray  # [row]: an index into `levels`, or -1 if missing
    levels: list[str]


def column_factor(column: Column) -> Factor:
    which, distinct = column.distinct()
    codes, texts = read_factor(distinct).factorize()
    labels = [plain_integer(text) for text in texts]
    factor = Factor(codes[which], labels)
    if plain_name(column.name) in SEX_NAMES:
        counts = np.bincount(factor.codes + 1, minlength=len(labels) + 1)[1:]
        by_count = [label for _, label in sorted(zip(counts, labels, strict=True))]
        factor = respell(column.name, factor, by_count)
    return recode(factor, sorted(set(factor.levels), key=_natural_order))


def respell(name: str, factor: Factor, spellings: list[str]) -> Factor:
    """In a column of sexes, M, male and Male all become the last of `spellings` for that sex."""
    if plain_name(name) not in SEX_NAMES:
        return factor
    chosen = {SEXES.get(text.casefold(), text): text for text in spellings}
    levels = [chosen.get(SEXES.get(text.casefold(), text), text) for text in factor.levels]
    return factor._replace(levels=levels)


def recode(factor: Factor, levels: list[str]) -> Factor:
    """On other levels. What is not among them becomes missing."""
    index = {level: code for code, level in enumerate(levels)}
    codes = np.array([*(index.get(level, -1) for level in factor.levels), -1])
    return Factor(codes[factor.codes], levels)


def doubt_levels(name: str, factor: Factor) -> list[str]:
    """Sentences on levels that may be slips. Genotypes such as Aa and aa do differ only in case."""
    plain = [unicodedata.normalize("NFKC", level).casefold().rstrip(".") for level in factor.levels]
    doubts = [
        f"{name} has both {factor.levels[first]!r} and {factor.levels[again]!r}, as separate "
        "levels. If they are one, spell it one way."
        for first, again in repeats(plain)
        if len(plain[first]) != 2
    ]
    doubts += [
        f"{name} has {level!r}, read as a level: NA means missing."
        for level, spelling in zip(factor.levels, plain, strict=True)
        if {spelling, level} & _NO_CALLS and not {"NM", "MN"} & set(factor.levels)
    ]
    doubts += [
        f"{name} has both {level!r} and {level[::-1]!r}, as separate levels. If they are one "
        "genotype, spell it one way."
        for level in factor.levels
        if len(level) <= 3 and level[0].isalpha() and level < level[::-1] in factor.levels
    ]
    alone = np.flatnonzero(np.bincount(factor.codes) == 1)
    if len(alone) and not doubts:
        more = f", as do {len(alone) - 1:,} more of its levels" * (len(alone) > 1)
        level = factor.levels[alone[0]]
        doubts.append(f"{level!r} in {name} has a single row{more}. Check the spelling.")
    return doubts[:1]


def _natural_order(level: str) -> tuple[list[str | int], str]:
    parts = _DIGITS.split(level.casefold())
    return [int(part) if k % 2 else part for k, part in enumerate(parts)], level
