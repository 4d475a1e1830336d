"""What every physical system provides."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from simlab.core.engine.integrator import Dynamics
from simlab.core.mechanics.signals import Rows, Signal
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError, quoted, unknown
from simlab.core.values.messages import tr
from simlab.core.values.parameters import LARGEST, Configurable

F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True)
class Equation:
    """A captioned formula in LaTeX, within the subset that matplotlib can typeset."""

    caption: str
    latex: str


@dataclass(frozen=True)
class Companion:
    """A second system that runs alongside. Each command sets it off anew from `seed(state)`."""

    system: "System"
    seed: Callable[[Array], Array]


def action(method: F) -> F:
    """Let commands call `method(t, state, *numbers)`, which changes `state` in place.

    It may return a label for the timeline.
    """
    method.is_action = True  # type: ignore[attr-defined]
    return method


class System(Configurable):
    """Stateless physics for one set of parameter values, in SI units.

    A state is one array of `state_size` numbers: the moving variables, then the held ones. Where
    there is a companion, its state follows in the same layout. Saved snapshots hold that array, so
    the layout is part of the file format.
    """

    title: ClassVar[str]

    @classmethod
    def prepare(cls) -> None:
        """Compile whatever a live run may need beyond the dynamics of the default system."""

    @property
    def state_size(self) -> int:
        raise NotImplementedError

    @property
    def whole_size(self) -> int:
        """That of the state together with the companion's."""
        return self.state_size * (2 if self.companion else 1)

    def start(self) -> Array:
        """The state at t = 0."""
        raise NotImplementedError

    def admits(self, t: float, state: Array) -> bool:
        """Whether a run can go on from these finite numbers, which come from a file.

        Whatever the system uses as an index, a mode or a moment must be checked here.
        """
        return True

    def dynamics(self, state: Array) -> Dynamics:
        """What to integrate from `state`. Return the same object each time that it applies."""
        raise NotImplementedError

    @cached_property
    def signals(self) -> dict[str, Signal]:
        raise NotImplementedError

    def equations(self) -> list[Equation]:
        """The equations that run, typeset from their sympy expressions. It may take seconds."""
        raise NotImplementedError

    @cached_property
    def companion(self) -> Companion | None:
        return None

    def adopt(self, previous: Self, t: float, state: Array) -> Array:
        """Take over a state from the system that ran before a parameter changed."""
        return state

    def next_update(self, t: float, state: Array) -> float:
        """The time, after `t`, of the next discrete update."""
        return math.inf

    def update(self, t: float, state: Array) -> str | None:
        """Make that update, in place. It may return a label for the timeline."""
        return None

    def cross(self, t: float, state: Array, guard: int, rising: bool) -> str | None:
        """React, in place, to a guard's change of sign. It may return a label for the timeline."""
        return None

    def run_report(self) -> str | None:
        """The name of the study that sums up a run, such as a verdict, if there is one."""
        return None

    def diagnose(self, t: float, state: Array) -> str:
        """Why no step can be taken from this state, and what would help."""
        return tr(
            "the motion is too violent to follow. Bring the parameters nearer their defaults."
        )

    @action
    def release(self, t: float, state: Array) -> None:
        """Take every hand off the system."""

    def act(self, name: str, numbers: tuple[float, ...], t: float, state: Array) -> str | None:
        self.check_action(name, numbers)
        return getattr(self, name)(t, state, *numbers)

    @classmethod
    def check_action(cls, name: str, numbers: tuple[float, ...]) -> None:
        actions = actions_of(cls)  # type: ignore[arg-type]
        if name not in actions:
            raise unknown(
                tr("no action {name} in {name2}.", name=quoted(name), name2=cls.name), name, actions
            )
        if len(numbers) != len(actions[name]):
            form = f"[{', '.join(actions[name])}]" if actions[name] else tr("no numbers")
            raise SimlabError(
                tr(
                    "the action {name} takes {form}, but it has {count}.",
                    name=name,
                    form=form,
                    count=len(numbers),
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

    def value(self, signal: str, t: float, state: Array) -> float:
        """One signal at one moment."""
        return float(self.signals[signal].compute(Rows(np.array([t]), state[np.newaxis]))[0])

    def moving_parts(self, state: Array) -> list[slice]:
        """Where in a whole state the moving variables are: the system's and its companion's."""
        parts = [slice(0, self.dynamics(state).moving)]
        if self.companion:
            size = self.state_size
            parts.append(slice(size, size + self.companion.system.dynamics(state[size:]).moving))
        return parts

    def companion_rows(self, rows: Rows) -> Rows:
        return Rows(rows.t, rows.states[:, self.state_size :])


@cache
def actions_of(system: type) -> dict[str, list[str]]:
    """Each action's name, and those of the numbers that it takes after `self`, `t` and `state`."""
    return {
        name: list(inspect.signature(method).parameters)[3:]
        for base in reversed(system.__mro__)
        for name, method in vars(base).items()
        if hasattr(method, "is_action")
    }
