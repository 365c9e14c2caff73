"""Runs Gibbs chains on a model, and describes their draws."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from gamete.inference.chains import RunSettings, run_chains
from gamete.inference.chains import Samples as Drawn
from gamete.mixed.baseline import Baseline, FixedPart, liability_penalty
from gamete.mixed.convergence import judge_samples
from gamete.mixed.estimates import Estimates, Fit, Samples, most_draws
from gamete.mixed.gibbs.chain import GibbsChain, Setting
from gamete.mixed.gibbs.effects import summarise_effects
from gamete.mixed.gibbs.layout import lay_out
from gamete.mixed.gibbs.sweep import Tuning
from gamete.mixed.parameters import Names
from gamete.mixed.priors import build_prior
from gamete.mixed.unknowns import Unknowns

_RELAXATION = 1.8
_SHORTEST_CALL = 4e5  # nanoseconds in the kernel, beside which Python's share is small
_MOST_PASSES = 8
_KEPT_WITH_MARKERS = 1400  # draws of the effects, each of which costs a pass over the genotypes
# With known covariances, the chains only find the errors of the solution.
_ERROR_WORK, _FEWEST_SWEEPS, _MOST_SWEEPS, _ERROR_WARMUP = 1e10, 256, 20_000, 25


def pass_work(unknowns: Unknowns) -> float:
    """Roughly the nanoseconds of one pass over the records and levels."""
    model = unknowns.model
    work = 10.0 * model.response.size * (1 + 2 * model.categories.any())
    for k, (term, width) in enumerate(zip(model.terms, unknowns.widths, strict=True)):
        uses = sum(design.nnz for design in term.designs) * (term.markers is None)
        uses *= 1 if unknowns.spectra[k] is None else unknowns.counts[k]
        work += width * (unknowns.precision(k).nnz + 20 * unknowns.counts[k] + 4 * width * uses)
    return work


def prepare(unknowns: Unknowns, baseline: Baseline, followed: np.ndarray, chains: int) -> Setting:
    model, work = unknowns.model, pass_work(unknowns)
    penalty = liability_penalty(model)
    fixed = FixedPart(model, baseline.residuals, penalty)
    prior, start_markers = build_prior(model, baseline.variances), None
    for term in model.terms:
        if term.markers is not None:
            start_markers = term.markers.prepare(term.designs[0].indices, baseline.variances[0])
    passes = 1 if start_markers else int(np.clip(_SHORTEST_CALL / work, 1, _MOST_PASSES))
    entries = np.count_nonzero(np.tril(prior.free))
    rounds = int(np.clip(work / 2000 / entries, 3, 16)) if entries else 0
    kept = most_draws(model.random_effects + 4 * unknowns.coefficients)
    return Setting(
        unknowns,
        lay_out(unknowns, fixed, penalty),
        prior,
        baseline,
        fixed,
        penalty,
        Tuning(passes, rounds, True, _RELAXATION),
        followed,
        max((min(kept, _KEPT_WITH_MARKERS) if start_markers else kept) // chains, 2),
        start_markers,
    )


def sample_gibbs(
    unknowns: Unknowns, baseline: Baseline, names: Names, settings: RunSettings
) -> Fit:
    followed = np.array(list(names.coefficients), int)
    setting, chains = prepare(unknowns, baseline, followed, settings.chains), []

    def start(rng: np.random.Generator) -> GibbsChain:
        chains.append(GibbsChain(rng, setting))
        return chains[-1]

    def label(drawn: Drawn) -> Samples:
        others = dict(drawn)
        covariances, widths = others.pop("covariances"), setting.prior.widths
        components = tuple(covariances[:, :, k, :width, :width] for k, width in enumerate(widths))
        return Samples(components, followed, others.pop("fixed"), others.pop("thresholds"), others)

    def markers() -> tuple[Any, ...]:
        return tuple(chain.markers for chain in chains if chain.markers is not None)

    def shortfall(drawn: Drawn) -> float:
        return judge_samples(unknowns.model, names, label(drawn), markers()).verdict.shortfall

    run = run_chains(start, shortfall, settings)
    estimates = summarise_effects(chains, None)
    return Fit("gibbs", estimates, label(run.samples), run.describe(), markers())


def simulate_errors(
    unknowns: Unknowns, baseline: Baseline, solution: np.ndarray, settings: RunSettings
) -> Estimates:
    """The spread about an exact `solution`, where the equations are too large to factorise."""
    setting, chains = prepare(unknowns, baseline, np.empty(0, int), settings.chains), []

    def start(rng: np.random.Generator) -> GibbsChain:
        chains.append(GibbsChain(rng, setting))
        chains[-1].move_to(solution)
        return chains[-1]

    work = setting.tuning.passes * pass_work(unknowns)
    sweeps = math.ceil(np.clip(_ERROR_WORK / work, _FEWEST_SWEEPS, _MOST_SWEEPS) / settings.chains)
    length = replace(settings, draws=settings.draws or sweeps, warmup=_ERROR_WARMUP + sweeps // 20)
    run_chains(start, lambda _: 0, length, "Prediction errors")
    return summarise_effects(chains, solution)
