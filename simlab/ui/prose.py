"""A user's own text of several lines, shown just as it was written: to read, or to write."""

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import lru_cache

from pygame import FRect as Rect

from simlab.core.values.messages import verbatim
from simlab.ui import fonts
from simlab.ui.canvas import BODY, Canvas, Point
from simlab.ui.editor import Editor, as_pasted
from simlab.ui.gui import Gui, Region
from simlab.ui.widgets import Column, Scroll

PITCH = BODY + 5

_Span = tuple[int, int]


@lru_cache(maxsize=16)
def _wrapped(text: str, pixels: int, room: int) -> tuple[_Span, ...]:
    spans, start = [], 0
    for paragraph in text.split("\n"):
        spans += [(start + a, start + b) for a, b in _wrapped_paragraph(paragraph, pixels, room)]
        start += len(paragraph) + 1
    return tuple(spans)


@lru_cache(maxsize=512)
def _wrapped_paragraph(text: str, pixels: int, room: int) -> tuple[_Span, ...]:
    def fits(start: int, end: int) -> bool:
        return fonts.measure(text[start:end].rstrip(), pixels, False) <= room

    starts = [0]
    for word in re.finditer(r"[^ ]+ *", text):
        if fits(starts[-1], word.end()):
            continue
        if word.start() > starts[-1]:
            starts.append(word.start())
        for end in range(word.start() + 2, word.end() + 1):  # a word longer than a line is cut
            if not fits(starts[-1], end):
                starts.append(end - 1)
    return tuple(zip(starts, [*starts[1:], len(text)], strict=True))


def _lines(canvas: Canvas, text: str, room: float) -> tuple[_Span, ...]:
    """Where each begins and ends."""
    return _wrapped(text, round(BODY * canvas.scale), max(int(room * canvas.scale), 30))


def draw_prose(canvas: Canvas, column: Column, text: str) -> None:
    for start, end in _lines(canvas, text, column.width):
        if (row := column.take(PITCH)).colliderect(canvas.clip):
            canvas.text(verbatim(text[start:end]), row.midleft)


class _ProseEditor(Editor):
    """Every change is taken at once, so that Esc loses nothing."""

    def __init__(self, area: "TextArea", text: str, commit: Callable[[str], None]) -> None:
        super().__init__(area.name, text, commit)
        self._area, self.selected, self.takes_enter = area, False, True

    def press(self, name: str) -> None:
        line, x = self._area.place_of(self.text, self.cursor)
        places = {"up": (line - 1, x), "down": (line + 1, x), "home": (line, 0), "end": (line, 1e9)}
        if name in places:
            self.move_to(self._area.index_at(self.text, *places[name]))
        elif name == "enter":
            self.insert("\n")
        else:
            super().press(name)
        self._area.reveal(self.text, self.cursor)

    def _replace(self, start: int, end: int, new: str) -> None:
        super()._replace(start, end, as_pasted(new))
        self.commit(self.text)
        self._area.reveal(self.text, self.cursor)


class TextArea:
    """A field of several lines, in which Enter begins a new one."""

    def __init__(self, name: str, gui: Gui) -> None:
        self.name, self._gui = name, gui
        self._scroll = Scroll(f"{name} scroll")
        self._inside = Rect(0, 0, 100, 100)

    def _lines(self, text: str) -> tuple[_Span, ...]:
        return _lines(self._gui.canvas, text, self._inside.width)

    def _width_of(self, text: str) -> float:
        return self._gui.canvas.width_of(verbatim(text))

    def place_of(self, text: str, index: int) -> tuple[int, float]:
        """Its line, and how far along that it is."""
        lines = self._lines(text)
        line = bisect_right(lines, index, key=lambda it: it[0]) - 1
        return line, self._width_of(text[lines[line][0] : index])

    def index_at(self, text: str, line: int, x: float) -> int:
        lines, width_of = self._lines(text), self._width_of
        start, end = lines[min(max(line, 0), len(lines) - 1)]
        wraps = text[end : end + 1] not in ("", "\n")  # its end is then the start of the next
        return min(range(start, end + 1 - wraps), key=lambda it: abs(width_of(text[start:it]) - x))

    def reveal(self, text: str, index: int) -> None:
        top, scroll = self.place_of(text, index)[0] * PITCH, self._scroll
        scroll.offset = max(min(scroll.offset, top), top + PITCH - self._inside.height)

    def draw(self, rect: Rect, text: str, commit: Callable[[str], None], empty: str) -> None:
        """`empty` is shown while there is no text."""
        gui, canvas, theme = self._gui, self._gui.canvas, self._gui.canvas.theme
        editor = gui.editor if gui.editor and gui.editor.name == self.name else None
        inside = self._inside = rect.inflate(-20, -8)

        def edit() -> Editor:
            return _ProseEditor(self, text, commit)

        def press(point: Point, button: int) -> None:
            gui.editor = editor or edit()
            line = int((point[1] - inside.top + self._scroll.offset) // PITCH)
            gui.editor.move_to(self.index_at(gui.editor.text, line, point[0] - inside.left))

        fill, edge = (theme.stage, theme.accent) if editor else (theme.control, None)
        canvas.box(rect, fill, 5, edge)
        with self._scroll.area(gui, rect.inflate(0, -8), 10) as column:
            gui.add(Region(rect, self.name, press, edit=edit))
            top = column.top
            if editor and editor.selected:
                canvas.fill(inside, theme.faded(theme.accent, 0.35))
            elif not (editor or text):
                canvas.paragraph(empty, inside.topleft, inside.width, theme.muted)
            draw_prose(canvas, column, text)
            if editor:
                line, x = self.place_of(text, editor.cursor)
                canvas.fill(Rect(inside.left + x, top + line * PITCH + 1, 1, PITCH - 2), theme.text)
