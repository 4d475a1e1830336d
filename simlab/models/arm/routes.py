"""A way from one pose to another inside the fences, in straight moves of the joints."""

import heapq
from functools import lru_cache

import numpy as np

from simlab.core.arrays import Array
from simlab.models.arm.fences import Fences
from simlab.models.arm.linkage import Indices

_LIFTS = 0.5 ** np.arange(16, -1, -1.0)[:, np.newaxis]
_STOPS = 96
_SHARES = np.linspace(1, 0, 257)[:, np.newaxis] ** 2


def route(fences: Fences, start: Array, goal: Array) -> list[Array]:
    """The poses to pass through, `goal` last; or none, if no way is found."""
    if fences.clear(start, goal)[0]:
        return [goal]
    middle = (start + goal) / 2
    lifted = middle + _LIFTS * (fences.linkage.home - middle)
    usable = np.flatnonzero(fences.clear(start, lifted) & fences.clear(lifted, goal))
    if len(usable):
        return [lifted[usable[:2][-1]], goal]  # the least lift would graze the ground
    return _roadmap(fences).search(start, goal)


def farthest(fences: Fences, start: Array, goal: Array) -> Array:
    """How far the straight move gets before it meets a fence."""
    poses = start + _SHARES * (goal - start)
    blocked = np.flatnonzero(~fences.allow(poses, spare=1e-3))
    return poses[min(blocked[-1] + 1, len(poses) - 1)] if len(blocked) else start


class _Roadmap:
    """Fixed stops inside the fences, so that a search from one of them goes on the same way."""

    def __init__(self, fences: Fences) -> None:
        linkage = fences.linkage
        poses = linkage.scattered(40 * _STOPS)
        # Half of them zigzag up the axis, which is the way to the other side that leans least.
        leans = linkage.joints(poses)[:, 1:, 0]
        narrow = np.argsort(np.abs(leans[:, -1]) + np.abs(leans.mean(axis=1)), kind="stable")
        inside = fences.allow(poses)
        chosen = [poses[narrow[inside[narrow]][: _STOPS // 2]], poses[inside][: _STOPS // 2]]
        self._fences, self._stops = fences, np.unique(np.vstack([linkage.home, *chosen]), axis=0)
        self._neighbours: dict[int, Indices] = {}

    def _visible(self, pose: Array) -> Indices:
        return np.flatnonzero(self._fences.clear(pose, self._stops))

    def search(self, start: Array, goal: Array) -> list[Array]:
        """A*, by distance in the joint angles."""
        stops = self._stops
        last_legs = self._fences.clear(stops, goal)
        if not last_legs.any():
            return []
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
