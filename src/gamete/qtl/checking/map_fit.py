"""Intervals and whole chromosomes whose length on the given map the calls rule out."""

from concurrent.futures import Executor
from functools import partial

import numpy as np

from gamete.genetics.cross import Chromosome, Cross
from gamete.genetics.hmm import MarkerModel
from gamete.inference.evidence import log_mean_ratio
from gamete.qtl.checking.calibration import Calibration, at_stretch, sample
from gamete.qtl.checking.findings import MAP, Finding, evidence_needed, lod
from gamete.qtl.checking.likelihood import blocks, keep_markers, stretched

# Maps differ between crosses, so a length within this factor, plus the slack, is no fault.
_TOLERATED, _SLACK = 1.5, 2.0
_UNLINKED = 1000.0  # cM
# The rows of `_distances_tried`.
_TOLERABLE, _FAULTY, _SHORTER, _LONGER = slice(3), slice(3, None), (3, 4), slice(5, None)
_RESCALE = "Check that positions are in cM and the design is right, or use map.csv as --map."


def longest_tolerated(distances: np.ndarray) -> np.ndarray:
    """Under strong interference r is a hundredth of the distance, and markers 50 cM apart are
    unlinked. The HMM has no interference, so it sees that as a greater distance."""
    interfering = -50 * np.log((1 - distances / 50).clip(1e-9))
    return np.maximum(_TOLERATED * distances, interfering)


def _distances_tried(given: np.ndarray) -> list[np.ndarray]:
    tolerable = [given / _TOLERATED, given, longest_tolerated(given) + _SLACK]
    longer = [2.5 * given + 5, 3 * given + 15, 4 * given + 40, given + _UNLINKED]
    return [*tolerable, 0.1 * given, 0.3 * given, *np.maximum(longer, tolerable[-1])]


def check_map(cross: Cross, fit: Calibration, pool: Executor) -> tuple[list[Finding], set[str]]:
    """At most one finding a chromosome, and the chromosomes whose map no rescaling mends."""
    few = sample(cross)
    scales = [_scale(few, fit, c) for c in few.chromosomes]

    def worst_interval(chromosome: Chromosome, scale: Finding | None) -> Finding | None:
        gap = _worst_interval(cross, fit.model, chromosome, fit.typical_stretch)
        if gap and scale:  # unless rescaling the chromosome is enough
            return _worst_interval(cross, fit.model, chromosome, scale.details["stretch"]) and gap
        return gap

    gaps = list(pool.map(worst_interval, cross.chromosomes, scales))
    if sum(map(bool, scales)) > max(1, len(scales) / 2):
        factor = float(np.median(list(fit.stretch.values())))
        message = f"The calls make most chromosomes about {_times(factor)} as long as on the map."
        findings = [Finding(MAP, message, _RESCALE, details={"stretch": factor})]
    else:
        findings = [x for gap, scale in zip(gaps, scales, strict=True) if (x := gap or scale)]
    return findings, {str(gap.chr) for gap in gaps if gap}


def _times(factor: float) -> str:
    return f"{float(f'{factor:.2g}'):g} times"


def _scale(cross: Cross, fit: Calibration, chromosome: Chromosome) -> Finding | None:
    factor = fit.stretch[chromosome.name]
    gaps = np.diff(chromosome.positions).clip(1e-9)
    most = np.median(longest_tolerated(gaps) / gaps) if len(gaps) else _TOLERATED
    nearest = min(max(factor, 1 / _TOLERATED), most)
    likelihood = partial(at_stretch, cross, chromosome, fit.model)
    if factor == nearest:
        return None
    if likelihood(factor) - likelihood(nearest) < evidence_needed(len(cross.chromosomes)):
        return None
    return Finding(
        MAP,
        f"The calls make chromosome {chromosome.name} {_times(factor)} as long as on the map.",
        f"Check the order of its markers. {_RESCALE}",
        chr=chromosome.name,
        details={"stretch": factor},
    )


def _worst_interval(
    cross: Cross, model: MarkerModel, chromosome: Chromosome, stretch: float
) -> Finding | None:
    typed = np.flatnonzero(chromosome.calls.any(axis=1))
    if len(typed) < 2:
        return None
    chromosome = keep_markers(chromosome, typed)
    gains = _gains(cross, stretched(chromosome, stretch), model)
    evidence = log_mean_ratio(gains[_FAULTY]) - gains[_TOLERABLE].max(axis=0)
    worst = int(evidence.argmax())
    if evidence[worst] < evidence_needed(sum(len(c.markers) for c in cross.chromosomes)):
        return None
    left, right = chromosome.markers[worst : worst + 2]
    likeliest = gains[:, worst].argmax()
    fault = "much closer" if likeliest in _SHORTER else "much further apart"
    distance = chromosome.positions[worst + 1] - chromosome.positions[worst]
    return Finding(
        MAP,
        f"{left} and {right} are {distance:.1f} cM apart on the map of chromosome "
        f"{chromosome.name}, but {'unlinked' if likeliest == len(gains) - 1 else fault} in the "
        f"calls (LOD {lod(evidence[worst]):.1f}).",
        "Check the order and chromosome of the markers on either side. If they are right, use "
        "the re-estimated map.csv as --map.",
        left,
        chromosome.name,
        details={"markers": [left, right], "lod": lod(evidence[worst])},
    )


def breaks(cross: Cross, chromosome: Chromosome, model: MarkerModel, needed: float) -> np.ndarray:
    """The intervals that are much longer than on the map."""
    gains = _gains(cross, chromosome, model)
    return np.flatnonzero(log_mean_ratio(gains[_LONGER]) - gains[_TOLERABLE].max(axis=0) > needed)


def _gains(cross: Cross, chromosome: Chromosome, model: MarkerModel) -> np.ndarray:
    """[distance tried, interval]: the log likelihood ratio for changing that interval alone."""
    inheritance = cross.inheritance(is_x=chromosome.is_x)
    distances = np.diff(chromosome.positions)
    tried = [model.transitions(inheritance, other) for other in _distances_tried(distances)]
    ratios = np.stack(tried, axis=1) / model.transitions(inheritance, distances)[:, None]
    ratios = ratios.reshape(len(distances), len(tried), -1)
    gains = np.zeros((len(distances), len(tried)))
    for block in blocks(cross, chromosome, model):
        joint = block.probabilities[:-1, :, None] * block.links
        changed = ratios @ joint.reshape(len(distances), ratios.shape[2], -1)
        gains += np.log(changed, dtype=np.float32).sum(axis=2)
    return gains.T
