"""The single-locus scan of all traits."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from gamete.inference.cluster import Memo
from gamete.qtl.failures import Failure
from gamete.qtl.scan.crew import Crew
from gamete.qtl.scan.engine import DEFAULT_FLOOR, Columns, Engine
from gamete.qtl.scan.fitted import FittedScan, is_doubtful
from gamete.qtl.scan.linear import LinearScan, Maxima
from gamete.qtl.scan.mixed import MixedScan
from gamete.qtl.scan.peaks import find_peaks
from gamete.qtl.scan.permutations import Null, find_strata

_NEARLY, _MARGIN = 0.99, 0.05  # many times the error of a rough LOD
_BEYOND_DOUBT = 10.0  # a LOD by regression
_FAST_BLOCK, _SLOW_BLOCK = 512, 25  # permutations

Thresholds = dict[tuple[int, bool], dict[str, float]]  # by trait, and whether on the X


class _Piece(NamedTuple):
    """What some traits show on one chromosome."""

    traits: np.ndarray
    chromosome: str
    first: int  # its first site's place in the genome
    highest_lod: np.ndarray
    highest_site: np.ndarray
    curves: Columns
    peaks: Columns
    heritability: np.ndarray | None


class _Scanned(NamedTuple):
    pieces: list[_Piece]
    thresholds: Thresholds


@dataclass(eq=False)
class Findings:
    """Traits are known by their index. Curves are [trait, site], on all sites of the genome."""

    highest_lod: np.ndarray
    highest_site: np.ndarray
    sites: int
    curves: Columns = field(default_factory=dict)
    peaks: list[Columns] = field(default_factory=list)
    heritability: Columns = field(default_factory=dict)  # by the chromosome left out
    thresholds: Thresholds = field(default_factory=dict)
    failures: dict[int, str] = field(default_factory=dict)

    def add(self, trait: int, scanned: _Scanned | Failure) -> None:
        """`trait` is the one to blame for a failure."""
        if isinstance(scanned, Failure):
            self.failures[trait] = scanned.reason
            return
        self.thresholds |= scanned.thresholds
        count = len(self.highest_lod)
        for piece in scanned.pieces:
            traits, first = piece.traits, piece.first
            self.peaks.append(piece.peaks)
            higher = piece.highest_lod > self.highest_lod[traits]
            self.highest_lod[traits[higher]] = piece.highest_lod[higher]
            self.highest_site[traits[higher]] = first + piece.highest_site[higher]
            for name, curve in piece.curves.items():
                if name not in self.curves:
                    self.curves[name] = np.zeros((count, self.sites))
                self.curves[name][traits, first : first + curve.shape[1]] = curve
            if piece.heritability is not None:
                if piece.chromosome not in self.heritability:
                    self.heritability[piece.chromosome] = np.zeros(count)
                self.heritability[piece.chromosome][traits] = piece.heritability


def scan_loci(crew: Crew) -> Findings:
    engine, count = crew.engine, len(crew.engine.phenotypes.names)
    sites = sum(len(region.probabilities) for region in engine.regions)
    findings, alone = Findings(np.full(count, -1.0), np.zeros(count, int), sites), []
    for traits in engine.batches():
        if len(traits) == 1:
            alone += traits.tolist()
            continue
        nulls = {}
        for trait, found in crew.each_trait(_permute, traits.tolist() * engine.is_permuted):
            if isinstance(found, Failure):
                findings.add(trait, found)
            else:
                nulls[trait] = found
        _scan_or_halve(crew, traits[~np.isin(traits, list(findings.failures))], nulls, findings)
    for trait, scanned in crew.each_trait(_scan_alone, alone):
        findings.add(trait, scanned)
    return findings


def _scan_or_halve(
    crew: Crew, traits: np.ndarray, nulls: dict[int, list[Null]], findings: Findings
) -> None:
    """A batch that fails is halved until the traits to blame are alone."""
    if not len(traits):
        return
    scanned = crew.attempt(_scan, traits, nulls)
    if isinstance(scanned, Failure) and len(traits) > 1:
        for half in np.array_split(traits, 2):
            _scan_or_halve(crew, half, nulls, findings)
    else:
        findings.add(int(traits[0]), scanned)
        crew.status.show(f"{(findings.highest_lod > -1).sum():,} traits")


def _scan_alone(crew: Crew, trait: int) -> _Scanned:
    nulls = {trait: _permute(crew, trait)} if crew.engine.is_permuted else {}
    return _scan(crew, np.array([trait]), nulls)


def _permute(crew: Crew, trait: int) -> list[Null]:
    """For each region."""
    engine = crew.engine
    block = _SLOW_BLOCK if engine.is_iterative(engine.phenotypes.models[trait]) else _FAST_BLOCK
    regions = enumerate(engine.regions)
    return [crew.permute(_permuter, (trait, index), r.share, block) for index, r in regions]


def _permuter(engine: Engine, trait: int, region: int) -> tuple[Maxima, list[np.ndarray]]:
    scan, design = engine.prepare(np.array([trait]), region)
    values = engine.phenotypes.values[trait, design.rows]
    strata = find_strata(engine.permutations.typing, design, values)
    return scan.permuter(engine.regions[region]), strata


def _scan(crew: Crew, traits: np.ndarray, nulls: dict[int, list[Null]]) -> _Scanned:
    engine, scanned = crew.engine, _Scanned([], {})
    for index, region in enumerate(engine.regions):
        own = {trait: nulls[trait][index] for trait in (traits.tolist() if nulls else ())}
        scanned.thresholds.update({(t, region.is_x): x.thresholds() for t, x in own.items()})
        floors = np.array([null.threshold(0.05) for null in own.values()])
        if engine.min_lod is not None or not own:
            floor = DEFAULT_FLOOR if engine.min_lod is None else engine.min_lod
            floors = np.full(len(traits), float(floor))

        batch = crew.memo(), traits, index
        needed = _screen(crew, batch, floors)
        tasks = ((*batch, span, rows, floors[rows]) for span, rows in needed if len(rows))
        for piece in crew.map(_scan_span, tasks):
            if own:
                pairs = zip(piece.peaks["trait"].tolist(), piece.peaks["lod"], strict=True)
                piece.peaks["p_value"] = np.array([own[t].p_values(lod) for t, lod in pairs])
            scanned.pieces.append(piece)
            crew.status.show(f"chromosome {piece.chromosome}")
    return scanned


def _screen(
    crew: Crew, batch: tuple[Memo, np.ndarray, int], floors: np.ndarray
) -> list[tuple[int, np.ndarray]]:
    """Each chromosome with the traits that may have a peak there, or their highest LOD."""
    engine, (_, traits, region) = crew.engine, batch
    spans = range(len(engine.regions[region].spans))
    if engine.keep_curves or engine.kinship or engine.phenotypes.models[traits[0]] == "rank":
        return [(span, np.arange(len(floors))) for span in spans]
    rough = np.array(list(crew.map(_screen_span, ((*batch, span) for span in spans))))
    highest = rough.max(axis=0, where=rough < np.inf, initial=0)
    bars = _NEARLY * np.minimum(floors, highest) - _MARGIN
    return [(span, np.flatnonzero(~(lods < bars))) for span, lods in enumerate(rough)]


def _screen_span(
    engine: Engine, memo: Memo, traits: np.ndarray, region: int, span: int
) -> np.ndarray:
    scan, _ = memo.get(Engine.prepare, engine, traits, region)
    assert isinstance(scan, LinearScan | FittedScan)
    return memo.get(scan.screener)(engine.regions[region].spans[span])


def _scan_span(
    engine: Engine,
    memo: Memo,
    traits: np.ndarray,
    region: int,
    index: int,
    rows: np.ndarray,
    floors: np.ndarray,
) -> _Piece:
    scan, _ = memo.get(Engine.prepare, engine, traits, region)
    span, spans = engine.regions[region].spans[index], engine.spans
    curves = scan.curves(span, rows)
    highest = curves["lod"].max(axis=1)
    if not np.isfinite(highest).all():
        raise FloatingPointError(f"a LOD on chromosome {span.chromosome.name} is not finite")
    peaks = find_peaks(span, curves, floors, any(s.chromosome.megabases is not None for s in spans))
    if isinstance(scan, FittedScan) and engine.method == "em":
        there = span.probabilities[np.searchsorted(span.positions, peaks["pos"])]
        regression = scan.regression_lod(there)
        peaks["doubtful"] = is_doubtful(peaks["lod"], regression) & (regression < _BEYOND_DOUBT)
    name = span.chromosome.name
    return _Piece(
        traits[rows],
        name,
        sum(len(earlier.positions) for earlier in spans[: spans.index(span)]),
        highest,
        curves["lod"].argmax(axis=1),
        curves if engine.keep_curves else {},
        peaks | {"trait": traits[rows][peaks["trait"]]},
        scan.heritability[name][rows] if isinstance(scan, MixedScan) else None,
    )
