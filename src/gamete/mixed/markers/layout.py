"""The calls as every chain reads them, with the individuals that have records set apart."""

from typing import NamedTuple

import numpy as np

from gamete.core.jit import kernel
from gamete.inference.alignment import aligned_zeros
from gamete.mixed.genomic.genotyped import Genotyped
from gamete.mixed.markers.calls import STEP, add_calls, interleave


class Panel(NamedTuple):
    individuals: np.ndarray  # their places among the genotyped
    rows: np.ndarray  # [marker, byte], interleaved

    @property
    def width(self) -> int:
        """Of a vector over these individuals, with its padding."""
        return 4 * self.rows.shape[1]


class Layout(NamedTuple):
    recorded: Panel
    unrecorded: Panel
    means: np.ndarray  # [marker], over all the genotyped
    place: np.ndarray  # [record]: its individual's, in `recorded`

    def values(self, effects: np.ndarray) -> np.ndarray:
        """The genetic values of all the genotyped."""
        panels = (self.recorded, self.unrecorded)
        values = np.empty(sum(len(panel.individuals) for panel in panels))
        for panel in panels:
            sums, ones = aligned_zeros(panel.width), np.ones(panel.width, np.float32)
            add_effects(panel.rows, self.means, effects, ones, sums)
            values[panel.individuals] = sums[: len(panel.individuals)]
        return values


def lay_out(genotyped: Genotyped, individual: np.ndarray) -> Layout:
    recorded, place = np.unique(individual, return_inverse=True)
    unrecorded = np.setdiff1d(np.arange(len(genotyped.ids)), recorded)
    panels = [
        Panel(chosen, np.empty((len(genotyped.packed), -(-len(chosen) // STEP) * STEP // 4), "u1"))
        for chosen in (recorded, unrecorded)
    ]
    for markers, calls in genotyped.copies():
        for panel in panels:
            panel.rows[markers] = interleave(calls.take(panel.individuals, axis=1))
    means = 2 * genotyped.markers["frequency"].to_numpy(np.float32)
    return Layout(panels[0], panels[1], means, place)


@kernel
def add_effects(
    rows: np.ndarray, means: np.ndarray, effects: np.ndarray, ones: np.ndarray, out: np.ndarray
) -> None:
    for marker in range(len(effects)):
        if effects[marker] != 0:
            add_calls(rows[marker], means[marker], effects[marker], ones, out)
