"""A measured table in a tab: on its plots, and as a second body on its stage."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from pygame import FRect as Rect

from simlab.app.services import Services
from simlab.core.mechanics.signals import TIME, signal_axis
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.measurement import Measurement
from simlab.core.values.messages import joined, tr
from simlab.core.values.palette import Hue
from simlab.core.values.reports import Axis, Chart, Limits, Series
from simlab.files.measurements import Interpretation, interpret
from simlab.files.measurements.assignment import MIN_ROWS, TRIAL, roles_of
from simlab.files.recordings import Recording, read_recording
from simlab.scenes.scene import Plot, Scene
from simlab.ui.canvas import Canvas
from simlab.ui.gui import Gui, Region
from simlab.ui.keys import shown_key
from simlab.ui.widgets import button

HUE: Hue = "pink"

_DRAWN = 6000  # points of a series, at the most
_WHOLE = (-math.inf, math.inf)


def thinned(label: str, x: Array, y: Array, hue: Hue = HUE) -> Series:
    step = len(x) // _DRAWN + 1
    return Series(label, x[::step], y[::step], hue, "dots" if len(x) > 200 else "line")


class Data:
    """Its first row that is not cropped away lies at the simulation's t = 0."""

    def __init__(
        self, recording: Recording, system: System, columns: dict[str, str], crop: Limits = _WHOLE
    ) -> None:
        self.recording, self.roles = recording, roles_of(system)
        self.columns = {role: it for role, it in columns.items() if role in {*self.roles, TRIAL}}
        self.interpretation: Interpretation = interpret(recording, system, self.columns)
        self.whole = self.measurement = self.interpretation.measurement
        if len(part := self.whole.cropped(*crop).t) >= MIN_ROWS:
            self.crop(part[0], part[-1])

    @property
    def span(self) -> Limits:
        return float(self.measurement.t[0]), float(self.measurement.t[-1])

    @property
    def is_cropped(self) -> bool:
        return len(self.measurement.t) < len(self.whole.t)

    def crop(self, start: float, end: float) -> None:
        part = self.whole.cropped(start, end)
        if len(part.t) < MIN_ROWS:
            raise SimlabError(
                tr("that leaves fewer than {least} rows. Keep a longer time.", least=MIN_ROWS)
            )
        self.measurement = part

    @cached_property
    def leading(self) -> str:
        """The first signal, or else the clearest of the other columns."""
        return next(iter(self.whole.signals or self.whole.others))

    def _during(self, span: Limits) -> tuple[Array, Measurement]:
        start = self.span[0]
        part = self.measurement.cropped(start + span[0], start + span[1])
        return part.t - start, part

    def series(self, plot: Plot, span: Limits) -> list[Series]:
        t, part = self._during(span)
        x = t if plot.x == "t" else part.signals.get(plot.x)
        names = [it for it in plot.y if it in part.signals]
        if x is None:
            return []
        return [
            thinned("" if i else tr("Measured"), x, part.signals[it]) for i, it in enumerate(names)
        ]

    def chart(self, span: Limits) -> Chart:
        """For when none of the scene's plots has any of it."""
        (t, part), name = self._during(span), self.leading
        axes = Axis(signal_axis([TIME]).label, "s", span), Axis(name, part.units[name])
        values = (part.signals | part.others)[name]
        return Chart(tr("Measured"), *axes, (thinned("", t, values),))

    def phase_at(self, system: System, t: float, model: Array) -> Array | None:
        """What was not measured is as in the `model`'s phase. None where there is no data."""
        times, signals = self.measurement.t, self.measurement.signals
        places = {i: it.name for i, it in enumerate(system.variables) if it.name in signals}
        if not places or (now := times[0] + t) > times[-1]:
            return None
        row, phase = max(int(np.searchsorted(times, now)), 1), model.copy()
        rates = np.arange(len(phase))[system.layout.rates]
        positions = np.arange(len(phase))[system.layout.positions].tolist()
        for index, name in places.items():
            slope = (signals[name][row] - signals[name][row - 1]) / (times[row] - times[row - 1])
            phase[index] = signals[name][row] + slope * (now - times[row])
            if index in positions:
                phase[rates[positions.index(index)]] = slope
        return phase if np.isfinite(phase).all() else None


class DataSlot:
    """It holds a tab's data, if there is any, and reads it in the background."""

    def __init__(self, scene: Scene, services: Services) -> None:
        self._scene, self._services = scene, services
        self.data: Data | None = None
        self.free: list[str] = []  # the parameters that are ticked
        self._interpreted_for: Sequence[str] = ()
        self._request = 0  # a job's answer counts only if nothing was asked since

    def _start(self, name: str, work: Callable[[], Data], then: Callable[[], None]) -> None:
        self._request += 1
        self._interpreted_for, request = list(self._scene.system.signals), self._request

        def take(data: Data) -> None:
            if request == self._request:
                self.data = data
                then()

        self._services.start(tr("Reading {name}…", name=name), work, take)

    def open(self, path: Path, then: Callable[[], None]) -> None:
        system = self._scene.system

        def work() -> Data:
            return Data(read_recording(path), system, {})

        def opened() -> None:
            self._announce()
            then()

        self._start(path.name, work, opened)

    def _announce(self) -> None:
        """The scene starts again beside the data, with as many links as were measured."""
        assert self.data
        player, system, found = self._scene.player, self._scene.system, self.data.whole
        is_measured = [it.name in found.signals for it in system.coordinates]
        count = sum(is_measured)
        resizing = system.resized(count) if count and all(is_measured[:count]) else None
        text = tr("Opened {name}: {rows} rows.", name=found.origin, rows=len(found.t))
        player.restart()
        if count < len(is_measured) and resizing and not player.setup.fixed:
            player.set(resizing.changes)
            text = joined([text, tr("The scene now has as many links as were measured.")])
        player.playing = True
        self._services.say(text if count else joined([text, *found.notes]))

    def choose(self, columns: dict[str, str]) -> None:
        """Interpret it anew, with these roles changed. If that fails, it stays as it was."""
        if not (data := self.data):
            return
        uses = data.interpretation.uses if columns.keys() - {TRIAL} else {}
        kept = {role: str(it.channel.number) for role, it in uses.items() if role != "t"}
        crop = data.span if data.is_cropped and not {"t", TRIAL} & set(columns) else _WHOLE
        system, roles = self._scene.system, kept | data.columns | columns
        work = partial(Data, data.recording, system, roles, crop)
        self._start(data.recording.origin, work, lambda: None)

    def update(self) -> None:
        """A link more or less changes what the columns can mean."""
        is_idle = self.data and not self._services.jobs
        if is_idle and self._interpreted_for != list(self._scene.system.signals):
            self.choose({})

    def remove(self) -> None:
        self.data = None
        self._request += 1

    def draw_body(self, canvas: Canvas) -> None:
        scene, system = self._scene, self._scene.system
        if not self.data:
            return
        model = scene.state[system.layout.phase]
        if (phase := self.data.phase_at(system, scene.t, model)) is not None:
            scene.draw_measured(canvas, phase, HUE)

    def draw_bar(self, gui: Gui, rect: Rect, open_view: Callable[[], None]) -> None:
        """Above the stage: what the data is, and the way to the fit."""
        if not (data := self.data):
            return
        canvas, found = gui.canvas, data.measurement
        canvas.fill(rect, canvas.theme.panel)
        canvas.ring((rect.left + 18, rect.centery), 5, HUE, 2)
        cross = Rect(rect.right - 34, rect.centery - 12, 26, 24)
        button(gui, cross, "✕", self.remove, "remove data", tr("Remove the data"), flat=True)
        label = tr("Columns and fit…")
        box = Rect(0, cross.top, canvas.width_of(label) + 24, 24).move_to(right=cross.left - 6)
        tip = tr("Columns, crop and fit ({key})", key=shown_key("ctrl+m"))
        button(gui, box, label, open_view, "data", tip, on=True)
        left = rect.left + 32
        left += canvas.text(found.origin, (left, rect.centery), room=0.3 * rect.width) + 12
        notes, room = (
            joined(found.notes[::-1]),
            Rect(left, rect.top, box.left - left - 10, rect.height),
        )
        gui.add(Region(room, "data notes", tip=joined(found.notes)))
        canvas.text(notes, room.midleft, canvas.theme.muted, 12, room=room.width)
