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
from simlab.models.balance.varying import sharp_distances, tree_of


@cache
def balance_layout(phase: int) -> Layout:
    """`push` acts on `body`: 0 is the cart, and 1 the first bob. The others hold a `Cause`."""
    return Layout(phase, ("effort",), ("begun", "body", "push", "trouble", "trouble_time", "fault"))


LOST, AT_END, AT_LIMIT, _GUARD_COUNT = range(4)
# The constants: this header, the inputs, and then those of the cart's own rates, or else a
# program for [A B] and one for the sharp distances. `_BODY`, `_PUSH` and `_FAULT` hold indices.
_SIZE, _INPUTS, _EDGE, _BODY, _PUSH, _FAULT, _BUFFER, _CART, _SHARP, _DISTANCES = range(10)
FIRST_INPUT = 10
_X, _V = Layout.position_of(0), Layout.rate_of(0)  # of the cart

_BUFFER_DAMPING = 0.6  # s/m
_FARTHEST = 1e12  # a linear plant is slowed to a halt out here, so that it never overflows


def _header(layout: Layout, inputs: int, edge: float) -> Array:
    header = np.zeros(FIRST_INPUT + inputs)
    header[[_SIZE, _INPUTS, _EDGE]] = layout.phase_size, inputs, edge
    header[[_BODY, _PUSH, _FAULT]] = layout.body, layout.push, layout.fault
    return header


def cart(layout: Layout, rates: Callback, constants: Array, edge: float, buffer: float) -> Dynamics:
    """`edge` is half the track. Beyond it is a buffer of this stiffness."""
    header, size = _header(layout, 1, edge), layout.phase_size
    header[[_BUFFER, _CART]] = buffer, rates.address
    forces = np.zeros(size // 2)  # the whole force on each body
    whole = np.concatenate([header, forces, constants])
    return Dynamics(cart_rates, whole, balance_layout(size).moving)


def linear(layout: Layout, A: Cells, B: Cells, edge: float) -> Dynamics:
    """`edge` is the size that counts as running away."""
    cells = (it for a, b in zip(A, B, strict=True) for it in (*a, *b))
    matrices = program([tree_of(it) if isinstance(it, str) else it for it in cells])
    header, distances = _header(layout, len(B[0]), edge), sharp_distances(A + B)
    header[[_SHARP, _DISTANCES]] = len(header) + len(matrices), len(distances)
    whole = np.concatenate([header, matrices, program(distances)])
    plain = Dynamics(linear_rates, whole, balance_layout(len(A)).moving)
    return replace(plain, sharp=sharp, sharp_count=len(distances)) if distances else plain


def unguarded(loop: Dynamics) -> Dynamics:
    """The guards watch the feedback too, so every callback reads the whole loop's constants."""
    return replace(loop, own_constants=0)


def guarded(loop: Dynamics) -> Dynamics:
    return replace(unguarded(loop), guards=guards, guard_count=_GUARD_COUNT)


@callback
def cart_rates(t: float, state: Pointer, p: Pointer, out: Pointer) -> None:
    size, forces = int(p[_SIZE]), pointer(p, FIRST_INPUT + 1)
    for body in range(size // 2):
        forces[body] = state[int(p[_PUSH])] if body == state[int(p[_BODY])] else 0.0
    x, v = state[_X], state[_V]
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
        total = row[size] * state[int(p[_PUSH])]
        for j in range(size):
            total += row[j] * state[j]
        for j in range(inputs):
            total += row[size + j] * u[j]
        out[i] = brake * total


@callback
def sharp(t: float, state: Pointer, loop: Pointer, out: Pointer) -> None:
    p = plant_constants(loop)
    distances, count = pointer(p, int(p[_SHARP])), int(p[_DISTANCES])
    refresh(t, distances, count)
    for i in range(count):
        out[i] = distances[i]


@callback
def guards(t: float, state: Pointer, loop: Pointer, out: Pointer) -> None:
    p = plant_constants(loop)
    size = int(p[_SIZE])
    out[LOST], out[AT_END], out[AT_LIMIT] = -1.0, -1.0, excess(t, state, loop)
    if p[_CART]:
        out[AT_END] = abs(state[_X]) - p[_EDGE]
        for i in range(2, 0 if state[int(p[_FAULT])] else size, 2):
            out[LOST] = max(out[LOST], -math.cos(state[i]))
    else:
        out[LOST] = _largest(state, size) - p[_EDGE]
