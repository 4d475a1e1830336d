"""What a user must know about a result that is given all the same.

In Python it is a `SimlabWarning`. The window and the command line listen, and show one line.
"""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_listeners: list[Callable[[str], None]] = []


class SimlabWarning(UserWarning):
    """Something was left out, or is not to be trusted. The message says what, and the remedy."""


def warn(message: str) -> None:
    if _listeners:
        _listeners[-1](message)
    else:
        warnings.warn(SimlabWarning(message), stacklevel=2)


@contextmanager
def listening(listener: Callable[[str], None]) -> Iterator[None]:
    """Give it every warning, from whichever thread."""
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


@contextmanager
def once_each() -> Iterator[None]:
    """For many runs that are alike: pass on only the first warning of each kind, at the end."""
    firsts: dict[str, str] = {}

    def note(message: str) -> None:
        firsts.setdefault(getattr(message, "id", message), message)

    with listening(note):
        yield
    for message in firsts.values():
        warn(message)
