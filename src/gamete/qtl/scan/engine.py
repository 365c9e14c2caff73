"""All that the tasks of a scan read, and which traits can be scanned together."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gamete.qtl.scan.design import Adjustments, Design
from gamete.qtl.scan.fitted import FittedScan
from gamete.qtl.scan.linear import LinearScan
from gamete.qtl.scan.mixed import Kinship, MixedScan
from gamete.qtl.scan.pair_grid import Track
from gamete.qtl.scan.permutations import Permutations
from gamete.qtl.scan.phenotypes import Phenotypes
from gamete.qtl.scan.ranks import RankScan
from gamete.qtl.scan.regions import Region, Span

DEFAULT_FLOOR = 3.0

Scan = LinearScan | FittedScan | MixedScan | RankScan
Columns = dict[str, np.ndarray]

_CELLS_IN_BATCH = 12_000_000
_FEW_PATTERNS, _COMMON_PATTERN = 10, 100


@dataclass(frozen=True, eq=False)
class Engine:
    phenotypes: Phenotypes
    regions: list[Region]
    tracks: list[Track]  # for pairs
    adjustments: Adjustments
    method: str
    kinship: Kinship | None
    permutations: Permutations
    min_lod: float | None
    keep_curves: bool

    @property
    def spans(self) -> list[Span]:
        return [span for region in self.regions for span in region.spans]

    @property
    def is_permuted(self) -> bool:
        return self.permutations.count > 0

    def method_of(self, model: str) -> str:
        return "kruskal-wallis" if model == "rank" else "hk" if self.kinship else self.method

    def batches(self) -> Iterator[np.ndarray]:
        """Traits of one model. Those with rare patterns of missing values go together."""
        values, models = self.phenotypes.values, self.phenotypes.models
        longest = max(len(span.positions) for span in self.spans)
        weighted = values.shape[1] * (3 + len(self.adjustments.additive))
        for model in np.unique(models):
            traits = np.flatnonzero(models == model)
            if self.is_iterative(model):
                yield from traits[:, None]
                continue
            patterns = np.packbits(np.isnan(values), axis=1)[traits]
            alike: dict[bytes, list[int]] = {}
            for trait, pattern in zip(traits.tolist(), patterns, strict=True):
                alike.setdefault(pattern.tobytes(), []).append(trait)
            least = 1 if self.kinship or len(alike) <= _FEW_PATTERNS else _COMMON_PATTERN
            groups = [group for group in alike.values() if len(group) >= least]
            groups.append([t for group in alike.values() if len(group) < least for t in group])
            for group in filter(None, groups):
                plain = model == "normal" and not self.kinship and group is not groups[-1]
                width = max(longest, values.shape[1] if plain else weighted)
                yield from np.array_split(
                    group, min(1 + len(group) * width // _CELLS_IN_BATCH, len(group))
                )

    def is_iterative(self, model: str) -> bool:
        return model != "rank" and (model != "normal" or self.method_of(model) == "em")

    def prepare(self, traits: np.ndarray, region: int) -> tuple[Scan, Design]:
        model, values = self.phenotypes.models[traits[0]], self.phenotypes.values[traits]
        rows = np.flatnonzero(~np.isnan(values).all(axis=0))
        design = self.adjustments.design(self.regions[region].groups, rows)
        values = design.take(values)
        if self.kinship:
            return MixedScan(self.kinship, design, values), design
        if self.is_iterative(model):
            return FittedScan(model, self.method, design, values), design
        return (RankScan if model == "rank" else LinearScan)(design, values), design
