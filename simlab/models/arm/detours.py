"""The way to a waypoint among obstacles: which pose to end in, and along which curves."""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from simlab.core.engine.cancelling import checkpoint
from simlab.core.values.arrays import Array
from simlab.models.arm import strokes
from simlab.models.arm.free_space import FreeSpace
from simlab.models.arm.linkage import REACHED, Point
from simlab.models.arm.strokes import straight, strokes_between

CLEARANCE = 0.025  # of the reach, where there is room

_EFFORTS = {CLEARANCE: 150, CLEARANCE / 4: 250, 0.0: 500}  # each clearance, and rounds of search
_LIFTS = (0.05, 0.1, 0.2, 0.35)  # of the reach: heights to try, over what is in the way
_POSES = 3  # that are tried for a waypoint
_STARTS = 40  # for each link, from which other poses are sought
_ALIKE = 0.5  # rad: poses that are nearer than this are not both tried


class Leg(NamedTuple):
    """With no curves, the arm is there already, or else cannot get there."""

    end: Array
    curves: list[Array]
    clearance: float = 0.0  # that it keeps, as a share of the reach
    detour: bool = False  # its corners are not places to stop at
    collides: bool = False


@lru_cache(maxsize=1024)
def leg_to(space: FreeSpace, angles: tuple[float, ...], point: Point) -> Leg:
    """The plain way to the standard pose, if that is clear, and if no other is either."""
    linkage, start = space.linkage, np.array(angles)
    standard = linkage.solve(point).angles
    if space.cell.rows and space.gaps(start[np.newaxis])[0] >= 0:
        for end in islice(poses_at(space, point), _POSES):
            if found := _clear_leg(space, start, end):
                return found
    curves = strokes_between(linkage, start, standard) if (start != standard).any() else []
    collides = bool(space.cell.rows) and not all(space.clear(it, 0.0) for it in curves)
    return Leg(standard, curves, collides=collides)


def poses_at(space: FreeSpace, point: Point) -> Iterator[Array]:
    """Poses that touch no obstacle: first those that have room, and are most like the standard."""
    linkage, standard = space.linkage, space.linkage.solve(point)

    def crowding(poses: Array) -> Array:
        gaps = space.gaps(poses, short=3 * CLEARANCE)  # the tip itself is where it has to be
        return np.where(space.gaps(poses) < 0, np.inf, np.maximum(1 - 2 * gaps / CLEARANCE, 0))

    tried = []
    if not crowding(standard.angles[np.newaxis])[0]:
        tried.append(standard.angles)
        yield standard.angles
    starts = linkage.scattered(_STARTS * linkage.links)
    found = [standard, *(linkage.solve(point, it, restarts=0) for it in starts)]
    poses = np.array(
        [it.angles for it in found if it.error <= standard.error + REACHED * linkage.reach]
    )
    costs = np.linalg.norm(poses - standard.angles, axis=1) + 2 * crowding(poses)
    costs += 100 * linkage.crosses(poses)
    for pose in poses[np.argsort(costs, kind="stable")[: np.isfinite(costs).sum()]]:
        if all(math.dist(pose, it) > _ALIKE for it in tried):
            tried.append(pose)
            yield pose


def _clear_leg(space: FreeSpace, start: Array, end: Array) -> Leg | None:
    if (start == end).all():
        return Leg(end, [], CLEARANCE)
    plain = strokes_between(space.linkage, start, end)
    for clearance, rounds in _EFFORTS.items():
        checkpoint()
        if plain and all(space.clear(it, clearance) for it in plain):
            return Leg(end, plain, clearance)
        search = _Search(space, start, end, clearance)
        if curves := next(filter(search.allows, _over(space, start, end)), []) or search.run(
            rounds
        ):
            return Leg(end, curves, clearance, detour=True)
    return None


def _over(space: FreeSpace, start: Array, end: Array) -> Iterator[list[Array]]:
    """As an operator would go: in an arc over what is between, or up, across and down."""
    linkage, plain = space.linkage, straight(start, end)
    line = straight(*linkage.joints(plain[[0, -1]])[:, -1])
    left, bottom, width, height = space.cell.boxes.T
    between = (left <= line[:, 0].max()) & (left + width >= line[:, 0].min())
    tops = np.unique(np.append((bottom + height)[between], line[:, 1].min()))
    levels = np.add.outer(tops[tops >= line[:, 1].min()][-3:], np.multiply(_LIFTS, linkage.reach))
    for level in np.sort(levels[levels < linkage.reach]):
        aims = np.column_stack([line[:, 0], np.maximum(line[:, 1], level)])
        yield [strokes.bent(linkage, plain, aims)]
        vias = [
            linkage.solve((x, level), pose, restarts=0).angles
            for (x, y), pose in ((line[0], start), (line[-1], end))
            if y < level
        ]
        yield [straight(a, b) for a, b in pairwise([start, *vias, end]) if (a != b).any()]


class _Search:
    """RRT-Connect (Kuffner and LaValle), in straight moves of the joints. It is always the same."""

    def __init__(self, space: FreeSpace, start: Array, end: Array, clearance: float) -> None:
        self.space, self.ends, self.clearance = space, np.array([start, end]), clearance
        self._tangled = space.linkage.crosses(self.ends).any()
        # A joint counts by the length that it swings.
        self._weights = space.linkage.lengths[::-1].cumsum()[::-1]

    def allows(self, curves: list[Array]) -> bool:
        space, corners = self.space, np.array([it[0] for it in curves])[1:]
        return (
            bool((space.gaps(corners) >= self.clearance).all())
            and all(space.clear(it, self.clearance) for it in curves)
            and (self._tangled or not any(strokes.tangles(space.linkage, it) for it in curves))
        )

    def _sees(self, start: Array, end: Array) -> bool:
        return self.allows([straight(start, end)])

    def run(self, rounds: int) -> list[Array]:
        aims = self.space.linkage.scattered(20 * rounds)
        aims = aims[self.space.gaps(aims) >= self.clearance][:rounds]
        # A tree is the way from its root to each of its poses.
        trees = [[it[np.newaxis]] for it in self.ends]
        for number, aim in enumerate(aims):
            side = number % 2
            if (out := self._extend(trees[side], aim)) is None:
                continue
            back = self._extend(trees[1 - side], out[-1])
            if back is not None and (back[-1] == out[-1]).all():
                way = np.vstack([out, back[-2::-1]])
                return self._shortened(way[::-1] if side else way)
        return []

    def _extend(self, tree: list[Array], aim: Array) -> Array | None:
        """Grow from the nearest pose toward `aim`, for as far as there is room."""
        offsets = (np.array([it[-1] for it in tree]) - aim) * self._weights
        way = tree[np.linalg.norm(offsets, axis=1).argmin()]
        share = self.space.blocked_at(straight(way[-1], aim), self.clearance)
        pose = aim if share == math.inf else way[-1] + 0.7 * share * (aim - way[-1])
        if share < 0.02 or self.space.gaps(pose[np.newaxis])[0] < self.clearance:
            return None
        if not self._sees(way[-1], pose):
            return None
        tree.append(np.vstack([way, pose]))
        return tree[-1]

    def _shortened(self, way: Array) -> list[Array]:
        """Cut corners, from each end in turn."""
        for _ in range(4):
            halves = np.repeat(way, 2, axis=0)
            stops = (halves[:-1] + halves[1:]) / 2
            roomy = self.space.gaps(stops) >= self.clearance
            roomy[::2] = True
            stops, kept = stops[roomy], [0]
            while (at := kept[-1]) < len(stops) - 1:
                onward = range(len(stops) - 1, at + 1, -1)
                kept.append(next((k for k in onward if self._sees(stops[at], stops[k])), at + 1))
            way = stops[kept][::-1]
        return [straight(a, b) for a, b in pairwise(way) if (a != b).any()]


def rounded(space: FreeSpace, before: Array, after: Array, clearance: float) -> list[list[Array]]:
    """What to put for each of two curves, so that they meet in the same pose without a corner.

    Less and less of each is changed, until that is clear. Nothing is returned if it never is, or
    if the way turns straight back.
    """
    linkage, corner = space.linkage, after[0]
    room = np.minimum(corner - linkage.low, linkage.high - corner)
    handles = np.array([corner - before[2], after[1] - corner])
    # A curve's two handles are sized alike, so that the scale of s cannot drift along a long path.
    sizes = np.linalg.norm([corner - before[0], after[-1] - corner], axis=1) / 3
    lengths = np.linalg.norm(handles, axis=1, keepdims=True)
    if min(sizes.min(), lengths.min()) < 1e-9:
        return []
    between = (handles / lengths).mean(axis=0)  # the sharper the corner, the shorter
    for share in (1, 0.4, 0.1, 0.03):
        (early, last), (first, late) = strokes.split(before, 1 - share), strokes.split(after, share)
        most = room / (share * sizes.max())
        heading = np.clip(between, -most, most)
        last[2], first[1] = corner - share * sizes[0] * heading, corner + share * sizes[1] * heading
        if np.linalg.norm(heading) > 0.03 and all(
            space.clear(new, clearance)
            and (not strokes.tangles(linkage, new) or strokes.tangles(linkage, old))
            for old, new in ((before, last), (after, first))
        ):
            return [[last], [first]] if share == 1 else [[early, last], [first, late]]
    return []
