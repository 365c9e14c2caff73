"""The keywords that every sampling function takes."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, ParamSpec, TypedDict, TypeVar

from gamete.core.errors import suggest
from gamete.inference.chains import RunSettings

Keywords = ParamSpec("Keywords")
Returned = TypeVar("Returned")


class SamplingOptions(TypedDict, total=False):
    """How long chains run, and where. docs/long-runs.md describes the last two."""

    chains: int
    "Number of chains (4)."
    draws: int | None
    "Draws to keep from each chain. By default, chains run until converged."
    warmup: int
    "Sweeps of tuning before the first draw (500, or 1,000 for BUGS models)."
    thin: int
    "Sweeps between kept draws (1)."
    max_time: float
    "Seconds after which a fit stops, converged or not (600)."
    seed: int
    "Seed of the random numbers. The default is fixed."
    jobs: int | None
    "Threads (all cores). The draws are the same for any number."
    resume: bool
    "Go on from the checkpoint under `out`, if there is one."
    scheduler: str | None
    "Address of a Dask cluster to do the work. The draws are the same."


def resumable(function: Callable[Keywords, Returned]) -> Callable[Keywords, Returned]:
    """For a public function that ends in `**sampling: Unpack[SamplingOptions]`."""
    own = list(inspect.signature(function).parameters)[:-1]
    known = [*own, *SamplingOptions.__annotations__]

    @functools.wraps(function)
    def checked(*arguments: Keywords.args, **keywords: Keywords.kwargs) -> Returned:
        for name in keywords:
            if name not in known:
                raise TypeError(
                    f"{function.__name__}() has no keyword {name!r}. {suggest(name, known)}"
                )
        return function(*arguments, **keywords)

    return checked


def read_sampling(sampling: SamplingOptions, **defaults: Any) -> RunSettings:
    """The settings of a `resumable` function. `defaults` are its own, where they differ."""
    given = {name: x for name, x in sampling.items() if x is not None and name != "resume"}
    return RunSettings(**defaults | given)
