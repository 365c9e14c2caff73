"""Reads an experimental cross: cells from any format, then cells to a checked `Cross`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gamete.core.errors import Problems, choose
from gamete.formats.columns import NOT_GIVEN
from gamete.formats.cross_cells import CrossCells
from gamete.formats.cross_codes import CALL_ORDER, NOT_AA, NOT_BB
from gamete.formats.cross_four_way import CALL_NAMES
from gamete.formats.cross_genotypes import Genotypes, keep_possible, read_genotypes
from gamete.formats.cross_map import MappedChromosome, MarkerMap, find_chromosomes
from gamete.formats.cross_sex import (
    FORWARD,
    as_flags,
    read_directions,
    read_sexes,
    require_directions,
    require_sexes,
)
from gamete.formats.cross_sources import find_cross
from gamete.formats.cross_traits import read_traits
from gamete.formats.cross_x import (
    infer_four_way_sexes,
    number_to_genotype,
    settle_calls,
    settle_directions,
    settle_four_way_calls,
)
from gamete.formats.table import TableSource, table_name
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
    """Read a cross from R/qtl's text layouts, R/qtl2's files, an R object or plain tables.

    `phenotypes` is a table joined by ID, and `map` one joined by marker name. A path may end in
    #NAME, for one sheet, R object or control file of several. `design` (bc, f2, ril-self, ril-sib,
    dh or four-way) and `genotypes` (the codes for AA, AB, BB, not BB and not AA) are inferred when
    the data leave no doubt; `Cross.notes` says what was. `sex` (female or male) stands for every
    individual's. One `InputError` reports all the problems found.
    """
    stated_design = None if design is None else DESIGNS[choose("--design", design, DESIGNS)]
    stated_sex = None if sex is None else choose("--sex", sex, ("female", "male"))
    others = " and ".join(table_name(other) for other in (map, phenotypes) if other is not None)
    problems = Problems(table_name(source) + (f" with {others}" if others else ""))
    found: list[str] = []
    cells = find_cross(source, phenotypes, map, problems, found)
    if stated_design and (own := cells.stated.design) not in (None, stated_design):
        found.append(f"Read as {stated_design.title}, where the file says {own.title}.")
    design_used = stated_design or cells.stated.design
    cross = _interpret(cells, design_used, genotypes, stated_sex, problems)
    return replace(cross, notes=tuple(dict.fromkeys([*cross.notes, *found])))


def _interpret(
    cells: CrossCells,
    design: Design | None,
    codes: str | Sequence[str] | None,
    sex: str | None,
    problems: Problems,
) -> Cross:
    notes: list[str] = []
    mapped = find_chromosomes(cells.map, cells.stated.x_names, problems, notes)
    genotypes = read_genotypes(cells, mapped, design, codes, problems, notes)
    traits, unreadable = read_traits(cells, problems, notes)
    design = genotypes.design if genotypes else design
    needs_sex = bool(design and design.x_needs_sex and any(found.is_x for found in mapped))
    two_parents = design is not None and design.name != "four-way"
    if needs_sex and two_parents and cells.stated.x_by_number and not (sex or cells.column("sex")):
        notes.append("With no column sex, all are taken as female, as in R/qtl. See --sex.")
        sex = "female"
    sexes = read_sexes(cells, sex, problems)
    directions = read_directions(cells, problems)
    if genotypes and needs_sex and not two_parents:
        on_x = [calls for found, calls in zip(mapped, genotypes.calls, strict=True) if found.is_x]
        sexes = infer_four_way_sexes(np.vstack(on_x), sexes, notes)
    if needs_sex:
        require_sexes(cells, sexes, problems)
    if two_parents and cells.map.positions is None:
        problems.add(
            "faults of the map",
            "only a four-way cross takes a map for each sex. Give one set of positions.",
        )
    if genotypes is None:
        problems.fail()
    chromosomes = tuple(
        _chromosome(cells.map, found, calls, genotypes.design)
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
    return replace(
        cross,
        notes=(_describe_codes(cross, genotypes), *notes),
        sources=cells.sources,
        unreadable=unreadable,
        covariates=tuple(name for name in traits if name in cells.stated.covariates),
    )


def _chromosome(
    markers: MarkerMap, found: MappedChromosome, calls: np.ndarray, design: Design
) -> Chromosome:
    own = markers.select(found.entries)
    by_sex = own.female is not None and (design.name == "four-way" or own.positions is None)
    positions = own.female if by_sex else own.positions
    assert positions is not None
    male = own.male if by_sex and not found.is_x and np.any(own.male != positions) else None
    known = own.megabases is not None and not np.isnan(own.megabases).all()
    megabases = own.megabases if known else None
    return Chromosome(found.name, tuple(own.markers), positions, calls, found.is_x, megabases, male)


def _drop_impossible_calls(
    design: Design, chromosomes: Sequence[Chromosome], notes: list[str]
) -> None:
    """On every chromosome whose genotypes do not depend on sex."""
    blocks = [c.calls for c in chromosomes if not (c.is_x and design.x_needs_sex)]
    total = sum(map(np.count_nonzero, blocks))
    if not (dropped := sum(keep_possible(calls, sum(design.genotypes)) for calls in blocks)):
        return
    if design.name == "bc":
        notes.append(f"Calls impossible in a backcross, set to missing: {dropped:,}.")
    else:
        share = f"{100 * dropped / total:.2g}% of the calls"
        notes.append(f"Residual heterozygotes, set to missing: {dropped:,} ({share}).")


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
    elif design.name == "four-way":
        settle_four_way_calls(cells, calls, sexes, problems, notes)
    elif design.x_needs_sex:
        used = directions if design.name == "f2" else np.full_like(directions, FORWARD)
        if cells.stated.x_by_number:
            number_to_genotype(calls, sexes, used)
        if design.name == "f2":
            used = directions = settle_directions(cells, calls, sexes, used, problems, notes)
        settle_calls(cells, calls, sexes, used, problems, notes)
    return directions


def _describe_codes(cross: Cross, genotypes: Genotypes) -> str:
    if cross.design.name == "four-way":
        letters = str.maketrans(dict(zip("ABCD", cross.alleles, strict=True)))
        names = {call: name.translate(letters) for call, name in CALL_NAMES.items()}
        alleles = "The mother is {}{} and the father {}{}".format(*cross.alleles)
    else:
        names = {call: cross.genotype_name(call) for call in CALL_ORDER[:3]}
        names |= {NOT_BB: f"not {names[BB]}", NOT_AA: f"not {names[AA]}"}
        role = " (the recurrent parent's)" if cross.design.name == "bc" else ""
        alleles = f"The alleles are {cross.alleles[0]}{role} and {cross.alleles[1]}"
    meanings = [
        name if texts == [name] else f"{' or '.join(texts)} = {name}"
        for call, name in names.items()
        if (texts := genotypes.spellings.get(call))
    ]
    return f"Genotype codes: {', '.join(meanings)}. {alleles}."
