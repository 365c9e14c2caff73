"""Choosing and checking the markers of a joint fit."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gamete.core.errors import InputError
from gamete.core.numbers import Numbers
from gamete.core.options import Names, split_names
from gamete.family.options import read_frequencies
from gamete.family.scan.chromosomes import is_named_apart, is_numbered_apart, tally_sexes
from gamete.formats.pedigrees import Families
from gamete.genetics.calls import Calls
from gamete.genetics.conflicts import smallest_conflict
from gamete.genetics.miscalls import MISSING, call_evidence
from gamete.genetics.pedigree import Pedigree
from gamete.report.words import listing

MOST_MARKERS = 100

_FEWEST_EXPECTED = 8  # homozygotes, for their absence to be odd


class Markers(NamedTuple):
    found: Calls
    frequencies: np.ndarray | None
    left_out: dict[str, str]  # the reason, by name
    doubts: list[str]


def marker_names(families: Families) -> list[str]:
    """Of the columns of tables that hold calls."""
    return list(getattr(families.genotypes(), "names", ()))


def read_markers(
    families: Families, markers: Names, taken: Sequence[str], frequency: Numbers
) -> Markers:
    """`taken` are the trait and the covariates."""
    found = _choose(families, markers, taken)
    names = found.markers["name"].tolist()
    frequencies = read_frequencies(frequency, len(names))
    reasons = _why_unusable(found, families.pedigree.sex)
    left_out = {name: reason for name, reason in zip(names, reasons, strict=True) if reason}
    if not (kept := np.flatnonzero(reasons == "")).size:
        why = listing([f"{name} {reason}" for name, reason in left_out.items()])
        raise InputError(f"No marker is left to fit: {why}. Name others with --markers.")
    found = Calls(
        found.markers.iloc[kept].reset_index(drop=True),
        found.calls[kept],
        None if found.log_likelihoods is None else found.log_likelihoods[kept],
    )
    doubts = _doubt_indicators(found) if markers is None else []
    return Markers(found, None if frequencies is None else frequencies[kept], left_out, doubts)


def require_possible(name: str, pedigree: Pedigree, found: Calls, table: np.ndarray) -> None:
    """Refuse calls that this error table, or their own likelihoods, make impossible."""
    evidence = found.log_likelihoods
    if evidence is None:
        evidence = call_evidence(found.calls, table)
    for marker in np.flatnonzero(np.isinf(evidence).any(axis=(1, 2))):
        if conflict := smallest_conflict(pedigree, evidence[marker], 0.5):
            calls = found.calls[marker]
            people = [
                f"{pedigree.ids[k]!r} ({'no call' if calls[k] == MISSING else calls[k]})"
                for k in conflict
            ]
            raise InputError(
                f"{name}: at {found.markers['name'][marker]}, the calls of "
                f"{listing(people)} are impossible under this model of errors. Correct them "
                "(`gamete check` lists every conflict), or allow errors with --error-model allele."
            )


def _choose(families: Families, markers: Names, taken: Sequence[str]) -> Calls:
    if (genotypes := families.genotypes(exclude=taken)) is None:
        doubts = "".join(f" {note}" for note in families.doubt_markers())
        raise InputError(
            f"{families.name} has no markers. Add columns of 0, 1 and 2, or give "
            f"--genotypes.{doubts}"
        )
    names = split_names(markers, families.names)
    if markers is not None and not names:
        raise InputError("--markers names none. Name some, or leave it out to fit them all.")
    if len(names) <= MOST_MARKERS:
        found = genotypes.choose(names) if names else next(genotypes.blocks(MOST_MARKERS + 1))
        chosen = found.markers["name"]
        if both := [name for name in taken if name in chosen.tolist()]:
            raise InputError(
                f"{both[0]} is a marker, and also the trait or a covariate. Name it once."
            )
        if (repeated := chosen[chosen.duplicated()]).size:
            raise InputError(f"Two markers are named {repeated.iloc[0]!r}. Name each once.")
        if len(chosen) <= MOST_MARKERS:
            return found
    raise InputError(
        f"There are over {MOST_MARKERS} markers, too many to fit jointly. Use --scan to fit each "
        "alone, and then name the best with --markers."
    )


def _why_unusable(found: Calls, sex: np.ndarray) -> np.ndarray:
    """[marker]: blank for one that can be fitted."""
    calls, logs = found.calls, found.log_likelihoods
    kinds = sum((calls == call).any(axis=1).astype(int) for call in range(3))
    if logs is not None:
        # Likelihoods can tell people apart where no call was made.
        kinds = np.where((kinds == 0) & logs.any(axis=(1, 2)), 2, kinds)
    is_apart = is_numbered_apart(found.markers.assign(**tally_sexes(calls, sex)))
    return np.select(
        [is_apart | is_named_apart(found.markers["chr"]), kinds == 0, kinds == 1],
        ["is not on an autosome", "has no calls", "has the same call for everyone"],
        "",
    )


def _doubt_indicators(found: Calls) -> list[str]:
    ones, called = (found.calls == 1).sum(axis=1), (found.calls != MISSING).sum(axis=1)
    is_odd = (ones**2 > 4 * called * _FEWEST_EXPECTED) & (found.calls.max(axis=1) < 2)
    names = found.markers["name"][is_odd].tolist()
    if not names:
        return []
    return [
        f"Fitted as markers, but with many 1s and never a 2: {listing(names)}. Name any that is a "
        "covariate in --covar, or choose --markers."
    ]
