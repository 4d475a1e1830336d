"""The two plants in compiled code: the cart between its buffers, and any ẋ = Ax + Bu."""

import math
from dataclasses import replace
from functools import cache

import numpy as np

from simlab.controllers.feedback import excess, plant_constants
from simlab.core.compiler.kernels import Callback, Pointer, call, callback, helper, pointer
from simlab.core.mechanics.dynamics import Dynamics
from simlab.core.mechanics.layout import Layout
from simlab.core.values.arrays import Array
from simlab.models.balance.program import program, refresh
from simlab.models.balance.shapes import Cells


@cache
def balance_layout(phase: int) -> Layout:
    """`push` acts on `body`: 0 is the cart, and 1 the first bob. The others hold a `Cause`."""
    return Layout(phase, ("effort",), ("begun", "body", "push", "trouble", "trouble_time", "fault"))


_TAIL = balance_layout(0)  # counted from the end of the phase
_BODY, _PUSH, _FAULT = _TAIL.body, _TAIL.push, _TAIL.fault
LOST, AT_END, AT_LIMIT, _GUARD_COUNT = range(4)
# The constants: this header, the inputs, and then [A B] or those of the cart's own rates.
_SIZE, _INPUTS, _EDGE, _BUFFER, _CART, FIRST_INPUT = range(6)

_BUFFER_DAMPING = 0.6  # s/m
_FARTHEST = 1e12  # a linear plant is slowed to a halt out here, so that it never overflows


def cart(rates: Callback, constants: Array, size: int, edge: float, buffer: float) -> Dynamics:
    """`edge` is half the track. Beyond it is a buffer of this stiffness."""
    forces = np.zeros(1 + size // 2)  # the input, and then the whole force on each body
    whole = np.concatenate([(size, 1, edge, buffer, rates.address), forces, constants])
    return Dynamics(cart_rates, whole, balance_layout(size).moving)


def linear(A: Cells, B: Cells, edge: float) -> Dynamics:
    """`edge` is the size that counts as running away."""
    size, inputs = len(B), len(B[0])
    matrices = program([it for a, b in zip(A, B, strict=True) for it in (*a, *b)])
    whole = np.concatenate([(size, inputs, edge, 0, 0), np.zeros(inputs), matrices])
    return Dynamics(linear_rates, whole, balance_layout(size).moving)


def guarded(loop: Dynamics) -> Dynamics:
    """The guards watch the feedback too, so they read the constants of the whole loop."""
    return replace(loop, guards=guards, guard_count=_GUARD_COUNT, own_constants=0)


@callback
def cart_rates(t: float, state: Pointer, p: Pointer, out: Pointer) -> None:
    size, forces = int(p[_SIZE]), pointer(p, FIRST_INPUT + 1)
    for body in range(size // 2):
        forces[body] = state[size + _PUSH] if body == state[size + _BODY] else 0.0
    x, v = state[0], state[1]
    side, depth = math.copysign(1.0, x), max(abs(x) - p[_EDGE], 0.0)
    buffer = side * p[_BUFFER] * depth * max(1 + _BUFFER_DAMPING * side * v, 0.0)
    forces[0] += p[FIRST_INPUT] - buffer
    call(int(p[_CART]), t, state, forces, out)


@helper
def _largest(state: Pointer, size: int) -> float:
    largest = 0.0
    for i in range(size):
        largest = max(largest, abs(state[i]))
    return largest


@callback
def linear_rates(t: float, state: Pointer, p: Pointer, out: Pointer) -> None:
    size, inputs, u = int(p[_SIZE]), int(p[_INPUTS]), pointer(p, FIRST_INPUT)
    refresh(t, pointer(u, inputs), size * (size + inputs))
    brake = 1 / (1 + (_largest(state, size) / _FARTHEST) ** 8.0)
    for i in range(size):
        row = pointer(u, inputs + i * (size + inputs))
        total = row[size] * state[size + _PUSH]
        for j in range(size):
            total += row[j] * state[j]
        for j in range(inputs):
            total += row[size + j] * u[j]
        out[i] = brake * total


@callback
def guards(t: float, state: Pointer, loop: Pointer, out: Pointer) -> None:
    p = plant_constants(loop)
    size = int(p[_SIZE])
    out[LOST], out[AT_END], out[AT_LIMIT] = -1.0, -1.0, excess(t, state, loop)
    if p[_CART]:
        out[AT_END] = abs(state[0]) - p[_EDGE]
        for i in range(2, 0 if state[size + _FAULT] else size, 2):
            out[LOST] = max(out[LOST], -math.cos(state[i]))
    else:
        out[LOST] = _largest(state, size) - p[_EDGE]
