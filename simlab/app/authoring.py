"""The part of the save dialog in which a teacher writes an exercise."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from pygame import FRect as Rect

from simlab.core.mechanics.system import System
from simlab.core.values.errors import located
from simlab.core.values.messages import tr, verbatim
from simlab.core.values.numbers import format_quantity, shown_unit
from simlab.core.values.parameters import Numeric
from simlab.files.exercises import (
    Tolerance,
    can_be_asked,
    read_range,
    read_tolerance,
    read_words,
)
from simlab.files.setups import Setup
from simlab.ui import widgets
from simlab.ui.canvas import SMALL
from simlab.ui.editor import as_pasted
from simlab.ui.gui import Gui, Region
from simlab.ui.prose import TextArea
from simlab.ui.widgets import Column, Scroll, check_box, on_click

_RESTRICTIONS = {"lock": tr("Lock"), "hide": tr("Hide")}


@dataclass
class Draft:
    """What the teacher has written. It outlasts the dialog, so a stray click loses nothing."""

    title: str
    instructions: str
    marked: dict[str, set[str]]
    tolerances: dict[str, Tolerance] = field(default_factory=dict)
    ends: dict[tuple[str, int], float] = field(default_factory=dict)  # 0 is the least, 1 the most
    students: str = ""
    is_open: bool = False

    @classmethod
    def of(cls, setup: Setup) -> "Draft":
        marked = {"lock": set(setup.locked), "hide": set(setup.hidden)}
        return cls(setup.exercise.title, setup.exercise.instructions, marked)

    def ranged(self) -> list[str]:
        return sorted({name for name, _ in self.ends} & self.marked["hide"])

    def applied(self, setup: Setup, system: System) -> Setup:
        """Not yet `restricted`, which may be slow. `system` has the values that will be fixed."""
        locked, hidden = (
            tuple(it for it in system.schema if it in marked) for marked in self.marked.values()
        )
        asked, old = [it for it in hidden if can_be_asked(system, it)], setup.exercise
        ranges = {it: self._range(system, it) for it in asked if it in self.ranged()}
        tolerances = {it: self.tolerances[it] for it in asked if it in self.tolerances}
        exercise = replace(
            old,
            title=self.title,
            instructions=read_words("instructions", self.instructions),
            tolerances={**old.tolerances, **tolerances},
            ranges={**old.ranges, **ranges},
        )
        if ranges:  # it is for a class now, and no longer one student's work
            exercise = replace(exercise, student="", answers={})
        if exercise and not setup.experiment.commands:  # no reason to pause where the teacher did
            setup = replace(setup, until=None)
        return replace(setup, locked=locked, hidden=hidden, exercise=exercise)

    def _range(self, system: System, name: str) -> tuple[float, float]:
        ends = [self.ends[name, it] for it in (0, 1) if (name, it) in self.ends]
        if len(ends) < 2:
            cause = tr("its range has one end. Give both, or neither.")
            raise located(cause, system.schema[name].label, None)
        return read_range(system, name, ends)


class ExerciseForm:
    def __init__(self, draft: Draft, gui: Gui) -> None:
        self._draft, self._gui = draft, gui
        self._scroll = Scroll("restrictions")
        self._instructions, self._students = TextArea("text", gui), TextArea("class", gui)

    def draw_words(self, rect: Rect, has_class: bool) -> None:
        gui, draft, column = self._gui, self._draft, Column(rect.left, rect.top, rect.width)

        def label(text: str) -> None:
            at, muted = column.take(22).midleft, gui.canvas.theme.muted
            gui.canvas.text(text, at, muted, 12, room=rect.width)

        def retitle(text: str) -> None:
            draft.title = read_words("title", as_pasted(text))

        label(tr("Title"))
        widgets.field(
            gui, column.take(26, 4), "title", verbatim(draft.title), retitle, align="left"
        )
        label(tr("Instructions"))
        names = min(100, (rect.bottom - column.top) / 2) if has_class else 0
        box = column.take(max(rect.bottom - column.top - names, 26))
        empty = tr("What the student is to do. It is shown beside the stage.")
        commit = partial(setattr, draft, "instructions")
        self._instructions.draw(box, draft.instructions, commit, empty)
        if has_class:
            label(tr("Your class, a name to a line"))
            empty = tr("Optional. Their values go to a CSV, for you alone.")
            commit = partial(setattr, draft, "students")
            self._students.draw(column.take(max(names - 22, 26)), draft.students, commit, empty)

    def draw_parameters(self, rect: Rect, system: System, names: Iterable[str]) -> None:
        gui, draft = self._gui, self._draft
        with self._scroll.area(gui, rect, 14) as column:
            for name in names:
                row, parameter = column.take(22), system.schema[name]
                gui.canvas.text(parameter.label, row.midleft, room=row.width - 148)
                for index, (kind, marked) in enumerate(draft.marked.items()):
                    box = Rect(row.right - 142 + 72 * index, row.top, 70, row.height)
                    toggle = partial(marked.symmetric_difference_update, {name})
                    gui.add(Region(box, f"{kind} {name}", on_click(toggle)))
                    check_box(gui, (box.left + 8, box.centery), name in marked)
                    at, muted = (box.left + 22, box.centery), gui.canvas.theme.muted
                    gui.canvas.text(_RESTRICTIONS[kind], at, muted, room=box.width - 22)
                is_asked = name in draft.marked["hide"] and can_be_asked(system, name)
                if is_asked and isinstance(parameter, Numeric):
                    self._draw_question(column, parameter)

    def _draw_question(self, column: Column, parameter: Numeric[Any]) -> None:
        gui, draft, name = self._gui, self._draft, parameter.name
        degrees = shown_unit(parameter.unit)[0] != parameter.unit
        width = min(92, column.width / 4)

        def row(label: str) -> Rect:
            rect, muted = column.take(22, 3), gui.canvas.theme.muted
            at, room = (rect.left + 12, rect.centery), rect.width - 2 * width - 22
            gui.canvas.text(label, at, muted, SMALL, room=room)
            return Rect(rect.right - 2 * width - 4, rect.top, width, rect.height)

        def set_tolerance(text: str) -> None:
            if text.strip():
                draft.tolerances[name] = read_tolerance(parameter, text, degrees)
            else:
                draft.tolerances.pop(name, None)

        def set_end(end: int, text: str) -> None:
            if text.strip():
                draft.ends[name, end] = parameter.read_one(text, degrees)
            else:
                draft.ends.pop((name, end), None)

        box, text = row(tr("Ask for it, within")), ""
        if it := draft.tolerances.get(name):
            text = format_quantity(it.size, "%" if it.relative else parameter.unit)
        tip = tr("Such as 2 %, or a value. If it is empty, no answer is asked for.")
        widgets.field(gui, box, f"tolerance {name}", text, set_tolerance, tip)
        box = row(tr("By name, from … to"))
        tip = tr("Each student's name gets its own value in this range. Empty: all get the same.")
        for end, key in enumerate(("least", "most")):
            value = draft.ends.get((name, end))
            text = "" if value is None else format_quantity(value, parameter.unit, 6)
            place = box.move((width + 4) * end, 0)
            widgets.field(gui, place, f"{key} {name}", text, partial(set_end, end), tip)
