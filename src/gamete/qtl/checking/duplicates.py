"""Pairs of individuals too alike to be different samples."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gamete.genetics.cross import Chromosome, Cross
from gamete.genetics.designs import MISSING
from gamete.qtl.checking.calibration import Calibration
from gamete.qtl.checking.findings import DUPLICATES, Finding, evidence_needed, lod
from gamete.qtl.checking.likelihood import CALLS, keep_markers, log_likelihoods, select, stretched

_MOST_MARKERS = 2000  # more add nothing, as linked markers repeat each other
_ROWS = 1000
_LEAST_MATCH, _LEAST_ERROR = 0.85, 0.003


class Likeness(NamedTuple):
    nearest: np.ndarray  # each individual's likeliest twin
    match: np.ndarray  # the share of their common markers with the same call
    findings: list[Finding]


def find_duplicates(cross: Cross, fit: Calibration) -> Likeness:
    every = math.ceil(sum(len(c.markers) for c in cross.chromosomes) / _MOST_MARKERS)
    cross = replace(cross, chromosomes=tuple(_thin(c, every) for c in cross.chromosomes))
    nearest, same, common = _nearest(np.concatenate([c.calls for c in cross.chromosomes]))
    match = same / np.where(common > 0, common, np.nan)
    alike = np.flatnonzero(match >= _LEAST_MATCH).tolist()
    pairs = {(min(i, nearest[i]), max(i, nearest[i])): i for i in alike}
    if not pairs:
        return Likeness(nearest, match, [])
    evidence = _same_sample(cross, fit, *np.array(list(pairs)).T)
    ids = cross.phenotypes.index
    findings = [
        Finding(
            DUPLICATES,
            f"Individuals {ids[first]} and {ids[second]} have the same call at {same[i]:,} of "
            f"{common[i]:,} markers compared (LOD {lod(gain):.1f} for being one sample).",
            "Find out whose DNA it is. Remove the other's genotypes, or both if you cannot tell.",
            individual=ids[second],
            details={"individuals": [ids[first], ids[second]], "lod": lod(gain)},
        )
        for ((first, second), i), gain in zip(pairs.items(), evidence, strict=True)
        if gain > evidence_needed(math.comb(len(cross), 2))
    ]
    return Likeness(nearest, match, findings)


def _thin(chromosome: Chromosome, every: int) -> Chromosome:
    """The best-typed marker of each run of so many."""
    typed = np.count_nonzero(chromosome.calls, axis=1)
    runs = np.pad(typed, (0, -len(typed) % every), constant_values=-1).reshape(-1, every)
    return keep_markers(chromosome, runs.argmax(axis=1) + every * np.arange(len(runs)))


def _nearest(calls: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each individual's nearest other, and their counts of equal and of common calls."""
    typed = (calls != MISSING).astype(np.float32)
    present = np.flatnonzero(np.bincount(calls.ravel(), minlength=CALLS)[1:]) + 1
    coded = (calls == present[:, None, None]).reshape(-1, calls.shape[1]).astype(np.float32)
    found = []
    for first in range(0, calls.shape[1], _ROWS):
        same, common = (x[:, first : first + _ROWS].T @ x for x in (coded, typed))
        # Many matches count for more than a perfect few.
        score = (same - _LEAST_MATCH * common) / np.sqrt(np.maximum(common, 1))
        rows = np.arange(len(score))
        score[common == 0] = score[rows, first + rows] = -np.inf
        common[rows, first + rows] = 0
        best = score.argmax(axis=1)
        found.append([best, same[rows, best], common[rows, best]])
    nearest, same, common = np.concatenate(found, axis=1).astype(int)
    return nearest, same, common


def _same_sample(
    cross: Cross, fit: Calibration, first: np.ndarray, second: np.ndarray
) -> np.ndarray:
    """The log likelihood ratio for one genome typed twice. It allows for linkage, under which
    two individuals in a small genome are often alike by chance."""
    model = replace(fit.model, error_prob=max(fit.model.error_prob, _LEAST_ERROR))
    one, other = select(cross, first), select(cross, second)
    gains = np.zeros(len(first))
    for a, b in zip(one.chromosomes, other.chromosomes, strict=True):
        a, b = (stretched(c, fit.stretch[c.name]) for c in (a, b))
        twice = keep_markers(a, np.arange(len(a.markers)).repeat(2))
        twice.calls[1::2] = b.calls
        gain = log_likelihoods(one, twice, model)
        gain -= log_likelihoods(one, a, model) + log_likelihoods(other, b, model)
        groups = cross.inheritance(is_x=a.is_x).membership
        gains += np.where(groups[first] == groups[second], gain, 0)
    return gains
