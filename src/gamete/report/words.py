"""Lists and counts in sentences."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

_MOST_NAMES = 12
_MOST_SKIPPED = 5


def listing(names: Sequence[str]) -> str:
    if len(names) > _MOST_NAMES:
        return first_few(names)
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def first_few(names: Sequence[str], most: int = _MOST_NAMES) -> str:
    """As in "a, b and 3 more"."""
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)


def trail_off(
    items: Sequence[Any] | np.ndarray, most: int, spell: Callable[[Any], str] = str
) -> str:
    """As in "a, b, ..."."""
    return ", ".join(map(spell, items[:most])) + ", ..." * (len(items) > most)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or f'{noun}s'}"


def skipped_notes(skipped: Mapping[str, str]) -> list[str]:
    """From the reason for each trait that was left out."""
    notes = [f"Skipped {name}: {why}" for name, why in skipped.items()]
    if (more := len(notes) - _MOST_SKIPPED) > 0:
        notes[_MOST_SKIPPED:] = [f"Skipped {more:,} more, which the JSON lists under skipped."]
    return notes


def short(name: str, most: int = 24) -> str:
    """For a label on a plot."""
    return name if len(name) <= most else f"{name[: most - 1]}\N{HORIZONTAL ELLIPSIS}"
