"""What every part of the window may ask of the shell: a message, a popup, a background job."""

import math
import re
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pygame import FRect as Rect

from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr
from simlab.files.places import made, shown_path, state_folder
from simlab.ui.gui import Gui, Region
from simlab.ui.jobs import Job
from simlab.ui.popups import Popup
from simlab.ui.widgets import on_click, progress_bar

_LOG_BYTES = 1_000_000


@dataclass(frozen=True)
class Message:
    text: str
    alarm: bool
    until: float


@dataclass(frozen=True)
class Activity:
    """A job that the user sees. `then` gets its result, in the window's thread."""

    label: str
    job: Job
    then: Callable[[Any], None]


def sentence(text: str) -> str:
    """An error as the window shows it: with a capital, unless it begins with a symbol or a file."""
    return text[0].upper() + text[1:] if re.match(r"(a|[a-z]{2,})[ ,]", text) else text


class Services:
    def __init__(self) -> None:
        self.message: Message | None = None
        self.popup: Popup | None = None
        self.jobs: list[Activity] = []
        self.after_drawing: list[Callable[[], None]] = []  # called before popups are drawn
        self.faults: list[str] = []  # the tracebacks of errors that nobody expected

    def say(self, text: str, alarm: bool = False, stays: bool = False) -> None:
        """One that `stays` is for a user who may be looking elsewhere. A click or Esc ends it."""
        seconds = math.inf if stays else 4 + len(text) / 20
        self.message = Message(sentence(text), alarm, time.monotonic() + seconds)

    def dismiss(self) -> None:
        self.message = None

    def show(self, popup: Popup) -> None:
        popup.closed = False
        self.popup = popup

    def start(self, label: str, work: Callable[[], Any], then: Callable[[Any], None]) -> None:
        if len(self.jobs) >= 4:
            raise SimlabError(tr("four things are under way already. Wait for one of them to end."))
        self.jobs.append(Activity(label, Job(work), then))

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Turn any error into a message, so that the window and the work in it survive."""
        try:
            yield
        except SimlabError as error:
            self.say(str(error), alarm=True)
        except Exception as error:
            self._log(traceback.format_exc())
            log = shown_path(state_folder() / "simlab.log")
            self.say(
                tr(
                    "Unexpected {name}. Your work is kept. Details: {log}",
                    name=type(error).__name__,
                    log=log,
                ),
                True,
            )

    def _log(self, report: str) -> None:
        if report in self.faults:
            return
        self.faults = [*self.faults[-50:], report]
        with suppress(OSError, SimlabError):
            path = made(state_folder()) / "simlab.log"
            full = path.exists() and path.stat().st_size > _LOG_BYTES
            with path.open("w" if full else "a", encoding="utf-8") as log:
                log.write(f"{datetime.now():%Y-%m-%d %H:%M:%S}\n{report}\n")

    def update(self) -> bool:
        """Collect what has ended. Returns whether there is anything new to draw."""
        changed = bool(self.jobs)
        for task in [it for it in self.jobs if it.job.wait()]:
            self.jobs.remove(task)
            with self.guard():
                task.then(task.job.outcome())
        if self.popup and self.popup.closed:
            self.popup = None
        if self.message and time.monotonic() > self.message.until:
            self.message, changed = None, True
        return changed

    def draw_notices(self, gui: Gui, stage: Rect) -> None:
        """The message and the running jobs, stacked in a corner of the stage."""
        canvas, theme, bottom = gui.canvas, gui.canvas.theme, stage.bottom - 34
        if self.message:
            room = min(stage.width - 60, 360)
            lines = canvas.wrap(self.message.text, room)
            width = max(map(canvas.width_of, lines), default=0) + 28
            rect = Rect(stage.left + 12, 0, width, 18 * len(lines) + 18)
            rect.bottom, bottom = bottom, bottom - rect.height - 6
            if self.message.until == math.inf:
                gui.add(Region(rect, "message", on_click(self.dismiss)))
            canvas.box(rect, theme.control, 8, "red" if self.message.alarm else theme.edge)
            canvas.paragraph(self.message.text, (rect.left + 14, rect.top + 9), room)
        for task in self.jobs:
            rect = Rect(stage.left + 12, bottom - 46, 340, 46)
            canvas.box(rect, theme.panel, 8, theme.edge)
            canvas.text(f"{task.label}…", (rect.left + 14, rect.top + 16), room=rect.width - 28)
            progress_bar(
                gui, Rect(rect.left + 14, rect.top + 31, rect.width - 28, 5), task.job.fraction
            )
            bottom -= 52
