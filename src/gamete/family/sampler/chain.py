"""One chain, from its start to its draws in the data's units."""

from typing import NamedTuple

import numpy as np

from gamete.core.errors import InputError
from gamete.family.sampler.setting import Setting
from gamete.family.sampler.state import Algebra, Freedom, Peeling, Record, State
from gamete.family.sampler.sweeps import run_sweeps
from gamete.family.study import count_frequencies
from gamete.genetics.blocks import BlockSampler
from gamete.genetics.miscalls import call_evidence
from gamete.inference.chains import Samples
from gamete.inference.junction.propagation import NO_MARGINALS, Answers, make_work

# Shares of the warm-up. A large effect must first take hold of its genotypes, before selection
# drops it or the polygenic term stands in for it.
_FIRST_SELECTION, _FIRST_POLYGENIC, _LAST_BLUR = 0.2, 0.3, 0.8
_START_BLUR = 0.15  # of the effects, added to a start's residual sd, since its intercept is rough


class Start(NamedTuple):
    """In the trait's units."""

    effects: np.ndarray  # [marker]
    variance: float


class FamilyChain:
    def __init__(self, rng: np.random.Generator, setting: Setting, start: Start | None) -> None:
        self.rng, self.setting, self.state = rng, setting, _start_state(rng, setting, start)
        (markers, variables), (size, records) = setting.data.calls.shape, self.state.columns.shape
        self.copies = setting.expected_copies  # or a check's, kept here to be a part of the state
        self.freedom = Freedom(select=False, polygenic=False)
        self.tally = np.zeros((2, markers, variables, 3), np.int32)
        vectors, squares = np.zeros((2, records)), np.zeros((2, size, size))
        algebra = Algebra(
            vectors[0], vectors[1], squares[0], np.zeros(size, np.int64), squares[1], np.zeros(size)
        )
        single, pair = (
            Peeling(
                plan,
                peeler.tables(),
                np.zeros((1, variables, peeler.states)),
                make_work(plan),
                Answers(
                    np.zeros((1, len(peeler.entries))),
                    NO_MARGINALS,
                    np.zeros((1, variables), np.int8),
                ),
            )
            for peeler, plan in zip(setting.peelers, setting.plans, strict=True)
        )
        scratch = np.zeros((2, variables, 3)), np.zeros((5, 3)), np.zeros((3, 4))
        self._records = (setting.data, setting.prior, self.state, algebra, single, pair, *scratch)

    def sample(self, draws: int, thin: int) -> Samples:
        state = self.state
        fields = (
            state.included,
            state.beta,
            state.variance[0],
            state.h2[0],
            state.frequency,
            state.rates,
        )
        record = Record._make(np.empty((draws, *field.shape), field.dtype) for field in fields)
        run_sweeps(self.rng, thin, self.freedom, record, self.tally, self._records)
        (centre, scale), markers = self.setting.units, len(state.frequency)
        beta = scale[-1] * record.beta / np.concatenate([np.ones(markers), scale[:-1], [1]])
        return {
            "included": record.included,
            "beta": beta[:, :-1],
            "intercept": centre[-1] + beta[:, -1] - (beta[:, markers:-1] * centre[:-1]).sum(axis=1),
            "sigma2": scale[-1] ** 2 * record.variance * (1 - record.h2),
            "h2": record.h2,
            "frequency": record.frequency,
            "error": record.error,
            "pinned": np.tile(self.setting.data.pinned, (draws, 1)),
        }

    def adapt(self, progress: float) -> None:
        allowed = self.setting.assumptions
        self.freedom = Freedom(
            bool(allowed.select and progress >= _FIRST_SELECTION),
            bool(allowed.polygenic and progress >= _FIRST_POLYGENIC),
        )
        self.tally[:] = 0
        self.state.blur[0] *= progress < _LAST_BLUR


def _start_state(rng: np.random.Generator, setting: Setting, start: Start | None) -> State:
    data, (errors, known, *_), fixed = setting.data, setting.assumptions, setting.columns
    markers, rates = len(data.calls), rng.uniform(0.01, 0.1, errors.rates)
    seen = count_frequencies(data.calls, data.calls >= 0)
    frequency, table = np.array(seen if known is None else known, float), errors.table(rates)
    genotypes = _draw_genotypes(rng, setting, frequency, table)
    copies, beta = genotypes[:, data.variable].astype(float), np.zeros(markers + len(fixed) - 1)
    if setting.expected_copies is not None:
        copies[data.pinned] = setting.expected_copies[data.pinned]
    if start:
        beta[:markers] = start.effects / setting.units.scale[-1]
    # What the effects explain at random is averaged out before the rest is fitted.
    expected = fixed[-1] - beta[:markers] @ (2 * frequency)
    beta[markers:] = np.linalg.lstsq(fixed[:-1].T, expected)[0]
    residual = fixed[-1] - beta @ np.vstack([copies, fixed[:-1]])
    variance = residual.var() + 1e-12
    if start:
        variance = start.variance / setting.units.scale[-1] ** 2
        variance += _START_BLUR**2 * beta[:markers] @ beta[:markers]
    return State(
        genotypes,
        frequency,
        rates,
        table,
        np.ones(len(data.first_column) - 1, bool),
        beta,
        setting.prior.scales**2,
        np.array([variance]),
        np.zeros(1),
        np.array([0.0 if start else variance / 4]),
        setting.rotation.rotate(np.vstack([copies, fixed])),
        residual,
    )


def _draw_genotypes(
    rng: np.random.Generator, setting: Setting, frequency: np.ndarray, table: np.ndarray
) -> np.ndarray:
    """From the calls alone."""
    data, peeler, plan = setting.data, setting.peelers[0], setting.plans[0]
    logs = data.log_likelihoods if len(data.log_likelihoods) else call_evidence(data.calls, table)
    genotypes = np.empty_like(data.calls)
    for marker, evidence in enumerate(logs[:, : len(peeler.pedigree)]):
        sampler = BlockSampler(rng, peeler, plan, evidence, frequency[marker])
        if not sampler.start():
            names = [peeler.pedigree.ids[i] for i in sampler.conflicts()[:5] if i < len(evidence)]
            raise InputError(
                f"No genotypes were found that fit the calls of marker {marker + 1} around "
                f"{', '.join(names) or 'a parent with no row'}. Use --error-model allele."
            )
        genotypes[marker] = sampler.drawn
    return genotypes
