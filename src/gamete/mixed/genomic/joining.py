"""One pedigree of a result's individuals, who keep their parents, and the new ones."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gamete.core.errors import InputError
from gamete.formats.pedigrees import Families
from gamete.formats.spellings import loosely
from gamete.genetics.pedigree import UNKNOWN, Pedigree
from gamete.mixed.genomic.ancestry import listed_pedigree
from gamete.report.words import listing


def join(
    fitted: pd.DataFrame, families: Families | None, genotyped: Sequence[str], notes: list[str]
) -> Pedigree:
    """The fitted come first, in their order. If the fit had no pedigree, they take this one's."""
    frames = [fitted.reindex(columns=["id", "sire", "dam"]), pd.DataFrame({"id": genotyped})]
    if families is not None:
        given = families.pedigree
        names = np.array([*given.ids, None], object)
        listed = {"id": names[:-1], "sire": names[given.father], "dam": names[given.mother]}
        frames.insert(1, pd.DataFrame(listed))
    everyone = pd.concat(frames, ignore_index=True)
    if families is not None and "sire" not in fitted:
        everyone = everyone.groupby("id", sort=False, as_index=False).first()
    whole = listed_pedigree(everyone.drop_duplicates("id"))
    if families is not None and whole.generation.min() == UNKNOWN:
        raise InputError(
            f"With the fit's own parents, {families.name} makes a cycle among the ancestors of "
            f"{whole.ids[whole.generation.argmin()]!r}. Correct the new pedigree."
        )
    if families is not None and (moved := _with_other_parents(whole, families.pedigree)):
        notes.append(
            f"Individuals whose parents differ in {families.name}, and stay as in the fit: "
            f"{listing(moved)}."
        )
    return whole


def choose_progeny(
    whole: Pedigree, known: np.ndarray, families: Families, notes: list[str]
) -> np.ndarray:
    """Those with a row in the new pedigree and no value yet."""
    is_known, has_row = np.zeros((2, len(whole) + 1), bool)
    is_known[known] = True
    places = _places(whole, families.pedigree)
    has_row[places[families.has_row]] = True
    chosen = np.flatnonzero(has_row & ~is_known)
    parents = np.setdiff1d(np.append(whole.father[chosen], whole.mother[chosen]), UNKNOWN)
    strangers = [whole.ids[k] for k in parents[~is_known[parents] & whole.founders[parents]]]
    loose = {loosely(whole.ids[k]): whole.ids[k] for k in known} if strangers else {}
    if alike := next((name for name in strangers if loosely(name) in loose), None):
        raise InputError(
            f"{families.name} has the parent {alike!r} where the result has "
            f"{loose[loosely(alike)]!r}. Spell the IDs alike."
        )
    if len(chosen) and not is_known[places].any():
        raise InputError(
            f"No one in {families.name}, which starts with {families.pedigree.ids[0]!r}, is in the "
            f"result, which starts with {whole.ids[0]!r}. Name the parents as the fit did."
        )
    if strangers:
        notes.append(f"Parents that the result lacks, taken as founders: {listing(strangers)}.")
    return chosen


def _places(whole: Pedigree, given: Pedigree) -> np.ndarray:
    return np.array([whole.index[name] for name in given.ids])


def _with_other_parents(whole: Pedigree, given: Pedigree) -> list[str]:
    places, differs = _places(whole, given), np.zeros(len(given), bool)
    for ours, theirs in (whole.father, given.father), (whole.mother, given.mother):
        differs |= (theirs != UNKNOWN) & (ours[places] != places[theirs])
    return [given.ids[k] for k in np.flatnonzero(differs)]
