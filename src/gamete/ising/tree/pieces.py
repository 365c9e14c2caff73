"""Given a row's values, its gaps are an Ising model of their own, in small connected pieces.

The pieces of many rows are laid side by side as one graph. Each is summed out in the order of the
whole graph, and so is no wider.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from gamete.inference.junction.binary.forest import Forest, build_cliques
from gamete.inference.junction.binary.passes import Cliques
from gamete.ising.patterns import MISSING
from gamete.ising.tree.planning import TreePlan

_BLOCK_LINKS = 2_000_000
_BATCH_COST = 4_000_000  # rows of cliques and entries of covariances


class Pieces(NamedTuple):
    """Terms are the gaps' fields, then the couplings between gaps."""

    tree: Cliques
    row: np.ndarray  # [term]
    variable: np.ndarray  # [gap]
    piece: np.ndarray  # [term]
    terms: csr_array  # [term, parameter]: a gap's field takes in its couplings to observed 1s
    load: int  # the most parameters in a piece

    def at(self, theta: np.ndarray) -> Forest:
        return Forest(self.tree, self.terms @ theta)

    def covariance(self, forest: Forest, counts: np.ndarray) -> csr_array:
        """[parameter, parameter]. Pieces are independent, so they share their directions."""
        by_piece, sizes = np.argsort(self.piece, kind="stable"), np.bincount(self.piece)
        place = np.empty_like(by_piece)
        place[by_piece] = places_in_runs(sizes)
        products = forest.covariance_times(place[:, None] == np.arange(sizes.max()))
        term, lane = np.nonzero(np.arange(sizes.max()) < sizes[self.piece, None])
        partner = by_piece[(np.cumsum(sizes) - sizes)[self.piece[term]] + lane]
        blocks = csr_array((products[term, lane] * counts[self.row[term]], (term, partner)))
        return csr_array(self.terms.T @ (blocks @ self.terms))


def places_in_runs(lengths: np.ndarray) -> np.ndarray:
    return np.arange(lengths.sum()) - (np.cumsum(lengths) - lengths).repeat(lengths)


def find_pieces(plan: TreePlan, rows: np.ndarray) -> list[Pieces]:
    """In batches of pieces of like size, each of bounded memory."""
    graph = plan.graph
    ends = np.argsort(plan.order)[graph.edges]
    couplings = np.arange(graph.variables, graph.parameters).repeat(2)
    links = csr_array((couplings, (ends.ravel(), ends[:, ::-1].ravel())), (graph.variables,) * 2)
    links.sort_indices()
    loads = np.einsum("rv,v->r", rows == MISSING, 1 + graph.sum_at_ends(np.ones(len(ends))))
    blocks = np.split(np.arange(len(rows)), _breaks(np.cumsum(loads) // _BLOCK_LINKS))
    return [batch for block in blocks for batch in _of_block(plan, links, rows, block)]


def _breaks(labels: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.diff(labels)) + 1


def _of_block(
    plan: TreePlan, links: csr_array, rows: np.ndarray, block: np.ndarray
) -> list[Pieces]:
    values, variables = rows[block][:, plan.order], plan.graph.variables
    cells = np.flatnonzero(values == MISSING)
    if not len(cells):
        return []
    (row, turn), count = np.divmod(cells, variables), len(cells)
    around = links[turn].tocoo()
    gap, other, coupling = around.row, around.col, around.data
    seen = values[row[gap], other]
    between, to_one = (seen == MISSING) & (other > turn[gap]), seen == 1
    first = gap[between]
    second = np.searchsorted(cells, row[first] * variables + other[between])
    term = np.concatenate([np.arange(count + len(first)), gap[to_one]])
    parameter = np.concatenate([plan.order[turn], coupling[between], coupling[to_one]])
    shape = count + len(first), plan.graph.parameters
    terms = csr_array((np.ones(len(term)), (term, parameter)), shape)

    joined = csr_array((np.ones(len(first)), (first, second)), (count, count))
    piece = connected_components(joined, directed=False)[1]
    owner = np.concatenate([np.arange(count), first])
    loads = np.bincount(piece[owner[term]])
    widths = np.minimum(plan.sizes[turn], np.bincount(piece)[piece] - 1)
    batch = _batch(loads, np.bincount(piece, 2.0**widths) + np.bincount(piece[owner]) ** 2)

    by_batch, found = np.argsort(batch[piece[owner]], kind="stable"), []
    for chosen in np.split(by_batch, _breaks(batch[piece[owner[by_batch]]])):
        gaps, edges = chosen[chosen < count], chosen[chosen >= count] - count
        ends = np.searchsorted(gaps, np.column_stack([first[edges], second[edges]]))
        tree = build_cliques(len(gaps), ends, int(widths[gaps].max()))
        labels, renumbered = np.unique(piece[owner[chosen]], return_inverse=True)
        places = block[row[owner[chosen]]], plan.order[turn[gaps]], renumbered
        found.append(Pieces(tree, *places, terms[chosen], int(loads[labels].max())))
    return found


def _batch(loads: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """[piece]: a label, shared only by loads within a factor of 2."""
    kinds = np.frexp(loads)[1]
    ranked, labels = np.argsort(kinds, kind="stable"), np.empty(len(loads), np.int64)
    labels[ranked] = kinds[ranked] + np.cumsum(costs[ranked]) // _BATCH_COST
    return labels
