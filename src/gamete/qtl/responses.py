"""How a trait was observed: exactly, in ordered categories, or up to a limit."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import ndtri

from gamete.core.errors import InputError, choose, suggest
from gamete.core.options import Names
from gamete.genetics.cross import Cross
from gamete.qtl.censoring import rank_levels, sides
from gamete.qtl.covariates import Covariates
from gamete.qtl.sampler.state import ABOVE, BELOW, EXACT
from gamete.qtl.traits import TRANSFORMS, Trait, name_traits, prepare_trait, refuse_unusable

KINDS = ("normal", "binary", "ordinal", "censored")
_MOST_CATEGORIES = 30
_INFERRED_CATEGORIES = 5
_PILE, _LEAST_PILE = 0.1, 5


@dataclass(frozen=True)
class Request:
    """What the user said of the traits. With no `kind`, each trait's values decide."""

    kind: str | None = None
    transform: str = "none"
    lower_limit: float | None = None
    upper_limit: float | None = None
    status: str | None = None

    def __post_init__(self) -> None:
        kind = None if self.kind is None else choose("--trait", self.kind, KINDS)
        if self.says_where_censored and kind not in (None, "censored"):
            raise InputError(f"Limits and --status are for --trait censored, not {kind}.")
        low = -math.inf if self.lower_limit is None else self.lower_limit
        if not low < (math.inf if self.upper_limit is None else self.upper_limit):
            raise InputError("--lower-limit must be a number below --upper-limit.")
        object.__setattr__(self, "kind", "censored" if self.says_where_censored else kind)
        object.__setattr__(self, "transform", choose("--transform", self.transform, TRANSFORMS))

    @property
    def says_where_censored(self) -> bool:
        return any(x is not None for x in (self.lower_limit, self.upper_limit, self.status))

    @property
    def status_column(self) -> str | None:
        return self.status and self.status.partition("=")[0].strip()


@dataclass(frozen=True, eq=False)
class Response:
    """`category` is each observed individual's level, or whether its value is exact or a limit."""

    trait: Trait
    kind: str
    category: np.ndarray
    levels: tuple[float, ...] = ()
    straightened: bool = False


def read_responses(
    cross: Cross, pheno: Names, covariates: Covariates, request: Request
) -> tuple[list[Response], dict[str, str]]:
    """The usable traits, and why each of the others is skipped."""
    names, named = name_traits(cross, pheno, covariates)
    responses, faults = [], {}
    for name in names:
        try:
            if named or name != request.status_column:
                responses.append(read_response(cross, name, covariates, request))
        except InputError as error:
            faults[name] = str(error)
    if named or not responses:
        refuse_unusable(cross, faults or ({} if responses else {"": "There is no numeric trait."}))
    return responses, faults


def read_response(cross: Cross, name: str, covariates: Covariates, request: Request) -> Response:
    raw = cross.phenotypes[name].clip(request.lower_limit, request.upper_limit)
    levels = np.unique(raw.dropna())
    kind = request.kind or _infer_kind(raw.dropna().to_numpy(), len(levels))
    categorical = kind in ("binary", "ordinal")
    clipped = replace(cross, phenotypes=raw.to_frame())
    trait = prepare_trait(clipped, name, covariates, "none" if categorical else request.transform)
    if categorical:
        return _categories(trait, kind)
    if kind == "censored":
        return _censor(cross, trait, raw[trait.observed], request)
    return Response(trait, kind, np.full(len(trait.values), EXACT))


def _infer_kind(values: np.ndarray, distinct: int) -> str:
    """A normal model would spend QTL on reproducing a few values, or a pile of one."""
    if distinct == 2:
        return "binary"
    if distinct <= min(_INFERRED_CATEGORIES, len(values) // 3):
        return "ordinal"
    if any(find_piles(values)):
        return "censored"
    commonest = np.unique(values, return_counts=True)[1].max(initial=0)
    return (
        "ordinal" if 2 * commonest > len(values) and 2 < distinct <= _MOST_CATEGORIES else "normal"
    )


def find_piles(values: np.ndarray, share: float = _PILE, least: int = _LEAST_PILE) -> list[int]:
    """How many are at the lowest and at the highest value, if twice as many as at any between."""
    counts = np.unique(values, return_counts=True)[1] if len(values) else np.zeros(1, int)
    enough = max(share * len(values), least, 2 * counts[1:-1].max(initial=0))
    return [int(count) if count >= enough else 0 for count in counts[[0, -1]]]


def _noted(trait: Trait, note: str) -> Trait:
    return replace(trait, notes=(note, *trait.notes))


def _categories(trait: Trait, kind: str) -> Response:
    levels, category = np.unique(trait.values, return_inverse=True)
    if len(levels) > (most := 2 if kind == "binary" else _MOST_CATEGORIES):
        raise InputError(
            f"Trait {trait.name!r} has {len(levels):,} distinct values, and --trait {kind} takes "
            f"at most {most}. Recode it, or leave out --trait."
        )
    note = (
        f"{trait.name} is treated as {kind} ({' < '.join(f'{x:g}' for x in levels)}): effects are "
        "on its probit liability, whose residual sd is 1."
    )
    return Response(_noted(trait, note), kind, category, tuple(levels.tolist()))


def _censor(cross: Cross, trait: Trait, raw: pd.Series, request: Request) -> Response:
    low, high = request.lower_limit, request.upper_limit
    if not request.says_where_censored:
        piles = find_piles(raw.to_numpy(), 0, 2)
        if not any(piles):
            raise InputError(
                f"Trait {trait.name!r} does not pile up at either end, so say where it is "
                "censored: give --upper-limit, --lower-limit or --status."
            )
        low, high = (x if n else None for x, n in zip((raw.min(), raw.max()), piles, strict=True))
    category = np.select([raw == low, raw == high], [BELOW, ABOVE], EXACT)
    parts = [
        f"{(raw == limit).sum():,} are known only to be {limit:g} or {side}"
        for limit, side in ((low, "less"), (high, "more"))
        if limit is not None
    ]
    if request.status is not None:
        censored, marks = _read_status(cross, request.status, raw.index)
        category[censored] = ABOVE
        parts.append(f"{censored.sum():,} with {marks} are known only to exceed their value")
    if len(np.unique(trait.values[category == EXACT])) < 2:
        raise InputError(f"Nearly all of {trait.name!r} is censored. Check the limits or --status.")
    if request.transform == "rank":
        trait = replace(trait, values=ndtri(rank_levels(trait.values, sides(category))))
    note = f"{trait.name} is treated as censored: of its values, {' and '.join(parts)}."
    return Response(_noted(trait, note), "censored", category)


def _read_status(cross: Cross, status: str, ids: pd.Index) -> tuple[np.ndarray, str]:
    """`COLUMN` with 1 for an event and 0 for censored, or `COLUMN=VALUE` to name the censored."""
    name, _, mark = (part.strip() for part in status.partition("="))
    if name not in cross.phenotypes:
        raise InputError(
            f"There is no --status column {name!r}. {suggest(name, cross.phenotypes.columns)}"
        )
    column = cross.phenotypes.loc[ids, name]
    if column.isna().any():
        raise InputError(
            f"Individual {column.isna().idxmax()} has the trait but no {name!r}. Add it."
        )
    words = column.map(lambda x: f"{x:g}" if isinstance(x, float) else str(x).casefold())
    seen = sorted(set(words))
    # In a column called "censored", 1 means either thing, depending on who wrote it.
    if not mark and set(seen) <= {"0", "1"} and "cens" not in name.casefold():
        return (words == "0").to_numpy(), f"{name} 0"
    if mark.casefold() not in seen:
        raise InputError(
            f"Say which value of {name!r} marks a censored individual: --status {name}=VALUE, "
            f"with one of {', '.join(seen[:5])}."
        )
    return (words == mark.casefold()).to_numpy(), f"{name} {mark}"
