"""A system carried forward through its commands and events: the one path to every result."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from simlab.core.engine.cancelling import checkpoint, progress
from simlab.core.engine.commands import TICKS_PER_SECOND, Act, Change, Experiment, Snapshot, time_of
from simlab.core.engine.integrator import Integrator, Plane, Stop
from simlab.core.engine.pairing import paired
from simlab.core.engine.trace import Mark, Segment, Trace
from simlab.core.mechanics.dynamics import Dynamics
from simlab.core.mechanics.hybrid import Event
from simlab.core.mechanics.signals import Rows
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr

MAX_DURATION = 1e6  # s
MAX_NUMBERS = 200_000_000  # in the states of one run: 1.6 GB

_HOPELESS_STEPS = 500_000  # within one tick
_SHORT_BURST, _LONG_BURST = 4000, 100_000  # steps times the size of the state: about 1 and 25 ms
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


class Crossing(NamedTuple):
    t: float
    state: Array
    rising: bool


class Motion:
    """Gives the states at any rising times. `marks` collects what happens on the way.

    `adapt` may alter whatever is integrated, as to its method. `plane` is for `crossings`.
    """

    def __init__(
        self,
        experiment: Experiment,
        adapt: Callable[[Dynamics], Dynamics] = lambda dynamics: dynamics,
        plane: Plane | None = None,
    ) -> None:
        self._adapt, self._plane = adapt, plane
        self._earlier_steps = 0  # of integrators that others have taken over from
        self._crossing: Crossing | None = None
        self.script = deque(experiment.commands)
        self.marks: list[Mark] = []
        self.failure: str | None = None
        self._flows: Sequence[Dynamics] = ()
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
            motion.restart(motion.system, t, motion.integrator.state)
        return motion

    def restart(self, system: System, t: float, state: Array) -> None:
        self.system, self.failure = system, None
        flows = [system.dynamics(state)]
        if system.companion:
            flows.append(system.companion.system.dynamics(system.companion_state(state)))
        horizon = system.next_update(t, state)
        if flows == self._flows:
            self.integrator.restart(t, state, horizon)
        else:
            whole = paired(flows[0], flows[1], system.layout.size) if flows[1:] else flows[0]
            self._earlier_steps = self.steps if self._flows else 0
            self.integrator: Integrator = Integrator(
                self._adapt(whole), t, state, horizon, self._plane
            )
            self._flows = flows
        self._headway = (t, self.steps)

    @property
    def steps(self) -> int:
        return self._earlier_steps + self.integrator.steps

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
        """Every one of `times`, in slices short enough to be cancelled. A failure is raised."""
        segments: list[Segment] = []
        done = 0
        while done < len(times):
            fresh = self.sample(times[done : done + 100_000], time.perf_counter() + _SLICE)
            self._check()
            segments += fresh
            done += sum(len(segment.rows.t) for segment in fresh)
            if reports:
                progress(done / len(times))
        return segments

    def states(self, times: Array) -> Array:
        """A row for each of `times`."""
        parts = [it.rows.states for it in self.sample_all(times)]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def crossings(self, patience: float, until: float = math.inf) -> Iterator[Crossing]:
        """Each passage through the plane, until none comes for `patience` seconds.

        They end also at `until`, and where a creep takes too many steps to watch.
        """
        out = np.empty((1, len(self.integrator.state)))
        while True:
            end = np.array([min(self.integrator.t + patience, until)])
            most, self._crossing = self.steps + _HOPELESS_STEPS, None
            while not self._crossing:
                arrived = self._advance(end, out, _LONG_BURST // out.size + 1)
                self._check()
                if arrived or self.steps > most:
                    return
            yield self._crossing

    def preview(self, times: Array, steps: int) -> Array:
        """The states at as many of `times` as so many steps reach, before any event."""
        out = np.empty((len(times), len(self.integrator.state)))
        return out[: self.integrator.advance(times, out, steps)[0]]

    def _check(self) -> None:
        checkpoint()
        if self.failure:
            raise SimlabError(self.failure)

    def _obey(self, t: float, state: Array) -> None:
        system, state, event = changed(self.system, self.script.popleft().change, t, state)
        self._mark(t, event)
        self.restart(system, t, state)

    def _integrate(self, times: Array, deadline: float) -> Array:
        width = len(self.integrator.state)
        out, filled = np.empty((len(times), width)), 0
        burst = _SHORT_BURST if deadline - time.perf_counter() < _SLICE / 2 else _LONG_BURST
        while True:
            filled += self._advance(times[filled:], out[filled:], burst // width + 1)
            if filled == len(times) or self.failure or time.perf_counter() > deadline:
                return out[:filled]

    def _advance(self, times: Array, out: Array, steps: int) -> int:
        count, stop = self.integrator.advance(times, out, steps)
        if stop != Stop.DONE:
            self._handle(stop)
        return count

    def _handle(self, stop: Stop) -> None:
        t, state, steps = self.integrator.t, self.integrator.state, self.steps
        if t - self._headway[0] >= 1 / TICKS_PER_SECOND:
            self._headway = (t, steps)
        if stop == Stop.FAILED or steps - self._headway[1] > _HOPELESS_STEPS:
            self.failure = tr(
                "stopped at t = {t:.3f} s: {cause}", t=t, cause=self.system.diagnose(t, state)
            )
        elif stop != Stop.STEP_LIMIT:
            if stop == Stop.HORIZON:
                self._mark(t, self.system.update(t, state))
            elif (crossed := self.integrator.crossed)[0] < self.integrator.dynamics.guard_count:
                self._mark(t, self.system.cross(t, state, *crossed))
            else:
                self._crossing = Crossing(t, state, crossed[1])
            headway = self._headway
            self.restart(self.system, t, state)
            self._headway = headway  # events that pile up at one moment are hopeless too

    def _mark(self, t: float, event: Event | None) -> None:
        if event:
            self.marks.append(Mark(t, *event))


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
    check_size(len(times), len(motion.integrator.state))
    return Trace(motion.sample_all(times, reports=True), motion.marks, hidden)
