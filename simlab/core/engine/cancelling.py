"""The one way to watch slow work, and to end it.

Whoever waits runs the work under a `Task`. The work calls `checkpoint` every tenth of a second or
so, as `Motion` does, and its outermost loop calls `progress`. Outside a task, both do nothing.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")


class Cancelled(Exception):
    pass


class Task:
    """`watcher` is told each fraction done, in the thread that does the work."""

    def __init__(self, watcher: Callable[[float], object] = lambda fraction: None) -> None:
        self.watcher = watcher
        self.fraction = 0.0
        self.cancelled = False

    def cancel(self) -> None:
        """From any thread. The work raises `Cancelled` at its next checkpoint."""
        self.cancelled = True

    @contextmanager
    def active(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)

    def run(self, work: Callable[..., T], *arguments: Any) -> T:
        with self.active():
            return work(*arguments)


_current: ContextVar[Task | None] = ContextVar("task", default=None)


def checkpoint() -> None:
    if (task := _current.get()) and task.cancelled:
        raise Cancelled


def progress(fraction: float) -> None:
    """Say how much is done. It is a checkpoint too."""
    if task := _current.get():
        task.fraction = fraction
        task.watcher(fraction)
    checkpoint()
