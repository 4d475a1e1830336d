"""Sliders and typed fields for any declared parameters."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from pygame import FRect as Rect

from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import joined, sentence, tr, worded
from simlab.core.values.parameters import (
    Choice,
    Configurable,
    Flag,
    Listed,
    Matrix,
    Numbers,
    Numeric,
    Parameter,
    Values,
)
from simlab.ui.gui import Gui, Region
from simlab.ui.keys import Binding
from simlab.ui.popups import Menu, Popup
from simlab.ui.rows import Row, draw_label, draw_matrix, locked_label
from simlab.ui.widgets import ROW, Column, binding_row, button, field, on_click

_INDENT = 12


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
    stand_ins: Values | None = None  # shown for a matrix that is empty


@dataclass(eq=False)
class Listing(Parameter[str]):
    """A parameter as a list of named options, of which one is chosen, or `several` are ticked."""

    options: Mapping[str, str]  # the label of each value
    chosen: Sequence[str]
    pick: Callable[[str], None] | None = None  # in place of simply setting it
    several: bool = False

    @classmethod
    def of(cls, parameter: Parameter[Any], *fields: Any, several: bool = False) -> Self:
        looks = {name: getattr(parameter, name) for name in ("help", "label", "group")}
        listing = cls(parameter.default, *fields, **looks).named(parameter.name)
        listing.several = several
        return listing


@dataclass(frozen=True)
class Section:
    """One closed heading over several groups: those that begin with one of its `members`."""

    name: str
    title: str
    members: Collection[str]


class Form:
    """It remembers which groups are open, and which link the per-link rows edit.

    A group goes by the name of the first parameter that is declared in it.
    """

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
        self,
        gui: Gui,
        column: Column,
        subject: Subject,
        parameters: Sequence[Parameter[Any]],
        section: Section | None = None,
    ) -> None:
        schema = subject.owner.schema
        firsts = {it.group: it.name for it in reversed(schema.values())} | {"": ""}
        groups: dict[str, list[Parameter[Any]]] = {name: [] for name in ("", *schema)}
        for parameter in parameters:
            groups[firsts[parameter.group]].append(parameter)
        groups = {name: members for name, members in groups.items() if members}
        inner = {it: groups.pop(it) for it in list(groups) if section and it in section.members}
        self._draw_groups(gui, column, subject, groups)
        if not (section and inner):
            return
        if self._draw_heading(gui, column.take(ROW, 2), section.name, section.title):
            within = Column(column.left + _INDENT, column.top, column.width - _INDENT)
            self._draw_groups(gui, within, subject, inner)
            column.top = within.top

    def _draw_groups(
        self, gui: Gui, column: Column, subject: Subject, groups: dict[str, list[Parameter[Any]]]
    ) -> None:
        for group, members in groups.items():
            if group and not self._draw_heading(gui, column.take(ROW, 2), group, members[0].group):
                continue
            first_list = next((it for it in members if isinstance(it, Listed) and it.per), None)
            for parameter in members:
                if isinstance(parameter, Listed) and parameter is first_list:
                    self._draw_link_chooser(gui, column, subject.owner, parameter)
                self._draw_parameter(gui, column, subject, parameter)

    def _draw_heading(self, gui: Gui, rect: Rect, group: str, title: str) -> bool:
        is_open = group in self.open_groups
        toggle = partial(self.open_groups.symmetric_difference_update, {group})
        label = joined(["▾" if is_open else "▸", title])
        hot = gui.add(Region(rect, f"group {group}", on_click(toggle)))
        colour = gui.canvas.theme.accent if hot else None
        gui.canvas.text(label, (rect.left, rect.centery), colour, bold=True, room=rect.width)
        return is_open

    def _draw_link_chooser(
        self, gui: Gui, column: Column, owner: Configurable, parameter: Listed[Any]
    ) -> None:
        count, called, name = owner.values[parameter.per], parameter.called, parameter.name
        if count == 1 or isinstance(parameter, Matrix):
            return
        rect, link = column.take(22, 6), self.link if self.link <= count else 0

        def choose(number: int) -> None:
            self.link = number % (count + 1)

        def which(number: int) -> str:
            return called.one(number) if number else called.all

        def entries() -> list[Binding]:
            return [
                Binding(f"item {it}", "", sentence(which(it)), partial(choose, it))
                for it in range(count + 1)
            ]

        label, middle = tr("Edit {which} ▾", which=which(link)), rect.inflate(-60, 0)
        menu = partial(self._show, Menu(middle.bottomleft, entries))
        button(gui, middle, label, menu, f"{name} item", size=12)
        for left, sign, step in ((rect.left, "‹", -1), (rect.right - 26, "›", 1)):
            place = Rect(left, rect.top, 26, 22)
            button(gui, place, sign, partial(choose, link + step), f"{name} item {step:+}")

    def _draw_parameter(
        self, gui: Gui, column: Column, subject: Subject, parameter: Parameter[Any]
    ) -> None:
        value = self._waiting.get(parameter.name, subject.owner.values[parameter.name])
        locked, settle = parameter.name in subject.locked, partial(self._settle, subject)
        change = None if locked else partial(self._change, subject, parameter)
        if isinstance(parameter, Flag):
            toggle = partial(change, not value) if change else lambda: None
            label = parameter.label if change else locked_label(parameter.label)
            switch = Binding(f"set {parameter.name}", "", label, toggle, value)
            binding_row(gui, column.take(ROW).inflate(14, 0), switch)
        elif isinstance(parameter, Choice):
            labels = {it: parameter.spoken(it) for it in parameter.options}
            listing = Listing.of(parameter, labels, [value])
            self._draw_choice(gui, column.take(22, 8), listing, change)
        elif isinstance(parameter, Listing) and parameter.several:
            _draw_ticks(gui, column, parameter, change)
        elif isinstance(parameter, Listing):
            self._draw_choice(gui, column.take(22, 8), parameter, change)
        elif isinstance(parameter, Matrix):
            rows = value or (subject.stand_ins or {}).get(parameter.name, ())
            draw_matrix(gui, column, parameter, rows, change)
        elif isinstance(parameter, Numbers) and parameter.parts:
            value *= len(parameter.parts) // len(value)  # one entry may stand for all
            for index, part in enumerate(parameter.parts):
                row = Row(
                    parameter, value, index, joined([parameter.label, worded(part)]), f" {part}"
                )
                row.draw(gui, column, change, settle)
        elif isinstance(parameter, Numeric):
            per = parameter.per if isinstance(parameter, Numbers) else ""
            chosen = per and 0 < self.link <= subject.owner.values[per]
            label = joined([parameter.label, self.link]) if chosen else parameter.label
            row = Row(parameter, value, self.link - 1 if chosen else None, label)
            row.draw(gui, column, change, settle)
        elif isinstance(value, str):
            box = draw_label(gui, column.take(22, 8), parameter, parameter.label, locked, 140)
            field(gui, box, parameter.name, value, change, size=12)

    def _draw_choice(self, gui: Gui, rect: Rect, listing: Listing, change: Any) -> None:
        (value,) = listing.chosen
        label = joined([listing.options[value], "▾" if change else ""])
        width = min(max(gui.canvas.width_of(label) + 14, 140), rect.width - 72)
        box = draw_label(gui, rect, listing, listing.label, change is None, width)
        if change:
            options = [
                Binding(f"choose {it}", "", text, partial(listing.pick or change, it), it == value)
                for it, text in listing.options.items()
            ]
            menu = partial(self._show, Menu(box.bottomleft, lambda: options))
            button(gui, box, label, menu, listing.name)
        else:
            field(gui, box, listing.name, label, None)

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


def _draw_ticks(gui: Gui, column: Column, listing: Listing, change: Any) -> None:
    def toggle(name: str) -> None:
        ticked = [it for it in listing.chosen if it != name]
        if not ticked:
            raise SimlabError(tr("one must stay ticked. Tick another first."))
        if name not in listing.chosen:
            ticked = [it for it in listing.options if it == name or it in ticked]
        change(ticked)

    draw_label(gui, column.take(20), listing, listing.label, change is None, 0)
    width = max(map(gui.canvas.width_of, listing.options.values())) + 46
    across, options = max(int((column.width + 14) // width), 1), list(listing.options.items())
    width = (column.width + 14) / across
    for first in range(0, len(options), across):
        line = column.take(ROW - 2)
        for place, (name, label) in enumerate(options[first : first + across]):
            run = partial(toggle, name) if change else lambda: None
            switch = Binding(f"{listing.name} {name}", "", label, run, name in listing.chosen)
            binding_row(
                gui, Rect(line.left - 7 + place * width, line.top, width, line.height), switch
            )
    column.take(6)
