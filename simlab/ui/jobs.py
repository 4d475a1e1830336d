"""Slow work, off the window's thread."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np
import pygame

from simlab.core.engine.cancelling import Task

T = TypeVar("T")

JOB_ENDED = pygame.event.custom_type()  # wakes a window that is at rest


class Job(Task):
    """A task that runs `work()` at once, in a thread of its own."""

    def __init__(self, work: Callable[[], Any], wakes: bool = False) -> None:
        super().__init__()
        self._result: Any = None
        self._error: Exception | None = None
        self._ended = threading.Event()
        threading.Thread(target=self._work, args=(work, wakes), daemon=True).start()

    def _work(self, work: Callable[[], Any], wakes: bool) -> None:
        try:
            self._result = self.run(work)
        except Exception as error:  # raised again in the window's thread, by `outcome`
            self._error = error
        finally:
            self._ended.set()
        if wakes:
            with suppress(pygame.error):  # the window has closed
                pygame.event.post(pygame.event.Event(JOB_ENDED))

    def wait(self, seconds: float | None = 0) -> bool:
        """Whether it has ended, after waiting for at most so long."""
        return self._ended.wait(seconds)

    def outcome(self) -> Any:
        """Its result. Work that failed or was cut short has none, and raises."""
        if self._error:
            raise self._error
        return self._result


class Latest(Generic[T]):
    """`work(*question)` for the latest question, one job at a time.

    `answer` is the last that was finished, and `answered` is the question that it belongs to.
    """

    def __init__(self, work: Callable[..., T]) -> None:
        self._work = work
        self._job: Job | None = None
        self._asked: tuple[object, ...] | None = None
        self.answered: tuple[object, ...] = ()
        self.answer: T | None = None

    @property
    def progress(self) -> float | None:
        return self._job.fraction if self._job else None

    def ask(self, *question: object, patience: float = 0) -> None:
        """Call it in every frame. It raises what the work raised, once."""
        if question != self._asked:
            self.cancel()
        self._collect(0)
        if not self._job and question != self._asked:
            self._asked = question
            self._job = Job(partial(self._run, question), wakes=True)
            self._collect(patience)

    def cancel(self) -> None:
        """Stop the work. The next question starts it anew, even if it is the same."""
        if self._job:
            self.forget()
            self._job.cancel()

    def forget(self) -> None:
        self._asked = None

    def _run(self, question: tuple[object, ...]) -> tuple[object, T]:
        return question, self._work(*question)

    def _collect(self, patience: float) -> None:
        if self._job and self._job.wait(patience):
            job, self._job = self._job, None
            try:
                self.answered, self.answer = job.outcome()
            except Exception:
                if not job.cancelled:
                    raise


class Finding(Generic[T]):
    """`work(*question)` in the background.

    With `lags`, the last answer about the same subject, the question's first part, stands in
    meanwhile, so that nothing flickers under a slider.
    """

    def __init__(self, work: Callable[..., T], lags: bool = False) -> None:
        self._work, self._lags = work, lags
        self._latest = Latest(self._run)
        self.answer: T | None = None  # None while there is none

    @property
    def is_busy(self) -> bool:
        return self._latest.progress is not None

    def ask(self, *question: object, patience: float) -> None:
        """Call it before every frame."""
        self._latest.ask(*question, patience=patience)
        parts = slice(1 if self._lags else None)
        current = self._latest.answered[parts] == question[parts]
        self.answer = self._latest.answer if current else None

    def _run(self, *question: Any) -> T | None:
        # A refusal, or numbers that overflow, leave the question without an answer.
        with np.errstate(all="ignore"), suppress(ValueError):
            return self._work(*question)
        return None
