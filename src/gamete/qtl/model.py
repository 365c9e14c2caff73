"""One trait's model on the sampler's standard scale, and the way back to the trait's units."""

from dataclasses import dataclass

import numpy as np

from gamete.qtl.coding import Coding, code_effects
from gamete.qtl.priors import Priors
from gamete.qtl.sampler.state import Genome, Model, padded
from gamete.qtl.sites import Sites
from gamete.qtl.traits import Trait

_SITES_TRIED = 500


@dataclass(frozen=True, eq=False)
class TraitModel:
    sites: Sites
    trait: Trait
    priors: Priors
    pinned: tuple[str, ...]
    codings: tuple[Coding, ...]  # autosome, then X if there is one
    arrays: Model
    covariates: np.ndarray  # [covariate, individual]: orthogonal, on the standard scale
    scale: float  # the trait's sd after covariates
    effect_sd: np.ndarray  # by kind of chromosome, in units of `scale`
    least_squares: np.ndarray  # the covariates' coefficients without QTL
    to_coefficients: np.ndarray

    @property
    def pinned_sites(self) -> list[int]:
        return [self.sites.of_marker[marker] for marker in self.pinned]

    def coding_at(self, site: int) -> Coding:
        return self.codings[self.sites.genome.kind[site]]

    def coefficients(self, standard: np.ndarray) -> np.ndarray:
        return self.least_squares + standard @ self.to_coefficients.T


def build_model(
    sites: Sites, trait: Trait, priors: Priors, pinned: tuple[str, ...] = ()
) -> TraitModel:
    cross, observed, count = sites.cross, np.flatnonzero(trait.observed), len(trait.values)
    size, states = padded(len(cross)), len(cross.design.genotypes)

    # An orthogonal basis makes the prior the same however the covariates are coded.
    basis, triangle = np.linalg.qr(trait.design)
    centre = trait.values.mean()
    projection = basis.T @ (trait.values - centre)
    residual = trait.values - centre - basis @ projection
    scale = float(np.sqrt(residual @ residual / (count - len(triangle))))
    spread = priors.covariate_sd * np.sqrt(count)
    inverse = np.linalg.inv(triangle)
    least_squares = inverse @ projection
    least_squares[0] += centre
    covariates = np.zeros((len(triangle), size), np.float32)
    covariates[:, observed] = basis.T * spread
    standard = np.zeros(size, np.float32)
    standard[observed] = residual / scale

    kinds = (False, True) if sites.genome.kind.any() else (False,)
    codings = tuple(code_effects(cross.inheritance(is_x=is_x), trait.observed) for is_x in kinds)
    effect_sd = np.sqrt([priors.qtl_share / coding.covariance[0, 0] for coding in codings])
    values = np.zeros((len(codings), max(len(c.names) for c in codings), states, size), np.float32)
    for table, coding, sd in zip(values, codings, effect_sd, strict=True):
        # A state that the X lacks repeats its last one.
        repeated = coding.values[:, np.minimum(np.arange(states), coding.values.shape[1] - 1)]
        table[: len(coding.names), :, observed] = sd * repeated[:, :, observed]

    arrays = Model(
        trait=standard,
        coding=values,
        n_effects=np.array([len(coding.names) for coding in codings]),
        n_interacting=np.array([coding.n_interacting for coding in codings]),
        log_structure=priors.log_structure(),
        n_pinned=len(pinned),
        n_observed=count,
        pair_precision=priors.qtl_share**2 / priors.pair_share,
        pinned_precision=priors.qtl_share / priors.covariate_sd**2,
        variance_freedom=float(priors.variance_freedom),
        variance_squares=0.0,
    )
    squares = priors.variance_squares * _left_by_best_site(sites.genome, arrays)
    arrays = arrays._replace(variance_squares=squares)
    return TraitModel(
        sites, trait, priors, pinned, codings, arrays, covariates, scale, effect_sd,
        least_squares, inverse * spread * scale,
    )  # fmt: skip


def expected_columns(genome: Genome, arrays: Model, sites: np.ndarray) -> np.ndarray:
    """[effect, site, individual]: the mean given the markers, for effects that can interact."""
    columns = np.zeros((arrays.n_interacting.max(), len(sites), len(arrays.trait)), np.float32)
    for kind, count in enumerate(arrays.n_interacting):
        here = genome.kind[sites] == kind
        probabilities = genome.probabilities[sites[here]]
        columns[:count, here] = np.einsum(
            "bsi,esi->ebi", probabilities, arrays.coding[kind, :count]
        )
    return columns


def _left_by_best_site(genome: Genome, arrays: Model) -> float:
    """Scaling the residual's prior by this share keeps it weak beside a major gene."""
    tried = np.arange(0, len(genome.kind), -(-len(genome.kind) // _SITES_TRIED))
    columns = expected_columns(genome, arrays, tried).transpose(1, 0, 2)
    gram = columns @ columns.transpose(0, 2, 1) + 0.01 * np.eye(columns.shape[1])
    scores = (columns @ arrays.trait)[:, :, None]
    explained = (scores * np.linalg.solve(gram, scores)).sum(axis=(1, 2)).max()
    return max(1 - float(explained / (arrays.trait @ arrays.trait)), 0.01)
