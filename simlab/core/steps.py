"""One step of each method. Every step leaves a polynomial that gives the state within it.

`clock` is the integrator's scalar memory. `work` holds the state at the step's end, a trial state
and the stages. Only the first `n` entries of a state move.
"""

import math
from typing import Any

from simlab.core.arrays import Array
from simlab.core.kernels import call, helper, pointer

# Entries of `clock`. The polynomial's variable is (t − BEGIN)·SCALE. STEP is 0 after a restart.
BEGIN, END, SCALE, STEP, HORIZON, TOLERANCE, CROSSED, STEPS = range(8)
CLOCK_SIZE = 8
# Rows of `work`.
STATE, TRIAL, STAGES = range(3)

SMALLEST_STEP = 1e-14  # relative to the time, or to 1 s


@helper
def evaluate(polynomial: Any, s: float, out: Any) -> None:
    """Horner's rule, for every moving variable."""
    degree, n = polynomial.shape[0] - 1, polynomial.shape[1]
    for i in range(n):
        out[i] = polynomial[degree, i]
    for k in range(degree - 1, -1, -1):
        for i in range(n):
            out[i] = out[i] * s + polynomial[k, i]


@helper
def taylor_step(series: int, constants: Array, clock: Array, work: Array, poly: Array) -> bool:
    """Sum the system's own Taylor series, over the step of Jorba and Zou. False if it fails."""
    t, order, n = clock[END], poly.shape[0] - 1, poly.shape[1]
    call(series, t, pointer(work, 0), pointer(constants, 0), pointer(poly, 0))
    last, before, total = 0.0, 0.0, 0.0
    for i in range(n):
        last = max(last, abs(poly[order, i]))
        before = max(before, abs(poly[order - 1, i]))
        total += poly[order, i]
    if not math.isfinite(total):
        return False
    # The tolerance is absolute, so that an angle of many turns is as exact as a small one.
    tolerance = clock[TOLERANCE]
    h = min((tolerance / last) ** (1 / order), (tolerance / before) ** (1 / (order - 1)), 1.0)
    if h < SMALLEST_STEP * max(1.0, abs(t)):
        return False
    end = min(t + h, clock[HORIZON])
    evaluate(poly, end - t, pointer(work, 0))
    clock[BEGIN], clock[END], clock[SCALE] = t, end, 1.0
    return True


@helper
def _stage(
    rates: int, constants: Array, tableau: Array, work: Array, n: int, s: int, t: float, h: float
) -> None:
    for i in range(n):
        total = 0.0
        for j in range(s):
            total += tableau[s, j] * work[STAGES + j, i]
        work[TRIAL, i] = work[STATE, i] + h * total
    width, when = work.shape[1], t + h * tableau[tableau.shape[1], s]
    out = pointer(work, (STAGES + s) * width)
    call(rates, when, pointer(work, TRIAL * width), pointer(constants, 0), out)


@helper
def _first_step(work: Array, n: int) -> float:
    """A cautious guess; the controller grows it up to tenfold a step."""
    fastest = 1.0
    for i in range(n):
        fastest = max(fastest, abs(work[STAGES, i]) / (1 + abs(work[STATE, i])))
    return max(0.01 / fastest, 1e-6)


@helper
def _error(tableau: Array, work: Array, n: int, last: int, h: float, tolerance: float) -> float:
    """The error in units of the tolerance. DOP853 blends two estimates; RK45's second is zero."""
    row = tableau.shape[1] + 1
    high, low = 0.0, 0.0
    for i in range(n):
        first, second = 0.0, 0.0
        for j in range(last + 1):
            first += tableau[row, j] * work[STAGES + j, i]
            second += tableau[row + 1, j] * work[STAGES + j, i]
        scale = tolerance * (1 + max(abs(work[STATE, i]), abs(work[TRIAL, i])))
        high += (first / scale) ** 2
        low += (second / scale) ** 2
    return h * high / math.sqrt((high + 0.01 * low) * n) if high != 0 else 0.0


@helper
def runge_kutta_step(
    rates: int,
    constants: Array,
    tableau: Array,
    clock: Array,
    work: Array,
    poly: Array,
    wanted: float,
) -> bool:
    """One accepted step, with its polynomial if it reaches the time `wanted`. False if it fails."""
    t, n, stages = clock[END], poly.shape[1], tableau.shape[1]
    last, exponent = (12, -1 / 8) if stages == 16 else (6, -1 / 5)
    if clock[STEP] == 0:
        call(rates, t, pointer(work, 0), pointer(constants, 0), pointer(work[STAGES], 0))
        clock[STEP] = _first_step(work, n)
    growth = 10.0
    while True:
        if not clock[STEP] >= SMALLEST_STEP * max(1.0, abs(t)):
            return False
        end = min(t + clock[STEP], clock[HORIZON])
        h = end - t
        for s in range(1, last + 1):
            _stage(rates, constants, tableau, work, n, s, t, h)
        error = _error(tableau, work, n, last, h, clock[TOLERANCE])
        if error <= 1:
            break
        clock[STEP] = h * (max(0.2, 0.9 * error**exponent) if math.isfinite(error) else 0.2)
        growth = 1.0
    clock[STEP] = min(h * min(growth, 0.9 * error**exponent), 1.0)
    clock[BEGIN], clock[END], clock[SCALE] = t, end, 1 / h

    for i in range(n):
        poly[0, i] = work[TRIAL, i]  # kept here while the dense stages use TRIAL
    if wanted <= end:
        for s in range(last + 1, stages):
            _stage(rates, constants, tableau, work, n, s, t, h)
        for k in range(1, poly.shape[0]):
            for i in range(n):
                total = 0.0
                for j in range(stages):
                    total += tableau[stages + 2 + k, j] * work[STAGES + j, i]
                poly[k, i] = h * total
    for i in range(n):
        poly[0, i], work[STATE, i] = work[STATE, i], poly[0, i]
        work[STAGES, i] = work[STAGES + last, i]
    return True
