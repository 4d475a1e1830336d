"""The geometry of the scaled phase plane, with or without damping.

A point is z = x + i·v, where v = ẋ and  ẍ + 2ζẋ + x = u  with |u| ≤ 1. Under a constant u the state
winds in toward z = u. Run backward from rest, u = +1 traces arc 0 of the switching curve W. If the
system swings, each earlier switch lies half a swing before the next, on a larger copy of that arc.
"""

import cmath
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.complex128]

# Critical damping is taken as a swing this slow. Nothing is lost: no step subtracts imaginary parts
# from real ones, so they act as exact derivatives.
_SLOWEST_SWING = 1e-10
_LONGEST_GROWTH = 20.0  # e-foldings, backward in time, before rounding would show
_NEAR_ENDS = np.geomspace(1e-6, 0.1, 40)
_LAST_ARCS = np.r_[np.linspace(0, 1, 121), _NEAR_ENDS, 1 - _NEAR_ENDS]


@dataclass(frozen=True)
class Plane:
    """Methods take numbers or arrays alike."""

    zeta: float

    @cached_property
    def rate(self) -> complex:
        """μ, for the mode x + μ·v that decays as e^(−μt). The other mode has 1/μ, and is slower."""
        square = (self.zeta - 1) * (self.zeta + 1)
        root = 1j * _SLOWEST_SWING if 0 <= square < 1e-10 else cmath.sqrt(square)
        return self.zeta + root

    @property
    def swings(self) -> bool:
        return self.rate.imag > 0

    @cached_property
    def half_swing(self) -> float:
        """The time between two switches; without a swing, longer than any plan."""
        return math.pi / self.rate.imag if self.swings else 1e30

    @cached_property
    def decrement(self) -> float:
        """The log of the factor by which a half swing shrinks the motion."""
        return max(self.zeta * self.half_swing, 1e-100)

    def flow(self, z: Any, u: Any, t: Any) -> Any:
        """Where z is after the time t under a constant u."""
        half_gap = self.rate - self.zeta
        slow, parting = np.exp(-t / self.rate), np.expm1(-2 * half_gap * t)
        even, odd = (slow * (1 + parting / 2)).real, (-slow * parting / (2 * half_gap)).real
        x, v = np.real(z) - u, np.imag(z)
        return u + even * (x + 1j * v) + odd * (v + self.zeta * x - 1j * (x + self.zeta * v))

    def after_half_swings(self, z: Any, u: Any, count: Any) -> Any:
        """Where z is after `count` half swings, under u in the first and by turns thereafter."""
        shrink = np.expm1(-count * self.decrement)
        return (-1.0) ** (count % 2) * (z + shrink * (z + u / math.tanh(self.decrement / 2)))

    def cusp(self, arc: int) -> float:
        """The x at which this arc of W begins, on the right of the origin."""
        return math.expm1(arc * self.decrement) / math.tanh(self.decrement / 2)

    def arc_at(self, x: float) -> int:
        """The arc of W that lies below this x ≥ 0."""
        return int(math.log1p(x * math.tanh(self.decrement / 2)) / self.decrement)

    def switch_point(self, arc: Any, last: Any) -> Any:
        """The point of W from which u = +1, `arc` half swings and a `last` time lead to rest."""
        final = self.flow(0j, 1, -last)
        grown = np.expm1(arc * self.decrement)
        return final + grown * (final + 1 / math.tanh(self.decrement / 2))

    def switching_curve(self, near: float, far: float, most_arcs: int = 150) -> Points:
        """The right half of W, from x = `near` until it is `far` from the origin."""
        first, last = self.arc_at(near), self.arc_at(far)
        if last - first > most_arcs:  # they could not be told from the axis
            return np.array([near, far], complex)
        gone = (math.log1p(far * abs(self.rate)) + 1) / max(self.rate.real, 1e-9)
        longest = min(self.half_swing, gone, 3 * far if far < 0.5 else math.inf)
        times = np.linspace(0, longest, max(400 // (last - first + 1), 16))
        return self.switch_point(np.arange(first, last + 1)[:, np.newaxis], times).ravel()

    def isochrone(self, time: float) -> Points:
        """The closed curve of starts whose least time is `time`; NaN where it is out of range."""
        is_strip = not self.swings and self.rate.real * time > _LONGEST_GROWTH
        with np.errstate(all="ignore"):
            half = self._side_of_strip(time) if is_strip else self._half_isochrone(time)
            half[~(np.abs(half) < 1e100)] = complex(math.nan, math.nan)
        return np.r_[half, -half, half[:1]]

    def _half_isochrone(self, time: float) -> Points:
        """The starts whose last arc has u = +1, by the length of that arc."""
        span = min(time, self.half_swing)
        # It has a corner where the first arc vanishes, and is steep at both ends if damped.
        last = np.sort(np.r_[span * _LAST_ARCS, time % span])
        arcs, first = np.divmod(np.maximum(time - last, 0), self.half_swing)
        return self.flow(self.switch_point(arcs, last), -1, -first) * (-1.0) ** arcs

    def _side_of_strip(self, time: float) -> Points:
        """The same by the value of the fast mode, along which the set is all but endless."""
        rate, fast = self.rate.real, np.sinh(np.linspace(-1, 1, 200) * (_LONGEST_GROWTH - 1))
        last = -np.log((1 + (fast + 1) * np.exp(-rate * time)) / 2) / rate
        slow = np.exp(time / rate) * (2 * np.exp(-last / rate) - 1) - 1
        v = (fast - slow) / (rate - 1 / rate)
        return np.r_[slow - v / rate + 1j * v, math.nan]
