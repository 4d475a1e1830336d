"""The least-time control of the undamped oscillator, in closed form.

Scaled so that z = (x − l + i·ẋ/ω)·k/max_force, the motion under u = ±1 is a clockwise turn about
z = ±1 at the rate ω. The switching curve W is the lower half circles about 1, 3, 5, … and the upper
ones about −1, −3, …. Above W the control is −1. After the first switch it reverses every half
turn, each of which moves the state one half circle inward, until the last leads to the origin.
"""

import math
from dataclasses import dataclass

_ROUNDING = 1e-14


@dataclass(frozen=True)
class Plan:
    """A bang-bang control whose switches are `interval` apart. Times are in seconds."""

    time: float
    first_sign: int  # 0 for a start that is at rest already
    first_switch: float
    interval: float
    switch_count: int
    iterations: int = 0  # none for a closed form

    def switches(self, most: int) -> list[float]:
        return [self.first_switch + k * self.interval for k in range(min(self.switch_count, most))]


def exact_plan(z: complex, omega: float = 1.0) -> Plan:
    """The plan from the scaled start `z`."""
    if z == 0:
        return Plan(0.0, 0, 0.0, math.pi / omega, 0)
    # W is found by radius rather than by height, which is ill-conditioned where W is steep.
    along = abs(z.real) % 2
    depth = along * (2 - along) - z.imag**2
    inside = depth > _ROUNDING * (abs(z.real) + z.imag**2)
    above = z.real > 0 if inside else z.imag > 0 or (z.imag == 0 and z.real < 0)
    # By symmetry, a start below W is the mirror image of one above it.
    sign, (x, y) = (-1, (z.real, z.imag)) if above else (1, (-z.real, -z.imag))

    excess = x * (x + 2) + y * y  # r² − 1 for the first arc, kept exact near the origin
    heading = math.atan2(y + 0.0, x + 1)
    noise = _ROUNDING * (abs(x) + x * x + y * y)
    if excess <= noise:
        return Plan(heading / omega, sign, 0.0, math.pi / omega, 0)
    half_turns = max(math.ceil((math.sqrt(1 + excess - noise) - 1) / 2) - 1, 0)
    centres = 2 * half_turns + 2  # from −1 to the centre of the half circle that the arc meets
    gap = excess - centres * (centres - 2)
    last = 2 * math.asin(math.sqrt(min(max(gap / (4 * centres), 0), 1)))
    first = heading + math.atan2(math.sin(last), centres - math.cos(last))
    total = first + half_turns * math.pi + last
    return Plan(total / omega, sign, first / omega, math.pi / omega, half_turns + 1)
