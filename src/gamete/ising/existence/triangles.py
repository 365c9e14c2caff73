"""The next commonest way to lose the maximum: a triangle never shows two opposite cells."""

from collections.abc import Iterator

import numpy as np

from gamete.ising.estimate import Cause
from gamete.ising.existence.parts import Network, Part


def frustrated_triangles(network: Network, part: Part) -> Iterator[Cause]:
    """Among the rows that have all three values."""
    rows_with = {
        variable: [int.from_bytes(np.packbits(network.columns[variable] == x)) for x in (0, 1)]
        for variable in part
    }
    later = {a: {b for b in network.neighbours[a] & part if a < b} for a in part}
    for a in sorted(part):
        for b in sorted(later[a]):
            for c in sorted(later[a] & later[b]):
                first, second, third = rows_with[a], rows_with[b], rows_with[c]
                unseen = [
                    cell
                    for y, z in ((0, 0), (0, 1), (1, 0), (1, 1))
                    if not first[0] & second[y] & third[z]
                    and not first[1] & second[1 - y] & third[1 - z]
                    for cell in ((0, y, z), (1, 1 - y, 1 - z))
                ]
                if unseen:
                    yield Cause((a, b, c), tuple(unseen))
