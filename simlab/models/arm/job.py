"""A job: waypoints, planned as one motion that begins at rest on the first of them at t = 0.

The plan depends on the geometry and the speed alone, never on a mass. So a remedy that changes a
mass or the base is judged on the very same motion.
"""

import math
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from simlab.core.mechanics.dynamics import Dynamics
from simlab.core.mechanics.hand import GRABBED
from simlab.core.mechanics.hybrid import Event
from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr
from simlab.core.values.numbers import format_number
from simlab.models.arm import strokes
from simlab.models.arm.linkage import Indices, Linkage, Mask, Point
from simlab.models.arm.loads import Efforts, G, code, efforts
from simlab.models.arm.waypoints import GRAB, MOVE, RELEASE

GRIP = 0.02  # of the reach: how near the block the tip must be to grab it

_DWELL = 0.4  # s


class Stroke(NamedTuple):
    begin: float
    duration: float
    controls: Array
    waypoint: int  # the index of the one that it leads to, or rests at
    holding: bool
    event: Event | None = None  # what happens as it begins

    @property
    def moves(self) -> bool:
        return bool(np.ptp(self.controls, axis=0).any())


class Problem(NamedTuple):
    t: float
    waypoint: int
    text: str


class Limit(NamedTuple):
    """What keeps the fastest timing from being faster."""

    kind: str  # "torque", "speed" or "tipping"
    joint: int | None  # its index

    @property
    def label(self) -> str:
        if self.joint is None:
            return tr("Tipping")
        if self.kind == "speed":
            return tr("Speed of joint {number}", number=self.joint + 1)
        return tr("Torque of joint {number}", number=self.joint + 1)


class Samples(NamedTuple):
    """The job examined closely. The efforts hold every moment twice: in motion, then at rest."""

    t: Array
    holding: Mask
    efforts: Efforts


class Job:
    """It begins empty if its first action is a grab, and otherwise with the payload in hand."""

    def __init__(
        self,
        linkage: Linkage,
        waypoints: tuple[tuple[float, ...], ...],
        speed: float,
        acceleration: float,
    ) -> None:
        self.linkage, self.waypoints = linkage, waypoints
        self.strokes: list[Stroke] = []
        self.problems: list[Problem] = []
        self.duration = 0.0
        first = next((it for it in waypoints if it[2] != MOVE), None)
        self._holding = first is None or first[2] == RELEASE
        # The block waits on a stand for the first grab. Each drop is its time, and from where.
        self.stand: Point | None = (first[0], first[1]) if first and not self._holding else None
        self._drops: list[tuple[float, Point]] = []
        self._pose = linkage.solve((waypoints[0][0], waypoints[0][1])).angles
        self._rest(0, _DWELL)
        for index, (x, y, action, *_) in enumerate(waypoints):
            self._travel(index, (x, y), speed, acceleration)
            if action != MOVE:
                (self._grab if action == GRAB else self._release)(index)
        self._rest(len(waypoints) - 1, _DWELL, Event("job_done", tr("Job done")))
        self.duration = self.strokes[-1].begin
        self.begins, self._durations, self._controls, self._leads_to, self._holds = (
            np.array(column) for column in list(zip(*self.strokes, strict=True))[:5]
        )
        self._dynamics: dict[int, Dynamics] = {}

    # Planning.

    def _add(
        self, index: int, controls: Array, duration: float, event: Event | None = None
    ) -> None:
        self.strokes.append(Stroke(self.duration, duration, controls, index, self._holding, event))
        self._pose, self.duration = controls[-1], self.duration + duration

    def _rest(self, index: int, duration: float, event: Event | None = None) -> None:
        self._add(index, np.tile(self._pose, (4, 1)), duration, event)

    def _fault(self, index: int, text: str) -> None:
        self.problems.append(Problem(self.duration, index, text))

    def _named(self, index: int) -> str:
        x, y, *_ = self.waypoints[index]
        return tr("Waypoint {number} {place}", number=index + 1, place=_written((x, y)))

    def _travel(self, index: int, point: Point, speed: float, acceleration: float) -> None:
        pose = self.linkage.solve(point)
        if (pose.angles != self._pose).any():
            way = strokes.strokes_between(self.linkage, self._pose, pose.angles)
            for it in way:
                self._add(index, it, strokes.duration_of(self.linkage, it, speed, acceleration))
            if not way:
                self._fault(
                    index,
                    tr(
                        "{waypoint} cannot be approached from the one before it: add one between.",
                        waypoint=self._named(index),
                    ),
                )
        if not pose.reached:
            waypoint, gap = self._named(index), format_number(pose.error, 3)
            self._fault(
                index, tr("{waypoint} is out of reach, by {gap} m.", waypoint=waypoint, gap=gap)
            )

    def _tip(self) -> Point:
        x, y = self.linkage.joints(self._pose)[-1].tolist()
        return x, max(y, 0.0)

    def _grab(self, index: int) -> None:
        block = self.resting_place
        if block is None:
            self._fault(
                index,
                tr(
                    "{waypoint} has nothing to grab: the block is in hand already.",
                    waypoint=self._named(index),
                ),
            )
        elif math.dist(self._tip(), block) > GRIP * self.linkage.reach:
            self._fault(
                index,
                tr(
                    "{waypoint} grabs nothing: the block lies at {block}.",
                    waypoint=self._named(index),
                    block=_written(block),
                ),
            )
        else:
            self._holding = True
            self._rest(index, _DWELL, GRABBED)

    def _release(self, index: int) -> None:
        if not self._holding:
            self._fault(
                index,
                tr(
                    "{waypoint} has nothing to release: grab the block first.",
                    waypoint=self._named(index),
                ),
            )
            return
        self._holding = False
        self._drops.append((self.duration, self._tip()))
        self._rest(
            index, max(_DWELL, math.sqrt(2 * self._tip()[1] / G)), Event("released", tr("Released"))
        )

    @property
    def resting_place(self) -> Point | None:
        """Where the block lies after the last waypoint, unless it is in hand."""
        if self._holding:
            return None
        return (self._drops[-1][1][0], 0.0) if self._drops else self.stand

    # Playing.

    def index_at(self, t: Array | float) -> Indices:
        return np.maximum(np.searchsorted(self.begins, t, side="right") - 1, 0)

    def motion(self, t: Array, index: Indices = None) -> tuple[Array, Array, Array]:
        """Angles, rates and accelerations."""
        index = self.index_at(t) if index is None else index
        durations = self._durations[index, np.newaxis]
        elapsed = np.minimum((t - self.begins[index])[:, np.newaxis], durations)
        return code.stroke_columns(elapsed, durations, *self._controls[index].transpose(1, 0, 2))

    def holding(self, t: Array) -> Mask:
        return self._holds[self.index_at(t)]

    def targets(self, t: Array) -> Array:
        return np.array(self.waypoints)[self._leads_to[self.index_at(t)], :2]

    def loose_block(self, t: float) -> Point | None:
        """Where the block is, while it is not in hand."""
        if self._holds[self.index_at(t)]:
            return None
        for dropped, (x, y) in reversed(self._drops):
            if dropped <= t:
                return x, max(y - G * (t - dropped) ** 2 / 2, 0.0)
        return self.stand

    def blocks(self, t: float) -> list[Point]:
        """Where every block is that is not in hand."""
        return [block] if (block := self.loose_block(t)) else []

    def binding(self, t: float) -> Limit | None:
        """The limit that the fastest timing is at; None at rest, and in a smooth job."""
        return None

    def dynamics(self, index: int) -> Dynamics:
        if index not in self._dynamics:
            begin, duration, controls, *_ = self.strokes[index]
            n = self.linkage.links
            constants = np.concatenate([[n, begin, duration], controls.ravel()])
            self._dynamics[index] = Dynamics(strokes.rates, constants, 2 * n, tolerance=1e-13)
        return self._dynamics[index]

    @cached_property
    def samples(self) -> Samples:
        times = [
            it.begin + it.duration * (strokes.SHARES if it.moves else strokes.SHARES[[0, -1]])
            for it in self.strokes
        ]
        t, index = np.concatenate(times), np.repeat(np.arange(len(times)), list(map(len, times)))
        angles, *rates = self.motion(t, index)
        twice = [np.vstack([angles, angles]), *(np.vstack([it, 0 * it]) for it in rates)]
        return Samples(t, np.tile(self._holds[index], 2), efforts(self.linkage, *twice))


def _written(point: Point) -> str:
    x, y = (format_number(round(it, 9)) for it in point)
    return f"({x}, {y})"


job_of = lru_cache(maxsize=8)(Job)
