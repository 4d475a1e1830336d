"""The system of a model file. Each file gets a subclass, whose schema is made at run time."""

import threading
from functools import lru_cache
from typing import Any, Self

from simlab.controllers import feedback
from simlab.controllers.equations import loop_equations
from simlab.core.engine import integrator
from simlab.core.mechanics import pulling
from simlab.core.mechanics.description import Equation
from simlab.core.mechanics.dynamics import run_callback
from simlab.core.mechanics.hybrid import Event
from simlab.core.mechanics.restraints import contacts, reactions
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.hidden import known
from simlab.core.values.messages import tr
from simlab.core.values.parameters import Values
from simlab.models.custom import diagnosis, names
from simlab.models.custom.clearance import Cleared
from simlab.models.custom.corners import check_corner
from simlab.models.custom.description import Description
from simlab.models.custom.holding import StateHolding, clamped
from simlab.models.custom.marks import event_of
from simlab.models.custom.recipe import recipe_of
from simlab.models.custom.schema import schema_of, variables_of


class CustomSystem(StateHolding, Cleared):
    @classmethod
    def prepare(cls) -> None:
        # numba starts up here while sympy works in its own process.
        shared = threading.Thread(target=cls._prepare_shared, daemon=True)
        shared.start()
        try:
            code = cls.code()
        finally:
            shared.join()
        for it in filter(None, (code.rates, code.series, code.frame, code.sharp, code.corners)):
            it.prepare()

    @classmethod
    def _prepare_shared(cls) -> None:
        for it in (integrator, run_callback, pulling.handled):
            it.prepare()
        if cls.description.constraints:
            reactions.prepare()
        if cls.has_contacts():
            contacts.prepare()
        if cls.description.states:
            clamped.prepare()
        if cls.description.inputs:
            feedback.prepare()

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self.description, self.values)

    # Each way to a new state is checked, so that a fault names its line of the file.

    def state_at(self, phase: Array) -> Array:
        diagnosis.check_state(
            self, 0.0, phase, lambda cause: tr("at the start, {cause}", cause=cause)
        )
        return super().state_at(phase)

    def adopt(self, previous: Self, t: float, state: Array) -> Array:
        diagnosis.check_state(
            self, t, state, lambda cause: tr("with that change, {cause}", cause=cause)
        )
        return super().adopt(previous, t, state)

    def nearest(self, t: float, state: Array, point: int, target: Array) -> Array:
        found = self.placed_clear(t, state, self.reached(t, state, point, target))
        return (state if diagnosis.flaw(self, t, found) else found)[self.layout.positions]

    def cross(self, t: float, state: Array, guard: int, rising: bool) -> None:
        check_corner(self, t, state)

    def noted(self, kind: int, index: int) -> Event:
        return event_of(self.description, kind, index)

    def equilibrium_error(self, cause: str) -> SimlabError:
        diagnosis.check_state(
            self,
            0.0,
            self.equilibrium.phase,
            lambda cause: tr("at the equilibrium, {cause}", cause=cause),
        )
        return self.description.error(self.description.equilibrium_line, cause)

    def diagnose(self, t: float, state: Array) -> str:
        finding = (
            self.constraint_fault(t, state)
            or self.contact_fault(t, state)
            or diagnosis.why_stuck(self, t, state)
        )
        return self.description.error(*finding).message

    def equations(self) -> list[Equation]:
        own = names.named_equations(self.description, self.code("equations").EQUATIONS)
        return own + (loop_equations(self) if known(lambda: self.is_closed) else [])


@lru_cache(maxsize=32)
def system_class(model: Description) -> type[CustomSystem]:
    system: type[CustomSystem] = type(
        "CustomSystem",
        (CustomSystem,),
        {
            "name": names.slug(model.title),
            "title": model.title,
            "description": model,
            "recipe": recipe_of(model),
            "variables": variables_of(model),
        },
    )
    system.schema = schema_of(model)
    return system


def _unpickled(model: Description, values: Values) -> CustomSystem:
    return system_class(model)(None, values)
