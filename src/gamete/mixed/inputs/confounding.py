"""Whether the records can tell the estimated variances apart.

They can if the covariance patterns Z K Z' are linearly independent once the fixed effects are
removed. Seen through a few random vectors T orthogonal to X, the small matrices T'Z K Z'T have the
same dependences.
"""

import math
from typing import NamedTuple

import numpy as np

from gamete.core.errors import InputError
from gamete.mixed.inputs.drafts import Draft
from gamete.mixed.inputs.layout import ANIMAL, COVARIANCE, PERMANENT, RESIDUAL
from gamete.mixed.inputs.records import Records, Trait
from gamete.mixed.inputs.residuals import Residuals
from gamete.mixed.model import MATERNAL, Model
from gamete.report.words import counted, listing

FEWEST_IN_A_GROUP = 3  # records of a trait, for a residual variance of their own

_ROUNDING = 1e-10
_SPARE_ENTRIES = 6
_LEAST_PART = 1e-6  # of a dependence, for a term to be named


class _Pattern(NamedTuple):
    name: str
    kind: str  # a term's, or "residual"
    entries: np.ndarray  # of T'Z K Z'T, on the scale of T'T


def require_identified(
    model: Model, drafts: list[Draft], records: Records, residuals: Residuals, notes: list[str]
) -> None:
    if not model.estimates_variances:
        return
    lumped = []
    for index, trait in enumerate(records.traits):
        rows = records.having(trait)
        _require_enough(model, trait, index, rows)
        count = len(model.components) + 2 + _SPARE_ENTRIES
        probes = np.zeros((len(model.response), math.ceil((2 * count) ** 0.5)))
        probes[rows] = trait.fixed.span.complement(probes.shape[1])
        probes *= probes.shape[1] ** 0.5 / np.linalg.norm(probes)
        _require_variation(model.response[rows, index], probes[rows], trait)
        patterns = _patterns(model, drafts, residuals, index, probes)
        while tangle := _first_dependence(patterns):
            kinds = {pattern.kind for pattern in tangle}
            lumped += [trait.name] * (kinds == {"permanent", RESIDUAL})
            if kinds != {"permanent", RESIDUAL} or len(set(lumped)) == model.traits:
                raise InputError(_explain(tangle, trait.name))
            patterns = [pattern for pattern in patterns if pattern.kind != "permanent"]
    notes += [
        f"{name} has no repeated records, so only the sum of its permanent and residual variances "
        "is informed; the prior divides it."
        for name in lumped
    ]


def _require_enough(model: Model, trait: Trait, index: int, rows: np.ndarray) -> None:
    if len(rows) <= len(trait.fixed.coefficients) + 1:
        raise InputError(
            f"{trait.name} has {counted(len(rows), 'record')} for "
            f"{counted(len(trait.fixed.coefficients), 'fixed effect')}, which leaves too little to "
            "estimate variances from. Use fewer fixed effects, or give --variances."
        )
    sizes = np.bincount(model.group[rows], minlength=len(model.residuals))
    for size, residual in zip(sizes.tolist(), model.residuals, strict=True):
        if (
            len(sizes) > 1
            and 0 < size < FEWEST_IN_A_GROUP
            and np.isnan(residual.known[index, index])
        ):
            raise InputError(
                f"The residual group {residual.name.partition(',')[2]!r} has "
                f"{counted(size, 'record')} of {trait.name}, and a variance needs "
                f"{FEWEST_IN_A_GROUP}. Pool it with another group."
            )


def _require_variation(values: np.ndarray, probes: np.ndarray, trait: Trait) -> None:
    if np.abs(values @ probes).max() < _ROUNDING / 1000 * np.sqrt(np.mean(values**2)):
        terms = dict.fromkeys(coefficient.term for coefficient in trait.fixed.coefficients)
        raise InputError(
            f"The fixed effects ({listing(list(terms))}) fit {trait.name} exactly, which leaves no "
            "variance to estimate. Take out the one that it follows from."
        )


def _patterns(
    model: Model, drafts: list[Draft], residuals: Residuals, trait: int, probes: np.ndarray
) -> list[_Pattern]:
    """Those of the estimated variances. A liability has no scale, so its residual's counts too."""
    patterns, width = [], probes.shape[1]
    upper = np.triu_indices(width)
    for group, component in enumerate(model.residuals):
        own = np.flatnonzero(model.group == group)
        is_free = np.isnan(component.known[trait, trait]) or model.categories[trait] > 0
        if is_free and not np.isnan(model.response[own, trait]).all():
            part = probes[own]
            covariance = residuals.known.covariance if residuals.known else None
            spread = part / model.weights[own, None] if covariance is None else covariance @ part
            patterns.append(
                _Pattern(component.name, RESIDUAL, (part.T @ spread)[upper] / component.size)
            )
    for term, draft in zip(model.terms, drafts, strict=True):
        places = trait + model.traits * np.arange(len(term.roles))
        is_free = np.isnan(term.component.known[np.ix_(places, places)])
        if not is_free.any():
            continue
        form = draft.form(np.hstack([design.T @ probes for design in term.designs]))
        form /= term.component.size
        blocks = {(0, 0): (draft.name, form[:width, :width])}
        if len(term.roles) > 1:
            blocks[1, 1] = MATERNAL, form[width:, width:]
            blocks[0, 1] = COVARIANCE, form[:width, width:] + form[width:, :width]
        patterns += [
            _Pattern(name, MATERNAL + " genetic" if any(place) else term.kind, block[upper])
            for place, (name, block) in blocks.items()
            if is_free[place]
        ]
    return patterns


def _first_dependence(patterns: list[_Pattern]) -> list[_Pattern]:
    """The first that follows from earlier ones, after those that it needs."""
    if not patterns:
        return []
    columns = np.column_stack([pattern.entries for pattern in patterns])
    lengths = np.maximum(np.linalg.norm(columns, axis=0), 1)
    triangle = np.asarray(np.linalg.qr(columns / lengths, mode="r"))
    for last in np.flatnonzero(np.abs(np.diag(triangle)) < _ROUNDING).tolist():
        parts = np.abs(np.linalg.solve(triangle[:last, :last], triangle[:last, last]))
        return [*(patterns[k] for k in np.flatnonzero(parts > _LEAST_PART)), patterns[last]]
    return []


def _explain(tangle: list[_Pattern], trait: str) -> str:
    last, kinds = tangle[-1], {pattern.kind for pattern in tangle}
    names = [RESIDUAL if p.kind == RESIDUAL and len(kinds) > 1 else p.name for p in tangle]
    names = [
        f"{COVARIANCE}[{ANIMAL},{MATERNAL}]" if x == COVARIANCE else x for x in dict.fromkeys(names)
    ]
    term = MATERNAL if last.kind == f"{MATERNAL} genetic" else last.name
    way_out = f"Take {term} out of --random, or give its variance in --variances."
    if kinds <= {"genetic", "permanent", RESIDUAL} and "genetic" in kinds and len(kinds) > 1:
        return (
            f"The heritability of {trait} cannot be estimated: there are no informative relatives "
            "among those with records. They are unrelated, or all equally related once the fixed "
            f"effects are fitted, so {listing(names[::-1])} are confounded. Check that the "
            "pedigree links them and that families are not fixed effects; or give --genotypes, or "
            "known --variances."
        )
    if len(tangle) == 1:
        if last.kind in ("genetic", RESIDUAL):
            way_out = "Take the factor that singles out its records out of the formula."
        return (
            f"The variance of {term} in {trait} is confounded with the fixed effects, which leave "
            f"nothing of it: it has one level, or each of its levels is also fixed. {way_out}"
        )
    if kinds == {"permanent", RESIDUAL}:
        why = "no individual has repeated records"
        way_out += " For a genetic term, give --pedigree or --genotypes." * (term != PERMANENT)
    elif last.kind == f"{MATERNAL} genetic":
        why = "the dams have too few progeny, records or relatives of their own"
    elif len(kinds) == 2 and RESIDUAL in kinds and len(names) == 2:
        why = f"each level of {term} has one record"
    elif len(tangle) == 2:
        why = "they group the records in the same way"
    elif "genetic" in kinds:
        why = f"{term} groups the records just as the families do, and no other relatives inform"
    else:
        why = "the covariances that one gives the records follow from the others'"
    return (
        f"The variances of {listing(names[::-1])} in {trait} are confounded, and cannot be told "
        f"apart: {why}. {way_out}"
    )
