"""A state-space system in place of its matrices, as in lqr(system, Q, R).

A system is known by its attributes, so neither python-control nor scipy.signal is imported.
"""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr

T = TypeVar("T")


def is_system(value: object) -> bool:
    """Of any kind. A table with columns named A and B is not one."""
    return not hasattr(value, "__array__") and (hasattr(value, "dt") or _is_state_space(value))


def takes_system(function: Callable[..., T], sampled: bool = False) -> Callable[..., T]:
    """Let a system stand for those of A, B and C that are arguments.

    It must be `sampled` or not as the function is, unless it can answer the argument `discrete`.
    """
    signature = inspect.signature(function)
    names = [name for name in ("A", "B", "C") if name in signature.parameters]
    takes_both = "discrete" in signature.parameters

    @wraps(function)
    def call(*given: Any, **named: Any) -> T:
        if not is_system(given[0] if given else named.get("A")):
            return function(*given, **named)
        system = given[0] if given else named.pop("A")
        is_sampled = bool(getattr(system, "dt", None))
        wanted = named.setdefault("discrete", is_sampled) if takes_both else sampled
        _require_time_base(is_sampled, bool(wanted))
        _require_matrices(system, names)
        given = (*(getattr(system, name) for name in names), *given[1:])
        try:
            signature.bind(*given, **named)
        except TypeError:
            others = [name for name in signature.parameters if name not in (*names, "discrete")]
            message = tr(
                "A is a system, which stands for its matrices. Call {function}({arguments}).",
                function=function.__name__,
                arguments=", ".join(["system", *others]),
            )
            raise SimlabError(message, "A") from None
        return function(*given, **named)

    return call


def takes_sampled_system(function: Callable[..., T]) -> Callable[..., T]:
    return takes_system(function, sampled=True)


def _is_state_space(value: object) -> bool:
    return hasattr(value, "A") and hasattr(value, "B")


def _require_time_base(is_sampled: bool, wanted: bool) -> None:
    if is_sampled and not wanted:
        message = tr("A is a discrete-time system. Give the continuous-time one that it samples.")
        raise SimlabError(message, "A")
    if wanted and not is_sampled:
        raise SimlabError(tr("A is a continuous-time system. Sample it with discretize."), "A")


def _require_matrices(system: object, names: list[str]) -> None:
    if not _is_state_space(system):
        # Gains, weights and starts all refer to states, which a transfer function leaves open.
        message = tr(
            "A is a system with no state matrices. Convert it with python-control's ss or "
            "linearize, or scipy's to_ss."
        )
        raise SimlabError(message, "A")
    if "C" in names and not hasattr(system, "C"):
        raise SimlabError(tr("A is a system with no C. Pass the matrices A and C."), "A")
