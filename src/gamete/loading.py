"""Opening a saved result of any kind."""

from os import PathLike
from pathlib import Path

from gamete.core.storage import read
from gamete.qtl.checking.result import CheckResult
from gamete.qtl.result import QtlResult
from gamete.qtl.scan.result import ScanResult
from gamete.qtl.simulated import SimulatedCross
from gamete.report.reported import ReportedResult

_KINDS: dict[str, type[ReportedResult]] = {
    kind.kind: kind for kind in (QtlResult, ScanResult, CheckResult, SimulatedCross)
}


def load(path: str | PathLike[str]) -> ReportedResult:
    """The result that `--out` or `save` wrote, given its folder or its result.json."""
    result = read(path, _KINDS)
    if isinstance(result, SimulatedCross):
        place = Path(path).expanduser()
        result.read_data(place if place.is_dir() else place.parent)
    return result
