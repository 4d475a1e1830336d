"""One parameter of a form: a label with a field and a slider, or the grid of a matrix."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from pygame import FRect as Rect

from simlab.core.values.messages import Message, joined, tr, tr_count, translated, verbatim, worded
from simlab.core.values.numbers import format_number, shown_unit, with_unit
from simlab.core.values.parameters import (
    Count,
    Matrix,
    Numbers,
    Numeric,
    Parameter,
)
from simlab.core.values.reports import heading
from simlab.ui.camera import round_step
from simlab.ui.canvas import BODY, SMALL, Point
from simlab.ui.editor import as_pasted
from simlab.ui.gui import Gesture, Gui, Region
from simlab.ui.widgets import Column, button, field, slider

_FIELD_WIDTH = 112
_MOST_ROWS, _SHORT_LIST = 12, 4


def locked_label(label: str) -> str:
    return tr("{label} (locked)", label=label)


def draw_label(
    gui: Gui,
    rect: Rect,
    parameter: Parameter[Any],
    label: str,
    locked: bool,
    width: float,
    suffix: str = "",
) -> Rect:
    """Returns the room that is left for the value. A click on the label is a click on that."""
    name = parameter.name + suffix

    def press(point: Point, button: int) -> Gesture | None:
        value = next(
            (it for it in gui.regions[::-1] if it.name == name and it.press is not press), None
        )
        return value.press(point, button) if value and value.press else None

    room = Rect(rect.topleft, (rect.width - width - 4, rect.height))
    gui.add(Region(room, name, press, tip=parameter.help))
    label = locked_label(label) if locked else label
    gui.canvas.text(label, (rect.left, rect.centery), room=room.width)
    return Rect(rect.right - width, rect.top, width, rect.height)


def _in_degrees(parameter: Numeric[Any]) -> bool:
    return shown_unit(parameter.unit)[1] != 1


def _text(parameter: Numeric[Any], numbers: Sequence[float], digits: int, gap: str = ", ") -> str:
    factor = shown_unit(parameter.unit)[1]
    return gap.join(format_number(it * factor, digits) for it in numbers)


@dataclass(frozen=True)
class Row:
    """A label, a field and a slider: for a number, one entry of a list, or all of them at once."""

    parameter: Numeric[Any]
    value: Any
    index: int | None
    label: str
    suffix: str = ""

    @property
    def numbers(self) -> Sequence[float]:
        if not isinstance(self.value, tuple):
            return [self.value]
        if self.index is not None:
            return [self.value[self.index]]
        return self.parameter.compact(self.value)

    def whole(self, number: float) -> Any:
        if self.index is None:
            return number
        return (*self.value[: self.index], number, *self.value[self.index + 1 :])

    def draw(self, gui: Gui, column: Column, change: Any, settle: Callable[[], None]) -> None:
        parameter, numbers, name = self.parameter, self.numbers, self.parameter.name + self.suffix
        slides = not isinstance(parameter, Numbers) or bool(parameter.per or parameter.parts)
        is_long = not slides and len(numbers) > _SHORT_LIST  # it has the line below its label
        rect, track = column.take(22), column.take(16 if slides else 22 if is_long else 2, 4)
        if not rect.union(track).colliderect(gui.canvas.clip):
            return

        def commit(text: str) -> None:
            read = parameter.read if self.index is None else parameter.read_one
            change(self.whole(read(as_pasted(text), _in_degrees(parameter))))

        def slide(fraction: float) -> None:
            change(self.whole(_slid_to(parameter, fraction)), True)

        landmark = [worded(key) for key, it in parameter.landmarks.items() if [it] == list(numbers)]
        label = joined([self.label, *landmark], " · ") if landmark else self.label
        counts = isinstance(parameter, Count) and change
        text = with_unit(_text(parameter, numbers[:12], 4), shown_unit(parameter.unit)[0])
        spare = rect.width - gui.canvas.width_of(label) - 12  # a list may take this much
        width = max(min(gui.canvas.width_of(text) + 12, spare), _FIELD_WIDTH)
        box = draw_label(gui, rect, parameter, label, change is None, width, self.suffix)
        if is_long:
            box = track
        if counts:
            for left, sign, step in ((box.left, "−", -1), (box.right - 24, "+", 1)):
                count = min(max(self.value + step, parameter.limits[0]), parameter.limits[1])
                place = Rect(left, box.top, 24, box.height)
                button(gui, place, sign, partial(change, count), f"{name} {sign}")
            box = box.inflate(-54, 0)
        size = BODY if gui.canvas.width_of(text) <= box.width - 10 else SMALL
        exact = partial(_text, parameter, numbers, 12)
        field(gui, box, name, text, change and commit, exact=exact, size=size)
        if slides:
            notches = [parameter.fraction_of(it) for it in parameter.landmarks.values()]
            fraction = parameter.fraction_of(sum(numbers) / max(len(numbers), 1))
            slider(gui, track, f"{name} slider", fraction, change and slide, settle, notches)


def _slid_to(parameter: Numeric[Any], fraction: float) -> float:
    """The slider's value, drawn to a landmark nearby and otherwise to a round number."""
    for landmark in parameter.landmarks.values():
        if abs(parameter.fraction_of(landmark) - fraction) < 0.012:
            return landmark
    value, factor = parameter.at_fraction(fraction), shown_unit(parameter.unit)[1]
    if isinstance(parameter, Count):
        return round(value)
    low, high = parameter.span or parameter.limits
    if high > low and 0 < fraction < 1:
        step = round_step((value / 100 if parameter.log else (high - low) / 400) * factor)
        shown = float(f"{round(value * factor / step) * step:.12g}")
        value = math.radians(shown) if factor != 1 else shown
    return min(max(value, low), high)


def draw_matrix(gui: Gui, column: Column, parameter: Matrix, rows: Any, change: Any) -> None:
    """A field for the whole, to type or paste into, above a field for each cell."""
    degrees, unit = _in_degrees(parameter), shown_unit(parameter.unit)[0]
    shown = [parameter.cells(row) for row in rows]
    words = {translated(worded(it)).lower(): it for it in parameter.landmarks}

    def cell_text(cell: float | str, digits: int) -> str:
        return verbatim(cell) if isinstance(cell, str) else _text(parameter, [cell], digits)

    def whole_text(digits: int) -> str:
        lines = (parameter.cells(row)[: len(row)] for row in rows)
        text = f"[{'; '.join(' '.join(cell_text(it, digits) for it in row) for row in lines)}]"
        has_formulas = any(isinstance(it, str) for row in rows for it in row)
        return verbatim(text) if has_formulas else text  # a formula takes no decimal comma

    def edited_text() -> str:
        """A single cell keeps its point: [0,5] would be read back as two numbers."""
        is_single = [len(row) for row in rows] == [1]
        return verbatim(whole_text(12)) if is_single else whole_text(12)

    def commit_whole(text: str) -> None:
        change(parameter.read(as_pasted(text), degrees))

    def commit_cell(i: int, j: int, text: str) -> None:
        if any(it in as_pasted(text) for it in ";[\n"):
            commit_whole(text)
            return
        cells, text = [list(row) for row in shown], as_pasted(text).strip()
        if isinstance(cells[i][j], str):
            cells[i][j] = words.get(text.lower(), text)
        else:  # the parameter knows the unit of each column
            cells[i][j] = parameter.read_one(text, True) if degrees else text
        change(cells)

    label = heading(parameter.label, unit)
    box = draw_label(gui, column.take(22, 4), parameter, label, change is None, _FIELD_WIDTH + 20)
    tip = tr("Type or paste all of it, as [0 1; -1 0] or [[0, 1], [-1, 0]]")
    commit = change and commit_whole
    field(gui, box, parameter.name, whole_text(3), commit, tip, edited_text, SMALL)
    grows = bool(parameter.new_row and change)
    margin = 18 if parameter.new_row else 0  # for each row's number, and its button
    count = len(shown[0]) if shown else 0
    width = min((column.width - 2 * margin) / max(count, 1), 90)
    lefts = [column.left + column.width - margin - (count - j) * width for j in range(count)]
    muted = gui.canvas.theme.muted
    if parameter.columns and rows:
        line = column.take(16)
        for left, name in zip(lefts, parameter.columns, strict=True):
            at = (left + width - 5, line.centery)
            title = name if isinstance(name, Message) else worded(name)
            gui.canvas.text(title, at, muted, SMALL, "right", room=width - 6)
    for i, row in enumerate(shown[:_MOST_ROWS]):
        if not (line := column.take(20, 2)).colliderect(gui.canvas.clip):
            continue
        for j, cell in enumerate(row):
            is_word = isinstance(cell, str)
            field(
                gui,
                Rect(lefts[j] + 2, line.top, width - 2, 20),
                f"{parameter.name} {i + 1},{j + 1}",
                worded(str(cell)) if is_word else cell_text(cell, 4 if width > 52 else 2),
                change and partial(commit_cell, i, j),
                joined(map(worded, parameter.landmarks), ", ") if is_word else "",
                partial(cell_text, cell, 12),
                SMALL if width > 40 else 9,
            )
        if margin:
            gui.canvas.text(str(i + 1), line.midleft, muted, SMALL)
        if grows:
            place, remove = Rect(line.right - 16, line.top, 16, 20), rows[:i] + rows[i + 1 :]
            name = f"{parameter.name} remove {i + 1}"
            button(gui, place, "×", partial(change, remove), name, tr("Remove this row"), flat=True)
    if len(rows) > _MOST_ROWS:
        more = tr_count("and {count} more row", "and {count} more rows", len(rows) - _MOST_ROWS)
        gui.canvas.text(more, column.take(16).midright, gui.canvas.theme.muted, SMALL, "right")
    elif grows and len(rows) < _MOST_ROWS:
        add = partial(change, (*rows, parameter.new_row))
        place = column.take(20, 2).inflate(-2 * margin - 2, 0).move(1, 0)
        button(gui, place, tr("+ Add a row"), add, f"{parameter.name} add", size=SMALL)
    column.take(6)
