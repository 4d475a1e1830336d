"""Contacts among the tools: no state lies inside one, and no smooth theory is applied there."""

from contextlib import suppress
from functools import cached_property
from typing import Self

import numpy as np

from simlab.core.mechanics.description import Effect
from simlab.core.mechanics.forced import Forced
from simlab.core.mechanics.restraints import assembly, clearing
from simlab.core.mechanics.signals import Rows
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr
from simlab.core.values.notices import warn
from simlab.models.custom.contacts import Contacting
from simlab.models.custom.restraint_checks import SLIGHTLY_INSIDE
from simlab.models.custom.scope import Undefined

_TOUCHING = 1e-9  # a gap that is no wider is closed


class Cleared(Contacting):
    @property
    def constraint_count(self) -> int:
        return len(self.description.constraints)

    @cached_property
    def effects(self) -> set[Effect]:
        if not self.has_contacts():
            return super().effects
        model, scope = self.description, self.scope(0.0, self.start_phase)
        frictions = [*(it.friction for it in model.contacts), *(it for _, it in model.frictions)]
        is_rough = is_lossy = True
        with suppress(Undefined):  # a coefficient that changes on the way may not stay as it is
            moving = {"t", *model.phase_names}
            is_rough = any(scope.value(it) or moving & model.depends_on(it) for it in frictions)
            is_lossy = is_rough or any(
                scope.value(it.restitution) < 1 or moving & model.depends_on(it.restitution)
                for it in model.contacts
            )
        acting = {Effect.CONTACT: True, Effect.FRICTION: is_lossy, Effect.ROUGHNESS: is_rough}
        return super().effects | {effect for effect, acts in acting.items() if acts}

    def tightest(self, t: float, state: Array) -> tuple[int, float]:
        """The contact with the least gap, counted from 0, and that gap."""
        if not self.description.contacts or Effect.CONTACT in self.omitted:
            return 0, np.inf
        gaps = clearing.gaps(self.restraints, t, state)
        return int(gaps.argmin()), float(gaps.min())

    def _is_inside(self, t: float, state: Array) -> bool:
        return self.tightest(t, state)[1] < -clearing.ROUNDING

    def is_clear(self, phase: Array) -> bool:
        return not self._is_inside(0.0, phase)

    def allowed(self, t: float, state: Array) -> Array:
        if self._is_inside(t, state):
            state = self._moved_out(t, state)
        if self.description.constraints:
            with suppress(assembly.Unmet):  # the motion then stops, and names the constraint
                state = assembly.assembled(self.restraints, t, state)
            if self._is_inside(t, state):
                state = self._moved_out(t, state)
        return state

    def _moved_out(self, t: float, state: Array) -> Array:
        if (moved := clearing.cleared(self.restraints, t, state)) is not None:
            return moved
        contact = self.description.contacts[self.tightest(t, state)[0]]
        cause = tr(
            "no place nearby keeps the gap of {name} and all others at 0 or more. "
            "Leave more room between the contacts.",
            name=contact.name,
        )
        raise self.description.error(contact.gap.line, cause)

    def state_at(self, phase: Array) -> Array:
        state = super().state_at(phase)
        if not self._is_inside(0.0, state):
            return state
        return super().state_at(self.allowed(0.0, state)[self.layout.phase])

    def start(self) -> Array:
        state = super().start()
        if self.description.contacts:
            index, gap = self.tightest(0.0, super().state_at(self.start_phase))
            if gap < -SLIGHTLY_INSIDE:
                warn(
                    tr(
                        "The start is {depth:.3g} inside the contact {name}, and was moved out.",
                        depth=-gap,
                        name=self.description.contacts[index].name,
                    )
                )
        return state

    def adopt(self, previous: Self, t: float, state: Array) -> Array:
        adopted = super().adopt(previous, t, state)
        if self._is_inside(t, adopted):
            before, adopted = self.energies(Rows.of(t, adopted)), self.allowed(t, adopted)
            self.book_jump(t, adopted, before)
        return adopted

    def placed_clear(self, t: float, state: Array, wanted: Array) -> Array:
        """`wanted`, stopped at the contacts; or else `state`, if there is no room there."""
        if not self._is_inside(t, wanted):
            return wanted
        moved = clearing.cleared(self.restraints, t, wanted)
        return state if moved is None else moved

    def check_smooth_at(self, phase: Array) -> None:
        index, gap = self.tightest(0.0, phase)
        if gap <= _TOUCHING:
            contact = self.description.contacts[index]
            cause = tr(
                "at rest the contact {name} is closed, so there is no linear theory. "
                "If it never opens, write it under [constraints].",
                name=contact.name,
            )
            raise self.description.error(contact.gap.line, cause)

    @property
    def forced(self) -> Forced:
        if self.has_contacts() or self.description.constraints:
            raise SimlabError(
                tr(
                    "a plan needs smooth equations in free coordinates. Write the model without "
                    "[constraints], [contacts] and [friction]."
                )
            )
        return super().forced
