"""A chain's memory, and the three things that moves ask of a marker."""

from typing import NamedTuple

import numpy as np

from gamete.core.jit import inner
from gamete.inference.alignment import aligned_zeros
from gamete.inference.vectors import ZERO, fill
from gamete.mixed.markers.calls import add_calls, dot_calls
from gamete.mixed.markers.layout import Layout
from gamete.mixed.markers.prior import Prior

OUT = -1  # the class of a marker with no effect
UNKNOWN = -1.0
INCLUSION, EFFECT, SQUARE = range(3)

_LEAST_ATTENTION = 1 / 16
_FIRST_STEP = 0.3


class State(NamedTuple):
    prior: Prior
    rows: np.ndarray
    means: np.ndarray
    place: np.ndarray
    recorded: int
    unit: float  # the trait's standard deviation

    mixture: np.ndarray
    effects: np.ndarray  # [marker]
    classes: np.ndarray  # [marker]
    multipliers: np.ndarray  # [marker]: of its class's variance
    values: np.ndarray  # [individual]: the genetic values that the residuals allow for

    # The records, summed by individual.
    weights: np.ndarray  # precisions
    scores: np.ndarray  # precisions times residuals
    pattern: np.ndarray  # the weights when they last changed by more than a common factor
    factor: np.ndarray  # [1]: weights over pattern
    squares: np.ndarray  # [marker]: x' pattern x, or UNKNOWN

    attention: np.ndarray  # [marker]: its least chance of a visit
    steps: np.ndarray  # [direction]: of leaps, signed
    sums: np.ndarray  # [marker, INCLUSION | EFFECT | SQUARE], of conditional expectations

    # Scratch for a list of markers: [slot], or [class, slot].
    listed: np.ndarray
    numbers: np.ndarray
    kinds: np.ndarray
    chances: np.ndarray  # of the visit
    stretches: np.ndarray  # multipliers
    informations: np.ndarray
    slopes: np.ndarray  # scores without the marker's own effect
    variances: np.ndarray
    odds: np.ndarray
    handicaps: np.ndarray
    totals: np.ndarray
    noise: np.ndarray

    # Other scratch.
    proposal: np.ndarray  # a mixture
    counts: np.ndarray  # [class]
    options: np.ndarray  # [2 * marker]
    saved: np.ndarray  # [individual]
    spare: np.ndarray  # [individual]
    ones: np.ndarray  # [individual]


def new_state(layout: Layout, prior: Prior, unit: float, mixture: np.ndarray) -> State:
    markers, width, classes = len(layout.means), layout.recorded.width, len(prior.ratios)
    ones = aligned_zeros(width)
    ones += 1
    return State(
        prior=prior,
        rows=layout.recorded.rows,
        means=layout.means,
        place=layout.place,
        recorded=len(layout.recorded.individuals),
        unit=unit,
        mixture=mixture,
        effects=np.zeros(markers),
        classes=np.full(markers, OUT, np.int8),
        multipliers=np.ones(markers),
        values=np.zeros(width),
        weights=aligned_zeros(width),
        scores=aligned_zeros(width),
        pattern=ones.copy(),
        factor=np.ones(1),
        squares=np.full(markers, UNKNOWN),
        attention=np.full(markers, _LEAST_ATTENTION),
        steps=np.full(1 if classes == 1 else 1 + classes, _FIRST_STEP),
        sums=np.zeros((markers, 3)),
        listed=np.zeros(markers, np.int64),
        numbers=np.zeros(markers),
        kinds=np.zeros(markers, np.int8),
        chances=aligned_zeros(markers),
        stretches=np.ones(markers, np.float32),
        informations=aligned_zeros(markers),
        slopes=aligned_zeros(markers),
        variances=np.zeros((classes, markers), np.float32),
        odds=np.zeros((classes, markers), np.float32),
        handicaps=np.zeros((classes, markers), np.float32),
        totals=aligned_zeros(markers),
        noise=aligned_zeros(markers),
        proposal=mixture.copy(),
        options=np.zeros(2 * markers),
        counts=np.zeros(classes),
        saved=aligned_zeros(width),
        spare=aligned_zeros(width),
        ones=ones,
    )


def attend(state: State, inclusion: np.ndarray) -> None:
    """Visit the markers that come and go more often than those that stay out."""
    state.attention[:] = np.clip(4 * inclusion, _LEAST_ATTENTION, 1)


@inner
def score_of(state: State, marker: int) -> float:
    """The slope of the log likelihood in the marker's effect."""
    return dot_calls(state.rows[marker], state.means[marker], state.scores)


@inner
def information_of(state: State, marker: int) -> float:
    """The curvature of the log likelihood in the marker's effect."""
    if state.squares[marker] == UNKNOWN:
        row, mean = state.rows[marker], state.means[marker]
        fill(state.spare, ZERO)
        add_calls(row, mean, 1.0, state.pattern, state.spare)
        state.squares[marker] = dot_calls(row, mean, state.spare)
    return float(state.squares[marker] * state.factor[0])


@inner
def shift(state: State, marker: int, change: float) -> None:
    """Allow in the scores for a change in the marker's effect."""
    add_calls(state.rows[marker], state.means[marker], -change, state.weights, state.scores)


@inner
def list_included(state: State) -> int:
    """Put the markers with an effect in `listed`, and count them."""
    count = 0
    for marker in range(len(state.classes)):
        state.listed[count] = marker
        count += state.classes[marker] != OUT
    return count
