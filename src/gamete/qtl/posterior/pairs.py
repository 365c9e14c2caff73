"""Interacting pairs: what the draws say of each two regions."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gamete.inference.diagnostics import probability_error, summarise
from gamete.qtl.model import TraitModel
from gamete.qtl.posterior.draws import QtlDraws, Rows
from gamete.qtl.posterior.loci import LEAST_PROBABILITY, physical
from gamete.qtl.posterior.regions import Region, locate


@dataclass(frozen=True, eq=False)
class Interaction:
    regions: list[Region]
    sites: list[int]
    rows: Rows  # one for each draw that has it
    summary: dict[str, Any]


def describe_pairs(model: TraitModel, draws: QtlDraws, regions: list[Region]) -> list[Interaction]:
    """The pairs of regions likeliest to interact; the surest first."""
    within = np.searchsorted([region.end for region in regions], draws.pairs.site, side="right")
    keys = within[:, 0] * len(regions) + within[:, 1]
    pairs = []
    for key, count in zip(*np.unique(keys, return_counts=True), strict=True):
        if count >= LEAST_PROBABILITY * draws.size:
            rows = draws.pairs.where(keys == key)
            present = draws.counts(rows.draw) > 0
            if present.mean() >= LEAST_PROBABILITY:
                ends = [regions[index] for index in divmod(key, len(regions))]
                pairs.append(_describe(model, draws, ends, rows, present))
    return sorted(pairs, key=lambda pair: -pair.summary["probability"])


def _describe(
    model: TraitModel, draws: QtlDraws, ends: list[Region], rows: Rows, present: np.ndarray
) -> Interaction:
    sites = model.sites
    first, second = (model.coding_at(region.first) for region in ends)
    starts = np.flatnonzero(np.diff(rows.draw, prepend=-1))
    largest = rows.where(np.lexsort((-(rows.effects**2).sum(axis=(1, 2)), rows.draw))[starts])
    net = np.add.reduceat(rows.effects, starts)[:, : first.n_interacting, : second.n_interacting]
    one, other = (c.covariance[: c.n_interacting, : c.n_interacting] for c in (first, second))
    share = (one @ net @ other * net).sum(axis=(1, 2)) / draws.total_variance[largest.draw]
    places = [locate(sites, region, largest.site[:, end]) for end, region in enumerate(ends)]
    megabases = [physical(sites, place) for place in places]
    summary = {
        "chr": [sites.chromosome_of(region.first).name for region in ends],
        "pos": [round(float(sites.position[place.site]), 6) for place in places],
        "lo": [round(place.lo, 6) for place in places],
        "hi": [round(place.hi, 6) for place in places],
        **{key: [end.get(key) for end in megabases] for key in megabases[0] | megabases[1]},
        "probability": float(present.mean()),
        "probability_mcse": probability_error(present),
        "share": summarise(draws.by_chain(largest.draw, share)),
        "effects": {
            f"{first.names[j]} x {second.names[k]}": summarise(
                draws.by_chain(largest.draw, net[:, j, k])
            )
            for j, k in np.ndindex(net.shape[1:])
        },
    }
    return Interaction(
        ends, [place.site for place in places], largest._replace(effects=net), summary
    )
