"""Where the parts of a running model are, and where they are going."""

import math

import numpy as np

from simlab.core.engine.motion import Motion
from simlab.core.mechanics.points import places_at
from simlab.core.values.arrays import Array
from simlab.models.custom.mechanism import Mechanism
from simlab.models.custom.poses import Places, Poses
from simlab.models.custom.scenery import Scenery

_FORECAST_SAMPLES = 300
_FORECAST_STEPS = 1000  # a millisecond or so


def scenery_of(system: Mechanism) -> Scenery:
    return Scenery(system.description, system.scope(0.0, system.start_phase))


def poses_at(system: Mechanism, scenery: Scenery, t: float | Array, states: Array) -> Poses:
    """The points come from the generated code, which is quicker than their formulas."""
    phase = dict(zip(system.description.phase_names, states.T, strict=False))
    poses = scenery.given.changed(phase | {"t": t})
    poses.centres = places_at(system, t, states) @ [1, 1j]
    return poses


def forecast(
    system: Mechanism, scenery: Scenery, t: float, phase: Array, seconds: float
) -> tuple[Places, float]:
    """The extent over the next `seconds`, or as far as is quickly known, and the top speed."""
    state, times = np.zeros(system.layout.size), np.linspace(t, t + seconds, _FORECAST_SAMPLES)
    state[system.layout.phase] = phase
    states = Motion.alone(system, state, t).preview(times, _FORECAST_STEPS)
    states = within_limits(scenery, states if len(states) else state[np.newaxis])
    poses = poses_at(system, scenery, times[: len(states)], states)
    with np.errstate(all="ignore"):
        speeds = np.abs(np.diff(poses.centres, axis=0)) / (times[1] - times[0])
    return scenery.extent(poses), float(speeds[speeds < math.inf].max(initial=0.0))


def within_limits(scenery: Scenery, states: Array) -> Array:
    """A coordinate that runs away stops at the end of its range. One that overshoots does not."""
    states = states.copy()
    for name, (low, high) in scenery.limits.items():
        values = states[:, scenery.model.phase_names.index(name)]
        if (np.abs(values - (low + high) / 2) > high - low).any():
            values[:] = np.clip(values, low, high)
    return states
