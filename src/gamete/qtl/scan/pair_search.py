"""The best additive and the best full model on a pair of chromosomes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gamete.qtl.scan.fitted import hopeful, is_doubtful
from gamete.qtl.scan.likelihood import ROUGH, Likelihood, split_trait
from gamete.qtl.scan.linear import in_pieces, unit_residuals
from gamete.qtl.scan.pair_regression import Side, Surfaces, pair_codes, regress_pairs
from gamete.qtl.scan.quick_em import QuickEm

STATISTICS = ("lod_full", "lod_fv1", "lod_int", "lod_add", "lod_av1")
FULL, ADDITIVE = range(2)

_PAIRS_AT_ONCE = 64


@dataclass(eq=False)
class Best:
    """For some traits, or some pairs of chromosomes."""

    lod: np.ndarray  # [..., (FULL, ADDITIVE, the best single QTL)]
    sites: np.ndarray  # [..., (FULL, ADDITIVE), chromosome]

    @property
    def statistics(self) -> np.ndarray:
        """[..., STATISTICS]"""
        full, additive, single = np.moveaxis(self.lod, -1, 0)
        gains = [full, full - single, full - additive, additive, additive - single]
        return np.maximum(np.stack(gains, axis=-1), 0)


def best_of(surfaces: Surfaces) -> Best:
    """By trait."""
    flat = np.stack([surface.reshape(len(surface), -1) for surface in surfaces[:2]], axis=1)
    sites = np.stack(np.unravel_index(flat.argmax(axis=2), surfaces.full.shape[1:]), axis=-1)
    return Best(np.column_stack([flat.max(axis=2), surfaces.single]), sites)


class PairScan:
    """Two chromosomes, or one with itself, and some traits' values[trait, individual]."""

    def __init__(
        self, model: str, method: str, first: Side, second: Side, values: np.ndarray
    ) -> None:
        self._model, self._method, self._values = model, method, values
        self._first, self._second, self._null = first, second, first.design.null
        self._residuals = unit_residuals(values, self._null)
        self._iterative = (model, method) != ("normal", "hk")

    @cached_property
    def _codes(self) -> tuple[np.ndarray, np.ndarray]:
        codes, mains = pair_codes(self._first, self._second)
        return codes, codes[:mains]

    @cached_property
    def _fits(self) -> list[Likelihood]:
        parts = (split_trait(self._model, values) for values in self._values)
        return [Likelihood(self._method, self._null, *part) for part in parts]

    def surfaces(self) -> Surfaces:
        """Regression everywhere, replaced by the trait's own model wherever that might be best."""
        first, second = self._first, self._second
        surfaces = regress_pairs(first, second, self._residuals)
        if not self._iterative:
            return surfaces
        ordered = surfaces.full[0] >= 0
        close = []
        for lag, joint in first.track.close_pairs() if first is second else ():
            sites = np.arange(len(joint))
            ordered[sites, sites + lag] = False
            prior = joint.reshape(len(joint), -1, joint.shape[-1])
            close.append((lag, [self._fit(codes, prior) for codes in self._codes]))
        typed = (first.typed[:, None] & second.typed) | (self._method == "hk")
        for model in (FULL, ADDITIVE):
            self._fit_apart(model, surfaces[model], ordered, typed)
            for lag, lods in close:
                sites = np.arange(lods[model].shape[1])
                surfaces[model][:, sites, sites + lag] = lods[model]
        singles = [self._fit(side.codes, side.track.probabilities) for side in (first, second)]
        surfaces.single[:] = np.hstack(singles).max(axis=1)
        return surfaces

    def _fit(self, codes: np.ndarray, prior: np.ndarray) -> np.ndarray:
        """[trait, site]"""
        if self._model != "normal":
            return np.array([fit.lod(prior, codes, ROUGH) for fit in self._fits])
        quick, single = QuickEm(self._null, codes), prior.astype(np.float32)
        return np.array([quick.lod(x, single, np.arange(len(prior))) for x in self._residuals])

    def _fit_apart(
        self, model: int, surfaces: np.ndarray, apart: np.ndarray, typed: np.ndarray
    ) -> None:
        """At the pairs of sites whose genotypes are independent, given the markers."""
        codes, first, second = self._codes[model], self._first, self._second
        quick = QuickEm(self._null, codes)
        for trait, surface in enumerate(surfaces):
            chosen = apart & hopeful(surface, typed & apart)
            sites = np.argwhere(chosen)
            if self._model == "normal":
                surface[chosen] = quick.lod(
                    self._residuals[trait], first.single, sites, second.single
                )
                continue
            for piece in in_pieces(sites, _PAIRS_AT_ONCE):
                one, other = piece.T
                joint = (
                    first.track.probabilities[one, :, None]
                    * second.track.probabilities[other, None]
                )
                prior = joint.reshape(len(joint), -1, joint.shape[-1])
                surface[one, other] = self._fits[trait].lod(prior, codes, ROUGH)

    def polish(self, best: Best) -> bool:
        """Iterate the first trait's best models to the end. Returns whether either is doubtful."""
        if not self._iterative:
            return False
        first, second, doubtful = self._first, self._second, False
        regression = Likelihood("hk", self._null, *split_trait(self._model, self._values[0]))
        for model, (one, other) in enumerate(best.sites[0]):
            if first is second:
                joint = first.track.joint(one, other)
            else:
                joint = first.track.probabilities[one, :, None] * second.track.probabilities[other]
            prior, codes = joint.reshape(1, -1, joint.shape[-1]), self._codes[model]
            best.lod[:, model] = lod = self._fits[0].lod(prior, codes)
            doubtful |= bool(is_doubtful(lod, regression.lod(prior, codes))[0])
        return doubtful
