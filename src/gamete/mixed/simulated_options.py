"""The options of `gamete simulate herd`, checked and with their defaults filled in."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gamete.core.errors import InputError, require_range
from gamete.inference.chains import SEED_RANGE
from gamete.mixed.simulation import Design

ByTrait = str | float | Sequence[float]

_MOST_ANIMALS, _MOST_VALUES, _MOST_CALLS = 5_000_000, 20_000_000, 2_000_000_000
_MOST_TRAITS, _MOST_CATEGORIES = 20, 20
_HERDS, _BIRTHS_A_SIRE, _QTL = 20, 20, 100
_COUNTS = {
    "animals": (2, _MOST_ANIMALS),
    "generations": (1, 100),
    "sires": (1, _MOST_ANIMALS),
    "herds": (1, _MOST_ANIMALS),
    "records": (1, 1000),
    "markers": (0, 1_000_000),
    "qtl": (0, 1_000_000),
    "seed": SEED_RANGE,
}
_SHARES = ("herd_share", "permanent_share", "maternal_share")
_FRACTIONS = (*_SHARES, "missing", "genotyped", "missing_calls")


def read_design(given: dict[str, Any]) -> Design:
    for name, (low, high) in (_COUNTS | dict.fromkeys(_FRACTIONS, (0, 1))).items():
        if (value := given[name]) is not None:
            option = f"--{name.replace('_', '-')}"
            require_range(option, value, low, high)
            if name in _COUNTS and not isinstance(value, int | np.integer):
                raise InputError(f"{option} is {value}; give a whole number.")
    genetic = _genetic_covariance(given["heritability"], given["genetic_correlation"])
    animals, markers, traits = given["animals"], given["markers"], len(genetic)
    if animals * given["records"] * traits > _MOST_VALUES or animals * markers > _MOST_CALLS:
        raise InputError(
            f"The limits are {_MOST_VALUES:,} trait values and {_MOST_CALLS:,} genotypes, called "
            "or not. Ask for fewer --animals, --records, traits or --markers."
        )
    sires, herds = _sires_and_herds(given)
    design = Design(
        animals=animals,
        generations=given["generations"],
        sires=sires,
        herds=herds,
        records=given["records"],
        genetic=genetic,
        herd=given["herd_share"],
        permanent=given["permanent_share"],
        maternal=given["maternal_share"],
        categories=_categories(given["categories"], traits),
        missing=given["missing"],
        selection=given["selection"],
        markers=markers,
        qtl=_qtl(given, traits),
    )
    if design.residual.min() < 1e-9:
        shares = ", ".join(f"--{name.replace('_', '-')} {given[name]:g}" for name in _SHARES)
        raise InputError(
            f"--heritability {genetic.max():g}, {shares} leave no residual variance. "
            "Make them sum to less than 1."
        )
    return design


def _by_trait(option: str, given: ByTrait) -> np.ndarray:
    try:
        values = np.array(given.split(",") if isinstance(given, str) else given, float).ravel()
    except ValueError:
        raise InputError(f"{option} is {given!r}. Give numbers, with commas between.") from None
    require_range(f"The number of values in {option}", len(values), 1, _MOST_TRAITS)
    return values


def _genetic_covariance(heritability: ByTrait, correlation: float) -> np.ndarray:
    variances = _by_trait("--heritability", heritability)
    for variance in variances:
        require_range("--heritability", variance, 0, 1)
    # More than two traits cannot all be strongly opposed.
    require_range("--genetic-correlation", correlation, -1 / max(1, len(variances) - 1), 1)
    covariance = correlation * np.sqrt(np.outer(variances, variances))
    np.fill_diagonal(covariance, variances)
    return covariance


def _categories(given: ByTrait, traits: int) -> np.ndarray:
    counts = _by_trait("--categories", given)
    if len(counts) not in (1, traits):
        raise InputError(
            f"--categories has {len(counts)} values and --heritability {traits}. "
            "Give both one for each trait."
        )
    if not np.isin(counts, [0, *range(2, _MOST_CATEGORIES + 1)]).all():
        raise InputError(f"--categories takes 0 for a normal trait, or 2 to {_MOST_CATEGORIES}.")
    return np.resize(counts.astype(int), traits)


def _sires_and_herds(given: dict[str, Any]) -> tuple[int, int]:
    births = given["animals"] // given["generations"]
    if births < 2:
        raise InputError("Each generation needs both sexes. Give more --animals.")
    sires = given["sires"] or max(1, births // _BIRTHS_A_SIRE)
    herds = given["herds"] or min(_HERDS, births // 2)
    for option, count in (("--sires", sires), ("--herds", herds)):
        if count > births // 2:
            raise InputError(
                f"{option} is {count:,}, but a generation has only {births // 2:,} of each sex. "
                "Give fewer, or more --animals."
            )
    return sires, herds


def _qtl(given: dict[str, Any], traits: int) -> int:
    markers = given["markers"]
    if not markers and (given["qtl"] or given["genotyped"] < 1 or given["missing_calls"]):
        raise InputError("--qtl, --genotyped and --missing-calls need --markers.")
    if markers and not given["genotyped"]:
        raise InputError("--genotyped is 0. Give a larger share, or leave out --markers.")
    qtl = min(_QTL, markers) if given["qtl"] is None else given["qtl"]
    if qtl and not traits <= qtl <= markers:
        raise InputError(
            f"There would be {qtl:,} QTL. Give a --qtl of 0, or at least one for each trait and "
            f"no more than the {markers:,} --markers."
        )
    return qtl
