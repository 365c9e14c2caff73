"""The files of BLUPF90 and ASReml, which have no header: pedigrees, and strings of SNP calls."""

import io
import re

import numpy as np

from gamete.core.errors import Problems
from gamete.formats.files import File
from gamete.formats.genotype_alleles import MISSING, HeldGenotypes, in_pedigree_order, marker_table
from gamete.formats.genotype_files import GenotypeFile
from gamete.formats.lone_column import is_value
from gamete.formats.pedigree_join import Samples
from gamete.formats.pedigree_links import NOBODY
from gamete.formats.pedigree_sheet import Sheet, find_roles
from gamete.formats.plink_text import labelled
from gamete.formats.table import Table

_ROLES = ("id", "father", "mother")
_SNP_ROW = re.compile(rb"\s*[^\s,;]+[ \t]+[0-9]{4,}[ \t]*(?:[\r\n]|\Z)")
_NOT_A_CALL = -2
_CALLS = np.full(256, _NOT_A_CALL, np.int8)
_CALLS[list(b"0125")] = 0, 1, 2, MISSING


def is_bare_pedigree(table: Table) -> bool:
    """Whether three columns hold an individual and its parents, from the first row on."""
    # A first row that was taken for a title may be a founder's.
    if table.cells.shape[1] != len(_ROLES) or table.notes or find_roles(table.header):
        return False
    texts = table.vocabulary.texts(table.cells)
    known = {*texts[:, 0], *NOBODY}
    below, unknown = set(texts[1:].ravel()), table.vocabulary.no_value[table.cells[0]]
    return not known.isdisjoint(texts[:, 1:].ravel()) and all(
        unknown[k] or is_value(texts[0, k]) or texts[0, k] in known or texts[0, k] in below
        for k in (1, 2)
    )


def bare_pedigree(table: Table) -> Sheet:
    table = table.under_blank_header()
    note = f"{table.source.name} has no header, and is read as animal, sire, dam."
    return Sheet(table, labelled(table, _ROLES), [], [note])


def is_snp_file(file: File) -> bool:
    """Its content must be UTF-8, as for `open_snp_file`."""
    return bool(_SNP_ROW.match(file.content))


def open_snp_file(file: File) -> GenotypeFile:
    """Each line has an ID, then one digit for each marker: 0, 1 or 2 copies, or 5 for no call."""
    problems, ids, rows = Problems(file.name), [], []
    for number, line in enumerate(io.BytesIO(file.content), 1):
        if not (cells := line.split()):
            continue
        ids.append(cells[0].decode())
        rows.append(_CALLS[np.frombuffer(cells[-1], np.uint8)])
        if len(cells) != 2 or len(rows[-1]) != len(rows[0]):
            problems.add(
                "lines of another length",
                f"line {number:,} is not an ID and {len(rows[0]):,} calls, as the first is. "
                "Give a digit for every marker, with 5 for no call.",
            )
        elif rows[-1].min() == _NOT_A_CALL:
            marker = rows[-1].argmin()
            problems.add(
                "cells that are not genotypes",
                f"line {number:,} (individual {ids[-1]!r}) has {chr(cells[1][marker])!r} at marker "
                f"{marker + 1:,}. Write 0, 1 or 2, and 5 for no call.",
            )
    problems.raise_if_any()
    calls = np.array(rows).T
    markers = marker_table([f"marker{k + 1}" for k in range(len(calls))])
    return GenotypeFile(
        Samples(file.name, np.array(ids, object)),
        len(markers),
        (file.source,),
        [f"{file.name} is read as BLUPF90's SNP file, in which 5 is a missing call."],
        lambda _, found: HeldGenotypes(file.name, markers, in_pedigree_order(calls, found)),
    )
