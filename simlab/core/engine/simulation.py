"""A live run: the sole owner of time, state and history."""

import bisect
import math
import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from simlab.core.engine.audit import Audit
from simlab.core.engine.commands import (
    TICKS_PER_SECOND,
    Act,
    Change,
    Command,
    Experiment,
    Set,
    Snapshot,
    time_of,
)
from simlab.core.engine.external import External
from simlab.core.engine.flow import MOST_MARKS
from simlab.core.engine.history import History
from simlab.core.engine.motion import Motion, changed
from simlab.core.engine.trace import Mark, Segment, Trace
from simlab.core.mechanics import journal
from simlab.core.mechanics.signals import Rows
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError

MAX_COMMANDS = 40_000  # beyond this, the experiment begins at a snapshot instead

_SAME_MARK = 0.5  # s: one drag of a slider is one mark
_AUDITED_TICKS = 100
_MOST_TICKS_AT_ONCE = 4000


class Simulation:
    """`tick` is the present. Behind the end of the history, playing on replays what is recorded."""

    def __init__(self, experiment: Experiment) -> None:
        self._origin = Experiment(experiment.system, (), experiment.snapshot)
        self._motion = Motion(experiment)
        self.history = History(experiment.first_tick)
        self.marks: list[Mark] = []
        self.tick = experiment.first_tick
        self._audit, self._audited = Audit(), self.tick
        self._compute(self.tick, math.inf)
        if self.history.end == self.tick and self._motion.next_sample == self.t:
            # It shows its start, and waits for a controller.
            self.history.append(self._motion.system, self._motion.state[np.newaxis])
        if self.history.end == self.tick:
            raise SimlabError(self.failure or "")

    @property
    def t(self) -> float:
        return time_of(self.tick)

    @property
    def system(self) -> System:
        return self.history.at(self.tick)[0]

    @property
    def state(self) -> Array:
        return self.history.at(self.tick)[1]

    @property
    def has_future(self) -> bool:
        """Whether playing on replays something: recorded ticks, or a file's commands."""
        return self.tick < self.history.end - 1 or bool(self._motion.script)

    @property
    def failure(self) -> str | None:
        """Why the run cannot go on from the present tick."""
        return self._motion.failure if self.tick >= self.history.end - 1 else None

    def connect(self, controller: External | None) -> None:
        """From the end of what is recorded, it supplies the inputs that the system asks for."""
        self._motion.connect(controller)

    def seek(self, tick: int, seconds: float = math.inf) -> None:
        """Go to `tick`, or as near as the history and `seconds` of work allow."""
        self._compute(tick, time.perf_counter() + seconds)
        self.tick = min(max(tick, self.history.first), self.history.end - 1)

    def apply(self, change: Change) -> None:
        """Make a change now. Whatever lay in the future is given up. A bad change does nothing."""
        outcome = changed(self.system, change, self.t, self.state)
        if self.has_future and change != Act("release"):
            self.apply(Act("release"))  # the recorded hand would never let go
            outcome = changed(self.system, change, self.t, self.state)
        system, state, event = outcome
        if isinstance(change, Set):
            change = change.as_made(self.system, system)
        if self.has_future:
            self.connect(self._motion.controller)  # what it remembers is given up too
        self._motion.restart(system, self.t, state)
        self._motion.script.clear()
        self.history.truncate(self.tick)
        self._audited = min(self._audited, self.tick)
        self.history.append(system, state[np.newaxis])
        obeyed = self._motion.obeyed
        del obeyed[bisect.bisect_right(obeyed, self.tick, key=lambda it: it[1].tick) :]
        del self.marks[bisect.bisect_right(self.marks, self.t, key=lambda it: it.t) :]
        obeyed.append((self.t, Command(self.tick, change)))
        self._note([Mark(self.t, *event)] if event else [])
        self._bound_commands()

    def experiment(self) -> Experiment:
        """The whole run, future included, in the form that repeats it."""
        commands = (*(it for _, it in self._motion.obeyed), *self._motion.script)
        return Experiment(self._origin.system, commands, self._origin.snapshot)

    def present(self) -> Experiment:
        """An experiment that begins here and now, with no hand on the system."""
        state = self.state.copy()
        self.system.release(self.t, state)
        return Experiment(self.system, (), Snapshot(self.tick, tuple(state.tolist())))

    def recent(self, signal: str, seconds: float) -> Array:
        """A signal over the last `seconds`, up to the present."""
        first = self.tick - round(seconds * TICKS_PER_SECOND)
        return self.history.column(signal, first, self.tick + 1)

    def value(self, signal: str) -> float:
        return float(self.history.column(signal, self.tick, self.tick + 1)[0])

    def trace(self, hidden: Sequence[str] = ()) -> Trace:
        """A copy of all that is recorded."""
        segments = self.history.segments(self.history.first, self.history.end)
        copies = [Segment(it.system, Rows(it.rows.t, it.rows.states.copy())) for it in segments]
        return Trace(copies, self.marks, hidden)

    def _compute(self, tick: int, deadline: float) -> None:
        history, motion = self.history, self._motion
        while history.end <= tick and not motion.failure:
            # A start that was shown before its first sample was answered is made again.
            first = 0 if motion.next_sample == 0 else history.end
            ticks = np.arange(first, min(tick + 1, first + _MOST_TICKS_AT_ONCE))
            segments = motion.sample(ticks / TICKS_PER_SECOND, deadline)
            if segments and first < history.end:
                history.truncate(first)
            for segment in segments:
                history.append(segment.system, segment.rows.states)
            if time.perf_counter() > deadline:
                break
        if history.end > self._audited + _AUDITED_TICKS:
            self._audit.check(history.segments(max(self._audited, history.first), history.end))
            self._audited = history.end
        self._note(motion.marks)
        motion.marks.clear()
        if motion.controller:
            self._bound_commands()
        oldest = time_of(history.first)
        del self.marks[: bisect.bisect_left(self.marks, oldest, key=lambda it: it.t)]

    def _note(self, marks: Sequence[Mark]) -> None:
        for mark in marks:
            last = self.marks[-1] if self.marks and mark.kind not in journal.KINDS else None
            if last and last == replace(mark, t=last.t) and mark.t - last.t < _SAME_MARK:
                self.marks.pop()
            self.marks.append(mark)
        del self.marks[:-MOST_MARKS]

    def _bound_commands(self) -> None:
        """Begin at a later command, where the integrator restarted, so that nothing differs."""
        obeyed = self._motion.obeyed
        if len(obeyed) <= MAX_COMMANDS:
            return
        earliest = max(obeyed[MAX_COMMANDS // 4][1].tick, self.history.first)
        on_ticks = (it.tick for t, it in obeyed if t == time_of(it.tick) and it.tick >= earliest)
        if (tick := next(on_ticks, None)) is None or tick > self.tick:
            return
        system, state = self.history.at(tick)
        self._origin = Experiment(system, (), Snapshot(tick, tuple(state.tolist())))
        obeyed[:] = [(t, it) for t, it in obeyed if it.tick > tick]
        self.history.first = tick
