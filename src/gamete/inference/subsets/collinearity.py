"""Which of a problem's columns follow from others, for naming them."""

import numpy as np

from gamete.inference.subsets.problem import SubsetProblem
from gamete.inference.subsets.projection import ROUNDING

_JITTER = 1e-11  # lets a singular matrix be factorised, with a pivot near this for each dependence
_LEAST_PART = 1e-4  # of the largest, for a column to count in a dependence
_SUSPECT_INFLATION = 1e6  # far short of any tolerance, as the jitter lowers it
_COPY_GAP = 1e-6


def find_collinear(problem: SubsetProblem, most: int) -> list[list[int]]:
    """Sets of terms whose columns are dependent, from a problem that has no prior on effects yet.

    With more columns than rows any column follows from enough others, so only copies are found.
    """
    design = problem.design
    if not problem.fully_cached or len(design.gram) > problem.units.freedom:
        groups = _copies(problem)[:most]
    else:
        gram = design.gram + _JITTER * np.eye(len(design.gram))
        pivots = np.diag(np.linalg.cholesky(gram)) ** 2
        free, groups = np.flatnonzero(pivots >= ROUNDING), []
        if len(dependent := np.flatnonzero(pivots < ROUNDING)[:most]):
            parts = np.abs(np.linalg.solve(gram[np.ix_(free, free)], gram[np.ix_(free, dependent)]))
            counted = (parts > _LEAST_PART * parts.max(axis=0)).T
            groups = [np.append(free[x], own) for x, own in zip(counted, dependent, strict=True)]
    owners = np.repeat(np.arange(len(problem.widths)), problem.widths)
    return [
        list(terms) for terms in dict.fromkeys(tuple(np.unique(owners[x]).tolist()) for x in groups)
    ]


def suspect_columns(problem: SubsetProblem) -> np.ndarray:
    """Those that all the others together nearly explain. No subset can explain any of the rest."""
    products = problem.products()
    inflation = np.diag(np.linalg.inv(products + _JITTER * np.eye(len(products))))
    return np.flatnonzero(inflation > _SUSPECT_INFLATION)


def _copies(problem: SubsetProblem) -> list[np.ndarray]:
    """Copies, up to sign, have the same products with a few random vectors."""
    design, rng = problem.design, np.random.default_rng(0)
    columns = design.gram if problem.fully_cached else design.vectors
    marks = np.abs(np.einsum("ij,kj->ki", columns, rng.normal(size=(4, columns.shape[1]))))
    order = np.argsort(marks[0], kind="stable")
    apart = (np.abs(np.diff(marks[:, order])) > _COPY_GAP).any(axis=0)
    groups = (np.sort(run) for run in np.split(order, np.flatnonzero(apart) + 1) if len(run) > 1)
    return sorted(groups, key=lambda group: group[0])
