"""Runs of markers that agree with each other, but are reversed or belong elsewhere.

A misassembled genome gives these. Trying one marker at a time would blame only their ends, or the
innocent beside them. A chromosome is cut where neighbours recombine far too often, and each piece
is tried the other way round and along the genome.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gamete.genetics.cross import Chromosome, Cross
from gamete.genetics.hmm import MarkerModel
from gamete.qtl.checking.calibration import Calibration, sample
from gamete.qtl.checking.findings import MISPLACED, Finding, evidence_needed, lod
from gamete.qtl.checking.likelihood import (
    blanked,
    keep_markers,
    log_likelihoods,
    stretched,
    without_markers,
)
from gamete.qtl.checking.linkage import Sites, lay_sites, linkage_curves, slot
from gamete.qtl.checking.map_fit import breaks

_SAMPLE_CALLS = 4_000_000
_MOST_PIECES, _MOST_ROUNDS = 12, 8
_LEAST_ERROR = 1e-4
_REACH = 3  # markers beside a run, among which it has not moved

Blamed = dict[str | None, float]  # the log likelihood ratio against each marker taken alone


class _Move(NamedTuple):
    run: np.ndarray
    gain: float
    mended: Chromosome
    place: tuple[str, float] | None = None  # of the end that fits best
    turned: bool = False


@dataclass(frozen=True, eq=False)
class _Trial:
    cross: Cross
    model: MarkerModel
    stretch: float
    step: float
    needed: float
    genome: list[Sites]

    def likelihood(self, chromosome: Chromosome) -> float:
        scaled = stretched(chromosome, self.stretch)
        return float(log_likelihoods(self.cross, scaled, self.model).sum())

    def pieces(self, chromosome: Chromosome) -> list[np.ndarray]:
        typed = np.flatnonzero(chromosome.calls.any(axis=1))
        if len(typed) < 2:
            return [typed]
        scaled = stretched(keep_markers(chromosome, typed), self.stretch)
        return np.split(typed, 1 + breaks(self.cross, scaled, self.model, self.needed / 2))

    def moves(self, chromosome: Chromosome, run: np.ndarray, now: float) -> list[_Move]:
        calls, positions = chromosome.calls.copy(), chromosome.positions.copy()
        span = slice(run[0], run[-1] + 1)
        calls[span] = calls[span][::-1]
        mirrored = positions[run[0]] + positions[run[-1]] - positions[span][::-1]
        positions[span] = mirrored.clip(positions[run[0]], positions[run[-1]])
        turned = replace(chromosome, calls=calls, positions=positions)
        rest = blanked(chromosome, run)
        apart = self.likelihood(rest) + self.likelihood(keep_markers(chromosome, run)) - now
        linkage, place = self._best_place(rest, run, chromosome.calls[run[[0, -1]]])
        return [
            _Move(run, self.likelihood(turned) - now, turned, turned=True),
            _Move(run, apart + linkage, rest, place),
        ]

    def _best_place(
        self, rest: Chromosome, run: np.ndarray, ends: np.ndarray
    ) -> tuple[float, tuple[str, float] | None]:
        own = lay_sites(self.cross, rest, self.model, self.step, self.stretch)
        genome = [own if x.chromosome.name == rest.name else x for x in self.genome]
        linkage, name, position = max(
            (curve.max(), sites.chromosome.name, sites.positions[curve.argmax()])
            for calls in ends
            for sites, curve in zip(
                genome, linkage_curves(self.cross, self.model, calls, genome), strict=True
            )
        )
        low, high = slot(rest, run[0], _REACH)
        if linkage < self.needed or (name == rest.name and low <= position <= high):
            return 0.0, None
        return linkage, (name, float(position))


def find_runs(
    cross: Cross, fit: Calibration, step: float, troubled: set[str | None], faults: list[Finding]
) -> tuple[Cross, list[Finding]]:
    """The cross without the faulty runs of the `troubled` chromosomes, and a finding for each.

    A run must explain more than any one marker at its ends that is among the `faults`.
    """
    few = sample(cross, _SAMPLE_CALLS)
    model = replace(fit.model, error_prob=max(fit.model.error_prob, _LEAST_ERROR))
    needed = evidence_needed(sum(len(c.markers) for c in cross.chromosomes))
    stretch = max(fit.typical_stretch, 1.0)
    genome = [lay_sites(few, c, model, step, stretch) for c in few.chromosomes]
    trial = _Trial(few, model, stretch, step, needed, genome)
    blamed = {x.marker: x.details["lod"] * np.log(10) * len(few) / len(cross) for x in faults}
    findings, faulty = [], {}
    for chromosome in few.chromosomes:
        if chromosome.name in troubled and (moves := _best_moves(trial, chromosome, blamed)):
            findings += [_finding(chromosome, move) for move in moves]
            faulty[chromosome.name] = [index for move in moves for index in move.run.tolist()]
    return without_markers(cross, faulty), findings


def _best_moves(trial: _Trial, chromosome: Chromosome, blamed: Blamed) -> list[_Move]:
    made = []
    for _ in range(_MOST_ROUNDS):
        pieces = trial.pieces(chromosome)
        if len(pieces) == 1:
            break
        if lone := [piece[0] for piece in pieces if len(piece) == 1]:
            chromosome = blanked(chromosome, lone)
            continue
        if len(pieces) > _MOST_PIECES:
            break
        now, size = trial.likelihood(chromosome), len(chromosome.markers)
        moves = [move for piece in pieces for move in trial.moves(chromosome, piece, now)]
        # Of moves that explain as much, turning a run is the smaller, and so is a shorter run.
        best = max(moves, key=lambda x: x.gain + trial.needed * (x.turned - len(x.run) / size))
        at_breaks = [index for piece in pieces for index in piece[[0, -1]]][1:-1]
        gain, marker = max((blamed.get(chromosome.markers[i], -np.inf), i) for i in at_breaks)
        if gain > best.gain - trial.needed:
            chromosome = blanked(chromosome, [marker])
            continue
        joins = (best.run is not pieces[0]) + (best.run is not pieces[-1])
        healed = len(trial.pieces(best.mended)) <= len(pieces) - joins
        if best.gain < trial.needed or not healed or not (best.turned or best.place):
            break
        made.append(best)
        chromosome = blanked(chromosome, best.run)
    return made


def _finding(chromosome: Chromosome, move: _Move) -> Finding:
    markers = [chromosome.markers[index] for index in move.run.tolist()]
    details = {"markers": markers, "lod": lod(move.gain)}
    fits = "in reverse order"
    if move.place:
        fits = f"near {move.place[1]:.1f} cM on chromosome {move.place[0]}"
        details |= {"best_chr": move.place[0], "best_pos": move.place[1]}
    return Finding(
        MISPLACED,
        f"The {len(markers):,} markers from {markers[0]} to {markers[-1]} on chromosome "
        f"{chromosome.name} fit better {fits}, by LOD {lod(move.gain):.1f}.",
        "Look the markers up in the genome assembly. Correct the map, or leave them out.",
        markers[0],
        chromosome.name,
        details=details,
    )
