"""A fit's summary, tables and draws, in the units of the data."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gamete.changepoint.data.axis import Axis
from gamete.changepoint.data.observed import Observed
from gamete.changepoint.fit import Fit
from gamete.changepoint.posterior.changes import Change, find_changes, summarise_parameters
from gamete.changepoint.posterior.counts import describe_evidence, tabulate_counts
from gamete.changepoint.posterior.intensity import average_intensity, check_fit
from gamete.changepoint.priors import Prior
from gamete.changepoint.process import locate
from gamete.changepoint.steps import pool
from gamete.core.result import Draws
from gamete.inference.chains import Samples
from gamete.inference.diagnostics import summarise
from gamete.inference.quantiles import LEVELS, QUANTILES

TABLES = ("k", "changes", "positions", "intensity", "events", "parameters")

_PLACES = ("mean", *QUANTILES)
_CHANGE_COLUMNS = ["probability", "position", "lo", "hi", "rate_before", "rate_after"]
_FEWEST_DRAWS, _LEAST_PROBABILITY = 30, 0.01  # for the positions given k
_MOST_BINS, _EVENTS_A_BIN = 200, 4


class Described(NamedTuple):
    summary: dict[str, Any]
    tables: dict[str, pd.DataFrame]
    draws: Draws


def describe_fit(observed: Observed, fit: Fit) -> Described:
    axis, unit, prior = observed.axis, observed.height_unit, fit.prior
    pooled = pool(fit.steps)
    scaled = fit.steps | {"height": fit.steps["height"] * unit, "beta": fit.steps["beta"] / unit}
    parameters = summarise_parameters(scaled, prior)
    changes = [
        _describe_change(change, axis) for change in find_changes(scaled, observed.process, prior)
    ]
    given_k, counts = _given_k(fit, axis), tabulate_counts(observed, fit)
    summary = {
        "k": dict(enumerate(fit.probabilities.tolist())),
        "changes": changes,
        "given_k": given_k,
        "parameters": parameters,
        **fit.summary,
        **describe_evidence(observed, fit, counts),
        "fit": check_fit(observed.process, pooled),
    }
    rows = [change | {"position": change["position"]["q50"]} for change in changes]
    positions = [
        {"k": k, "change": number, **position}
        for k, each in given_k.items()
        for number, position in enumerate(each, 1)
    ]
    places, mean, quantiles = average_intensity(pooled, LEVELS)
    curve = {"time": axis.from_unit(places), "mean": unit * mean}
    curve |= dict(zip(QUANTILES, unit * quantiles, strict=True))
    if axis.kind != "number":
        curve["date"] = axis.label(curve["time"])
    tables = {
        "k": counts,
        "changes": pd.DataFrame(rows, columns=_CHANGE_COLUMNS),
        "positions": pd.DataFrame(positions, columns=["k", "change", "mean", "sd", *QUANTILES]),
        "intensity": pd.DataFrame(curve),
        "events": _bin_events(observed),
        "parameters": pd.DataFrame([{"name": name, **x} for name, x in parameters.items()]),
    }
    return Described(summary, tables, _label_draws(scaled, axis, prior))


def _describe_change(change: Change, axis: Axis) -> dict[str, Any]:
    position = _label(dict(summarise([axis.from_unit(x) for x in change.position])), axis)
    return {
        "probability": float(change.present.mean()),
        "position": position,
        "lo": position["q2.5"],
        "hi": position["q97.5"],
        "region": axis.label(axis.from_unit(np.array(change.region))),
        "rate_before": float(np.median(change.before)),
        "rate_after": float(np.median(change.after)),
    }


def _label(position: dict[str, Any], axis: Axis) -> dict[str, Any]:
    return position | {key: axis.label(position[key]) for key in _PLACES}


def _given_k(fit: Fit, axis: Axis) -> dict[int, list[dict[str, Any]]]:
    """By quadrature where the fit has that, and otherwise from the draws."""
    figures = dict(fit.given_k)
    for k in np.flatnonzero(fit.probabilities >= _LEAST_PROBABILITY).tolist():
        drawn = fit.steps["position"][fit.steps["k"] == k][:, :k]
        if k and k not in figures and len(drawn) >= _FEWEST_DRAWS:
            moments = [drawn.mean(axis=0), drawn.std(axis=0, ddof=1)]
            figures[k] = np.vstack([moments, np.quantile(drawn, LEVELS, axis=0)]).T
    return {
        k: [
            _label(
                dict(zip(_PLACES, axis.from_unit(row[[0, 2, 3, 4]]), strict=True))
                | {"sd": float(axis.length * row[1])},
                axis,
            )
            for row in figures[k]
        ]
        for k in sorted(figures)
    }


def _bin_events(observed: Observed) -> pd.DataFrame:
    """The data in few enough bins to draw. Periods are only ever joined whole."""
    process, axis = observed.process, observed.axis
    if process.periodic:
        last = len(process.atoms.time) - 1
        ends = np.append(np.arange(0, last, math.ceil(last / _MOST_BINS)), last)
        time, events, exposure = (values[ends] for values in process.atoms)
    else:
        bins = int(np.clip(process.total / _EVENTS_A_BIN, 10, _MOST_BINS))
        time, events, exposure = locate(process, np.linspace(0, 1, bins + 1))
        events[0], events[-1] = 0, process.total
    return pd.DataFrame(
        {
            "start": axis.from_unit(time[:-1]),
            "end": axis.from_unit(time[1:]),
            "events": np.round(np.diff(events) * observed.dispersion).astype(np.int64),
            "exposure": np.diff(exposure) / process.total * observed.exposure,
        }
    )


def _label_draws(steps: Samples, axis: Axis, prior: Prior) -> Draws:
    dims = ("chain", "draw")
    variables: dict[str, tuple[tuple[str, ...], np.ndarray]] = {
        "k": (dims, steps["k"]),
        "position": ((*dims, "change"), axis.from_unit(steps["position"])),
        "height": ((*dims, "segment"), steps["height"]),
    }
    if prior.heights is None:
        variables |= {name: (dims, steps[name]) for name in ("alpha", "beta")}
    most = steps["position"].shape[2]
    return Draws(variables, {"change": [*range(1, most + 1)], "segment": [*range(1, most + 2)]})
