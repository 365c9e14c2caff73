"""A map from a table of markers, and its match to the markers that were typed."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from gamete.core.errors import Problems
from gamete.formats.columns import Column, read_numbers, table_columns
from gamete.formats.cross_cells import give_up
from gamete.formats.cross_map import LONGEST_CM, MarkerMap, check_marker_names, chromosome_name
from gamete.formats.table import Table
from gamete.report.words import trail_off

# The first role whose pattern is among the words of a column's name.
_ROLES = {
    "female": r"(female|maternal|f) (.* )?(cm|pos|position)|(cm|pos|position) (.* )?(female|f)",
    "male": r"(male|paternal|m) (.* )?(cm|pos|position)|(cm|pos|position) (.* )?(male|m)",
    "cM": r"c ?m|centimorgans?|genetic|gmap|gpos",
    "Mb": r"mbp?|megabases?",
    "kb": r"kbp?",
    "bp": r"bp|base ?pairs?",
    "physical": r"physical|phys|pmap|ppos",
    "position": r"pos|position|location|locn?|distance",
    "chromosome": r"chr|chrom|chromosome|lg|linkage ?group",
    "marker": r"markers?|snps?|locus|name|id|rs|rsid",
}
_PER_MEGABASE = {"Mb": 1, "kb": 1e3, "bp": 1e6}
_GENETIC = {"cM", "female", "position"}
_SHOWN = 5
_HEADER = "Name the columns marker, chr and cM, and any physical positions Mb or bp."


def map_role(name: str) -> str | None:
    """What a column of this name holds in a map."""
    words = " ".join(re.findall(r"[a-z]+|\d+", name[:100].casefold()))
    # A number makes it an individual or a marker, as in CM12, unless it names a genome build.
    for role, pattern in _ROLES.items():
        if re.search(rf"\b(?:{pattern})\b(?! \d)", words):
            return role
    return None


def is_map(table: Table) -> bool:
    """Whether the header, along either side, names chromosomes and positions."""
    return any(_names_a_map(_roles(side)) for side in (table, table.rotated()))


def read_map_tables(
    tables: list[Table], problems: Problems, notes: list[str], unnamed: str = "cM"
) -> MarkerMap:
    """One below the other. `unnamed` is the role of positions whose header names no unit."""
    found = [_find_columns(table, unnamed, problems) for table in tables]
    entries = [(columns, row) for columns in found for row in range(len(columns["marker"].rows))]

    def place(entry: int, role: str) -> str:
        columns, row = entries[entry]
        return columns.get(role, columns["marker"]).place(row)

    def gather(role: str) -> np.ndarray | None:
        parts = [_read_positions(columns, role, problems, notes) for columns in found]
        given = [part for part in parts if part is not None]
        return np.concatenate(given) if len(given) == len(parts) else None

    markers = [name for columns in found for name in columns["marker"].texts]
    check_marker_names(markers, lambda entry, _: place(entry, "marker"), problems)
    labels = [label for columns in found for label in columns["chromosome"].filled_texts]
    return MarkerMap(markers, labels, place, *map(gather, ("cM", "female", "male", "physical")))


def add_physical(markers: MarkerMap, physical: MarkerMap, notes: list[str]) -> MarkerMap:
    """`markers`, with the megabases that another map gives them on the same chromosome."""
    if physical.megabases is None:
        notes.append("The physical map is not used, as it has no column Mb, bp or pos.")
        return markers
    renamed = replace(physical, markers=_in_case_of(physical.markers, markers.markers))
    known = dict(zip(_keys(renamed), physical.megabases, strict=True))
    megabases = np.array([known.get(key, np.nan) for key in _keys(markers)])
    if unknown := np.count_nonzero(np.isnan(megabases)):
        notes.append(f"Markers with no physical position on their chromosome: {unknown:,}.")
    return replace(markers, megabases=megabases)


def align_map(
    markers: MarkerMap, typed: list[str], problems: Problems, notes: list[str]
) -> MarkerMap:
    """The typed markers that have a place on the map, in order along each chromosome."""
    positions = markers.female if markers.positions is None else markers.positions
    if positions is None:
        give_up(
            "the map has physical positions only, and recombination needs genetic ones. "
            "Add a column named cM.",
            problems,
        )
    markers = replace(markers, markers=_in_case_of(markers.markers, typed))
    wanted, listed = set(typed), set(markers.markers)
    entries = [
        entry
        for entry, name in enumerate(markers.markers)
        if name in wanted and markers.labels[entry] and not np.isnan(positions[entry])
    ]
    untyped = {_loosely(name): name for name in listed - wanted}
    for name in (name for name in typed if name not in listed and _loosely(name) in untyped):
        problems.add(
            "markers spelled in two ways",
            f"the marker {name!r} of the genotypes is {untyped[_loosely(name)]!r} in the map. "
            "Spell it alike in both tables.",
        )
    if not entries:
        give_up(f"no typed marker has a chromosome and a position. {_HEADER}", problems)
    placed = {markers.markers[entry] for entry in entries}
    if left := [name for name in typed if name not in placed]:
        shown = trail_off(left, _SHOWN)
        notes.append(f"Markers with no place on the map, left out: {len(left):,} ({shown}).")
    if untyped:
        notes.append(f"Markers of the map with no genotypes, left out: {len(listed - wanted):,}.")
    ranks = _chromosome_ranks([markers.labels[entry] for entry in entries])
    ties = [values[entries] for values in (markers.megabases, markers.male) if values is not None]
    return markers.select(np.array(entries)[np.lexsort([*ties, positions[entries], ranks])])


def _in_case_of(names: list[str], others: list[str]) -> list[str]:
    """Each name as `others` have it, if they differ only in case and have no rivals."""
    rivals = Counter(name.casefold() for name in [*names, *others])
    spelling = {name.casefold(): name for name in others if rivals[name.casefold()] == 2}
    return [spelling.get(name.casefold(), name) for name in names]


def _keys(markers: MarkerMap) -> list[tuple[str, str]]:
    name_of = {label: chromosome_name(label).casefold() for label in set(markers.labels)}
    return [(m, name_of[label]) for m, label in zip(markers.markers, markers.labels, strict=True)]


def _loosely(name: str) -> str:
    """Without what R's make.names and spreadsheets change."""
    return re.sub(r"[\W_]", ".", name.casefold()).removeprefix("x").lstrip("0")


def _chromosome_ranks(labels: list[str]) -> np.ndarray:
    """Numbered chromosomes by number, then the others as they come, then X."""
    name_of = {label: chromosome_name(label) for label in dict.fromkeys(labels)}
    names = list(dict.fromkeys(name_of.values()))
    last = "" if "IX" in names else "X"
    names.sort(key=lambda name: (0, len(name), name) if name.isdigit() else (1, name == last, ""))
    rank_of = {name: rank for rank, name in enumerate(names)}
    return np.array([rank_of[name_of[label]] for label in labels])


def _roles(table: Table) -> dict[str, list[int]]:
    roles: dict[str, list[int]] = {}
    for index, name in enumerate(table.vocabulary.texts(table.cells[0, :20])):
        if role := map_role(name):
            roles.setdefault(role, []).append(index)
    return roles


def _names_a_map(roles: dict[str, list[int]]) -> bool:
    return "chromosome" in roles and bool(roles.keys() & {*_GENETIC, *_PER_MEGABASE, "physical"})


def _find_columns(table: Table, unnamed: str, problems: Problems) -> dict[str, Column]:
    if not _names_a_map(_roles(table)) and _names_a_map(_roles(table.rotated())):
        table = table.rotated()
    roles, rows = _roles(table), np.arange(1, len(table.cells))
    if not _names_a_map(roles):
        roles, rows = _roles_by_order(table, problems)
    if not len(rows):
        give_up(f"the map{table.file_label} has no markers. Check the export.", problems)
    if "marker" not in roles:
        used = {index for indices in roles.values() for index in indices}
        free = [index for index in range(min(used)) if table.cells[0, index]] or [0]
        if free[0] in used:
            give_up(f"the map{table.file_label} has no marker names. {_HEADER}", problems)
        roles["marker"] = free[:1]
    roles["marker"] = [min(roles["marker"], key=lambda i: "marker" not in table.header[i].lower())]
    if len(roles.keys() & {"female", "male"}) == 1:
        give_up(f"the map{table.file_label} has positions for one sex only. {_HEADER}", problems)
    for indices in (indices for indices in roles.values() if len(indices) > 1):
        rivals = " and ".join(repr(table.header[index]) for index in indices)
        give_up(f"the map{table.file_label} has both {rivals}. Keep one of them.", problems)
    every = table_columns(table, rows)
    columns = {role: every[indices[0]] for role, indices in roles.items()}
    if "position" in columns:
        plain = columns.pop("position")
        if "cM" not in columns and "female" not in columns:
            columns.setdefault(unnamed, plain)
        elif (table.vocabulary.numbers(plain.cells)[0] > LONGEST_CM).any():
            columns.setdefault("physical", plain)
    return columns


def _roles_by_order(table: Table, problems: Problems) -> tuple[dict[str, list[int]], np.ndarray]:
    """Marker, chromosome and position, with any header or none; or the four of a PLINK map."""
    height, width = table.cells.shape
    is_number = ~np.isnan(table.vocabulary.numbers(table.cells[0])[0])
    if width == 3:
        swapped = len(np.unique(table.cells[:, 0])) < len(np.unique(table.cells[:, 1]))
        roles = {"marker": [int(swapped)], "chromosome": [int(not swapped)], "position": [2]}
        return roles, np.arange(0 if is_number[2] else 1, height)
    if width != 4 or not is_number[2:].all() or len(np.unique(table.cells[:, 1])) < height:
        give_up(
            f"cannot tell which column of the map{table.file_label} is which. {_HEADER}", problems
        )
    return {"chromosome": [0], "marker": [1], "cM": [2], "bp": [3]}, np.arange(height)


def _read_positions(
    columns: dict[str, Column], role: str, problems: Problems, notes: list[str]
) -> np.ndarray | None:
    """In cM, or for the physical role in Mb."""
    units = [*_PER_MEGABASE, role] if role == "physical" else [role]
    unit = next((unit for unit in units if unit in columns), None)
    if unit is None:
        return None
    column, names = columns[unit], columns["marker"].texts
    values = read_numbers(
        column.table,
        column.cells,
        lambda row: f"{column.place(row)} (marker {names[row]})",
        problems,
    )
    if role != "physical":
        return values
    if unit in ("physical", "Mb") and (values > LONGEST_CM).any():
        notes.append(f"The physical positions{column.table.file_label} were read as base pairs.")
        unit = "bp"
    # Programs write 0 or -1 where they have no base pair.
    values[values < (1 if unit == "bp" else 0)] = np.nan
    return values / _PER_MEGABASE.get(unit, 1)
