"""`gamete simulate cross`: from its options to a result."""

from collections.abc import Sequence
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from gamete.core.errors import InputError, require_range
from gamete.core.result import Provenance
from gamete.genetics.hmm import MarkerModel
from gamete.inference.chains import DEFAULT_SEED, SEED_RANGE, count_jobs
from gamete.qtl.inputs import EXAMPLE, EXAMPLE_SEED, describe_cross
from gamete.qtl.simulated_result import SimulatedCross
from gamete.qtl.simulation import Pair, Qtl, draw_cross, scatter_qtl

Listed = str | Sequence[Sequence[Any]]


def simulate_cross(
    *,
    design: str = "f2",
    individuals: int = 250,
    chromosomes: int = 10,
    length: float = 100.0,
    markers: int = 11,
    x_chromosome: bool = False,
    qtl: int | Listed = 3,
    pairs: Listed = (),
    traits: int = 1,
    missing: float = 0.0,
    typed: float = 1.0,
    error_prob: float = MarkerModel.error_prob,
    map_function: str = MarkerModel.map_function,
    seed: int = DEFAULT_SEED,
    jobs: int | None = None,
    example: bool = False,
    out: str | PathLike[str] | None = None,
) -> SimulatedCross:
    """Simulate a cross. The keywords are the options of `gamete simulate cross`.

    `qtl` is a number of QTL to scatter, or lists them as (chromosome, cM, additive[, dominance]).
    `pairs` lists interactions as (first QTL, second QTL, effect), counting from 1. Either may be
    text, such as "1:32:0.6,4:68:-0.5:0.4". `example` gives the cross that `--example` analyses.
    """
    require_range("--seed", seed, *SEED_RANGE)
    count_jobs(jobs)
    placing, rng = np.random.default_rng(seed).spawn(2)
    if isinstance(qtl, int) or (isinstance(qtl, str) and qtl.strip().isdecimal()):
        loci = scatter_qtl(placing, int(qtl), chromosomes, length)
    else:
        loci = [Qtl(*x) for x in _parse("--qtl", qtl, (str, float, float, float), "1:32:0.6")]
    settings: dict[str, Any] = {
        "design": design,
        "individuals": individuals,
        "chromosomes": chromosomes,
        "length": length,
        "markers": markers,
        "x_chromosome": x_chromosome,
        "qtl": loci,
        "pairs": [Pair(*x) for x in _parse("--pairs", pairs, (int, int, float), "1:2:0.5")],
        "traits": traits,
        "missing": missing,
        "typed": typed,
        "error_prob": error_prob,
        "map_function": map_function,
    }
    if example:
        settings, seed, rng = EXAMPLE, EXAMPLE_SEED, np.random.default_rng(EXAMPLE_SEED)
    cross = draw_cross(rng, **settings)

    tables = {"truth": pd.DataFrame(settings["qtl"], columns=Qtl._fields)}
    tables["true_pairs"] = pd.DataFrame(settings["pairs"], columns=Pair._fields)
    summary = {"cross": describe_cross(cross)}
    summary |= {key: [x._asdict() for x in settings[key]] for key in ("qtl", "pairs")}  # type: ignore[misc]
    result = SimulatedCross(summary, tables, Provenance(settings, seed))
    result.cross = cross
    if out is not None:
        result.save(out)
    return result


def _parse(option: str, items: Listed, types: tuple[type, ...], sample: str) -> list[list[Any]]:
    if isinstance(items, str):
        items = [item.split(":") for item in items.replace(" ", "").split(",") if item]
    parsed = []
    for item in items:
        try:
            values = [convert(value) for convert, value in zip(types, item, strict=False)]
        except ValueError:
            values = []
        if not 3 <= len(values) == len(item) or not np.isfinite(values[1:]).all():
            written = ":".join(map(str, item))
            raise InputError(f"{option} has {written!r}. Write each one like {sample}.")
        parsed.append(values)
    return parsed
