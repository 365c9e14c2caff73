"""The table's rows that have a trait and its covariates, with each trait's fixed effects."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from gamete.core.errors import InputError
from gamete.formats.data_table import DataTable
from gamete.formats.expressions import columns_in, is_factor
from gamete.formats.factors import Factor, doubt_levels, recode
from gamete.formats.formula import Formula
from gamete.formats.model_matrix import describe_missing, evaluate_all
from gamete.mixed.inputs.codes import MISSING_CODES, blank_missing_codes, coded_variables
from gamete.mixed.inputs.fixed import Fixed, build_fixed
from gamete.report.words import counted, listing


class Trait(NamedTuple):
    name: str
    rows: np.ndarray  # of the table
    values: np.ndarray | Factor  # in those rows
    is_ordered: bool  # a factor whose order the user declared
    fixed: Fixed


class Records(NamedTuple):
    data: DataTable
    rows: np.ndarray  # of the table: those with any trait
    traits: list[Trait]

    def having(self, trait: Trait) -> np.ndarray:
        """The indices of its records."""
        return np.searchsorted(self.rows, trait.rows)

    def place(self, record: int, column: str | None = None) -> str:
        return self.data.place(int(self.rows[record]), column)

    def design(self, trait: Trait) -> csr_array:
        """Its fixed effects, with an empty row for each record that lacks it."""
        own, entries = trait.fixed.design, np.zeros(len(self.rows) + 1, np.int32)
        entries[self.having(trait) + 1] = np.diff(own.indptr)
        starts = np.cumsum(entries, dtype=np.int32)
        return csr_array((own.data, own.indices, starts), (len(self.rows), own.shape[1]))

    def require_filled(self, column: str, is_missing: np.ndarray) -> None:
        for record in np.flatnonzero(is_missing).tolist():
            self.data.problems.add(
                f"records with no {column}",
                f"{self.place(record, column)}: the value is missing. Fill it in, or delete the "
                "row.",
            )
        self.data.problems.raise_if_any()


def read_records(formulas: Sequence[Formula], data: DataTable, notes: list[str]) -> Records:
    calls = [call for formula in formulas for call in formula.variables.values()]
    numeric = (x for call in calls if not is_factor(call) for x in columns_in(call))
    blank_missing_codes(data, numeric, [formula.response for formula in formulas], notes)
    traits = [_read_trait(formula, data, notes) for formula in formulas]
    is_used = np.zeros(len(data), bool)
    for trait in traits:
        is_used[trait.rows] = True
    return Records(data, np.flatnonzero(is_used), traits)


def _read_trait(formula: Formula, data: DataTable, notes: list[str]) -> Trait:
    name, variables = formula.response, coded_variables(formula, data, notes)
    rows, missing, found = evaluate_all(variables, data)
    if not len(rows):
        raise InputError(f"{data.name} has no complete row for {name}. {describe_missing(missing)}")
    if lacking := {x: gaps for x, gaps in missing.items() if x not in columns_in(variables[name])}:
        measured = np.ones(len(data), bool)
        for column in columns_in(variables[name]):
            measured &= ~_gaps(data, column)
        if lost := int(measured.sum()) - len(rows):
            causes = [x for x in lacking if (measured & _gaps(data, x)).any()]
            notes.append(
                f"Left out {counted(lost, 'record')} of {name} with a missing value in "
                f"{listing(causes)}."
            )
    values, is_ordered = dict(found), False
    for label, factor in found.items():
        if isinstance(factor, Factor):
            declared, ordered = data.declared_levels(variables[label]["of"][0])
            seen = set(factor.levels)
            if len(order := [level for level in declared if level in seen]) == len(seen):
                values[label] = recode(factor, order)
            is_ordered |= ordered and label == name
            notes += doubt_levels(label, factor)
            notes += [
                f"{label} has {code}, read as a level: NA means missing."
                for code in MISSING_CODES
                if str(code) in factor.levels
            ]
    response = values[name]
    if not isinstance(response, Factor):
        if len(response) > 1:
            raise InputError(f"The trait {name} has several columns. Name one.")
        response = response[0]
    return Trait(name, rows, response, is_ordered, build_fixed(formula, values, len(rows), notes))


def _gaps(data: DataTable, name: str) -> np.ndarray:
    return data.factor(name).codes < 0 if data.is_factor(name) else np.isnan(data.numbers(name))
