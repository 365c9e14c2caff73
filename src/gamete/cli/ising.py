"""gamete ising"""

from pathlib import Path

import gamete
from gamete.cli.options import Output, Sampling, call


def ising(
    table: Path | None = None,
    /,
    *,
    count: str | None = None,
    columns: str | None = None,
    id: str | None = None,
    edges: Path | None = None,
    method: str | None = None,
    coding: str | None = None,
    search: bool = False,
    given: str | None = None,
    sample: int | None = None,
    poisson: bool = False,
    sampling: Sampling | None = None,
    output: Output | None = None,
) -> int:
    """Find which two-valued variables depend on each other directly.

    Parameters
    ----------
    table
        The data, a column for each variable, with a header row: CSV or a workbook.
    count
        The column that says how often each row occurred, in a table of counts.
    columns
        The variables, separated by commas (all columns but IDs and the count).
    id
        A column of IDs to leave out, if its name is not a usual one.
    edges
        A file with the pairs that may be coupled, one a row (every pair).
    method
        auto (the default), exact, irls, junction-tree, gradient or pseudo-likelihood.
    coding
        0/1 (the default), or spin to give the results for values of -1 and +1.
    search
        Also weigh the graphs, for the posterior probability of each edge.
    given
        NAME=VALUE,...: give the other variables' probabilities when these are known.
    sample
        Draw this many rows from the fitted model, with any --given values, into sample.csv.
    poisson
        Write poisson.csv: every cell's count, Poisson mean and multinomial probability.
    """
    return call(gamete.fit_ising, locals())
