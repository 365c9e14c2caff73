"""A cross's genotype cells to calls, with the design and codes that explain them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gamete.core.errors import Problems
from gamete.formats.cross_cells import CrossCells, GenotypeCells
from gamete.formats.cross_codes import (
    Coding,
    Doubt,
    listed_coding,
    numbered_coding,
    spelled_coding,
    with_heterozygotes,
)
from gamete.formats.cross_design import check_design, infer_design
from gamete.formats.cross_four_way import check_letters, four_way_coding, shows_four_way
from gamete.formats.cross_map import MappedChromosome
from gamete.genetics.designs import AA, BB, DESIGNS, MISSING, Design
from gamete.report.words import trail_off

_SHOWN_CODES = 6


class Genotypes(NamedTuple):
    """`calls[chromosome][marker, individual]`, and the file's texts for each call."""

    design: Design
    alleles: tuple[str, ...]
    calls: list[np.ndarray]
    spellings: dict[int, list[str]]


def read_genotypes(
    cells: CrossCells,
    chromosomes: list[MappedChromosome],
    design: Design | None,
    listed: str | Sequence[str] | None,
    problems: Problems,
    notes: list[str],
) -> Genotypes | None:
    """None, with a problem added, if the design or the codes are in doubt."""
    found = cells.genotypes
    row_of = {name: row for row, name in enumerate(found.markers)}
    rows = np.array([row_of[name] for name in cells.map.markers])
    tallies = np.zeros((2, len(found.texts)), np.int64)  # on the autosomes, and on X
    for chromosome in chromosomes:
        codes = found.codes[rows[chromosome.entries]].ravel()
        tallies[int(chromosome.is_x)] += np.bincount(codes, minlength=len(found.texts))
    tally = tallies.sum(axis=0)
    counts = _count_texts(tally, found, None)
    try:
        if not counts:
            problems.add("faults of the genotypes", "every genotype is missing. Check the export.")
            return None
        if design is None and shows_four_way(counts, listed):
            design = DESIGNS["four-way"]
            notes.append(f"Design inferred from the genotypes: {design.title}.")
        coding = _find_coding(cells, design, listed, counts)
        counts = _count_texts(tally, found, coding)
        markers = rows[np.concatenate([chromosome.entries for chromosome in chromosomes])]
        _report_unknown_codes(cells, markers, coding, counts, problems)
        calls = _count_calls(_count_texts(tallies[0], found, coding), coding)
        if design is None:
            autosomes = sum(not chromosome.is_x for chromosome in chromosomes)
            design = infer_design(calls, autosomes * len(cells))
            notes.append(f"Design inferred from the genotypes: {design.title}.")
        else:
            check_design(design, calls, notes)
        if len(cells.stated.alleles) == len(design.alleles):
            coding = replace(coding, alleles=cells.stated.alleles)
        if design.name == "bc" and calls[BB] > calls[AA]:
            coding = coding.swapped()
        call_of = np.zeros(len(tally), np.uint8)
        call_of[tally > 0] = [coding.call(text) or MISSING for text in found.texts[tally > 0]]
        blocks = [call_of.take(found.codes[rows[chromosome.entries]]) for chromosome in chromosomes]
        if design.name == "four-way" and listed is None and not cells.stated.design:
            check_letters(blocks)
    except Doubt as doubt:
        shown = trail_off([text for text, _ in counts.most_common()], _SHOWN_CODES, repr)
        problems.add("faults of the genotypes", f"the genotype codes ({shown}) {doubt}")
        return None
    spellings = {int(c): sorted(set(found.texts[call_of == c])) for c in np.unique(call_of) if c}
    return Genotypes(design, coding.alleles, blocks, spellings)


def keep_possible(calls: np.ndarray, possible: np.ndarray | int) -> int:
    """Narrow calls in place to the `possible` genotypes, and count those that allow none."""
    before = np.count_nonzero(calls)
    calls &= possible
    impossible = before - np.count_nonzero(calls)
    calls[calls == possible] = MISSING
    return int(impossible)


def _find_coding(
    cells: CrossCells,
    design: Design | None,
    listed: str | Sequence[str] | None,
    counts: Counter[str],
) -> Coding:
    if design and design.name == "four-way":
        return four_way_coding(listed)
    if listed is not None:
        coding = listed_coding(listed, design)
    elif design and cells.stated.numbers:
        coding = numbered_coding(cells.stated.numbers, design, counts)
    else:
        coding = spelled_coding(counts, design)
    return with_heterozygotes(coding) if design and design.genotypes == (AA, BB) else coding


def _count_texts(tally: np.ndarray, found: GenotypeCells, coding: Coding | None) -> Counter[str]:
    """The texts that are not missing values. A code is never one, however it is spelled."""
    counts: Counter[str] = Counter()
    for code in np.flatnonzero(tally):
        if not found.no_value[code] or (coding and coding.call(found.texts[code])):
            counts[found.texts[code]] += int(tally[code])
    return counts


def _count_calls(counts: Counter[str], coding: Coding) -> Counter[int]:
    calls: Counter[int] = Counter()
    for text, count in counts.items():
        if call := coding.call(text):
            calls[call] += count
    return calls


def _report_unknown_codes(
    cells: CrossCells, markers: np.ndarray, coding: Coding, counts: Counter[str], problems: Problems
) -> None:
    """One problem for each unknown code, at the first marker that has it."""
    unknown = {text for text in counts if coding.call(text) is None}
    if not unknown:
        return
    found = cells.genotypes
    pending = np.array([text in unknown for text in found.texts])
    known = ", ".join(code for code, call in coding.calls.items() if call)
    way_out = "list the codes with --genotypes"
    if cells.stated.design and not cells.stated.x_by_number:
        way_out = "add it to genotypes or na.strings in the control file"
    for marker in markers.tolist():
        rows = np.flatnonzero(pending[found.codes[marker]])
        codes, firsts = np.unique(found.codes[marker, rows], return_index=True)
        pending[codes] = False
        for text, row in zip(found.texts[codes], rows[firsts].tolist(), strict=True):
            who = f", individual {cells.ids[row]}" if cells.ids else ""
            more = f", here and in {counts[text] - 1:,} more" if counts[text] > 1 else ""
            problems.add(
                "unknown genotype codes",
                f"{found.place(row, marker)} (marker {found.markers[marker]}{who}): unknown "
                f"genotype code {text!r}{more}. Use {known} or - for missing, or {way_out}.",
            )
