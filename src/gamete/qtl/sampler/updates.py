"""The updates of a block: exchanging it for another, and shifting it."""

import math

import numpy as np

from gamete.core.jit import inlined, inner
from gamete.inference.regression import (
    log_normal_density,
    solve_upper,
)
from gamete.qtl.sampler.blocks import add_fit, exchange
from gamete.qtl.sampler.jumps import draw_offset, same_chromosome
from gamete.qtl.sampler.laplace import approximate
from gamete.qtl.sampler.linkage import genotype_prior
from gamete.qtl.sampler.mixture import (
    count_cells,
    draw_genotypes,
    fill_design,
    fill_likelihood,
    log_mixture,
)
from gamete.qtl.sampler.state import (
    LOCI,
    PAIRS,
    RESIDUAL,
    TERMS,
    Block,
    Genome,
    Model,
    State,
    Workspace,
    prior_precision,
)

_SHIFTS = 6


@inner
def log_prior_ratio(genome: Genome, model: Model, state: State, old: Block, new: Block) -> float:
    """Of the structure and the sites. Minus infinity past the largest model allowed."""
    loci, pairs = state.counts[LOCI] - model.n_pinned, state.counts[PAIRS]
    loci_after = loci + new.counts[LOCI] - old.counts[LOCI]
    pairs_after = pairs + new.counts[PAIRS] - old.counts[PAIRS]
    if loci_after >= model.log_structure.shape[0] or pairs_after >= model.log_structure.shape[1]:
        return -math.inf
    total = model.log_structure[loci_after, pairs_after] - model.log_structure[loci, pairs]
    for member in range(new.counts[LOCI]):
        total += genome.log_weight[new.sites[member]]
    for member in range(old.counts[LOCI]):
        total -= genome.log_weight[old.sites[member]]
    return total


@inlined
def log_evidence_ratio(
    rng: np.random.Generator,
    genome: Genome,
    model: Model,
    state: State,
    old: Block,
    new: Block,
    work: Workspace,
) -> float:
    """Propose effects for `new`. Returns its likelihood x prior / proposal, over that of `old`."""
    add_fit(state, old, 1.0, state.residual, work.rest)
    total = 0.0
    for is_new in range(2):  # the new block comes last, so that the workspace describes it
        block = new if is_new else old
        if block.counts[LOCI] == 0:
            continue
        terms, cells, effects = block.counts[TERMS], count_cells(model, block), block.effects
        genotype_prior(genome, state, old, block, work.prior, work.vectors)
        fill_design(genome, model, state, block, work.design)
        approximate(model, state, block, cells, work)
        mean, factor = work.numbers[0], work.matrices[0]
        if is_new:
            for term in range(terms):
                effects[term] = rng.standard_normal()
            solve_upper(factor, effects, terms)
            for term in range(terms):
                effects[term] += mean[term]

        value = fill_likelihood(work, effects, terms, cells, state.variances[RESIDUAL])
        value += log_mixture(work.prior, work.likelihood, cells, work.vectors[0])
        value -= log_normal_density(factor, mean, effects, terms)
        for term in range(terms):
            precision = prior_precision(model, state, block.terms, term)
            value += 0.5 * (math.log(precision) - precision * effects[term] ** 2)
        total += value if is_new else -value
    return total


@inner
def commit(
    rng: np.random.Generator,
    genome: Genome,
    model: Model,
    state: State,
    old: Block,
    new: Block,
    work: Workspace,
) -> None:
    """Accept `new`, which the workspace must describe."""
    if new.counts[LOCI] > 0:
        draw_genotypes(rng, genome, model, state, new, work)
    add_fit(state, new, -1.0, work.rest, state.residual)
    exchange(state, old, new)


@inlined
def shift(
    rng: np.random.Generator,
    genome: Genome,
    model: Model,
    state: State,
    block: Block,
    spread: float,
    work: Workspace,
) -> None:
    """Walk a block along its chromosome with genotypes summed out, ready for `commit`.

    The effects stay, so one table of likelihoods serves every position.
    """
    cells, members = count_cells(model, block), block.counts[LOCI]
    add_fit(state, block, 1.0, state.residual, work.rest)
    fill_design(genome, model, state, block, work.design)
    fill_likelihood(work, block.effects, block.counts[TERMS], cells, state.variances[RESIDUAL])

    current, stale = -math.inf, False
    steps = 0 if block.slots[0] < model.n_pinned else _SHIFTS // members
    for step in range(steps + 1):  # the first step evaluates the block where it is
        before = block.sites[0], block.sites[1]
        value = 0.0
        for member in range(members):
            if step > 0:
                # Scales from a fraction of the spread to twice it suit strong and weak QTL alike.
                block.sites[member] += draw_offset(rng, spread * 2.0 ** (1 - 5 * rng.random()))
            if same_chromosome(genome, before[member], block.sites[member]):
                value += genome.log_weight[block.sites[member]]
            else:
                value = -math.inf
        moved = block.sites[0] != before[0] or block.sites[1] != before[1]
        if value > -math.inf and (moved or step == 0):
            genotype_prior(genome, state, block, block, work.prior, work.vectors)
            value += log_mixture(work.prior, work.likelihood, cells, work.vectors[0])
            stale = value < current - rng.standard_exponential()
            if not stale:
                current = value
                continue
        block.sites[0], block.sites[1] = before
    if stale:
        genotype_prior(genome, state, block, block, work.prior, work.vectors)
