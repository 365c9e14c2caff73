"""One QTL for each draw of a region, with the net effect of all that the region holds.

Close QTL can share an effect in any way, but what they add up to at one place is well determined.
"""

import numpy as np

from gamete.qtl.coding import Coding
from gamete.qtl.model import TraitModel
from gamete.qtl.posterior.draws import QtlDraws, Rows
from gamete.qtl.posterior.regions import Region


def variance_of(coding: Coding, effects: np.ndarray) -> np.ndarray:
    return ((effects @ coding.covariance) * effects).sum(axis=1)


def net_rows(model: TraitModel, draws: QtlDraws, region: Region) -> Rows:
    """The largest QTL, credited with the other terms as far as its genotype predicts them."""
    coding, rows = model.coding_at(region.first), draws.qtl.where(region.holds(draws.qtl.site))
    effects = rows.effects[:, : len(coding.names)]
    opens = np.diff(rows.draw, prepend=-1) > 0
    starts = np.flatnonzero(opens)
    largest = rows.site[np.lexsort((-variance_of(coding, effects), rows.draw))[starts]]
    carried = _carried(model, region, rows.site, largest[opens.cumsum() - 1])
    net = np.add.reduceat(effects * carried, starts)

    # Between close QTL an interaction mimics a main effect: additive squared is dominance.
    pairs, count = (
        draws.pairs.where(np.logical_and(*region.holds(draws.pairs.site).T)),
        coding.n_interacting,
    )
    place = np.searchsorted(rows.draw[starts], pairs.draw)
    first_is_near = abs(pairs.site - largest[place, None]).argmin(axis=1) == 0
    near = np.where(first_is_near, *pairs.site.T)
    table = pairs.effects[:, :count, :count]
    table = np.where(first_is_near[:, None, None], table, table.transpose(0, 2, 1))
    across = _carried(model, region, *pairs.site.T)[:, :count]
    at_near = np.einsum("pjk,pk,jke->pe", table, across, coding.products)
    np.add.at(net, place, at_near * _carried(model, region, near, largest[place]))
    return Rows(rows.draw[starts], largest, net)


def _carried(model: TraitModel, region: Region, site: np.ndarray, other: np.ndarray) -> np.ndarray:
    """[row, effect]: the correlation of each effect's code at two sites."""
    sites = model.sites
    inheritance = sites.cross.inheritance(is_x=sites.chromosome_of(region.first).is_x)
    distance = abs(sites.position[site] - sites.position[other])
    transitions = sites.marker_model.transitions(inheritance, distance)
    correlation = transitions[:, 0, 0] - transitions[:, -1, 0]
    return correlation[:, None] ** model.coding_at(region.first).meioses
