"""Bookkeeping: lift QTL and their terms out of the state, edit them, and put them back."""

import numpy as np

from gamete.core.jit import inner
from gamete.inference.vectors import add_product, copy
from gamete.qtl.sampler.state import LOCI, PAIRS, TERMS, Block, State, is_pair, ones_row


@inner
def _involves(terms: np.ndarray, term: int, slot: int, width: int) -> bool:
    first = slot * width
    return first <= terms[term, 0] < first + width or first <= terms[term, 1] < first + width


@inner
def _append(target: Block | State, first: int, second: int, effect: float) -> None:
    term = target.counts[TERMS]
    target.terms[term, 0], target.terms[term, 1] = first, second
    target.effects[term] = effect
    target.counts[TERMS] += 1


@inner
def _remove(target: Block | State, one: int, other: int, width: int) -> None:
    """Drop the terms that involve both of these QTL, which may be the same."""
    terms, count = target.terms, target.counts[TERMS]
    target.counts[TERMS] = 0
    for term in range(count):
        if not (_involves(terms, term, one, width) and _involves(terms, term, other, width)):
            _append(target, terms[term, 0], terms[term, 1], target.effects[term])


@inner
def select(state: State, first: int, second: int, block: Block) -> None:
    """Make the block of these QTL as they are now. -1 stands for none."""
    block.counts[LOCI], block.counts[TERMS], block.counts[PAIRS] = (
        (first >= 0) + (second >= 0),
        0,
        0,
    )
    block.slots[0], block.slots[1] = first, second
    if first < 0:
        return
    block.sites[0], block.sites[1] = state.sites[first], state.sites[second]
    terms, width = state.terms, state.width
    for term in range(state.counts[TERMS]):
        if _involves(terms, term, first, width) or _involves(terms, term, second, width):
            _append(block, terms[term, 0], terms[term, 1], state.effects[term])
            block.counts[PAIRS] += is_pair(state, terms, term)


@inner
def add_locus(block: Block, slot: int, site: int) -> None:
    member = block.counts[LOCI]
    block.slots[member], block.sites[member] = slot, site
    block.counts[LOCI] += 1


@inner
def add_effects(state: State, block: Block, slot: int, first: int, end: int) -> None:
    for effect in range(first, end):
        _append(block, slot * state.width + effect, ones_row(state), 0.0)


@inner
def drop_effects(state: State, block: Block, slot: int, first: int, end: int) -> bool:
    """Drop these of a QTL's effects, which must be ones that do not interact. False if absent."""
    terms, count = block.terms, block.counts[TERMS]
    block.counts[TERMS] = 0
    for term in range(count):
        if not first <= terms[term, 0] - slot * state.width < end:
            _append(block, terms[term, 0], terms[term, 1], block.effects[term])
    return block.counts[TERMS] < count


@inner
def drop_second_locus(state: State, block: Block) -> None:
    """The QTL must have no interactions."""
    _remove(block, block.slots[1], block.slots[1], state.width)
    block.slots[1] = -1
    block.counts[LOCI] = 1


@inner
def add_pair(state: State, block: Block, one: int, n_one: int, other: int, n_other: int) -> None:
    for left in range(n_one):
        for right in range(n_other):
            _append(block, one * state.width + left, other * state.width + right, 0.0)
    block.counts[PAIRS] += 1


@inner
def drop_pair(state: State, block: Block, one: int, other: int) -> None:
    _remove(block, one, other, state.width)
    block.counts[PAIRS] -= 1


@inner
def interacts(state: State, block: Block, one: int, other: int) -> bool:
    terms, width = block.terms, state.width
    for term in range(block.counts[TERMS]):
        if _involves(terms, term, one, width) and _involves(terms, term, other, width):
            return True
    return False


@inner
def partner(state: State, block: Block) -> int:
    """A QTL that interacts with the block's first, or -1."""
    for term in range(block.counts[TERMS]):
        if is_pair(state, block.terms, term):
            return (block.terms[term, 0] + block.terms[term, 1]) // state.width - block.slots[0]
    return -1


@inner
def add_fit(state: State, block: Block, sign: float, source: np.ndarray, out: np.ndarray) -> None:
    """`source` plus or minus the block's terms at the current genotypes."""
    copy(source, out)
    for term in range(block.counts[TERMS]):
        first, second = state.rows[block.terms[term, 0]], state.rows[block.terms[term, 1]]
        add_product(sign * block.effects[term], first, second, out)


@inner
def exchange(state: State, old: Block, new: Block) -> None:
    """Put `new` in the place of `old`. Its genotypes and rows must be in the state already."""
    for member in range(old.counts[LOCI]):
        _remove(state, old.slots[member], old.slots[member], state.width)
    for term in range(new.counts[TERMS]):
        _append(state, new.terms[term, 0], new.terms[term, 1], new.effects[term])
    for member in range(new.counts[LOCI]):
        state.sites[new.slots[member]] = new.sites[member]
    state.counts[PAIRS] += new.counts[PAIRS] - old.counts[PAIRS]

    dead = old.counts[LOCI] - new.counts[LOCI]
    if dead < 0:
        state.counts[LOCI] -= dead
    if dead == 2:  # the higher number first, so that the other keeps its own
        _close_gap(state, max(old.slots[0], old.slots[1]))
    if dead >= 1:
        lowest = min(old.slots[0], old.slots[1])
        _close_gap(state, lowest if dead == 2 else old.slots[new.counts[LOCI]])


@inner
def _close_gap(state: State, slot: int) -> None:
    """Give the last QTL the number of one that died."""
    state.counts[LOCI] -= 1
    last, width = state.counts[LOCI], state.width
    if slot == last:
        return
    state.sites[slot] = state.sites[last]
    copy(state.genotypes[last], state.genotypes[slot])
    for effect in range(width):
        copy(state.rows[last * width + effect], state.rows[slot * width + effect])
    for term in range(state.counts[TERMS]):
        for side in range(2):
            if last * width <= state.terms[term, side] < (last + 1) * width:
                state.terms[term, side] += (slot - last) * width
