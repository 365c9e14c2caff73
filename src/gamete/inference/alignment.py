"""Arrays for kernels whose loops vectorise."""

import math

import numpy as np

_LINE = 64  # bytes


def aligned_zeros(*shape: int) -> np.ndarray:
    """Of float32, starting on a cache line, so that no vector load straddles two."""
    size = math.prod(shape)
    memory = np.zeros(size + _LINE // 4, np.float32)
    skip = -memory.ctypes.data % _LINE // 4
    return memory[skip : skip + size].reshape(shape)
