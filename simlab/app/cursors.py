"""Reading a live plot: the values under the pointer, and two cursors that give Δt and Δy."""

import math
from dataclasses import replace

import numpy as np
from pygame import FRect as Rect

from simlab.core.engine.commands import TICKS_PER_SECOND, tick_at, time_of
from simlab.core.mechanics.signals import TIME, Signal
from simlab.core.values.arrays import Array
from simlab.core.values.messages import arranged, joined
from simlab.core.values.numbers import format_quantity
from simlab.core.values.palette import Hue
from simlab.core.values.reports import Chart, Series
from simlab.scenes.scene import Plot, Scene
from simlab.ui.canvas import SMALL, Canvas, Point
from simlab.ui.charts import Frame, draw_reading
from simlab.ui.gui import LEFT, Gesture, Gui

READING_ROOM = 38  # below a plot, for the differences

_SNAP = 7  # how near a peak draws a cursor to it, on screen
_DOUBT = 5e-6  # s: how well a peak is placed between two ticks


class Cursors:
    """A cursor is a time, so every plot shows the same two moments."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self.in_hand = False
        self._set_down: list[tuple[float, object]] = []  # each time, and the moment that it marked

    @property
    def times(self) -> list[float]:
        """Those whose moment still stands: a restart, or a change before it, takes it away."""
        return [t for t, moment in self._set_down if moment == self._moment(t)]

    @times.setter
    def times(self, times: list[float]) -> None:
        self._set_down = [(t, self._moment(t)) for t in times]

    def _moment(self, t: float) -> object:
        simulation, tick = self._scene.player.simulation, tick_at(t)
        if not simulation.history.first <= tick < simulation.history.end:
            return None
        return simulation, simulation.history.at(tick)[1].tobytes()

    def _column(self, name: str, ticks: range) -> Array:
        return self._scene.player.column(name, ticks)

    def _signal(self, name: str) -> Signal:
        return self._scene.system.signals.get(name, TIME)

    def _value(self, name: str, t: float) -> float:
        """Between ticks, on the parabola through the nearest three."""
        tick = tick_at(t)
        near, s = self._column(name, range(tick - 1, tick + 2)), t * TICKS_PER_SECOND - tick
        if len(near) < 3 or abs(s) < 1e-6:
            return float(next(iter(self._column(name, range(tick, tick + 1))), math.nan))
        return float(near[1] + s * (near[2] - near[0] + s * (near[2] - 2 * near[1] + near[0])) / 2)

    def _time_at(self, frame: Frame, plot: Plot, ticks: range, point: Point, snap: bool) -> float:
        if plot.x != "t":
            places = frame.points(
                self._column(plot.x, ticks), self._column(plot.y[0], ticks), False
            )
            distances = np.nan_to_num(np.hypot(*(places - point).T), nan=np.inf)
            return time_of(ticks[int(distances.argmin())]) if len(places) else time_of(ticks[0])
        tick = min(max(tick_at(frame.x.value(point[0])), ticks[0]), ticks[-1])
        reach = max(round(_SNAP / frame.x.slope * TICKS_PER_SECOND), 1)
        near = range(max(tick - reach, ticks.start), min(tick + reach + 1, ticks.stop))
        rises = np.diff(self._column(plot.y[0], near))
        peaks = np.flatnonzero(rises[:-1] * rises[1:] < 0)
        if not (snap and len(peaks)):
            return time_of(tick)
        i = peaks[np.abs(peaks + 1 + near.start - tick).argmin()]
        return float(near.start + i + 0.5 + rises[i] / (rises[i] - rises[i + 1])) / TICKS_PER_SECOND

    def press(
        self, frame: Frame, plot: Plot, ticks: range, point: Point, button: int
    ) -> Gesture | None:
        """The first two clicks set the cursors down; later ones move the nearer."""
        if not self.in_hand or button != LEFT:
            return None
        t = self._time_at(frame, plot, ticks, point, True)
        times = [it for it in self.times if tick_at(it) in ticks]
        if len(times) < 2:
            times.append(t)
        index = min(reversed(range(len(times))), key=lambda i: abs(times[i] - t))

        def move(to: Point) -> None:
            times[index] = self._time_at(frame, plot, ticks, to, True)
            self.times = times

        move(point)
        return Gesture(move)

    def _within(self, ticks: range) -> list[float]:
        return sorted(it for it in self.times if self.in_hand and tick_at(it) in ticks)

    def marked(self, chart: Chart, plot: Plot, ticks: range) -> tuple[Chart, list[str]]:
        """The plot's chart with the cursors on it, for a figure, and their differences."""
        if not (times := self._within(ticks)):
            return chart, []
        x, y = (np.array([self._value(name, t) for t in times]) for name in (plot.x, plot.y[0]))
        marks = Series("", x, y, "ink", "marks", names=("A", "B")[: len(times)])
        rules = tuple(times) if plot.x == "t" else ()
        chart = replace(chart, series=(*chart.series, marks), cursors=rules)
        return chart, self.differences(plot, *times) if len(times) == 2 else []

    def draw(self, gui: Gui, frame: Frame, plot: Plot, ticks: range, pointer: Point | None) -> None:
        canvas, times = gui.canvas, self._within(ticks)
        for t, letter in zip(times, "AB", strict=False):
            x = self._draw_moment(canvas, frame, plot, t, "ink")
            canvas.text(letter, (x + 4, frame.rect.bottom - 9), size=SMALL, bold=True)
        if len(times) == 2:
            for row, text in enumerate(self.differences(plot, *times)):
                # The room is that of the plot with its axis, which is at the left.
                at = (frame.rect.centerx - 16, frame.rect.bottom + 44 + 17 * row)
                canvas.text(text, at, "yellow", 13, "center", not row, frame.rect.width + 56)
        elif pointer:
            t = self._time_at(frame, plot, ticks, pointer, self.in_hand)
            x = self._draw_moment(canvas, frame, plot, t, "grey")
            names = dict.fromkeys(("t", plot.x, *plot.y))
            draw_reading(
                canvas, frame.rect, (x, frame.rect.top), [self._reading(it, t) for it in names]
            )

    def change(self, name: str, first: float, second: float) -> float:
        """0 where it is less than the doubt in the cursors' own places makes it."""
        before, after = self._value(name, first), self._value(name, second)
        doubt = abs(self._value(name, first - _DOUBT) - before)
        return 0.0 if abs(after - before) < doubt else after - before

    def differences(self, plot: Plot, first: float, second: float) -> list[str]:
        signal = self._signal(plot.y[0])
        change = format_quantity(self.change(plot.y[0], first, second), signal.unit)
        return [
            f"Δt = {second - first:.4f} s",
            arranged("Δ{label} = {change}", label=signal.label, change=change),
        ]

    def _reading(self, name: str, t: float) -> str:
        signal = self._signal(name)
        if name == "t":
            return f"t = {t:.3f} s"
        value = format_quantity(signal.shown(self._value(name, t)), signal.unit)
        return joined([signal.label, value], " = ")

    def _draw_moment(self, canvas: Canvas, frame: Frame, plot: Plot, t: float, hue: Hue) -> float:
        x = frame.x.place(self._value(plot.x, t))
        with canvas.clipped(frame.rect):
            if plot.x == "t":
                canvas.fill(Rect(x - 0.5, frame.rect.top, 1, frame.rect.height), hue)
            canvas.dots([(x, frame.y.place(self._value(it, t))) for it in plot.y], "ink", 3.5)
        return x if math.isfinite(x) else frame.rect.left
