"""The passes of `propagation.py` with no stored maps, which at a width of 20 outweigh the tables.

Variables are numbered in the order of summing out. In a clique's entries its own variable is the
highest bit, and its separator follows in that order. A row is a state of the separator. The terms
are a field for each variable, then a coupling for each edge. Lanes are fastest in every table.
"""

from typing import NamedTuple

import numpy as np

from gamete.core.jit import inner, kernel
from gamete.inference.doubles import bounded_exp, bounded_log

NONE = -1


class Cliques(NamedTuple):
    first_edge: np.ndarray  # [variable + 1]: its edges to later variables
    other: np.ndarray  # [edge]: the later end, ascending for each variable
    bit: np.ndarray  # [edge]: of the later end, in the rows of the earlier
    size: np.ndarray  # [variable]: of its separator
    separator: np.ndarray  # [variable, place]
    mask: np.ndarray  # [variable]: the bits that its separator has in its parent's entries
    child: np.ndarray  # [variable]: the first, or NONE
    sibling: np.ndarray  # [variable]: the next, or NONE
    first_row: np.ndarray  # [variable + 1]


@kernel
def connect(tree: Cliques) -> None:
    """From the edges, fill in the rest. Sizes and masks start at 0, and links at NONE."""
    for own in range(len(tree.size)):
        for edge in range(tree.first_edge[own], tree.first_edge[own + 1]):
            _admit(tree.separator, tree.size, own, tree.other[edge])
        size, members = tree.size[own], tree.separator[own]
        for place in range(size):
            for edge in range(tree.first_edge[own], tree.first_edge[own + 1]):
                if tree.other[edge] == members[place]:
                    tree.bit[edge] = size - 1 - place
            if place:
                _admit(tree.separator, tree.size, members[0], members[place])
        child = tree.child[own]
        while child != NONE:
            tree.mask[child], found = 1 << size, 1
            for place in range(size):
                if found < tree.size[child] and tree.separator[child, found] == members[place]:
                    tree.mask[child] |= 1 << (size - 1 - place)
                    found += 1
            child = tree.sibling[child]
        if size:
            tree.sibling[own], tree.child[members[0]] = tree.child[members[0]], own
        tree.first_row[own + 1] = tree.first_row[own] + (1 << size)


@inner
def _admit(separator: np.ndarray, size: np.ndarray, own: int, member: int) -> None:
    for place in range(size[own]):
        if separator[own, place] == member:
            return
        if separator[own, place] > member:
            separator[own, place], member = member, separator[own, place]
    separator[own, size[own]] = member
    size[own] += 1


@kernel
def collect(
    tree: Cliques,
    terms: np.ndarray,
    highest: bool,
    chances: np.ndarray,
    messages: np.ndarray,
    table: np.ndarray,
    index: np.ndarray,
) -> None:
    """For each row, the chance of a 1 and the log of the sum below; or the choice and the most."""
    for own in range(len(tree.size)):
        _assemble(tree, own, terms, messages, table, index)
        first, rows = tree.first_row[own], 1 << tree.size[own]
        ones, chance, message = table[rows:], chances[first:], messages[first:]
        if highest:
            for row in range(rows):
                chance[row], message[row] = ones[row] > table[row], max(ones[row], table[row])
            continue
        for row in range(rows):
            off, on = table[row], ones[row]
            odds = bounded_exp(-abs(on - off))
            chance[row] = (1.0 if on > off else odds) / (1 + odds)
            message[row] = (on if on > off else off) + bounded_log(1 + odds)


@kernel
def distribute(
    tree: Cliques,
    chances: np.ndarray,
    beliefs: np.ndarray,
    means: np.ndarray,
    table: np.ndarray,
    index: np.ndarray,
) -> None:
    """The chance of each row, and the mean of each term's statistic."""
    for own in range(len(tree.size) - 1, -1, -1):
        first, rows = tree.first_row[own], 1 << tree.size[own]
        ones, chance, belief = table[rows:], chances[first:], beliefs[first:]
        if rows == 1:
            belief[0] = 1.0
        for row in range(rows):
            table[row], ones[row] = belief[row] * (1 - chance[row]), belief[row] * chance[row]
        _disperse(tree, own, means, beliefs, table, index)


@kernel
def differentiate(
    tree: Cliques,
    chances: np.ndarray,
    beliefs: np.ndarray,
    terms: np.ndarray,
    slopes: np.ndarray,
    changes: np.ndarray,
    table: np.ndarray,
    index: np.ndarray,
) -> None:
    """Replace each lane of `terms`, a direction, by the change of the means along it.

    `slopes` are of the rows' log odds. `changes` are of the messages, then of the beliefs.
    """
    lanes = terms.shape[1]
    for own in range(len(tree.size)):
        _assemble(tree, own, terms, changes, table, index)
        first, rows = tree.first_row[own], 1 << tree.size[own]
        slope, change, ones = (
            slopes[first * lanes :],
            changes[first * lanes :],
            table[rows * lanes :],
        )
        _repeat(chances[first:], change, rows, lanes)
        for at in range(rows * lanes):
            slope[at] = ones[at] - table[at]
            change[at] = table[at] + change[at] * slope[at]
    for own in range(len(tree.size) - 1, -1, -1):
        first, rows = tree.first_row[own], 1 << tree.size[own]
        slope, change, ones = (
            slopes[first * lanes :],
            changes[first * lanes :],
            table[rows * lanes :],
        )
        _repeat(chances[first:], ones, rows, lanes)
        _repeat(beliefs[first:], table, rows, lanes)
        for at in range(rows * lanes):
            above = change[at] if rows > 1 else 0.0
            on = ones[at] * (above + table[at] * (1 - ones[at]) * slope[at])
            table[at], ones[at] = above - on, on
        _disperse(tree, own, terms, changes, table, index)


@kernel
def descend(tree: Cliques, chances: np.ndarray, uniforms: np.ndarray, draws: np.ndarray) -> None:
    """Both of the last are [variable, lane]."""
    for own in range(len(tree.size) - 1, -1, -1):
        for lane in range(draws.shape[1]):
            row = 0
            for place in range(tree.size[own]):
                row = 2 * row + draws[tree.separator[own, place], lane]
            draws[own, lane] = uniforms[own, lane] < chances[tree.first_row[own] + row]


@inner
def _repeat(of_rows: np.ndarray, out: np.ndarray, rows: int, lanes: int) -> None:
    if lanes == 1:
        for row in range(rows):
            out[row] = of_rows[row]
        return
    for row in range(rows):
        for lane in range(lanes):
            out[np.uint64(row * lanes + lane)] = of_rows[row]


@inner
def _map(mask: int, bits: int, index: np.ndarray) -> None:
    """From a clique's entries to the rows of its child."""
    index[0], stride = 0, 1
    for bit in range(bits):
        upper, step = index[1 << bit :], stride * (mask >> bit & 1)
        for entry in range(1 << bit):
            upper[entry] = index[entry] + step
        stride += step


@inner
def _assemble(
    tree: Cliques,
    own: int,
    terms: np.ndarray,
    messages: np.ndarray,
    table: np.ndarray,
    index: np.ndarray,
) -> None:
    """A clique's own terms plus its children's messages. Each bit doubles what is filled."""
    lanes, size = terms.shape[1], tree.size[own]
    ones, edge = table[lanes << size :], tree.first_edge[own + 1] - 1
    for at in range(lanes << size):
        table[at] = 0.0
    for lane in range(lanes):
        ones[lane] = terms[own, lane]
    for bit in range(size):
        upper = ones[lanes << bit :]
        if edge >= tree.first_edge[own] and tree.bit[edge] == bit:
            _repeat_lanes(terms[len(tree.size) + edge], upper, lanes << bit)
            edge -= 1
            for at in range(lanes << bit):
                upper[at] += ones[at]
        else:
            for at in range(lanes << bit):
                upper[at] = ones[at]
    child = tree.child[own]
    while child != NONE:
        _map(tree.mask[child], size + 1, index)
        message = messages[tree.first_row[child] * lanes :]
        if lanes == 1:
            for entry in range(2 << size):
                table[entry] += message[index[entry]]
        else:
            for entry in range(2 << size):
                to, source = table[entry * lanes :], message[index[entry] * lanes :]
                for lane in range(lanes):
                    to[lane] += source[lane]
        child = tree.sibling[child]


@inner
def _repeat_lanes(of_lanes: np.ndarray, out: np.ndarray, length: int) -> None:
    filled = len(of_lanes)
    for lane in range(filled):
        out[lane] = of_lanes[lane]
    while filled < length:
        upper = out[filled:]
        for at in range(filled):
            upper[at] = out[at]
        filled *= 2


@inner
def _disperse(
    tree: Cliques,
    own: int,
    terms: np.ndarray,
    beliefs: np.ndarray,
    table: np.ndarray,
    index: np.ndarray,
) -> None:
    """The transpose of `_assemble`: sum a clique onto its children's rows and its own terms."""
    lanes, size, child = terms.shape[1], tree.size[own], tree.child[own]
    while child != NONE:
        _map(tree.mask[child], size + 1, index)
        belief = beliefs[tree.first_row[child] * lanes :]
        for at in range(lanes << tree.size[child]):
            belief[at] = 0.0
        if lanes == 1:
            for entry in range(2 << size):
                belief[index[entry]] += table[entry]
        else:
            for entry in range(2 << size):
                to, source = belief[index[entry] * lanes :], table[entry * lanes :]
                for lane in range(lanes):
                    to[lane] += source[lane]
        child = tree.sibling[child]
    ones, edge = table[lanes << size :], tree.first_edge[own]
    for bit in range(size - 1, -1, -1):
        upper = ones[lanes << bit :]
        for at in range(lanes << bit):
            ones[at] += upper[at]
        if edge < tree.first_edge[own + 1] and tree.bit[edge] == bit:
            _sum_rows(upper, lanes << bit, terms[len(tree.size) + edge])
            edge += 1
    for lane in range(lanes):
        terms[own, lane] = ones[lane]


@inner
def _sum_rows(values: np.ndarray, length: int, of_lanes: np.ndarray) -> None:
    while length > len(of_lanes):
        length //= 2
        upper = values[length:]
        for at in range(length):
            values[at] += upper[at]
    for lane in range(length):
        of_lanes[lane] = values[lane]
