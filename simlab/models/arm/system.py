"""The arm in motion: it plays its job if it has one, and follows a target otherwise."""

import math
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from simlab.core.engine.commands import tick_at, time_of
from simlab.core.mechanics.description import ORIGIN, Equation, Link, Point, Variable
from simlab.core.mechanics.dynamics import Dynamics
from simlab.core.mechanics.hybrid import Event, action
from simlab.core.mechanics.layout import Layout
from simlab.core.mechanics.signals import Rows, Signal, column_of, stored
from simlab.core.values.arrays import Array
from simlab.core.values.messages import joined, tr
from simlab.core.values.numbers import subscript
from simlab.core.values.palette import nth_hue
from simlab.models.arm import (
    block,
    clearance,
    constraints,
    fabrik,
    free_space,
    strokes,
    timing,
    topple,
)
from simlab.models.arm.design import FARTHEST, Design
from simlab.models.arm.follower import Follower, arm_layout, following
from simlab.models.arm.readings import Readings, signals
from simlab.models.arm.topple import RigidArm
from simlab.models.arm.verdict import OVERLOAD, TIPPING, Trial

COLLISION = 4  # an alert's bit, beside the verdict's, which only a following arm raises

_JOB_STOPPED = Event("job_stopped", tr("Job stopped"))
_TOPPLES, _LANDED = Event("topples", tr("Topples")), Event("landed", tr("Landed"))
_ROCKED_BACK = Event("rocked_back", tr("Rocked back"))
_STOOD_UP = Event("stood_up", tr("Stood up"))
_CANNOT_STAND = Event("cannot_stand", tr("It tips in every pose: lighten the load"))
_ALERT_EVENTS = {  # as each ends, and as it begins
    OVERLOAD: (Event("overload_ends", tr("Overload ends")), Event("overload", tr("Overload"))),
    TIPPING: (Event("tipping_ends", tr("Tipping ends")), Event("tipping", tr("Tipping"))),
    COLLISION: (Event("collision_ends", tr("Collision ends")), Event("collision", tr("Collision"))),
}


class Arm(Design):
    name = "arm"
    title = tr("Arm")
    prescribed = True

    @classmethod
    def prepare(cls) -> None:
        for compiled in (
            fabrik.solve,
            constraints.check_moves,
            clearance.check_pairs,
            free_space.sweep,
            timing.reach_and_run,
            strokes.rates,
            topple.rates,
            topple.guards,
        ):
            compiled.prepare()

    @cached_property
    def trial(self) -> Trial:
        return Trial(self)

    @cached_property
    def _safe_region(self) -> constraints.Constraints:
        return constraints.safe_region(self.linkage, self.build, self.payload * self.loaded)

    def follower(self, state: Array) -> Follower:
        return Follower(self, state, self._safe_region if self.guard else None)

    def playing(self, state: Array) -> bool:
        return bool(state[self.layout.playing])

    @cached_property
    def layout(self) -> Layout:
        return arm_layout(self.links)

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        return tuple(
            Variable(f"{name}{i + 1}", symbol + subscript(i + 1), unit, nth_hue(i))
            for i in range(self.links)
            for name, symbol, unit in (("theta", "θ", "rad"), ("omega", "ω", "rad/s"))
        )

    @cached_property
    def points(self) -> tuple[Point, ...]:
        """The end of each link. The links' mass lies along them, so these have none."""
        names = [ORIGIN, *(f"joint{i + 2}" for i in range(self.links - 1)), "tip"]
        return tuple(Point(name, 0, (Link("rod", last),)) for last, name in pairwise(names))

    def places(self, rows: Rows) -> Array:
        at, states = self.layout, rows.states
        places = self.linkage.joints(states[:, at.positions])[:, 1:]
        if not states[:, at.edge].any():
            return places
        return topple.tilted(places, states[:, at.tilt], topple.pivot_of(self, states[:, at.edge]))

    def _tip(self, state: Array) -> Array:
        return self.places(Rows.of(0.0, state))[0, -1]

    def start(self) -> Array:
        if self.waypoints:
            return self.state_in_job(0.0)
        state = self._blank_state()
        joints = self.follower(state)
        pose = self.linkage.home
        if self.cell.hit_by(self.linkage.joints(pose)):  # as under a low roof
            pose = joints.pose_for(self.target_point)
        joints.rest_at(pose)
        joints.aim(0.0, self.target_point, afresh=True)
        return state

    def _blank_state(self) -> Array:
        """Standing, with the block where it begins."""
        state = np.zeros(self.layout.size)
        state[self.layout.block] = block.first_place(self)
        state[self.layout.block_time] = -block.FETCH_TIME
        return state

    def admits(self, t: float, state: Array) -> bool:
        at = self.layout
        if not (self._admits_tilt(state) and super().admits(t, state)):
            return False
        if not (state[at.block_time] <= t and 0 <= state[at.stopped] <= t + math.ulp(0)):
            return False
        if self.playing(state):
            return bool(self.waypoints) and self.follower(state).is_sound(t)
        return state[self.layout.rate] > 0 and self.follower(state).is_sound(t)

    def _admits_tilt(self, state: Array) -> bool:
        at = self.layout
        if not self.toppled(state):
            return not state[[at.tilt, at.tilt_rate, at.landed, at.job_load]].any()
        return bool(
            self._can_topple
            and abs(state[at.edge]) == 1
            and not (self.playing(state) or state[at.rates].any())
            and -1e-9 <= state[at.edge] * state[at.tilt] <= self._rigid(state).landing + 1e-9
            and abs(state[at.tilt_rate]) <= 1e9
        )

    def state_in_job(self, t: float) -> Array:
        state = self._blank_state()
        self._play(t, self.follower(state))
        state[self.layout.busy] = 1
        return state

    def adopt(self, previous: Self, t: float, state: Array) -> Array:
        """A job goes on while its motion is the same. Otherwise the arm carries on from here."""
        if previous.playing(state) and self.waypoints and self.job is previous.job:
            if self.target == previous.target:
                state[self.layout.busy] = 1
                return state
        elif previous.playing(state):
            previous.halt(t, state)
        place, held = previous.block_place(t, state), previous.holds(state)
        if previous.toppled(state) and not self._lies_as(previous):
            previous._right(t, state)
            held = previous.loaded
        if self.loaded != previous.loaded:
            state[previous.layout.job_load] = 0
        if self.linkage is not previous.linkage:
            state = self._refitted(previous.follower(state))
        if not held and abs(place[0]) > self.linkage.reach < previous.linkage.reach:
            self._put_block(t, state, block.first_place(self))
        elif held != self.holds(state) or not (held or self._has_cell_of(previous)):
            self._put_block(t, state, place)
        if self.waypoints != previous.waypoints:
            state[self.layout.stopped] = 0
        if state[self.layout.landed]:
            state[self.layout.landed] = self._rigid(state).falls_at(state[self.layout.tilt])
        joints = self.follower(state)
        if self.target == previous.target or self.target_point == joints.target:
            self.aim(t, state, *joints.target)
        elif self.playing(state) or self.toppled(state):
            self.aim(t, state, *self.target_point)
        else:  # a target that is typed is judged in the standard pose
            joints.aim(t, self.target_point, afresh=True)
        return state

    def _has_cell_of(self, other: Self) -> bool:
        return (self.obstacles, self.pedestal) == (other.obstacles, other.pedestal)

    def _lies_as(self, other: Self) -> bool:
        """Whether it could have toppled to where the other has."""
        same_shape = self.linkage is other.linkage and self.base_width == other.base_width
        return self._can_topple and same_shape and self._has_cell_of(other)

    def _refitted(self, old: Follower) -> Array:
        """At rest, in the old pose as far as the new links and limits allow."""
        state, pose = np.zeros(self.layout.size), np.zeros(self.links)
        pose[: len(old.angle)] = old.angle[: self.links]
        for name in old.at.entries.keys() - {"phase", "command", "via", "goal"}:
            state[self.layout.entries[name]] = old.state[old.at.entries[name]]
        pose = self.linkage.clip(pose)
        if not self.linkage.above_ground(pose):
            x, y = self.linkage.joints(pose)[-1]
            pose = self.linkage.solve((x, y), pose).angles
        self.follower(state).rest_at(pose)
        return state

    @action
    def aim(self, t: float, state: Array, x: float, y: float) -> Event | None:
        """Follow this target, giving up the job if one is playing."""
        joints, event = self.follower(state), self.halt(t, state)
        target = (min(max(x, -FARTHEST), FARTHEST), min(max(y, -FARTHEST), FARTHEST))
        if self.toppled(state):
            state[self.layout.target] = target
        else:
            joints.aim(t, target)
        return event

    @action
    def halt(self, t: float, state: Array) -> Event | None:
        """Give up the job, and stay here."""
        if not self.playing(state):
            return None
        self._leave_job(t, state, self.loaded)
        self.follower(state).brake()
        return _JOB_STOPPED if t < self.job.duration else None

    # The block.

    def holds(self, state: Array) -> bool:
        """Whether a block is in hand, when no job plays."""
        return bool(state[self.layout.job_load] > 0) if state[self.layout.job_load] else self.loaded

    def blocks(self, t: float, state: Array) -> Array:
        """A row (x, y) for each block that is not in hand."""
        if self.playing(state):
            return np.reshape(self.job.blocks(t), (-1, 2))
        places = [] if self.holds(state) else [self.block_place(t, state)]
        if self.waypoints and (stopped := state[self.layout.stopped]):
            left = enumerate(np.reshape(self.job.blocks(stopped), (-1, 2)), 1)
            taken = state[self.layout.taken]
            places += [block.fallen(self, it, t - stopped) for n, it in left if n != taken]
        return np.reshape(places, (-1, 2))

    def block_in_hand(self, t: float, state: Array) -> Array | None:
        """Where that is, if there is one: at the tip, or for a moment on its way there."""
        if self.playing(state):
            return self._tip(state) if self.job.holding(np.array([t]))[0] else None
        return self.block_place(t, state) if self.holds(state) else None

    def block_place(self, t: float, state: Array) -> Array:
        """That of the block which a click grabs or releases."""
        place, elapsed = state[self.layout.block], t - state[self.layout.block_time]
        if self.holds(state):
            return block.fetched(place, self._tip(state), elapsed)
        return block.fallen(self, place, elapsed)

    def _put_block(self, t: float, state: Array, place: Array) -> None:
        state[self.layout.block], state[self.layout.block_time] = place, t

    def _leave_job(self, t: float, state: Array, holds: bool) -> None:
        """The block that is in hand, or else the nearest, becomes the one that a click grabs."""
        at, tip, loose = self.layout, self._tip(state), self.blocks(t, state)
        state[at.playing], state[at.stopped], state[at.taken] = 0, max(t, math.ulp(0)), 0
        if self.job.holding(np.array([t]))[0] or not len(loose):
            self._put_block(t - holds * block.FETCH_TIME, state, tip)
        else:
            nearest = np.linalg.norm(loose - tip, axis=1).argmin()
            self._put_block(t, state, loose[nearest])
            state[at.taken] = nearest + 1

    # Toppling.

    @property
    def _can_topple(self) -> bool:
        return self.topple and not self.bolted

    def toppled(self, state: Array) -> bool:
        """Whether it is falling, or lies where it fell."""
        return bool(state[self.layout.edge])

    def tilt(self, state: Array) -> tuple[float, Array]:
        """The whole machine's angle, positive toward +x, and the point that it has turned about."""
        return float(state[self.layout.tilt]), topple.pivot_of(self, state[self.layout.edge])

    def _rigid(self, state: Array) -> RigidArm:
        at = self.layout
        return RigidArm(self, state[at.positions], self.payload * self.holds(state), state[at.edge])

    def _topple(self, t: float, state: Array) -> Event | None:
        """Go over, if the base tips. That takes the bare loads, with no safety factor."""
        at, now, in_job = self.layout, self.readings(Rows.of(t, state)), self.playing(state)
        holds = bool(now.holding[0])
        for side in (-1.0, 1.0):
            body = RigidArm(self, state[at.positions], self.payload * holds, side)
            rate = body.rate_on_locking(state[at.rates])
            thrown = in_job and rate and side * now.dynamic.zmp[0] > self.base_width / 2
            if (thrown or body.falls_at(0.0)) and not body.is_propped:
                if in_job:
                    self._leave_job(t, state, holds)
                    state[at.job_load], state[at.target] = (1 if holds else -1), self._tip(state)
                self.follower(state).rest_at(state[at.positions].copy())
                state[at.edge], state[at.tilt_rate], state[at.busy] = side, rate, 0
                return _TOPPLES
        return None

    def cross(self, t: float, state: Array, guard: int, rising: bool) -> Event | None:
        at = self.layout
        if rising:
            return None
        if guard == topple.ROCKS_BACK:
            self._right(t, state)
            self.aim(t, state, *state[at.target].tolist())
            return _ROCKED_BACK
        body = self._rigid(state)
        state[at.tilt], state[at.tilt_rate] = body.side * body.landing, 0
        state[at.landed] = body.falls_at(state[at.tilt])  # or else it has only knocked on a wall
        return _LANDED

    def _right(self, t: float, state: Array) -> None:
        """Back on its base, in the same pose. From here on, `loaded` has the say on the block."""
        at = self.layout
        if self.holds(state) != self.loaded:
            self._put_block(t, state, self.block_place(t, state))
        state[[at.tilt, at.tilt_rate, at.edge, at.landed, at.job_load]], state[at.busy] = 0, 1

    @action
    def stand_up(self, t: float, state: Array) -> Event | None:
        """Put a toppled arm back on its base, at rest in a pose that stands, and aim it there."""
        if not self.toppled(state):
            return None
        if (pose := topple.steady_pose(self, self.payload * self.loaded)) is None:
            return _CANNOT_STAND
        self._right(t, state)
        self.follower(state).rest_at(pose)
        state[self.layout.target] = self._tip(state)
        return _STOOD_UP

    # Running.

    def dynamics(self, state: Array) -> Dynamics:
        if self.toppled(state) and not state[self.layout.landed]:
            return self._rigid(state).dynamics()
        if not self.playing(state):
            return following(self.links)
        number = min(
            max(state[self.layout.playing], 1), len(self.job.strokes)
        )  # from an older plan
        return self.job.dynamics(int(number) - 1)

    @cached_property
    def _job_events(self) -> Array:
        return np.append(np.union1d(self.job.begins, self.trial.alert_changes), math.inf)

    def next_update(self, t: float, state: Array) -> float:
        due = math.inf
        if self.playing(state):
            due = self._job_events[self._job_events.searchsorted(t, side="right")]
        tips = self._can_topple and self.playing(state) and int(state[self.layout.alerts]) & TIPPING
        if state[self.layout.busy] or tips:
            tick = tick_at(t)
            due = min(due, time_of(tick if time_of(tick) > t else tick + 1))
        return due

    def update(self, t: float, state: Array) -> Event | None:
        joints, event = self.follower(state), None
        if self.playing(state):
            event, alerts = self._play(t, joints), int(self.trial.alerts_at(t))
        else:
            joints.steer(t)
            spare = self._safe_region.margins(joints.angle).tolist()[self.links :]
            alerts = OVERLOAD * (min(spare[self.build.by_torque]) < 0)
            alerts |= TIPPING * (min(spare[self.build.by_tipping]) < 0)
            if self.obstacles and self.cell.hit_by(self.linkage.joints(joints.angle)):
                alerts |= COLLISION
        news = [event] if event else []
        changed = alerts ^ int(state[self.layout.alerts])
        news += [
            events[bool(alerts & bit)] for bit, events in _ALERT_EVENTS.items() if changed & bit
        ]
        state[self.layout.alerts] = alerts
        if alerts & TIPPING and self._can_topple and (fall := self._topple(t, state)):
            news.append(fall)
        return Event(news[0].kind, joined([it.label for it in news], ", ")) if news else None

    def _play(self, t: float, joints: Follower) -> Event | None:
        """Put the arm exactly where its job has it, and return what happens there."""
        index = int(self.job.index_at(t))
        joints.angle[:], joints.speed[:], _ = (it[0] for it in self.job.motion(np.array([t])))
        begins = joints.state[self.layout.playing] != index + 1
        joints.state[self.layout.playing], joints.state[self.layout.busy] = index + 1, 0
        return self.job.strokes[index].event if begins else None

    def run_report(self) -> str | None:
        return "verdict" if self.waypoints else None

    def equations(self) -> list[Equation]:
        from simlab.models.arm.derivation import equations

        return equations()

    def readings(self, rows: Rows) -> Readings:
        return Readings(self, rows)

    def outputs(self) -> dict[str, Signal]:
        passed = Signal(
            tr("Job passes"),
            "",
            lambda rows: np.full(len(rows.t), 1.0 * self.trial.passed),
            reveals=(),
        )
        found = signals(self, self.readings)
        for axis, name in enumerate("xy"):  # the tip goes over with the rest
            found[name] = replace(found[name], compute=column_of(self.places, -1, axis))
        tilt = Signal(tr("Tilt"), "rad", stored(self.layout.tilt), "red", reveals=())
        colliding = Signal(tr("Colliding"), "", self._colliding, "red", reveals=())
        return found | {"passed": passed, "tilt": tilt, "colliding": colliding}

    def _colliding(self, rows: Rows) -> Array:
        standing = rows.states[:, self.layout.edge] == 0
        return 1.0 * (standing & self.cell.hit_by(rows.once(self.readings).joints))
