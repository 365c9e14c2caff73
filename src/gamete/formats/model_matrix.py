"""The columns of a formula's terms, and the recipe that makes the same columns from new rows."""

import copy
import itertools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gamete.core.errors import InputError, suggest
from gamete.formats.columns import repeats
from gamete.formats.data_table import DataTable
from gamete.formats.expressions import FACTOR, Expression, columns_in, evaluate, is_factor
from gamete.formats.factors import Factor, doubt_levels, recode, respell
from gamete.formats.formula import Formula, Term, term_name

INTERCEPT = "Intercept"
MOST_CELLS = 250_000_000

Part = tuple[str, int]  # a variable's label, and one of its levels or columns
Values = Mapping[str, np.ndarray | Factor]  # by label; numbers are [column, row]


class Coding(NamedTuple):
    """In JSON's types. What neither of these lists is a column of the table as it stands."""

    variables: dict[str, Expression]
    products: dict[str, list[Part]]

    def parts(self, name: str) -> list[Part]:
        return self.products.get(name, [(name, 0)])


class ModelMatrix(NamedTuple):
    response: np.ndarray
    columns: np.ndarray  # [column, row], term by term, without the intercept
    names: list[str]
    widths: list[int]  # by term: 0 for a factor of one level
    coding: Coding
    rows: np.ndarray  # those of the table that have every value
    missing: dict[str, int]  # the count in each column that lacks some
    doubts: list[str]  # on the levels of factors


def build_matrix(formula: Formula, terms: Sequence[Term], data: DataTable) -> ModelMatrix:
    """A factor's first level is the reference, wherever `terms` has the term without it."""
    variables = typed_variables(formula, data)
    if is_factor(variables[formula.response]):
        raise InputError(
            f"{data.name}: the response {formula.response!r} is not a column of numbers. "
            "Recode it, or name another."
        )
    rows, missing, values = evaluate_all(variables, data)
    if not len(rows):
        raise InputError(f"{data.name} has no complete row. {describe_missing(missing)}")
    response = values[formula.response]
    if isinstance(response, Factor) or len(response) > 1:
        raise InputError(f"The response {formula.response} has several columns. Name one.")

    known = {frozenset(term) for term in [(), *terms]}
    choices = [[_parts(x, values, frozenset(term) - {x} in known) for x in term] for term in terms]
    widths = [math.prod(map(len, parts)) for parts in choices]
    if sum(widths) * len(rows) > MOST_CELLS:
        widest = term_name(terms[int(np.argmax(widths))])
        raise InputError(
            f"{len(rows):,} rows by {sum(widths):,} columns is past the limit of {MOST_CELLS:,} "
            f"cells. Use fewer rows or terms; the widest term is {widest}, with {max(widths):,}."
        )
    products = [list(parts) for options in choices for parts in itertools.product(*options)]
    names = [":".join(part_name(part, values) for part in parts) for parts in products]
    require_distinct([INTERCEPT, *names])
    require_distinct([term_name(term) for term in terms])
    coding = Coding(
        {label: call for label, call in variables.items() if not isinstance(call, str)},
        {name: parts for name, parts in zip(names, products, strict=True) if parts != [(name, 0)]},
    )
    columns = _multiply(products, values, len(rows))
    factors = {label: found for label, found in values.items() if isinstance(found, Factor)}
    doubts = [doubt for label, factor in factors.items() for doubt in doubt_levels(label, factor)]
    return ModelMatrix(response[0], columns, names, widths, coding, rows, missing, doubts)


def typed_variables(formula: Formula, data: DataTable) -> dict[str, Expression]:
    """A copy, in which a column of text is a call that makes a factor."""
    variables = copy.deepcopy(formula.variables)
    for label, expression in variables.items():
        if isinstance(expression, str) and data.is_factor(label):
            variables[label] = {"call": FACTOR, "of": [label]}
    return variables


def code_rows(
    coding: Coding, names: Sequence[str], data: DataTable
) -> tuple[np.ndarray, np.ndarray]:
    """The named columns [column, row] for new data, and which of its rows are complete."""
    products = [coding.parts(name) for name in names]
    variables = {x: coding.variables.get(x, x) for parts in products for x, _ in parts}
    for expression in variables.values():
        for name in columns_in(expression):
            data.require(data.match(name), "The model needs it.")
    rows, _, values = evaluate_all(variables, data)
    return _multiply(products, values, len(rows)), rows


def describe_missing(missing: Mapping[str, int]) -> str:
    worst = sorted(missing, key=lambda name: -missing[name])
    counts = ", ".join(f"{name} ({missing[name]:,})" for name in worst[:5])
    more = f" and {len(worst) - 5:,} more columns" * (len(worst) > 5)
    return f"Values are missing from {counts}{more}. Fill them in, or leave out such a column."


def evaluate_all(
    variables: Mapping[str, Expression], data: DataTable
) -> tuple[np.ndarray, dict[str, int], Values]:
    """The complete rows, what is missing from the others, and each variable on the former."""
    factors = {
        x: data.factor(data.match(call["of"][0]))
        for x, call in variables.items()
        if is_factor(call)
    }
    others = {label: call for label, call in variables.items() if label not in factors}
    needed = dict.fromkeys(name for call in others.values() for name in columns_in(call))
    numbers = {name: data.numbers(data.match(name)) for name in needed}
    data.problems.raise_if_any()
    complete, missing = np.ones(len(data), bool), {}
    for name, gaps in itertools.chain(
        ((name, np.isnan(column)) for name, column in numbers.items()),
        ((variables[label]["of"][0], factor.codes < 0) for label, factor in factors.items()),
    ):
        if count := np.count_nonzero(gaps):
            complete, missing[name] = complete & ~gaps, int(count)
    rows = np.flatnonzero(complete)
    values: dict[str, np.ndarray | Factor] = {}
    if not len(rows):
        return rows, missing, values
    if missing:
        numbers = {name: column[rows] for name, column in numbers.items()}
    for label, factor in factors.items():
        values[label] = _on_model_levels(variables[label], factor, rows, data)
    for label, call in others.items():
        values[label] = found = np.atleast_2d(evaluate(call, numbers, len(rows)))
        if not isinstance(call, str) and not (finite := np.isfinite(found).all(axis=0)).all():
            row = int(finite.argmin())
            given = ", ".join(
                f"{x} is {numbers[x][row]:g}" for x in dict.fromkeys(columns_in(call))
            )
            raise InputError(
                f"{data.name}: {label} is not a finite number in {data.place(rows[row])}, where "
                f"{given or 'no column is used'}. Correct the value, or change the transform."
            )
    return rows, missing, values


def _on_model_levels(call: Expression, factor: Factor, rows: np.ndarray, data: DataTable) -> Factor:
    """The model's levels are those in the rows that it was first given."""
    factor = factor._replace(codes=factor.codes[rows])
    if "state" not in call:
        seen = np.flatnonzero(np.bincount(factor.codes))
        call["state"] = {"levels": [factor.levels[code] for code in seen]}
    levels = call["state"]["levels"]
    recoded = recode(respell(call["of"][0], factor, levels), levels)
    if (recoded.codes < 0).any():
        row = int(recoded.codes.argmin())
        level = factor.levels[factor.codes[row]]
        raise InputError(
            f"{data.name}: {data.place(rows[row], call['of'][0])}: the model was fitted without "
            f"the level {level!r}. {suggest(level, levels)}"
        )
    return recoded


def _parts(label: str, values: Values, has_reference: bool) -> list[Part]:
    found = values[label]
    kept = (
        range(has_reference, len(found.levels)) if isinstance(found, Factor) else range(len(found))
    )
    return [(label, index) for index in kept]


def part_name(part: Part, values: Values) -> str:
    label, index = part
    if isinstance(found := values[label], Factor):
        return f"{label}={found.levels[index]}"
    return label if len(found) == 1 else f"{label}.{index + 1}"


def _multiply(products: Sequence[Sequence[Part]], values: Values, rows: int) -> np.ndarray:
    columns = np.ones((len(products), rows))
    for column, parts in zip(columns, products if rows else (), strict=False):
        for label, index in parts:
            found = values[label]
            with np.errstate(over="ignore", invalid="ignore"):
                column *= found.codes == index if isinstance(found, Factor) else found[index]
    return columns


def require_distinct(names: Sequence[str]) -> None:
    for first, _ in repeats(names):
        raise InputError(
            f"Two parts of the model would be named {names[first]!r}. Rename a column."
        )
