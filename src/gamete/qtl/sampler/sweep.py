"""The sampler's main loop."""

from typing import NamedTuple

import numpy as np

from gamete.core.jit import inlined, kernel
from gamete.core.references import by_reference
from gamete.inference.vectors import pick, search
from gamete.qtl.sampler.blocks import select
from gamete.qtl.sampler.jumps import DEATH, NO_MOVE, Proposals, fill_rates, propose
from gamete.qtl.sampler.liability import redraw_liability
from gamete.qtl.sampler.linear import redraw_linear_model
from gamete.qtl.sampler.record import Record, Reservoir, offer, write_draw
from gamete.qtl.sampler.state import (
    LOCI,
    PAIRS,
    Block,
    Genome,
    Model,
    State,
    Workspace,
)
from gamete.qtl.sampler.updates import (
    commit,
    log_evidence_ratio,
    log_prior_ratio,
    shift,
)

JUMP_TIME = 2.0  # how long the structural moves run in a sweep
_JOINT_SHARE = 0.3  # of the visits to a QTL that take a linked one along
_LOG_IMMORTAL = 12.0  # a QTL with a larger log Bayes factor than this all but never dies


class Tally(NamedTuple):
    """What tuning needs to know of the moves, and scratch for choosing them."""

    deaths: np.ndarray  # [mortal, bin]: deaths offered
    moves: np.ndarray  # [2, move]: evaluated and accepted
    rates: np.ndarray
    order: np.ndarray


@kernel
def run_sweeps(
    rng: np.random.Generator,
    genome: Genome,
    model: Model,
    proposals: Proposals,
    state: State,
    old: Block,
    new: Block,
    work: Workspace,
    tally: Tally,
    reservoir: Reservoir,
    thin: int,
    record: Record,
) -> None:
    _run(
        rng, by_reference(genome), by_reference(model), by_reference(proposals),
        by_reference(state), by_reference(old), by_reference(new), by_reference(work),
        by_reference(tally), by_reference(reservoir), thin, by_reference(record),
    )  # fmt: skip


@inlined
def _run(
    rng: np.random.Generator,
    genome: Genome,
    model: Model,
    proposals: Proposals,
    state: State,
    old: Block,
    new: Block,
    work: Workspace,
    tally: Tally,
    reservoir: Reservoir,
    thin: int,
    record: Record,
) -> None:
    for draw in range(len(record.n_qtl)):
        for _ in range(thin):
            _jump(rng, genome, model, proposals, state, old, new, work, tally)
            _visit(rng, genome, model, proposals.spread, state, old, work, tally.order)
            if model.latent:
                redraw_liability(rng, model, state, work.vectors[0])
            redraw_linear_model(rng, model, state, work)
            offer(genome, state, work.vectors, reservoir)
        write_draw(model, state, work.vectors[0], record, draw)


@inlined
def _jump(
    rng: np.random.Generator,
    genome: Genome,
    model: Model,
    proposals: Proposals,
    state: State,
    old: Block,
    new: Block,
    work: Workspace,
    tally: Tally,
) -> None:
    """Run the reversible process of structural moves for a fixed time."""
    rates, time = tally.rates, JUMP_TIME
    while True:
        fill_rates(model, state, proposals, rates)
        time -= rng.standard_exponential() / rates[-1]
        if time < 0:
            return
        move = search(rates, rng.random() * rates[-1])
        ratio = propose(rng, move, genome, model, state, proposals, old, new)
        if ratio > NO_MOVE:
            ratio += log_prior_ratio(genome, model, state, old, new)
        if not ratio > NO_MOVE:
            continue
        evidence = log_evidence_ratio(rng, genome, model, state, old, new, work)
        tally.moves[0, move] += 1
        if move == DEATH and old.counts[PAIRS] == 0:
            tally.deaths[int(evidence > -_LOG_IMMORTAL), proposals.bin_of[old.sites[0]]] += 1
        if ratio + evidence > -rng.standard_exponential():
            tally.moves[1, move] += 1
            commit(rng, genome, model, state, old, new, work)


@inlined
def _visit(
    rng: np.random.Generator,
    genome: Genome,
    model: Model,
    spread: float,
    state: State,
    block: Block,
    work: Workspace,
    order: np.ndarray,
) -> None:
    """Shift every QTL and redraw its genotypes, at times jointly with a linked one.

    The order is random because a QTL's number tells something of its age.
    """
    count = state.counts[LOCI]
    for slot in range(count):
        other = pick(rng, slot + 1)
        order[slot] = order[other]
        order[other] = slot
    for index in range(count):
        slot, linked, seen = order[index], -1, 0
        if rng.random() < _JOINT_SHARE:
            # A shift keeps each QTL on its chromosome, so this choice is the same afterwards.
            chromosome = genome.chromosome[state.sites[slot]]
            for other in range(count):
                if other != slot and genome.chromosome[state.sites[other]] == chromosome:
                    seen += 1
                    linked = other if pick(rng, seen) == 0 else linked
        if linked >= 0:  # a pinned QTL goes first, which holds the block in place
            slot, linked = min(slot, linked), max(slot, linked)
        select(state, slot, linked, block)
        shift(rng, genome, model, state, block, spread, work)
        commit(rng, genome, model, state, block, block, work)
