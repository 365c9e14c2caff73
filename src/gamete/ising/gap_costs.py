"""What summing out missing values adds to an exact fit, in seconds on a nominal core."""

import numpy as np

from gamete.ising.patterns import MISSING
from gamete.ising.tree.planning import TreePlan

# Each over a whole fit.
_FILLING_SECONDS, _PRODUCT_SECONDS, _COVARIANCE_SECONDS = 4e-7, 3e-8, 5e-7
_TRIED_ROWS = 16


def table_gap_seconds(rows: np.ndarray) -> float:
    """A row with g gaps has 2^g fillings."""
    return _FILLING_SECONDS * float(np.exp2((rows == MISSING).sum(axis=1)).sum())


def tree_gap_seconds(plan: TreePlan, rows: np.ndarray) -> float:
    """From the pieces of a few rows, each the middle one of a band of rows with about as many gaps.

    The bands narrow towards the most gaps, where the cost lies.
    """
    if not len(rows):
        return 0.0
    from gamete.ising.tree.pieces import find_pieces

    ranked = np.argsort(-(rows == MISSING).sum(axis=1), kind="stable")
    ends = np.unique(np.geomspace(1, len(rows), _TRIED_ROWS).round().astype(int))
    seconds = 0.0
    for band in np.split(ranked, ends[:-1]):
        for pieces in find_pieces(plan, rows[band[[len(band) // 2]]]):
            terms, entries = np.bincount(pieces.piece), (2 << pieces.tree.size).sum()
            products = _PRODUCT_SECONDS * entries * terms.max()
            seconds += len(band) * (products + _COVARIANCE_SECONDS * (terms @ terms))
    return float(seconds)
