"""The deviance information criterion, and the criteria that score each observation."""

from typing import Any

import numpy as np
import pandas as pd

from gamete.bugs.assessing.fit import Fit
from gamete.bugs.assessing.observations import deviance_slot, is_censored, with_likelihood
from gamete.bugs.assessing.records import observation_keys, observation_table
from gamete.bugs.dependence import mark_sources
from gamete.bugs.nodes import roots_of, terms_of
from gamete.bugs.planning import DISCRETE
from gamete.core.errors import InputError
from gamete.inference.assessment import Assessment, assess_fit
from gamete.inference.diagnostics import summarise
from gamete.report.words import listing

MOST_SCORED = 20_000  # observations, for LOO

# The name of each pD, and the fewest states that give it and its error.
_METHODS = {"plug_in": ("the plug-in pD", 16), "variance": ("pD as half the variance", 100)}
_MOST_PD_FOR_EACH_UNKNOWN = 2


def pointwise_log_likelihood(fit: Fit, draws: int | None = None) -> np.ndarray:
    """[chain, draw, observation]."""
    fit.require_observations()
    terms = terms_of([with_likelihood(fit.model.graph, nodes) for nodes in fit.observations])
    return fit.evaluate(terms, fit.some_states(draws, len(terms)))


def assess_deviance(fit: Fit, *, leave_out: bool) -> Assessment:
    """The summary has "dic", and what `gamete compare` reads. `leave_out` adds LOO and WAIC."""
    fit.require_observations()
    graph = fit.model.graph
    slot = deviance_slot(graph, fit.observations)
    states = fit.affordable_states(slot)
    deviance = fit.evaluate(slot, states)
    discrete = _discrete_parents(fit, slot)
    summary, tables = assess_fit(
        observation_keys(graph, fit.observations),
        deviance / -2,
        at_mean=None if discrete else _at_mean(fit, slot, states) / -2,
        at_maximum=None,
        parameters=0,
        pointwise=_pointwise_to_score(fit) if leave_out else None,
    )
    why = _why_not_plug_in(summary, discrete)
    _withhold(summary, deviance.size, len(roots_of(fit.model.nodes)))
    summary["dic"] = _describe_dic(summary["criteria"], deviance, why)
    if "observations" in tables:
        scores = tables["observations"].filter(regex="^(?!observed)")
        named = observation_table(fit.model, fit.observations)
        tables["observations"] = pd.concat([named, scores], axis="columns")
    return Assessment(summary, tables)


def _pointwise_to_score(fit: Fit) -> np.ndarray:
    if (count := len(terms_of(fit.observations))) > MOST_SCORED:
        raise InputError(
            f"LOO takes at most {MOST_SCORED:,} observations, and there are {count:,}."
        )
    return pointwise_log_likelihood(fit)


def _discrete_parents(fit: Fit, deviance: np.ndarray) -> list[str]:
    """Those of the observations, whose posterior mean is no value that they can take."""
    graph = fit.model.graph
    mark_sources(graph, deviance, is_parent := np.zeros(graph.size, bool))
    is_parent[roots_of([nodes for nodes in fit.observations if is_censored(nodes)])] = False
    discrete = (nodes for nodes in fit.plan.nodes if nodes.distribution.domain in DISCRETE)
    return list(dict.fromkeys(x.variable for x in discrete if is_parent[x.roots].any()))


def _at_mean(fit: Fit, deviance: np.ndarray, states: np.ndarray) -> float:
    """The stochastic parents are averaged, and not what follows from them, as in WinBUGS.

    The noise in a mean of n states adds about pD / n, and twice that for half of them.
    """
    halves = np.array_split(states, min(2, states.shape[1]), axis=1)
    means = np.array([part.mean(axis=(0, 1)) for part in (states, *halves)])
    # A censored count must stay whole. Its value cancels.
    counts = [x for x in fit.observations if x.distribution.domain in DISCRETE]
    columns = fit.columns(roots_of(counts))
    means[:, columns] = states[0, 0, columns]
    at_whole, *at_halves = fit.evaluate(deviance, means).tolist()
    return float(2 * at_whole - sum(at_halves) / len(at_halves))


def _why_not_plug_in(summary: dict[str, Any], discrete: list[str]) -> str | None:
    if discrete:
        return f"the data depend on the discrete {listing(discrete)}"
    if "dic_plug_in" not in summary["criteria"]:
        return "the deviance at the posterior mean is not finite"
    if "dic_plug_in" in summary["unreliable"]:
        return "the posterior mean fits worse than a typical draw, as when there are several modes"
    return None


def _withhold(summary: dict[str, Any], states: int, unknowns: int) -> None:
    """Takes each DIC that would mislead out of the criteria, and leaves the reason."""
    criteria = summary["criteria"]
    for method, (name, fewest) in _METHODS.items():
        if (size := criteria.get(f"pd_{method}")) is None:
            continue
        if f"dic_{method}" in summary["unreliable"]:
            why = f"it would be negative ({size:.3g})"
        elif method == "variance" and size > _MOST_PD_FOR_EACH_UNKNOWN * unknowns:
            why = f"it would far exceed the number of unknowns, {unknowns:,}"
        elif states < fewest:
            why = f"it needs {fewest} whole states of the chains, and the run stored {states}"
        else:
            continue
        del criteria[f"dic_{method}"], criteria[f"pd_{method}"]
        summary["unreliable"][f"dic_{method}"] = f"There is no DIC with {name}: {why}."


def _describe_dic(
    criteria: dict[str, float], deviance: np.ndarray, why_not_plug_in: str | None
) -> dict[str, Any]:
    method = "variance" if why_not_plug_in else "plug_in"
    dic, gaps = criteria.get(f"dic_{method}"), deviance - deviance.mean()
    # What each state adds to the DIC.
    shares = 2 * gaps if method == "plug_in" else gaps + gaps**2 / 2
    return {
        "dic": dic,
        "mcse": None if dic is None else _error_of_mean(shares),
        "mean_deviance": criteria["mean_deviance"],
        "pd": criteria.get(f"pd_{method}"),
        "method": method.replace("_", "-"),
        "why_not_plug_in": why_not_plug_in,
        "mean_deviance_mcse": _error_of_mean(deviance),
        "draws": deviance.size,
    }


def _error_of_mean(values: np.ndarray) -> float:
    """Of [chain, state]. A few states say too little of their correlation to lower it."""
    return max(summarise(values)["mcse"] or 0, float(values.std()) / values.size**0.5)
