"""`gamete coda`, from chains to a verdict."""

from gamete.coda.arrays import as_draws
from gamete.coda.example import example_chains
from gamete.coda.inputs import Given, open_chains
from gamete.coda.options import Options, Shares, narrow, read_precision, read_windows
from gamete.coda.result import CodaResult
from gamete.coda.summary import TABLES, describe
from gamete.core.errors import InputError, require_range
from gamete.core.options import Names
from gamete.core.result import Provenance, plain
from gamete.core.storage import check_writable
from gamete.core.threads import one_blas_thread
from gamete.formats import coda_writer
from gamete.formats.coda import Address
from gamete.inference.chains import DEFAULT_SEED, SEED_RANGE, count_jobs


def diagnose(
    files: Given | None = None,
    *more: Address,
    monitor: Names = None,
    warmup: int = 0,
    batch_size: int = 100,
    geweke: Shares = (0.1, 0.5),
    raftery: Shares = (0.025, 0.005, 0.95),
    transform: bool = False,
    whole_chains: bool = False,
    write_coda: Address | None = None,
    seed: int = DEFAULT_SEED,
    jobs: int | None = None,
    example: bool = False,
    out: Address | None = None,
) -> CodaResult:
    """Summarise chains, and judge whether they have converged.

    Give CODA files or their folder, a result or its folder, or a dictionary of arrays
    [chain, draw, ...]. The keywords are the options of `gamete coda`, which docs/coda.md describes.
    Only the example's draws depend on `seed`.
    """
    require_range("--seed", seed, *SEED_RANGE)
    count_jobs(jobs)
    require_range("--warmup", warmup, 0, 10**9)
    require_range("--batch-size", batch_size, 1, 10**9)
    options = Options(
        int(batch_size), read_windows(geweke), read_precision(raftery), transform, whole_chains
    )
    if example == (files is not None):
        raise InputError("Give either CODA files or a saved result, or else --example.")
    check_writable(out, TABLES)

    given = example_chains(seed) if files is None else files
    chains = narrow(open_chains(given, more, out), monitor, int(warmup))
    draws = as_draws(chains)
    if write_coda is not None:
        coda_writer.write_coda(chains, write_coda)
    with one_blas_thread():
        summary, tables = describe(chains, options)
    settings = {"monitor": monitor, "warmup": warmup, **options._asdict(), "example": example}
    provenance = Provenance(plain(settings), seed if example else None, chains.sources)
    result = CodaResult(summary, tables, provenance, draws)
    if out is not None:
        result.save(out)
    return result
