"""Exact moments from the whole table, with no design matrix."""

from functools import cached_property

import numpy as np

from gamete.ising.engine import Moments
from gamete.ising.graph import Graph
from gamete.ising.patterns import MISSING, Patterns
from gamete.ising.table.fillings import Fillings, batches
from gamete.ising.table.swapping import Swap
from gamete.ising.table.transforms import bits_of, small_sets, subset_sums, superset_sums

_HIGH_CELLS = 32  # for each half of the variables
_SMALL_BYTES = 32_000_000  # batches, and matrices over the parameters


def table_bytes(graph: Graph) -> int:
    """The peak with gaps: the energies, the completed table, and the fillings of the widest row.

    Complete data take about half of it.
    """
    return 21 * 2**graph.variables + _SMALL_BYTES


class TableEngine:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._first, self._second = graph.terms.T.astype(np.int64)
        self._sets = 1 << self._first | 1 << self._second

    def moments(self, theta: np.ndarray, covariance: bool = False) -> Moments:
        swap, weights = self._from_mode(theta)
        np.exp(weights, out=weights)
        order = 4 if covariance else 2
        sets, sums = small_sets(self.graph.variables, order), superset_sums(weights[:, None], order)
        total, chances = sums[0, 0], sums[:, 0] / sums[0, 0]
        mean = chances[np.searchsorted(sets, self._sets)]
        spread = chances[self._unions] - np.outer(mean, mean) if covariance else None
        return swap.undo(Moments(float(np.log(total)), mean, spread), theta, 1.0)

    def completed(self, theta: np.ndarray, gaps: Patterns, covariance: bool = False) -> Moments:
        """The rows' second moments add up to those of the one table that they are shared over."""
        swap, energies = self._from_mode(theta)
        rows, count = swap.rows(gaps.rows), self.graph.parameters
        log_sum, mean, squares = 0.0, np.zeros(count), np.zeros((count, count))
        table = np.zeros(len(energies) if covariance else 0)
        for places in batches(rows):
            fillings, counts = Fillings(energies, rows[places]), gaps.counts[places]
            means = self._row_means(rows[places], fillings)
            log_sum += float(fillings.log_sums @ counts)
            mean += means @ counts
            if covariance:
                fillings.pour(counts, table)
                means *= np.sqrt(counts)
                squares += means @ means.T
            del fillings  # a wide row's are half a table
        del energies
        spread = None
        if covariance:
            spread = superset_sums(table[:, None], 4)[self._unions, 0] - squares
        return swap.undo(Moments(log_sum, mean, spread), theta, gaps.total)

    def highest(self, theta: np.ndarray) -> np.ndarray:
        """The best cell for each of the best settings of either half of the variables."""
        size = self.graph.variables
        energies = subset_sums(self.graph, theta)
        grid = energies.reshape(-1, 2 ** (size // 2))
        high, low = (np.argsort(-grid.max(axis=x), kind="stable")[:_HIGH_CELLS] for x in (1, 0))
        high, low = np.append(high, grid[:, low].argmax(0)), np.append(grid[high].argmax(1), low)
        cells = np.array(sorted(set((high * grid.shape[1] + low).tolist())))
        return bits_of(cells[np.argsort(-energies[cells], kind="stable")], size)

    def marginals(self, theta: np.ndarray, given: np.ndarray) -> np.ndarray:
        energies, chances = subset_sums(self.graph, theta), np.empty(given.shape)
        for places in batches(given):
            means = self._row_means(given[places], Fillings(energies, given[places]))
            chances[places] = means[: self.graph.variables].T
        return chances.clip(max=1.0)

    def draw(
        self, theta: np.ndarray, given: np.ndarray, count: int, rng: np.random.Generator
    ) -> np.ndarray:
        rows = np.empty((count, self.graph.variables), np.int8)
        rows[:] = given = np.broadcast_to(given, (1, self.graph.variables))
        fillings = Fillings(subset_sums(self.graph, theta), given)
        chances = fillings.chances.ravel()
        np.cumsum(chances, out=chances)
        chosen = np.searchsorted(chances[:-1], rng.random(count) * chances[-1], side="right")
        rows[:, given[0] == MISSING] = bits_of(chosen, len(fillings.gaps))
        return rows

    def _from_mode(self, theta: np.ndarray) -> tuple[Swap, np.ndarray]:
        """The energies in the coding whose likeliest cell is all 0s, so that none is above 0."""
        energies = subset_sums(self.graph, theta)
        swap = Swap(self.graph, bits_of(energies.argmax(0, keepdims=True), self.graph.variables)[0])
        return swap, subset_sums(self.graph, swap.parameters(theta), out=energies)

    def _row_means(self, rows: np.ndarray, fillings: Fillings) -> np.ndarray:
        """[parameter, row]."""
        gaps, each = fillings.gaps, np.arange(len(rows))
        sets, sums = small_sets(len(gaps), 2), superset_sums(fillings.chances, 2)
        first, second = np.triu_indices(len(gaps))
        both = sums[np.searchsorted(sets, 1 << first | 1 << second)]
        values = np.ascontiguousarray(rows.T, float)
        values[gaps, each] = both[first == second]
        means = np.empty((self.graph.parameters + 1, len(rows)))
        np.multiply(values[self._first], values[self._second], out=means[:-1])
        means[self._parameter_of[gaps[first], gaps[second]], each] = both
        return means[:-1]

    @cached_property
    def _parameter_of(self) -> np.ndarray:
        """[variable, variable]: one past the last for a pair with no edge."""
        places = np.full((self.graph.variables,) * 2, self.graph.parameters)
        places[self._first, self._second] = np.arange(self.graph.parameters)
        return places

    @cached_property
    def _unions(self) -> np.ndarray:
        """[parameter, parameter]: where the sum for their product is, among those of order 4."""
        sets = small_sets(self.graph.variables, 4)
        places = np.empty(2**self.graph.variables, np.uint16)  # few pages of it are ever touched
        places[sets] = np.arange(len(sets))
        return places[self._sets[:, None] | self._sets].astype(np.intp)
