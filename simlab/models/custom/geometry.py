"""Where a model's points are, how they move, and where they are going."""

import math

import numpy as np

from simlab.core.engine.integrator import Integrator
from simlab.core.mechanics.signals import Rows
from simlab.core.values.arrays import Array
from simlab.core.values.parameters import Number
from simlab.models.custom.mechanism import Mechanism

_TRACK_SAMPLES = 181
_FORECAST_SAMPLES = 300
_FORECAST_STEPS = 1000  # a millisecond or so
_MOMENT = 1e-5  # s, for differences


def places_at(system: Mechanism, t: float | Array, states: Array) -> Array:
    """`[state, point]` is an (x, y)."""
    states = np.atleast_2d(states)
    table = system.places(Rows(np.broadcast_to(t, len(states)), states))
    return table.T.reshape(len(states), len(system.description.drawn), 2)


def motion_at(system: Mechanism, t: float, state: Array) -> tuple[Array, Array]:
    """The velocity and the acceleration of each point, well enough for an arrow."""
    size, steps = system.phase_size, np.array([-_MOMENT, 0, _MOMENT])
    rates = system.dynamics(state).rates_at(t, state)[:size]
    states = state[:size] + np.outer(steps, rates)
    states[:, ::2] += np.outer(steps**2 / 2, rates[1::2])
    before, now, after = places_at(system, t + steps, states)
    return (after - before) / (2 * _MOMENT), (after - 2 * now + before) / _MOMENT**2


def track(system: Mechanism, t: float, state: Array, point: int, along: str) -> Array:
    """The curve of a point as one coordinate runs over its slider, and on to where it is now."""
    index, slider = system.description.phase_names.index(along), system.schema[along]
    assert isinstance(slider, Number) and slider.span
    low, high = slider.span
    if along not in system.description.turning:
        low, high = min(low, state[index]), max(high, state[index])
    states = np.tile(state, (_TRACK_SAMPLES, 1))
    states[:, index] = np.linspace(low, high, _TRACK_SAMPLES)
    return places_at(system, t, states)[:, point]


def forecast(system: Mechanism, t: float, state: Array, seconds: float) -> tuple[Array, float]:
    """The places over the next `seconds`, or as far as is quickly known, and the top speed."""
    state = state[: system.state_size]
    times = np.linspace(t, t + seconds, _FORECAST_SAMPLES)
    states = np.empty((len(times), len(state)))
    known, _ = Integrator(system.free, t, state).advance(times, states, _FORECAST_STEPS)
    places = places_at(system, times[:known], states[:known])
    with np.errstate(all="ignore"):
        speeds = np.linalg.norm(np.diff(places, axis=0), axis=2) / (times[1] - times[0])
    return places, float(speeds[speeds < math.inf].max(initial=0.0))
