"""The posterior of b and u, from the chains' running sums and stored draws."""

from collections.abc import Iterator, Sequence

import numpy as np

from gamete.mixed.estimates import Effects, Estimates
from gamete.mixed.gibbs.chain import GibbsChain

_BATCH_VALUES = 1 << 21


def summarise_effects(chains: Sequence[GibbsChain], solution: np.ndarray | None) -> Estimates:
    """`solution` is the exact mean of the unknowns, where the covariances are known."""
    setting = chains[0].setting
    unknowns, model = setting.unknowns, setting.unknowns.model
    sweeps = sum(chain.sweeps for chain in chains)
    counts = np.full(unknowns.size, float(sweeps * setting.tuning.passes))
    counts[: unknowns.coefficients] = sweeps
    origin = np.pad(setting.baseline.coefficients, (0, unknowns.size - unknowns.coefficients))
    average = sum(chain.state.sums for chain in chains) / counts
    products = sum(chain.state.products for chain in chains) / counts[:, None]
    centre = average if solution is None else solution - origin
    kept = [draw for chain in chains for draw in chain.store.draws]
    batch = int(np.clip(_BATCH_VALUES // max(model.random_effects, 1), 1, 256))

    def draws() -> Iterator[Effects]:
        for first in range(0, len(kept), batch):
            own = kept[first : first + batch]
            random = [np.array([x.random(k) for x in own]) for k in range(len(model.terms))]
            yield unknowns.expand(np.array([x.fixed for x in own]), random)

    fixed, random = unknowns.effects(origin + centre)
    means, errors = list(random), []
    for k, term in enumerate(model.terms):
        if term.markers is not None:
            from gamete.mixed.markers.summary import mean_values

            means[k] = mean_values([x.markers for x in chains if x.markers is not None])[:, None]
        if term.markers is None and unknowns.spectra[k] is None:
            at = unknowns.places(k)
            errors.append(_about(centre[at], average[at], products[at][..., : at.shape[1]]))
        else:
            deviations = (drawn.random[k] - means[k] for drawn in draws())
            squares = sum(np.einsum("dla,dlb->lab", x, x) for x in deviations)
            errors.append(np.divide(squares, len(kept)))
    at = np.arange(unknowns.coefficients)[:, None]
    variances = _about(centre[at], average[at], products[at][..., :1])[:, 0, 0]
    covariances = sum(chain.state.covariance_sums for chain in chains) / sweeps
    components = tuple(covariances[k, :w, :w] for k, w in enumerate(setting.prior.widths))  # type: ignore[index]
    return Estimates(
        Effects(fixed, tuple(means)),
        variances,
        tuple(errors),
        components,
        len(kept),
        draws,
        errors_are_exact=False,
    )


def _about(centre: np.ndarray, average: np.ndarray, lower: np.ndarray) -> np.ndarray:
    """[level, effect, effect] around `centre`, given the mean products' lower triangles."""
    products = lower + np.tril(lower, -1).swapaxes(1, 2)
    gap = average - centre
    return products - average[:, :, None] * average[:, None] + gap[:, :, None] * gap[:, None]
