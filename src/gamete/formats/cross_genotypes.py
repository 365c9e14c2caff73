"""A cross's genotype cells to calls, with the design and codes that explain them."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gamete.core.errors import Problems
from gamete.formats.cross_codes import CALL_ORDER, Coding, Doubt, listed_coding, spelled_coding
from gamete.formats.cross_design import check_design, infer_design
from gamete.formats.cross_layouts import CrossCells
from gamete.formats.cross_map import MappedChromosome
from gamete.formats.vocabulary import Vocabulary
from gamete.genetics.designs import AA, BB, MISSING, Design

_SHOWN_CODES = 6


class Genotypes(NamedTuple):
    """`calls[chromosome][marker, individual]`, and the file's texts for each call."""

    design: Design
    alleles: tuple[str, str]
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
    vocabulary = cells.genotypes.vocabulary
    tally, autosome_tally = _tally(cells, chromosomes)
    coding = None if listed is None else listed_coding(listed, design)
    counts = _count_texts(tally, vocabulary, coding)
    if not counts:
        problems.add("faults of the genotypes", "every genotype is missing. Check the export.")
        return None
    try:
        coding = coding or spelled_coding(counts, design)
        _report_unknown_codes(cells, chromosomes, coding, counts, problems)
        calls = _count_calls(_count_texts(autosome_tally, vocabulary, coding), coding)
        if design is None:
            autosomes = sum(not chromosome.is_x for chromosome in chromosomes)
            design = infer_design(calls, autosomes * len(cells.genotypes.cells))
            notes.append(f"Design inferred from the genotypes: {design.title}.")
        else:
            check_design(design, calls, notes)
    except Doubt as doubt:
        shown = ", ".join(repr(text) for text, _ in counts.most_common(_SHOWN_CODES))
        more = ", ..." if len(counts) > _SHOWN_CODES else ""
        problems.add("faults of the genotypes", f"the genotype codes ({shown}{more}) {doubt}")
        return None
    if design.name == "bc" and calls[BB] > calls[AA]:
        coding = coding.swapped()
    call_of = np.zeros(len(tally), np.uint8)
    call_of[tally > 0] = [coding.call(text) or MISSING for text in vocabulary.texts[tally > 0]]
    blocks = [call_of.take(_block(cells, chromosome)).T.copy() for chromosome in chromosomes]
    spellings = {call: sorted(vocabulary.texts[call_of == call]) for call in CALL_ORDER}
    return Genotypes(design, coding.alleles, blocks, spellings)


def keep_possible(calls: np.ndarray, possible: np.ndarray | int) -> int:
    """Narrow calls in place to the `possible` genotypes, and count those that allow none."""
    before = np.count_nonzero(calls)
    calls &= possible
    impossible = before - np.count_nonzero(calls)
    calls[calls == possible] = MISSING
    return int(impossible)


def _block(cells: CrossCells, chromosome: MappedChromosome) -> np.ndarray:
    first, last = chromosome.columns[[0, -1]]
    adjacent = last - first + 1 == len(chromosome.columns)
    return cells.genotypes.cells[:, slice(first, last + 1) if adjacent else chromosome.columns]


def _tally(cells: CrossCells, chromosomes: list[MappedChromosome]) -> tuple[np.ndarray, np.ndarray]:
    """How often each text of the vocabulary occurs: everywhere, and on the autosomes."""
    size = len(cells.genotypes.vocabulary.texts)
    on_autosomes, on_x = np.zeros((2, size), np.int64)
    for chromosome in chromosomes:
        tally = on_x if chromosome.is_x else on_autosomes
        tally += np.bincount(_block(cells, chromosome).ravel(), minlength=size)
    return on_autosomes + on_x, on_autosomes


def _count_texts(tally: np.ndarray, vocabulary: Vocabulary, coding: Coding | None) -> Counter[str]:
    """The texts that are not missing values. A code is never one, however it is spelled."""
    return Counter(
        {
            vocabulary.texts[code]: int(tally[code])
            for code in np.flatnonzero(tally)
            if not vocabulary.no_value[code] or (coding and coding.call(vocabulary.texts[code]))
        }
    )


def _count_calls(counts: Counter[str], coding: Coding) -> Counter[int]:
    calls: Counter[int] = Counter()
    for text, count in counts.items():
        if call := coding.call(text):
            calls[call] += count
    return calls


def _report_unknown_codes(
    cells: CrossCells,
    chromosomes: list[MappedChromosome],
    coding: Coding,
    counts: Counter[str],
    problems: Problems,
) -> None:
    """One problem for each unknown code, at the first marker that has it."""
    unknown = {text for text in counts if coding.call(text) is None}
    if not unknown:
        return
    texts = cells.genotypes.vocabulary.texts
    pending = np.array([text in unknown for text in texts])
    known = ", ".join(coding.calls)
    for chromosome in chromosomes:
        block = _block(cells, chromosome).T
        found = pending[block]
        codes, firsts = np.unique(block[found], return_index=True)
        pending[codes] = False
        for text, (marker, row) in zip(texts[codes], np.argwhere(found)[firsts], strict=True):
            who = f", individual {cells.ids[row]}" if cells.ids else ""
            more = f", here and in {counts[text] - 1:,} more" if counts[text] > 1 else ""
            problems.add(
                "unknown genotype codes",
                f"{cells.genotypes.place(row, chromosome.columns[marker])} (marker "
                f"{chromosome.markers[marker]}{who}): unknown genotype code {text!r}{more}. "
                f"Use {known} or - for missing, or list the codes with --genotypes.",
            )
