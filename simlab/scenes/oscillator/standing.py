"""How a run stands at one moment: what the scene's parts all draw from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simlab.core.engine.commands import tick_at
from simlab.core.engine.simulation import Simulation
from simlab.core.values.arrays import Array
from simlab.core.values.hidden import known
from simlab.models.oscillator.course import Course
from simlab.models.oscillator.plane import Points
from simlab.models.oscillator.system import AT, Oscillator

LONGEST_TRAIL = 40.0  # s


@dataclass(frozen=True, eq=False)
class Standing:
    system: Oscillator
    state: Array
    simulation: Simulation

    @property
    def here(self) -> complex:
        x, v = self.state[AT.phase].tolist()
        return self.system.phase(x, v) if self.has_theory else complex(x, v)

    @cached_property
    def has_theory(self) -> bool:
        """Without it, in an exercise, there is only the motion in the plane of x and ẋ."""
        return known(lambda: self._begun) is not None

    @property
    def sign(self) -> int:
        return int(np.sign(self.state[AT.force]))

    @property
    def ring(self) -> float:
        """Its radius while the hand is in charge, or else 0."""
        return float(self.state[AT.ring])

    @property
    def at_rest(self) -> bool:
        return not (self.ring or self.sign)

    @cached_property
    def _begun(self) -> tuple[float, Course]:
        self.system.phase(0, 0)  # the stored moments are points of this plane
        return self.system.course_since(AT.begun, self.state)

    @property
    def is_preview(self) -> bool:
        """Whether a parameter changed after the arrival. The way from the start is then shown."""
        return known(lambda: not self._begun[1].start and bool(self.system.course.start), False)

    @property
    def optimum(self) -> Course:
        return self.system.course if self.is_preview else self._begun[1]

    @property
    def elapsed(self) -> float:
        """The time since the optimum set off."""
        return 0.0 if self.is_preview else self.simulation.t - self._begun[0]

    @cached_property
    def finish(self) -> float:
        """What the clock will show at rest, if nothing more is lost from now on."""
        if self.ring:  # from the tick itself, which is what the clock reads
            point = self.system.phase(*self.simulation.state[AT.phase].tolist())
            return self.elapsed + self.system.course_from(point).solve().time
        planned, course = self.system.course_since(AT.planned, self.state)
        return planned - self._begun[0] + course.plan.time

    @property
    def clock(self) -> float:
        return min(self.elapsed, self.finish)

    @property
    def lost(self) -> float:
        return max(self.finish - self.optimum.plan.time, 0.0)

    @cached_property
    def trail(self) -> tuple[Array, Points, Array]:
        """The latest times on the clock, with the point and the force at each."""
        begun, simulation = self._begun[0], self.simulation
        first = tick_at(begun + max(self.clock - LONGEST_TRAIL, 0))
        end = min(tick_at(begun + self.clock) + 1, simulation.tick) + 1
        t, x, v, u = (simulation.history.column(it, first, end) for it in "txvu")
        return t - begun, self.system.phases(x, v), u
