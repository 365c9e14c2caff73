"""The data and the assumptions of a joint fit, as plain arrays.

The terms of a model are the markers and then the covariates; its columns, likewise.
"""

from typing import NamedTuple

import numpy as np

from gamete.genetics.miscalls import ErrorModel
from gamete.genetics.pedigree import Pedigree


class Study(NamedTuple):
    pedigree: Pedigree
    trait: np.ndarray  # [individual]: NaN where it or any covariate is missing
    covariates: np.ndarray  # [column, individual], with no intercept; finite where the trait is
    covariate_terms: np.ndarray  # [column]: rising from 0, shared by a factor's columns
    calls: np.ndarray  # [marker, individual] as int8, -1 where missing
    log_likelihoods: np.ndarray | None = None  # [marker, individual, genotype], instead of calls


class Assumptions(NamedTuple):
    errors: ErrorModel = ErrorModel()
    frequencies: np.ndarray | None = None  # [marker], if known; otherwise uniform beforehand
    polygenic: bool = True
    select: bool = True  # or keep every term in
    # Precision Gamma(0.01, 0.01), coefficients and intercept N(0, 100 / precision), subsets equal.
    source_prior: bool = False


def count_frequencies(calls: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """[marker]: the posterior mean, taking the `counted` calls as true and unrelated."""
    return ((calls * counted).sum(axis=1) + 1) / (2 * counted.sum(axis=1) + 2)
