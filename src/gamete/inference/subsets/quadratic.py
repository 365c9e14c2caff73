"""A subset problem from a quadratic log likelihood, for models that are not linear regressions."""

import math

import numpy as np

from gamete.inference.subsets.problem import Design, SubsetProblem, Units
from gamete.inference.subsets.scores import Score

# A known variance is the limit of ever more degrees of freedom. With these, a subset that leaves
# a chi-squared of 1,000 unexplained is weighed wrongly by 5e-5, and rounding does about as much.
_FREEDOM = 1e10
_TOLERANCE = 1e-14  # the prior keeps every subset possible


def quadratic_problem(
    curvature: np.ndarray,
    slope: np.ndarray,
    log_priors: np.ndarray,
    log_sizes: np.ndarray,
    cap: int,
) -> SubsetProblem:
    """Each term is one effect, and the log of likelihood times prior is `slope @ b` less half of
    `b @ curvature @ b`. A term's `log_priors` must include minus the log of its prior's sd.
    """
    count, lengths = len(slope), np.sqrt(np.diag(curvature))
    gram, scores = curvature / np.outer(lengths, lengths), slope / lengths
    y_length = math.sqrt(_FREEDOM + scores @ np.linalg.solve(gram, scores))
    design = Design(
        starts=np.arange(count + 1),
        log_priors=log_priors - np.log(lengths),
        log_sizes=log_sizes,
        margin_starts=np.zeros(count + 1, np.int64),
        margins=np.zeros(0, np.int64),
        offsets=np.zeros(count),
        response=scores / y_length,
        squares=np.ones(count),
        slots=np.arange(count),
        gram=gram,
        vectors=np.zeros((count, 0), np.float32),
        tolerance=_TOLERANCE,
        score=Score(_FREEDOM / 2, 0.0, 0.5),
        cap=cap,
        most_columns=cap,
    )
    units = Units(
        rows=1,
        freedom=_FREEDOM,
        spent=0,
        starts=design.starts,
        places=np.zeros(count, np.int64),
        lengths=lengths,
        loadings=np.zeros((count, 0)),
        y_length=y_length,
        y_loadings=np.zeros(0),
        spreads=np.ones(0),
        fixed_factor=np.zeros((0, 0)),
    )
    return SubsetProblem(design, units)
