"""What every analysis returns: a summary, tables, draws, and where they came from."""

import hashlib
import json
import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from gamete.core.errors import InputError, suggest
from gamete.core.sources import Source
from gamete.core.version import __version__

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

FORMAT_VERSION = 1
# The top-level JSON keys that are not the summary's. Only a saved result has "storage".
RESERVED_KEYS = frozenset(
    {"format_version", "kind", "gamete_version", "seed", "settings", "inputs", "storage"}
)


@dataclass(eq=False)
class Draws:
    """Posterior draws: name -> (dimensions beginning "chain", "draw"; array), and axis labels."""

    variables: dict[str, tuple[tuple[str, ...], np.ndarray]]
    coords: dict[str, list] = field(default_factory=dict)

    def as_netcdf(self) -> "Draws":
        """As netCDF and ArviZ need them: chains and draws numbered, no booleans, no slashes."""
        variables, coords = {}, {}
        for name, (dims, values) in self.variables.items():
            stored = values.view(np.int8) if values.dtype == bool else values
            variables[netcdf_name(name)] = (tuple(map(netcdf_name, dims)), stored)
            coords = {"chain": list(range(len(values))), "draw": list(range(values.shape[1]))}
        coords |= {netcdf_name(dim): labels for dim, labels in self.coords.items()}
        return Draws(variables, coords)


@dataclass
class Provenance:
    """What it takes to repeat a run."""

    settings: dict[str, Any]
    seed: int | None = None
    sources: tuple[Source, ...] = ()
    version: str = __version__

    def as_json(self) -> dict[str, Any]:
        return plain(
            {
                "gamete_version": self.version,
                "seed": self.seed,
                "settings": self.settings,
                "inputs": [source._asdict() for source in self.sources],
            }
        )

    def as_attributes(self) -> dict[str, str]:
        """For netCDF, whose attributes hold neither booleans, None nor very large integers."""
        return {
            "inference_library": "gamete",
            "inference_library_version": self.version,
            "seed": json.dumps(plain(self.seed)),
            "settings": json.dumps(plain(self.settings)),
        }


@dataclass(eq=False, repr=False)
class Result:
    """The outcome of an analysis. A subclass names its `kind` and adds no fields.

    Each of the `tables`, and failing that each key of the `summary`, is also an attribute.
    """

    kind: ClassVar[str]
    # Tables that a result may lack, each with the way to get it.
    _optional_tables: ClassVar[Mapping[str, str]] = {}

    summary: dict[str, Any]
    tables: "dict[str, pd.DataFrame]"
    provenance: Provenance
    draws: Draws | None = None

    @property
    def converged(self) -> bool:
        """Whether the sampler met the convergence rule. Exact methods always do."""
        return bool(self.summary.get("converged", True))

    @property
    def parameters(self) -> dict[str, dict[str, Any]]:
        """Each parameter's mean, sd, quantiles and diagnostics, by name. Empty if it has none."""
        return self.summary.get("parameters", {})

    @property
    def posterior(self) -> "xr.DataTree":
        """The draws as ArviZ takes them: a DataTree with the group `posterior`."""
        if self.draws is None:
            raise InputError(f"This {self.kind} result has no posterior draws.")
        import xarray as xr

        draws = self.draws.as_netcdf()
        group = xr.Dataset(draws.variables, draws.coords, self.provenance.as_attributes())
        return xr.DataTree.from_dict({"posterior": group})

    def to_dict(self) -> dict[str, Any]:
        """The summary beside its provenance, in JSON's types only."""
        if clashes := RESERVED_KEYS & self.summary.keys():
            raise ValueError(f"A summary cannot use the keys {sorted(clashes)}.")
        header = {"format_version": FORMAT_VERSION, "kind": self.kind}
        return header | self.provenance.as_json() | plain(self.summary)

    def to_json(self) -> str:
        """`to_dict` as one strict JSON text, all in ASCII."""
        return json.dumps(self.to_dict(), indent=2, allow_nan=False)

    def __getattr__(self, name: str) -> Any:
        contents = self._contents()
        if name in self._optional_tables and name not in vars(self).get("tables", ()):
            raise InputError(f"This result has no table {name!r}. {self._optional_tables[name]}")
        if name not in contents:
            raise AttributeError(
                f"{type(self).__name__} has no {name!r}. {suggest(name, contents)}"
            )
        return contents[name]

    def __dir__(self) -> list[str]:
        return [*{*super().__dir__(), *filter(str.isidentifier, self._contents())}]

    def _contents(self) -> dict[str, Any]:
        """Empty while a copy is being made, when there are no fields yet."""
        return vars(self).get("summary", {}) | vars(self).get("tables", {})


def as_source(result: Result, name: str) -> Source:
    """For the provenance of an analysis that takes this result as its input."""
    return Source(name, hashlib.sha256(result.to_json().encode()).hexdigest())


def plain(value: Any) -> Any:
    """`value` in JSON's types: text keys, lists for arrays, None for what is not finite."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def netcdf_name(name: str) -> str:
    """A slash would begin a subgroup, so a look-alike stands in for it."""
    return name.replace("/", "\N{DIVISION SLASH}")
