"""Tells the kinds of input apart, and finds the cross in each."""

import os
import posixpath
from dataclasses import replace
from pathlib import Path

import pandas as pd

from gamete.core.errors import InputError, Problems
from gamete.formats.bundles import ZIP_SIGNATURE, Archive, Bundle, Folder
from gamete.formats.cross_cells import CrossCells
from gamete.formats.cross_sheets import add_map, add_phenotypes, find_in_tables
from gamete.formats.files import File, open_file
from gamete.formats.qtl2_control import SUFFIXES
from gamete.formats.qtl2_cross import qtl2_cells
from gamete.formats.r_cross import r_cells
from gamete.formats.r_objects import is_r_data
from gamete.formats.sheets import is_workbook
from gamete.formats.table import Table, TableSource, parse_tables, read_tables


def find_cross(
    source: TableSource,
    phenotypes: TableSource | None,
    marker_map: TableSource | None,
    problems: Problems,
    notes: list[str],
) -> CrossCells:
    found = _open(source, problems, notes)
    traits = [] if phenotypes is None else read_tables(phenotypes, problems)
    maps = [] if marker_map is None else read_tables(marker_map, problems)
    if not isinstance(found, CrossCells):
        return find_in_tables(found, traits, maps, problems, notes)
    return add_phenotypes(add_map(found, maps, problems, notes), traits, problems, notes)


def _open(source: TableSource, problems: Problems, notes: list[str]) -> CrossCells | list[Table]:
    if isinstance(source, pd.DataFrame):
        return read_tables(source, problems)
    path = Path(os.path.expanduser(source))  # noqa: PTH111
    if os.path.isdir(path):  # noqa: PTH112 (never raises)
        return _open_bundle(Folder(path), None, problems, notes)
    file = open_file(path)
    if file.name.casefold().endswith(SUFFIXES):
        return qtl2_cells(file, Folder(path.parent), "", problems, notes)
    if not file.content.startswith(ZIP_SIGNATURE) or is_workbook(file.content):
        return _open_single(file, problems, notes)
    archive = Archive(file)
    members = archive.members()
    member = file.part or (members[0] if len(members) == 1 else None)
    if member and not member.casefold().endswith(SUFFIXES):
        return _open_single(archive.read(member)._replace(source=file.source), problems, notes)
    return replace(_open_bundle(archive, member, problems, notes), sources=(file.source,))


def _open_single(file: File, problems: Problems, notes: list[str]) -> CrossCells | list[Table]:
    return (
        r_cells(file, problems, notes) if is_r_data(file.content) else parse_tables(file, problems)
    )


def _open_bundle(
    bundle: Bundle, member: str | None, problems: Problems, notes: list[str]
) -> CrossCells:
    member = member or _control_file(bundle)
    return qtl2_cells(bundle.read(member), bundle, posixpath.dirname(member), problems, notes)


def _control_file(bundle: Bundle) -> str:
    """The only one. Of a YAML and a JSON file with one name, the first, as in R/qtl2."""
    members = bundle.members()
    found = [name for suffix in SUFFIXES for name in members if name.casefold().endswith(suffix)]
    if len(found) > 1:
        found = [name for name in found if b"crosstype" in bundle.read(name).content]
    if len({posixpath.splitext(name)[0] for name in found}) == 1:
        return found[0]
    way = f"as {bundle.name}#NAME" if isinstance(bundle, Archive) else "by its own path"
    if found:
        raise InputError(
            f"There are several control files in {bundle.name}: {', '.join(found[:10])}. "
            f"Give one of them {way}."
        )
    raise InputError(
        f"There is no R/qtl2 control file (.yaml or .json) in {bundle.name}. Add one, or give "
        f"the cross file {way}."
    )
