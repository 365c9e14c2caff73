"""From IDs and parents' IDs to indices, adding the parents who have no row."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from gamete.core.errors import Problems
from gamete.formats.columns import plain_integer
from gamete.formats.pedigree_sheet import PARENTS, Sheet, require_ids
from gamete.formats.spellings import loosely
from gamete.formats.table import ABSENT
from gamete.genetics.pedigree import UNKNOWN
from gamete.report.words import trail_off

NOBODY = ["0", "-1", "-9", "-99", "-999", "00", "000", "0000", "unk", "UNK", "Unk"]
_FIRST_CHILD = 3  # in the layout without parents' columns


class Fault(NamedTuple):
    """`kind` is a plural phrase, and `individuals` are IDs as the pedigree has them."""

    kind: str
    message: str
    individuals: tuple[str, ...]


@dataclass(eq=False)
class Links:
    """Arrays over individuals: those with a row in the file's order, then the added parents."""

    sheet: Sheet
    ids: np.ndarray  # all different
    own_ids: np.ndarray  # without the family
    families: np.ndarray | None
    rows: np.ndarray  # of the sheet's table, or ABSENT
    parents: np.ndarray  # [father or mother, individual]

    def place(self, individual: int) -> str:
        if self.rows[individual] != ABSENT:
            return self.sheet.place(self.rows[individual])
        children = np.flatnonzero((self.parents == individual).any(axis=0))
        return f"a parent in {self.place(children[0])}" if len(children) else "no row"

    def describe(self, individual: int) -> str:
        return f"{self.ids[individual]!r} ({self.place(individual)})"

    def fault(self, kind: str, message: str, *individuals: int) -> Fault:
        return Fault(kind, message, tuple(dict.fromkeys(self.ids[list(individuals)])))


def link(sheet: Sheet, faults: list[Fault], notes: list[str]) -> Links:
    problems = Problems(sheet.name)
    require_ids(sheet, problems)
    problems.raise_if_any()
    count = len(sheet)
    named = np.concatenate([sheet.ids, *_parent_ids(sheet, notes)])
    codes, names = pd.factorize(named)
    known = named != ""
    keys = _keys(sheet, codes, known, problems, notes)
    person = np.full(len(named), UNKNOWN)
    person[known] = pd.factorize((codes if keys is None else keys)[known])[0]
    # Codes are given in order of appearance, so each first mention is a new maximum.
    first = np.flatnonzero(np.diff(np.maximum.accumulate(person), prepend=UNKNOWN))
    has_row = first < count
    own_ids = ids = names[codes[first]]
    families = None if sheet.families is None else sheet.families[first % count]
    if keys is not None and families is not None:
        ids = families + "/" + own_ids
    parents = np.where(has_row, person[count:].reshape(2, count)[:, first % count], UNKNOWN)
    links = Links(sheet, ids, own_ids, families, np.where(has_row, first + 1, ABSENT), parents)
    again = np.flatnonzero(first[person[:count]] != np.arange(count))
    for entry in again[~_find_copies(sheet, again, first[person[again]], notes)].tolist():
        message = (
            f"{sheet.place(entry + 1)}: the ID {ids[person[entry]]!r} is also at "
            f"{links.place(person[entry])}. Give each individual one row and its own ID"
            f"{', or add a column named family' * (families is None)}."
        )
        faults.append(links.fault("duplicate IDs", message, person[entry]))
    if keys is not None and "/" in "".join(names) and len(set(ids)) < len(ids):
        problems.add("clashing IDs", "two individuals have the same FAMILY/ID. Remove the slashes.")
        problems.fail()
    _check_added(links, faults, notes)
    return links


def _find_copies(
    sheet: Sheet, again: np.ndarray, earlier: np.ndarray, notes: list[str]
) -> np.ndarray:
    """Which rows repeat an earlier one exactly. LINKAGE's may differ in their genotypes."""
    texts = [sheet.table.vocabulary.texts(sheet.table.cells[rows + 1]) for rows in (again, earlier)]
    is_copy = (texts[0] == texts[1]).all(axis=1) & (not sheet.is_linkage)
    if len(copies := again[is_copy]):
        notes.append(
            f"Rows that repeat an earlier one exactly, counted once: {len(copies):,}, such as "
            f"{sheet.place(copies[0] + 1)} ({sheet.ids[copies[0]]!r})."
        )
    return is_copy


def _keys(
    sheet: Sheet, codes: np.ndarray, known: np.ndarray, problems: Problems, notes: list[str]
) -> np.ndarray | None:
    """A number for each pair of family and ID, or None if the ID alone says who is meant."""
    if sheet.families is None:
        return None
    keys = np.tile(pd.factorize(sheet.families)[0], 3) * len(codes) + codes
    shared = len(pd.unique(keys[known])) - len(pd.unique(codes[known]))
    own = slice(len(sheet))
    if not shared:
        return None
    if not sheet.is_linkage and len(pd.unique(keys[own])) == len(pd.unique(codes[own])):
        notes.append("Some parents are named in other families, and are taken to join them.")
        return None
    for entry in np.flatnonzero(sheet.families == "").tolist():
        problems.add(
            "missing families",
            f"{sheet.place(entry + 1)}: the family of {sheet.ids[entry]!r} is missing, and IDs "
            "repeat between families. Fill it in.",
        )
    problems.raise_if_any()
    notes.append("IDs repeat between families, so individuals are named FAMILY/ID.")
    return keys


def _parent_ids(sheet: Sheet, notes: list[str]) -> list[np.ndarray]:
    """Fathers and mothers, blank where unknown."""
    if sheet.roles.keys().isdisjoint(PARENTS):
        is_child = sheet.roles["id"].table.vocabulary.numbers(sheet.roles["id"].cells)[0]
        notes.append(
            "There are no columns for parents, so members 1 and 2 of each family are taken as "
            "the father and mother of the others."
        )
        return [np.where(is_child >= _FIRST_CHILD, name, "").astype(object) for name in "12"]
    ids, found = set(sheet.ids), []
    for role in PARENTS:
        if role not in sheet.roles:
            notes.append(f"{sheet.name} has no column for the {role}, who is unknown for all.")
            found.append(np.full(len(sheet), "", object))
            continue
        which, cells = pd.factorize(sheet.roles[role].cells)
        vocabulary = sheet.table.vocabulary
        which_text, texts = pd.factorize(vocabulary.texts(cells))  # long numbers have many codes
        no_value = np.zeros(len(texts), bool)
        no_value[which_text] = vocabulary.no_value[cells]
        for index in [k for k, text in enumerate(texts) if text not in ids]:
            text = plain_integer(texts[index])
            texts[index] = "" if text not in ids and (text in NOBODY or no_value[index]) else text
        found.append(texts[which_text][which])
    for name in ids.intersection([*NOBODY, "*"]):
        _settle_nobody(sheet, name, found, notes)
    return found


def _settle_nobody(sheet: Sheet, name: str, parents: list[np.ndarray], notes: list[str]) -> None:
    """An individual called 0 can be a parent only if unknown parents are written otherwise."""
    used, entry = np.array(parents) == name, int(np.argmax(sheet.ids == name))
    if used.all(axis=0).any() or used[:, entry].any():
        problems = Problems(sheet.name)
        problems.add(
            "IDs that mean unknown",
            f"{sheet.place(entry + 1)}: the ID {name!r} also stands for an unknown parent. "
            "Rename this individual, or leave unknown parents blank.",
        )
        problems.fail()
    if used.any():
        notes.append(f"{name!r} has a row, so as a parent it is that individual, and not unknown.")


def _check_added(links: Links, faults: list[Fault], notes: list[str]) -> None:
    added = np.flatnonzero(links.rows == ABSENT).tolist()
    if not added:
        return
    shown = trail_off(links.ids[added], 5)
    notes.append(f"Parents with no row, added as founders: {len(added):,} ({shown}).")
    keys = [*map(loosely, links.own_ids)]
    if links.ids is not links.own_ids and links.families is not None:
        keys = list(links.families + "/" + np.array(keys, object))
    loose = {keys[individual]: individual for individual in added}
    for individual, key in enumerate(keys[: added[0]]):
        if key in loose:
            message = (
                f"{links.describe(loose[key])} has no row, but {links.describe(individual)} does. "
                "Spell them alike, or give each a row if they are two individuals."
            )
            faults.append(links.fault("IDs spelled in two ways", message, loose[key], individual))
