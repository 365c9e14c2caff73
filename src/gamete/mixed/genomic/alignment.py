"""New genotypes, joined to a result's markers by name and counted by the same alleles."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import betaln, expit

from gamete.core.errors import InputError
from gamete.mixed.genomic.filters import tally
from gamete.mixed.genomic.genotyped import MISSING, Genotyped, pack, slices, unpack
from gamete.report.words import listing

MOST_ABSENT = 0.2  # of the result's markers
_COMPLEMENTS = str.maketrans("ACGT", "TGCA")
_DRIFTS = np.geomspace(0.002, 0.8, 9)  # Fst between the new individuals and the result's
_EVIDENT = np.log(100)
_DECISIVE = 10.0  # the gain in log likelihood that shows any marker to be reversed
_BLOCK_CALLS = 1 << 22


def align(
    new: Genotyped, markers: pd.DataFrame, most_copies: int, name: str, notes: list[str]
) -> Genotyped:
    """With the result's `markers`, whose calls are all missing where the file lacks them."""
    names = new.markers["name"]
    single = np.flatnonzero(~names.duplicated(keep=False))
    found = np.append(single, -1)[pd.Index(names.iloc[single]).get_indexer(markers["name"])]
    found[markers["name"].duplicated(keep=False)] = -1
    is_named, is_reversed, clashes = _compare_alleles(markers, new.markers.iloc[found], found >= 0)
    counts = tally(new)[found]
    reasons = {
        "absent or named twice": found < 0,
        "with other alleles": clashes,
        "with no calls": (found >= 0) & ~clashes & ~counts.any(axis=1),
    }
    used = ~np.any(list(reasons.values()), axis=0)
    _account_for(reasons, markers["name"], name, notes)
    if (new.most_copies, most_copies) == (2, 1) or (
        new.most_copies == 1 < most_copies and used.sum() >= 100
    ):
        raise InputError(
            f"Of {name} and the genotypes of the fit, one is coded 0 and 1 and the other is not. "
            "Code them alike."
        )
    if swapped := np.count_nonzero(is_reversed & used):
        notes.append(f"Markers at which {name} counts the other allele, reversed: {swapped:,}.")
    if (bare := used & ~is_named).any():
        frequency = markers["frequency"].to_numpy()[bare] * 2 / most_copies
        odds = _odds_of_reversal(counts[bare], frequency, most_copies)
        is_reversed[bare] = _taken_as_reversed(odds)
        notes += _describe_reversals(odds, list(markers["name"][bare]), len(markers), name)
    packed, count = new.packed[found], len(new.ids)
    for part in slices(len(packed), _BLOCK_CALLS // count):
        calls = unpack(packed[part], count)
        calls = np.where(is_reversed[part, None] & (calls != MISSING), most_copies - calls, calls)
        calls[~used[part]] = MISSING
        packed[part] = pack(calls)
    return replace(new, markers=markers, packed=packed, most_copies=most_copies)


def _compare_alleles(
    old: pd.DataFrame, new: pd.DataFrame, is_found: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where names settle which allele is counted, where it is the other, and where they clash."""
    ours, theirs = (
        np.array([x[role].str.upper() for role in ("counted", "other")], object) for x in (old, new)
    )
    turned = np.array(
        [[allele.translate(_COMPLEMENTS) for allele in row] for row in theirs], object
    )
    is_named = is_found & (ours != "").all(axis=0) & (theirs != "").any(axis=0)
    same, swapped, same_turned, swapped_turned = (
        is_named & ((alleles == order) | (alleles == "")).all(axis=0)
        for alleles in (theirs, turned)
        for order in (ours, ours[::-1])
    )
    direct, by_complement = same | swapped, same_turned | swapped_turned
    clashes = is_named & ~direct & ~by_complement
    if (by_complement & ~direct).any():  # strands differ, so A/T and C/G could be either way
        is_named &= ~(direct & by_complement)
    return is_named, is_named & np.where(direct, swapped, swapped_turned), clashes


def _account_for(
    reasons: dict[str, np.ndarray], markers: pd.Series, name: str, notes: list[str]
) -> None:
    lost = ", ".join(
        f"{own.sum():,} {reason} (such as {markers[own].iloc[0]})"
        for reason, own in reasons.items()
        if own.any()
    )
    if sum(own.sum() for own in reasons.values()) > MOST_ABSENT * len(markers):
        raise InputError(
            f"{name} lacks more than {MOST_ABSENT:.0%} of the result's {len(markers):,} markers: "
            f"{lost}. Name the markers and alleles alike, impute them, or fit the shared ones."
        )
    if lost:
        notes.append(f"Of the result's {len(markers):,} markers, taken as their mean: {lost}.")


def _odds_of_reversal(counts: np.ndarray, frequency: np.ndarray, most_copies: int) -> np.ndarray:
    """Log odds by marker. Frequencies drift as in Balding and Nichols' model, or are reversed.

    The amount of drift and the share of reversed markers are those that fit all markers best.
    """
    copies = counts @ [0, 1, 2]
    others = most_copies * counts.sum(axis=1) - copies
    bound = np.log(10 * len(counts))
    best, best_plain, odds = -np.inf, -np.inf, np.zeros(0)
    for drift in _DRIFTS:
        a, b = frequency * (1 / drift - 1), (1 - frequency) * (1 / drift - 1)
        plain = betaln(a + copies, b + others) - betaln(a, b)
        ratio = betaln(b + copies, a + others) - betaln(a, b) - plain
        best_plain = max(best_plain, plain.sum())
        for prior in np.linspace(-bound, bound, 25):
            fit = (plain + np.logaddexp(0, prior + ratio) - np.logaddexp(0, prior)).sum()
            if fit > best:
                best, odds = fit, prior + ratio
    return odds if best > best_plain + _DECISIVE else np.full(len(counts), -np.inf)


def _taken_as_reversed(odds: np.ndarray) -> np.ndarray:
    """A marker goes with the majority unless it evidently differs."""
    return odds > (-_EVIDENT if np.median(odds) > 0 else _EVIDENT)


def _describe_reversals(odds: np.ndarray, names: list[str], markers: int, name: str) -> list[str]:
    evident = _taken_as_reversed(odds)
    hidden = expit(np.where(evident, -odds, odds)).sum()
    way_out = "Count the same alleles as in the fit, or name them in both, as PLINK and VCF do."
    if hidden > 0.05 * markers:
        raise InputError(
            f"By its frequencies {name} counts the other allele at about "
            f"{expit(odds).sum():,.0f} markers, and they do not show at which. {way_out}"
        )
    if not evident.any() and hidden < 1:
        return [f"Markers whose alleles are not named, taken as counted alike: {len(odds):,}."]
    shown = f" ({listing([names[k] for k in np.flatnonzero(evident)])})" if evident.any() else ""
    return [
        f"Markers whose frequencies show that {name} counts the other allele, reversed: "
        f"{evident.sum():,}{shown}. About {hidden:,.0f} may still be the wrong way round. "
        f"{way_out}"
    ]
