"""One chain: b as a block, then the kernel's passes over the rest, then any markers."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from gamete.inference.chains import Samples
from gamete.inference.sparse.factor import Factor
from gamete.mixed.baseline import Baseline, FixedPart, fitted_values
from gamete.mixed.gibbs.keeping import Store
from gamete.mixed.gibbs.layout import Layout
from gamete.mixed.gibbs.state import start_state
from gamete.mixed.gibbs.sweep import Tuning, find_slopes, sweep
from gamete.mixed.priors import Prior
from gamete.mixed.unknowns import Unknowns

if TYPE_CHECKING:
    from gamete.mixed.markers.chain import MarkerChain

# The effects start at 0, so the covariances wait for them to spread out.
_SETTLING_SWEEPS = 15


class Setting(NamedTuple):
    """What the chains share."""

    unknowns: Unknowns
    layout: Layout
    prior: Prior
    baseline: Baseline
    fixed: FixedPart
    penalty: csr_array | None
    tuning: Tuning
    followed: np.ndarray
    most_kept: int  # draws of the effects, by each chain
    start_markers: "Callable[[np.random.Generator], MarkerChain] | None"


class GibbsChain:
    def __init__(self, rng: np.random.Generator, setting: Setting) -> None:
        self.rng, self.setting, model = rng, setting, setting.unknowns.model
        self.state = start_state(rng, model, setting.layout, setting.baseline)
        self.markers = setting.start_markers(rng) if setting.start_markers else None
        self.store, self.sweeps = Store(setting.most_kept), 0
        self._is_warm, self._settling = False, _SETTLING_SWEEPS
        self._factor, self._factorised = Factor(setting.fixed.plan), b""
        self._by_class = self.state.precisions[len(model.terms) :]
        self._genetic = model.genetic
        self._cuts = np.nonzero(
            np.isfinite(self.state.thresholds) & (np.arange(self.state.thresholds.shape[1]) > 1)
        )

    def move_to(self, solution: np.ndarray) -> None:
        """Begin at these unknowns instead. For normal traits."""
        model, effects = self.setting.unknowns.model, self.setting.unknowns.effects(solution)
        residuals = model.response - fitted_values(model, effects.fixed)
        for term, values in zip(model.terms, effects.random, strict=True):
            for design, own in zip(term.designs, np.hsplit(values, len(term.designs)), strict=True):
                residuals -= design @ own
        self.state.unknowns[:], self.state.residuals[:] = solution, np.nan_to_num(residuals)

    def adapt(self, progress: float) -> None:
        if self.markers is not None:
            self.markers.adapt(progress)
        if progress == 1:
            self._is_warm = True
            for sums in (self.state.sums, self.state.products):
                sums.fill(0)

    def sample(self, draws: int, thin: int) -> Samples:
        state, setting = self.state, self.setting
        others = {} if self.markers is None else self.markers.observe()
        samples = {
            "covariances": np.empty((draws, *state.covariances.shape)),
            "fixed": np.empty((draws, len(setting.followed))),
            "thresholds": np.empty((draws, len(self._cuts[0]))),
        } | {name: np.empty(draws) for name in others}
        if not draws:
            sweep(self.rng, setting.layout, setting.prior, state, setting.tuning._replace(passes=0))
        for draw in range(draws):
            for _ in range(thin):
                self._sweep()
            samples["covariances"][draw] = state.covariances
            samples["fixed"][draw] = state.unknowns[setting.followed]
            samples["thresholds"][draw] = state.thresholds[self._cuts]
            for name, value in self.markers.observe().items() if self.markers else ():
                samples[name][draw] = value
        return samples

    def _sweep(self) -> None:
        state, setting, tuning = self.state, self.setting, self.setting.tuning
        if self._settling:
            self._settling -= 1
            tuning = tuning._replace(rounds=0, stretches=False, relaxation=1.0)
        sweep(self.rng, setting.layout, setting.prior, state, tuning)
        if self.markers is not None:
            exactness = setting.layout.weights * self._by_class[setting.layout.class_of, 0, 0]
            self.markers.update(state.residuals[:, 0], exactness)
            state.covariances[self._genetic, 0, 0] = self.markers.variance
        if self._is_warm:
            self._tally()
        if len(state.step):
            self._choose_step()

    def _choose_step(self) -> None:
        state, setting, layout = self.state, self.setting, self.setting.layout
        equations, slopes = setting.fixed.equations, state.slopes
        find_slopes(
            layout.fixed, layout.weights, layout.class_of, self._by_class, state.residuals, slopes
        )
        if setting.penalty is not None:
            slopes -= setting.penalty @ state.unknowns[: len(slopes)]
        precisions = self._by_class[:, : equations.shape[1], : equations.shape[1]].ravel()
        # Without a prior on b, a common factor of the precisions needs no new factorisation.
        scale = precisions.max() if setting.penalty is None else 1.0
        if (key := (precisions / scale).tobytes()) != self._factorised:
            self._factor.factorise(equations.matrix @ (precisions / scale) + equations.constant)
            self._factorised = key
        relaxation = setting.tuning.relaxation
        noise = math.sqrt(relaxation * (2 - relaxation) / scale)
        whitened = self._factor.whiten(slopes) * (relaxation / scale)
        state.step[:] = self._factor.colour(whitened + self.rng.normal(0, noise, len(slopes)))

    def _tally(self) -> None:
        """The kernel sums the random effects, once a pass."""
        state, unknowns = self.state, self.setting.unknowns
        fixed = state.unknowns[: unknowns.coefficients]
        change = fixed - self.setting.baseline.coefficients
        self.sweeps += 1
        state.sums[: len(fixed)] += change
        state.products[: len(fixed), 0] += change * change
        state.covariance_sums[...] += state.covariances
        if self.store.is_due():
            random = unknowns.split(state.unknowns)
            if self.markers is not None and self._genetic is not None:
                random[self._genetic] = self.markers.values()[:, None]
            self.store.add(fixed, random)
