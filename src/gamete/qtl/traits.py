"""Choosing traits from a cross, and putting them on the scale of an analysis."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gamete.core.errors import InputError, Problems, suggest
from gamete.core.options import Names, split_names
from gamete.formats.spellings import match_name
from gamete.genetics.cross import Cross
from gamete.qtl.covariates import Covariates, require_readable, x_covariates

TRANSFORMS = ("none", "log", "rank")
LARGEST = 1e150  # beyond it, or with a range below its inverse, a variance is no longer a number

_FEWEST_SPARE = 5  # individuals beyond the number of covariates


@dataclass(frozen=True, eq=False)
class Trait:
    """A trait on its analysed scale, for the individuals who have it and every covariate."""

    name: str
    observed: np.ndarray  # over all individuals
    values: np.ndarray  # over those observed
    design: np.ndarray  # [observed, covariate], of full rank and with the intercept first
    covariate_names: tuple[str, ...]
    notes: tuple[str, ...]


def name_traits(cross: Cross, pheno: Names, covariates: Covariates) -> tuple[list[str], bool]:
    """The traits named; or by default or for `all`, every numeric column that is no covariate.

    Also returns whether they were named, in which case none may be skipped.
    """
    columns = list(cross.phenotypes.columns)
    numeric = dict.fromkeys(cross.phenotypes.select_dtypes("number").columns)
    wanted = split_names(pheno, columns)
    if not wanted or [name.casefold() for name in wanted if name not in columns] == ["all"]:
        others = {*covariates.names, *cross.covariates}
        names = [name for name in numeric if name not in others]
        if not names:
            raise InputError("There is no numeric trait. Add one, or give --phenotypes.")
        return names, False

    names, problems = [], _problems(cross)
    for name in wanted:
        match = name if name in numeric else match_name(name, columns)
        if match is None:
            problems.add("unknown traits", f"There is no trait {name!r}. {suggest(name, numeric)}")
        elif match not in numeric:
            problems.add("traits of text", f"Trait {match!r} holds text. Write it as numbers.")
        elif match in covariates.names:
            problems.add("covariates", f"{match!r} is in both --pheno and --covar. Drop one.")
        else:
            names.append(match)
    problems.raise_if_any()
    return list(dict.fromkeys(names)), True


def _problems(cross: Cross) -> Problems:
    return Problems(cross.sources[0].name if cross.sources else "The cross")


def refuse_unusable(cross: Cross, faults: dict[str, str]) -> None:
    problems = _problems(cross)
    for fault in faults.values():
        problems.add("traits that cannot be mapped", fault)
    problems.raise_if_any()


def refuse_failed(cross: Cross, names: Sequence[str], failures: dict[str, str]) -> None:
    """If the fit of every trait failed."""
    if len(failures) == len(names):
        refuse_unusable(cross, {name: f"{name}: {why}" for name, why in failures.items()})


def code_words(cross: Cross, pheno: Names) -> Cross:
    """Turn each named trait of two words, such as yes and no, into 0 and 1."""
    table, notes = cross.phenotypes, list(cross.notes)
    columns = list(table.columns)
    for name in filter(None, (match_name(name, columns) for name in split_names(pheno, columns))):
        if not pd.api.types.is_numeric_dtype(table[name]):
            codes, words = pd.factorize(table[name].str.casefold(), sort=True)
            if len(words) == 2:
                table = table.assign(**{name: np.where(codes < 0, np.nan, codes)})
                notes.append(f"{name} is coded 0 for {words[0]} and 1 for {words[1]}.")
    return replace(cross, phenotypes=table, notes=tuple(notes))


def prepare_trait(
    cross: Cross, name: str, covariates: Covariates, transform: str = "none"
) -> Trait:
    require_readable(cross, name)
    raw = cross.phenotypes[name].to_numpy(float)
    observed = ~np.isnan(sum(covariates.columns.values(), raw))
    if observed.sum() < 1 + len(covariates.columns) + _FEWEST_SPARE:
        raise InputError(
            f"Only {observed.sum()} individuals have {name!r}"
            f"{' and every covariate' if covariates.columns else ''}, which is too few to map it."
        )
    values = _transform(name, raw[observed], cross.phenotypes.index[observed], transform)
    if abs(values[worst := np.abs(values).argmax()]) > LARGEST:
        raise InputError(
            f"Trait {name!r} is {values[worst]:g} for individual "
            f"{cross.phenotypes.index[observed][worst]}, which is too large to square. Check the "
            "record, or rescale the trait."
        )
    if np.ptp(values) == 0:
        raise InputError(f"Trait {name!r} has one value throughout, so there is nothing to map.")
    if np.ptp(values) < 1 / LARGEST:
        raise InputError(f"The values of {name!r} differ too little to square. Rescale the trait.")

    given = {key: column[observed] for key, column in covariates.columns.items()}
    automatic = {k: x[observed] for k, x in x_covariates(cross).items()}
    if "pgm" in given and "pgm" in automatic:  # the X needs the direction among females alone
        automatic["pgm in females"] = automatic.pop("pgm")
    kept = _independent({"intercept": np.ones(len(values))} | automatic | given, first=given)
    for key in given.keys() - kept:
        if "=" not in key:  # a level that no observed individual has is no fault
            raise InputError(
                f"Among the individuals who have {name!r}, covariate {key!r} is constant or "
                "follows from the others. Leave it out of --covar."
            )
    if len(_independent(kept | {"": values}, first=kept)) == len(kept):
        raise InputError(f"The covariates determine {name!r} exactly. Leave one out of --covar.")

    notes = []
    if lacking := int(np.isnan(raw).sum()):
        notes.append(f"{lacking:,} of {len(raw):,} individuals lack {name}.")
    if dropped := int((~observed).sum()) - lacking:
        notes.append(f"{dropped:,} individuals are left out for lack of a covariate.")
    if added := [key for key in automatic if key in kept and key not in given]:
        notes.append(f"Added as covariates, for the X chromosome's sake: {', '.join(added)}.")
    design = np.column_stack(list(kept.values()))
    return Trait(name, observed, values, design, tuple(kept), tuple(notes))


def _independent(
    columns: dict[str, np.ndarray], first: dict[str, np.ndarray]
) -> dict[str, np.ndarray]:
    """The intercept, then each column that adds to those before it, trying `first` first."""
    kept = {"intercept": columns["intercept"]}
    basis = np.empty((0, len(kept["intercept"])))
    for key in dict.fromkeys([*first, *columns]):
        centred = columns[key] - columns[key].mean()
        if np.ptp(centred) == 0:
            continue
        rest = centred / np.abs(centred).max()
        rest /= np.linalg.norm(rest)
        rest -= basis.T @ (basis @ rest)
        if (length := np.linalg.norm(rest)) > 1e-7:
            kept[key] = columns[key]
            basis = np.vstack([basis, rest / length])
    return kept


def _transform(name: str, values: np.ndarray, ids: pd.Index, transform: str) -> np.ndarray:
    if transform == "log":
        if (bad := np.flatnonzero(values <= 0)).size:
            raise InputError(
                f"Trait {name!r} is {values[bad[0]]:g} for individual {ids[bad[0]]}, which has no "
                f"logarithm ({bad.size:,} such values). Use --transform rank."
            )
        return np.log(values)
    if transform == "rank":
        return normal_scores(values)
    return values


def normal_scores(values: np.ndarray) -> np.ndarray:
    """The normal quantile of each value's rank. Ties share their mean rank."""
    from scipy.special import ndtri

    return ndtri((pd.Series(values).rank().to_numpy() - 0.5) / len(values))
