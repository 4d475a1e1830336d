"""The closed loop in compiled code, around any plant.

    r ──▶ compensator ──▶ hold ──▶ delay ──▶ limits ──▶ + ──▶ plant ──┐
               ▲                           disturbance ─╯             │
               ╰────────── sample ◀── + ◀── sensors ◀─────────────────╯
                               noise ─╯

The kernel writes u into the plant's constants and calls its rates by address, so it is compiled
only once. The signals come from the same compiled law. `wiring.py` fills in the constants.
"""

import math

import numpy as np

from simlab.controllers.noise import gaussian
from simlab.core.compiler.kernels import Pointer, call, callback, helper, kernel, pointer
from simlab.core.compiler.simd import keep_loops
from simlab.core.engine.commands import TICKS_PER_SECOND
from simlab.core.values.arrays import Array

# The constants begin with a header. Counts: of the phase, the inputs, the values that the
# compensator reads, its states, the knots of its schedule, and the whole samples of delay.
SIZE, INPUTS, READ, ORDER, KNOTS, LAG = range(6)
# LATE is the rest of the delay, in seconds. With REPEATS the demands come from outside.
PERIOD, LATE, SEED, REFERENCE, ONSET, REPEATS = range(6, 12)
# Indices in the state, or −1 for what it lacks.
BEGUN, CUT_OUT, EFFORT, DISTURBED, MEMORY, SAMPLES, READING, ESTIMATE, QUEUE, HELD = range(12, 22)
# Where the tables begin. PHASE has a turn and a centre for each variable, and LIMITS has low,
# high and the disturbance for each input. SENSORS has rows of [C D noise]. A row of SCHEDULE, one
# for each of TIMES to go, is x*, u* and the gains. The rows of UPDATE give z', and those of
# OBSERVER x̂. These two act on the vector at WORK, which is (z, what is read, r, disturbed, u − u*),
# and the gains on all of it but u. POINT is room for x* and u*, and DEMAND for the demands.
PHASE, LIMITS, SENSORS, TIMES, SCHEDULE, UPDATE, OBSERVER, WORK, POINT, DEMAND = range(22, 32)
# Under a plan, the state has the CELL under way. TIMES then count from its start, u* is constant on
# a cell, and x* is a parabola, which a row of BULGES lifts from the chord.
CELL, BULGES = range(32, 34)
RATES, PLANT, FIRST_INPUT, HEADER = range(34, 38)

SAME_TIME = 1e-9  # s


@helper
def _at(block: Pointer, p: Pointer, entry: int) -> Pointer:
    """The part of a state, or of the constants, that this entry of the header locates."""
    return pointer(block, int(p[entry]))


@helper
def plant_constants(p: Pointer) -> Pointer:
    return pointer(p, int(p[PLANT]))


@helper
def on_tick(t: float) -> float:
    """A time that is a tick but for rounding is that tick, which then shows what happens at it."""
    tick = np.rint(t * TICKS_PER_SECOND) / TICKS_PER_SECOND
    return tick if abs(t - tick) < SAME_TIME else t


@helper
def _disturbed(state: Pointer, p: Pointer) -> float:
    return state[int(p[DISTURBED])] if p[DISTURBED] >= 0 else 0.0


@helper
def _is_cut_out(state: Pointer, p: Pointer) -> bool:
    return p[CUT_OUT] >= 0 and state[int(p[CUT_OUT])] != 0


@helper
def _limited(demand: float, p: Pointer, index: int) -> float:
    limits = pointer(p, int(p[LIMITS]) + 3 * index)
    return min(max(demand, limits[0]), limits[1]) + 0.0


@helper
def _disturbance(state: Pointer, p: Pointer, index: int) -> float:
    return _disturbed(state, p) * p[int(p[LIMITS]) + 3 * index + 2]


@helper
def _knots(t: float, state: Pointer, p: Pointer) -> tuple[Pointer, Pointer, float]:
    """The rows of the schedule on either side of this moment, and the share of the second."""
    times, low, high, share = _at(p, p, TIMES), 0, int(p[KNOTS]) - 1, 0.0
    if p[CELL] >= 0:
        low = int(state[int(p[CELL])])
        high = min(low + 1, high)
        if high > low:
            share = (t - state[int(p[BEGUN])] - times[low]) / (times[high] - times[low])
    elif high:
        to_go = min(max(times[high] - (t - state[int(p[BEGUN])]), 0.0), times[high])
        if p[PERIOD] and to_go < SAME_TIME:  # this sample is the first of the next horizon
            to_go = times[high]
        while high - low > 1:
            middle = (low + high) // 2
            if times[middle] <= to_go:
                low = middle
            else:
                high = middle
        share = (to_go - times[low]) / (times[high] - times[low])
    rows, stride = _at(p, p, SCHEDULE), int(p[SIZE] + p[INPUTS] * (p[ORDER] + p[READ] + 3))
    return pointer(rows, low * stride), pointer(rows, high * stride), share


@helper
def _error(state: Pointer, p: Pointer, i: int) -> float:
    """One variable's distance from x*. An angle is taken within half a turn of its centre."""
    error, wrap = state[i] - p[int(p[POINT]) + i], pointer(p, int(p[PHASE]) + 2 * i)
    return error - wrap[0] * np.rint((error - wrap[1]) / wrap[0]) if wrap[0] else error


@helper
def _sense(state: Pointer, p: Pointer, y: Pointer) -> None:
    """What each sensor reads at a sample: as a distance in `y`, and whole in the state."""
    keep_loops()
    size, inputs, point = int(p[SIZE]), int(p[INPUTS]), _at(p, p, POINT)
    for k in range(int(p[READ])):
        row, rest = pointer(p, int(p[SENSORS]) + k * (size + inputs + 1)), 0.0
        noise = row[size + inputs]
        y[k] = noise * gaussian(p[SEED], state[int(p[SAMPLES])] - 1, k) if noise else 0.0
        for i in range(size + inputs):
            if not row[i]:
                continue
            rest += row[i] * point[i]
            if i < size:
                y[k] += row[i] * _error(state, p, i)
            else:
                held = 0.0 if _is_cut_out(state, p) else state[int(p[HELD]) + i - size]
                u = _limited(held, p, i - size) + _disturbance(state, p, i - size)
                y[k] += row[i] * (u - point[i])
        state[int(p[READING]) + k] = rest + y[k]


@helper
def _decide(t: float, state: Pointer, p: Pointer) -> None:
    """Run the compensator's law, which fills POINT, WORK and DEMAND."""
    keep_loops()
    size, inputs, order, read = int(p[SIZE]), int(p[INPUTS]), int(p[ORDER]), int(p[READ])
    point, work, demands = _at(p, p, POINT), _at(p, p, WORK), _at(p, p, DEMAND)
    before, after, share = _knots(t, state, p)
    for i in range(size + inputs):
        point[i] = before[i] + share * (after[i] - before[i])
    if p[CELL] >= 0:
        bulges = pointer(p, int(p[BULGES] + size * state[int(p[CELL])]))
        for i in range(size):
            point[i] += 4 * share * (1 - share) * bulges[i]
        for i in range(size, size + inputs):
            point[i] = before[i]
    for i in range(order):
        work[i] = state[int(p[MEMORY]) + i]
    if p[PERIOD]:
        _sense(state, p, pointer(work, order))
    else:
        for i in range(size):
            work[order + i] = _error(state, p, i)
    width = order + read + 2
    work[width - 2], work[width - 1] = p[REFERENCE], _disturbed(state, p)
    for index in range(inputs):
        total, first = point[size + index], size + inputs + index * width
        for i in range(width):
            low, high = before[first + i], after[first + i]
            total += (low + share * (high - low)) * work[i]
        demands[index] = 0.0 if _is_cut_out(state, p) else total
        work[width + index] = _limited(demands[index], p, index) - point[size + index]


@helper
def _multiply(p: Pointer, table: int, rows: int, out: Pointer) -> None:
    """One of the tables that act on WORK."""
    keep_loops()
    work, width = _at(p, p, WORK), int(p[ORDER] + p[READ] + 2 + p[INPUTS])
    for k in range(rows):
        row, total = pointer(p, int(p[table]) + k * width), 0.0
        for i in range(width):
            total += row[i] * work[i]
        out[k] = total


@helper
def _estimate(p: Pointer, out: Pointer) -> None:
    keep_loops()
    _multiply(p, np.int64(OBSERVER), int(p[SIZE]), out)
    for i in range(int(p[SIZE])):
        out[i] += p[int(p[POINT]) + i]


@helper
def _demands(t: float, state: Pointer, p: Pointer) -> Pointer:
    """The demands that reach the actuators now, before the limits."""
    keep_loops()
    demands = _at(p, p, DEMAND)
    if p[PERIOD]:
        for index in range(int(p[INPUTS])):
            demands[index] = 0.0 if _is_cut_out(state, p) else state[int(p[HELD]) + index]
    else:
        _decide(t, state, p)
    return demands


@helper
def excess(t: float, state: Pointer, p: Pointer) -> float:
    """How far the most demanded input is beyond its limits: a guard for saturation."""
    keep_loops()
    most, demands = -np.inf, _demands(t, state, p)
    for index in range(int(p[INPUTS])):
        limits = pointer(p, int(p[LIMITS]) + 3 * index)
        most = max(most, demands[index] - limits[1], limits[0] - demands[index])
    return most


@callback
def closed_loop(t: float, state: Pointer, p: Pointer, out: Pointer) -> None:
    keep_loops()
    effort, demands = 0.0, _demands(t, state, p)
    for index in range(int(p[INPUTS])):
        u = _limited(demands[index], p, index)
        p[int(p[FIRST_INPUT]) + index] = u + _disturbance(state, p, index)
        effort += u * u
    call(int(p[RATES]), t, state, plant_constants(p), out)
    if p[EFFORT] >= 0:
        out[int(p[EFFORT])] = effort
    if p[ORDER] and not p[PERIOD]:
        _multiply(p, np.int64(UPDATE), int(p[ORDER]), _at(out, p, MEMORY))


@helper
def _enter_cell(t: float, state: Pointer, p: Pointer) -> float:
    """Move on to the plan's cell for this moment, and return when it ends."""
    times, begun = _at(p, p, TIMES), state[int(p[BEGUN])]
    for cell in range(int(state[int(p[CELL])]) + 1, int(p[KNOTS])):
        if begun + times[cell] > t + SAME_TIME:
            return on_tick(begun + times[cell])
        state[int(p[CELL])] = cell
    return math.inf


@callback
def sampler(t: float, state: Pointer, p: Pointer, due: Pointer) -> None:
    """Begin the disturbance or a cell, take a sample and pass on a demand, as each falls due."""
    keep_loops()
    due[0] = math.inf
    if p[DISTURBED] >= 0:
        state[int(p[DISTURBED])] = t >= p[ONSET]
        due[0] = math.inf if t >= p[ONSET] else p[ONSET]
    if p[CELL] >= 0:
        due[0] = min(due[0], _enter_cell(t, state, p))
    if not p[PERIOD]:
        return
    number = np.rint(t / p[PERIOD])
    number -= on_tick(number * p[PERIOD]) > t
    inputs, lag, queue = int(p[INPUTS]), int(p[LAG]), _at(state, p, QUEUE)
    if state[int(p[SAMPLES])] != number + 1:
        state[int(p[SAMPLES])] = number + 1
        _decide(t, state, p)
        for i in range(lag * inputs - 1, -1, -1):
            queue[i + inputs] = queue[i]
        for index in range(0 if p[REPEATS] else inputs):
            queue[index] = p[int(p[DEMAND]) + index]
        if p[ESTIMATE] >= 0:
            _estimate(p, _at(state, p, ESTIMATE))
        _multiply(p, np.int64(UPDATE), int(p[ORDER]), _at(state, p, MEMORY))
    arrival = on_tick(number * p[PERIOD] + p[LATE])
    if t >= arrival:
        for index in range(inputs):
            state[int(p[HELD]) + index] = queue[lag * inputs + index]
    due[0] = min(due[0], on_tick((number + 1) * p[PERIOD]), arrival if t < arrival else math.inf)


@kernel("void(f8[::1], f8[::1], f8[:, ::1], f8[:, ::1])")
def tabulate(table: Array, times: Array, states: Array, values: Array) -> None:
    """The inputs at each time and then, if `values` has room, a continuous observer's estimate."""
    keep_loops()
    p, inputs = pointer(table, 0), int(table[INPUTS])
    for row in range(len(times)):
        demands = _demands(times[row], pointer(states, row * states.shape[1]), p)
        for index in range(inputs):
            values[row, index] = _limited(demands[index], p, index)
        if values.shape[1] > inputs:
            _estimate(p, pointer(values, row * values.shape[1] + inputs))


def prepare() -> None:
    for it in (closed_loop, sampler, tabulate):
        it.prepare()
