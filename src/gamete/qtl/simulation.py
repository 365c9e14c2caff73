"""Simulated crosses with known QTL."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from gamete.core.errors import InputError, choose, require_range
from gamete.genetics.cross import Chromosome, Cross
from gamete.genetics.designs import DESIGNS, MISSING
from gamete.genetics.hmm import MarkerModel
from gamete.genetics.simulation import call_genotypes, draw_states
from gamete.qtl.coding import code_effects

_MOST_CALLS = 2_000_000_000
_LONGEST = 1000


class Qtl(NamedTuple):
    """Effects are defined as in a result, in units of the residual standard deviation."""

    chr: str
    pos: float
    additive: float
    dominance: float = 0.0


class Pair(NamedTuple):
    """An additive-by-additive effect between two QTL, counted from 1."""

    first: int
    second: int
    effect: float


def scatter_qtl(rng: np.random.Generator, count: int, chromosomes: int, length: float) -> list[Qtl]:
    """Additive QTL anywhere on the autosomes, of either sign and of a size that can be found."""
    require_range("--qtl", count, 0, 10_000)
    require_range("--length", length, 0, _LONGEST)
    names = 1 + np.sort(rng.random(count) * chromosomes).astype(int)
    effects = rng.choice([-1, 1], count) * rng.uniform(0.3, 0.8, count)
    return [
        Qtl(str(name), math.floor(10 * length * rng.random()) / 10, round(float(effect), 2))
        for name, effect in zip(names, effects, strict=True)
    ]


def draw_cross(
    rng: np.random.Generator,
    *,
    design: str = "f2",
    individuals: int = 250,
    chromosomes: int = 10,
    length: float = 100.0,
    markers: int = 11,
    x_chromosome: bool = False,
    qtl: Sequence[Qtl] = (),
    pairs: Sequence[Pair] = (),
    traits: int = 1,
    missing: float = 0.0,
    typed: float = 1.0,
    error_prob: float = MarkerModel.error_prob,
    map_function: str = MarkerModel.map_function,
) -> Cross:
    """Evenly spaced markers. The traits share their QTL, and only the extremes of the first,
    a share `typed` of all individuals, are genotyped."""
    require_range("--chromosomes", chromosomes, 1, 1000)
    names = [str(number + 1) for number in range(chromosomes)] + ["X"] * x_chromosome
    _check(names, individuals, length, markers, qtl, pairs, traits)
    require_range("--missing", missing, 0, 1)
    require_range("--typed", typed, 0, 1)
    cross = _individuals(rng, choose("--design", design, DESIGNS), individuals, x_chromosome)

    model = MarkerModel(error_prob, map_function)
    positions = np.linspace(0, length, markers).round(6)
    everyone = np.arange(individuals)
    built, additive, genetic = [], {}, np.zeros(individuals)
    for name in names:
        inheritance = cross.inheritance(is_x=name == "X")
        here = [index for index, locus in enumerate(qtl) if locus.chr == name]
        points = np.concatenate([positions, [qtl[index].pos for index in here]])
        order = np.argsort(points, kind="stable")
        states = draw_states(inheritance, points[order], model, rng)[np.argsort(order)]
        coding = code_effects(cross, np.ones(individuals, bool), is_x=name == "X")
        for index, state in zip(here, states[markers:], strict=True):
            coded = dict(zip(coding.names, coding.values[:, state, everyone], strict=True))
            additive[index + 1] = sum(coded.get(x, 0) for x in ("additive", "maternal", "paternal"))
            genetic += qtl[index].additive * additive[index + 1]
            if qtl[index].dominance and "dominance" not in coded:
                raise InputError(f"QTL {index + 1} has only two genotypes, and so no dominance.")
            genetic += qtl[index].dominance * coded.get("dominance", 0)
        calls = call_genotypes(inheritance, states[:markers], model, missing, rng)
        labels = tuple(f"D{name}M{number + 1}" for number in range(markers))
        built.append(Chromosome(name, labels, positions, calls, name == "X"))
    genetic += sum(effect * additive[first] * additive[second] for first, second, effect in pairs)

    values = (10 + genetic + rng.standard_normal((traits, individuals))).round(4)
    tail = round(individuals * typed / 2)
    untyped = np.argsort(values[0])[tail : individuals - tail if typed < 1 else 0]
    for chromosome in built:
        chromosome.calls[:, untyped] = MISSING
    columns = ["trait"] if traits == 1 else [f"trait{number + 1}" for number in range(traits)]
    phenotypes = pd.DataFrame(values.T, cross.phenotypes.index, columns)
    return replace(cross, chromosomes=tuple(built), phenotypes=phenotypes)


def _individuals(rng: np.random.Generator, design: str, count: int, with_x: bool) -> Cross:
    ids = pd.Index([str(number + 1) for number in range(count)], name="id")
    male = rng.random(count) < 0.5 if with_x and DESIGNS[design].x_needs_sex else None
    reverse = rng.random(count) < 0.5 if with_x and design in ("f2", "ril-sib") else None
    return Cross(
        DESIGNS[design], DESIGNS[design].alleles, (), pd.DataFrame(index=ids), male, reverse
    )


def _check(
    names: list[str],
    individuals: int,
    length: float,
    markers: int,
    qtl: Sequence[Qtl],
    pairs: Sequence[Pair],
    traits: int,
) -> None:
    require_range("--individuals", individuals, 2, 1_000_000)
    require_range("--length", length, 0, _LONGEST)
    require_range("--markers", markers, 1, _MOST_CALLS // individuals // len(names))
    require_range("--traits", traits, 1, _MOST_CALLS // 4 // individuals)
    for locus in qtl:
        if locus.chr not in names or not 0 <= locus.pos <= length:
            raise InputError(
                f"A QTL at {locus.pos:g} cM on chromosome {locus.chr} is off the map, which has "
                f"chromosomes {names[0]} to {names[-1]}, each from 0 to {length:g} cM."
            )
    for first, second, _ in pairs:
        if first == second or not (1 <= first <= len(qtl) and 1 <= second <= len(qtl)):
            raise InputError(
                f"The pair {first}:{second} must name two different QTL, from 1 to {len(qtl)}."
            )
