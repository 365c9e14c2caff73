"""Signs of a second mode, which chains that all settle on the first would never show."""

import numpy as np

from gamete.inference.samplers.budget import Budget
from gamete.inference.samplers.slots import Slot
from gamete.inference.samplers.state import log_posterior
from gamete.inference.samplers.walker import Walker

_SCOUTS, _SCOUT_SWEEPS = 10, 100
_VALLEY = 5  # in log density
_BETWEEN = np.linspace(0, 1, 12)[:, None]


def line_between(probe: Walker, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The parts at points from one to the other, both included."""
    line = one + _BETWEEN * (other - one)
    return probe.weigh_natural(np.where(probe.slots[0].model.whole, np.round(line), line))


def typical_points(slot: Slot, count: int, budget: Budget) -> tuple[np.ndarray, np.ndarray]:
    """The points and parts at the ends of some short chains."""
    samples = budget.run(
        lambda rng: Walker([slot], rng), "Scouting", chains=count, warmup=_SCOUT_SWEEPS, draws=1
    )
    return samples["theta"][:, 0, 0], samples["parts"][:, 0, 0]


def mode_between_chains(probe: Walker, thetas: np.ndarray, parts: np.ndarray) -> np.ndarray | None:
    """A point of a chain that a valley parts from the highest chain."""
    home = thetas[np.median(log_posterior(parts), axis=1).argmax()]
    return next((chain[-1] for chain in thetas if _apart(probe, home, chain)), None)


def mode_by_scouts(
    probe: Walker, thetas: np.ndarray, parts: np.ndarray, budget: Budget
) -> np.ndarray | None:
    """A point as high as the draws, that a valley parts from them all."""
    points, found = typical_points(probe.slots[0], _SCOUTS, budget)
    high = log_posterior(found) > np.quantile(log_posterior(parts), 0.01) - _VALLEY
    home = thetas.reshape(-1, thetas.shape[-1])
    return next((point for point in points[high] if _apart(probe, home, point[None])), None)


def _apart(probe: Walker, home: np.ndarray, away: np.ndarray) -> bool:
    """The gap must be wider than the draws, as a long tail or a curved ridge leaves none."""
    gaps = np.maximum(away.min(axis=0) - home.max(axis=0), home.min(axis=0) - away.max(axis=0))
    if (gaps <= np.maximum(np.ptp(home, axis=0), np.ptp(away, axis=0)) / 2).all():
        return False
    heights = log_posterior(line_between(probe, home[-1], away[-1]))
    return bool(heights.min() < min(heights[0], heights[-1]) - _VALLEY)
