"""Coded rows from a large text file, without a Python object for each cell."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gamete.formats.scanner import ENDS_ROW, IRREGULAR, LONG, NUMBER, scan
from gamete.formats.vocabulary import Bulk, Codebook

_PIECE_CELLS = 1 << 16
_FEWEST_IN_A_BLOCK = 1000
_NUMBER_BYTES = 6  # at least, with its separator


class Irregular(Exception):
    """The quoting needs the csv module."""


class LargeText:
    """`codebook` and `bulk` are complete once `rows` has run out."""

    def __init__(self, content: bytes, separator: str) -> None:
        self._content = content if content.endswith(b"\n") else content + b"\n"
        self._separator = separator
        self._code_of_key: dict[int, int] = {}
        # Room that is never written to takes no memory.
        room = len(self._content) // _NUMBER_BYTES
        self._numbers = np.empty(room), np.empty(room, np.uint8), np.empty(room, np.uint32)
        self._count = 0
        self.codebook = Codebook()

    def bulk(self) -> Bulk:
        values, forms, starts = (array[: self._count] for array in self._numbers)
        text, separator = np.frombuffer(self._content, np.uint8), ord(self._separator)
        return Bulk(values, forms, lambda chosen: _spell(text, starts[chosen], separator))

    def rows(self) -> Iterator[np.ndarray]:
        """A long run of rows of one width comes as one block."""
        text, at, separator = np.frombuffer(self._content, np.uint8), 0, ord(self._separator)
        keys, spans = np.empty(_PIECE_CELLS, np.int64), np.empty((2, _PIECE_CELLS), np.uint32)
        begun: list[np.ndarray] = []
        while at < len(text):
            free = (array[self._count :] for array in self._numbers)
            count, numbers, at = scan(text, at, separator, keys, spans, *free)
            if count == IRREGULAR:
                raise Irregular
            codes = self._encode(keys[:count], spans, numbers)
            *ended, rest = _split_rows(codes, np.flatnonzero(spans[1, :count] >= ENDS_ROW) + 1)
            for row in ended:
                yield np.concatenate([*begun, row]) if begun else row
                begun = []
            begun.append(rest)

    def _encode(self, keys: np.ndarray, spans: np.ndarray, numbers: int) -> np.ndarray:
        codes = np.empty(len(keys), np.int32)
        is_number, is_long = keys == NUMBER, keys == LONG
        codes[is_number] = np.arange(~self._count, ~(self._count + numbers), -1, dtype=np.int32)
        self._count += numbers
        found = zip(*(spans[:, np.flatnonzero(is_long)] % ENDS_ROW).tolist(), strict=True)
        codes[is_long] = [self.codebook[self._content[a:b].decode()] for a, b in found]
        which, short = pd.factorize(keys[is_short := ~(is_number | is_long)])
        codes[is_short] = np.array([*map(self._code, short.tolist())], np.int32).take(which)
        return codes

    def _code(self, key: int) -> int:
        if key not in self._code_of_key:
            packed = key.to_bytes(8, "little", signed=True)
            self._code_of_key[key] = self.codebook[packed[1 : 1 + packed[0]].decode()]
        return self._code_of_key[key]


def _spell(text: np.ndarray, starts: np.ndarray, separator: int) -> list[str]:
    """The numbers that start at these places."""
    ends_cell = np.zeros((2, 256), bool)  # if bare, and if quoted
    ends_cell[:, list(b'" \r\n')] = ends_cell[0, separator] = True
    texts: list[str] = []
    for first in range(0, len(starts), _PIECE_CELLS):
        begun = starts[first : first + _PIECE_CELLS].astype(np.int64)
        is_quoted = (text[begun - 1] == ord('"')).view(np.uint8)
        ends, going = begun.copy(), np.arange(len(begun))
        while len(going := going[~ends_cell[is_quoted[going], text[ends[going]]]]):
            ends[going] += 1
        stops = np.cumsum(ends + 1 - begun)
        joined = text[np.arange(stops[-1]) + np.repeat(ends + 1 - stops, ends + 1 - begun)]
        joined[stops - 1] = ord(" ")
        texts += joined.tobytes().decode().split()
    return texts


def _split_rows(codes: np.ndarray, ends: np.ndarray) -> list[np.ndarray]:
    """The first and last parts may be pieces of rows."""
    if len(ends) < _FEWEST_IN_A_BLOCK or np.ptp(np.diff(ends)):
        return np.split(codes, ends)
    first, block, rest = np.split(codes, ends[[0, -1]])
    return [first, block.reshape(len(ends) - 1, -1), rest]
