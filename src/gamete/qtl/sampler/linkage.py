"""The genotype probabilities of one or two QTL, given the markers and every other QTL.

Genotypes are a Markov chain, so only the nearest QTL on each side matters. Crossing the distance
to it takes a logarithmic number of nodes from a tree of the chain's transitions.
"""

import numpy as np

from gamete.core.jit import inlined, inner, kernel
from gamete.genetics.recursions import step_forward
from gamete.inference.vectors import ONE, ZERO, copy, fill, multiply
from gamete.qtl.sampler.state import LOCI, Block, Genome, State

# No genotype is less probable than this, which keeps products of three clear of underflow.
FLOOR = np.float32(1e-12)
# Rows of a link that differ by less than this are equal to single precision.
_ROUNDING = np.float32(3e-7)


@kernel
def join_links(links: np.ndarray, level_start: np.ndarray, forgets: np.ndarray) -> None:
    """Fill the upper levels, and mark the nodes whose far end is independent of their near end."""
    _, states, _, size = links.shape
    for level in range(1, len(level_start) - 1):
        for node in range(level_start[level], level_start[level + 1]):
            child = level_start[level - 1] + 2 * (node - level_start[level])
            for s in range(states):
                step_forward(links[child, s], links[child + 1], links[node, s])
    for node in range(len(links)):
        differences = 0
        for s in range(1, states):
            for t in range(states):
                for i in range(size):
                    differences += abs(links[node, s, t, i] - links[node, 0, t, i]) > _ROUNDING
        forgets[node] = differences == 0


@inlined
def _step_backward(there: np.ndarray, link: np.ndarray, out: np.ndarray) -> None:
    states, _, size = link.shape
    for s in range(states):
        for i in range(size):
            out[s, i] = link[s, 0, i] * there[0, i] + link[s, 1, i] * there[1, i]
        for t in range(2, states):
            for i in range(size):
                out[s, i] += link[s, t, i] * there[t, i]


@inner
def _carry(
    links: np.ndarray,
    level_start: np.ndarray,
    start: int,
    end: int,
    values: np.ndarray,
    spare: np.ndarray,
) -> None:
    """Carry probabilities rightward from `start` to `end`, or a likelihood leftward, in place."""
    source, target, swapped = values, spare, False
    while start != end:
        level = 0
        while (start >> level) & 1 == 0 and 2 << level <= abs(end - start):
            level += 1
        node = level_start[level] + (start >> level)
        if start < end:
            step_forward(source, links[node], target)
            start += 1 << level
        else:
            _step_backward(source, links[node - 1], target)
            start -= 1 << level
        source, target, swapped = target, source, not swapped
    if swapped:
        for s in range(links.shape[1]):
            copy(spare[s], values[s])


@inner
def _neighbours(genome: Genome, state: State, without: Block, site: int) -> tuple[int, int]:
    """The nearest QTL at or before `site`, and after it, outside the block; -1 if none matters."""
    left = right = -1
    for slot in range(state.counts[LOCI]):
        there = state.sites[slot]
        if slot == without.slots[0] or slot == without.slots[1]:
            continue
        if there <= site:
            if site < genome.reach[there] and (left < 0 or there > state.sites[left]):
                left = slot
        elif there < genome.reach[site] and (right < 0 or there < state.sites[right]):
            right = slot
    return left, right


@inner
def _message(
    genome: Genome, state: State, slot: int, site: int, out: np.ndarray, spare: np.ndarray
) -> None:
    """What the genotypes of the QTL in `slot` say of those at `site`."""
    genotypes = state.genotypes[slot]
    for s in range(genome.links.shape[1]):
        wanted = np.float32(s)
        for i in range(len(genotypes)):
            out[s, i] = ONE if genotypes[i] == wanted else ZERO
    _carry(genome.links, genome.level_start, state.sites[slot], site, out, spare)


@inner
def _one_locus(
    genome: Genome,
    state: State,
    site: int,
    left: int,
    right: int,
    out: np.ndarray,
    scratch: np.ndarray,
) -> None:
    states = genome.links.shape[1]
    if left >= 0:
        _message(genome, state, left, site, out, scratch)
    else:
        for s in range(states):
            copy(genome.probabilities[site, s], out[s])
    if right >= 0:
        _message(genome, state, right, site, scratch, scratch[states:])
        for s in range(states):
            for i in range(out.shape[1]):
                out[s, i] *= scratch[s, i]


@inner
def genotype_prior(
    genome: Genome, state: State, without: Block, block: Block, out: np.ndarray, scratch: np.ndarray
) -> None:
    """Fill `out[cell, individual]` for the QTL of `block`, ignoring those of `without`."""
    states = genome.links.shape[1]
    if block.counts[LOCI] == 1:
        left, right = _neighbours(genome, state, without, block.sites[0])
        _one_locus(genome, state, block.sites[0], left, right, out[:states], scratch)
        if left >= 0 or right >= 0:
            _normalise(out[:states], scratch[0])
        return

    swap = block.sites[0] > block.sites[1]
    near, far = min(block.sites[0], block.sites[1]), max(block.sites[0], block.sites[1])
    near_left, near_right = _neighbours(genome, state, without, near)
    far_left, far_right = _neighbours(genome, state, without, far)
    adjacent = far < genome.reach[near] and (near_right < 0 or state.sites[near_right] > far)
    first, second, given = scratch[:states], scratch[states : 2 * states], scratch[2 * states :]
    scratch = given[states:]
    _one_locus(genome, state, near, near_left, -1 if adjacent else near_right, first, scratch)
    if not adjacent:
        _one_locus(genome, state, far, far_left, far_right, second, scratch)
    elif far_right >= 0:
        _message(genome, state, far_right, far, second, scratch)
    for s in range(states):
        if adjacent:
            for t in range(states):
                fill(given[t], ONE if t == s else ZERO)
            _carry(genome.links, genome.level_start, near, far, given, scratch)
        for t in range(states):
            cell = out[t + s * states if swap else s + t * states]
            multiply(first[s], given[t] if adjacent else second[t], cell)
            if adjacent and far_right >= 0:
                for i in range(len(cell)):
                    cell[i] *= second[t, i]
    _normalise(out[: states * states], scratch[0])


@inner
def _normalise(cells: np.ndarray, total: np.ndarray) -> None:
    fill(total, FLOOR * FLOOR * FLOOR)
    for cell in range(len(cells)):
        for i in range(len(total)):
            total[i] += cells[cell, i]
    for i in range(len(total)):
        total[i] = ONE / total[i]
    for cell in range(len(cells)):
        for i in range(len(total)):
            cells[cell, i] = cells[cell, i] * total[i] + FLOOR
