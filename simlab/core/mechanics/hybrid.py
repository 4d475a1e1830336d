"""A state that flows, and that jumps at commands, timed updates and the zeros of guards."""

import inspect
import math
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from simlab.core.mechanics.dynamics import Dynamics
from simlab.core.mechanics.layout import Layout
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError, quoted, unknown
from simlab.core.values.limits import LARGEST
from simlab.core.values.messages import tr
from simlab.core.values.parameters import Configurable

F = TypeVar("F", bound=Callable[..., Any])


class Event(NamedTuple):
    """What leaves a mark on the timeline. Code goes by the `kind`, and people by the `label`."""

    kind: str
    label: str


def action(method: F) -> F:
    """Let commands call `method(t, state, *numbers)`, which changes `state` in place.

    It may return an `Event`.
    """
    method.is_action = True  # type: ignore[attr-defined]
    return method


class HybridSystem(Configurable):
    """What the engine runs: stateless physics for one set of parameter values, in SI units."""

    @classmethod
    def prepare(cls) -> None:
        """Compile whatever a live run may need beyond the dynamics of the default system."""

    @cached_property
    def layout(self) -> Layout:
        raise NotImplementedError

    def dynamics(self, state: Array) -> Dynamics:
        """What to integrate from `state`. Return the same object each time that it applies."""
        raise NotImplementedError

    def allowed(self, t: float, state: Array) -> Array:
        """The nearest state that its constraints and contacts permit: this one, if they do."""
        return state

    def admits(self, t: float, state: Array) -> bool:
        """Whether a run can go on from these finite numbers, which come from a file.

        Whatever the system uses as an index, a mode or a moment must be checked here.
        """
        return bool(np.abs(state).max() <= LARGEST)

    def adopt(self, previous: Self, t: float, state: Array) -> Array:
        """Take over a state from the system that ran before a parameter changed."""
        return state

    def next_update(self, t: float, state: Array) -> float:
        """The time, after `t`, of the next discrete update."""
        return math.inf

    def update(self, t: float, state: Array) -> Event | None:
        """Make that update, in place."""
        return None

    def cross(self, t: float, state: Array, guard: int, rising: bool) -> Event | None:
        """React, in place, to a guard's change of sign."""
        return None

    def noted(self, kind: int, index: int) -> Event:
        """What an entry in the journal of its dynamics stands for."""
        raise NotImplementedError

    def diagnose(self, t: float, state: Array) -> str:
        """Why no step can be taken from this state, and what would help."""
        return tr(
            "the motion is too violent to follow. Bring the parameters nearer their defaults."
        )

    @action
    def release(self, t: float, state: Array) -> None:
        """Take every hand off the system."""

    def act(self, name: str, numbers: tuple[float, ...], t: float, state: Array) -> Event | None:
        self.check_action(name, numbers)
        return getattr(self, name)(t, state, *numbers)

    @classmethod
    def check_action(cls, name: str, numbers: tuple[float, ...]) -> None:
        actions = actions_of(cls)  # type: ignore[arg-type]
        if name not in actions:
            raise unknown(
                tr("no action {name} in {scene}.", name=quoted(name), scene=cls.name), name, actions
            )
        if len(numbers) != len(actions[name]):
            roles, given = ", ".join(actions[name]), len(numbers)
            raise SimlabError(
                tr(
                    "the action {name} takes [{roles}], but it has {given}.",
                    name=name,
                    roles=roles,
                    given=given,
                )
                if roles
                else tr(
                    "the action {name} takes no numbers, but it has {given}.",
                    name=name,
                    given=given,
                )
            )
        for role, number in zip(actions[name], numbers, strict=True):
            if not abs(number) <= LARGEST:
                raise SimlabError(
                    tr(
                        "the {role} of {name} must be within ±{largest:g}, but it is {number:g}.",
                        role=role,
                        name=name,
                        largest=LARGEST,
                        number=number,
                    )
                )


@cache
def actions_of(system: type) -> dict[str, list[str]]:
    """Each action's name, and those of the numbers that it takes after `self`, `t` and `state`."""
    return {
        name: list(inspect.signature(method).parameters)[3:]
        for base in reversed(system.__mro__)
        for name, method in vars(base).items()
        if hasattr(method, "is_action")
    }
