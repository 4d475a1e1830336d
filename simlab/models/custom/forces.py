"""What acts on a model from outside its file: a hand on a point, and feedback on the inputs.

Each wraps the rates of any model, which it calls by their address, so it is compiled only once.
"""

import math
from dataclasses import replace

import numpy as np

from simlab.core.compiler.kernels import Callback, Pointer, call, callback, helper, pointer
from simlab.core.engine.integrator import Dynamics
from simlab.core.values.arrays import Array

# The state: q₁, q̇₁, q₂, q̇₂, …, then these. Those from REFERENCE on are held. POINT counts from 1.
HEAT, WORK, REFERENCE, POINT, GRIP, HAND_X, HAND_Y, PUSH, TAIL = range(9)

_HAND_RATE = 30.0  # 1/s: the point follows the hand like a critically damped spring
_STEADYING = 5.0  # 1/s: the drag on every coordinate meanwhile
_SOFTNESS = 0.01  # how far the hand gives up on a direction in which the point can hardly move

# The constants of each wrapper begin with one of these headers.
_RATES, _FRAME, _COUNT, _INNER, _SCRATCH, _HAND_HEADER = range(6)
_PHASE, _INPUTS, _FIRST_INPUT, _TABLE, _FEEDBACK_HEADER = range(1, 6)


def with_hand(inner: Dynamics, frame: Callback, constants: Array, frame_size: int) -> Dynamics:
    """`frame` writes the mass matrix and then, for each point, x, y, ∂x/∂q and ∂y/∂q."""
    n, start = (inner.moving - REFERENCE) // 2, _HAND_HEADER + len(constants)
    header = (inner.rates.address, frame.address, n, start, start + len(inner.constants))
    whole = np.concatenate([header, constants, inner.constants, np.zeros(2 * n + frame_size)])
    return replace(inner, rates=handled, constants=whole)


@helper
def _dot(a: Pointer, b: Pointer, n: int, stride: int) -> float:
    total = 0.0
    for i in range(n):
        total += a[i] * b[i * stride]
    return total


@helper
def _solve_two(matrix: Pointer, a: Pointer, b: Pointer, n: int) -> None:
    """Gauss-Jordan, which spoils `matrix` and turns two right-hand sides into their answers."""
    for k in range(n):
        for i in range(n):
            share = matrix[i * n + k] / matrix[k * n + k] if i != k else 0.0
            a[i], b[i] = a[i] - share * a[k], b[i] - share * b[k]
            for j in range(n):
                matrix[i * n + j] -= share * matrix[k * n + j]
    for k in range(n):
        a[k], b[k] = a[k] / matrix[k * n + k], b[k] / matrix[k * n + k]


@callback
def handled(t: float, state: Pointer, p: Pointer, out: Pointer) -> None:
    """Add the force that gives a point the acceleration that the hand wants, whatever its mass."""
    n = int(p[_COUNT])
    tail, rates = pointer(state, 2 * n), pointer(state, 1)
    give_x = pointer(p, int(p[_SCRATCH]))  # M⁻¹·(∂x/∂q)ᵀ: how q̈ answers to a force along x
    give_y, mass = pointer(give_x, n), pointer(give_x, 2 * n)
    call(int(p[_RATES]), t, state, pointer(p, int(p[_INNER])), out)
    call(int(p[_FRAME]), t, state, pointer(p, _HAND_HEADER), mass)
    place = pointer(mass, n * n + (int(tail[POINT]) - 1) * (2 + 2 * n))
    jx, jy = pointer(place, 2), pointer(place, 2 + n)

    drag = _STEADYING * tail[GRIP]
    for i in range(n):
        give_x[i], give_y[i] = jx[i], jy[i]
        out[2 * i + 1] -= drag * rates[2 * i]
        out[2 * n + WORK] -= drag * rates[2 * i] * _dot(pointer(mass, i * n), rates, n, 2)
    _solve_two(mass, give_x, give_y, n)

    vx, vy, free = _dot(jx, rates, n, 2), _dot(jy, rates, n, 2), pointer(out, 1)
    ax = _HAND_RATE * (_HAND_RATE * (tail[HAND_X] - place[0]) - 2 * vx) - _dot(jx, free, n, 2)
    ay = _HAND_RATE * (_HAND_RATE * (tail[HAND_Y] - place[1]) - 2 * vy) - _dot(jy, free, n, 2)
    ax, ay = tail[GRIP] * ax + tail[PUSH], tail[GRIP] * ay

    xx, xy, yy = _dot(jx, give_x, n, 1), _dot(jx, give_y, n, 1), _dot(jy, give_y, n, 1)
    soft = _SOFTNESS * (xx + yy) + 1e-100
    xx, yy = xx + soft, yy + soft
    determinant = xx * yy - xy * xy
    fx, fy = (yy * ax - xy * ay) / determinant, (xx * ay - xy * ax) / determinant
    for i in range(n):
        out[2 * i + 1] += give_x[i] * fx + give_y[i] * fy
    out[2 * n + WORK] += fx * vx + fy * vy


def with_feedback(inner: Dynamics, rest: Array, turning: Array, rows: Array) -> Dynamics:
    """`rest` is the phase to hold. Each input has a row: its value there, its limits, its gains."""
    table = _FEEDBACK_HEADER + len(inner.constants)
    header = (inner.rates.address, len(rest), len(rows), table - len(rows), table)
    whole = np.concatenate([header, inner.constants, rest, turning, rows.ravel()])
    return replace(inner, rates=fed_back, constants=whole)


@callback
def fed_back(t: float, state: Pointer, p: Pointer, out: Pointer) -> None:
    size, rest = int(p[_PHASE]), pointer(p, int(p[_TABLE]))
    for i in range(int(p[_INPUTS])):
        row = pointer(rest, 2 * size + i * (3 + size))
        value = row[0]
        for j in range(size):
            error = state[j] - rest[j]
            error -= rest[size + j] * math.tau * np.rint(error / math.tau)
            value -= row[3 + j] * error
        p[int(p[_FIRST_INPUT]) + i] = min(max(value, row[1]), row[2])
    call(int(p[_RATES]), t, state, pointer(p, _FEEDBACK_HEADER), out)
