"""The objects in an .RData or .rds file, as far as they are plain data. Nothing is evaluated."""

import re
import warnings
from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np

from gamete.core.errors import InputError
from gamete.formats.files import File

_SIGNATURE = re.compile(
    rb"(RD[XBA][23]\n)?(?:X\n\0\0\0[\2\3]|B\n[\2\3]\0\0\0|A\r?\n[23]\r?\n\d{5})"
)
_LATIN_1 = 1 << 2
_MOST_IMPLIED = 20_000_000  # values that R stored as ranges, such as 1:n


def is_r_data(content: bytes) -> bool:
    return bool(_SIGNATURE.match(content))


class RValue:
    """One R object. Asking for what it does not have gives an empty answer."""

    def __init__(self, parsed: Any = None) -> None:
        self._parsed = parsed
        self.type = "NIL" if parsed is None else parsed.info.type.name

    def attribute(self, name: str) -> "RValue":
        return self._attributes.get(name, RValue())

    @cached_property
    def _attributes(self) -> dict[str, "RValue"]:
        return dict(_tagged(self._parsed and self._parsed.attributes))

    @property
    def classes(self) -> list[str]:
        return self.attribute("class").strings

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(int(size) for size in np.nan_to_num(self.attribute("dim").numbers))

    @property
    def items(self) -> list[tuple[str, "RValue"]]:
        """A list's elements, with their names."""
        values = self._parsed.value if self.type == "VEC" else []
        names = self.attribute("names").strings
        names += [""] * (len(values) - len(names))
        return list(zip(names, map(RValue, values), strict=False))

    def __getitem__(self, name: str) -> "RValue":
        return next((value for key, value in self.items if key == name), RValue())

    @property
    def numbers(self) -> np.ndarray:
        """Flat, in R's column order, with NaN for NA."""
        if self.type not in ("LGL", "INT", "REAL"):
            return np.empty(0)
        values = np.ma.asarray(self._parsed.value)
        with np.errstate(invalid="ignore"):  # R's NA is a signalling NaN
            return np.where(values.mask | np.isnan(values.data), np.nan, values.data)

    @property
    def strings(self) -> list[str]:
        """A character vector's, or a factor's. NA is blank."""
        if self.type == "INT" and (levels := self.attribute("levels")).type == "STR":
            text_of = dict(enumerate(levels.strings, 1))
            return [text_of.get(code, "") for code in self.numbers.tolist()]
        return [_text(item) for item in self._parsed.value] if self.type == "STR" else []

    def names_along(self, axis: int) -> list[str]:
        names = self.attribute("dimnames").items
        return names[axis][1].strings if axis < len(names) else []


def read_objects(file: File) -> dict[str, RValue]:
    """By name. The one object of an .rds file has a blank name."""
    from rdata.parser import DEFAULT_ALTREP_MAP, parse_data

    implied = 0.0

    def expand(name: bytes, state: Any) -> Any:
        nonlocal implied
        if name.startswith(b"compact"):
            implied += abs(state.value[0])
        elif name == b"deferred_string":
            implied += 20 * len(state.value[0].value)  # each becomes an object
        if not implied <= _MOST_IMPLIED:
            raise OverflowError
        return DEFAULT_ALTREP_MAP[name](state)

    expanders = {name: partial(expand, name) for name in DEFAULT_ALTREP_MAP}
    try:
        with warnings.catch_warnings(action="ignore"):
            parsed = parse_data(file.content, altrep_constructor_dict=expanders).object
    except Exception:  # the library signals bad input with every kind, assertions included
        raise InputError(
            f"{file.name} is damaged, or holds R objects of a kind, size or depth that cannot be "
            'read here. In R, save the cross alone: saveRDS(cross, "cross.rds").'
        ) from None
    return dict(_tagged(parsed)) if file.content.startswith(b"RD") else {"": RValue(parsed)}


def _tagged(node: Any) -> Iterator[tuple[str, RValue]]:
    """The entries of a pairlist, in which R keeps attributes and workspaces."""
    while node is not None and node.info.type.name == "LIST" and node.tag is not None:
        symbol = node.tag.referenced_object or node.tag
        yield _text(symbol.value), RValue(node.value[0])
        node = node.value[1]


def _text(item: Any) -> str:
    if not isinstance(content := getattr(item, "value", None), bytes):
        return ""
    return content.decode("latin-1" if item.info.gp & _LATIN_1 else "utf-8", "replace")
