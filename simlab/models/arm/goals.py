"""The pose that a following arm makes for: the standard one, which the workspace map assumes.

That pose jumps in places, as where the elbow changes side at x = 0. There the arm keeps to the pose
that it has until the target is clearly across, so that a hovering hand sets off no swings.
"""

import math

import numpy as np

from simlab.core.values.arrays import Array
from simlab.models.arm.clearance import MARGIN
from simlab.models.arm.constraints import Constraints
from simlab.models.arm.linkage import Linkage, Mask, Point, Pose
from simlab.models.arm.obstacles import Obstacles

ACROSS = 0.05  # of the reach: how far past x = 0 a target must be for the elbow to change side

_RESTARTS, _OTHER_POSES = 40, 24
_LOYALTY = 0.02  # of the reach: the arm does not swing over to miss by only a little less
_AROUND = _LOYALTY * np.array([[1, 0], [-1, 0], [0, 1], [0, -1]])
_ALIKE = 0.8  # rad
_GUARD_SPARE = 0.004


def is_swing(linkage: Linkage, start: Array, end: Array) -> bool:
    """Whether the joints turn far more than the tip moves."""
    if (turn := np.abs(end - start).max()) <= 0.3:
        return False
    tips = linkage.joints(np.array([start, end]))[:, -1]
    return bool(turn * linkage.reach > 6 * math.dist(*tips))


class Goals:
    """`last` is the goal so far, or None to choose afresh. `free` allows the poses that touch
    nothing, and `guard` is the safe region, if the arm is to stay inside it.
    """

    def __init__(
        self, free: Constraints, guard: Constraints | None, cell: Obstacles, last: Array | None
    ) -> None:
        self.linkage, self.free, self.guard, self.cell = free.linkage, free, guard, cell
        self.last = last

    def pose_for(self, target: Point) -> Array:
        target = self._outside(target)
        goal = self._steady(target).angles
        if self.guard and not self._is_safe(goal):
            goal = self._drawn_in(target, self.guard)
        return self._round_obstacles(goal) if self.cell.rows else goal

    def _is_safe(self, pose: Array) -> bool:
        return not self.guard or bool(self.guard.allow(pose, _GUARD_SPARE))

    def _outside(self, target: Point) -> Point:
        """A target in an obstacle, or all but on it, moves to the nearest face that is open."""
        if not self.cell.rows:
            return target
        x, y = target[0], max(target[1], self.linkage.ground)
        low, high = np.hsplit(self.cell.insides, 2)
        low, high = low - (room := 3 * MARGIN * self.linkage.reach), high + room
        places = [(x, y), *((it, y) for it in (*low[:, 0], *high[:, 0]))]
        places += [(x, it) for it in (*low[:, 1], *high[:, 1]) if it >= self.linkage.ground]
        points = np.array(places)[:, np.newaxis]
        covered: Mask = np.any(np.all((low < points) & (points < high), axis=2), axis=1)
        distances = np.where(covered, np.inf, np.abs(points[:, 0] - (x, y)).sum(axis=1))
        return places[distances.argmin()] if covered[0] else target

    def _steady(self, point: Point) -> Pose:
        linkage, last = self.linkage, self.last
        standard = linkage.solve(point, None, _RESTARTS, _LOYALTY)
        if last is None:
            return standard
        if on_axis := abs(point[0]) < ACROSS * linkage.reach:
            standard = self._on_side(point, last, standard)
        if not is_swing(linkage, last, standard.angles):
            return standard
        near = linkage.solve(point, last, 0)
        if on_axis:
            for pose in (near, self._held(last, point)):
                smooth = not is_swing(linkage, last, pose.angles)
                if smooth and self._will_do(pose, standard, 2 * ACROSS):
                    return pose
        if not self._will_do(near, standard, 0 if standard.reached else _LOYALTY):
            return standard
        for x, y in (point + _AROUND * linkage.reach).tolist():
            beside = linkage.solve((x, y), None, _RESTARTS, _LOYALTY).angles
            if _nearer(beside, near.angles, standard.angles) or not self.free.allow(beside):
                return near
        return standard

    def _on_side(self, point: Point, last: Array, standard: Pose) -> Pose:
        """Near the axis: the standard pose, or its like on the side that the arm is on."""
        linkage, (x, y) = self.linkage, point
        mirrored = linkage.solve((-x, y), None, _RESTARTS, _LOYALTY).angles
        if not _nearer(last, mirrored, standard.angles):
            return standard
        arch = linkage.arch(-1.0 if x >= 0 else 1.0, x, max(y, linkage.ground))
        poses = [linkage.solve(point, it, 0) for it in (arch, mirrored)]
        slack = _LOYALTY + 2 * abs(x) / linkage.reach  # which the mirrored pose itself keeps to
        for pose in (*poses, self._held(mirrored, point)):
            alike = np.abs(pose.angles - mirrored).max() < _ALIKE
            if alike and self._will_do(pose, standard, slack):
                return pose
        return standard

    def _held(self, angles: Array, point: Point) -> Pose:
        """A pose as it is, with its miss."""
        joints = self.linkage.joints(angles)
        return Pose(angles, joints, False, math.dist(joints[-1], point))

    def _will_do(self, pose: Pose, best: Pose, slack: float) -> bool:
        close = pose.reached or pose.error <= best.error + slack * self.linkage.reach
        return close and self.linkage.crosses(pose.angles) <= self.linkage.crosses(best.angles)

    def _drawn_in(self, target: Point, guard: Constraints) -> Array:
        """As a crane does, keep the height and draw the load in, to the edge of the safe region."""
        standard = self.linkage.solve(target, None, 1)
        if standard.reached and self._is_safe(standard.angles):
            return standard.angles
        safe = self.last if self.last is not None and guard.allow(self.last) else self.linkage.home
        inner, outer = 0.0, 1.0
        for _ in range(14):
            share = (inner + outer) / 2
            pose = self.linkage.solve((share * target[0], target[1]), None, 1, _LOYALTY).angles
            if self._is_safe(pose):
                inner, safe = share, pose
            else:
                outer = share
        return safe

    def _round_obstacles(self, goal: Array) -> Array:
        """A pose with the same tip that touches nothing, if one is found."""
        if self.free.allow(goal):
            return goal
        linkage, last = self.linkage, goal if self.last is None else self.last
        x, y = linkage.joints(goal)[-1].tolist()
        others = linkage.scattered(_OTHER_POSES)
        for start in (last, *others[np.abs(others - last).sum(axis=1).argsort()]):
            pose = linkage.solve((x, y), start, 0)
            if pose.reached and self.free.allow(pose.angles) and self._is_safe(pose.angles):
                return pose.angles
        return goal


def _nearer(pose: Array, first: Array, second: Array) -> bool:
    """Whether it is nearer to the first, by more than rounding."""
    return bool(np.linalg.norm(pose - first) < np.linalg.norm(pose - second) - 1e-6)
