"""The checks in order. Each fault is mended or set aside before the next check looks."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from gamete.genetics.cross import Chromosome, Cross
from gamete.genetics.hmm import MarkerModel
from gamete.qtl.checking.calibration import calibrate
from gamete.qtl.checking.crossovers import check_error_rate, check_individuals, count_crossovers
from gamete.qtl.checking.duplicates import Likeness, find_duplicates
from gamete.qtl.checking.findings import KINDS, Finding, named_markers
from gamete.qtl.checking.likelihood import select, stretched
from gamete.qtl.checking.map_estimate import EstimatedMap, estimate_map
from gamete.qtl.checking.markers import check_markers
from gamete.qtl.checking.missingness import check_typing
from gamete.qtl.checking.outliers import find_outliers
from gamete.qtl.checking.segregation import check_segregation, segregation_p
from gamete.qtl.checking.sexes import check_sexes, without_contradictions
from gamete.report.words import skipped_notes


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """The findings, and the measures behind them. Lists run over the chromosomes."""

    findings: list[Finding]
    notes: list[str]
    skipped: dict[str, str]  # traits
    error_prob: float
    maps: list[EstimatedMap]
    misfit: list[np.ndarray]
    segregation: list[np.ndarray]
    crossovers: np.ndarray
    wrong_calls: np.ndarray
    errors: pd.DataFrame
    likeness: Likeness


def diagnose(cross: Cross, model: MarkerModel, step: float, pool: Executor) -> Diagnosis:
    typing = check_typing(cross)
    outliers, skipped = find_outliers(cross.phenotypes.select_dtypes("number"))
    averaged = tuple(map(_average_sexes, without_contradictions(cross).chromosomes))
    given = replace(cross, chromosomes=averaged, phenotypes=cross.phenotypes[[]])

    markers = check_markers(given, model, step, pool)
    clean, fit, disordered = markers.clean, markers.fit, markers.disordered
    pairs = zip(cross.chromosomes, clean.chromosomes, strict=True)
    unaveraged = [replace(original, calls=c.calls) for original, c in pairs]
    maps = list(pool.map(partial(estimate_map, clean, model), unaveraged))

    scaled = [stretched(c, fit.stretch[c.name]) for c in clean.chromosomes]
    counts = list(pool.map(partial(count_crossovers, clean, fit.model), scaled))
    crossovers, wrong = np.sum([(count.crossovers, count.wrong) for count in counts], axis=0)
    ordered = tuple(c for c in clean.chromosomes if c.name not in disordered)
    sound = replace(clean, chromosomes=ordered or clean.chromosomes)
    samples = check_individuals(sound, fit, crossovers, wrong)
    likeness = find_duplicates(clean, fit)

    kept = _others(cross, samples + likeness.findings)
    if (samples or disordered) and len(kept):
        refit = calibrate(select(sound, kept), model)
        fit = refit._replace(stretch=fit.stretch | refit.stretch)
    sexes = check_sexes(cross, fit, named_markers(markers.faults))
    counted = select(replace(markers.relabelled, phenotypes=cross.phenotypes), kept)
    p_values = {c.name: segregation_p(counted, c) for c in counted.chromosomes}
    faults, excused = check_segregation(counted, p_values, typing.selected_on, markers.faults)

    findings = [*typing.findings, *faults, *markers.distances, *samples, *likeness.findings]
    findings += [*sexes.findings, *outliers]
    findings += check_error_rate(select(sound, kept) if len(kept) else sound, fit, model)
    return Diagnosis(
        sorted(findings, key=lambda finding: KINDS.index(finding.kind)),
        typing.notes + excused + sexes.notes + _map_notes(cross, maps) + skipped_notes(skipped),
        skipped,
        fit.model.error_prob,
        maps,
        markers.misfit,
        list(p_values.values()),
        crossovers,
        wrong,
        pd.concat([count.errors for count in counts], ignore_index=True),
        likeness,
    )


def _average_sexes(chromosome: Chromosome) -> Chromosome:
    male = chromosome.male_positions
    if male is None or chromosome.is_x:
        return replace(chromosome, male_positions=None)
    return replace(chromosome, positions=(chromosome.positions + male) / 2, male_positions=None)


def _others(cross: Cross, findings: list[Finding]) -> np.ndarray:
    return np.flatnonzero(~cross.phenotypes.index.isin([x.individual for x in findings]))


def _map_notes(cross: Cross, maps: list[EstimatedMap]) -> list[str]:
    notes = []
    if any(c.male_positions is not None for c in cross.chromosomes):
        notes.append("The checks average the two sexes' maps.")
    if slow := [c.name for c, x in zip(cross.chromosomes, maps, strict=True) if not x.converged]:
        notes.append(f"The re-estimated map had not quite settled on {', '.join(slow)}.")
    return notes
