"""A table with a row for each individual, and which of its columns plays which part."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from gamete.core.errors import InputError, Problems
from gamete.core.sources import Source
from gamete.formats.columns import Column, check_last_row, plain_integer, repeats, table_columns
from gamete.formats.lone_column import is_value
from gamete.formats.spellings import ID_NAMES, SEX_NAMES, plain_name
from gamete.formats.table import Table, read_tables

# The likeliest name first, in lower case and without punctuation.
_NAMES = {
    "id": " ".join(ID_NAMES),
    "father": "father sire fatherid sireid pat dad dadid paternalid pid",
    "mother": "mother dam motherid damid mat mom mum momid maternalid mid",
    "family": "family familyid famid fam fid pedigree pedigreeid pedid ped",
    "sex": " ".join(SEX_NAMES),
    "affected": "affected affection affectionstatus affectedstatus aff",
}
PARENTS = ("father", "mother")


@dataclass(eq=False)
class Sheet:
    """`roles` holds the columns id, father, mother, family, sex and affected, where it has them.

    `is_linkage` marks the files of LINKAGE and PLINK, whose codes are fixed.
    """

    table: Table
    roles: dict[str, Column]
    others: list[Column]
    notes: list[str] = field(default_factory=list)
    is_linkage: bool = False
    frame: pd.DataFrame | None = None
    members: int = 0  # of each family, where the file has arrays and no rows

    def __len__(self) -> int:
        return len(self.table.cells) - 1

    @property
    def name(self) -> str:
        return self.table.source.name

    def place(self, row: int) -> str:
        """Of a row of `table`, as the file or the DataFrame counts it."""
        if self.members:
            return f"family {(row - 1) // self.members + 1}, member {(row - 1) % self.members + 1}"
        number = self.table.row_numbers[row]
        if self.frame is None:
            return f"row {number}"
        return f"the row with index {self.frame.index[number - 2]}"

    @cached_property
    def ids(self) -> np.ndarray:
        return self._labels("id")

    @cached_property
    def families(self) -> np.ndarray | None:
        return self._labels("family") if "family" in self.roles else None

    def _labels(self, role: str) -> np.ndarray:
        """Blank where missing. 1.0 is 1 if all are written so, as from a column of floats."""
        texts = self.roles[role].filled_texts
        if all(not text or text.endswith(".0") for text in texts):
            return np.array([*map(plain_integer, texts)], object)
        return texts


def read_frame(frame: pd.DataFrame, source: Source | None = None) -> Sheet:
    """`source` is the file that it was made from."""
    problems = Problems("DataFrame")
    (table,) = read_tables(frame, problems)
    return replace(as_sheet(replace(table, source=source or table.source), problems), frame=frame)


def as_sheet(table: Table, problems: Problems) -> Sheet:
    header = table.header
    if not find_roles(header) and sum(map(is_value, header[1:])) * 2 >= len(header) > 1:
        raise InputError(
            f"{table.source.name} starts with values ({', '.join(header[:3])}) and has no header. "
            "Add a first row of names such as id, father, mother; or name a LINKAGE file .ped."
        )
    for first, again in repeats(header):
        problems.add(
            "duplicate names",
            f"{table.place(0, again)}: the name {header[again]!r} is also at "
            f"{table.place(0, first)}. Rename or delete one of them.",
        )
    check_last_row(table, problems)
    problems.raise_if_any()
    if len(table.cells) == 1:
        raise InputError(f"{table.source.name} has a header and no data. Add the rows below it.")
    columns = table_columns(table)
    roles = {role: columns[index] for role, index in find_roles(header).items()}
    if "id" in roles:
        roles["id"] = _best_ids(columns, roles)
    taken = {column.index for column in roles.values()}
    others = [column for column in columns if column.index not in taken]
    sheet = Sheet(table, roles, others, [*table.notes, *table.sheet_notes])
    sheet.notes += [
        f"The column {column.name} of {sheet.name} is read as the {role}."
        for role, column in roles.items()
        if role in PARENTS and plain_name(column.name) in ("fid", "pid")
    ]
    return sheet


def _best_ids(columns: list[Column], roles: dict[str, Column]) -> Column:
    """Of columns such as id and animal, the one that holds most of the parents."""
    rivals = [c for c in columns if c is not roles["id"] and plain_name(c.name) in ID_NAMES]
    if not rivals:
        return roles["id"]
    parents = {text for role in PARENTS if role in roles for text in roles[role].filled_texts}
    parents -= {"", "0"}
    return max([roles["id"], *rivals], key=lambda column: len(parents.intersection(column.texts)))


def find_roles(header: Iterable[str]) -> dict[str, int]:
    """The index of each role's column."""
    found: dict[str, int] = {}
    for index, name in enumerate(header):
        found.setdefault(plain_name(name), index)
    roles = {}
    for role, names in _NAMES.items():
        if name := next((name for name in names.split() if name in found), ""):
            roles[role] = found[name]
    if "father" not in roles and {"fid", "mid"} <= found.keys():
        roles["father"] = found["fid"]
        if roles.get("family") == roles["father"]:
            del roles["family"]
    return roles


def require_ids(sheet: Sheet, problems: Problems) -> None:
    for entry in np.flatnonzero(sheet.ids == "").tolist():
        text = sheet.roles["id"].texts[entry]
        fault = f"{text!r} reads as missing. Rename it." if text else "is missing. Fill it in."
        problems.add("missing IDs", f"{sheet.place(entry + 1)}: the ID {fault}")
