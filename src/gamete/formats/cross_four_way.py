"""The genotype codes of a four-way cross, and the signs that a file holds one."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from gamete.core.errors import InputError
from gamete.formats.cross_codes import (
    CALL_ORDER,
    Coding,
    Doubt,
    distinct_spelling,
    split_codes,
    standard_spelling,
)
from gamete.genetics.designs import AC, AD, BC, BD, DESIGNS, MISSING

_ANY = AC | BC | AD | BD
# In the order of R/qtl's numbers, 1 to 14.
CALL_NAMES = {AC: "AC", BC: "BC", AD: "AD", BD: "BD"}
CALL_NAMES |= {AC | AD: "A", BC | BD: "B", AC | BC: "C", AD | BD: "D"}
CALL_NAMES |= {AC | BD: "AC/BD", AD | BC: "AD/BC"}
CALL_NAMES |= {_ANY ^ call: f"not {CALL_NAMES[call]}" for call in (AC, BC, AD, BD)}

_ALLELES = DESIGNS["four-way"].alleles
_EITHER = re.compile(r"([A-D]{2}) ?(?:/|\||OR) ?([A-D]{2})")
_ONE_PARENT = re.compile(r"[-?.]?([A-D])[-?.]?")
_RARE = 0.02


def four_way_coding(listed: str | Sequence[str] | None) -> Coding:
    """The user's codes in R/qtl's order, or else its numbers and the alleles' letters."""
    if listed is None:
        calls = {_spelling(name): call for call, name in CALL_NAMES.items()}
        calls |= {str(number): call for number, call in enumerate([MISSING, *CALL_NAMES])}
        return Coding(calls, _ALLELES, _spelling)
    texts = split_codes(listed)
    if not 4 <= len(texts) <= len(CALL_NAMES) or len(set(filter(None, texts))) < len(texts):
        raise InputError(
            "--genotypes needs 4 to 14 different codes for a four-way cross: those for AC, BC, AD "
            "and BD, then any for partial calls in R/qtl's order."
        )
    spelling = distinct_spelling(texts)
    return Coding(dict(zip(map(spelling, texts), CALL_NAMES, strict=False)), _ALLELES, spelling)


def shows_four_way(counts: Counter[str], listed: str | Sequence[str] | None) -> bool:
    """Whether the calls can only be a four-way cross's. `counts` has each text among them."""
    texts = [] if listed is None else split_codes(listed)
    if len(texts) > len(CALL_ORDER):
        return True
    numbers = {_spelling(text): str(number) for number, text in enumerate(texts, 1)}
    codes: Counter[str] = Counter()
    for text, count in counts.items():
        codes[numbers.get(_spelling(text), "") if texts else _spelling(text)] += count
    known = four_way_coding(None).calls
    if sum(codes[code] for code in known) < 0.9 * codes.total():
        return False
    common = {code for code, count in codes.items() if count > _RARE * codes.total()}
    # Each set is what one kind of marker shows, and no F2 does.
    kinds = [{"AC", "BC", "AD", "BD"}, {"AC/BD", "AD/BC"}, {"5", "6"}, {"7", "8"}, {"9", "10"}]
    beyond_f2 = [count for number in range(6, 15) if (count := codes[str(number)])]
    many_partial = len(beyond_f2) > 2 and sum(beyond_f2) > _RARE * codes.total()
    if many_partial or any(kind <= common for kind in kinds):
        return True
    if not common >= set("1234"):
        return False
    # In an F2, 4 is a dominant call and 2 is twice as common as 1, less what 5 accounts for.
    full = [codes[number] for number in "1234"]
    if "5" not in common and min(full) >= 0.7 * max(full):
        return True
    if full[1] < 1.4 * (full[0] - codes["5"] / 3):
        raise Doubt("fit an F2 or a four-way cross. Give --design f2 or four-way.")
    return False


def check_letters(chromosomes: list[np.ndarray]) -> None:
    """A to D may also name the four genotypes. Then one marker has both parents' letters."""
    if any(np.isin(calls, (AC, BC, AD, BD)).any() for calls in chromosomes):
        return
    calls = np.vstack(chromosomes)
    maternal, paternal = np.isin(calls, (AC | AD, BC | BD)), np.isin(calls, (AC | BC, AD | BD))
    if np.mean(maternal.any(axis=1) & paternal.any(axis=1)) > 0.5:
        raise Doubt(
            "could each be one parent's allele, or a whole genotype. Give --genotypes with the "
            "codes for AC, BC, AD and BD in that order."
        )


def _spelling(text: str) -> str:
    if either := _EITHER.fullmatch(text.upper()):
        return "/".join(sorted(map(standard_spelling, either.groups())))
    one = _ONE_PARENT.fullmatch(text.upper())
    return one[1] if one else standard_spelling(text)
