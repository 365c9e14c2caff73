"""The markers as terms of a subset problem, and its draws as those of the multi-QTL sampler."""

from typing import NamedTuple

import numpy as np

from gamete.core.errors import InputError
from gamete.inference.chains import Chain, Samples
from gamete.qtl.model import TraitModel, tabulate_coding


class Terms(NamedTuple):
    """Expected codes on the standard scale, for every individual. A term is a site."""

    columns: np.ndarray  # [column, individual]
    starts: np.ndarray  # [site + 1]

    def of(self, site: int) -> np.ndarray:
        return self.columns[self.starts[site] : self.starts[site + 1]]


def marker_terms(model: TraitModel) -> Terms:
    genome, size = model.sites.genome, len(model.trait.observed)
    states = genome.probabilities.shape[1]
    coding = tabulate_coding(model.codings, model.effect_sd, states, np.ones(size, bool))
    starts = np.append(0, model.arrays.options[genome.kind, 0].cumsum())
    columns = np.empty((starts[-1], size), np.float32)
    for first, end in zip(model.sites.first, model.sites.first[1:], strict=False):
        own = coding[genome.kind[first], : starts[first + 1] - starts[first], :, :size]
        out = columns[starts[first] : starts[end]].reshape(end - first, len(own), size)
        np.einsum("psi,esi->pei", genome.probabilities[first:end, :, :size], own, out=out)
    return Terms(columns, starts)


def fixed_columns(model: TraitModel, terms: Terms) -> np.ndarray:
    """[observed individual, column]: ones, the other covariates, then the marker covariates."""
    covariates = model.standard.covariates
    markers = [terms.of(site)[:, model.trait.observed] for site in model.pinned_sites]
    columns = np.vstack([np.ones(covariates.shape[1]), covariates[1:], *markers]).T
    if markers and np.linalg.matrix_rank(columns / np.linalg.norm(columns, axis=0), 1e-4) < len(
        columns.T
    ):
        raise InputError(
            f"One of the markers {', '.join(model.covariates.markers)} follows from the other "
            "covariates. Leave it out of --covar."
        )
    return columns


class MarkerChain:
    def __init__(self, model: TraitModel, widths: np.ndarray, subsets: Chain) -> None:
        self.model, self.subsets = model, subsets
        self.widths = np.append(widths, 0)  # the last is for padding

    def adapt(self, progress: float) -> None:
        self.subsets.adapt(progress)

    def sample(self, draws: int, thin: int) -> Samples:
        model, drawn = self.model, self.subsets.sample(draws, thin)
        covariates, pinned = model.standard.covariates, np.array(model.pinned_sites, np.int32)
        coefficients, of_markers = np.split(drawn["coefficients"], [len(covariates)], axis=1)
        coefficients[:, 0] /= covariates[0, 0]
        width = model.effect_sd.shape[1]
        effects = np.zeros((draws, len(pinned) + drawn["terms"].shape[1], width), np.float32)
        used = np.arange(width) < model.arrays.options[model.sites.genome.kind[pinned], :1]
        effects[:, : len(pinned)][:, used] = of_markers
        widths = self.widths[drawn["terms"]]
        filled = np.arange(drawn["effects"].shape[1]) < widths.sum(axis=1, keepdims=True)
        effects[:, len(pinned) :][np.arange(width) < widths[..., None]] = drawn["effects"][filled]
        return {
            "terms": drawn["terms"],
            "log_weight": drawn["log_weight"],
            "n_qtl": drawn["n_terms"],
            "sites": np.hstack([np.tile(pinned, (draws, 1)), drawn["terms"]]),
            "effects": effects,
            "pairs": np.zeros((draws, 0, 2), np.int16),
            "pair_effects": np.zeros((draws, 0, 1, 1), np.float32),
            "coefficients": coefficients,
            "cuts": np.zeros((draws, 0)),
            "variances": np.column_stack([drawn["variance"], np.zeros(draws)]),
            "genetic_variance": drawn["explained_variance"],
        }
