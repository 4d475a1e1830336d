"""Slow work, off the window's thread."""

import threading
from collections.abc import Callable
from typing import Any

Progress = Callable[[float], None]


class Cancelled(Exception):
    pass


class Job:
    """Runs `work(progress)` at once. A call of `progress` is where a cancelled job ends."""

    def __init__(
        self, label: str, work: Callable[[Progress], Any], then: Callable[[Any], None] | None = None
    ) -> None:
        self.label, self.then = label, then
        self.fraction = 0.0
        self.result: Any = None
        self.error: Exception | None = None
        self.cancelled = False
        self._thread = threading.Thread(target=self._run, args=(work,), name=label, daemon=True)
        self._thread.start()

    def _run(self, work: Callable[[Progress], Any]) -> None:
        try:
            self.result = work(self._progress)
        except Cancelled:
            pass
        except Exception as error:  # raised again in the window's thread, by `outcome`
            self.error = error

    def _progress(self, fraction: float) -> None:
        self.fraction = fraction
        if self.cancelled:
            raise Cancelled

    def wait(self, seconds: float | None = 0) -> bool:
        """Whether it has ended, after waiting for at most so long."""
        self._thread.join(seconds)
        return not self._thread.is_alive()

    def outcome(self) -> Any:
        if self.error:
            raise self.error
        return self.result
