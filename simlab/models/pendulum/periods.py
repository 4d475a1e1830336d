"""The period of a swing: measured between turning points, and by the elliptic integral."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from simlab.core.compiler.kernels import Pointer, callback
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.models.pendulum.system import Pendulum
from simlab.models.runner import Runner, Work, finish

_PATIENCE = 200  # small-swing periods to wait for a turning point
_FAINTEST = 1e-7  # rad: recorded swings smaller than this are the integrator's noise


class Turn(NamedTuple):
    """A moment at which the first link is at rest."""

    t: float
    angle: float

    @property
    def amplitude(self) -> float:
        return abs(math.remainder(self.angle, math.tau))

    def is_balance(self, noise: float) -> bool:
        """Whether it cannot be told from hanging or upright, where errors count by their root."""
        return not noise < self.amplitude < math.pi - math.sqrt(noise)


@callback
def _first_rate(t: float, state: Pointer, p: Pointer, out: Pointer) -> None:
    out[0] = state[1]


def turning_points(pendulum: Pendulum, count: int) -> Work[list[Turn]]:
    """The first `count`, root-found, or as many as there are. A start at rest is one."""
    state = pendulum.start()
    start, noise = Turn(0.0, float(state[0])), min(1000 * pendulum.tol, 1e-6)
    found = [start] if state[1] == 0 and not start.is_balance(noise) else []
    if pendulum.g == 0:
        return found
    patience = _PATIENCE * math.tau * math.sqrt(sum(pendulum.length) / pendulum.g)
    dynamics = replace(pendulum.dynamics(state), guards=_first_rate, guard_count=1)
    runner = Runner(pendulum, state, dynamics)
    with suppress(SimlabError):  # a creep that is too stiff to follow has no turning point either
        while len(found) < count and (crossing := (yield from runner.crossing(patience))):
            turn = Turn(crossing[0], float(crossing[1][0]))
            if turn.is_balance(noise):
                break
            found.append(turn)
    return found


def first_period(pendulum: Pendulum) -> Work[float]:
    """The time of the first whole swing; NaN if the first link never completes one."""
    turns = yield from turning_points(pendulum, 3)
    return turns[2].t - turns[0].t if len(turns) == 3 else math.nan


def period(pendulum: Pendulum) -> float:
    return finish(first_period(pendulum))


def recorded_turns(t: Array, theta: Array, omega: Array, count: int) -> list[Turn]:
    """The last `count` turning points in a record, placed between its samples."""
    before, after = omega[:-1], omega[1:]
    turns = []
    for i in np.flatnonzero((np.sign(before) != np.sign(after)) & (after != 0))[-count:]:
        delay = (t[i + 1] - t[i]) * before[i] / (before[i] - after[i])
        turns.append(Turn(float(t[i] + delay), float(theta[i] + before[i] * delay / 2)))
    return turns if all(turn.amplitude > _FAINTEST for turn in turns) else []


def elliptic_period(length: float, g: float, angle: float, rate: float = 0.0) -> float:
    """4√(l/g)·K(k) for one undamped link that passes `angle` at `rate`; NaN if it goes over."""
    if g == 0 or (margin := math.cos(angle / 2) ** 2 - rate**2 * length / (4 * g)) < 1e-30:
        return math.nan
    arithmetic, geometric = 1.0, math.sqrt(margin)  # K(k) = π / (2·AGM(1, √(1 − k²)))
    for _ in range(12):
        arithmetic, geometric = (arithmetic + geometric) / 2, math.sqrt(arithmetic * geometric)
    return math.tau * math.sqrt(length / g) / arithmetic


def exact_period(pendulum: Pendulum) -> float:
    if pendulum.order > 1:
        return math.nan
    return elliptic_period(pendulum.length[0], pendulum.g, pendulum.theta0[0], pendulum.omega0[0])
