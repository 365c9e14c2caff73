"""A subset problem, with the fixed columns projected out and the rest scaled to unit length."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gamete.core.errors import InputError, require_range
from gamete.inference.subsets.projection import ROUNDING, fixed_basis, needed_columns, project
from gamete.inference.subsets.scores import Score, bic_delta, default_cap

# A candidate column is redundant if others leave less of it than this many rows' worth. BIC takes
# every column to be informative, and would let in near copies with huge, opposite effects.
LEAST_ROWS = 0.1
CACHED_COLUMNS = 4096  # whose cross-products are kept: 134 MB
LEAST_FREEDOM = 3  # with fewer, an effect has no posterior variance
LARGEST_CAP = 2000


class Design(NamedTuple):
    """What kernels need to weigh a subset. Term t owns columns `starts[t]` to `starts[t + 1]`."""

    starts: np.ndarray
    log_priors: np.ndarray  # [term]
    log_sizes: np.ndarray  # [number of terms]: the rest of a subset's log prior
    margin_starts: np.ndarray  # a term needs `margins[margin_starts[t] : margin_starts[t + 1]]`
    margins: np.ndarray
    offsets: np.ndarray  # [term]: what its prior mean adds to the residual sum of squares
    response: np.ndarray  # [column]: the product with y
    squares: np.ndarray  # [column]: 1 plus its prior precision, or 0 if it has nothing left
    slots: np.ndarray  # [column]: its place in `gram`, or -1
    gram: np.ndarray  # for the diagonal, see `squares`
    vectors: np.ndarray  # [column, row], float32; no rows if `gram` has every column
    tolerance: float  # the least share of a column's sum of squares that others may leave
    score: Score
    cap: int
    most_columns: int


class Units(NamedTuple):
    """The way back to the original columns. The fixed ones are Q R, with Q orthonormal."""

    rows: int
    freedom: float  # of the variance's posterior, given the empty subset
    spent: int  # of that freedom, by each column
    starts: np.ndarray  # as in `Design`, of the terms as given
    places: np.ndarray  # [column]: its place in its term as given
    lengths: np.ndarray  # [column], before scaling
    loadings: np.ndarray  # [column, fixed]: the products with Q
    y_length: float
    y_loadings: np.ndarray
    spreads: np.ndarray  # [fixed]: the sd of each direction's coefficient, over the residual sd
    fixed_factor: np.ndarray  # R transposed


class Models(NamedTuple):
    """Best first."""

    terms: np.ndarray  # [model, place], ascending and then -1
    log_weight: np.ndarray
    probability: np.ndarray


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
        return spans(self.design.starts, terms)

    def products(self) -> np.ndarray:
        """Of every column with every other, prior precisions included, if they are all cached."""
        products = self.design.gram.copy()
        np.fill_diagonal(products, self.design.squares)
        return products

    def margins_of(self, term: int) -> np.ndarray:
        starts = self.design.margin_starts
        return self.design.margins[starts[term] : starts[term + 1]]

    def changed(self, **design: Any) -> "SubsetProblem":
        return replace(self, design=self.design._replace(**design))

    def caching(self, terms: np.ndarray) -> "SubsetProblem":
        """The same problem, quicker for as many of the first of these terms as there is room."""
        columns = self.columns_of(terms)[:CACHED_COLUMNS]
        slots = np.full_like(self.design.slots, -1)
        slots[columns] = np.arange(len(columns))
        vectors = self.design.vectors[columns].astype(float)
        return self.changed(slots=slots, gram=vectors @ vectors.T)

    def sharpened(self, power: float) -> "SubsetProblem":
        """The problem whose weights are these raised to a positive power."""
        return self.changed(
            score=Score(*(power * part for part in self.design.score)),
            log_priors=power * self.design.log_priors,
            log_sizes=power * self.design.log_sizes,
        )


def spans(starts: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """The columns of these terms, one term after another."""
    widths = starts[terms + 1] - starts[terms]
    return np.repeat(starts[terms] - (np.cumsum(widths) - widths), widths) + np.arange(widths.sum())


def subset_problem(
    y: np.ndarray,
    fixed: np.ndarray,
    candidates: np.ndarray,
    widths: np.ndarray | None = None,
    *,
    delta: float = 1.0,
    log_priors: np.ndarray | None = None,
    cap: int | None = None,
    most_columns: int | None = None,
    tolerance: float | None = None,
) -> SubsetProblem:
    """Regress `y` on `fixed` [row, column], the intercept first, and a subset of terms.

    The terms are runs of `widths` columns (by default one) of `candidates` [row, column], which
    may have any real type and memory order. A term adds its `log_priors` to a subset's log weight.
    A column that follows from the fixed ones and those before it in its term has no effect and no
    penalty. Any other redundant column makes a subset impossible. Subsets are weighed by
    BIC-delta, which the defaults of the limits suit; `priors.py` has the other scores.
    """
    rows, count = candidates.shape
    widths = np.ones(count, np.int64) if widths is None else np.asarray(widths, np.int64)
    log_priors = np.zeros(len(widths)) if log_priors is None else np.array(log_priors, float)
    _check(y, fixed, candidates, widths, log_priors)
    basis, triangle = fixed_basis(fixed)
    (unit_y,), (y_length,), (y_loadings,) = project(y[:, None], basis, np.float64)
    if not y_length:
        raise InputError("The response is constant, or the covariates explain all of it.")
    small, tolerance = count <= CACHED_COLUMNS, tolerance or max(LEAST_ROWS / rows, ROUNDING)
    vectors, lengths, loadings = project(
        candidates, basis, np.float64 if small else np.float32, tolerance
    )
    given_starts = np.append(0, np.cumsum(widths))
    starts = given_starts[:-1]
    places = np.arange(count) - np.repeat(starts, widths)
    if not (kept := needed_columns(vectors, starts, widths, tolerance)).all():
        vectors, lengths, loadings, places = (x[kept] for x in (vectors, lengths, loadings, places))
        widths, count = np.add.reduceat(kept, starts, dtype=np.int64), len(vectors)

    freedom = rows - fixed.shape[1]
    cap = default_cap(freedom, widths) if cap is None else cap
    require_range("The most terms in a model", cap, 1, LARGEST_CAP)
    most_columns = most_columns or freedom - LEAST_FREEDOM
    cap = int(min(cap, len(widths), most_columns))
    design = Design(
        starts=np.append(0, np.cumsum(widths)),
        log_priors=log_priors,
        log_sizes=np.zeros(len(widths) + 1),
        margin_starts=np.zeros(len(widths) + 1, np.int64),
        margins=np.zeros(0, np.int64),
        offsets=np.zeros(len(widths)),
        response=np.einsum("ij,j->i", vectors, unit_y, dtype=float),
        squares=np.einsum("ij,ij->i", vectors, vectors, dtype=float),
        slots=np.arange(count) if small else np.full(count, -1),
        gram=vectors @ vectors.T if small else np.zeros((0, 0)),
        vectors=np.zeros((count, 0), np.float32) if small else vectors,
        tolerance=tolerance,
        score=bic_delta(rows, delta),
        cap=cap,
        most_columns=int(min(np.sort(widths)[-cap:].sum(), most_columns)),
    )
    units = Units(
        rows=rows,
        freedom=float(freedom),
        spent=1,
        starts=given_starts,
        places=places,
        lengths=lengths,
        loadings=loadings,
        y_length=float(y_length),
        y_loadings=y_loadings,
        spreads=np.ones(len(triangle)),
        fixed_factor=triangle.T.copy(),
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
    if rows <= (too_few := fixed.shape[1] + LEAST_FREEDOM):
        raise InputError(f"Choosing terms needs at least {too_few + 1} rows; there are {rows}.")
