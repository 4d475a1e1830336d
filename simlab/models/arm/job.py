"""A job: waypoints, planned as one motion that begins at rest on the first of them at t = 0.

Its path depends on the geometry alone, and so does a smooth timing: a remedy that changes a mass or
the base is judged on the very same motion. Only the fastest timing depends on the loads.
"""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from simlab.core.engine.cancelling import checkpoint
from simlab.core.mechanics.dynamics import Dynamics
from simlab.core.mechanics.hand import GRABBED
from simlab.core.mechanics.hybrid import Event
from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr
from simlab.core.values.numbers import format_number
from simlab.models.arm import strokes, timing
from simlab.models.arm.detours import CLEARANCE, Leg, leg_to, poses_at, rounded
from simlab.models.arm.free_space import FreeSpace
from simlab.models.arm.linkage import REACHED, Indices, Linkage, Mask, Point
from simlab.models.arm.loads import Build, Efforts, G, Loads, efforts
from simlab.models.arm.obstacles import Obstacles
from simlab.models.arm.timing import Limit, Pace
from simlab.models.arm.waypoints import GRAB, PASS, RELEASE, Rows, Waypoint

GRIP = 0.02  # of the reach: how near the block the tip must be to grab it

_MEANT = 0.1  # of the reach: a grab this near a dropped block, along x, is meant for that one
_DWELL = 0.4  # s


class Stroke(NamedTuple):
    begin: float
    duration: float
    controls: Array
    waypoint: int  # the index of the one that it leads to, or rests at
    holding: bool
    law: Array = strokes.LEAST_JERK
    fastest: bool = False
    event: Event | None = None  # what happens as it begins

    @property
    def moves(self) -> bool:
        return bool((self.controls != self.controls[0]).any())


class Problem(NamedTuple):
    t: float
    waypoint: int
    text: str


class Samples(NamedTuple):
    """The job examined closely. The efforts hold every moment twice: in motion, then at rest."""

    t: Array
    holding: Mask
    efforts: Efforts


@dataclass
class _Block:
    """It is loose from `since` until it is taken. In that time it falls from `place` to `floor`."""

    place: Point
    floor: float
    since: float
    taken: float = math.inf

    def at(self, t: float) -> Point:
        return self.place[0], max(self.place[1] - G * (t - self.since) ** 2 / 2, self.floor)


class Job:
    """It begins empty if its first action is a grab, and otherwise with the payload in hand.

    Given the `loading`, which is the build and the payload, its timing is the fastest.
    """

    def __init__(
        self,
        linkage: Linkage,
        waypoints: Rows,
        cell: Obstacles,
        pace: Pace,
        loading: tuple[Build, float] | None = None,
    ) -> None:
        self.linkage, self.waypoints, self.cell = linkage, waypoints, cell
        self._space, self._pace, self._loading = FreeSpace(linkage, cell), pace, loading
        self.strokes: list[Stroke] = []
        self.problems: list[Problem] = []
        self.paths: list[Array] = []  # from each stop to the next: the control poses of its curves
        self.stands: list[Point] = []  # where new blocks wait
        self.duration = 0.0
        self._blocks: list[_Block] = []
        self._ahead: list[tuple[Array, int]] = []  # curves not yet timed, with their waypoints
        self._clearance, self._released, self._slowed = CLEARANCE, 0.0, False
        self._plan([Waypoint(*it) for it in waypoints])
        self.duration = self.strokes[-1].begin
        self.begins, self._durations = self._column("begin"), self._column("duration")
        self._controls, self._laws = self._column("controls"), self._column("law")
        self._leads_to, self._holds = self._column("waypoint"), self._column("holding")
        self._fastest = self._column("fastest")
        self._dynamics: dict[int, Dynamics] = {}

    def _column(self, field: str) -> Any:
        return np.array([getattr(it, field) for it in self.strokes])

    # Planning.

    def _plan(self, waypoints: list[Waypoint]) -> None:
        actions = [it.action for it in waypoints if it.action in (GRAB, RELEASE)]
        self._holding = actions[:1] != [GRAB]
        self._begin(self.cell.lifted(waypoints[0][:2]))
        for index, (x, y, action, dwell) in enumerate(waypoints):
            checkpoint()
            point = self.cell.lifted((x, y))
            if index:
                self._travel(index, point)
            if fault := self._unmet(index, (x, y)):
                self._fault(index, fault)
            if action != PASS or dwell:
                self._stop()
            if action == GRAB:
                self._grab(index, point)
            elif action == RELEASE:
                self._release(index)
            if dwell:
                self._rest(index, dwell)
        self._stop()
        self._rest(len(waypoints) - 1, _DWELL, Event("job_done", tr("Job done")))

    def _begin(self, point: Point) -> None:
        self._pose = self.linkage.solve(point).angles
        if self.cell.rows:
            self._pose = next(poses_at(self._space, point), self._pose)
        if hit := self._hit(self._pose):
            text = tr(
                "Link {link} is in obstacle {obstacle} from the start, at waypoint 1.",
                link=hit[0],
                obstacle=hit[1],
            )
            self._fault(0, text)
        self._rest(0, _DWELL)

    def _rest(self, index: int, duration: float, event: Event | None = None) -> None:
        controls = np.tile(self._pose, (4, 1))
        self.strokes.append(
            Stroke(self.duration, duration, controls, index, self._holding, event=event)
        )
        self.duration += duration

    def _fault(self, index: int, text: str) -> None:
        self._stop()
        self.problems.append(Problem(self.duration, index, text))

    def _named(self, index: int) -> str:
        x, y, *_ = self.waypoints[index]
        return tr("Waypoint {number} {place}", number=index + 1, place=_written((x, y)))

    def _unmet(self, index: int, point: Point) -> str:
        """Why the tip cannot be at this waypoint, if it cannot."""
        waypoint, depth = self._named(index), self.cell.ground - point[1]
        if depth > REACHED * self.linkage.reach:
            gap = format_number(depth, 3)
            return tr("{waypoint} is below the ground, by {gap} m.", waypoint=waypoint, gap=gap)
        if (box := self.cell.containing(point)) is not None:
            return tr(
                "{waypoint} is inside obstacle {obstacle}.", waypoint=waypoint, obstacle=box + 1
            )
        if not (pose := self.linkage.solve(point)).reached:
            gap = format_number(pose.error, 3)
            return tr("{waypoint} is out of reach, by {gap} m.", waypoint=waypoint, gap=gap)
        return ""

    def _travel(self, index: int, point: Point) -> None:
        leg = leg_to(self._space, tuple(self._pose.tolist()), point)
        if leg.collides:
            self._collide(index, leg)
        elif leg.curves:
            # Next to a waypoint that is passed, the arm stops at no corner.
            is_passed = Waypoint(*self.waypoints[index]).action == PASS
            flowing = leg.detour or bool(self._ahead) or is_passed
            for controls in leg.curves:
                if not flowing:
                    self._stop()
                self._append(index, controls, leg.clearance)
        elif (leg.end != self._pose).any():
            self._fault(
                index,
                tr(
                    "{waypoint} cannot be approached from the one before it: add one between.",
                    waypoint=self._named(index),
                ),
            )

    def _append(self, index: int, controls: Array, clearance: float) -> None:
        """Go on along this curve: without a stop, if the corner before it can be rounded."""
        onward = [controls]
        if self._ahead:
            (last, before), least = self._ahead[-1], min(clearance, self._clearance)
            if found := rounded(self._space, last, controls, least / 2):
                self._ahead[-1:], onward = [(it, before) for it in found[0]], found[1]
            else:
                self._stop()
        self._ahead += [(it, index) for it in onward]
        self._pose, self._clearance = controls[-1], clearance

    def _stop(self) -> None:
        """Time the curves that are ahead, as one path from rest to rest."""
        if not self._ahead:
            return
        path, leads_to = np.array([it for it, _ in self._ahead]), [it for _, it in self._ahead]
        self._ahead, plan = [], None
        self.paths.append(path)
        if self._loading:
            build, payload = self._loading
            carried = payload * self._holding
            plan = timing.fastest(self.linkage, path, build, carried, self._pace.speed_limits)
        first, fastest = len(self.strokes), plan is not None
        plan = plan or timing.smooth(self.linkage, path, self._pace)
        for k, duration, law in zip(plan.curves, plan.durations.tolist(), plan.laws, strict=True):
            if self.duration + duration > self.duration:
                self.strokes.append(
                    Stroke(
                        self.duration, duration, path[k], leads_to[k], self._holding, law, fastest
                    )
                )
                self.duration += duration
        if self._loading and not fastest and not self._slowed:
            self._slowed = True
            self._unsafe_at_rest(self.strokes[first:], *self._loading)

    def _unsafe_at_rest(self, way: list[Stroke], build: Build, payload: float) -> None:
        t, poses = (np.concatenate(it) for it in zip(*map(_traced, way), strict=True))
        loads = Loads(build, efforts(self.linkage, poses), payload * self._holding)
        first = int(np.maximum(loads.reserves.min(axis=1), 0).argmin())
        index = way[first // len(strokes.SHARES)].waypoint
        text = tr(
            "No timing is safe on the way to waypoint {number}, where the arm fails even at rest. "
            "Such moves keep the smooth timing.",
            number=index + 1,
        )
        self.problems.append(Problem(float(t[first]), index, text))

    def _hit(self, poses: Array) -> list[int]:
        """The numbers of the first link and obstacle that meet in any of these poses."""
        found = np.argwhere(self.cell.hits(self.linkage.joints(poses)))[:1, -2:] + 1
        return found.ravel().tolist()

    def _collide(self, index: int, leg: Leg) -> None:
        """With no way round, go straight through, and name the first collision."""
        self._stop()
        told = bool(self._hit(self._pose))  # on the way here
        for controls in leg.curves:
            first, share = len(self.strokes), self._space.blocked_at(controls)
            self._append(index, controls, 0.0)
            self._stop()
            if told or share > 1:
                continue
            onward = share + (1 - share) * strokes.SHARES[:, np.newaxis] ** 3
            if hit := self._hit(strokes.along(controls, onward, strokes.EVEN)[0]):
                t, told = _time_at(self.strokes[first:], share), True
                text = tr(
                    "Link {link} hits obstacle {obstacle} at {t:.2f} s, on the way to waypoint "
                    "{number}. No way round it was found.",
                    link=hit[0],
                    obstacle=hit[1],
                    t=t,
                    number=index + 1,
                )
                self.problems.append(Problem(t, index, text))

    def _tip(self) -> Point:
        x, y = self.linkage.joints(self._pose)[-1].tolist()
        return x, max(y, self.cell.ground)

    def _block_for(self, point: Point) -> _Block:
        """The block that a grab here is meant for: one that lies near, or else a new one."""
        (x, y), reach = point, self.linkage.reach
        lying = [it for it in reversed(self._blocks) if it.taken == math.inf]
        lying.sort(key=lambda it: math.dist(it.at(math.inf), point))
        if lying and math.dist(lying[0].at(math.inf), point) <= GRIP * reach:
            return lying[0]
        fed = any(math.dist(it, point) <= GRIP * reach for it in self.stands)
        if not fed:
            floor = self.cell.top_below(x, y)
            for it in lying:
                if abs(it.place[0] - x) <= _MEANT * reach and it.floor == floor:
                    return it
            self.stands.append(point)
        # A place that has given a block has the next ready once that one has been put down.
        self._blocks.append(_Block(point, y, self._released if fed else 0.0))
        return self._blocks[-1]

    def _grab(self, index: int, point: Point) -> None:
        if self._holding:
            self._fault(
                index,
                tr(
                    "{waypoint} has nothing to grab: the block is in hand already.",
                    waypoint=self._named(index),
                ),
            )
            return
        block = self._block_for(point)
        if math.dist(self._tip(), block.at(math.inf)) > GRIP * self.linkage.reach:
            self._fault(
                index,
                tr(
                    "{waypoint} grabs nothing: the block lies at {block}.",
                    waypoint=self._named(index),
                    block=_written(block.at(math.inf)),
                ),
            )
        else:
            self._holding, block.taken = True, self.duration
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
        self._holding, self._released, tip = False, self.duration, self._tip()
        floor = self.cell.top_below(*self.cell.lifted(tip))
        self._blocks.append(_Block(tip, floor, self.duration))
        fall = math.sqrt(2 * max(tip[1] - floor, 0) / G)
        self._rest(index, max(_DWELL, fall), Event("released", tr("Released")))

    # Playing.

    def index_at(self, t: Array | float) -> Indices:
        return np.maximum(np.searchsorted(self.begins, t, side="right") - 1, 0)

    def motion(self, t: Array, index: Indices = None) -> tuple[Array, Array, Array]:
        """Angles, rates and accelerations."""
        index = self.index_at(t) if index is None else index
        durations = self._durations[index, np.newaxis]
        elapsed = np.minimum((t - self.begins[index])[:, np.newaxis], durations)
        return strokes.along(self._controls[index], elapsed, self._laws[index], durations)

    def holding(self, t: Array) -> Mask:
        return self._holds[self.index_at(t)]

    def targets(self, t: Array) -> Array:
        return np.array(self.waypoints)[self._leads_to[self.index_at(t)], :2]

    def blocks(self, t: float) -> list[Point]:
        """Where every block is that is not in hand."""
        return [it.at(t) for it in self._blocks if it.since <= t < it.taken]

    def bindings(self, t: Array) -> list[Limit | None]:
        """The limit that the fastest timing is at; None at rest, and with a smooth timing."""
        if not self._loading:
            return [None] * len(t)
        (build, payload), motion = self._loading, self.motion(t)
        loads = Loads(build, efforts(self.linkage, *motion), payload * self.holding(t))
        used = timing.shares_used(loads, motion[1], self._pace.speed_limits)
        binds = self._fastest[self.index_at(t)] & (used.max(axis=1) >= timing.BINDS)
        limits = [*timing.limits_of(self.linkage.links), None]
        return [limits[it] for it in np.where(binds, used.argmax(axis=1), -1)]

    def binding(self, t: float) -> Limit | None:
        return self.bindings(np.array([t]))[0]

    def dynamics(self, index: int) -> Dynamics:
        if index not in self._dynamics:
            it = self.strokes[index]
            self._dynamics[index] = strokes.dynamics(it.controls, it.law, it.begin, it.duration)
        return self._dynamics[index]

    @cached_property
    def samples(self) -> Samples:
        moves = np.ptp(self._controls, axis=1).any(axis=1)
        covered = self._laws[:, 1:].sum(axis=1)  # of its curve
        steps = np.maximum(
            np.rint(covered * (len(strokes.SHARES) - 1)), np.where(self._fastest, 4, 16)
        )
        steps = np.where(moves, steps, 1).astype(int)
        index = np.repeat(np.arange(len(steps)), steps + 1)
        shares = (np.arange(len(index)) - index.searchsorted(index)) / steps[index]
        t = self.begins[index] + self._durations[index] * shares
        angles, *rates = self.motion(t, index)
        twice = [np.vstack([angles, angles]), *(np.vstack([it, 0 * it]) for it in rates)]
        return Samples(t, np.tile(self._holds[index], 2), efforts(self.linkage, *twice))


def _traced(stroke: Stroke) -> tuple[Array, Array]:
    """Moments of a stroke, and the pose at each."""
    poses = strokes.along(stroke.controls, strokes.SHARES[:, np.newaxis], stroke.law)[0]
    return stroke.begin + stroke.duration * strokes.SHARES, poses


def _time_at(way: list[Stroke], share: float) -> float:
    """When strokes along one curve get to this share of it."""
    times = [it.begin + it.duration * strokes.SHARES for it in way]
    shares = [np.polynomial.polynomial.polyval(strokes.SHARES, it.law) for it in way]
    return float(np.interp(share, np.concatenate(shares), np.concatenate(times)))


def _written(point: Point) -> str:
    x, y = (format_number(round(it, 9)) for it in point)
    return f"({x}, {y})"


job_of = lru_cache(maxsize=8)(Job)
