"""Genotypes from PLINK, VCF or a table, packed a block at a time."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gamete.core.errors import InputError, require_range
from gamete.core.sources import Source
from gamete.formats.genotype_table import TableGenotypes
from gamete.formats.pedigree_join import Samples, require_distinct_ids
from gamete.formats.pedigree_sources import open_genotypes
from gamete.formats.table import TableSource, table_name
from gamete.genetics.calls import Genotypes
from gamete.mixed.genomic.filters import filter_markers, tally, without_uncalled
from gamete.mixed.genomic.genotyped import Genotyped, pack

MOST_CALLS = 10**10
_BLOCK_CALLS = 1 << 20
_MOST_HETEROZYGOSITY = 1.15  # over that of random mating
_RECODE = "Write 0, 1 or 2 copies of an allele, and NA where a call is missing."


def read_genotypes(
    source: TableSource,
    *,
    min_frequency: float | None = None,
    min_call_rate: float | None = None,
    notes: list[str],
) -> tuple[Genotyped, tuple[Source, ...]]:
    """Everyone in the file who has calls, at the markers that pass the filters."""
    require_range("--min-frequency", min_frequency or 0, 0, 0.5)
    require_range("--min-call-rate", min_call_rate or 0, 0, 1)
    genotyped, sources = read_unfiltered(source, notes)
    name = table_name(source)
    genotyped = without_uncalled(genotyped, name, notes)
    return filter_markers(genotyped, name, min_frequency, min_call_rate, notes), sources


def read_unfiltered(source: TableSource, notes: list[str]) -> tuple[Genotyped, tuple[Source, ...]]:
    """The whole file. Its markers have no frequency, call rate or variance yet."""
    file, name = open_genotypes(source), table_name(source)
    count = len(file.samples.ids)
    if count * file.markers > MOST_CALLS:
        raise InputError(
            f"{name} has {count:,} individuals by {file.markers:,} markers, past the limit of "
            f"{MOST_CALLS:,} calls. Thin the markers, as with plink --indep-pairwise."
        )
    notes += file.notes
    ids = _distinct_ids(file.samples, notes)
    genotypes = file.attach(None, np.arange(count))
    is_signed = isinstance(genotypes, TableGenotypes) and _find_coding(genotypes)
    genotyped, is_binary = _pack_all(genotypes, ids, file.markers)
    if is_signed:
        _require_signed(genotyped, name)
        notes.append(f"{name} is coded -1, 0, 1, which are read as 0, 1 and 2 copies.")
    elif is_binary and isinstance(genotypes, TableGenotypes):
        genotyped = replace(genotyped, most_copies=1)
    return genotyped, file.sources


def _distinct_ids(samples: Samples, notes: list[str]) -> list[str]:
    ids = samples.ids
    if len(ids) > len(set(ids)) and set(ids) <= {"-1", "0", "1", "2"}:
        raise InputError(
            f"{samples.name} has calls where its IDs should be. Add a column named id, as "
            "genotypes are joined to records by ID and never by order."
        )
    if samples.families is not None and not pd.Index(ids).is_unique:
        ids = samples.families + "/" + ids
        notes.append(f"IDs repeat in {samples.name}, so individuals are named FAMILY/ID.")
    require_distinct_ids(samples, ids)
    return list(ids)


def _find_coding(table: TableGenotypes) -> bool:
    """Whether it is -1, 0, 1; and if so, has the table read that way."""
    numbers = table.numbers()
    fractions = numbers[numbers % 1 != 0]
    if len(fractions) > 2 and np.abs(numbers).max() <= 2:
        raise InputError(
            f"{table.name} has dosages such as {fractions[0]:g}, where whole calls are needed. "
            f"{_RECODE}"
        )
    if {-1, 2} <= set(numbers):
        raise InputError(f"{table.name} has both -1 and 2 among its calls. {_RECODE}")
    table.lowest = -1 if -1 in numbers else 0
    return table.lowest == -1


def _pack_all(genotypes: Genotypes, ids: list[str], markers: int) -> tuple[Genotyped, bool]:
    """With whether every call is a bare 0 or 1."""
    packed = np.empty((markers, -(-len(ids) // 4)), np.uint8)
    tables, done, highest = [], 0, 0
    for block in genotypes.blocks(1 + _BLOCK_CALLS // len(ids)):
        packed[done : done + len(block.calls)] = pack(block.calls)
        done += len(block.calls)
        highest = max(highest, block.calls.max())
        tables.append(block.markers)
    table = pd.concat(tables, ignore_index=True)
    return Genotyped(ids, table, packed), highest < 2 and not (table["other"] != "").any()


def _require_signed(genotyped: Genotyped, name: str) -> None:
    """Among 0 and 1, a -1 that means missing shows as an excess of heterozygotes."""
    none, one, two = tally(genotyped).T
    expected = (2 * none + one) * (2 * two + one) / np.maximum(2 * (none + one + two) - 1, 1)
    if one.sum() > _MOST_HETEROZYGOSITY * expected.sum() and len(genotyped.ids) >= 20:
        raise InputError(
            f"{name} has the codes -1, 0 and 1, with so many 0s that -1 may mean missing rather "
            f"than a homozygote. {_RECODE}"
        )
