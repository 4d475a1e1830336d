"""The arm's geometry: where its joints are in a pose, and which pose puts its tip on a target."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr
from simlab.models.arm import fabrik

Point = tuple[float, float]
Mask = Any  # a truth value for each pose
Indices = Any

REACHED = 1e-7  # of the whole reach: a target that is missed by less is met
THOROUGH = 240  # restarts

_PRIMES = (2, 3, 5, 7, 11, 13, 17, 19)
_NUDGE = 0.03  # rad


@dataclass(frozen=True, eq=False)
class Pose:
    """`angles` of the joints; `joints`, a row (x, y) for each from the shoulder to the tip;
    whether the target is `reached`; and the `error`, from the tip to the target, in metres.
    """

    angles: Array
    joints: Array
    reached: bool
    error: float


class Linkage:
    """Links and joint limits. Methods take one pose, or an array with a pose in each row."""

    def __init__(
        self,
        lengths: tuple[float, ...],
        limits: tuple[tuple[float, ...], ...],
        pedestal: float = 0.0,
    ) -> None:
        self.ground = 0.0 - pedestal  # its y
        self.lengths = np.array(lengths)
        self.low, self.high = np.array(limits).T.copy()
        self.links, self.reach = len(lengths), sum(lengths)
        self._winds = bool((self.high - self.low >= math.tau).any())
        self.home = self._most_upright()
        self._space = fabrik.workspace(
            self.lengths / self.reach, self.low, self.high, self.ground / self.reach
        )

    def joints(self, angles: Array) -> Array:
        """(x, y) of each joint, from the shoulder to the tip."""
        headings = angles.cumsum(axis=-1)
        joints = np.zeros((*angles.shape[:-1], self.links + 1, 2))
        joints[..., 1:, 0] = self.lengths * np.sin(headings)
        joints[..., 1:, 1] = self.lengths * np.cos(headings)
        return joints.cumsum(axis=-2)

    def clip(self, angles: Array) -> Array:
        return np.minimum(np.maximum(angles, self.low), self.high)

    def above_ground(self, angles: Array) -> Mask:
        heights = (self.lengths * np.cos(angles.cumsum(axis=-1))).cumsum(axis=-1)
        return heights.min(axis=-1) >= self.ground - 2 * fabrik.SUNK * self.reach

    def crosses(self, angles: Array) -> Mask:
        """Whether a link passes through another, or through the pedestal."""
        joints = self.joints(angles) @ np.array([1, 1j]) / self.reach
        foot = np.full_like(joints[..., :1], 1j * self.ground / self.reach)
        chain = np.concatenate([foot, joints], axis=-1)
        # How far each joint is to the left of each link's line.
        offsets = chain[..., np.newaxis, :] - chain[..., :-1, np.newaxis]
        sides = (np.diff(chain).conj()[..., np.newaxis] * offsets).imag
        straddles = sides[..., :-1] * sides[..., 1:] < -fabrik.GRAZE
        return (straddles & straddles.swapaxes(-1, -2)).any(axis=(-1, -2))

    def scattered(self, count: int) -> Array:
        """Poses spread evenly between the limits, always the same. Some are below the ground.

        Where the limits allow more than a turn, they keep to the one that is nearest to straight.
        """
        shares = np.outer(np.arange(1, count + 1), np.sqrt(_PRIMES[: self.links])) % 1
        low = np.maximum(self.low, np.minimum(-math.pi, self.high - math.tau))
        return low + shares * np.minimum(self.high - low, math.tau)

    def _most_upright(self) -> Array:
        pose = np.zeros(self.links)
        for i in range(self.links):
            pose[i] = min(max(0.0 - pose.sum(), self.low[i]), self.high[i])
        if self.above_ground(pose):
            return pose
        poses = self.scattered(4096)
        pose = poses[self.joints(poses)[:, 1:, 1].min(axis=1).argmax()]
        if not self.above_ground(pose):
            raise SimlabError(
                tr("these limits leave the arm no pose above the ground. Widen them."), "limits"
            )
        return pose

    @cached_property
    def _curls(self) -> dict[float, tuple[Array, ...]]:
        """For each side: the full bends, and the tip's distance and bearing for shares of them."""
        tables = {}
        for side, limits in ((1.0, self.high), (-1.0, self.low)):
            bends = limits.clip(-math.pi, math.pi)
            bends[0], shares = 0.0, np.linspace(0, 1, 129)
            x, y = self.joints(shares[:, np.newaxis] * bends)[:, -1].T
            distances, bearings = np.hypot(x, y), np.unwrap(np.arctan2(x, y))
            closing = slice(np.argmax(np.append(np.diff(distances), 1) >= 0), None, -1)
            tables[side] = (bends, *(it[closing] for it in (distances, shares, bearings)))
        return tables

    def arch(self, side: float, x: Array | float, y: Array | float) -> Array:
        """Each joint bent to `side` (±1) by the same share of its limit, with the tip near x, y."""
        bends, distances, shares, bearings = self._curls[side]
        distance = np.hypot(x, y)
        poses = np.multiply.outer(np.interp(distance, distances, shares), bends)
        poses[..., 0] = np.arctan2(x, y) - np.interp(distance, distances, bearings)
        return self.clip(self._wound(poses, 0.0))

    @cached_property
    def _restarts(self) -> dict[bool, Array]:
        """For a target on the left and on the right: the likeliest poses first."""
        others = self.scattered(THOROUGH)
        # Targets at the rim of the workspace need joints at their very limits.
        others[1::2] = self.clip(2 * others[1::2] - (self.low + self.high) / 2)
        x, y = self.reach * np.array([[0.7, 0.3], [0.3, 0.1]])
        return {
            side > 0: np.vstack(
                [self.arch(side, side * x, y), self.arch(-side, side * x, y), others]
            )
            for side in (-1.0, 1.0)
        }

    def solve(
        self,
        target: Point,
        start: Array | None = None,
        restarts: int = THOROUGH,
        loyalty: float = REACHED,
    ) -> Pose:
        """The allowed pose whose tip is nearest to `target`, found from `start` if possible.

        Without a start it is the standard pose, which is found from an arch with its elbow up.
        No link passes through another, or the pedestal, if a pose that is as near avoids it.
        """
        x, y = target
        on_ground = (x, max(y, self.ground))
        angles = self._first_guess(on_ground, start)[np.newaxis]
        miss = self._search(np.array([on_ground]), angles, restarts, loyalty)[0]
        if y < self.ground and max(abs(x) / self.reach - 1, 0) + REACHED < miss < math.inf:
            self._search(np.array([target]), angles, restarts, loyalty)
        angles = angles[0] if miss < math.inf else self.home.copy()
        joints = self.joints(angles)
        error = math.hypot(joints[-1, 0] - x, joints[-1, 1] - y)
        return Pose(angles, joints, error <= REACHED * self.reach, error)

    def standard_poses(self, targets: Array, restarts: int) -> tuple[Array, Array]:
        """The standard pose for each of `targets`, and by how much it misses."""
        poses, misses = np.empty((len(targets), self.links)), np.empty(len(targets))
        for side, chosen in ((1, targets[:, 0] >= 0), (-1, targets[:, 0] < 0)):
            if chosen.any():
                found = self.arch(side, *targets[chosen].T)
                misses[chosen] = self._search(targets[chosen], found, restarts, REACHED)
                poses[chosen] = found
        return poses, misses * self.reach

    def _first_guess(self, target: Point, start: Array | None) -> Array:
        side = 1.0 if target[0] >= 0 else -1.0
        if math.hypot(*target) >= self.reach * (1 - 1e-12):
            stretched = np.zeros(self.links)
            stretched[0] = math.atan2(*target)
            if (self.clip(stretched) == stretched).all():
                return stretched
        if start is None:
            return self.arch(side, *target)
        if not start[1:].any():  # a straight arm could buckle either way: let it be elbow up
            return self.clip(start + side * _NUDGE * np.sign(np.arange(self.links) - 0.5))
        return self.clip(start)

    def _search(self, targets: Array, poses: Array, restarts: int, loyalty: float) -> Array:
        """Solve in place, for targets that are all on one side. Returns the misses."""
        misses, others = np.empty(len(poses)), self._restarts[bool(targets[0, 0] >= 0)][:restarts]
        turns = np.rint(poses / math.tau) if self._winds else 0.0
        fabrik.solve(self._space.copy(), others, loyalty, targets / self.reach, poses, misses)
        self._wound(poses, turns)  # to leave its turn, a link would fold through another
        return misses

    def _wound(self, poses: Array, turns: Array | float) -> Array:
        """In place: each angle with these whole turns, where the limits allow that."""
        if self._winds:
            same = poses + math.tau * (turns - np.rint(poses / math.tau))
            np.copyto(poses, same, where=self.clip(same) == same)
        return poses


# Systems that differ only in their loads share one linkage, and all that is cached for it.
linkage_of = lru_cache(maxsize=16)(Linkage)
