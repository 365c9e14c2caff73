"""The least-squares fit of one subset, as a Cholesky factor that terms enter and leave."""

import math
from typing import NamedTuple

import numpy as np

from gamete.core.jit import inner
from gamete.inference.regression import solve_upper
from gamete.inference.subsets.problem import Design
from gamete.inference.subsets.projection import ROUNDING
from gamete.inference.subsets.scores import LEAST_UNEXPLAINED
from gamete.inference.vectors import dot

TERMS, COLUMNS = 0, 1
# For `push`. Plain True and False would each compile a copy of it.
TRUSTED, UNTRIED = np.bool_(True), np.bool_(False)

# Of the limit on variance inflation. A column that gains less is not looked at again.
_NEGLIGIBLE = 0.01


class Fit(NamedTuple):
    """Terms and columns are in order of entry."""

    counts: np.ndarray  # of TERMS and COLUMNS
    terms: np.ndarray
    columns: np.ndarray
    factor: np.ndarray  # lower triangle
    whitened: np.ndarray  # the factor's inverse times the columns' products with y
    scratch: np.ndarray  # [2, column]
    pending: np.ndarray  # scratch too: the columns whose products are not cached


def empty_fit(design: Design) -> Fit:
    size = design.most_columns
    return Fit(
        counts=np.zeros(2, np.int64),
        terms=np.zeros(design.cap, np.int64),
        columns=np.zeros(size, np.int64),
        factor=np.zeros((size, size)),
        whitened=np.zeros(size),
        scratch=np.zeros((2, size)),
        pending=np.zeros(size, np.int64),
    )


@inner
def _solve_lower(factor: np.ndarray, vector: np.ndarray, size: int) -> None:
    """`regression.solve_lower` four rows at a time, as each row must wait for the one before."""
    for block in range(size >> 2):
        i = 4 * block
        p, q, r, s = factor[i], factor[i + 1], factor[i + 2], factor[i + 3]
        a, b, c, d = vector[i], vector[i + 1], vector[i + 2], vector[i + 3]
        for k in range(i):
            x = vector[k]
            a, b, c, d = a - p[k] * x, b - q[k] * x, c - r[k] * x, d - s[k] * x
        a /= p[i]
        b = (b - q[i] * a) / q[i + 1]
        c = (c - r[i] * a - r[i + 1] * b) / r[i + 2]
        d = (d - s[i] * a - s[i + 1] * b - s[i + 2] * c) / s[i + 3]
        vector[i], vector[i + 1], vector[i + 2], vector[i + 3] = a, b, c, d
    for i in range(size & ~3, size):
        a = vector[i]
        for k in range(i):
            a -= factor[i, k] * vector[k]
        vector[i] = a / factor[i, i]


@inner
def _fill_products(design: Design, fit: Fit, size: int) -> None:
    """Start row `size` of the factor as the products of its column with those before it."""
    columns, pending, row, count = fit.columns, fit.pending, fit.factor[size], 0
    slot = design.slots[columns[size]]
    for i in range(size):
        other = design.slots[columns[i]]
        if slot >= 0 and other >= 0:
            row[i] = design.gram[slot, other]
        else:
            pending[count] = i
            count += 1
    vectors, new, last = design.vectors, design.vectors[columns[size]], count - 1
    for first in range(0, count, 4):  # which share the reading of the new column
        i, j = pending[first], pending[min(first + 1, last)]
        k, m = pending[min(first + 2, last)], pending[min(first + 3, last)]
        p, q, r, s = (
            vectors[columns[i]],
            vectors[columns[j]],
            vectors[columns[k]],
            vectors[columns[m]],
        )
        a = b = c = d = 0.0
        for n in range(len(new)):
            x = np.float64(new[n])
            a, b, c, d = a + x * p[n], b + x * q[n], c + x * r[n], d + x * s[n]
        row[i], row[j], row[k], row[m] = a, b, c, d


@inner
def _extend(design: Design, fit: Fit, size: int) -> float:
    """Turn row `size` from products into factor. Returns what its column adds to the others."""
    column, row = fit.columns[size], fit.factor[size]
    square, response = design.squares[column], design.response[column]
    _solve_lower(fit.factor, row, size)
    for i in range(size):
        square -= row[i] * row[i]
        response -= row[i] * fit.whitened[i]
    row[size] = math.sqrt(max(square, ROUNDING * ROUNDING))
    fit.whitened[size] = response / row[size]
    return square


@inner
def push(design: Design, fit: Fit, term: int, trusted: np.bool_) -> bool:
    """Add a term, unless it has no room or one of its columns adds too little.

    A `trusted` term has been in this subset before, and rounding must not keep it out.
    """
    start, stop, size = design.starts[term], design.starts[term + 1], fit.counts[COLUMNS]
    if fit.counts[TERMS] == design.cap or size + stop - start > design.most_columns:
        return False
    for column in range(start, stop):
        fit.columns[size] = column
        _fill_products(design, fit, size)
        square = _extend(design, fit, size)
        if not trusted and square < design.tolerance:
            return False
        size += 1
    fit.terms[fit.counts[TERMS]] = term
    fit.counts[TERMS] += 1
    fit.counts[COLUMNS] = size
    return True


@inner
def is_distinct(design: Design, fit: Fit, first: int) -> bool:
    """Whether each column still adds enough to all others, now that rows from `first` are in.

    `push` judges only the newcomer, which would let the order of entry decide what is possible.
    A column adds the reciprocal of the sum of squares of its column in the factor's inverse.
    """
    size, across, down = fit.counts[COLUMNS], fit.scratch[0], fit.scratch[1]
    for row in range(first, size):
        _set_unit(across, row)
        solve_upper(fit.factor, across, row + 1)
        for i in range(row + 1):
            if across[i] * across[i] * design.tolerance > _NEGLIGIBLE:
                _set_unit(down, i)
                _solve_lower(fit.factor, down, size)
                if dot(down, down) * design.tolerance > 1:
                    return False
    return True


@inner
def _set_unit(vector: np.ndarray, place: int) -> None:
    for i in range(len(vector)):
        vector[i] = i == place


@inner
def pop(design: Design, fit: Fit) -> None:
    """Take out the term that entered last."""
    fit.counts[TERMS] -= 1
    term = fit.terms[fit.counts[TERMS]]
    fit.counts[COLUMNS] -= design.starts[term + 1] - design.starts[term]


@inner
def remove(design: Design, fit: Fit, term: int) -> None:
    _strike(fit.terms, fit.counts[TERMS], term)
    fit.counts[TERMS] -= 1
    # From the last, so that no row is rotated only to be struck.
    for column in range(design.starts[term + 1] - 1, design.starts[term] - 1, -1):
        row = _strike(fit.columns, fit.counts[COLUMNS], column)
        fit.counts[COLUMNS] -= 1
        _remove_row(fit.factor, fit.whitened, row, fit.counts[COLUMNS])


@inner
def _strike(values: np.ndarray, count: int, value: int) -> int:
    """Close up a list over one of its values, and return where that was."""
    place = 0
    while values[place] != value:
        place += 1
    for i in range(place, count - 1):
        values[i] = values[i + 1]
    return place


@inner
def _remove_row(factor: np.ndarray, whitened: np.ndarray, row: int, size: int) -> None:
    """The rows below move up, and plane rotations clear what then lies above the diagonal."""
    for i in range(row, size):
        upper, lower = factor[i], factor[i + 1]
        for k in range(i + 2):
            upper[k] = lower[k]
    for i in range(row, size):
        a, b = factor[i, i], factor[i, i + 1]
        scale = 1 / math.sqrt(a * a + b * b)
        cosine, sine = a * scale, b * scale
        for k in range(i, size):
            a, b = factor[k, i], factor[k, i + 1]
            factor[k, i], factor[k, i + 1] = cosine * a + sine * b, cosine * b - sine * a
        a, b = whitened[i], whitened[i + 1]
        whitened[i], whitened[i + 1] = cosine * a + sine * b, cosine * b - sine * a


@inner
def unexplained(design: Design, fit: Fit) -> float:
    share = 1.0
    for i in range(fit.counts[TERMS]):
        share += design.offsets[fit.terms[i]]
    for i in range(fit.counts[COLUMNS]):
        share -= fit.whitened[i] * fit.whitened[i]
    return max(share, LEAST_UNEXPLAINED)


@inner
def log_weight(design: Design, fit: Fit) -> float:
    score, size = design.score, fit.counts[COLUMNS]
    total = design.log_sizes[fit.counts[TERMS]] - score.penalty * size
    for i in range(fit.counts[TERMS]):
        total += design.log_priors[fit.terms[i]]
    if score.volume:
        for first in range(0, size, 16):  # a log for each column would take most of the time
            product = 1.0
            for i in range(first, min(first + 16, size)):
                product *= fit.factor[i, i]
            total -= 2 * score.volume * math.log(product)
    return total - score.power * math.log(unexplained(design, fit))
