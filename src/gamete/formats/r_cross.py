"""Finds a cross's cells in an R/qtl object, from an .RData or .rds file."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from gamete.core.errors import Problems, suggest
from gamete.formats.columns import Column, read_ids, table_columns
from gamete.formats.cross_cells import CrossCells, GenotypeCells, Stated, give_up, r_design
from gamete.formats.cross_map import MarkerMap, check_marker_names
from gamete.formats.cross_sex import FEMALE, MALE
from gamete.formats.files import File
from gamete.formats.r_objects import RValue, read_objects
from gamete.formats.sheets import frame_cells
from gamete.formats.table import Table
from gamete.formats.vocabulary import Vocabulary
from gamete.genetics.designs import DESIGNS, Design

_PLAIN_SCHEMES = {(1, 0): "bc", (0, 2): "f2"}  # generations of backcrossing, and the F number
_NUMBERS = {str(number): number for number in range(1, 6)}
_REPAIR = "In R, summary(cross) says what is wrong."


def r_cells(file: File, problems: Problems, notes: list[str]) -> CrossCells:
    cross = _choose_cross(file, problems, notes)
    design = _design(cross, problems)
    chromosomes = cross["geno"].items
    genotypes, labels = _read_genotypes(chromosomes, problems)
    columns, factors = _read_phenotypes(cross, file, genotypes.codes.shape[1], problems, notes)
    key = next((column for column in columns if column.name.casefold() == "id"), None)
    alleles = cross.attribute("alleles").strings
    cells = CrossCells(
        map=_read_map(chromosomes, genotypes.markers, labels, problems),
        genotypes=genotypes,
        ids=None if key is None else read_ids(key, problems),
        columns=[column for column in columns if column is not key],
        sources=(file.source,),
    )
    stated = Stated(
        design=design,
        numbers=_NUMBERS,
        alleles=tuple(alleles) if len(set(filter(None, alleles))) == len(alleles) else (),
        x_names=tuple(name for name, found in chromosomes if {"X", "x"} & {*found.classes}),
        x_by_number=True,
        sexes=_sex_levels(cells.column("sex")),
        directions=_direction_levels(cross["pheno"]),
        factors=factors,
    )
    return replace(cells, stated=stated)


def _choose_cross(file: File, problems: Problems, notes: list[str]) -> RValue:
    objects = read_objects(file)
    crosses = dict(_crosses(objects))
    if not crosses:
        if any("cross2" in value.classes for value in objects.values()):
            give_up("this holds an R/qtl2 object. Give its control file or zip instead.", problems)
        held = f" among its objects ({', '.join(list(objects)[:12])})" if any(objects) else ""
        give_up(f"there is no R/qtl cross{held}. Save the result of read.cross.", problems)
    if file.part is not None and file.part not in crosses:
        give_up(f"there is no cross {file.part!r}. {suggest(file.part, crosses)}", problems)
    if file.part is None and len(crosses) > 1:
        give_up(
            f"there are several crosses: {', '.join(list(crosses)[:12])}. Name one, as in "
            f"{file.name}#{next(iter(crosses))}.",
            problems,
        )
    name = next(iter(crosses)) if file.part is None else file.part
    if len(objects) > 1:
        notes.append(f"Read the cross {name!r} of {file.name}.")
    return crosses[name]


def _crosses(objects: dict[str, RValue]) -> Iterator[tuple[str, RValue]]:
    """Those at the top, and those in a list, such as all.a for all$a."""
    for name, value in objects.items():
        if "cross" in value.classes:
            yield name, value
            continue
        for number, (key, item) in enumerate(value.items, 1):
            if "cross" in item.classes:
                yield f"{name}.{key or number}".removeprefix("."), item


def _design(cross: RValue, problems: Problems) -> Design:
    crosstype = next((name for name in cross.classes if name != "cross"), "")
    if crosstype == "4way":
        return DESIGNS["four-way"]
    if crosstype == "bcsft":
        scheme = tuple(cross.attribute("scheme").numbers.tolist()[:2])
        crosstype = _PLAIN_SCHEMES.get(
            scheme,
            "BC{:g}F{:g}".format(
                *scheme,
                0,
            ),
        )
    return r_design(crosstype, problems)


def _read_genotypes(
    chromosomes: list[tuple[str, RValue]], problems: Problems
) -> tuple[GenotypeCells, list[str]]:
    """With each marker's chromosome."""
    code_of: dict[str, int] = {}
    blocks, markers, labels = [], [], []
    for name, chromosome in chromosomes:
        data = chromosome["data"]
        numbers, names = data.numbers, data.names_along(1)
        names = names or chromosome["map"].attribute("names").strings
        if (
            not name
            or not len(numbers)
            or data.shape != (len(numbers) / max(len(names), 1), len(names))
        ):
            give_up(f"chromosome {name!r} has no matrix of named markers. {_REPAIR}", problems)
        codes, found = pd.factorize(np.nan_to_num(numbers))
        lookup = [code_of.setdefault(f"{n:.15g}" if n else "", len(code_of)) for n in found]
        blocks.append(
            np.array(lookup, np.min_scalar_type(len(code_of)))[codes].reshape(len(names), -1)
        )
        markers += names
        labels += [name] * len(names)
    if len({block.shape[1] for block in blocks}) != 1:
        give_up(f"the chromosomes are missing, or differ in their individuals. {_REPAIR}", problems)
    check_marker_names(markers, lambda marker, _: f"chromosome {labels[marker]}", problems)
    texts = np.array(list(code_of), object)
    cells = GenotypeCells(
        markers, texts, texts == "", np.vstack(blocks), lambda row, _: f"row {row + 1}"
    )
    return cells, labels


def _read_map(
    chromosomes: list[tuple[str, RValue]], markers: list[str], labels: list[str], problems: Problems
) -> MarkerMap:
    """A map is a vector, or a matrix with a row for each sex."""
    blocks = []
    for name, chromosome in chromosomes:
        found, count = chromosome["map"], chromosome["data"].shape[1]
        names = found.attribute("names").strings or found.names_along(1)
        rows = 2 if found.shape == (2, count) else 1
        typed = chromosome["data"].names_along(1)
        if len(found.numbers) != rows * count or (names and typed and names != typed):
            give_up(f"the map of chromosome {name} does not match its markers. {_REPAIR}", problems)
        blocks.append(np.broadcast_to(found.numbers.reshape(count, rows), (count, 2)))
    female, male = np.vstack(blocks).T.copy()

    def place(entry: int, _: str) -> str:
        return f"the map of chromosome {labels[entry]}"

    if np.array_equal(female, male, equal_nan=True):
        return MarkerMap(markers, labels, place, female)
    return MarkerMap(markers, labels, place, None, female, male)


def _read_phenotypes(
    cross: RValue, file: File, size: int, problems: Problems, notes: list[str]
) -> tuple[list[Column], frozenset[str]]:
    """The columns, with an id from any row names, and the names of the factors."""
    pheno = cross["pheno"]
    found: list[tuple[str, np.ndarray | list[str]]] = []
    factors = set()
    for name, column in pheno.items:
        values = column.strings or column.numbers
        if (len(column.shape) > 1 and column.shape[1] != 1) or not len(values):
            notes.append(f"The phenotype {name} is a matrix or a list, and is left out.")
        elif len(values) != size:
            give_up(
                f"{name} has {len(values):,} values for {size:,} individuals. {_REPAIR}", problems
            )
        else:
            found.append((name, values))
            factors |= {name} if "factor" in column.classes else set()
    if pheno.shape[:1] == (size,) and len(pheno.numbers) == size * len(pheno.names_along(1)):
        found = list(zip(pheno.names_along(1), pheno.numbers.reshape(-1, size), strict=True))
    row_names = pheno.attribute("row.names").strings or pheno.names_along(0)
    if len(row_names) == size and not any(name.casefold() == "id" for name, _ in found):
        found.append(("id", row_names))
    frame = pd.DataFrame(dict(enumerate(values for _, values in found)), pd.RangeIndex(size))
    cells, words, bulk = frame_cells(frame, [name for name, _ in found])
    numbers = np.arange(size + 1), np.arange(len(found)) + 1
    table = Table(file.source, Vocabulary(words, bulk), cells, *numbers, file_label=" of pheno")
    return table_columns(table), frozenset(factors)


def _sex_levels(column: Column | None) -> dict[str, int]:
    """R/qtl goes by the initial, if one word starts with f and another with m."""
    words = sorted(set() if column is None else set(column.filled_texts) - {""}, key=str.casefold)
    initials = [word[0].casefold() for word in words]
    return dict(zip(words, (FEMALE, MALE), strict=True)) if initials == ["f", "m"] else {}


def _direction_levels(pheno: RValue) -> dict[str, int]:
    """R/qtl takes a factor's first level as 0, which would misread levels named 1 and 0."""
    column = next((value for name, value in pheno.items if name.casefold() == "pgm"), RValue())
    levels = column.attribute("levels").strings
    named = len(levels) <= 2 and not {"0", "1"} >= {*levels}
    return {level: state for state, level in enumerate(levels)} if named else {}
