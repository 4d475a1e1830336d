"""Looking inside a step: for events, and for narrow features that its stages may have missed."""

import math
from typing import Any

from simlab.core.compiler.kernels import Pointer, call, helper, pointer
from simlab.core.compiler.simd import keep_loops
from simlab.core.engine.steps import BEGIN, CROSSED, END, LEVEL, SCALE, WATCHED, WRAPS, evaluate

_SAMPLES = 4  # per step, so that a long step does not hide a pair of crossings
# No method leaves a gap of more than half a step between its stages. So a step of this length
# samples whatever lasts a tick.
SAFE_STEP = 0.009  # s
_RESOLVED = 2.0  # a change of an exponent, say, that any step sees


@helper
def misses_a_feature(
    sharp: int,
    constants: Pointer,
    clock: Pointer,
    trial: Pointer,
    poly: Pointer,
    degree: int,
    n: int,
    values: Pointer,
    count: int,
) -> bool:
    """Whether, in the last step, one of the `sharp` distances changed by more than it had left."""
    keep_loops()
    low, high = pointer(values, count), pointer(values, 2 * count)
    for sample in range(_SAMPLES + 1):
        elapsed = (clock[END] - clock[BEGIN]) * sample / _SAMPLES
        evaluate(poly, degree, n, elapsed * clock[SCALE], trial)
        call(sharp, clock[BEGIN] + elapsed, trial, constants, values)
        for i in range(count):
            low[i] = min(low[i], values[i]) if sample else values[i]
            high[i] = max(high[i], values[i]) if sample else values[i]
    missed = False
    for i in range(count):
        missed |= high[i] - low[i] > max(low[i], -high[i], _RESOLVED)
    return missed


@helper
def height_above_plane(clock: Pointer, state: Pointer) -> float:
    height = state[int(clock[WATCHED])] - clock[LEVEL]
    return math.sin(height / 2) if clock[WRAPS] else height


@helper
def guard_values(
    guard: int,
    constants: Pointer,
    clock: Pointer,
    t: float,
    state: Pointer,
    out: Pointer,
    count: int,
) -> None:
    if guard:
        call(guard, t, state, constants, out)
    if clock[WATCHED] >= 0:
        out[count - 1] = height_above_plane(clock, state)


@helper
def first_changed(before: Pointer, count: int) -> int:
    """The first of `count` guards whose sign differs in the row that follows, or −1."""
    keep_loops()
    after = pointer(before, count)
    for i in range(count):
        if (before[i] < 0 <= after[i]) or (before[i] > 0 >= after[i]):
            return i
    return -1


@helper
def _any_crossed(
    guard: int,
    constants: Pointer,
    clock: Pointer,
    trial: Pointer,
    poly: Pointer,
    degree: int,
    n: int,
    before: Pointer,
    count: int,
    t: float,
) -> int:
    """The first guard whose sign at `t` is not what it was `before`, or −1.

    It leaves the state at `t` in `trial`, and the guards' values beyond those `before`.
    """
    keep_loops()
    evaluate(poly, degree, n, (t - clock[BEGIN]) * clock[SCALE], trial)
    guard_values(guard, constants, clock, t, trial, pointer(before, count), count)
    return first_changed(before, count)


@helper
def cut_at_crossing(probe: tuple[Any, ...], state: Pointer) -> None:
    """End the last step just past its first crossing, so that a restart does not meet it again.

    `probe` is the arguments of `_any_crossed` but the last.
    """
    keep_loops()
    _, _, clock, trial, _, _, n, before, count = probe
    begin, end = clock[BEGIN], clock[END]
    low = begin
    for sample in range(1, _SAMPLES + 1):
        high = end - (end - begin) * (_SAMPLES - sample) / _SAMPLES
        if _any_crossed(*probe, high) >= 0:
            for _halving in range(52):
                middle = (low + high) / 2
                if _any_crossed(*probe, middle) >= 0:
                    high = middle
                else:
                    low = middle
            clock[CROSSED], clock[END] = _any_crossed(*probe, high), high
            for i in range(n):
                state[i] = trial[i]
            return
        low = high
        for i in range(count):
            before[i] = before[count + i]
