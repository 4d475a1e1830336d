"""A mass on a spring, brought to rest in least time by a bounded force.

▌╱╲╱╲╱╲╱╲[ m ]──▶ u         m·ẍ + c·ẋ + k·(x − l) = u,   |u| ≤ max_force

With `manual`, a hand pushes instead, until the state enters a ring about rest. The optimal control
then finishes, and the clock runs on until it has. So a hand can equal the least time but, by
Bellman's principle, never beat it, whatever the size of the ring.
"""

import math
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from simlab.core.compiler.generated import derived
from simlab.core.compiler.kernels import Pointer, callback
from simlab.core.engine.integrator import Dynamics
from simlab.core.mechanics.signals import Rows, Signal, stored
from simlab.core.mechanics.system import Equation, System, action
from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr
from simlab.core.values.parameters import LARGEST, Flag, Number
from simlab.models.common import energy_signals
from simlab.models.oscillator.course import Course
from simlab.models.oscillator.plane import Plane, Points

code = derived("simlab.models.oscillator.derivation")

# The state, held from FORCE on. RING is the radius of the ring while a hand pushes, or else 0.
X, V, WORK, HEAT, FORCE, REFERENCE, RING, ARC, MISS = range(9)
# Then two moments, each a time and a point of the phase plane: where the way to rest began, and
# where the plan in force did. They differ only after a hand has pushed.
BEGUN, PLANNED, SIZE = 9, 12, 15

_LEFT_OVER = 1e-9  # of the size of the motion: as much as the integrator may miss rest by


@callback
def _outside_ring(t: float, state: Pointer, constants: Pointer, out: Pointer) -> None:
    mass, stiffness, stretch = constants[0], constants[1], state[X] - constants[2]
    out[0] = stretch * stretch + state[V] * state[V] * mass / stiffness - state[RING] * state[RING]


class Oscillator(System):
    name = "oscillator"
    title = tr("Oscillator")

    mass = Number(1, "kg", (1e-3, 1e4), span=(0.1, 10), log=True, help=tr("Moving mass"))
    stiffness = Number(1, "N/m", (1e-3, 1e6), span=(0.1, 10), log=True, help=tr("Spring constant"))
    max_force = Number(1, "N", (1e-3, 1e6), span=(0.1, 10), log=True, help=tr("Bound on the force"))
    damping = Number(0, "N·s/m", (0, 100), span=(0, 3), help=tr("Viscous friction, c"))
    rest_length = Number(
        0,
        "m",
        (-1e3, 1e3),
        span=(-3, 3),
        group=tr("Start and rest"),
        help=tr("Where the spring is slack"),
    )
    x0 = Number(
        -5,
        "m",
        (-1e4, 1e4),
        span=(-8, 8),
        starts=True,
        group=tr("Start and rest"),
        label=tr("Start position"),
        help=tr("x at t = 0"),
    )
    v0 = Number(
        2,
        "m/s",
        (-1e4, 1e4),
        span=(-8, 8),
        starts=True,
        group=tr("Start and rest"),
        label=tr("Start velocity"),
        help=tr("ẋ at t = 0"),
    )
    manual = Flag(False, starts=True, help=tr("Push by hand, against the least time"))

    @property
    def omega(self) -> float:
        return math.sqrt(self.stiffness / self.mass)

    @property
    def reach(self) -> float:
        """How far the greatest force stretches the spring: the unit of the scaled plane."""
        return self.max_force / self.stiffness

    @cached_property
    def plane(self) -> Plane:
        return Plane(self.damping / (2 * math.sqrt(self.stiffness * self.mass)))

    def phase(self, x: float, v: float) -> complex:
        """The point (x − l, ẋ/ω) of the phase plane, in metres."""
        return complex(x - self.rest_length, v / self.omega)

    def phases(self, x: Array, v: Array) -> Points:
        return np.asarray(x - self.rest_length + 1j * (v / self.omega), complex)

    def starting_at(self, x: float, y: float) -> dict[str, float]:
        """The parameters that start the mass at this point of the phase plane, or as near."""
        low, high = Oscillator.x0.limits
        start = {"x0": x + self.rest_length, "v0": y * self.omega}
        return {name: min(max(it, low), high) for name, it in start.items()}

    def course_from(self, point: complex) -> Course:
        return Course(point, self.plane, self.reach, self.omega)

    @cached_property
    def course(self) -> Course:
        """The optimal motion from the start."""
        return self.course_from(self.phase(self.x0, self.v0))

    def course_since(self, moment: int, state: Array) -> tuple[float, Course]:
        """The time of BEGUN or PLANNED, and the optimal motion from there."""
        t, x, y = state[moment : moment + 3].tolist()
        return t, self.course_from(complex(x, y))

    # The motion.

    @classmethod
    def prepare(cls) -> None:
        _outside_ring.prepare()

    @property
    def state_size(self) -> int:
        return SIZE

    def start(self) -> Array:
        state = np.zeros(SIZE)
        state[X], state[V] = self.x0, self.v0
        state[REFERENCE] = self._energy(state)
        self._begin(0.0, state)
        return state

    def admits(self, t: float, state: Array) -> bool:
        if np.abs(state).max() > LARGEST or not 0 <= state[BEGUN] <= state[PLANNED] <= t:
            return False
        planned, course = self.course_since(PLANNED, state)
        if state[RING] or not state[FORCE]:
            return state[RING] >= 0 and abs(state[FORCE]) <= self.max_force
        # A plan that lagged behind the clock would have all its switches to make at once.
        on_time = abs(state[ARC] - course.arc_at(t - planned)) <= 1
        return on_time and state[ARC] % 1 == 0 and abs(state[FORCE]) == self.max_force

    def adopt(self, previous: Self, t: float, state: Array) -> Array:
        state[REFERENCE] += self._energy(state) - previous._energy(state)
        push = np.sign(state[FORCE]) if state[RING] else 0
        self._begin(t, state)
        self.push(t, state, push)
        return state

    def _begin(self, t: float, state: Array) -> None:
        here = self._plan(t, state)
        state[BEGUN : BEGUN + 3] = t, here.real, here.imag
        if self.manual and here:
            state[FORCE], state[RING] = 0.0, min(self.reach / 2, abs(here) / 3)

    def _plan(self, t: float, state: Array) -> complex:
        here = self.phase(*state[[X, V]].tolist())
        state[PLANNED : PLANNED + 3] = t, here.real, here.imag
        state[FORCE] = self.course_from(here).plan.first_sign * self.max_force
        state[RING] = state[ARC] = state[MISS] = 0
        return here

    @cached_property
    def _constants(self) -> Array:
        return np.array([self.mass, self.stiffness, self.rest_length, self.damping])

    @cached_property
    def _planned(self) -> Dynamics:
        return Dynamics(code.rates, self._constants, moving=FORCE, tolerance=1e-12)

    @cached_property
    def _pushed(self) -> Dynamics:
        return replace(self._planned, guards=_outside_ring, guard_count=1)

    def dynamics(self, state: Array) -> Dynamics:
        return self._pushed if state[RING] else self._planned

    def next_update(self, t: float, state: Array) -> float:
        """The plan is followed by the clock, not by the side of W, so it cannot chatter."""
        if state[RING] or not state[FORCE]:
            return math.inf
        planned, course = self.course_since(PLANNED, state)
        return max(planned + float(course.begins(state[ARC] + 1)), math.nextafter(t, math.inf))

    def update(self, t: float, state: Array) -> str:
        _, course = self.course_since(PLANNED, state)
        state[ARC] += 1
        if state[ARC] <= course.plan.switch_count:
            state[FORCE] = -state[FORCE]
            return tr("Switch")
        state[FORCE], state[MISS] = 0.0, abs(self.phase(state[X], state[V]))
        # What is only rounding would ring on for ever. It is kept as MISS, and the mass is stilled.
        if state[MISS] <= _LEFT_OVER * (course.extent + abs(self.rest_length)):
            state[X], state[V] = self.rest_length, 0.0
        return tr("At rest")

    def cross(self, t: float, state: Array, guard: int, rising: bool) -> str:
        self._plan(t, state)
        return tr("In the ring")

    @action
    def push(self, t: float, state: Array, direction: float) -> None:
        """With this part of the greatest force, for as long as the hand is in charge."""
        if state[RING]:
            state[FORCE] = min(max(direction, -1), 1) * self.max_force + 0.0

    @action
    def release(self, t: float, state: Array) -> None:
        self.push(t, state, 0)

    # What can be read.

    def equations(self) -> list[Equation]:
        from simlab.models.oscillator.derivation import DAMPING, MECHANICS

        undamped = replace(MECHANICS, dissipation=MECHANICS.dissipation.subs(DAMPING, 0))
        return (MECHANICS if self.damping else undamped).equations()

    def _energies(self, rows: Rows) -> tuple[Array, Array]:
        return code.energies(rows.states[:, X], rows.states[:, V], *self._constants)

    def _energy(self, state: Array) -> float:
        return float(sum(code.energies(state[X], state[V], *self._constants)))

    @cached_property
    def signals(self) -> dict[str, Signal]:
        return {
            "x": Signal(tr("Position"), "m", stored(X), "green"),
            "v": Signal(tr("Velocity"), "m/s", stored(V), "violet"),
            "u": Signal(tr("Force"), "N", stored(FORCE), "yellow", reveals=("max_force",)),
        } | energy_signals(
            lambda rows: rows.once(self._energies)[0],
            lambda rows: rows.once(self._energies)[1],
            stored(HEAT),
            stored(WORK),
            stored(REFERENCE),
            reveals=("mass", "stiffness"),
        )
