"""An estimate as labelled tables, and its fit as numbers."""

import math
from typing import Any

import numpy as np
import pandas as pd

from gamete.ising.estimate import Estimate
from gamete.ising.graph import Graph
from gamete.ising.inputs.variables import Variables
from gamete.ising.patterns import MISSING, Patterns
from gamete.ising.significance import false_discovery_rates

_Z_95 = 1.959963984540054
_MOST_COUNTED = 52  # variables whose cells a JSON reader can still count exactly


def tabulate(
    data: Variables, graph: Graph, estimate: Estimate, p: np.ndarray
) -> dict[str, pd.DataFrame]:
    names, (rows, counts) = np.array(data.names, object), data.patterns
    errors = np.sqrt(estimate.variances)
    values = {
        "estimate": estimate.theta,
        "se": errors,
        "lo": estimate.theta - _Z_95 * errors,
        "hi": estimate.theta + _Z_95 * errors,
    }
    gaps = data.patterns.gaps
    missing = np.einsum("r,rv->v", gaps.counts, gaps.rows == MISSING)
    highs = np.einsum("r,rv->v", counts, rows) + missing  # each gap took one away
    fields: dict[str, Any] = {"variable": data.names}
    fields |= {key: column[: graph.variables] for key, column in values.items()}
    fields |= {"low": [low for low, _ in data.levels], "high": [high for _, high in data.levels]}
    fields |= {"share_high": highs / (data.patterns.total - missing)}
    fields |= {"missing": missing.round().astype(int)}

    couplings = {"first": names[graph.edges[:, 0]], "second": names[graph.edges[:, 1]]}
    couplings |= {key: column[graph.variables :] for key, column in values.items()}
    z = couplings["estimate"] / couplings["se"]
    couplings |= {"z": z, "p": p, "q": false_discovery_rates(p)}
    return {"fields": pd.DataFrame(fields), "couplings": pd.DataFrame(couplings)}


def list_parameters(names: list[str], graph: Graph, estimate: Estimate) -> dict[str, Any]:
    values = [
        {"estimate": value, "se": error}
        for value, error in zip(
            estimate.theta.tolist(), np.sqrt(estimate.variances).tolist(), strict=True
        )
    ]
    edges = zip(graph.edges.tolist(), values[graph.variables :], strict=True)
    return {
        "fields": dict(zip(names, values, strict=False)),
        "couplings": [{"pair": [names[a], names[b]], **value} for (a, b), value in edges],
    }


def measure_fit(patterns: Patterns, graph: Graph, estimate: Estimate) -> dict[str, Any]:
    """The deviance is against the saturated model, which rows with gaps do not determine."""
    log_likelihood, (rows, counts) = estimate.log_likelihood, patterns
    bic = deviance = freedom = None
    if log_likelihood is not None:
        bic = graph.parameters * math.log(patterns.total) - 2 * log_likelihood
        if rows.min() > MISSING:
            deviance = max(2 * float(counts @ np.log(counts / patterns.total) - log_likelihood), 0)
            if graph.variables <= _MOST_COUNTED:
                freedom = 2**graph.variables - 1 - graph.parameters
    return {
        "log_partition": estimate.log_partition,
        "log_likelihood": log_likelihood,
        "deviance": deviance,
        "degrees_of_freedom": freedom,
        "bic": bic,
    }
