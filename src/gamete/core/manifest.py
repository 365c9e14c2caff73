"""result.json as saved: the result's own JSON, and under "storage" the files that belong to it."""

import hashlib
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gamete.core.errors import InputError
from gamete.core.result import FORMAT_VERSION

MANIFEST = "result.json"
# No folders, drives or hidden files, on any system.
_PLAIN_NAME = re.compile(r"\w([\w.-]*\w)?")


def is_plain_name(name: str) -> bool:
    """Whether `name` can only mean an ordinary file directly inside the result's folder."""
    return _PLAIN_NAME.fullmatch(name) is not None and name.casefold() != MANIFEST


def is_unchanged(path: Path, checksum: str) -> bool:
    """Whether `path` is a file with the content that gamete wrote."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == checksum


def encode_manifest(
    document: dict[str, Any], tables: dict[str, Any], files: Mapping[str, bytes]
) -> bytes:
    """`document` with the tables' schemas, every other file's checksum, and its own."""
    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    storage = {"files": checksums, "tables": tables}
    sealed = storage | {"checksum": _checksum(document | {"storage": storage})}
    return (json.dumps(document | {"storage": sealed}, indent=2, allow_nan=False) + "\n").encode()


def read_manifest(path: Path) -> dict[str, Any]:
    """The checked content of a result.json, in which every file name is plain."""
    try:
        document = json.loads(path.read_bytes())
        _require_known_version(path, document["format_version"])
        storage = document["storage"]
        intact = storage.pop("checksum") == _checksum(document)
        intact = intact and all(map(is_plain_name, storage["files"].keys()))
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{path} is damaged, or is not from a folder saved by gamete.") from error
    if not intact:
        raise InputError(f"{path} has been edited or damaged since gamete saved it.")
    return document


def _require_known_version(path: Path, version: int) -> None:
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this gamete reads up to version "
            f"{FORMAT_VERSION}: it needs a newer gamete."
        )


def _checksum(document: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(document).encode()).hexdigest()
