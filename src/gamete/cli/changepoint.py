"""gamete changepoint"""

from pathlib import Path

import gamete
from gamete.cli.options import Output, Sampling, call


def changepoint(
    table: Path | None = None,
    /,
    *,
    column: str | None = None,
    count: str | None = None,
    exposure: str | None = None,
    chr: str | None = None,
    start: str | None = None,
    end: str | None = None,
    date_order: str | None = None,
    dispersion: float | None = None,
    height_prior: str | None = None,
    expected_changes: float | None = None,
    max_changes: int | None = None,
    sampler: str | None = None,
    sampling: Sampling | None = None,
    output: Output | None = None,
) -> int:
    """Find where the rate of events changes, and how many times.

    Parameters
    ----------
    table
        A row for each event, or with --count for each period: CSV or a workbook.
    column
        The column of times, positions or dates. Needed only if several could be meant.
    count
        The column of counts. Each row's time is then the start of its period.
    exposure
        A number, such as that of meioses; or with --count, the column of each period's exposure.
    chr
        The chromosome to fit, if the table has several in a column such as chr.
    start
        Where watching began (the first event or period).
    end
        Where watching ended (the last event, or the end of the last period).
    date_order
        dmy or mdy, for dates such as 01/02/2024 when none of them shows which.
    dispersion
        The variance of counts over their mean (1, unless it is plainly more).
    height_prior
        SHAPE,RATE of the gamma prior of each rate. By default they are learnt from the data.
    expected_changes
        The prior mean of the number of changes (3).
    max_changes
        The most changes (30, and more if the data call for them).
    sampler
        exact (the default: recursions and independent draws) or rj (reversible jump).
    """
    return call(gamete.find_changepoints, locals())
