"""How far the arm keeps from the obstacles, and whether a whole curve keeps far enough."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simlab.core.compiler.kernels import Pointer, helper, kernel, pointer
from simlab.core.values.arrays import Array
from simlab.models.arm.linkage import Linkage
from simlab.models.arm.obstacles import Obstacles

# Lengths here are in units of the arm's whole reach.
_LEAST_STEP, _MOST_STEP = 1e-4, 0.02
_SUNK = 1e-10
_SLOPE = 0.25  # at which the arm must draw away from a surface that it touches
_KEPT = 0.8  # of the gap at a curve's end
_SHOULDER = 0.2  # of the first link: it cannot get away from what stands there, so needs no gap


@dataclass(frozen=True)
class FreeSpace:
    linkage: Linkage
    cell: Obstacles

    @cached_property
    def _boxes(self) -> Array:
        return self.cell.insides / self.linkage.reach

    def _sweep(self, curves: Array, clearance: float, short: float = 0.0) -> Array:
        linkage, found = self.linkage, np.empty((len(curves), 2))
        lengths = linkage.lengths / linkage.reach
        lengths[-1] -= min(short, lengths[-1] / 2)
        ground, places = linkage.ground / linkage.reach, np.zeros((3, 2 * linkage.links + 2))
        sweep(self._boxes, lengths, ground, clearance, np.array(curves), places, found)
        return found

    def gaps(self, poses: Array, short: float = 0.0) -> Array:
        """To the nearest obstacle, as shares of the reach, leaving out the last `short` of the arm.

        A gap is negative in an obstacle or in the ground.
        """
        return self._sweep(np.repeat(poses[:, np.newaxis], 4, axis=1), 0.0, short)[:, 1]

    def blocked_at(self, controls: Array, clearance: float = 0.0) -> float:
        """The share of a curve at which it first comes too near; infinite if it never does.

        The clearance tapers off toward an end that has less.
        """
        return float(self._sweep(controls[np.newaxis], clearance)[0, 0])

    def clear(self, controls: Array, clearance: float) -> bool:
        return self.blocked_at(controls, clearance) == math.inf


@helper
def _greater(a: float, b: float) -> float:
    return a if a > b else b


@helper
def _lesser(a: float, b: float) -> float:
    return a if a < b else b


@helper
def _crosses(box: Pointer, x: float, y: float, dx: float, dy: float) -> bool:
    """No axis separates the segment from the box: neither x, nor y, nor its own normal."""
    half_x, half_y = (box[2] - box[0]) / 2, (box[3] - box[1]) / 2
    off_x, off_y = x + dx / 2 - box[0] - half_x, y + dy / 2 - box[1] - half_y
    return (
        abs(off_x) < half_x + abs(dx) / 2
        and abs(off_y) < half_y + abs(dy) / 2
        and abs(off_x * dy - off_y * dx) < half_x * abs(dy) + half_y * abs(dx)
    )


@helper
def _distance(box: Pointer, x: float, y: float, dx: float, dy: float) -> float:
    """From a segment to a box that it does not cross: from an end of it, or to a corner."""
    least = math.inf
    for end in range(2):
        off_x = _greater(_greater(box[0] - x - end * dx, x + end * dx - box[2]), 0.0)
        off_y = _greater(_greater(box[1] - y - end * dy, y + end * dy - box[3]), 0.0)
        least = _lesser(least, off_x * off_x + off_y * off_y)
    for corner in range(4):
        off_x, off_y = box[corner & 2] - x, box[1 + 2 * (corner & 1)] - y
        along = _lesser(_greater((off_x * dx + off_y * dy) / (dx * dx + dy * dy), 0.0), 1.0)
        off_x, off_y = off_x - along * dx, off_y - along * dy
        least = _lesser(least, off_x * off_x + off_y * off_y)
    return math.sqrt(least)


@helper
def _place(lengths: Array, b: Pointer, s: float, joints: Pointer) -> float:
    """Note where the joints are at the share `s` of a curve. Returns the least height."""
    n, r, heading, lowest = len(lengths), 1 - s, 0.0, math.inf
    for i in range(n):
        heading += r * r * (r * b[i] + 3 * s * b[n + i])
        heading += s * s * (3 * r * b[2 * n + i] + s * b[3 * n + i])
        joints[2 * i + 2] = joints[2 * i] + lengths[i] * math.sin(heading)
        joints[2 * i + 3] = joints[2 * i + 1] + lengths[i] * math.cos(heading)
        lowest = _lesser(lowest, joints[2 * i + 3])
    return lowest


@helper
def _gap(boxes: Array, n: int, joints: Pointer) -> float:
    least = 1.0
    for i in range(n):
        x, y, skip = joints[2 * i], joints[2 * i + 1], 0.0 if i else _SHOULDER
        dx, dy = joints[2 * i + 2] - x, joints[2 * i + 3] - y
        for k in range(len(boxes)):
            box, rest = pointer(boxes, 4 * k), 1 - skip
            if _crosses(box, x, y, dx, dy):
                return -1.0
            gap = _distance(box, x + skip * dx, y + skip * dy, rest * dx, rest * dy)
            least = _lesser(least, gap)
    return least


@helper
def _apart(n: int, joints: Pointer, others: Pointer) -> float:
    most = 0.0
    for i in range(2, 2 * n + 2, 2):
        dx, dy = joints[i] - others[i], joints[i + 1] - others[i + 1]
        most = _greater(most, dx * dx + dy * dy)
    return math.sqrt(most)


@helper
def _top_speed(lengths: Array, b: Pointer) -> float:
    """A bound on the speed of any point of the arm, by the share of the curve."""
    n, most = len(lengths), 0.0
    for k in range(3):
        turning = speed = 0.0
        for i in range(n):
            turning += 3 * (b[(k + 1) * n + i] - b[k * n + i])
            speed += lengths[i] * abs(turning)
        most = _greater(most, speed)
    return most


@kernel("void(f8[:, ::1], f8[::1], f8, f8, f8[:, :, ::1], f8[:, ::1], f8[:, ::1])")
def sweep(
    boxes: Array,
    lengths: Array,
    ground: float,
    clearance: float,
    curves: Array,
    places: Array,
    found: Array,
) -> None:
    """Write where each curve is first blocked, and the gap at its start.

    This is conservative advancement: each step is too short to use up the gap that is left.
    """
    n = len(lengths)
    first, last, now = pointer(places, 0), pointer(places, 2 * n + 2), pointer(places, 4 * n + 4)
    for k in range(len(curves)):
        b = pointer(curves, 4 * n * k)
        sunk = _place(lengths, b, 0.0, first) < ground - _SUNK
        _place(lengths, b, 1.0, last)
        at_first, at_last = _gap(boxes, n, first), _gap(boxes, n, last)
        found[k, 0], found[k, 1] = math.inf, -1.0 if sunk else at_first
        s, speed = 0.0, _top_speed(lengths, b)
        while True:
            height = _place(lengths, b, s, now) - ground
            need = _lesser(
                _KEPT * at_first + _SLOPE * _apart(n, now, first),
                _KEPT * at_last + _SLOPE * _apart(n, now, last),
            )
            need, gap = _greater(need, 0.0), _gap(boxes, n, now)
            # Right at a surface, the arm may leave along it.
            if gap < _greater(_lesser(need - _LEAST_STEP, clearance), 0.0) or height < -_SUNK:
                found[k, 0] = s
                break
            if s == 1:
                break
            room = _lesser(_lesser(gap - _lesser(need, clearance), height), _MOST_STEP)
            # At an end that touches a surface, even a short step could hide a dip into it.
            least = _lesser(_SUNK + speed * _lesser(s, 1 - s) / 2, _LEAST_STEP)
            s = _lesser(s + _greater(room * (1 - _SLOPE), least) / speed, 1.0)
