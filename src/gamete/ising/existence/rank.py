"""Which of the model's energies are the same on all seen rows.

An energy here is its coefficients in -1/+1 coding: a constant, the fields, then the couplings.
These are orthonormal over the cells, and swapping a variable's values only changes their signs.
"""

import numpy as np

from gamete.ising.graph import Graph

# Of a Gram matrix's trace. The matrix holds exact integers, and factorising it errs by about 1e-16.
_NEGLIGIBLE = 1e-12
_NONZERO = 1e-7
_BLOCK_CELLS = 2_000_000


def spin_design(graph: Graph, rows: np.ndarray) -> np.ndarray:
    """[row, coefficient]"""
    spins = 2 * rows.T.astype(np.int8, order="C") - 1
    products = spins[graph.edges[:, 0]] * spins[graph.edges[:, 1]]
    return np.concatenate([np.ones((1, len(rows))), spins, products]).T


def spin_couplings(graph: Graph, energy: np.ndarray) -> np.ndarray:
    """[variable, variable], symmetric."""
    upper = np.zeros((graph.variables, graph.variables))
    upper[tuple(graph.edges.T)] = energy[1 + graph.variables :]
    return upper + upper.T


def evaluate(graph: Graph, energy: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """[row], without forming the design."""
    fields, halves = energy[1 : 1 + graph.variables], spin_couplings(graph, energy) / 2
    blocks = (2.0 * block - 1 for block in np.array_split(rows, rows.size // _BLOCK_CELLS + 1))
    return energy[0] + np.concatenate([((x @ halves + fields) * x).sum(axis=1) for x in blocks])


def spread(rows: np.ndarray, count: int) -> np.ndarray:
    """A fixed subset. Equal strides through a sorted table would hold some variables constant."""
    if len(rows) <= count:
        return rows
    return rows[(np.arange(count) ** 2 * np.sqrt(2) % 1 * len(rows)).astype(np.intp)]


def plainly_full_rank(graph: Graph, rows: np.ndarray) -> bool:
    """From a few of the rows, so that False proves nothing."""
    if len(rows) <= graph.parameters:
        return False
    gram = _gram(graph, rows)
    try:
        np.linalg.cholesky(gram - _NEGLIGIBLE * np.trace(gram) * np.eye(len(gram)))
    except np.linalg.LinAlgError:
        return False
    return True


def null_space(graph: Graph, rows: np.ndarray) -> np.ndarray:
    """[coefficient, dimension]: an orthonormal basis of the energies that are 0 on every row."""
    gram, size = _gram(graph, rows), graph.parameters + 2
    rng = np.random.default_rng(0)
    while True:
        values, vectors = np.linalg.eigh(gram)
        basis = vectors[:, values <= _NEGLIGIBLE * np.trace(gram)]
        if basis.shape[1] in (0, size):
            return basis
        size = basis.shape[1]
        # A row that is not yet spanned shows in almost any energy of the space.
        missed = np.abs(evaluate(graph, basis @ rng.normal(size=size), rows)) > _NONZERO
        if not missed.any():
            return basis
        gram += _gram(graph, rows[missed])


def _gram(graph: Graph, rows: np.ndarray) -> np.ndarray:
    design = spin_design(graph, spread(rows, 3 * graph.parameters + 50))
    return design.T @ design
