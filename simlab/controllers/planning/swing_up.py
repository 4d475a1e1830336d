"""Swinging up, from wherever the links have fallen.

No plan can begin in a buffer or on the way into one, and plans from a wild tumble are slow to find
and hard to follow. So feedback first brakes the cart, and calms the links if need be. That stretch
is simulated, and becomes the beginning of the plan.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np

from simlab import control
from simlab.controllers.planning.following import RESERVE
from simlab.controllers.planning.plan import Plan
from simlab.controllers.planning.search import plans
from simlab.core.engine.cancelling import checkpoint
from simlab.core.engine.integrator import Integrator, Stop
from simlab.core.mechanics.linear import first_order
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr

_CELL = 0.01  # s
_MOST_CELLS, _MOST_CALMING = 1500, 600
_MOST_STEPS = 20_000  # in a cell
_STIFFNESS, _DAMPING = 9.0, 6.0  # the braking cart's acceleration for each m, and each m/s
_OF_CART, _OF_LINK = (50, 20), (200, 5)  # LQR's weights of a position and its rate
_CLEAR = 0.8  # the share of the track within which the cart must be able to stop
_STRAIGHT, _SLOW = 0.95, 1.0  # a mean cosine; and rad/s or m/s
_WHIRLING = 4.0  # rad/s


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
    gain = cache(partial(_calming_gain, cart))
    for cell in range(_MOST_CELLS):
        checkpoint()
        phase = phases[-1]
        (x, v), is_calm = phase[:2], cell >= _MOST_CALMING or _is_calm(phase)
        halt = x + masses.sum() * v * abs(v) / (2 * most)
        if is_calm and max(abs(x), abs(halt)) < _CLEAR * edge:
            return phases, forces
        if is_calm or abs(halt) >= _CLEAR * edge:
            force = -masses[0] * np.array([_STIFFNESS * x + _DAMPING * v])
        else:
            errors = phase.copy()
            errors[2::2] = np.sin(phase[2::2] - math.pi)
            force = -gain() @ errors
        forces.append(force.clip(-most, most))
        dynamics, state = forced.under(forces[-1], phase)
        rows = np.zeros((1, len(state)))
        _, stop = Integrator(dynamics, 0.0, state).advance(np.array([_CELL]), rows, _MOST_STEPS)
        if stop != Stop.DONE:
            break
        phases.append(rows[0, : len(start)])
    raise SimlabError(
        tr("the motor cannot keep the cart off the buffers. Raise its limit, or add track.")
    )


def _is_calm(phase: Array) -> bool:
    """Slow, and all hanging or all upright. A single link need only not be whirling."""
    heights, rates = np.cos(phase[2::2]), phase[1::2]
    if len(heights) == 1:
        return abs(rates[1]) < _WHIRLING
    return abs(heights.mean()) > _STRAIGHT and np.abs(rates).max() < _SLOW


def _calming_gain(cart: System) -> Array:
    """LQR about the hanging links."""
    rows = first_order(cart.slopes(0.0, cart.turns / 2, np.zeros(1)))
    weights = np.diag([*_OF_CART, *_OF_LINK * (len(cart.coordinates) - 1)])
    return control.lqr(rows[:, 1:-1], rows[:, -1:], weights, cart.points[0].mass ** -2).K
