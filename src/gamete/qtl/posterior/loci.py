"""Loci: what the draws say of each region."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from gamete.genetics.cross import Chromosome
from gamete.inference.diagnostics import probability_error, summarise
from gamete.inference.evidence import evidence_in_words, two_ln_bayes_factor
from gamete.qtl.coding import Coding
from gamete.qtl.model import TraitModel
from gamete.qtl.posterior.draws import QtlDraws, Rows
from gamete.qtl.posterior.net import net_rows, variance_of
from gamete.qtl.posterior.regions import Location, Region, locate
from gamete.qtl.sites import Sites

PHYSICAL = ("pos_mb", "lo_mb", "hi_mb")
LEAST_PROBABILITY = 0.2


@dataclass(frozen=True, eq=False)
class Locus:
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
        prior = model.priors.probability_of_any(model.sites, *region)
        if probability >= 0.5 or probability >= max(LEAST_PROBABILITY, prior):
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
    rows = net_rows(model, draws, region)
    place = site, lo, hi = locate(sites, region, rows.site)
    two_ln_bf = two_ln_bayes_factor(probability, prior, draws.size)
    quantities = dict(zip(coding.names, rows.effects.T, strict=True))
    if "maternal" in quantities:
        parents = [quantities[name] for name in ("maternal", "paternal") if name in quantities]
        quantities["additive"] = np.mean(parents, axis=0)
    share = variance_of(coding, rows.effects) / draws.total_variance[rows.draw]
    quantities["share"] = np.minimum(share, 1)  # the total is over this sample's genotypes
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
        **physical(sites, place),
        "interactions": _interactions(model, draws, coding, every, probability),
        "additive": None,
        "dominance": None,
    }
    for name, values in quantities.items():
        if model.averages_effects:
            summary[name] = summarise(
                np.bincount(rows.draw, values, draws.size).reshape(draws.shape)
            )
        else:
            summary[name] = summarise(draws.by_chain(rows.draw, values))
    summary["position"] = summarise(draws.by_chain(rows.draw, sites.position[rows.site]))
    return Locus(site, rows, present, summary)


def physical(sites: Sites, place: Location) -> dict[str, float]:
    centimorgans = np.array([sites.position[place.site], place.lo, place.hi])
    megabases = sites.chromosome_of(place.site).to_megabases(centimorgans).round(6).tolist()
    return {} if np.isnan(megabases[0]) else dict(zip(PHYSICAL, megabases, strict=True))


def _interactions(
    model: TraitModel, draws: QtlDraws, coding: Coding, rows: Rows, probability: float
) -> list[dict[str, Any]]:
    """For each covariate, the probability of a QTL in the region that interacts with it."""
    found = []
    for name, (first, end) in zip(
        model.covariates.interacting, pairwise(coding.options), strict=True
    ):
        if first < end:
            present = draws.counts(rows.draw[rows.effects[:, first] != 0]) > 0
            chance = float(present.mean())
            found.append(
                {
                    "covariate": name,
                    "probability": chance,
                    "probability_mcse": probability_error(present),
                    "probability_given_qtl": chance / probability,
                }
            )
    return found


def effects_of(locus: dict[str, Any]) -> dict[str, dict[str, float]]:
    """The summaries of a locus's effects, whichever its design and chromosome give it."""
    summaries = {name: value for name, value in locus.items() if isinstance(value, dict)}
    return {name: value for name, value in summaries.items() if name not in ("share", "position")}


def _markers(chromosome: Chromosome, position: float, lo: float, hi: float) -> dict[str, str]:
    positions, markers = chromosome.positions, chromosome.markers
    return {
        "nearest_marker": markers[np.abs(positions - position).argmin()],
        "left_marker": markers[np.searchsorted(positions, lo, side="right") - 1],
        "right_marker": markers[min(int(np.searchsorted(positions, hi)), len(markers) - 1)],
    }
