"""What any part of the window may ask for: a notice, a popup, a background job, a setting."""

import math
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from pygame import FRect as Rect

from simlab.core.engine.cancelling import Cancelled
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import joined, sentence, tr
from simlab.files.log import log, log_path
from simlab.files.places import shown_path
from simlab.files.settings import Settings
from simlab.ui.gui import Gui, Region
from simlab.ui.jobs import Job
from simlab.ui.popups import Menu, Popup
from simlab.ui.widgets import button, on_click, progress_bar

_MOST_JOBS = 4


@dataclass(frozen=True)
class Notice:
    text: str
    alarm: bool
    until: float


@dataclass(frozen=True)
class Activity:
    """A job that the user sees. `then` gets its result, in the window's thread."""

    label: str
    job: Job
    then: Callable[[Any], None]
    cancellable: bool


class Services:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.running = True
        self.message: Notice | None = None
        self._unseen_warning = ""
        self._popups: list[Popup] = []  # the topmost is last
        self.jobs: list[Activity] = []
        self.after_drawing: list[Callable[[], None]] = []  # called before popups are drawn
        self.faults: list[str] = []  # the tracebacks of errors that nobody expected

    def configure(self, **changes: Any) -> None:
        self.settings = self.settings.replace(changes)

    def say(self, text: str, alarm: bool = False, stays: bool = False) -> None:
        """One that `stays` is for a user who may be looking elsewhere. A click or Esc ends it."""
        if self._unseen_warning:
            text, alarm, stays = joined([text, self._unseen_warning]), True, True
        seconds = math.inf if stays else 4 + len(text) / 20
        self.message = Notice(text, alarm, time.monotonic() + seconds)

    def warn(self, text: str) -> None:
        """Whatever else is said before the next frame joins it, and does not replace it."""
        self.say(text, alarm=True, stays=True)
        self._unseen_warning = self.message.text if self.message else ""

    def dismiss(self) -> None:
        self.message = None

    def show(self, popup: Popup) -> None:
        """Over an open dialog, which comes back when this closes. A menu gives way."""
        gives_way = Menu, type(popup)
        below = [it for it in self._popups if not (it.closed or isinstance(it, gives_way))]
        popup.closed, self._popups = False, [*below, popup]

    @property
    def popup(self) -> Popup | None:
        """The topmost, which takes the keys."""
        return next((it for it in self._popups[::-1] if not it.closed), None)

    @property
    def _dialog(self) -> Popup | None:
        dialogs = (it for it in self._popups[::-1] if not (it.closed or isinstance(it, Menu)))
        return next(dialogs, None)

    def start(
        self,
        label: str,
        work: Callable[[], Any],
        then: Callable[[Any], None],
        cancellable: bool = False,
    ) -> None:
        if len(self.jobs) >= _MOST_JOBS:
            raise SimlabError(
                tr("{most} things are under way already. Wait for one to end.", most=_MOST_JOBS)
            )
        self.jobs.append(Activity(label, Job(work), then, cancellable))

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Turn any error into a message, so that the window and the work in it survive."""
        try:
            yield
        except SimlabError as error:
            self.say(error.message, alarm=True)
        except Exception as error:
            if (report := traceback.format_exc()) not in self.faults:
                self.faults = [*self.faults[-50:], report]
                log(report)
            kind, path = type(error).__name__, shown_path(log_path())
            text = tr("Unexpected {kind}. Your work is kept. Details: {path}", kind=kind, path=path)
            self.say(text, alarm=True)

    def update(self) -> bool:
        """Collect what has ended. Returns whether there is anything new to draw."""
        changed = bool(self.jobs)
        while task := next((it for it in self.jobs if it.job.wait()), None):
            self.jobs.remove(task)
            with self.guard():
                try:
                    task.then(task.job.outcome())
                except Cancelled:
                    self.say(tr("Cancelled."))
        self._popups = [it for it in self._popups if not it.closed]
        if self.message and time.monotonic() > self.message.until:
            self.message, changed = None, True
        return changed

    def draw_popups(self, gui: Gui) -> None:
        """The topmost dialog, the message in a strip that it leaves free, and any menu."""
        if dialog := self._dialog:
            window = gui.canvas.rect
            room = min(window.width - 52, 760)
            strip = self._message_box(gui, room)
            strip.midbottom = window.centerx, window.bottom - 6
            # It never shrinks, or the dialog would jump from under the pointer as a message ends.
            dialog.free_below = max(dialog.free_below, strip.height)
            gui.cover()
            dialog.draw(gui)
            self._draw_message(gui, strip, room, clickable=True)
        if isinstance(menu := self.popup, Menu):
            gui.cover()
            menu.draw(gui)

    def _message_box(self, gui: Gui, room: float) -> Rect:
        if not self.message:
            return Rect()
        lines = gui.canvas.wrap(sentence(self.message.text), room)
        width = max(map(gui.canvas.width_of, lines), default=0)
        return Rect(0, 0, width + 28, 18 * len(lines) + 18)

    def _draw_message(self, gui: Gui, rect: Rect, room: float, clickable: bool) -> None:
        if self.message:
            canvas, theme = gui.canvas, gui.canvas.theme
            if clickable:
                gui.add(Region(rect, "message", on_click(self.dismiss)))
            canvas.box(rect, theme.control, 8, "red" if self.message.alarm else theme.edge)
            canvas.paragraph(sentence(self.message.text), (rect.left + 14, rect.top + 9), room)

    def draw_notices(self, gui: Gui, stage: Rect) -> None:
        """The message and the running jobs, stacked in a corner of the stage, beneath any popup."""
        canvas, theme, bottom = gui.canvas, gui.canvas.theme, stage.bottom - 34
        self._unseen_warning = ""
        if self.message and not self._dialog:
            room = min(stage.width - 60, 360)
            rect = self._message_box(gui, room)
            rect.bottomleft, bottom = (stage.left + 12, bottom), bottom - rect.height - 6
            self._draw_message(gui, rect, room, clickable=self.message.until == math.inf)
        for task in self.jobs:
            rect = Rect(stage.left + 12, bottom - 46, 340, 46)
            canvas.box(rect, theme.panel, 8, theme.edge)
            canvas.text(task.label, (rect.left + 14, rect.top + 16), room=rect.width - 50)
            if task.cancellable:
                corner = Rect(rect.right - 32, rect.top + 4, 24, 24)
                button(gui, corner, "✕", task.job.cancel, "cancel job", tr("Cancel"), flat=True)
            progress_bar(
                gui, Rect(rect.left + 14, rect.top + 31, rect.width - 28, 5), task.job.fraction
            )
            bottom -= 52
