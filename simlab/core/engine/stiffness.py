"""When the implicit method takes over, and when it hands back.

An explicit step cannot be much longer than the time 1/ρ of the system's fastest mode, even after
that mode has died away. Steps that stay at that limit mark a stiff motion. Reviews fall on counts
of steps since the last restart, so that a replay makes the same choices.
"""

import math

from simlab.core.compiler.kernels import Pointer, call, helper, pointer
from simlab.core.compiler.simd import keep_loops
from simlab.core.engine.steps import (
    BEGIN,
    END,
    IMPLICIT,
    MOVING,
    RATES,
    REVIEW,
    ROW,
    STABLE,
    STAGES,
    STEPS,
    TRIAL,
    WAIT,
)

MOST_IMPLICIT = 130  # moving variables: the implicit step's cost grows as their cube
FIRST_WAIT, _LONGEST_WAIT, IMPLICIT_WAIT = 40, 2560, 12  # steps between two reviews
NEAR_LIMIT = {"RK45": 2.3, "DOP853": 4.2, "Taylor": 6.0}  # h·ρ: 70 % of the limit of stability
_CRAWL = 1e-5  # s: in steps this short, it may be rounding in a stiff force that holds them back
_PAIRS_OF_ITERATIONS = 3  # a coordinate and its rate take turns in growing


@helper
def implicit_cost(n: int) -> int:
    """Of one implicit step, in explicit ones."""
    return 4 + n * n // 40


@helper
def _fastest_rate(clock: Pointer, state: Pointer, constants: Pointer) -> float:
    """ρ, by power iteration on differences of the rates."""
    keep_loops()
    rates, n, width, t = int(clock[RATES]), int(clock[MOVING]), int(clock[ROW]), clock[END]
    trial, slope = pointer(state, TRIAL * width), pointer(state, (STAGES + 1) * width)
    direction, growth, size = pointer(slope, width), 1.0, 1.0
    call(rates, t, state, constants, slope)
    for i in range(n):
        direction[i] = 1 - 0.37 * (i % 5)
    for _ in range(2 * _PAIRS_OF_ITERATIONS):
        for i in range(n):
            trial[i] = state[i] + 1e-8 * (1 + abs(state[i])) * direction[i] / size
        call(rates, t, trial, constants, direction)
        growth, size = size, 1e-100
        for i in range(n):
            direction[i] = (direction[i] - slope[i]) / (1e-8 * (1 + abs(state[i])))
            size = max(size, abs(direction[i]))
    return math.sqrt(growth * size)


@helper
def is_stiff(clock: Pointer, state: Pointer, constants: Pointer) -> bool:
    """Whether the next steps should be implicit. It sets the next review."""
    h = clock[END] - clock[BEGIN]
    reach = h * _fastest_rate(clock, state, constants) / clock[STABLE]
    worth_trying = reach > 1 or (reach > 0.01 and h < _CRAWL)
    stiff = reach > implicit_cost(int(clock[MOVING])) if clock[IMPLICIT] else worth_trying
    if stiff and clock[IMPLICIT]:
        clock[WAIT] = FIRST_WAIT
    elif not stiff:  # ever more seldom, whether it was never stiff or the attempt did not pay
        clock[WAIT] = min(2 * clock[WAIT], _LONGEST_WAIT)
    clock[REVIEW] = clock[STEPS] + (IMPLICIT_WAIT if stiff else clock[WAIT])
    return stiff
