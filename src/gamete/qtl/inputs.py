"""What the commands on crosses share: getting the cross, describing it, and stacking traits."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from gamete.core.errors import InputError
from gamete.core.options import require_data_or_example
from gamete.formats.crosses import read_cross
from gamete.formats.table import TableSource
from gamete.genetics.cross import Cross
from gamete.qtl.coding import describe_effects
from gamete.qtl.simulation import Pair, Qtl, draw_cross

CrossSource = TableSource | Cross

EXAMPLE_SEED = 1
EXAMPLE: dict[str, Any] = {
    "x_chromosome": True,
    "missing": 0.05,
    "qtl": [Qtl("1", 32, 0.65), Qtl("4", 68, -0.5, 0.4), Qtl("7", 20, 0.35)],
    "pairs": [Pair(1, 3, 0.6)],
}


def open_cross(source: CrossSource | None, example: bool = False, **reading: Any) -> Cross:
    """The cross in a file, read with these options of `read_cross`; or the one given; or ours."""
    require_data_or_example(source, example, "a cross file")
    if source is not None and not isinstance(source, Cross):
        return read_cross(source, **reading)
    cross = draw_cross(np.random.default_rng(EXAMPLE_SEED), **EXAMPLE) if source is None else source
    for option, value in reading.items():
        if value is not None and not (option == "design" and value == cross.design.name):
            raise InputError(f"--{option} says how to read a file; this cross is read already.")
    return cross


def describe_cross(cross: Cross) -> dict[str, Any]:
    return {
        "description": repr(cross)[0].upper() + repr(cross)[1:],
        "design": cross.design.name,
        "alleles": list(cross.alleles),
        "individuals": len(cross),
        "males": None if cross.male is None else int(cross.male.sum()),
        "chromosomes": [chromosome.name for chromosome in cross.chromosomes],
        "effects": describe_effects(cross),
        "notes": list(cross.notes),
    }


def stack_tables(traits: Mapping[str, Mapping[str, pd.DataFrame]]) -> dict[str, pd.DataFrame]:
    """Each kind of table for all traits together, with a first column `trait`."""
    stacked = {}
    for name in dict.fromkeys(name for tables in traits.values() for name in tables):
        frames = {trait: tables[name] for trait, tables in traits.items() if name in tables}
        filled = {trait: frame for trait, frame in frames.items() if len(frame)} or frames
        stacked[name] = pd.concat(filled, names=["trait"]).reset_index(0).reset_index(drop=True)
    return stacked
