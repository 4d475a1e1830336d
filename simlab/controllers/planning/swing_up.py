"""Swinging up, from wherever the links have fallen.

No plan can begin in a buffer or on the way into one, and plans from a wild tumble are slow to find
and hard to follow. So feedback first brakes the cart, and calms the links if need be. That stretch
is simulated, and becomes the beginning of the plan.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from simlab.controllers.planning.following import RESERVE
from simlab.controllers.planning.plan import Plan
from simlab.controllers.planning.search import plans
from simlab.core.engine.cancelling import checkpoint
from simlab.core.engine.integrator import Integrator, Stop
from simlab.core.mechanics.signals import Rows
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr

_CELL = 0.01  # s
_MOST_CELLS, _MOST_CALMING = 1500, 600
_MOST_STEPS = 20_000  # in a cell
_STIFFNESS, _DAMPING, _YIELDING = 9.0, 2.0, 4.0  # the cart's acceleration for each m, or m/s
_CLEAR = 0.8  # the share of the track within which the cart must be able to stop
_CALM = 3.0  # rad/s


def swing_ups(system: System, state: Array, start_time: float = 0.0) -> Iterator[Plan]:
    """Ever quicker plans from this very state, or phase, to the system's equilibrium."""
    start = state[system.layout.phase]
    if not system.forced.has_buffers:
        yield from plans(system, start, {}, reserve=RESERVE, start_time=start_time)
        return
    phases, forces = _braking(system, start)
    times = _CELL * np.arange(len(phases))
    for plan in plans(system, phases[-1], {}, reserve=RESERVE):
        yield replace(
            plan,
            times=np.append(times[:-1], times[-1] + plan.times),
            phases=np.vstack([*phases[:-1], plan.phases]),
            inputs=np.vstack([*forces, plan.inputs]),
        )


def _braking(cart: System, start: Array) -> tuple[list[Array], list[Array]]:
    """The phase at each cell's edge and the force on each cell, until a search can take over."""
    forced, masses = cart.forced, np.array([it.mass for it in cart.points])
    edge, most = forced.tracks[0][1], (1 - RESERVE) * cart.input_variables[0].limits[1]
    phases, forces = [start], list[Array]()
    is_calm = len(cart.coordinates) == 2  # a single link can be caught at any speed
    for cell in range(_MOST_CELLS):
        checkpoint()
        phase = phases[-1]
        (x, v), angles, rates = phase[:2], phase[2::2], phase[3::2]
        is_level = np.ptp(np.sign(np.cos(angles))) == 0  # all up, or all down
        is_calm |= cell >= _MOST_CALMING or (is_level and np.abs(rates).max() < _CALM)
        halt = x + masses.sum() * v * abs(v) / (2 * most)
        if is_calm and max(abs(x), abs(halt)) < _CLEAR * edge:
            return phases, forces
        wanted = -_STIFFNESS * x - _DAMPING * v
        if not is_calm and abs(halt) < _CLEAR * edge:  # going with the swing takes its energy
            wanted += _YIELDING * np.average(_swings(cart, phase), weights=masses[1:])
        forces.append(np.clip([masses[0] * wanted], -most, most))
        dynamics, state = forced.under(forces[-1], phase)
        rows = np.zeros((1, len(state)))
        _, stop = Integrator(dynamics, 0.0, state).advance(np.array([_CELL]), rows, _MOST_STEPS)
        if stop != Stop.DONE:
            break
        phases.append(rows[0, : len(start)])
    raise SimlabError(
        tr("the motor cannot keep the cart off the buffers. Raise its limit, or add track.")
    )


def _swings(cart: System, phase: Array) -> Array:
    """How fast each bob moves along the track, as seen from the cart."""
    states = np.array([phase, phase])
    states[1, 2::2] += 1e-6 * phase[3::2]
    before, after = cart.places(Rows(np.zeros(2), states))[:, 1:, 0]
    return (after - before) / 1e-6
