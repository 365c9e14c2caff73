"""A record is JSON with arrays in it. Packed, it is the text, the arrays, then their checksum."""

import hashlib
import io
import json
import os
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.lib.format import read_array, write_array

DRAFT = ".draft"

_ARRAY = "\0array"
_CHECKSUM_BYTES = 32


def pack(record: Any) -> bytes:
    _write(record, stream := io.BytesIO())
    return stream.getvalue()


def verify(packed: bytes) -> None:
    """Raises ValueError if any byte has changed."""
    content, checksum = memoryview(packed)[:-_CHECKSUM_BYTES], packed[-_CHECKSUM_BYTES:]
    if hashlib.sha256(content).digest() != checksum:
        raise ValueError("a checksum is wrong")


def unpack(packed: bytes) -> Any:
    verify(packed)
    stream = io.BytesIO(packed)

    def fill(entry: dict[str, Any]) -> Any:
        return read_array(stream, allow_pickle=False) if _ARRAY in entry else entry

    return json.loads(stream.readline(), object_hook=fill)


def write_record(path: Path, record: Any) -> None:
    """All or nothing."""
    draft = path.with_suffix(f".{os.getpid()}{DRAFT}")
    try:
        with draft.open("wb") as file:
            _write(record, file)
            file.flush()
            os.fsync(file.fileno())  # some file systems report a full disk only here
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


class _Summing:
    def __init__(self, stream: BinaryIO) -> None:
        self.stream, self.checksum = stream, hashlib.sha256()

    def write(self, content: bytes) -> None:
        self.checksum.update(content)
        self.stream.write(content)


def _write(record: Any, stream: BinaryIO) -> None:
    arrays, summing = list[np.ndarray](), _Summing(stream)

    def set_aside(array: np.ndarray) -> dict[str, int]:
        arrays.append(array)
        return {_ARRAY: 0}

    summing.write(json.dumps(record, default=set_aside).encode() + b"\n")
    for array in arrays:
        write_array(summing, array, allow_pickle=False)
    stream.write(summing.checksum.digest())
