"""A linear plant: the verdict on it in words, and any two of its states as a phase plane."""

import math
from functools import partial

import numpy as np
from pygame import FRect as Rect

from simlab.core.mechanics.description import Input, Variable
from simlab.core.values.arrays import Array
from simlab.core.values.hidden import known, optional
from simlab.core.values.messages import tr, translated
from simlab.core.values.reports import Axis, Chart, Series
from simlab.models.balance.system import Balance
from simlab.scenes.balance import findings
from simlab.scenes.control.pole_map import OBSERVER_HUE
from simlab.scenes.drawing import draw_banner, draw_bob
from simlab.scenes.scene import Scene
from simlab.ui.camera import round_step
from simlab.ui.canvas import Canvas, Point
from simlab.ui.charts import Frame, draw_chart
from simlab.ui.gui import Gesture, Gui
from simlab.ui.jobs import Finding
from simlab.ui.theme import Colour
from simlab.ui.widgets import Column, button

_TRAIL = 30.0  # s
_WIDEST = 3.0  # times the start: the view does not follow what runs away


class PhaseView:
    def __init__(self, scene: Scene[Balance]) -> None:
        self._scene = scene
        self.shows_sets = True
        self._judged = False  # whether theory may speak of this plant
        self.frame: Frame | None = None
        self.chosen_axes = (0, 1)
        self._held: tuple[object, Array] | None = None  # the view in which a start was chosen
        self._sets: tuple[Series, ...] = ()
        self._null_controllable = ""  # which starts can be brought to rest, in words
        self._verdict = Finding(findings.verdict)
        self._null_controllability = Finding(findings.null_controllability)
        self._regions = Finding(findings.regions, lags=True)

    @property
    def axes(self) -> tuple[int, int]:
        """The states across and up. A plant with only one has its input up."""
        across, up = self.chosen_axes
        return (across, up) if max(across, up) < self._scene.system.size else (0, 1)

    def cycle(self, axis: int) -> None:
        """Show the next state on one axis. If the other has it, the two change places."""
        size, axes = self._scene.system.size, list(self.axes)
        following = (axes[axis] + 1) % size
        if size > 2 and following == axes[1 - axis]:
            following = (following + 1) % size
        if following == axes[1 - axis]:
            axes.reverse()
        elif size > 1:
            axes[axis] = following
        self.chosen_axes = axes[0], axes[1]

    @property
    def _shown(self) -> list[Variable | Input]:
        system = self._scene.system
        quantities: list[Variable | Input] = [*system.variables, *system.input_variables]
        return [quantities[it] for it in self.axes]

    @property
    def names(self) -> list[str]:
        return [it.name for it in self._shown]

    @property
    def _subject(self) -> object:
        system = self._scene.actual
        return system.linear, system.limits, system.reach_time, self.axes

    # The hand.

    def press(self, point: Point) -> Gesture | None:
        scene, player, frame = self._scene, self._scene.player, self.frame
        if not (frame and frame.rect.collidepoint(point)):
            return None
        player.setup.check_free({"x0": 0})
        self._held = self._subject, np.array([frame.x.high, frame.y.high]) * scene.zoom

        def choose(at: Point) -> None:
            inside = tuple(np.clip(at, frame.rect.topleft, frame.rect.bottomright))
            start = list(scene.system.x0)
            for axis, value in zip(self.axes[: len(start)], frame.values(inside), strict=False):
                start[axis] = float(f"{np.clip(value, *Balance.x0.limits):.3g}")
            player.set({"x0": start}, True)
            player.playing = False

        def run() -> None:
            player.settle()
            player.playing = True

        choose(point)
        return Gesture(choose, run)

    # The drawing.

    def update(self) -> None:
        system, patience = self._scene.system, self._scene.patience
        self._sets, self._judged = (), False
        with optional():
            self._verdict.ask(system.linear, patience=patience)
            self._judged, self._null_controllable = True, ""
            limits = tuple(system.limits)
            with optional():
                start = tuple(system.x0)
                self._null_controllability.ask(system.linear, limits, start, patience=patience)
                self._null_controllable = self._null_controllability.answer or "…"
            if self.shows_sets and system.size > 1:
                question = system.linear, limits, float(system.reach_time), self.axes
                self._regions.ask(*question, patience=patience)
                self._sets = self._regions.answer or ()

    def draw(self, gui: Gui, area: Rect) -> None:
        scene, canvas, system = self._scene, gui.canvas, self._scene.system
        column = Column(area.left + 14, area.top + 8, area.width - 28)
        with optional():
            if self._judged:
                self._draw_verdict(canvas, column)
        sets, labels = self._sets, [it.label for it in self._shown]
        path = np.array([scene.player.recent(it.name, _TRAIL) for it in self._shown])
        path[1, np.isnan(path[1])] = 0  # an input that is withheld leaves the state on its axis
        x, y = (
            Axis(label, limits=(-reach, reach))
            for label, reach in zip(labels, self._reach(path, sets) / scene.zoom, strict=True)
        )
        rect = Rect(area.left + 4, column.top, area.width - 4, area.bottom - column.top - 3)
        estimate = self._estimate()
        chart = Chart("", x, y, (*sets, *self._prediction(), *estimate))
        frame = self.frame = draw_chart(canvas, rect, chart)
        with canvas.clipped(frame.rect):
            points = frame.points(*path)
            canvas.line(points, "blue", 2.5)
            if system.size > 1:
                canvas.ring(frame.at(*(scene.actual.x0[it] for it in self.axes)), 5, "ink")
            draw_bob(canvas, frame.at(*path[:, -1]), 7, "blue")
            for it in estimate:
                canvas.ring(frame.at(it.x[-1], it.y[-1]), 10, it.hue, 2)
        if system.size > 2:
            self._draw_choosers(gui, frame.rect, (x.label, y.label))
        if fault := system.fault(scene.state):
            draw_banner(canvas, Rect(area.left, frame.rect.top, area.width, 0), fault.label)

    def _draw_verdict(self, canvas: Canvas, column: Column) -> None:
        verdict, muted = self._verdict.answer, canvas.theme.muted
        top = column.top

        def say(text: str, colour: Colour = muted, size: int = 12) -> None:
            at, typeset = (column.left, column.top), translated(text).replace(" -", " −")
            column.take(canvas.paragraph(typeset, at, column.width, colour, size))

        if self._scene.system.has_aperiodic_force:
            t = self._scene.system.design_time
            say(tr("If A and B kept their values at t = {time:g} s:", time=t), "orange")
        if verdict:
            say(verdict.steering, canvas.theme.text if verdict.controllable else "orange", 13)
            say(verdict.stability)
        say(self._null_controllable)
        column.top = max(column.top, top + 52)

    def _prediction(self) -> list[Series]:
        names, scene = [f"{it.name}_linear" for it in self._shown], self._scene
        if not all(it in scene.system.signals for it in names):
            return []
        x, y = (scene.player.recent(it, _TRAIL) for it in names)
        # Each change sets the prediction off anew, and far out it is cut off.
        shown = np.maximum(np.abs(x), np.abs(y)) < scene.actual.edge
        return [Series(tr("With no limit"), np.where(shown, x, np.nan), y, "grey", "dashed")]

    def _estimate(self) -> list[Series]:
        scene = self._scene
        names = [scene.system.own_signal(f"{it.name}_estimate") for it in self._shown]
        if not all(it in scene.system.signals for it in names):
            return []
        x, y = (scene.player.recent(it, _TRAIL) for it in names)
        return [Series(tr("Estimate"), x, y, OBSERVER_HUE, "dashed")]

    def _reach(self, path: Array, sets: tuple[Series, ...]) -> Array:
        """Half the width and the height of the view."""
        system, limit = self._scene.actual, known(lambda: self._scene.system.limit, 0.0)
        start = np.abs([(*system.x0, limit)[it] for it in self.axes])
        if self._held and self._held[0] == self._subject and (start <= self._held[1]).all():
            return self._held[1]
        size = max(*map(abs, system.x0), *start) or 1.0
        extents = [np.abs(path).max(axis=1), *(np.abs([it.x, it.y]).max(axis=1) for it in sets)]
        wanted = np.clip(np.max([start, *extents], axis=0), size / 2, _WIDEST * size) * 1.1
        if known(lambda: any(map(self._scene.system.setting, ("reference", "disturbance")))):
            wanted = np.fmax(wanted, 1.1 * extents[0])  # it is meant to leave the origin
        return np.array([(step := round_step(it / 5)) * math.ceil(it / step) for it in wanted])

    def _draw_choosers(self, gui: Gui, plane: Rect, labels: tuple[str, str]) -> None:
        texts = tr("across: {state}", state=labels[0]), tr("up: {state}", state=labels[1])
        for axis, name in enumerate(("across", "up")):
            width = min(gui.canvas.width_of(texts[axis], 12) + 16, plane.width / 2 - 24)
            place = Rect(plane.left if axis else plane.right - width, plane.bottom + 19, width, 18)
            tip = tr("Show the next state ({key})", key="HJ"[axis])
            button(gui, place, texts[axis], partial(self.cycle, axis), name, tip, size=12)
