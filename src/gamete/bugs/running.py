"""A BUGS model, from files to a result."""

from os import PathLike
from typing import Any, Unpack

import numpy as np

from gamete.bugs.example import example_data, example_model
from gamete.bugs.inits import match_starts
from gamete.bugs.language.compiling import compile_model, read_model
from gamete.bugs.monitors import choose_monitors
from gamete.bugs.planning import plan_sampling
from gamete.bugs.result import BugsResult, build_result
from gamete.bugs.sampling import Recipe, sample_model
from gamete.bugs.tricks import require_tricks_in_range
from gamete.core.errors import InputError, choose
from gamete.core.options import Names
from gamete.core.result import Provenance, plain
from gamete.core.storage import check_writable
from gamete.formats.bugs_data import read_arrays, read_starts
from gamete.inference.chains import RunSettings
from gamete.inference.options import SamplingOptions, open_checkpoint, read_sampling, resumable

WARMUP = 1000


@resumable
def run_bugs(
    model: str | PathLike[str] | None = None,
    data: Any = None,
    *,
    inits: Any = None,
    monitor: Names = None,
    dialect: str | None = None,
    evidence: bool | None = None,
    example: bool = False,
    out: str | PathLike[str] | None = None,
    **sampling: Unpack[SamplingOptions],
) -> BugsResult:
    """The posterior of a WinBUGS, OpenBUGS or JAGS model, given as a file or as its text.

    `data` and `inits` are files or dictionaries of arrays, or lists of those. The keywords are
    the options of `gamete bugs`, which docs/bugs.md describes. Bad input raises InputError.
    """
    if example == (model is not None):
        raise InputError("Give either a model or --example.")
    if model is None:
        model, data = example_model(), example_data()
    dialect = None if dialect is None else choose("--dialect", dialect, ("jags", "bugs"))
    given = [] if inits is None else read_starts(inits)
    settings = read_sampling(sampling, chains=max(len(given), RunSettings.chains), warmup=WARMUP)
    arrays = read_arrays({} if data is None else data)
    compiled = compile_model(
        model, arrays.values, dialect=dialect, rng=np.random.default_rng(settings.seed)
    )
    notes = [*arrays.notes, *compiled.notes]
    starts = match_starts(compiled, given, settings.chains, notes)
    plan = plan_sampling(compiled)
    notes += plan.notes
    monitors = choose_monitors(compiled, monitor, plan)
    check_writable(out)
    sources = (*compiled.sources, *arrays.sources, *(x for own in given for x in own.sources))
    open_checkpoint(settings, sources)

    recipe = None
    if settings.scheduler is not None:
        recipe = Recipe(read_model(model)[0], arrays.values, dialect, monitor)
    sampled, judged = sample_model(compiled, plan, monitors, starts, settings, recipe)
    require_tricks_in_range(compiled, plan, sampled)
    options = {"monitor": monitor, "dialect": dialect, "evidence": evidence} | settings.describe()
    result = build_result(
        compiled,
        plan,
        monitors,
        sampled,
        judged,
        notes=list(dict.fromkeys(notes)),
        provenance=Provenance(plain(options), settings.seed, tuple(dict.fromkeys(sources))),
        evidence=evidence,
        seed=settings.seed,
    )
    result.sampling_seconds = sampled.cpu_seconds
    if out is not None:
        result.save(out)
    return result
