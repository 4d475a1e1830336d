"""A user's function as the controller, and one line for each way in which it can go wrong."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

from simlab.controllers.function_worker import FUNCTION, Measured, Reply, raised, returned
from simlab.core.engine.external import External, Question, needs_built_in
from simlab.core.values.errors import SimlabError, located, quoted, unknown
from simlab.core.values.limits import LARGEST
from simlab.core.values.messages import joined, tr


class Function:
    """Called in this process, as `function(t, y)`. What it remembers is its own affair."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def begin(self) -> None:
        pass

    def answer(self, question: Question, deadline: float) -> tuple[float, ...]:
        try:
            value = self._function(question.t, Measured(question.measured, question.reference))
        except Exception as error:
            called = inspect.getinnerframes(error.__traceback__, 0)[1:]  # type: ignore[arg-type]
            file = called[0].filename if called else ""
            name = Path(file).name or "controller"
            raise fault(raised(error, file), question, name) from error
        return inputs_in(returned(value, question.inputs), question, "controller")


class _Refusal:
    def begin(self) -> None:
        pass

    def answer(self, question: Question, deadline: float) -> tuple[float, ...]:
        raise needs_built_in()


def for_study(name: str, controller: External | None) -> External | None:
    """These two make one run from its start. Others jump about, which a memory cannot follow."""
    return controller if name in ("step", "compare") else _Refusal()


def inputs_in(reply: Reply, question: Question, origin: str) -> tuple[float, ...]:
    if reply[0] != "numbers" or len(reply[1]) != len(question.inputs):
        raise fault(reply, question, origin)
    for name, value in zip(question.inputs, reply[1], strict=True):
        if not abs(value) <= LARGEST:
            cause = tr(
                "at t = {t:g} s it returned {value:g} for {name}. "
                "Return a number within ±{largest:g}.",
                t=question.t,
                value=value,
                name=name,
                largest=LARGEST,
            )
            raise located(cause, origin, None)
    return tuple(reply[1])


def fault(reply: Reply, question: Question, origin: str) -> SimlabError:
    t, inputs = question.t, question.inputs
    match reply:
        case ["raised", line, kind, text]:
            error = joined([kind, quoted(text, 160)[1:-1]], ": ")
            return located(tr("{error} (at t = {t:g} s)", error=error, t=t), origin, line)
        case ["sensor", line, name]:
            cause = tr("{name} is not among the sensors.", name=quoted(name))
            return located(unknown(cause, name, question.measured), origin, line)
        case ["missing"]:
            cause = tr("it has no function {name}. Write def {name}(t, y):", name=FUNCTION)
            return located(cause, origin, None)
    cause = tr("at t = {t:g} s it returned {value}.", t=t, value=quoted(reply[1], 60)[1:-1])
    remedy = (
        tr("Return {count} numbers, for {names}.", count=len(inputs), names=", ".join(inputs))
        if inputs[1:]
        else tr("Return one number, for {name}.", name=inputs[0])
    )
    return located(joined([cause, remedy]), origin, None)
