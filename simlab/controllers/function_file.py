"""The function `control` of a user's file as the controller, in a process that can be ended."""

import json
import queue
import subprocess
import threading
import time
import weakref
from contextlib import suppress
from pathlib import Path
from typing import Any

from simlab.controllers import function_worker
from simlab.controllers.function import inputs_in
from simlab.controllers.function_worker import Reply
from simlab.core.compiler.cache import cache_folder
from simlab.core.engine.commands import time_of
from simlab.core.engine.external import Question
from simlab.core.platform.processors import python_running
from simlab.core.values.errors import SimlabError, located
from simlab.core.values.messages import tr

LONGEST_CALL, LONGEST_LOAD = 5.0, 30.0  # s

_SLOW = 0.5  # s


class ControllerFile:
    """The file is run afresh for each run, and whenever time goes back. So its state is lost then.

    Nothing runs before the first question. `error` stays until it begins again.
    """

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() != ".py" or not path.is_file():
            raise SimlabError(
                tr("{path} is no Python file. Name one that exists, and ends in .py.", path=path)
            )
        self.path, self.name, self.error = path.absolute(), path.name, ""
        self._worker: _Worker | None = None
        self._pending: Question | None = None
        self._inputs: tuple[str, ...] = ()
        self._answers: dict[float, tuple[float, ...]] = {}  # of the last tick, by their times

    @property
    def is_slow(self) -> bool:
        """Whether the run has been waiting for it long enough to be noticed."""
        return bool(self._pending and self._worker and self._worker.waited > _SLOW)

    def begin(self) -> None:
        if self._pending:
            self.close()
        self._answers, self.error = {}, ""

    def close(self) -> None:
        """End the process. The next question starts another, which imports everything anew."""
        if self._worker:
            self._worker.end()
        self._worker, self._pending, self._answers = None, None, {}

    def answer(self, question: Question, deadline: float) -> tuple[float, ...] | None:
        if self.error:
            raise SimlabError(self.error)
        if question.inputs != self._inputs:
            self._inputs = question.inputs
            self.begin()
        try:
            # A hand on the system while a sample is awaited makes the run ask for it again.
            while question.t not in self._answers:
                if not self._pending:
                    self._ask(question)
                if not self._collect(deadline):
                    return None
        except SimlabError as error:
            self.close()
            self.error = error.message
            raise
        return self._answers[question.t]

    def _ask(self, question: Question) -> None:
        afresh = not self._answers or question.t < max(self._answers)
        recent = () if afresh else self._answers.items()
        self._answers = {t: it for t, it in recent if t > question.t - time_of(1)}
        self._worker = self._worker or _Worker(self.path)
        self._worker.ask(question, afresh)
        self._pending = question

    def _collect(self, deadline: float) -> bool:
        assert self._worker and self._pending
        if reply := self._worker.reply(deadline):
            self._answers[self._pending.t] = inputs_in(reply, self._pending, self.name)
            self._pending = None
        return bool(reply)


class _Worker:
    def __init__(self, path: Path) -> None:
        options = python_running(function_worker.__name__, cache_folder())
        options["args"].append(str(path))
        self._process = subprocess.Popen(stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options)
        self._name, self._line = path.name, [0]  # the line that runs, as last heard
        self._replies: queue.SimpleQueue[Reply] = queue.SimpleQueue()
        self._asked_at, self._is_loading = 0.0, False
        self.end = weakref.finalize(self, _end, self._process)
        arguments = self._process.stdout, self._replies, self._line
        threading.Thread(target=_listen, args=arguments, daemon=True).start()

    @property
    def waited(self) -> float:
        return time.perf_counter() - self._asked_at

    def ask(self, question: Question, afresh: bool) -> None:
        assert self._process.stdin
        self._asked_at, self._is_loading = time.perf_counter(), afresh
        with suppress(OSError):  # it has ended, which `reply` will say
            self._process.stdin.write(json.dumps([afresh, *question]).encode() + b"\n")
            self._process.stdin.flush()

    def reply(self, deadline: float) -> Reply | None:
        while True:
            left = (LONGEST_LOAD if self._is_loading else LONGEST_CALL) - self.waited
            try:
                reply = self._replies.get(timeout=max(min(left, deadline - time.perf_counter()), 0))
            except queue.Empty:
                if left > 0 and time.perf_counter() >= deadline:
                    return None
                if left > 0:
                    continue
                raise located(self._too_slow(), self._name, self._line[0]) from None
            if reply == ["ended"]:
                cause = tr("its process ended without an answer. Look for a crash or an exit.")
                raise located(cause, self._name, None)
            if reply != ["loaded"]:
                return reply
            self._asked_at, self._is_loading = time.perf_counter(), False

    def _too_slow(self) -> str:
        if self._is_loading:
            return tr(
                "still loading after {limit:g} s, so it was stopped. Look for an endless loop.",
                limit=LONGEST_LOAD,
            )
        return tr(
            "no answer after {limit:g} s, so it was stopped. Look for an endless loop.",
            limit=LONGEST_CALL,
        )


def _listen(pipe: Any, replies: queue.SimpleQueue[Reply], line: list[int]) -> None:
    with pipe, suppress(ValueError):  # half a message, from a process that was ended
        for reply in map(json.loads, pipe):
            if reply[0] == "at":
                line[0] = reply[1]
            else:
                replies.put(reply)
    replies.put(["ended"])


def _end(process: Any) -> None:
    process.kill()
    with suppress(OSError):
        process.stdin.close()
    process.wait()
