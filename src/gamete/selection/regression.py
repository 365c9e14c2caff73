"""From a table and a formula to the columns that are always in, and the terms to choose from."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gamete.core.errors import InputError
from gamete.formats.data_table import DataTable
from gamete.formats.formula import Formula, Term, parse_formula, term_name
from gamete.formats.model_matrix import INTERCEPT, ModelMatrix, build_matrix, describe_missing
from gamete.inference.subsets.problem import LEAST_FREEDOM
from gamete.inference.subsets.projection import ROUNDING, fixed_basis, needed_columns, project
from gamete.selection.basis import TOLERANCE, Block, reshape_term

MOST_TERM_COLUMNS = 500
MOST_FIXED_COLUMNS = 2000
_LARGEST = 1e60  # beyond this, or its reciprocal, a coefficient's variance may overflow


class Regression(NamedTuple):
    """The columns are the intercept, those of `always`, then those of `terms`."""

    formula: Formula
    matrix: ModelMatrix  # as the formula gives it, redundant columns included
    names: list[str]  # [column]
    owners: list[str]  # [column]: its term
    kept: np.ndarray  # [column after the intercept]: its place in `matrix`
    always: list[str]
    terms: list[str]
    widths: np.ndarray  # [term]
    margins: list[list[int]]  # [term]
    blocks: list[Block]  # with columns counted from the first term's
    left_out: dict[str, str]  # terms and columns, and why

    @property
    def fixed(self) -> int:
        return len(self.names) - int(self.widths.sum())


def set_up(data: DataTable, text: str, always: Sequence[str]) -> Regression:
    formula = parse_formula(text, data, always)
    if not formula.has_intercept:
        raise InputError("The intercept is in every model. Remove the - 1 or + 0 from the formula.")
    # A term that is always in brings its margins.
    pinned = {part for term in formula.also for part in _parts(term)} | set(formula.also)
    listed = sorted(
        dict.fromkeys(formula.terms + formula.also), key=lambda x: (x not in pinned, len(x))
    )
    count = sum(term in pinned for term in listed)
    matrix = build_matrix(formula, listed, data)
    starts, labels = np.cumsum([0, *matrix.widths]), [term_name(term) for term in listed]
    _check_size(data, matrix, labels, count)
    varies = _varying(data, formula, matrix)

    kept = _needed_fixed(matrix.columns[: starts[count]]).tolist()
    if len(matrix.rows) <= (too_few := 1 + len(kept) + LEAST_FREEDOM):
        raise InputError(
            f"{data.name} has {len(matrix.rows)} complete rows, and choosing terms needs at least "
            f"{too_few + 1}. {describe_missing(matrix.missing) if matrix.missing else 'Add more.'}"
        )
    basis, _ = fixed_basis(with_intercept(matrix, kept))
    if not project(matrix.response[:, None], basis, np.float64)[1]:
        why = "follows from the terms of --always" if kept else "is constant"
        raise InputError(f"{data.name}: the response {formula.response} {why}. Name another.")
    usable = varies
    if kept:
        usable = varies & (project(matrix.columns.T, basis, np.float32, TOLERANCE)[1] > 0)

    chosen: dict[Term, int] = {}
    own_columns: list[np.ndarray] = []
    firsts, margins, blocks = [0], [], []
    for place, term in enumerate(listed[count:], count):
        own = starts[place] + np.flatnonzero(usable[starts[place] : starts[place + 1]])
        needed = [chosen[part] for part in _parts(term) if part in chosen]
        if len(own) and (needed or len(own) > 1):
            before = [column for margin in needed for column in own_columns[margin]]
            adds, weights = reshape_term(matrix.columns[before], matrix.columns[own], basis)
            if len(own := own[adds]):
                sources = [k for m in needed for k in range(firsts[m], firsts[m + 1])]
                targets = firsts[-1] + np.arange(len(own))
                blocks.append(Block(np.array([*sources, *targets]), targets, weights))
        if len(own):
            chosen[term] = len(chosen)
            own_columns.append(own)
            firsts.append(firsts[-1] + len(own))
            margins.append(needed)

    columns = np.concatenate([np.array(kept, int), *own_columns])
    left_out = _explain_gaps(matrix, labels, columns, varies, usable)
    if not chosen:
        reasons = [f"{name} is {why}. " for name, why in (formula.skipped | left_out).items()]
        raise InputError(
            f"{data.name}: there are no terms to choose from. {''.join(reasons[:5])}"
            "Put a column that varies in --formula, and not in --always."
        )
    owners = np.repeat(np.array(labels, object), matrix.widths)
    return Regression(
        formula=formula,
        matrix=matrix,
        names=[INTERCEPT, *(matrix.names[column] for column in columns)],
        owners=[INTERCEPT, *owners[columns]],
        kept=columns,
        always=list(dict.fromkeys(owners[kept])),
        terms=[term_name(term) for term in chosen],
        widths=np.diff(firsts),
        margins=margins,
        blocks=blocks,
        left_out=left_out,
    )


def with_intercept(matrix: ModelMatrix, kept: Sequence[int] | np.ndarray) -> np.ndarray:
    """These columns as [row, column], after one of ones."""
    return np.vstack([np.ones(len(matrix.rows)), matrix.columns[kept]]).T


def _parts(term: Term) -> list[Term]:
    return [part for size in range(1, len(term)) for part in itertools.combinations(term, size)]


def _check_size(data: DataTable, matrix: ModelMatrix, labels: list[str], always: int) -> None:
    if (fixed := sum(matrix.widths[:always])) > MOST_FIXED_COLUMNS:
        raise InputError(
            f"The terms of --always have {fixed:,} columns, past the limit of "
            f"{MOST_FIXED_COLUMNS:,}. Name fewer, or merge levels."
        )
    for label, width in zip(labels[always:], matrix.widths[always:], strict=True):
        if width > MOST_TERM_COLUMNS:
            raise InputError(
                f"{data.name}: the term {label} has {width:,} columns, past the limit of "
                f"{MOST_TERM_COLUMNS}. Merge levels, put it in --always, or leave it out."
            )


def _varying(data: DataTable, formula: Formula, matrix: ModelMatrix) -> np.ndarray:
    """Which columns vary by more than rounding."""
    low, high = (
        np.append(end(matrix.columns, axis=1), end(matrix.response)) for end in (np.min, np.max)
    )
    sizes = np.maximum(-low, high)
    if (unfit := ~(sizes < _LARGEST) | ((sizes > 0) & (sizes < 1 / _LARGEST))).any():
        name = [*matrix.names, formula.response][unfit.argmax()]
        raise InputError(
            f"{data.name}: {name} reaches {sizes[unfit.argmax()]:.3g}, outside the limits of "
            f"{1 / _LARGEST:g} to {_LARGEST:g}. Change its unit."
        )
    return (high - low > 1e-12 * sizes)[:-1]


def _needed_fixed(columns: np.ndarray) -> np.ndarray:
    count, rows = columns.shape
    vectors, lengths, _ = project(columns.T, np.full((rows, 1), rows**-0.5), np.float64)
    adds = needed_columns(vectors, np.array([0]), np.array([count]), 2 * ROUNDING)
    return np.flatnonzero(adds & (lengths > 0))


def _explain_gaps(
    matrix: ModelMatrix, labels: list[str], kept: np.ndarray, varies: np.ndarray, usable: np.ndarray
) -> dict[str, str]:
    """By term if all its columns are gone, and otherwise by column."""
    gone, reasons = np.ones(len(varies), bool), {}
    gone[kept] = False
    for label, stop, width in zip(labels, np.cumsum(matrix.widths), matrix.widths, strict=True):
        lost = stop - width + np.flatnonzero(gone[stop - width : stop])
        named = {label: lost} if len(lost) == width else {matrix.names[k]: k for k in lost}
        for name, columns in named.items():
            partner = "its term or margins" if usable[columns].any() else "the terms of --always"
            reasons[name] = f"collinear with {partner}" if varies[columns].any() else "constant"
    return reasons
