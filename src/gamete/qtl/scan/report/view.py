"""One trait's part of a scan result."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from gamete.core.result import Result

LEVEL = "0.05"


@dataclass(frozen=True, eq=False)
class ScanView:
    result: Result
    name: str

    @property
    def summary(self) -> dict[str, Any]:
        return self.result.summary["traits"][self.name]

    @property
    def settings(self) -> dict[str, Any]:
        return self.result.provenance.settings

    @property
    def scale(self) -> str:
        """The trait as it was scanned."""
        forms = {"none": "{}", "log": "log {}", "rank": "normal scores of {}"}
        transformed = self.summary["model"] in ("normal", "two-part")
        return forms[self.settings["transform"] if transformed else "none"].format(self.name)

    def table(self, name: str) -> pd.DataFrame:
        """This trait's rows; none if the result has no such table."""
        table = self.result.tables.get(name)
        return pd.DataFrame() if table is None else table[table["trait"] == self.name]

    def thresholds(self, key: str, *chromosomes: str) -> dict[str, Any]:
        """Those under `key` that hold for these chromosomes; none without permutations."""
        with_x = set(chromosomes) & set(self.result.summary["x_chromosomes"])
        return self.summary.get(f"{key}_x" if with_x else key, {})

    def verdict(self, pair: dict[str, Any]) -> str | None:
        """Two loci must beat both no QTL and the best simpler model, at the 5% thresholds."""
        limits = self.thresholds("pair_thresholds", *pair["chr"])
        passed = {name for name, levels in limits.items() if pair[name] > levels[LEVEL]}
        if {"lod_full", "lod_int"} <= passed:
            return "interacting"
        if {"lod_add", "lod_av1"} <= passed:
            return "additive"
        return "of either kind" if {"lod_full", "lod_fv1"} <= passed else None
