"""Adaptive integration with dense output and events.

Steps ignore the times that are asked for, which the step's polynomial fills in. So a result
depends only on the state at the last restart, never on how or when it was sampled.
"""

import math
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from simlab.core.compiler import simd
from simlab.core.compiler.generated import derived
from simlab.core.compiler.kernels import Pointer, call, helper, kernel, pointer
from simlab.core.compiler.simd import keep_loops
from simlab.core.engine.steps import (
    BEGIN,
    CLOCK_SIZE,
    CROSSED,
    END,
    HORIZON,
    LEVEL,
    SCALE,
    STAGES,
    STATE,
    STEP,
    STEPS,
    TOLERANCE,
    TRIAL,
    WATCHED,
    WRAPS,
    evaluate,
    runge_kutta_step,
    taylor_step,
)
from simlab.core.mechanics.dynamics import Dynamics
from simlab.core.values.arrays import Array

tableaux = derived("simlab.core.engine.tableaux")

_GUARD_SAMPLES = 4  # per step, so that a long step does not hide a pair of crossings


class Plane(NamedTuple):
    """Where the state's `entry` has this `level`; for an angle, give or take whole turns."""

    entry: int
    level: float = 0.0
    wraps: bool = False


class Stop(IntEnum):
    DONE = 0  # every time asked for is filled in
    STEP_LIMIT = 1  # out of steps; ask again
    CROSSING = 2  # a guard changed its sign
    HORIZON = 3
    FAILED = 4


class Integrator:
    """Carries one state forward. After a crossing or at the horizon, `restart` it."""

    def __init__(
        self,
        dynamics: Dynamics,
        t: float,
        state: Array,
        horizon: float = math.inf,
        plane: Plane | None = None,
    ) -> None:
        """A `plane` is one more guard, after those of the dynamics."""
        self.dynamics = dynamics
        taylor = dynamics.method == "Taylor"
        self._tableau = np.zeros((0, 0)) if taylor else getattr(tableaux, dynamics.method)
        rows, stages = self._tableau.shape
        degree = dynamics.order if taylor else rows - stages - 3
        callbacks = (dynamics.series if taylor else dynamics.rates, dynamics.guards)
        self._addresses = [it.address if it else 0 for it in callbacks]
        self._constants = simd.zeros(1, len(dynamics.constants))[0]
        self._constants[:] = dynamics.constants
        self._clock = np.zeros(CLOCK_SIZE)
        self._clock[TOLERANCE] = dynamics.tolerance
        self._clock[[WATCHED, LEVEL, WRAPS]] = plane or (-1, 0, 0)
        self._work = simd.zeros(STAGES + stages, len(state))
        self._polynomial = simd.zeros(degree + 1, dynamics.moving)
        self._guards = np.zeros((2, dynamics.guard_count + bool(plane)))
        self.restart(t, state, horizon)

    def restart(self, t: float, state: Array, horizon: float = math.inf) -> None:
        """Forget the past, and go on from this state as far as `horizon` at most."""
        clock = self._clock
        clock[BEGIN] = clock[END] = t
        clock[STEP], clock[HORIZON], clock[CROSSED] = 0, horizon, -1
        self._work[STATE] = self._work[TRIAL] = state

    def advance(self, times: Array, out: Array, max_steps: int) -> tuple[int, Stop]:
        """Write the states at rising `times` into rows of `out`. Returns how many, and why."""
        filled, stop = advance(
            *self._addresses,
            self._constants,
            self._tableau,
            self._clock,
            self._work,
            self._polynomial,
            self._guards,
            times,
            out,
            max_steps,
        )
        return filled, Stop(stop)

    @property
    def t(self) -> float:
        """How far the steps have come: the time of the crossing, horizon or failure, if any."""
        return float(self._clock[END])

    @property
    def state(self) -> Array:
        """A copy of the state at `t`."""
        return self._work[STATE].copy()

    @property
    def crossed(self) -> tuple[int, bool]:
        """The guard that changed its sign, and whether it rose."""
        guard = int(self._clock[CROSSED])
        return guard, bool(self._guards[0, guard] < 0)

    @property
    def steps(self) -> int:
        return int(self._clock[STEPS])


@helper
def _guard_values(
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
        height = state[int(clock[WATCHED])] - clock[LEVEL]
        out[count - 1] = math.sin(height / 2) if clock[WRAPS] else height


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
    after = pointer(before, count)
    evaluate(poly, degree, n, (t - clock[BEGIN]) * clock[SCALE], trial)
    _guard_values(guard, constants, clock, t, trial, after, count)
    for i in range(count):
        if (before[i] < 0 <= after[i]) or (before[i] > 0 >= after[i]):
            return i
    return -1


@helper
def _cut_at_crossing(probe: tuple[Any, ...], state: Pointer) -> None:
    """End the last step just past its first crossing, so that a restart does not meet it again.

    `probe` is the arguments of `_any_crossed` but the last.
    """
    keep_loops()
    _, _, clock, trial, _, _, n, before, count = probe
    begin, end = clock[BEGIN], clock[END]
    low = begin
    for sample in range(1, _GUARD_SAMPLES + 1):
        high = end - (end - begin) * (_GUARD_SAMPLES - sample) / _GUARD_SAMPLES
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


@kernel(
    "UniTuple(i8, 2)(i8, i8, f8[::1], f8[:, ::1], f8[::1], f8[:, ::1], f8[:, ::1], f8[:, ::1],"
    " f8[::1], f8[:, ::1], i8)"
)
def advance(
    flow: int,
    guard: int,
    constants: Array,
    tableau: Array,
    memory: Array,
    work: Array,
    polynomial: Array,
    guards: Array,
    times: Array,
    out: Array,
    max_steps: int,
) -> tuple[int, int]:
    keep_loops()
    p, clock, state = pointer(constants, 0), pointer(memory, 0), pointer(work, 0)
    poly, degree, n = pointer(polynomial, 0), polynomial.shape[0] - 1, polynomial.shape[1]
    stages, width, filled = tableau.shape[1], work.shape[1], 0
    trial, signs, count = pointer(work, TRIAL * width), pointer(guards, 0), guards.shape[1]
    while filled < len(times):
        t = times[filled]
        stopping = clock[CROSSED] >= 0 or clock[END] >= clock[HORIZON]
        if stopping and t >= clock[END]:
            return filled, (Stop.CROSSING if clock[CROSSED] >= 0 else Stop.HORIZON).value
        fresh = clock[BEGIN] == clock[END]
        if t <= clock[END]:
            sample = pointer(out, filled * width)
            for i in range(0 if fresh else n, width):
                sample[i] = state[i]
            if not fresh:
                evaluate(poly, degree, n, (t - clock[BEGIN]) * clock[SCALE], sample)
            filled += 1
            continue
        if max_steps == 0:
            return filled, Stop.STEP_LIMIT.value
        max_steps -= 1
        clock[STEPS] += 1
        if count and fresh:
            _guard_values(guard, p, clock, clock[END], state, signs, count)
        if stages:
            weights, wanted = pointer(tableau, 0), -math.inf if count else t
            stepped = runge_kutta_step(
                flow, p, clock, weights, stages, state, width, poly, degree, n, wanted
            )
        else:
            stepped = taylor_step(flow, p, clock, state, poly, degree, n)
        if not stepped:
            return filled, Stop.FAILED.value
        if count:
            probe = (guard, p, clock, trial, poly, degree, n, signs, count)
            _cut_at_crossing(probe, state)
    return filled, Stop.DONE.value
