"""Writing the state down."""

from typing import NamedTuple

import numpy as np

from gamete.core.jit import inner
from gamete.inference.vectors import ONE, ZERO, add_product, copy, dot, fill
from gamete.qtl.sampler.mixture import realise
from gamete.qtl.sampler.state import (
    LOCI,
    PAIRS,
    TERMS,
    Genome,
    Model,
    State,
    is_pair,
    ones_row,
)

SWEEPS, STRIDE = 0, 1


class Record(NamedTuple):
    """Draws along the first axis. Unused places keep the values that they came with."""

    n_qtl: np.ndarray
    n_pairs: np.ndarray
    sites: np.ndarray  # [draw, QTL]
    effects: np.ndarray  # [draw, QTL, effect]
    pairs: np.ndarray  # [draw, pair, 2]: QTL numbers
    pair_effects: np.ndarray  # [draw, pair, effect, effect]
    coefficients: np.ndarray  # [draw, covariate]
    cuts: np.ndarray  # [draw, cut]
    variances: np.ndarray  # [draw, residual or polygenic]
    genetic_variance: np.ndarray  # of the QTL's terms, over individuals


class Reservoir(NamedTuple):
    """Every individual's genetic value at evenly spaced sweeps. When full, it drops every other."""

    clock: np.ndarray  # the sweeps so far, and the stride
    coding: np.ndarray  # as the model's, but for unobserved individuals too
    values: np.ndarray  # [place, QTL or polygenic, individual]
    variances: np.ndarray  # [place, residual or polygenic]


@inner
def write_draw(model: Model, state: State, genetic: np.ndarray, record: Record, draw: int) -> None:
    terms, width, ones = state.terms, state.width, ones_row(state)
    record.n_qtl[draw] = state.counts[LOCI] - model.n_pinned
    record.n_pairs[draw] = state.counts[PAIRS]
    copy(state.variances, record.variances[draw])
    copy(state.cuts[1:], record.cuts[draw])
    for slot in range(state.counts[LOCI]):
        record.sites[draw, slot] = state.sites[slot]

    fill(genetic, ZERO)
    pair = -1
    for term in range(state.counts[TERMS]):
        first, second, effect = terms[term, 0], terms[term, 1], state.effects[term]
        if first > ones:
            record.coefficients[draw, first - ones - 1] = effect
            continue
        if first >= model.n_pinned * width:
            add_product(effect, state.rows[first], state.rows[second], genetic)
        if second == ones:
            record.effects[draw, first // width, first % width] = effect
            continue
        if is_pair(state, terms, term):  # a pair's terms stay together, with this one first
            pair += 1
            record.pairs[draw, pair, 0] = first // width
            record.pairs[draw, pair, 1] = second // width
        record.pair_effects[draw, pair, first % width, second % width] = effect
    mean = dot(genetic, state.rows[ones]) / model.n_observed
    record.genetic_variance[draw] = dot(genetic, genetic) / model.n_observed - mean * mean


@inner
def offer(genome: Genome, state: State, scratch: np.ndarray, reservoir: Reservoir) -> None:
    clock, values = reservoir.clock, reservoir.values
    place, remainder = clock[SWEEPS] // clock[STRIDE], clock[SWEEPS] % clock[STRIDE]
    clock[SWEEPS] += 1
    if remainder:
        return
    if place == len(values):
        place //= 2
        clock[STRIDE] *= 2
        for kept in range(place):
            copy(reservoir.variances[2 * kept], reservoir.variances[kept])
            for part in range(values.shape[1]):
                copy(values[2 * kept, part], values[kept, part])

    copy(state.variances, reservoir.variances[place])
    copy(state.polygenic, values[place, 1])
    fill(values[place, 0], ZERO)
    for term in range(state.counts[TERMS]):
        if state.terms[term, 0] > ones_row(state):
            continue
        for side in range(2):
            slot, effect = (
                state.terms[term, side] // state.width,
                state.terms[term, side] % state.width,
            )
            if slot == len(state.sites):
                fill(scratch[side], ONE)
            else:
                coding = reservoir.coding[genome.kind[state.sites[slot]], effect]
                realise(coding, state.genotypes[slot], scratch[side])
        add_product(state.effects[term], scratch[0], scratch[1], values[place, 0])
