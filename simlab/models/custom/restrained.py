"""A model with constraints: its motion obeys them, and each new state is brought onto them."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Self

import numpy as np

from simlab.core.mechanics.description import Equilibrium, Slopes
from simlab.core.mechanics.dynamics import Dynamics
from simlab.core.mechanics.hybrid import Event, action
from simlab.core.mechanics.pulling import Kinematics
from simlab.core.mechanics.restraints import assembly, bilateral, reactions
from simlab.core.mechanics.restraints.rows import Restraints
from simlab.core.mechanics.restraints.tangent import constrained_slopes
from simlab.core.mechanics.signals import Rows, Signal, column_of
from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr
from simlab.core.values.notices import warn
from simlab.core.values.palette import nth_hue
from simlab.models.custom import diagnosis, names
from simlab.models.custom.mechanism import Mechanism

_LOOK_AHEAD = 1e-3  # s
_KEPT = 1e-3  # of a value, or of its unit: one that assembly moves by less is as it was asked for


class Restrained(Mechanism):
    @cached_property
    def restraints(self) -> Restraints:
        plain = super().restraints
        return assembly.surveyed(plain, self.given_phase) if plain.constraints else plain

    # Assembly.

    @contextmanager
    def _refusing_by_name(self) -> Iterator[None]:
        try:
            yield
        except assembly.Unmet as unmet:
            constraint = self.description.constraints[unmet.constraint]
            cause = (
                tr(
                    "no rates keep the constraint {name} at 0 here. Look for constraints that "
                    "move against each other, or start away from a dead point.",
                    name=constraint.name,
                )
                if unmet.of_rates
                else tr(
                    "the mechanism cannot be assembled: the constraint {name} comes no nearer to "
                    "0 than {miss:.3g}. Check the lengths, or start nearer a pose that fits.",
                    name=constraint.name,
                    miss=abs(unmet.miss),
                )
            )
            raise self.description.error(constraint.formula.line, cause) from None

    def assembled(self, t: float, state: Array) -> Array:
        if not self.description.constraints:
            return state
        with self._refusing_by_name():
            return assembly.assembled(self.restraints, t, state)

    @property
    def _usual_phase(self) -> Array:
        """The file's own start."""
        return np.array([self.schema[it.name].default for it in self.variables], float)

    @cached_property
    def _assembled_start(self) -> Array:
        given = self.given_phase
        diagnosis.check_state(self, 0.0, given, lambda it: tr("at the start, {cause}", cause=it))
        with self._refusing_by_name():
            return assembly.assembled_as_given(self.restraints, 0.0, given, self._usual_phase)

    @property
    def start_phase(self) -> Array:
        return self._assembled_start.copy() if self.description.constraints else self.given_phase

    def start(self) -> Array:
        if not self.description.constraints:
            return super().start()
        given, used = self.given_phase, self.start_phase
        moved = ~np.isclose(used, given, _KEPT, _KEPT)
        for index in np.flatnonzero(moved & (given != self._usual_phase))[:1]:
            warn(
                tr(
                    "The constraints do not allow {name} = {given:g}, so it starts at {used:.4g}.",
                    name=self.variables[index].name,
                    given=given[index],
                    used=used[index],
                )
            )
        return super().start()

    def state_at(self, phase: Array) -> Array:
        return super().state_at(self.assembled(0.0, np.asarray(phase, float)))

    def _reassemble(self, t: float, state: Array) -> None:
        """In place. The energy that it takes is no drift."""
        if self.description.constraints:
            before = self.energies(Rows.of(t, state))
            state[:] = self.assembled(t, state)
            self.book_jump(t, state, before)

    def adopt(self, previous: Self, t: float, state: Array) -> Array:
        state = super().adopt(previous, t, state).copy()
        self._reassemble(t, state)
        return state

    def constraint_fault(self, t: float, state: Array) -> tuple[int, str] | None:
        """A line of the file and a cause, if it is the constraints that allow no step from here."""
        if not self.description.constraints or not np.isfinite(state).all():
            return None
        try:
            assembly.assembled(self.restraints, t + _LOOK_AHEAD, state)
        except assembly.Unmet as unmet:
            constraint = self.description.constraints[unmet.constraint]
            return constraint.formula.line, tr(
                "the mechanism locks: no pose keeps the constraint {name} at 0 any longer. "
                "Check the lengths, or drive it less far.",
                name=constraint.name,
            )
        return None

    # The hand.

    def reached(self, t: float, state: Array, point: int, target: Array) -> Array:
        """The state that brings a point nearest a place."""
        if not self.description.constraints:
            return self.kinematics.nearest(t, state, point, target)
        step = partial(assembly.stepped, self.restraints, t)
        return self.guided_kinematics.nearest(t, state, point, target, step)

    @action
    def place(self, t: float, state: Array, point: float, x: float, y: float) -> Event:
        """A constraint that moves leaves nothing at rest."""
        event = super().place(t, state, point, x, y)
        self._reassemble(t, state)
        return event

    # The forces.

    def _reactions(self, rows: Rows) -> Array:
        states, loads = rows.states[:, : self.layout.size], self.contact_forces(rows)
        is_held = states[:, self.layout.point] != 0
        table = np.empty((len(rows.t), len(self.description.constraints)))
        for held in np.unique(is_held):
            free = self._pulled_dynamics if held else self.unrestrained_dynamics
            dynamics, some = (
                bilateral.constrain(free, self.restraints, self.layout),
                is_held == held,
            )
            table[some] = reactions.multipliers(dynamics, rows.t[some], states[some], loads[some])
        return table

    def outputs(self) -> dict[str, Signal]:
        found = super().outputs()
        for index, it in enumerate(self.description.constraints):
            name, column = self.own_signal(f"{it.name}_force"), column_of(self._reactions, index)
            found[name] = Signal(names.label(name), "N", column, nth_hue(index))
        return found

    # The linear theory.

    @cached_property
    def equilibrium(self) -> Equilibrium:
        phase, inputs = super().equilibrium
        if self.description.constraints:
            with self._refusing_by_name():
                phase = assembly.assembled_as_given(self.restraints, 0.0, phase, phase)
        return Equilibrium(phase, inputs)

    def slopes(self, t: float, phase: Array, inputs: Array) -> Slopes:
        model, free = self.description, super().slopes(t, phase, inputs)
        if not model.constraints or not all(np.isfinite(it).all() for it in free[:4]):
            return free
        rest = phase.copy()
        rest[self.plant_layout.rates] = 0
        rows = assembly.constraint_rows(self.restraints, t, rest)
        for index in np.flatnonzero(np.abs(rows.by_time) + np.abs(rows.bias)):
            moving = model.constraints[index]
            cause = tr(
                "the constraint {name} moves with time, which the linear theory cannot follow. "
                "Set its motion to 0, or write it into the points' places.",
                name=moving.name,
            )
            raise model.error(moving.formula.line, cause)
        if self.restraints.rank == len(free.mass):
            cause = tr("the constraints leave it no way to move, so it has no linear theory.")
        elif found := constrained_slopes(free, self.restraints, t, phase):
            return found
        else:
            cause = tr(
                "the constraints lose rank at this rest, so it has no linear theory. "
                "Choose an equilibrium at which the links are not in line."
            )
        raise model.error(model.constraints[0].formula.line, cause)

    # The motion.

    def restrain(self, dynamics: Dynamics) -> Dynamics:
        if not self.description.constraints:
            return dynamics
        return bilateral.constrain(dynamics, self.restraints, self.layout)

    def contact_forces(self, rows: Rows) -> Array:
        """The generalised forces of whatever wraps the constraints: a row for each time."""
        return np.zeros((len(rows.t), len(self.description.coordinates)))

    @cached_property
    def guided_kinematics(self) -> Kinematics:
        if not self.description.constraints:
            return self.kinematics
        return bilateral.along_constraints(self.kinematics, self.restraints)

    @cached_property
    def free_dynamics(self) -> Dynamics:
        return self.restrain(self.unrestrained_dynamics)

    @cached_property
    def _pulled_dynamics(self) -> Dynamics:
        return self.guided_kinematics.with_hand(self.unrestrained_dynamics, self.layout)

    @cached_property
    def handled_dynamics(self) -> Dynamics:
        return self.restrain(self._pulled_dynamics)
