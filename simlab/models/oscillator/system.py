"""A mass on a spring, brought to rest in least time by a bounded force.

▌╱╲╱╲╱╲╱╲[ m ]──▶ u         m·ẍ + k·(x − l) = u,   |u| ≤ max_force
"""

import math
from functools import cached_property
from typing import Self

import numpy as np

from simlab.core.arrays import Array
from simlab.core.generated import derived
from simlab.core.integrator import Dynamics
from simlab.core.parameters import Number
from simlab.core.signals import Rows, Signal, stored
from simlab.core.system import Equation, System
from simlab.models.common import energy_signals
from simlab.models.oscillator.exact import Plan, exact_plan

code = derived("simlab.models.oscillator.derivation")

# The state, held from FORCE on. The plan in force was made at PLAN_TIME, from PLAN_X and PLAN_V.
X, V, WORK, FORCE, REFERENCE, PLAN_TIME, PLAN_X, PLAN_V, ARC, SIZE = range(10)

_AT_REST = 1e-8  # in the scaled plane: what the integrator leaves over on arrival


class Oscillator(System):
    name = "oscillator"
    title = "Oscillator"

    mass = Number(1, "kg", (1e-3, 1e4), span=(0.1, 10), log=True, help="Moving mass")
    stiffness = Number(1, "N/m", (1e-3, 1e6), span=(0.1, 10), log=True, help="Spring constant")
    rest_length = Number(0, "m", (-1e3, 1e3), span=(-3, 3), help="Where the spring is slack")
    max_force = Number(1, "N", (1e-3, 1e6), span=(0.1, 10), log=True, help="Bound on the force")
    x0 = Number(
        -5, "m", (-1e4, 1e4), span=(-8, 8), starts=True, label="Start position", help="x at t = 0"
    )
    v0 = Number(
        2, "m/s", (-1e4, 1e4), span=(-8, 8), starts=True, label="Start velocity", help="ẋ at t = 0"
    )

    @property
    def omega(self) -> float:
        return math.sqrt(self.stiffness / self.mass)

    @property
    def reach(self) -> float:
        """How far the greatest force stretches the spring: the unit of the scaled plane."""
        return self.max_force / self.stiffness

    def phase(self, x: float, v: float) -> complex:
        """The point (x − l, ẋ/ω) of the phase plane, in metres."""
        return complex(x - self.rest_length, v / self.omega)

    def plan_from(self, x: float, v: float) -> Plan:
        return exact_plan(self.phase(x, v) / self.reach, self.omega)

    def plan(self, state: Array) -> Plan:
        """The plan that `state` is following. Its times count from `state[PLAN_TIME]`."""
        return self.plan_from(state[PLAN_X], state[PLAN_V])

    @property
    def state_size(self) -> int:
        return SIZE

    def start(self) -> Array:
        state = np.zeros(SIZE)
        state[X], state[V] = self.x0, self.v0
        state[REFERENCE] = self._energy(state)
        self._replan(0.0, state, self.x0, self.v0)
        return state

    def adopt(self, previous: Self, t: float, state: Array) -> Array:
        state[REFERENCE] += self._energy(state) - previous._energy(state)
        arrived = abs(self.phase(state[X], state[V])) < _AT_REST * self.reach
        self._replan(t, state, *((self.rest_length, 0.0) if arrived else state[[X, V]]))
        return state

    def _replan(self, t: float, state: Array, x: float, v: float) -> None:
        state[PLAN_TIME], state[PLAN_X], state[PLAN_V], state[ARC] = t, x, v, 0
        state[FORCE] = self.plan(state).first_sign * self.max_force

    @cached_property
    def _constants(self) -> Array:
        return np.array([self.mass, self.stiffness, self.rest_length])

    @cached_property
    def _dynamics(self) -> Dynamics:
        return Dynamics(code.rates, self._constants, moving=FORCE, tolerance=1e-12)

    def dynamics(self, state: Array) -> Dynamics:
        return self._dynamics

    def next_update(self, t: float, state: Array) -> float:
        """The plan is followed by the clock, not by the side of W, so it cannot chatter."""
        if state[FORCE] == 0:
            return math.inf
        plan = self.plan(state)
        last = state[ARC] >= plan.switch_count
        due = plan.time if last else plan.first_switch + state[ARC] * plan.interval
        return max(state[PLAN_TIME] + due, math.nextafter(t, math.inf))

    def update(self, t: float, state: Array) -> str:
        state[ARC] += 1
        arrived = state[ARC] > self.plan(state).switch_count
        state[FORCE] = 0.0 if arrived else -state[FORCE]
        return "At rest" if arrived else "Switch"

    def equations(self) -> list[Equation]:
        from simlab.models.oscillator.derivation import MECHANICS

        return MECHANICS.equations()

    def _energies(self, rows: Rows) -> tuple[Array, Array]:
        return code.energies(rows.states[:, X], rows.states[:, V], *self._constants)

    def _energy(self, state: Array) -> float:
        return float(sum(code.energies(state[X], state[V], *self._constants)))

    @cached_property
    def signals(self) -> dict[str, Signal]:
        return {
            "x": Signal("Position", "m", stored(X), "green"),
            "v": Signal("Velocity", "m/s", stored(V), "violet"),
            "u": Signal("Force", "N", stored(FORCE), "yellow", reveals=("max_force",)),
        } | energy_signals(
            lambda rows: rows.once(self._energies)[0],
            lambda rows: rows.once(self._energies)[1],
            lambda rows: np.zeros(len(rows.t)),
            stored(WORK),
            stored(REFERENCE),
            reveals=("mass", "stiffness"),
        )
