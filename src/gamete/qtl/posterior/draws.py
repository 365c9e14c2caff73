"""The sampler's record in the trait's units, with one row for each QTL or pair of each draw."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gamete.inference.chains import Samples
from gamete.qtl.model import TraitModel


class Rows(NamedTuple):
    """`draw` counts through the chains in turn, and never decreases."""

    draw: np.ndarray
    site: np.ndarray  # [row], or [row, 2] in genome order for pairs
    effects: np.ndarray  # [row, effect], or [row, effect, effect] for pairs

    def where(self, chosen: np.ndarray) -> "Rows":
        return Rows(self.draw[chosen], self.site[chosen], self.effects[chosen])


@dataclass(frozen=True, eq=False)
class QtlDraws:
    shape: tuple[int, int]  # chains, draws
    qtl: Rows
    pairs: Rows
    parameters: dict[str, np.ndarray]  # each [chain, draw]
    coefficients: dict[str, np.ndarray]
    pinned_effects: np.ndarray  # [draw, marker covariate, effect]
    total_variance: np.ndarray  # [draw]: genetic plus residual

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]

    def counts(self, draw: np.ndarray) -> np.ndarray:
        """How many of these rows each draw has: [chain, draw]."""
        return np.bincount(draw, minlength=self.size).reshape(self.shape)

    def by_chain(self, draw: np.ndarray, values: np.ndarray) -> list[np.ndarray]:
        return np.split(values, np.searchsorted(draw, np.arange(1, self.shape[0]) * self.shape[1]))


def unpack(model: TraitModel, samples: Samples) -> QtlDraws:
    chains, length = samples["n_qtl"].shape
    flat = {name: x.reshape(chains * length, *x.shape[2:]) for name, x in samples.items()}
    kind, pinned = model.sites.genome.kind, len(model.pinned)
    unit = model.scale * model.effect_sd

    draw, slot = np.nonzero(flat["sites"][:, pinned:] >= 0)
    site = flat["sites"][draw, slot + pinned]
    qtl = Rows(draw, site, flat["effects"][draw, slot + pinned] * unit[kind[site], None])

    draw, index = np.nonzero(flat["pairs"][:, :, 0] >= 0)
    ends = flat["sites"][draw[:, None], flat["pairs"][draw, index]]
    pair_unit = unit[kind[ends]].prod(axis=1) / model.scale
    effects = flat["pair_effects"][draw, index] * pair_unit[:, None, None]
    backward = ends[:, 0] > ends[:, 1]
    effects[backward] = effects[backward].transpose(0, 2, 1)
    pairs = Rows(draw, np.sort(ends, axis=1), effects)

    genetic, residual = (samples[key] * model.scale**2 for key in ("genetic_variance", "variance"))
    parameters = {"n_qtl": samples["n_qtl"]}
    if model.priors.max_pairs:
        parameters["n_pairs"] = samples["n_pairs"]
    parameters |= {"h2": genetic / (genetic + residual), "sigma2": residual}

    values = np.moveaxis(model.coefficients(samples["coefficients"]), 2, 0)
    coefficients = dict(zip(model.trait.covariate_names, values, strict=True))
    of_markers = flat["effects"][:, :pinned] * unit[kind[model.pinned_sites], None]
    for place, marker in enumerate(model.pinned):
        for effect, name in enumerate(model.coding_at(model.pinned_sites[place]).names):
            label = marker if name == "additive" else f"{marker} {name}"
            coefficients[label] = of_markers[:, place, effect].reshape(chains, length)
    total = (genetic + residual).ravel()
    return QtlDraws((chains, length), qtl, pairs, parameters, coefficients, of_markers, total)
