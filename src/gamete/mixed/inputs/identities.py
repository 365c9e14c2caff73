"""Whose record each row is, and the pedigree that they belong to."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from gamete.core.errors import InputError, Problems
from gamete.formats.columns import Column, plain_integer
from gamete.formats.data_table import DataTable
from gamete.formats.pedigree_links import NOBODY
from gamete.formats.pedigree_sheet import PARENTS, Sheet, find_roles
from gamete.formats.pedigree_sources import open_pedigree
from gamete.formats.pedigrees import Families, PedigreeSource, read_pedigree
from gamete.formats.spellings import ID_NAMES, KINDS_OF_INDIVIDUAL, LINE_NAMES, loosely, plain_name
from gamete.mixed.inputs.records import Records
from gamete.report.words import counted

_MOST_NAMED = 5


def role_columns(data: DataTable) -> dict[str, str]:
    """The names of the table's columns for id, father, mother, family and sex."""
    return {role: data.names[index] for role, index in find_roles(data.names).items()}


def named_column(data: DataTable, option: str, name: object) -> str:
    if not isinstance(name, str):
        raise InputError(f"{option} takes the name of a column, not a {type(name).__name__}.")
    found = data.match(name.strip())
    data.require(found, f"{option} names it.")
    return found


def read_pedigree_file(source: PedigreeSource, id: str | None) -> Families:
    """Its IDs may also be under the name that the table's have, or in the first column."""
    if isinstance(source, Families | Sheet):
        return read_pedigree(source)
    sheet = open_pedigree(source)[0]
    named = [column for column in sheet.others if id and column.name.casefold() == id.casefold()]
    first = [column for column in sheet.others if not column.index and "id" not in sheet.roles]
    for column in (named or first)[:1]:
        sheet.roles["id"] = column
        sheet.others.remove(column)
    return read_pedigree(sheet)


def find_ids(data: DataTable, known: Sequence[str], header: str, has_parents: bool) -> list[str]:
    """The columns that may hold the IDs, without copies. `known` are another file's IDs."""
    likely = ["animal", plain_name(header), *ID_NAMES, *KINDS_OF_INDIVIDUAL, "progeny", "offspring"]
    likely += (*LINE_NAMES, "entry") * bool(known)
    names = [x for x in data.names if plain_name(x) in likely]
    names.sort(key=lambda name: likely.index(plain_name(name)))
    others = [x for x in data.names if x not in role_columns(data).values()]
    if not names and known:
        names = [
            x for x in others if data.is_factor(x) and _share_known(data.texts(x), known) > 0.9
        ]
    elif not names and has_parents and data.names[0] in others:
        first = data.names[0]
        is_label = data.is_factor(first) or data.counts_rows(first)
        names = [first] * (is_label and len(set(data.texts(first))) == len(data))
    if len(names) > 1 and known:
        shares = [_share_known(data.texts(name), known) for name in names]
        names = [x for x, share in zip(names, shares, strict=True) if share >= max(shares) / 2]
    return names[:1] + [name for name in names[1:] if data.texts(name) != data.texts(names[0])]


def _share_known(texts: list[str], known: Sequence[str]) -> float:
    distinct = set(texts) - {""}
    return len(distinct.intersection(known)) / max(len(distinct), 1)


def row_ids(data: DataTable, name: str, by_family: bool = False) -> np.ndarray:
    """For each row of the table, and blank where missing. `by_family` makes them FAMILY/ID."""
    roles = {"id": data.column(name)}
    if by_family:
        roles["family"] = data.column(role_columns(data)["family"])
    sheet = Sheet(roles["id"].table, roles, [])
    if sheet.families is None:
        return sheet.ids
    return np.where(sheet.ids == "", "", sheet.families + "/" + sheet.ids)


def parent_ids(column: Column) -> np.ndarray:
    """Blank where unknown."""
    which, distinct = column.distinct()
    texts = np.array([*map(plain_integer, distinct.texts)], object)
    texts[column.table.vocabulary.no_value[distinct.cells] | pd.Index(texts).isin(NOBODY)] = ""
    return texts[which]


def table_pedigree(data: DataTable, name: str) -> Families:
    """From the table's own columns of parents, in which an individual may have several rows."""
    names = {role: x for role, x in role_columns(data).items() if role in (*PARENTS, "family")}
    if "family" in names and data.factor(names["family"]).codes.min() < 0:
        del names["family"]
    ids = row_ids(data, name)
    if "family" in names:
        if len(set(in_families := row_ids(data, name, True))) > len(set(ids)):
            ids = in_families
        else:
            del names["family"]
    person, rows = pd.factorize(ids)[0], np.flatnonzero(ids != "")
    if len(rows) > person.max() + (len(rows) == len(ids)):
        rows = _fullest_rows(data, ids, person, [names[role] for role in PARENTS if role in names])
    table = data.column(name).table
    kept = np.append(0, rows + 1)
    table = replace(table, cells=table.cells[kept], row_numbers=table.row_numbers[kept])
    roles = {
        role: Column(table, data.column(column).index, np.arange(1, len(kept)))
        for role, column in (names | {"id": name}).items()
    }
    return read_pedigree(Sheet(table, roles, [], frame=data.frame))


def _fullest_rows(
    data: DataTable, ids: np.ndarray, person: np.ndarray, columns: list[str]
) -> np.ndarray:
    """One for each individual: the first that names most parents."""
    parents = np.array([parent_ids(data.column(name)) for name in columns])
    is_known = (parents != "") & (ids != "")
    order = np.lexsort((-is_known.sum(axis=0), person))
    fullest = order[np.flatnonzero(np.diff(person[order], prepend=-1))]
    problems = Problems(data.name)
    for role, row in np.argwhere(is_known & (parents != parents[:, fullest[person]])).tolist():
        other = fullest[person[row]]
        problems.add(
            "conflicting parents",
            f"{data.place(row)}: the {columns[role]} of {ids[row]!r} is {parents[role, row]!r}, "
            f"but {parents[role, other] or 'unknown'!r} in {data.place(other)}. Give an "
            "individual the same parents in all its records.",
        )
    problems.raise_if_any()
    return fullest[ids[fullest] != ""]


def locate(ids: np.ndarray, known: Sequence[str]) -> np.ndarray:
    """The index of each among the known, or -1. As a number, 7.0 is 7; as text, 007 is not."""
    found = (
        pd.Index(np.array(known, object), dtype=object)
        .get_indexer(pd.Index(ids, dtype=object))
        .copy()
    )
    if len(lost := np.flatnonzero((found < 0) & (ids != ""))):
        plain = {plain_integer(name): index for index, name in enumerate(known)}
        found[lost] = [plain.get(plain_integer(name), -1) for name in ids[lost]]
    return found


def require_found(
    records: Records,
    ids: np.ndarray,
    found: np.ndarray,
    known: Sequence[str],
    lack: str,
    advice: str,
) -> None:
    """`ids` and `found` are by record. `lack` ends the phrase "3 records have no"."""
    if not len(lost := np.flatnonzero(found < 0)):
        return
    strangers, first = pd.unique(ids[lost]), lost[~pd.Index(ids[lost]).duplicated()]
    shown = [f"{ids[record]!r} ({records.place(record)})" for record in first[:_MOST_NAMED]]
    more = f" and {len(strangers) - len(shown):,} more" * (len(strangers) > len(shown))
    loose = {loosely(name): name for name in known}
    if alike := next((name for name in strangers if loosely(name) in loose), None):
        advice = f"It has {loose[loosely(alike)]!r} for {alike!r}: spell them alike in both."
    elif len(lost) == len(found):
        advice = f"None matches, as it starts with {known[0]!r}: check --id. {advice}"
    raise InputError(
        f"{records.data.name} has {counted(len(lost), 'record')} with no {lack}: "
        f"{', '.join(shown)}{more}. {advice}"
    )
