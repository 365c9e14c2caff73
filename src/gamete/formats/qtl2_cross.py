"""Finds a cross's cells in the files that an R/qtl2 control file names."""

import posixpath
from dataclasses import replace

from gamete.core.errors import InputError, Problems, suggest
from gamete.formats.bundles import Bundle
from gamete.formats.columns import Column, plain_integer
from gamete.formats.cross_cells import CrossCells, Stated, give_up, r_design
from gamete.formats.cross_join import joined_columns
from gamete.formats.cross_sex import DIRECTIONS, FEMALE, MALE
from gamete.formats.cross_tables import table_cells
from gamete.formats.delimited import Dialect
from gamete.formats.files import File
from gamete.formats.map_tables import add_physical, read_map_tables
from gamete.formats.qtl2_control import Control
from gamete.formats.table import Table, parse_tables

_TABLES = ("geno", "gmap", "pmap", "pheno", "covar", "phenocovar", "founder_geno")
_KEYS = {*_TABLES, *(f"{key}_transposed" for key in _TABLES), "crosstype", "genotypes", "alleles"}
_KEYS |= {"sex", "cross_info", "x_chr", "sep", "na.strings", "comment.char"}
_KEYS |= {"description", "comments"}
_SEX_INITIALS = {"f": FEMALE, "m": MALE}


def qtl2_cells(
    file: File, bundle: Bundle, folder: str, problems: Problems, notes: list[str]
) -> CrossCells:
    """`file` is the control file, and `folder` its place within `bundle`."""
    control = Control(file, problems)
    for key in (key for key in control.settings if key not in _KEYS):
        notes.append(f"{key!r} in {control.name} is not used. {suggest(key, sorted(_KEYS))}")
    if not (crosstype := control.text("crosstype")):
        give_up(f"{control.name} gives no crosstype. Add one, such as crosstype: f2.", problems)
    design = r_design(crosstype, problems)
    sex = _origin(control, "sex")
    direction = _origin(control, "cross_info") if design.name in ("f2", "ril-sib") else {}
    stated = Stated(
        design=design,
        numbers=_genotype_numbers(control),
        alleles=_alleles(control),
        x_names=tuple(control.texts("x_chr")),
        sexes=_states(control, "sex", sex),
        directions=_states(control, "cross_info", direction),
    )

    names = {key: control.texts(key) for key in ("geno", "gmap", "pmap", "pheno", "covar")}
    for key, origin in (("sex", sex), ("cross_info", direction)):
        names[key] = [origin["file"]] if "file" in origin else []
    for key, what in (("geno", "genotypes"), ("gmap", "marker positions in cM")):
        if not names[key]:
            control.fault(key, f"is missing. Name the file of {what} there.")
    tables = _read_tables(control, names, bundle, folder, problems, notes)

    markers = read_map_tables(tables["gmap"], problems, notes, unnamed="cM")
    if tables["pmap"]:
        physical = read_map_tables(tables["pmap"], problems, notes, unnamed="physical")
        markers = add_physical(markers, physical, notes)
    cells = table_cells(tables["geno"], markers, problems, notes, only_markers=True)
    found = {
        key: [
            c
            for t in tables[key]
            for c in joined_columns(cells, t, problems, notes, role, ids_first=True)
        ]
        for key, role in (
            ("pheno", "phenotypes"),
            ("covar", "covariates"),
            ("sex", "sexes"),
            ("cross_info", "cross directions"),
        )
    }
    special = {
        label: column
        for label, key, origin in (("sex", "sex", sex), ("pgm", "cross_info", direction))
        if (column := _named_column(control, key, origin, found[key], found["covar"]))
    }
    taken = {"id", *special}
    traits = [column for column in found["pheno"] if column.name.casefold() not in taken]
    trait_names = {column.name for column in traits}
    covariates = []
    for column in found["covar"]:
        if column.name in trait_names:
            notes.append(f"{column.name} is in both pheno and covar; that of pheno is used.")
        elif column.name.casefold() not in taken:
            covariates.append(column)
    sources = [table.source for group in tables.values() for table in group]
    return replace(
        cells,
        columns=[*traits, *covariates, *(replace(c, label=label) for label, c in special.items())],
        sources=tuple(dict.fromkeys([file.source, *sources])),
        stated=stated._replace(
            covariates=frozenset(column.name for column in covariates),
            factors=frozenset(column.name for column in covariates if column in special.values()),
        ),
    )


def _read_tables(
    control: Control,
    names: dict[str, list[str]],
    bundle: Bundle,
    folder: str,
    problems: Problems,
    notes: list[str],
) -> dict[str, list[Table]]:
    """Stops, with every file's fault, unless all can be read."""
    separator = control.text("sep").replace("\\t", "\t")
    if len(separator) > 1 or not separator.isascii() or separator in ('"', "\n", "\r"):
        control.fault("sep", "must be one character, such as a comma.")
        separator = ""
    missing = tuple(control.texts("na.strings"))
    dialect = Dialect(separator, control.text("comment.char") or "#", missing)
    turned = {key: control.switch(f"{key}_transposed") for key in names}
    tables: dict[str, list[Table]] = {key: [] for key in names}
    for key, members in names.items():
        for member in dict.fromkeys(members):
            try:
                file = bundle.read(posixpath.join(folder, member))
                table = parse_tables(file, faults := Problems(file.name), dialect)[0]
                faults.raise_if_any()
            except InputError as error:
                problems.add("unreadable files", f"{key} in {control.name}: {error}")
            else:
                notes += table.notes
                table = replace(table, file_label=f" of {file.name}")
                tables[key].append(table.rotated() if turned[key] else table)
    problems.raise_if_any()
    return tables


def _genotype_numbers(control: Control) -> dict[str, int]:
    numbers = {code: plain_integer(value) for code, value in control.pairs("genotypes").items()}
    if wrong := [code for code, number in numbers.items() if number not in tuple("12345")]:
        control.fault("genotypes", f"must give each code a number from 1 to 5; see {wrong[0]!r}.")
        return {}
    return {code: int(number) for code, number in numbers.items()}


def _alleles(control: Control) -> tuple[str, ...]:
    alleles = control.texts("alleles")
    if alleles and not len(alleles) == len(set(filter(None, alleles))) == 2:
        control.fault("alleles", "must list two different names, such as [A, B].")
    return tuple(alleles)


def _origin(control: Control, key: str) -> dict[str, str]:
    """The `file` or `covar` column that holds a setting, and the meanings of its codes."""
    if not isinstance(control.settings.get(key), dict):
        return {"file": name} if (name := control.text(key)) else {}
    origin = control.pairs(key)
    if origin and not origin.keys() & {"file", "covar"}:
        control.fault(key, "must name a column, as covar: NAME, or a file, as file: NAME.")
    return origin


def _states(control: Control, key: str, origin: dict[str, str]) -> dict[str, int]:
    states = {}
    for code, meaning in origin.items():
        if code in ("file", "covar"):
            continue
        if key == "sex":
            state, choices = _SEX_INITIALS.get(meaning[:1].casefold()), "female or male"
        else:
            state, choices = DIRECTIONS.get(plain_integer(meaning)), "0 or 1"
        if state is None:
            control.fault(key, f"gives {code!r} the meaning {meaning!r}. Write {choices}.")
        else:
            states[code] = state
    return states


def _named_column(
    control: Control, key: str, origin: dict[str, str], own: list[Column], covariates: list[Column]
) -> Column | None:
    if "covar" not in origin:
        return own[0] if own else None
    name, names = origin["covar"], [column.name for column in covariates]
    alike = [column for column in covariates if column.name.casefold() == name.casefold()]
    if not alike:
        control.fault(key, f"names the column {name!r}, which covar lacks. {suggest(name, names)}")
    return max(alike, key=lambda column: column.name == name, default=None)
