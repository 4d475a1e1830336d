"""Sliders and typed fields for any declared parameters."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from pygame import FRect as Rect

from simlab.core.numbers import format_number, shown_unit, with_unit
from simlab.core.parameters import (
    Choice,
    Configurable,
    Count,
    Flag,
    Listed,
    Matrix,
    Numbers,
    Numeric,
    Parameter,
    Values,
)
from simlab.ui.camera import round_step
from simlab.ui.canvas import SMALL
from simlab.ui.gui import Gui, Region
from simlab.ui.keys import Binding
from simlab.ui.popups import Menu, Popup
from simlab.ui.widgets import ROW, Column, binding_row, button, field, on_click, slider

_FIELD_WIDTH = 112
_MOST_ROWS = 12


@dataclass(frozen=True)
class Subject:
    """What a form edits. `change(values, sliding)` may raise; `settle` ends a slide.

    The slider of a parameter that `is_slow` to change takes effect only when it is let go.
    """

    owner: Configurable
    change: Callable[[Values, bool], None]
    settle: Callable[[], None] = lambda: None
    locked: Collection[str] = ()
    is_slow: Callable[[Parameter[Any]], bool] = lambda parameter: False


class Form:
    """It remembers which groups are open, and which link the per-link rows edit."""

    def __init__(self, show: Callable[[Popup], None]) -> None:
        self._show = show
        self.open_groups: set[str] = set()
        self.link = 0  # counted from 1; 0 is all of them
        self._waiting: dict[str, Any] = {}  # the value under a slow parameter's slider

    @property
    def state(self) -> object:
        """All that its looks depend on, beside its subject."""
        return set(self.open_groups), self.link, dict(self._waiting)

    def draw(
        self, gui: Gui, column: Column, subject: Subject, parameters: Sequence[Parameter[Any]]
    ) -> None:
        for group in dict.fromkeys(["", *(it.group for it in parameters)]):
            if group and not self._draw_group_heading(gui, column.take(ROW, 2), group):
                continue
            members = [it for it in parameters if it.group == group]
            first_list = next((it for it in members if isinstance(it, Listed) and it.per), None)
            for parameter in members:
                if isinstance(parameter, Listed) and parameter is first_list:
                    self._draw_link_chooser(gui, column, subject.owner, parameter)
                self._draw_parameter(gui, column, subject, parameter)

    def _draw_group_heading(self, gui: Gui, rect: Rect, group: str) -> bool:
        is_open = group in self.open_groups
        toggle = partial(self.open_groups.symmetric_difference_update, {group})
        label = f"{'▾' if is_open else '▸'} {group}"
        hot = gui.add(Region(rect, group, on_click(toggle)))
        colour = gui.canvas.theme.accent if hot else None
        gui.canvas.text(label, (rect.left, rect.centery), colour, bold=True, room=rect.width)
        return is_open

    def _draw_link_chooser(
        self, gui: Gui, column: Column, owner: Configurable, parameter: Listed[Any]
    ) -> None:
        count, item = owner.values[parameter.per], parameter.item
        if count == 1 or isinstance(parameter, Matrix):
            return
        rect, link = column.take(22, 6), self.link if self.link <= count else 0

        def choose(number: int) -> None:
            self.link = number % (count + 1)

        def entries() -> list[Binding]:
            names = [f"All {item}s", *(f"{item.capitalize()} {i + 1}" for i in range(count))]
            return [Binding("", name, partial(choose, i)) for i, name in enumerate(names)]

        label = f"Edit {item} {link} ▾" if link else f"Edit all {item}s ▾"
        middle = rect.inflate(-60, 0)
        menu = partial(self._show, Menu(middle.bottomleft, entries))
        button(gui, middle, label, menu, f"which {item} {parameter.group}".strip(), size=12)
        for left, sign, step in ((rect.left, "‹", -1), (rect.right - 26, "›", 1)):
            name = f"{'Next' if step > 0 else 'Previous'} {item} {parameter.group}".strip()
            button(gui, Rect(left, rect.top, 26, 22), sign, partial(choose, link + step), name)

    def _draw_parameter(
        self, gui: Gui, column: Column, subject: Subject, parameter: Parameter[Any]
    ) -> None:
        value = self._waiting.get(parameter.name, subject.owner.values[parameter.name])
        locked, settle = parameter.name in subject.locked, partial(self._settle, subject)
        change = None if locked else partial(self._change, subject, parameter)
        if isinstance(parameter, Flag):
            toggle = partial(change, not value) if change else lambda: None
            label = parameter.label if change else f"{parameter.label} (locked)"
            binding_row(gui, column.take(ROW).inflate(14, 0), Binding("", label, toggle, value))
        elif isinstance(parameter, Choice):
            self._draw_choice(gui, column.take(22, 8), parameter, value, change)
        elif isinstance(parameter, Matrix):
            _draw_matrix(gui, column, parameter, value, change)
        elif isinstance(parameter, Numbers) and parameter.parts:
            for index, part in enumerate(parameter.parts):
                row = _Row(parameter, value, index, f"{parameter.label} {part}", f" {part}")
                row.draw(gui, column, change, settle)
        elif isinstance(parameter, Numeric):
            chosen = (
                isinstance(parameter, Numbers) and parameter.per and 0 < self.link <= len(value)
            )
            label = f"{parameter.label} {self.link}" if chosen else parameter.label
            row = _Row(parameter, value, self.link - 1 if chosen else None, label)
            row.draw(gui, column, change, settle)

    def _draw_choice(
        self, gui: Gui, rect: Rect, parameter: Choice, value: str, change: Any
    ) -> None:
        box = _draw_label(gui, rect, parameter, parameter.label, change is None, 140)
        if change:
            options = [
                Binding("", it, partial(change, it), it == value) for it in parameter.options
            ]
            menu = partial(self._show, Menu(box.bottomleft, lambda: options))
            button(gui, box, f"{value} ▾", menu, parameter.name)
        else:
            field(gui, box, parameter.name, value, None)

    def _change(
        self, subject: Subject, parameter: Parameter[Any], value: Any, sliding: bool = False
    ) -> None:
        values = {parameter.name: value}
        if isinstance(parameter, Listed) and parameter.per:  # a slip must not change their number
            values[parameter.per] = subject.owner.values[parameter.per]
        if sliding and subject.is_slow(parameter):
            self._waiting = values
        else:
            subject.change(values, sliding)

    def _settle(self, subject: Subject) -> None:
        waiting, self._waiting = self._waiting, {}
        if waiting:
            subject.change(waiting, False)
        subject.settle()


def _draw_label(
    gui: Gui, rect: Rect, parameter: Parameter[Any], label: str, locked: bool, width: float
) -> Rect:
    """Returns the room that is left for the value."""
    room = Rect(rect.topleft, (rect.width - width - 4, rect.height))
    gui.add(Region(room, f"{parameter.name} label", tip=parameter.help))
    label += " (locked)" if locked else ""
    gui.canvas.text(label, (rect.left, rect.centery), room=room.width)
    return Rect(rect.right - width, rect.top, width, rect.height)


def _in_degrees(parameter: Numeric[Any]) -> bool:
    return shown_unit(parameter.unit)[1] != 1


def _text(parameter: Numeric[Any], numbers: Sequence[float], digits: int, gap: str = ", ") -> str:
    factor = shown_unit(parameter.unit)[1]
    return gap.join(format_number(it * factor, digits) for it in numbers)


@dataclass(frozen=True)
class _Row:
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
        uniform = getattr(self.parameter, "per", "") and len(set(self.value)) == 1
        return self.value[:1] if uniform else self.value

    def whole(self, number: float) -> Any:
        if self.index is None:
            return number
        return (*self.value[: self.index], number, *self.value[self.index + 1 :])

    def draw(self, gui: Gui, column: Column, change: Any, settle: Callable[[], None]) -> None:
        parameter, numbers, name = self.parameter, self.numbers, self.parameter.name + self.suffix
        slides = not isinstance(parameter, Numbers) or bool(parameter.per or parameter.parts)
        rect, track = column.take(22), column.take(16 if slides else 2, 4)
        if not rect.union(track).colliderect(gui.canvas.clip):
            return

        def commit(text: str) -> None:
            read = parameter.read if self.index is None else parameter.read_one
            change(self.whole(read(text, _in_degrees(parameter))))

        def slide(fraction: float) -> None:
            change(self.whole(_slid_to(parameter, fraction)), True)

        landmark = [f" · {key}" for key, it in parameter.landmarks.items() if [it] == list(numbers)]
        label, counts = self.label + "".join(landmark), isinstance(parameter, Count) and change
        text = with_unit(_text(parameter, numbers[:12], 4), shown_unit(parameter.unit)[0])
        spare = rect.width - gui.canvas.width_of(label) - 12  # a list may take this much
        width = max(min(gui.canvas.width_of(text) + 12, spare), _FIELD_WIDTH)
        box = _draw_label(gui, rect, parameter, label, change is None, width)
        if counts:
            for left, sign, step in ((box.left, "−", -1), (box.right - 24, "+", 1)):
                count = min(max(self.value + step, parameter.limits[0]), parameter.limits[1])
                place = Rect(left, box.top, 24, box.height)
                button(gui, place, sign, partial(change, count), f"{name} {sign}")
            box = box.inflate(-54, 0)
        field(gui, box, name, text, change and commit, exact=partial(_text, parameter, numbers, 12))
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


def _draw_matrix(gui: Gui, column: Column, parameter: Matrix, rows: Any, change: Any) -> None:
    """A field for the whole, to type or paste into, above a field for each cell."""
    degrees, unit = _in_degrees(parameter), shown_unit(parameter.unit)[0]

    def whole_text(digits: int) -> str:
        return f"[{'; '.join(_text(parameter, row, digits, ' ') for row in rows)}]"

    def commit_whole(text: str) -> None:
        change(parameter.read(text, degrees))

    def commit_cell(i: int, j: int, text: str) -> None:
        if ";" in text or "[" in text:
            commit_whole(text)
            return
        cells = [list(row) for row in rows]
        cells[i][j] = parameter.read_one(text, degrees)
        change(cells)

    label = f"{parameter.label} [{unit}]" if unit else parameter.label
    box = _draw_label(gui, column.take(22, 4), parameter, label, change is None, _FIELD_WIDTH + 20)
    tip = "Type or paste all of it, as [0 1; -1 0] or [[0, 1], [-1, 0]]"
    commit = change and commit_whole
    field(gui, box, parameter.name, whole_text(3), commit, tip, partial(whole_text, 12), SMALL)
    width = min(column.width / max(len(rows[0]), 1), 90) if rows else 0
    if parameter.columns and rows:
        line = column.take(16)
        for j, name in enumerate(parameter.columns):
            at = (line.right - (len(rows[0]) - j - 1) * width - 5, line.centery)
            gui.canvas.text(name, at, gui.canvas.theme.muted, SMALL, "right", room=width - 6)
    for i, row in enumerate(rows[:_MOST_ROWS]):
        line = column.take(20, 2)
        for j, cell in enumerate(row if line.colliderect(gui.canvas.clip) else ()):
            place = Rect(line.right - (len(row) - j) * width + 2, line.top, width - 2, 20)
            field(
                gui,
                place,
                f"{parameter.name} {i + 1},{j + 1}",
                _text(parameter, [cell], 4 if width > 56 else 2),
                change and partial(commit_cell, i, j),
                exact=partial(_text, parameter, [cell], 12),
                size=SMALL if width > 40 else 9,
            )
    if len(rows) > _MOST_ROWS:
        at = column.take(16).midright
        gui.canvas.text(
            f"and {len(rows) - _MOST_ROWS} more", at, gui.canvas.theme.muted, SMALL, "right"
        )
    column.take(6)
