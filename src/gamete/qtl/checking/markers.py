"""The checks of markers and of the map, which must be sound before individuals are judged."""

from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from gamete.genetics.cross import Cross
from gamete.genetics.hmm import MarkerModel
from gamete.qtl.checking.alleles import mend_alleles
from gamete.qtl.checking.calibration import Calibration, calibrate
from gamete.qtl.checking.findings import Finding
from gamete.qtl.checking.map_fit import check_map
from gamete.qtl.checking.placement import misfits, place_markers
from gamete.qtl.checking.runs import find_runs


class MarkerChecks(NamedTuple):
    relabelled: Cross  # with swapped alleles put right
    clean: Cross  # likewise, and without the calls of the other faulty markers
    fit: Calibration
    faults: list[Finding]
    distances: list[Finding]
    disordered: set[str]  # the chromosomes with an interval that no rescaling mends
    misfit: list[np.ndarray]


def check_markers(cross: Cross, model: MarkerModel, step: float, pool: Executor) -> MarkerChecks:
    mended = pool.map(partial(mend_alleles, cross, model), cross.chromosomes)
    chromosomes, swaps = zip(*mended, strict=True)
    relabelled = replace(cross, chromosomes=chromosomes)
    checks = _one_by_one(relabelled, model, step, pool)
    runs: list[Finding] = []
    if troubled := checks.disordered | {fault.chr for fault in checks.faults}:
        rest, runs = find_runs(relabelled, checks.fit, step, troubled, checks.faults)
        checks = _one_by_one(rest, model, step, pool) if runs else checks
    for before, after, scores in zip(cross.chromosomes, chromosomes, checks.misfit, strict=True):
        if (swapped := (before.calls != after.calls).any(axis=1)).any():
            scores[swapped] = misfits(cross, checks.fit.model, before)[swapped]
        for run in runs:
            if run.chr == before.name:
                in_run = np.isin(before.markers, run.details["markers"])
                scores[in_run] = run.details["lod"] * np.log(10)
    faults = [*(swap for found in swaps for swap in found), *runs, *checks.faults]
    return checks._replace(relabelled=relabelled, faults=faults)


def _one_by_one(cross: Cross, model: MarkerModel, step: float, pool: Executor) -> MarkerChecks:
    clean, faults, misfit = place_markers(cross, model, step, pool)
    fit = calibrate(clean, model)
    distances, disordered = check_map(clean, fit, pool)
    return MarkerChecks(cross, clean, fit, faults, distances, disordered, list(misfit.values()))
