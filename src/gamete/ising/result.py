"""The result of fitting an Ising model."""

import pandas as pd

from gamete.inference.chains import DEFAULT_SEED, RunSettings
from gamete.ising.model import Given, model_of, read_given
from gamete.report.document import Report
from gamete.report.reported import ReportedResult


class IsingResult(ReportedResult):
    """Fields and couplings with their errors, and the distribution that they define."""

    kind = "ising"
    fields: pd.DataFrame
    couplings: pd.DataFrame
    mle_exists: bool | None
    """None where it was not decided."""
    log_partition: float | None

    def conditional(self, given: Given = None, *, seed: int = DEFAULT_SEED) -> pd.DataFrame:
        """Each other variable's probability of its high value, given {name: value}."""
        model = model_of(self)
        row = read_given(given, model.names, model.levels)
        return model.conditional(row, RunSettings(seed=seed))

    def sample(self, rows: int, given: Given = None, *, seed: int = DEFAULT_SEED) -> pd.DataFrame:
        """New rows from the fitted model, with the data's own labels."""
        model = model_of(self)
        row = read_given(given, model.names, model.levels)
        return model.sample(rows, row, RunSettings(seed=seed))

    def report(self) -> Report:
        from gamete.ising.report.sections import build_report

        return build_report(self)
