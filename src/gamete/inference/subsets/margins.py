"""Keeping the sampler to subsets in which each interaction has its margins.

An interaction arrives with the margins that it lacks, and may take some away as it leaves. One at
a time, they might never let it in: a pure interaction's margins explain nothing.
"""

import numpy as np

from gamete.core.jit import inlined, inner
from gamete.inference.subsets.fit import TERMS, Fit
from gamete.inference.subsets.problem import Design


@inlined
def _margins(design: Design, term: int) -> np.ndarray:
    return design.margins[design.margin_starts[term] : design.margin_starts[term + 1]]


@inner
def has_margins(design: Design, present: np.ndarray, term: int) -> bool:
    complete = True
    for margin in _margins(design, term):
        complete &= present[margin] > 0
    return complete


@inner
def is_margin(design: Design, fit: Fit, term: int) -> bool:
    """Of some term in the fit."""
    for i in range(fit.counts[TERMS] if len(design.margins) else 0):
        for margin in _margins(design, fit.terms[i]):
            if margin == term:
                return True
    return False


@inner
def flip(present: np.ndarray, terms: np.ndarray) -> None:
    for term in terms:
        present[term] = 1 - present[term]


@inner
def keeps_margins(design: Design, fit: Fit, present: np.ndarray, changed: np.ndarray) -> bool:
    flip(present, changed)
    kept = True
    for terms in (changed, fit.terms[: fit.counts[TERMS]]):
        for term in terms:
            kept &= not present[term] or has_margins(design, present, term)
    flip(present, changed)
    return kept


@inner
def bring_margins(design: Design, present: np.ndarray, changed: np.ndarray) -> tuple[int, float]:
    """List those that `changed[0]` lacks after it. Gives the new count, and the chance that
    `take_margins` would list the same."""
    count, margins = 1, _margins(design, changed[0])
    for margin in margins:
        if not present[margin]:
            changed[count] = margin
            count += 1
    return count, _chance(len(margins), count)


@inner
def take_margins(
    rng: np.random.Generator, design: Design, changed: np.ndarray
) -> tuple[int, float]:
    """Half the time none, and otherwise each on the toss of a coin."""
    count, margins = 1, _margins(design, changed[0])
    if len(margins) and rng.random() < 0.5:
        for margin in margins:
            if rng.random() < 0.5:
                changed[count] = margin
                count += 1
    return count, _chance(len(margins), count)


@inner
def _chance(margins: int, count: int) -> float:
    return ((count == 1) + 0.5 ** float(margins)) / 2
