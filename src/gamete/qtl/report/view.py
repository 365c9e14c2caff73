"""One trait's part of a result."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gamete.core.result import Result


@dataclass(frozen=True, eq=False)
class TraitView:
    result: Result
    name: str

    @property
    def summary(self) -> dict[str, Any]:
        return self.result.summary["traits"][self.name]

    @property
    def is_categorical(self) -> bool:
        return self.summary["trait"] in ("binary", "ordinal")

    @property
    def scale(self) -> str:
        """The trait's name with its transform."""
        if self.is_categorical:
            return f"liability of {self.name}"
        words = {"none": "{}", "log": "log {}", "rank": "normal score of {}"}
        scale = words[self.result.provenance.settings["transform"]].format(self.name)
        return f"{scale} (rank-based)" if self.summary["straightened"] else scale

    def table(self, name: str) -> pd.DataFrame:
        table = self.result.tables[name]
        return table[table["trait"] == self.name]

    def draws(self, name: str) -> np.ndarray:
        assert self.result.draws is not None
        dims, values = self.result.draws.variables[name]
        if "trait" in dims:
            values = values[:, :, self.result.draws.coords["trait"].index(self.name)]
        return values[:, : self.summary["run"]["draws"]]
