"""Several estimates of one marginal likelihood, and whether they agree."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from gamete.core.errors import choose
from gamete.inference.cluster import ClusterError
from gamete.inference.marginal.bridge import bridge_sampling
from gamete.inference.marginal.chib import chib
from gamete.inference.marginal.estimate import (
    DRAWS_FOR_EACH_PARAMETER,
    Estimate,
    Fit,
    UnavailableError,
)
from gamete.inference.marginal.laplace import laplace
from gamete.inference.marginal.stones import stepping_stones
from gamete.inference.samplers.budget import Budget
from gamete.inference.samplers.improper import flat_priors
from gamete.inference.samplers.model import Model

METHODS = ("laplace", "chib", "bridge", "stepping-stones")
DISAGREEING_ERRORS = 4

_MOST_PARAMETERS = 200  # beyond, a fitted t overlaps too little for its errors to hold
_LAPLACE_ALLOWANCE = 0.5
# What a user's function may raise at a point that no chain went to. The draws must survive it.
FAULTS = (UnavailableError, ArithmeticError, ValueError)


def choose_methods(evidence: str | Sequence[str] | None) -> list[str]:
    """By default, those that cost little beside the run itself."""
    named = {"auto": METHODS[:3], "all": METHODS, "none": ()}
    words = evidence.split(",") if isinstance(evidence, str) else evidence or ()
    chosen = [choose("evidence", word, [*named, *METHODS]) for word in words]
    return list(dict.fromkeys(x for word in chosen for x in named.get(word, [word])))


def estimate_evidence(
    fit: Fit, methods: Sequence[str], thin: int, budget: Budget, known: Mapping[str, Estimate]
) -> dict[str, Any]:
    """For a result's key "evidence". `known` are estimates that the run itself gave."""
    estimators: dict[str, Callable[[], Estimate]] = {
        "laplace": partial(laplace, fit),
        "chib": partial(chib, fit, thin, budget),
        "bridge": partial(bridge_sampling, fit),
        "stepping-stones": partial(stepping_stones, fit, thin, budget),
    }
    estimates, skipped, stop = dict(known), {}, ""
    for method in [method for method in methods if method not in known]:
        try:
            if stop or budget.spent:
                raise UnavailableError(stop or "Time ran out.")
            require_estimable(fit)
            estimates[method] = estimators[method]()
            if estimates[method].se == math.inf:
                del estimates[method]
                raise UnavailableError("Time ran out.")
        except ClusterError:
            raise
        except FAULTS as error:
            skipped[method] = " ".join([str(error), *getattr(error, "__notes__", [])])
        except KeyboardInterrupt:
            skipped[method] = stop = "The run was interrupted."
    best = _most_trusted(estimates)
    return {
        "log_marginal_likelihood": best and estimates[best].value,
        "se": best and estimates[best].se,
        "method": best,
        "flat": flat_priors(fit.slot.model, fit.best),
        "estimates": {method: estimate._asdict() for method, estimate in estimates.items()},
        "disagreements": [*_disagreements(estimates), *_lost_mass(fit)],
        "skipped": skipped,
    }


def require_estimable(fit: Fit) -> None:
    model = fit.slot.model
    if model.size > _MOST_PARAMETERS:
        raise UnavailableError(f"The estimators take at most {_MOST_PARAMETERS} parameters.")
    for i in np.flatnonzero((fit.thetas == np.round(fit.thetas)).all(axis=(0, 1)) & ~model.whole):
        raise UnavailableError(f"{model.names[i]} takes whole numbers only: list it in `integers`.")


def _most_trusted(estimates: Mapping[str, Estimate]) -> str | None:
    """The most precise, unless it is at odds with the bridge, which needs no more of the user."""
    stochastic = {name: x for name, x in estimates.items() if x.se is not None}
    best = min(stochastic, key=lambda name: stochastic[name].se or 0, default=None)
    if best and "bridge" in estimates and _disagree(estimates[best], estimates["bridge"]):
        return "bridge"
    return best or next(iter(estimates), None)


def _disagree(one: Estimate, other: Estimate) -> bool:
    allowance = _LAPLACE_ALLOWANCE if None in (one.se, other.se) else 1e-6
    error = math.hypot(one.se or 0, other.se or 0)
    return abs(one.value - other.value) > allowance + DISAGREEING_ERRORS * error


def _disagreements(estimates: Mapping[str, Estimate]) -> Iterator[str]:
    stochastic = {name: x for name, x in estimates.items() if x.se is not None}
    for (first, one), (second, other) in itertools.combinations(stochastic.items(), 2):
        if _disagree(one, other):
            yield (
                f"The {first} and {second} estimates differ by {abs(one.value - other.value):.3g}, "
                "more than their errors allow. A density may lack a constant, or the chains a mode."
            )
    rough = estimates.get("laplace")
    if rough and stochastic and all(_disagree(rough, other) for other in stochastic.values()):
        gap = min((rough.value - other.value for other in stochastic.values()), key=abs)
        cause = "the posterior is far from normal" + ", or has a peak that was missed" * (gap > 0)
        yield f"Laplace's approximation is off by {gap:+.3g}: {cause}."


def _lost_mass(fit: Fit) -> Iterator[str]:
    model = fit.slot.model
    for ends in (model.layout.lower, model.layout.upper):
        reach = np.maximum(16 * np.spacing(np.abs(np.nan_to_num(ends, posinf=0, neginf=0))), 1e-300)
        pressed = (np.abs(fit.thetas - ends) < reach).any(axis=(0, 1)) & ~model.whole
        for i in np.flatnonzero(pressed)[:1]:
            yield (
                f"{model.names[i]} comes as near to {ends[i]:g} as floats can, so the mass beyond "
                "is missed. Make its logarithm or logit the parameter."
            )


def fewest_draws(model: Model, chains: int) -> int:
    """Of each chain, for the estimators to have room to spare."""
    size = model.size * (model.size <= _MOST_PARAMETERS)
    return math.ceil(2 * DRAWS_FOR_EACH_PARAMETER * size / chains)
