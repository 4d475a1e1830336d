"""The least-time control of the damped oscillator, found numerically within a frame.

The switching curve W is known, but not when the first arc meets it. That is one unknown, and which
side of W a point lies on is a closed form, so bisection finds it: there is no guess and no failure.
It works on the modes x + μ·v, each of which obeys ξ̇ = −μ·(ξ − u).
"""

import cmath
import math
from typing import NamedTuple

from simlab.models.oscillator.exact import Plan
from simlab.models.oscillator.plane import Plane

_ROUNDING = 1e-14


class _Bearing(NamedTuple):
    """How a point lies to W."""

    height: float  # positive above W; in no particular unit, but 1e-16 is rounding
    side: int  # 1 if the arc of W in question is on the right of the origin, or else −1
    arc: int
    last: float  # the length of the final arc, if the point is on W


def damped_plan(z: complex, plane: Plane, omega: float = 1.0) -> Plan:
    """The plan from the scaled start `z`."""
    interval = plane.half_swing / omega
    if z == 0:
        return Plan(0.0, 0, 0.0, interval, 0)
    start = _bearing(plane, z, 0.0)
    if abs(start.height) <= _ROUNDING:
        time = start.arc * interval + start.last / omega
        return Plan(time, start.side, interval * (start.arc > 0), interval, start.arc)

    # By symmetry, a start below W is the mirror image of one above it.
    sign, z = (-1, z) if start.height > 0 else (1, -z)
    limit, steps = _next_low_point(plane, z), 0
    low, high = 0.0, min(math.sqrt(abs(z)), 1.0, limit)
    while high < limit and _bearing(plane, z, high).height > 0:
        low, high, steps = high, min(2 * high, limit), steps + 1
    while low < (middle := (low + high) / 2) < high and high > 1e-18 * min(abs(z), 1):
        low, high = (middle, high) if _bearing(plane, z, middle).height > 0 else (low, middle)
        steps += 1
    _, _, arc, last = _bearing(plane, z, high)
    time = (high + last) / omega + arc * interval
    return Plan(time, sign, high / omega, interval, arc + 1, steps)


def _next_low_point(plane: Plane, z: complex) -> float:
    """When x is next least under u = −1. W is met once before then."""
    if not plane.swings:
        return math.inf
    w = z.real + 1 + plane.rate * z.imag  # cmath.phase would raise where its result underflows
    return (math.atan2(w.imag, w.real) + math.pi or math.tau) / plane.rate.imag


def _bearing(plane: Plane, z: complex, t: float) -> _Bearing:
    """That of the point to which u = −1 takes z in the time t."""
    rate = plane.rate
    fast = _mode(z, rate, t)
    if not plane.swings:
        # On W, both modes need the same time to reach zero.
        slow = _mode(z, 1 / rate, t).real
        by_fast = math.copysign(math.log1p(abs(fast)), fast.real) / rate.real
        by_slow = math.copysign(math.log1p(abs(slow)), slow) * rate.real
        size = abs(by_fast) + abs(by_slow) + rate.real * abs(z.real) / (1 + abs(slow))
        height = (by_slow - by_fast) / (size or 1.0)
        return _Bearing(height, -1 if by_fast > 0 else 1, 0, abs(by_fast))

    x = fast.real - plane.zeta * fast.imag / rate.imag
    side = -1 if fast.imag > 0 or (fast.imag == 0 and x < 0) else 1
    x, fast = side * x, side * fast
    if x <= 0:
        return _Bearing(-side, side, 0, abs(fast))
    # On W, this mode is cusp − e^(arc·decrement)·(e^(μ·last) − 1), with a real `last`.
    arc = plane.arc_at(x * (1 - _ROUNDING))  # a cusp belongs to the arc that ends there
    log = _log1p((plane.cusp(arc) - fast) * math.exp(-arc * plane.decrement))
    last = abs(log.imag) / rate.imag
    height = (plane.zeta * last - log.real) / (abs(log.real) + last + arc or 1.0)
    return _Bearing(side * height, side, arc, last)


def _mode(z: complex, rate: complex, t: float) -> complex:
    start = z.real + rate * z.imag
    if abs(rate * t) > 0.5:
        return (start + 1) * cmath.exp(-rate * t) - 1
    half = -rate * t / 2
    return start + (start + 1) * 2 * cmath.exp(half) * cmath.sinh(half)  # exact near the origin


def _log1p(w: complex) -> complex:
    if abs(w) > 0.5:
        return cmath.log(1 + w or 1e-300)
    return 2 * cmath.atanh(w / (2 + w))
