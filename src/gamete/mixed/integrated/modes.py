"""The posterior's modes. An inverse Wishart far below a trait's scale can make one of its own."""

import numpy as np

from gamete.mixed.integrated.likelihood import Likelihood
from gamete.mixed.integrated.posterior import Laplace, Posterior, approximate

_FAR = 3.0  # in the logarithm of a variance
LEAST_BELIEF = 0.1  # past what makes the prior proper. With less it is level, and has no peak
_NEGLIGIBLE = 9.0  # in the logarithm of the mass
_MOST_MODES = 8


def find_modes(posterior: Posterior, likelihood: Likelihood) -> list[Laplace]:
    """The heaviest first. From each, a component is moved to its prior's centre, or back.

    The one above an even split is always kept, so a lone mode is one that Gibbs chains find too.
    """
    modes = [approximate(posterior, likelihood)]
    masses, centres = [_log_mass(posterior, modes[0])], _far_centres(posterior)
    for place, known in enumerate(modes):  # which grows
        for own, centre in centres if masses[place] > max(masses) - _NEGLIGIBLE else ():
            at_centre = np.linalg.norm(known.mode[own] - centre) < np.linalg.norm(known.mode[own])
            start = known.mode.copy()
            start[own] = 0 if at_centre else centre
            found = approximate(posterior, likelihood, start)
            if len(modes) < _MOST_MODES and all(_are_apart(found, mode) for mode in modes):
                modes.append(found)
                masses.append(_log_mass(posterior, found))
    order = np.argsort(masses)[::-1]
    return [modes[i] for i in order if i == 0 or masses[i] > max(masses) - _NEGLIGIBLE]


def _far_centres(posterior: Posterior) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each such component's coordinates, and their values at its prior's variances."""
    coordinates, prior, centres = posterior.coordinates, posterior.prior, []
    start = coordinates.origin()
    for k in np.flatnonzero(prior.beliefs - (prior.widths - 1) >= LEAST_BELIEF):
        own = np.flatnonzero((coordinates.component == k) & coordinates.is_variance)
        variances = prior.scatters[k].diagonal()[coordinates.row[own]] / prior.beliefs[k]
        if (centre := np.log(variances / start[own])).min() < -_FAR:
            centres.append((own, np.minimum(centre, 0)))
    return centres


def _log_mass(posterior: Posterior, laplace: Laplace) -> float:
    height = posterior.log_density(laplace.mode[None])[0]
    return float(height + np.linalg.slogdet(laplace.covariance).logabsdet / 2)


def _are_apart(first: Laplace, second: Laplace) -> bool:
    gap = first.mode - second.mode
    return bool(gap @ np.linalg.solve(first.covariance + second.covariance, gap) > 1)
