"""From a model's draws to its result."""

import contextlib
import hashlib
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from gamete.core.errors import InputError
from gamete.core.result import Draws, Provenance, plain
from gamete.core.sources import Source
from gamete.inference.assessment import Assessment, assess_fit
from gamete.inference.marginal.estimate import Fit
from gamete.inference.marginal.evidence import FAULTS
from gamete.inference.marginal.laplace import maximum_log_likelihood
from gamete.inference.predictive import Statistic
from gamete.inference.samplers.calls import Function
from gamete.inference.samplers.model import Model
from gamete.inference.samplers.posterior import Posterior
from gamete.inference.samplers.slots import whole_model
from gamete.inference.samplers.state import LIKELIHOOD
from gamete.inference.samplers.walker import Walker
from gamete.models.result import ModelResult

TABLES = ("parameters", "observations", "replicated_statistics")

# Over all chains, for what is worked out at each observation.
_MOST_DRAWS, _FEWEST_DRAWS, _MOST_CELLS = 4000, 400, 20_000_000


def require_model(model: Any) -> None:
    if not isinstance(model, Model):
        raise InputError(f"Give a gamete.Model, not a {type(model).__name__}.")


def check_outputs(model: Model, rng: np.random.Generator) -> None:
    """Before a run, try all that would otherwise spoil it only at its end."""
    if model.observed is not None:
        _at_draws(model, Walker([whole_model(model)], rng).theta[None, None], rng)


def model_source(model: Model) -> Source:
    """Its data are hidden in its functions, so it is known by its density at one point."""
    parts = Walker([whole_model(model)], np.random.default_rng(0)).state.parts[0]
    rounded = " ".join(f"{part:.10g}" for part in parts)  # as machines differ in the last digits
    return Source(model.name or "the model", hashlib.sha256(rounded.encode()).hexdigest())


def model_result(
    fit: Fit,
    posterior: Posterior,
    summary: dict[str, Any],
    provenance: Provenance,
    statistics: Mapping[str, Statistic] | None = None,
) -> ModelResult:
    """`summary` has the keys "run", "sampler" and "evidence"."""
    model, assessment = fit.slot.model, _assess(fit, statistics)
    head = {"name": model.name or None, "parameters": posterior.parameters}
    whole = plain(head | posterior.verdict.summary | summary | assessment.summary)
    rows = [{"name": name} | own for name, own in whole["parameters"].items()]
    tables = {"parameters": pd.DataFrame(rows).astype(dict.fromkeys(list(rows[0])[1:], float))}
    return ModelResult(whole, tables | assessment.tables, provenance, _label(model, fit.thetas))


def _label(model: Model, thetas: np.ndarray) -> Draws:
    draws = Draws({})
    for name, places in model.layout.groups.items():
        values, dims = thetas[:, :, places].copy(), ("chain", "draw")
        if values.ndim == 3:
            draws.coords[f"{name}_index"] = list(range(1, values.shape[2] + 1))
        draws.variables[name] = (*dims, f"{name}_index")[: values.ndim], values
    return draws


def _assess(fit: Fit, statistics: Mapping[str, Statistic] | None) -> Assessment:
    model, (chains, draws, _) = fit.slot.model, fit.thetas.shape
    at_mean = at_maximum = pointwise = replicates = None
    with contextlib.suppress(*FAULTS):
        at_mean = fit.walker.weigh_natural(fit.thetas.mean(axis=(0, 1)))[0, LIKELIHOOD]
    if model.observed is not None:
        with contextlib.suppress(*FAULTS):
            at_maximum = maximum_log_likelihood(fit)
        kept = np.clip(_MOST_CELLS // model.observed.size, _FEWEST_DRAWS, _MOST_DRAWS)
        thetas = fit.thetas[:, :: math.ceil(chains * draws / kept)]
        pointwise, replicates = _at_draws(model, thetas, fit.rng)
    return assess_fit(
        model.observed,
        fit.parts[..., LIKELIHOOD],
        at_mean=at_mean,
        at_maximum=at_maximum,
        parameters=model.size,
        pointwise=pointwise,
        replicates=replicates,
        statistics=statistics,
    )


def _at_draws(
    model: Model, thetas: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray | None, np.ndarray | None]:
    """The log likelihood of each observation, if the model gives it, and replicated data."""
    assert model.observed is not None
    observed, rows = model.observed, thetas.reshape(-1, model.size)
    pointwise = replicates = None
    label = model.label("log_likelihood")
    likelihood = Function(model.log_likelihood, "point", label, model.show, model.size)
    if (terms := likelihood(rows[0].copy())).size > 1:
        if len(terms) != len(observed):
            raise InputError(
                f"{label} returns {len(terms):,} terms, but data has {len(observed):,} rows. "
                "Return one for each row, or their sum."
            )
        pointwise = np.empty((len(rows), len(observed)))
        for theta, out in zip(rows, pointwise, strict=True):
            out[:] = likelihood(theta.copy()).reshape(len(observed), -1).sum(axis=1)
        pointwise = pointwise.reshape(*thetas.shape[:2], -1)
    if model.replicate is not None:
        label, count = model.label("replicate"), observed.size
        replicate = Function(
            model.replicate, "random", label, model.show, model.size, outputs=count
        )
        replicates = np.empty((len(rows), *observed.shape))
        for theta, out in zip(rows, replicates, strict=True):
            out.flat = replicate.values(theta, rng)
    return pointwise, replicates
