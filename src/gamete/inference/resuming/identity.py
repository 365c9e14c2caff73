"""What makes two calls the same fit: the release, the function, its options and its data."""

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import numpy as np
import pandas as pd

from gamete.core.sources import Source
from gamete.core.version import __version__
from gamete.inference.resuming.walking import SCALARS, is_users, parts

Identity = dict[str, str]

_LONGEST_SHOWN = 60
_DIGEST = "sha256:"


def identify(function: str, arguments: Mapping[str, Any], sources: Sequence[Source]) -> Identity:
    """Files and tables count by their content, which `sources` has, so they may be moved."""
    identity = {"the version of gamete": __version__, "the analysis": function}
    for name, value in arguments.items():
        identity[f"--{name.replace('_', '-')}"] = _describe(value, sources)
    for number, source in enumerate(sources, 1):
        identity[f"input {number}"] = _DIGEST + source.sha256
    return identity


def differences(saved: Identity, own: Identity, sources: Sequence[Source]) -> list[str]:
    names = {f"input {k}": f"the data in {source.name}" for k, source in enumerate(sources, 1)}
    found = []
    for key in saved | own:
        was, now = saved.get(key, "None"), own.get(key, "None")
        if was != now and (was.startswith(_DIGEST) or now.startswith(_DIGEST)):
            found.append(names.get(key, key))
        elif was != now:
            found.append(f"{key} (it was {was}, and is now {now})".replace(" None", " not given"))
            if not key.startswith("--"):  # then the options may well mean something else
                break
    return found


def _describe(value: Any, sources: Sequence[Source]) -> str:
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if isinstance(value, str):
        name, mark, sheet = Path(value).name.partition("#")
        for number, source in enumerate(sources, 1):
            if source.name in (name, name + mark + sheet) and Path(value).parent.is_dir():
                return f"input {number}{mark}{sheet}"
    if isinstance(value, pd.DataFrame):
        return "a table"
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, list | tuple) and len(value) < _LONGEST_SHOWN:
        value = ",".join(_describe(item, sources) for item in value)
    if type(value) in SCALARS and len(str(value)) <= _LONGEST_SHOWN:
        return str(value)
    digest = hashlib.sha256()
    for piece in _pieces(value, {}):
        digest.update(piece)
    return _DIGEST + digest.hexdigest()


def _pieces(value: Any, met: dict[int, Any]) -> Iterator[bytes]:
    """A function counts by its code alone, as a cache or a counter in it changes no draw."""
    value = getattr(value, "py_func", value)  # of a Numba function
    if isinstance(value, pd.DataFrame | pd.Series | pd.Index):
        value = np.asarray(value)
    if isinstance(value, np.ndarray) and value.dtype.hasobject:
        value = value.tolist()
    yield type(value).__name__.encode()
    if isinstance(value, np.ndarray | np.generic):
        yield from (repr((value.shape, value.dtype)).encode(), value.tobytes())
    elif type(value) in SCALARS or isinstance(value, bytes):
        yield ascii(value).encode()
    elif isinstance(value, set | frozenset):
        yield ascii(sorted(map(repr, value))).encode()
    elif isinstance(value, FunctionType):
        yield from _pieces(value.__code__, met)
    elif isinstance(value, CodeType):
        yield from _pieces((value.co_code, value.co_names, value.co_consts), met)
    elif isinstance(value, tuple) or not (id(value) in met or is_users(value)):
        met[id(value)] = value  # which keeps its id from being used again
        held = parts(value)
        if SCALARS.issuperset(map(type, held)):
            yield ascii(held).encode()
        else:
            for part in held:
                yield from _pieces(part, met)
