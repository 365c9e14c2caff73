"""Loci and interacting pairs: what the draws say of each region, and of each two."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gamete.genetics.cross import Chromosome
from gamete.inference.diagnostics import probability_error, summarise
from gamete.inference.evidence import evidence_in_words, two_ln_bayes_factor
from gamete.qtl.coding import Coding
from gamete.qtl.model import TraitModel
from gamete.qtl.posterior.draws import QtlDraws, Rows
from gamete.qtl.posterior.regions import Region, locate

_LEAST_PROBABILITY = 0.2


@dataclass(frozen=True, eq=False)
class Locus:
    region: Region
    site: int
    rows: Rows  # one for each draw that has a QTL in the region
    present: np.ndarray  # [chain, draw]
    summary: dict[str, Any]


def describe_loci(model: TraitModel, draws: QtlDraws, regions: list[Region]) -> list[Locus]:
    """The regions that are likely to hold a QTL, or likelier than before; the surest first."""
    loci = []
    for region in regions:
        rows = draws.qtl.where(region.holds(draws.qtl.site))
        probability = float((draws.counts(rows.draw) > 0).mean())
        share = model.sites.length[region.first : region.end].sum() / model.sites.length.sum()
        prior = model.priors.probability_of_any(min(share, 1))
        if probability >= 0.5 or probability >= max(_LEAST_PROBABILITY, prior):
            loci.append(_describe(model, draws, region, rows, prior))
    return sorted(
        loci, key=lambda x: (-round(x.summary["probability"], 2), -x.summary["share"]["mean"])
    )


def _describe(
    model: TraitModel, draws: QtlDraws, region: Region, every: Rows, prior: float
) -> Locus:
    sites = model.sites
    chromosome, coding = sites.chromosome_of(region.first), model.coding_at(region.first)
    counts = draws.counts(every.draw)
    present, probability = counts > 0, float((counts > 0).mean())
    rows = _one_for_each_draw(model, chromosome, coding, every)
    site, lo, hi = locate(sites, region, rows.site)
    two_ln_bf = two_ln_bayes_factor(probability, prior, draws.size)
    quantities = dict(zip(coding.names, rows.effects.T, strict=True))
    quantities["share"] = _variance(coding, rows.effects) / draws.total_variance[rows.draw]
    quantities["position"] = sites.position[rows.site]
    summary: dict[str, Any] = {
        "chr": chromosome.name,
        "pos": round(float(sites.position[site]), 6),
        "lo": round(lo, 6),
        "hi": round(hi, 6),
        "probability": probability,
        "probability_mcse": probability_error(present),
        "prior": prior,
        "two_ln_bf": two_ln_bf,
        "two_ln_bf_is_lower_bound": probability == 1,
        "evidence": evidence_in_words(two_ln_bf),
        "probability_of_several": float((counts > 1).mean()),
        "region": [float(sites.lower[region.first]), float(sites.upper[region.end - 1])],
        **_markers(chromosome, sites.position[site], lo, hi),
        "additive": None,
        "dominance": None,
    }
    summary |= {name: summarise(draws.by_chain(rows.draw, x)) for name, x in quantities.items()}
    return Locus(region, site, rows, present, summary)


def effects_of(locus: dict[str, Any]) -> dict[str, dict[str, float]]:
    """The summaries of a locus's effects, whichever its design and chromosome give it."""
    summaries = {name: value for name, value in locus.items() if isinstance(value, dict)}
    return {name: value for name, value in summaries.items() if name not in ("share", "position")}


def _variance(coding: Coding, effects: np.ndarray) -> np.ndarray:
    return ((effects @ coding.covariance) * effects).sum(axis=1)


def _one_for_each_draw(
    model: TraitModel, chromosome: Chromosome, coding: Coding, rows: Rows
) -> Rows:
    """The region's largest QTL, credited with the others' effects as far as they are linked to it.

    Two QTL close together can share an effect in any way, but that net effect is well determined.
    """
    sites, effects = model.sites, rows.effects[:, : len(coding.names)]
    opens = np.diff(rows.draw, prepend=-1) > 0
    starts = np.flatnonzero(opens)
    largest = np.lexsort((-_variance(coding, effects), rows.draw))[starts]
    distance = abs(
        sites.position[rows.site] - sites.position[rows.site[largest]][opens.cumsum() - 1]
    )
    inheritance = sites.cross.inheritance(is_x=chromosome.is_x)
    transitions = sites.marker_model.transitions(inheritance, distance)
    correlation = transitions[:, 0, 0] - transitions[:, -1, 0]
    net = np.add.reduceat(effects * correlation[:, None] ** coding.meioses, starts)
    return Rows(rows.draw[starts], rows.site[largest], net)


def _markers(chromosome: Chromosome, position: float, lo: float, hi: float) -> dict[str, str]:
    positions, markers = chromosome.positions, chromosome.markers
    return {
        "nearest_marker": markers[np.abs(positions - position).argmin()],
        "left_marker": markers[np.searchsorted(positions, lo, side="right") - 1],
        "right_marker": markers[min(int(np.searchsorted(positions, hi)), len(markers) - 1)],
    }


def describe_pairs(
    model: TraitModel, draws: QtlDraws, regions: list[Region]
) -> list[dict[str, Any]]:
    """The pairs of regions likeliest to interact, with the interaction's effects."""
    within = np.searchsorted([region.end for region in regions], draws.pairs.site, side="right")
    keys = within[:, 0] * len(regions) + within[:, 1]
    pairs = []
    for key in np.flatnonzero(np.bincount(keys) >= _LEAST_PROBABILITY * draws.size):
        rows = draws.pairs.where(keys == key)
        present = draws.counts(rows.draw) > 0
        if present.mean() >= _LEAST_PROBABILITY:
            ends = [regions[index] for index in divmod(key, len(regions))]
            pairs.append(_describe_pair(model, draws, ends, rows, present))
    return sorted(pairs, key=lambda pair: -pair["probability"])


def _describe_pair(
    model: TraitModel, draws: QtlDraws, ends: list[Region], rows: Rows, present: np.ndarray
) -> dict[str, Any]:
    sites = model.sites
    starts = np.flatnonzero(np.diff(rows.draw, prepend=-1))
    largest = rows.where(np.lexsort((-(rows.effects**2).sum(axis=(1, 2)), rows.draw))[starts])
    net = np.add.reduceat(rows.effects, starts)
    places = [locate(sites, region, largest.site[:, end]) for end, region in enumerate(ends)]
    first, second = (model.coding_at(region.first) for region in ends)
    return {
        "chr": [sites.chromosome_of(region.first).name for region in ends],
        "pos": [round(float(sites.position[place.site]), 6) for place in places],
        "lo": [round(place.lo, 6) for place in places],
        "hi": [round(place.hi, 6) for place in places],
        "probability": float(present.mean()),
        "probability_mcse": probability_error(present),
        "effects": {
            f"{one} x {other}": summarise(draws.by_chain(largest.draw, net[:, j, k]))
            for j, one in enumerate(first.names[: first.n_interacting])
            for k, other in enumerate(second.names[: second.n_interacting])
        },
    }
