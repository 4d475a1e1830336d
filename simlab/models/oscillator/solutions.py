"""The scene's problem handed to the general solvers, and any answer put to the test."""

from dataclasses import dataclass

import numpy as np

from simlab import control
from simlab.control.least_time import LeastTime
from simlab.core.engine.motion import Motion
from simlab.core.mechanics.description import Effect
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr, tr_count
from simlab.models.oscillator.course import MOST_ARCS
from simlab.models.oscillator.figures import require_motion
from simlab.models.oscillator.plane import Points
from simlab.models.oscillator.system import AT, Oscillator

NUMERICAL = ("shooting", "direct")

_NEAREST = 1e-6  # scaled


def scaled_matrices(system: Oscillator) -> tuple[Array, Array]:
    """A and B in the scaled plane, with time in units of 1/ω and |u| ≤ 1."""
    return np.array([[0, 1], [-1, -2 * system.plane.zeta]]), np.array([0.0, 1.0])


def solve_scaled(system: Oscillator, method: str) -> LeastTime:
    start = system.course.start / system.reach
    return control.min_time(*scaled_matrices(system), [start.real, start.imag], method=method)


def require_switches(system: Oscillator, most: int) -> None:
    if (count := system.course.plan.switch_count) > most:
        raise SimlabError(
            tr_count(
                "this start needs {count:,} switch, and the limit here is {most:,}. "
                "Start nearer, or raise max_force.",
                "this start needs {count:,} switches, and the limit here is {most:,}. "
                "Start nearer, or raise max_force.",
                count,
                most=most,
            )
        )


def require_teachable(system: Oscillator) -> None:
    """The textbook methods need a path that can be drawn whole, and is well above rounding."""
    require_motion(system)
    require_switches(system, MOST_ARCS - 1)
    if abs(system.course.start) < _NEAREST * system.reach:
        raise SimlabError(
            tr("this start is too near rest for the method. Start farther, or lower max_force.")
        )


@dataclass(frozen=True, eq=False)
class Solution:
    """A force that is `forces[k]` newtons from `edges[k]` to `edges[k + 1]` seconds."""

    edges: Array
    forces: Array
    iterations: int

    @property
    def switches(self) -> Array:
        return self.edges[1:-1][np.diff(np.sign(self.forces)) != 0]

    def steps(self) -> tuple[Array, Array]:
        """The graph of the force."""
        return np.repeat(self.edges, 2), np.r_[0, np.repeat(self.forces, 2), 0]

    def apply(self, system: Oscillator) -> Points:
        """The path in the phase plane under the real integrator, with a row for each arc."""
        free = system.without(Effect.CONTROL)
        state, path = free.start(), []
        for force, length in zip(self.forces, np.diff(self.edges), strict=True):
            state[AT.force] = force
            states = Motion.alone(free, state).states(length * np.linspace(0, 1, 65) ** 2)
            path.append(system.phases(*states[:, AT.phase].T))
            state = states[-1]
        return np.array(path)


def solve(system: Oscillator, method: str = "exact") -> Solution:
    """By one of NUMERICAL, or else as the scene does."""
    if method in NUMERICAL:
        found = solve_scaled(system, method)
        forces = system.max_force * found.levels[:, 0]
        return Solution(found.edges / system.omega, forces, found.iterations)
    plan = system.course.solve()
    edges = np.array([0, *plan.switches(plan.switch_count), plan.time])
    forces = plan.first_sign * system.max_force * (-1.0) ** np.arange(len(edges) - 1)
    return Solution(edges, forces, plan.iterations)
