"""A model with contacts or dry friction: its motion, their forces, and why they may stop it."""

import numpy as np

from simlab.core.mechanics.description import Effect
from simlab.core.mechanics.dynamics import Dynamics
from simlab.core.mechanics.restraints import contacts
from simlab.core.mechanics.restraints.workspace import PARADOX
from simlab.core.mechanics.signals import Rows, Signal, column_of
from simlab.core.values.arrays import Array
from simlab.core.values.formulas import ZERO
from simlab.core.values.messages import tr
from simlab.core.values.palette import nth_hue
from simlab.models.custom import names
from simlab.models.custom.restrained import Restrained


class Contacting(Restrained):
    @classmethod
    def has_contacts(cls) -> bool:
        return bool(cls.description.contacts or cls.description.frictions)

    def restrain(self, dynamics: Dynamics) -> Dynamics:
        inner = super().restrain(dynamics)
        if not self.has_contacts() or Effect.CONTACT in self.omitted:
            return inner
        return contacts.with_contacts(inner, self.restraints, self.layout)

    def contact_loads(self, rows: Rows) -> Array:
        """For each time: each contact's push, each one's friction, and each of [friction].

        The generalised forces that these add up to come last.
        """
        states = rows.states[:, : self.layout.size]
        is_held = states[:, self.layout.point] != 0
        table = contacts.forces(self.free_dynamics, rows.t, states)
        if is_held.any():
            table[is_held] = contacts.forces(
                self.handled_dynamics, rows.t[is_held], states[is_held]
            )
        return table

    def contact_forces(self, rows: Rows) -> Array:
        if not self.has_contacts():
            return super().contact_forces(rows)
        return rows.once(self.contact_loads)[:, -len(self.description.coordinates) :]

    def outputs(self) -> dict[str, Signal]:
        model, found = self.description, super().outputs()
        count, units = len(model.contacts), {it.name: it.unit for it in model.coordinates}
        columns = [(f"{it.name}_force", i, "N") for i, it in enumerate(model.contacts)]
        columns += [
            (f"{it.name}_friction", i, "N")
            for i, it in enumerate(model.contacts, count)
            if it.slip is not ZERO
        ]
        columns += [
            (f"{name}_friction", i, "N·m" if units[name] == "rad" else "N")
            for i, (name, _) in enumerate(model.frictions, 2 * count)
        ]
        for hue, (name, column, unit) in enumerate(columns, len(model.constraints)):
            name = self.own_signal(name)
            signal = column_of(self.contact_loads, column)
            found[name] = Signal(names.label(name), unit, signal, nth_hue(hue))
        return found

    def contact_fault(self, t: float, state: Array) -> tuple[int, str] | None:
        """A line of the file and a cause, if it is the contacts that allow no step from here."""
        model = self.description
        if not self.has_contacts() or not np.isfinite(state).all():
            return None
        found = contacts.fault(self.dynamics(state), t, state)
        if not found or found[1] >= len(model.contacts):
            return None
        contact = model.contacts[found[1]]
        if found[0] == PARADOX:
            return contact.friction.line, tr(
                "rigid bodies with so much friction at {name} have no single way to go on "
                "(Painlevé's paradox). Lower the friction, or start otherwise.",
                name=contact.name,
            )
        return contact.gap.line, tr(
            "the contact {name} is jammed: no motion keeps every gap at 0 or more. "
            "Leave more room between what closes in on it.",
            name=contact.name,
        )
