"""`gamete simulate families`: simulated families and their truth, as a result to save."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from gamete.core.errors import InputError, choose, require_range
from gamete.core.result import Provenance
from gamete.family.simulated_result import SimulatedFamilies
from gamete.family.simulation import build_pedigree, draw_study, family_size
from gamete.genetics.miscalls import KINDS, ErrorModel
from gamete.genetics.pedigree import MALE
from gamete.inference.chains import DEFAULT_SEED, SEED_RANGE, count_jobs

Effects = str | float | Sequence[float] | Mapping[str, float]

_MOST_INDIVIDUALS, _MOST_CALLS = 2_000_000, 2_000_000_000
_FREQUENCIES = (0.1, 0.5)


def simulate_families(
    *,
    families: int = 100,
    children: int = 2,
    generations: int = 2,
    markers: int = 3,
    effects: Effects = 0.8,
    frequency: float | None = None,
    error_model: str = "allele",
    error_rate: float = 0.02,
    missing: float = 0.0,
    missing_parents: float = 0.0,
    heritability: float = 0.0,
    covariate_effect: float = 0.5,
    trait_gap: float = 0.0,
    frequency_gap: float = 0.0,
    seed: int = DEFAULT_SEED,
    jobs: int | None = None,
    example: bool = False,
    out: str | PathLike[str] | None = None,
) -> SimulatedFamilies:
    """Simulate families. The keywords are the options of `gamete simulate families`.

    `effects` lists those of the first markers, or maps names (g1, g2...) to effects. As text, it is
    "0.8,0,0.3" or "g17:0.5,g900:-0.4". `example` changes nothing: the defaults are the example.
    """
    given = dict(locals())
    count_jobs(given.pop("jobs"))
    settings = {key: value for key, value in given.items() if key not in ("seed", "example", "out")}
    _check_options(given)
    errors = ErrorModel(KINDS[choose("--error-model", error_model, KINDS)])
    names = [f"g{number + 1}" for number in range(markers)]
    sizes = _read_effects(effects, names)

    rng = np.random.default_rng(seed)
    frequencies = (
        rng.uniform(*_FREQUENCIES, markers) if frequency is None else np.full(markers, frequency)
    )
    pedigree = build_pedigree(families, children, generations)
    drawn = draw_study(
        rng,
        pedigree,
        sizes,
        frequencies,
        errors.table(np.full(2, error_rate)),
        missing=missing,
        missing_parents=missing_parents,
        heritability=heritability,
        covariate_effect=covariate_effect,
        trait_gap=trait_gap,
        frequency_gap=frequency_gap,
    )

    ids = np.array([*pedigree.ids, "0"])
    people = {
        "family": [f"f{number + 1}" for number in pedigree.family],
        "id": ids[:-1],
        "father": ids[pedigree.father],
        "mother": ids[pedigree.mother],
        "sex": np.where(pedigree.sex == MALE, "male", "female"),
        "y": drawn.trait.round(6),
        "x": drawn.covariate.round(6),
    }
    truth = pd.DataFrame({"marker": names, "effect": sizes, "frequency": frequencies})
    causal = truth[sizes != 0]
    summary = {"families": families, "individuals": len(pedigree), "markers": markers}
    summary |= {"effects": dict(zip(causal["marker"], causal["effect"], strict=True))}  # type: ignore[dict-item]
    settings["effects"] = summary["effects"]
    result = SimulatedFamilies(summary, {"truth": truth}, Provenance(settings, seed))
    result.people, result.calls = pd.DataFrame(people), drawn.calls
    if out is not None:
        result.save(out)
    return result


def _check_options(given: dict[str, Any]) -> None:
    ranges = {
        "families": (1, _MOST_INDIVIDUALS),
        "children": (1, 10_000),
        "generations": (2, 100),
        "markers": (1, 5_000_000),
        "frequency": (0, 1),
        "error_rate": (0, 0.5),
        "missing": (0, 1),
        "missing_parents": (0, 1),
        "heritability": (0, 1),
        "covariate_effect": (-1e6, 1e6),
        "trait_gap": (-1e6, 1e6),
        "frequency_gap": (-1, 1),
        "seed": SEED_RANGE,
    }
    for name, (low, high) in ranges.items():
        if given[name] is not None:
            require_range(f"--{name.replace('_', '-')}", given[name], low, high)
    first = _FREQUENCIES if given["frequency"] is None else (given["frequency"],)
    if not all(0 <= frequency + given["frequency_gap"] <= 1 for frequency in first):
        raise InputError(
            "--frequency-gap takes the second population's frequency outside 0 to 1. "
            "Give a smaller gap, or another --frequency."
        )
    individuals = given["families"] * family_size(given["children"], given["generations"])
    if individuals > _MOST_INDIVIDUALS or individuals * given["markers"] > _MOST_CALLS:
        raise InputError(
            f"The limits are {_MOST_INDIVIDUALS:,} individuals and {_MOST_CALLS:,} calls. "
            "Ask for fewer --families, --children, --generations or --markers."
        )


def _read_effects(effects: Effects, names: list[str]) -> np.ndarray:
    if isinstance(effects, str):
        pairs = [item.rpartition(":")[::2] for item in effects.replace(" ", "").split(",") if item]
    elif isinstance(effects, Mapping):
        pairs = [(name, str(size)) for name, size in effects.items()]
    else:
        pairs = [("", str(size)) for size in np.atleast_1d(effects)]
    sizes, places = np.zeros(len(names)), {name: place for place, name in enumerate(names)}
    for number, (name, size) in enumerate(pairs, 1):
        if (marker := name or f"g{number}") not in places:
            raise InputError(
                f"--effects has one for {marker!r}, but the markers are g1 to {names[-1]}. "
                "Drop it, or raise --markers."
            )
        try:
            sizes[places[marker]] = float(size)
        except ValueError:
            raise InputError(f"--effects has {size!r}. Write 0.8,0,0.3 or g2:0.5.") from None
        require_range(f"The effect of {marker}", float(size), -1e6, 1e6)
    return sizes
