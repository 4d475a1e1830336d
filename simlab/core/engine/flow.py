"""One system between two commands: its integrator, and its own updates and guards."""

import time
from collections.abc import Callable
from typing import NamedTuple

from simlab.core.engine.commands import TICKS_PER_SECOND
from simlab.core.engine.integrator import Integrator, Plane, Stop
from simlab.core.engine.trace import Mark
from simlab.core.mechanics import journal
from simlab.core.mechanics.dynamics import Dynamics
from simlab.core.mechanics.hybrid import Event, HybridSystem
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr

HOPELESS_STEPS = 500_000  # within one tick
MOST_MARKS = 100_000  # beyond these, the earlier half is forgotten
SHORT_BURST, LONG_BURST = 4000, 100_000  # steps times the size of the state: about 1 and 25 ms

Adapter = Callable[[Dynamics], Dynamics]


class Crossing(NamedTuple):
    t: float
    state: Array
    rising: bool


class Flow:
    """`marks` collects its events, and `crossing` is the last passage through the `plane`."""

    integrator: Integrator

    def __init__(self, adapt: Adapter | None = None, plane: Plane | None = None) -> None:
        self._adapt, self._plane = adapt, plane
        self._dynamics: Dynamics | None = None
        self._earlier_steps = 0  # of integrators that others have taken over from
        self.marks: list[Mark] = []
        self._noted: dict[tuple[int, int], tuple[float, Event]] = {}  # the last mark of each sort
        self.crossing: Crossing | None = None
        self.failure: str | None = None

    @property
    def steps(self) -> int:
        return self._earlier_steps + (self.integrator.steps if self._dynamics else 0)

    def restart(self, system: HybridSystem, t: float, state: Array, column: int = 0) -> None:
        """In a row of output, its state begins at `column`."""
        self._system, self._width, self._column = system, len(state), column
        self.failure = None
        self._noted.clear()
        self._go_on(t, state)
        self._headway = (t, self.steps)

    def _go_on(self, t: float, state: Array) -> None:
        dynamics, horizon = self._system.dynamics(state), self._system.next_update(t, state)
        if dynamics is self._dynamics:
            self.integrator.restart(t, state, horizon)
        else:
            self._earlier_steps, self._dynamics = self.steps, dynamics
            adapted = self._adapt(dynamics) if self._adapt else dynamics
            self.integrator = Integrator(adapted, t, state, horizon, self._plane)

    def fill(self, times: Array, out: Array, deadline: float) -> Array:
        """The rows of `out` at rising `times`; fewer if `deadline` passes or a step fails."""
        filled = 0
        burst = SHORT_BURST if deadline - time.perf_counter() < 0.05 else LONG_BURST
        while True:
            filled += self.advance(times[filled:], out[filled:], burst)
            if filled == len(times) or self.failure or time.perf_counter() > deadline:
                return out[:filled]

    def advance(self, times: Array, out: Array, burst: int) -> int:
        """Fill rows of `out` until the burst is spent, or an event is met. Returns how many."""
        count, stop = self._take_steps(times, out, burst // self._width + 1)
        if stop != Stop.DONE:
            t, state = self.integrator.t, self.integrator.state
            try:
                self._handle(stop, t, state)
            except SimlabError as error:
                self.failure = tr("stopped at t = {t:.3f} s: {cause}", t=t, cause=error)
        return count

    def _take_steps(self, times: Array, out: Array, steps: int) -> tuple[int, Stop]:
        integrator, filled = self.integrator, 0
        if integrator.dynamics.journal is None:
            return integrator.advance(times, out, steps, self._column)
        while True:
            some = min(steps, journal.STEPS)
            count, stop = integrator.advance(times[filled:], out[filled:], some, self._column)
            filled, steps = filled + count, steps - some
            self._read_journal()
            if stop != Stop.STEP_LIMIT or steps <= 0:
                return filled, stop

    def _read_journal(self) -> None:
        """An event that comes again within a tick, as the last bounces do, leaves no new mark."""
        for t, kind, index in journal.take(self.integrator.journal):
            last = self._noted.get((kind, index))
            if not last or t - last[0] >= 1 / TICKS_PER_SECOND:
                event = last[1] if last else self._system.noted(kind, index)
                self._noted[kind, index] = t, event
                self.marks.append(Mark(t, *event))
        if len(self.marks) > MOST_MARKS:
            del self.marks[: MOST_MARKS // 2]

    def _handle(self, stop: Stop, t: float, state: Array) -> None:
        if t - self._headway[0] >= 1 / TICKS_PER_SECOND:
            self._headway = (t, self.steps)
        # Events that pile up at one moment are hopeless too.
        if stop == Stop.FAILED or self.steps - self._headway[1] > HOPELESS_STEPS:
            raise SimlabError(self._system.diagnose(t, state))
        if stop == Stop.STEP_LIMIT:
            return
        if stop == Stop.HORIZON:
            event = self._system.update(t, state)
        elif (crossed := self.integrator.crossed)[0] < self.integrator.dynamics.guard_count:
            event = self._system.cross(t, state, *crossed)
        else:
            event, self.crossing = None, Crossing(t, state, crossed[1])
        if event:
            self.marks.append(Mark(t, *event))
        self._go_on(t, state)
