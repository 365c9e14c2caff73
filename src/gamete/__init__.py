"""Bayesian statistical genetics. Each name loads its libraries on first use."""

import importlib
from typing import TYPE_CHECKING, Any

from gamete.core.errors import InputError
from gamete.core.version import __version__

if TYPE_CHECKING:
    from gamete.bugs.running import run_bugs
    from gamete.changepoint.finding import find_changepoints
    from gamete.checking import check
    from gamete.coda.diagnose import diagnose
    from gamete.comparison.choosing import choose_model
    from gamete.comparison.compare import compare
    from gamete.family.fit import fit_family
    from gamete.family.simulated import simulate_families
    from gamete.formats.coda import read_coda
    from gamete.formats.coda_writer import write_coda
    from gamete.formats.cross_writer import write_cross
    from gamete.formats.crosses import read_cross
    from gamete.formats.pedigrees import read_pedigree
    from gamete.inference.samplers.jumps import Auxiliary, Jump
    from gamete.inference.samplers.model import Model
    from gamete.inference.samplers.steps import Gibbs, Hastings, Metropolis, Slice
    from gamete.ising.fit import fit_ising
    from gamete.loading import load
    from gamete.mixed.fit import fit_mixed
    from gamete.mixed.genomic.prediction import predict
    from gamete.mixed.simulated import simulate_herd
    from gamete.mixture.fit import fit_mixture
    from gamete.models.modes import anneal
    from gamete.models.sampling import sample
    from gamete.qtl.mapping import map_qtl
    from gamete.qtl.probabilities import genotype_probabilities
    from gamete.qtl.scan.genome import scan_genome
    from gamete.qtl.simulated import simulate_cross
    from gamete.risk.carriers import carrier_risk
    from gamete.selection.select import select_model

_MODULES = {
    "Auxiliary": "inference.samplers.jumps",
    "Gibbs": "inference.samplers.steps",
    "Hastings": "inference.samplers.steps",
    "Jump": "inference.samplers.jumps",
    "Metropolis": "inference.samplers.steps",
    "Model": "inference.samplers.model",
    "Slice": "inference.samplers.steps",
    "anneal": "models.modes",
    "carrier_risk": "risk.carriers",
    "check": "checking",
    "choose_model": "comparison.choosing",
    "compare": "comparison.compare",
    "diagnose": "coda.diagnose",
    "find_changepoints": "changepoint.finding",
    "fit_family": "family.fit",
    "fit_ising": "ising.fit",
    "fit_mixed": "mixed.fit",
    "fit_mixture": "mixture.fit",
    "genotype_probabilities": "qtl.probabilities",
    "load": "loading",
    "map_qtl": "qtl.mapping",
    "predict": "mixed.genomic.prediction",
    "read_coda": "formats.coda",
    "read_cross": "formats.crosses",
    "read_pedigree": "formats.pedigrees",
    "run_bugs": "bugs.running",
    "sample": "models.sampling",
    "scan_genome": "qtl.scan.genome",
    "select_model": "selection.select",
    "simulate_cross": "qtl.simulated",
    "simulate_families": "family.simulated",
    "simulate_herd": "mixed.simulated",
    "write_coda": "formats.coda_writer",
    "write_cross": "formats.cross_writer",
}
__all__ = [
    "Auxiliary",
    "Gibbs",
    "Hastings",
    "InputError",
    "Jump",
    "Metropolis",
    "Model",
    "Slice",
    "__version__",
    "anneal",
    "carrier_risk",
    "check",
    "choose_model",
    "compare",
    "diagnose",
    "find_changepoints",
    "fit_family",
    "fit_ising",
    "fit_mixed",
    "fit_mixture",
    "genotype_probabilities",
    "load",
    "map_qtl",
    "predict",
    "read_coda",
    "read_cross",
    "read_pedigree",
    "run_bugs",
    "sample",
    "scan_genome",
    "select_model",
    "simulate_cross",
    "simulate_families",
    "simulate_herd",
    "write_coda",
    "write_cross",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'gamete' has no attribute {name!r}")
    return getattr(importlib.import_module(f"gamete.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
