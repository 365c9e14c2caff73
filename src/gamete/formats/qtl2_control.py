"""An R/qtl2 control file, in YAML or JSON, as plain text values."""

import json
from collections.abc import Iterable
from typing import Any

from gamete.core.errors import InputError, Problems
from gamete.formats.delimited import decode
from gamete.formats.files import File

SUFFIXES = (".yaml", ".yml", ".json")
_MOST_BYTES = 250_000
_DEEPEST = 10
_MOST_VALUES = 100_000  # an alias counts each time that it is used
_NOTHING = ("", "~", "null", "Null", "NULL")
_SWITCHES = {"true": True, "yes": True, "y": True, "t": True, "on": True, "1": True}
_SWITCHES |= {"false": False, "no": False, "n": False, "f": False, "off": False, "0": False}


class Control:
    """A setting of the wrong shape is added to the problems, and reads as if left out."""

    def __init__(self, file: File, problems: Problems) -> None:
        self.name = file.name
        self.settings = _parse(file)
        self._problems = problems

    def fault(self, key: str, message: str) -> None:
        self._problems.add("faults of the control file", f"{key} in {self.name} {message}")

    def texts(self, key: str) -> list[str]:
        value = self.settings.get(key, "")
        values = value if isinstance(value, list) else [] if value in _NOTHING else [value]
        if all(isinstance(item, str) for item in values):
            return values
        self.fault(key, "must be one value or a list of values.")
        return []

    def text(self, key: str) -> str:
        values = self.texts(key)
        if len(values) > 1:
            self.fault(key, "must be one value, not a list.")
        return values[0] if len(values) == 1 else ""

    def switch(self, key: str) -> bool:
        value = self.text(key).casefold() or "false"
        if value not in _SWITCHES:
            self.fault(key, "must be true or false.")
        return _SWITCHES.get(value, False)

    def pairs(self, key: str) -> dict[str, str]:
        value = self.settings.get(key, "")
        if not value or value in _NOTHING:
            return {}
        if isinstance(value, dict):
            # R's JSON writers put single values in lists.
            pairs = {
                k: v[0] if isinstance(v, list) and len(v) == 1 else v for k, v in value.items()
            }
            if all(isinstance(item, str) for item in pairs.values()):
                return pairs
        self.fault(key, "must hold pairs, each written as name: value.")
        return {}


class _Fault(Exception):
    pass


def _parse(file: File) -> dict[str, Any]:
    if len(file.content) > _MOST_BYTES:
        raise InputError(f"{file.name} is over {_MOST_BYTES:,} bytes, too long for a control file.")
    text = decode(file.content, file.name).decode()
    try:
        settings = _from_json(text) if file.name.casefold().endswith(".json") else _from_yaml(text)
    except _Fault as fault:
        raise InputError(f"{file.name} is not a valid control file: {fault}.") from None
    if not isinstance(settings, dict) or not {"crosstype", "geno"} & settings.keys():
        raise InputError(
            f"{file.name} is not an R/qtl2 control file, which sets crosstype, geno and gmap."
        )
    return settings


def _mapping(pairs: Iterable[tuple[Any, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if not isinstance(key, str):
            raise _Fault("a list stands where a name should")
        if key in mapping:
            raise _Fault(f"{key!r} is set twice. Delete one of them")
        mapping[key] = value
    return mapping


def _require_shallow(depth: int) -> None:
    if depth > _DEEPEST:
        raise _Fault(f"it is nested more than {_DEEPEST} deep")


def _from_json(text: str) -> Any:
    def plain(value: Any, depth: int) -> Any:
        _require_shallow(depth)
        if isinstance(value, dict):
            return {key: plain(item, depth + 1) for key, item in value.items()}
        if isinstance(value, list):
            return [plain(item, depth + 1) for item in value]
        return "" if value is None else str(value).strip(" ") or str(value)

    try:
        found = json.loads(text, parse_int=str, parse_float=str, object_pairs_hook=_mapping)
    except json.JSONDecodeError as error:
        raise _Fault(f"line {error.lineno}, column {error.colno}: {error.msg}") from None
    except RecursionError:
        raise _Fault(f"it is nested more than {_DEEPEST} deep") from None
    return plain(found, 0)


def _from_yaml(text: str) -> Any:
    """Builds nothing but text, lists and dicts, so a tag runs no code and `N` is not false."""
    import yaml

    budget = iter(range(_MOST_VALUES))

    def plain(node: Any, depth: int) -> Any:
        _require_shallow(depth)
        if next(budget, None) is None:
            raise _Fault(f"its aliases expand to more than {_MOST_VALUES:,} values")
        if isinstance(node, yaml.MappingNode):
            return _mapping((plain(k, depth + 1), plain(v, depth + 1)) for k, v in node.value)
        if isinstance(node, yaml.SequenceNode):
            return [plain(item, depth + 1) for item in node.value]
        return "" if node is None else node.value

    try:
        depth = 0
        for event in yaml.parse(text, yaml.BaseLoader):  # composing would recurse
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            _require_shallow(depth)
        return plain(yaml.compose(text, yaml.BaseLoader), 0)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise _Fault(f"{line}{error.problem}") from None
    except (yaml.YAMLError, ValueError, OverflowError):
        raise _Fault("it has characters that YAML does not allow") from None
