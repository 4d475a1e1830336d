"""A second process that compiles the built-in models from the last, while a start begins at the
first. They meet in the cache. It has to be a process, since numba compiles one thing at a time.
"""

import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from simlab.core.compiler.cache import cache_folder
from simlab.core.platform.processors import cores, python_running

_WARM_START = 1.0  # s: whatever takes longer is compiling


@contextmanager
def precompiling() -> Iterator[None]:
    """Run that process for as long as the block lasts, unless the block is soon over."""
    over = threading.Event()

    def supervise() -> None:
        if cores() < 2 or over.wait(_WARM_START):
            return
        silent = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        options: dict[str, Any] = python_running(__name__, cache_folder()) | silent
        # If it fails, the start does that work itself, and reports why.
        with suppress(OSError), subprocess.Popen(**options) as child:
            over.wait()
            child.kill()

    supervisor = threading.Thread(target=supervise, daemon=True)
    supervisor.start()
    try:
        yield
    finally:
        over.set()
        supervisor.join()


if __name__ == "__main__":
    from simlab.models.catalogue import MODELS

    for model in reversed(MODELS.values()):
        model.prepare()
