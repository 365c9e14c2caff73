"""Where to draw the nodes of a network: by stress majorisation on the lengths of its paths."""

import numpy as np

_STEPS = 300


def place_nodes(count: int, edges: np.ndarray) -> np.ndarray:
    """[node, 2], about 1 apart along an edge, and wider than high."""
    lengths = np.full((count, count), np.inf)
    lengths[edges[:, 0], edges[:, 1]] = lengths[edges[:, 1], edges[:, 0]] = 1
    np.fill_diagonal(lengths, 0)
    for via in range(count):
        lengths = np.minimum(lengths, lengths[:, [via]] + lengths[via])
    apart = np.isinf(lengths)
    lengths[apart] = max(0.7 * lengths[~apart].max() + 0.7, np.sqrt(count) / 2)
    squares = lengths**2
    centred = squares - squares.mean(0) - squares.mean(1)[:, None] + squares.mean()
    values, vectors = np.linalg.eigh(-centred / 2)
    places = vectors[:, -2:] * np.sqrt(values[-2:].clip(0))
    # Nodes with the same neighbours start at one point, where nothing would part them.
    places += np.random.default_rng(0).normal(0, 0.05, places.shape)
    weights = np.divide(1, squares, out=np.zeros_like(squares), where=squares > 0)
    inverse = np.linalg.pinv(np.diag(weights.sum(1)) - weights)
    for _ in range(_STEPS):
        distances = np.linalg.norm(places[:, None] - places, axis=2)
        pulls = weights * lengths / np.maximum(distances, 1e-9)
        places = inverse @ (pulls.sum(1)[:, None] * places - pulls @ places)
    return places @ np.linalg.svd(places, full_matrices=False)[2].T
