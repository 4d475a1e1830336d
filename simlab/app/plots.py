"""The live plots below the stage: any signal against any other, with cursors and a kept run."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np
from pygame import FRect as Rect

from simlab.app.cursors import READING_ROOM, Cursors
from simlab.app.data import DataSlot
from simlab.app.services import Services
from simlab.core.engine.commands import TICKS_PER_SECOND, time_of
from simlab.core.engine.history import KEPT_TICKS
from simlab.core.engine.trace import Trace
from simlab.core.mechanics.signals import TIME, Signal, signal_axis
from simlab.core.values.arrays import Array
from simlab.core.values.hidden import known
from simlab.core.values.messages import joined, tr
from simlab.core.values.palette import nth_hue
from simlab.core.values.reports import Chart, Report, Series
from simlab.scenes.control.goal import PLAN_HUE
from simlab.scenes.scene import Plot, Scene
from simlab.ui.canvas import Point
from simlab.ui.charts import Frame, draw_chart
from simlab.ui.gui import TURNS, Gui, Region
from simlab.ui.keys import Binding
from simlab.ui.popups import Entry, Menu
from simlab.ui.widgets import button

_MOST_SERIES = 6
_LONGEST_PORTRAIT = 120.0  # s; more than that of one signal against another is a solid patch


def _around(times: Array, now: float, seconds: float) -> tuple[float, float]:
    """A plan fills the plot, which then widens with the run until it is as long as ever."""
    margin = 0.15 * (times[-1] - times[0])
    return max(times[0] - margin, now - seconds, 0), max(times[-1] + margin, now)


def _fitted(chart: Chart) -> Chart:
    ends = [float(end) for it in chart.series if len(it.x) for end in (it.x[0], it.x[-1])]
    if not chart.x.limits or len(set(ends)) < 2:
        return chart
    limits = max(min(ends), chart.x.limits[0]), min(max(ends), chart.x.limits[1])
    return replace(chart, x=replace(chart.x, limits=limits))


class Plots:
    def __init__(self, scene: Scene, services: Services, data: DataSlot) -> None:
        self._scene, self._services, self._slot = scene, services, data
        self._edited: dict[Plot, Plot] = {}  # the scene's plots that the user has changed
        self.enlarged: int | None = None
        self._kept_run: Trace | None = None
        self.cursors = Cursors(scene)

    @property
    def kept_run(self) -> Trace | None:
        return self._kept_run

    @kept_run.setter
    def kept_run(self, run: Trace | None) -> None:
        self._kept_run = None if run is None else run.hiding(self._scene.player.setup.hidden)

    def signals(self) -> dict[str, Signal]:
        return {"t": TIME} | self._scene.system.signals

    def _in_view(self) -> list[tuple[Plot, Plot]]:
        """Each plot as the scene gives it and as it is shown, without the signals that are gone."""
        signals, found = self.signals(), []
        for original in known(lambda: self._scene.plots, ()):
            for plot in (self._edited.get(original, original), original):
                if plot.x in signals and (names := tuple(it for it in plot.y if it in signals)):
                    found.append((original, plot if names == plot.y else replace(plot, y=names)))
                    break
        return found

    def _chosen(self) -> list[Plot]:
        plots = [plot for _, plot in self._in_view()]
        return plots if self.enlarged is None else plots[self.enlarged : self.enlarged + 1]

    def look_like(self, other: "Plots") -> None:
        self._edited, self.enlarged = dict(other._edited), other.enlarged
        self._kept_run = other._kept_run

    def charts(self) -> list[Chart]:
        """What is on view, copied, for another thread."""
        charts = [self._chart(plot, self._ticks(plot)) for plot in self._chosen()]
        charts += filter(None, [self._data_chart()])
        return [
            replace(it, series=tuple(replace(s, x=s.x.copy(), y=s.y.copy()) for s in it.series))
            for it in charts
        ]

    def figure(self, title: str, note: str) -> Report:
        """With the cursors, and without the room that a live plot keeps for what is to come."""
        charts, readings = list(map(_fitted, self.charts())), []
        for index, plot in enumerate(self._chosen()):
            charts[index], differences = self.cursors.marked(charts[index], plot, self._ticks(plot))
            readings += differences
        listed = joined(dict.fromkeys(readings), " · ")
        notes = (tr("From cursor A to B: {readings}", readings=listed), note) if listed else (note,)
        return Report(title, tuple(charts), notes=notes)

    def _ticks(self, plot: Plot) -> range:
        simulation = self._scene.player.simulation
        first = simulation.tick - round(plot.seconds * TICKS_PER_SECOND)
        return range(max(first, simulation.history.first), simulation.tick + 1)

    def _chart(self, plot: Plot, ticks: range) -> Chart:
        signals, column = self.signals(), partial(self._scene.player.column, ticks=ticks)
        span = (time_of(ticks.start), time_of(ticks.start) + plot.seconds)
        planned = self._planned_series(plot)
        if planned and plot.x == "t":
            span = _around(planned[0].x, self._scene.t, plot.seconds)

        series: list[Series] = []
        for name in plot.y[:_MOST_SERIES]:
            hue, taken = signals[name].hue, [it.hue for it in series]
            if hue in taken:
                hue = next(it for it in map(nth_hue, range(_MOST_SERIES)) if it not in taken)
            style: Literal["dashed", "line"] = "dashed" if name in plot.dashed else "line"
            series.append(Series(signals[name].label, column(plot.x), column(name), hue, style))
        series.sort(key=lambda it: it.hue != "grey")  # what is only for comparison lies beneath
        x = replace(signal_axis([signals[plot.x]]), limits=span if plot.x == "t" else None)
        y = replace(signal_axis([signals[it] for it in plot.y]), log=plot.log)
        if data := self._slot.data:
            series += data.series(plot, span)
        series[:0] = self._kept_series(plot, span) + planned
        if plot.floor and not plot.log and not any((abs(it.y) > plot.floor).any() for it in series):
            y = replace(y, limits=(-plot.floor, plot.floor))
        return Chart(plot.title, x, y, tuple(series))

    def _data_chart(self) -> Chart | None:
        """Data that none of the plots shows has one of its own."""
        if not (data := self._slot.data) or self.enlarged is not None:
            return None
        if any(it.x == "t" and data.whole.signals.keys() & it.y for _, it in self._in_view()):
            return None
        plot = Plot("", ())
        start = time_of(self._ticks(plot).start)
        return data.chart((start, start + plot.seconds))

    def _planned_series(self, plot: Plot) -> list[Series]:
        planned = self._scene.planned
        if plot.x not in planned or planned["t"][-1] < self._scene.t - plot.seconds:
            return []
        return [
            Series("" if i else tr("Plan"), planned[plot.x], planned[name], PLAN_HUE, "dashed")
            for i, name in enumerate(it for it in plot.y if it in planned)
        ]

    def _kept_series(self, plot: Plot, span: tuple[float, float]) -> list[Series]:
        kept = self.kept_run
        if kept is None or plot.x not in kept:
            return []
        part = slice(*np.searchsorted(kept["t"], span))
        names = [it for it in plot.y if it in kept and kept.signals[it].hue != "grey"]
        return [
            Series(
                "" if i else tr("Kept run"), kept[plot.x][part], kept[name][part], "grey", "dashed"
            )
            for i, name in enumerate(names)
        ]

    def draw(self, gui: Gui, rect: Rect) -> None:
        plots = list(enumerate(self._in_view()))
        if self.enlarged is not None:
            plots = plots[self.enlarged : self.enlarged + 1] or plots
        gui.canvas.fill(rect, gui.canvas.theme.panel)
        whole = rect.width
        if extra := self._data_chart():
            plots = plots[:2]  # four would be too narrow to read
            rect = Rect(rect.topleft, (rect.width * len(plots) / (len(plots) + 1), rect.height))
            area = Rect(rect.right, rect.top + 2, whole - rect.width, rect.height - 2)
            draw = partial(draw_chart, gui.canvas, area, extra)
            gui.in_turn("data chart", area, len(plots), TURNS, None, draw)
        for place, (index, (original, plot)) in enumerate(plots):
            width = rect.width / len(plots)
            area = Rect(rect.left + place * width, rect.top + 2, width, rect.height - 2)
            name, every = f"plot {index + 1}", TURNS if self.enlarged is None else 1
            draw_plot = partial(self._draw_plot, gui, area, index, original, plot)
            frame, ticks = gui.in_turn(name, area, place, every, (self, plot), draw_plot)
            self.cursors.draw(gui, frame, plot, ticks, gui.pointer_in(name))

    def _draw_plot(
        self, gui: Gui, rect: Rect, index: int, original: Plot, plot: Plot
    ) -> tuple[Frame, range]:
        ticks, large, name = self._ticks(plot), self.enlarged is not None, f"plot {index + 1}"
        above = Rect(rect.topleft, (rect.width, rect.height - READING_ROOM * self.cursors.in_hand))
        frame = draw_chart(gui.canvas, above, self._chart(plot, ticks), 58, large)

        def zoom(point: Point, notches: float) -> None:
            longest = KEPT_TICKS / TICKS_PER_SECOND if plot.x == "t" else _LONGEST_PORTRAIT
            seconds = min(max(plot.seconds * math.pow(0.8, notches), 0.1), longest)
            self._edit(original, seconds=seconds)

        press = partial(self.cursors.press, frame, plot, ticks)
        gui.add(Region(frame.rect, name, press, zoom))
        buttons = partial(self._draw_buttons, gui, rect, index, original)
        gui.still(f"{name} buttons", rect, (self, original, large), buttons)
        return frame, ticks

    def _draw_buttons(self, gui: Gui, rect: Rect, index: int, original: Plot) -> None:
        large, name = self.enlarged is not None, f"plot {index + 1}"
        corner = Rect(rect.right - 38, rect.top + 2, 24, 20)
        tip = tr("Back to the scene (Esc)") if large else tr("Fill the stage")
        enlarge = partial(self.enlarge, None if large else index)
        button(gui, corner, "✕" if large else "↗", enlarge, f"enlarge {name}", tip, flat=True)
        corner = corner.move(-26, 0)
        menu = partial(
            self._services.show, Menu(corner.bottomleft, partial(self._menu, original), True)
        )
        button(gui, corner, "⋯", menu, f"{name} menu", tr("Signals, axes and scale"), flat=True)

    def enlarge(self, index: int | None) -> None:
        self.enlarged = index

    def enlarge_next(self) -> None:
        following = 0 if self.enlarged is None else self.enlarged + 1
        self.enlarged = following if following < len(self._in_view()) else None

    def _edit(self, original: Plot, **changes: object) -> None:
        self._edited[original] = replace(self._edited.get(original, original), **changes)  # type: ignore[arg-type]

    def _menu(self, original: Plot) -> Sequence[Entry]:
        plot, signals = dict(self._in_view()).get(original, original), self.signals()

        def show(y: tuple[str, ...], x: str) -> None:
            title = signal_axis([signals[it] for it in y]).label
            if x != "t":
                title = tr("{y} against {x}", y=title, x=signals[x].label)
            seconds = plot.seconds if x == "t" else min(plot.seconds, _LONGEST_PORTRAIT)
            self._edit(original, title=title, y=y, x=x, seconds=seconds)

        def toggle(name: str) -> None:
            # One axis has one unit, so a signal of another unit starts afresh.
            alike = [
                it for it in plot.y if it in signals and signals[it].unit == signals[name].unit
            ]
            chosen = [it for it in alike if it != name] if name in alike else [*alike, name]
            show(tuple(chosen[-_MOST_SERIES:] or [name]), plot.x)

        def choose_x() -> None:
            y = tuple(it for it in plot.y if it in signals)
            entries = [
                Binding(f"against {name}", "", it.label, partial(show, y, name), name == plot.x)
                for name, it in signals.items()
            ]
            self._services.show(Menu(corner, lambda: [tr("Plot against"), *entries]))

        corner = getattr(self._services.popup, "corner", (0, 0))
        log = partial(self._edit, original, log=not plot.log)
        against = tr("Against: {label}…", label=signals.get(plot.x, TIME).label)
        reset = partial(self._edited.pop, original, None)
        return [
            Binding("log scale", "", tr("Log scale"), log, plot.log),
            Binding("against", "", against, choose_x),
            Binding("reset plot", "", tr("Reset this plot"), reset),  # type: ignore[arg-type]
            tr("Signals"),
            *(
                Binding(f"signal {name}", "", it.label, partial(toggle, name), name in plot.y)
                for name, it in signals.items()
                if name != "t"
            ),
        ]
