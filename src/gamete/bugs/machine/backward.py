"""Runs a tape backwards, for the derivatives of the sum of its terms."""

import math  # noqa: I001 (which would give each code a line)

import numpy as np

from gamete.bugs.machine.codes import (
    ACTIVE, ADD, ADDRESS, CODE, COPY, DIVIDE, DOT, EXP, ILOGIT, INVERSE, LOG, LOG_DETERMINANT,
    LOG_GAMMA, LOG_PHI, LOG_SUM_EXP, LOGIT_BINOMIAL, MULTIPLY, NORMAL, PICK, POWER, REPEATS,
    ROWS, SOFTPLUS, SPECIAL, SQRT, START, STRIDE, SUBTRACT, SUM, TIMES, WHERE, WIDTH,
)  # fmt: skip
from gamete.bugs.machine.forward import factorise_operand, picked
from gamete.bugs.machine.scalars import digamma, exponentiate, ilogit_of, log_phi_slopes, special
from gamete.bugs.machine.tape import CHUNK, Tape
from gamete.core.jit import inner, kernel

_STEP = 1e-5


@kernel
def run_backward(tape: Tape) -> float:
    """After a forward run. What has no effect, such as a branch not taken, passes on no NaN."""
    v, g, code, places = tape.values, tape.slopes, tape.code, tape.places
    cleared, terms = tape.cleared, tape.terms
    for k in range(len(cleared)):
        for slot in range(cleared[k, 0], cleared[k, 1]):
            g[np.uint64(slot)] = 0.0
    for i in range(len(terms)):
        g[terms[i]] += 1.0
    for k in range(len(code) - 1, -1, -1):
        kind, n, active = code[k, CODE], code[k, ROWS], code[k, ACTIVE]
        o, a, b = (
            places[code[k, START] :],
            places[code[k, START + 3] :],
            places[code[k, START + 6] :],
        )
        if kind in (ADD, SUBTRACT, COPY):
            if active & 1:
                _pass_on(g, o, a, n, 1.0, active & REPEATS)
            if active & 2:
                _pass_on(g, o, b, n, -1.0 if kind == SUBTRACT else 1.0, active & 2 * REPEATS)
        elif kind in (MULTIPLY, TIMES):
            if active & 1:
                _pass_on_times(g, v, o, a, b, n, active & REPEATS)
            if active & 2:
                _pass_on_times(g, v, o, b, a, n, active & 2 * REPEATS)
        elif kind == NORMAL:
            c, d = places[code[k, START + 9] :], places[code[k, START + 12] :]
            for i in range(n if active & 1 else 0):
                g[a[i]] -= _scaled(g[o[i]], v[c[i]] * (v[a[i]] - v[b[i]]))
            if active & 2:
                slot, total = b[0], 0.0
                for i in range(n):
                    if not active & 2 * REPEATS or b[i] != slot:
                        g[slot], slot, total = g[slot] + total, b[i], 0.0
                    total += _scaled(g[o[i]], v[c[i]] * (v[a[i]] - v[b[i]]))
                g[slot] += total
            if active & 4:
                slot, total = c[0], 0.0
                for i in range(n):
                    if not active & 4 * REPEATS or c[i] != slot:
                        g[slot], slot, total = g[slot] + total, c[i], 0.0
                    total -= _scaled(g[o[i]], 0.5 * (v[a[i]] - v[b[i]]) ** 2)
                g[slot] += total
            if active & 8:
                _pass_on(g, o, d, n, 1.0, active & 8 * REPEATS)
        elif kind == EXP:
            for i in range(n):
                g[a[i]] += _scaled(g[o[i]], v[o[i]])
        elif kind == LOG:
            for i in range(n):
                g[a[i]] += _scaled(g[o[i]], 1 / v[a[i]])
        elif kind == DIVIDE:
            for i in range(n):
                slope = _scaled(g[o[i]], 1 / v[b[i]])
                g[a[i]] += slope
                g[b[i]] -= _scaled(slope, v[o[i]])
        elif kind in (SOFTPLUS, LOGIT_BINOMIAL, LOG_PHI):
            _transcend(tape, k)
        elif kind == LOG_SUM_EXP:
            _log_sum_exp(tape, k)
        elif kind < SUM:
            _others(tape, k)
        elif kind <= PICK:
            _reduce(tape, k)
        elif kind in (LOG_DETERMINANT, INVERSE):
            _matrices(tape, k)
    return 0.0


@inner
def _scaled(slope: float, factor: float) -> float:
    return slope * factor if slope != 0 else 0.0


@inner
def _pass_on(
    g: np.ndarray, o: np.ndarray, a: np.ndarray, n: int, sign: float, repeats: int
) -> None:
    """A run of one slot is summed in a register: through memory, each addition awaits the last."""
    if not repeats:
        for i in range(n):
            g[a[i]] += sign * g[o[i]]
        return
    slot, total = a[0], 0.0
    for i in range(n):
        if a[i] != slot:
            g[slot], slot, total = g[slot] + sign * total, a[i], 0.0
        total += g[o[i]]
    g[slot] += sign * total


@inner
def _pass_on_times(
    g: np.ndarray, v: np.ndarray, o: np.ndarray, a: np.ndarray, b: np.ndarray, n: int, repeats: int
) -> None:
    if not repeats:
        for i in range(n):
            g[a[i]] += _scaled(g[o[i]], v[b[i]])
        return
    slot, total = a[0], 0.0
    for i in range(n):
        if a[i] != slot:
            g[slot], slot, total = g[slot] + total, a[i], 0.0
        total += _scaled(g[o[i]], v[b[i]])
    g[slot] += total


@inner
def _transcend(tape: Tape, k: int) -> None:
    v, g, row, places = tape.values, tape.slopes, tape.code[k], tape.places
    kind, x, spare, y = row[CODE], tape.buffers[0], tape.buffers[1], tape.buffers[2]
    for first in range(0, row[ROWS], CHUNK):
        n, o = min(CHUNK, row[ROWS] - first), places[row[START] + first :]
        source = places[row[START + (9 if kind == LOGIT_BINOMIAL else 3)] + first :]
        for i in range(n):
            x[i] = v[source[i]]
        if kind == LOG_PHI:
            for i in range(n):
                spare[i] = v[o[i]]
            log_phi_slopes(x, spare, y, n)
        else:
            ilogit_of(x, spare, y, n)
        if kind != LOGIT_BINOMIAL:
            for i in range(n):
                g[source[i]] += _scaled(g[o[i]], y[i])
            continue
        a, b = places[row[START + 3] + first :], places[row[START + 6] + first :]
        for i in range(n):
            g[source[i]] += _scaled(g[o[i]], v[a[i]] - v[b[i]] * y[i])
        for i in range(n if row[ACTIVE] & 3 else 0):
            g[a[i]] += g[o[i]] * x[i]
            g[b[i]] -= g[o[i]] * (max(x[i], 0.0) + math.log1p(math.exp(-abs(x[i]))))


@inner
def _log_sum_exp(tape: Tape, k: int) -> None:
    v, g, row, places = tape.values, tape.slopes, tape.code[k], tape.places
    x, y, stride = tape.buffers[0], tape.buffers[1], row[STRIDE + 3]
    for first in range(0, row[ROWS], CHUNK):
        n, o = min(CHUNK, row[ROWS] - first), places[row[START] + first :]
        for j in range(row[WIDTH + 3]):
            a = places[row[START + 3] + first * stride + j :]
            for i in range(n):
                x[i] = v[a[np.uint64(i * stride)]] - v[o[i]]
            exponentiate(x, y, n)
            for i in range(n):
                g[a[np.uint64(i * stride)]] += g[o[i]] * y[i] if y[i] > 0 else 0.0


@inner
def _others(tape: Tape, k: int) -> None:
    v, g, row, places = tape.values, tape.slopes, tape.code[k], tape.places
    kind, o, a, b = (
        row[CODE],
        places[row[START] :],
        places[row[START + 3] :],
        places[row[START + 6] :],
    )
    c, d = places[row[START + 9] :], places[row[START + 12] :]
    for i in range(row[ROWS]):
        slope, x, y, result = g[o[i]], v[a[i]], v[b[i]], v[o[i]]
        if slope == 0:
            continue
        if kind == WHERE:
            g[b[i] if x != 0 else c[i]] += slope
        elif kind == ILOGIT:
            g[a[i]] += slope * result * (1 - result)
        elif kind == SQRT:
            g[a[i]] += slope * 0.5 / result
        elif kind == LOG_GAMMA:
            g[a[i]] += slope * digamma(x)
        elif kind == POWER:
            g[a[i]] += slope * y * (result / x if x != 0 else _scaled(y, x ** (y - 1)))
            if row[ACTIVE] & 2 and x > 0:
                g[b[i]] += slope * result * math.log(x)
        elif kind == SPECIAL:
            for j in range(4):
                if row[ACTIVE] >> j & 1:
                    slot = places[row[START + 3 + 3 * j] + i]
                    g[slot] += slope * _difference(row[ADDRESS], j, v[slot], x, y, v[c[i]], v[d[i]])


@inner
def _difference(address: int, j: int, at: float, a: float, b: float, c: float, d: float) -> float:
    """The step stays inside (0, 1) or (0, infinity), where many of these functions end."""
    step = _STEP * (min(at, 1 - at) if 0 < at < 1 else abs(at) if at != 0 else 1.0)
    da, db = step if j == 0 else 0.0, step if j == 1 else 0.0
    dc, dd = step if j == 2 else 0.0, step if j == 3 else 0.0
    above = special(address, a + da, b + db, c + dc, d + dd)
    slope = (above - special(address, a - da, b - db, c - dc, d - dd)) / (2 * step)
    return slope if math.isfinite(slope) else 0.0


@inner
def _reduce(tape: Tape, k: int) -> None:
    v, g, row, places = tape.values, tape.slopes, tape.code[k], tape.places
    kind, width = row[CODE], row[WIDTH]
    for i in range(row[ROWS]):
        o = places[row[START] + i * width :]
        a = places[row[START + 3] + i * row[STRIDE + 3] :]
        b, slope = places[row[START + 6] + i * row[STRIDE + 6] :], g[o[0]]
        if kind == PICK:
            first = picked(v[a[0]], width, row[WIDTH + 6])
            for j in range(width if first >= 0 else 0):
                g[b[first + j]] += g[o[j]]
        elif slope != 0:
            for j in range(row[WIDTH + 3] if row[ACTIVE] & 1 else 0):
                g[a[j]] += slope * v[b[j]] if kind == DOT else slope
            for j in range(row[WIDTH + 3] if row[ACTIVE] & 2 else 0):
                g[b[j]] += slope * v[a[j]]


@inner
def _matrices(tape: Tape, k: int) -> None:
    g, row, product, inverse = tape.slopes, tape.code[k], tape.squares[0], tape.squares[1]
    size = int(math.sqrt(row[WIDTH + 3] + 0.5))
    for i in range(row[ROWS]):
        o = tape.places[row[START] + i * row[WIDTH] :]
        a = tape.places[row[START + 3] + i * row[STRIDE + 3] :]
        if not factorise_operand(tape, k, i, size, row[CODE] >= 0):
            continue
        for r in range(size):
            for c in range(size):
                if row[CODE] == LOG_DETERMINANT:
                    g[a[r * size + c]] += g[o[0]] * inverse[r, c]
                    continue
                product[r, c] = 0.0
                for j in range(size):
                    product[r, c] += g[o[r * size + j]] * inverse[j, c]
        for r in range(size if row[CODE] == INVERSE else 0):
            for j in range(size):
                for c in range(size):
                    g[a[r * size + c]] -= inverse[r, j] * product[j, c]
