"""A way from one pose to another that keeps to the constraints, in straight moves of the joints."""

import heapq
from functools import lru_cache

import numpy as np

from simlab.core.values.arrays import Array
from simlab.models.arm.constraints import Constraints
from simlab.models.arm.linkage import Indices, Mask

_LIFTS = 0.5 ** np.arange(16, -1, -1.0)[:, np.newaxis]
_STOPS = 96
_SHARES = np.linspace(1, 0, 257)[:, np.newaxis] ** 2


def route(constraints: Constraints, start: Array, goal: Array) -> list[Array]:
    """The poses to pass through, `goal` last; or none, if no way is found."""
    unwinding: list[Array] = []
    if way := _detour(constraints, start, goal):
        return way
    roadmap = _roadmap(constraints)
    last_legs = constraints.clear(roadmap.stops, goal)
    for _ in range(4 * constraints.linkage.links if last_legs.any() else 0):
        if way := roadmap.search(start, goal, last_legs):
            return unwinding + way
        if (looser := _unwound(constraints, start)) is None:
            break
        unwinding.append(start := looser)
    return []


def _detour(constraints: Constraints, start: Array, goal: Array) -> list[Array]:
    """Straight there, or by one pose beside the middle: more upright, or with one joint turned."""
    if constraints.clear(start, goal)[0]:
        return [goal]
    linkage, middle = constraints.linkage, (start + goal) / 2
    turns = np.abs(goal - start).max() * np.vstack([np.eye(linkage.links), -np.eye(linkage.links)])
    for offsets in (_LIFTS * (linkage.home - middle), np.vstack([turns / 4, turns])):
        vias = linkage.clip(middle + offsets)
        vias = vias[constraints.clear(start, vias)]
        vias = vias[constraints.clear(vias, goal)]
        if len(vias):
            return [vias[:2][-1], goal]  # the least lift would graze the ground
    return []


def _unwound(constraints: Constraints, pose: Array) -> Array | None:
    """Out of a coil that no stop can be seen from: the longest clear turn of one joint homeward."""
    turns = np.vstack([np.diag(constraints.linkage.home - pose) / it for it in (1, 2, 4, 8)])
    gains = np.abs(turns).sum(axis=1) * constraints.clear(pose, pose + turns)
    return pose + turns[gains.argmax()] if gains.max() > 0.01 else None


def farthest(constraints: Constraints, start: Array, goal: Array) -> Array:
    """How far the straight move gets before it would break a constraint."""
    poses = start + _SHARES * (goal - start)
    blocked = np.flatnonzero(~constraints.allow(poses, spare=1e-3))
    return poses[min(blocked[-1] + 1, len(poses) - 1)] if len(blocked) else start


class _Roadmap:
    """Fixed stops that meet the constraints, so that a search from one goes on the same way."""

    def __init__(self, constraints: Constraints) -> None:
        linkage = constraints.linkage
        poses = linkage.scattered(40 * _STOPS)
        # Half of them zigzag up the axis, which is the way to the other side that leans least.
        leans = linkage.joints(poses)[:, 1:, 0]
        narrow = np.argsort(np.abs(leans[:, -1]) + np.abs(leans.mean(axis=1)), kind="stable")
        inside = constraints.allow(poses)
        chosen = [poses[narrow[inside[narrow]][: _STOPS // 2]], poses[inside][: _STOPS // 2]]
        self._constraints, self.stops = (
            constraints,
            np.unique(np.vstack([linkage.home, *chosen]), axis=0),
        )
        self._neighbours: dict[int, Indices] = {}

    def _visible(self, pose: Array) -> Indices:
        return np.flatnonzero(self._constraints.clear(pose, self.stops))

    def search(self, start: Array, goal: Array, last_legs: Mask) -> list[Array]:
        """A*, by distance in the joint angles. `last_legs` are the stops that see the goal."""
        stops = self.stops
        remaining = np.linalg.norm(stops - goal, axis=1)
        travelled = np.full(len(stops), np.inf)
        frontier: list[tuple[float, tuple[int, ...]]] = []

        def extend(path: tuple[int, ...], pose: Array, so_far: float, onward: Indices) -> None:
            legs = np.linalg.norm(stops[onward] - pose, axis=1)
            better = (legs > 0) & (so_far + legs < travelled[onward])
            travelled[onward[better]] = so_far + legs[better]
            for stop in onward[better].tolist():
                heapq.heappush(frontier, (travelled[stop] + remaining[stop], (*path, stop)))

        extend((), start, 0.0, self._visible(start))
        while frontier:
            estimate, path = heapq.heappop(frontier)
            stop = path[-1]
            if last_legs[stop]:
                return [*stops[list(path)], goal]
            if estimate <= travelled[stop] + remaining[stop]:
                if stop not in self._neighbours:
                    self._neighbours[stop] = self._visible(stops[stop])
                extend(path, stops[stop], travelled[stop], self._neighbours[stop])
        return []


_roadmap = lru_cache(maxsize=8)(_Roadmap)
