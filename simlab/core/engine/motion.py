"""A system carried forward through its commands and events: the one path to every result."""

import math
import time
from collections import deque
from collections.abc import Sequence

import numpy as np

from simlab.core.engine.cancelling import progress
from simlab.core.engine.commands import TICKS_PER_SECOND, Act, Change, Experiment, time_of
from simlab.core.engine.integrator import Dynamics, Integrator, Stop
from simlab.core.engine.pairing import paired
from simlab.core.engine.trace import Mark, Segment, Trace
from simlab.core.mechanics.signals import Rows
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr

MAX_DURATION = 1e6  # s
MAX_NUMBERS = 200_000_000  # in the states of one run: 1.6 GB

_HOPELESS_STEPS = 500_000  # within one tick
_SLICE = 0.1  # s of work between two reports of progress


def whole_state(system: System, state: Array) -> Array:
    """A system's own state, followed by its companion's if it has one."""
    own = state[: system.state_size]
    return np.concatenate([own, system.companion.seed(own.copy())]) if system.companion else own


def changed(system: System, change: Change, t: float, state: Array) -> tuple[System, Array, str]:
    """The system and state after a change, and its label for the timeline, if it has one."""
    own = state[: system.state_size].copy()
    if isinstance(change, Act):
        label = system.act(change.name, change.numbers, t, own) or ""
        return system, whole_state(system, own), label
    successor = system.replace(change.values)
    names = ", ".join(system.parameter(name).name for name in change.values)
    return (
        successor,
        whole_state(successor, successor.adopt(system, t, own)),
        tr("Changed {names}", names=names),
    )


class Motion:
    """Gives the states at any rising times. `marks` collects what happens on the way."""

    def __init__(self, experiment: Experiment) -> None:
        self.script = deque(experiment.commands)
        self.marks: list[Mark] = []
        self.failure: str | None = None
        self._flows: Sequence[Dynamics] = ()
        system, snapshot = experiment.system, experiment.snapshot
        state = np.array(snapshot.state) if snapshot else whole_state(system, system.start())
        self.restart(system, time_of(experiment.first_tick), state)

    def restart(self, system: System, t: float, state: Array) -> None:
        self.system, self.failure = system, None
        flows = [system.dynamics(state)]
        if system.companion:
            flows.append(system.companion.system.dynamics(state[system.state_size :]))
        horizon = system.next_update(t, state)
        if flows == self._flows:
            self.integrator.restart(t, state, horizon)
        else:
            whole = paired(flows[0], flows[1], system.state_size) if flows[1:] else flows[0]
            self.integrator: Integrator = Integrator(whole, t, state, horizon)
            self._flows = flows
        self._headway = (t, self.integrator.steps)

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

    def _obey(self, t: float, state: Array) -> None:
        system, state, label = changed(self.system, self.script.popleft().change, t, state)
        self._mark(t, label)
        self.restart(system, t, state)

    def _integrate(self, times: Array, deadline: float) -> Array:
        width = len(self.integrator.state)
        out, filled = np.empty((len(times), width)), 0
        # About a millisecond of steps when the deadline is near, and a hundred times that if not.
        burst = (4000 if deadline - time.perf_counter() < _SLICE / 2 else 400_000) // width + 1
        while True:
            count, stop = self.integrator.advance(times[filled:], out[filled:], burst)
            filled += count
            if stop != Stop.DONE:
                self._handle(stop)
            if stop == Stop.DONE or self.failure or time.perf_counter() > deadline:
                return out[:filled]

    def _handle(self, stop: Stop) -> None:
        t, state, steps = self.integrator.t, self.integrator.state, self.integrator.steps
        if t - self._headway[0] >= 1 / TICKS_PER_SECOND:
            self._headway = (t, steps)
        if stop == Stop.FAILED or steps - self._headway[1] > _HOPELESS_STEPS:
            self.failure = tr(
                "stopped at t = {t:.3f} s: {t2}", t=t, t2=self.system.diagnose(t, state)
            )
        elif stop != Stop.STEP_LIMIT:
            if stop == Stop.HORIZON:
                self._mark(t, self.system.update(t, state))
            else:
                self._mark(t, self.system.cross(t, state, *self.integrator.crossed))
            headway = self._headway
            self.restart(self.system, t, state)
            self._headway = headway  # events that pile up at one moment are hopeless too

    def _mark(self, t: float, label: str | None) -> None:
        if label:
            self.marks.append(Mark(t, label))


def sample_times(start: float, until: float, every: float, width: int = 1) -> Array:
    """From `start` to `until`, both included, for states of `width` numbers.

    A time that is a tick is that tick exactly.
    """
    if not start <= until <= start + MAX_DURATION:
        raise SimlabError(
            tr(
                "until must be from {start:g} to {start2:g} s, but it is {until:g}.",
                start=start,
                start2=start + MAX_DURATION,
                until=until,
            )
        )
    if not every > 0:
        raise SimlabError(tr("every must be above 0 s, but it is {every:g}.", every=every))
    check_size((until - start) / every, width)
    times = start + every * np.arange(math.ceil((until - start) / every - 1e-9))
    ticks = np.round(times * TICKS_PER_SECOND) / TICKS_PER_SECOND
    near = np.abs(times - ticks) < min(1e-9, every / 4)
    return np.append(np.where(near, ticks, times), until)


def check_size(samples: float, width: int) -> None:
    if samples * width > MAX_NUMBERS:
        raise SimlabError(
            tr(
                "a run of this system may have {max_numbers:,} samples, not {samples:.3g}. "
                "Sample less often, or end sooner.",
                max_numbers=MAX_NUMBERS // width,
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
    return Trace(sample_all(motion, times), motion.marks, hidden)


def sample_all(motion: Motion, times: Array) -> list[Segment]:
    """Every one of `times`, in slices short enough for progress and for Ctrl+C."""
    segments: list[Segment] = []
    done = 0
    while done < len(times):
        fresh = motion.sample(times[done : done + 100_000], time.perf_counter() + _SLICE)
        if motion.failure:
            raise SimlabError(motion.failure)
        segments += fresh
        done += sum(len(segment.rows.t) for segment in fresh)
        progress(done / len(times))
    return segments
