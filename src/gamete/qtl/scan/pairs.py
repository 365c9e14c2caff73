"""The two-locus scan of one trait: its table, its map and its thresholds."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gamete.qtl.scan.design import Design
from gamete.qtl.scan.engine import Columns, Engine
from gamete.qtl.scan.linear import unit_residuals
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


def scan_pairs(engine: Engine, tracks: list[Track], trait: int) -> PairFindings:
    """The pairs of chromosomes with the X have their own null model and thresholds."""
    values, model = engine.phenotypes.values[trait], engine.phenotypes.models[trait]
    rows = np.flatnonzero(~np.isnan(values))
    designs = {r.is_x: engine.adjustments.design(r.groups, rows) for r in engine.regions}
    cell = max(sum(len(track.positions) for track in tracks) // _CELLS_OF_MAP, 1)
    tables, cells, thresholds = [], [], {}
    # On small regressions, threads would only queue for the interpreter.
    work = len(rows) * np.mean([track.probabilities[..., 0].size for track in tracks]) ** 2
    small = (model, engine.method) == ("normal", "hk") and work < _LEAST_THREADED
    each: Callable[..., Iterator[Any]] = map if small else engine.pool.map

    def search(pair: Pair) -> tuple[Best, bool, Columns]:
        scan = PairScan(model, engine.method, *pair, values[None, rows])
        surfaces = scan.surfaces()
        best = best_of(surfaces)
        return best, scan.polish(best), _pool(pair, surfaces, cell)

    for with_x in designs:
        if not (pairs := _list_pairs(tracks, designs, with_x)):
            continue
        found, doubts = [], []
        for best, doubtful, pooled in each(search, pairs):
            found.append(best)
            doubts.append(doubtful)
            cells.append(pooled)
            engine.show(f"{len(found):,} of {len(pairs):,} pairs of chromosomes")
        best = Best(np.vstack([x.lod for x in found]), np.vstack([x.sites for x in found]))
        tables.append(table := _tabulate(pairs, best).assign(doubtful=doubts))
        if engine.permutations:
            nulls = _permute(engine, model, pairs, designs[with_x], values[rows], with_x)
            thresholds[with_x] = {name: null.thresholds() for name, null in nulls.items()}
            for name, null in nulls.items():
                table[name.replace("lod", "p")] = null.p_values(table[name].to_numpy())
    table = pd.concat(tables).sort_values("lod_fv1", ascending=False, kind="stable")
    columns = {name: np.concatenate([part[name] for part in cells]) for name in cells[0]}
    return PairFindings(table, pd.DataFrame(columns), thresholds)


def _list_pairs(tracks: list[Track], designs: dict[bool, Design], with_x: bool) -> list[Pair]:
    sides = [
        Side(track, replace(designs[track.chromosome.is_x], null=designs[with_x].null))
        for track in tracks
        if with_x or not track.chromosome.is_x
    ]
    return [
        (first, second)
        for first, second in combinations_with_replacement(sides, 2)
        if second.track.chromosome.is_x == with_x
        and (first is not second or len(first.track.positions) > 1)
    ]


def _permute(
    engine: Engine, model: str, pairs: list[Pair], design: Design, values: np.ndarray, with_x: bool
) -> dict[str, Null]:
    assert engine.permutations is not None
    strata = find_strata(engine.permutations.typing, design, values)
    if model == "normal":
        values = unit_residuals(values[None], design.null)[0]

    def maxima(orders: np.ndarray) -> np.ndarray:
        scans = (PairScan(model, engine.method, *pair, values[orders]) for pair in pairs)
        return np.max([best_of(scan.surfaces()).statistics for scan in scans], axis=0)

    autosomal = sum(region.share for region in engine.regions if not region.is_x) ** 2
    share = 1 - autosomal if with_x else autosomal
    largest = max(len(a.track.positions) * len(b.track.positions) for a, b in pairs)
    regression = (model, engine.method) == ("normal", "hk")
    block = min(1 + _CELLS_IN_BLOCK // largest, _LARGEST_BLOCK if regression else _SLOW_BLOCK)
    found = engine.permutations.run(maxima, strata, share, block)
    return {name: Null(column, share) for name, column in zip(STATISTICS, found.T, strict=True)}


def _tabulate(pairs: list[Pair], best: Best) -> pd.DataFrame:
    columns: dict[str, Any] = {}
    for which in range(2):
        tracks = [pair[which].track for pair in pairs]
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
