"""The arm in motion: it plays its job if it has one, and follows a target otherwise."""

import math
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from simlab.core.engine.commands import tick_at, time_of
from simlab.core.mechanics.description import ORIGIN, Equation, Link, Point, Variable
from simlab.core.mechanics.dynamics import Dynamics
from simlab.core.mechanics.hybrid import Event, action
from simlab.core.mechanics.layout import Layout
from simlab.core.mechanics.signals import Rows, Signal
from simlab.core.values.arrays import Array
from simlab.core.values.messages import joined, tr
from simlab.core.values.numbers import subscript
from simlab.core.values.palette import nth_hue
from simlab.models.arm import constraints, fabrik, strokes
from simlab.models.arm.design import FARTHEST, Design
from simlab.models.arm.follower import Follower, arm_layout, following
from simlab.models.arm.readings import Readings, signals
from simlab.models.arm.verdict import OVERLOAD, TIPPING, Trial

_JOB_STOPPED = Event("job_stopped", tr("Job stopped"))
_ALERT_EVENTS = {  # as each ends, and as it begins
    OVERLOAD: (Event("overload_ends", tr("Overload ends")), Event("overload", tr("Overload"))),
    TIPPING: (Event("tipping_ends", tr("Tipping ends")), Event("tipping", tr("Tipping"))),
}


class Arm(Design):
    name = "arm"
    title = tr("Arm")
    prescribed = True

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
        return self.linkage.joints(rows.states[:, self.layout.positions])[:, 1:]

    def start(self) -> Array:
        if self.waypoints:
            return self.state_in_job(0.0)
        state = np.zeros(self.layout.size)
        joints = self.follower(state)
        joints.rest_at(self.linkage.home)
        joints.aim(0.0, self.target_point, afresh=True)
        return state

    def admits(self, t: float, state: Array) -> bool:
        if self.playing(state):
            return bool(self.waypoints) and self.follower(state).is_sound(t)
        return state[self.layout.rate] > 0 and self.follower(state).is_sound(t)

    def state_in_job(self, t: float) -> Array:
        state = np.zeros(self.layout.size)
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
        if self.linkage is not previous.linkage:
            state = self._refitted(previous.follower(state))
        target = (
            self.target_point if self.target != previous.target else self.follower(state).target
        )
        self.aim(t, state, *target)
        return state

    def _refitted(self, old: Follower) -> Array:
        """At rest, in the old pose as far as the new links and limits allow."""
        state, pose = np.zeros(self.layout.size), np.zeros(self.links)
        pose[: len(old.angle)] = old.angle[: self.links]
        for name in ("target", "swing_end", "busy", "alerts", "playing"):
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
        joints.aim(t, (min(max(x, -FARTHEST), FARTHEST), min(max(y, -FARTHEST), FARTHEST)))
        return event

    @action
    def halt(self, t: float, state: Array) -> Event | None:
        """Give up the job, and stay here."""
        if not self.playing(state):
            return None
        joints = self.follower(state)
        joints.state[self.layout.playing] = 0
        joints.brake()
        return _JOB_STOPPED if t < self.job.duration else None

    def dynamics(self, state: Array) -> Dynamics:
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
        if state[self.layout.busy]:
            tick = tick_at(t)
            due = min(due, time_of(tick if time_of(tick) > t else tick + 1))
        return due

    def update(self, t: float, state: Array) -> Event | None:
        joints = self.follower(state)
        if self.playing(state):
            event, alerts = self._play(t, joints), int(self.trial.alerts_at(t))
        else:
            joints.steer(t)
            spent = self._safe_region.margins(joints.angle)[self.links :] < 0
            event, alerts = (
                None,
                int(
                    OVERLOAD * spent[self.build.by_torque].any()
                    + TIPPING * spent[self.build.by_tipping].any()
                ),
            )
        news = [event] if event else []
        changed = alerts ^ int(state[self.layout.alerts])
        news += [
            events[bool(alerts & bit)] for bit, events in _ALERT_EVENTS.items() if changed & bit
        ]
        state[self.layout.alerts] = alerts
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
            tr("Job passes"), "", lambda rows: np.full(len(rows.t), 1.0 * self.trial.passed)
        )
        return signals(self, self.readings) | {"passed": passed}
