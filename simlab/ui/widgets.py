"""Buttons, sliders, fields and scrolling. Each draws itself and declares its region."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from pygame import FRect as Rect

from simlab.core.values.messages import translated, verbatim
from simlab.ui.canvas import BODY, SMALL, Align, Point
from simlab.ui.editor import Editor
from simlab.ui.gui import LEFT, Gesture, Gui, Region
from simlab.ui.keys import Binding

ROW = 26  # the height of a line of controls


def on_click(run: Callable[[], object]) -> Callable[[Point, int], None]:
    def press(point: Point, button: int) -> None:
        if button == LEFT:
            run()

    return press


def button(
    gui: Gui,
    rect: Rect,
    label: str,
    run: Callable[[], object],
    name: str,
    tip: str = "",
    on: bool = False,
    flat: bool = False,
    size: float = BODY,
) -> None:
    canvas, theme = gui.canvas, gui.canvas.theme
    hot = gui.add(Region(rect, name, on_click(run), tip=tip))
    if on or hot or not flat:
        canvas.box(rect, theme.accent if on else theme.hover if hot else theme.control)
    colour = theme.on_accent if on else theme.text
    canvas.text(label, rect.center, colour, size, "center", room=rect.width - 4)


def binding_row(gui: Gui, rect: Rect, binding: Binding, lit: bool = False, keys: str = "") -> None:
    """A binding as something to click: its label, its key and, for a switch, its state."""
    canvas, theme = gui.canvas, gui.canvas.theme

    def hold(point: Point, button: int) -> Gesture:
        binding.run(True)
        return Gesture(end=lambda: binding.run(False))

    press = hold if binding.held else on_click(binding.run)
    if gui.add(Region(rect, f"do {binding.name}", press)) or lit:
        canvas.box(rect, theme.hover)
    if binding.state is not None:
        check_box(gui, (rect.left + 14, rect.centery), binding.state)
    left = rect.left + (8 if binding.state is None else 28)
    shown = canvas.text(
        keys or binding.shown, (rect.right - 8, rect.centery), theme.muted, SMALL, "right"
    )
    right = rect.right - shown - 14
    left += max(canvas.text(binding.label, (left, rect.centery), room=right - left) + 12, 190)
    if right - left > 100:
        canvas.text(binding.about, (left, rect.centery), theme.muted, 12, room=right - left)


def check_box(gui: Gui, centre: Point, on: bool) -> None:
    canvas, theme, (x, y) = gui.canvas, gui.canvas.theme, centre
    box = Rect(x - 7, y - 7, 14, 14)
    canvas.box(box, theme.accent if on else theme.control, 4, None if on else theme.muted)
    if on:
        canvas.line([(x - 3.5, y), (x - 1, y + 3), (x + 3.5, y - 3)], theme.on_accent, 1.8)


def slider(
    gui: Gui,
    rect: Rect,
    name: str,
    fraction: float,
    slide: Callable[[float], None] | None,
    done: Callable[[], None] = lambda: None,
    notches: Sequence[float] = (),
) -> None:
    """`slide` gets the fraction of the travel; without it, the slider is locked."""
    canvas, theme = gui.canvas, gui.canvas.theme
    track = Rect(rect.left + 6, rect.centery - 2, rect.width - 12, 4)

    def move(point: Point) -> None:
        if slide:
            slide(min(max((point[0] - track.left) / track.width, 0), 1))

    def press(point: Point, button: int) -> Gesture | None:
        if button != LEFT:
            return None
        move(point)
        return Gesture(move, done)

    hot = gui.add(Region(rect, name, press)) and slide is not None
    colour = theme.accent if slide else theme.muted
    canvas.fill(track, theme.control)
    canvas.fill(Rect(track.topleft, (track.width * fraction, track.height)), colour)
    for notch in notches:
        canvas.fill(Rect(track.left + track.width * notch, track.top - 3, 1, 10), theme.muted)
    canvas.disc((track.left + track.width * fraction, track.centery), 7 if hot else 5.5, colour)


def field(
    gui: Gui,
    rect: Rect,
    name: str,
    text: str,
    commit: Callable[[str], None] | None,
    tip: str = "",
    exact: Callable[[], str] | None = None,
    size: float = BODY,
    enter: Callable[[], None] | None = None,
    align: Align = "right",
) -> None:
    """A typed value. `commit` may raise `SimlabError`. `exact` gives the text to start editing."""
    canvas, theme = gui.canvas, gui.canvas.theme
    editor = gui.editor if gui.editor and gui.editor.name == name else None

    def edit() -> Editor:
        assert commit
        return Editor(name, translated(exact() if exact else text), commit, enter)

    def focus() -> None:
        if gui.editor and gui.editor.name == name:
            gui.editor.move_to(len(gui.editor.text))
        elif commit:
            gui.editor = edit()

    pad = 5 if rect.width > 44 else 1
    if not tip and canvas.width_of(text, size) > rect.width - 2 * pad:
        tip = text
    hot = gui.add(Region(rect, name, on_click(focus), tip=tip, edit=edit if commit else None))
    if not editor:
        if commit:
            canvas.box(rect, theme.hover if hot else theme.control, 5)
        at = (rect.right - pad if align == "right" else rect.left + pad, rect.centery)
        canvas.text(
            text, at, None if commit else theme.muted, size, align, room=rect.width - 2 * pad
        )
        return
    editor.commit = commit or editor.commit  # the one it opened with knows only older values
    canvas.box(rect, theme.stage, 5, "red" if editor.error else theme.accent)
    before = verbatim(editor.text[max(editor.cursor - 150, 0) : editor.cursor])
    shown = verbatim(before + editor.text[editor.cursor : editor.cursor + 150])
    caret = canvas.width_of(before, size)
    left = rect.left + 6 - max(caret - rect.width + 14, 0)
    with canvas.clipped(rect.inflate(-6, -2)):
        if editor.selected:
            selection = Rect(left, rect.top + 3, canvas.width_of(shown, size), rect.height - 6)
            canvas.fill(selection, theme.faded(theme.accent, 0.35))
        canvas.text(shown, (left, rect.centery), size=size)
        canvas.fill(Rect(left + caret, rect.top + 4, 1, rect.height - 8), theme.text)


def bubble(gui: Gui, text: str, beside: Rect, alarm: bool = False) -> None:
    """A note just below a rectangle, or above it, and always within the window."""
    canvas, theme = gui.canvas, gui.canvas.theme
    lines = canvas.wrap(text, 290, 12)
    width = max((canvas.width_of(it, 12) for it in lines), default=0) + 20
    rect = Rect(beside.centerx - width / 2, beside.bottom + 5, width, len(lines) * 17 + 12)
    if rect.bottom > canvas.rect.bottom:
        rect.bottom = beside.top - 5
    rect.clamp_ip(canvas.rect.inflate(-8, -8))
    canvas.shadow(rect)
    canvas.box(rect, theme.control, 6, "red" if alarm else theme.edge)
    canvas.paragraph(text, (rect.left + 10, rect.top + 6), 290, size=12)


def progress_bar(gui: Gui, rect: Rect, fraction: float) -> None:
    theme = gui.canvas.theme
    gui.canvas.box(rect, theme.control, rect.height / 2)
    done = Rect(rect.topleft, (rect.width * min(max(fraction, 0), 1), rect.height))
    gui.canvas.box(done, theme.accent, rect.height / 2)


class Column:
    """Hands out rectangles one below the other."""

    def __init__(self, left: float, top: float, width: float) -> None:
        self.left, self.top, self.width = left, top, width

    def take(self, height: float, gap: float = 0) -> Rect:
        self.top += height + gap
        return Rect(self.left, self.top - height - gap, self.width, height)


def split_row(row: Rect, *shares: float, gap: float = 4) -> list[Rect]:
    """Places side by side, with these shares of the width."""
    unit, left, places = (row.width + gap) / sum(shares), row.left, []
    for share in shares:
        places.append(Rect(left, row.top, share * unit - gap, row.height))
        left += share * unit
    return places


class Scroll:
    """Content that may be taller than its rectangle."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.offset = 0.0
        self._overflow = 0.0

    def move(self, distance: float) -> None:
        self.offset = min(max(self.offset + distance, 0), self._overflow)

    @contextmanager
    def area(self, gui: Gui, rect: Rect, margin: float = 0) -> Iterator[Column]:
        canvas = gui.canvas
        gui.add(Region(rect, self.name, wheel=lambda point, notches: self.move(-48 * notches)))
        top = rect.top - self.offset
        column = Column(rect.left + margin, top, rect.width - 2 * margin)
        with canvas.clipped(rect):
            yield column
        self._overflow = max(column.top - top - rect.height, 0)
        self.move(0)
        if self._overflow:
            self._draw_bar(gui, rect)

    def _draw_bar(self, gui: Gui, rect: Rect) -> None:
        length = max(rect.height**2 / (rect.height + self._overflow), 24)
        travel = max(rect.height - length, 1)

        def move(point: Point) -> None:
            self.move((point[1] - rect.top - length / 2) / travel * self._overflow - self.offset)

        def press(point: Point, button: int) -> Gesture:
            move(point)
            return Gesture(move)

        lane = Rect(rect.right - 9, rect.top, 9, rect.height)
        hot, theme = gui.add(Region(lane, f"{self.name} bar", press)), gui.canvas.theme
        thumb = Rect(rect.right - 7, rect.top + travel * self.offset / self._overflow, 5, length)
        gui.canvas.box(thumb, theme.faded(theme.muted, 1 if hot else 0.5), 2.5)
