"""Markers whose alleles are labelled the other way round from their neighbours'."""

import itertools
from dataclasses import replace

import numpy as np

from gamete.genetics.cross import Chromosome, Cross
from gamete.genetics.designs import Inheritance
from gamete.genetics.hmm import MarkerModel
from gamete.qtl.checking.findings import SWAPPED, Finding, evidence_needed, peaks
from gamete.qtl.checking.likelihood import (
    CALLS,
    allowed_states,
    blocks,
    call_codes,
    crossovers_between,
    log_likelihoods,
    unlinked_emissions,
)

_TOLERANT_ERROR = 0.01
_FRACTIONS = np.array([0.01, 0.03, 0.06, 0.1, 0.15, 0.2, 0.27, 0.35, 0.42, 0.5])
_COST_OF_A_MARKER = 0.5  # so that of two runs that explain as much, the shorter is blamed


def mend_alleles(
    cross: Cross, model: MarkerModel, chromosome: Chromosome
) -> tuple[Chromosome, list[Finding]]:
    """The chromosome with its swapped markers put right, and a finding for each."""
    model = replace(model, error_prob=max(model.error_prob, _TOLERANT_ERROR))
    needed = evidence_needed(sum(len(c.markers) for c in cross.chromosomes))
    inheritance = cross.inheritance(is_x=chromosome.is_x)
    codes = call_codes(inheritance, chromosome.calls)

    def relabel(labels: np.ndarray) -> Chromosome:
        moved = np.flatnonzero((labels != np.arange(labels.shape[1])).any(axis=1))
        calls = chromosome.calls.copy()
        calls[moved] = np.take_along_axis(labels[moved], codes[moved], axis=1) % CALLS
        return replace(chromosome, calls=calls)

    labels = _lone_swaps(cross, chromosome, model, needed)  # [marker, code]: the code meant
    mended = relabel(labels)
    runs = _swapped_runs(inheritance, mended.calls, needed)
    if (runs != runs[0]).any():
        both = np.take_along_axis(runs, labels, axis=1)
        # Pairs of markers mislead where only recombinants were typed. The likelihood does not.
        before, after = (log_likelihoods(cross, c, model).sum() for c in (mended, relabel(both)))
        labels = both if after - before > needed else labels
    kinds, counts = np.unique(labels, axis=0, return_counts=True)
    if counts.max() > len(labels) / 2:  # most markers are taken to be right
        labels = np.argsort(kinds[counts.argmax()])[labels]
    mended = relabel(labels)
    changed = np.flatnonzero((mended.calls != chromosome.calls).any(axis=1)).tolist()
    return mended, [_finding(chromosome, index) for index in changed]


def _finding(chromosome: Chromosome, index: int) -> Finding:
    marker = chromosome.markers[index]
    return Finding(
        SWAPPED,
        f"{marker} agrees with the rest of chromosome {chromosome.name} only when its alleles "
        "are exchanged.",
        "Check the parents' genotypes at the marker, and exchange its codes.",
        marker,
        chromosome.name,
    )


def _symmetries(inheritance: Inheritance) -> np.ndarray:
    """The orders of the states that other names for the alleles give, the present one first."""
    apart = crossovers_between(inheritance)
    orders = itertools.permutations(range(len(apart)))
    return np.array([order for order in orders if (apart[np.ix_(order, order)] == apart).all()])


def _relabellings(inheritance: Inheritance) -> np.ndarray:
    """[symmetry, code]: the code that each code becomes."""
    symmetries = _symmetries(inheritance)
    tables = np.tile(np.arange(len(inheritance.groups) * CALLS), (len(symmetries), 1))
    for table, order in zip(tables, symmetries, strict=True):
        for row, group in zip(table.reshape(-1, CALLS), inheritance.groups, strict=True):
            bits = np.array(group.genotypes)
            row += (np.arange(CALLS)[:, None] & bits > 0) @ (bits[order] - bits)
    return tables


def _lone_swaps(
    cross: Cross, chromosome: Chromosome, model: MarkerModel, needed: float
) -> np.ndarray:
    inheritance = cross.inheritance(is_x=chromosome.is_x)
    same, *others = _relabellings(inheritance)
    # Exchanging the homozygotes' codes on X leaves a female's remaining calls as they were.
    male = np.repeat([group.hemizygous for group in inheritance.groups], CALLS)
    others += [np.where(male, table, same) for table in others if male.any()]
    emissions = model.emissions(inheritance)
    rivals = [unlinked_emissions(inheritance, model), *(emissions[:, table] for table in others)]
    gains = np.zeros((len(rivals), len(chromosome.markers)))
    for block in blocks(cross, chromosome, model):
        gains += [np.log(block.expect(rival / emissions)).sum(axis=1) for rival in rivals]
    unlinked, best = gains[0], gains[1:].max(axis=0)
    labels = np.tile(same, (len(chromosome.markers), 1))
    for index in peaks(np.maximum(best, unlinked), needed + np.log(len(others)), reach=1):
        if best[index] > unlinked[index] + needed / 3:  # else it may only be unlinked
            labels[index] = others[gains[1:, index].argmax()]
    return labels


def _swapped_runs(inheritance: Inheritance, calls: np.ndarray, needed: float) -> np.ndarray:
    """The labels under which adjacent markers agree best, each swapped run costing `needed`."""
    symmetries = _symmetries(inheritance)
    counts = _adjacent_counts(inheritance, calls)
    logs = np.log(inheritance.chain.transitions(_FRACTIONS))
    tables = np.array([[logs[:, left][:, :, right] for right in symmetries] for left in symmetries])
    scores = np.tensordot(counts, tables, ([1, 2], [3, 4])).max(axis=3)  # [interval, left, right]
    swapped = np.arange(len(symmetries)) > 0
    scores -= swapped * (_COST_OF_A_MARKER + needed * (1 - np.eye(len(symmetries))))
    best, choices = -(needed + _COST_OF_A_MARKER) * swapped, []
    for score in scores:
        paths = best[:, None] + score
        choices.append(paths.argmax(axis=0))
        best = paths.max(axis=0)
    path = [best.argmax()]
    for choice in reversed(choices):
        path.append(choice[path[-1]])
    return _relabellings(inheritance)[path[::-1]]


def _adjacent_counts(inheritance: Inheritance, calls: np.ndarray) -> np.ndarray:
    """[interval, state, state] among the individuals with a full call at both ends."""
    allowed = allowed_states(inheritance)
    states = len(allowed)
    known = np.where(allowed.sum(axis=0) == 1, allowed.argmax(axis=0), states).astype(np.uint8)
    called = known[call_codes(inheritance, calls)]
    pairs = called[:-1] * states + called[1:]
    pairs[(called[:-1] == states) | (called[1:] == states)] = states**2
    counts = [np.count_nonzero(pairs == pair, axis=1) for pair in range(states**2)]
    return np.array(counts).T.reshape(-1, states, states)
