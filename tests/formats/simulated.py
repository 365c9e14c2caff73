"""Crosses from the simulator, and the same as plain tables."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gamete.genetics.designs import AA, AB, BB
from gamete.qtl.simulation import draw_cross

DESIGNS = ["bc", "f2", "ril-self", "ril-sib", "dh"]


def simulated(design="f2", seed=1, size=40, traits=2):
    """Chromosomes 1, 2 and X, with physical positions and some missing values."""
    sizes = {"individuals": size, "chromosomes": 2, "markers": 5, "traits": traits}
    rng = np.random.default_rng(seed)
    cross = draw_cross(rng, design=design, x_chromosome=True, missing=0.1, error_prob=0, **sizes)
    phenotypes = cross.phenotypes.set_axis(pd.Index([f"0{n}" for n in range(size)], name="id"))
    phenotypes.iloc[3, 0] = np.nan
    chromosomes = tuple(replace(c, megabases=3.5 + 2 * c.positions) for c in cross.chromosomes)
    return replace(cross, chromosomes=chromosomes, phenotypes=phenotypes)


def genotype_table(cross, codes="AHB"):
    spelled = np.full(8, "-", object)
    spelled[[AA, AB, BB]] = list(codes)
    columns = {m: spelled[c.calls[i]] for c in cross.chromosomes for i, m in enumerate(c.markers)}
    return pd.DataFrame(columns, cross.phenotypes.index).reset_index()


def map_table(cross):
    parts = [
        pd.DataFrame({"marker": c.markers, "chr": c.name, "cM": c.positions, "Mb": c.megabases})
        for c in cross.chromosomes
    ]
    return pd.concat(parts, ignore_index=True)


def phenotype_table(cross):
    table = cross.phenotypes.reset_index()
    if cross.male is not None:
        table["sex"] = np.where(cross.male, "m", "f")
    if cross.reverse is not None:
        table["pgm"] = cross.reverse.astype(int)
    return table


def shuffled(table, seed):
    return table.sample(frac=1, random_state=seed, ignore_index=True)


def as_rows(table, *, turned=False):
    rows = [list(table.columns), *table.astype(object).fillna("NA").to_numpy().tolist()]
    return [list(column) for column in zip(*rows, strict=True)] if turned else rows


def assert_same_megabases(found, expected):
    for one, other in zip(found.chromosomes, expected.chromosomes, strict=True):
        np.testing.assert_allclose(one.megabases, other.megabases, rtol=1e-12)
