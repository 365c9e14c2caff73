"""One trait's model on the sampler's standard scale, and the way back to the trait's units."""

from dataclasses import dataclass

import numpy as np

from gamete.qtl.censoring import complete_normal, sides
from gamete.qtl.coarse import CoarseScan, scan_coarsely
from gamete.qtl.coding import Coding, code_effects
from gamete.qtl.covariates import Covariates
from gamete.qtl.polygenic import Polygenic, decompose
from gamete.qtl.priors import Priors
from gamete.qtl.responses import Response
from gamete.qtl.sampler.state import EXACT, Model, padded
from gamete.qtl.sites import Sites
from gamete.qtl.traits import Trait


@dataclass(frozen=True, eq=False)
class Standardised:
    """A trait less its covariates, in units of what they and any marker covariates leave; and
    the covariates made orthogonal, so that the prior is the same however they are coded."""

    values: np.ndarray  # where censored, the limit
    completed: np.ndarray  # with those filled in, for a first look
    covariates: np.ndarray  # [covariate, observed individual], with N(0, 1) coefficients
    scale: float
    offset: np.ndarray  # the coefficients in the trait's units are offset + back @ those
    back: np.ndarray


@dataclass(frozen=True, eq=False)
class TraitModel:
    sites: Sites
    response: Response
    priors: Priors
    covariates: Covariates
    codings: tuple[Coding, ...]  # autosome, then X if there is one
    effect_sd: np.ndarray  # [kind, effect], in units of the standard scale
    standard: Standardised
    polygenic: Polygenic | None
    coarse: CoarseScan
    arrays: Model
    averages_effects: bool = False  # whether a draw without a locus counts as an effect of zero

    @property
    def trait(self) -> Trait:
        return self.response.trait

    @property
    def pinned_sites(self) -> list[int]:
        return [self.sites.of_marker[marker] for marker in self.covariates.markers]

    def coding_at(self, site: int) -> Coding:
        return self.codings[self.sites.genome.kind[site]]

    def unit(self, residual_variance: np.ndarray) -> np.ndarray:
        """What one unit of the standard scale is reported as, in draws with this variance."""
        if self.response.levels:
            return residual_variance**-0.5
        return np.full_like(residual_variance, self.standard.scale)


def build_model(
    sites: Sites,
    response: Response,
    priors: Priors,
    covariates: Covariates,
    kinship: np.ndarray | None = None,
) -> TraitModel:
    cross, observed = sites.cross, response.trait.observed
    covariate_sd = priors.liability_sd if response.levels else priors.covariate_sd
    interacting = {name: covariates.columns[name] for name in covariates.interacting}
    kinds = (False, True) if sites.genome.kind.any() else (False,)
    codings = tuple(code_effects(cross, observed, interacting, is_x=is_x) for is_x in kinds)
    pinned = [sites.of_marker[marker] for marker in covariates.markers]
    markers = [sites.expected_codes(site, codings[sites.genome.kind[site]]) for site in pinned]
    standard = _standardise(response, [codes[:, observed] for codes in markers], covariate_sd)
    effect_sd = np.zeros((len(codings), max(len(coding.names) for coding in codings)))
    for sd, coding in zip(effect_sd, codings, strict=True):
        sd[: len(coding.names)] = coding.units * np.sqrt(priors.qtl_share / coding.covariance[0, 0])
    polygenic = None if kinship is None else decompose(kinship, observed)
    category = np.full(padded(len(cross)), EXACT)
    category[np.flatnonzero(observed)] = response.category

    arrays = Model(
        trait=spread_out(standard.values, observed),
        category=category,
        coding=tabulate_coding(codings, effect_sd, len(cross.design.genotypes), observed),
        options=np.array([coding.options for coding in codings]),
        n_interacting=np.array([coding.n_interacting for coding in codings]),
        log_structure=priors.log_structure(),
        n_pinned=len(covariates.markers),
        n_observed=int(observed.sum()),
        pair_precision=priors.qtl_share**2 / priors.pair_share,
        pinned_precision=priors.qtl_share / covariate_sd**2,
        variance_freedom=float(priors.variance_freedom),
        variance_squares=0.0,
        latent=bool((category != EXACT).any()),
        fixed_cut=_middle_cut(response),
        cut_precision=priors.liability_sd**-2,
        eigenvectors=spread_out(polygenic.vectors if polygenic else np.empty((0, 1)), observed),
        eigenvalues=polygenic.values if polygenic else np.empty(0),
        polygenic_precision=priors.polygenic_sd**-2,
    )
    coarse = scan_coarsely(sites, arrays, spread_out(standard.completed, observed))
    arrays = arrays._replace(variance_squares=priors.variance_squares * coarse.variance)
    return TraitModel(
        sites, response, priors, covariates, codings, effect_sd, standard, polygenic, coarse, arrays
    )


def spread_out(values: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """From the observed individuals to the sampler's padded axis, with zeros for the others."""
    spread = np.zeros((*values.shape[:-1], padded(len(observed))), np.float32)
    spread[..., np.flatnonzero(observed)] = values
    return spread


def tabulate_coding(
    codings: tuple[Coding, ...], effect_sd: np.ndarray, states: int, included: np.ndarray
) -> np.ndarray:
    table = np.zeros((*effect_sd.shape, states, included.sum()))
    for kind, coding in enumerate(codings):
        count, own_states, _ = coding.values.shape
        # A state that the X lacks repeats its last one.
        table[kind, :count] = coding.values[:, np.minimum(range(states), own_states - 1)][
            ..., included
        ]
    return spread_out(table * effect_sd[:, :, None, None], included)


def _standardise(
    response: Response, markers: list[np.ndarray], covariate_sd: float
) -> Standardised:
    seen = response.category if response.levels else response.trait.values
    basis, triangle = np.linalg.qr(response.trait.design)
    centre, inverse = seen.mean(), np.linalg.inv(triangle)
    side = sides(response.category) * (not response.levels)
    values, shortfall = complete_normal(seen - centre, side, basis)
    projection = basis.T @ values
    residual = (values - basis @ projection) * shortfall
    known = np.vstack([basis.T, *markers]).T
    fitted, _, rank, _ = np.linalg.lstsq(known, residual, rcond=1e-3)
    left = residual - known @ fitted
    scale = float(np.sqrt(max(left @ left / max(len(values) - rank, 1), 1e-4 * residual.var())))
    spread = np.full(len(projection), covariate_sd * np.sqrt(len(values)))
    offset = inverse @ projection
    offset[0] += centre
    if response.levels:
        offset[:] = 0  # least squares on the categories says nothing of the liability's scale
        spread[1:] /= np.sqrt(
            max(len(spread) - 1, 1)
        )  # or many levels would each fit their few perfectly
    limits = (seen - centre - basis @ projection) / scale
    return Standardised(
        limits, residual / scale, (basis * spread).T, scale, offset, inverse * spread
    )


def _middle_cut(response: Response) -> int:
    """The cut nearest the median, which the data place best."""
    if not response.levels:
        return 0
    below = np.bincount(response.category).cumsum()[:-1] / len(response.category)
    return 1 + int(np.abs(below - 0.5).argmin())
