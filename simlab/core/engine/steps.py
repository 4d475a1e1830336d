"""One step of each explicit method. Every step leaves a polynomial that gives the state within it.

`clock` is the integrator's scalar memory. `work` holds the state at the step's end, a trial state
and the stages. Only the first `n` entries of a state move. Sums run over lanes of variables, so
`work` and the polynomial must come from `simd.zeros`.
"""

import math

import numpy as np

from simlab.core.compiler.kernels import Pointer, call, helper, pointer
from simlab.core.compiler.simd import (
    FUSED,
    WIDTH,
    Real,
    keep_loops,
    load,
    put_before,
)
from simlab.core.compiler.taylor import JUDGED_ORDERS, LONGEST_STEP, step_length

# Entries of `clock`. The polynomial's variable is (t − BEGIN)·SCALE. STEP is 0 after a restart.
# The step under way may end at LIMIT: HORIZON, DUE, or CAP after its start. CAP doubles each step.
BEGIN, END, SCALE, STEP, HORIZON, LIMIT, CAP, TOLERANCE, CROSSED, STEPS = range(10)
RATES, MOVING, ROW, OWN = range(10, 14)  # an address, two sizes, and `Dynamics.own_constants`
WATCHED, LEVEL, WRAPS = range(14, 17)  # the `Plane`, if WATCHED is not −1
# The implicit step's address while it is in use, its last length, and the reviews of stiffness.
IMPLICIT, PREVIOUS, FAILED, REVIEW, WAIT, STABLE = range(17, 23)
# The sampler's address, where its constants begin, and the time at which it is next called.
SAMPLER, SAMPLER_CONSTANTS, DUE = range(23, 26)
FIRST_CAP, REPORTED, CLOCK_SIZE = range(26, 29)  # `Dynamics.first_step` and `.reported_guards`
IMPLICIT_DEGREE = 5
# Rows of `work`.
STATE, TRIAL, STAGES = range(3)

SMALLEST_STEP = 1e-14  # relative to the time, or to 1 s


@helper(**FUSED)
def evaluate(polynomial: Pointer, degree: int, n: int, s: float, out: Pointer) -> None:
    """Horner's rule in s², for every moving variable. Neither half waits for the other."""
    keep_loops()
    for i in range(0, n, WIDTH):
        even, odd = 0.0, load(polynomial, degree * n + i) if degree % 2 else 0.0
        for k in range(degree // 2 * 2, 0, -2):
            even = even * (s * s) + load(polynomial, k * n + i)
            odd = odd * (s * s) + load(polynomial, (k - 1) * n + i)
        put_before(out, i, n, load(polynomial, i) + s * (odd + s * even))


@helper
def taylor_step(
    series: int,
    constants: Pointer,
    clock: Pointer,
    state: Pointer,
    poly: Pointer,
    order: int,
    n: int,
) -> bool:
    """Sum the system's own Taylor series, as far as its last terms allow. False if it fails."""
    keep_loops()
    t = clock[END]
    call(series, t, state, constants, poly)
    judged = order - order // 2 if clock[BEGIN] == t else JUDGED_ORDERS  # a start is often special
    h, total = step_length(poly, n, n, order, judged, clock[TOLERANCE])
    if not math.isfinite(total) or h < SMALLEST_STEP * max(1.0, abs(t)):
        return False
    end = min(t + h, clock[LIMIT])
    evaluate(poly, order, n, end - t, state)
    clock[BEGIN], clock[END], clock[SCALE] = t, end, 1.0
    return True


@helper(**FUSED)
def _blend(weights: Pointer, count: int, stages: Pointer, width: int, i: int) -> Real:
    """A weighted sum of the first `count` stages, for the lanes of variables from `i` on."""
    keep_loops()
    total = 0.0
    for j in range(count):
        total += weights[j] * load(stages, j * width + i)
    return total


@helper(fastmath={"contract"})
def _take_stages(
    rates: int,
    constants: Pointer,
    tableau: Pointer,
    stages: int,
    work: Pointer,
    width: int,
    n: int,
    first: int,
    end: int,
    t: float,
    h: float,
) -> None:
    keep_loops()
    trial, slopes = pointer(work, TRIAL * width), pointer(work, STAGES * width)
    for s in range(first, end):
        for i in range(0, n, WIDTH):
            slope = _blend(pointer(tableau, s * stages), s, slopes, width, i)
            put_before(trial, i, n, load(work, i) + h * slope)
        when = t + h * tableau[stages * stages + s]
        call(rates, when, trial, constants, pointer(slopes, s * width))


@helper(fastmath={"contract"})
def runge_kutta_step(
    rates: int,
    constants: Pointer,
    clock: Pointer,
    tableau: Pointer,
    stages: int,
    state: Pointer,
    width: int,
    poly: Pointer,
    degree: int,
    n: int,
    wanted: float,
) -> bool:
    """One accepted step, with its polynomial if it reaches the time `wanted`. False if it fails."""
    keep_loops()
    t, trial, slopes = clock[END], pointer(state, TRIAL * width), pointer(state, STAGES * width)
    used, exponent = (13, -1 / 8) if stages == 16 else (7, -1 / 5)
    method = (rates, constants, tableau, stages, state, width, n)
    if clock[STEP] == 0:
        call(rates, t, state, constants, slopes)
        clock[STEP] = _first_step(state, slopes, n)
    growth = 10.0
    while True:
        if not clock[STEP] >= SMALLEST_STEP * max(1.0, abs(t)):
            return False
        end = min(t + clock[STEP], clock[LIMIT])
        h = end - t
        _take_stages(*method, np.int64(1), used, t, h)
        estimates = pointer(tableau, (stages + 1) * stages)
        error = h * _error(estimates, stages, used, state, width, n, poly) / clock[TOLERANCE]
        factor = 0.9 * error**exponent
        if error <= 1:
            break
        clock[STEP] = h * (factor if factor > 0.2 else 0.2)
        growth = 1.0
    clock[STEP] = min(h * min(growth, factor), LONGEST_STEP)
    clock[BEGIN], clock[END], clock[SCALE] = t, end, 1 / h

    for i in range(n):
        poly[i] = trial[i]  # kept here while the dense stages use TRIAL
    if wanted <= end:
        _take_stages(*method, used, stages, t, h)
        for k in range(1, degree + 1):
            weights = pointer(tableau, (stages + 2 + k) * stages)
            for i in range(0, n, WIDTH):
                put_before(
                    pointer(poly, k * n), i, n, h * _blend(weights, stages, slopes, width, i)
                )
    for i in range(n):
        poly[i], state[i] = state[i], poly[i]
        slopes[i] = slopes[(used - 1) * width + i]
    return True


@helper
def _first_step(state: Pointer, slope: Pointer, n: int) -> float:
    """A cautious guess; the controller grows it up to tenfold a step."""
    keep_loops()
    fastest = 1.0
    for i in range(n):
        fastest = max(fastest, abs(slope[i]) / (1 + abs(state[i])))
    return max(0.01 / fastest, 1e-6)


@helper
def _error(
    weights: Pointer, stages: int, used: int, state: Pointer, width: int, n: int, spare: Pointer
) -> float:
    """The error for each second of the step. DOP853 blends two estimates; RK45's second is zero."""
    keep_loops()
    trial, slopes = pointer(state, TRIAL * width), pointer(state, STAGES * width)
    for i in range(0, n, WIDTH):
        scale = 1.0 + max(abs(load(state, i)), abs(load(trial, i)))
        for row in range(2):
            estimate = _blend(pointer(weights, row * stages), used, slopes, width, i)
            put_before(pointer(spare, row * n), i, n, estimate / scale)
    high, low = 0.0, 0.0
    for i in range(n):
        high, low = high + spare[i] * spare[i], low + spare[n + i] * spare[n + i]
    return high / math.sqrt((high + 0.01 * low) * n) if high != 0 else 0.0
