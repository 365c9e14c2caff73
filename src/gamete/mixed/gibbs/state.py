"""One chain's values, running sums and scratch space."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from gamete.mixed.baseline import Baseline
from gamete.mixed.gibbs.layout import Layout
from gamete.mixed.matrices import SCRATCH_MATRICES, pad
from gamete.mixed.model import Model


class State(NamedTuple):
    unknowns: np.ndarray
    residuals: np.ndarray  # [record, trait]; any finite number where the trait is missing
    liabilities: np.ndarray  # [trait, record]
    thresholds: np.ndarray  # [trait, category + 1]: from -inf through 0 to inf
    covariances: np.ndarray  # [component, effect, effect]
    precisions: np.ndarray  # as in `Equations`
    scatters: np.ndarray  # [component, effect, effect]: lower triangles of U'K⁻¹U and E'WE
    step: np.ndarray  # [coefficient]: a change in b that the next sweep begins by making
    slopes: np.ndarray  # [coefficient]: X'R⁻¹e
    sums: np.ndarray  # [unknown]
    products: np.ndarray  # [unknown, effect]: with the effects of the same level
    covariance_sums: np.ndarray
    by_record: np.ndarray
    vectors: np.ndarray  # [3, effect]
    matrices: np.ndarray  # [2, effect, effect]
    scratch: np.ndarray


def start_state(
    rng: np.random.Generator, model: Model, layout: Layout, baseline: Baseline
) -> State:
    """Each chain begins with its own shares of the variance, and with no random effects."""
    records, traits = model.response.shape
    shares = rng.dirichlet(np.full(len(model.terms) + 1, 4.0), traits).T * baseline.variances
    covariances = []
    for k, component in enumerate(model.components):
        variances = np.resize(shares[min(k, len(model.terms))], len(component.known))
        guess = np.diag(variances / component.size)
        covariances.append(np.where(np.isnan(component.known), guess, component.known))
    padded, size = pad(covariances), layout.first_unknowns[-1]
    width, coefficients = padded.shape[-1], len(baseline.coefficients)
    residuals = np.nan_to_num(baseline.residuals).copy(order="C")
    thresholds = np.full((traits, max(model.categories.max(), 1) + 1), np.inf)
    for trait in np.flatnonzero(model.categories):
        category, count = layout.category[trait], model.categories[trait]
        frequencies = np.bincount(category[category >= 0], minlength=count) + 0.5
        cuts = ndtri(frequencies.cumsum()[:-1] / frequencies.sum())
        thresholds[trait, :count] = [-np.inf, *(cuts - cuts[0])]
        edges = np.concatenate([[-1], cuts - cuts[0], [cuts[-1] - cuts[0] + 1]])
        residuals[:, trait] = (edges[category] + edges[category + 1]) / 2
    return State(
        np.pad(baseline.coefficients, (0, size - coefficients)),
        residuals,
        residuals.T.copy(),
        thresholds,
        padded,
        np.zeros((len(model.terms) + len(layout.observed), width, width)),
        np.zeros(padded.shape),
        np.zeros(coefficients),
        np.zeros(coefficients),
        np.zeros(size),
        np.zeros((size, width)),
        np.zeros(padded.shape),
        np.zeros(records),
        np.zeros((3, width)),
        np.zeros((2, width, width)),
        np.zeros((SCRATCH_MATRICES, width, width)),
    )
