"""Our own threads divide the work, and BLAS runs on one beneath each.

That keeps every sum in the same order, and so the draws, whatever the number of cores.
"""

import sys
from contextlib import AbstractContextManager
from functools import lru_cache

from threadpoolctl import ThreadpoolController


def one_blas_thread() -> AbstractContextManager[object]:
    """For the libraries loaded so far: enter it again after a lazy import of SciPy."""
    return _controller(len(sys.modules)).limit(limits=1)


@lru_cache(1)
def _controller(modules: int) -> ThreadpoolController:
    """Finding the libraries takes a good part of a small fit, and only an import adds one."""
    return ThreadpoolController()
