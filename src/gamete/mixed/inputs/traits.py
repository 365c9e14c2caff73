"""Whether each trait is normal, binary or ordinal, and its values as the model takes them."""

from collections.abc import Mapping, Sequence

import numpy as np

from gamete.core.errors import InputError, choose, suggest
from gamete.formats.factors import Factor, recode
from gamete.mixed.inputs.fixed import LARGEST
from gamete.mixed.inputs.records import Records, Trait
from gamete.report.words import listing

MOST_CATEGORIES = 20

Kinds = str | Sequence[str] | Mapping[str, str] | None

_KINDS = ("normal", "binary", "ordinal")
_SYNONYMS = {"gaussian": "normal", "continuous": "normal", "linear": "normal", "probit": "binary"}
_SYNONYMS |= {"binomial": "binary", "ordered": "ordinal", "threshold": "ordinal"}
_FEW_VALUES = 5
_BASELINES = {"no", "n", "false", "f", "absent", "unaffected", "healthy", "control", "negative"}


def read_kinds(given: Kinds, traits: list[str]) -> list[str]:
    """For each trait, and blank where the data are to decide."""
    if given is None:
        return [""] * len(traits)
    if isinstance(given, str):
        parts = [part.partition("=") for part in given.split(",")]
        named = {name.strip(): kind for name, _, kind in parts}
        given = named if "=" in given else given.split(",")
    if isinstance(given, Mapping):
        for name in [name for name in given if name not in traits]:
            raise InputError(f"--trait names {name!r}, not in the formula. {suggest(name, traits)}")
        return [_kind(given[name]) if name in given else "" for name in traits]
    kinds = [*map(_kind, given)]
    if len(kinds) not in (1, len(traits)):
        raise InputError(
            f"--trait has {len(kinds)} entries for {listing(traits)}. Give one, or one for each."
        )
    return kinds * (len(traits) // len(kinds))


def _kind(given: str) -> str:
    return choose("--trait", _SYNONYMS.get(str(given).strip().casefold(), given), _KINDS)


def read_response(
    records: Records, kinds: list[str], has_own_scale: np.ndarray, notes: list[str]
) -> tuple[np.ndarray, dict[str, list[str]]]:
    """The response and the categories. A known residual variance gives a trait its own scale."""
    response = np.full((len(records.rows), len(kinds)), np.nan)
    categories = {}
    for index, (trait, kind) in enumerate(zip(records.traits, kinds, strict=True)):
        if isinstance(trait.values, Factor):
            factor: Factor | None = _named_categories(trait, trait.values, kind)
        else:
            assumed = "normal" if has_own_scale[index] and not kind else kind
            factor = _numbered_categories(trait.name, trait.values, assumed, notes)
        if factor is None:
            response[records.having(trait), index] = trait.values
            continue
        response[records.having(trait), index], categories[trait.name] = factor
        if not kind and len(factor.levels) == 2:
            notes.append(
                f"{trait.name} has two values, so it is fitted as binary: effects are on the "
                f"liability to {factor.levels[1]} rather than {factor.levels[0]}."
                + " --trait normal fits the numbers themselves."
                * (not isinstance(trait.values, Factor))
            )
    return response, categories


def _numbered_categories(
    name: str, values: np.ndarray, kind: str, notes: list[str]
) -> Factor | None:
    distinct = np.unique(values)
    _require_count(name, [f"{value:.12g}" for value in distinct[:2]], len(distinct), kind)
    if not np.abs(distinct).max() < LARGEST or np.ptp(distinct) < 1 / LARGEST:
        raise InputError(f"{name} runs from {distinct[0]:g} to {distinct[-1]:g}. Rescale it.")
    if kind == "normal" or (not kind and len(distinct) > 2):
        if not kind and len(distinct) <= _FEW_VALUES < len(values) / 4:
            notes.append(
                f"{name} has only {len(distinct)} values, and is fitted as normal. For a "
                "threshold model, give --trait ordinal."
            )
        return None
    return Factor(np.searchsorted(distinct, values), [f"{value:.12g}" for value in distinct])


def _named_categories(trait: Trait, factor: Factor, kind: str) -> Factor:
    name, levels = trait.name, factor.levels
    _require_count(name, levels, len(levels), kind or "ordinal")
    if kind == "normal":
        raise InputError(f"{name} is not a column of numbers. Recode it, or change --trait.")
    if trait.is_ordered:
        return factor
    if len(levels) == 2 and levels[1].casefold() in _BASELINES:
        return recode(factor, levels[::-1])
    try:
        in_order = sorted(levels, key=float)
    except ValueError:
        in_order = []
    if len(levels) > 2 and not (in_order and kind):
        raise InputError(
            f"{name} has the categories {listing(levels)}, in no stated order. Number them in "
            "order, and give --trait ordinal."
        )
    return recode(factor, in_order or levels)


def _require_count(name: str, first: list[str], count: int, kind: str) -> None:
    if count == 1:
        raise InputError(f"{name} is {first[0]} in every record. Name a trait that varies.")
    if kind == "binary" and count > 2:
        raise InputError(
            f"{name} has {count:,} values, so it is not binary. Recode it, or change --trait."
        )
    if kind == "ordinal" and count > MOST_CATEGORIES:
        raise InputError(
            f"{name} has {count:,} values, past the limit of {MOST_CATEGORIES} categories. Pool "
            "them, or fit numbers with --trait normal."
        )
