"""A system carried forward through its commands and events: the one path to every result."""

import math
import time
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np

from simlab.core.engine.audit import Audit
from simlab.core.engine.cancelling import checkpoint, progress
from simlab.core.engine.commands import TICKS_PER_SECOND, Act, Change, Experiment, Snapshot, time_of
from simlab.core.engine.flow import HOPELESS_STEPS, LONG_BURST, Adapter, Crossing, Flow
from simlab.core.engine.integrator import Plane
from simlab.core.engine.trace import Mark, Segment, Trace
from simlab.core.mechanics.hybrid import Event
from simlab.core.mechanics.signals import Rows
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr

MAX_DURATION = 1e6  # s
MAX_NUMBERS = 200_000_000  # in the states of one run: 1.6 GB

_PREVIEWED_EVENTS = 10
_SLICE = 0.1  # s of work between two reports of progress


def whole_state(system: System, state: Array) -> Array:
    """A system's own state, followed by its companion's if it has one."""
    own = state[: system.layout.size]
    return np.concatenate([own, system.companion.seed(own.copy())]) if system.companion else own


def changed(
    system: System, change: Change, t: float, state: Array
) -> tuple[System, Array, Event | None]:
    """The system and state after a change, and its event for the timeline, if it has one."""
    own = state[: system.layout.size].copy()
    if isinstance(change, Act):
        event = system.act(change.name, change.numbers, t, own)
        return system, whole_state(system, own), event
    successor = system.replace(change.values)
    names = ", ".join(system.parameter(name).name for name in change.values)
    event = Event("changed", tr("Changed {names}", names=names))
    return successor, whole_state(successor, successor.adopt(system, t, own)), event


class Motion:
    """Gives the states at any rising times. `marks` collects what happens on the way.

    A companion has a flow of its own, with its own steps and events. `adapt` may alter what the
    system's flow integrates, as to its method. `plane` is for `crossings`.
    """

    def __init__(
        self, experiment: Experiment, adapt: Adapter | None = None, plane: Plane | None = None
    ) -> None:
        self.flow, self._companion = Flow(adapt, plane), Flow()
        self.script, self.marks = deque(experiment.commands), self.flow.marks
        system, snapshot = experiment.system, experiment.snapshot
        state = np.array(snapshot.state) if snapshot else whole_state(system, system.start())
        self.restart(system, time_of(experiment.first_tick), state)

    @classmethod
    def alone(
        cls, system: System, state: Array | None = None, t: float = 0.0, **options: Any
    ) -> Self:
        """From a state at the time `t`, or else from the system's start, with no companion."""
        snapshot = None if state is None else Snapshot(0, tuple(state.tolist()))
        motion = cls(Experiment(system.without(), (), snapshot), **options)
        if t:
            motion.restart(motion.system, t, motion.state)
        return motion

    def restart(self, system: System, t: float, state: Array) -> None:
        self.system, self._companion.failure = system, None
        self._ahead = np.empty((0, 0))  # rows that wait for the companion's part
        self.flow.restart(system, t, state[: system.layout.size])
        if system.companion:
            self._companion.restart(
                system.companion.system, t, system.companion_state(state), system.layout.size
            )

    @property
    def failure(self) -> str | None:
        """Why it cannot go on."""
        return self._companion.failure or (None if len(self._ahead) else self.flow.failure)

    @property
    def state(self) -> Array:
        """The system's own, as far as the steps have come."""
        return self.flow.integrator.state

    def sample(self, times: Array, deadline: float = math.inf) -> list[Segment]:
        """The states at `times`; at fewer of them if `deadline` passes or a step fails."""
        segments = []
        while len(times) and not self.failure:
            due = time_of(self.script[0].tick) if self.script else math.inf
            commanded = times[0] >= due
            wanted = np.array([due]) if commanded else times[: times.searchsorted(due)]
            states = self._integrate(wanted, deadline)
            if len(states) and commanded:
                self._obey(due, states[0])
            elif len(states):
                segments.append(Segment(self.system, Rows(wanted[: len(states)], states)))
                times = times[len(states) :]
            if time.perf_counter() > deadline:
                break
        return segments

    def sample_all(self, times: Array, reports: bool = False) -> list[Segment]:
        """Every one of `times`, in slices short enough to be cancelled. A failure is raised.

        With `reports` it is a user's own run, which tells its progress and has its energy audited.
        """
        segments: list[Segment] = []
        done = 0
        while done < len(times):
            fresh = self.sample(times[done : done + 100_000], time.perf_counter() + _SLICE)
            self._check()
            segments += fresh
            done += sum(len(segment.rows.t) for segment in fresh)
            if reports:
                progress(done / len(times))
        if reports:
            Audit().check(segments)
        return segments

    def states(self, times: Array, reports: bool = False) -> Array:
        """A row for each of `times`."""
        parts = [it.rows.states for it in self.sample_all(times, reports)]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def crossings(self, patience: float, until: float = math.inf) -> Iterator[Crossing]:
        """Each passage through the plane, until none comes for `patience` seconds.

        They end also at `until`, and where a creep takes too many steps to watch.
        """
        flow, out = self.flow, np.empty((1, self.system.layout.size))
        while True:
            end = np.array([min(flow.integrator.t + patience, until)])
            most, flow.crossing = flow.steps + HOPELESS_STEPS, None
            while not flow.crossing:
                arrived = flow.advance(end, out, LONG_BURST)
                self._check()
                if arrived or flow.steps > most:
                    return
            yield flow.crossing

    def preview(self, times: Array, steps: int) -> Array:
        """The states at as many of `times` as about so many steps reach."""
        flow, out, filled = self.flow, np.empty((len(times), self.system.layout.size)), 0
        for _ in range(_PREVIEWED_EVENTS):
            filled += flow.advance(
                times[filled:], out[filled:], (steps - flow.steps) * out.shape[1]
            )
            if filled == len(times) or flow.failure or flow.steps >= steps:
                break
        return out[:filled]

    def _check(self) -> None:
        checkpoint()
        if self.failure:
            raise SimlabError(self.failure)

    def _obey(self, t: float, state: Array) -> None:
        system, state, event = changed(self.system, self.script.popleft().change, t, state)
        if event:
            self.marks.append(Mark(t, *event))
        self.restart(system, t, state)

    def _integrate(self, times: Array, deadline: float) -> Array:
        rows = self._ahead
        if not len(rows):
            rows = self.flow.fill(times, np.empty((len(times), self.system.whole_size)), deadline)
        if not self.system.companion:
            return rows
        whole = self._companion.fill(times[: len(rows)], rows, deadline)
        self._companion.marks.clear()
        self._ahead = rows[len(whole) :]
        return whole


def sample_times(start: float, until: float, every: float, width: int = 1) -> Array:
    """From `start` to `until`, both included, for states of `width` numbers.

    A time that is a tick is that tick exactly.
    """
    if not start <= until <= start + MAX_DURATION:
        raise SimlabError(
            tr(
                "{name} must be from {start:g} to {latest:g} s, but it is {until:g}.",
                start=start,
                latest=start + MAX_DURATION,
                until=until,
                name="until",
            ),
            "until",
        )
    if not every > 0:
        raise SimlabError(
            tr("{name} must be above 0 s, but it is {every:g}.", every=every, name="every"), "every"
        )
    check_size((until - start) / every, width)
    times = start + every * np.arange(math.ceil((until - start) / every - 1e-9))
    ticks = np.round(times * TICKS_PER_SECOND) / TICKS_PER_SECOND
    near = np.abs(times - ticks) < min(1e-9, every / 4)
    return np.append(np.where(near, ticks, times), until)


def check_size(samples: float, width: int) -> None:
    if samples * width > MAX_NUMBERS:
        raise SimlabError(
            tr(
                "a run of this system may have {most:,} samples, not {samples:.3g}. "
                "Sample less often, or end sooner.",
                most=MAX_NUMBERS // width,
                samples=samples,
            )
        )


def simulate(
    experiment: Experiment,
    times: Array,
    hidden: Sequence[str] = (),
) -> Trace:
    """The trace of an experiment at rising `times`."""
    motion = Motion(experiment)
    check_size(len(times), experiment.system.whole_size)
    return Trace(motion.sample_all(times, reports=True), motion.marks, hidden)
