"""The system of a model file. Each file gets a subclass, whose schema is made at run time."""

import threading
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np

from simlab.core.engine import pairing
from simlab.core.engine.integrator import Dynamics, advance, run_callback
from simlab.core.mechanics.signals import Signal
from simlab.core.mechanics.system import Companion, Equation, action
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr
from simlab.core.values.parameters import LARGEST, Values
from simlab.models.custom import diagnosis, forces, names
from simlab.models.custom.description import Description
from simlab.models.custom.forces import GRIP, HAND_X, HAND_Y, POINT, PUSH, REFERENCE, WORK
from simlab.models.custom.mechanism import Mechanism
from simlab.models.custom.placing import nearest
from simlab.models.custom.recipe import recipe_of
from simlab.models.custom.schema import schema_of
from simlab.models.custom.signals import signals_of

_PUSH_ACCELERATION = 4.0  # m/s²


class CustomSystem(Mechanism):
    @classmethod
    def prepare(cls) -> None:
        # numba starts up here while sympy works in its own process.
        shared = threading.Thread(target=cls._prepare_shared, daemon=True)
        shared.start()
        try:
            code = cls.code()
        finally:
            shared.join()
        for it in filter(None, (code.rates, code.series, code.frame)):
            it.prepare()

    @classmethod
    def _prepare_shared(cls) -> None:
        for it in (advance, run_callback, forces.handled, pairing.rates, pairing.series):
            it.prepare()
        if cls.own("gain") in cls.schema:
            forces.fed_back.prepare()

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self.description, self.values)

    def check(self) -> None:
        gain, count = self.setting("gain"), len(self.description.inputs)
        if gain is not None and len(gain) != count:
            raise SimlabError(
                tr(
                    "gain needs a row for each input: {count}, not {count2}.",
                    count=count,
                    count2=len(gain),
                )
            )

    def _tail(self, state: Array) -> Array:
        return state[self.phase_size : self.state_size]

    def start(self) -> Array:
        state = self.unchecked_start
        diagnosis.check_state(self, 0.0, state, tr("at the start"))
        self._account(0.0, state, np.zeros(2))
        return state

    def admits(self, t: float, state: Array) -> bool:
        tail = self._tail(state)
        return (
            tail[POINT] in range(len(self.description.drawn) + 1)
            and tail[GRIP] in (0, 1)
            and abs(tail[PUSH]) <= _PUSH_ACCELERATION
            and np.abs(tail[[HAND_X, HAND_Y]]).max() <= LARGEST
        )

    def adopt(self, previous: Self, t: float, state: Array) -> Array:
        diagnosis.check_state(self, t, state, tr("with that change"))
        self._account(t, state, previous.balance(t, state))
        return state

    def _account(self, t: float, state: Array, before: Array) -> None:
        """Book a jump in the energy, so that it counts neither as work nor as drift."""
        energy, excess = self.balance(t, state) - before
        self._tail(state)[REFERENCE] += energy
        self._tail(state)[WORK] -= excess

    @cached_property
    def _handled(self) -> Dynamics:
        return forces.with_hand(self.by_stages, self.code().frame, self.constants, self.frame_size)

    def dynamics(self, state: Array) -> Dynamics:
        return self._handled if self._tail(state)[POINT] else self.free

    @cached_property
    def companion(self) -> Companion | None:
        if not self.setting("twin"):
            return None
        return Companion(self.replace({self.own("twin"): False}), self._nudged)

    def _nudged(self, state: Array) -> Array:
        state[0] += self.setting("twin_offset")
        return state

    def diagnose(self, t: float, state: Array) -> str:
        return str(self.description.error(*diagnosis.why_stuck(self, t, state)))

    def equations(self) -> list[Equation]:
        return names.named_equations(self.description, self.code("equations").EQUATIONS)

    @cached_property
    def signals(self) -> dict[str, Signal]:
        found = signals_of(self)
        if self.companion:
            distance = Signal(tr("Distance to the twin"), "", self._distance, "red")
            found[self.own_signal("distance")] = distance
        return found

    # What a hand can do. Points are counted from 1.

    @action
    def hold(self, t: float, state: Array, point: float, x: float, y: float) -> str | None:
        """Pull a point toward a place."""
        tail = self._tail(state)
        grabbed = not tail[GRIP]
        tail[[POINT, GRIP, HAND_X, HAND_Y]] = self._point(point), 1, x, y
        return tr("Grabbed") if grabbed else None

    @action
    def push(self, t: float, state: Array, point: float, direction: float) -> str | None:
        tail = self._tail(state)
        tail[PUSH] = _PUSH_ACCELERATION * min(max(direction, -1), 1)
        if not tail[GRIP]:
            tail[POINT] = self._point(point) if direction else 0
        return tr("Pushed") if direction else None

    @action
    def place(self, t: float, state: Array, point: float, x: float, y: float) -> str:
        """Move a point as near to a place as it goes, and leave everything at rest."""
        before = self.balance(t, state)
        resting = state.copy()
        resting[1 : self.phase_size : 2] = 0
        state[:] = nearest(self, t, resting, self._point(point) - 1, np.array([x, y]))
        self._account(t, state, before)
        return tr("Placed")

    @action
    def release(self, t: float, state: Array) -> None:
        self._tail(state)[POINT:] = 0

    def _point(self, number: float) -> int:
        return min(max(round(number), 1), len(self.description.drawn))

    def hand(self, state: Array) -> tuple[int, float, float]:
        """The point that is held, or 0, and the place that it is pulled toward."""
        tail = self._tail(state)
        return int(tail[POINT] * tail[GRIP]), tail[HAND_X], tail[HAND_Y]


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
        },
    )
    system.schema = schema_of(model)
    return system


def _unpickled(model: Description, values: Values) -> CustomSystem:
    return system_class(model)(None, values)
