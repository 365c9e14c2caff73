"""Drawing from the full posterior of a joint fit."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from gamete.family.sampler.chain import FamilyChain, Start
from gamete.family.sampler.pinning import expected_copies, find_contradicted, pin
from gamete.family.sampler.setting import list_peelers, most_entries, prepare
from gamete.family.study import Assumptions, Study
from gamete.inference.chains import Description, Run, RunSettings, Samples, run_and_describe

__all__ = ["Start", "prior_inclusion", "sample_family", "uses_blocks"]


def sample_family(
    study: Study,
    assumptions: Assumptions,
    settings: RunSettings,
    describe: Callable[[Samples], Description],
    starts: Sequence[Start] = (),
) -> tuple[Run, Description, np.ndarray]:
    """With the genotypes' chances [marker, individual, genotype]. Chains take turns at starts."""
    setting, deadline = prepare(study, assumptions), time.monotonic() + settings.max_time

    def guarded(samples: Samples) -> Description:
        if not assumptions.source_prior:
            if chains[0].copies is None:
                chains[0].copies = expected_copies(setting, samples)
            copies = chains[0].copies
            if (markers := find_contradicted(setting, samples, copies)).any():
                raise _ContradictedError(pin(setting, markers | setting.data.pinned, copies))
        return describe(samples)

    def start(rng: np.random.Generator) -> FamilyChain:
        own = starts[len(chains) % len(starts)] if starts else None
        chains.append(FamilyChain(rng, setting, own))
        return chains[-1]

    while True:
        chains: list[FamilyChain] = []
        try:
            run, description = run_and_describe(start, guarded, settings, "Sampling the families")
        except _ContradictedError as error:
            setting, starts = error.args[0], ()
            settings = replace(settings, max_time=max(deadline - time.monotonic(), 0))
        else:
            return run, description, _pool_genotypes(chains)[:, : len(study.pedigree)]


class _ContradictedError(Exception):
    """The run must begin again, with the setting that this carries."""


def _pool_genotypes(chains: list[FamilyChain]) -> np.ndarray:
    """Where nothing tells the homozygotes apart, they are those of an effect's commoner sign."""
    rising, falling = np.sum([chain.tally for chain in chains], axis=0, dtype=float)
    assumptions, table = chains[0].setting.assumptions, chains[0].state.table
    if np.array_equal(table, table[::-1]):
        known = assumptions.frequencies
        for marker in range(len(rising)) if known is None else np.flatnonzero(known == 0.5):
            rarer = min(rising[marker], falling[marker], key=np.sum)
            rarer[:] = rarer[:, ::-1]
    counts = rising + falling
    return counts / counts.sum(axis=2, keepdims=True)


def prior_inclusion(study: Study, assumptions: Assumptions) -> np.ndarray:
    """[term]"""
    terms = len(study.calls) + len(np.unique(study.covariate_terms))
    return np.full(terms, 0.5 if assumptions.select else 1.0)


def uses_blocks(study: Study) -> bool:
    """Whether any family has too many loops to be drawn whole in each sweep."""
    return any((peeler.entries > most_entries(peeler)).any() for peeler in list_peelers(study))
