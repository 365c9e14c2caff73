"""gamete coda"""

from pathlib import Path

import gamete
from gamete.cli.jobs import Jobs
from gamete.cli.options import Output, call


def coda(
    files: list[Path] | None = None,
    /,
    *,
    monitor: str | None = None,
    warmup: int | None = None,
    batch_size: int | None = None,
    geweke: str | None = None,
    raftery: str | None = None,
    transform: bool = False,
    whole_chains: bool = False,
    write_coda: Path | None = None,
    jobs: Jobs = None,
    output: Output | None = None,
) -> int:
    """Summarise chains from CODA files or a saved result, and judge their convergence.

    Parameters
    ----------
    files
        A CODA index and its chains, the index alone, their folder, or a folder that --out wrote.
    monitor
        The parameters or whole arrays to look at, separated by commas (all).
    warmup
        Draws to drop from the start of each chain (0).
    batch_size
        Draws in a batch, for the batch standard error (100).
    geweke
        FIRST,LAST: the shares of a chain that Geweke's test compares (0.1,0.5).
    raftery
        QUANTILE,ACCURACY,PROBABILITY for the Raftery-Lewis run length (0.025,0.005,0.95).
    transform
        Take logarithms or logits of positive parameters for the Gelman-Rubin factors.
    whole_chains
        Compute the Gelman-Rubin factors from all draws, not from the second half of the run.
    write_coda
        Folder in which to write the draws as CODA files.
    """
    return call(gamete.diagnose, locals())
