"""Adaptive integration with dense output and events.

Steps ignore the times that are asked for, which the step's polynomial fills in. So a result
depends only on the state at the last restart, never on how or when it was sampled.
"""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from simlab.core.compiler import simd
from simlab.core.compiler.generated import derived
from simlab.core.compiler.kernels import call, kernel, pointer
from simlab.core.compiler.simd import keep_loops
from simlab.core.compiler.taylor import LONGEST_STEP
from simlab.core.engine import stiffness
from simlab.core.engine.guards import (
    SAFE_STEP,
    cut_at_crossing,
    first_changed,
    guard_values,
    height_above_plane,
    misses_a_feature,
)
from simlab.core.engine.steps import (
    BEGIN,
    CAP,
    CLOCK_SIZE,
    CROSSED,
    DUE,
    END,
    FAILED,
    FIRST_CAP,
    HORIZON,
    IMPLICIT,
    IMPLICIT_DEGREE,
    LEVEL,
    LIMIT,
    MOVING,
    OWN,
    PREVIOUS,
    RATES,
    REPORTED,
    REVIEW,
    ROW,
    SAMPLER,
    SAMPLER_CONSTANTS,
    SCALE,
    STABLE,
    STAGES,
    STATE,
    STEP,
    STEPS,
    TOLERANCE,
    TRIAL,
    WAIT,
    WATCHED,
    WRAPS,
    evaluate,
    runge_kutta_step,
    taylor_step,
)
from simlab.core.engine.stiffness import implicit_cost, is_stiff
from simlab.core.mechanics.dynamics import Dynamics, run_callback
from simlab.core.values.arrays import Array

tableaux = derived("simlab.core.engine.tableaux")

_LONGEST_IMPLICIT_STEP = 16.0  # s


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
    STIFF = 5  # the implicit method is to take over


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
        callbacks = (
            dynamics.series if taylor else None,
            dynamics.guards,
            dynamics.sharp,
            dynamics.switch,
        )
        self._addresses = [it.address if it else 0 for it in callbacks]
        self._constants = simd.zeros(1, len(dynamics.constants))[0]
        self._constants[:] = dynamics.constants
        self._clock = clock = np.zeros(CLOCK_SIZE)
        clock[RATES] = dynamics.rates.address
        clock[MOVING], clock[ROW] = dynamics.moving, len(state)
        clock[TOLERANCE], clock[OWN] = dynamics.tolerance, dynamics.own_constants
        clock[FIRST_CAP], clock[REPORTED] = dynamics.first_step / 2, dynamics.reported_guards
        clock[STABLE] = stiffness.NEAR_LIMIT[dynamics.method]
        clock[WATCHED], clock[LEVEL], clock[WRAPS] = plane or (-1, 0, 0)
        if sampler := dynamics.sampler:
            clock[SAMPLER], clock[SAMPLER_CONSTANTS] = sampler.address, dynamics.sampler_constants
        self._work = simd.zeros(STAGES + max(stages, 3), len(state))
        self._polynomial = simd.zeros(degree + 1, dynamics.moving)
        self._guards = np.zeros((2, dynamics.guard_count + bool(plane)))
        self._sharp = np.zeros((3, dynamics.sharp_count))
        self.was_stiff = False
        self.restart(t, state, horizon)

    def restart(self, t: float, state: Array, horizon: float = math.inf) -> None:
        """Forget the past, and go on from this state as far as `horizon` at most."""
        clock = self._clock
        clock[BEGIN] = clock[END] = t
        clock[STEP], clock[HORIZON], clock[CROSSED] = 0, horizon, -1
        clock[CAP] = min(LONGEST_STEP, clock[FIRST_CAP])
        clock[IMPLICIT], clock[WAIT] = 0, stiffness.FIRST_WAIT
        can_switch = self.dynamics.moving <= stiffness.MOST_IMPLICIT
        clock[REVIEW] = clock[STEPS] + clock[WAIT] if can_switch else math.inf
        self._work[STATE], clock[DUE] = state, math.inf
        if sampler := self.dynamics.sampler:
            its_own = self._constants[self.dynamics.sampler_constants :]
            run_callback(sampler.address, t, self._work[STATE], its_own, clock[DUE:])
        self._work[TRIAL] = self._work[STATE]
        self._given: tuple[float, Array] | None = None
        if switch := self.dynamics.switch:
            self._given = t, self.state
            self._constants[:] = self.dynamics.constants
            own = self._constants[self.dynamics.own_constants :]
            run_callback(switch.address, t, self._work[STATE], own, self._work[STAGES])

    def advance(
        self, times: Array, out: Array, max_steps: int, column: int = 0
    ) -> tuple[int, Stop]:
        """Write the states at rising `times` into rows of `out`, from `column` on.

        Returns how many, and why.
        """
        filled, stop = advance(
            *self._addresses,
            self._constants,
            self._tableau,
            self._clock,
            self._work,
            self._polynomial,
            self._guards,
            self._sharp,
            times,
            out,
            column,
            max_steps,
        )
        if self._given and filled and times[0] == self._given[0]:
            # As it was before the switch, or a replay would make the next change to another state.
            out[0, column : column + self._work.shape[1]] = self._given[1]
        if stop == Stop.STIFF:
            self._turn_implicit()
            more, stop = self.advance(times[filled:], out[filled:], max_steps // 2, column)
            filled += more
        return filled, Stop(stop)

    def _turn_implicit(self) -> None:
        from simlab.core.engine import radau

        if not self.was_stiff:
            self._clock = np.pad(self._clock, (0, radau.memory_size(self.dynamics.moving)))
        clock, self.was_stiff = self._clock, True
        clock[IMPLICIT], clock[PREVIOUS], clock[FAILED] = radau.step.address, 0, 0
        clock[STEP] = 4 * (clock[END] - clock[BEGIN])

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
    def journal(self) -> Array:
        """Where the switch notes its events, if the dynamics have such a place."""
        return self._constants[self.dynamics.own_constants + (self.dynamics.journal or 0) :]

    @property
    def steps(self) -> int:
        return int(self._clock[STEPS])


@kernel(
    "UniTuple(i8, 2)(i8, i8, i8, i8, f8[::1], f8[:, ::1], f8[::1], f8[:, ::1], f8[:, ::1],"
    " f8[:, ::1], f8[:, ::1], f8[::1], f8[:, ::1], i8, i8)"
)
def advance(
    series: int,
    guard: int,
    sharp: int,
    switch: int,
    constants: Array,
    tableau: Array,
    memory: Array,
    work: Array,
    polynomial: Array,
    guards: Array,
    distances: Array,
    times: Array,
    out: Array,
    column: int,
    max_steps: int,
) -> tuple[int, int]:
    keep_loops()
    p, clock, state = pointer(constants, 0), pointer(memory, 0), pointer(work, 0)
    rates, own, n = int(clock[RATES]), pointer(p, int(clock[OWN])), polynomial.shape[1]
    stages, width, filled = tableau.shape[1], work.shape[1], 0
    trial, signs, count = pointer(work, TRIAL * width), pointer(guards, 0), guards.shape[1]
    while filled < len(times):
        t = times[filled]
        if t >= clock[END] >= clock[DUE] and clock[CROSSED] < 0:
            its_own = pointer(p, int(clock[SAMPLER_CONSTANTS]))
            call(int(clock[SAMPLER]), clock[END], state, its_own, pointer(clock, DUE))
            for i in range(n, width):
                trial[i] = state[i]
            clock[BEGIN], clock[STEP], clock[IMPLICIT] = clock[END], 0, 0
            if count and clock[END] < clock[HORIZON]:  # a guard may jump across its zero
                guard_values(guard, own, clock, clock[END], state, pointer(signs, count), count)
                clock[CROSSED] = first_changed(signs, count)
        stopping = clock[CROSSED] >= 0 or clock[END] >= clock[HORIZON]
        if stopping and t >= clock[END]:
            if switch and clock[CROSSED] >= clock[REPORTED]:
                call(switch, clock[END], state, own, trial)
                before, after = signs[count - 1], signs[2 * count - 1]
                if clock[WATCHED] >= 0 and before * after > 0:  # it may have jumped across
                    after = height_above_plane(clock, state)
                if clock[WATCHED] >= 0 and (before < 0 <= after or before > 0 >= after):
                    clock[CROSSED] = count - 1  # the plane may lie just where a guard does
                else:
                    clock[BEGIN], clock[CROSSED] = clock[END], -1
                    clock[STEP] = clock[IMPLICIT] = 0
                    clock[CAP] = min(clock[CAP], clock[FIRST_CAP])
                    continue
            return filled, (Stop.CROSSING if clock[CROSSED] >= 0 else Stop.HORIZON).value
        fresh, implicit = clock[BEGIN] == clock[END], int(clock[IMPLICIT])
        poly = pointer(clock, CLOCK_SIZE) if implicit else pointer(polynomial, 0)
        degree = IMPLICIT_DEGREE if implicit else polynomial.shape[0] - 1
        if t <= clock[END]:
            sample = pointer(out, filled * out.shape[1] + column)
            for i in range(0 if fresh else n, width):
                sample[i] = state[i]
            if not fresh:
                evaluate(poly, degree, n, (t - clock[BEGIN]) * clock[SCALE], sample)
            filled += 1
            continue
        if max_steps <= 0:
            return filled, Stop.STEP_LIMIT.value
        is_due = clock[STEPS] >= clock[REVIEW] and not fresh
        if is_due and is_stiff(clock, state, p) != bool(implicit):
            if not implicit:
                return filled, Stop.STIFF.value
            clock[IMPLICIT] = clock[STEP] = 0
            continue
        max_steps -= implicit_cost(n) if implicit else 1
        clock[STEPS] += 1
        clock[CAP] = min(2 * clock[CAP], _LONGEST_IMPLICIT_STEP if implicit else LONGEST_STEP)
        clock[LIMIT] = min(clock[HORIZON], clock[DUE], clock[END] + clock[CAP])
        if count and fresh:
            guard_values(guard, own, clock, clock[END], state, signs, count)
        if implicit:
            call(implicit, clock[END], state, p, clock)
            stepped = not clock[FAILED]
        elif stages:
            weights, wanted = pointer(tableau, 0), -math.inf if count or sharp else t
            stepped = runge_kutta_step(
                rates, p, clock, weights, stages, state, width, poly, degree, n, wanted
            )
        else:
            stepped = taylor_step(series, p, clock, state, poly, degree, n)
        if not stepped:
            return filled, Stop.FAILED.value
        if sharp:
            h = clock[END] - clock[BEGIN]
            scan = (pointer(distances, 0), distances.shape[1])
            if h > 1.01 * SAFE_STEP and misses_a_feature(
                sharp, own, clock, trial, poly, degree, n, *scan
            ):
                for i in range(n):  # take the step back
                    state[i] = poly[i]
                clock[END], clock[CAP], clock[PREVIOUS] = clock[BEGIN], max(h / 4, SAFE_STEP) / 2, 0
                call(rates, clock[END], state, p, pointer(state, STAGES * width))
                continue
        if count:
            cut_at_crossing((guard, own, clock, trial, poly, degree, n, signs, count), state)
    return filled, Stop.DONE.value


def prepare() -> None:
    """Compile the implicit method too, so that a live run need never wait for it."""
    from simlab.core.engine import radau

    for it in (advance, tableaux, radau.step):
        it.prepare()
