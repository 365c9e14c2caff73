"""The errors a user can mend. The command line prints them without a traceback and exits 2."""

import difflib
from collections.abc import Collection, Iterable
from typing import NoReturn

_SHOWN_OF_A_KIND = 5
_LISTED_NAMES = 12


class InputError(ValueError):
    """Bad input. The message names the place and the way out."""


class Problems:
    """Collects faults so that one run reports them all, a few of each kind."""

    def __init__(self, subject: str) -> None:
        self.subject = subject
        self._shown: dict[str, list[str]] = {}
        self._hidden: dict[str, int] = {}

    def add(self, kind: str, message: str) -> None:
        """Record a fault. `kind` is a plural phrase, such as "duplicate markers"."""
        shown = self._shown.setdefault(kind, [])
        if len(shown) < _SHOWN_OF_A_KIND:
            shown.append(message)
        else:
            self._hidden[kind] = self._hidden.get(kind, 0) + 1

    def __len__(self) -> int:
        return sum(map(len, self._shown.values())) + sum(self._hidden.values())

    def raise_if_any(self) -> None:
        if self._shown:
            self.fail()

    def fail(self) -> NoReturn:
        lines = []
        for kind, shown in self._shown.items():
            lines += shown
            if kind in self._hidden:
                lines.append(f"and {self._hidden[kind]:,} more {kind}")
        if len(lines) == 1:
            raise InputError(f"{self.subject}: {lines[0]}")
        raise InputError("\n  - ".join([f"{self.subject} has {len(self):,} problems:", *lines]))


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence with the known names nearest to `name`, or with the first few of them."""
    names = list(known)
    by_folded = {candidate.casefold(): candidate for candidate in names}
    near = difflib.get_close_matches(name.casefold(), by_folded, n=5, cutoff=0.5)
    if near:
        return f"Did you mean {' or '.join(repr(by_folded[folded]) for folded in near)}?"
    if not names:
        return "There are none to choose from."
    rest = f" and {len(names) - _LISTED_NAMES:,} more" if len(names) > _LISTED_NAMES else ""
    return f"Choose from {', '.join(names[:_LISTED_NAMES])}{rest}."


def choose(option: str, value: str, choices: Collection[str]) -> str:
    """The one of the lower-case `choices` that `value` spells, in any letter case."""
    choice = str(value).strip().casefold()
    if choice not in choices:
        raise InputError(f"{option} cannot be {value!r}. Choose from {', '.join(choices)}.")
    return choice


def require_range(option: str, value: float, low: float, high: float) -> None:
    """Refuse a numeric option outside [low, high], NaN included."""
    if not low <= value <= high:
        raise InputError(f"{option} is {value}; give a value from {low:,} to {high:,}.")
