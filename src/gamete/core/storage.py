"""Save a result as a folder, and read it back whole."""

import contextlib
import csv
import hashlib
import os
import re
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from gamete.core.errors import InputError
from gamete.core.folder import locate, replace_result, require_replaceable
from gamete.core.manifest import MANIFEST, encode_manifest, is_plain_name, read_manifest
from gamete.core.result import RESERVED_KEYS, Provenance, Result
from gamete.core.sources import Source
from gamete.core.stored_table import decode_table, encode_table

POSTERIOR = "posterior.nc"
REPORT = "report.html"

AnyResult = TypeVar("AnyResult", bound=Result)


def save(
    result: Result, folder: str | os.PathLike[str], extras: Mapping[str, str | bytes] | None = None
) -> Path:
    """Write `result`, and the files in `extras` by name, in place of any earlier result."""
    folder = Path(folder).expanduser()
    files = {
        name: content if isinstance(content, bytes) else content.encode(errors="replace")
        for name, content in (extras or {}).items()
    }
    if unusable := [name for name in files if not is_plain_name(name) or name == POSTERIOR]:
        raise ValueError(f"Extra files cannot be named {unusable}.")
    schemas = {}
    for name, frame in result.tables.items():
        file_name = _table_file_name(name, taken=files)
        files[file_name], schema = encode_table(frame)
        schemas[name] = {"file": file_name} | schema
    if result.draws is not None:
        from gamete.core.stored_draws import encode_draws

        files[POSTERIOR] = encode_draws(result.draws, result.provenance)
    manifest = encode_manifest(result.to_dict(), schemas, files)
    with _saving_in(folder):
        replace_result(folder, manifest, files)
    return folder


def check_writable(
    folder: str | os.PathLike[str] | None, tables: Iterable[str] = (), *, draws: bool = True
) -> None:
    """Fail before a long run if `save` would evidently refuse a result with these parts."""
    if folder is None:
        return
    names = [REPORT, *[POSTERIOR] * draws, *(f"{name}.csv" for name in tables)]
    folder = Path(folder).expanduser()
    with _saving_in(folder):
        nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
        tempfile.TemporaryFile(dir=nearest).close()
        require_replaceable(folder, names)


def read(path: str | os.PathLike[str], kinds: Mapping[str, type[AnyResult]]) -> AnyResult:
    """The result saved in a folder, given the folder or its result.json, as one of `kinds`."""
    path = Path(path).expanduser()
    try:
        manifest = path / MANIFEST if path.is_dir() else path
        if not manifest.is_file():
            raise InputError(f"There is no saved result at {path}: {manifest} does not exist.")
        return _rebuild(manifest.parent, read_manifest(manifest), kinds)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {error.filename or path}: {_reason(error)}.") from error
    except (ValueError, LookupError, TypeError, AttributeError, csv.Error) as error:
        raise InputError(f"The result at {path} is damaged ({error!r}).") from error


def read_extra(folder: Path, name: str) -> bytes | None:
    """A file saved among the `extras`, checked against its checksum; None if there was none."""
    try:
        checksums = read_manifest(folder / MANIFEST)["storage"]["files"]
        return _read_file(folder, name, checksums) if name in checksums else None
    except OSError as error:
        raise InputError(f"Cannot read {error.filename or folder}: {_reason(error)}.") from error


def locate_extra(folder: Path, name: str) -> Path:
    """Where one of the `extras` is, for a reader that needs a path. It is checked likewise."""
    if read_extra(folder, name) is None:
        raise InputError(f"The result in {folder} has no {name}. Run the analysis again.")
    return locate(folder, name)


def _rebuild(
    folder: Path, document: dict[str, Any], kinds: Mapping[str, type[AnyResult]]
) -> AnyResult:
    if document["kind"] not in kinds:
        raise InputError(
            f"{folder} holds a result of kind {document['kind']!r}, from gamete "
            f"{document['gamete_version']}; expected one of: {', '.join(kinds)}."
        )
    checksums = document["storage"]["files"]
    tables = {
        name: decode_table(_read_file(folder, schema["file"], checksums), schema)
        for name, schema in document["storage"]["tables"].items()
    }
    draws = None
    if POSTERIOR in checksums:
        from gamete.core.stored_draws import decode_draws

        draws = decode_draws(_read_file(folder, POSTERIOR, checksums))
    sources = tuple(Source(**source) for source in document["inputs"])
    provenance = Provenance(
        document["settings"], document["seed"], sources, document["gamete_version"]
    )
    summary = {key: value for key, value in document.items() if key not in RESERVED_KEYS}
    return kinds[document["kind"]](summary, tables, provenance, draws)


def _read_file(folder: Path, name: str, checksums: Mapping[str, str]) -> bytes:
    checksum = checksums[name]  # first, since only the names listed here are known to be plain
    path = locate(folder, name)
    way_out = "Restore it, or run the analysis again."
    if not path.is_file():
        raise InputError(f"{path} is missing from the saved result. {way_out}")
    content = path.read_bytes()
    if hashlib.sha256(content).hexdigest() != checksum:
        raise InputError(f"{path} has been edited or damaged since gamete saved it. {way_out}")
    return content


def _table_file_name(table: str, taken: Collection[str]) -> str:
    """A table may be named after a trait, and some file systems ignore letter case."""
    stem = re.sub(r"[^\w-]+", "_", table).lstrip("-")[:60] or "table"
    folded = {name.casefold() for name in taken}
    name, copy = f"{stem}.csv", 1
    while name.casefold() in folded:
        copy += 1
        name = f"{stem}-{copy}.csv"
    return name


@contextlib.contextmanager
def _saving_in(folder: Path) -> Iterator[None]:
    try:
        if folder.exists() and not folder.is_dir():
            raise InputError(f"Cannot save in {folder}: it is a file. Name a folder instead.")
        yield
    except OSError as error:
        raise InputError(
            f"Cannot save in {folder}: {_reason(error)}. Mend that, or choose another folder."
        ) from error


def _reason(error: OSError) -> str:
    return (error.strerror or str(error)).lower()
