"""The rates of a chain of any length, in O(n), from the terms that sympy derived for one link."""

import math
from collections.abc import Sequence

import numpy as np

from simlab.core.compiler.generated import derived
from simlab.core.compiler.kernels import Pointer, callback, helper, pointer
from simlab.core.compiler.simd import keep_loops
from simlab.core.mechanics.hand import handled_layout
from simlab.core.values.arrays import Array

link = derived("simlab.models.pendulum.derivation")

_TAIL = handled_layout(0)  # counted from the end of the phase
HEAT, WORK, POINT, _GRIP, _PUSH = _TAIL.heat, _TAIL.work, _TAIL.point, _TAIL.grip, _TAIL.push
_HAND_X, _HAND_Y = _TAIL.hand_x, _TAIL.hand_y

# The constants: this header, then rows of n + 2 numbers, for the pivot, the links and a blank.
ORDER, GRAVITY, DRIVE, DRIVE_FREQUENCY, HAND_RATE, HAND_LIMIT, TOTAL_MASS, DAMPED, HEADER = range(9)
LENGTH, LIGHTNESS, DAMPING = range(3)
_ROWS = 10  # the rest are scratch space for `rates`

STEADYING = 0.05  # the drag on every bob while one is held, as a share of the hand's rate


def constants(
    lengths: Sequence[float],
    masses: Sequence[float],
    dampings: Sequence[float],
    g: float,
    drive: float = 0.0,
    drive_frequency: float = 0.0,
) -> Array:
    rows = np.zeros((_ROWS, len(lengths) + 2))
    rows[LENGTH] = (1, *lengths, 1)
    rows[LIGHTNESS, 1:-1], rows[DAMPING, 1:-1] = np.reciprocal(masses), dampings
    # The hand is a critically damped spring: fast to the eye, and stiff against the weight.
    hand_rate = max(30.0, 15 * math.sqrt(g / sum(lengths)))
    header = (len(lengths), g, drive, drive_frequency, hand_rate, 40 * max(g, 9.81), sum(masses))
    return np.concatenate([header, [any(dampings)], rows.ravel()])


@helper
def given(p: Pointer) -> tuple[Pointer, Pointer, Pointer]:
    """The rows of the lengths, the lightnesses (1/m) and the dampings."""
    rows, size = pointer(p, HEADER), int(p[ORDER]) + 2
    return pointer(rows, 0), pointer(rows, size), pointer(rows, 2 * size)


@helper
def _scratch(last: Pointer, size: int) -> tuple[Pointer, ...]:
    """The seven rows that follow the last given one."""
    a, b, c = pointer(last, size), pointer(last, 2 * size), pointer(last, 3 * size)
    d, e, f = pointer(c, size), pointer(c, 2 * size), pointer(c, 3 * size)
    return a, b, c, d, e, f, pointer(f, size)


@helper
def constant_count(n: int) -> int:
    return HEADER + _ROWS * (n + 2)


@helper
def apply_hands(
    state: Pointer, p: Pointer, sin: Pointer, cos: Pointer, fx: Pointer, fy: Pointer
) -> float:
    """Write the force of the hand and of a push on each bob, and return their power."""
    keep_loops()
    n, rate = int(p[ORDER]), p[HAND_RATE]
    length, lightness, _ = given(p)
    tail = pointer(state, 2 * n)
    drag = STEADYING * rate if tail[_GRIP] else 0.0
    x = y = vx = vy = power = 0.0
    for i in range(1, n + 1):
        dx, dy, dvx, dvy = link.motion(length[i], sin[i], cos[i], state[2 * i - 1])
        x, y, vx, vy = x + dx, y + dy, vx + dvx, vy + dvy
        fx[i], fy[i] = (tail[_PUSH] - drag * vx) / lightness[i], -drag * vy / lightness[i]
        if tail[_GRIP] and i == tail[POINT]:
            ax = rate * (rate * (tail[_HAND_X] - x) - 2 * vx)
            ay = rate * (rate * (tail[_HAND_Y] - y) - 2 * vy)
            grip = p[TOTAL_MASS] / math.sqrt(1 + (ax * ax + ay * ay) / p[HAND_LIMIT] ** 2)
            fx[i], fy[i] = fx[i] + grip * ax, fy[i] + grip * ay
        power += fx[i] * vx + fy[i] * vy
    return power


@callback
def rates(t: float, state: Pointer, p: Pointer, out: Pointer) -> None:
    keep_loops()
    n = int(p[ORDER])
    length, w, damping = given(p)
    sin, cos, torque, ax, ay, ratio, tension = _scratch(damping, n + 2)

    heating = 0.0
    for i in range(1, n + 1):
        sin[i], cos[i] = math.sin(state[2 * i - 2]), math.cos(state[2 * i - 2])
        torque[i], loss = link.friction(damping[i], state[2 * i - 1])
        heating += loss
        ax[i] = ay[i] = 0.0
    drive = p[DRIVE] * math.sin(p[DRIVE_FREQUENCY] * t) if p[DRIVE] else 0.0
    torque[1] += drive
    power = drive * state[1]
    if state[2 * n + POINT]:
        power += apply_hands(state, p, sin, cos, ax, ay)
    out[2 * n + HEAT], out[2 * n + WORK] = heating, power

    # The Thomas algorithm: eliminate down the chain, then substitute back up.
    inverse = carried = 0.0
    for i in range(1, n + 1):
        h, j = i - 1, i + 1
        rod, below = (length[i], sin[i], cos[i]), (torque[j], length[j], sin[j], cos[j])
        ax[i], ay[i] = link.free_acceleration(
            p[GRAVITY], w[i], ax[i], ay[i], torque[i], *rod, *below
        )
        coupling, diagonal, slack = link.constraint(
            w[h], w[i], sin[h], cos[h], *rod, state[2 * i - 1], ax[h], ay[h], ax[i], ay[i]
        )
        ratio[h] = coupling * inverse
        inverse = 1 / (diagonal - coupling * ratio[h])
        carried = tension[i] = (slack - coupling * carried) * inverse
    for i in range(n - 1, 0, -1):
        tension[i] -= ratio[i] * tension[i + 1]

    for i in range(1, n + 1):
        h, j = i - 1, i + 1
        above, below = (w[h], tension[h], sin[h], cos[h]), (w[i], tension[j], sin[j], cos[j])
        out[2 * i - 2] = state[2 * i - 1]
        out[2 * i - 1] = link.angular_acceleration(
            *above, length[i], sin[i], cos[i], *below, ax[h], ay[h], ax[i], ay[i]
        )
