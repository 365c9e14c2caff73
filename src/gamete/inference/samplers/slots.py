"""From models and their steps to a chain's arrays."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gamete.core.errors import InputError
from gamete.inference.samplers.calls import NO_FUNCTION, Calls, Function
from gamete.inference.samplers.model import Model, require_function
from gamete.inference.samplers.state import (
    GIBBS,
    HASTINGS,
    METROPOLIS,
    POSTERIOR,
    SLICE,
    State,
)
from gamete.inference.samplers.steps import Gibbs, Hastings, Metropolis, Slice, Step
from gamete.inference.samplers.student import Student

_KINDS = {Gibbs: GIBBS, Hastings: HASTINGS, Metropolis: METROPOLIS, Slice: SLICE}
_LARGEST_BLOCK = 50  # whose covariance a warm-up can learn
_MOST_BY_METROPOLIS = 10  # up to here, a fitted proposal is often accepted


class Block(NamedTuple):
    step: Step
    members: np.ndarray

    def names(self, model: Model) -> str:
        names = [model.names[i] for i in self.members]
        return ", ".join(names if len(names) < 5 else [*names[:2], "...", names[-1]])

    def label(self, model: Model) -> str:
        return model.label(f"the {type(self.step).__name__} step for {self.names(model)}")


class Slot(NamedTuple):
    model: Model
    blocks: list[Block]
    powers: np.ndarray = POSTERIOR
    reference: Student | None = None  # of the parameters that the blocks move

    @property
    def moving(self) -> np.ndarray:
        return np.unique(np.concatenate([block.members for block in self.blocks]))


def plan_blocks(
    model: Model,
    steps: Sequence[Step],
    held: Sequence[int] | np.ndarray = (),
    default: Step | None = None,
) -> list[Block]:
    """The steps that touch nothing `held`, and a default one for whatever they leave out."""
    blocks = [Block(step, model.places(step.parameters)) for step in steps]
    blocks = [x for x in blocks if len(x.members) and not np.isin(x.members, held).any()]
    covered = np.concatenate([np.array(held, int), *(block.members for block in blocks)])
    if len(rest := np.setdiff1d(np.arange(model.size), covered)):
        by_size = Metropolis() if len(rest) <= _MOST_BY_METROPOLIS else Slice()
        blocks.append(Block(default or by_size, rest))
    return [
        Block(step, part)
        for step, members in blocks
        for part in np.array_split(
            members, math.ceil(len(members) / _LARGEST_BLOCK) if _adapts(step) else 1
        )
    ]


def whole_model(model: Model) -> Slot:
    return Slot(model, plan_blocks(model, model.steps))


def _adapts(step: Step) -> bool:
    return isinstance(step, Metropolis | Slice)


def density_functions(model: Model) -> list[Function | None]:
    """The likelihood's and the prior's."""
    pairs = [("log_likelihood", model.log_likelihood), ("log_prior", model.log_prior)]
    return [
        None if f is None else Function(f, "point", model.label(name), model.show, model.size)
        for name, f in pairs
    ]


def step_functions(model: Model, block: Block) -> list[Function | None]:
    """Its draw, and the density of that draw if a sweep needs it."""
    step, label, size = block.step, block.label(model), model.size
    if isinstance(step, Metropolis | Slice):
        return [None, None]
    draw = step.draw if isinstance(step, Gibbs) else step.propose
    require_function(f"The draw in {label}", draw)
    drawing = Function(draw, "random", label, model.show, size, outputs=len(block.members))
    if isinstance(step, Gibbs) or step.log_density == "symmetric":
        return [drawing, None]
    if not callable(step.log_density):
        raise InputError(f'The log_density of {label} must be a function, or "symmetric".')

    def show(pair: np.ndarray) -> str:
        return f"{model.show(pair[:size])}, from {model.show(pair[size:])}"

    density = Function(step.log_density, "pair", f"log_density of {label}", show, 2 * size, size)
    return [drawing, density]


def number_functions(
    rows: Sequence[Sequence[Function | None]], known: list[Function]
) -> np.ndarray:
    """The rows as places in `known`, which grows."""
    numbers = np.full((len(rows), len(rows[0]) if rows else 0), NO_FUNCTION)
    for row, functions in zip(numbers, rows, strict=True):
        for column, function in enumerate(functions):
            if function is not None:
                row[column] = len(known)
                known.append(function)
    return numbers


def build_state(
    slots: Sequence[Slot], calls: Calls, densities: np.ndarray, functions: np.ndarray
) -> State:
    models, blocks = [x.model for x in slots], [block for x in slots for block in x.blocks]
    count, size, steps = len(slots), max(model.size for model in models), len(blocks)
    width = max((len(block.members) for block in blocks if _adapts(block.step)), default=1)
    references = [slot.reference or Student(np.zeros(0), np.zeros((0, 0))) for slot in slots]
    return State(
        calls=calls,
        sizes=np.array([model.size for model in models]),
        lower=_stack(
            [np.where(x.whole, np.ceil(x.layout.lower) - 0.5, x.layout.lower) for x in models]
        ),
        upper=_stack(
            [np.where(x.whole, np.floor(x.layout.upper) + 0.5, x.layout.upper) for x in models]
        ),
        whole=_stack([model.whole for model in models]),
        densities=densities,
        constant_priors=np.array([_uniform_prior(model) for model in models]),
        powers=np.array([slot.powers for slot in slots], float),
        points=np.zeros((count + 1, 3, size)),
        parts=np.zeros((count + 1, 4)),
        first_steps=np.cumsum([0] + [len(slot.blocks) for slot in slots]),
        reference_sizes=np.array([len(reference.centre) for reference in references]),
        reference_members=_stack([slot.moving for slot in slots]),
        reference_centres=_stack([reference.centre for reference in references]),
        reference_factors=_stack([reference.factor for reference in references]),
        kinds=np.array([_KINDS[type(block.step)] for block in blocks]),
        functions=functions,
        first_members=np.cumsum([0] + [len(block.members) for block in blocks]),
        members=np.concatenate([block.members for block in blocks]),
        tries=np.zeros(steps),
        acceptances=np.zeros(steps),
        phase=np.zeros(1, np.int64),
        centres=np.full((steps, width), np.nan),
        axes=np.tile(np.eye(width), (steps, 1, 1)),
        widths=np.ones((steps, width)),
        scales=np.ones(steps),
        fits=np.zeros(steps),
        ages=np.zeros(steps),
        means=np.zeros((steps, width)),
        scatters=np.zeros((steps, width, width)),
        scratch=np.zeros((3, 2 * size)),
    )


def _stack(arrays: Sequence[np.ndarray]) -> np.ndarray:
    """Padded with zeros to the largest."""
    shape = np.max([array.shape for array in arrays], axis=0)
    stacked = np.zeros((len(arrays), *shape), arrays[0].dtype)
    for place, array in zip(stacked, arrays, strict=True):
        place[tuple(map(slice, array.shape))] = array
    return stacked


def _uniform_prior(model: Model) -> float:
    """Without a function: uniform between two bounds, and of height 1 elsewhere."""
    lower, upper = model.layout.lower, model.layout.upper
    lengths = np.where(model.whole, np.floor(upper) - np.ceil(lower) + 1, upper - lower)
    return -float(np.log(lengths[np.isfinite(lengths) & (lengths > 0)]).sum())
