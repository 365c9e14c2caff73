"""The likelihood of a block with its genotypes summed out, and the redrawing of those genotypes."""

import numpy as np

from gamete.core.jit import inner
from gamete.inference.vectors import (
    HALF,
    ONE,
    ZERO,
    exp_negative,
    fill,
    fill_uniform,
    multiply,
    sum_of_logs,
)
from gamete.qtl.sampler.state import LOCI, TERMS, Block, Genome, Model, State, Workspace


@inner
def count_cells(model: Model, block: Block) -> int:
    states = model.coding.shape[2]
    return states if block.counts[LOCI] == 1 else states * states


@inner
def fill_design(
    genome: Genome, model: Model, state: State, block: Block, design: np.ndarray
) -> None:
    """The value that each term's column would have if every individual were in one cell."""
    cells, states, width = count_cells(model, block), model.coding.shape[2], state.width
    for term in range(block.counts[TERMS]):
        for cell in range(cells):
            row, other_row = block.terms[term, 0], block.terms[term, 1]
            first, second = state.rows[row], state.rows[other_row]
            for member in range(block.counts[LOCI]):
                coding = model.coding[genome.kind[block.sites[member]]]
                start, genotype = block.slots[member] * width, cell % states
                if member == 1:
                    genotype = cell // states
                if start <= row < start + width:
                    first = coding[row - start, genotype]
                if start <= other_row < start + width:
                    second = coding[other_row - start, genotype]
            multiply(first, second, design[term * cells + cell])


@inner
def fill_likelihood(
    work: Workspace, effects: np.ndarray, terms: int, cells: int, variance: float
) -> float:
    """Each cell's likelihood relative to the individual's best cell.

    Returns the summed log likelihood of the best cells, relative to having no block at all.
    """
    rest, fitted, likelihood, best = work.rest, work.fitted, work.likelihood, work.vectors[0]
    size, precision = len(rest), np.float32(1 / variance)
    fill(best, np.float32(-np.inf))
    for cell in range(cells):
        fill(fitted[cell], ZERO)
        for term in range(terms):
            effect, column = np.float32(effects[term]), work.design[term * cells + cell]
            for i in range(size):
                fitted[cell, i] += effect * column[i]
        for i in range(size):
            gain = precision * fitted[cell, i] * (rest[i] - HALF * fitted[cell, i])
            likelihood[cell, i] = gain
            best[i] = gain if gain > best[i] else best[i]
    for cell in range(cells):
        for i in range(size):
            likelihood[cell, i] = exp_negative(likelihood[cell, i] - best[i])
    total = 0.0
    for i in range(size):
        total += np.float64(best[i])
    return total


@inner
def mix(prior: np.ndarray, likelihood: np.ndarray, cells: int, total: np.ndarray) -> None:
    for i in range(len(total)):
        total[i] = prior[0, i] * likelihood[0, i] + prior[1, i] * likelihood[1, i]
    for cell in range(2, cells):
        for i in range(len(total)):
            total[i] += prior[cell, i] * likelihood[cell, i]


@inner
def log_mixture(prior: np.ndarray, likelihood: np.ndarray, cells: int, total: np.ndarray) -> float:
    mix(prior, likelihood, cells, total)
    return sum_of_logs(total)


@inner
def draw_genotypes(
    rng: np.random.Generator,
    genome: Genome,
    model: Model,
    state: State,
    block: Block,
    work: Workspace,
) -> None:
    """Draw the block's genotypes jointly, given trait and prior, and write them into the state."""
    cells, states = count_cells(model, block), model.coding.shape[2]
    remaining, uniform, chosen = work.vectors[0], work.vectors[1], work.vectors[2]
    prior, likelihood, size = work.prior, work.likelihood, len(remaining)
    mix(prior, likelihood, cells, remaining)
    fill_uniform(rng, uniform)
    for i in range(size):
        remaining[i] *= uniform[i]
    fill(chosen, ZERO)
    for cell in range(cells - 1):
        for i in range(size):
            remaining[i] -= prior[cell, i] * likelihood[cell, i]
            chosen[i] += ONE if remaining[i] > ZERO else ZERO

    base = np.float32(states)
    for member in range(block.counts[LOCI]):
        slot, kind = block.slots[member], genome.kind[block.sites[member]]
        genotypes = state.genotypes[slot]
        for i in range(size):
            quotient = np.floor((chosen[i] + HALF) / base)
            genotypes[i] = chosen[i] - base * quotient
            chosen[i] = quotient
        for effect in range(model.options[kind, -1]):
            realise(model.coding[kind, effect], genotypes, state.rows[slot * state.width + effect])


@inner
def realise(coding: np.ndarray, genotypes: np.ndarray, row: np.ndarray) -> None:
    """`coding[genotypes[i], i]`, without the gather that would not vectorise."""
    for i in range(len(row)):
        first, second = coding[0, i], coding[1, i]
        row[i] = first if genotypes[i] == ZERO else second
    for s in range(2, len(coding)):
        wanted = np.float32(s)
        for i in range(len(row)):
            current, candidate = row[i], coding[s, i]
            row[i] = candidate if genotypes[i] == wanted else current
