"""A model's sums, means, covariances and draws, with the memory that the passes need."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from gamete.inference.junction.binary.passes import (
    NONE,
    Cliques,
    collect,
    connect,
    descend,
    differentiate,
    distribute,
)

_MOST_LANES, _LEAST_LANES = 32, 8  # fewer than the least are slower than one at a time
_LANE_ROWS = 4_000_000  # over all the lanes of a thread
_THREAD_ROWS = 45_000_000  # over all threads
_DRAWN_CELLS = 4_000_000


def build_cliques(count: int, edges: np.ndarray, width: int) -> Cliques:
    """`edges` ascend, with the lower end first. No separator may be larger than `width`."""
    tree = Cliques(
        np.searchsorted(edges[:, 0], np.arange(count + 1)),
        edges[:, 1].astype(np.int64),
        np.zeros(len(edges), np.int8),
        np.zeros(count, np.int64),
        np.zeros((count, width), np.int32),
        np.zeros(count, np.int64),
        np.full(count, NONE),
        np.full(count, NONE),
        np.zeros(count + 1, np.int64),
    )
    connect(tree)
    return tree


def highest_state(tree: Cliques, terms: np.ndarray) -> np.ndarray:
    choices, _ = _collect(tree, terms, highest=True)
    state = np.empty((len(tree.size), 1), np.int8)
    descend(tree, choices, np.zeros(state.shape), state)
    return state[:, 0]


class Forest:
    """The distribution at one value of the terms."""

    def __init__(self, tree: Cliques, terms: np.ndarray) -> None:
        self._tree = tree
        self._chances, self._beliefs = _collect(tree, terms, highest=False)
        # [variable]: of its connected piece if it is the last there, and otherwise 0
        self.log_sums = np.where(tree.size == 0, self._beliefs[tree.first_row[:-1]], 0.0)
        self.means = np.empty(len(terms))
        distribute(tree, self._chances, self._beliefs, self.means.reshape(-1, 1), *_scratch(tree))

    def covariance_times(self, directions: np.ndarray, jobs: int = 1) -> np.ndarray:
        """Both are [term, direction]."""
        rows, count = len(self._chances), directions.shape[1]
        lanes = min(_MOST_LANES, _LANE_ROWS // rows // _LEAST_LANES * _LEAST_LANES, count) or 1
        starts, products = range(0, count, lanes), np.empty(directions.shape)

        def run(share: range) -> None:
            work = np.empty(rows * lanes), np.empty(rows * lanes), *_scratch(self._tree, lanes)
            for start in share:
                block = np.array(directions[:, start : start + lanes], float, order="C")
                differentiate(self._tree, self._chances, self._beliefs, block, *work)
                products[:, start : start + lanes] = block

        threads = min(jobs, len(starts), _THREAD_ROWS // (rows * lanes))
        if threads <= 1:
            run(starts)
        else:
            with ThreadPoolExecutor(threads) as pool:
                list(pool.map(run, [starts[at::threads] for at in range(threads)]))
        return products

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """[draw, variable]"""
        variables = len(self._tree.size)
        draws, step = np.empty((count, variables), np.int8), _DRAWN_CELLS // variables + 1
        for start in range(0, count, step):
            block = np.empty((variables, min(step, count - start)), np.int8)
            descend(self._tree, self._chances, rng.random(block.shape), block)
            draws[start : start + step] = block.T
        return draws


def _collect(tree: Cliques, terms: np.ndarray, highest: bool) -> tuple[np.ndarray, np.ndarray]:
    chances, messages = np.empty(tree.first_row[-1]), np.empty(tree.first_row[-1])
    column = np.array(terms, float).reshape(-1, 1)
    collect(tree, column, highest, chances, messages, *_scratch(tree))
    return chances, messages


def _scratch(tree: Cliques, lanes: int = 1) -> tuple[np.ndarray, np.ndarray]:
    entries = 2 << int(tree.size.max())
    return np.empty(entries * lanes), np.empty(entries, np.uint32)
