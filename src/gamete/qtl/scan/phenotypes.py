"""The traits of a scan as one matrix, each with its model. There may be tens of thousands."""

from dataclasses import dataclass, replace

import numpy as np

from gamete.core.errors import InputError, choose
from gamete.core.options import Names
from gamete.genetics.cross import Cross
from gamete.qtl.covariates import Covariates
from gamete.qtl.traits import LARGEST, name_traits, normal_scores, prepare_trait, refuse_unusable

MODELS = {name: name for name in ("normal", "binary", "rank", "two-part")}
MODELS |= {"ordinal": "rank", "censored": "two-part"}
SPIKE = -1.0

_ALL_CHECKED = 200  # among more traits, only the doubtful ones are checked one by one
_PLENTY = 30  # individuals beyond the number of covariates


@dataclass(frozen=True, eq=False)
class Phenotypes:
    """`values[trait, individual]` run from 0 to 1, or are SPIKE in a two-part trait, or NaN."""

    names: list[str]
    values: np.ndarray
    models: np.ndarray
    piles: np.ndarray  # [trait, (the extreme value that more share, how many do)]
    ends: np.ndarray  # [trait, (what 0 stands for, what 1 does)], after any transform
    skipped: dict[str, str]


def choose_model(trait: str | None) -> str | None:
    return None if trait is None else MODELS[choose("--trait", trait, MODELS)]


def prepare_phenotypes(
    cross: Cross, pheno: Names, covariates: Covariates, model: str | None, transform: str
) -> Phenotypes:
    """With no `model`, a trait of two values is binary and any other normal."""
    names, named = name_traits(cross, pheno, covariates)
    values = np.array(cross.phenotypes[names].to_numpy(float).T, order="C")
    values[:, np.isnan(sum(covariates.columns.values(), np.zeros(len(cross))))] = np.nan
    ends = _ends(values)
    at_ends = np.array([np.count_nonzero(values == end, axis=1) for end in ends])
    counts = np.count_nonzero(values == values, axis=1)
    two_valued = at_ends.sum(axis=0) == counts
    models = np.where(two_valued, model or "binary", model or "normal")
    piled = np.where(at_ends[1] > at_ends[0], ends[1, :, 0], ends[0, :, 0])
    piles = np.column_stack([piled, at_ends.max(axis=0)])
    transformed = np.isin(models, ["normal", "two-part"]) & (transform != "none")

    doubtful = counts < _PLENTY + len(covariates.columns)
    doubtful |= (np.abs(ends).max(axis=0) > LARGEST)[:, 0]
    doubtful |= (ends[1] <= ends[0] + 1 / LARGEST)[:, 0]
    doubtful |= transformed & (transform == "log") & (ends[0, :, 0] <= 0)
    doubtful |= (models == "two-part") | ((models == "binary") & ~two_valued)
    faults = {}
    for index in np.flatnonzero(doubtful | (len(names) <= _ALL_CHECKED)):
        try:
            scale = transform if transformed[index] else "none"
            _check(cross, names[index], covariates, scale, models[index], piles[index])
        except InputError as error:
            faults[names[index]] = str(error)
    if named or len(faults) == len(names):
        refuse_unusable(cross, faults)

    usable = np.array([name not in faults for name in names])
    if faults:
        values, models, piles, transformed = (
            x[usable] for x in (values, models, piles, transformed)
        )
    spike = values == piles[:, :1] if model == "two-part" else np.zeros(values.shape, bool)
    values[spike] = np.nan
    ends = _rescale(values, np.flatnonzero(transformed), transform)
    values[spike] = SPIKE
    return Phenotypes([n for n in names if n not in faults], values, models, piles, ends, faults)


def _ends(values: np.ndarray) -> np.ndarray:
    return np.array([end.reduce(values, axis=1, keepdims=True) for end in (np.fmin, np.fmax)])


def _check(
    cross: Cross, name: str, covariates: Covariates, transform: str, model: str, pile: np.ndarray
) -> None:
    trait = prepare_trait(cross, name, covariates, "none" if model == "two-part" else transform)
    if model == "binary" and (distinct := len(np.unique(trait.values))) > 2:
        raise InputError(
            f"Trait {name!r} has {distinct:,} values, and a binary one has two. Use --trait rank."
        )
    if model != "two-part":
        return
    if pile[1] < 2:
        raise InputError(
            f"No two individuals share the lowest or the highest value of {name!r}, so it has no "
            "spike for a two-part model. Leave out --trait."
        )
    column = cross.phenotypes[name]
    try:
        rest = replace(cross, phenotypes=column.mask(column == pile[0]).to_frame())
        prepare_trait(rest, name, covariates, transform)
    except InputError as error:
        raise InputError(f"Leaving aside the spike at {pile[0]:g}: {error}") from error


def _rescale(values: np.ndarray, transformed: np.ndarray, transform: str) -> np.ndarray:
    change = np.log if transform == "log" else normal_scores
    for index in transformed:
        seen = ~np.isnan(values[index])
        values[index, seen] = change(values[index, seen])
    low, high = _ends(values)
    values -= low
    values /= high - low
    return np.hstack([low, high])
