"""`gamete check` for a cross, from a file to a result."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from os import PathLike

import numpy as np

from gamete.core.options import Names
from gamete.core.result import Provenance
from gamete.core.storage import check_writable
from gamete.core.threads import one_blas_thread
from gamete.formats.cross_x import keeping_impossible_calls
from gamete.formats.table import TableSource
from gamete.genetics.hmm import MarkerModel
from gamete.genetics.maps import fixed_grid
from gamete.inference.chains import DEFAULT_SEED, count_jobs
from gamete.qtl.checking.diagnosis import diagnose
from gamete.qtl.checking.example import spoil_example
from gamete.qtl.checking.result import CheckResult
from gamete.qtl.checking.tables import TABLES, tabulate
from gamete.qtl.inputs import CrossSource, describe_cross, open_cross

_ERRORS_IN_JSON = 100


def check(
    cross: CrossSource | None = None,
    *,
    phenotypes: TableSource | None = None,
    map: TableSource | None = None,
    design: str | None = None,
    genotypes: Names = None,
    sex: str | None = None,
    step: float = 1.0,
    error_prob: float = MarkerModel.error_prob,
    map_function: str = MarkerModel.map_function,
    seed: int = DEFAULT_SEED,
    jobs: int | None = None,
    example: bool = False,
    out: str | PathLike[str] | None = None,
) -> CheckResult:
    """Look for faults in a cross's genotypes, map, sexes and traits.

    `cross` is a file, a DataFrame in a file's layout, or a Cross. The keywords are the options of
    `gamete check`, which docs/check.md describes. No check is random, so `seed` changes nothing.
    """
    model = MarkerModel(error_prob, map_function)
    fixed_grid(np.zeros(1), step)  # refuses a bad step, even if no marker comes to need the grid
    check_writable(out, TABLES, draws=False)
    reading = {"design": design, "genotypes": genotypes, "sex": sex}
    with keeping_impossible_calls():
        data = open_cross(cross, example, phenotypes=phenotypes, map=map, **reading)
    data = spoil_example(data) if example else data
    with one_blas_thread(), ThreadPoolExecutor(count_jobs(jobs)) as pool:
        diagnosis = diagnose(data, model, step, pool)
    tables = tabulate(data, diagnosis)
    summary = {
        "problems": [finding.as_json() for finding in diagnosis.findings],
        "notes": diagnosis.notes,
        "skipped": diagnosis.skipped,
        "error_prob": diagnosis.error_prob,
        "likely_errors": {
            "count": len(tables["errors"]),
            "worst": tables["errors"].head(_ERRORS_IN_JSON).to_dict("records"),
        },
        "cross": describe_cross(data),
    }
    settings = reading | {"design": data.design.name, "step": step}
    result = CheckResult(summary, tables, Provenance(settings | asdict(model), seed, data.sources))
    if out is not None:
        result.save(out)
    return result
