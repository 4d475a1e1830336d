"""The view of a tab's data: its columns, its crop, and the fit of the model to it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from pygame import FRect as Rect

from simlab.app.data import HUE, Data, DataSlot, thinned
from simlab.app.services import Services
from simlab.app.views import View
from simlab.core.engine.cancelling import checkpoint, progress
from simlab.core.mechanics.signals import TIME, signal_axis
from simlab.core.mechanics.system import System
from simlab.core.values.errors import SimlabError
from simlab.core.values.hidden import known
from simlab.core.values.measurement import Measurement
from simlab.core.values.messages import joined, sentence, tr
from simlab.core.values.numbers import read_number
from simlab.core.values.reports import Axis, Chart, Limits, Report
from simlab.core.values.units import ratio
from simlab.files.measurements.assignment import TRIAL
from simlab.files.recordings import Channel
from simlab.scenes.scene import Scene
from simlab.studies.fitting import Fit, fits, fittable
from simlab.studies.fitting.unknowns import start_values
from simlab.studies.ringdown import ringdown
from simlab.ui.canvas import SMALL, Point
from simlab.ui.charts import Frame, draw_chart
from simlab.ui.gui import LEFT, Gesture, Gui, Region
from simlab.ui.jobs import Latest
from simlab.ui.keys import Binding, shown_key
from simlab.ui.popups import Menu
from simlab.ui.theme import Colour
from simlab.ui.widgets import ROW, Column, Scroll, binding_row, button, field

_SIDE = 280
_FIRST_COLUMNS = 4  # beyond these, unused columns are listed only on demand
_UNITS = ("s", "ms", "µs", "min", "rad", "deg", "rev", "m", "cm", "mm", "in")
_RATE_UNITS = ("rad/s", "deg/s", "rpm", "m/s", "cm/s", "mm/s")

Question = tuple[System, Measurement, tuple[str, ...]]


class FitView(View):
    name, title = "fit", tr("Data and fit")
    hint = tr("Drag across a chart to crop the time. The wheel zooms it.")

    def __init__(self, slot: DataSlot, scene: Scene, services: Services) -> None:
        super().__init__(Latest(self._run))
        self._slot, self._scene, self._services = slot, scene, services
        self.fit: Fit | None = None
        self.error = ""
        self._question: Question | None = None  # the fit that is wanted
        self._result: tuple[Measurement, Fit, Report] | None = None  # the worker's latest
        self._survey: tuple[Measurement, Report] | None = None
        self._scrolls = Scroll("fit controls"), Scroll("notes")
        self._lists_all = False
        self._zoomed: Limits | None = None
        self._marked: Limits | None = None  # by a drag that is under way

    # The work.

    def update(self) -> None:
        if not (data := self._slot.data):
            self.close()
            return
        if self._question and self._question[1] is not data.measurement:
            self._question = None
        try:
            self.work.ask(data.measurement, data.leading, self._question)
        except SimlabError as error:
            self.error, self._question, self._result = error.message, None, None
        result, survey = self._result, self._survey
        if result and result[0] is data.measurement:
            _, self.fit, self.report = result
        else:
            self.fit, self.report = None, survey and survey[1]

    def _run(self, measurement: Measurement, leading: str, question: Question | None) -> None:
        if not (self._survey and self._survey[0] is measurement):
            self._survey = measurement, _survey(measurement, leading)
        for fit in fits(*question) if question else ():
            report = fit.report()
            checkpoint()
            self._result = measurement, fit, report
            progress(fit.progress)

    @property
    def is_fitting(self) -> bool:
        return self._question is not None and self.progress is not None

    def _offered(self) -> list[str]:
        scene = self._scene
        names = [it for it in fittable(scene.actual) if it not in scene.player.setup.fixed]
        return [it for it in names if known(partial(scene.shows, scene.actual.schema[it]), True)]

    def restart(self) -> None:
        """Start the fit, from the scene's present values."""
        assert self._slot.data
        free = tuple(it for it in self._offered() if it in self._slot.free)
        self._scene.player.setup.check_fit(free)
        if not self._slot.data.measurement.signals:
            raise SimlabError(tr("no column is a signal of this scene. Choose one under Columns."))
        if not free:
            raise SimlabError(tr("no parameter is free. Tick those that the fit should find."))
        self._question = self._scene.actual, self._slot.data.measurement, free
        self._result, self.error = None, ""
        self._services.dismiss()
        self.work.cancel()
        super().restart()
        self.update()

    def cancel(self) -> None:
        self.work.cancel()
        self._question = self._result = None

    def adopt(self) -> None:
        """Give the scene the fitted values and the fitted start, and show it beside the data."""
        assert self.fit
        player, fitted = self._scene.player, self.fit.system
        now = self._scene.actual.values
        changed = [name for name, it in fitted.values.items() if it != now[name]]
        names = [*changed, *start_values(fitted, fitted.start_phase)]
        player.set({it: fitted.values[it] for it in names if it not in player.setup.fixed})
        player.playing = True
        self.close()
        text = tr(
            "The scene has the fitted values. {key} takes them back.", key=shown_key("ctrl+z")
        )
        doubt = tr("Those that the data cannot separate are one choice of many that fit.")
        self._services.say(joined([text, doubt]) if self.fit.inseparable else text)

    # The controls.

    def draw(self, gui: Gui, rect: Rect) -> None:
        if not (data := self._slot.data):
            return
        side = Rect(rect.topleft, (min(_SIDE, 0.45 * rect.width), rect.height - 44))
        with self._scrolls[0].area(gui, side, 20) as column:
            self._draw_columns(gui, column, data)
            self._draw_crop(gui, column, data)
            self._draw_free(gui, column)
        top = min(column.top, side.bottom) + 8
        self._draw_buttons(gui, Rect(side.left + 20, top, side.width - 40, 28))
        self._draw_result(gui, Rect(side.topright, (rect.width - side.width, rect.height)), data)

    def _draw_buttons(self, gui: Gui, rect: Rect) -> None:
        first = Rect(rect.topleft, (80, rect.height))
        is_done = self.fit is not None and self.fit.progress >= 1
        if self.is_fitting:
            button(gui, first, tr("Cancel"), self.cancel, "cancel fit")
        else:
            button(gui, first, tr("Fit"), self.restart, "fit", on=not is_done)
        if is_done:
            rest = Rect(first.right + 6, rect.top, rect.width - 86, rect.height)
            button(gui, rest, tr("Use in the scene"), self.adopt, "use fit", on=True)

    def _chooser(
        self, gui: Gui, rect: Rect, name: str, shown: str, options: Callable[[], Sequence[Binding]]
    ) -> None:
        menu = partial(self._services.show, Menu(rect.bottomleft, options))
        button(gui, rect, joined([shown, "▾"]), menu, name, size=12)

    def _draw_columns(self, gui: Gui, column: Column, data: Data) -> None:
        found, channels = data.interpretation, data.recording.channels
        _heading(gui, column, tr("COLUMNS OF {name}", name=data.recording.origin))
        uses = {it.channel: (role, it.unit) for role, it in found.uses.items()}
        is_short = len(channels) > _FIRST_COLUMNS + 1 and len(uses) > 1 and not self._lists_all
        for channel in [it for it in channels if it in uses or not is_short]:
            row, (role, unit) = column.take(22, 4), uses.get(channel, ("", channel.unit))
            place, name = Rect(row.topleft, (row.width - 146, 22)), f"column {channel.number}"
            gui.add(Region(place, name, tip=channel.heading))
            gui.canvas.text(channel.title, place.midleft, size=12, room=place.width - 4)
            box, roles = Rect(place.topright, (80, 22)), partial(self._roles, data, channel, role)
            self._chooser(gui, box, f"{name} role", role or tr("unused"), roles)
            box = Rect(box.right + 4, row.top, 62, 22)
            if role:
                units = partial(self._units, data, channel, role, unit)
                self._chooser(gui, box, f"{name} unit", unit or "–", units)
            else:
                gui.canvas.text(unit, box.center, gui.canvas.theme.muted, 12, "center", room=60)
        if is_short:
            label = tr("Show all {count} columns", count=len(channels))
            show = partial(setattr, self, "_lists_all", True)
            button(gui, column.take(22, 4), label, show, "all columns", flat=True, size=12)
        if found.trials[1:]:
            trials = [
                Binding(
                    f"trial {it}",
                    "",
                    it,
                    partial(self._slot.choose, {TRIAL: it}),
                    it == found.trial,
                )
                for it in found.trials[:200]
            ]
            label = tr("Trial {name}", name=found.trial)
            self._chooser(gui, column.take(22, 4), "trial", label, lambda: trials)

    def _roles(self, data: Data, channel: Channel, present: str) -> list[Binding]:
        def choose(role: str) -> None:
            if role != present:
                changes = {present: ""} if present else {}
                changes |= {role: _named(channel, data.roles[role])} if role else {}
                self._slot.choose(changes)

        if present == "t":
            return [
                Binding("role t", "", tr("To change the time, make another column t"), lambda: None)
            ]
        return [
            Binding(
                f"role {it or 'none'}", "", it or tr("unused"), partial(choose, it), it == present
            )
            for it in ("", *list(data.roles)[:100])
        ]

    def _units(self, data: Data, channel: Channel, role: str, present: str) -> list[Binding]:
        own, is_place = data.roles[role], role not in data.whole.signals and role != "t"
        alike = [it for it in (*_UNITS, *_RATE_UNITS) if ratio(it, own) is not None]
        return [
            Binding(
                f"unit {it}",
                "",
                it,
                partial(self._slot.choose, {role: f"{channel.number} [{it}]"}),
                it == present,
            )
            for it in dict.fromkeys([*alike, own, *["px"] * is_place])
            if it
        ]

    def _draw_crop(self, gui: Gui, column: Column, data: Data) -> None:
        _heading(gui, column, tr("TIME, FROM AND TO"))
        row, (start, end) = column.take(22, 4), data.span
        width = (row.width - 58) / 2
        commits: dict[str, Callable[[str], None]] = {
            "crop from": lambda text: data.crop(read_number(text, "s"), end),
            "crop to": lambda text: data.crop(start, read_number(text, "s")),
        }
        for index, (name, commit) in enumerate(commits.items()):
            box = Rect(row.left + index * (width + 4), row.top, width, 22)
            field(gui, box, name, f"{round(data.span[index], 3):.13g} s", commit)
        whole = partial(setattr, data, "measurement", data.whole)
        button(gui, Rect(row.right - 50, row.top, 50, 22), tr("All"), whole, "crop all", size=12)

    def _draw_free(self, gui: Gui, column: Column) -> None:
        _heading(gui, column, tr("FREE PARAMETERS"))
        free = self._slot.free
        for name in self._offered():
            toggle = partial(free.remove if name in free else free.append, name)
            label = self._scene.actual.schema[name].label
            tick = Binding(f"free {name}", "", label, toggle, name in free)
            binding_row(gui, column.take(ROW - 3).inflate(14, 0), tick)

    # The result.

    def _draw_result(self, gui: Gui, rect: Rect, data: Data) -> None:
        canvas, report = gui.canvas, self.report
        if not report:
            canvas.text(tr("Working…"), (rect.left + 10, rect.top + 12), canvas.theme.muted)
            return
        values = len(self.fit.summary()) if self.fit else 0
        notes = Rect(rect.topleft, (rect.width, min(0.38 * rect.height, 210)))
        with self._scrolls[1].area(gui, notes, 12) as column:
            advice = [] if self.fit else [sentence(self.error) or self._advice(data)]
            for index, note in enumerate([*advice, *report.notes]):
                at, is_value = (column.left, column.top), index < max(values, 1)
                colour: Colour | None = (
                    "red" if self.error and not index else None if is_value else canvas.theme.muted
                )
                column.take(
                    canvas.paragraph(note, at, column.width, colour, 14 if is_value else 12), 2
                )
        down = 2 if self.fit else 1
        charts = report.charts[: 3 * down]
        size = (rect.width / math.ceil(len(charts) / down), (rect.height - notes.height - 4) / down)
        for index, chart in enumerate(charts):
            cell = Rect(notes.bottomleft, size).move(
                index // down * size[0], 4 + index % down * size[1]
            )
            self._draw_chart(gui, cell, f"chart {index + 1}", chart, data)

    def _advice(self, data: Data) -> str:
        if self.is_fitting:
            return tr("Working…")
        if not data.whole.signals:
            return tr("To fit the model, say which column is one of its signals.")
        return tr("Tick the parameters to find, then press Fit.")

    def _draw_chart(self, gui: Gui, rect: Rect, name: str, chart: Chart, data: Data) -> None:
        if self._zoomed and not data.span[0] <= self._zoomed[0] < self._zoomed[1] <= data.span[1]:
            self._zoomed = None
        limits = self._zoomed or data.span
        shown = replace(chart, x=replace(chart.x, limits=limits))
        frame = gui.still(name, rect, (chart, limits), partial(draw_chart, gui.canvas, rect, shown))
        gui.add(
            Region(
                frame.rect,
                name,
                partial(self._press, frame, data),
                partial(self._zoom, frame, data),
            )
        )
        if self._marked:
            left, right = map(frame.x.place, self._marked)
            part = Rect(left, frame.rect.top, right - left, frame.rect.height)
            gui.canvas.veil(part.clip(frame.rect), HUE, 0.2)

    def _press(self, frame: Frame, data: Data, point: Point, button: int) -> Gesture | None:
        def move(to: Point) -> None:
            start, end = sorted(frame.x.value(it[0]) for it in (point, to))
            self._marked = (start, end) if abs(to[0] - point[0]) > 8 else None

        def end() -> None:
            marked, self._marked = self._marked, None
            if marked:
                data.crop(*marked)

        return Gesture(move, end) if button == LEFT else None

    def _zoom(self, frame: Frame, data: Data, point: Point, notches: float) -> None:
        about, factor = frame.x.value(point[0]), 0.7 ** min(max(notches, -5), 5)
        start, end = (about + (it - about) * factor for it in self._zoomed or data.span)
        if end - start > 1e-5 * (data.span[1] - data.span[0]):
            self._zoomed = max(start, data.span[0]), min(end, data.span[1])


def _heading(gui: Gui, column: Column, text: str) -> None:
    row, muted = column.take(22, 2), gui.canvas.theme.muted
    gui.canvas.text(text, (row.left, row.centery + 1), muted, SMALL, bold=True, room=row.width)


def _named(channel: Channel, unit: str) -> str:
    """A column whose unit does not suit its new role takes that role's, and a note says so."""
    suits = not channel.unit or channel.unit == "px" or ratio(channel.unit, unit) is not None
    return str(channel.number) if suits else f"{channel.number} [{unit or '1'}]"


def _survey(measurement: Measurement, leading: str) -> Report:
    """The data alone, with the period and the decay of each column that swings."""
    t, columns = measurement.t, measurement.signals | measurement.others
    shown = list(measurement.signals) or [leading]
    charts = tuple(
        Chart(
            name,
            signal_axis([TIME]),
            Axis(name, measurement.units[name]),
            (thinned("", t, columns[name]),),
        )
        for name in shown
    )
    swings = [
        it.sentence(name) for name in list(columns)[:12] if (it := ringdown(t, columns[name]))
    ]
    return Report(
        measurement.origin, charts, notes=tuple(dict.fromkeys([*measurement.notes, *swings]))
    )
