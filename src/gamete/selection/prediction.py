"""Model-averaged predictions for new rows, from a result alone."""

import math
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from gamete.core.result import Result
from gamete.formats.data_table import DataTable
from gamete.formats.model_matrix import Coding, code_rows

MOST_DRAWS = 4000
_BLOCK_CELLS = 1 << 20
_COLUMNS = ["mean", "sd", "q2.5", "q97.5", "fit_sd", "fit_q2.5", "fit_q97.5"]


def predict_rows(result: Result, data: DataTable) -> pd.DataFrame:
    """The variance is that within models plus that between them. An incomplete row gets NaN."""
    table, coding = result.tables["coefficients"], Coding(**result.summary["coding"])
    columns, rows = code_rows(coding, table["name"].tolist()[1:], data)
    beta, variances = thinned_draws(result, MOST_DRAWS)
    noise = _residuals(variances, result.provenance.seed)
    mean, variance = table["mean"].to_numpy(), result.summary["parameters"]["sigma2"]["mean"]
    found = np.full((len(data), len(_COLUMNS)), np.nan)
    step = max(_BLOCK_CELLS // max(len(noise), len(mean)), 1)
    for start in range(0, len(rows), step):
        part = columns[:, start : start + step]
        x = np.vstack([np.ones(part.shape[1]), part])
        with np.errstate(over="ignore", invalid="ignore"):
            fits = np.ascontiguousarray((beta @ x).T)
            if "covariance" in result.tables:
                spread = ((result.tables["covariance"].to_numpy() @ x) * x).sum(axis=0).clip(0)
            else:
                spread = fits.var(axis=1)
            new = [mean @ x, np.sqrt(spread + variance), *_interval(fits + noise)]
            fit = [np.sqrt(spread), *_interval(fits)]
        found[rows[start : start + step]] = np.column_stack(new + fit)
    return data.label_rows(pd.DataFrame(found, columns=_COLUMNS))


def thinned_draws(result: Result, most: int) -> tuple[Any, np.ndarray]:
    """Coefficients [chain and draw, column], sparse if stored so, and variances [chain, draw]."""
    assert result.draws is not None
    step = math.ceil(result.draws.variables["sigma2"][1].size / most)
    drawn = {name: values[:, ::step] for name, (_, values) in result.draws.variables.items()}
    count = drawn["sigma2"].size
    beta = drawn["beta"].reshape(count, -1)
    if "rest_beta" in drawn:
        from scipy import sparse

        names = pd.Index(result.tables["coefficients"]["name"])
        shown = names.get_indexer(pd.Index(result.draws.coords["coefficient"]))
        columns = np.hstack([np.tile(shown, (count, 1)), drawn["rest_row"].reshape(count, -1)])
        values = np.hstack([beta, drawn["rest_beta"].reshape(count, -1)])
        ends = np.arange(count + 1) * columns.shape[1]
        beta = sparse.csr_array((values.ravel(), columns.ravel(), ends), (count, len(names)))
    return beta, drawn["sigma2"]


def _residuals(variances: np.ndarray, seed: int | None) -> np.ndarray:
    """Evenly spaced quantiles, shuffled, give steadier intervals than random normals."""
    count = variances.size
    scores = [NormalDist().inv_cdf((k + 0.5) / count) for k in range(count)]
    return np.sqrt(variances.ravel()) * np.random.default_rng(seed).permutation(scores)


def _interval(draws: np.ndarray) -> np.ndarray:
    """Sorts `draws` [row, draw] in place, which is several times quicker than `np.quantile`."""
    draws.sort(axis=1)
    outside = int(0.025 * draws.shape[1])
    return draws[:, [outside, -1 - outside]].T
