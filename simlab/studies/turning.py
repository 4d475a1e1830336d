"""The turning points of a swing, found as roots, and the period between them."""

import math
from contextlib import suppress
from typing import NamedTuple

from simlab.core.engine.integrator import Plane
from simlab.core.engine.motion import Motion
from simlab.core.mechanics.oscillations import SmallOscillations
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError

_PATIENCE = 200  # small-swing periods to wait for a turning point
_LONGEST_WAIT = 1e3  # s, where small swings have no period


class Turn(NamedTuple):
    """A moment at which a coordinate is still. `amplitude` is its distance from rest."""

    t: float
    position: float
    amplitude: float


def turning_points(
    system: System, theory: SmallOscillations, state: Array, count: int, coordinate: int = 0
) -> list[Turn]:
    """The first `count`, or as many as there are. A start at rest is one."""
    position, rate = system.layout.position_of(coordinate), system.layout.rate_of(coordinate)
    noise = min(1000 * system.dynamics(state).tolerance, 1e-6)
    # Near the top, errors count by their root.
    top = math.pi - math.sqrt(noise) if system.variables[position].wraps else math.inf

    def turn(t: float, state: Array) -> Turn | None:
        """None where it cannot be told from a balance."""
        amplitude = abs(float(system.separation(theory.rest, state)[position]))
        return Turn(t, float(state[position]), amplitude) if noise < amplitude < top else None

    found = [first] if state[rate] == 0 and (first := turn(0.0, state)) else []
    patience = _PATIENCE * theory.period if theory.rate else _LONGEST_WAIT
    crossings = Motion.alone(system, state, plane=Plane(rate)).crossings(patience)
    rising = None
    with suppress(SimlabError):  # a creep that is too stiff to follow has no turning point either
        while len(found) < count and (crossing := next(crossings, None)):
            if not (latest := turn(crossing.t, crossing.state)):
                break
            if crossing.rising == rising:  # it was only stuck, and went on the same way
                found.pop()
            found.append(latest)
            rising = crossing.rising
    return found


def first_period(
    system: System, theory: SmallOscillations, state: Array, coordinate: int = 0
) -> float:
    """The time of the first whole swing; NaN if the coordinate never completes one."""
    turns = turning_points(system, theory, state, 3, coordinate)
    return turns[2].t - turns[0].t if len(turns) == 3 else math.nan
