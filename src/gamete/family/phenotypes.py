"""Choosing and checking the trait and the covariates."""

import re
from typing import NamedTuple

import numpy as np

from gamete.core.errors import InputError
from gamete.core.options import Names, split_names
from gamete.family.markers import marker_names
from gamete.formats.factors import doubt_levels
from gamete.formats.pedigrees import Families
from gamete.report.words import counted, listing

_TRAIT_NAMES = ("y", "trait", "pheno", "phenotype")
_MOST_LEVELS = 100
_SPARE = 3  # individuals beyond the coefficients
_ROUNDING = 1e-7  # of a standardised column's length
_LARGEST, _LEAST_RANGE = 1e100, 1e-100  # so that squares neither overflow nor vanish
_CODES = (-9, -99, -999, -9999, 999, 9999)  # which often stand for missing
_FAR = 4  # sds of the other values


class Phenotypes(NamedTuple):
    name: str
    trait: np.ndarray  # [individual]: NaN where it or any covariate is missing
    given: list[str]  # the covariates asked for
    covariates: list[str]  # those that vary
    columns: list[str]
    values: np.ndarray  # [column, individual], 0 where the trait is NaN
    terms: np.ndarray  # [column]
    lacking_covariate: int  # individuals who lose their trait for it
    notes: list[str]
    doubts: list[str]


def read_phenotypes(families: Families, pheno: str | None, covar: Names) -> Phenotypes:
    named = _layout_covariates(families, pheno) if covar is None else covar
    given = list(dict.fromkeys(map(families.match, split_names(named, families.names))))
    calls = set(marker_names(families))
    spare = [name for name in families.names if name not in calls and name not in given]
    name = _find_trait(families, spare, given) if pheno is None else families.match(pheno)
    if name in given:
        raise InputError(f"{name} is both the trait and a covariate. Take it out of --covar.")
    if families.is_factor(name):
        raise InputError(
            f"{name} in {families.name} is not numeric. Name a measured trait in --pheno."
        )
    trait = _numbers(families, name)
    raw = [_covariate(families, covariate) for covariate in given]
    measured = ~np.isnan(trait)
    seen = measured & ~np.isnan(raw).reshape(-1, len(trait)).any(axis=0)
    if seen.sum() <= _SPARE:
        whole, who = " and every covariate" * bool(given), counted(int(seen.sum()), "individual")
        raise InputError(
            f"{families.name} has {name}{whole} for {who}, which is too few to fit. "
            "Check --pheno and --covar, and that the files' IDs agree."
        )
    if not np.ptp(trait[seen]):
        raise InputError(f"{name} is {trait[seen][0]:g} for everyone. Name another --pheno.")

    notes, doubts = [], _doubt_values(name, trait[seen])
    if len(np.unique(trait[seen])) == 2:
        doubts.append(f"{name} has only two values, but the model takes it to be normal.")
    if given and covar is None:
        notes.append(f"Adjusted for {listing(given)}, this layout's default for --covar.")
    if not given and (unused := [other for other in spare if other != name]):
        notes.append(f"Not used: {listing(unused)}. --covar names covariates.")
    covariates: list[str] = []
    columns: list[str] = []
    rows: list[np.ndarray] = []
    terms: list[int] = []
    for covariate, values in zip(given, raw, strict=True):
        if not np.ptp(values[seen]):
            doubts.append(f"Left out {covariate}: it is the same for everyone with a trait.")
            continue
        own = _columns(families, covariate, values, seen, doubts)
        terms += [len(covariates)] * len(own)
        covariates.append(covariate)
        columns += own
        rows += own.values()
    design = np.where(seen, np.reshape(rows, (-1, len(seen))), 0.0)
    _require_full_rank(design[:, seen], trait[seen], [*(covariates[k] for k in terms), name])
    lacking, trait = int((measured & ~seen).sum()), np.where(seen, trait, np.nan)
    if lacking:
        who = counted(lacking, "individual")
        doubts.append(f"Left out the trait of {who} with a missing covariate.")
    return Phenotypes(
        name,
        trait,
        given,
        covariates,
        columns,
        design,
        np.array(terms, int),
        lacking,
        notes,
        doubts,
    )


def _layout_covariates(families: Families, pheno: str | None) -> list[str]:
    """In the layout of X, Y and O, the file itself says that X holds covariates."""
    if not families.is_nuclear_layout:
        return []
    trait = None if pheno is None else families.match(pheno)
    return [name for name in families.names if re.fullmatch(r"x\d*", name) and name != trait]


def _find_trait(families: Families, spare: list[str], given: list[str]) -> str:
    numeric = [name for name in spare if not families.is_factor(name)]
    named = [name for name in numeric if name.casefold() in _TRAIT_NAMES]
    # A score of 0, 1 and 2 looks like a marker.
    scores = [x for x in marker_names(families) if x.casefold() in _TRAIT_NAMES and x not in given]
    if len(choices := named or scores or numeric) == 1:
        return choices[0]
    if choices:
        raise InputError(
            f"{families.name} has {listing(numeric or scores)}. Name the trait with --pheno."
        )
    raise InputError(
        f"{families.name} has no column that looks like a measured trait. Name one with --pheno, "
        "or give a table of them with --phenotypes."
    )


def _numbers(families: Families, name: str) -> np.ndarray:
    values = families.numbers(name)
    if len(huge := np.flatnonzero(np.abs(values) > _LARGEST)):
        raise InputError(
            f"{name} is {values[huge[0]]:g} for {families.pedigree.ids[huge[0]]!r}, at "
            f"{families.place(huge[0])}. Rescale it, or write NA if it is missing."
        )
    known = values[~np.isnan(values)]
    if len(known) and 0 < np.ptp(known) < _LEAST_RANGE:
        raise InputError(f"{name} varies by only {np.ptp(known):g}. Rescale it.")
    return values


def _covariate(families: Families, name: str) -> np.ndarray:
    """Numbers, or a factor's codes; NaN where missing."""
    if not families.is_factor(name):
        return _numbers(families, name)
    codes = families.factor(name).codes
    return np.where(codes < 0, np.nan, codes)


def _columns(
    families: Families, name: str, values: np.ndarray, seen: np.ndarray, doubts: list[str]
) -> dict[str, np.ndarray]:
    """A factor has one for each level that occurs, after the first."""
    if not families.is_factor(name):
        doubts += _doubt_values(name, values[seen])
        return {name: values}
    factor, codes = families.factor(name), np.unique(values[seen]).astype(int)
    if len(codes) > _MOST_LEVELS:
        raise InputError(
            f"{name} has {len(codes):,} levels, and a covariate may have {_MOST_LEVELS}. Pool "
            "them, or take it out of --covar."
        )
    doubts += doubt_levels(name, factor._replace(codes=factor.codes[seen]))
    return {f"{name}={factor.levels[code]}": 1.0 * (values == code) for code in codes[1:]}


def _doubt_values(name: str, values: np.ndarray) -> list[str]:
    for code in _CODES:
        rest = values[values != code]
        if 1 < len(rest) < len(values) and abs(code - rest.mean()) > _FAR * rest.std():
            return [f"{name} has {code}, far from its other values. If it means missing, write NA."]
    return []


def _require_full_rank(design: np.ndarray, trait: np.ndarray, owners: list[str]) -> None:
    """`owners` name each column's covariate, and then the trait."""
    if len(trait) <= len(design) + _SPARE:
        raise InputError(
            f"{len(trait):,} individuals with {owners[-1]} are too few for {len(design):,} columns "
            "of covariates. Name fewer in --covar."
        )
    rows = np.vstack([design, trait])
    rows -= rows.mean(axis=1, keepdims=True)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    triangle = np.asarray(np.linalg.qr(rows.T, mode="r"))
    for last in np.flatnonzero(np.abs(np.diag(triangle)) < _ROUNDING)[:1]:
        parts = np.abs(np.linalg.solve(triangle[:last, :last], triangle[:last, last]))
        others = list(dict.fromkeys(owners[k] for k in np.flatnonzero(parts > 1e-4)))
        others = [other for other in others if other != owners[last]]
        raise InputError(
            f"{owners[last]} follows exactly from {listing(others)} among those with a trait. "
            "Take one of the covariates out of --covar."
        )
