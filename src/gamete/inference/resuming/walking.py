"""What an object holds, as a flat list, and how to put other things in their places.

Ours and the user's objects and functions are looked into. A library's are taken as constant.
"""

import dis
import functools
import itertools
import sys
from collections import deque
from collections.abc import Iterable
from types import CellType, CodeType, FunctionType, MethodType, SimpleNamespace
from typing import Any, Literal

SCALARS = frozenset({type(None), bool, int, float, str})


def parts(value: Any) -> list[Any]:
    """Where they have names, each name comes before its part."""
    if isinstance(value, list | tuple | set | deque):
        return list(value)
    if isinstance(value, dict):
        return _flatten(value.items())
    if isinstance(value, CellType):
        try:
            return [value.cell_contents]
        except ValueError:  # not yet assigned
            return []
    if isinstance(value, FunctionType):
        held = [value.__closure__, value.__defaults__, value.__kwdefaults__]
        names = _global_names(value.__code__) if is_users(value) else ()
        return held + _flatten((x, value.__globals__[x]) for x in names if x in value.__globals__)
    if isinstance(value, MethodType):
        return [value.__self__, value.__func__]
    if isinstance(value, functools.partial):
        return [value.func, value.args, value.keywords]
    return _flatten(_attributes(value).items())


def refill(value: Any, new: list[Any]) -> None:
    """Make `new` the parts of an object whose parts can change."""
    if isinstance(value, list | deque):
        value.clear()
        value.extend(new)
    elif isinstance(value, set | dict):
        value.clear()
        dict.update(value, pairs(new)) if isinstance(value, dict) else value.update(new)
    elif isinstance(value, CellType):
        (value.cell_contents,) = new
    elif isinstance(value, FunctionType):
        value.__globals__.update(pairs(new[3:]))
    else:
        for name in _attributes(value).keys() - set(new[::2]):
            object.__delattr__(value, name)
        for name, part in pairs(new):
            object.__setattr__(value, name, part)


def pairs(flat: list[Any]) -> Iterable[tuple[Any, Any]]:
    return zip(flat[::2], flat[1::2], strict=True)


def is_ours(value: Any) -> bool:
    return _author(type(value).__module__) == "gamete"


def is_users(value: Any) -> bool:
    return _author((value if isinstance(value, FunctionType) else type(value)).__module__) == "user"


@functools.cache
def _author(module: str | None) -> Literal["gamete", "library", "user"]:
    package = str(module).partition(".")[0]
    file = getattr(sys.modules.get(package), "__file__", None) or ""
    if package == "gamete":
        return "gamete"
    is_installed = "-packages" in file and package != "__main__"
    return "library" if is_installed or package in sys.stdlib_module_names else "user"


def _flatten(items: Iterable[tuple[Any, Any]]) -> list[Any]:
    return list(itertools.chain.from_iterable(items))


def _attributes(value: Any) -> dict[str, Any]:
    """Without cached properties, which come and go."""
    if not (is_ours(value) or is_users(value) or isinstance(value, SimpleNamespace)):
        return {}
    kind = type(value)
    slots = {x: getattr(value, x) for x in getattr(kind, "__slots__", ()) if hasattr(value, x)}
    return {
        name: part
        for name, part in (getattr(value, "__dict__", {}) | slots).items()
        if not isinstance(getattr(kind, name, None), functools.cached_property)
    }


@functools.lru_cache(maxsize=1024)
def _global_names(code: CodeType) -> tuple[str, ...]:
    own = [step.argval for step in dis.get_instructions(code) if step.opname.endswith("_GLOBAL")]
    inner = [
        x for part in code.co_consts if isinstance(part, CodeType) for x in _global_names(part)
    ]
    return tuple(dict.fromkeys(own + inner))
