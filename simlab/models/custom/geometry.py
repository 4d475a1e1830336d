"""The tracks of a model's points, and where they are going."""

import math

import numpy as np

from simlab.core.engine.motion import Motion
from simlab.core.mechanics.points import places_at
from simlab.core.values.arrays import Array
from simlab.models.custom.mechanism import Mechanism

_TRACK_SAMPLES = 181
_FORECAST_SAMPLES = 300
_FORECAST_STEPS = 1000  # a millisecond or so


def track(system: Mechanism, t: float, state: Array, point: int, along: str) -> Array:
    """The curve of a point as one coordinate runs over its slider, and on to where it is now."""
    index = system.description.phase_names.index(along)
    low, high = system.variables[index].span
    if not system.variables[index].wraps:
        low, high = min(low, state[index]), max(high, state[index])
    states = np.tile(state, (_TRACK_SAMPLES, 1))
    states[:, index] = np.linspace(low, high, _TRACK_SAMPLES)
    return places_at(system, t, states)[:, point]


def forecast(system: Mechanism, t: float, phase: Array, seconds: float) -> tuple[Array, float]:
    """The places over the next `seconds`, or as far as is quickly known, and the top speed."""
    state, times = np.zeros(system.layout.size), np.linspace(t, t + seconds, _FORECAST_SAMPLES)
    state[system.layout.phase] = phase
    states = Motion.alone(system, state, t).preview(times, _FORECAST_STEPS)
    places = places_at(system, times[: len(states)], states)
    with np.errstate(all="ignore"):
        speeds = np.linalg.norm(np.diff(places, axis=0), axis=2) / (times[1] - times[0])
    return places, float(speeds[speeds < math.inf].max(initial=0.0))
