"""The notebook's sweep: a row for each value of one parameter, found in the background."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from pygame import FRect as Rect

from simlab.app.recording import Entries, Recorder, swept
from simlab.core.engine.cancelling import checkpoint
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import joined, tr, verbatim
from simlab.core.values.numbers import format_number, shown_unit
from simlab.core.values.parameters import Count, Number, Numeric
from simlab.core.values.ranges import read_values
from simlab.files.setups import Setup
from simlab.scenes.player import Player
from simlab.studies.notebook.book import Row
from simlab.ui.editor import as_pasted
from simlab.ui.gui import Gui
from simlab.ui.jobs import Latest
from simlab.ui.keys import Binding
from simlab.ui.popups import Menu, Popup
from simlab.ui.widgets import Column, button, field

_SECONDS = Number(10, "s", (0, 1000), help="").named("time")


@dataclass(frozen=True, eq=False)
class _Plan:
    name: str
    setups: list[Setup]
    readings: tuple[str, ...]
    seconds: float
    done: list[tuple[Setup, Entries]]


class Sweep:
    def __init__(self, player: Player, recorder: Recorder, show: Callable[[Popup], None]) -> None:
        self._player, self._recorder, self._show = player, recorder, show
        self.work: Latest[None] = Latest(self._run)
        self._plan: _Plan | None = None
        self._name, self._text, self._seconds = "", "", 10.0

    @property
    def progress(self) -> float | None:
        plan = self._plan
        return len(plan.done) / len(plan.setups) if plan else None

    @property
    def _free(self) -> dict[str, Numeric[float]]:
        """The parameters that one number can set, and that are not locked."""
        setup = self._player.setup
        return {
            name: it
            for name, it in setup.system.schema.items()
            if isinstance(it, Numeric) and it.takes_one_number and name not in setup.fixed
        }

    def _choose(self, name: str) -> None:
        """With five values up to the present one, to start from."""
        parameter = self._free[name]
        now = float(np.ravel(self._player.system.values[name])[0]) or parameter.at_fraction(0.75)
        values = range(int(now), int(now) + 3) if isinstance(parameter, Count) else None
        numbers = np.clip(values or now * np.linspace(0.2, 1, 5), *parameter.limits)
        factor = shown_unit(parameter.unit)[1]
        self._name = name
        self._text = ", ".join(dict.fromkeys(format_number(it * factor, 3) for it in numbers))

    def _values(self, text: str) -> list[float]:
        parameter = self._free[self._name]
        values = read_values(parameter, as_pasted(text), shown_unit(parameter.unit)[1] != 1)
        return [float(f"{it:.14g}") for it in values]

    def _type(self, text: str) -> None:
        self._values(text)
        self._text = verbatim(text)

    def _type_seconds(self, text: str) -> None:
        self._seconds = _SECONDS.read(text)

    def start(self) -> None:
        self._player.setup.check_named()
        setup, values = self._player.from_the_start(), self._values(self._text)
        if not (values and self._recorder.chosen):
            raise SimlabError(tr("a sweep needs values, and something to record. Choose both."))
        setup.notebook.grown(rows=[Row()] * len(values))  # refuse too many before the work
        setups = [setup.with_values({self._name: it}) for it in values]
        self._plan = _Plan(self._name, setups, self._recorder.chosen, self._seconds, [])

    def stop(self) -> None:
        """The rows that are finished are kept."""
        plan, self._plan = self._plan, None
        self.work.cancel()
        if plan and plan.done:
            self._recorder.add(list(plan.done), [plan.name])

    def update(self) -> None:
        try:
            self.work.ask(self._plan)
        except Exception:
            self.stop()
            raise
        if self.progress == 1:
            self.stop()

    @staticmethod
    def _run(plan: _Plan | None) -> None:
        while plan and len(plan.done) < len(plan.setups):
            checkpoint()
            setup = plan.setups[len(plan.done)]
            plan.done.append((setup, swept(setup, plan.readings, plan.seconds)))

    def draw(self, gui: Gui, column: Column) -> None:
        canvas, free = gui.canvas, self._free
        if not free:
            canvas.text(tr("Every parameter is locked."), column.take(24, 6).midleft)
            return
        if self._name not in free:
            varied = [it.name for it in self._player.setup.notebook.columns]
            plain = [name for name, it in free.items() if not isinstance(it, Count)]
            self._choose(next(it for it in (*varied, *plain, *free) if it in free))
        row, parameter = column.take(24, 4), free[self._name]
        label = joined([parameter.label, "▾"])
        is_long = canvas.width_of(label, 12) > 104  # it then has a line of its own
        place = Rect(row.topleft, (row.width if is_long else 108, row.height))
        entries = [
            Binding(f"vary {name}", "", it.label, partial(self._choose, name))
            for name, it in free.items()
        ]
        menu = partial(self._show, Menu(place.bottomleft, lambda: entries))
        button(gui, place, label, menu, "vary", tr("What to vary"), size=12)
        beside = Rect(place.right + 4, row.top, row.width - 112, row.height)
        place = column.take(24, 4) if is_long else beside
        tip = tr("A list of values, or first:last:count")
        field(gui, place, "sweep values", self._text, self._type, tip, None, 12, self.start, "left")
        row = column.take(24, 8)
        if set(self._recorder.chosen) - set(self._player.setup.model.measures):
            canvas.text(tr("Read after"), row.midleft, canvas.theme.muted, 12, room=104)
            place, text = Rect(row.left + 112, row.top, 64, 24), f"{self._seconds:g} s"
            field(gui, place, "sweep time", text, self._type_seconds, size=12)
        label, run = (tr("Cancel"), self.stop) if self._plan else (tr("Run"), self.start)
        button(gui, Rect(row.right - 80, row.top, 80, 24), label, run, "run sweep", on=True)
