"""LINKAGE and PLINK pedigrees: six fixed columns, then two alleles for each marker."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gamete.core.errors import InputError, Problems
from gamete.formats.columns import Column, read_numbers
from gamete.formats.files import File
from gamete.formats.genotype_alleles import (
    MISSING,
    HeldGenotypes,
    count_minor,
    in_pedigree_order,
    marker_table,
)
from gamete.formats.genotype_files import GenotypeFile
from gamete.formats.pedigree_join import sheet_samples
from gamete.formats.pedigree_sheet import Sheet
from gamete.formats.plink_markers import read_markers
from gamete.formats.plink_text import MISSING_NUMBERS, headerless_table, labelled
from gamete.formats.table import Table
from gamete.report.words import counted

MAX_PED_BYTES = 500_000_000
_LABELS = ("family", "id", "father", "mother", "sex", "phenotype")
_AFTER_MAKEPED = (0, 1, 2, 3, 7, 9)  # it adds three links to relatives, and the proband


def read_ped(file: File, marker_file: File | None) -> tuple[Sheet, GenotypeFile | None]:
    """Also reads a .fam file, which stops after the sixth column."""
    if len(file.content) > MAX_PED_BYTES:
        raise InputError(
            f"{file.name} holds more than the limit of {MAX_PED_BYTES / 1e6:g} MB for a .ped file. "
            "Convert it with plink --make-bed, which is read in blocks."
        )
    table = headerless_table(file, MISSING_NUMBERS)
    width = table.cells.shape[1]
    if width < len(_LABELS) - 1:
        raise InputError(
            f"{file.name} has {counted(width, 'column')}, where LINKAGE and PLINK have "
            "family, ID, father, mother, sex and phenotype. Add them, or a first row of names "
            "such as id, father, mother."
        )
    is_made = marker_file is None and _went_through_makeped(table)
    roles = labelled(table, _LABELS, _AFTER_MAKEPED if is_made else ())
    first = max(column.index for column in roles.values()) + 1
    sixth = roles.pop("phenotype", None)
    sheet = Sheet(table, roles, [], is_linkage=True)
    if sixth:
        add_phenotype(sheet, sixth)
    notes = ["The counted allele is the rarer one; of two as common, the later by name."]
    if marker_file is None:
        markers = marker_table([f"marker{k + 1}" for k in range((width - first) // 2)])
        notes.append(f"{file.name} has no .map file, so its markers are marker1, marker2, ...")
    else:
        markers = read_markers(marker_file, notes, with_alleles=False)
    spare = width - first - 2 * len(markers)
    if marker_file and spare not in (0, 1):
        raise InputError(
            f"{file.name} has {width - first:,} columns of alleles, where the {len(markers):,} "
            f"markers of {marker_file.name} need {2 * len(markers):,}. Use the two files as they "
            "were written together, with a space between alleles."
        )
    if spare:
        sheet.others += labelled(table, ["liability"], [first]).values()
        sheet.notes.append(f"Column {first + 1} is read as the liability class, named liability.")
    if not len(markers):
        return sheet, None
    markers, calls = _read_alleles(table, first + spare, markers, notes)
    sources = (file.source, marker_file.source) if marker_file else (file.source,)
    if not len(markers):
        sheet.notes.append(notes[-1])
        return sheet, None
    return sheet, GenotypeFile(
        sheet_samples(sheet),
        len(markers),
        sources,
        notes,
        lambda _, found: HeldGenotypes(file.name, markers, in_pedigree_order(calls, found)),
    )


def add_phenotype(sheet: Sheet, column: Column) -> None:
    """The sixth column says who is affected, unless it has a value other than 0, 1, 2 and -9."""
    problems = Problems(sheet.name)
    values = read_numbers(sheet.table, column.cells, column.place, problems)
    given = values[~np.isnan(values)]
    if not np.isin(given, (0, 1, 2)).all():
        sheet.others.insert(0, replace(column, label="phenotype"))
        sheet.notes.append(f"The sixth column of {sheet.name} is a trait, named phenotype.")
    elif given.any() or len(problems):  # words are for the reader of affection to judge
        sheet.roles["affected"] = replace(column, label="affected")


def _went_through_makeped(table: Table) -> bool:
    """Then the fifth column names a child of each parent, in place of the sex."""
    if table.cells.shape[1] <= _AFTER_MAKEPED[-1]:
        return False
    rows = table.vocabulary.texts(table.cells[1:, :5]).tolist()
    links = {(row[0], parent, row[1]) for row in rows for parent in row[2:4]}
    claims = {(row[0], row[1], row[4]) for row in rows if row[4] != "0"}
    return bool(claims) and claims <= links


def _read_alleles(
    table: Table, first: int, markers: pd.DataFrame, notes: list[str]
) -> tuple[pd.DataFrame, np.ndarray]:
    """The markers that have at most two alleles, and their calls."""
    vocabulary, cells = table.vocabulary, table.cells[1:, first:]
    distinct = pd.unique(np.concatenate([pd.unique(row) for row in cells]))
    texts = vocabulary.texts(distinct)
    alleles = sorted(set(texts[~vocabulary.no_value[distinct] | (texts == "-")]) - {"0"})
    code = np.zeros(len(vocabulary), np.int32)
    code[distinct] = pd.Index(alleles, dtype=object).get_indexer(texts)
    calls = np.empty((len(markers), len(cells)), np.int8)
    found, halves = [], 0
    is_x = (markers["chr"] == "X").to_numpy()
    for marker in range(len(markers)):
        pairs = code[cells[:, 2 * marker : 2 * marker + 2].T]
        if is_x[marker]:  # LINKAGE lets a male's one allele stand beside a 0
            pairs = np.where(pairs == MISSING, pairs[::-1], pairs)
        halves += int(np.count_nonzero((pairs[0] == MISSING) != (pairs[1] == MISSING)))
        calls[marker], present = count_minor(pairs, alleles)
        found.append(present)
    markers = markers.assign(counted=[own[0] for own in found], other=[own[1] for own in found])
    if halves:
        notes.append(f"Calls with only one allele, read as missing: {halves:,}.")
    many, dropped = np.array([len(own) > 2 for own in found]), (markers["bp"] < 0).to_numpy()
    for skipped, reason in ((dropped, "a negative position"), (many, "more than two alleles")):
        if skipped.any():
            example = markers["name"][skipped].iloc[0]
            notes.append(f"Markers with {reason}, skipped: {skipped.sum():,}, such as {example}.")
    kept = ~(many | dropped)
    return markers[kept].reset_index(drop=True), calls[kept]
