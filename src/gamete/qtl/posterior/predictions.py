"""Each individual's genetic value, whether or not it has the trait."""

import numpy as np
import pandas as pd

from gamete.qtl.model import TraitModel
from gamete.qtl.polygenic import extend_to_unobserved
from gamete.qtl.sampler.state import POLYGENIC, RESIDUAL


def genetic_values(
    model: TraitModel, values: np.ndarray, variances: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """[draw, individual] in the trait's units, from the chains' reservoirs."""
    observed = model.trait.observed
    qtl, polygenic = values[:, :, : len(observed)].transpose(1, 0, 2)
    if model.polygenic is not None:
        polygenic[:, ~observed] = extend_to_unobserved(
            model.polygenic, observed, polygenic[:, observed], variances[:, POLYGENIC], rng
        )
    return (qtl + polygenic) * model.unit(variances[:, RESIDUAL])[:, None]


def tabulate_predictions(model: TraitModel, values: np.ndarray) -> pd.DataFrame:
    ordered = np.sort(np.ascontiguousarray(values.T), axis=1)
    low, high = (ordered[:, round(level * (len(values) - 1))] for level in (0.025, 0.975))
    return pd.DataFrame(
        {
            "id": model.sites.cross.phenotypes.index,
            "phenotyped": model.trait.observed,
            "mean": values.mean(axis=0),
            "sd": values.std(axis=0),
            "q2.5": low,
            "q97.5": high,
        }
    )
