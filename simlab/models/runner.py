"""Integration in short bursts, for studies: a generator that is not resumed is cancelled."""

from collections.abc import Generator
from typing import TypeVar

import numpy as np

from simlab.core.engine.cancelling import checkpoint
from simlab.core.engine.integrator import Dynamics, Integrator, Stop
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr

T = TypeVar("T")
Work = Generator[float, None, T]  # yields the fraction done, and returns its result

_BURST = 40_000  # steps times the size of the state: some hundredths of a second
_HOPELESS_STEPS = 250_000  # without one result


def finish(work: Work[T]) -> T:
    """The result of some work, with no reports on the way."""
    while True:
        try:
            next(work)
        except StopIteration as end:
            return end.value


def part(work: Work[T], index: float, count: float) -> Work[T]:
    """The same work, with its progress told as part `index`, from 0, of `count` equal ones."""
    while True:
        try:
            yield (index + next(work)) / count
        except StopIteration as end:
            return end.value


class Runner:
    """A system with no companion and no hand on it, by default from its start at t = 0."""

    def __init__(
        self, system: System, state: Array | None = None, dynamics: Dynamics | None = None
    ) -> None:
        state = system.start() if state is None else state
        self.integrator = Integrator(dynamics or system.dynamics(state), 0.0, state)
        self._system, self._width = system, len(state)

    def states(self, times: Array) -> Work[Array]:
        """A row for each of the rising `times`, up to the first crossing of a guard."""
        integrator = self.integrator
        out, filled, last_result = np.empty((len(times), self._width)), 0, integrator.steps
        while True:
            checkpoint()
            count, stop = integrator.advance(
                times[filled:], out[filled:], _BURST // self._width + 1
            )
            filled += count
            if count:
                last_result = integrator.steps
            if stop == Stop.FAILED or integrator.steps - last_result > _HOPELESS_STEPS:
                cause = self._system.diagnose(integrator.t, integrator.state)
                raise SimlabError(
                    tr("stopped at t = {t:.3f} s: {cause}", t=integrator.t, cause=cause)
                )
            if stop != Stop.STEP_LIMIT:
                return out[:filled]
            yield filled / len(times)

    def crossing(self, patience: float) -> Work[tuple[float, Array] | None]:
        """The time and state of the guard's next change of sign, if within `patience` seconds."""
        if len((yield from self.states(np.array([self.integrator.t + patience])))):
            return None
        t, state = self.integrator.t, self.integrator.state
        self.integrator.restart(t, state)
        return t, state
