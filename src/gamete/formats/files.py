"""A file's bytes, unpacked and within the size limit, and its checksum."""

import bz2
import gzip
import hashlib
import io
import lzma
import os
import re
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, NamedTuple

from gamete.core.errors import InputError
from gamete.core.sources import Source

MAX_BYTES = 2_000_000_000
_PACKINGS: dict[str, tuple[bytes, Callable[[IO[bytes]], Any]]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh[1-9]1AY&SY", bz2.open),
    "xz": (rb"\xfd7zXZ\x00", lzma.open),
}


class File(NamedTuple):
    """The checksum is of the file as stored. `part` names a sheet, an R object or a member."""

    content: bytes
    source: Source
    part: str | None = None

    @property
    def name(self) -> str:
        return self.source.name


def open_file(address: str | os.PathLike[str]) -> File:
    """A user's path, which may end in #PART."""
    path = Path(os.path.expanduser(address))  # noqa: PTH111 (Path's own raises on ~nobody)
    whole, _, part = str(path).rpartition("#")
    if whole and not os.path.lexists(path) and os.path.isfile(whole):  # noqa: PTH113
        return read_file(Path(whole))._replace(part=part)
    return read_file(path)


def read_file(path: Path) -> File:
    try:
        require_size(path.name, path.stat().st_size)
        with path.open("rb") as stream:
            return read_stream(stream, path.name)
    except FileNotFoundError:
        raise InputError(f"There is no file {path}. Check the name and the folder.") from None
    except OSError as error:
        reason = "it is a folder, not a file" if os.path.isdir(path) else error.strerror  # noqa: PTH112
        raise InputError(f"Cannot read {path}: {reason}.") from None


def read_stream(stream: IO[bytes], name: str) -> File:
    """The content, through gzip, bzip2 or xz if need be."""
    content = _read_within_limit(stream, name)
    source = Source(name, hashlib.sha256(content).hexdigest())
    for packing, (signature, unpack) in _PACKINGS.items():
        if re.match(signature, content):
            try:
                return File(_read_within_limit(unpack(io.BytesIO(content)), name), source)
            except (OSError, EOFError, zlib.error, lzma.LZMAError):
                message = f"{name} is a damaged {packing} file. Copy or pack it again."
                raise InputError(message) from None
    return File(content, source)


def require_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{name} holds more than the limit of {MAX_BYTES / 1e9:g} GB, counted unpacked. "
            "Keep fewer rows or columns."
        )


def _read_within_limit(stream: IO[bytes], name: str) -> bytes:
    content = io.BytesIO()
    while chunk := stream.read(1 << 22):
        require_size(name, content.tell() + len(chunk))
        content.write(chunk)
    return content.getvalue()
