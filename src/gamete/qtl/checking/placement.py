"""Markers that disagree with their neighbours: do they belong elsewhere, or are they just noisy?

Each round sets aside the markers that fit worst and tries them all along the genome. A faulty one
stays out, so that it cannot incriminate its neighbours in the next round.
"""

import math
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from gamete.genetics.cross import Chromosome, Cross
from gamete.genetics.hmm import MarkerModel
from gamete.inference.evidence import log_mean_ratio
from gamete.qtl.checking.calibration import calibrate
from gamete.qtl.checking.findings import ERRORS, MISPLACED, Finding, evidence_needed, lod, peaks
from gamete.qtl.checking.likelihood import (
    blanked,
    blocks,
    stretched,
    unlinked_emissions,
    without_markers,
)
from gamete.qtl.checking.linkage import Sites, lay_sites, linkage_curves, linkage_ratios, slot
from gamete.qtl.checking.map_fit import longest_tolerated

_NOISE = np.array([0.02, 0.06, 0.2, 0.5, 1], np.float32)  # shares of calls made at random
_LEAST_ERROR, _MUCH_NOISIER = 1e-4, 10
_MOST_ROUNDS, _MOST_SUSPECTS = 10, 20  # the latter on a chromosome, in one round
_LINKED = 45.0  # cM, beyond which interference can leave neighbours all but unlinked
_CLEARLY = math.log(100)  # for choosing between explanations, once there is a fault


class Placement(NamedTuple):
    cross: Cross  # without the calls of the faulty markers
    findings: list[Finding]
    misfit: dict[str, np.ndarray]  # as in `misfits`, when each marker was last tried


class _Verdict(NamedTuple):
    gain: float  # of the best explanation, whether or not that makes the marker faulty
    marker: int
    finding: Finding | None


def place_markers(cross: Cross, model: MarkerModel, step: float, pool: Executor) -> Placement:
    needed = evidence_needed(2 * sum(len(c.markers) for c in cross.chromosomes))
    working = replace(model, error_prob=max(model.error_prob, _LEAST_ERROR))
    stretch = {c.name: 1.0 for c in cross.chromosomes}
    misfit: dict[str, np.ndarray] = {}
    findings: list[Finding] = []
    cleared: dict[str, list[int]] = {name: [] for name in stretch}
    open_cases = list(cross.chromosomes)
    for _ in range(_MOST_ROUNDS):
        scaled = [stretched(c, stretch[c.name]) for c in open_cases]
        lineups = {}
        for c, scores in zip(
            scaled, pool.map(partial(misfits, cross, working), scaled), strict=True
        ):
            misfit[c.name] = np.where(c.calls.any(axis=1), scores, misfit.get(c.name, 0))
            scores[cleared[c.name]] = -np.inf
            if found := peaks(scores, needed / 3)[:_MOST_SUSPECTS]:
                lineups[c.name] = _with_neighbours(c, scores, found)
        if not lineups:
            break
        suspects = {name: lineup[0] for name, lineup in lineups.items()}
        rest = without_markers(cross, suspects)
        fit = calibrate(rest, model)
        # Markers differ, so only one that is well above the common rate is at fault.
        error = min(max(2 * fit.model.error_prob, working.error_prob), 0.4)
        noisier = error > _MUCH_NOISIER * working.error_prob
        working = replace(model, error_prob=error)
        stretch = {name: max(factor, 1.0) for name, factor in fit.stretch.items()}
        if noisier:  # most of these suspects only had their share of errors
            continue
        lay = partial(_lay_without, cross, working, step, stretch)
        asides = [suspects.get(c.name, []) for c in cross.chromosomes]
        genome = list(pool.map(lay, cross.chromosomes, asides))
        open_cases = [c for c in open_cases if c.name in lineups]
        judge = partial(_judge_lineup, cross, working, genome, needed, lay)
        guilty: dict[str, list[int]] = {}
        for c, verdicts in zip(
            open_cases, pool.map(judge, open_cases, lineups.values()), strict=True
        ):
            for suspect, verdict in zip(suspects[c.name], verdicts, strict=True):
                if verdict.finding and verdict.marker not in guilty.get(c.name, ()):
                    guilty.setdefault(c.name, []).append(verdict.marker)
                    findings.append(verdict.finding)
                else:
                    cleared[c.name].append(suspect)
        cross = without_markers(cross, guilty)
        cleared |= {name: [] for name in guilty}
        open_cases = [c for c in cross.chromosomes if c.name in suspects]
    return Placement(cross, findings, misfit)


def _with_neighbours(
    chromosome: Chromosome, scores: np.ndarray, found: list[int]
) -> list[list[int]]:
    """The suspects, then in their places any neighbour before that fits badly, then any after.

    A marker at an end has one neighbour to contradict, and can look better than that one.
    """
    typed = np.flatnonzero(chromosome.calls.any(axis=1))
    lineup = [found]
    for shift in (-1, 1):
        beside = typed.take(np.searchsorted(typed, found) + shift, mode="clip")
        if (others := np.where(scores[beside] > 0, beside, found).tolist()) != found:
            lineup.append(others)
    return lineup


def _lay_without(
    cross: Cross,
    model: MarkerModel,
    step: float,
    stretch: dict[str, float],
    chromosome: Chromosome,
    aside: list[int],
) -> Sites:
    rest = blanked(chromosome, aside)
    return lay_sites(cross, rest, model, step, stretch[chromosome.name], aside)


def _judge_lineup(
    cross: Cross,
    model: MarkerModel,
    genome: list[Sites],
    needed: float,
    lay: Callable[[Chromosome, list[int]], Sites],
    chromosome: Chromosome,
    lineup: list[list[int]],
) -> list[_Verdict]:
    """Of each suspect and its neighbours, the one whose fault would explain most."""
    rows = []
    for aside in lineup:
        sites = [
            lay(chromosome, aside) if x.chromosome.name == chromosome.name else x for x in genome
        ]
        rows.append([_judge(cross, model, sites, needed, (chromosome, index)) for index in aside])
    return [max(rivals, key=lambda x: x.gain) for rivals in zip(*rows, strict=True)]


def _noisy(unlinked: np.ndarray) -> np.ndarray:
    """[share, ...]: log ratios for noise, from each call's ratio for being unlinked."""
    excess = unlinked.astype(np.float32)
    return np.array([np.log(1 - share + share * excess).sum(axis=-1) for share in _NOISE])


def misfits(cross: Cross, model: MarkerModel, chromosome: Chromosome) -> np.ndarray:
    """Each marker's log likelihood ratio for some of its calls being made at random."""
    inheritance = cross.inheritance(is_x=chromosome.is_x)
    ratios = unlinked_emissions(inheritance, model) / model.emissions(inheritance)
    gains = [_noisy(block.expect(ratios)) for block in blocks(cross, chromosome, model)]
    return log_mean_ratio(np.sum(gains, axis=0, dtype=float))


def _judge(
    cross: Cross,
    model: MarkerModel,
    genome: list[Sites],
    needed: float,
    case: tuple[Chromosome, int],
) -> _Verdict:
    chromosome, index = case
    calls = chromosome.calls[index]
    curves = linkage_curves(cross, model, calls, genome)
    own = [sites.chromosome.name for sites in genome].index(chromosome.name)
    positions = genome[own].positions
    given = int(np.searchsorted(positions, chromosome.positions[index]))
    low, high = slot(genome[own].chromosome, index)
    in_slot = (low <= positions) & (positions <= high)
    here, in_order = curves[own][given], curves[own][in_slot].max()
    noise = _noisy(1 / linkage_ratios(cross, model, calls, genome[own])[given])
    noisy = here + log_mean_ratio(noise)

    # Past an end, noise and distance look alike, and either is a fault beyond a tolerable gap.
    markers = chromosome.positions
    gaps = np.diff(markers)[[0, -1]] if len(markers) > 1 else np.zeros(2)
    before, after = longest_tolerated(gaps) - gaps
    tolerable = (markers[0] - before <= positions) & (positions <= markers[-1] + after)
    nearest = min(markers[index] - low, high - markers[index])
    nearby = curves[own][in_slot & tolerable].max()

    curves[own][in_slot] = -np.inf
    elsewhere = log_mean_ratio(np.concatenate(curves))
    target = int(np.argmax([curve.max() for curve in curves]))
    best = curves[target].max()
    gain, finding = max(elsewhere, noisy) - here, None
    if gain > needed and elsewhere > noisy and best - in_order > _CLEARLY:
        position = genome[target].positions[curves[target].argmax()]
        finding = _misplaced(case, genome[target].chromosome.name, position, best - here)
    elif noisy - here > needed and noisy - nearby > needed / 2 and nearest < _LINKED:
        finding = _unreliable(case, noise.argmax() == len(_NOISE) - 1, noisy - here)
    return _Verdict(gain, index, finding)


def _misplaced(case: tuple[Chromosome, int], name: str, position: float, gain: float) -> Finding:
    chromosome, index = case
    marker = chromosome.markers[index]
    return Finding(
        MISPLACED,
        f"{marker} is mapped to chromosome {chromosome.name} at {chromosome.positions[index]:.1f} "
        f"cM, but fits chromosome {name} at {position:.1f} cM better, by LOD {lod(gain):.1f}.",
        "Look the marker up in the genome assembly. Move it, or leave it out.",
        marker,
        chromosome.name,
        details={"best_chr": name, "best_pos": float(position), "lod": lod(gain)},
    )


def _unreliable(case: tuple[Chromosome, int], unlinked: bool, gain: float) -> Finding:
    chromosome, index = case
    marker = chromosome.markers[index]
    fault = "shows no linkage to its neighbours" if unlinked else "often contradicts its neighbours"
    at_end = index in (0, len(chromosome.markers) - 1)
    doubt = " It may also lie further out than the map says." * at_end
    return Finding(
        ERRORS,
        f"{marker} {fault} (LOD {lod(gain):.1f}), and fits nowhere else on the map.{doubt}",
        "Score the marker again, or leave it out.",
        marker,
        chromosome.name,
        details={"lod": lod(gain)},
    )
