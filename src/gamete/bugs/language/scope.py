"""What the statements of one block share while they are compiled."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from gamete.bugs.language.frames import Frame
from gamete.bugs.language.naming import name_elements
from gamete.bugs.language.syntax import Statement
from gamete.bugs.machine.graph import Graph
from gamete.bugs.machine.values import Value
from gamete.bugs.nodes import UNDEFINED

# Stands for the slot of an element that is not computed yet. Lower marks say which row will do it.
PENDING = UNDEFINED - 1


class Piece(NamedTuple):
    """The turns of a statement that define elements of the same shape."""

    statement: Statement
    frame: Frame
    places: np.ndarray  # [row, ...] in the flattened variable


class Choice(NamedTuple):
    """An index that is not a constant, to be checked once its range is known."""

    frame: Frame
    variable: str
    slots: np.ndarray  # [row]
    is_defined: np.ndarray  # [row, choice]


@dataclass
class Scope:
    file: str
    dialect: str | None
    data: dict[str, np.ndarray]
    is_data_block: bool
    graph: Graph = field(default_factory=Graph)
    arrays: dict[str, np.ndarray] = field(default_factory=dict)  # the slots of each variable
    unshaped: set[str] = field(default_factory=set)  # will be in `arrays`
    computed: dict[Statement, Value] = field(default_factory=dict)  # early, to learn its shape
    roots: dict[str, np.ndarray] = field(default_factory=dict)  # that each variable was given
    cuts: list[tuple[np.ndarray, np.ndarray]] = field(default_factory=list)
    truncated: list[tuple[Frame, np.ndarray]] = field(default_factory=list)  # arguments of trunc()
    choices: list[Choice] = field(default_factory=list)

    def frame(self, line: int) -> Frame:
        """Outside any loop."""
        return Frame(f"{self.file}, line {line}", {}, np.zeros(1, int))

    def name(self, variable: str, places: np.ndarray | int) -> str:
        return name_elements(variable, self.arrays[variable].shape, places)

    def piece(self, statement: Statement, frame: Frame, places: np.ndarray) -> Piece:
        """With a frame of its own, whose messages name the element."""
        # Not `self`: with the frames that it keeps, that would be a cycle, and outlive compiling.
        arrays, name = self.arrays, statement.target.name

        def label(turn: int) -> str:
            return name_elements(name, arrays[name].shape, places[turn])

        own = Frame(frame.place, frame.counters, np.arange(len(frame)), label)
        return Piece(statement, own, places)

    def slots_for(self, numbers: np.ndarray) -> np.ndarray:
        slots, is_given = np.full(numbers.shape, UNDEFINED, np.int32), ~np.isnan(numbers)
        slots[is_given] = self.graph.constant(numbers[is_given])
        return slots
