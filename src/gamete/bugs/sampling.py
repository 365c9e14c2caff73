"""Starts the chains of a planned model, and runs them until they have converged."""

import time
from collections import Counter
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gamete.bugs.chain import BugsChain, Keeping
from gamete.bugs.inits import Start
from gamete.bugs.judging import Judged, judge_draws
from gamete.bugs.language.compiling import compile_model
from gamete.bugs.machine.extraction import affected, computing
from gamete.bugs.machine.programs import NO_SLOTS
from gamete.bugs.monitors import Monitors, choose_monitors
from gamete.bugs.nodes import Model, roots_of
from gamete.bugs.planning import Plan, plan_sampling
from gamete.bugs.rescue import Rescue
from gamete.bugs.settling import plan_settling
from gamete.bugs.starts import Starter
from gamete.core.options import Names
from gamete.inference.chains import RunSettings, run_and_describe

_STORED_VALUES, _FEWEST_STATES, _MOST_STATES = 5e6, 8, 1000  # the first over all chains
_QUICK_SWEEP, _QUICK_DRAWS = 3e4, 2500  # nanoseconds; then more draws cost less than starting up


class Sampled(NamedTuple):
    values: np.ndarray  # [chain, draw, monitored slot]
    roots: np.ndarray
    states: np.ndarray  # [chain, state, root]
    run: dict[str, Any]
    figures: list[dict[str, Any]]  # by step, summed over the chains
    cpu_seconds: float  # after warm-up
    moved: int  # chains, in warm-up


class Recipe(NamedTuple):
    """A planned model holds addresses, so a cluster's workers each compile it again from this."""

    text: str
    data: dict[str, np.ndarray]
    dialect: str | None
    monitor: Names


class _Launcher:
    """Starts the chains in turn, and watches their warm-up."""

    def __init__(
        self,
        model: Model,
        plan: Plan,
        monitors: Monitors,
        starts: list[Start],
        settings: RunSettings,
        recipe: Recipe | None,
    ) -> None:
        self._graph, self._plan, self._starter = model.graph, plan, Starter(model, plan)
        self._starts, self._settings, self._recipe = starts, settings, recipe
        self.chains, self.warm_at = list[BugsChain](), time.process_time()
        self._is_guessed = settings.warmup and not all(len(given) for given, _ in starts)
        self._settling = plan_settling(model, plan) if self._is_guessed else None
        copies = np.concatenate([NO_SLOTS, *(cut[0].ravel() for cut in model.cuts)])
        self.roots = roots = np.concatenate([roots_of(plan.nodes), roots_of(plan.free), copies])
        completed = np.concatenate([NO_SLOTS, *(step.roots.ravel() for step in plan.completion)])
        room = np.clip(_STORED_VALUES / settings.chains / len(roots), _FEWEST_STATES, _MOST_STATES)
        self._keeping = Keeping(
            monitors.slots,
            computing(model.graph, monitors.slots),
            bool(affected(model.graph, monitors.slots, completed).any()),
            roots,
            2 * int(room / 2),
        )
        is_movable = [not len(given) for given, _ in starts]
        self._rescue = Rescue(model.graph, plan, roots, is_movable)

    def __reduce__(self) -> tuple[Any, ...]:
        return _relaunch, (self._recipe, self._starts, self._settings)

    def __call__(self, rng: np.random.Generator) -> BugsChain:
        space, launcher = self._graph.workspace(rng), self
        given, values = self._starts[len(self.chains)]
        self._starter.start(space, given, values)
        if self._settling is not None and not len(given):
            self._settling.run(space)
        if len(self.chains) == self._settings.chains - 1:
            del self._starter, self._settling  # which take as much room as a chain

        class WatchedChain(BugsChain):  # its class holds the other chains, so its state does not
            def adapt(self, progress: float) -> None:
                super().adapt(progress)
                if self is launcher.chains[-1] and launcher._is_guessed:
                    launcher._rescue.run(launcher.chains, progress)
                launcher.warm_at = time.process_time()

        self.chains.append(WatchedChain(space, self._plan, self._keeping))
        return self.chains[-1]


def _relaunch(recipe: Recipe, starts: list[Start], settings: RunSettings) -> _Launcher:
    rng = np.random.default_rng(settings.seed)
    model = compile_model(recipe.text, recipe.data, dialect=recipe.dialect, rng=rng)
    plan = plan_sampling(model)
    monitors = choose_monitors(model, recipe.monitor, plan)
    return _Launcher(model, plan, monitors, starts, settings, recipe)


def sample_model(
    model: Model,
    plan: Plan,
    monitors: Monitors,
    starts: list[Start],
    settings: RunSettings,
    recipe: Recipe | None = None,
) -> tuple[Sampled, Judged]:
    """Only a run on a cluster needs `recipe`."""
    start = _Launcher(model, plan, monitors, starts, settings, recipe)
    chains, roots = start.chains, start.roots
    if (
        sum(plan.steps[place].work for place in plan.order) < _QUICK_SWEEP
        and len(monitors.slots) < 50
    ):
        settings = replace(settings, fewest_draws=_QUICK_DRAWS)
    ends = []

    def judge(drawn: dict[str, np.ndarray]) -> Judged:
        ends.append(time.process_time())
        return judge_draws(monitors, drawn["values"])

    run, judged = run_and_describe(start, judge, settings)
    stored = min(len(chain.states) for chain in chains)
    kept = [chain.states[:stored] for chain in chains]
    figures = [Counter[str]() for _ in plan.steps]
    for chain in chains:
        for total, step in zip(figures, chain.steps, strict=True):
            total.update(step.figures())
    moved = sum(chain.was_moved for chain in chains)
    chains.clear()  # their memory makes room for the states
    states, seconds = np.stack(kept), ends[-1] - start.warm_at
    values, totals = run.samples["values"], list(map(dict, figures))
    return Sampled(values, roots, states, run.describe(), totals, seconds, moved), judged
