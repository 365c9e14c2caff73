"""Running the single-locus scan: traits in batches, chromosomes on threads."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from gamete.qtl.scan.design import Adjustments, Design
from gamete.qtl.scan.fitted import FittedScan, is_doubtful
from gamete.qtl.scan.linear import LinearScan
from gamete.qtl.scan.mixed import Kinship, MixedScan
from gamete.qtl.scan.peaks import find_peaks
from gamete.qtl.scan.permutations import Null, Permutations, find_strata
from gamete.qtl.scan.phenotypes import Phenotypes
from gamete.qtl.scan.ranks import RankScan
from gamete.qtl.scan.regions import Region, Span

DEFAULT_FLOOR = 3.0

Scan = LinearScan | FittedScan | MixedScan | RankScan
Columns = dict[str, np.ndarray]

_CELLS_IN_BATCH = 12_000_000
_NEARLY, _MARGIN = 0.99, 0.05  # many times the error of a rough LOD
_FEW_PATTERNS, _COMMON_PATTERN = 10, 100
_BEYOND_DOUBT = 10.0  # a LOD by regression
_FAST_BLOCK, _SLOW_BLOCK = 512, 25  # permutations


@dataclass(eq=False)
class Findings:
    """Traits are known by their index. Curves are [trait, site], on all sites of the genome."""

    highest_lod: np.ndarray
    highest_site: np.ndarray
    curves: Columns = field(default_factory=dict)
    peaks: list[Columns] = field(default_factory=list)
    heritability: Columns = field(default_factory=dict)  # by the chromosome left out
    thresholds: dict[tuple[int, bool], dict[str, float]] = field(default_factory=dict)  # on X?


@dataclass(frozen=True, eq=False)
class Engine:
    phenotypes: Phenotypes
    regions: list[Region]
    adjustments: Adjustments
    method: str
    kinship: Kinship | None
    permutations: Permutations | None
    min_lod: float | None
    keep_curves: bool
    pool: Executor
    show: Callable[[str], None]

    def method_of(self, model: str) -> str:
        return "kruskal-wallis" if model == "rank" else "hk" if self.kinship else self.method

    def run(self) -> Findings:
        count, done = len(self.phenotypes.names), 0
        findings = Findings(np.full(count, -1.0), np.zeros(count, int))
        for traits in self._batches():
            first = 0
            for region in self.regions:
                self._scan_region(traits, region, first, findings)
                first += len(region.probabilities)
            done += len(traits)
            self.show(f"{done:,} of {count:,} traits")
        return findings

    def _batches(self) -> Iterator[np.ndarray]:
        """Traits of one model. Those with rare patterns of missing values go together."""
        values, models = self.phenotypes.values, self.phenotypes.models
        longest = max(len(span.positions) for region in self.regions for span in region.spans)
        weighted = values.shape[1] * (3 + len(self.adjustments.additive))
        for model in np.unique(models):
            traits = np.flatnonzero(models == model)
            if self._is_iterative(model):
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

    def _is_iterative(self, model: str) -> bool:
        return model != "rank" and (model != "normal" or self.method_of(model) == "em")

    def _prepare(self, traits: np.ndarray, region: Region) -> tuple[Scan, Design]:
        model, values = self.phenotypes.models[traits[0]], self.phenotypes.values[traits]
        rows = np.flatnonzero(~np.isnan(values).all(axis=0))
        design = self.adjustments.design(region.groups, rows)
        values = design.take(values)
        if self.kinship:
            return MixedScan(self.kinship, design, values), design
        if self._is_iterative(model):
            return FittedScan(model, self.method, design, values), design
        return (RankScan if model == "rank" else LinearScan)(design, values), design

    def _permute(self, permutations: Permutations, trait: int, region: Region) -> Null:
        scan, design = self._prepare(np.array([trait]), region)
        strata = find_strata(
            permutations.typing, design, self.phenotypes.values[trait, design.rows]
        )
        block = _SLOW_BLOCK if isinstance(scan, FittedScan) else _FAST_BLOCK
        maxima = permutations.run(scan.permuter(region), strata, region.share, block)
        return Null(maxima, region.share)

    def _scan_region(self, traits: np.ndarray, region: Region, first: int, out: Findings) -> None:
        floors, nulls = np.full(len(traits), DEFAULT_FLOOR), []
        if self.permutations:
            nulls = [self._permute(self.permutations, trait, region) for trait in traits]
            for trait, null in zip(traits.tolist(), nulls, strict=True):
                out.thresholds[trait, region.is_x] = null.thresholds()
            floors = np.array([null.threshold(0.05) for null in nulls])
        if self.min_lod is not None:
            floors[:] = self.min_lod

        scan, _ = self._prepare(traits, region)
        needed = self._screen(scan, region, floors)
        scanned = self.pool.map(partial(self._scan_span, scan, floors), region.spans, needed)
        for span, rows, (curves, peaks) in zip(region.spans, needed, scanned, strict=True):
            owners = rows[peaks["trait"]]
            if nulls:
                pairs = zip(owners, peaks["lod"], strict=True)
                peaks["p_value"] = np.array([nulls[row].p_values(lod) for row, lod in pairs])
            if len(rows):
                out.peaks.append(peaks | {"trait": traits[owners]})
                self._record(traits[rows], curves, first, out)
            first += len(span.positions)
        for name, shares in scan.heritability.items() if isinstance(scan, MixedScan) else ():
            out.heritability.setdefault(name, np.empty(len(out.highest_lod)))[traits] = shares

    def _screen(self, scan: Scan, region: Region, floors: np.ndarray) -> list[np.ndarray]:
        """For each chromosome, the traits that may have a peak there, or their highest LOD."""
        if self.keep_curves or not isinstance(scan, LinearScan | FittedScan):
            return [np.arange(len(floors))] * len(region.spans)
        rough = np.array(list(self.pool.map(scan.screener(), region.spans)))
        highest = rough.max(axis=0, where=rough < np.inf, initial=0)
        bars = _NEARLY * np.minimum(floors, highest) - _MARGIN
        return [np.flatnonzero(lods >= bars) for lods in rough]

    def _scan_span(
        self, scan: Scan, floors: np.ndarray, span: Span, rows: np.ndarray
    ) -> tuple[Columns, Columns]:
        if not len(rows):
            return {}, {"trait": rows, "lod": np.empty(0)}
        curves = scan.curves(span, rows)
        physical = any(s.chromosome.megabases is not None for r in self.regions for s in r.spans)
        peaks = find_peaks(span, curves, floors[rows], physical)
        if isinstance(scan, FittedScan) and self.method == "em":
            there = span.probabilities[np.searchsorted(span.positions, peaks["pos"])]
            regression = scan.regression_lod(there)
            peaks["doubtful"] = is_doubtful(peaks["lod"], regression) & (regression < _BEYOND_DOUBT)
        return curves, peaks

    def _record(self, traits: np.ndarray, curves: Columns, first: int, out: Findings) -> None:
        sites = curves["lod"].argmax(axis=1)
        lods = curves["lod"][np.arange(len(sites)), sites]
        higher = lods > out.highest_lod[traits]
        out.highest_lod[traits[higher]] = lods[higher]
        out.highest_site[traits[higher]] = first + sites[higher]
        shape = len(out.highest_lod), sum(len(region.probabilities) for region in self.regions)
        for name, curve in curves.items() if self.keep_curves else ():
            if name not in out.curves:
                out.curves[name] = np.empty(shape)
            out.curves[name][traits, first : first + curve.shape[1]] = curve
