"""A model's generated code, bound to one set of parameter values.

The file's names are keys of `values` and never attributes, so they can be anything at all.
"""

from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any, ClassVar, NamedTuple

import numpy as np

from simlab.core.compiler.generated import Generated
from simlab.core.compiler.taylor import TAYLOR_ORDER
from simlab.core.engine.integrator import Dynamics, run_callback
from simlab.core.mechanics.signals import Rows
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr
from simlab.models.custom import forces, names
from simlab.models.custom.description import Description
from simlab.models.custom.forces import REFERENCE, TAIL
from simlab.models.custom.recipe import Recipe, Refused, code_for
from simlab.models.custom.schema import limits
from simlab.models.custom.scope import Scope, Undefined
from simlab.models.twin import Twinned


class Frame(NamedTuple):
    """The mass matrix, and for each point its (x, y) and ∂(x, y)/∂q."""

    mass: Array
    places: Array
    jacobians: Array


class Mechanism(Twinned):
    description: ClassVar[Description]
    recipe: ClassVar[Recipe]

    @classmethod
    @lru_cache(maxsize=64)  # every frame asks, and a recipe is slow to hash
    def code(cls, job: str = "motion") -> Generated:
        """The module of one job of `derivation.py`, derived if it is not in the cache."""
        code = code_for(cls.recipe, job)
        try:
            _ = code.math
        except Refused as refusal:
            raise cls.description.error(cls.description.coordinates[0].line, str(refusal)) from None
        return code

    @classmethod
    def own(cls, name: str) -> str:
        """The name in this model of a parameter that Simlab adds, such as "twin"."""
        return names.spare(name, cls.description.declared)

    @classmethod
    def own_signal(cls, name: str) -> str:
        """The same for a signal, such as "energy", which only another signal can displace."""
        model = cls.description
        return names.spare(name, model.declared.difference(it.name for it in model.parameters))

    def setting(self, name: str) -> Any:
        return self.values.get(self.own(name))

    @property
    def phase_size(self) -> int:
        return len(self.description.phase_names)

    @property
    def phase_angles(self) -> list[int]:
        model = self.description
        return [i for i, name in enumerate(model.phase_names) if name in model.turning]

    @cached_property
    def start_phase(self) -> Array:
        return np.array([self.values[name] for name in self.description.phase_names])

    @property
    def state_size(self) -> int:
        return self.phase_size + TAIL

    @property
    def unchecked_start(self) -> Array:
        """The state at t = 0, with an empty energy account."""
        return np.pad(self.start_phase, (0, TAIL))

    @cached_property
    def masses(self) -> Array:
        """Of each point at the start; 0 where that is not known."""
        scope = self.scope(0.0, self.start_phase)
        try:
            return np.array([scope.value(it.mass) for it in self.description.drawn])
        except Undefined:
            return np.zeros(len(self.description.drawn))

    @cached_property
    def constants(self) -> Array:
        return np.array([self.values[it.name] for it in self.description.constants], dtype=float)

    @cached_property
    def by_stages(self) -> Dynamics:
        """The dynamics for a Runge-Kutta method, which can take feedback and a hand."""
        method = "RK45" if self.setting("method") == "RK45" else "DOP853"
        moving = self.phase_size + REFERENCE
        plain = Dynamics(self.code().rates, self.constants, moving, method, self.setting("tol"))
        if self.feedback is None:
            return plain
        turning = np.isin(np.arange(self.phase_size), self.phase_angles).astype(float)
        return forces.with_feedback(plain, self.equilibrium[0], turning, self.feedback)

    @cached_property
    def free(self) -> Dynamics:
        """The dynamics with no hand on the model."""
        code = self.code()
        if self.setting("method") != "Taylor" or not code.series or self.feedback is not None:
            return self.by_stages
        return replace(
            self.by_stages,
            constants=np.pad(self.constants, (0, code.series_scratch)),
            method="Taylor",
            series=code.series,
            order=TAYLOR_ORDER,
        )

    @cached_property
    def equilibrium(self) -> tuple[Array, Array]:
        """The phase and the inputs that the file names, for these parameters."""
        model = self.description
        if model.equilibrium is None:
            raise SimlabError(
                tr(
                    "{origin} names no equilibrium. Add an [equilibrium] table with a value for "
                    "each coordinate that is not 0 there.",
                    origin=model.origin,
                )
            )
        scope = self.scope(0.0, self.start_phase)
        try:
            given = {name: scope.value(formula) for name, formula in model.equilibrium}
        except Undefined as fault:
            raise model.error(fault.line, fault.advice) from None
        phase = [given.get(name, 0.0) for name in model.phase_names]
        return np.array(phase), np.array([given.get(it.name, 0.0) for it in model.inputs])

    @cached_property
    def feedback(self) -> Array | None:
        """For each input its value at the equilibrium, its limits and its gains, if any is set."""
        if not np.any(gain := self.setting("gain") or 0):
            return None
        bounds = [limits(it) for it in self.description.inputs]
        return np.column_stack([self.equilibrium[1], bounds, gain])

    def inputs(self, rows: Rows) -> Array:
        """A row for each input and a column for each time."""
        if self.feedback is None:
            held = self.constants[len(self.description.parameters) :]
            return np.repeat(held[:, np.newaxis], len(rows.t), axis=1)
        rest, low, high = self.feedback.T[:3]
        error = self.separation(self.equilibrium[0], rows.states)
        return np.clip(rest - error @ self.feedback[:, 3:].T, low, high).T

    def columns(self, function: Any, rows: Rows) -> Array:
        """A row for each result of a generated function, and a column for each time."""
        parameters = self.constants[: len(self.description.parameters)]
        phase = rows.states[:, : self.phase_size].T
        with np.errstate(all="ignore"):
            results = function(rows.t, *phase, *parameters, *rows.once(self.inputs))[:-1]
        table = np.empty((len(results), len(rows.t)))
        for row, result in zip(table, results, strict=True):
            row[:] = result
        return table

    def energies(self, rows: Rows) -> Array:
        """Kinetic, potential, and the part of the work done that is not in the state."""
        return self.columns(self.code().energies, rows)

    def balance(self, t: float, state: Array) -> Array:
        """The energy, and the part of the work done that is not in the state."""
        kinetic, potential, excess = self.energies(Rows(np.array([t]), state[np.newaxis]))[:, 0]
        return np.array([kinetic + potential, excess])

    def places(self, rows: Rows) -> Array:
        """x and y of the first point, then of the second, …"""
        return self.columns(self.code().places, rows)

    def quantities(self, rows: Rows) -> Array:
        return self.columns(self.code().quantities, rows)

    @property
    def frame_size(self) -> int:
        n = self.phase_size // 2
        return n * n + len(self.description.drawn) * (2 + 2 * n)

    def frame(self, t: float, state: Array) -> Frame:
        n, out = self.phase_size // 2, np.zeros(self.frame_size)
        run_callback(self.code().frame.address, t, np.array(state), self.constants, out)
        points = out[n * n :].reshape(-1, 2 + 2 * n)
        return Frame(out[: n * n].reshape(n, n), points[:, :2], points[:, 2:].reshape(-1, 2, n))

    def scope(self, t: float, state: Array) -> Scope:
        model = self.description
        constants = {it.name: self.values[it.name] for it in model.constants}
        return Scope(
            model, constants | dict(zip(model.phase_names, state, strict=False)) | {"t": t}
        )
