"""Individuals and markers with many more missing calls than the rest, unless that is by design."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtr, bdtrc, ndtr

from gamete.genetics.cross import Chromosome, Cross
from gamete.genetics.designs import MISSING
from gamete.qtl.checking.findings import FALSE_ALARM, MISSING_CALLS, Finding

_EXCESS = 0.15  # a share of calls missing, beyond the average
_SPARSE = 0.7  # of the calls that the best-typed individuals have
_BY_DESIGN = 0.01  # the p-value at which a pattern of typing is taken as meant
_MOST_NAMED = 10  # more than this, and than a tenth of all, are one finding
_REACH = 12  # markers on each side, between which a crossover may have prompted the typing


class Typing(NamedTuple):
    selected_on: str | None  # the trait that decided who was genotyped
    findings: list[Finding]
    notes: list[str]


def check_typing(cross: Cross) -> Typing:
    markers = sum(len(c.markers) for c in cross.chromosomes)
    calls = np.sum([np.count_nonzero(c.calls, axis=0) for c in cross.chromosomes], axis=0)
    full = np.sort(calls)[-min(max(3, len(cross) // 50), len(cross))] / markers
    sparse = (calls < _SPARSE * full * markers) & (bdtr(calls, markers, full) < FALSE_ALARM)
    trait = _selecting_trait(cross.phenotypes.select_dtypes("number"), sparse)
    notes, meant = [], np.flatnonzero(~sparse if trait else np.ones(len(cross)))
    if trait:
        notes.append(
            f"Genotyping is selective: {len(meant):,} individuals chosen by {trait} have "
            f"{calls[meant].mean() / markers:.0%} of their calls, and the other {sparse.sum():,} "
            f"have {calls[sparse].mean() / markers:.0%}. Missing calls are judged among the former."
        )
    poor = _stand_out(markers - calls[meant], markers)
    findings = [_individual(cross, i, 1 - calls[i] / markers) for i in meant[poor].tolist()]
    findings = _gather(findings, len(meant), "individual")
    found, in_recombinants = _check_markers(cross, meant[~poor])
    if in_recombinants:
        notes.append(
            "Markers typed mainly in individuals with a crossover nearby, which is taken as "
            f"meant: {in_recombinants:,}."
        )
    return Typing(trait, findings + _gather(found, markers, "marker"), notes)


def rank_test(scores: pd.DataFrame, chosen: np.ndarray) -> pd.Series:
    """For each column, the two-sided p-value of the chosen rows' mean under random choice."""
    size, count = scores.count(), scores[chosen].count()
    variance = scores.var() * count * (size - count) / size
    z = (scores[chosen].sum() - count * scores.mean()) / variance.where(variance > 0) ** 0.5
    return 2 * ndtr(-z.abs().fillna(0))


def _selecting_trait(traits: pd.DataFrame, sparse: np.ndarray) -> str | None:
    """The trait whose one tail or both are typed more fully than the rest."""
    if not sparse.any() or traits.empty:
        return None
    ranks = traits.rank()
    p = np.minimum(rank_test(ranks, sparse), rank_test((ranks - ranks.mean()).abs(), sparse))
    return str(traits.columns[int(np.argmin(p))]) if 2 * len(p) * p.min() < _BY_DESIGN else None


def _stand_out(missing: np.ndarray, out_of: int) -> np.ndarray:
    usual = missing.mean() / max(out_of, 1)
    unlikely = bdtrc(missing - 1, out_of, usual) < FALSE_ALARM / len(missing)
    return unlikely & (missing > min(usual + _EXCESS, (1 + usual) / 2) * out_of)


def _check_markers(cross: Cross, individuals: np.ndarray) -> tuple[list[Finding], int]:
    missing = [(c.calls == MISSING)[:, individuals].sum(axis=1) for c in cross.chromosomes]
    ends = np.cumsum([len(counts) for counts in missing])[:-1]
    flags = np.split(_stand_out(np.concatenate(missing), len(individuals)), ends)
    findings, in_recombinants = [], 0
    for chromosome, counts, poor in zip(cross.chromosomes, missing, flags, strict=True):
        for index in np.flatnonzero(poor).tolist():
            if _typed_in_recombinants(chromosome, index):
                in_recombinants += 1
            else:
                findings.append(_marker(chromosome, index, counts[index] / len(individuals)))
    return findings, in_recombinants


def _typed_in_recombinants(chromosome: Chromosome, index: int) -> bool:
    """Whether the marker was typed where some pair of markers around it have different calls."""
    typed, calls = chromosome.calls[index] != MISSING, chromosome.calls
    left, right = calls[max(index - _REACH, 0) : index, None], calls[index + 1 :][:_REACH]
    known = (left != MISSING) & (right != MISSING)
    differ = known & (left & right == 0)
    share = differ.sum(axis=2) / np.maximum(known.sum(axis=2), 1)
    p = bdtrc((differ & typed).sum(axis=2) - 1, (known & typed).sum(axis=2), share)
    return bool(p.size and p.min() * p.size < _BY_DESIGN)


def _individual(cross: Cross, index: int, share: float) -> Finding:
    name = cross.phenotypes.index[index]
    return Finding(
        MISSING_CALLS,
        f"Individual {name} lacks {share:.0%} of its calls.",
        "Poor DNA also gives wrong calls. Type the sample again, or leave it out.",
        individual=name,
    )


def _marker(chromosome: Chromosome, index: int, share: float) -> Finding:
    return Finding(
        MISSING_CALLS,
        f"{chromosome.markers[index]} lacks {share:.0%} of its calls.",
        "An assay that often fails may favour one genotype. Repeat it, or leave the marker out.",
        chromosome.markers[index],
        chromosome.name,
    )


def _gather(findings: list[Finding], total: int, place: str) -> list[Finding]:
    if len(findings) <= max(_MOST_NAMED, total / 10):
        return findings
    return [
        Finding(
            MISSING_CALLS,
            f"{len(findings):,} of {total:,} {place}s lack many more calls than the rest.",
            f"If that was not planned, look for a failed batch in {place}s.csv.",
            details={f"{place}s": [getattr(finding, place) for finding in findings]},
        )
    ]
