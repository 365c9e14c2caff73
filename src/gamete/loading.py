"""Opening a saved result of any kind."""

import importlib
from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path

from gamete.core.storage import read
from gamete.report.reported import ReportedResult

_CLASSES = {
    "bugs": "bugs.result.BugsResult",
    "changepoint": "changepoint.result.ChangepointResult",
    "check": "qtl.checking.result.CheckResult",
    "coda": "coda.result.CodaResult",
    "compare": "comparison.result.ComparisonResult",
    "family": "family.result.FamilyResult",
    "family-scan": "family.scan.result.FamilyScanResult",
    "ising": "ising.result.IsingResult",
    "mixed": "mixed.result.MixedResult",
    "mixture": "mixture.result.MixtureResult",
    "model": "models.result.ModelResult",
    "modes": "models.result.ModeResult",
    "pedigree-check": "family.checking.result.PedigreeCheckResult",
    "predict": "mixed.genomic.predicted.Prediction",
    "qtl": "qtl.result.QtlResult",
    "risk": "risk.result.RiskResult",
    "scan": "qtl.scan.result.ScanResult",
    "select": "selection.result.SelectionResult",
    "simulated-cross": "qtl.simulated_result.SimulatedCross",
    "simulated-families": "family.simulated_result.SimulatedFamilies",
    "simulated-herd": "mixed.simulated_result.SimulatedHerd",
}


class Kinds(Mapping[str, type[ReportedResult]]):
    """Each kind's class, imported only when asked for, since some bring Numba with them."""

    def __getitem__(self, kind: str) -> type[ReportedResult]:
        module, _, name = _CLASSES[kind].rpartition(".")
        return getattr(importlib.import_module(f"gamete.{module}"), name)

    def __iter__(self) -> Iterator[str]:
        return iter(_CLASSES)

    def __len__(self) -> int:
        return len(_CLASSES)


def load(path: str | PathLike[str]) -> ReportedResult:
    """The result that `--out` or `save` wrote, given its folder or its result.json."""
    result = read(path, Kinds())
    place = Path(path).expanduser()
    result.read_data(place if place.is_dir() else place.parent)
    return result
