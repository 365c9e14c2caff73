"""Values as JSON's lists with arrays among them, and back. Decoding runs no code that they name."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from gamete.inference.resuming.walking import SCALARS, is_ours, pairs, parts, refill

_CONTAINERS: dict[str, type] = {"list": list, "dict": dict, "set": set}


class UnsavableError(Exception):
    """The message names what cannot be encoded."""


def memory_of(array: np.ndarray) -> np.ndarray:
    """The array that this is a view of, or itself."""
    while isinstance(array.base, np.ndarray):
        array = array.base
    return array


class Encoder:
    """An object met twice is encoded once. `locate` gives the path of one that the reader has."""

    def __init__(self, locate: Callable[[Any], list[int] | None] = lambda value: None) -> None:
        self._locate = locate
        self._met: dict[int, tuple[int, Any]] = {}  # which keeps them, and so their ids, alive

    def __call__(self, value: Any) -> Any:
        if type(value) in SCALARS:
            return value
        if (path := self._locate(value)) is not None:
            return ["at", 0, path]
        if id(value) in self._met:
            return ["met", self._met[id(value)][0]]
        self._met[id(value)] = (number := len(self._met)), value
        tag, *details = self._describe(value)
        return [tag, number, *details]

    def _describe(self, value: Any) -> list[Any]:
        kind = type(value)
        if kind is np.ndarray and not value.dtype.hasobject:
            memory = memory_of(value)
            if memory is value or not value.size or not memory.flags.forc:
                return ["array", value, value.flags.writeable]
            offset = value.ctypes.data - memory.ctypes.data
            return [
                "view",
                self(memory),
                np.empty(0, value.dtype),
                value.shape,
                offset,
                value.strides,
            ]
        if isinstance(value, np.generic):
            return ["number", np.array(value)]
        if kind is bytes:
            return ["bytes", np.frombuffer(value, np.uint8)]
        if kind is pd.DataFrame:
            return ["table", [self(_column(own)) for _, own in value.items()]]
        if kind is tuple or kind in _CONTAINERS.values():
            return [kind.__name__, [self(part) for part in parts(value)]]
        if is_ours(value) and kind.__qualname__.isidentifier():
            return ["ours", [self(x) for x in parts(value)], kind.__module__, kind.__qualname__]
        raise UnsavableError(f"a new {kind.__name__}")


class Decoder:
    """`find` gives the object at a path."""

    def __init__(self, find: Callable[[list[int]], Any] = list) -> None:
        self._find = find
        self._made: dict[int, Any] = {}

    def __call__(self, encoded: Any) -> Any:
        if not isinstance(encoded, list):
            return encoded
        tag, number, *details = encoded
        if tag == "at":
            return self._find(*details)
        if tag != "met":
            self._made[number] = self._build(tag, details)
        return self._made[number]

    def _build(self, tag: str, details: list[Any]) -> Any:
        first, *rest = details
        match tag:
            case "array":
                first.flags.writeable = rest[0]
                return first
            case "view":
                like, shape, offset, strides = rest
                return np.ndarray(shape, like.dtype, self(first).ravel("K"), offset, strides)
            case "number":
                return first[()]
            case "bytes":
                return first.tobytes()
            case "table":
                columns = map(self, first)
                return pd.DataFrame({name: pd.Series(x, dtype=kind) for name, kind, x in columns})
        held = [self(part) for part in first]
        if tag == "ours":
            return _instance(*rest, held=held)
        if tag == "tuple":
            return tuple(held)
        return _CONTAINERS[tag](pairs(held) if tag == "dict" else held)


def _column(column: pd.Series) -> tuple[Any, str, Any]:
    """Tables have numbered rows, and columns of numbers or text."""
    is_numeric = isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf"
    return column.name, str(column.dtype), np.array(column) if is_numeric else column.tolist()


def _instance(module: str, name: str, *, held: list[Any]) -> Any:
    """Of one of our classes, without importing or calling it."""
    kind = getattr(sys.modules.get(module), "__dict__", {}).get(name)
    if not (module.startswith("gamete.") and isinstance(kind, type) and kind.__module__ == module):
        raise ValueError(f"{name} is not ours")
    if issubclass(kind, tuple):
        return tuple.__new__(kind, held)
    refill(made := object.__new__(kind), held)
    return made
