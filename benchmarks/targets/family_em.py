"""EM on the five data sets of the family association problem, in both of their versions."""

import gamete
from benchmarks.measure import cpu_seconds
from benchmarks.targets.rows import REFERENCE, row
from gamete.core.threads import one_blas_thread

VERSIONS = {"family_printed_table": "homozygote-blind", "family_corrected_table": "adjacent"}
SOURCE = {"covar": "x", "method": "em", "prior": "source", "frequency": 0.5}


def seconds(path, error_model):
    """From the data as read to the finished result: the least of three runs."""
    families = gamete.read_pedigree(path)
    with one_blas_thread():
        return min(
            cpu_seconds(lambda: gamete.fit_family(families, error_model=error_model, **SOURCE))[0]
            for _ in range(3)
        )


def run(folder):
    for version, error_model in VERSIONS.items():
        paths = sorted((REFERENCE / "pedigrees" / version).glob("*.csv"))
        slowest = max(seconds(path, error_model) for path in paths)
        job = f"Family EM, all 8 subsets, `{error_model}`: the slowest of {len(paths)} data sets"
        yield row(job, f"{slowest:.2f} s", target="0.2 s")
