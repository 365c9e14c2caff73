"""Changes in the rate of events, from a table to a result."""

from datetime import date
from os import PathLike
from typing import Any, Unpack

from gamete.changepoint.data.observed import Observed
from gamete.changepoint.data.reading import Layout, read_observed
from gamete.changepoint.example import EXAMPLE_LAYOUT, example_table
from gamete.changepoint.fit import MOST_CHANGES, Fit, cap_for, most_possible
from gamete.changepoint.posterior.describing import TABLES, describe_fit
from gamete.changepoint.priors import HeightPrior, Prior
from gamete.changepoint.result import ChangepointResult
from gamete.core.errors import InputError, choose, require_range
from gamete.core.options import Pair, read_pair, require_data_or_example
from gamete.core.result import Provenance, plain
from gamete.core.storage import check_writable
from gamete.formats.dates import DATE_ORDERS
from gamete.formats.series import SeriesSource, open_table
from gamete.inference.chains import RunSettings
from gamete.inference.options import SamplingOptions, open_checkpoint, read_sampling, resumable

_FEWEST_DRAWS = 2000  # a chain: they cost little, and halve the error of the probabilities
_SHAPES = (1e-3, 1e6)
_MEAN_HEIGHTS = (1e-12, 1e12)  # of a fixed prior, over the data's


@resumable
def find_changepoints(
    table: SeriesSource | None = None,
    *,
    column: str | None = None,
    count: str | None = None,
    exposure: str | float | None = None,
    chr: str | int | None = None,
    start: float | str | date | None = None,
    end: float | str | date | None = None,
    date_order: str | None = None,
    dispersion: float | None = None,
    height_prior: Pair = None,
    expected_changes: float = 3.0,
    max_changes: int | None = None,
    sampler: str = "exact",
    example: bool = False,
    out: str | PathLike[str] | None = None,
    **sampling: Unpack[SamplingOptions],
) -> ChangepointResult:
    """How many times the rate of events changes, where, and from what to what.

    `table` is a file, a DataFrame, or the event times themselves. The keywords are the options of
    `gamete changepoint`, which docs/changepoint.md describes. Bad input raises InputError.
    """
    run = read_sampling(sampling, fewest_draws=_FEWEST_DRAWS)
    sampler = choose("--sampler", sampler, ("exact", "rj"))
    heights = read_pair("--height-prior", height_prior, HeightPrior)
    require_range("--expected-changes", expected_changes, 0.001, MOST_CHANGES // 2)
    if max_changes is not None:
        require_range("--max-changes", max_changes, 1, MOST_CHANGES)
    if dispersion is not None:
        require_range("--dispersion", dispersion, 1, 10**9)
    if date_order is not None:
        date_order = choose("--date-order", date_order, DATE_ORDERS)
    require_data_or_example(table, example, "a table")
    check_writable(out, TABLES)
    chromosome = None if chr is None else str(chr)
    layout = Layout(column, count, exposure, start, end, date_order, dispersion, chromosome)
    if example:
        layout = layout._replace(
            **{key: value for key, value in EXAMPLE_LAYOUT.items() if getattr(layout, key) is None}
        )
    data = open_table(example_table() if table is None else table, "time")
    observed, layout = read_observed(data, layout)
    open_checkpoint(run, (data.source,))

    process = observed.process
    most = cap_for(process, expected_changes)
    if max_changes is not None:
        most = min(int(max_changes), most_possible(process))
    prior = Prior(float(expected_changes), heights and _rescale(heights, observed), most)
    fit = _fit(observed, prior, sampler, run, may_grow=max_changes is None)
    summary, tables, drawn = describe_fit(observed, fit)

    summary |= _describe_input(observed, layout.column) | {
        "method": sampler,
        "max_changes": fit.prior.most,
    }
    settings = layout._asdict() | {"height_prior": heights, "sampler": sampler}
    settings |= {"expected_changes": expected_changes, "max_changes": max_changes}
    settings["count"] = settings.pop("counts")  # a tuple cannot have a field of that name
    provenance = Provenance(plain(settings | run.describe()), run.seed, (data.source,))
    result = ChangepointResult(plain(summary), tables, provenance, drawn)
    if out is not None:
        result.save(out)
    return result


def _rescale(heights: HeightPrior, observed: Observed) -> HeightPrior:
    require_range("The shape in --height-prior", heights.shape, *_SHAPES)
    rate = heights.rate * observed.height_unit
    if not _MEAN_HEIGHTS[0] < heights.shape / rate < _MEAN_HEIGHTS[1]:
        raise InputError(
            f"--height-prior expects a rate of {heights.shape / heights.rate:.3g}, but the data's "
            f"is {observed.height_unit:.3g}. Give it in the data's units, or leave it out."
        )
    return HeightPrior(heights.shape, rate)


def _fit(
    observed: Observed, prior: Prior, sampler: str, run: RunSettings, *, may_grow: bool
) -> Fit:
    if sampler == "exact":
        from gamete.changepoint.exact.solve import solve

        return solve(observed.process, prior, run, may_grow=may_grow)
    from gamete.changepoint.jumps.sampling import sample

    return sample(observed.process, prior, run, may_grow=may_grow)


def _describe_input(observed: Observed, name: str | None) -> dict[str, Any]:
    axis, process = observed.axis, observed.process
    return {
        "column": name,
        "window": axis.label(axis[:2]),
        "axis": axis._asdict(),
        "events": observed.events,
        "periods": len(process.atoms.time) - 1 if process.periodic else None,
        "exposure": observed.exposure,
        "dispersion": observed.dispersion,
        "notes": observed.notes,
        "doubts": observed.doubts,
    }
