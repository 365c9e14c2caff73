"""`gamete.choose_model`: one sampler over several of a user's models."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike

from gamete.comparison.compare import TABLES, comparison_of
from gamete.comparison.inputs import require_same_data
from gamete.comparison.result import ComparisonResult
from gamete.core.errors import InputError
from gamete.core.result import Provenance, Result, plain
from gamete.core.storage import REPORT, check_writable
from gamete.inference.assessment import describe_data
from gamete.inference.chains import DEFAULT_SEED, RunSettings
from gamete.inference.evidence import ModelPrior, prior_probabilities, require_shared_flat_priors
from gamete.inference.marginal.estimate import Fit
from gamete.inference.samplers.budget import Budget
from gamete.inference.samplers.choice import run_pilots, sample_models
from gamete.inference.samplers.improper import flat_priors
from gamete.inference.samplers.jumps import Jump
from gamete.inference.samplers.levels import joined_models
from gamete.inference.samplers.model import Model
from gamete.inference.samplers.slots import whole_model
from gamete.inference.samplers.threads import for_functions
from gamete.models.describing import checked_start, model_result, require_model

_MOST_MODELS = 100


def choose_model(
    models: Sequence[Model],
    *,
    jumps: Sequence[Jump] | None = None,
    prior: ModelPrior = None,
    chains: int = RunSettings.chains,
    draws: int | None = None,
    warmup: int = RunSettings.warmup,
    thin: int = RunSettings.thin,
    max_time: float = RunSettings.max_time,
    seed: int = DEFAULT_SEED,
    jobs: int | None = None,
    out: str | PathLike[str] | None = None,
) -> ComparisonResult:
    """Bayes factors and model probabilities, by Carlin and Chib's sampler or by reversible `jumps`.

    The result is that of `gamete.compare`, and its `compared` holds each model's own posterior.
    """
    run = RunSettings(chains, draws, warmup, thin, seed, jobs, max_time)
    names = _check(models, jumps)
    probabilities = prior_probabilities(prior, names)
    if out is not None:
        check_writable(out, [REPORT, *(f"{name}.csv" for name in TABLES)])
    budget = Budget(for_functions(run, models, jumps or ()))
    flat = [flat_priors(model, checked_start(model, budget.rng)) for model in models]
    require_shared_flat_priors(dict(zip(names, flat, strict=True)))

    slots = [whole_model(model) for model in models]
    chosen = sample_models(run_pilots(slots, budget), names, jumps, probabilities, budget)
    standing, method = chosen.standing, chosen.method["method"]
    settings = {"sampler": method, "prior": plain(prior), **run.describe()}
    provenance, fits = Provenance(settings, seed), dict[str, Result]()
    for number, (name, posterior) in enumerate(zip(names, standing.posteriors, strict=True)):
        if not posterior.thetas.size:
            raise InputError(
                f"The chains never entered {name}. Allow a longer run, or mend a jump."
            )
        factor = standing.factors[number]
        evidence = {"log_marginal_likelihood": factor.value, "se": factor.se, "method": method}
        evidence |= {"flat": flat[number], "disagreements": chosen.disagreements[number]}
        own = {
            "run": chosen.run.describe(),
            "sampler": {"method": method, "steps": chosen.steps[number]},
            "evidence": None,  # known only relative to the other models
        }
        fit = Fit(slots[number], posterior.thetas, posterior.parts, budget.rng)
        result = model_result(fit, posterior, own, provenance)
        fits[name] = replace(result, summary=result.summary | {"evidence": evidence})

    sampler = {"run": chosen.run.describe(), "sampler": chosen.method, **standing.verdict.summary}
    comparison = comparison_of(fits, probabilities, provenance, sampler)
    if out is not None:
        comparison.save(out)
    return comparison
