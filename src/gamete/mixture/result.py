"""The result of fitting a normal mixture."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gamete.core.errors import InputError
from gamete.mixture.draws import Components
from gamete.mixture.units import Units
from gamete.report.document import Report
from gamete.report.reported import ReportedResult


class MixtureResult(ReportedResult):
    """The number of components, what each is, and which values belong to it.

    Where a method takes `k`, the default is the fixed or the likeliest number of components.
    """

    kind = "mixture"

    @property
    def k(self) -> dict[int, float]:
        """The probability of each number of components, empty ones included."""
        return {int(k): chance for k, chance in self.summary["k"].items()}

    @property
    def occupied(self) -> dict[int, float]:
        """The probability of each number of components that hold an observation."""
        return {int(k): chance for k, chance in self.summary["occupied"].items()}

    def components(self, k: int | None = None) -> pd.DataFrame:
        """Each component's weight, mean and sd, with 95% intervals, given that there are `k`."""
        from gamete.mixture.posterior import tabulate_components

        return tabulate_components(self._given(k))

    def membership(self, values: ArrayLike | None = None, k: int | None = None) -> pd.DataFrame:
        """The probability that each observation, or each of `values`, is from each component."""
        from gamete.mixture.predictive import cells_around, membership, tabulate_membership

        table, components = self.tables["membership"], self._given(k).standard(self._units)
        if values is None and components.width == self.summary["reported_k"]:
            return table
        points = _as_numbers(
            table["value"].where(table["p[1]"].notna()) if values is None else values
        )
        known, chances = np.isfinite(points), np.full((len(points), components.width), np.nan)
        if known.any():
            cells = cells_around(points[known], self._units, self._resolution)
            chances[known] = membership(cells, components)
        if values is not None:
            return tabulate_membership(points, chances)
        found = tabulate_membership(table["value"].to_numpy(), chances).set_axis(table.index)
        return pd.concat([table.iloc[:, : list(table).index("value")], found], axis=1)

    def density(self, values: ArrayLike) -> pd.DataFrame:
        """The predictive density at `values`, averaged over k, with a 95% band."""
        from gamete.mixture.predictive import tabulate_density

        components = Components.pooled(self._samples).standard(self._units)
        return tabulate_density(_as_numbers(values), components, self._units, self._resolution)

    def report(self) -> Report:
        from gamete.mixture.report.sections import build_report

        return build_report(self)

    @property
    def _samples(self) -> dict[str, np.ndarray]:
        assert self.draws is not None
        return {name: values for name, (_, values) in self.draws.variables.items()}

    @property
    def _units(self) -> Units:
        return Units(**self.summary["units"])

    @property
    def _resolution(self) -> float:
        return self.summary["rounding"]["resolution"]

    def _given(self, k: int | None) -> Components:
        k = self.summary["reported_k"] if k is None else k
        if not self.k.get(k):
            seen = ", ".join(str(count) for count, chance in self.k.items() if chance)
            raise InputError(
                f"No draw has {k!r} components. Choose from {seen}, or fit again with components=."
            )
        return Components.pooled(self._samples, int(k))


def _as_numbers(values: ArrayLike) -> np.ndarray:
    try:
        return np.array(values, dtype=float).ravel()
    except (TypeError, ValueError) as error:
        raise InputError(f"The values must be numbers: {error}.") from None
