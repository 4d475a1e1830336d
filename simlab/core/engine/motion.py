"""A system carried forward through its commands and events: the one path to every result."""

import math
import time
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np

from simlab.core.engine import external
from simlab.core.engine.audit import Audit
from simlab.core.engine.cancelling import checkpoint, progress
from simlab.core.engine.commands import (
    TICKS_PER_SECOND,
    Act,
    Change,
    Command,
    Demand,
    Experiment,
    Snapshot,
    tick_from,
    time_of,
)
from simlab.core.engine.external import asking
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


def whole_state(system: System, state: Array, t: float = 0.0) -> Array:
    """A system's own state, followed by its companion's if it has one."""
    own = state[: system.layout.size]
    if not (companion := system.companion):
        return own
    return np.concatenate([own, companion.system.allowed(t, companion.seed(own.copy()))])


def changed(
    system: System, change: Change, t: float, state: Array
) -> tuple[System, Array, Event | None]:
    """The system and state after a change, and its event for the timeline, if it has one."""
    own = state[: system.layout.size].copy()
    if isinstance(change, Act):
        event = system.act(change.name, change.numbers, t, own)
        return system, whole_state(system, own, t), event
    successor = system.replace(change.values)
    names = ", ".join(system.parameter(name).name for name in change.values)
    event = Event("changed", tr("Changed {names}", names=names))
    return successor, whole_state(successor, successor.adopt(system, t, own), t), event


class Motion:
    """Gives the states at any rising times. `marks` collects what happens on the way.

    A companion has a flow of its own, with its own steps and events. `adapt` may alter what the
    system's flow integrates, as to its method. `plane` is for `crossings`.

    `script` has the commands to come, and `obeyed` those that are past, each with its time. A
    system that asks for its inputs gets them from the script, or else from the `controller`.
    """

    def __init__(
        self, experiment: Experiment, adapt: Adapter | None = None, plane: Plane | None = None
    ) -> None:
        self.flow, self._companion = Flow(adapt, plane), Flow()
        self.script, self.marks = deque(experiment.commands), self.flow.marks
        self.obeyed: list[tuple[float, Command]] = []
        self.connect(external.current())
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

    def connect(self, controller: external.External | None) -> None:
        self.controller = controller
        self._unanswered: SimlabError | None = None
        if controller:
            controller.begin()

    def restart(self, system: System, t: float, state: Array) -> None:
        self._resume(system, t, state)
        self.next_sample = math.inf  # when the system next asks for its inputs
        if sampled := asking(system):
            self.next_sample = t and sampled.sample_moment(sampled.sample_number(t) + 1)

    def _resume(self, system: System, t: float, state: Array) -> None:
        self.system, self._companion.failure, self._unanswered = system, None, None
        self._ahead = np.empty((0, 0))  # rows that wait for the companion's part
        self.flow.restart(system, t, state[: system.layout.size])
        if system.companion:
            self._companion.restart(
                system.companion.system, t, system.companion_state(state), system.layout.size
            )

    @property
    def failure(self) -> str | None:
        """Why it cannot go on."""
        if self._unanswered:
            return self._unanswered.message
        return self._companion.failure or (None if len(self._ahead) else self.flow.failure)

    @property
    def state(self) -> Array:
        """The system's own, as far as the steps have come."""
        return self.flow.integrator.state

    def sample(self, times: Array, deadline: float = math.inf) -> list[Segment]:
        """The states at `times`; at fewer of them if `deadline` passes or a step fails."""
        segments = []
        while len(times) and not self.failure:
            due, asks = self._next_stop()
            commanded = times[0] >= due
            wanted = np.array([due]) if commanded else times[: times.searchsorted(due)]
            states = self._integrate(wanted, deadline)
            if len(states) and commanded and asks:
                self._supply(due, states[0], deadline)
                if not due and self.next_sample:
                    continue  # the start is given out together with its first answer
            elif len(states) and commanded:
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
        external.check_built_in(self.system)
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
            raise self._unanswered or SimlabError(self.failure)

    def _next_stop(self) -> tuple[float, bool]:
        """Its time, and whether it is a sample. That goes before a command, except at t = 0."""
        change = self.script[0] if self.script else None
        due = time_of(change.tick) if change else math.inf
        if change and isinstance(change.change, Demand):
            return min(due, self.next_sample), self.next_sample <= due
        return min(due, self.next_sample), self.next_sample <= due and due > 0

    def _supply(self, t: float, state: Array, deadline: float) -> None:
        """Give the system its inputs for the sample at `t`, unless they are not ready yet."""
        sampled = asking(self.system)
        assert sampled
        try:
            demand = self._demand(sampled, t, state, deadline)
        except SimlabError as error:
            self._unanswered = error
            return
        if demand:
            self.obeyed.append((t, Command(tick_from(t), demand)))
            sampled.set_demand(t, state, demand.inputs)
            self._resume(self.system, t, state)
            self.next_sample = sampled.sample_moment(sampled.sample_number(t) + 1)

    def _demand(
        self, sampled: external.Sampled, t: float, state: Array, deadline: float
    ) -> Demand | None:
        first = self.script[0] if self.script else None
        if first and isinstance(first.change, Demand) and first.tick == tick_from(t):
            self.script.popleft()
            return first.change
        if not self.controller:
            replayed = any(isinstance(it.change, Demand) for _, it in self.obeyed)
            raise external.recording_ended(t) if replayed else external.none_chosen()
        inputs = self.controller.answer(external.question(sampled, t, state), deadline)
        return None if inputs is None else Demand(inputs)

    def _obey(self, t: float, state: Array) -> None:
        command = self.script[0]
        if isinstance(command.change, Demand):
            cause = tr(
                "no sample takes the demand at t = {t:g} s. Delete the setup's demands, and "
                "choose the controller again.",
                t=t,
            )
            self._unanswered = SimlabError(cause)
            return
        system, state, event = changed(self.system, command.change, t, state)
        self.obeyed.append((t, self.script.popleft()))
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


def simulate(experiment: Experiment, times: Array) -> Trace:
    """The trace of an experiment at rising `times`."""
    return recorded(experiment, times)[0]


def recorded(
    experiment: Experiment, times: Array, hidden: Sequence[str] = ()
) -> tuple[Trace, Experiment]:
    """The same, and the experiment that repeats it with no external controller."""
    motion = Motion(experiment)
    check_size(len(times), experiment.system.whole_size)
    trace = Trace(motion.sample_all(times, reports=True), motion.marks, hidden)
    commands = (*(it for _, it in motion.obeyed), *motion.script)
    return trace, Experiment(experiment.system, commands, experiment.snapshot)
