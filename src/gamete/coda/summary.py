"""The JSON and the tables of a diagnosis."""

from typing import Any

import numpy as np
import pandas as pd

from gamete.coda.joint import MOST_CORRELATED, cross_correlations, multivariate_factor
from gamete.coda.measures import measure
from gamete.coda.options import Options
from gamete.coda.verdict import doubts, shortfall_of, slowest_first, verdict
from gamete.formats.coda_chains import Chains

TABLES = ("parameters", "chains", "autocorrelations", "correlations")
_BY_CHAIN = {
    "raftery_lewis": ["burn_in", "total", "dependence"],
    "heidelberger_welch": [
        "stationary",
        "start",
        "p_value",
        "halfwidth_passed",
        "mean",
        "halfwidth",
    ],
    "spectral": ["spectrum", "ar_order", "ess"],
    "hpd": ["hpd_lower", "hpd_upper"],
}


def describe(chains: Chains, options: Options) -> tuple[dict[str, Any], dict[str, pd.DataFrame]]:
    measures = measure(chains, options)
    rows = _records(measures.parameters.drop(columns="name"))
    parameters = dict(zip(chains, rows, strict=True))
    factors = {
        name: {"psrf": own.pop("psrf"), "upper": own.pop("psrf_upper")}
        for name, own in parameters.items()
    }
    moving = {name: own for name, own in parameters.items() if own["sd"]}
    slowest = set(slowest_first(moving)[:MOST_CORRELATED])
    correlated = [name for name in moving if name in slowest]
    matrix = cross_correlations(chains, correlated)

    lags: dict[str, dict[str, float]] = {name: {} for name in chains}
    for row in _records(measures.autocorrelations):
        lags[row["name"]][str(row["lag"])] = row["autocorrelation"]
    diagnostics = {
        "gelman_rubin": factors,
        "multivariate_psrf": multivariate_factor(chains, list(moving), options),
        "geweke": _by_name(chains, measures.chains["geweke"].tolist()),
        **{key: _by_name(chains, _records(measures.chains[x])) for key, x in _BY_CHAIN.items()},
        "raftery_lewis_minimum": options.raftery.independent_draws,
        "autocorrelation": lags,
        "cross_correlation": {
            name: dict(zip(correlated, row, strict=True))
            for name, row in zip(correlated, matrix.tolist(), strict=True)
        },
    }
    summary = verdict(parameters) | {
        "warnings": doubts(chains, parameters),
        "chains": chains.count,
        "parameters": parameters,
        "diagnostics": diagnostics,
    }
    pairs = [
        (one, correlated[other], matrix[place, other])
        for place, one in enumerate(correlated)
        for other in range(place + 1, len(correlated))
    ]
    shortfalls = list(map(shortfall_of, parameters.values()))
    return summary, measures._asdict() | {
        "parameters": measures.parameters.assign(shortfall=shortfalls),
        "correlations": pd.DataFrame(pairs, columns=["first", "second", "correlation"]),
    }


def _records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """With None for what is missing, as summaries have it."""
    keys = list(frame.columns)
    columns = [
        np.where(frame[key].isna(), np.array(None), frame[key].astype(object)) for key in keys
    ]
    return [dict(zip(keys, row, strict=True)) for row in zip(*columns, strict=True)]


def _by_name(chains: Chains, rows: list) -> dict[str, list]:
    count = chains.count
    return {name: rows[place * count : (place + 1) * count] for place, name in enumerate(chains)}
