"""Which method a graph gets. Costs come from formulas, so the choice is the same on any machine."""

import os
from typing import NamedTuple

import numpy as np

from gamete.core.errors import InputError, choose
from gamete.ising.engine import Engine
from gamete.ising.gap_costs import table_gap_seconds, tree_gap_seconds
from gamete.ising.graph import Graph
from gamete.ising.patterns import Patterns
from gamete.ising.table.engine import TableEngine, table_bytes
from gamete.ising.tree.planning import WIDEST, TreePlan, plan_tree

IRLS, GRADIENT, TREE, PSEUDO = "irls", "gradient", "junction-tree", "pseudo-likelihood"
MOST_BYTES = 8_000_000_000

_QUICK_TABLE, _USUAL_TABLE, _LARGEST_TABLE = 20, 25, 28  # variables
_CELL_SECONDS = 2e-7  # over a whole fit
_LONGEST_TREE = 900.0  # seconds, unless an exact fit is asked for
_QUICK_GAPS, _LONGEST_GAPS, _ENDLESS_GAPS = 5.0, 180.0, 86_400.0  # seconds for missing values
_INSTEAD = "Use --method pseudo-likelihood, fewer --columns, or a sparse graph in --edges."


class Route(NamedTuple):
    method: str
    engine: Engine | None  # None for the pseudo-likelihood
    notes: tuple[str, ...] = ()


def read_method(method: str) -> str:
    if str(method).strip().casefold() == "pseudo":
        return PSEUDO
    return choose("--method", method, ("auto", "exact", IRLS, TREE, GRADIENT, PSEUDO))


def choose_route(graph: Graph, method: str = "auto", patterns: Patterns | None = None) -> Route:
    """An exact method that is out of reach is refused before it takes any memory or time."""
    size = graph.variables
    if method == PSEUDO:
        return Route(PSEUDO, None)
    gaps = np.empty((0, size), np.int8) if patterns is None else patterns.gaps.rows
    if method in (IRLS, GRADIENT):
        return _table(graph, method, gaps)
    has_table = method != TREE and size <= (_USUAL_TABLE if method == "auto" else _LARGEST_TABLE)
    table_gaps = table_gap_seconds(gaps) if has_table else np.inf
    if size <= _QUICK_TABLE and table_gaps < _QUICK_GAPS:
        return _table(graph, IRLS, gaps)
    plan = plan_tree(graph)
    tree_gaps = tree_gap_seconds(plan, gaps) if plan else np.inf
    by_table = has_table and (
        plan is None or plan.seconds + tree_gaps > _CELL_SECONDS * 2**size + table_gaps
    )
    if method == "auto":
        if not by_table and (not plan or plan.bytes > MOST_BYTES or plan.seconds > _LONGEST_TREE):
            return Route(PSEUDO, None)
        if (seconds := table_gaps if by_table else tree_gaps) > _LONGEST_GAPS:
            offer = " --method exact would wait for that." * (seconds <= _ENDLESS_GAPS)
            return Route(PSEUDO, None, (f"{_describe_wait(seconds)} in an exact fit.{offer}",))
    return _table(graph, IRLS, gaps) if by_table else _tree(plan, tree_gaps)


def require_memory(needed: int, job: str, instead: str) -> None:
    room = MOST_BYTES
    if hasattr(os, "sysconf"):
        room = min(room, os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    if needed > room:
        raise InputError(
            f"{job} would take {needed / 1e9:,.1f} GB of memory; the limit is {room / 1e9:.1f} GB. "
            f"{instead}"
        )


def _describe_wait(seconds: float) -> str:
    size, unit = (60, "minutes") if seconds < 7200 else (3600, "hours")
    return f"Summing out the missing values would take some {seconds / size:,.0f} {unit}"


def _require_time(seconds: float) -> None:
    if seconds > _ENDLESS_GAPS:
        raise InputError(
            f"{_describe_wait(seconds)}. Use --method pseudo-likelihood, or leave out the rows and "
            "variables with the most gaps."
        )


def _table(graph: Graph, method: str, gaps: np.ndarray) -> Route:
    job = f"An exact fit over all 2^{graph.variables} cells"
    if graph.variables > _LARGEST_TABLE:
        raise InputError(
            f"{job} would not fit in memory; the limit is {_LARGEST_TABLE} variables. {_INSTEAD}"
        )
    require_memory(table_bytes(graph), job, _INSTEAD)
    _require_time(table_gap_seconds(gaps))
    return Route(method, TableEngine(graph))


def _tree(plan: TreePlan | None, gap_seconds: float) -> Route:
    if plan is None:
        raise InputError(
            f"An exact fit would not fit in memory. --method irls takes up to {_LARGEST_TABLE} "
            f"variables, and this graph's junction tree is wider than {WIDEST}. {_INSTEAD}"
        )
    require_memory(plan.bytes, f"An exact fit on a junction tree of width {plan.width}", _INSTEAD)
    _require_time(gap_seconds)
    from gamete.ising.tree.engine import TreeEngine

    return Route(TREE, TreeEngine(plan))
