"""What the kernels work on.

Individuals are the last axis, in float32, padded to a whole number of vectors. Padding and
individuals without a phenotype have zero trait, covariates and coding, and so have no influence.

The model is a list of *terms*. A term is the product of two rows of `State.rows`, times an effect.
QTL number q owns rows `q * width` to `(q + 1) * width - 1`; after the QTL's rows come a row of
ones, which is the second factor of every term but an interaction, and then the covariates.
"""

from typing import NamedTuple

import numpy as np

from gamete.core.jit import inner

# Positions in the `counts` of a State or a Block.
LOCI, TERMS, PAIRS = 0, 1, 2
# Positions in a State's `variances`.
RESIDUAL, POLYGENIC = 0, 1
# An individual's `category`, if the trait has no ordered ones.
EXACT, BELOW, ABOVE = -1, 0, 1
_VECTOR = 64


def padded(individuals: int) -> int:
    return -(-individuals // _VECTOR) * _VECTOR


class Genome(NamedTuple):
    """The genotypes at every site given the markers. Sites run through all chromosomes."""

    probabilities: np.ndarray  # [site, state, individual]
    links: np.ndarray  # [node, from, to, individual]; a node of level h spans 2 ** h sites
    level_start: np.ndarray  # each level's first node
    reach: np.ndarray  # the first later site whose genotypes are independent of this one's
    chromosome: np.ndarray
    kind: np.ndarray  # 0 on an autosome, 1 on the X
    log_weight: np.ndarray  # the prior probability of each site


class Model(NamedTuple):
    """A trait and its priors. Coding and covariates are scaled to have N(0, 1) effects."""

    trait: np.ndarray  # where censored, the limit
    category: np.ndarray
    coding: np.ndarray  # [kind, effect, state, individual]
    options: np.ndarray  # [kind, 1 + covariate]: where the effects end that every QTL has, and
    # then those of its optional interaction with each covariate
    n_interacting: np.ndarray  # by kind: how many of the leading effects enter an interaction
    log_structure: np.ndarray  # [QTL, pairs]: the log prior of one unordered model of that size
    n_pinned: int  # markers used as covariates: the first QTL, which never move or die
    n_observed: int
    pair_precision: float
    pinned_precision: float
    variance_freedom: float
    variance_squares: float
    latent: bool  # whether any of the trait is not exact
    fixed_cut: int  # stays at zero
    cut_precision: float
    eigenvectors: np.ndarray  # [axis, individual] of the kinship matrix; none without that term
    eigenvalues: np.ndarray
    polygenic_precision: float  # of the half-normal prior on its sd


class State(NamedTuple):
    counts: np.ndarray
    sites: np.ndarray  # [QTL]
    genotypes: np.ndarray  # [QTL, individual]
    rows: np.ndarray  # [row, individual]
    terms: np.ndarray  # [term, 2]
    effects: np.ndarray  # [term]
    variances: np.ndarray
    trait: np.ndarray
    cuts: np.ndarray  # between categories, from minus to plus infinity; or none
    polygenic: np.ndarray
    residual: np.ndarray
    width: int


class Block(NamedTuple):
    """Up to two QTL with every term that involves them, as they are or as a move would have them.

    A *cell* is a joint genotype: the first QTL's state, plus the second's times the state count.
    """

    counts: np.ndarray
    slots: np.ndarray  # which QTL; a new one has the next free number
    sites: np.ndarray
    terms: np.ndarray
    effects: np.ndarray


class Workspace(NamedTuple):
    """Scratch for evaluating one block at a time."""

    rest: np.ndarray  # the trait less every term outside the block
    prior: np.ndarray  # [cell, individual]: given the markers and the other QTL
    design: np.ndarray  # [term * cell count + cell, individual]
    fitted: np.ndarray  # [cell, individual]
    likelihood: np.ndarray  # [cell, individual]
    vectors: np.ndarray  # [any, individual]
    matrices: np.ndarray  # [3, term, term]
    numbers: np.ndarray  # [2, term]


@inner
def ones_row(state: State) -> int:
    return len(state.sites) * state.width


@inner
def is_pair(state: State, terms: np.ndarray, term: int) -> bool:
    """True of exactly one term of each interacting pair."""
    first, second = terms[term, 0], terms[term, 1]
    return second != ones_row(state) and first % state.width == 0 and second % state.width == 0


@inner
def is_covariate(model: Model, state: State, terms: np.ndarray, term: int) -> bool:
    return terms[term, 0] > ones_row(state) or terms[term, 0] < model.n_pinned * state.width


@inner
def prior_precision(model: Model, state: State, terms: np.ndarray, term: int) -> float:
    if terms[term, 1] != ones_row(state):
        return model.pair_precision
    if not is_covariate(model, state, terms, term):
        return 1.0
    precision = 1.0 if terms[term, 0] > ones_row(state) else model.pinned_precision
    return precision / state.variances[RESIDUAL] if len(state.cuts) else precision


@inner
def variance_prior(model: Model, state: State) -> tuple[float, float]:
    """The residual variance's freedom and squares, before any residual.

    A liability's covariates and cuts count, because their priors are in its residual sds.
    """
    freedom, squares = model.variance_freedom, model.variance_squares
    if len(state.cuts):
        freedom += len(state.cuts) - 3
        for cut in range(1, len(state.cuts) - 1):
            squares += model.cut_precision * state.cuts[cut] * state.cuts[cut]
        for term in range(state.counts[TERMS]):
            if is_covariate(model, state, state.terms, term):
                precision = prior_precision(model, state, state.terms, term)
                squares += precision * state.variances[RESIDUAL] * state.effects[term] ** 2
                freedom += 1
    return freedom, squares
