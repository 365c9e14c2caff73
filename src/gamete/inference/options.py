"""The keywords that every sampling function takes."""

import functools
import inspect
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, ParamSpec, TypedDict, TypeVar

from gamete.core.errors import InputError, suggest
from gamete.core.sources import Source
from gamete.core.threads import one_blas_thread
from gamete.inference.chains import RunSettings
from gamete.inference.resuming.checkpoint import Checkpoint
from gamete.inference.resuming.store import Store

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
    """For a public function that saves its result in `out`, and ends in `**sampling`.

    It reads those with `read_sampling`, and calls `open_checkpoint` once it has read its data.
    It runs on one BLAS thread.
    """
    signature = inspect.signature(function)
    known = [*list(signature.parameters)[:-1], *SamplingOptions.__annotations__]

    def limited(*arguments: Any, **keywords: Any) -> Returned:
        with one_blas_thread():
            return function(*arguments, **keywords)

    @functools.wraps(function)
    def checkpointed(*arguments: Any, **keywords: Any) -> Returned:
        for name in keywords:
            if name not in known:
                raise TypeError(
                    f"{function.__name__}() has no keyword {name!r}. {suggest(name, known)}"
                )
        resume = keywords.pop("resume", False)
        if (out := keywords.get("out")) is None:
            if resume:
                raise InputError("--resume goes on from the checkpoint under --out. Give that too.")
            return limited(*arguments, **keywords)
        (call := signature.bind(*arguments, **keywords)).apply_defaults()
        own = {name: x for name, x in call.arguments.items() if name not in ("out", "sampling")}
        store = Store(Path(out).expanduser(), function.__name__, own, resume=resume)
        keywords["checkpoint"] = Checkpoint(store)
        result = limited(*arguments, **keywords)
        if not store.is_needed:
            store.remove()
        return result

    return checkpointed


def read_sampling(sampling: SamplingOptions, **defaults: Any) -> RunSettings:
    """`defaults` are the function's own, where they differ."""
    given: dict[str, Any] = {name: value for name, value in sampling.items() if value is not None}
    return RunSettings(**defaults | given)


def open_checkpoint(settings: RunSettings, sources: Iterable[Source]) -> None:
    """Tie the checkpoint to the data, or refuse to resume from that of another fit."""
    if settings.checkpoint:
        deciding = ("chains", "draws", "warmup", "thin", "seed")
        settings.checkpoint.store.open({x: getattr(settings, x) for x in deciding}, list(sources))
