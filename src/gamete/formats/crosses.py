"""Reads an experimental cross: cells from a layout, then cells to a checked `Cross`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gamete.core.errors import Problems, choose
from gamete.formats.columns import NOT_GIVEN
from gamete.formats.cross_codes import NOT_AA, NOT_BB
from gamete.formats.cross_genotypes import Genotypes, keep_possible, read_genotypes
from gamete.formats.cross_layouts import CrossCells, find_cells
from gamete.formats.cross_map import read_map
from gamete.formats.cross_sex import (
    FORWARD,
    as_flags,
    read_directions,
    read_sexes,
    require_directions,
    require_sexes,
)
from gamete.formats.cross_traits import read_traits
from gamete.formats.cross_x import settle_calls, settle_directions
from gamete.formats.table import TableSource, read_table, table_name
from gamete.genetics.cross import Chromosome, Cross
from gamete.genetics.designs import AA, BB, DESIGNS, Design


def read_cross(
    source: TableSource,
    phenotypes: TableSource | None = None,
    *,
    map: TableSource | None = None,
    design: str | None = None,
    genotypes: str | Sequence[str] | None = None,
    sex: str | None = None,
) -> Cross:
    """Read a cross in R/qtl's csv, csvr, csvs or csvsr layout, from a file or a DataFrame.

    `phenotypes` is the second table of csvs and csvsr, joined by ID. `design` (bc, f2, ril-self,
    ril-sib or dh) and `genotypes` (the codes for AA, AB, BB, not BB and not AA) are inferred when
    the data leave no doubt; `Cross.notes` says what was. `sex` (female or male) stands for every
    individual's. One `InputError` reports all the problems found.
    """
    stated_design = None if design is None else DESIGNS[choose("--design", design, DESIGNS)]
    stated_sex = None if sex is None else choose("--sex", sex, ("female", "male"))
    subject = table_name(source)
    if phenotypes is not None:
        subject += f" with {table_name(phenotypes)}"
    problems = Problems(subject)
    cells = find_cells(
        read_table(source, problems),
        None if phenotypes is None else read_table(phenotypes, problems),
        problems,
    )
    return _interpret(cells, stated_design, genotypes, stated_sex, problems)


def _interpret(
    cells: CrossCells,
    design: Design | None,
    codes: str | Sequence[str] | None,
    sex: str | None,
    problems: Problems,
) -> Cross:
    notes: list[str] = []
    mapped = read_map(cells.map, problems, notes)
    genotypes = read_genotypes(cells, mapped, design, codes, problems, notes)
    traits = read_traits(cells, problems, notes)
    sexes = read_sexes(cells, sex, problems)
    directions = read_directions(cells, problems)
    design = genotypes.design if genotypes else design
    if design and design.x_needs_sex and any(chromosome.is_x for chromosome in mapped):
        require_sexes(cells, sexes, problems)
    if genotypes is None:
        problems.fail()
    chromosomes = tuple(
        Chromosome(found.name, found.markers, found.positions, calls, found.is_x)
        for found, calls in zip(mapped, genotypes.calls, strict=True)
    )
    _drop_impossible_calls(genotypes.design, chromosomes, notes)
    for x in (chromosome for chromosome in chromosomes if chromosome.is_x):
        directions = _settle_x(cells, genotypes.design, x.calls, sexes, directions, problems, notes)
    problems.raise_if_any()
    if untyped := np.count_nonzero(~np.any([c.calls.any(axis=0) for c in chromosomes], axis=0)):
        notes.append(f"Individuals with no genotype calls, kept: {untyped:,}.")
    male, reverse = as_flags(sexes, "sex", notes), as_flags(directions, "pgm", notes)
    cross = Cross(genotypes.design, genotypes.alleles, chromosomes, traits, male, reverse)
    notes = [_describe_codes(cross, genotypes), *notes, *cells.notes]
    return replace(cross, notes=tuple(notes), sources=cells.sources)


def _drop_impossible_calls(
    design: Design, chromosomes: Sequence[Chromosome], notes: list[str]
) -> None:
    """On every chromosome whose genotypes do not depend on sex."""
    blocks = [c.calls for c in chromosomes if not (c.is_x and design.x_needs_sex)]
    if dropped := sum(keep_possible(calls, sum(design.genotypes)) for calls in blocks):
        kind = "Calls impossible in a backcross" if design.name == "bc" else "Heterozygous calls"
        notes.append(f"{kind}, set to missing: {dropped:,}.")


def _settle_x(
    cells: CrossCells,
    design: Design,
    calls: np.ndarray,
    sexes: np.ndarray,
    directions: np.ndarray,
    problems: Problems,
    notes: list[str],
) -> np.ndarray:
    """Check and recode the X's calls in place, and return the directions that they go with."""
    if design.name == "ril-sib" and (directions != NOT_GIVEN).any():
        require_directions(cells, directions == NOT_GIVEN, problems)
    elif design.name == "bc":
        settle_calls(cells, calls, sexes, np.full_like(directions, FORWARD), problems, notes)
    elif design.name == "f2":
        directions = settle_directions(cells, calls, sexes, directions, problems, notes)
        settle_calls(cells, calls, sexes, directions, problems, notes)
    return directions


def _describe_codes(cross: Cross, genotypes: Genotypes) -> str:
    def name(call: int) -> str:
        excluded = {NOT_AA: AA, NOT_BB: BB}.get(call)
        return f"not {cross.genotype_name(excluded)}" if excluded else cross.genotype_name(call)

    meanings = [
        name(call) if texts == [name(call)] else f"{' or '.join(texts)} = {name(call)}"
        for call, texts in genotypes.spellings.items()
        if texts
    ]
    first, second = cross.alleles
    role = " (the recurrent parent's)" if cross.design.name == "bc" else ""
    return f"Genotype codes: {', '.join(meanings)}. The alleles are {first}{role} and {second}."
