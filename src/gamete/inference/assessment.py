"""How well one fitted model does, in the form that `gamete compare` reads."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gamete.core.errors import InputError
from gamete.inference.criteria import deviance_criteria, pointwise_criteria, schwarz_criterion
from gamete.inference.observations import as_keys, as_rows, describe_data
from gamete.inference.predictive import Statistic, check_predictions


class Assessment(NamedTuple):
    summary: dict[str, Any]  # the keys "data", "criteria", "unreliable" and "predictive"
    tables: dict[str, pd.DataFrame]  # "observations" and "replicated_statistics", where known


def assess_fit(
    observed: np.ndarray | None,
    log_likelihood: np.ndarray,
    *,
    at_mean: float | None,
    at_maximum: float | None,
    parameters: int,
    pointwise: np.ndarray | None = None,
    replicates: np.ndarray | None = None,
    statistics: Mapping[str, Statistic] | None = None,
) -> Assessment:
    """Every criterion and predictive check that the arguments allow.

    `log_likelihood` is [chain, draw]; `at_mean` is its value at the posterior mean, and
    `at_maximum` its largest. `pointwise` is [chain, draw, observation] and `replicates` is
    [draw, observation, ...]; each may come from fewer draws.
    """
    rows = None if observed is None else as_rows(observed)
    count = None if rows is None else len(rows)
    _require_finite(log_likelihood, "The log likelihood")
    parts = [deviance_criteria(log_likelihood, at_mean)]
    if pointwise is not None:
        _require_finite(pointwise, "An observation's log likelihood")
        if count not in (None, pointwise.shape[-1]):
            raise InputError(
                f"The log likelihood has {pointwise.shape[-1]:,} terms, but the data have "
                f"{count:,} observations. Give one term for each row of the data."
            )
        count = pointwise.shape[-1]
        parts.append(pointwise_criteria(pointwise))
    if count is not None and at_maximum is not None and np.isfinite(at_maximum):
        parts.append(schwarz_criterion(log_likelihood, at_maximum, parameters, count))

    summary: dict[str, Any] = {
        "data": None if rows is None else describe_data(rows),
        "criteria": {key: value for part in parts for key, value in part.figures.items()},
        "unreliable": {key: why for part in parts for key, why in part.unreliable.items()},
        "predictive": None,
    }
    columns = {key: values for part in parts for key, values in part.columns.items()}
    tables = {}
    if replicates is not None:
        if rows is None or rows.dtype.kind != "f":
            raise InputError("Predictive checks need the observed data, as numbers.")
        checked = check_predictions(np.asarray(observed, dtype=float), replicates, statistics or {})
        summary["predictive"] = checked.summary
        columns |= checked.columns
        tables["replicated_statistics"] = pd.DataFrame(checked.replicated)
    elif statistics:
        raise InputError("Statistics to check need replicated data. Give the model `replicate`.")
    if columns and count is not None:
        tables["observations"] = _tabulate(count, rows, columns)
    return Assessment(summary, tables)


def _require_finite(values: np.ndarray, subject: str) -> None:
    if not np.isfinite(values).all():
        raise InputError(
            f"{subject} is {values[~np.isfinite(values)][0]} at a draw from the posterior. "
            "It must be finite wherever the posterior density is positive."
        )


def _tabulate(count: int, rows: np.ndarray | None, columns: dict[str, np.ndarray]) -> pd.DataFrame:
    """An observation of several values has a column for each, numbered like an array."""
    table = {"observation": np.arange(1, count + 1)}
    if rows is not None:
        # Equal observations get equal numbers in any order of rows, so that fits can be paired.
        table["value_id"] = np.unique(as_keys(rows), return_inverse=True)[1] + 1
        columns = {"observed": rows} | columns
    for name, values in columns.items():
        parts = values.reshape(count, -1).T
        table |= {f"{name}[{i}]" if len(parts) > 1 else name: x for i, x in enumerate(parts, 1)}
    return pd.DataFrame(table)
