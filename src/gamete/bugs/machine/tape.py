"""What the interpreter is given: instructions, and one chain's memory."""

from typing import NamedTuple

import numpy as np

CHUNK = 256  # numbers gathered at a time for vector instructions
BUFFERS = 3


class Tape(NamedTuple):
    code: np.ndarray  # [instruction, column]
    places: np.ndarray  # the slots of all operands, unsigned
    terms: np.ndarray  # the slots whose sum is returned and differentiated
    cleared: np.ndarray  # [run, first or end]: the slots whose derivatives start from 0
    values: np.ndarray  # [slot]
    slopes: np.ndarray  # [slot]: the derivative of the sum
    buffers: np.ndarray  # [BUFFERS, CHUNK]
    squares: np.ndarray  # [2, size, size], for the largest matrix
    rng: np.random.Generator
