"""Chains by parameter, whatever they came from: CODA files, a result or plain arrays."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gamete.core.elements import name_elements
from gamete.core.errors import InputError
from gamete.core.result import Draws, Result
from gamete.core.sources import Source
from gamete.report.words import listing

_MANY_CHAINS = 64  # more than this, and than the draws, means that the axes are swapped


@dataclass(eq=False, repr=False)
class Chains(Mapping[str, np.ndarray]):
    """An array [chain, draw] for each parameter, with the iteration number of each draw."""

    arrays: dict[str, np.ndarray]
    iterations: dict[str, np.ndarray]
    sources: tuple[Source, ...] = ()
    notes: list[str] = field(default_factory=list)  # what a reader of the results should know

    def __getitem__(self, name: str) -> np.ndarray:
        return self.arrays[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.arrays)

    def __len__(self) -> int:
        return len(self.arrays)

    def __repr__(self) -> str:
        return f"<{self.count} chains of {listing(list(self))}>"

    @property
    def count(self) -> int:
        return len(next(iter(self.values())))

    def groups(self, names: list[str]) -> list[list[str]]:
        """These parameters, gathered by the iterations at which they were monitored."""
        groups: dict[bytes, list[str]] = {}
        for name in names:
            groups.setdefault(self.iterations[name].tobytes(), []).append(name)
        return list(groups.values())

    def all_iterations(self) -> np.ndarray:
        """Those at which any parameter was monitored."""
        return np.unique(np.concatenate([self.iterations[x[0]] for x in self.groups(list(self))]))

    def stack(self, names: list[str], iterations: np.ndarray) -> np.ndarray:
        """[parameter, chain, draw] at iterations that all these parameters have."""
        stacked = np.empty((len(names), self.count, len(iterations)))
        for place, name in enumerate(names):
            own = self.iterations[name]
            is_all = len(own) == len(iterations)
            stacked[place] = self[name] if is_all else self[name][:, own.searchsorted(iterations)]
        return stacked


def as_chains(given: Result | Mapping[str, Any]) -> Chains:
    if isinstance(given, Chains):
        return given
    if isinstance(given, Result):
        if given.draws is None:
            raise InputError(f"This {given.kind} result has no draws. Give one from a sampler.")
        return _of_draws(given.draws)
    if not isinstance(given, Mapping):
        raise InputError(
            f"Cannot take chains from an object of type {type(given).__name__}. Give a result, "
            "or a dictionary of arrays [chain, draw]."
        )
    return _of_arrays({str(name): _numbers(name, values) for name, values in given.items()})


def _numbers(name: str, given: Any) -> np.ndarray:
    try:
        values = np.ma.asarray(given)
    except ValueError:
        raise InputError(f"The chains of {name!r} differ in length. Cut them to one.") from None
    if values.dtype.kind not in "biuf" or not values.ndim or not values.size:
        raise InputError(f"{name!r} must be an array [chain, draw] of real numbers.")
    if values.ndim > 1 and len(values) > max(values.shape[1], _MANY_CHAINS):
        raise InputError(
            f"{name!r} has {len(values):,} chains of {values.shape[1]:,} draws. Transpose it to "
            "[chain, draw], or give a single chain a first axis of length 1."
        )
    return np.atleast_2d(np.ma.filled(values.astype(float, copy=False), np.nan))


def _of_arrays(arrays: dict[str, np.ndarray]) -> Chains:
    shapes = {values.shape[:2]: name for name, values in arrays.items()}
    if len(shapes) > 1:
        found = listing([f"{shape} for {name!r}" for shape, name in shapes.items()])
        raise InputError(f"The arrays must agree in chains and draws, but have {found}.")
    elements: dict[str, np.ndarray] = {}
    for name, values in arrays.items():
        own = name_elements(name, ("",) * values.ndim, values, {})
        if twice := own.keys() & elements.keys():
            raise InputError(f"{min(twice)} is given twice: alone, and in its array.")
        elements |= own
    return _numbered(elements)


def _of_draws(draws: Draws) -> Chains:
    arrays = {
        name: name_elements(name, dims, np.asarray(values, float), draws.coords)
        for name, (dims, values) in draws.variables.items()
    }
    if "draw" in draws.coords:
        elements = {name: x for array in arrays.values() for name, x in array.items()}
        return _monitored(elements, np.array(draws.coords["draw"]))
    # NaN pads a list whose length varies, such as that of the QTL. A place in such a list is not
    # one quantity from draw to draw.
    kept: dict[str, np.ndarray] = {}
    varying = []
    for name, array in arrays.items():
        present = {element: x for element, x in array.items() if not np.isnan(x).all()}
        if any(np.isnan(x).any() for x in present.values()):
            varying.append(name)
        else:
            kept |= present
    chains = _numbered(kept)
    if varying:
        chains.notes.append(f"Left out, as they exist in only some draws: {listing(varying)}.")
    return chains


def _monitored(elements: dict[str, np.ndarray], iterations: np.ndarray) -> Chains:
    """From draws laid out over all iterations, with NaN where a parameter was not monitored."""
    chains = Chains({}, {})
    for name, values in elements.items():
        held = ~np.isnan(values).all(axis=0)
        if held.any():
            kept = slice(None) if held.all() else held
            chains.arrays[name], chains.iterations[name] = values[:, kept], iterations[kept]
    if not chains:
        raise InputError("Every draw is missing. Mend the model, and run it again.")
    return chains


def _numbered(elements: dict[str, np.ndarray]) -> Chains:
    if not elements:
        raise InputError("There are no parameters. Give at least one array [chain, draw].")
    iterations = np.arange(1, next(iter(elements.values())).shape[1] + 1)
    return Chains(elements, dict.fromkeys(elements, iterations))
