"""The covariates of a cross: those asked for, and those that the X chromosome needs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gamete.core.errors import InputError, suggest
from gamete.core.options import Names, split_names
from gamete.formats.spellings import match_name
from gamete.genetics.cross import Cross

_MOST_LEVELS = 200


@dataclass(frozen=True, eq=False)
class Covariates:
    """Numeric columns for every individual, NaN where unknown, and the markers among them."""

    names: tuple[str, ...]
    columns: dict[str, np.ndarray]
    markers: tuple[str, ...]
    interacting: tuple[str, ...]  # the columns that also interact with each QTL


def choose_covariates(cross: Cross, covar: Names, interact: Names = None) -> Covariates:
    """Phenotype columns, `sex`, `pgm` and markers. Text gives a column for each later level."""
    table = cross.phenotypes
    flags = {"sex": cross.male, "pgm": cross.reverse}
    available = [*table.columns, *(name for name, flag in flags.items() if flag is not None)]
    interacting_names = split_names(interact, available)
    wanted = split_names(covar, available) + interacting_names
    markers = [marker for c in cross.chromosomes for marker in c.markers] if wanted else []
    columns: dict[str, np.ndarray] = {}
    names, pinned, interacting = [], [], []
    for name in wanted:
        match = match_name(name, available) or match_name(name, markers)
        if match is None:
            raise InputError(
                f"There is no covariate or marker {name!r}. {suggest(name, available + markers)}"
            )
        names.append(match)
        require_readable(cross, match)
        if match in available:
            found = _columns(match, table[match] if match in table else pd.Series(flags[match]))
            columns |= found
            interacting += list(found) if name in interacting_names else []
        elif name in interacting_names:
            raise InputError(f"--interact takes no marker, and {match!r} is one. Use --covar.")
        else:
            pinned.append(match)
    return Covariates(_once(names), columns, _once(pinned), _once(interacting))


def x_covariates(cross: Cross) -> dict[str, np.ndarray]:
    """What the X's null model needs: without these, a sex difference would pass for a QTL."""
    if not any(chromosome.is_x for chromosome in cross.chromosomes):
        return {}
    _, groups, membership = cross.inheritance(is_x=True)
    return {
        "sex" if group.hemizygous else "pgm": 1.0 * (membership == index)
        for index, group in reversed(list(enumerate(groups)))
        if index > 0
    }


def require_readable(cross: Cross, name: str) -> None:
    if name in cross.unreadable:
        raise InputError(cross.unreadable[name])


def _once(names: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))


def _columns(name: str, column: pd.Series) -> dict[str, np.ndarray]:
    if pd.api.types.is_numeric_dtype(column):
        return {name: column.to_numpy(float)}
    codes, levels = pd.factorize(column, sort=True)
    if not 2 <= len(levels) <= _MOST_LEVELS:
        raise InputError(
            f"Covariate {name!r} has {len(levels):,} distinct values, and needs 2 to "
            f"{_MOST_LEVELS}. Leave it out of --covar."
        )
    return {
        f"{name}={level}": np.where(codes < 0, np.nan, codes == code)
        for code, level in enumerate(levels)
        if code > 0
    }
