"""Decides which table, or which sheet of a workbook, holds which part of a cross."""

from dataclasses import replace

from gamete.core.errors import Problems
from gamete.formats.cross_cells import CrossCells, give_up
from gamete.formats.cross_join import is_id_name, is_text, join, matching_ids
from gamete.formats.cross_layouts import first_column, has_layout, layout_cells
from gamete.formats.cross_map import MarkerMap
from gamete.formats.cross_tables import shared_markers, table_cells
from gamete.formats.cross_traits import RESERVED
from gamete.formats.map_tables import add_physical, align_map, is_map, read_map_tables
from gamete.formats.table import Table

_NAME_THE_SHEETS = (
    "Name the sheets, as in book.xlsx#geno --map book.xlsx#map --phenotypes book.xlsx#pheno."
)


def find_in_tables(
    sheets: list[Table],
    phenotypes: list[Table],
    maps: list[Table],
    problems: Problems,
    notes: list[str],
) -> CrossCells:
    """Each list has the sheets of one input. The first stands in for those not given."""
    own_maps = [sheet for sheet in sheets if is_map(sheet)]
    crosses = [sheet for sheet in sheets if has_layout(sheet)]
    if crosses or not (maps or own_maps):
        if not crosses and len(sheets) > 1:
            give_up(
                f"none of the sheets {_titles(sheets)} is laid out as a cross, or as a map with "
                f"columns marker, chr and cM. {_NAME_THE_SHEETS}",
                problems,
            )
        table = _only(crosses or sheets, "a cross", problems, notes)
        spare = [sheet for sheet in sheets if sheet is not table and sheet not in own_maps]
        first = first_column(table) if spare else None
        keyed = first and any(_lists(list(first.texts), first.name, sheet) for sheet in spare)
        cells = layout_cells(table, problems, notes, keyed=bool(phenotypes or keyed))
        cells = add_map(cells, maps, problems, notes)
        if any(column.name.casefold() not in RESERVED for column in cells.columns):
            spare = []  # the cross is whole
    else:
        map_table, markers = _read_map(maps or own_maps, problems, notes)
        rest = [sheet for sheet in sheets if sheet is not map_table]
        typed = [sheet for sheet in rest if shared_markers(sheet, markers)]
        typed = [sheet for sheet in typed if sheet not in own_maps] or (typed if maps else [])
        if not typed and (maps and len(sheets) > 1):
            give_up(f"none of the sheets {_titles(sheets)} names the map's markers.", problems)
        # Markers in rows may have their map beside them.
        table = _only(typed or (sheets if maps else [map_table]), "genotypes", problems, notes)
        cells = table_cells([table], markers, problems, notes)
        cells = replace(cells, sources=tuple(dict.fromkeys([table.source, map_table.source])))
        spare = [sheet for sheet in rest if sheet is not table and sheet not in own_maps]
    if phenotypes:
        return add_phenotypes(cells, phenotypes, problems, notes)
    return _join_sheets(cells, spare, problems, notes)


def add_map(
    cells: CrossCells, maps: list[Table], problems: Problems, notes: list[str]
) -> CrossCells:
    """For a cross that has a map: a genetic one replaces it, and a physical one adds to it."""
    if not maps:
        return cells
    table, markers = _read_map(maps, problems, notes)
    if markers.positions is None and markers.female is None:
        markers = add_physical(cells.map, markers, notes)
    else:
        notes.append(f"The map of {table.source.name} replaces the cross's own.")
        markers = align_map(markers, cells.genotypes.markers, problems, notes)
    sources = tuple(dict.fromkeys([*cells.sources, table.source]))
    return replace(cells, map=markers, sources=sources)


def add_phenotypes(
    cells: CrossCells, sheets: list[Table], problems: Problems, notes: list[str]
) -> CrossCells:
    if len(sheets) == 1:
        notes += sheets[0].notes
        return join(cells, sheets[0], problems, notes)
    joined = _join_sheets(cells, sheets, problems, notes)
    if sheets and joined is cells:
        give_up(f"none of the sheets {_titles(sheets)} lists the IDs. {_NAME_THE_SHEETS}", problems)
    return joined


def _join_sheets(
    cells: CrossCells, sheets: list[Table], problems: Problems, notes: list[str]
) -> CrossCells:
    for sheet in (sheet for sheet in sheets if not shared_markers(sheet, cells.map)):
        if cells.ids and _lists(cells.ids, cells.id_name, sheet):
            _note_use(sheet, "phenotypes", notes)
            cells = join(cells, sheet, problems, notes)
        else:
            notes.append(f"The sheet {sheet.sheet!r} is not used: it has no column of these IDs.")
    return cells


def _lists(ids: list[str], id_name: str, sheet: Table) -> bool:
    """Whether a sheet is about these individuals. Any column of small numbers shares some."""
    key = matching_ids(ids, id_name, sheet)
    if key is None or 2 * len(set(ids).intersection(key.texts)) < min(len(ids), len(key.rows)):
        return False
    return key.name.casefold() in (id_name.casefold(), "") or is_id_name(key.name) or is_text(key)


def _read_map(sheets: list[Table], problems: Problems, notes: list[str]) -> tuple[Table, MarkerMap]:
    """The one genetic map, with the positions of the one physical map if that is apart."""
    if len(sheets) > 1 and not (sheets := [sheet for sheet in sheets if is_map(sheet)]):
        give_up(f"no sheet has the columns marker, chr and cM. {_NAME_THE_SHEETS}", problems)
    maps = {sheet: read_map_tables([sheet], problems, notes) for sheet in sheets}
    physical = [s for s, found in maps.items() if found.positions is None and found.female is None]
    genetic = [sheet for sheet in sheets if sheet not in physical]
    table = _only(genetic or physical, "a map", problems, notes)
    if genetic and physical:
        other = _only(physical, "a physical map", problems, notes)
        return table, add_physical(maps[table], maps[other], notes)
    return table, maps[table]


def _only(sheets: list[Table], role: str, problems: Problems, notes: list[str]) -> Table:
    if len(sheets) > 1:
        give_up(f"the sheets {_titles(sheets)} each hold {role}. {_NAME_THE_SHEETS}", problems)
    _note_use(sheets[0], role, notes)
    return sheets[0]


def _note_use(table: Table, role: str, notes: list[str]) -> None:
    if table.sheet is not None:
        notes.append(f"Read the sheet {table.sheet!r} of {table.source.name} as {role}.")
    notes += table.notes


def _titles(sheets: list[Table]) -> str:
    return ", ".join(repr(sheet.sheet) for sheet in sheets[:12])
