"""Bayesian statistical genetics. Each name loads its libraries on first use."""

import importlib
from typing import TYPE_CHECKING, Any

from gamete.core.errors import InputError
from gamete.core.version import __version__

if TYPE_CHECKING:
    from gamete.formats.cross_writer import write_cross
    from gamete.formats.crosses import read_cross
    from gamete.loading import load
    from gamete.qtl.checking.checks import check
    from gamete.qtl.mapping import map_qtl
    from gamete.qtl.probabilities import genotype_probabilities
    from gamete.qtl.scan.genome import scan_genome
    from gamete.qtl.simulated import simulate_cross

_MODULES = {
    "check": "qtl.checking.checks",
    "genotype_probabilities": "qtl.probabilities",
    "load": "loading",
    "map_qtl": "qtl.mapping",
    "read_cross": "formats.crosses",
    "scan_genome": "qtl.scan.genome",
    "simulate_cross": "qtl.simulated",
    "write_cross": "formats.cross_writer",
}
__all__ = [
    "InputError",
    "__version__",
    "check",
    "genotype_probabilities",
    "load",
    "map_qtl",
    "read_cross",
    "scan_genome",
    "simulate_cross",
    "write_cross",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'gamete' has no attribute {name!r}")
    return getattr(importlib.import_module(f"gamete.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
