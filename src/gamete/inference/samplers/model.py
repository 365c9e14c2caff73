"""A user's model: functions of one vector of parameters, and that vector's names and bounds."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from gamete.core.errors import InputError, suggest
from gamete.inference.samplers.steps import Density, Draw, Names, Step

MOST_PARAMETERS = 5000

_SHOWN_VALUES = 12


class Layout(NamedTuple):
    """By element of the vector, but for `groups`."""

    names: list[str]
    groups: dict[str, int | slice]  # the place of each scalar, and the places of each array
    lower: np.ndarray
    upper: np.ndarray


@dataclass(frozen=True, eq=False)
class Model:
    """The functions take `theta`, the parameters in the order of `bounds`. See docs/models.md."""

    log_likelihood: Density
    log_prior: Density | None
    bounds: Mapping[str, Any] | Sequence[Any]
    _: KW_ONLY
    name: str = ""
    data: Any = None
    steps: Sequence[Step] = ()
    start: Any = None
    integers: Names = ()
    flat: Names = ()
    replicate: Draw | None = None

    def __post_init__(self) -> None:
        require_function("log_likelihood", self.log_likelihood)
        for name in ("log_prior", "replicate"):
            if getattr(self, name) is not None:
                require_function(name, getattr(self, name))
        if not isinstance(self.steps, Sequence) or not all(isinstance(s, Step) for s in self.steps):
            raise InputError("steps must be a list of Gibbs, Hastings, Metropolis and Slice steps.")
        for names in (self.flat, self.integers, *(step.parameters for step in self.steps)):
            self.places(names)
        if self.observed is None and self.replicate is not None:
            raise InputError("replicate needs data, the observations that it imitates.")

    @cached_property
    def layout(self) -> Layout:
        return _lay_out(self.bounds)

    @property
    def names(self) -> list[str]:
        return self.layout.names

    @property
    def size(self) -> int:
        return len(self.names)

    @cached_property
    def whole(self) -> np.ndarray:
        """[parameter]: it takes whole numbers only."""
        return np.isin(np.arange(self.size), self.places(self.integers))

    @cached_property
    def observed(self) -> np.ndarray | None:
        if self.data is None:
            return None
        try:
            values = np.atleast_1d(np.asarray(self.data, float))
        except (TypeError, ValueError):
            raise InputError("data must be the observed responses, as numbers.") from None
        if not values.size or not np.isfinite(values).all():
            raise InputError("data is empty or has missing values. Give the responses in use.")
        return values

    @cached_property
    def _places(self) -> dict[str, int | slice]:
        return {name: place for place, name in enumerate(self.names)} | self.layout.groups

    def places(self, names: Names) -> np.ndarray:
        """Where these parameters, or whole arrays of them, are in `theta`."""
        everywhere, found = np.arange(self.size), []
        if names is None:
            return everywhere
        for name in [names] if isinstance(names, str) else names:
            if name not in self._places:
                near = suggest(str(name), self.layout.groups)
                raise InputError(f"The model has no parameter {name!r}. {near}")
            found += np.atleast_1d(everywhere[self._places[name]]).tolist()
        if len(set(found)) < len(found):
            raise InputError(f"{list(names)} names a parameter twice.")
        return np.array(found, np.int64)

    def label(self, function: str) -> str:
        return f"{function} of {self.name}" if self.name else function

    def show(self, theta: np.ndarray) -> str:
        """A point for a message. Values past the parameters are auxiliary ones."""
        names = self.names + [f"u[{k + 1}]" for k in range(len(theta) - self.size)]
        pairs = [f"{name} = {value!r}" for name, value in zip(names, theta.tolist(), strict=True)]
        rest = len(pairs) - _SHOWN_VALUES
        return ", ".join(pairs[:_SHOWN_VALUES]) + f" and {rest:,} more" * (rest > 0)


def require_function(name: str, function: object) -> None:
    if not callable(function):
        raise InputError(f"{name} must be a function, not {type(function).__name__}.")


def _lay_out(bounds: Any) -> Layout:
    names, pairs = list[str](), []
    groups: dict[str, int | slice] = {}
    for name, entry in (bounds if isinstance(bounds, Mapping) else {"theta": bounds}).items():
        if not isinstance(name, str) or name in ("", "chain", "draw") or "[" in name:
            raise InputError(
                f"A parameter cannot be named {name!r}. Use text without brackets, other than "
                '"chain" and "draw". For an array, give a list of bounds.'
            )
        is_array = isinstance(entry, Sequence | np.ndarray) and not _is_pair(entry)
        count = len(entry) if is_array else 1
        if len(names) + count > MOST_PARAMETERS:
            raise InputError(f"A model can have at most {MOST_PARAMETERS:,} parameters.")
        groups[name] = slice(len(names), len(names) + count) if is_array else len(names)
        names += [f"{name}[{k + 1}]" for k in range(count)] if is_array else [name]
        pairs += list(entry) if is_array else [entry]
    if not names:
        raise InputError('bounds is empty. Give each parameter, as in {"sd": (0, None)}.')
    lower, upper = np.array([_read_pair(*entry) for entry in zip(names, pairs, strict=True)]).T
    return Layout(names, groups, lower, upper)


def _is_pair(entry: Any) -> bool:
    return (
        isinstance(entry, Sequence | np.ndarray)
        and len(entry) == 2
        and all(end is None or isinstance(end, Real) for end in entry)
    )


def _read_pair(name: str, entry: Any) -> tuple[float, float]:
    if _is_pair(entry):
        low = -math.inf if entry[0] is None else float(entry[0])
        high = math.inf if entry[1] is None else float(entry[1])
        if low < high:
            return low, high
    raise InputError(
        f"The bounds of {name} are {entry!r}. Give (low, high), with low below high and None for "
        "no limit."
    )
