"""Reads a pedigree in any format, and joins its phenotypes and genotypes to it."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from gamete.core.errors import InputError, Problems
from gamete.formats.columns import Column, find_sentinels, read_plain_numbers
from gamete.formats.factors import Factor
from gamete.formats.genotype_table import doubt_markers, marker_columns
from gamete.formats.pedigree_families import Families
from gamete.formats.pedigree_faults import sound_pedigree
from gamete.formats.pedigree_join import describe_cell, match_samples, sheet_rows, sheet_samples
from gamete.formats.pedigree_links import Fault, Links, link
from gamete.formats.pedigree_sheet import PARENTS, Sheet
from gamete.formats.pedigree_sources import (
    holds_pedigree,
    open_genotypes,
    open_pedigree,
    open_phenotypes,
)
from gamete.formats.pedigree_states import read_affection, read_sexes
from gamete.formats.spellings import plain_name
from gamete.formats.table import ABSENT, TableSource
from gamete.genetics.pedigree import UNKNOWN

__all__ = ["Families", "Fault", "inspect_pedigree", "is_pedigree", "read_pedigree"]

_MOST_TRAITS = 50  # columns searched for numbers that may stand for missing

PedigreeSource = TableSource | Families | Sheet
Joined = list[tuple[Sheet, np.ndarray]]  # each table, with its row for each individual


def read_pedigree(
    source: PedigreeSource,
    *,
    phenotypes: TableSource | list[TableSource] | None = None,
    genotypes: TableSource | None = None,
) -> Families:
    """Read a pedigree from a table, a DataFrame, or LINKAGE, PLINK or MATLAB files.

    `phenotypes` (one table or a list) and `genotypes` (a table, PLINK files or a VCF) are joined
    by ID. Bad input raises InputError, which names the file and the row or individual.
    """
    families, faults = inspect_pedigree(source, phenotypes=phenotypes, genotypes=genotypes)
    problems = Problems(families.name)
    for fault in faults:
        problems.add(fault.kind, fault.message)
    problems.raise_if_any()
    return families


def inspect_pedigree(
    source: PedigreeSource,
    *,
    phenotypes: TableSource | list[TableSource] | None = None,
    genotypes: TableSource | None = None,
) -> tuple[Families, list[Fault]]:
    """As `read_pedigree`, but links that cannot be true are cut, and returned as faults."""
    if isinstance(source, Families):
        if phenotypes is not None or genotypes is not None:
            raise InputError(
                f"{source.name} is already read. Give phenotypes and genotypes to read_pedigree "
                "along with its path."
            )
        return source, []
    sheet, own_genotypes = (source, None) if isinstance(source, Sheet) else open_pedigree(source)
    _require_roles(sheet)
    faults: list[Fault] = []
    notes = list(sheet.notes)
    links = link(sheet, faults, notes)
    joined = [(sheet, links.rows)]
    tables = phenotypes if isinstance(phenotypes, list | tuple) else [phenotypes]
    for further in (open_phenotypes(table) for table in tables if table is not None):
        found = match_samples(links, sheet_samples(further), "phenotypes", notes)
        joined.append((further, sheet_rows(found)))
        notes += further.notes
    sources, calls = [own.table.source for own, _ in joined], None
    if file := own_genotypes if genotypes is None else open_genotypes(genotypes):
        is_own = file is own_genotypes
        found = np.maximum(links.rows - 1, ABSENT)
        if not is_own:
            found = match_samples(links, file.samples, "genotypes", notes)
        calls = file.attach(links, found)
        sources += file.sources
        notes += file.notes
    sex, affected = _read_states(links, joined, notes)
    pedigree = sound_pedigree(links, sex, faults, notes)
    columns = _other_columns(joined, notes)
    notes += _doubt_columns(list(columns.values()), has_genotypes=calls is not None)
    families = Families(
        pedigree,
        tuple(dict.fromkeys(sources)),
        tuple(dict.fromkeys(notes)),
        affected,
        links,
        [own for own, _ in joined],
        columns,
        calls,
        _factors(links, pedigree.sex, affected),
    )
    return families, faults


def is_pedigree(source: PedigreeSource) -> bool:
    """Whether this is for `read_pedigree`, rather than a cross."""
    return isinstance(source, Families | Sheet) or holds_pedigree(source)


def _require_roles(sheet: Sheet) -> None:
    roles = sheet.roles
    has_parents = not roles.keys().isdisjoint(PARENTS)
    if "id" not in roles and has_parents and sheet.others and not sheet.others[0].name:
        roles["id"] = sheet.others.pop(0)  # R's row names, or a DataFrame's index
    if "id" in roles and has_parents:
        return
    if "id" in roles and "family" in roles and plain_name(roles["id"].name) == "member":
        members = sheet.table.vocabulary.numbers(roles["id"].cells)[0]
        if ((members >= 1) & (members % 1 == 0)).all():
            return
    lacking = "the parents" if "id" in roles else "the IDs"
    raise InputError(
        f"{sheet.name} has no column for {lacking}; it starts with "
        f"{', '.join(sheet.table.header[:6])}. A pedigree's first row names the columns id (or "
        "animal), father (or sire) and mother (or dam). Name a LINKAGE file with no header .ped."
        + "".join(f" {note}" for note in sheet.table.sheet_notes)
    )


def _read_states(
    links: Links, joined: Joined, notes: list[str]
) -> tuple[np.ndarray, np.ndarray | None]:
    """Sex as the pedigree gives it, or else the phenotypes; affection the other way round."""
    sex, affected = np.full(len(links.ids), UNKNOWN), None
    for sheet, rows in joined:
        problems = Problems(sheet.name)
        if "sex" in sheet.roles:
            column = replace(sheet.roles["sex"], rows=rows)
            describe = partial(describe_cell, links, sheet, column=column)
            given = read_sexes(column, links.parents, sheet.is_linkage, describe, problems, notes)
            if differ := np.count_nonzero((sex != given) & (sex != UNKNOWN) & (given != UNKNOWN)):
                notes.append(f"Sexes that differ in {sheet.name}, and are not used: {differ:,}.")
            sex = np.where(sex == UNKNOWN, given, sex)
        if "affected" in sheet.roles:
            if affected is not None:
                notes.append(f"Both files say who is affected; {sheet.name} is used.")
            column = replace(sheet.roles["affected"], rows=rows)
            describe = partial(describe_cell, links, sheet, column=column)
            affected = read_affection(column, sheet.is_linkage, describe, problems, notes)
        problems.raise_if_any()
    return sex, affected


def _other_columns(joined: Joined, notes: list[str]) -> dict[str, Column]:
    columns: dict[str, Column] = {}
    for sheet, rows in joined:
        own = {column.name: replace(column, rows=rows) for column in sheet.others if column.name}
        if shared := [name for name in own if name in columns]:
            notes.append(f"Both files have {', '.join(shared[:5])}; {sheet.name} is used.")
        columns |= own
    return columns


def _doubt_columns(columns: list[Column], *, has_genotypes: bool) -> list[str]:
    if not columns:
        return []
    first = columns[:_MOST_TRAITS]
    values = read_plain_numbers(first, len(first[0].rows))[0]
    sentinels = find_sentinels([column.name for column in first], values)
    notes = [note for k, note in sentinels.items() if not marker_columns([first[k]])]
    return notes if has_genotypes else notes + doubt_markers(columns)


def _factors(links: Links, sex: np.ndarray, affected: np.ndarray | None) -> dict[str, Factor]:
    factors = {"sex": Factor(sex, ["female", "male"])}
    if affected is not None:
        factors["affected"] = Factor(np.nan_to_num(affected, nan=-1).astype(int), ["0", "1"])
    if links.families is not None:
        codes, levels = pd.factorize(pd.Series(links.families).replace("", None), sort=True)
        factors["family"] = Factor(codes, levels.tolist())
    return factors
