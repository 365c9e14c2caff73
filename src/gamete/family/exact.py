"""Calls taken as true: each subset is then a conjugate regression, with an exact posterior."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from gamete.core.errors import InputError
from gamete.family.modes import Mode, Modes
from gamete.family.study import Assumptions, Study, count_frequencies
from gamete.family.units import SOURCE_VARIANCE, Regression, prepare_regression
from gamete.genetics import mendel
from gamete.genetics.miscalls import MISSING, call_evidence
from gamete.genetics.peeling import Peeler
from gamete.inference.chains import RunSettings, Samples

SOFTENING = 0.01  # the chance that a child's genotype is drawn evenly, whatever the parents'
MOST_TERMS = 12

_DRAWS = 2500  # in a chain


class Conjugate(NamedTuple):
    """Of one subset, in working units. The intercept is the last column."""

    columns: np.ndarray
    mean: np.ndarray
    factor: np.ndarray  # Cholesky, of the coefficients' precision over the residual one
    shape: float
    rate: float


class Exact(NamedTuple):
    modes: Modes
    regression: Regression
    posteriors: list[Conjugate]  # beside `modes.fits`


def solve_subsets(study: Study, assumptions: Assumptions) -> Exact:
    """Everyone with a trait must have every call.

    The default prior is the source's on standardised columns, with a flat one on the intercept.
    """
    markers, is_source = len(study.calls), assumptions.source_prior
    owners = np.append(np.arange(markers), markers + study.covariate_terms)
    count = int(owners.max()) + 1
    if assumptions.select and count > MOST_TERMS:
        raise InputError(
            f"--calls-as-true scores every subset of up to {MOST_TERMS} terms, and there are "
            f"{count}. Choose fewer --markers, or use `gamete select`."
        )
    joined = study._replace(covariates=np.vstack([study.calls, study.covariates]))
    data, (of_calls, frequencies) = (
        prepare_regression(joined, is_source),
        _score_calls(study, assumptions),
    )
    fits, posteriors = [], []
    for chosen in itertools.product((False, True) if assumptions.select else (True,), repeat=count):
        columns = np.flatnonzero(np.append(np.array(chosen)[owners], True))
        posterior, variance, likelihood, evidence = _regress(data, columns, is_source)
        own = np.zeros(len(data.columns))
        own[columns] = posterior.mean
        own, constant = data.own_units(own), of_calls + data.log_jacobian
        free = len(columns) + 1 + markers * (assumptions.frequencies is None)
        bic = free * math.log(data.seen.sum()) - 2 * (likelihood + constant)
        point = own[:-1], float(own[-1]), variance * data.spread**2, np.empty(0), frequencies
        terms = tuple(np.flatnonzero(chosen).tolist())
        fits.append(Mode(terms, *point, likelihood + constant, bic, True, evidence + constant))
        posteriors.append(posterior)
    genotypes = np.vstack([np.eye(3), np.full(3, np.nan)])[study.calls]
    return Exact(Modes(fits, genotypes), data, posteriors)


def draw_exactly(exact: Exact, chances: np.ndarray, settings: RunSettings) -> Samples:
    """Independent draws, in the form of the sampler's. `chances` are those of the subsets."""
    rng, data, fits = np.random.default_rng(settings.seed), exact.regression, exact.modes.fits
    total = settings.chains * (settings.draws or _DRAWS)
    subsets, variances = rng.choice(len(chances), total, p=chances), np.empty(total)
    coefficients = np.zeros((total, len(data.columns)))
    included = np.zeros((total, len(fits[-1].terms)), bool)
    for subset in np.unique(subsets):
        rows, (columns, mean, factor, shape, rate) = subsets == subset, exact.posteriors[subset]
        variances[rows] = rate / rng.gamma(shape, size=rows.sum())
        noise = np.linalg.solve(factor.T, rng.normal(size=(len(columns), rows.sum())))
        coefficients[np.ix_(rows, columns)] = mean + (noise * np.sqrt(variances[rows])).T
        included[np.ix_(rows, np.array(fits[subset].terms, int))] = True
    own = data.own_units(coefficients)
    flat = {"included": included, "beta": own[:, :-1], "intercept": own[:, -1]}
    flat["sigma2"] = variances * data.spread**2
    return {name: x.reshape(settings.chains, -1, *x.shape[1:]) for name, x in flat.items()}


def _regress(
    data: Regression, columns: np.ndarray, is_source: bool
) -> tuple[Conjugate, float, float, float]:
    """The posterior; the variance and log likelihood at its mode; the log marginal likelihood."""
    design, count = data.columns[columns], int(data.seen.sum())
    ridge, proper = np.full(len(columns), 1 / SOURCE_VARIANCE), len(columns) - (not is_source)
    ridge[proper:] = 0
    precision = design @ design.T + np.diag(ridge)
    mean, factor = np.linalg.solve(precision, design @ data.trait), np.linalg.cholesky(precision)
    squares = float(((data.trait - mean @ design) ** 2).sum())
    freedom = count + proper - len(columns)
    shape, rate = data.shape + freedom / 2, data.rate + float(squares + ridge @ mean**2) / 2
    evidence = math.lgamma(shape) - shape * math.log(rate) - freedom / 2 * math.log(2 * math.pi)
    evidence -= proper / 2 * math.log(SOURCE_VARIANCE) + float(np.log(np.diag(factor)).sum())
    if is_source:
        evidence += data.shape * math.log(data.rate) - math.lgamma(data.shape)
    variance = rate / (shape + len(columns) / 2 - 1)
    likelihood = -(count * math.log(2 * math.pi * variance) + squares / variance) / 2
    return Conjugate(columns, mean, factor, shape, rate), variance, likelihood, evidence


def _score_calls(study: Study, assumptions: Assumptions) -> tuple[float, np.ndarray]:
    """The calls' log probability under softened transmission, and the frequencies it takes.

    It is the same for every subset, and so may be left out where peeling would cost too much.
    """
    frequencies, peeler = assumptions.frequencies, Peeler(study.pedigree)
    if frequencies is None:
        counted = (study.calls != MISSING) & study.pedigree.founders
        frequencies = count_frequencies(study.calls, counted)
    if peeler.too_costly.any():
        return 0.0, frequencies
    softened = (1 - SOFTENING) * mendel.transmission() + SOFTENING / 3
    peeled = peeler.peel(call_evidence(study.calls, np.eye(3)), frequencies, softened)
    return float(peeled.log_likelihoods.sum()), frequencies
