"""Compiling in a second process, which leaves its results in the cache.

A thread would not do: numba compiles one thing at a time, and holds the GIL for most of it.
"""

import atexit
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

from simlab.core.compiler.cache import Miss, cache_folder, loading_only
from simlab.core.engine.cancelling import checkpoint
from simlab.core.platform.loading import few_collections
from simlab.core.platform.processors import python_running
from simlab.models.catalogue import MODELS
from simlab.models.model import Model

Step = Callable[[], None]  # a `prepare` of some kind, which pickle can send to the other process


def in_order(*steps: Step) -> None:
    for step in steps:
        step()


def loads(step: Step) -> bool:
    """Take the step if all that it needs is in the cache."""
    try:
        with loading_only():
            step()
    except Miss:
        return False
    return True


@contextmanager
def precompiling(step: Step) -> Iterator[None]:
    """The step is taken by the end of the block. What it must compile is compiled meanwhile."""
    if loads(step):
        yield
        return
    with ExitStack() as running:
        child = None
        with suppress(OSError):  # if the child fails, this process does its work, and reports why
            child = running.enter_context(_started(step))
        yield
        while child and child.poll() is None:
            checkpoint()
            with suppress(subprocess.TimeoutExpired):
                child.wait(0.05)
    step()


def precompile(model: Model) -> None:
    """`model.prepare()`, for a thread beside a running window."""
    if model.source:  # only this process knows it
        model.prepare()
    else:
        with precompiling(partial(prepare_named, model.name)):
            pass


def prepare_named(name: str) -> None:
    MODELS[name].prepare()


@contextmanager
def _started(step: Step) -> Iterator[subprocess.Popen[bytes]]:
    options = python_running(__name__, cache_folder())
    silent = subprocess.DEVNULL
    with subprocess.Popen(**options, stdin=subprocess.PIPE, stdout=silent, stderr=silent) as child:
        atexit.register(child.kill)  # the thread that waits for it may never get that far
        try:
            assert child.stdin
            with child.stdin:
                pickle.dump(step, child.stdin)
            yield child
        finally:
            child.kill()
            atexit.unregister(child.kill)


if __name__ == "__main__":
    with few_collections():
        pickle.load(sys.stdin.buffer)()
