"""Fitting one trait: run the chains, then describe what they found."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gamete.core.result import Draws
from gamete.inference.chains import Chain, Run, RunSettings, run_and_describe
from gamete.qtl.chain import QtlChain
from gamete.qtl.model import TraitModel
from gamete.qtl.posterior.arrays import label_draws
from gamete.qtl.posterior.predictions import genetic_values, tabulate_predictions
from gamete.qtl.posterior.residuals import check_normality, marker_residuals
from gamete.qtl.posterior.sensitivity import prior_sensitivity
from gamete.qtl.posterior.summary import Posterior, summarise_posterior
from gamete.qtl.posterior.tables import tabulate
from gamete.qtl.proposals import plan_proposals


class TraitFit(NamedTuple):
    summary: dict[str, Any]
    tables: dict[str, pd.DataFrame]
    draws: Draws


def fit_trait(model: TraitModel, settings: RunSettings) -> TraitFit:
    proposals, chains = plan_proposals(model), []

    def start(rng: np.random.Generator) -> QtlChain:
        chains.append(QtlChain(model, proposals, rng))
        return chains[-1]

    run, posterior = sample_posterior(model, start, settings)
    values, variances = map(
        np.concatenate, zip(*(chain.individuals() for chain in chains), strict=True)
    )
    rng = np.random.default_rng(settings.seed)
    return describe_fit(model, run, posterior, genetic_values(model, values, variances, rng), rng)


def sample_posterior(
    model: TraitModel, start: Callable[[np.random.Generator], Chain], settings: RunSettings
) -> tuple[Run, Posterior]:
    return run_and_describe(start, partial(summarise_posterior, model), settings, model.trait.name)


def describe_fit(
    model: TraitModel, run: Run, posterior: Posterior, genetic: np.ndarray, rng: np.random.Generator
) -> TraitFit:
    """`genetic[draw, individual]` are genetic values in the trait's units."""
    residuals = marker_residuals(model, posterior, rng)
    summary = posterior.summary | {
        "trait": model.response.kind,
        "straightened": model.response.straightened,
        "individuals": len(model.trait.values),
        "notes": list(model.trait.notes),
        "residuals": check_normality(model, residuals, posterior.summary["converged"]),
        "sensitivity": prior_sensitivity(model, posterior),
        "run": run.describe(),
    }
    tables = tabulate(model, posterior, residuals)
    tables["genetic_values"] = tabulate_predictions(model, genetic)
    return TraitFit(summary, tables, label_draws(model, posterior))
