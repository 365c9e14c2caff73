"""The moves that change the model's structure.

They fire as a Poisson process, each at its own rate. A move fills two blocks, the QTL that it
takes out and those that it puts in, and returns the log of its reverse's rate over its own, or
`NO_MOVE`. The effects, the priors and the likelihood are left to `updates`.
"""

import math
from typing import NamedTuple

import numpy as np

from gamete.core.jit import inner
from gamete.inference.vectors import pick, search
from gamete.qtl.sampler.blocks import (
    add_effects,
    add_locus,
    add_pair,
    drop_effects,
    drop_pair,
    drop_second_locus,
    interacts,
    partner,
    select,
)
from gamete.qtl.sampler.state import LOCI, PAIRS, Block, Genome, Model, State

NO_MOVE = -math.inf
ALONE = -1
MOVES = (
    *("birth", "death", "split", "merge", "pair birth", "pair death"),
    *("partner birth", "toggle", "option"),
)
BIRTH, DEATH, SPLIT, MERGE, PAIR_BIRTH, PAIR_DEATH, PARTNER_BIRTH, TOGGLE, OPTION = range(9)

# A QTL offers to die at a rate of up to 1; the other rates are on that scale.
_SPLIT_RATE = 0.1  # for each QTL
_MERGE_RATE = 0.5  # for each ordered pair, falling off with its distance
_PAIR_DEATH_RATE = 0.5  # for each unordered pair
_OPTION_RATE = 0.5  # for each QTL and interacting covariate


class Proposals(NamedTuple):
    """Where moves look. A *bin* is a run of neighbouring sites; rates are cumulative over bins."""

    bin_of: np.ndarray  # [site]
    bin_start: np.ndarray  # [bin + 1]: first sites
    site_weight: np.ndarray  # cumulative prior weight, from 0
    birth: np.ndarray  # [bin of the QTL to interact with, or ALONE; bin]. Only ALONE may pass 1
    death: np.ndarray  # [bin]: the rate, at most 1 and not cumulative, for a QTL without a pair
    pair_birth: np.ndarray  # [(interacting, bin, bin) flattened], symmetric in the bins
    toggle: np.ndarray  # [bin, bin]: the rate, at most 1 and not cumulative, of a new interaction
    spread: float  # how many sites apart a split puts two QTL, on average
    epistasis: bool


@inner
def _draw_site(rng: np.random.Generator, proposals: Proposals, chosen_bin: int) -> int:
    first, end = proposals.bin_start[chosen_bin], proposals.bin_start[chosen_bin + 1]
    low, high = proposals.site_weight[first], proposals.site_weight[end]
    return first + search(proposals.site_weight[first + 1 : end], low + rng.random() * (high - low))


@inner
def _log_within_bin(genome: Genome, proposals: Proposals, site: int) -> float:
    its_bin = proposals.bin_of[site]
    first, end = proposals.bin_start[its_bin], proposals.bin_start[its_bin + 1]
    width = proposals.site_weight[end] - proposals.site_weight[first]
    return genome.log_weight[site] - math.log(width)


@inner
def _log_rate(cumulative: np.ndarray, index: int) -> float:
    rate = cumulative[index] - (cumulative[index - 1] if index > 0 else 0.0)
    return math.log(rate) if rate > 0 else -math.inf


@inner
def _log_birth_rate(genome: Genome, proposals: Proposals, row: int, site: int) -> float:
    """The birth rate of a QTL at this site, over its death rate."""
    its_bin = proposals.bin_of[site]
    birth = _log_rate(proposals.birth[row], its_bin) + _log_within_bin(genome, proposals, site)
    return birth - math.log(proposals.death[its_bin]) if row == ALONE else birth


@inner
def _log_pair_rate(genome: Genome, proposals: Proposals, block: Block) -> float:
    """The birth rate of the block's two QTL, in either order, over their death rate."""
    one, other, bins = block.sites[0], block.sites[1], len(proposals.toggle)
    index = (block.counts[PAIRS] * bins + proposals.bin_of[one]) * bins + proposals.bin_of[other]
    sites = _log_within_bin(genome, proposals, one) + _log_within_bin(genome, proposals, other)
    return _log_rate(proposals.pair_birth, index) + sites + math.log(2 / _PAIR_DEATH_RATE)


@inner
def draw_offset(rng: np.random.Generator, spread: float) -> int:
    """A whole number with probability proportional to exp(-|offset| / spread)."""
    return int(rng.standard_exponential() * spread) - int(rng.standard_exponential() * spread)


@inner
def same_chromosome(genome: Genome, site: int, other: int) -> bool:
    chromosome = genome.chromosome
    return 0 <= other < len(chromosome) and chromosome[other] == chromosome[site]


@inner
def fill_rates(model: Model, state: State, proposals: Proposals, cumulative: np.ndarray) -> None:
    """How often each kind of move is offered. Many offers end at once in `NO_MOVE`."""
    free = state.counts[LOCI] - model.n_pinned
    pairs = free * (free - 1) / 2
    cumulative[BIRTH] = proposals.birth[ALONE, -1]
    cumulative[DEATH] = free
    cumulative[SPLIT] = free * _SPLIT_RATE
    cumulative[MERGE] = 2 * pairs * _MERGE_RATE
    cumulative[PAIR_BIRTH] = proposals.pair_birth[-1]
    cumulative[PAIR_DEATH] = pairs * _PAIR_DEATH_RATE
    cumulative[PARTNER_BIRTH] = free * proposals.epistasis
    cumulative[TOGGLE] = pairs * proposals.epistasis
    cumulative[OPTION] = free * (model.options.shape[1] - 1) * _OPTION_RATE
    for move in range(1, len(cumulative)):
        cumulative[move] += cumulative[move - 1]


@inner
def propose(
    rng: np.random.Generator,
    move: int,
    genome: Genome,
    model: Model,
    state: State,
    proposals: Proposals,
    old: Block,
    new: Block,
) -> float:
    free = state.counts[LOCI] - model.n_pinned
    one, other = pick(rng, free), pick(rng, free - 1)
    other += model.n_pinned + (other >= one)
    one += model.n_pinned
    if move in (BIRTH, PARTNER_BIRTH):
        return _birth(rng, genome, model, state, proposals, -1 if move == BIRTH else one, old, new)
    if move == DEATH:
        return _death(rng, genome, state, proposals, one, old, new)
    if move == SPLIT:
        return _split(rng, genome, model, state, proposals, one, old, new)
    if move == MERGE:
        return _merge(rng, genome, state, proposals, one, other, old, new)
    if move == PAIR_BIRTH:
        return _pair_birth(rng, genome, model, state, proposals, old, new)
    if move == PAIR_DEATH:
        return _pair_death(genome, state, proposals, one, other, old, new)
    if move == TOGGLE:
        return _toggle(rng, genome, model, state, proposals, one, other, old, new)
    return _switch_option(rng, genome, model, state, one, old, new)


@inner
def _add_qtl(
    rng: np.random.Generator,
    genome: Genome,
    model: Model,
    state: State,
    block: Block,
    slot: int,
    site: int,
) -> None:
    """It interacts with each covariate as under the prior, so that neither enters the ratio."""
    kind = genome.kind[site]
    add_locus(block, slot, site)
    for option in range(model.options.shape[1]):
        if option == 0 or rng.random() < 0.5:
            first = model.options[kind, option - 1] if option else 0
            add_effects(state, block, slot, first, model.options[kind, option])


@inner
def _switch_option(
    rng: np.random.Generator,
    genome: Genome,
    model: Model,
    state: State,
    slot: int,
    old: Block,
    new: Block,
) -> float:
    """Add or remove a QTL's interaction with one covariate, whose prior odds are even."""
    bounds = model.options[genome.kind[state.sites[slot]]]
    option = pick(rng, len(bounds) - 1)
    select(state, slot, -1, old)
    select(state, slot, -1, new)
    if not drop_effects(state, new, slot, bounds[option], bounds[option + 1]):
        add_effects(state, new, slot, bounds[option], bounds[option + 1])
    return 0.0


@inner
def _birth_row(state: State, proposals: Proposals, mate: int) -> int:
    return ALONE if mate < 0 else proposals.bin_of[state.sites[mate]]


@inner
def _birth(
    rng: np.random.Generator,
    genome: Genome,
    model: Model,
    state: State,
    proposals: Proposals,
    mate: int,
    old: Block,
    new: Block,
) -> float:
    """A new QTL, alone or interacting with `mate`."""
    row = _birth_row(state, proposals, mate)
    rates = proposals.birth[row]
    chosen = search(rates, rng.random() * (rates[-1] if mate < 0 else 1.0))
    if chosen == len(rates):
        return NO_MOVE
    slot, site = state.counts[LOCI], _draw_site(rng, proposals, chosen)
    select(state, -1, -1, old)
    select(state, -1, -1, new)
    _add_qtl(rng, genome, model, state, new, slot, site)
    if mate >= 0:
        _connect(genome, model, state, new, mate, state.sites[mate])
    return -_log_birth_rate(genome, proposals, row, site)


@inner
def _connect(
    genome: Genome, model: Model, state: State, block: Block, slot: int, site: int
) -> None:
    """Let the block's first QTL interact with the one in `slot`, which is at `site`."""
    own = model.n_interacting[genome.kind[block.sites[0]]]
    add_pair(state, block, block.slots[0], own, slot, model.n_interacting[genome.kind[site]])


@inner
def _death(
    rng: np.random.Generator,
    genome: Genome,
    state: State,
    proposals: Proposals,
    slot: int,
    old: Block,
    new: Block,
) -> float:
    select(state, slot, -1, old)
    site, pairs = old.sites[0], old.counts[PAIRS]
    if pairs > 1 or (pairs == 0 and rng.random() >= proposals.death[proposals.bin_of[site]]):
        return NO_MOVE
    select(state, -1, -1, new)
    return _log_birth_rate(
        genome, proposals, _birth_row(state, proposals, partner(state, old)), site
    )


@inner
def _log_merge_over_split(proposals: Proposals) -> float:
    """The fall-off of merging with distance cancels that of the split's offset, but for its sum."""
    return math.log(_MERGE_RATE / _SPLIT_RATE / math.tanh(0.5 / proposals.spread))


@inner
def _drift(rng: np.random.Generator, proposals: Proposals, site: int) -> int:
    """Where the QTL that outlasts a split or merge goes: a symmetric proposal."""
    return site + (draw_offset(rng, proposals.spread / 2) if rng.random() < 0.5 else 0)


@inner
def _split(
    rng: np.random.Generator,
    genome: Genome,
    model: Model,
    state: State,
    proposals: Proposals,
    slot: int,
    old: Block,
    new: Block,
) -> float:
    site = state.sites[slot]
    kept = _drift(rng, proposals, site)
    born = kept + draw_offset(rng, proposals.spread)
    if not (same_chromosome(genome, site, kept) and same_chromosome(genome, site, born)):
        return NO_MOVE
    select(state, slot, -1, old)
    select(state, slot, -1, new)
    new.sites[0] = kept
    _add_qtl(rng, genome, model, state, new, state.counts[LOCI], born)
    return _log_merge_over_split(proposals)


@inner
def _merge(
    rng: np.random.Generator,
    genome: Genome,
    state: State,
    proposals: Proposals,
    slot: int,
    absorbed: int,
    old: Block,
    new: Block,
) -> float:
    site, gone = state.sites[slot], state.sites[absorbed]
    if not same_chromosome(genome, site, gone):
        return NO_MOVE
    merged = _drift(rng, proposals, site)
    near = rng.standard_exponential() * proposals.spread >= abs(site - gone)
    select(state, absorbed, -1, old)
    if not near or not same_chromosome(genome, site, merged) or old.counts[PAIRS] > 0:
        return NO_MOVE
    select(state, slot, absorbed, old)
    select(state, slot, absorbed, new)
    drop_second_locus(state, new)
    new.sites[0] = merged
    return -_log_merge_over_split(proposals)


@inner
def _pair_birth(
    rng: np.random.Generator,
    genome: Genome,
    model: Model,
    state: State,
    proposals: Proposals,
    old: Block,
    new: Block,
) -> float:
    """Two QTL that show only together: linked with opposite signs, or interacting."""
    bins, rates = len(proposals.toggle), proposals.pair_birth
    chosen = search(rates, rng.random() * rates[-1])
    select(state, -1, -1, old)
    select(state, -1, -1, new)
    for member in range(2):
        site = _draw_site(rng, proposals, chosen % bins)
        _add_qtl(rng, genome, model, state, new, state.counts[LOCI] + member, site)
        chosen //= bins
    if chosen:
        _connect(genome, model, state, new, new.slots[1], new.sites[1])
    return -_log_pair_rate(genome, proposals, new)


@inner
def _pair_death(
    genome: Genome, state: State, proposals: Proposals, one: int, other: int, old: Block, new: Block
) -> float:
    if not (proposals.epistasis or same_chromosome(genome, state.sites[one], state.sites[other])):
        return NO_MOVE
    select(state, one, other, old)
    if old.counts[PAIRS] != interacts(state, old, one, other):
        return NO_MOVE
    select(state, -1, -1, new)
    return _log_pair_rate(genome, proposals, old)


@inner
def _toggle(
    rng: np.random.Generator,
    genome: Genome,
    model: Model,
    state: State,
    proposals: Proposals,
    one: int,
    other: int,
    old: Block,
    new: Block,
) -> float:
    """Add or remove the interaction of two QTL, summing out the first one's genotypes."""
    bin_of = proposals.bin_of
    rate = proposals.toggle[bin_of[state.sites[one]], bin_of[state.sites[other]]]
    select(state, one, -1, old)
    present = interacts(state, old, one, other)
    if not present and rng.random() >= rate:
        return NO_MOVE
    select(state, one, -1, new)
    if present:
        drop_pair(state, new, one, other)
        return math.log(rate)
    _connect(genome, model, state, new, other, state.sites[other])
    return -math.log(rate)
