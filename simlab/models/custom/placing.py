"""Inverse kinematics for a paused model: the coordinates that bring a point nearest to a place."""

import numpy as np

from simlab.core.values.arrays import Array
from simlab.models.custom.diagnosis import flaw
from simlab.models.custom.mechanism import Mechanism

_STEPS = 40


def nearest(system: Mechanism, t: float, state: Array, point: int, target: Array) -> Array:
    """Levenberg-Marquardt, in the metric of the mass matrix: light parts move before heavy ones."""
    best, frame, caution = state, system.frame(t, state), 1.0
    for _ in range(_STEPS):
        miss, jacobian = target - frame.places[point], frame.jacobians[point]
        try:
            give = np.linalg.solve(frame.mass, jacobian.T)
            mobility = jacobian @ give
            step = give @ np.linalg.solve(mobility + caution * mobility.trace() * np.eye(2), miss)
        except np.linalg.LinAlgError:  # the point cannot move
            break
        trial = best.copy()
        trial[: system.phase_size : 2] += step
        moved = system.frame(t, trial)
        if np.hypot(*(target - moved.places[point])) < np.hypot(*miss):
            best, frame, caution = trial, moved, max(caution / 3, 1e-9)
        else:
            caution *= 4
    return state if flaw(system, t, best) else best
