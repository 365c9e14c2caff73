"""DIC, WAIC and leave-one-out for the average over models."""

from typing import TYPE_CHECKING

import numpy as np

from gamete.core.errors import InputError
from gamete.core.result import Result
from gamete.selection.prediction import MOST_DRAWS, thinned_draws
from gamete.selection.regression import Regression, with_intercept

if TYPE_CHECKING:
    from gamete.inference.assessment import Assessment

_MOST_ROWS = 50_000
_MOST_CELLS = 20_000_000  # draws by rows


def require_assessable(regression: Regression) -> None:
    if (rows := len(regression.matrix.rows)) > _MOST_ROWS:
        raise InputError(f"--criteria takes up to {_MOST_ROWS:,} rows, not {rows:,}. Leave it out.")


def assess_average(result: Result, regression: Regression) -> "Assessment":
    """There is no BIC, as the average has no one maximum or number of parameters."""
    from gamete.inference.assessment import assess_fit  # which loads SciPy

    y, x = regression.matrix.response, with_intercept(regression.matrix, regression.kept).T

    def log_densities(beta: np.ndarray, variance: np.ndarray) -> np.ndarray:
        return -((y - beta @ x) ** 2 / variance + np.log(2 * np.pi * variance)) / 2

    beta, variances = thinned_draws(result, min(MOST_DRAWS, _MOST_CELLS // len(y)))
    pointwise = log_densities(beta, variances.reshape(-1, 1)).reshape(*variances.shape, -1)
    mean = result.tables["coefficients"]["mean"].to_numpy()
    at_mean = log_densities(mean, result.summary["parameters"]["sigma2"]["mean"]).sum()
    return assess_fit(
        y,
        pointwise.sum(axis=2),
        at_mean=float(at_mean),
        at_maximum=None,
        parameters=len(x) + 1,
        pointwise=pointwise,
    )
