"""The only decorators that compile our code: `kernel` for Python's entry points, `inner` below.

Neither kind may allocate. Python passes in every array, which spares the reference counting that
otherwise costs more than a short vector loop, and a good part of the compile time.
"""

import contextlib
import functools
import hashlib
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite.binding import Linkage
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.runtime import rtsys
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Enough for sums to vectorise; NaN and infinity keep their meaning.
_OPTIONS = {"fastmath": {"reassoc", "contract", "nsz"}, "error_model": "numpy", "_nrt": False}
_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^from gamete\.([\w.]+) import (\w*)", re.MULTILINE)


@functools.cache
def _source_digest(path: Path) -> str:
    """A hash of a file and of every gamete module that it imports, however indirectly."""
    source = path.read_text(encoding="utf-8")
    digest = hashlib.sha256(source.encode())
    for module, name in _IMPORT.findall(source):
        imported = _PACKAGE.joinpath(*module.split("."))
        imported = imported / name if imported.is_dir() else imported
        digest.update(_source_digest(imported.with_suffix(".py")).encode())
    return digest.hexdigest()


@functools.cache
def _announce_compiling() -> None:
    if sys.stderr.isatty():
        print("Compiling for this machine; later runs skip this.", file=sys.stderr)


class _Cache(FunctionCache):
    """Numba's own stamp covers one file, so it misses an edit to a callee in another."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file._source_stamp = _source_digest(Path(function.__code__.co_filename))

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba's own first imports all that it could compile, which takes longer than most scans.
        rtsys.initialize(context)
        compiled = None
        with self._guard_against_spurious_io_errors():
            compiled = self._load_overload(signature, context)
        if compiled is None:
            _announce_compiling()
        return compiled


class _Library(JITCodeLibrary):
    """Machine code that calls only its own copies of its callees.

    Numba links them weakly, so the copy that the process met first would run. Copies are optimised
    apart and order their sums differently: the run that compiles would round unlike later ones.
    """

    def _finalize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == Linkage.linkonce_odr:
                function.linkage = Linkage.internal
        super()._finalize_final_module()


class _Compiler(Compiler):
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _Library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


def kernel(function: Function) -> Function:
    """Compile on the first call, release the GIL, and cache on disk where a folder is writable."""
    options = {"nogil": True, "no_cfunc_wrapper": True, "pipeline_class": _Compiler}
    dispatcher = numba.njit(**options, **_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # raised when no cache folder is writable
        dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


def inner(function: Function) -> Function:
    """Compile as a part of the kernels that call it. Called from Python, it stays Python."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """As `inner`, for the top of a deep call tree: Numba recompiles all below at each level."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))
