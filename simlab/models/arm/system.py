"""The arm in motion: it plays its job if it has one, and follows a target otherwise."""

import math
from functools import cached_property
from typing import Self

import numpy as np

from simlab.core.engine.commands import tick_at, time_of
from simlab.core.engine.integrator import Dynamics
from simlab.core.mechanics.signals import Rows, Signal
from simlab.core.mechanics.system import Equation, action
from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr
from simlab.models.arm import constraints, fabrik, follower, strokes
from simlab.models.arm.design import FARTHEST, Design
from simlab.models.arm.follower import ALERTS, BUSY, PLAYING, RATE, ROWS, TAIL, Follower
from simlab.models.arm.loads import BY_TIPPING, BY_TORQUE
from simlab.models.arm.readings import Readings, signals
from simlab.models.arm.verdict import OVERLOAD, TIPPING, Trial


class Arm(Design):
    """The state's PLAYING is the number of the job's present stroke, from 1, or 0 for none."""

    name = "arm"
    title = tr("Arm")

    @classmethod
    def prepare(cls) -> None:
        for compiled in (fabrik.solve, constraints.check_moves, strokes.rates):
            compiled.prepare()

    @cached_property
    def trial(self) -> Trial:
        return Trial(self)

    @cached_property
    def _safe_region(self) -> constraints.Constraints:
        return constraints.safe_region(self.linkage, self.build, self.payload * self.loaded)

    def follower(self, state: Array) -> Follower:
        return Follower(self.linkage, state, self.loaded, self._safe_region if self.guard else None)

    def playing(self, state: Array) -> bool:
        return bool(state[-TAIL + PLAYING])

    @property
    def state_size(self) -> int:
        return ROWS * self.links + TAIL

    def start(self) -> Array:
        if self.waypoints:
            return self.state_in_job(0.0)
        state = np.zeros(self.state_size)
        joints = self.follower(state)
        joints.rest_at(self.linkage.home)
        joints.aim(0.0, self.target_point, afresh=True)
        return state

    def admits(self, t: float, state: Array) -> bool:
        if self.playing(state):
            return bool(self.waypoints) and self.follower(state).is_sound(t)
        return state[-TAIL + RATE] > 0 and self.follower(state).is_sound(t)

    def state_in_job(self, t: float) -> Array:
        state = np.zeros(self.state_size)
        self._play(t, self.follower(state))
        state[-TAIL + BUSY] = 1
        return state

    def adopt(self, previous: Self, t: float, state: Array) -> Array:
        """A job goes on while its motion is the same. Otherwise the arm carries on from here."""
        if previous.playing(state) and self.waypoints and self.job is previous.job:
            if self.target == previous.target:
                state[-TAIL + BUSY] = 1
                return state
        elif previous.playing(state):
            previous.halt(t, state)
        if self.linkage is not previous.linkage:
            state = self._refitted(previous.follower(state))
        target = (
            self.target_point if self.target != previous.target else self.follower(state).target
        )
        self.aim(t, state, *target)
        return state

    def _refitted(self, old: Follower) -> Array:
        """At rest, in the old pose as far as the new links and limits allow."""
        state, pose = np.zeros(self.state_size), np.zeros(self.links)
        state[-TAIL:], pose[: len(old.angle)] = old.tail, old.angle[: self.links]
        pose = self.linkage.clip(pose)
        if not self.linkage.above_ground(pose):
            x, y = self.linkage.joints(pose)[-1]
            pose = self.linkage.solve((x, y), pose).angles
        self.follower(state).rest_at(pose)
        return state

    @action
    def aim(self, t: float, state: Array, x: float, y: float) -> str | None:
        """Follow this target, giving up the job if one is playing."""
        joints, label = self.follower(state), self.halt(t, state)
        joints.aim(t, (min(max(x, -FARTHEST), FARTHEST), min(max(y, -FARTHEST), FARTHEST)))
        return label

    @action
    def halt(self, t: float, state: Array) -> str | None:
        """Give up the job, and stay here."""
        if not self.playing(state):
            return None
        joints = self.follower(state)
        joints.tail[PLAYING] = 0
        joints.brake()
        return tr("Job stopped") if t < self.job.duration else None

    @cached_property
    def _following(self) -> Dynamics:
        constants = np.array([float(self.links)])
        return Dynamics(follower.rates, constants, 2 * self.links, tolerance=1e-13)

    def dynamics(self, state: Array) -> Dynamics:
        if not self.playing(state):
            return self._following
        number = min(max(state[-TAIL + PLAYING], 1), len(self.job.strokes))  # from an older plan
        return self.job.dynamics(int(number) - 1)

    @cached_property
    def _job_events(self) -> Array:
        return np.append(np.union1d(self.job.begins, self.trial.alert_changes), math.inf)

    def next_update(self, t: float, state: Array) -> float:
        due = math.inf
        if self.playing(state):
            due = self._job_events[self._job_events.searchsorted(t, side="right")]
        if state[-TAIL + BUSY]:
            tick = tick_at(t)
            due = min(due, time_of(tick if time_of(tick) > t else tick + 1))
        return due

    def update(self, t: float, state: Array) -> str | None:
        joints = self.follower(state)
        if self.playing(state):
            event, alerts = self._play(t, joints), int(self.trial.alerts_at(t))
        else:
            joints.steer(t)
            spent = self._safe_region.margins(joints.angle)[self.links :] < 0
            event, alerts = (
                "",
                int(OVERLOAD * spent[BY_TORQUE].any() + TIPPING * spent[BY_TIPPING].any()),
            )
        news = [event] if event else []
        for bit, name in ((OVERLOAD, tr("Overload")), (TIPPING, tr("Tipping"))):
            if (alerts ^ int(joints.tail[ALERTS])) & bit:
                news.append(name if alerts & bit else tr("{name} ends", name=name))
        joints.tail[ALERTS] = alerts
        return ", ".join(news) or None

    def _play(self, t: float, joints: Follower) -> str:
        """Put the arm exactly where its job has it, and return what happens there."""
        index = int(self.job.index_at(t))
        joints.angle[:], joints.speed[:], _ = (it[0] for it in self.job.motion(np.array([t])))
        begins = joints.tail[PLAYING] != index + 1
        joints.tail[PLAYING], joints.tail[BUSY] = index + 1, 0
        return self.job.strokes[index].event if begins else ""

    def run_report(self) -> str | None:
        return "verdict" if self.waypoints else None

    def equations(self) -> list[Equation]:
        from simlab.models.arm.derivation import equations

        return equations()

    def readings(self, rows: Rows) -> Readings:
        return Readings(self, rows)

    @cached_property
    def signals(self) -> dict[str, Signal]:
        passed = Signal(
            tr("Job passes"), "", lambda rows: np.full(len(rows.t), 1.0 * self.trial.passed)
        )
        return signals(self, self.readings) | {"passed": passed}
