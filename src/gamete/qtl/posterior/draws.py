"""The sampler's record in the trait's units, with one row for each QTL or pair of each draw."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gamete.inference.chains import Samples
from gamete.qtl.model import TraitModel
from gamete.qtl.sampler.state import RESIDUAL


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
    cuts: dict[str, np.ndarray]
    pinned_effects: np.ndarray  # [draw, marker covariate, effect]
    total_variance: np.ndarray  # [draw]: QTL, polygenic and residual

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]

    def counts(self, draw: np.ndarray) -> np.ndarray:
        """How many of these rows each draw has: [chain, draw]."""
        return np.bincount(draw, minlength=self.size).reshape(self.shape)

    def by_chain(self, draw: np.ndarray, values: np.ndarray) -> list[np.ndarray]:
        return np.split(values, np.searchsorted(draw, np.arange(1, self.shape[0]) * self.shape[1]))


def unpack(model: TraitModel, samples: Samples) -> QtlDraws:
    shape = samples["n_qtl"].shape
    flat = {name: x.reshape(shape[0] * shape[1], *x.shape[2:]) for name, x in samples.items()}
    kind, pinned = model.sites.genome.kind, model.arrays.n_pinned
    unit = model.unit(flat["variances"][:, RESIDUAL])

    draw, slot = np.nonzero(flat["sites"][:, pinned:] >= 0)
    site = flat["sites"][draw, slot + pinned]
    effects = flat["effects"][draw, slot + pinned] * model.effect_sd[kind[site]] * unit[draw, None]
    qtl = Rows(draw, site, effects)

    genetic = flat["genetic_variance"] * unit**2
    residual, polygenic = flat["variances"].T * unit**2
    total = genetic + polygenic + residual
    parameters = {"n_qtl": flat["n_qtl"]}
    if model.priors.max_pairs:
        parameters["n_pairs"] = flat["n_pairs"]
    parameters["h2"] = genetic / total
    if model.polygenic is not None:
        parameters["h2_polygenic"] = polygenic / total
    if not model.response.levels:
        parameters["sigma2"] = residual

    of_markers = flat["effects"][:, :pinned] * model.effect_sd[kind[model.pinned_sites]]
    of_markers = of_markers * unit[:, None, None]
    coefficients, cuts = _coefficients(model, flat, unit, of_markers)
    parameters, coefficients, cuts = (
        {name: values.reshape(shape) for name, values in group.items()}
        for group in (parameters, coefficients, cuts)
    )
    pairs = _pairs(model, flat, unit)
    return QtlDraws(shape, qtl, pairs, parameters, coefficients, cuts, of_markers, total)


def _pairs(model: TraitModel, flat: Samples, unit: np.ndarray) -> Rows:
    draw, index = np.nonzero(flat["pairs"][:, :, 0] >= 0)
    ends = flat["sites"][draw[:, None], flat["pairs"][draw, index]]
    scale = model.effect_sd[model.sites.genome.kind[ends], 0].prod(axis=1) * unit[draw]
    effects = flat["pair_effects"][draw, index] * scale[:, None, None]
    backward = ends[:, 0] > ends[:, 1]
    effects[backward] = effects[backward].transpose(0, 2, 1)
    return Rows(draw, np.sort(ends, axis=1), effects)


def _coefficients(
    model: TraitModel, flat: Samples, unit: np.ndarray, of_markers: np.ndarray
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """The covariates' effects, and the cuts after the first, which is moved to zero."""
    values = model.standard.offset[:, None] + model.standard.back @ flat["coefficients"].T * unit
    cuts = flat["cuts"].T * unit
    values[0] -= cuts[:1].sum(axis=0)
    coefficients = dict(zip(model.trait.covariate_names, values, strict=True))
    for place, marker in enumerate(model.covariates.markers):
        coding = model.coding_at(model.pinned_sites[place])
        for effect, name in enumerate(coding.names[: coding.options[0]]):
            label = marker if name == "additive" else f"{marker} {name}"
            coefficients[label] = of_markers[:, place, effect]
    levels = model.response.levels
    later = {f"{levels[k]:g}|{levels[k + 1]:g}": cuts[k] - cuts[0] for k in range(1, len(cuts))}
    return coefficients, later
