"""A simulated cross and its truth, as a result that can be saved."""

from pathlib import Path

import pandas as pd

from gamete.core.storage import locate_extra
from gamete.formats.cross_writer import cross_csv
from gamete.formats.crosses import read_cross
from gamete.genetics.cross import Cross
from gamete.report.document import Block, Report, Section, Table, Text
from gamete.report.reported import ReportedResult

_DATA = "cross.csv"
_CAPTIONS = {"truth": "", "true_pairs": "Interactions, with the QTL counted from 1."}


class SimulatedCross(ReportedResult):
    """`cross` is ready to analyse, and `truth` lists its QTL."""

    kind = "simulated-cross"
    truth: pd.DataFrame
    cross: Cross

    def extra_files(self) -> dict[str, str | bytes]:
        return {_DATA: cross_csv(self.cross)}

    def read_data(self, folder: Path) -> None:
        self.cross = read_cross(locate_extra(folder, _DATA), design=self.summary["cross"]["design"])

    def report(self) -> Report:
        cross = self.summary["cross"]
        blocks: list[Block] = [
            Table(
                table.rename(columns=str.capitalize).rename(columns={"Pos": "cM"}), _CAPTIONS[name]
            )
            for name, table in self.tables.items()
            if len(table)
        ]
        blocks = blocks or [Text("There are no QTL.")]
        saved = f"The residual sd is 1. --out DIR saves the cross as DIR/{_DATA}."
        blocks.append(Text(f"{cross['effects']} {saved}"))
        return Report("Simulated cross", cross["description"], [Section("The truth", blocks, True)])
