"""Each individual's sex and cross direction, as the file gives them."""

import numpy as np

from gamete.core.errors import Problems
from gamete.formats.columns import NOT_GIVEN, UNREADABLE, read_states
from gamete.formats.cross_cells import CrossCells
from gamete.formats.spellings import FEMALE_WORDS, MALE_WORDS

FEMALE, MALE = 0, 1
FORWARD, REVERSE = 0, 1

_SEXES = dict.fromkeys(["0", *FEMALE_WORDS], FEMALE) | dict.fromkeys(["1", *MALE_WORDS], MALE)
DIRECTIONS = {"0": FORWARD, "1": REVERSE}


def read_sexes(cells: CrossCells, stated: str | None, problems: Problems) -> np.ndarray:
    """FEMALE, MALE, NOT_GIVEN or UNREADABLE. The `stated` sex stands for any not given."""
    default = NOT_GIVEN if stated is None else _SEXES[stated]
    column = cells.column("sex")
    if column is None:
        return np.full(len(cells), default)
    if not cells.stated.sexes and "2" in column.texts and "0" not in column.texts:
        problems.add(
            "unknown sexes",
            f"{column.table.place(column=column.index)}: sex coded 1 and 2 is ambiguous, as "
            "programs differ on which is male. Write female and male.",
        )
        return np.full(len(column.rows), UNREADABLE)
    sexes = read_states(column, cells.stated.sexes or _SEXES)
    choices = (
        " or ".join(cells.stated.sexes) or "female or male, f or m, or 0 for female and 1 for male"
    )
    for entry, sex in enumerate(sexes):
        if sex == UNREADABLE:
            fault = f"is not a sex. Write {choices}."
        elif stated and sex not in (default, NOT_GIVEN):
            fault = f"contradicts --sex {stated}. Leave the option out."
        else:
            continue
        problems.add(
            "unknown sexes", f"{cells.describe(entry, column)}: {column.texts[entry]!r} {fault}"
        )
    return np.where(sexes == NOT_GIVEN, default, sexes)


def read_directions(cells: CrossCells, problems: Problems) -> np.ndarray:
    """FORWARD, REVERSE, NOT_GIVEN or UNREADABLE, from R/qtl's pgm column."""
    column = cells.column("pgm")
    if column is None:
        return np.full(len(cells), NOT_GIVEN)
    directions = read_states(column, cells.stated.directions or DIRECTIONS)
    for entry in np.flatnonzero(directions == UNREADABLE).tolist():
        problems.add(
            "unknown directions",
            f"{cells.describe(entry, column)}: {column.texts[entry]!r} is not a direction of "
            f"the cross. Write {' or '.join(cells.stated.directions or DIRECTIONS)}.",
        )
    return directions


def require_sexes(cells: CrossCells, sexes: np.ndarray, problems: Problems) -> None:
    column = cells.column("sex")
    blank = np.flatnonzero(sexes == NOT_GIVEN).tolist()
    if len(blank) == len(sexes):
        problems.add(
            "missing sexes",
            "the X chromosome needs each individual's sex. Add a column named sex, or give "
            "--sex female or --sex male if all are alike.",
        )
        return
    for entry in blank:
        problems.add(
            "missing sexes",
            f"{cells.describe(entry, column)}: the sex is missing, and the X chromosome needs "
            "it. Write female or male.",
        )


def require_directions(cells: CrossCells, blank: np.ndarray, problems: Problems) -> None:
    for entry in np.flatnonzero(blank).tolist():
        problems.add(
            "missing directions",
            f"{cells.describe(entry, cells.column('pgm'))}: the direction of the cross is "
            "missing, and the X chromosome needs it. Write 0 or 1 in a column named pgm.",
        )


def as_flags(states: np.ndarray, name: str, notes: list[str]) -> np.ndarray | None:
    """True for MALE or REVERSE. None unless every individual has a state."""
    blank = np.count_nonzero(states == NOT_GIVEN)
    if 0 < blank < len(states):
        notes.append(f"The column {name} is not used, as it is missing for {blank:,}.")
    return None if blank else states == 1
