"""Fitting one trait by BIC-delta, and what that adds to a fit's summary and tables."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gamete.inference.chains import RunSettings, Samples
from gamete.inference.subsets.problem import Models, subset_problem
from gamete.inference.subsets.scores import default_cap
from gamete.inference.subsets.search import search_subsets
from gamete.qtl.bic.priors import marker_priors, matching_delta
from gamete.qtl.bic.regression import MarkerChain, Terms, fixed_columns, marker_terms
from gamete.qtl.fit import TraitFit, describe_fit, sample_posterior
from gamete.qtl.model import TraitModel
from gamete.qtl.posterior.draws import QtlDraws
from gamete.qtl.selective import is_selective, typing_strata

TABLES = ("models", "markers")
_PREDICTING_DRAWS = 2000


def fit_by_bic(model: TraitModel, settings: RunSettings, delta: float | None) -> TraitFit:
    terms, values = marker_terms(model), model.standard.values
    fixed, widths = fixed_columns(model, terms), np.diff(terms.starts)
    observed = model.trait.observed
    candidates = terms.columns if observed.all() else terms.columns[:, observed]  # spare a copy
    if delta is None:
        delta = matching_delta(len(values), widths, model.priors.expected_qtl)
    cap = min(model.priors.max_qtl, default_cap(len(values) - fixed.shape[1], widths))
    problem = subset_problem(values, fixed, candidates.T, widths, delta=delta, cap=cap)
    search = search_subsets(problem)

    priors = marker_priors(len(values), widths, delta, problem.cap)
    model = replace(model, priors=priors, averages_effects=True)
    run, posterior = sample_posterior(
        model, lambda rng: MarkerChain(model, widths, search.start(rng)), settings
    )
    genetic = _genetic_values(model, terms, run.samples)
    fit = describe_fit(model, run, posterior, genetic, np.random.default_rng(settings.seed))

    names = list(model.sites.of_marker)
    models = _describe_models(search.best_models(run.samples), names)
    bic = {
        "delta": delta,
        "most_markers": problem.cap,
        "candidates": len(names),
        "enumerated": search.exact,
        "selective_typing": is_selective(typing_strata(model.sites.cross)[observed], values),
    }
    tables = {
        "models": pd.DataFrame([x | {"markers": ", ".join(x["markers"])} for x in models]),
        "markers": _marker_table(model, posterior.draws, names),
    }
    return TraitFit(fit.summary | {"models": models, "bic": bic}, fit.tables | tables, fit.draws)


def _genetic_values(model: TraitModel, terms: Terms, samples: Samples) -> np.ndarray:
    sites, effects = (x.reshape(-1, *x.shape[2:]) for x in (samples["sites"], samples["effects"]))
    kept = slice(None, None, math.ceil(len(sites) / _PREDICTING_DRAWS))
    sites, effects = sites[kept], effects[kept]
    genetic = np.zeros((len(sites), terms.columns.shape[1]), np.float32)
    for site in np.unique(sites[sites >= 0]):
        here, codes = np.nonzero(sites == site), terms.of(site)
        genetic[here[0]] += effects[here][:, : len(codes)] @ codes
    return genetic * model.standard.scale


def _describe_models(best: Models, names: list[str]) -> list[dict[str, Any]]:
    """`bic` is relative to the model without markers."""
    return [
        {
            "markers": [names[term] for term in terms if term >= 0],
            "probability": None if math.isnan(probability) else float(probability),
            "bic": float(-2 * log_weight) + 0.0,
        }
        for terms, log_weight, probability in zip(*best, strict=True)
    ]


def _marker_table(model: TraitModel, draws: QtlDraws, names: list[str]) -> pd.DataFrame:
    sites, rows = model.sites, draws.qtl

    def average(weights: np.ndarray | None) -> np.ndarray:
        return np.bincount(rows.site, weights, len(names)) / draws.size

    chromosomes = np.array([chromosome.name for chromosome in sites.cross.chromosomes])
    table = {"marker": names, "chr": chromosomes[sites.genome.chromosome], "pos": sites.position}
    table["probability"] = average(None)
    effects: dict[str, np.ndarray] = {}
    for kind, coding in enumerate(model.codings):
        here = sites.genome.kind == kind
        for name, drawn in zip(coding.names, rows.effects.T.astype(float), strict=False):
            mean = average(drawn)
            sd = np.sqrt(np.maximum(average(drawn * drawn) - mean * mean, 0))
            for key, column in ((name, mean), (f"{name}_sd", sd)):
                effects.setdefault(key, np.full(len(names), np.nan))[here] = column[here]
    return pd.DataFrame(table | effects)
