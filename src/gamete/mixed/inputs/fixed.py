"""One trait's fixed effects as a sparse design of full rank."""

import itertools
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from gamete.core.errors import InputError
from gamete.formats.factors import Factor
from gamete.formats.formula import Formula, Term, term_name
from gamete.formats.model_matrix import INTERCEPT, Values, part_name, require_distinct
from gamete.mixed.inputs.span import Span
from gamete.mixed.study import Coefficient
from gamete.report.words import listing

MOST_ENTRIES = 100_000_000  # of a design, not counting its zeros
LARGEST = 1e100  # so that squares do not overflow


class Fixed(NamedTuple):
    design: csr_array  # [the trait's record, coefficient]
    coefficients: list[Coefficient]
    aliased: list[Coefficient]
    references: list[Coefficient]
    span: Span

    def drift(self) -> dict[Coefficient, float]:
        """A change that the data cannot see. A contrast is estimable if this leaves it alone."""
        kept, drift = self.span.kept, self.span.drift
        pairs = zip([*self.coefficients, *self.aliased], [*drift[kept], *drift[~kept]], strict=True)
        return {coefficient: change for coefficient, change in pairs if change}


def build_fixed(formula: Formula, values: Values, records: int, notes: list[str]) -> Fixed:
    """A factor's first level is the reference wherever the model has the term without it."""
    terms: list[Term] = [()] * formula.has_intercept + formula.terms
    known = set(map(frozenset, terms))
    width = sum(len(_bases(term, values)) for term in terms)
    if width * records > MOST_ENTRIES:
        raise InputError(
            f"{records:,} records by {width:,} fixed terms is past the limit of {MOST_ENTRIES:,} "
            "entries. Use fewer terms."
        )
    places, entries = np.empty((records, width), np.int32), np.ones((records, width))
    slots = itertools.count()
    columns: list[Coefficient] = []
    references: list[Coefficient] = []
    for term in terms:
        factors = {label: x for label in term if isinstance(x := values[label], Factor)}
        cell, levels = cross(list(factors.values()), records)
        has_reference = np.array([frozenset(term) - {x} in known for x in factors], bool)
        is_free = ~((levels == 0) & has_reference).any(axis=1)
        for basis in _bases(term, values):
            slot = next(slots)
            places[:, slot] = np.where(is_free, len(columns) + np.cumsum(is_free) - 1, -1)[cell]
            with np.errstate(over="ignore", invalid="ignore"):
                for label, index in basis.items():
                    entries[:, slot] *= np.asarray(values[label])[index]
            if not np.abs(entries[:, slot]).max() < LARGEST:
                raise InputError(f"{term_name(term)} has values past {LARGEST:g}. Rescale it.")
            for own, free in zip(levels.tolist(), is_free.tolist(), strict=True):
                parts = basis | dict(zip(factors, own, strict=True))
                name = ":".join(part_name((x, parts[x]), values) for x in term) or INTERCEPT
                coefficient = Coefficient(formula.response, term_name(term) or INTERCEPT, name)
                (columns if free else references).append(coefficient)
        if len(term) == len(factors) == 1:
            known.add(frozenset())  # its levels add up to an intercept
    require_distinct([column.name for column in columns])
    filled = (places >= 0) & (entries != 0)
    starts = np.append(0, np.cumsum(filled.sum(axis=1))).astype(np.int32)
    design = csr_array((entries[filled], places[filled], starts), (records, len(columns)))
    return _without_aliased(design, columns, references, notes)


def cross(factors: list[Factor], records: int) -> tuple[np.ndarray, np.ndarray]:
    """Each record's cell, and the levels [cell, factor] of the cells that occur, in order."""
    cell, levels = np.zeros(records, np.int64), np.zeros((1, 0), np.int64)
    for factor in factors:
        size = len(factor.levels)
        found, cell = np.unique(cell * size + factor.codes, return_inverse=True)
        levels = np.column_stack([levels[found // size], found % size])
    return cell, levels


def _bases(term: Term, values: Values) -> list[dict[str, int]]:
    """Each way to take one column from each of the term's covariates."""
    covariates = [label for label in term if not isinstance(values[label], Factor)]
    choices = itertools.product(*(range(len(values[label])) for label in covariates))
    return [dict(zip(covariates, choice, strict=True)) for choice in choices]


def _without_aliased(
    design: csr_array, columns: list[Coefficient], references: list[Coefficient], notes: list[str]
) -> Fixed:
    span = Span(design)
    if len(span.doubtful):
        terms = list(dict.fromkeys(columns[index].term for index in span.doubtful))
        raise InputError(
            f"{listing(terms)} are so nearly dependent that rounding would set their effects. "
            "Leave one out, or use center(x) or poly(x, degree) for a covariate far from 0."
        )
    if span.kept.all():
        return Fixed(design, columns, [], references, span)
    kept, aliased = (list(itertools.compress(columns, x)) for x in (span.kept, ~span.kept))
    notes.append(
        f"Fixed effects on {aliased[0].trait} that follow from earlier ones, and are set to 0: "
        f"{listing([column.name for column in aliased])}."
    )
    return Fixed(design[:, np.flatnonzero(span.kept)], kept, aliased, references, span)
