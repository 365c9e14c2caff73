"""The draws of one model, their summaries, and the plain way to get them."""

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gamete.core.errors import InputError
from gamete.inference.chains import Run, Samples
from gamete.inference.diagnostics import Summary, Verdict, judge, summarise
from gamete.inference.samplers.budget import Budget
from gamete.inference.samplers.improper import flat_priors
from gamete.inference.samplers.model import Model
from gamete.inference.samplers.scouting import mode_between_chains, mode_by_scouts
from gamete.inference.samplers.slots import whole_model
from gamete.inference.samplers.walker import Walker

_FEWEST_ROUND_TRIPS = 10  # of each chain
_TRIES_THAT_TELL = 1000


class Posterior(NamedTuple):
    thetas: np.ndarray  # [chain, draw, parameter]
    parts: np.ndarray  # [chain, draw, part]
    parameters: dict[str, Summary]
    verdict: Verdict

    @property
    def shortfall(self) -> float:
        return self.verdict.shortfall


class Sampled(NamedTuple):
    run: Run
    posterior: Posterior
    method: dict[str, Any]  # for the key "sampler" of a result


def sample_plainly(model: Model, budget: Budget, *, give_up: bool = False) -> Sampled:
    """With `give_up`, the run ends once it has shown separate modes that tempering could join."""
    slots, walkers = [whole_model(model)], list[Walker]()
    probe, other = Walker(slots, budget.rng.spawn(1)[0]), None
    unused = probe.rng.bit_generator.state

    def start(rng: np.random.Generator) -> Walker:
        walkers.append(Walker(slots, rng))
        return walkers[-1]

    def describe(samples: Samples) -> Posterior:
        nonlocal other
        probe.rng.bit_generator.state = unused  # as a resumed run makes only the later checks
        require_movement(walkers)
        found = describe_draws(model, samples["theta"][:, :, 0], samples["parts"][:, :, 0])
        with _as_precaution():
            other = mode_between_chains(probe, found.thetas, found.parts)
        if give_up and other is not None and not flat_priors(model, other):
            return found._replace(verdict=found.verdict._replace(shortfall=0))
        return found

    run, posterior = budget.converge(start, describe)
    method: dict[str, Any] = {"method": "plain", "steps": describe_steps(walkers, 0)}
    if other is None and run.stop != "interrupted" and posterior.shortfall <= 1:
        with _as_precaution(), contextlib.suppress(KeyboardInterrupt):
            other = mode_by_scouts(probe, posterior.thetas, posterior.parts, budget)
    if other is not None:
        method["other_mode"] = model.show(other)
        posterior.verdict.summary["converged"] = False
    return Sampled(run, posterior, method)


def _as_precaution() -> contextlib.suppress:
    """A fault at a point that no chain went to must not cost the draws."""
    return contextlib.suppress(ArithmeticError, ValueError)


def describe_draws(
    model: Model, thetas: np.ndarray, parts: np.ndarray, trips: np.ndarray | None = None
) -> Posterior:
    """`trips` [chain, draw] counts round trips: without them, chains can agree on one mode."""
    parameters = summarise_parameters(model, thetas)
    others = {}
    if trips is not None:
        others["the round trip"] = _FEWEST_ROUND_TRIPS / max(int(trips[:, -1].min()), 1)
    return Posterior(thetas, parts, parameters, judge(parameters, {}, others))


def summarise_parameters(model: Model, thetas: np.ndarray) -> dict[str, Summary]:
    return {name: summarise(thetas[:, :, i]) for i, name in enumerate(model.names)}


def draws_in_slot(samples: Samples, slot: int, model: Model) -> tuple[np.ndarray, np.ndarray]:
    """The points and parts of a switching run while in a slot, thinned to the same for each chain.

    A chain that was never there is left out, and its absence shows in the slot's probability.
    """
    visits = {chain: np.flatnonzero(slots == slot) for chain, slots in enumerate(samples["slot"])}
    visits = {chain: draws for chain, draws in visits.items() if len(draws)}
    count = min(map(len, visits.values()), default=0)
    chains = np.array(list(visits), int)[:, None]
    draws = np.array([x[np.arange(count) * len(x) // count] for x in visits.values()], int)
    draws = draws.reshape(len(chains), count)
    return samples["theta"][chains, draws, : model.size], samples["parts"][chains, draws]


def describe_steps(walkers: Sequence[Walker], slot: int) -> list[Mapping[str, Any]]:
    tries, acceptances = _count_acceptances(walkers)
    first, end = walkers[0].state.first_steps[slot : slot + 2]
    return [
        {
            "step": type(block.step).__name__,
            "parameters": block.names(model),
            "acceptance": acceptances[step] / tries[step] if tries[step] else None,
        }
        for step, (model, block) in enumerate(walkers[0].blocks[first:end], first)
    ]


def require_movement(walkers: Sequence[Walker]) -> None:
    """Chains that never leave one start would agree, and so pass for converged."""
    tries, acceptances = _count_acceptances(walkers)
    for step in np.flatnonzero((tries >= _TRIES_THAT_TELL) & (acceptances == 0)):
        model, block = walkers[0].blocks[step]
        if not model.whole[block.members].all():
            raise InputError(
                f"None of {tries[step]:,.0f} proposals by {block.label(model)} was accepted. "
                "Propose nearer values, or leave the step out to get the default."
            )


def _count_acceptances(walkers: Sequence[Walker]) -> np.ndarray:
    return np.sum([(walker.state.tries, walker.state.acceptances) for walker in walkers], axis=0)
