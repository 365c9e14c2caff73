"""What the pedigree and the table say of each individual."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from gamete.core.errors import InputError, Problems, suggest
from gamete.formats.data_table import DataTable
from gamete.formats.dates import SERIALS_NOTE, from_serials
from gamete.formats.factors import Factor
from gamete.formats.pedigree_states import read_sexes
from gamete.formats.spellings import names_dates
from gamete.formats.table import ABSENT
from gamete.genetics.pedigree import UNKNOWN
from gamete.mixed.inputs.identities import role_columns
from gamete.mixed.inputs.names import is_birth_year
from gamete.mixed.inputs.population import Population

_YEAR = re.compile(r"(?<![\d.])((?:1[6-9]|2[01])\d\d)(?:[01]\d[0-3]\d)?(?!\d)")


class Attributes:
    """Columns by individual: the pedigree's where it has a value, and otherwise the table's."""

    def __init__(self, data: DataTable, population: Population, notes: list[str]) -> None:
        self._data, self._population, self._notes = data, population, notes
        self._families = population.relations.families
        self.names = [*(self._families.names if self._families else ()), *data.names]

    def find(self, name: str) -> str | None:
        alike = [x for x in self.names if x.casefold() == name.strip().casefold()]
        return name if name in alike else next(iter(alike), None)

    def texts(self, option: str, name: str) -> np.ndarray:
        """Blank where missing."""
        if (found := self.find(name)) is None:
            raise InputError(
                f"{option} names {name!r}, which is no column of the table or the pedigree. "
                f"{suggest(name, self.names)}"
            )
        texts = np.full(len(self._population.ids), "", object)
        if (own := self._data.match(found)) in self._data.names:
            factor = self._data.factor(own)
            texts = _spell(factor, np.append(factor.codes, -1)[self._rows(own, factor)])
        if self._families and found in self._families.names:
            factor = self._families.factor(found)
            given = _spell(factor, self._from_pedigree(factor.codes))
            texts = np.where(given == "", texts, given)
        return texts

    def series(self, option: str, name: str) -> pd.Series:
        """Numbers if all are, with no leading zeros, and otherwise text."""
        codes, texts = pd.factorize(self.texts(option, name))
        distinct = pd.Series(texts, dtype="str").mask(texts == "")
        numbers = pd.to_numeric(distinct, errors="coerce")
        is_numeric = numbers.count() == distinct.count() and not distinct.str.match(r"0\d").any()
        return (numbers if is_numeric else distinct).take(codes).reset_index(drop=True)

    def sexes(self) -> np.ndarray:
        pedigree, sex = self._population.pedigree, np.full(len(self._population.ids), UNKNOWN)
        parents = np.full((2, 1), UNKNOWN)
        if pedigree:
            sex = self._from_pedigree(pedigree.sex)
            if self._population.relations.follows_pedigree:
                parents = np.array([pedigree.father, pedigree.mother])
        if name := role_columns(self._data).get("sex"):
            rows = self._rows(name, self._data.factor(name))
            column = replace(self._data.column(name), rows=np.where(rows < 0, ABSENT, rows + 1))
            # A code that is no sex may still be a level of a fixed effect, so it is no fault.
            given = read_sexes(column, parents, False, str, Problems(""), self._notes)
            if len(differ := np.flatnonzero((sex != given) & (np.minimum(sex, given) != UNKNOWN))):
                self._notes.append(
                    f"Individuals whose {name} in {self._data.name} is not that of their role or "
                    f"row in the pedigree: {len(differ):,}, such as "
                    f"{self._population.ids[differ[0]]!r}. Check for swapped parents."
                )
            sex = np.where(sex == UNKNOWN, given, sex)
        return sex

    def cohorts(self, name: str | None) -> tuple[str, pd.Series | None]:
        """What the genetic trend runs over, and each individual's value of it."""
        if name is not None and (self.find(name) or name.casefold() != "generation"):
            years, values = self._years(name), self.series("--cohort", name)
            if years is None and values.dtype.kind == "f" and not (values % 1).any():
                values = values.astype("Int64")
            return self.find(name) or name, values if years is None else years
        for column in filter(is_birth_year, self.names if name is None else ()):
            if (years := self._years(column)) is not None:
                return column, years
            self._notes.append(f"{column} is not used for the trend: not all are years or dates.")
        if not (pedigree := self._population.pedigree):
            return "", None
        generation = pd.Series(self._from_pedigree(pedigree.generation), dtype="Int64")
        return "generation", generation.mask(generation < 0)

    def _years(self, name: str) -> pd.Series | None:
        """If every value is a year or a date. 0 is a common code for an unknown one."""
        codes, texts = pd.factorize(self.texts("--cohort", name))
        if names_dates(name) and (dates := from_serials(texts.tolist())):
            texts = np.array(dates, object)
            self._notes.append(SERIALS_NOTE.format(name))
        found = [_YEAR.search(text.replace(".", "/", 2 * (text.count(".") == 2))) for text in texts]
        if not any(found) or any(
            t not in ("", "0") and not y for t, y in zip(texts, found, strict=True)
        ):
            return None
        years = pd.array([int(year[1]) if year else None for year in found], dtype="Int64")
        return pd.Series(years.take(codes))

    def _from_pedigree(self, codes: np.ndarray) -> np.ndarray:
        places = self._population.in_pedigree
        return np.append(codes, -1)[np.where(places < len(codes), places, -1)]

    def _rows(self, name: str, factor: Factor) -> np.ndarray:
        """For each individual, a row with its first level of the column, or -1."""
        of_row = self._population.of_row
        rows = np.flatnonzero((of_row >= 0) & (factor.codes >= 0))
        first = np.full(len(self._population.ids), len(factor.levels))
        np.minimum.at(first, of_row[rows], factor.codes[rows])
        is_first = factor.codes[rows] == first[of_row[rows]]
        if not is_first.all():
            example = self._population.ids[of_row[rows[~is_first]].min()]
            self._notes.append(
                f"{name} differs among the records of {example!r}. Where an individual needs one "
                "value, its lowest is used."
            )
        chosen = np.full(len(first), -1)
        chosen[of_row[rows[is_first]]] = rows[is_first]
        return chosen


def _spell(factor: Factor, codes: np.ndarray) -> np.ndarray:
    return np.array([*factor.levels, ""], object)[codes]


def describe_individuals(
    population: Population, sex: np.ndarray, cohort: pd.Series | None
) -> pd.DataFrame:
    count, pedigree, places = len(population.ids), population.pedigree, population.in_pedigree
    columns: dict[str, object] = {
        "id": np.array(population.ids, object),
        "records": np.bincount(population.of_record, minlength=count),
    }
    if pedigree:
        names = np.array([*pedigree.ids, None], object)
        for role, parents in (("sire", pedigree.father), ("dam", pedigree.mother)):
            columns[role] = names[np.append(parents, UNKNOWN)[places]]
    if (sex != UNKNOWN).any():
        columns["sex"] = np.array(["female", "male", None], object)[sex]
    if pedigree:
        columns["inbreeding"] = np.append(population.inbreeding, np.nan)[places]
    if len(population.genotyped):
        columns["genotyped"] = np.bincount(population.genotyped, minlength=count) > 0
    if cohort is not None:
        columns["cohort"] = cohort
    return pd.DataFrame(columns)
