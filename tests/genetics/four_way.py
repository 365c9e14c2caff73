"""A simulated four-way cross with partly informative calls."""

import numpy as np
import pandas as pd

from gamete.genetics.cross import Chromosome, Cross
from gamete.genetics.designs import DESIGNS
from gamete.genetics.hmm import MarkerModel
from gamete.genetics.simulation import call_genotypes, draw_states


def four_way_cross(seed=0, size=60, markers=6, partial=0.0, two_maps=False):
    """Chromosomes 1, 2 and X. A share `partial` of the calls allow further genotypes."""
    rng, model, design = np.random.default_rng(seed), MarkerModel(0.01), DESIGNS["four-way"]
    ids = pd.Index([f"m{number}" for number in range(size)], name="id")
    traits = pd.DataFrame({"weight": rng.normal(20, 2, size).round(2)}, ids)
    male = np.arange(size) % 2 == 1
    chromosomes = []
    for name in ("1", "2", "X"):
        inheritance = Cross(design, design.alleles, (), traits, male).inheritance(is_x=name == "X")
        positions, of_males = rng.uniform(1, 20, (2, markers)).cumsum(axis=1).round(2)
        states = draw_states(inheritance, positions, model, rng)
        calls = call_genotypes(inheritance, states, model, 0.1, rng)
        widened = (calls > 0) & (rng.random(calls.shape) < partial)
        calls[widened] |= rng.integers(0, 16, widened.sum(), np.uint8)
        calls[calls == 15] = 0
        labels = tuple(f"D{name}M{number}" for number in range(markers))
        of_males = of_males if two_maps and name != "X" else None
        chromosomes.append(Chromosome(name, labels, positions, calls, name == "X", None, of_males))
    return Cross(design, design.alleles, tuple(chromosomes), traits, male)
