"""The curves that a job's path is made of, and the strokes that run along them.

A curve is a cubic Bézier curve in the joint angles. Its four control poses are within the limits,
so all of it is. A stroke runs along some of a curve, by a law: the coefficients of a polynomial
from the share of the stroke's time to the share of the curve.
"""

import math
from itertools import chain

import numpy as np

from simlab.core.compiler.kernels import Pointer, callback, pointer
from simlab.core.mechanics.dynamics import Dynamics
from simlab.core.values.arrays import Array
from simlab.models.arm.constraints import ground
from simlab.models.arm.linkage import Linkage
from simlab.models.arm.loads import code
from simlab.models.arm.routes import route

SHARES = np.linspace(0, 1, 401)  # of a stroke's time: where it is examined
LEAST_JERK = np.array([0.0, 0, 0, 10, -15, 6])  # the law from rest to rest
EVEN = np.array([0.0, 1, 0, 0, 0, 0])

_LINKS, _BEGIN, _DURATION, _LAW = range(4)  # the constants of `rates`
_CONTROLS = _LAW + len(LEAST_JERK)
_THIRDS = np.linspace(0, 1, 4)[:, np.newaxis]
# From the poses at 0, ⅓, ⅔ and 1 of a cubic, to its control poses.
_THROUGH = np.array([[6, 0, 0, 0], [-5, 18, -9, 2], [2, -9, 18, -5], [0, 0, 0, 6]]) / 6
_ARCS = (0.0, 0.1, 0.3)  # heights to try, as shares of the distance
_BULGE = 0.02  # of the reach: how much wider than its ends a good stroke may swing


def dynamics(controls: Array, law: Array, begin: float, duration: float) -> Dynamics:
    links = controls.shape[1]
    constants = np.concatenate([[links, begin, duration], law, controls.ravel()])
    return Dynamics(rates, constants, 2 * links, tolerance=1e-13)


@callback
def rates(t: float, state: Pointer, p: Pointer, out: Pointer) -> None:
    n, k, b = int(p[_LINKS]), pointer(p, _LAW), pointer(p, _CONTROLS)
    timing = (t - p[_BEGIN], p[_DURATION], k[0], k[1], k[2], k[3], k[4], k[5])
    for i in range(n):
        out[2 * i] = state[2 * i + 1]
        out[2 * i + 1] = code.stroke(*timing, b[i], b[n + i], b[2 * n + i], b[3 * n + i])


def along(
    controls: Array, elapsed: Array, law: Array, duration: Array | float = 1.0
) -> tuple[Array, Array, Array]:
    """Angles, rates and accelerations at a column of times. The rest may have a row for each."""
    terms = np.moveaxis(law, -1, 0)[..., np.newaxis]
    return code.stroke_columns(elapsed, duration, *terms, *np.moveaxis(controls, -2, 0))


def split(controls: Array, share: float) -> tuple[Array, Array]:
    """The curve up to this share of it, and from there on, by de Casteljau's construction."""
    rows = [controls]
    for _ in range(3):
        rows.append((1 - share) * rows[-1][:-1] + share * rows[-1][1:])
    return np.array([it[0] for it in rows]), np.array([it[-1] for it in rows[::-1]])


def tangles(linkage: Linkage, controls: Array) -> bool:
    """Whether a link passes through another on the way."""
    return bool(linkage.crosses(along(controls, SHARES[::10, np.newaxis], EVEN)[0]).any())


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
    for controls in chain((bent(linkage, plain, it) for it in aims), [plain]):
        joints = linkage.joints(along(controls, SHARES[:, np.newaxis], LEAST_JERK)[0])
        width, heights = np.abs(joints[:, -1, 0]).max(), joints[:, 1:, 1] - linkage.ground
        if width < best[0] and _above_ground(heights / linkage.reach):
            if width <= np.abs(line[:, 0]).max() + _BULGE * linkage.reach:
                return 0.0, controls
            best = (width, controls)
    return best


def bent(linkage: Linkage, plain: Array, aims: Array) -> Array:
    """The straight curve, bent so that the tip is at the middle two `aims` on the way."""
    poses = plain.copy()
    for k in (1, 2):
        poses[k] = linkage.solve((aims[k, 0], aims[k, 1]), plain[k], restarts=0).angles
    poses[1:3] = linkage.clip(_THROUGH @ poses)[1:3]
    return poses


def _above_ground(heights: Array) -> bool:
    """Between two samples, a height sags by an eighth of its second difference at most."""
    sag = np.maximum(np.diff(heights, 2, axis=0), 0) / 8
    return bool((heights[1:-1] - sag).min() >= -1e-12)
