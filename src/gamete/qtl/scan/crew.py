"""Cutting a scan into tasks: many traits go one to a task, and a few are cut finer."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from gamete.inference.cluster import Memo, Pool, in_order
from gamete.inference.progress import StatusLine
from gamete.qtl.failures import Failure, attempt
from gamete.qtl.scan.engine import Engine
from gamete.qtl.scan.linear import Maxima
from gamete.qtl.scan.permutations import Null

Value = TypeVar("Value")
Permuter = Callable[..., tuple[Maxima, list[np.ndarray]]]
"Gives the maxima's function and the strata."

_AHEAD = 8  # tasks for each thread, which are uneven in length and have small results
_TRAITS_A_THREAD, _ENOUGH_TRAITS = 4, 24


@dataclass(frozen=True, eq=False)
class Crew:
    """Runs functions of the engine on a pool, or without one in this thread."""

    engine: Engine
    status: StatusLine
    pool: Pool | None = None
    shared: Any = None  # the pool's handle of the engine
    has_room: bool = False  # for each thread to hold a trait's own copy of the genotypes

    def memo(self) -> Any:
        return self.pool.share(Memo()) if self.pool else Memo()

    def map(
        self, function: Callable[..., Value], tasks: Iterable[tuple[Any, ...]]
    ) -> Iterator[Value]:
        """`function(engine, *task)` for each task."""
        if self.pool:
            return in_order(self.pool, function, ((self.shared, *task) for task in tasks), _AHEAD)
        return (function(self.engine, *task) for task in tasks)

    def attempt(self, function: Callable[..., Value], *args: Any) -> Value | Failure:
        """`function(crew, *args)`. The failure of the only trait is an error."""
        if len(self.engine.phenotypes.names) == 1:
            return function(self, *args)
        return attempt(function, self, *args)

    def each_trait(
        self, function: Callable[..., Value], traits: Sequence[int]
    ) -> Iterator[tuple[int, Value | Failure]]:
        """Each trait with `function(crew, trait)`."""
        found: Iterator[Value | Failure]
        enough = min(_TRAITS_A_THREAD * self.pool.width, _ENOUGH_TRAITS) if self.pool else 0
        if self.has_room and len(traits) >= enough:
            found = self.map(_attempt_alone, ((function, trait) for trait in traits))
        else:
            found = (self.attempt(function, trait) for trait in traits)
        for done, each in enumerate(zip(traits, found, strict=True), 1):
            self.status.show(f"{done:,} of {len(traits):,} traits")
            yield each

    def permute(self, permuter: Permuter, args: tuple[Any, ...], share: float, block: int) -> Null:
        """The null of `permuter(engine, *args)`, in a region that is `share` of the genome."""
        count, memo, found = self.engine.permutations.count_for(share), self.memo(), []
        blocks = ((memo, permuter, args, count, start, block) for start in range(0, count, block))
        for maxima in self.map(_permute_block, blocks):
            found.append(maxima)
            self.status.show(f"{min(len(found) * block, count):,} of {count:,} permutations")
        return Null(np.sort(np.concatenate(found), axis=0), share)


def _attempt_alone(engine: Engine, function: Callable[..., Value], trait: int) -> Value | Failure:
    return Crew(engine, StatusLine("")).attempt(function, trait)


def _permute_block(
    engine: Engine,
    memo: Memo,
    permuter: Permuter,
    args: tuple[Any, ...],
    count: int,
    start: int,
    block: int,
) -> np.ndarray:
    maxima, strata = memo.get(permuter, engine, *args)
    return maxima(engine.permutations.orders(strata, count, start, block))
