"""Where a result's data came from."""

from typing import NamedTuple


class Source(NamedTuple):
    """One input: its file name without folders, and the SHA-256 of its content."""

    name: str
    sha256: str
