"""Fitting all the traits of a run. Many go one to a task, on threads or on a cluster."""

import math
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace

import numpy as np

from gamete.core.result import Draws
from gamete.inference.chains import RunSettings, count_jobs
from gamete.inference.cluster import open_pool
from gamete.inference.progress import StatusLine
from gamete.qtl.bic.fit import fit_by_bic
from gamete.qtl.covariates import Covariates
from gamete.qtl.failures import Failure, attempt
from gamete.qtl.finished import keep_fit, recall_fit
from gamete.qtl.fit import TraitFit, fit_trait
from gamete.qtl.model import build_model
from gamete.qtl.priors import Priors
from gamete.qtl.responses import Response
from gamete.qtl.sites import Sites
from gamete.qtl.straightening import straighten

_TRAITS_A_THREAD = 4  # with fewer, the last trait would leave the other threads idle too long
_MANY_TRAITS, _DRAWS_OF_MANY = 20, 500  # the latter for each chain


@dataclass(frozen=True, eq=False)
class Plan:
    """What the fits of all traits share."""

    sites: Sites
    priors: Priors
    covariates: Covariates
    kinship: np.ndarray | None
    by_bic: bool
    delta: float | None
    keep_scale: bool

    def fit(self, response: Response, run: RunSettings) -> TraitFit:
        given = self.priors, self.covariates, self.kinship
        model = build_model(self.sites, response, *given)
        if self.by_bic:
            return fit_by_bic(model, run, self.delta)
        if not self.keep_scale and (straight := straighten(model)):
            model = build_model(self.sites, straight, *given)
        return fit_trait(model, run)


def fit_traits(
    plan: Plan, responses: list[Response], run: RunSettings
) -> dict[str, TraitFit | Failure]:
    """By name. After Ctrl-C some are lacking, and it propagates only if there is no fit yet."""
    if len(responses) == 1:
        name = responses[0].trait.name
        return {name: plan.fit(responses[0], run.part(name))}

    threads = count_jobs(run.jobs)
    plenty = run.scheduler is not None or len(responses) >= _TRAITS_A_THREAD * threads
    at_once = threads if plenty else min(max(threads // run.chains, 1), len(responses))
    each = replace(run, scheduler=None, jobs=threads // at_once)
    thinned = len(responses) > _MANY_TRAITS and run.draws is None
    parts = {response.trait.name: each.part(response.trait.name) for response in responses}
    found: dict[str, TraitFit | Failure] = {
        name: fit for name, part in parts.items() if (fit := recall_fit(part))
    }
    running: dict[Future[TraitFit | Failure], str] = {}
    try:
        with open_pool(at_once, run.scheduler) as pool, StatusLine("Mapping") as status:
            shared = pool.share(plan)
            waiting = [x for x in reversed(responses) if x.trait.name not in found]
            while waiting or running:
                while waiting and len(running) <= 2 * pool.width:
                    name = (response := waiting.pop()).trait.name
                    task = pool.submit(_fit, shared, response, parts[name], thinned)
                    running[task] = name
                for task in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
                    found[running[task]] = keep_fit(parts[running[task]], task.result())
                    del running[task]
                status.show(f"{len(found):,} of {len(responses):,} traits")
    except KeyboardInterrupt:
        for task, name in running.items():  # a fit on a thread has ended with its draws so far
            if task.done() and not task.cancelled() and not task.exception():
                found[name] = keep_fit(parts[name], task.result())
        if run.checkpoint:
            run.checkpoint.cut()
        if not any(isinstance(fit, TraitFit) for fit in found.values()):
            raise
    return found


def _fit(plan: Plan, response: Response, run: RunSettings, thinned: bool) -> TraitFit | Failure:
    fit = attempt(plan.fit, response, run)
    if thinned and isinstance(fit, TraitFit):
        return fit._replace(draws=_thin(fit.draws))
    return fit


def _thin(draws: Draws) -> Draws:
    """Or the saved arrays would give every trait the room of the one that ran longest."""
    variables = {
        name: (dims, values[:, :: math.ceil(values.shape[1] / _DRAWS_OF_MANY)].copy())
        for name, (dims, values) in draws.variables.items()
    }
    return Draws(variables, draws.coords)
