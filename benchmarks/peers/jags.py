"""JAGS on a model, with the glm module off and on, judged by our own estimator of the ESS."""

from typing import NamedTuple

import numpy as np

from benchmarks.peers.r import r_script
from benchmarks.peers.samplers import Sampled, least_ess
from gamete.inference.diagnostics import summarise


class JagsRun(NamedTuple):
    setting: str
    compiling: float
    sampling: float
    parameters: dict
    process_cpu: float

    @property
    def speed(self):
        return least_ess(self.parameters.values()) / self.sampling


def best_jags(model, data, inits, names, seconds, folder, settings="base,glm", cpu_limit=0):
    """The faster setting, by the worst of the elements `names`. None where R is not installed."""
    monitor = ",".join(dict.fromkeys(name.partition("[")[0] for name in names))
    arguments = (model, data, inits or "", monitor, seconds, folder, settings)
    cost = r_script("jags.R", *arguments, cpu_limit=cpu_limit)
    if cost is None:
        return None
    runs = []
    for line in filter(None, cost.output.splitlines()):
        setting, compiling, sampling, *columns = line.split()
        draws = np.fromfile(folder / f"{setting}.bin").reshape(len(columns), 1, -1)
        parameters = {name: summarise(draws[columns.index(name)]) for name in names}
        runs.append(JagsRun(setting, float(compiling), float(sampling), parameters, cost.cpu))
    if not runs:
        raise RuntimeError(f"JAGS failed on {model.name} with the settings {settings}.")
    return max(runs, key=lambda run: run.speed)


def example_in_jags(example, seconds, folder, **options):
    """One of tests/bugs/examples.py, with the starting values that JAGS cannot find."""
    files = write_example(example._replace(model=example.jags_model or example.model), folder)
    inits = write_dump(folder / "inits.R", example.jags_inits or {})
    return best_jags(*files, inits, example.names, seconds, folder, **options)


def with_glm(example, seconds, folder, cpu_limit):
    run = example_in_jags(example, seconds, folder, settings="glm", cpu_limit=cpu_limit)
    return run and Sampled(run.process_cpu, run.sampling, list(run.parameters.values()))


def write_example(example, folder):
    (model := folder / "model.bug").write_text(example.model)
    return model, write_dump(folder / "data.R", example.data)


def write_dump(path, arrays):
    lines = []
    for name, values in arrays.items():
        flat = np.asarray(values, float).ravel(order="F")
        text = f"c({', '.join(map(repr, flat.tolist())).replace('nan', 'NA')})"
        if np.ndim(values) > 1:
            text = f"structure({text}, dim = c{np.shape(values)})"
        lines.append(f"`{name}` <- {text}\n")
    path.write_text("".join(lines))
    return path
