"""Selective genotyping: groups that were typed alike, and whether a trait chose them."""

import numpy as np
import pandas as pd

from gamete.genetics.cross import Cross
from gamete.genetics.designs import MISSING

_SMALLEST_STRATUM = 10
_WIDE_GAP, _NARROW_GAP = 0.2, 0.02  # between the shares of markers typed in two strata
_TWO_MODES = 0.85  # of the variance; splitting one bell explains 0.64
_BEYOND_DOUBT = 12  # a chi-square


def typing_strata(cross: Cross) -> np.ndarray:
    """A label for each individual: those typed at very different shares of markers are apart."""
    typed = np.mean([(c.calls != MISSING).mean(axis=0) for c in cross.chromosomes], axis=0)
    return np.digitize(typed, _find_cuts(np.sort(typed)), right=True)


def _find_cuts(shares: np.ndarray) -> list[float]:
    below = np.flatnonzero(np.diff(shares) > 0) + 1
    below = below[(below >= _SMALLEST_STRATUM) & (below <= len(shares) - _SMALLEST_STRATUM)]
    if not len(below):
        return []
    sums, above = np.cumsum(shares)[below - 1], len(shares) - below
    gaps = (shares.sum() - sums) / above - sums / below
    explained = gaps**2 * below * above / len(shares) ** 2 / shares.var()
    best = explained.argmax()
    if gaps[best] < (_NARROW_GAP if explained[best] > _TWO_MODES else _WIDE_GAP):
        return []
    low, high = np.split(shares, [below[best]])
    return [*_find_cuts(low), low[-1], *_find_cuts(high)]


def is_selective(typing: np.ndarray, values: np.ndarray) -> bool:
    """Whether the typing strata differ beyond doubt in how extreme this trait is."""
    seen = ~np.isnan(values)
    ranks = pd.Series(values[seen]).rank()
    extremity = (ranks - ranks.mean()).abs()
    between = extremity.groupby(typing[seen]).transform("mean").var()
    return bool(seen.sum() * between > (_BEYOND_DOUBT + 2 * typing.max()) * extremity.var() > 0)
