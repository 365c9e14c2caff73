"""What is wrong with a column that cannot be a variable, and the way out."""

import numpy as np

from gamete.ising.inputs.coding import Coding, Value
from gamete.ising.inputs.sheet import Sheet
from gamete.ising.patterns import MISSING
from gamete.report.words import counted, trail_off

MISSING_CODES = {"9", "-9", "99", "-99", "999", "-999", "-9999", "./.", "NN", "00", "NC"}

_LEAVE_OUT = "Delete it, or choose the others with --columns."
_SHOWN_VALUES = 6
_RARE = 3


def report_constant(sheet: Sheet, name: str, coding: Coding, values: list[Value], at: str) -> None:
    """`at` says which rows were looked at, if not all."""
    what = f"is always {coding.levels[0]!r}" if coding.levels else "has no values"
    advice = ""
    if coding.levels and MISSING in coding.states:
        gap = min(
            x.text for x, state in zip(values, coding.states, strict=True) if state == MISSING
        )
        advice = (
            f"Cells that are {repr(gap) if gap else 'blank'} count as missing: if they mean "
            "absent, write 0 for them and 1 for the rest. "
        )
    sheet.problems.add(
        "constant columns",
        f"the column {name!r} {what}{at}, and a variable needs two values. {advice}{_LEAVE_OUT}",
    )


def report_many_values(
    sheet: Sheet, name: str, levels: list[str], states: np.ndarray, rows: np.ndarray, hint: str
) -> None:
    """`states` index `levels`, and are those of these `rows` of the sheet."""
    sizes = np.bincount(states[states != MISSING])
    rarest = int(sizes.argmin())
    shown = trail_off(levels, _SHOWN_VALUES, repr)
    if len(levels) == 3 and (codes := MISSING_CODES.intersection(levels)):
        hint = f"If {min(codes)} means missing, write NA for it."
    sheet.problems.add(
        "columns of more than two values",
        f"the column {name!r} has {len(levels):,} values ({shown}), and a variable needs two. The "
        f"rarest, {levels[rarest]!r}, is at {sheet.place(rows[np.argmax(states == rarest)])}. "
        f"{hint or 'Recode it as two values and NA, or choose the others with --columns.'}",
    )


def report_copies(sheet: Sheet, names: list[str], states: np.ndarray) -> set[str]:
    """The variables that repeat an earlier one or its opposite. `states` is [variable, row]."""
    seen: dict[bytes, tuple[str, int]] = {}
    copies = set()
    for name, own in zip(names, states, strict=True):
        given = own != MISSING
        start = int(own[given.argmax()])
        key = np.packbits(own == start).tobytes() + np.packbits(given).tobytes()
        first, first_start = seen.setdefault(key, (name, start))
        if first == name:
            continue
        copies.add(name)
        rare = int(min(np.count_nonzero(own == 0), np.count_nonzero(own == 1)))
        chance = (
            f" Their rarer value is in only {counted(rare, 'row')}, so this may be chance: "
            "such rare variables say little, and are best left out or pooled."
        )
        sheet.problems.add(
            "duplicate columns",
            f"the columns {first!r} and {name!r} are "
            f"{'the same' if start == first_start else 'opposites'} in every row, so their "
            f"coupling would be infinite.{chance * bool(rare <= _RARE)} Delete one, or choose the "
            "others with --columns.",
        )
    return copies
