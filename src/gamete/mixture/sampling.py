"""Choosing a mixture's sampler, and running it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from gamete.core.errors import InputError, choose
from gamete.inference.chains import Chain, Description, Run, RunSettings, Samples, run_and_describe
from gamete.mixture.model import Cells, Model
from gamete.mixture.samplers.bins import bin_cells
from gamete.mixture.samplers.birth_death import run_birth_death
from gamete.mixture.samplers.chains import AllocatingChain, MarginalChain
from gamete.mixture.samplers.clumps import find_clumps, with_clumps
from gamete.mixture.samplers.collapsed import plan_partition, run_collapsed
from gamete.mixture.samplers.fixed import run_gibbs
from gamete.mixture.samplers.peaks import cover, cover_clumps, find_summits, scatter_parts
from gamete.mixture.samplers.reversible import run_reversible

FOR_UNKNOWN_K = ("collapsed", "rj", "birth-death", "marginal")
FOR_FIXED_K = ("gibbs", "marginal")

_MOST_TO_ALLOCATE = 400  # observations; beyond, summing the allocations out is mostly faster
# In a sweep, so that successive draws differ enough to be worth keeping.
_PASSES = {"collapsed": 30, "rj": 30, "birth-death": 8, "gibbs": 9}
_MOST_STARTING_COMPONENTS = 8
_FEWEST_DRAWS = 8000  # over all chains


def choose_sampler(name: str, cells: Cells, model: Model) -> str:
    name = choose("--sampler", name, ("auto", *FOR_UNKNOWN_K, "gibbs"))
    suitable = FOR_FIXED_K if model.fixed else FOR_UNKNOWN_K
    if name == "auto":
        is_small = cells.observations <= _MOST_TO_ALLOCATE
        return suitable[0] if is_small and not len(find_clumps(cells)) else "marginal"
    if name not in suitable:
        kind, way = ("an unknown", "Leave out") if model.fixed else ("a fixed", "Give")
        raise InputError(
            f"--sampler {name} is for {kind} number of components. {way} --components, or "
            f"choose from {', '.join(suitable)}."
        )
    return name


def sample_mixture(
    cells: Cells,
    model: Model,
    sampler: str,
    settings: RunSettings,
    describe: Callable[[Samples], Description],
) -> tuple[Run, Description]:
    start = plan_chains(cells, model, sampler, settings.seed)
    if sampler != "marginal":
        settings = replace(settings, fewest_draws=_FEWEST_DRAWS // settings.chains)
    return run_and_describe(start, describe, settings, "Sampling the mixture")


def plan_chains(
    cells: Cells, model: Model, sampler: str, seed: int
) -> Callable[[np.random.Generator], Chain]:
    """What starts a chain. Chains start apart: at different peaks, or k, or on any clumps."""
    cells, model = cells.for_kernels(), model.for_kernels()
    clumps = find_clumps(cells)
    bins, searching = bin_cells(cells, clumps=clumps), np.random.default_rng([seed, 1])
    summits = find_summits(searching, model, bins, clumps) if model.fixed else []
    peaks = cover(summits) if summits else cover_clumps(clumps, cells.observations)
    turns = 0

    def start(rng: np.random.Generator) -> Chain:
        nonlocal turns
        turns += 1
        if summits:
            parts = summits[rng.integers(len(summits))].parts
        else:
            k = np.clip(rng.integers(_MOST_STARTING_COMPONENTS) + 1, model.fewest, model.most)
            parts = scatter_parts(rng, model, bins, int(k))
            if not turns % 2:
                parts = with_clumps(parts, clumps[: model.most - k])
        if sampler == "marginal":
            moves = _count_moves(cells, model)
            return MarginalChain(rng, cells, model, parts, bins, peaks, clumps, moves)
        kernels: dict[str, tuple[Any, ...]] = {
            "collapsed": (run_collapsed, plan_partition(model, cells.observations)),
            "rj": (run_reversible,),
            "birth-death": (run_birth_death,),
            "gibbs": (run_gibbs, peaks, np.zeros(6 * model.most)),
        }
        run, *extras = kernels[sampler]
        return AllocatingChain(rng, cells, model, parts, run, _PASSES[sampler], *extras)

    return start


def _count_moves(cells: Cells, model: Model) -> int:
    """Enough that the exact likelihood, once a sweep, takes the lesser part of the time."""
    if model.fixed:
        return 40
    return int(np.clip(len(cells.count) / 300, 120, 2000))
