"""Chains gathered back into arrays, as posterior.nc and ArviZ have them."""

import math
import re

import numpy as np

from gamete.core.elements import WHOLE_NAMES
from gamete.core.errors import InputError
from gamete.core.result import Draws
from gamete.formats.coda_chains import Chains

MAX_VALUES = 500_000_000
_OTHERS = "other_parameters"
_MOST_VARIABLES = 200  # netCDF slows with the square of their number
_MOST_CELLS_AN_ELEMENT = 2
_NAME = re.compile(r"([A-Za-z][\w.]{0,99})(?:\[([^\[\]\0]+)\])?")
_RESERVED = re.compile(rf"chain|draw|{WHOLE_NAMES}|{_OTHERS}|.*_index\d*")
_WHOLE_NUMBER = re.compile("0|[1-9][0-9]{0,8}")
_SAMPLE = ("chain", "draw")

_Array = dict[str, tuple[str, ...]]  # each element's labels


def as_draws(chains: Chains) -> Draws:
    """`draw` holds iteration numbers, and NaN stands wherever a parameter was not monitored.

    Parameters that make no array under a name of its own lie side by side in one variable.
    """
    iterations = chains.all_iterations()
    if len(chains) * chains.count * len(iterations) > MAX_VALUES:
        raise InputError(
            f"Parameters times chains times iterations is over the limit of {MAX_VALUES:,}. "
            "Choose fewer parameters with --monitor."
        )
    draws = Draws({}, {"draw": iterations.tolist()})
    others = dict.fromkeys(chains)
    for name, array in _arrays(list(chains)).items():
        axes = [list(dict.fromkeys(labels)) for labels in zip(*array.values(), strict=False)]
        is_dense = math.prod(map(len, axes)) <= _MOST_CELLS_AN_ELEMENT * len(array)
        is_even = len(set(map(len, array.values()))) == 1
        if is_dense and is_even and len(draws.variables) < _MOST_VARIABLES:
            dims = [f"{name}_index{at + 1 if len(axes) > 1 else ''}" for at in range(len(axes))]
            axes = list(map(_in_order, axes))
            values = _lay_out(chains, array, axes, iterations)
            draws.variables[name] = (*_SAMPLE, *dims), values
            draws.coords |= dict(zip(dims, map(_as_numbers, axes), strict=True))
            for element in array:
                del others[element]
    if others:
        values = _lay_out(chains, {name: (name,) for name in others}, [list(others)], iterations)
        draws.variables[_OTHERS] = (*_SAMPLE, WHOLE_NAMES), values
        draws.coords[WHOLE_NAMES] = list(others)
    return draws


def _arrays(names: list[str]) -> dict[str, _Array]:
    arrays: dict[str, _Array] = {}
    for name in names:
        if (parts := _NAME.fullmatch(name)) and not _RESERVED.fullmatch(parts[1]):
            arrays.setdefault(parts[1], {})[name] = tuple(parts[2].split(",")) if parts[2] else ()
    return arrays


def _as_numbers(labels: list[str]) -> list:
    return list(map(int, labels)) if all(map(_WHOLE_NUMBER.fullmatch, labels)) else labels


def _in_order(labels: list[str]) -> list[str]:
    return sorted(labels, key=int) if all(map(_WHOLE_NUMBER.fullmatch, labels)) else labels


def _lay_out(
    chains: Chains, array: _Array, axes: list[list[str]], iterations: np.ndarray
) -> np.ndarray:
    places = [{label: at for at, label in enumerate(axis)} for axis in axes]
    values = np.full((*map(len, axes), chains.count, len(iterations)), np.nan)
    for name, labels in array.items():
        own = chains.iterations[name]
        held = slice(None) if len(own) == len(iterations) else iterations.searchsorted(own)
        cell = tuple(place[label] for place, label in zip(places, labels, strict=True))
        values[cell][:, held] = chains[name]
    return np.moveaxis(values, (-2, -1), (0, 1))
