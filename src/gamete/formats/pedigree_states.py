"""Sex and affection, which programs code with the same digits in different ways."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from gamete.core.errors import Problems
from gamete.formats.columns import NOT_GIVEN, UNREADABLE, Column, read_states
from gamete.formats.spellings import FEMALE_WORDS, MALE_WORDS, TRUTHS
from gamete.genetics.pedigree import FEMALE, MALE, UNKNOWN

Describe = Callable[[int], str]

_ZERO, _ONE, _TWO, _MINUS_NINE, _U = range(10, 15)  # codes whose meaning is yet to be settled
_COMMON = {"0": _ZERO, "1": _ONE, "2": _TWO, "-9": _MINUS_NINE, "unk": NOT_GIVEN, "x": NOT_GIVEN}


def _words(state: int, words: str) -> dict[str, int]:
    return dict.fromkeys(words.split(), state)


_SEXES = _COMMON | _words(NOT_GIVEN, "u h other hermaphrodite")
_SEXES |= dict.fromkeys(MALE_WORDS, MALE) | _words(MALE, "bull steer ram boar stallion")
_SEXES |= dict.fromkeys(FEMALE_WORDS, FEMALE) | _words(FEMALE, "cow heifer ewe sow mare")
_AFFECTION = _COMMON | TRUTHS | _words(1, "affected aff a case ill") | {"u": _U}
_AFFECTION |= _words(0, "unaffected unaff control healthy normal")


def read_sexes(
    column: Column,
    parents: np.ndarray,
    is_linkage: bool,
    describe: Describe,
    problems: Problems,
    notes: list[str],
) -> np.ndarray:
    """FEMALE, MALE or UNKNOWN. `parents` holds the fathers' indices and the mothers'."""
    states = _states(column, _SEXES)
    advice = "is not a sex. Write female or male, F or M, or leave it blank."
    _report(column, states == UNREADABLE, "unknown sexes", advice, describe, problems)
    male, female = _ONE, _TWO
    if not is_linkage and np.isin(states, (_ZERO, _ONE, _TWO)).any():
        fathers, mothers = (states[pd.unique(own[own != UNKNOWN])] for own in parents)
        other = _TWO if _TWO in states else _ZERO
        agree = np.count_nonzero(fathers == _ONE) + np.count_nonzero(mothers == other)
        differ = np.count_nonzero(fathers == other) + np.count_nonzero(mothers == _ONE)
        if other == _ZERO and _ONE not in states and (len(fathers) or not len(mothers)):
            return _sexes(states, _ONE, _TWO)  # all 0, which is PLINK's unknown
        # Beside 1 for a father, 0 for a father may be unknown as well as wrong.
        is_reversed = differ > agree and (other == _TWO or _ONE in mothers)
        male, female = (other, _ONE) if is_reversed else (_ONE, other)
        reading = f"Sex is read as {male - _ZERO} for male and {female - _ZERO} for female"
        if is_reversed:
            notes.append(f"{reading}, as the parents' roles show.")
        elif not agree or (other == _ZERO and _ZERO not in mothers):
            notes.append(
                f"{reading}, but this is ambiguous: no parent's role confirms it. "
                "Write F and M if it is wrong."
            )
    return _sexes(states, male, female)


def _sexes(states: np.ndarray, male: int, female: int) -> np.ndarray:
    found = [np.isin(states, (MALE, male)), np.isin(states, (FEMALE, female))]
    return np.select(found, [MALE, FEMALE], UNKNOWN)


def read_affection(
    column: Column, is_linkage: bool, describe: Describe, problems: Problems, notes: list[str]
) -> np.ndarray:
    """1, 0 or NaN."""
    states = _states(column, _AFFECTION)
    if (is_u := states == _U).any():
        states[is_u] = _meaning_of_u(column, states, notes)
    advice = "does not say who is affected. Write 1 or yes, 0 or no, or leave it blank."
    _report(column, states == UNREADABLE, "unknown affections", advice, describe, problems)
    zeros, ones, twos, nines = (np.count_nonzero(states == _ZERO + k) for k in range(4))
    has_blanks = (states[column.rows >= 0] == NOT_GIVEN).any()
    # A stray 2 among 1s and 0s would turn every affected individual into an unaffected one.
    is_doubtful = (zeros > ones or (zeros and has_blanks)) if twos else nines and ones and not zeros
    if is_doubtful and not is_linkage:
        advice = (
            f"leaves {column.name} ambiguous: 1 is affected beside 0, but unaffected in LINKAGE's "
            "2/1/0/-9. Write 1 for affected, 0 for unaffected and nothing for unknown, or words."
        )
        first = np.arange(len(states)) == np.argmax(states == (_TWO if twos else _MINUS_NINE))
        _report(column, first, "ambiguous affections", advice, describe, problems)
    yes, no = (_TWO, _ONE) if is_linkage or twos else (_ONE, _ZERO)
    if (twos and not is_linkage) or (is_linkage and ones and not twos):
        notes.append(
            "Affection is read as LINKAGE codes it: 2 affected, 1 unaffected, 0 or -9 unknown."
            + " Nobody is affected." * (not twos)
        )
    return np.select([np.isin(states, (1, yes)), np.isin(states, (0, no))], [1.0, 0.0], np.nan)


def _meaning_of_u(column: Column, states: np.ndarray, notes: list[str]) -> int:
    """Unaffected in A/U, but unknown in A/N/U and Y/N/U."""
    if (states == 0).any():
        notes.append(f"U in {column.name} is read as unknown, as unaffected has another spelling.")
        return NOT_GIVEN
    if {text.casefold() for text in column.texts[(states != _U) & (states != NOT_GIVEN)]} == {"a"}:
        notes.append(f"U in {column.name} is read as unaffected. Leave it blank if it is unknown.")
        return 0
    return UNREADABLE


def _states(column: Column, spellings: dict[str, int]) -> np.ndarray:
    """Each distinct cell is read once."""
    which, distinct = column.distinct()
    return read_states(distinct, spellings)[which]


def _report(
    column: Column, bad: np.ndarray, kind: str, advice: str, describe: Describe, problems: Problems
) -> None:
    for entry in np.flatnonzero(bad).tolist():
        problems.add(kind, f"{describe(entry)}: {column.texts[entry]!r} {advice}")
