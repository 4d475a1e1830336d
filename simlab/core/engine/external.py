"""A controller outside the system: the run stops at each sample, and asks it for the inputs.

Its answers are recorded as commands, so that a replay needs it no more.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, Protocol, cast

from simlab.core.mechanics.description import Effect, Input
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr

PYTHON = "python"  # the value of the parameter `controller` under which a system asks


class Sampled(Protocol):
    """What the engine needs of a system that asks. It has no companion."""

    @property
    def input_variables(self) -> tuple[Input, ...]: ...

    @property
    def wanted_output(self) -> float: ...

    def sample_number(self, t: float) -> int: ...

    def sample_moment(self, number: int) -> float: ...

    def measured(self, t: float, state: Array) -> Mapping[str, float]: ...

    def set_demand(self, t: float, state: Array, values: tuple[float, ...]) -> None: ...


class Question(NamedTuple):
    t: float
    measured: dict[str, float]
    reference: float
    inputs: tuple[str, ...]  # the names of those that are asked for


class External(Protocol):
    def begin(self) -> None:
        """Another run begins: what was asked so far has no bearing on it."""

    def answer(self, question: Question, deadline: float) -> tuple[float, ...] | None:
        """A value for each input; None if `deadline` passes first, and then it is asked again."""


def asking(system: System) -> Sampled | None:
    """The system, if its inputs come from outside."""
    asks = system.setting("controller") == PYTHON and Effect.CONTROL not in system.omitted
    return cast(Sampled, system) if asks else None


def question(system: Sampled, t: float, state: Array) -> Question:
    measured = {name: float(it) for name, it in system.measured(t, state).items()}
    names = tuple(it.name for it in system.input_variables)
    return Question(float(t), measured, float(system.wanted_output), names)


def none_chosen() -> SimlabError:
    return SimlabError(
        tr(
            "the controller is a Python function, and a setup never runs code. Choose it under "
            "Tools, with --controller, or as controller= in Python."
        )
    )


def recording_ended(t: float) -> SimlabError:
    return SimlabError(
        tr(
            "the recording of the Python controller ends at t = {t:g} s. To go on, choose the "
            "controller again: under Tools, with --controller, or as controller= in Python.",
            t=t,
        )
    )


def needs_built_in() -> SimlabError:
    return SimlabError(
        tr(
            "a controller in Python serves only runs, sweeps, the step study and Compare. "
            "Choose a built-in one for this."
        )
    )


def check_built_in(system: System) -> None:
    if asking(system):
        raise needs_built_in()


_current: ContextVar[External | None] = ContextVar("external", default=None)


@contextmanager
def controlled_by(external: External | None) -> Iterator[None]:
    """Each `Motion` that is made in this block, and in this thread, asks it."""
    token = _current.set(external)
    try:
        yield
    finally:
        _current.reset(token)


def current() -> External | None:
    return _current.get()
