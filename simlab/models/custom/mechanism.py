"""A model's generated code, bound to one set of parameter values.

The file's names are keys of `values` and never attributes, so they can be anything at all.
"""

from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any, ClassVar

import numpy as np

from simlab.controllers.loop import Controlled
from simlab.core.compiler.generated import Generated
from simlab.core.compiler.taylor import TAYLOR_ORDER
from simlab.core.mechanics.description import (
    Drive,
    Effect,
    Energies,
    Equilibrium,
    Input,
    Point,
    Slopes,
)
from simlab.core.mechanics.dynamics import Dynamics
from simlab.core.mechanics.forced import Forced
from simlab.core.mechanics.hand import Handled, handled_layout
from simlab.core.mechanics.layout import Layout
from simlab.core.mechanics.pulling import Kinematics
from simlab.core.mechanics.restraints.rows import Restraints
from simlab.core.mechanics.signals import Rows, Signal, column_of
from simlab.core.mechanics.twin import Twinned
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.formulas import ZERO
from simlab.core.values.messages import tr
from simlab.core.values.palette import nth_hue
from simlab.core.values.parameters import Values
from simlab.models.custom import names
from simlab.models.custom.description import Description
from simlab.models.custom.drive import drive_of
from simlab.models.custom.recipe import Recipe, Refused, code_for
from simlab.models.custom.schema import limits
from simlab.models.custom.scope import Scope, Undefined


class Mechanism(Controlled, Handled, Twinned):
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
            line = cls.description.principals[0].line
            raise cls.description.error(line, refusal.message) from None
        return code

    @classmethod
    def own(cls, name: str) -> str:
        return names.spare(name, cls.description.declared)

    @classmethod
    def own_signal(cls, name: str) -> str:
        """Only another signal can displace a signal."""
        model = cls.description
        return names.spare(name, model.declared.difference(it.name for it in model.parameters))

    def scope(self, t: float, state: Array) -> Scope:
        model = self.description
        constants = {it.name: self.values[it.name] for it in model.constants}
        return Scope(
            model, constants | dict(zip(model.phase_names, state, strict=False)) | {"t": t}
        )

    # The description.

    @cached_property
    def plant_layout(self) -> Layout:
        return handled_layout(len(self.variables), len(self.description.states))

    @property
    def given_phase(self) -> Array:
        """The start as the parameters have it, before any assembly. It needs no compiling."""
        return np.array([self.values[it.name] for it in self.variables])

    @property
    def start_phase(self) -> Array:
        return self.given_phase

    def starting_at(self, phase: Array) -> Values:
        return dict(zip(self.description.phase_names, phase.tolist(), strict=True))

    @cached_property
    def points(self) -> tuple[Point, ...]:
        """Each mass is that at the start, or 0 where that is not known."""
        scope, drawn = self.scope(0.0, self.given_phase), self.description.drawn
        try:
            return tuple(Point(it.name, scope.value(it.mass), it.links) for it in drawn)
        except Undefined:
            return tuple(Point(it.name, 0.0, it.links) for it in drawn)

    @property
    def grip_count(self) -> int:
        return len(self.recipe.points) + len(self.recipe.handles)

    def places(self, rows: Rows) -> Array:
        table = self._columns(self.code().places, rows)
        return table.reshape(len(table), len(self.description.drawn), 2)

    @cached_property
    def input_variables(self) -> tuple[Input, ...]:
        model = self.description
        return tuple(
            Input(it.name, names.label(it.name), it.unit, limits(it), nth_hue(i), (it.name,))
            for i, it in enumerate(model.inputs, len(model.principals))
        )

    def input_values(self, rows: Rows) -> Array:
        if self.is_closed:
            return super().input_values(rows)
        return np.tile(self.idle_inputs, (len(rows.t), 1))

    @property
    def idle_inputs(self) -> Array:
        return np.array([self.values[it.name] for it in self.description.inputs], float)

    def outputs(self) -> dict[str, Signal]:
        model, found = self.description, {}
        hues = len(model.principals) + len(model.inputs)
        for i, it in enumerate(model.quantities):
            column, behind = column_of(self._quantities, i), model.parameters_behind(it.name)
            label, hue = names.label(it.name), nth_hue(hues + i)
            found[it.name] = Signal(label, it.unit, column, hue, reveals=behind)
        signals = {*found, *model.phase_names, *(it.name for it in model.inputs)}
        for i, point in enumerate(model.points):
            for axis, name in enumerate(point.names[:2]):
                if name not in signals:
                    column, behind = column_of(self.places, i, axis), model.parameters_behind(name)
                    label, hue = names.label(name), nth_hue(axis)
                    found[name] = Signal(label, "m", column, hue, reveals=behind)
        return super().outputs() | found

    def _quantities(self, rows: Rows) -> Array:
        return self._columns(self.code().quantities, rows, self.plant_inputs(rows).T)

    @property
    def has_energy(self) -> bool:
        """States have none of their own: what they do to the coordinates is work."""
        return bool(self.description.coordinates)

    def energies(self, rows: Rows) -> Energies:
        return Energies(*self._columns(self.code().energies, rows).T)

    def conserved(self, rows: Rows) -> Array:
        """What no corner may change: a column for each momentum, and the energy function."""
        return self._columns(self.code().conserved, rows)

    @property
    def has_equilibrium(self) -> bool:
        return self.description.equilibrium is not None

    @cached_property
    def equilibrium(self) -> Equilibrium:
        """The phase and the inputs that the file names, for these parameters."""
        model = self.description
        if model.equilibrium is None:
            raise SimlabError(
                tr(
                    "{origin} names no equilibrium. Add an [equilibrium] table with a value "
                    "for each coordinate that is not 0 there.",
                    origin=model.origin,
                )
            )
        scope = self.scope(0.0, self.given_phase)
        try:
            given = {name: scope.value(formula) for name, formula in model.equilibrium}
        except Undefined as fault:
            raise model.error(fault.line, fault.advice) from None
        phase = [given.get(name, 0.0) for name in model.phase_names]
        inputs = [given.get(it.name, 0.0) for it in model.inputs]
        return Equilibrium(np.array(phase), np.array(inputs))

    def slopes(self, t: float, phase: Array, inputs: Array) -> Slopes:
        code = self.code("motion" if self.recipe.slopes else "slopes")
        with np.errstate(all="ignore"):
            cells = code.slopes(np.float64(t), *phase, *self._fixed, *inputs)
        return Slopes.of(cells, len(self.coordinates), len(self.first_order_states))

    @cached_property
    def periodic_drive(self) -> Drive | None:
        return drive_of(self.description, self.scope(0.0, self.given_phase))

    @property
    def has_aperiodic_force(self) -> bool:
        return self.description.is_timed and not self.periodic_drive

    @cached_property
    def effects(self) -> set[Effect]:
        drive = self.periodic_drive
        acting = {
            Effect.FRICTION: self._dissipates,
            Effect.DRIVE: drive and self.values.get(drive.amplitude_parameter) != 0,
        }
        return super().effects | {effect for effect, acts in acting.items() if acts}

    @property
    def _dissipates(self) -> bool:
        """Unless the formula is 0 in a motion with nothing special about it."""
        if (formula := self.description.dissipation) is ZERO:
            return False
        phase = self.given_phase + np.sqrt(np.arange(2, 2 + len(self.variables))) / 7
        try:
            return self.scope(0.37, phase).value(formula) != 0
        except Undefined:
            return True

    # The motion.

    @cached_property
    def _fixed(self) -> Array:
        """The generated code's constants, but for the inputs, which follow."""
        switches = (it not in self.omitted for it in (Effect.FRICTION, Effect.DRIVE))
        return np.array(
            [*(self.values[it.name] for it in self.description.parameters), *switches], float
        )

    @cached_property
    def _constants(self) -> Array:
        return np.append(self._fixed, self.idle_inputs)

    def _columns(self, function: Any, rows: Rows, inputs: Array | None = None) -> Array:
        """A row for each time, and a column for each result of a generated function.

        Only quantities can depend on the inputs.
        """
        phase = rows.states[:, self.plant_layout.phase].T
        inputs = np.zeros(len(self.description.inputs)) if inputs is None else inputs
        with np.errstate(all="ignore"):
            results = function(rows.t, *phase, *self._fixed, *inputs)[:-1]
        table = np.empty((len(results), len(rows.t)))
        for row, result in zip(table, results, strict=True):
            row[:] = result
        return table.T

    @cached_property
    def kinematics(self) -> Kinematics:
        counts = len(self.coordinates), self.grip_count
        return Kinematics(self.code().frame, self._constants, *counts)

    @cached_property
    def restraints(self) -> Restraints:
        model = self.description
        counts = len(model.constraints), len(model.contacts), len(model.frictions)
        return Restraints(self.code().rows, self._constants, len(model.coordinates), *counts)

    @cached_property
    def open_dynamics(self) -> Dynamics:
        """With the inputs at their sliders."""
        code, method = self.code(), self.setting("method")
        plain = Dynamics(
            code.rates, self._constants, self.plant_layout.moving, method, self.setting("tol")
        )
        plain = replace(plain, sharp=code.sharp, sharp_count=code.sharp_count)
        return replace(plain, guards=code.corners, guard_count=code.corners_count)

    @property
    def forced(self) -> Forced:
        """The range of a coordinate or a state is its track, unless it is an angle."""
        model = self.description
        tracks = {
            model.phase_names.index(it.name): limits(it)
            for it in model.principals
            if it.name not in model.turning
        }
        plant = self.open_dynamics, self.plant_layout.size, len(self._fixed)
        return Forced(self.code().sides, self._fixed.tolist(), *plant, tracks=tracks)

    @cached_property
    def unrestrained_dynamics(self) -> Dynamics:
        code, plain = self.code(), self.open_dynamics
        if self.has(Effect.CONTROL):
            return self.close_loop(plain, len(self._fixed))
        if not code.series:
            return plain.by_stages()
        constants = np.append(self._constants, np.zeros(code.series_scratch))
        return replace(plain, constants=constants, series=code.series, order=TAYLOR_ORDER)
