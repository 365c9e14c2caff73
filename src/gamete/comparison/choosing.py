"""`gamete.choose_model`: one sampler over several of a user's models."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Unpack

import numpy as np

from gamete.comparison.inputs import require_same_data
from gamete.comparison.ranking import weigh_evidence
from gamete.comparison.result import ComparisonResult
from gamete.comparison.summary import TABLES, summarise_fits, tabulate
from gamete.core.errors import InputError
from gamete.core.result import Draws, Provenance, Result, plain
from gamete.core.storage import check_writable
from gamete.inference.evidence import ModelPrior, prior_probabilities, require_shared_flat_priors
from gamete.inference.marginal.estimate import Fit
from gamete.inference.observations import describe_data
from gamete.inference.options import SamplingOptions, open_checkpoint, read_sampling, resumable
from gamete.inference.samplers.budget import Budget
from gamete.inference.samplers.choice import Chosen, run_pilots, sample_models
from gamete.inference.samplers.improper import flat_priors
from gamete.inference.samplers.jumps import Jump
from gamete.inference.samplers.levels import joined_models
from gamete.inference.samplers.model import Model
from gamete.inference.samplers.slots import whole_model
from gamete.inference.samplers.threads import for_functions
from gamete.models.describing import check_outputs, model_result, model_source, require_model

_MOST_MODELS = 100


@resumable
def choose_model(
    models: Sequence[Model],
    *,
    jumps: Sequence[Jump] | None = None,
    prior: ModelPrior = None,
    out: str | PathLike[str] | None = None,
    **sampling: Unpack[SamplingOptions],
) -> ComparisonResult:
    """Bayes factors and model probabilities, by Carlin and Chib's sampler or by reversible `jumps`.

    The result is that of `gamete.compare`, and its `compared` holds each model's own posterior.
    """
    run = read_sampling(sampling)
    names = _name_models(models, jumps)
    probabilities = prior_probabilities(prior, names)
    check_writable(out, TABLES)
    budget = Budget(for_functions(run, models, jumps or ()))
    for model in models:
        check_outputs(model, budget.rng)
    open_checkpoint(run, map(model_source, models))
    slots = [whole_model(model) for model in models]
    pilots = run_pilots(slots, budget)
    flat = [flat_priors(pilot.slot.model, pilot.best) for pilot in pilots]
    way_out = ", or if the other has it too, name it in that model's `flat`"
    require_shared_flat_priors(dict(zip(names, flat, strict=True)), way_out)

    chosen = sample_models(pilots, names, jumps, probabilities, budget)
    standing, method = chosen.standing, chosen.method["method"]
    provenance = Provenance({"sampler": method, "prior": plain(prior), **run.describe()}, run.seed)
    fits: dict[str, Result] = {}
    for name, slot, posterior, steps in zip(
        names, slots, standing.posteriors, chosen.steps, strict=True
    ):
        if not posterior.thetas.size:
            raise InputError(f"No chain entered {name}. Allow a longer run, or mend its jumps.")
        # Its evidence is known only relative to the others', and would mislead elsewhere.
        own = {"run": chosen.run.describe(), "sampler": {"method": method, "steps": steps}}
        fit = Fit(slot, posterior.thetas, posterior.parts, budget.rng)
        fits[name] = model_result(fit, posterior, own | {"evidence": None}, provenance)

    summary = summarise_fits(fits, _standings(chosen, probabilities), flat[0])
    summary |= plain({"run": chosen.run.describe(), "sampler": chosen.method})
    summary |= plain(standing.verdict.summary)
    result = ComparisonResult(summary, tabulate(summary), provenance, _gather_draws(fits))
    result.compared = fits
    if out is not None:
        result.save(out)
    return result


def _name_models(models: Sequence[Model], jumps: Sequence[Jump] | None) -> list[str]:
    if not isinstance(models, Sequence) or not 2 <= len(models) <= _MOST_MODELS:
        raise InputError(f"Give a list of 2 to {_MOST_MODELS} models.")
    for model in models:
        require_model(model)
    names = [model.name or f"model {number}" for number, model in enumerate(models, 1)]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two models are named {repeated[0]!r}. Give each its own name.")
    if jumps is not None and set(joined_models(models[0], jumps)) != set(models):
        raise InputError("The jumps must join all the models given, and no others.")
    observed = {name: model.observed for name, model in zip(names, models, strict=True)}
    if known := {name: describe_data(x) for name, x in observed.items() if x is not None}:
        require_same_data(known)
    return names


def _standings(chosen: Chosen, prior: np.ndarray) -> list[dict[str, Any]]:
    evidence = [
        {
            "log_marginal_likelihood": factor.value,
            "se": factor.se,
            "method": chosen.method["method"],
            "disagreements": disagreements,
        }
        for factor, disagreements in zip(chosen.standing.factors, chosen.disagreements, strict=True)
    ]
    # The factors share one run, so the errors of the probabilities are measured, not derived.
    pairs = zip(weigh_evidence(evidence, prior), chosen.standing.probability_errors, strict=True)
    return [row | {"probability_mcse": error} for row, error in pairs]


def _gather_draws(fits: Mapping[str, Result]) -> Draws:
    """Each model's posterior as "model: parameter", cut to the shape that all can fill."""
    gathered, own = Draws({}), {name: fit.draws for name, fit in fits.items() if fit.draws}
    shapes = [values.shape[:2] for x in own.values() for _, values in x.variables.values()]
    chains, length = np.min(shapes, axis=0)
    for model, draws in own.items():
        gathered.coords |= {f"{model}: {dim}": labels for dim, labels in draws.coords.items()}
        for name, (dims, values) in draws.variables.items():
            dims = (*dims[:2], *(f"{model}: {dim}" for dim in dims[2:]))
            gathered.variables[f"{model}: {name}"] = dims, values[:chains, :length]
    return gathered
