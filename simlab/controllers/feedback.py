"""The closed loop: u = u* − K(t)·(x − x*), cut off at each input's limits, around any plant.

The kernel writes u into the plant's constants and calls its rates by address, so it is compiled
only once. The signals come from the same compiled law.
"""

import numpy as np

from simlab.core.compiler.kernels import Pointer, call, callback, helper, kernel, pointer
from simlab.core.mechanics.description import Equilibrium
from simlab.core.mechanics.dynamics import Dynamics
from simlab.core.mechanics.layout import Layout
from simlab.core.mechanics.signals import Rows
from simlab.core.values.arrays import Array

# The constants: this header; x* and the turns; u*, low and high for each input; the times to go;
# a gain for each of those; and the plant's own. An entry that the state lacks has the index −1.
_SIZE, _INPUTS, _KNOTS, _BEGUN, _CUT_OUT, _EFFORT, _RATES, _PLANT, _FIRST_INPUT, _HEADER = range(10)
_REST, _LOW, _HIGH, _ROW = range(4)
_CONSTANT = np.zeros(1)


class Feedback:
    """K is linear between the `gains` at rising `times_to_go`. One gain is a constant.

    `turns` is 2π for each angle of the phase. Where the layout has them, the horizon under way
    began at `begun`, and `effort` gets ∫|u|² dt. While the entry `cut_out` is not 0, u is.
    """

    def __init__(
        self,
        layout: Layout,
        goal: Equilibrium,
        turns: Array,
        limits: list[tuple[float, float]],
        gains: Array,
        times_to_go: Array = _CONSTANT,
        cut_out: int = -1,
    ) -> None:
        knots, self._inputs, size = gains.shape
        header = np.zeros(_HEADER)
        header[[_SIZE, _INPUTS, _KNOTS, _CUT_OUT]] = size, self._inputs, knots, cut_out
        header[[_BEGUN, _EFFORT]] = getattr(layout, "begun", -1), getattr(layout, "effort", -1)
        rows = np.column_stack([goal.inputs, limits]).ravel()
        self._table = np.concatenate([header, goal.phase, turns, rows, times_to_go, gains.ravel()])

    def around(self, plant: Dynamics, first_input: int = 0) -> Dynamics:
        """`plant` reads its inputs from its constants, from `first_input` on."""
        header, start = self._table.copy(), len(self._table)
        header[[_RATES, _PLANT, _FIRST_INPUT]] = plant.rates.address, start, start + first_input
        return plant.wrapped(closed_loop, header)

    def input_values(self, rows: Rows) -> Array:
        values = np.empty((len(rows.t), self._inputs))
        tabulate(self._table, np.array(rows.t, float), np.array(rows.states, order="C"), values)
        return values


@helper
def plant_constants(p: Pointer) -> Pointer:
    return pointer(p, int(p[_PLANT]))


@helper
def _row(p: Pointer, index: int) -> Pointer:
    return pointer(p, _HEADER + 2 * int(p[_SIZE]) + _ROW * index)


@helper
def _demand(t: float, state: Pointer, p: Pointer, index: int) -> float:
    """One input as the feedback asks for it, before the limit."""
    if p[_CUT_OUT] >= 0 and state[int(p[_CUT_OUT])]:
        return 0.0
    size, knots, times = int(p[_SIZE]), int(p[_KNOTS]), _row(p, int(p[_INPUTS]))
    low, high, share = 0, knots - 1, 0.0
    if high:
        to_go = min(max(times[high] - (t - state[int(p[_BEGUN])]), 0.0), times[high])
        while high - low > 1:
            middle = (low + high) // 2
            if times[middle] <= to_go:
                low = middle
            else:
                high = middle
        share = (to_go - times[low]) / (times[high] - times[low])
    goal, turns = pointer(p, _HEADER), pointer(p, _HEADER + size)
    gains, stride = pointer(times, knots + index * size), size * int(p[_INPUTS])
    total = _row(p, index)[_REST]
    for i in range(size):
        error = state[i] - goal[i]
        if turns[i]:
            error -= turns[i] * np.rint(error / turns[i])
        before, after = gains[low * stride + i], gains[high * stride + i]
        total -= (before + share * (after - before)) * error
    return total


@helper
def _applied(t: float, state: Pointer, p: Pointer, index: int) -> float:
    row = _row(p, index)
    return min(max(_demand(t, state, p, index), row[_LOW]), row[_HIGH]) + 0.0


@helper
def excess(t: float, state: Pointer, p: Pointer) -> float:
    """How far the most demanded input is beyond its limits: a guard for saturation."""
    most = -np.inf
    for index in range(int(p[_INPUTS])):
        demand, row = _demand(t, state, p, index), _row(p, index)
        most = max(most, demand - row[_HIGH], row[_LOW] - demand)
    return most


@callback
def closed_loop(t: float, state: Pointer, p: Pointer, out: Pointer) -> None:
    effort = 0.0
    for index in range(int(p[_INPUTS])):
        p[int(p[_FIRST_INPUT]) + index] = u = _applied(t, state, p, index)
        effort += u * u
    call(int(p[_RATES]), t, state, plant_constants(p), out)
    if p[_EFFORT] >= 0:
        out[int(p[_EFFORT])] = effort


@kernel("void(f8[::1], f8[::1], f8[:, ::1], f8[:, ::1])")
def tabulate(table: Array, times: Array, states: Array, values: Array) -> None:
    for row in range(len(times)):
        state = pointer(states, row * states.shape[1])
        for index in range(values.shape[1]):
            values[row, index] = _applied(times[row], state, pointer(table, 0), index)


def prepare() -> None:
    closed_loop.prepare()
    tabulate.prepare()
