"""Where a system's points are, and how they move."""

import numpy as np

from simlab.core.mechanics.description import ORIGIN
from simlab.core.mechanics.signals import Rows
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array

# Central differences of the sixth order, for the first and the second derivative.
_STEPS = np.arange(-3.0, 4)
_WEIGHTS = np.array([[-3, 27, -135, 0, 135, -27, 3], [2, -27, 270, -490, 270, -27, 2]]) / 180


def places_at(system: System, t: float | Array, states: Array) -> Array:
    """`[state, point]` is an (x, y). A phase will do for a state."""
    states = np.atleast_2d(states)
    return system.places(Rows(np.full(len(states), t, float), states))


def motion_at(system: System, t: float, state: Array) -> tuple[Array, Array, Array]:
    """The place, velocity and acceleration of each point."""
    at = system.layout
    rates = system.dynamics(state).rates_at(t, state)[at.phase]
    speeds, accelerations = rates[at.positions], rates[at.rates]
    h = 0.01 / np.max([5, *np.abs(speeds), *np.sqrt(np.abs(accelerations))])
    phases = state[at.phase] + np.outer(h * _STEPS, rates)
    phases[:, at.positions] += np.outer((h * _STEPS) ** 2 / 2, accelerations)
    places = places_at(system, t + h * _STEPS, phases)
    now = places[len(places) // 2]
    first, second = np.tensordot(_WEIGHTS, places - now, 1)
    return now, first / h, second / h**2


def skeleton(system: System, places: Array) -> Array:
    """The rods, springs and strings of each set of places, as one line with NaN for its breaks."""
    count = len(system.points)
    numbers = {ORIGIN: count} | {it.name: index for index, it in enumerate(system.points)}
    path: list[int] = []
    for index, point in enumerate(system.points):
        for other in (numbers[it.other] for it in point.links if it.kind != "track"):
            path += [index] if path[-1:] == [other] else [count + 1, other, index]
    extras = np.broadcast_to([[0, 0], [np.nan, np.nan]], (len(places), 2, 2))
    return np.concatenate([places, extras], axis=1)[:, path].reshape(-1, 2)
