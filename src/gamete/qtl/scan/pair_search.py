"""The best additive and the best full model on each pair of chromosomes."""

from dataclasses import dataclass

import numpy as np

from gamete.qtl.scan.likelihood import Likelihood
from gamete.qtl.scan.pair_regression import Side, Surfaces, pair_codes

STATISTICS = ("lod_full", "lod_fv1", "lod_int", "lod_add", "lod_av1")
FULL, ADDITIVE, SINGLE = range(3)

_MOST_SWEEPS = 6


@dataclass(eq=False)
class Best:
    """For some pairs of chromosomes."""

    lod: np.ndarray  # [..., (FULL, ADDITIVE, SINGLE)]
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


def refit(
    fit: Likelihood, pairs: list[tuple[Side, Side]], best: Best, climbed: int, tolerance: float
) -> None:
    """Replace one trait's regression LODs by its own model's, at the sites that regression found.

    On the `climbed` best pairs by each statistic, then move one locus at a time to its best site.
    """
    singles = {
        side: fit.lod(side.track.probabilities, side.codes, tolerance).max()
        for side in dict.fromkeys(side for pair in pairs for side in pair)
    }
    searches = [_Search(fit, *pair, tolerance) for pair in pairs]
    for index, search in enumerate(searches):
        best.lod[index, SINGLE] = max(singles[side] for side in pairs[index])
        for model in (FULL, ADDITIVE):
            best.lod[index, model] = search.at(model, best.sites[index, model])
    for index in np.unique(np.argsort(-best.statistics, axis=0)[:climbed]):
        for model in (FULL, ADDITIVE):
            best.lod[index, model] = searches[index].climb(model, best.sites[index, model])
    for index in np.flatnonzero(best.lod[:, FULL] < best.lod[:, ADDITIVE]):
        best.sites[index, FULL] = best.sites[index, ADDITIVE]  # the full model contains the other
        best.lod[index, FULL] = searches[index].at(FULL, best.sites[index, FULL])


class _Search:
    def __init__(self, fit: Likelihood, first: Side, second: Side, tolerance: float) -> None:
        self._fit, self._tolerance = fit, tolerance
        self._first, self._second, self._linked = first.track, second.track, first is second
        codes, mains = pair_codes(first, second)
        self._codes = codes, codes[:mains]

    def _lod(self, model: int, joint: np.ndarray) -> np.ndarray:
        prior = joint.reshape(len(joint), -1, joint.shape[-1])
        return self._fit.lod(prior, self._codes[model], self._tolerance)

    def at(self, model: int, sites: np.ndarray) -> float:
        one, other = sites
        if self._linked:
            return self._lod(model, self._first.after(one, other)[-1:])[0]
        joint = self._first.probabilities[one, :, None] * self._second.probabilities[other]
        return self._lod(model, joint[None])[0]

    def climb(self, model: int, sites: np.ndarray) -> float:
        """Moves `sites` in place."""
        for sweep in range(_MOST_SWEEPS):
            moving = sweep % 2
            start, joint = self._line(moving, sites[1 - moving])
            lods = self._lod(model, joint)
            before, sites[moving] = sites[moving], start + lods.argmax()
            if sweep and sites[moving] == before:
                break
        return lods.max()

    def _line(self, moving: int, fixed: int) -> tuple[int, np.ndarray]:
        """The first site open to the moving locus, and the joint probabilities from there on."""
        first, second = self._first, self._second
        if self._linked and moving:
            return fixed + 1, first.after(fixed, len(first.links))
        if self._linked:
            return 0, first.before(fixed)
        if moving:
            return 0, first.probabilities[fixed, :, None] * second.probabilities[:, None]
        return 0, first.probabilities[:, :, None] * second.probabilities[fixed]
