"""Tells the formats of pedigrees, phenotypes and genotypes apart, and opens each."""

import os
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from gamete.core.errors import InputError, Problems
from gamete.formats.blupf90 import bare_pedigree, is_bare_pedigree, is_snp_file, open_snp_file
from gamete.formats.bundles import ZIP_SIGNATURE
from gamete.formats.delimited import Dialect, decode
from gamete.formats.files import File, open_file, read_file
from gamete.formats.genotype_files import GenotypeFile, table_file
from gamete.formats.lone_column import is_value
from gamete.formats.pedigree_join import sheet_samples
from gamete.formats.pedigree_mat import read_mat
from gamete.formats.pedigree_sheet import PARENTS, Sheet, as_sheet, find_roles, read_frame
from gamete.formats.plink_bed import open_bed_file
from gamete.formats.plink_ped import add_phenotype, read_ped
from gamete.formats.plink_text import MISSING_NUMBERS, headerless_table, labelled, numbered
from gamete.formats.sheets import is_workbook
from gamete.formats.spellings import plain_name
from gamete.formats.table import (
    Table,
    TableSource,
    main_table,
    parse_tables,
    read_tables,
    table_name,
)
from gamete.formats.vcf import open_vcf_file
from gamete.report.words import trail_off

_BINARY, _TEXT, _VCF = (".bed", ".bim", ".fam"), (".ped", ".pre", ".map"), (".vcf", ".bcf")
_PACKED = (".gz", ".bgz", ".bz2", ".xz")
_RAW_HEADER = ["fid", "iid", "pat", "mat", "sex", "phenotype"]
_TOP_BYTES, _TOP_ROWS = 200_000, 30

Opened = tuple[Sheet, GenotypeFile | None]


def open_pedigree(source: TableSource) -> Opened:
    """The pedigree, and the genotypes that come with it in PLINK's formats."""
    if isinstance(source, pd.DataFrame):
        return _split_raw(_open_frame(source))
    path, kind = _locate(source)
    if kind in _VCF:
        raise InputError(
            f"{path.name} holds genotypes but no pedigree. Give a table or .fam file of the "
            f"families, with --genotypes {path.name}."
        )
    if kind == ".mat":
        return read_mat(read_file(path)), None
    if kind in _BINARY:
        return _open_binary(path, kind)
    return _open_text(_read(_companion(path, ".ped") if kind == ".map" else path), path, kind)


def _open_text(file: File, path: Path, kind: str) -> Opened:
    top = _top(file)
    if _is_ped(top, kind):
        marker_path = path if kind == ".map" else _sibling(path, ".map")
        return read_ped(file, read_file(marker_path) if marker_path else None)
    table, problems = _parse(file, top)
    if is_bare_pedigree(table):
        problems.raise_if_any()
        return bare_pedigree(table), None
    return _split_raw(as_sheet(table, problems))


def open_phenotypes(source: TableSource) -> Sheet:
    if isinstance(source, pd.DataFrame) or _locate(source)[1] in (*_BINARY, *_TEXT, ".raw"):
        return open_pedigree(source)[0]
    file = _read(source)
    top = _top(file)
    first = top[0] if top else []
    values = [is_value(cell) or cell == "NA" for cell in first[2:] or first[1:]]
    if "id" in find_roles(first) or not (values and all(values)):
        return as_sheet(*_parse(file, top))
    table = headerless_table(file, MISSING_NUMBERS)
    roles = labelled(table, ["family", "id"][len(first) == 2 :])
    others = numbered(table, "phenotype", len(roles))
    names = trail_off([*roles, *(column.name for column in others)], len(roles) + 3)
    return Sheet(table, roles, others, [f"{file.name} has no header, and is read as {names}."])


def open_genotypes(source: TableSource) -> GenotypeFile:
    path, kind = (None, "") if isinstance(source, pd.DataFrame) else _locate(source)
    if path and kind in _VCF:
        return open_vcf_file(path)
    if path is None or kind in (*_BINARY, *_TEXT, ".mat"):
        sheet, file = open_pedigree(source)
    elif is_snp_file(text := _read(path)):
        return open_snp_file(text)
    else:
        sheet, file = _open_text(text, path, kind)
    if file is not None:
        return file
    if sheet.is_linkage:
        raise InputError(
            f"{sheet.name} has no genotypes with two alleles. Give a .bed file with its .bim and "
            ".fam, a .ped file with markers, a VCF or a table."
        )
    sheet_samples(sheet)
    return table_file(sheet, sheet.others)._replace(notes=sheet.notes)


def holds_pedigree(source: TableSource) -> bool:
    """By the file's name and first rows. A file that cannot be read does not."""
    with suppress(InputError):
        if isinstance(source, pd.DataFrame):
            top = _texts(read_tables(source.head(_TOP_ROWS), Problems(""))[0])
        else:
            path, kind = _locate(source)
            if kind in (*_BINARY, *_VCF, ".ped", ".pre", ".raw", ".mat"):
                return True
            if kind == ".map":
                return _sibling(path, ".ped") is not None
            if _is_ped(top := _top(_read(path)), kind):
                return True
            is_narrow = top and sum(map(bool, top[0])) <= 3  # a wide frame is slow to build
            if is_narrow and is_bare_pedigree(read_tables(pd.DataFrame(top), Problems(""))[0]):
                return True
        roles = find_roles(top[0]) if top else {}
        # A cross may name sires and dams too, but its second row has only chromosomes.
        if len(top) > 1 and not any(top[1][index] for index in roles.values()):
            return False
        has_members = "family" in roles and "member" in map(plain_name, top[0])
        return has_members or not roles.keys().isdisjoint(PARENTS)
    return False


def _locate(source: str | os.PathLike[str]) -> tuple[Path, str]:
    """The path, completed if it is the prefix of PLINK's files, and its suffix in lower case."""
    table_name(source)  # refuses what is not a path
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path's own raises on ~nobody)
    if not _is_file(path):
        whole = (Path(f"{path}{suffix}") for suffix in (".bed", ".ped", ".fam"))
        path = next(filter(_is_file, whole), path)
    return path, _unpacked(path).suffix.casefold()


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (never raises)


def _unpacked(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.casefold() in _PACKED else path


def _sibling(path: Path, suffix: str) -> Path | None:
    names = (suffix, suffix.upper(), f"{suffix}.gz")
    return next(filter(_is_file, map(_unpacked(path).with_suffix, names)), None)


def _companion(path: Path, suffix: str) -> Path:
    if not _is_file(path):
        read_file(path)  # says why not
    found = path if _unpacked(path).suffix.casefold() == suffix else _sibling(path, suffix)
    if found is None:
        needed = _unpacked(path).with_suffix(suffix).name
        raise InputError(f"{path.name} needs {needed} beside it. Copy PLINK's files together.")
    return found


def _open_binary(path: Path, kind: str) -> Opened:
    file = _read(_companion(path, ".fam"))
    top = _top(file)
    is_ped = _is_ped(top, kind)
    sheet = (read_ped(file, None) if is_ped else _split_raw(as_sheet(*_parse(file, top))))[0]
    if kind == ".fam" and not _sibling(path, ".bed"):
        return sheet, None
    return sheet, open_bed_file(_companion(path, ".bed"), _companion(path, ".bim"), sheet)


def _read(address: str | os.PathLike[str]) -> File:
    """With text as UTF-8."""
    file = open_file(address)
    return file if _is_spreadsheet(file) else file._replace(content=decode(file.content, file.name))


def _is_spreadsheet(file: File) -> bool:
    return file.content.startswith(ZIP_SIGNATURE) or is_workbook(file.content)


def _top(file: File) -> list[list[str]]:
    """The first rows' cells, or none if they make no table."""
    if len(file.content) > _TOP_BYTES and not _is_spreadsheet(file):
        end = file.content.rfind(b"\n", 0, _TOP_BYTES) + 1
        file = file._replace(content=file.content[: end or _TOP_BYTES])
    try:
        return _texts(main_table(parse_tables(file, Problems(file.name))))
    except InputError:  # such as tabs between columns and spaces between alleles
        lines = file.content.decode(errors="replace").splitlines()[:_TOP_ROWS]
        rows = [line.split() for line in lines if line.strip()]
        return [row for row in rows if len(row) == len(rows[0])]


def _texts(table: Table) -> list[list[str]]:
    return table.vocabulary.texts(table.cells[:_TOP_ROWS]).tolist()


def _is_ped(top: list[list[str]], kind: str) -> bool:
    """Whether there is no header, and the name or the columns are LINKAGE's."""
    if kind == ".ped" and top and len(top[0]) == 3:  # as ASReml's are named
        return False
    if kind in (*_BINARY, *_TEXT):
        roles = find_roles(top[0]) if top else {}
        is_header = "id" in roles and not any(map(str.isdecimal, top[0]))
        return not is_header or (top[0][0].startswith("#") and kind != ".fam")
    return (
        bool(top)
        and all(len(row) >= 6 and row[4] in ("0", "1", "2") and all(row[:4]) for row in top)
        and any(row[2:4] == ["0", "0"] for row in top)
    )


def _is_plink(header: list[str]) -> bool:
    return [plain_name(name) for name in header[:2]] == _RAW_HEADER[:2] or header[:1] == ["#IID"]


def _open_frame(frame: pd.DataFrame) -> Sheet:
    is_plink = _is_plink([str(name) for name in frame.columns[:2]])
    return read_frame(frame.replace(-9, np.nan) if is_plink else frame)


def _parse(file: File, top: list[list[str]]) -> tuple[Table, Problems]:
    problems = Problems(file.name)
    dialect = Dialect(missing=MISSING_NUMBERS if top and _is_plink(top[0]) else ())
    return main_table(parse_tables(file, problems, dialect)), problems


def _split_raw(sheet: Sheet) -> Opened:
    """A table that starts with the six names of PLINK's .raw has PLINK's codes."""
    if [plain_name(name) for name in sheet.table.header[:6]] != _RAW_HEADER:
        return sheet, None
    sixth, *rest = sheet.others
    is_raw = bool(rest) and all("_" in column.name for column in rest)
    sheet.is_linkage, sheet.others = True, [] if is_raw else rest
    if "affected" in sheet.roles:
        sheet.others.insert(0, sheet.roles.pop("affected"))
    add_phenotype(sheet, sixth)
    return sheet, table_file(sheet, rest, is_raw=True) if is_raw else None
