"""Fitting one trait: run the chains, then describe what they found."""

from typing import Any, NamedTuple

import pandas as pd

from gamete.core.result import Draws
from gamete.inference.chains import RunSettings, Samples, run_chains
from gamete.qtl.chain import QtlChain
from gamete.qtl.model import TraitModel
from gamete.qtl.posterior.arrays import label_draws
from gamete.qtl.posterior.checks import check_normality, marker_residuals, prior_sensitivity
from gamete.qtl.posterior.summary import Posterior, summarise_posterior
from gamete.qtl.posterior.tables import tabulate
from gamete.qtl.proposals import plan_proposals


class TraitFit(NamedTuple):
    summary: dict[str, Any]
    tables: dict[str, pd.DataFrame]
    draws: Draws


def fit_trait(model: TraitModel, settings: RunSettings) -> TraitFit:
    trait, proposals = model.trait, plan_proposals(model)
    checked: Posterior | None = None

    def shortfall(samples: Samples) -> float:
        nonlocal checked
        checked = summarise_posterior(model, samples)
        return checked.shortfall

    run = run_chains(lambda rng: QtlChain(model, proposals, rng), shortfall, settings, trait.name)
    if checked is None or run.stop != "converged":
        checked = summarise_posterior(model, run.samples)
    residuals = marker_residuals(model, checked)
    chains, draws = checked.draws.shape
    summary = checked.summary | {
        "individuals": len(trait.values),
        "notes": list(trait.notes),
        "residuals": check_normality(trait.values, residuals),
        "sensitivity": prior_sensitivity(model, checked),
        "run": {"chains": chains, "draws": draws, "thin": run.thin, "stop": run.stop},
    }
    return TraitFit(summary, tabulate(model, checked, residuals), label_draws(model, checked))
