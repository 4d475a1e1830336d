"""Menus and dialogs: above everything else."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from pygame import FRect as Rect

from simlab.core.values.messages import tr
from simlab.ui.canvas import LARGE, SMALL, Point
from simlab.ui.gui import Gui, Region
from simlab.ui.keys import Binding
from simlab.ui.widgets import ROW, Scroll, binding_row, button, on_click

Entry = Binding | str  # a string is a heading


class Popup:
    """A click outside it, or Esc, closes it."""

    closed = False
    free_below = 0.0  # the height that a dialog leaves to messages

    def close(self) -> None:
        self.closed = True

    def draw(self, gui: Gui) -> None:
        raise NotImplementedError

    def press_key(self, names: Sequence[str]) -> None:
        """`names` are those that the key answers to."""

    def draw_frame(self, gui: Gui, rect: Rect) -> None:
        outside = on_click(self.close)
        gui.add(Region(gui.canvas.rect, "outside", outside, wheel=lambda point, notches: None))
        gui.add(Region(rect, "popup"))
        gui.canvas.box(rect, gui.canvas.theme.panel, 9, gui.canvas.theme.edge)

    def draw_dialog(self, gui: Gui, title: str, width: float, height: float) -> Rect:
        """Dim the window and draw a titled box in its middle. Returns the room inside."""
        canvas = gui.canvas
        canvas.veil(canvas.rect, (0, 0, 0), 0.45)
        room = canvas.rect.inflate(-24, -24)
        room.height -= self.free_below
        rect = Rect(0, 0, min(width, room.width), min(height, room.height))
        rect.center = canvas.rect.center
        rect.clamp_ip(room)
        self.draw_frame(gui, rect)
        at = (rect.left + 20, rect.top + 26)
        canvas.text(title, at, size=LARGE, bold=True, room=rect.width - 70)
        corner = Rect(rect.right - 40, rect.top + 12, 28, 28)
        button(gui, corner, "✕", self.close, "close", tr("Close (Esc)"), flat=True)
        return Rect(rect.left + 20, rect.top + 50, rect.width - 40, rect.height - 66)


class Choices:
    """A list to choose from, by click or by ↑, ↓ and Enter."""

    def __init__(self, entries: Callable[[], Sequence[Entry]], chosen: Callable[[], None]) -> None:
        self.entries, self._chosen = entries, chosen
        self.scroll = Scroll("choices")
        self._lit = -1

    def _run(self, binding: Binding) -> None:
        self._chosen()
        binding.run()

    def press_key(self, names: Sequence[str]) -> None:
        entries = self.entries()
        options = [i for i, it in enumerate(entries) if isinstance(it, Binding)]
        if (step := ("down" in names) - ("up" in names)) and options:
            here = options.index(self._lit) if self._lit in options else min(-step, 0)
            self._lit = options[(here + step) % len(options)]
            self.scroll.move((self._lit - 4) * ROW - self.scroll.offset)
        for index, entry in enumerate(entries):
            if isinstance(entry, Binding) and (
                entry.answers_to(names) or ("enter" in names and index == self._lit)
            ):
                self._run(entry)
                return

    def draw(self, gui: Gui, rect: Rect, entries: Sequence[Entry]) -> None:
        with self.scroll.area(gui, rect, 4) as column:
            for index, entry in enumerate(entries):
                row = column.take(ROW)
                if not row.colliderect(rect):
                    continue
                if isinstance(entry, str):
                    at, muted = (row.left + 8, row.centery + 2), gui.canvas.theme.muted
                    gui.canvas.text(entry, at, muted, SMALL, bold=True, room=row.width - 12)
                else:
                    clickable = replace(entry, run=partial(self._run, entry))
                    binding_row(gui, row, clickable, index == self._lit)


class Menu(Popup):
    """It hangs from `corner`. With `stays`, it remains open for several choices."""

    def __init__(
        self,
        corner: Point,
        entries: Callable[[], Sequence[Entry]],
        stays: bool = False,
        name: str = "",
    ) -> None:
        self.corner, self.name = corner, name
        self._choices = Choices(entries, (lambda: None) if stays else self.close)

    def press_key(self, names: Sequence[str]) -> None:
        self._choices.press_key(names)

    def draw(self, gui: Gui) -> None:
        canvas, entries = gui.canvas, self._choices.entries()
        texts = ([it] if isinstance(it, str) else [it.label, it.shown] for it in entries[:40])
        width = min(max((sum(map(canvas.width_of, it)) for it in texts), default=0) + 76, 420)
        rect = Rect(self.corner, (width, min(len(entries) * ROW + 12, canvas.rect.height - 48)))
        rect.clamp_ip(canvas.rect.inflate(-12, -12))
        canvas.shadow(rect)
        self.draw_frame(gui, rect)
        self._choices.draw(gui, rect.inflate(-4, -12), entries)
