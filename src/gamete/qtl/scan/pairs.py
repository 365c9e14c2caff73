"""The two-locus scan of one trait: its table, its map and its thresholds."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gamete.qtl.scan.design import Design
from gamete.qtl.scan.engine import Engine
from gamete.qtl.scan.likelihood import PRECISE, ROUGH, Likelihood, split_trait
from gamete.qtl.scan.linear import unit_residuals
from gamete.qtl.scan.pair_grid import Track
from gamete.qtl.scan.pair_regression import Side, Surfaces, regress_pairs
from gamete.qtl.scan.pair_search import ADDITIVE, FULL, STATISTICS, Best, best_of, refit
from gamete.qtl.scan.permutations import Null, find_strata

_CELLS_OF_MAP = 100  # along each side, about
_CLIMBED, _CLIMBED_IN_PERMUTATIONS = 10, 2
_CELLS_IN_BLOCK, _LARGEST_BLOCK = 300_000, 32

Columns = dict[str, np.ndarray]


class PairFindings(NamedTuple):
    table: pd.DataFrame
    map: pd.DataFrame
    thresholds: dict[bool, dict[str, dict[str, float]]]  # by whether a pair has the X


@dataclass(frozen=True, eq=False)
class _Family:
    """The pairs of chromosomes that share a null model: those without the X, or those with it."""

    model: str
    method: str
    design: Design
    pairs: list[tuple[Side, Side]]

    def search(
        self, values: np.ndarray, visit: Callable[..., Any], climbed: int, tolerance: float
    ) -> Best:
        """[trait, pair]. `visit(function, pairs)` is a map, and gives each pair's `Best`."""
        residuals = unit_residuals(values, self.design.null)
        found = list(visit(lambda pair: regress_pairs(*pair, residuals), self.pairs))
        best = Best(np.stack([x.lod for x in found], 1), np.stack([x.sites for x in found], 1))
        if (self.model, self.method) != ("normal", "hk"):
            for row, lod, sites in zip(values, best.lod, best.sites, strict=True):
                fit = Likelihood(self.method, self.design.null, *split_trait(self.model, row))
                refit(fit, self.pairs, Best(lod, sites), climbed, tolerance)
        return best


def scan_pairs(engine: Engine, tracks: list[Track], trait: int) -> PairFindings:
    values, model = engine.phenotypes.values[trait], engine.phenotypes.models[trait]
    rows = np.flatnonzero(~np.isnan(values))
    designs = {r.is_x: engine.adjustments.design(r.groups, rows) for r in engine.regions}
    cell = max(sum(len(track.positions) for track in tracks) // _CELLS_OF_MAP, 1)
    tables, cells, thresholds = [], [], {}

    def visit(regress: Callable[..., Surfaces], pairs: list[tuple[Side, Side]]) -> list[Best]:
        def summarise(pair: tuple[Side, Side]) -> tuple[Best, Columns]:
            surfaces = regress(pair)
            return best_of(surfaces), _pool(pair, surfaces, cell)

        bests, pooled = zip(*engine.pool.map(summarise, pairs), strict=True)
        cells.extend(pooled)
        return list(bests)

    for with_x, design in designs.items():
        if not (pairs := _list_pairs(tracks, designs, with_x)):
            continue
        engine.show("pairs")
        family = _Family(model, engine.method, design, pairs)
        best = family.search(values[None, rows], visit, _CLIMBED, PRECISE)
        tables.append(table := _tabulate(pairs, Best(best.lod[0], best.sites[0])))
        if engine.permutations:
            nulls = _permute(engine, family, values[rows], with_x)
            thresholds[with_x] = {name: null.thresholds() for name, null in nulls.items()}
            for name, null in nulls.items():
                table[name.replace("lod", "p")] = null.p_values(table[name].to_numpy())
    table = pd.concat(tables).sort_values("lod_fv1", ascending=False, kind="stable")
    columns = {name: np.concatenate([part[name] for part in cells]) for name in cells[0]}
    return PairFindings(table, pd.DataFrame(columns), thresholds)


def _list_pairs(
    tracks: list[Track], designs: dict[bool, Design], with_x: bool
) -> list[tuple[Side, Side]]:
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


def _permute(engine: Engine, family: _Family, values: np.ndarray, with_x: bool) -> dict[str, Null]:
    assert engine.permutations is not None
    strata = find_strata(engine.permutations.typing, family.design, values)
    if family.model == "normal":
        values = unit_residuals(values[None], family.design.null)[0]

    def visit(regress: Callable[..., Surfaces], pairs: list[tuple[Side, Side]]) -> list[Best]:
        return [best_of(regress(pair)) for pair in pairs]

    def maxima(orders: np.ndarray) -> np.ndarray:
        best = family.search(values[orders], visit, _CLIMBED_IN_PERMUTATIONS, ROUGH)
        return best.statistics.max(axis=1)

    autosomal = sum(region.share for region in engine.regions if not region.is_x) ** 2
    share = 1 - autosomal if with_x else autosomal
    largest = max(len(a.track.positions) * len(b.track.positions) for a, b in family.pairs)
    block = min(1 + _CELLS_IN_BLOCK // largest, _LARGEST_BLOCK)
    found = engine.permutations.run(maxima, strata, share, block)
    return {name: Null(column, share) for name, column in zip(STATISTICS, found.T, strict=True)}


def _tabulate(pairs: list[tuple[Side, Side]], best: Best) -> pd.DataFrame:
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


def _pool(pair: tuple[Side, Side], surfaces: Surfaces, cell: int) -> Columns:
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
    return columns | {"lod_full": full[kept], "lod_int": interaction[kept]}
