"""The one dialog in which a file is chosen, to open it or to save it."""

# ruff: noqa: PTH113 - Path's own tests raise for a name that is too long or out of reach

import time
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from os.path import isfile
from pathlib import Path

from pygame import FRect as Rect

from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import sentence, tr, translated, verbatim
from simlab.files.folders import Item, Wanted, absolute, contents, typed_path, usual_places
from simlab.files.places import documents, shown_path
from simlab.ui.canvas import SMALL, Point
from simlab.ui.editor import Editor
from simlab.ui.gui import Gui, Region
from simlab.ui.jobs import Job
from simlab.ui.keys import Binding, shown_key
from simlab.ui.popups import Popup
from simlab.ui.widgets import ROW, Scroll, binding_row, button, field, on_click

_PATIENCE = 0.3  # s that the window waits for a folder, before it goes on without
_DOUBLE_CLICK = 0.4  # s
_PLACES_WIDTH = 150
_STEPS = {"up": -1, "down": 1, "pgup": -10, "pgdn": 10}

Row = Item | Binding | str  # a string is a heading


class Browser(Popup):
    """The folder on top, places at the left, files at the right, and a name below."""

    size = (960, 520)

    def __init__(self, title: str, wanted: Wanted) -> None:
        self._title, self._wanted = title, wanted
        self._gui: Gui | None = None  # from the first frame on
        self._places, self._places_scroll = usual_places(), Scroll("places")
        self.folder, self.name = documents(), ""
        self._place: Path | None = None  # None among the recent files
        self._rows: list[Row] = []
        self._reading: Job | None = None
        self._failure = ""
        self._scroll, self._height = Scroll("choices"), 0.0
        self._lit: int | None = None  # by the keyboard
        self._clicked: tuple[Point | None, float] = (None, 0.0)

    # What the two kinds decide.

    def accept(self) -> None:
        """Act on the name."""
        raise NotImplementedError

    def _pick(self, path: Path) -> None:
        """A file of the list."""
        raise NotImplementedError

    def _check_folder(self, path: Path) -> None:
        """Refuse a typed folder that is not there."""

    def _action(self) -> tuple[str, str]:
        """The label and the identifier of the button."""
        raise NotImplementedError

    def _note(self) -> tuple[str, bool]:
        """The line at the foot, and whether it warns."""
        raise NotImplementedError

    def _when_empty(self) -> str:
        raise NotImplementedError

    @property
    def rows(self) -> list[Row]:
        return self._rows

    @property
    def lit(self) -> int | None:
        return self._lit

    # Going about.

    def go(self, folder: Path) -> None:
        self.folder = self._place = absolute(folder)
        self._read(partial(contents, self.folder, self._wanted))

    def _go_up(self) -> None:
        self.go(self.folder.parent)

    def _read(self, find: Callable[[], Sequence[Row]]) -> None:
        if self._reading:
            self._reading.cancel()
        self._rows, self._failure, self._lit, self._scroll.offset = [], "", None, 0
        self._reading = Job(find, wakes=True)
        self._collect(_PATIENCE)
        self._focus()

    def _collect(self, patience: float = 0) -> None:
        if self._reading and self._reading.wait(patience):
            job, self._reading = self._reading, None
            try:
                self._rows = list(job.outcome())
            except SimlabError as error:
                self._failure = sentence(error)

    def close(self) -> None:
        super().close()
        if self._reading:
            self._reading.cancel()
            self._reading = None

    def _focus(self) -> None:
        if self._gui:
            self._gui.editor = Editor("file name", self.name, self._rename, self._enter)
            self._gui.editor.is_new = bool(self._gui.held)  # that key may yet send its letter

    def _rename(self, text: str) -> None:
        if text != self.name:
            self.name, self._lit = text, None

    def _catch_up(self) -> None:
        """With the folder that was being read, and with what is being typed."""
        self._collect()
        if self._gui and (editor := self._gui.editor) and editor.name == "file name":
            self._rename(editor.text)

    def _type_folder(self, text: str) -> None:
        path = typed_path(text, self.folder)
        if isfile(path):
            self.go(path.parent)
            self._pick(path)
        else:
            self._check_folder(path)
            self.go(path)

    def _run(self, row: Row) -> None:
        if isinstance(row, Binding):
            self.close()
            row.run()
        elif isinstance(row, Item):
            (self.go if row.is_folder else self._pick)(row.path)

    def _enter(self) -> None:
        try:
            if self._lit is None:
                self.accept()
            else:
                self._run(self.rows[self._lit])
        except SimlabError:
            if not self.closed:
                self._focus()
            raise

    def _click(self, gui: Gui, run: Callable[[], None]) -> None:
        """The second click of a double one would take whatever the first brought under it."""
        (place, then), now = self._clicked, time.monotonic()
        if place != gui.pointer or now - then > _DOUBLE_CLICK:
            run()
            self._clicked = gui.pointer, time.monotonic()
        else:
            self._focus()

    def press_key(self, names: Sequence[str]) -> None:
        self._catch_up()
        if "ctrl+up" in names:
            self._go_up()
        elif "enter" in names:
            self._enter()
        elif step := _STEPS.get(names[-1]):
            options = [i for i, it in enumerate(self.rows) if not isinstance(it, str)]
            if options:
                here = options.index(self.lit) if self.lit in options else -1
                self._lit = options[min(max(here + step, 0), len(options) - 1)]
                top, offset = self._lit * ROW, self._scroll.offset
                self._scroll.move(min(max(offset, top + ROW - self._height), top - ROW) - offset)
        elif self._gui:  # whatever else is typed is meant for the name
            self._gui.editor = Editor("file name", self.name, self._rename, self._enter)
            self._gui.editor.press(names[-1])

    # Drawing.

    def draw(self, gui: Gui) -> None:
        if not self._gui:
            self._gui = gui
            self._focus()
        self._catch_up()
        canvas, room = gui.canvas, self.draw_dialog(gui, self._title, *self.size)
        self._draw_folder(gui, Rect(room.topleft, (room.width, 28)))
        self._draw_body(gui, Rect(room.left, room.top + 36, room.width, room.height - 94))
        row, (label, identifier) = Rect(room.left, room.bottom - 50, room.width, 28), self._action()
        left = row.left + canvas.text(tr("Name"), row.midleft) + 12
        place = Rect(left, row.top, row.right - 118 - left, row.height)
        name = verbatim(self.name)
        field(gui, place, "file name", name, self._rename, enter=self._enter, align="left")
        place = Rect(row.right - 110, row.top, 110, row.height)
        button(gui, place, label, partial(self._click, gui, self._enter), identifier, on=True)
        note, warns = self._note()
        colour, size = (canvas.theme.rgb("red"), 13) if warns else (canvas.theme.muted, SMALL)
        canvas.text(note, (room.left, room.bottom - 6), colour, size, room=room.width)

    def _draw_folder(self, gui: Gui, row: Rect) -> None:
        tip = tr("Up one folder ({key})", key=shown_key("ctrl+up"))
        button(gui, Rect(row.topleft, (32, row.height)), "↑", self._go_up, "folder up", tip)
        place, whole = (
            Rect(row.left + 38, row.top, row.width - 38, row.height),
            shown_path(self.folder),
        )
        text, tip = _end_of(gui, whole, place.width - 14), tr("Type or paste a path")
        field(gui, place, "folder", text, self._type_folder, tip, lambda: whole, align="left")

    def _shortcuts(self) -> list[Binding]:
        return [
            Binding(f"place {number}", "", name, partial(self.go, path), path == self._place)
            for number, (path, name) in enumerate(self._places.items(), 1)
        ]

    def _draw_body(self, gui: Gui, rect: Rect) -> None:
        canvas, theme = gui.canvas, gui.canvas.theme
        with self._places_scroll.area(
            gui, Rect(rect.topleft, (_PLACES_WIDTH, rect.height))
        ) as side:
            for place in self._shortcuts():
                row = side.take(ROW)
                if gui.add(Region(row, place.name, on_click(place.run))) or place.state:
                    canvas.box(row, theme.control if place.state else theme.hover)
                canvas.text(place.label, (row.left + 8, row.centery), room=row.width - 16)
        box = Rect(rect.left + _PLACES_WIDTH + 8, rect.top, 0, rect.height)
        box.width = rect.right - box.left
        canvas.box(box, theme.stage, 6, theme.edge)
        inside, rows, lit = box.inflate(-4, -8), self.rows, self.lit
        self._height = inside.height
        with self._scroll.area(gui, inside, 4) as column:
            whole, first = column.take(ROW * len(rows)), int(self._scroll.offset // ROW)
            for index, it in enumerate(rows[first : first + int(inside.height // ROW) + 2], first):
                top = inside.top + (index * ROW - self._scroll.offset)
                self._draw_row(gui, Rect(whole.left, top, whole.width - 6, ROW), it, index == lit)
        if not rows:
            text = tr("Reading the folder…") if self._reading else self._when_empty()
            at, colour = (
                (box.left + 14, box.top + 12),
                theme.rgb("red") if self._failure else theme.muted,
            )
            with canvas.clipped(box):
                canvas.paragraph(self._failure or text, at, box.width - 28, colour)

    def _draw_row(self, gui: Gui, rect: Rect, row: Row, lit: bool) -> None:
        canvas, theme, (left, y) = gui.canvas, gui.canvas.theme, rect.midleft
        run = partial(self._click, gui, partial(self._run, row))
        if isinstance(row, str):
            canvas.text(row, (left + 8, y + 2), theme.muted, SMALL, bold=True, room=rect.width - 12)
            return
        if isinstance(row, Binding):
            binding_row(gui, rect, Binding(row.name, "", row.label, run, about=row.about), lit)
            return
        is_here = row.path.parent == self._place
        name = f"folder {row.path.name}" if row.is_folder else f"file {row.path.name}"
        name = f"do {name}" if is_here else f"recent {row.path}"
        if gui.add(Region(rect, name, on_click(run))) or lit:
            canvas.box(rect, theme.hover)
        if row.is_folder:
            canvas.box(Rect(left + 8, y - 7, 8, 6), theme.accent, 2)
            canvas.box(Rect(left + 8, y - 5, 16, 12), theme.accent, 2)
        else:
            canvas.box(Rect(left + 10, y - 7, 11, 14), theme.stage, 2, theme.muted)
        about = _date(row) if is_here else _end_of(gui, shown_path(row.path.parent), rect.width / 2)
        taken = canvas.text(about, (rect.right - 8, y), theme.muted, SMALL, "right")
        canvas.text(label_of_row(row), (left + 32, y), room=rect.width - 52 - taken)


def label_of_row(row: Item | Binding) -> str:
    if isinstance(row, Binding):
        return translated(row.label)
    return verbatim(unicodedata.normalize("NFC", row.path.name))  # a Mac keeps accents apart


def _date(item: Item) -> str:
    with suppress(OSError, OverflowError, ValueError):
        if not item.is_folder:
            return time.strftime("%Y-%m-%d %H:%M", time.localtime(item.modified))
    return ""


def _end_of(gui: Gui, path: str, room: float) -> str:
    """As much as fits of a path's end, which tells more than its beginning."""
    shown = path[-200:]
    while len(shown) > 6 and gui.canvas.width_of(shown) > room:
        shown = "…" + shown[5:]
    return verbatim(shown)
