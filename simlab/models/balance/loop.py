"""The closed loop in compiled code: a bounded feedback around a cart or a linear plant."""

import math

import numpy as np

from simlab.core.compiler.kernels import Callback, Pointer, call, callback, helper, pointer
from simlab.core.engine.integrator import Dynamics
from simlab.core.values.arrays import Array

# What follows the plant's own variables in a state. All but EFFORT, which is ∫|u|² dt, are held.
# The horizon under way began at BEGUN. PUSH acts on BODY: 0 is the cart, and 1 the first bob.
EFFORT, BEGUN, BODY, PUSH, TROUBLE, TROUBLE_TIME, FAULT, TAIL = range(8)

# The guards.
LOST, AT_END, AT_LIMIT, _GUARD_COUNT = range(4)

# The constants: this header, the plant's own, the times to go, and a gain for each of those.
_SIZE, _INPUTS, _LIMIT, _GOAL, _EDGE, _BUFFER, _CART, _KNOTS, _KNOTS_AT, _HEADER = range(10)

_BUFFER_DAMPING = 0.6  # s/m
_FARTHEST = 1e12  # a linear plant is slowed to a halt out here, so that it never overflows


def closed_loop(
    times_to_go: Array,
    gains: Array,
    limit: float,
    plant: Array,
    goal: float,
    edge: float,
    cart: Callback | None = None,
    buffer: float = 0.0,
) -> Dynamics:
    """`plant` is [A B], or the constants of `cart`, which begin with room for a force per body.

    `goal` is where the first variable should be. `edge` is half the track, with a buffer of
    stiffness `buffer` beyond it; for a linear plant it is the size that counts as running away.
    """
    knots, inputs, size = gains.shape
    address = cart.address if cart else 0
    header = [size, inputs, limit, goal, edge, buffer, address, knots, _HEADER + plant.size]
    constants = np.concatenate([header, plant.ravel(), times_to_go, gains.ravel()])
    return Dynamics(rates, constants, size + 1, guards=guards, guard_count=_GUARD_COUNT)


@helper
def _demand(t: float, state: Pointer, p: Pointer, row: int) -> float:
    """One input as the feedback asks for it, before the limit."""
    size, knots, times = int(p[_SIZE]), int(p[_KNOTS]), pointer(p, int(p[_KNOTS_AT]))
    if p[_CART] and state[size + FAULT]:  # the motor cuts out after a fall
        return 0.0
    to_go, low, high = times[knots - 1] - (t - state[size + BEGUN]), 0, knots - 1
    while high - low > 1:
        middle = (low + high) // 2
        if times[middle] <= to_go:
            low = middle
        else:
            high = middle
    share = (to_go - times[low]) / (times[high] - times[low]) if high else 0.0
    gains, stride, total = pointer(times, knots + row * size), size * int(p[_INPUTS]), 0.0
    for i in range(size):
        error = state[i]
        if i == 0:
            error -= p[_GOAL]
        elif p[_CART] and i % 2 == 0:
            error -= math.tau * np.rint(error / math.tau)
        before, after = gains[low * stride + i], gains[high * stride + i]
        total -= (before + share * (after - before)) * error
    return total


@helper
def _largest(state: Pointer, size: int) -> float:
    largest = 0.0
    for i in range(size):
        largest = max(largest, abs(state[i]))
    return largest


@callback
def rates(t: float, state: Pointer, p: Pointer, out: Pointer) -> None:
    size, inputs, plant = int(p[_SIZE]), int(p[_INPUTS]), pointer(p, _HEADER)
    if p[_CART]:
        u = min(max(_demand(t, state, p, np.int64(0)), -p[_LIMIT]), p[_LIMIT])
        for body in range(size // 2):
            plant[body] = state[size + PUSH] if body == state[size + BODY] else 0.0
        side, depth = math.copysign(1.0, state[0]), max(abs(state[0]) - p[_EDGE], 0.0)
        plant[0] += u - side * p[_BUFFER] * depth * max(1 + _BUFFER_DAMPING * side * state[1], 0.0)
        call(int(p[_CART]), t, state, plant, out)
        out[size + EFFORT] = u * u
        return
    width, brake = size + inputs, 1 / (1 + (_largest(state, size) / _FARTHEST) ** 8.0)
    for i in range(size):
        out[i] = brake * plant[i * width + size] * state[size + PUSH]
        for j in range(size):
            out[i] += brake * plant[i * width + j] * state[j]
    out[size + EFFORT] = 0.0
    for row in range(inputs):
        u = min(max(_demand(t, state, p, row), -p[_LIMIT]), p[_LIMIT])
        out[size + EFFORT] += u * u
        for i in range(size):
            out[i] += brake * plant[i * width + size + row] * u


@callback
def guards(t: float, state: Pointer, p: Pointer, out: Pointer) -> None:
    size = int(p[_SIZE])
    out[LOST], out[AT_END], out[AT_LIMIT] = -1.0, -1.0, -p[_LIMIT]
    if p[_CART]:
        out[AT_END] = abs(state[0]) - p[_EDGE]
        for i in range(2, 0 if state[size + FAULT] else size, 2):
            out[LOST] = max(out[LOST], -math.cos(state[i]))
    else:
        out[LOST] = _largest(state, size) - p[_EDGE]
    for row in range(int(p[_INPUTS])):
        out[AT_LIMIT] = max(out[AT_LIMIT], abs(_demand(t, state, p, row)) - p[_LIMIT])
