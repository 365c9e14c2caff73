"""The commonest way to lose the maximum: a value, or an edge's pair of values, is never seen."""

import numpy as np

from gamete.ising.estimate import Cause
from gamete.ising.graph import Graph
from gamete.ising.patterns import Patterns

_BLOCK_BYTES = 4_000_000


def empty_margins(graph: Graph, patterns: Patterns) -> tuple[Cause, ...]:
    """Among the rows that have both values. A constant variable is named alone, not in pairs."""
    columns = np.ascontiguousarray(patterns.rows.T)
    bits = np.stack([np.packbits(columns == value, axis=1) for value in (0, 1)], axis=1)
    taken = np.asarray(bits.any(axis=2))  # [variable, value]
    varies = taken[:, 0] & taken[:, 1]
    causes = [_cause([variable], taken[variable]) for variable in np.flatnonzero(~varies)]
    edges, step = (
        graph.edges[varies[graph.edges].all(axis=1)],
        _BLOCK_BYTES // (bits[0].size + 1) + 1,
    )
    for start in range(0, len(edges), step):
        block = edges[start : start + step]
        both = bits[block[:, 0], :, None] & bits[block[:, 1], None, :]
        seen = np.asarray(both.any(axis=3))
        causes += [_cause(block[at], seen[at]) for at in np.flatnonzero(~seen.all(axis=(1, 2)))]
    return tuple(causes)


def _cause(variables: np.ndarray | list[np.intp], seen: np.ndarray) -> Cause:
    return Cause(tuple(map(int, variables)), tuple(map(tuple, np.argwhere(~seen).tolist())))
