"""Whether the trait is near enough to normal."""

from typing import Any

import numpy as np
from scipy.special import log_ndtr, ndtri_exp

from gamete.qtl.model import TraitModel
from gamete.qtl.posterior.loci import Locus
from gamete.qtl.posterior.summary import Posterior
from gamete.qtl.responses import find_piles
from gamete.qtl.sampler.state import ABOVE, EXACT

# Far from normal means past both a size that matters and four standard errors.
_SKEWNESS, _KURTOSIS, _STANDARD_ERRORS = 0.75, 2.0, 4
_SURE_PAIR = 0.9


def marker_residuals(
    model: TraitModel, posterior: Posterior, rng: np.random.Generator
) -> np.ndarray:
    """The trait less what its covariates and markers predict; NaN for a trait in categories.

    Residuals from the latent genotypes would hide the very skew that those genotypes soak up.
    """
    trait, draws = model.trait, posterior.draws
    if model.response.levels:
        return np.full(len(trait.values), np.nan)
    coefficients = [draws.coefficients[name].mean() for name in trait.covariate_names]
    genetic = _main_effects(model, posterior) + _interactions(model, posterior)
    residuals = trait.values - trait.design @ coefficients - genetic[trait.observed]
    variance = draws.parameters["sigma2"].mean()

    censored = model.response.category != EXACT
    side = np.where(model.response.category[censored] == ABOVE, 1, -1) * np.sqrt(variance)
    beyond = log_ndtr(-residuals[censored] / side) - rng.standard_exponential(len(side))
    residuals[censored] = -side * ndtri_exp(beyond)
    if posterior.loci:
        residuals -= _surprise(model, posterior.loci[0], residuals, variance)
    return residuals


def _main_effects(model: TraitModel, posterior: Posterior) -> np.ndarray:
    genome, draws = model.sites.genome, posterior.draws
    effects = np.zeros((len(genome.kind), draws.qtl.effects.shape[1]), np.float32)
    np.add.at(effects, draws.qtl.site, (draws.qtl.effects / draws.size).astype(np.float32))
    effects[model.pinned_sites] += draws.pinned_effects.mean(axis=0)
    genetic = np.zeros(len(model.trait.observed))
    for kind, coding in enumerate(model.codings):
        count, states, size = coding.values.shape
        weights = effects[:, :count] * (genome.kind == kind)[:, None]
        expected = np.tensordot(weights, genome.probabilities, (0, 0))[:, :states, :size]
        genetic += (expected * coding.values).sum(axis=(0, 1))
    return genetic


def _interactions(model: TraitModel, posterior: Posterior) -> np.ndarray:
    genetic = np.zeros(len(model.trait.observed))
    for pair in posterior.pairs:
        if pair.summary["probability"] >= _SURE_PAIR and len(set(pair.summary["chr"])) == 2:
            first, second = (model.sites.expected_codes(x, model.coding_at(x)) for x in pair.sites)
            effects = pair.rows.effects.mean(axis=0)
            genetic += (first[: len(effects)] * (effects @ second[: effects.shape[1]])).sum(axis=0)
    return genetic


def _surprise(
    model: TraitModel, locus: Locus, residuals: np.ndarray, variance: float
) -> np.ndarray:
    """What the trait adds to the markers about one locus. Else a major gene's rare recombinants
    would pass for outliers."""
    observed = np.flatnonzero(model.trait.observed)
    values = np.tensordot(locus.rows.effects.mean(axis=0), model.coding_at(locus.site).values, 1)
    prior = model.sites.genome.probabilities[locus.site][: len(values), observed]
    gaps = values[:, observed] - (prior * values[:, observed]).sum(axis=0)
    log_weights = np.log(prior) - (residuals - gaps) ** 2 / (2 * variance)
    return np.average(gaps, axis=0, weights=np.exp(log_weights - log_weights.max(axis=0)))


def check_normality(model: TraitModel, residuals: np.ndarray, converged: bool) -> dict[str, Any]:
    if model.response.levels:
        return {"normal": None, "faults": [], "skewness": None, "kurtosis": None}
    skewness, kurtosis, faults = _shape(residuals, "the residuals have")
    if model.response.kind == "normal":
        values = model.trait.values
        if not (faults or converged):  # chains that each fit the outliers their own way
            faults = _shape(model.standard.values, "it has")[2]
        for count, end in zip(find_piles(values), (values.min(), values.max()), strict=True):
            faults += [f"{count:,} of {len(values):,} values sit at {end:.4g}"] * (count > 0)
    return {"normal": not faults, "faults": faults, "skewness": skewness, "kurtosis": kurtosis}


def _shape(values: np.ndarray, subject: str) -> tuple[float, float, list[str]]:
    standard = (values - values.mean()) / values.std()
    skewness, kurtosis = float((standard**3).mean()), float((standard**4).mean() - 3)
    faults = []
    if abs(skewness) > max(_SKEWNESS, _STANDARD_ERRORS * np.sqrt(6 / len(values))):
        faults.append(f"{subject} skewness {skewness:.2f}")
    if kurtosis > max(_KURTOSIS, _STANDARD_ERRORS * np.sqrt(24 / len(values))):
        faults.append(f"{subject} heavy tails (excess kurtosis {kurtosis:.1f})")
    return skewness, kurtosis, faults
