"""A subset problem, with the fixed columns projected out and the rest scaled to unit length."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gamete.core.errors import InputError, require_range
from gamete.inference.subsets.scores import Score, bic_delta, default_cap

ROUNDING = 1e-8  # of a sum of squares
# A candidate column is redundant if others leave less of it than this many rows' worth. BIC takes
# every column to be informative, and would let in near copies with huge, opposite effects.
LEAST_ROWS = 0.1
CACHED_COLUMNS = 4096  # whose cross-products are kept: 134 MB

_LEAST_FREEDOM = 3  # with fewer, an effect has no posterior variance
_LARGEST_CAP = 2000
_BLOCK_CELLS = 1 << 20


class Design(NamedTuple):
    """What kernels need to weigh a subset. Term t owns columns `starts[t]` to `starts[t + 1]`."""

    starts: np.ndarray
    log_priors: np.ndarray
    response: np.ndarray  # [column]: the product with y
    squares: np.ndarray  # [column]: 1 but for rounding, or 0 if the fixed columns explain it
    slots: np.ndarray  # [column]: its place in `gram`, or -1
    gram: np.ndarray
    vectors: np.ndarray  # [column, row], float32; no rows if `gram` has every column
    tolerance: float  # the least share of a column's sum of squares that others may leave
    score: Score
    cap: int
    most_columns: int


class Units(NamedTuple):
    """The way back to the original columns. The fixed ones are Q R, with Q orthonormal."""

    rows: int
    widest: int  # of the terms as given
    places: np.ndarray  # [column]: its place in its term as given
    lengths: np.ndarray  # [column], before scaling
    loadings: np.ndarray  # [column, fixed]: the products with Q
    y_length: float
    y_loadings: np.ndarray
    fixed_factor: np.ndarray  # R transposed


@dataclass(frozen=True, eq=False)
class SubsetProblem:
    design: Design
    units: Units

    @property
    def cap(self) -> int:
        return self.design.cap

    @cached_property
    def widths(self) -> np.ndarray:
        """By term, without its redundant columns."""
        return np.diff(self.design.starts)

    @property
    def fully_cached(self) -> bool:
        return len(self.design.gram) == len(self.design.slots)

    def columns_of(self, terms: np.ndarray) -> np.ndarray:
        widths = self.widths[terms]
        offsets = self.design.starts[terms] - (np.cumsum(widths) - widths)
        return np.repeat(offsets, widths) + np.arange(widths.sum())

    def caching(self, terms: np.ndarray) -> "SubsetProblem":
        """The same problem, quicker for as many of the first of these terms as there is room."""
        columns = self.columns_of(terms)[:CACHED_COLUMNS]
        slots = np.full_like(self.design.slots, -1)
        slots[columns] = np.arange(len(columns))
        vectors = self.design.vectors[columns].astype(float)
        return replace(self, design=self.design._replace(slots=slots, gram=vectors @ vectors.T))

    def sharpened(self, power: float) -> "SubsetProblem":
        """The problem whose weights are these raised to a positive power."""
        score = Score(*(power * part for part in self.design.score))
        design = self.design._replace(score=score, log_priors=power * self.design.log_priors)
        return replace(self, design=design)


def subset_problem(
    y: np.ndarray,
    fixed: np.ndarray,
    candidates: np.ndarray,
    widths: np.ndarray | None = None,
    *,
    delta: float = 1.0,
    log_priors: np.ndarray | None = None,
    cap: int | None = None,
) -> SubsetProblem:
    """Regress `y` on `fixed` [row, column], the intercept first, and a subset of terms.

    The terms are runs of `widths` columns (by default one) of `candidates` [row, column], which
    may have any real type and memory order. A term adds its `log_priors` to a subset's log weight.
    A column that follows from the fixed ones and those before it in its term has no effect and no
    penalty. Any other redundant column makes a subset impossible.
    """
    rows, count = candidates.shape
    widths = np.ones(count, np.int64) if widths is None else np.asarray(widths, np.int64)
    log_priors = np.zeros(len(widths)) if log_priors is None else np.array(log_priors, float)
    _check(y, fixed, candidates, widths, log_priors)
    basis, triangle = _fixed_basis(fixed)
    (unit_y,), (y_length,), (y_loadings,) = _project(y[:, None], basis, np.float64)
    if not y_length:
        raise InputError("The response is constant, or the covariates explain all of it.")
    small, tolerance = count <= CACHED_COLUMNS, max(LEAST_ROWS / rows, ROUNDING)
    vectors, lengths, loadings = _project(
        candidates, basis, np.float64 if small else np.float32, tolerance
    )
    starts = np.cumsum(widths) - widths
    widest, places = int(widths.max()), np.arange(count) - np.repeat(starts, widths)
    if not (kept := _needed_columns(vectors, starts, widths, tolerance)).all():
        vectors, lengths, loadings, places = (x[kept] for x in (vectors, lengths, loadings, places))
        widths, count = np.add.reduceat(kept, starts, dtype=np.int64), len(vectors)

    freedom = rows - fixed.shape[1]
    cap = default_cap(freedom, widths) if cap is None else cap
    require_range("The most terms in a model", cap, 1, _LARGEST_CAP)
    cap = int(min(cap, len(widths), freedom - _LEAST_FREEDOM))
    design = Design(
        starts=np.append(0, np.cumsum(widths)),
        log_priors=log_priors,
        response=np.einsum("ij,j->i", vectors, unit_y, dtype=float),
        squares=np.einsum("ij,ij->i", vectors, vectors, dtype=float),
        slots=np.arange(count) if small else np.full(count, -1),
        gram=vectors @ vectors.T if small else np.zeros((0, 0)),
        vectors=np.zeros((count, 0), np.float32) if small else vectors,
        tolerance=tolerance,
        score=bic_delta(rows, delta),
        cap=cap,
        most_columns=int(min(np.sort(widths)[-cap:].sum(), freedom - _LEAST_FREEDOM)),
    )
    units = Units(
        rows, widest, places, lengths, loadings, float(y_length), y_loadings, triangle.T.copy()
    )
    return SubsetProblem(design, units)


def _check(
    y: np.ndarray,
    fixed: np.ndarray,
    candidates: np.ndarray,
    widths: np.ndarray,
    log_priors: np.ndarray,
) -> None:
    rows, count = candidates.shape
    if y.shape != (rows,) or len(fixed) != rows:
        raise ValueError("y, fixed and candidates must have the same rows.")
    if widths.sum() != count or (widths < 1).any():
        raise ValueError("widths must be positive and add up to the candidate columns.")
    if log_priors.shape != widths.shape or not (log_priors < np.inf).all():
        raise ValueError("log_priors must hold a number, or -inf, for each term.")
    if not fixed.shape[1] or (fixed[:, 0] != 1).any():
        raise ValueError("The first fixed column must be the intercept, all ones.")
    if not count:
        raise InputError("There are no terms to choose from.")
    if rows <= (too_few := fixed.shape[1] + _LEAST_FREEDOM):
        raise InputError(f"Choosing terms needs at least {too_few + 1} rows; there are {rows}.")


def _fixed_basis(fixed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    basis, triangle = np.linalg.qr(np.asarray(fixed, float))
    _, centred_lengths, _ = _project(fixed, basis[:, :1], np.float64)
    redundant = (centred_lengths == 0) | (np.diag(triangle) ** 2 < ROUNDING * centred_lengths**2)
    if redundant[1:].any():
        raise InputError(
            f"Covariate column {redundant[1:].argmax() + 1} is constant, or follows from those "
            "before it. Leave it out."
        )
    return basis, triangle


def _needed_columns(
    vectors: np.ndarray, starts: np.ndarray, widths: np.ndarray, tolerance: float
) -> np.ndarray:
    """[column]: it adds to those before it in its term, or is the first of a term that is empty."""
    needed = np.ones(len(vectors), bool)
    for width in np.unique(widths[widths > 1]):
        columns = starts[widths == width, None] + np.arange(width)
        step = max(_BLOCK_CELLS // (width * vectors.shape[1]), 1)
        for part in np.split(columns, range(step, len(columns), step)):
            block = vectors[part].astype(float, copy=False)
            left = block @ block.swapaxes(1, 2)  # [term, column, column]
            for k in range(width):
                needed[part[:, k]] = adds = left[:, k, k] >= tolerance
                slopes = left[:, k] / np.where(adds, left[:, k, k], np.inf)[:, None]
                left -= slopes[:, :, None] * left[:, None, k]
            needed[part[:, 0]] |= ~needed[part].any(axis=1)
    return needed


def _project(
    columns: np.ndarray, basis: np.ndarray, dtype: type, tolerance: float = ROUNDING
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Unit residuals [column, row], their lengths and the loadings. Nothing left gives zeros."""
    rows, count = columns.shape
    vectors: np.ndarray = np.empty((count, rows), dtype)
    lengths, loadings = np.empty(count), np.empty((count, basis.shape[1]))
    rounding = 1e-6 if columns.dtype == np.float32 else 1e-13
    step = max(_BLOCK_CELLS // rows, 1)
    for start in range(0, count, step):
        part = slice(start, start + step)
        block = np.array(columns[:, part].T, float, order="C")
        if not np.isfinite(block).all():
            raise ValueError("Missing and infinite values must be dealt with first.")
        means = block.mean(axis=1)
        block -= means[:, None]
        centred = np.einsum("ij,ij->i", block, block)
        loadings[part] = block @ basis
        block -= loadings[part] @ basis.T
        loadings[part, 0] += means * basis[:, 0].sum()
        left = np.einsum("ij,ij->i", block, block)
        varies = (centred > rows * (rounding * means) ** 2) & (left > tolerance * centred)
        lengths[part] = np.sqrt(left) * varies
        vectors[part] = block / np.where(varies, lengths[part], np.inf)[:, None]
    return vectors, lengths, loadings
