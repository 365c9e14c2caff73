"""Which method a graph gets. Costs come from formulas, so the choice is the same on any machine."""

import os
from typing import NamedTuple

from gamete.core.errors import InputError, choose
from gamete.ising.engine import Engine
from gamete.ising.graph import Graph
from gamete.ising.table.engine import TableEngine, table_bytes
from gamete.ising.tree.planning import WIDEST, TreePlan, plan_tree

IRLS, GRADIENT, TREE, PSEUDO = "irls", "gradient", "junction-tree", "pseudo-likelihood"
MOST_BYTES = 8_000_000_000

_QUICK_TABLE, _USUAL_TABLE, _LARGEST_TABLE = 20, 25, 28  # variables
_CELL_SECONDS = 2e-7  # over a whole fit
_LONGEST_TREE = 900.0  # seconds, unless an exact fit is asked for
_INSTEAD = "Use --method pseudo-likelihood, fewer --columns, or a sparse graph in --edges."


class Route(NamedTuple):
    method: str
    engine: Engine | None  # None for the pseudo-likelihood


def read_method(method: str) -> str:
    if str(method).strip().casefold() == "pseudo":
        return PSEUDO
    return choose("--method", method, ("auto", "exact", IRLS, TREE, GRADIENT, PSEUDO))


def choose_route(graph: Graph, method: str = "auto") -> Route:
    """An exact method that is out of reach is refused before it takes any memory."""
    size = graph.variables
    if method == PSEUDO:
        return Route(PSEUDO, None)
    if method in (IRLS, GRADIENT):
        return _table(graph, method)
    if method != TREE and size <= _QUICK_TABLE:
        return _table(graph, IRLS)
    plan = plan_tree(graph)
    if method == TREE:
        return _tree(plan)
    has_table = size <= (_USUAL_TABLE if method == "auto" else _LARGEST_TABLE)
    if has_table and (plan is None or plan.seconds > _CELL_SECONDS * 2**size):
        return _table(graph, IRLS)
    if method == "auto" and (not plan or plan.bytes > MOST_BYTES or plan.seconds > _LONGEST_TREE):
        return Route(PSEUDO, None)
    return _tree(plan)


def require_memory(needed: int, job: str, instead: str) -> None:
    room = MOST_BYTES
    if hasattr(os, "sysconf"):
        room = min(room, os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    if needed > room:
        raise InputError(
            f"{job} would take {needed / 1e9:,.1f} GB of memory; the limit is {room / 1e9:.1f} GB. "
            f"{instead}"
        )


def _table(graph: Graph, method: str) -> Route:
    job = f"An exact fit over all 2^{graph.variables} cells"
    if graph.variables > _LARGEST_TABLE:
        raise InputError(
            f"{job} would not fit in memory; the limit is {_LARGEST_TABLE} variables. {_INSTEAD}"
        )
    require_memory(table_bytes(graph), job, _INSTEAD)
    return Route(method, TableEngine(graph))


def _tree(plan: TreePlan | None) -> Route:
    if plan is None:
        raise InputError(
            "An exact fit would not fit in memory: the graph's junction tree is wider than "
            f"{WIDEST} variables. {_INSTEAD}"
        )
    require_memory(plan.bytes, f"An exact fit on a junction tree of width {plan.width}", _INSTEAD)
    from gamete.ising.tree.engine import TreeEngine

    return Route(TREE, TreeEngine(plan))
