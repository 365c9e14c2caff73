"""Taking the fixed columns out of the others, and finding what is then redundant."""

import numpy as np

from gamete.core.errors import InputError

ROUNDING = 1e-8  # of a sum of squares

_BLOCK_CELLS = 1 << 20


def fixed_basis(fixed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    basis, triangle = np.linalg.qr(np.asarray(fixed, float))
    _, centred_lengths, _ = project(fixed, basis[:, :1], np.float64)
    redundant = (centred_lengths == 0) | (np.diag(triangle) ** 2 < ROUNDING * centred_lengths**2)
    if redundant[1:].any():
        raise InputError(
            f"Covariate column {redundant[1:].argmax() + 1} is constant, or follows from those "
            "before it. Leave it out."
        )
    return basis, triangle


def needed_columns(
    vectors: np.ndarray, starts: np.ndarray, widths: np.ndarray, tolerance: float
) -> np.ndarray:
    """[column]: it adds to those before it in its term, or is the first of a term that is empty."""
    needed = np.ones(len(vectors), bool)
    for width in np.unique(widths[widths > 1]):
        columns = starts[widths == width, None] + np.arange(width)
        step = max(_BLOCK_CELLS // (width * vectors.shape[1]), 1)
        for part in np.split(columns, range(step, len(columns), step)):
            block = vectors[part].astype(float, copy=False)
            left = block @ block.swapaxes(1, 2)  # [term, column, column]
            for k in range(width):
                needed[part[:, k]] = adds = left[:, k, k] >= tolerance
                slopes = left[:, k] / np.where(adds, left[:, k, k], np.inf)[:, None]
                left -= slopes[:, :, None] * left[:, None, k]
            needed[part[:, 0]] |= ~needed[part].any(axis=1)
    return needed


def project(
    columns: np.ndarray, basis: np.ndarray, dtype: type, tolerance: float = ROUNDING
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Unit residuals [column, row], their lengths and the loadings. Nothing left gives zeros."""
    rows, count = columns.shape
    vectors: np.ndarray = np.empty((count, rows), dtype)
    lengths, loadings = np.empty(count), np.empty((count, basis.shape[1]))
    rounding = 1e-6 if columns.dtype == np.float32 else 1e-13
    step = max(_BLOCK_CELLS // rows, 1)
    for start in range(0, count, step):
        part = slice(start, start + step)
        block = np.array(columns[:, part].T, float, order="C")
        if not np.isfinite(block).all():
            raise ValueError("Missing and infinite values must be dealt with first.")
        means = block.mean(axis=1)
        block -= means[:, None]
        centred = np.einsum("ij,ij->i", block, block)
        loadings[part] = block @ basis
        block -= loadings[part] @ basis.T
        loadings[part, 0] += means * basis[:, 0].sum()
        left = np.einsum("ij,ij->i", block, block)
        varies = (centred > rows * (rounding * means) ** 2) & (left > tolerance * centred)
        lengths[part] = np.sqrt(left) * varies
        vectors[part] = block / np.where(varies, lengths[part], np.inf)[:, None]
    return vectors, lengths, loadings
