"""The state of chains: what has changed in them since they were built.

Chains built from the same seeds are alike anywhere, but for the addresses in them. So a state names
each object by its path from a chain, and is restored in place, which keeps those addresses valid.
"""

import hashlib
import operator
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

import numpy as np

from gamete.inference.resuming.encoding import Decoder, Encoder, UnsavableError, memory_of
from gamete.inference.resuming.walking import SCALARS, is_users, parts, refill

SHARED = -1  # the owner of what several chains reach

State = list[Any]
Made = TypeVar("Made")

_AS_BUILT = ["as built"]


class Later(Generic[Made]):
    """A part that a chain may build in mid-run. `build` may write addresses into `table`."""

    def __init__(self, build: Callable[[], Made], table: np.ndarray) -> None:
        self._build, self.table = build, table
        self.made: Made | None = None

    def make(self) -> None:
        if self.made is None:
            self.made = self._build()
            self.inventory = Inventory([self.made])


class _Node:
    __slots__ = (
        "digest",
        "is_touched",
        "is_users",
        "is_watched",
        "owner",
        "parent",
        "parts",
        "place",
        "value",
    )

    def __init__(self, value: Any, owner: int, parent: "_Node | None", place: int) -> None:
        self.value, self.owner, self.parent, self.place = value, owner, parent, place
        self.parts = [] if isinstance(value, Later) else parts(value)  # as built
        self.is_users: bool = bool(parent and parent.is_users) or is_users(value)
        self.is_watched, self.is_touched, self.digest = False, False, b""

    @property
    def path(self) -> list[int]:
        return [*(self.parent.path if self.parent else []), self.place]

    def has_changed(self) -> bool:
        """Once true, always: a state may be restored over an earlier one."""
        if self.is_touched:
            return True
        if isinstance(self.value, np.ndarray | np.random.Generator):
            self.is_touched = _digest(self.value) != self.digest
        elif isinstance(self.value, Later):
            self.is_touched = self.value.made is not None
        else:
            now = parts(self.value)
            self.is_touched = len(now) != len(self.parts) or any(
                map(operator.is_not, now, self.parts)
            )
        return self.is_touched


class Inventory:
    """Take it before the chains first run. What they share is constant, unless it is the user's."""

    def __init__(self, chains: Sequence[Any]) -> None:
        self._chains, self._nodes = list(chains), dict[int, _Node]()
        for number, chain in enumerate(chains):
            self._walk(chain, number)
        if any(self._nodes[id(chain)].owner == SHARED for chain in chains):
            raise TypeError("Chains must not refer to each other.")
        values = [node.value for node in self._nodes.values()]
        tables = {id(value.table) for value in values if isinstance(value, Later)}
        self._memories: set[int] = set()
        self._watched: dict[int, list[_Node]] = {owner: [] for owner in range(SHARED, len(chains))}
        for node in self._nodes.values():
            if (node.owner != SHARED or node.is_users) and id(node.value) not in tables:
                self._watch(node)

    def capture(self, owner: int) -> State:
        """Of one chain, or of SHARED. It refers to live arrays, so pack it before they change."""
        encode = Encoder(self._locate)
        changed = [node for node in self._watched[owner] if node.has_changed()]
        return [[node.path, _content(node, encode)] for node in changed]

    def restore(self, state: State) -> None:
        decode = Decoder(lambda path: self._find(path).value)
        for path, content in state:
            if not (node := self._find(path)).is_watched:
                raise ValueError("it changes what is constant")
            node.is_touched, value = True, node.value
            if isinstance(value, np.ndarray):
                if (content.shape, content.dtype) != (value.shape, value.dtype):
                    raise ValueError("an array has another shape")
                value[...] = content
            elif isinstance(value, np.random.Generator):
                value.bit_generator.state = decode(content)
            elif isinstance(value, Later):
                value.make()
                value.inventory.restore(content)
            else:
                own = enumerate(content)
                refill(value, [node.parts[k] if x == _AS_BUILT else decode(x) for k, x in own])

    def _walk(self, chain: Any, owner: int) -> None:
        waiting: list[tuple[Any, _Node | None, int]] = [(chain, None, owner)]
        for value, parent, place in waiting:
            if (node := self._nodes.get(id(value))) is None:
                node = self._nodes[id(value)] = _Node(value, owner, parent, place)
            elif node.owner in (owner, SHARED):
                continue
            else:
                node.owner = SHARED
            if not SCALARS.issuperset(map(type, node.parts)):
                waiting += [
                    (x, node, k) for k, x in enumerate(node.parts) if type(x) not in SCALARS
                ]

    def _watch(self, node: _Node) -> None:
        value = node.value
        if isinstance(value, tuple):
            return
        if isinstance(value, np.ndarray):
            if not (value.size and value.flags.writeable) or value.dtype.hasobject:
                return
            self._memories.add(id(memory_of(value)))
            # Beside other chains, a chain's own reals can be neither the data nor addresses.
            is_own = len(self._chains) > 1 and node.owner != SHARED
            node.is_touched = is_own and value.dtype.kind == "f"
        if isinstance(value, np.ndarray | np.random.Generator) and not node.is_touched:
            node.digest = _digest(value)
        node.is_watched = True
        self._watched[node.owner].append(node)

    def _locate(self, value: Any) -> list[int] | None:
        if node := self._nodes.get(id(value)):
            return node.path
        if isinstance(value, np.ndarray) and id(memory_of(value)) in self._memories:
            raise UnsavableError("a new view of an old array")
        return None

    def _find(self, path: list[int]) -> _Node:
        node = self._nodes[id(self._chains[path[0]])]
        for place in path[1:]:
            node = self._nodes[id(node.parts[place])]
        return node


def _content(node: _Node, encode: Encoder) -> Any:
    value, built = node.value, node.parts
    if isinstance(value, np.ndarray):
        return value
    if isinstance(value, np.random.Generator):
        return encode(value.bit_generator.state)
    if isinstance(value, Later):
        return value.inventory.capture(0)
    now = enumerate(parts(value))
    return [_AS_BUILT if k < len(built) and x is built[k] else encode(x) for k, x in now]


def _digest(value: np.ndarray | np.random.Generator) -> bytes:
    if isinstance(value, np.random.Generator):
        return repr(value.bit_generator.state).encode()
    return hashlib.sha256(value.ravel("K").view(np.uint8).data).digest()
