"""Ending the work of a thread, which Ctrl+C does not reach."""

import threading
from concurrent.futures import CancelledError

_thread = threading.local()


def stop_when(event: threading.Event) -> None:
    """Once `event` is set, this thread's next `checkpoint` raises."""
    _thread.stop = event


def checkpoint() -> None:
    if hasattr(_thread, "stop") and _thread.stop.is_set():
        raise CancelledError
