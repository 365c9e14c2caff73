"""Options that analyses share. Names and pairs are typed as "A,B" or given as a sequence."""

import math
from collections.abc import Sequence
from typing import Any

from gamete.core.errors import InputError

Names = str | Sequence[str] | None
Pair = str | Sequence[float] | None


def split_names(names: Names, known: Sequence[str] = ()) -> list[str]:
    """A list, or text with commas, unless that text is itself a known name."""
    if isinstance(names, str):
        names = [names] if names in known else names.split(",")
    listed = () if names is None else names
    return list(dict.fromkeys(filter(None, (str(name).strip() for name in listed))))


def read_pair(option: str, given: Pair, kind: Any) -> Any:
    """As the NamedTuple `kind`, whose fields must be positive, except one named "mean"."""
    if given is None:
        return None
    try:
        pair = kind(*map(float, given.split(",") if isinstance(given, str) else given))
    except (TypeError, ValueError):
        pair = kind(math.nan, math.nan)
    if not all(
        abs(x) < 1e60 and (x > 1e-60 or name == "mean") for name, x in pair._asdict().items()
    ):
        positive = " and ".join(name for name in kind._fields if name != "mean")
        raise InputError(
            f"{option} cannot be {given!r}. Give {','.join(kind._fields).upper()}, two numbers "
            f"with the {positive} above 0."
        )
    return pair


def require_data_or_example(data: object, example: bool, what: str) -> None:
    if example == (data is not None):
        raise InputError(f"Give either {what} or --example.")
