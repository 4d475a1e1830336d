"""Shooting as a course teaches it: plain Newton steps from a guess, with nothing to catch them.

The unknowns are the angle of the adjoint on arrival and the time T, and the equations say that the
state is then 0. The system is linear, so any root is the optimum. All is in the scaled plane.
"""

import math
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from simlab.models.oscillator.extremal import Extremal, landings
from simlab.models.oscillator.plane import Plane

MOST_STEPS = 20


class Outcome(Enum):
    CONVERGED = auto()
    NO_SWITCH = auto()
    NEGATIVE_TIME = auto()
    RAN_AWAY = auto()
    WANDERED = auto()


@dataclass(frozen=True)
class Iterate:
    extremal: Extremal
    landing: complex


def shoot(
    plane: Plane, start: complex, angle: float, time: float, longest: float
) -> tuple[list[Iterate], Outcome]:
    """The guess and each iterate after it, for as long as T stays under `longest`."""
    iterates: list[Iterate] = []
    for _ in range(MOST_STEPS + 1):
        extremal = Extremal(plane, angle % math.tau, time)
        landing = complex(landings(plane, start, extremal.angle, np.array([time]))[0])
        iterates.append(Iterate(extremal, landing))
        if abs(landing) <= 1e-11 * abs(start) + 1e-14:
            return iterates, Outcome.CONVERGED
        # With no switch the Jacobian is singular, and only T moves.
        turn, wait = np.linalg.lstsq(
            _jacobian(extremal, start), [-landing.real, -landing.imag], rcond=None
        )[0]
        if len(extremal.signs) == 1 and abs(wait) < 1e-3 * min(abs(landing), time):
            return iterates, Outcome.NO_SWITCH
        angle, time = angle + turn, time + wait
        if not 0 < time <= longest:
            return iterates, Outcome.NEGATIVE_TIME if time <= 0 else Outcome.RAN_AWAY
    return iterates, Outcome.NO_SWITCH if len(extremal.signs) == 1 else Outcome.WANDERED


def _jacobian(extremal: Extremal, start: complex) -> list[list[float]]:
    """Turning p moves every switch alike, and a longer T lengthens the first arc."""
    plane, signs = extremal.plane, extremal.signs
    by_switches = 2 * signs[:-1] @ plane.flow(1j, 0, extremal.edges[1:-1])
    by_angle = by_switches and by_switches / (plane.zeta * math.sin(2 * extremal.angle) - 1)
    rate = complex(start.imag, signs[-1] - start.real - 2 * plane.zeta * start.imag)
    by_time = plane.flow(rate, 0, extremal.duration)
    return [[by_angle.real, by_time.real], [by_angle.imag, by_time.imag]]
