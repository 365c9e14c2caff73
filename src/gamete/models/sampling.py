"""`gamete.sample`: the posterior of a user's model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Unpack

import numpy as np

from gamete.core.errors import InputError, choose
from gamete.core.result import Provenance
from gamete.core.storage import check_writable
from gamete.inference.cluster import ClusterError
from gamete.inference.marginal.estimate import Fit
from gamete.inference.marginal.evidence import choose_methods, estimate_evidence, fewest_draws
from gamete.inference.marginal.stones import ladder_estimate
from gamete.inference.options import SamplingOptions, open_checkpoint, read_sampling, resumable
from gamete.inference.predictive import Statistic
from gamete.inference.samplers.budget import Budget
from gamete.inference.samplers.jumps import Jump
from gamete.inference.samplers.levels import joined_models, sample_by_sintering, sample_by_tempering
from gamete.inference.samplers.model import Model
from gamete.inference.samplers.posterior import Sampled, sample_plainly
from gamete.inference.samplers.slots import whole_model
from gamete.inference.samplers.state import JACOBIAN, LIKELIHOOD
from gamete.inference.samplers.tempering import PRIOR_ONLY, ladder_powers, sample_in_parallel
from gamete.inference.samplers.threads import for_functions
from gamete.models.describing import (
    TABLES,
    check_outputs,
    model_result,
    model_source,
    require_model,
)
from gamete.models.result import ModelResult

_LOWEST_LOG_JACOBIAN = -600  # near it, a positive parameter underflows


def _sample_as_needed(model: Model, budget: Budget) -> Sampled:
    """Plainly, and again with tempering if that shows several modes. Chosen steps are kept to."""
    plain = sample_plainly(model, budget, give_up=not model.steps)
    if "other_mode" in plain.method and not model.steps and not budget.spent:
        try:
            return sample_in_parallel(model, budget)
        except InputError as error:  # such as a flat prior
            if isinstance(error, ClusterError):
                raise
    return plain


_SAMPLERS: dict[str, Callable[[Model, Budget], Sampled]] = {
    "auto": _sample_as_needed,
    "none": sample_plainly,
    "parallel": sample_in_parallel,
    "simulated": sample_by_tempering,
}


@resumable
def sample(
    model: Model,
    *,
    tempering: str | None = "auto",
    sintering: Sequence[Jump] | None = None,
    evidence: str | Sequence[str] | None = "auto",
    statistics: Mapping[str, Statistic] | None = None,
    out: str | PathLike[str] | None = None,
    **sampling: Unpack[SamplingOptions],
) -> ModelResult:
    """Sample a model until converged, and estimate its marginal likelihood and criteria.

    `tempering` is "auto", "none", "parallel" or "simulated"; `sintering` joins coarser models.
    `evidence` is "auto", "all", "none", or some of "laplace", "chib", "bridge" and
    "stepping-stones". `statistics` are functions of data to check. See docs/models.md.
    """
    require_model(model)
    run = read_sampling(sampling)
    tempering, methods = choose("tempering", str(tempering), _SAMPLERS), choose_methods(evidence)
    if sintering is not None and tempering not in ("auto", "none"):
        raise InputError("Give either tempering or sintering, not both.")
    if statistics and model.replicate is None:
        raise InputError("statistics are checked on replicated data. Give the model `replicate`.")
    check_writable(out, TABLES)
    if methods:
        run = replace(run, fewest_draws=fewest_draws(model, run.chains))
    models = [model] if sintering is None else joined_models(model, sintering)
    budget, slot = Budget(for_functions(run, models, sintering or ())), whole_model(model)
    check_outputs(model, budget.rng)
    open_checkpoint(run, map(model_source, models))

    if sintering is None:
        sampled = _SAMPLERS[tempering](model, budget)
    else:
        sampled = sample_by_sintering(model, sintering, budget)
    posterior = sampled.posterior
    if not posterior.thetas.size:
        raise InputError("The run ended before any draw of the model itself. Allow a longer one.")
    fit = Fit(slot, posterior.thetas, posterior.parts, budget.rng)
    estimated = None
    if methods and sampled.run.stop != "interrupted":
        known = _from_ladder(sampled) if sampled.method["method"] == "parallel tempering" else {}
        estimated = estimate_evidence(fit, methods, sampled.run.thin, budget, known)

    summary = {"run": sampled.run.describe(), "sampler": sampled.method, "evidence": estimated}
    settings = {"sampler": sampled.method["method"], "evidence": methods, **run.describe()}
    result = model_result(fit, posterior, summary, Provenance(settings, run.seed), statistics)
    if out is not None:
        result.save(out)
    return result


def _from_ladder(sampled: Sampled) -> dict:
    """Parallel tempering has laid stepping stones all the way from the prior."""
    parts = sampled.run.samples["parts"]
    hottest = parts[:, :, -1]
    if (
        hottest[..., JACOBIAN].min() < _LOWEST_LOG_JACOBIAN
        or hottest[..., LIKELIHOOD].max() == -np.inf
    ):
        return {}  # the chains saw too little of the prior
    betas = np.array([level["beta"] for level in sampled.method["levels"]])
    stones = ladder_estimate(parts, ladder_powers(PRIOR_ONLY, betas))
    return {"stepping-stones": stones} if np.isfinite(stones.se or 0) else {}
