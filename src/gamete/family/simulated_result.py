"""Simulated families as a result: one table, or PLINK's files when the markers are many."""

from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from gamete.core.storage import locate_extra
from gamete.formats.simulated_files import (
    MOST_COLUMNS,
    call_columns,
    from_bed_rows,
    plink_files,
    read_bed_rows,
    table_text,
    to_bed_rows,
)
from gamete.genetics.miscalls import MISSING
from gamete.report.document import Block, Report, Section, Table, Text
from gamete.report.reported import ReportedResult
from gamete.report.words import counted

_TABLE, _BED, _PHENOTYPES = "families.csv", "families.bed", "phenotypes.csv"
_CHROMOSOMES, _LENGTH = 22, 130_000_000


class SimulatedFamilies(ReportedResult):
    """`data` is ready to analyse, and `truth` has each marker's effect and frequency."""

    kind = "simulated-families"
    truth: pd.DataFrame
    people: pd.DataFrame  # `data` without the markers
    calls: np.ndarray  # [marker, individual] as int8, -1 where missing

    @cached_property
    def data(self) -> pd.DataFrame:
        genotypes = call_columns(self.calls, self.truth["marker"])
        return pd.concat([self.people, genotypes], axis=1)

    @property
    def _is_plink(self) -> bool:
        return self.summary["markers"] > MOST_COLUMNS

    def extra_files(self) -> dict[str, str | bytes]:
        files: dict[str, str | bytes]
        if self._is_plink:
            places = _places(self.truth["marker"])
            files = plink_files("families", self.people, places, to_bed_rows(self.calls))
            files[_PHENOTYPES] = table_text(self.people[["family", "id", "y", "x"]])
        else:
            files = {
                _TABLE: table_text(self.data.astype(dict.fromkeys(self.truth["marker"], "Int8")))
            }
        return files

    def read_data(self, folder: Path) -> None:
        labels = ["family", "id", "father", "mother", "sex"]
        if not self._is_plink:
            data = pd.read_csv(locate_extra(folder, _TABLE), dtype=dict.fromkeys(labels, str))
            self.people = data[[*labels, "y", "x"]]
            self.calls = data[self.truth["marker"]].fillna(MISSING).to_numpy(np.int8).T
            return
        people = pd.read_csv(
            locate_extra(folder, "families.fam"), sep=" ", names=[*labels, "y"], dtype=str
        )
        people["sex"] = people["sex"].map({"1": "male", "2": "female"})
        self.people = people[labels].join(
            pd.read_csv(locate_extra(folder, _PHENOTYPES))[["y", "x"]]
        )
        rows = read_bed_rows(locate_extra(folder, _BED), len(self.truth))
        self.calls = from_bed_rows(rows, len(people))

    def report(self) -> Report:
        summary, causal = self.summary, self.truth[self.truth["effect"] != 0]
        causal = causal.rename(columns=str.capitalize)
        blocks: list[Block] = [Table(causal) if len(causal) else Text("No marker has an effect.")]
        files = f"{_BED}, .bim and .fam, with y and x in {_PHENOTYPES}"
        blocks.append(
            Text(
                "Effects on y are per copy, and its polygenic and residual variances sum to 1. "
                f"--out DIR saves the data as DIR/{files if self._is_plink else _TABLE}."
            )
        )
        size = summary["individuals"] // summary["families"]
        subtitle = (
            f"{counted(summary['individuals'], 'individual')} in families of {size:,}, "
            f"{counted(summary['markers'], 'unlinked marker')}"
        )
        return Report("Simulated families", subtitle, [Section("The truth", blocks, True)])


def _places(names: pd.Series) -> pd.DataFrame:
    """The positions are labels only: they are evenly spread, and no markers are linked."""
    along = (np.arange(len(names)) + 0.5) * _CHROMOSOMES / len(names)
    pairs = (along % 1 * _LENGTH).astype(int) + 1
    return pd.DataFrame({"chr": along.astype(int) + 1, "name": names, "cm": 0, "bp": pairs})
