"""The smooth moves that a job is made of.

A stroke is a cubic Bézier curve in the joint angles, run from rest to rest with the least jerk.
Its four control poses are within the limits, so all of it is.
"""

import math
from itertools import chain

import numpy as np

from simlab.core.compiler.kernels import Pointer, callback, pointer
from simlab.core.values.arrays import Array
from simlab.models.arm.constraints import ground
from simlab.models.arm.linkage import Linkage
from simlab.models.arm.loads import G, code, efforts
from simlab.models.arm.routes import route

SHARES = np.linspace(0, 1, 401)  # of a stroke's time: where it is examined

_THIRDS = np.linspace(0, 1, 4)[:, np.newaxis]
# From the poses at 0, ⅓, ⅔ and 1 of a cubic, to its control poses.
_THROUGH = np.array([[6, 0, 0, 0], [-5, 18, -9, 2], [2, -9, 18, -5], [0, 0, 0, 6]]) / 6
_ARCS = (0.0, 0.1, 0.3)  # heights to try, as shares of the distance
_BULGE = 0.02  # of the reach: how much wider than its ends a good stroke may swing


@callback
def rates(t: float, state: Pointer, p: Pointer, out: Pointer) -> None:
    """The constants are the number of links, the beginning, the duration and the control poses."""
    n, elapsed, duration, b = int(p[0]), t - p[1], p[2], pointer(p, 3)
    for i in range(n):
        out[2 * i] = state[2 * i + 1]
        out[2 * i + 1] = code.stroke(elapsed, duration, b[i], b[n + i], b[2 * n + i], b[3 * n + i])


def straight(start: Array, end: Array) -> Array:
    controls = start + _THIRDS * (end - start)
    controls[-1] = end
    return controls


def strokes_between(linkage: Linkage, start: Array, end: Array) -> list[Array]:
    """The control poses of each stroke; none, if there is no way.

    It is the radius that loads an arm. So where one stroke would swing wide, as when the elbow
    changes side, the arm rises upright on the way if that keeps it narrower.
    """
    width, direct = _narrowest(linkage, start, end)
    if width > 0:
        up, down = _narrowest(linkage, start, linkage.home), _narrowest(linkage, linkage.home, end)
        if max(up[0], down[0]) < width - _BULGE * linkage.reach:
            return [it for it in (up[1], down[1]) if np.ptp(it, axis=0).any()]
    if width < math.inf:
        return [direct]
    way = route(ground(linkage), start, end)
    return [straight(a, b) for a, b in zip([start, *way], way, strict=False)]


def _narrowest(linkage: Linkage, start: Array, end: Array) -> tuple[float, Array]:
    """A stroke whose tip keeps near the straight line, or arcs over it, and how wide it swings.

    The width is 0 if it is hardly more than that of the ends, and infinite if the ground is hit.
    """
    plain = straight(start, end)
    tips = linkage.joints(plain)[:, -1]
    line, distance = straight(tips[0], tips[-1]), math.dist(tips[0], tips[-1])
    aims = [line + np.array([0.0, arc * distance]) for arc in _ARCS]
    aims.append(np.column_stack([line[:, 0], tips[:, 1]]))
    best = (math.inf, plain)
    for controls in chain((_bent(linkage, plain, it) for it in aims), [plain]):
        joints = linkage.joints(_motion(controls)[0])
        width = np.abs(joints[:, -1, 0]).max()
        if width < best[0] and _above_ground(joints[:, 1:, 1] / linkage.reach):
            if width <= np.abs(line[:, 0]).max() + _BULGE * linkage.reach:
                return 0.0, controls
            best = (width, controls)
    return best


def duration_of(linkage: Linkage, controls: Array, speed: float, acceleration: float) -> float:
    """The least time in which no joint, nor the tip, passes `speed` or `acceleration`."""
    angles, speeds, accelerations = _motion(controls)
    headings, turning = angles.cumsum(axis=1), speeds.cumsum(axis=1)
    velocities = (linkage.lengths * turning * np.exp(1j * headings)).cumsum(axis=1)
    needs = efforts(linkage, angles, speeds, accelerations)
    hardest = np.hypot(needs.fx, needs.fy - G).max()
    return max(np.abs(velocities).max() / speed, math.sqrt(hardest / acceleration), 0.01)


def _motion(controls: Array) -> tuple[Array, Array, Array]:
    """Angles, rates and accelerations along a stroke that takes one second."""
    return code.stroke_columns(SHARES[:, np.newaxis], 1.0, *controls)


def _bent(linkage: Linkage, plain: Array, aims: Array) -> Array:
    poses = plain.copy()
    for k in (1, 2):
        poses[k] = linkage.solve((aims[k, 0], aims[k, 1]), plain[k], restarts=0).angles
    poses[1:3] = linkage.clip(_THROUGH @ poses)[1:3]
    return poses


def _above_ground(heights: Array) -> bool:
    """Between two samples, a height sags by an eighth of its second difference at most."""
    sag = np.maximum(np.diff(heights, 2, axis=0), 0) / 8
    return bool((heights[1:-1] - sag).min() >= -1e-12)
