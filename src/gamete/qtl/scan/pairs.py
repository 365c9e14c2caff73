"""The two-locus scan of one trait: its table, its map and its thresholds."""

from dataclasses import replace
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gamete.inference.cluster import Memo
from gamete.qtl.scan.crew import Crew
from gamete.qtl.scan.design import Design
from gamete.qtl.scan.engine import Columns, Engine
from gamete.qtl.scan.linear import Maxima, unit_residuals
from gamete.qtl.scan.pair_grid import Track
from gamete.qtl.scan.pair_regression import Side, Surfaces
from gamete.qtl.scan.pair_search import ADDITIVE, FULL, STATISTICS, Best, PairScan, best_of
from gamete.qtl.scan.permutations import Null, find_strata

_CELLS_OF_MAP = 100  # along each side, about
_CELLS_IN_BLOCK, _LARGEST_BLOCK, _SLOW_BLOCK = 300_000, 32, 2
_LEAST_THREADED = 5e6

Pair = tuple[Side, Side]


class PairFindings(NamedTuple):
    table: pd.DataFrame
    map: pd.DataFrame
    thresholds: dict[bool, dict[str, dict[str, float]]]  # by whether a pair has the X


class _Search(NamedTuple):
    """A trait on the pairs of chromosomes with the X, or on those without."""

    model: str
    values: np.ndarray
    design: Design
    pairs: list[Pair]


def scan_pairs(crew: Crew, trait: int) -> PairFindings:
    """The pairs of chromosomes with the X have their own null model and thresholds."""
    engine, tracks = crew.engine, crew.engine.tracks
    regression = (engine.phenotypes.models[trait], engine.method) == ("normal", "hk")
    individuals = np.count_nonzero(~np.isnan(engine.phenotypes.values[trait]))
    # On small regressions, threads would only queue for the interpreter.
    work = individuals * np.mean([track.probabilities[..., 0].size for track in tracks]) ** 2
    searchers = replace(crew, pool=None) if regression and work < _LEAST_THREADED else crew
    tables, cells, thresholds = [], [], {}
    for with_x in (region.is_x for region in engine.regions):
        if not (pairs := _list_pairs(tracks, with_x)):
            continue
        found, doubts, memo = [], [], searchers.memo()
        tasks = ((memo, trait, with_x, pair) for pair in range(len(pairs)))
        for best, doubtful, pooled in searchers.map(_search_pair, tasks):
            found.append(best)
            doubts.append(doubtful)
            cells.append(pooled)
            crew.status.show(f"{len(found):,} of {len(pairs):,} pairs of chromosomes")
        del memo
        best = Best(np.vstack([x.lod for x in found]), np.vstack([x.sites for x in found]))
        tables.append(table := _tabulate(pairs, best).assign(doubtful=doubts))
        if engine.is_permuted:
            autosomal = sum(region.share for region in engine.regions if not region.is_x) ** 2
            share = 1 - autosomal if with_x else autosomal
            largest = max(len(a.positions) * len(b.positions) for a, b in pairs)
            most = _LARGEST_BLOCK if regression else _SLOW_BLOCK
            block = min(1 + _CELLS_IN_BLOCK // largest, most)
            maxima = crew.permute(_permuter, (trait, with_x), share, block).maxima
            nulls = {name: Null(x, share) for name, x in zip(STATISTICS, maxima.T, strict=True)}
            thresholds[with_x] = {name: null.thresholds() for name, null in nulls.items()}
            for name, null in nulls.items():
                table[name.replace("lod", "p")] = null.p_values(table[name].to_numpy())
    table = pd.concat(tables).sort_values("lod_fv1", ascending=False, kind="stable")
    columns = {name: np.concatenate([part[name] for part in cells]) for name in cells[0]}
    return PairFindings(table, pd.DataFrame(columns), thresholds)


def _list_pairs(tracks: list[Track], with_x: bool) -> list[tuple[Track, Track]]:
    return [
        (first, second)
        for first, second in combinations_with_replacement(tracks, 2)
        if second.chromosome.is_x == with_x and (first is not second or len(first.positions) > 1)
    ]


def _prepare(engine: Engine, trait: int, with_x: bool) -> _Search:
    values = engine.phenotypes.values[trait]
    rows = np.flatnonzero(~np.isnan(values))
    designs = {r.is_x: engine.adjustments.design(r.groups, rows) for r in engine.regions}
    sides = {
        track: Side(track, replace(designs[track.chromosome.is_x], null=designs[with_x].null))
        for track in engine.tracks
        if with_x or not track.chromosome.is_x
    }
    pairs = [(sides[one], sides[other]) for one, other in _list_pairs(engine.tracks, with_x)]
    return _Search(engine.phenotypes.models[trait], values[rows], designs[with_x], pairs)


def _search_pair(
    engine: Engine, memo: Memo, trait: int, with_x: bool, index: int
) -> tuple[Best, bool, Columns]:
    model, values, _, pairs = memo.get(_prepare, engine, trait, with_x)
    scan = PairScan(model, engine.method, *pairs[index], values[None])
    surfaces = scan.surfaces()
    best = best_of(surfaces)
    cell = max(sum(len(track.positions) for track in engine.tracks) // _CELLS_OF_MAP, 1)
    return best, scan.polish(best), _pool(pairs[index], surfaces, cell)


def _permuter(engine: Engine, trait: int, with_x: bool) -> tuple[Maxima, list[np.ndarray]]:
    model, values, design, pairs = _prepare(engine, trait, with_x)
    strata = find_strata(engine.permutations.typing, design, values)
    if model == "normal":
        values = unit_residuals(values[None], design.null)[0]

    def maxima(orders: np.ndarray) -> np.ndarray:
        scans = (PairScan(model, engine.method, *pair, values[orders]) for pair in pairs)
        return np.max([best_of(scan.surfaces()).statistics for scan in scans], axis=0)

    return maxima, strata


def _tabulate(pairs: list[tuple[Track, Track]], best: Best) -> pd.DataFrame:
    columns: dict[str, Any] = {}
    for which in range(2):
        tracks = [pair[which] for pair in pairs]
        columns[f"chr{which + 1}"] = [track.chromosome.name for track in tracks]
        for model, name in ((FULL, "pos"), (ADDITIVE, "pos_add")):
            sites = zip(tracks, best.sites[:, model, which], strict=True)
            columns[f"{name}{which + 1}"] = [track.positions[site] for track, site in sites]
    return pd.DataFrame(
        dict(sorted(columns.items())) | dict(zip(STATISTICS, best.statistics.T, strict=True))
    )


def _pool(pair: Pair, surfaces: Surfaces, cell: int) -> Columns:
    """The highest LODs in squares of `cell` sites, each named by its first."""
    starts = [np.arange(0, len(side.track.positions), cell) for side in pair]
    full, interaction = (
        np.maximum.reduceat(np.maximum.reduceat(x, starts[1], axis=1), starts[0], axis=0)
        for x in (surfaces.full[0], surfaces.full[0] - surfaces.additive[0])
    )
    kept = np.nonzero(full >= 0)
    columns = {}
    for which, side in enumerate(pair):
        columns[f"chr{which + 1}"] = np.full(len(kept[0]), side.track.chromosome.name, object)
        columns[f"pos{which + 1}"] = side.track.positions[starts[which][kept[which]]]
    return columns | {"lod_full": full[kept], "lod_int": np.maximum(interaction[kept], 0)}
