"""How far to trust a fit: the shape of its residuals, and its dependence on the prior count."""

from typing import Any

import numpy as np

from gamete.qtl.model import TraitModel
from gamete.qtl.posterior.loci import Locus
from gamete.qtl.posterior.summary import Posterior, label

# Far from normal means past both a size that matters and four standard errors.
_SKEWNESS, _KURTOSIS, _STANDARD_ERRORS = 0.75, 2.0, 4
_PILE = 0.1


def marker_residuals(model: TraitModel, posterior: Posterior) -> np.ndarray:
    """The trait less what its covariates and markers predict, for the observed individuals.

    Residuals from the latent genotypes would hide the very skew that those genotypes soak up.
    """
    genome, trait, draws = model.sites.genome, model.trait, posterior.draws
    effects = np.zeros((len(genome.kind), draws.qtl.effects.shape[1]), np.float32)
    np.add.at(effects, draws.qtl.site, (draws.qtl.effects / draws.size).astype(np.float32))
    effects[model.pinned_sites] += draws.pinned_effects.mean(axis=0)
    genetic = np.zeros(len(trait.observed))
    for kind, coding in enumerate(model.codings):
        count, states, size = coding.values.shape
        weights = effects[:, :count] * (genome.kind == kind)[:, None]
        expected = np.tensordot(weights, genome.probabilities, (0, 0))[:, :states, :size]
        genetic += (expected * coding.values).sum(axis=(0, 1))
    coefficients = [draws.coefficients[name].mean() for name in trait.covariate_names]
    residuals = trait.values - trait.design @ coefficients - genetic[trait.observed]
    if posterior.loci:
        variance = draws.parameters["sigma2"].mean()
        residuals -= _surprise(model, posterior.loci[0], residuals, variance)
    return residuals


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


def check_normality(values: np.ndarray, residuals: np.ndarray) -> dict[str, Any]:
    count = len(residuals)
    standard = (residuals - residuals.mean()) / residuals.std()
    skewness, kurtosis = float((standard**3).mean()), float((standard**4).mean() - 3)
    piled, limit = max((int((values == end).sum()), end) for end in (values.min(), values.max()))
    faults = []
    if abs(skewness) > max(_SKEWNESS, _STANDARD_ERRORS * np.sqrt(6 / count)):
        faults.append(f"the residuals have skewness {skewness:.2f}")
    if kurtosis > max(_KURTOSIS, _STANDARD_ERRORS * np.sqrt(24 / count)):
        faults.append(f"the residuals have heavy tails (excess kurtosis {kurtosis:.1f})")
    if piled >= max(_PILE * count, 5):
        faults.append(f"{piled:,} of {count:,} values sit at the limit {limit:.4g}")
    return {"normal": not faults, "faults": faults, "skewness": skewness, "kurtosis": kurtosis}


def prior_sensitivity(model: TraitModel, posterior: Posterior) -> list[dict[str, Any]]:
    """The answer with the prior count halved and doubled, which reweights a draw by 2 ** k."""
    counts = posterior.draws.parameters["n_qtl"].astype(float)
    answers = []
    for factor in (0.5, 1.0, 2.0):
        weights = factor ** (counts - counts.mean())
        weights /= weights.sum()
        answers.append(
            {
                "expected_qtl": factor * model.priors.expected_qtl,
                "mean_n_qtl": float((weights * counts).sum()),
                "loci": {
                    label(locus.summary): float(np.average(locus.present, weights=weights))
                    for locus in posterior.loci
                },
                "effective_draws": float(1 / (weights**2).sum()),
            }
        )
    return answers
