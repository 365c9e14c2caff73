"""A pedigree with whatever else its files say of each individual."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from gamete.core.errors import InputError, Problems, suggest
from gamete.core.sources import Source
from gamete.formats.columns import Column, is_mostly_numbers, read_numbers
from gamete.formats.factors import Factor, column_factor
from gamete.formats.genotype_alleles import MOST_SUGGESTED_FROM
from gamete.formats.genotype_table import TableGenotypes, doubt_markers, marker_columns
from gamete.formats.pedigree_join import describe_cell
from gamete.formats.pedigree_links import Links
from gamete.formats.pedigree_sheet import PARENTS, Sheet
from gamete.formats.spellings import match_name
from gamete.formats.table import ABSENT
from gamete.genetics.calls import Genotypes
from gamete.genetics.pedigree import Pedigree


@dataclass(frozen=True, eq=False, repr=False)
class Families:
    """Every array is in the pedigree's order: the file's rows, then the parents who have none.

    `affected` is 1, 0 or NaN, or None if no file says. Besides `names`, the methods that take a
    column's name know sex (female, male; as a number, 1 for male), affected and family.
    """

    pedigree: Pedigree
    sources: tuple[Source, ...]
    notes: tuple[str, ...]
    affected: np.ndarray | None
    _links: Links
    _sheets: list[Sheet]
    _columns: dict[str, Column]
    _genotypes: Genotypes | None
    _states: dict[str, Factor]

    def __len__(self) -> int:
        return len(self.pedigree)

    def __repr__(self) -> str:
        return f"<Families: {len(self):,} individuals from {self.name}>"

    @property
    def name(self) -> str:
        return self._links.sheet.name

    @property
    def names(self) -> list[str]:
        """The traits, covariates and markers of the tables."""
        return list(self._columns)

    @property
    def id_name(self) -> str:
        """The header of the IDs."""
        return self._links.sheet.roles["id"].name

    @property
    def is_nuclear_layout(self) -> bool:
        """Whether members are numbered in each family, as in X, Y and O, with no parents named."""
        return self._links.sheet.roles.keys().isdisjoint(PARENTS)

    @cached_property
    def has_row(self) -> np.ndarray:
        return self._links.rows != ABSENT

    @cached_property
    def family_labels(self) -> np.ndarray:
        """As the file has them, or else 1, 2, ... for each set of relatives."""
        if self._links.families is None:
            return (self.pedigree.family + 1).astype(str).astype(object)
        return self._links.families

    def match(self, name: str) -> str:
        """The column that this spells, in any letter case if that leaves no doubt."""
        if name in self._columns:
            return name
        known = [*self._columns, *self._states]
        if (found := match_name(name.strip(), known)) is not None:
            return found
        files = " with ".join(sheet.name for sheet in self._sheets)
        advice = suggest(name, known[:MOST_SUGGESTED_FROM])
        raise InputError(f"{files} has no column {name!r}. {advice}")

    def is_factor(self, name: str) -> bool:
        """If most cells are text, or a DataFrame declares the column categorical."""
        if (column := self._columns.get(name := self.match(name))) is None:
            return name != "affected"
        frame = self._sheet(column).frame
        dtype = None if frame is None else frame.dtypes.get(name)
        return isinstance(dtype, pd.CategoricalDtype) or not is_mostly_numbers(column)

    def numbers(self, name: str) -> np.ndarray:
        """NaN where missing."""
        if (column := self._columns.get(name := self.match(name))) is None:
            codes = self._states[name].codes
            return np.where(codes < 0, np.nan, codes)
        problems = Problems(column.table.source.name)
        values = read_numbers(
            column.table, column.cells, lambda entry: self._cell(entry, column), problems
        )
        problems.raise_if_any()
        return values

    def factor(self, name: str) -> Factor:
        name = self.match(name)
        return column_factor(self._columns[name]) if name in self._columns else self._states[name]

    def texts(self, name: str) -> list[str]:
        """The cells as they are spelled, and blank where missing."""
        if (name := self.match(name)) in self._columns:
            return self._columns[name].filled_texts.tolist()
        codes, levels = self._states[name]
        return np.array([*levels, ""], object)[codes].tolist()

    def to_frame(self) -> pd.DataFrame:
        """The IDs and every column that is not a parent, as text."""
        names = [name for name in (*self._states, *self._columns) if name != "id"]
        return pd.DataFrame({"id": self.pedigree.ids} | {x: self.texts(x) for x in names})

    def place(self, individual: int) -> str:
        """Such as "row 4 of trios.csv"."""
        return f"{self._links.place(individual)} of {self.name}"

    def find(self, id: str) -> int:
        """The family may be left out of FAMILY/ID where that leaves no doubt."""
        name, ids = str(id).strip(), self.pedigree.ids
        if name in self.pedigree.index:
            return self.pedigree.index[name]
        alike = np.flatnonzero(self._links.own_ids == name).tolist()
        if len(alike) == 1:
            return alike[0]
        if alike:
            raise InputError(
                f"{self.name} has {name!r} in {len(alike):,} families. Name the family too, as "
                f"in {ids[alike[0]]!r}."
            )
        advice = suggest(name, ids[:MOST_SUGGESTED_FROM])
        raise InputError(f"{self.name} has no individual {name!r}. {advice}")

    def genotypes(self, exclude: Collection[str] = ()) -> Genotypes | None:
        """Those of the genotype file, or else the columns of calls other than `exclude`."""
        if self._genotypes is not None:
            return self._genotypes
        unwanted = {name.casefold() for name in exclude}
        markers = [column for column in self._markers if column.name.casefold() not in unwanted]
        taken = set(markers)
        others = [column for column in self._columns.values() if column not in taken]
        return TableGenotypes(self.name, markers, self._cell, others) if markers else None

    def doubt_markers(self) -> list[str]:
        """A sentence on columns that a few cells keep from being markers."""
        return doubt_markers(list(self._columns.values()))

    @cached_property
    def _markers(self) -> list[Column]:
        return marker_columns(list(self._columns.values()))

    def _sheet(self, column: Column) -> Sheet:
        return next(sheet for sheet in self._sheets if sheet.table is column.table)

    def _cell(self, individual: int, column: Column) -> str:
        return describe_cell(self._links, self._sheet(column), individual, column)
