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
from simlab.core.mechanics import energy
from simlab.core.mechanics.description import (
    Effect,
    Energies,
    Equation,
    Equilibrium,
    Input,
    Point,
    Slopes,
    Variable,
)
from simlab.core.mechanics.dynamics import Dynamics
from simlab.core.mechanics.forced import Forced
from simlab.core.mechanics.hybrid import Event, action
from simlab.core.mechanics.layout import Layout
from simlab.core.mechanics.signals import Rows
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr
from simlab.core.values.parameters import Flag, Number, Values
from simlab.models.oscillator.course import Course
from simlab.models.oscillator.plane import Plane, Points
from simlab.models.oscillator.principle import principle

code = derived("simlab.models.oscillator.derivation")

# `ring` is the radius of the ring while a hand pushes, or else 0. The two moments are each a time
# and a point of the phase plane: where the way to rest began, and where the plan in force did. They
# differ only after a hand has pushed.
AT = Layout(
    2, energy.TOTALS, ("force", *energy.HELD, "ring", "arc", "miss"), {"begun": 3, "planned": 3}
)
_X, _V, _RING = AT.positions.start, AT.rates.start, AT.ring
_MASS, _STIFFNESS, _REST_LENGTH = range(3)  # the first of the constants

_VARIABLES = (
    Variable("x", tr("Position"), "m", "green", span=(-8, 8)),
    Variable("v", tr("Velocity"), "m/s", "violet"),
)
SWITCH = Event("switch", tr("Switch"))
AT_REST = Event("at_rest", tr("At rest"))
IN_THE_RING = Event("in_the_ring", tr("In the ring"))

_LEFT_OVER = 1e-9  # of the size of the motion: as much as the integrator may miss rest by


@callback
def _outside_ring(t: float, state: Pointer, constants: Pointer, out: Pointer) -> None:
    mass, stiffness = constants[_MASS], constants[_STIFFNESS]
    stretch = state[_X] - constants[_REST_LENGTH]
    out[0] = stretch * stretch + state[_V] ** 2 * mass / stiffness - state[_RING] ** 2


class Oscillator(System):
    name = "oscillator"
    title = tr("Oscillator")
    prescribed = True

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

    def starting_in_plane(self, x: float, y: float) -> Values:
        """The parameters that start the mass at this point of the phase plane, or as near."""
        low, high = Oscillator.x0.limits
        return self.starting_at(np.clip([x + self.rest_length, y * self.omega], low, high))

    def course_from(self, point: complex) -> Course:
        return Course(point, self.plane, self.reach, self.omega)

    @cached_property
    def course(self) -> Course:
        """The optimal motion from the start."""
        return self.course_from(self.phase(self.x0, self.v0))

    def course_since(self, moment: slice, state: Array) -> tuple[float, Course]:
        """The time of one of the two moments, and the optimal motion from there."""
        t, x, y = state[moment].tolist()
        return t, self.course_from(complex(x, y))

    # The description.

    @cached_property
    def layout(self) -> Layout:
        return AT

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        return _VARIABLES

    @property
    def start_phase(self) -> Array:
        return np.array([self.x0, self.v0])

    def starting_at(self, phase: Array) -> Values:
        return dict(zip(("x0", "v0"), phase.tolist(), strict=True))

    @cached_property
    def points(self) -> tuple[Point, ...]:
        return (Point("mass", self.mass),)

    def places(self, rows: Rows) -> Array:
        return rows.states[:, AT.positions, np.newaxis] * (1, 0)

    @cached_property
    def input_variables(self) -> tuple[Input, ...]:
        limits = (-self.max_force, self.max_force)
        return (Input("u", tr("Force"), "N", limits, reveals=("max_force",)),)

    def input_values(self, rows: Rows) -> Array:
        return rows.states[:, [AT.force]]

    @property
    def forced(self) -> Forced:
        constants = self._constants.tolist()
        return Forced(code.sides, constants, self._planned, AT.size, AT.force, holds_inputs=True)

    @cached_property
    def effects(self) -> set[Effect]:
        return {Effect.CONTROL, Effect.FRICTION} if self.damping else {Effect.CONTROL}

    def energies(self, rows: Rows) -> Energies:
        return Energies(*code.energies(*rows.states[:, AT.phase].T, *self._constants))

    @property
    def has_equilibrium(self) -> bool:
        return True

    @cached_property
    def equilibrium(self) -> Equilibrium:
        return Equilibrium(np.array([self.rest_length, 0.0]), np.zeros(1))

    def slopes(self, t: float, phase: Array, inputs: Array) -> Slopes:
        return Slopes.of(code.slopes(t, *phase, *self._constants, *inputs), 1)

    def equations(self) -> list[Equation]:
        from simlab.models.oscillator.derivation import DAMPING, MECHANICS

        undamped = replace(MECHANICS, dissipation=MECHANICS.dissipation.subs(DAMPING, 0))
        motion = (MECHANICS if self.damping else undamped).equations()
        return motion + principle(damped=self.damping > 0)

    # The motion.

    @classmethod
    def prepare(cls) -> None:
        _outside_ring.prepare()

    def state_at(self, phase: Array) -> Array:
        state = super().state_at(phase)
        if self.has(Effect.CONTROL):
            self._begin(0.0, state)
        return state

    def admits(self, t: float, state: Array) -> bool:
        if (
            not super().admits(t, state)
            or not 0 <= state[AT.begun.start] <= state[AT.planned.start] <= t
        ):
            return False
        planned, course = self.course_since(AT.planned, state)
        if state[AT.ring] or not state[AT.force]:
            return state[AT.ring] >= 0 and abs(state[AT.force]) <= self.max_force
        # A plan that lagged behind the clock would have all its switches to make at once.
        on_time = abs(state[AT.arc] - course.arc_at(t - planned)) <= 1
        return on_time and state[AT.arc] % 1 == 0 and abs(state[AT.force]) == self.max_force

    def adopt(self, previous: Self, t: float, state: Array) -> Array:
        super().adopt(previous, t, state)
        push = np.sign(state[AT.force]) if state[AT.ring] else 0
        self._begin(t, state)
        self.push(t, state, push)
        return state

    def _begin(self, t: float, state: Array) -> None:
        here = self._plan(t, state)
        state[AT.begun] = t, here.real, here.imag
        if self.manual and here:
            state[AT.force], state[AT.ring] = 0.0, min(self.reach / 2, abs(here) / 3)

    def _plan(self, t: float, state: Array) -> complex:
        here = self.phase(*state[AT.phase].tolist())
        state[AT.planned] = t, here.real, here.imag
        state[AT.force] = self.course_from(here).plan.first_sign * self.max_force
        state[AT.ring] = state[AT.arc] = state[AT.miss] = 0
        return here

    @cached_property
    def _constants(self) -> Array:
        return np.array(
            [self.mass, self.stiffness, self.rest_length, self.damping * self.has(Effect.FRICTION)]
        )

    @cached_property
    def _planned(self) -> Dynamics:
        return Dynamics(code.rates, self._constants, AT.moving, tolerance=1e-12)

    @cached_property
    def _pushed(self) -> Dynamics:
        return replace(self._planned, guards=_outside_ring, guard_count=1)

    def dynamics(self, state: Array) -> Dynamics:
        return self._pushed if state[AT.ring] else self._planned

    def next_update(self, t: float, state: Array) -> float:
        """The plan is followed by the clock, not by the side of W, so it cannot chatter."""
        if state[AT.ring] or not (state[AT.force] and self.has(Effect.CONTROL)):
            return math.inf
        planned, course = self.course_since(AT.planned, state)
        return max(planned + float(course.begins(state[AT.arc] + 1)), math.nextafter(t, math.inf))

    def update(self, t: float, state: Array) -> Event:
        _, course = self.course_since(AT.planned, state)
        state[AT.arc] += 1
        if state[AT.arc] <= course.plan.switch_count:
            state[AT.force] = -state[AT.force]
            return SWITCH
        state[AT.force], state[AT.miss] = 0.0, abs(self.phase(*state[AT.phase]))
        # Mere rounding would ring on for ever. It is kept as `miss`, and the mass is stilled.
        if state[AT.miss] <= _LEFT_OVER * (course.extent + abs(self.rest_length)):
            state[AT.phase] = self.rest_length, 0.0
        return AT_REST

    def cross(self, t: float, state: Array, guard: int, rising: bool) -> Event:
        self._plan(t, state)
        return IN_THE_RING

    @action
    def push(self, t: float, state: Array, direction: float) -> None:
        """With this part of the greatest force, for as long as the hand is in charge."""
        if state[AT.ring]:
            state[AT.force] = min(max(direction, -1), 1) * self.max_force + 0.0

    @action
    def release(self, t: float, state: Array) -> None:
        self.push(t, state, 0)
