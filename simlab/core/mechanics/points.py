"""Where a system's points are, and how they move."""

import numpy as np

from simlab.core.mechanics.description import ORIGIN
from simlab.core.mechanics.signals import Rows
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array

_MOMENT = 1e-5  # s, for differences


def places_at(system: System, t: float | Array, states: Array) -> Array:
    """`[state, point]` is an (x, y). A phase will do for a state."""
    states = np.atleast_2d(states)
    return system.places(Rows(np.broadcast_to(t, len(states)), states))


def motion_at(system: System, t: float, state: Array) -> tuple[Array, Array, Array]:
    """The place, velocity and acceleration of each point, the last two well enough for an arrow."""
    at, steps = system.layout, np.array([-_MOMENT, 0, _MOMENT])
    rates = system.dynamics(state).rates_at(t, state)[at.phase]
    phases = state[at.phase] + np.outer(steps, rates)
    phases[:, at.positions] += np.outer(steps**2 / 2, rates[at.rates])
    before, now, after = places_at(system, t + steps, phases)
    return now, (after - before) / (2 * _MOMENT), (after - 2 * now + before) / _MOMENT**2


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
