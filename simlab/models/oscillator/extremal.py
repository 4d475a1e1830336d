"""The maximum principle, read backward from rest: each direction of the adjoint gives one path.

All is in the scaled plane, and s is the time before arrival. The adjoint p = p₁ + i·p₂ obeys
ṗ = −Aᵀp, and u = sign(p₂). The mirror image of p moves in s as the free oscillator does in time.
"""

import cmath
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from simlab.core.values.arrays import Array
from simlab.models.oscillator.plane import Plane, Points

_EVENLY = np.linspace(0, 1, 65)


@dataclass(frozen=True)
class Extremal:
    """The path that arrives with its adjoint at `angle`, over the last `duration` of its time."""

    plane: Plane
    angle: float
    duration: float

    @property
    def last_sign(self) -> int:
        return 1 if self.angle % math.tau < math.pi else -1

    @property
    def last_arc(self) -> float:
        """How long it lasts; infinite if p₂ never changes sign."""
        return _last_arc(self.plane, self.angle % math.pi)

    @cached_property
    def edges(self) -> Array:
        """The s at which the arcs meet, from 0 to `duration`."""
        count = int(self.duration / self.plane.half_swing) + 1
        switches = self.last_arc + self.plane.half_swing * np.arange(count)
        return np.r_[0, switches[switches < self.duration], self.duration]

    @property
    def signs(self) -> Array:
        """u on each arc, the last arc first."""
        return self.last_sign * (-1.0) ** np.arange(len(self.edges) - 1)

    @cached_property
    def corners(self) -> Points:
        """Where each arc ends: the origin, and then the switches."""
        corners = [0j]
        for sign, length in zip(self.signs, np.diff(self.edges[:-1]), strict=False):
            corners.append(complex(self.plane.flow(corners[-1], sign, -length)))
        return np.array(corners)

    def arcs(self) -> Points:
        """A row of points for each arc, in the order of s."""
        back = np.outer(np.diff(self.edges), _EVENLY)
        return self.plane.flow(self.corners[:, np.newaxis], self.signs[:, np.newaxis], -back)

    def adjoint(self, s: Any) -> Any:
        """Its direction only, since nothing depends on its size."""
        p = -np.conj(self.plane.flow(-cmath.rect(1, -self.angle), 0, s))
        return p / np.abs(p)


def _last_arc(plane: Plane, angle: float) -> float:
    """The first zero of p₂ in s, for an angle from 0 to π. It shortens as the angle grows."""
    p1, p2 = math.cos(angle), math.sin(angle)
    if plane.swings:
        return math.atan2(plane.rate.imag * p2, plane.zeta * p2 - p1) / plane.rate.imag
    fast = plane.rate.real
    gap, slow_share = fast - 1 / fast, p2 / fast - p1
    return math.log1p(gap * p2 / slow_share) / gap if slow_share > 0 else math.inf


def traced(plane: Plane, low: float, high: float, duration: float) -> list[Points]:
    """The pieces of W that the switches pass over, while the angle goes from `low` to `high`."""
    pieces = []
    high = min(high, low + math.tau)
    for half in range(math.floor(low / math.pi), math.ceil(high / math.pi)):
        ends = np.clip(np.array([high, low]) - half * math.pi, 0, math.pi)
        shortest, longest = (_last_arc(plane, it) for it in ends)
        for arc in range(math.ceil(duration / plane.half_swing - 1e-9) or 1):
            if shortest < (end := min(longest, duration - arc * plane.half_swing)):
                lasts = shortest + (end - shortest) * _EVENLY
                pieces.append((-1.0) ** (half + arc) * plane.switch_point(arc, lasts))
    return pieces


def landings(plane: Plane, start: complex, angle: float, times: Array) -> Points:
    """Where the force of this extremal leaves `start`, if the arrival is set at each time."""
    extremal = Extremal(plane, angle, float(times.max()))
    steps = plane.flow(0j, 1, np.minimum(extremal.edges, times[:, np.newaxis]))
    return plane.flow(start, 0, times) + np.diff(steps) @ extremal.signs
