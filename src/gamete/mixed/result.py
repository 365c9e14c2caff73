"""The result of fitting a mixed model."""

import io
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gamete.core.errors import InputError
from gamete.core.storage import read_extra
from gamete.report.document import Report
from gamete.report.reported import ReportedResult

if TYPE_CHECKING:
    from gamete.mixed.genomic.predicted import Prediction

_MARKER_DRAWS = "marker_draws.npy"
_WAYS_TO_TABLES = {
    **dict.fromkeys(
        ["breeding_values", "merit"], "Give a pedigree, genotypes or a relationship matrix."
    ),
    **dict.fromkeys(["contrasts", "contrast_covariance"], "Name some with `contrasts`."),
    **dict.fromkeys(["markers", "windows"], "Give genotypes."),
    "random_effects": "Name some terms with `random`.",
    "trend": "It needs breeding values in two cohorts or more.",
}


class MixedResult(ReportedResult):
    """Variance components, breeding values, and the candidates in order of merit."""

    kind = "mixed"
    breeding_values: pd.DataFrame
    """A row for each individual, or for each of its traits and effects."""
    fixed_effects: pd.DataFrame
    random_effects: pd.DataFrame
    """The levels of the other random terms, and any parent groups."""
    merit: pd.DataFrame
    """The candidates, best first, with their ranks and their chances of being in the top."""
    contrasts: pd.DataFrame
    contrast_covariance: pd.DataFrame
    """The posterior covariance matrix of the contrasts."""
    trend: pd.DataFrame
    """The mean breeding value of each cohort."""
    markers: pd.DataFrame
    windows: pd.DataFrame
    _optional_tables = _WAYS_TO_TABLES
    marker_draws: np.ndarray | None = None  # [draw, marker] of the effects, for `predict`

    @property
    def heritability(self) -> dict[str, dict[str, Any]]:
        """The summary of h2, by trait."""
        traits = list(self.summary["traits"])
        names = {trait: f"h2[{trait}]" if len(traits) > 1 else "h2" for trait in traits}
        return {trait: self.parameters[x] for trait, x in names.items() if x in self.parameters}

    def predict(self, genotypes: Any = None, pedigree: Any = None) -> "Prediction":
        """The breeding values of new individuals, from their genotypes or their parents."""
        from gamete.mixed.genomic.prediction import predict

        return predict(self, genotypes=genotypes, pedigree=pedigree)

    def report(self) -> Report:
        from gamete.mixed.report.sections import build_report

        return build_report(self)

    def extra_files(self) -> dict[str, str | bytes]:
        if self.marker_draws is None:
            return {}
        stream = io.BytesIO()
        np.save(stream, self.marker_draws, allow_pickle=False)
        return {_MARKER_DRAWS: stream.getvalue()}

    def read_data(self, folder: Path) -> None:
        if (content := read_extra(folder, _MARKER_DRAWS)) is None:
            return
        try:
            self.marker_draws = np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
        except ValueError:
            raise InputError(
                f"{folder / _MARKER_DRAWS} is not an array of numbers. Run the analysis again."
            ) from None
