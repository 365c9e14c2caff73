"""A file's bytes, unpacked and within the size limit, and its checksum."""

import gzip
import hashlib
import io
import zlib
from pathlib import Path

from gamete.core.errors import InputError
from gamete.core.sources import Source

MAX_BYTES = 2_000_000_000
_GZIP_SIGNATURE = b"\x1f\x8b"


def read_file(path: Path) -> tuple[bytes, Source]:
    """The content, through gzip if need be. The checksum is that of the file as stored."""
    try:
        require_size(path.name, path.stat().st_size)
        with path.open("rb") as stream:
            content = _read_within_limit(stream, path.name)
    except FileNotFoundError:
        raise InputError(f"There is no file {path}. Check the name and the folder.") from None
    except OSError as error:
        reason = "it is a folder, not a file" if path.is_dir() else error.strerror
        raise InputError(f"Cannot read {path}: {reason}.") from None
    source = Source(path.name, hashlib.sha256(content).hexdigest())
    if not content.startswith(_GZIP_SIGNATURE):
        return content, source
    try:
        return _read_within_limit(gzip.GzipFile(fileobj=io.BytesIO(content)), path.name), source
    except (OSError, EOFError, zlib.error):
        raise InputError(f"{path.name} is a damaged gzip file. Copy or pack it again.") from None


def require_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{name} holds more than the limit of {MAX_BYTES / 1e9:g} GB, counted unpacked. "
            "Keep fewer rows or columns."
        )


def _read_within_limit(stream: io.BufferedIOBase, name: str) -> bytes:
    content = io.BytesIO()
    while chunk := stream.read(1 << 22):
        require_size(name, content.tell() + len(chunk))
        content.write(chunk)
    return content.getvalue()
