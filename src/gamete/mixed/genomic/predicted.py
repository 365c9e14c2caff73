"""The result of predicting new individuals."""

import pandas as pd

from gamete.report.document import TRUST, Block, Report, Section, Table, Text
from gamete.report.reported import ReportedResult
from gamete.report.words import counted

_SHOWN = 20
_COLUMNS = {"id": "ID", "mean": "Mean", "sd": "SD", "reliability": "Reliability", "basis": "Basis"}
_RELIABILITY = "A reliability is the share of the genetic variance that a prediction accounts for."


class Prediction(ReportedResult):
    """Breeding values on the scale, and from the base, of the fit's own."""

    kind = "predict"
    breeding_values: pd.DataFrame
    """id, mean, sd, reliability and basis; with several traits, a row for each."""

    def report(self) -> Report:
        table, count = self.breeding_values, self.summary["individuals"]
        sections = []
        for trait in self.summary["traits"]:
            own = (
                table[table["trait"] == trait].drop(columns="trait") if "trait" in table else table
            )
            lead = (
                f"Predicted breeding values run from {own['mean'].min():.3g} to "
                f"{own['mean'].max():.3g}, with a mean reliability of "
                f"{own['reliability'].mean():.2f}."
            )
            caption = f"The highest {_SHOWN}; --out and --json give all" * (count > _SHOWN)
            top = own.nlargest(_SHOWN, "mean").rename(columns=_COLUMNS)
            best = Table(top, caption, {"Reliability": ".2f"})
            sections.append(Section(f"Highest in {trait}", [Text(lead, "lead"), best], brief=True))
        notes: list[Block] = [Text(note, "note") for note in self.summary["notes"]]
        sections.append(Section(TRUST, [Text(_RELIABILITY), *notes], brief=True))
        return Report("Predicted breeding values", counted(count, "individual"), sections)
