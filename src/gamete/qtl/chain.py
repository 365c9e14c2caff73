"""One chain of the multi-QTL sampler: its arrays, its starting point and its tuning."""

import numpy as np
from scipy.special import ndtri

from gamete.inference.alignment import aligned_zeros
from gamete.inference.chains import Samples
from gamete.qtl.model import TraitModel, spread_out, tabulate_coding
from gamete.qtl.proposals import tune_proposals
from gamete.qtl.sampler.jumps import MOVES, Proposals
from gamete.qtl.sampler.record import STRIDE, SWEEPS, Record, Reservoir
from gamete.qtl.sampler.state import LOCI, TERMS, Block, State, Workspace
from gamete.qtl.sampler.sweep import JUMP_TIME, Tally, run_sweeps

_RESERVOIR = 512
_SETTLING = 0.15  # the share of warm-up that tuning ignores


class QtlChain:
    def __init__(self, model: TraitModel, proposals: Proposals, rng: np.random.Generator) -> None:
        self.model, self.proposals, self.rng = model, proposals, rng
        _, width, states, size = model.arrays.coding.shape
        slots = model.arrays.n_pinned + model.priors.max_qtl
        self.interacting = int(model.arrays.n_interacting.max())
        # A proposal is written out before it is found to exceed the limits.
        pair_terms = (model.priors.max_pairs + 1) * self.interacting**2
        block_terms = 2 * width + pair_terms
        terms = len(model.standard.covariates) + slots * width + pair_terms
        cells = states * states

        self.state = _start(model, slots, terms, rng)
        self.old, self.new = _block(block_terms), _block(block_terms)
        self.work = Workspace(
            rest=aligned_zeros(size),
            prior=aligned_zeros(cells, size),
            design=aligned_zeros(max(block_terms * cells, 2 * terms + 1), size),
            fitted=aligned_zeros(cells, size),
            likelihood=aligned_zeros(cells, size),
            vectors=aligned_zeros(block_terms + 5 * states, size),
            matrices=np.zeros((3, terms, terms)),
            numbers=np.zeros((2, terms)),
        )
        self.tally = Tally(
            np.zeros((2, len(proposals.toggle))),
            np.zeros((2, len(MOVES))),
            np.zeros(len(MOVES)),
            *_integers(slots),
        )
        everyone = np.ones_like(model.trait.observed)
        coding = tabulate_coding(model.codings, model.effect_sd, states, everyone)
        for table, ends in zip(coding, model.arrays.options, strict=True):
            table[ends[0] :] = 0  # a genetic value is that at the mean of the covariates
        values = np.zeros((_RESERVOIR, 2, size), np.float32)
        self.reservoir = Reservoir(np.array([0, 1]), coding, values, np.zeros((_RESERVOIR, 2)))
        self.sweeps, self.time, self.seen = 0, 0.0, np.zeros_like(self.tally.deaths)

    def sample(self, draws: int, thin: int) -> Samples:
        slots, pairs = len(self.state.sites), self.model.priors.max_pairs
        record = Record(
            n_qtl=np.zeros(draws, np.int16),
            n_pairs=np.zeros(draws, np.int16),
            sites=np.full((draws, slots), -1, np.int32),
            effects=np.zeros((draws, slots, self.state.width), np.float32),
            pairs=np.full((draws, pairs, 2), -1, np.int16),
            pair_effects=np.zeros((draws, pairs, self.interacting, self.interacting), np.float32),
            coefficients=np.zeros((draws, len(self.model.standard.covariates))),
            cuts=np.zeros((draws, max(len(self.state.cuts) - 2, 0))),
            variances=np.zeros((draws, 2)),
            genetic_variance=np.zeros(draws),
        )
        run_sweeps(
            self.rng, self.model.sites.genome, self.model.arrays, self.proposals, self.state,
            self.old, self.new, self.work, self.tally, self.reservoir, thin, record,
        )  # fmt: skip
        self.sweeps += draws * thin
        return record._asdict()

    def adapt(self, progress: float) -> None:
        if progress > _SETTLING:
            self.seen += self.tally.deaths / self.proposals.death
            self.time += self.sweeps * JUMP_TIME
        if self.time:
            self.proposals = tune_proposals(self.model, self.proposals, self.seen / self.time)
        self.tally.deaths[:] = self.sweeps = 0
        self.reservoir.clock[:] = 0, 1

    def individuals(self) -> tuple[np.ndarray, np.ndarray]:
        """The reservoir's values and variances, since warm-up ended."""
        filled = -(-self.reservoir.clock[SWEEPS] // self.reservoir.clock[STRIDE])
        return self.reservoir.values[:filled], self.reservoir.variances[:filled]


def _integers(*shapes: int | tuple[int, ...]) -> list[np.ndarray]:
    return [np.zeros(shape, np.int64) for shape in shapes]


def _block(most_terms: int) -> Block:
    counts, slots, sites, terms = _integers(3, 2, 2, (most_terms, 2))
    return Block(counts, slots, sites, terms, np.zeros(most_terms))


def _start(model: TraitModel, slots: int, most_terms: int, rng: np.random.Generator) -> State:
    """QTL scattered as the prior has them, so that chains start apart; all effects zero."""
    genome, arrays = model.sites.genome, model.arrays
    _, width, _, size = arrays.coding.shape
    ones = slots * width
    counts, sites, terms = _integers(3, slots, (most_terms, 2))
    genotypes, rows = (
        aligned_zeros(slots, size),
        aligned_zeros(ones + 1 + len(model.standard.covariates), size),
    )
    rows[ones, np.flatnonzero(model.trait.observed)] = 1
    rows[ones + 1 :] = spread_out(model.standard.covariates, model.trait.observed)
    used = list(range(ones + 1, len(rows)))

    count = min(rng.poisson(model.priors.expected_qtl), model.priors.max_qtl)
    scattered = rng.choice(len(genome.kind), count, p=np.exp(genome.log_weight))
    for slot, site in enumerate([*model.pinned_sites, *scattered]):
        kind, likeliest = genome.kind[site], genome.probabilities[site].argmax(axis=0)
        sites[slot], genotypes[slot] = site, likeliest
        rows[slot * width : (slot + 1) * width] = arrays.coding[kind][:, likeliest, np.arange(size)]
        used += range(slot * width, slot * width + arrays.options[kind, 0])
    terms[: len(used), 0], terms[: len(used), 1] = used, ones
    counts[LOCI], counts[TERMS] = model.arrays.n_pinned + count, len(used)
    trait, residual, polygenic = aligned_zeros(3, size)
    trait[:] = residual[:] = arrays.trait
    variances = np.array([1.0, 0.1 * (model.polygenic is not None)])
    return State(
        counts, sites, genotypes, rows, terms, np.zeros(most_terms), variances, trait,
        _first_cuts(model), polygenic, residual, width,
    )  # fmt: skip


def _first_cuts(model: TraitModel) -> np.ndarray:
    if not model.response.levels:
        return np.empty(0)
    counts = np.bincount(model.response.category)
    cuts = ndtri(np.append(0, counts.cumsum()) / counts.sum())
    return cuts - cuts[model.arrays.fixed_cut]
