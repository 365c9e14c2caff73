"""The X chromosome of a backcross, F2 or four-way cross, checked against sex and direction."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from gamete.core.errors import Problems
from gamete.formats.columns import NOT_GIVEN
from gamete.formats.cross_cells import CrossCells
from gamete.formats.cross_genotypes import keep_possible
from gamete.formats.cross_sex import FEMALE, FORWARD, MALE, REVERSE, require_directions
from gamete.genetics.designs import AA, AB, AC, AD, BB, BC, BD, MISSING

_ANY = AA | AB | BB
_DAUGHTERS, _SONS = AC | BC, AD | BD
_POSSIBLE_IN_FEMALES = {FORWARD: AA | AB, REVERSE: BB | AB}
# Genotyping errors explain this many impossible calls in all, or this share of the calls.
_HANDFUL, _HANDFUL_SHARE = 5, 0.03
# Mistakes in recording sex explain up to this share of the females, or of all as males.
_MISRECORDED = 0.1
_keeping = ContextVar("keeping impossible X calls", default=False)


@contextmanager
def keeping_impossible_calls() -> Iterator[None]:
    """For `check`, which reports the X calls that a reader otherwise drops or refuses."""
    token = _keeping.set(True)
    try:
        yield
    finally:
        _keeping.reset(token)


def settle_directions(
    cells: CrossCells,
    calls: np.ndarray,
    sexes: np.ndarray,
    given: np.ndarray,
    problems: Problems,
    notes: list[str],
) -> np.ndarray:
    """An F2's directions. They matter only in females, whose homozygous X calls show them."""
    female = sexes == FEMALE
    directions = given.copy()
    if (given == NOT_GIVEN).all():
        if not np.isin(calls[:, female], (AA, BB)).any():
            return given
        directions = _infer_directions(calls, female, notes)
    elif not _fits(calls, female, given) and _fits(calls, female, _opposite(given)):
        notes.append("Swapped 0 and 1 in pgm, as the females' X calls all show the opposite.")
        directions = _opposite(given)
    require_directions(cells, female & (directions == NOT_GIVEN), problems)
    return np.where(~female & (directions == NOT_GIVEN), FORWARD, directions)


def settle_calls(
    cells: CrossCells,
    calls: np.ndarray,
    sexes: np.ndarray,
    directions: np.ndarray,
    problems: Problems,
    notes: list[str],
) -> None:
    """Make `calls[marker, individual]` true genotypes in place, dropping a few impossible ones."""
    male = sexes == MALE
    if _males_use_heterozygote_code(calls, male):
        notes.append("On the males' X, the heterozygote's code stands for the second allele.")
        # Exchanging the two leaves any use of the homozygote's code as the impossible one.
        calls[male & np.isin(calls, (AB, BB))] ^= AB | BB
    possible = _possible(sexes == FEMALE, directions)
    possible[male] = AA | BB
    if _keeping.get():
        given = calls.copy()
        keep_possible(calls, possible)
        np.copyto(calls, given, where=given & possible == 0)
        return
    _report_contradictions(cells, calls, possible, male, problems)
    _note_dropped(keep_possible(calls, possible), notes)


def number_to_genotype(calls: np.ndarray, sexes: np.ndarray, directions: np.ndarray) -> None:
    """Recode in place the X of an R/qtl object, whose 1 and 2 depend on sex and direction."""
    calls[(sexes == MALE) & (calls == AB)] = BB
    calls[(sexes == FEMALE) & (directions == REVERSE) & (calls == AA)] = BB


def infer_four_way_sexes(calls: np.ndarray, sexes: np.ndarray, notes: list[str]) -> np.ndarray:
    """Fill in those not given. Daughters have the father's X, and sons his Y."""
    lead = count_impossible(calls, _DAUGHTERS)[0] - count_impossible(calls, _SONS)[0]
    shown = (sexes == NOT_GIVEN) & (lead != 0)
    if shown.any():
        notes.append(f"Sexes inferred from the X calls, with D for the Y: {shown.sum():,}.")
    return np.where(shown, np.where(lead > 0, MALE, FEMALE), sexes)


def settle_four_way_calls(
    cells: CrossCells, calls: np.ndarray, sexes: np.ndarray, problems: Problems, notes: list[str]
) -> None:
    """As `settle_calls`. Partial calls stay as they are, as the error model counts their width."""
    possible = np.select([sexes == FEMALE, sexes == MALE], [_DAUGHTERS, _SONS], _DAUGHTERS | _SONS)
    exchanged = (calls >> 2) | ((calls & _DAUGHTERS) << 2)
    wrong, wrong_if_exchanged = (count_impossible(c, possible)[0].sum() for c in (calls, exchanged))
    if wrong > max(_HANDFUL, 10 * wrong_if_exchanged):
        notes.append("On the X, C and D were exchanged, so that D stands for the sons' Y.")
        calls[:] = exchanged
    if not _keeping.get():
        _report_contradictions(cells, calls, possible, sexes == MALE, problems)
        impossible = (calls != MISSING) & (calls & possible == 0)
        calls[impossible] = MISSING
        _note_dropped(int(impossible.sum()), notes)


def _report_contradictions(
    cells: CrossCells, calls: np.ndarray, possible: np.ndarray, male: np.ndarray, problems: Problems
) -> None:
    impossible, typed = count_impossible(calls, possible)
    for entry in np.flatnonzero(suspects(impossible, typed)).tolist():
        who = "male" if male[entry] else "female of this cross direction"
        problems.add(
            "individuals whose X contradicts their sex",
            f"{cells.describe(entry)}: {impossible[entry]:,} of {typed[entry]:,} X calls cannot "
            f"occur in a {who}. Correct the sex or pgm, or set those calls to missing; "
            "`gamete check` says which fits.",
        )


def _note_dropped(dropped: int, notes: list[str]) -> None:
    if dropped:
        notes.append(f"X calls impossible for the sex or direction, set to missing: {dropped:,}.")


def suspects(impossible: np.ndarray, typed: np.ndarray) -> np.ndarray:
    """The individuals whose impossible calls bar an analysis."""
    contradicted = _contradicted(impossible, typed)
    return contradicted if contradicted.any() or _is_handful(impossible, typed) else impossible > 0


def _males_use_heterozygote_code(calls: np.ndarray, male: np.ndarray) -> bool:
    """A few males with that code among many females are more likely females themselves."""
    usual = np.count_nonzero(calls[:, male] == AB) > np.count_nonzero(calls[:, male] == BB)
    return bool(usual and male.sum() > min(_HANDFUL, _MISRECORDED * len(male)))


def _infer_directions(calls: np.ndarray, female: np.ndarray, notes: list[str]) -> np.ndarray:
    lead = np.count_nonzero(calls == BB, axis=0) - np.count_nonzero(calls == AA, axis=0)
    commoner = REVERSE if lead[female].sum() > 0 else FORWARD
    directions = np.full(len(female), commoner)
    # A few females of the other direction, none ever heterozygous, are more likely males.
    other = (calls == (AA if commoner == REVERSE else BB)).any(axis=0)
    as_males = female & other & ~(calls == AB).any(axis=0)
    few = as_males.sum() <= _MISRECORDED * female.sum()
    if _fits(calls, female & ~(as_males & few), directions):
        notes.append(f"Cross direction inferred from the females' X calls: pgm = {commoner}.")
        return directions
    notes.append("Each female's cross direction (pgm) was inferred from her X calls.")
    return np.select([female & (lead > 0), female & (lead < 0)], [REVERSE, FORWARD], NOT_GIVEN)


def _opposite(directions: np.ndarray) -> np.ndarray:
    return np.select([directions == FORWARD, directions == REVERSE], [REVERSE, FORWARD], directions)


def _possible(female: np.ndarray, directions: np.ndarray) -> np.ndarray:
    possible = np.full(len(female), _ANY, np.uint8)
    for direction, genotypes in _POSSIBLE_IN_FEMALES.items():
        possible[female & (directions == direction)] = genotypes
    return possible


def count_impossible(
    calls: np.ndarray, possible: np.ndarray | int
) -> tuple[np.ndarray, np.ndarray]:
    """For each individual, the impossible calls and all calls."""
    typed = calls != MISSING
    return (typed & (calls & possible == 0)).sum(axis=0), typed.sum(axis=0)


def _fits(calls: np.ndarray, female: np.ndarray, directions: np.ndarray) -> bool:
    impossible, typed = count_impossible(calls[:, female], _possible(female, directions)[female])
    return _is_handful(impossible, typed) and not _contradicted(impossible, typed).any()


def _contradicted(impossible: np.ndarray, typed: np.ndarray) -> np.ndarray:
    """Individuals with too many impossible calls to blame on genotyping errors."""
    share = impossible / np.maximum(typed, 1)
    return ((impossible >= 2) & (share >= 0.5)) | ((impossible >= 3) & (share >= 0.2))


def _is_handful(impossible: np.ndarray, typed: np.ndarray) -> bool:
    few = min(_HANDFUL, 1 + typed.sum() // 10)  # in a tiny cross, five would be most of them
    return bool(impossible.sum() <= max(few, _HANDFUL_SHARE * typed.sum()))
