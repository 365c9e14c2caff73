"""Each individual's crossovers and likely wrong calls, and those who have too many or too few."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from gamete.genetics.cross import Chromosome, Cross
from gamete.genetics.hmm import MarkerModel
from gamete.inference.evidence import log_mean_ratio
from gamete.qtl.checking.calibration import Calibration, calibrate
from gamete.qtl.checking.findings import CROSSOVERS, ERRORS, Finding, evidence_needed, lod
from gamete.qtl.checking.likelihood import (
    allowed_states,
    blocks,
    call_codes,
    crossovers_between,
    log_likelihoods,
    select,
    stretched,
    typed_individuals,
)

LISTED_LOD = 3.0
_FEWEST_TRIED, _TRIED_SHARE = 30, 0.05
# What a bad sample may look like, as a stretch of the map and an error rate; the first is too few.
_RIVALS = ((0.1, 0.0), (2.5, 0.0), (6.0, 0.0), (1.0, 0.02), (2.0, 0.06), (1.0, 0.1), (4.0, 0.35))
# Inbred lines gather crossovers over many generations, so that two close ones are commoner than in
# a Markov chain by this share (Haldane and Waddington, 1931).
_CLUSTERING = {"ril-self": 0.5, "ril-sib": 0.75}


class Counts(NamedTuple):
    crossovers: np.ndarray  # each individual's, as a posterior mean
    wrong: np.ndarray  # likewise, of wrong calls
    errors: pd.DataFrame  # the calls whose error LOD is at least LISTED_LOD


def count_crossovers(cross: Cross, model: MarkerModel, chromosome: Chromosome) -> Counts:
    inheritance = cross.inheritance(is_x=chromosome.is_x)
    apart, allowed = crossovers_between(inheritance), allowed_states(inheritance)
    excluded = 1.0 * (allowed.any(axis=0) & ~allowed)
    prior_odds = model.error_prob / (1 - model.error_prob)
    crossovers, wrong, found = np.zeros(len(cross)), np.zeros(len(cross)), []
    for block in blocks(cross, chromosome, model):
        leaving = np.einsum("msi,msti->sti", block.probabilities[:-1], block.links)
        crossovers[block.individuals] = np.tensordot(apart, leaving)
        chance = block.expect(excluded).clip(max=1 - 1e-15)
        wrong[block.individuals] = chance.sum(axis=0)
        marker, individual = np.nonzero(chance > 10**LISTED_LOD * prior_odds * (1 - chance))
        found.append((marker, individual + block.individuals.start, chance[marker, individual]))
    marker, individual, chance = map(np.concatenate, zip(*found, strict=True))
    errors = {
        "individual": cross.phenotypes.index[individual],
        "marker": np.array(chromosome.markers)[marker],
        "chr": chromosome.name,
        "lod": np.log10(chance / (1 - chance) / prior_odds),
        "probability": chance,
    }
    return Counts(crossovers, wrong, pd.DataFrame(errors))


def check_individuals(
    cross: Cross, fit: Calibration, crossovers: np.ndarray, wrong: np.ndarray
) -> list[Finding]:
    """Tries those at either extreme of the counts against what a bad sample would give."""
    typed = typed_individuals(cross)
    if not len(typed):
        return []
    size = max(_FEWEST_TRIED, int(_TRIED_SHARE * len(typed)))
    by_count, by_errors = typed[np.argsort(crossovers[typed])], typed[np.argsort(wrong[typed])]
    tried = np.unique([by_count[:size], by_count[-size:], by_errors[-size:]])
    few = select(cross, tried)
    # Samples differ, so only one that is above the common error rate is at fault.
    error = min(1.25 * fit.model.error_prob, 0.4)

    def likelihoods(factor: float, rate: float) -> np.ndarray:
        model = replace(fit.model, error_prob=max(rate, error))
        scaled = (stretched(c, factor * fit.stretch[c.name]) for c in few.chromosomes)
        return np.sum([log_likelihoods(few, c, model) for c in scaled], axis=0)

    rivals = [likelihoods(*rival) for rival in _RIVALS]
    gains = np.array([_one_genotype(few, fit), *rivals]) - likelihoods(1.0, 0.0)
    evidence = log_mean_ratio(gains)
    usual = float(np.median(crossovers[typed]))
    return [
        _finding(cross.phenotypes.index[i], crossovers[i], wrong[i], usual, rival < 2, gain)
        for i, rival, gain in zip(tried, gains.argmax(axis=0), evidence, strict=True)
        if gain > evidence_needed(len(typed))
    ]


def _one_genotype(cross: Cross, fit: Calibration) -> np.ndarray:
    """The log likelihood of being a parent or an F1: the same state on every autosome."""
    inheritance = cross.inheritance(is_x=False)
    logs = np.log(replace(fit.model, error_prob=0.01).emissions(inheritance))
    total = np.zeros((len(logs), len(cross)))
    for chromosome in cross.chromosomes:
        if chromosome.is_x:
            scaled = stretched(chromosome, fit.stretch[chromosome.name])
            total += log_likelihoods(cross, scaled, fit.model)
        else:
            total += logs[:, call_codes(inheritance, chromosome.calls)].sum(axis=1)
    return log_mean_ratio(total)


def _finding(
    name: str, count: float, wrong: float, usual: float, few: bool, gain: float
) -> Finding:
    errors = f" and about {wrong:,.0f} genotyping errors" if wrong >= 1.5 else ""
    advice = "The DNA may be poor or mixed. Type it again, or leave the individual out."
    if few:
        advice = "It may be a parent or an F1. Check its origin, and leave it out if so."
    return Finding(
        CROSSOVERS,
        f"Individual {name} shows {count:,.0f} crossovers{errors}, where {usual:,.0f} crossovers "
        f"are usual (LOD {lod(gain):.1f}).",
        advice,
        individual=name,
        details={"crossovers": float(count), "lod": lod(gain)},
    )


def _mimicked_errors(cross: Cross, model: MarkerModel) -> float:
    """The share of calls that clustered crossovers make look wrong."""
    doubles = [np.empty(0)]
    for chromosome in cross.chromosomes:
        inheritance = cross.inheritance(is_x=chromosome.is_x)
        switch = model.transitions(inheritance, np.diff(chromosome.positions))[:, 0, -1]
        doubles.append(switch[1:] * switch[:-1])
    every = np.concatenate(doubles)
    return _CLUSTERING.get(cross.design.name, 0) * every.sum() / max(len(every), 1)


def check_error_rate(cross: Cross, fit: Calibration, model: MarkerModel) -> list[Finding]:
    stated, mimicked = model.error_prob, _mimicked_errors(cross, model)
    rate, evidence = fit.model.error_prob - mimicked, fit.evidence
    if mimicked and evidence >= evidence_needed(1):
        evidence = calibrate(cross, replace(model, error_prob=min(stated + mimicked, 0.4))).evidence
    if evidence < evidence_needed(1) or rate <= stated:
        return []
    message = (
        f"About {rate:.2%} of the calls are wrong, where --error-prob allows for {stated:.2%} "
        f"(LOD {lod(evidence):.1f})."
    )
    advice = (
        f"Analyse with --error-prob {rate:.1g}, and score the calls in errors.csv again. Where "
        "they crowd at one marker, the map may put it too near its neighbours: see map.csv."
    )
    return [Finding(ERRORS, message, advice, details={"error_prob": rate})]
