"""Linear combinations of b and u, and their posterior."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import ndtr

from gamete.inference.quantiles import QUANTILES
from gamete.mixed.estimates import Effects, Estimates
from gamete.mixed.merit.quantiles import NORMAL_QUANTILES, quantiles_of, variance_of_mean

_MOST_DENSE_WEIGHTS = 1 << 25
_RUNS = 32


class Combinations(NamedTuple):
    """Weights [combination, value] by block: 0 is b, and k + 1 term k's [level, effect], flat."""

    blocks: dict[int, csr_array]

    def __call__(self, effects: Effects) -> np.ndarray:
        """[draw, combination], of effects behind an axis of draws."""
        parts = (effects.fixed, *effects.random)
        total: np.ndarray | float = 0.0
        for block, weights in self.blocks.items():
            values = parts[block].reshape(len(parts[block]), -1)
            if weights.nnz < weights.shape[1] // 8:  # copy only what is used
                used = np.unique(weights.indices)
                weights, values = weights[:, used], values[:, used]
            total = total + (weights @ values.T).T
        return np.asarray(total)

    def mean(self, estimates: Estimates) -> np.ndarray:
        fixed, random = estimates.mean
        return self(Effects(fixed[None], tuple(values[None] for values in random)))[0]

    def exact_covariance(self, estimates: Estimates) -> np.ndarray | None:
        """None unless the posterior is normal, and the weights are few enough to write out."""
        parts = (estimates.mean.fixed, *estimates.mean.random)
        rows = next(iter(self.blocks.values())).shape[0]
        size = rows * sum(part.size for part in parts)
        if estimates.covariance_of is None or (rows > 1 and size > _MOST_DENSE_WEIGHTS):
            return None
        dense = [np.zeros((rows, *part.shape)) for part in parts]
        for block, weights in self.blocks.items():
            dense[block] = weights.toarray().reshape(dense[block].shape)
        return estimates.covariance_of(Effects(dense[0], tuple(dense[1:])))


def describe_normal(mean: np.ndarray, covariance: np.ndarray) -> pd.DataFrame:
    sd = np.sqrt(np.maximum(np.diag(covariance), 0))
    positive = np.where(sd > 0, ndtr(mean / np.where(sd > 0, sd, 1)), mean > 0)
    return _frame(mean, sd, mean + NORMAL_QUANTILES[:, None] * sd, positive, np.zeros(len(mean)))


def describe_draws(mean: np.ndarray, draws: np.ndarray) -> pd.DataFrame:
    """From draws [draw, combination], and means that are more precise than theirs."""
    runs = np.array_split(draws, min(_RUNS, len(draws)))
    errors = np.sqrt(variance_of_mean(np.array([run.mean(axis=0) for run in runs])))
    sd = np.sqrt(np.mean((draws - mean) ** 2, axis=0))
    return _frame(mean, sd, quantiles_of(draws), (draws > 0).mean(axis=0), errors)


def _frame(
    mean: np.ndarray,
    sd: np.ndarray,
    quantiles: np.ndarray,
    positive: np.ndarray,
    errors: np.ndarray,
) -> pd.DataFrame:
    columns = {"mean": mean, "sd": sd, **dict(zip(QUANTILES, quantiles, strict=True))}
    return pd.DataFrame(columns | {"positive": positive, "mcse": errors})
