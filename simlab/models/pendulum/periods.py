"""The period of a swing, measured between turning points that the integrator root-finds."""

import math
from dataclasses import replace

import numpy as np

from simlab.core.integrator import Integrator, Stop
from simlab.core.kernels import Pointer, callback
from simlab.models.pendulum.system import Pendulum

_PATIENCE = 200  # small-swing periods to wait for a turning point
_MOST_STEPS = 200_000


@callback
def _first_rate(t: float, state: Pointer, p: Pointer, out: Pointer) -> None:
    out[0] = state[1]


def turning_points(pendulum: Pendulum, count: int) -> list[tuple[float, float]]:
    """The time and angle of the first link's first turning points, a start at rest included."""
    state = pendulum.start()
    found = [(0.0, float(state[0]))] if state[1] == 0 else []
    if pendulum.g == 0:
        return found
    wait = _PATIENCE * 2 * math.pi * math.sqrt(sum(pendulum.length) / pendulum.g)
    dynamics = replace(pendulum.dynamics(state), guards=_first_rate, guard_count=1)
    integrator, out = Integrator(dynamics, 0.0, state), np.empty((1, len(state)))
    while len(found) < count:
        _, stop = integrator.advance(np.array([integrator.t + wait]), out, _MOST_STEPS)
        # A swing that has died into the integrator's own noise has no more turning points.
        if stop != Stop.CROSSING or abs(math.sin(integrator.state[0])) < 100 * pendulum.tol:
            break
        found.append((integrator.t, float(integrator.state[0])))
        integrator.restart(integrator.t, integrator.state)
    return found


def period(pendulum: Pendulum) -> float:
    """The time of the first whole swing; NaN if the first link never completes one."""
    points = turning_points(pendulum, 3)
    return points[2][0] - points[0][0] if len(points) == 3 else math.nan
