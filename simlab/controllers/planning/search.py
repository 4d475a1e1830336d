"""The search for a plan. It runs in a child process, which can be ended and holds no lock here."""

import importlib.util
import math
import pickle
import queue
import subprocess
import threading
import time
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing, suppress
from typing import IO, Any

import numpy as np

from simlab.controllers.planning.checking import checked
from simlab.controllers.planning.plan import Plan
from simlab.controllers.planning.posing import posed
from simlab.controllers.planning.problem import Found, Problem
from simlab.core.compiler.cache import cache_folder
from simlab.core.engine.cancelling import checkpoint, progress
from simlab.core.mechanics.system import System
from simlab.core.platform.processors import python_running
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr
from simlab.core.values.notices import warn

LONGEST_SEARCH = 180.0  # s

_THERE = 1e-9  # a start this near the goal needs no plan


def plans(
    system: System,
    start_phase: Array,
    goal: Mapping[str, Any],
    minimize: str = "time",
    duration: float | None = None,
    reserve: float = 0.0,
    start_time: float = 0.0,
) -> Iterator[Plan]:
    """Ever better plans, each checked. Cancelling the task, or closing this, ends the search.

    `reserve` is the share of each input's range that is left for feedback. `start_time` matters
    only where the equations depend on t.
    """
    problem = posed(system, start_phase, goal, minimize, duration, reserve, start_time)
    if (
        not problem.duration
        and np.abs(system.separation(problem.start, problem.goal)).max() < _THERE
    ):
        raise SimlabError(tr("the system is at that goal already. Choose another."), "goal")
    if not importlib.util.find_spec("casadi"):
        raise SimlabError(
            tr("planning needs CasADi, which is not installed here. Try: pip install casadi")
        )
    best, was_offered = math.inf, False
    with closing(_answers(problem)) as answers:
        for found in answers:
            was_offered = True
            plan = checked(system, problem, found)
            if plan and (cost := plan.effort if problem.duration else plan.time) < best:
                best = cost
                yield plan
    if best == math.inf:
        raise SimlabError(_why_none(problem, was_offered), "goal")


def _why_none(problem: Problem, was_offered: bool) -> str:
    if was_offered:
        return tr(
            "no plan reached the goal when it was checked. Smooth any jump in the forces, or "
            "choose a nearer goal."
        )
    if problem.duration:
        return tr(
            "no plan was found that reaches the goal in {duration:g} s. Allow more time, or raise "
            "the input's limit.",
            duration=problem.duration,
        )
    return tr(
        "no plan was found that reaches the goal. Choose a nearer one, or raise the input's limit."
    )


def _answers(problem: Problem) -> Generator[Found, None, None]:
    options = python_running("simlab.controllers.planning.worker", cache_folder())
    options["env"] |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    options |= {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    try:
        child = subprocess.Popen(**options)
    except OSError as error:
        raise SimlabError(
            tr("cannot start Python to search for a plan: {cause}.", cause=error.strerror)
        ) from None
    messages: queue.SimpleQueue[Any] = queue.SimpleQueue()
    arguments = problem, child.stdin, child.stdout, messages
    threading.Thread(target=_converse, args=arguments, daemon=True).start()
    try:
        yield from _received(messages)
    finally:
        child.kill()
        child.wait()


def _received(messages: queue.SimpleQueue[Any]) -> Iterator[Found]:
    deadline, done = time.monotonic() + LONGEST_SEARCH, 0.0
    while True:
        checkpoint()
        try:
            message = messages.get(timeout=0.05)
        except queue.Empty:
            if time.monotonic() < deadline:
                continue
            warn(tr("The search for a plan was stopped after {limit:g} s.", limit=LONGEST_SEARCH))
            return
        if message is None:
            return
        if isinstance(message, str):
            raise SimlabError(message)
        if isinstance(message, Found):
            yield message
        else:
            progress(done := max(done, message))


def _converse(
    problem: Problem, to_child: IO[bytes], from_child: IO[bytes], messages: queue.SimpleQueue[Any]
) -> None:
    """The child ends when its input closes, so that stays open for as long as it answers."""
    with suppress(OSError, EOFError, pickle.UnpicklingError), to_child, from_child:
        pickle.dump(problem, to_child)
        to_child.flush()
        while True:
            messages.put(pickle.load(from_child))
    messages.put(tr("the search for a plan ended early. Check that CasADi works, and try again."))
