"""A view takes the place of the stage and its plots until it is closed."""

from collections.abc import Callable
from typing import Any

from pygame import FRect as Rect

from simlab.core.values.reports import Report
from simlab.ui.form import Form, Subject
from simlab.ui.gui import Gui
from simlab.ui.jobs import Latest


class View:
    name = ""
    title = ""
    hint = ""
    report: Report | None = None  # what an export writes
    close: Callable[[], None]

    def __init__(self, work: Latest[Any]) -> None:
        self.work = work

    @property
    def progress(self) -> float | None:
        """How far its work has come, or None when there is none under way."""
        return self.work.progress

    def update(self) -> None:
        """Ask `work` for what is to be shown."""
        raise NotImplementedError

    def draw(self, gui: Gui, rect: Rect) -> None:
        raise NotImplementedError

    @property
    def options(self) -> tuple[Form, Subject] | None:
        """What the panel offers above the scene's parameters."""
        return None

    def restart(self) -> None:
        self.work.forget()
