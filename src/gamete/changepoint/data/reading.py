"""A table of event times, or of counts per period, as the data to fit."""

from typing import Any, NamedTuple

import numpy as np

from gamete.changepoint.data.axis import Axis, shed_noise
from gamete.changepoint.data.columns import (
    Times,
    choose_times,
    read_amounts,
    read_times,
    read_window,
    refuse,
)
from gamete.changepoint.data.dispersion import are_clustered
from gamete.changepoint.data.months import starts_from_month_ends
from gamete.changepoint.data.observed import Observed, observe_periods, observe_times
from gamete.changepoint.data.periods import build_periods
from gamete.changepoint.data.rows import (
    choose_rows,
    chromosome_column,
    find_originals,
    require_events,
)
from gamete.changepoint.data.ties import (
    Window,
    as_periods,
    drop_partial_ends,
    find_ties,
    spread_out,
)
from gamete.core.errors import InputError
from gamete.formats.data_table import DataTable
from gamete.formats.series import choose_column
from gamete.report.words import counted

MOST_ROWS, MOST_EVENTS = 5_000_000, 1e11

_FEWEST = 3


class Layout(NamedTuple):
    """The options that say how to read the table."""

    column: str | None
    counts: str | None
    exposure: str | float | None
    start: Any
    end: Any
    date_order: str | None
    dispersion: float | None
    chr: str | None


def read_observed(table: DataTable, layout: Layout) -> tuple[Observed, Layout]:
    """With the layout as it was understood."""
    if len(table) > MOST_ROWS:
        raise InputError(
            f"{table.name} has {len(table):,} rows, and the limit is {MOST_ROWS:,}. Count the "
            "events in periods, and give --count."
        )
    counts = None if layout.counts is None else choose_column(table, layout.counts, [])
    exposure = _find_exposure(table, layout)
    if counts == exposure:
        raise InputError(f"{counts!r} cannot hold both the counts and the exposure.")
    taken = [name for name in (counts, exposure) if isinstance(name, str)]
    if (name := choose_times(table, layout.column, taken, chromosome_column(table))) in taken:
        raise InputError(f"{name!r} cannot hold both the times and the counts or exposure.")
    if name is None:
        times = Times(None, np.arange(1.0, len(table) + 1), "number")
    else:
        times = read_times(table, name, layout.date_order)
    rows = choose_rows(table, times, layout.chr)
    # The rows of other chromosomes may lie outside the window.
    chosen = times._replace(values=np.where(rows, times.values, np.nan))
    if counts is None:
        assert not isinstance(exposure, str)
        observed = _read_events(table, chosen, exposure, layout)
    else:
        observed = _read_counts(table, chosen, counts, exposure, layout)
    observed.notes.extend(table.notes)
    if name is not None and times.kind == "number":
        observed.doubts.extend(table.sentinel_notes([name]))
    start, end = (None if x is None else str(x) for x in (layout.start, layout.end))
    return observed, Layout(
        name, counts, exposure, start, end, times.order, layout.dispersion, layout.chr
    )


def _find_exposure(table: DataTable, layout: Layout) -> str | float:
    given = 1.0 if layout.exposure is None else layout.exposure
    try:
        constant = None if given in table.names else float(given)
    except (TypeError, ValueError):
        constant = None
    if constant is None and layout.counts is not None:
        return choose_column(table, str(given), [])
    if constant is None or not 1e-100 < constant < 1e100:
        raise InputError(
            f"--exposure cannot be {given!r}. Give a number above 0, such as that of meioses, or "
            "with --count the name of a column."
        )
    return constant


def _read_counts(
    table: DataTable, times: Times, name: str, exposure: str | float, layout: Layout
) -> Observed:
    counts = read_amounts(table, name, whole=True)
    exposed = read_amounts(table, exposure, whole=False) if isinstance(exposure, str) else exposure
    unexposed = "the count is {}, but the exposure is 0. Correct one of them."
    refuse(table, name, (counts > 0) & (exposed == 0), unexposed)
    window = read_window(table, times, layout.start, layout.end)
    rows = np.flatnonzero(~np.isnan(times.values))
    kept, copied = find_originals(
        *(x[rows] for x in np.broadcast_arrays(times.values, counts, exposed))
    )
    rows = rows[kept]
    exposed = exposed[rows] if isinstance(exposed, np.ndarray) else exposed
    values, side = times.values[rows], "start"
    if times.kind == "date" and (starts := starts_from_month_ends(values)) is not None:
        values, side = starts, "last day"
    times = times._replace(values=values)
    periods, doubts = build_periods(times, counts[rows], exposed, window)
    if not 0 < periods.counts.sum() <= MOST_EVENTS:
        raise InputError(
            f"{table.name}: the counts in {name!r} add up to {periods.counts.sum():,.0f}. Give "
            f"from 1 to {MOST_EVENTS:,.0f} events."
        )
    observed = observe_periods(periods, times.kind, layout.dispersion)
    observed.doubts.extend(copied + doubts)
    observed.notes.append(
        f"A row's time is the {side} of its period." if times.name else "Rows are periods 1, 2, ..."
    )
    return observed


def _read_events(table: DataTable, times: Times, exposure: float, layout: Layout) -> Observed:
    window = read_window(table, times, layout.start, layout.end)
    values = times.values[~np.isnan(times.values)]
    kept, copied = find_originals(values)
    values = values[kept]
    if (distinct := len(np.unique(shed_noise(values, np.abs(values).max() or 1)))) < _FEWEST:
        raise InputError(
            f"{table.name}: {times.name!r} has {counted(len(values), 'event')} at "
            f"{counted(distinct, 'time')}, too few to show a change. Give events at {_FEWEST} or "
            "more different times; if these are counts per period, give --count."
        )
    assert times.name is not None
    doubted = require_events(table, times.name, values, named=layout.column is not None)
    ties = find_ties(values)
    if ties is not None and ties.are_coarse:
        periods = as_periods(ties, window, dated=times.kind != "number")
        periods, doubts = drop_partial_ends(periods, window)
        periods = periods._replace(exposure=exposure * periods.exposure)
        observed = observe_periods(periods, times.kind, layout.dispersion)
        observed.doubts.extend(doubts)
        if ties.may_be_copies:
            observed.doubts.append(
                "Many events share a time, but not as rounding would have it. If rows were copied, "
                "delete the copies: they give false changes."
            )
        observed.notes.append(
            f"Up to {ties.counts.max():,} events share a time, so the times were taken as rounded "
            f"and the events counted in {len(periods.counts):,} periods."
        )
    elif layout.dispersion not in (None, 1):
        raise InputError("--dispersion is for counts per period. Leave it out, or give --count.")
    else:
        exact = values if ties is None else spread_out(ties, window)
        observed = _observe_exact(exact, window, times.kind, exposure)
        if are_clustered(values):
            observed.doubts.append(
                "The events come in clusters, which a Poisson process does not, so some changes "
                "may be false. Keep one event of each cluster, or count them in periods."
            )
        if ties is not None:
            observed.notes.append(
                f"Up to {ties.counts.max():,} events share a time, so equal times were spread "
                "evenly over the stretch that rounds to them."
            )
    observed.doubts.extend(copied + doubted)
    return observed


def _observe_exact(times: np.ndarray, window: Window, kind: str, exposure: float) -> Observed:
    """An event that marks an end is not counted: given it, the others are the same process."""
    low, high = window
    axis = Axis(
        float(times[0] if low is None else low), float(times[-1] if high is None else high), kind
    )
    observed = observe_times(times[low is None : len(times) - (high is None)], axis, exposure)
    ends = {"--start": (low, "starts at the first"), "--end": (high, "ends at the last")}
    if missing := {option: words for option, (end, words) in ends.items() if end is None}:
        marks = "which only mark its ends" if len(missing) > 1 else "which only marks that end"
        observed.notes.append(
            f"The window {' and '.join(missing.values())} event, {marks}. Give "
            f"{' and '.join(missing)} if you watched for longer."
        )
    return observed
