"""A simulated breeding population as a result: its records, pedigree, genotypes and truth."""

from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from gamete.core.storage import locate_extra
from gamete.formats.simulated_files import (
    MOST_COLUMNS,
    NO_PARENT,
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

_RECORDS, _PEDIGREE, _TABLE, _BED = "records.csv", "pedigree.csv", "genotypes.csv", "genotypes.bed"
_SHOWN_QTL = 10


class SimulatedHerd(ReportedResult):
    """`records`, `pedigree` and `genotypes` are ready for `fit_mixed`."""

    kind = "simulated-herd"
    truth: pd.DataFrame  # by id: the breeding `value`, and `maternal` if any
    records: pd.DataFrame  # id, sex, herd, year, and y or y1, y2, ...
    pedigree: pd.DataFrame  # id, sire, dam, sex, year
    bed_rows: np.ndarray  # the calls of the youngest animals, in PLINK's two bits each

    @property
    def markers(self) -> pd.DataFrame | None:
        """Each marker's name, chr, cm, bp, founders' frequency and `effect`."""
        return self.tables.get("markers")

    @property
    def variances(self) -> pd.DataFrame:
        """A row for each trait, and a column for each component."""
        return pd.DataFrame.from_dict(self.summary["variances"], orient="index")

    @cached_property
    def genotypes(self) -> pd.DataFrame | None:
        """id, and the copies of each marker."""
        if self.markers is None:
            return None
        calls = from_bed_rows(self.bed_rows, len(self._typed))
        return pd.concat([self._typed[["id"]], call_columns(calls, self.markers["name"])], axis=1)

    @property
    def _typed(self) -> pd.DataFrame:
        return self.pedigree.tail(self.summary["genotyped"]).reset_index(drop=True)

    @property
    def _is_plink(self) -> bool:
        return self.summary["markers"] > MOST_COLUMNS

    def extra_files(self) -> dict[str, str | bytes]:
        records = self.records.astype(dict.fromkeys(self.summary["thresholds"], "Int8"))
        files: dict[str, str | bytes] = {
            _RECORDS: table_text(records),
            _PEDIGREE: table_text(self.pedigree),
        }
        if self._is_plink:
            people = self._typed.assign(family="herd", father=NO_PARENT, mother=NO_PARENT, y=-9)
            files |= plink_files("genotypes", people, self.tables["markers"], self.bed_rows)
        elif self.genotypes is not None:
            whole = dict.fromkeys(self.tables["markers"]["name"], "Int8")
            files[_TABLE] = table_text(self.genotypes.astype(whole))
        return files

    def read_data(self, folder: Path) -> None:
        traits = dict.fromkeys(self.summary["variances"], float)
        self.records = pd.read_csv(locate_extra(folder, _RECORDS), dtype=traits)
        self.pedigree = pd.read_csv(
            locate_extra(folder, _PEDIGREE), dtype={"sire": str, "dam": str}
        )
        if self._is_plink:
            self.bed_rows = read_bed_rows(locate_extra(folder, _BED), self.summary["markers"])
        elif self.markers is not None:
            calls = pd.read_csv(locate_extra(folder, _TABLE), index_col="id").fillna(MISSING)
            self.bed_rows = to_bed_rows(calls.to_numpy(np.int8).T)

    def report(self) -> Report:
        summary = self.summary
        variances = self.variances.loc[:, self.variances.any()].reset_index(names="trait")
        blocks: list[Block] = [
            Table(variances.rename(columns=str.capitalize), "Variances, which sum to 1")
        ]
        files = [_RECORDS, _PEDIGREE]
        subtitle = (
            f"{counted(summary['animals'], 'animal')} in "
            f"{counted(summary['generations'], 'generation')}, "
            f"{counted(summary['records'], 'record')}"
        )
        if self.markers is not None:
            files.append(_BED if self._is_plink else _TABLE)
            subtitle += f", {summary['genotyped']:,} genotyped at "
            subtitle += counted(summary["markers"], "marker")
        if summary["qtl"]:
            markers = self.tables["markers"].drop(columns="bp")
            sizes = markers.filter(like="effect").abs().max(axis=1)
            largest = markers.loc[sizes.nlargest(min(_SHOWN_QTL, summary["qtl"])).index]
            largest = largest.rename(columns=str.capitalize).rename(columns={"Cm": "cM"})
            blocks.append(Table(largest, f"The largest effects among {summary['qtl']:,} QTL"))
        blocks.append(
            Text(
                f"Males are {summary['sex_effect']} higher. --out DIR saves {', '.join(files)} "
                "and the true breeding values in truth.csv."
            )
        )
        return Report("Simulated herd", subtitle, [Section("The truth", blocks, True)])
