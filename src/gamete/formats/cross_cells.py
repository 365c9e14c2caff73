"""A cross as every format hands it over: found, but not yet interpreted."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import NamedTuple, NoReturn

import numpy as np

from gamete.core.errors import Problems
from gamete.core.sources import Source
from gamete.formats.columns import Column
from gamete.formats.cross_map import MarkerMap, check_marker_names
from gamete.formats.table import Table
from gamete.genetics.designs import DESIGNS, Design

_R_DESIGNS = {"bc": "bc", "f2": "f2", "riself": "ril-self", "risib": "ril-sib"}
_R_DESIGNS |= {"dh": "dh", "haploid": "dh"}
_NONE: Mapping[str, int] = MappingProxyType({})


class Stated(NamedTuple):
    """What a control file or an R object says, where a table leaves it to be inferred."""

    design: Design | None = None
    numbers: Mapping[str, int] = _NONE  # each genotype code's number in R/qtl
    alleles: tuple[str, ...] = ()
    x_names: tuple[str, ...] | None = None
    x_by_number: bool = False  # 1 and 2 on X are the two genotypes that an individual can have
    sexes: Mapping[str, int] = _NONE
    directions: Mapping[str, int] = _NONE
    factors: frozenset[str] = frozenset()
    covariates: frozenset[str] = frozenset()


class GenotypeCells(NamedTuple):
    """`codes[marker, individual]` index `texts` and `no_value`."""

    markers: list[str]
    texts: np.ndarray
    no_value: np.ndarray
    codes: np.ndarray
    place: Callable[[int, int | None], str]  # of an individual, or of its call at a marker


@dataclass(frozen=True, eq=False)
class CrossCells:
    """`columns` hold the traits, sex and direction, in the order of the genotypes' individuals.

    Every marker of `map` is among the genotypes. `ids` is None when the file has none.
    """

    map: MarkerMap
    genotypes: GenotypeCells
    ids: list[str] | None
    columns: list[Column]
    sources: tuple[Source, ...]
    id_name: str = "id"
    stated: Stated = field(default_factory=Stated)

    def __len__(self) -> int:
        return self.genotypes.codes.shape[1]

    def column(self, name: str) -> Column | None:
        """The column with this lower-case name, in any case."""
        return next((column for column in self.columns if column.name.casefold() == name), None)

    def describe(self, individual: int, column: Column | None = None) -> str:
        """The place of an individual, or of its cell in `column`."""
        place = column.place(individual) if column else self.genotypes.place(individual, None)
        details = [] if column is None else [column.name]
        details += [f"individual {self.ids[individual]}"] if self.ids else []
        return f"{place} ({', '.join(details)})" if details else place


def gather_genotypes(
    tables: Sequence[tuple[Table, np.ndarray, np.ndarray]], problems: Problems
) -> GenotypeCells:
    """Side by side. Each table comes with the individuals' rows and its markers' columns."""
    code_of: dict[tuple[str, bool], int] = {}
    blocks, markers = [], []
    for table, rows, columns in tables:
        vocabulary, cells = table.vocabulary, table.block(rows, columns)
        used = np.zeros(len(vocabulary), bool)
        used[cells] = True
        found = np.flatnonzero(used)
        keys = zip(vocabulary.texts(found), vocabulary.no_value[found].tolist(), strict=True)
        codes = [code_of.setdefault(key, len(code_of)) for key in keys]
        lookup = np.zeros(len(used), np.min_scalar_type(len(code_of)))
        lookup[found] = codes
        blocks.append(lookup[cells].T)
        markers += list(vocabulary.texts(table.cells[0, columns]))
    owners = np.repeat(np.arange(len(tables)), [len(block) for block in blocks])
    places = np.concatenate([columns for _, _, columns in tables])

    def place(individual: int, marker: int | None) -> str:
        if marker is None:
            table, rows, _ = max(tables, key=lambda found: found[1][individual] > 0)
            return table.place(rows[individual])
        table, rows, _ = tables[owners[marker]]
        return table.place(rows[individual], places[marker])

    def name_place(marker: int, whole: bool) -> str:
        return tables[owners[marker]][0].place(None if whole else 0, places[marker])

    check_marker_names(markers, name_place, problems)
    texts = np.array([text for text, _ in code_of], object)
    no_value = np.array([blank for _, blank in code_of], bool)
    return GenotypeCells(markers, texts, no_value, np.ascontiguousarray(np.vstack(blocks)), place)


def r_design(crosstype: str, problems: Problems) -> Design:
    """The design that R/qtl and R/qtl2 call by this name."""
    name = crosstype.strip().casefold()
    if name not in _R_DESIGNS:
        give_up(
            f"the cross type {crosstype!r} is not supported: gamete has no model for multi-parent "
            f"populations or advanced generations. It reads {', '.join(_R_DESIGNS)}, and R/qtl's "
            "4way.",
            problems,
        )
    return DESIGNS[_R_DESIGNS[name]]


def give_up(message: str, problems: Problems) -> NoReturn:
    problems.add("faults of layout", message)
    problems.fail()
