"""The tension in each rod of a chain, by Newton's law for all that hangs from it."""

import numpy as np

from simlab.core.mechanics.dynamics import Dynamics
from simlab.core.mechanics.layout import Layout
from simlab.core.mechanics.signals import Rows
from simlab.core.values.arrays import Array
from simlab.models.pendulum import chain


def tensions(
    dynamics: Dynamics, at: Layout, length: Array, mass: Array, g: float, rows: Rows
) -> Array:
    """A row for each time and a column for each rod. A rod that pushes has a negative one."""
    rates = [dynamics.rates_at(t, state) for t, state in zip(rows.t, rows.states, strict=True)]
    turning = np.reshape(rates, (len(rows.t), at.moving))[:, at.rates]
    omega = rows.states[:, at.rates]
    along = -1j * np.exp(1j * rows.states[:, at.positions])  # each vector is x + iy
    places, velocities, accelerations = (
        (length * along * it).cumsum(axis=1) for it in (1, 1j * omega, 1j * turning - omega**2)
    )
    by_rods = mass * (accelerations + 1j * g)
    by_rods -= _by_hand(dynamics.constants, at, mass, rows.states, places, velocities)
    return -(by_rods[:, ::-1].cumsum(axis=1)[:, ::-1] / along).real


def _by_hand(
    constants: Array, at: Layout, mass: Array, states: Array, places: Array, velocities: Array
) -> Array:
    """The forces of `chain.apply_hands`, for many states at once."""
    point, grip, push, x, y = (
        states[:, [it]] for it in (at.point, at.grip, at.push, at.hand_x, at.hand_y)
    )
    rate, limit = constants[chain.HAND_RATE], constants[chain.HAND_LIMIT]
    pull = rate * (rate * (x + 1j * y - places) - 2 * velocities)
    pull *= mass.sum() / np.hypot(1, np.abs(pull) / limit) * (point == np.arange(len(mass)) + 1)
    held = pull - chain.STEADYING * rate * mass * velocities
    return (point != 0) * (push * mass + (grip != 0) * held)
