"""Matches the individuals of a further file to those of the pedigree, by ID."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gamete.core.errors import InputError, Problems
from gamete.formats.columns import Column, repeats
from gamete.formats.pedigree_links import Links
from gamete.formats.pedigree_sheet import Sheet, require_ids
from gamete.formats.spellings import loosely
from gamete.formats.table import ABSENT


class Samples(NamedTuple):
    """Whom a file is about, in its order. `sheet` places them, if it is a table."""

    name: str
    ids: np.ndarray
    families: np.ndarray | None = None
    sheet: Sheet | None = None

    def place(self, entry: int) -> str:
        return f"sample {entry + 1}" if self.sheet is None else self.sheet.place(entry + 1)


def sheet_samples(sheet: Sheet) -> Samples:
    """A table that names no column as its IDs has them first."""
    if "id" not in sheet.roles:
        if not sheet.others:
            raise InputError(f"{sheet.name} has no IDs. Add a column named id.")
        sheet.roles["id"] = sheet.others.pop(0)
        if label := sheet.roles["id"].name:
            sheet.notes.append(f"The first column of {sheet.name}, {label}, is read as the IDs.")
    problems = Problems(sheet.name)
    require_ids(sheet, problems)
    problems.raise_if_any()
    return Samples(sheet.name, sheet.ids, sheet.families, sheet)


def sheet_rows(found: np.ndarray) -> np.ndarray:
    """Indices among a table's samples as its rows, which start with the header."""
    return np.where(found == ABSENT, ABSENT, found + 1)


def describe_cell(links: Links | Sheet, sheet: Sheet, individual: int, column: Column) -> str:
    where = sheet.place(column.rows[individual])
    return f"{where} (individual {links.ids[individual]!r}), column {column.name!r}"


def require_distinct_ids(samples: Samples, ids: np.ndarray) -> None:
    """`ids` are the samples' as they will be matched, perhaps with their families."""
    problems = Problems(samples.name)
    for first, again in repeats(ids):
        problems.add(
            "duplicate IDs",
            f"{samples.place(again)}: the ID {ids[again]!r} is also at {samples.place(first)}. "
            "Keep one entry for each individual.",
        )
    problems.raise_if_any()


def match_samples(links: Links, samples: Samples, role: str, notes: list[str]) -> np.ndarray:
    """For each individual, its index among the samples or ABSENT."""
    ours, theirs = _keys(links, samples)
    problems, index = Problems(samples.name), pd.Index(theirs, dtype=object)
    if not index.is_unique:
        require_distinct_ids(samples, theirs)
    found = index.get_indexer(pd.Index(ours, dtype=object)).copy()
    if (found == ABSENT).all():
        advice = " IDs repeat between families, so give the family too, or write FAMILY/ID."
        raise InputError(
            f"No ID is in both files: {links.sheet.name} starts with {ours[0]!r} and "
            f"{samples.name} with {theirs[0]!r}. Spell the IDs alike, in a column named id."
            + advice
            * (links.ids is not links.own_ids and samples.families is None)
        )
    _compare_families(links, samples, found, notes)
    strangers = np.delete(theirs, found[found != ABSENT])
    loose = {loosely(name): name for name in strangers}
    for individual in np.flatnonzero(found == ABSENT).tolist() if loose else ():
        other = loose.get(loosely(ours[individual]), ours[individual])
        if other != ours[individual]:
            problems.add(
                "IDs spelled in two ways",
                f"the ID {other!r} is {links.describe(individual)} in {links.sheet.name}. "
                "Spell it alike in both files.",
            )
    problems.raise_if_any()
    if lacking := np.count_nonzero((found == ABSENT) & (links.rows != ABSENT)):
        notes.append(f"Individuals not in {samples.name}, kept with missing {role}: {lacking:,}.")
    if len(strangers):
        notes.append(
            f"Individuals of {samples.name} who are not in the pedigree, left out: "
            f"{len(strangers):,}, such as {strangers[0]!r}."
        )
    return found


def _compare_families(links: Links, samples: Samples, found: np.ndarray, notes: list[str]) -> None:
    """An ID in another family is someone else, unless the files label all families differently."""
    if links.families is None or samples.families is None:
        return
    ours, theirs = links.families, samples.families[found]
    comparable = (found != ABSENT) & (links.rows != ABSENT) & (ours != "") & (theirs != "")
    differ = comparable & (ours != theirs)
    if (comparable & ~differ).any():
        found[differ] = ABSENT
    elif differ.any():
        notes.append(f"{samples.name} labels the families differently, so only IDs are matched.")


def _keys(links: Links, samples: Samples) -> tuple[np.ndarray, np.ndarray]:
    """The two sides' names for individuals, in the spelling that matches most."""
    is_qualified = links.ids is not links.own_ids
    if links.families is None:
        return links.ids, samples.ids
    if samples.families is not None:
        if is_qualified or not pd.Index(samples.ids).is_unique:
            return links.families + "/" + links.own_ids, samples.families + "/" + samples.ids
        return links.ids, samples.ids
    # PLINK writes FAMILY_ID for the samples of a VCF.
    choices = [links.ids, *(links.families + mark + links.own_ids for mark in "/_")]
    theirs = set(samples.ids)
    counts = [len(theirs.intersection(ours)) * (len(set(ours)) == len(ours)) for ours in choices]
    return choices[int(np.argmax(counts))], samples.ids
