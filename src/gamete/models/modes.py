"""`gamete.anneal`: the modes of a user's model."""

from os import PathLike

import numpy as np
import pandas as pd

from gamete.core.errors import require_range
from gamete.core.result import Provenance, plain
from gamete.core.storage import check_writable
from gamete.inference.chains import DEFAULT_SEED, RunSettings
from gamete.inference.samplers.annealing import STAGES, anneal_model
from gamete.inference.samplers.budget import Budget
from gamete.inference.samplers.model import Model
from gamete.inference.samplers.threads import for_functions
from gamete.models.describing import require_model
from gamete.models.result import ModeResult


def anneal(
    model: Model,
    *,
    runs: int = 12,
    sweeps: int = 1000,
    max_time: float = RunSettings.max_time,
    seed: int = DEFAULT_SEED,
    jobs: int | None = None,
    out: str | PathLike[str] | None = None,
) -> ModeResult:
    """Find the posterior's modes by independent runs of simulated annealing.

    The result counts as converged if at least two runs end on the highest.
    """
    require_model(model)
    require_range("runs", runs, 1, 256)
    require_range("sweeps", sweeps, STAGES, 10**9)
    run = RunSettings(runs, seed=seed, jobs=jobs, max_time=max_time)
    check_writable(out, ["modes", "cooling"], draws=False)
    found = anneal_model(model, sweeps, Budget(for_functions(run, [model])))

    modes = [
        {
            "log_posterior": mode.log_likelihood + mode.log_prior,
            "log_likelihood": mode.log_likelihood,
            "runs": mode.runs,
            "parameters": dict(zip(model.names, mode.theta, strict=True)),
        }
        for mode in found.modes
    ]
    summary = {
        "name": model.name or None,
        "modes": modes,
        "finished": found.finished,
        "converged": found.finished and found.modes[0].runs > 1,
    }
    table = pd.DataFrame([mode.theta for mode in found.modes], columns=model.names)
    for key in ("runs", "log_posterior"):
        table.insert(0, f"[{key}]" if key in table else key, [mode[key] for mode in modes])
    run_numbers, stages = np.indices(found.paths.shape).reshape(2, -1)
    cooling = {
        "run": run_numbers + 1,
        "power": found.powers[stages],
        "log_posterior": found.paths.ravel(),
    }
    settings = {"runs": runs, "sweeps": sweeps, "max_time": max_time}
    tables = {"modes": table, "cooling": pd.DataFrame(cooling)}
    result = ModeResult(plain(summary), tables, Provenance(settings, seed))
    if out is not None:
        result.save(out)
    return result
