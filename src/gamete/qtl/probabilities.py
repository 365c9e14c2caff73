"""Genotype probabilities along the genome, for use outside gamete."""

from typing import TYPE_CHECKING

import numpy as np

from gamete.genetics.cross import Chromosome, Cross
from gamete.genetics.hmm import MarkerModel, grid_posterior
from gamete.qtl.inputs import CrossSource, open_cross

if TYPE_CHECKING:
    import xarray as xr


def genotype_probabilities(
    cross: CrossSource,
    *,
    step: float = 1.0,
    error_prob: float = MarkerModel.error_prob,
    map_function: str = MarkerModel.map_function,
) -> "dict[str, xr.DataArray]":
    """For each chromosome, P(genotype | markers) with dimensions `id`, `genotype` and `pos`.

    The positions are the markers and every `step` cM from the first one.
    """
    data, model = open_cross(cross), MarkerModel(error_prob, map_function)
    return {c.name: _labelled(data, c, model, step) for c in data.chromosomes}


def _labelled(
    cross: Cross, chromosome: Chromosome, model: MarkerModel, step: float
) -> "xr.DataArray":
    import xarray as xr

    posterior = grid_posterior(cross, chromosome, model, step)
    inheritance = cross.inheritance(is_x=chromosome.is_x)
    present = np.unique(inheritance.membership)
    names = cross.state_names(is_x=chromosome.is_x)
    genotypes = list(dict.fromkeys(names[:, present].T.ravel().tolist()))
    values = posterior.probabilities
    if len(present) > 1:
        values = np.zeros((len(values), len(genotypes), len(cross)))
        for group in present:
            members = inheritance.membership == group
            for state, name in enumerate(names[:, group]):
                values[:, genotypes.index(name), members] = posterior.probabilities[
                    :, state, members
                ]
    markers = [chromosome.markers[index] if index >= 0 else "" for index in posterior.marker]
    coords = {"id": cross.phenotypes.index.to_numpy(), "genotype": genotypes}
    coords |= {"pos": posterior.positions, "marker": ("pos", markers)}
    return xr.DataArray(values.T, coords, ("id", "genotype", "pos"), name=chromosome.name)
