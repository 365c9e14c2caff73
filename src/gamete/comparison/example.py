"""Polynomials fitted to a simulated straight line, under a prior that makes every answer exact."""

import math

import numpy as np

from gamete.core.result import Draws, Provenance, Result
from gamete.inference.assessment import assess_fit
from gamete.inference.diagnostics import summarise

# The variance is inverse gamma, and each coefficient is normal about 0 with SPREAD times that.
SHAPE, SCALE, SPREAD = 3.0, 2.0, 4.0

_NAMES = ("constant", "line", "quadratic")
_COEFFICIENTS = ("intercept", "slope", "curvature")
_DATA_SEED = 1
_OBSERVATIONS = 60
_CHAINS = 4


class PolynomialFit(Result):
    kind = "polynomial"


def fit_example(seed: int) -> dict[str, Result]:
    """The truth is the line 1 + 0.8 x, with residual sd 1."""
    x = np.linspace(-1, 1, _OBSERVATIONS)
    y = 1 + 0.8 * x + np.random.default_rng(_DATA_SEED).standard_normal(len(x))
    rng = np.random.default_rng(seed)
    return {name: fit_polynomial(x, y, degree, rng) for degree, name in enumerate(_NAMES)}


def fit_polynomial(
    x: np.ndarray, y: np.ndarray, degree: int, rng: np.random.Generator, draws: int = 1000
) -> Result:
    """The exact marginal likelihood, and all else from independent draws of the posterior."""
    design = np.vander(x, degree + 1, increasing=True)
    count, size = design.shape
    covariance = np.linalg.inv(design.T @ design + np.eye(size) / SPREAD)
    centre = covariance @ design.T @ y
    shape, scale = SHAPE + count / 2, SCALE + y @ (y - design @ centre) / 2
    log_marginal = (
        (np.linalg.slogdet(covariance / SPREAD)[1] - count * math.log(2 * math.pi)) / 2
        + (SHAPE * math.log(SCALE) - math.lgamma(SHAPE))
        - (shape * math.log(scale) - math.lgamma(shape))
    )

    variance = scale / rng.standard_gamma(shape, (_CHAINS, draws, 1))
    noise = rng.multivariate_normal(np.zeros(size), covariance, (_CHAINS, draws))
    coefficients = centre + np.sqrt(variance) * noise
    fitted = coefficients @ design.T
    pointwise = _log_densities(y - fitted, variance)
    residuals = y - design @ np.linalg.lstsq(design, y)[0]
    assessment = assess_fit(
        y,
        pointwise.sum(axis=2),
        at_mean=_log_densities(y - design @ centre, scale / (shape - 1)).sum(),
        at_maximum=_log_densities(residuals, (residuals**2).mean()).sum(),
        parameters=size + 1,
        pointwise=pointwise,
        replicates=rng.normal(fitted[0], np.sqrt(variance[0])),
    )

    named = dict(zip(_COEFFICIENTS, np.moveaxis(coefficients, 2, 0), strict=False))
    named["variance"] = variance[:, :, 0]
    summary = assessment.summary | {
        "evidence": {"log_marginal_likelihood": log_marginal, "se": 0.0, "method": "exact"},
        "parameters": {name: summarise(values) for name, values in named.items()},
    }
    variables = Draws({name: (("chain", "draw"), values) for name, values in named.items()})
    return PolynomialFit(summary, assessment.tables, Provenance({"degree": degree}), variables)


def _log_densities(residuals: np.ndarray, variance: np.ndarray | float) -> np.ndarray:
    return -(np.log(2 * math.pi * variance) + residuals**2 / variance) / 2
