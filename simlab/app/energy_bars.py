"""The energies of any system as bars, with the potential counted from rest."""

import numpy as np
from pygame import FRect as Rect

from simlab.core.mechanics.oscillations import small_oscillations
from simlab.core.mechanics.signals import Rows
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr
from simlab.core.values.numbers import format_quantity
from simlab.core.values.palette import Hue
from simlab.scenes.noise import noise_in
from simlab.scenes.scene import Scene
from simlab.ui.canvas import SMALL, Canvas, Point
from simlab.ui.gui import Gui, Region
from simlab.ui.jobs import Finding
from simlab.ui.widgets import Column, button

_WIDTH, _ROW = 210, 31
_REMEMBERED = 120.0  # s of the run, whose greatest energy fills a bar


def has_bars(system: System) -> bool:
    return system.has_energy and system.own_signal("energy") in system.signals


class EnergyBars:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._rest: Finding[Array] = Finding(_rest_of)

    def _recent(self, signal: str) -> Array:
        """Since a parameter last changed, as that may have moved the energy's zero."""
        scene = self._scene
        marks = reversed(scene.player.simulation.marks)
        since = next((it.t for it in marks if it.kind == "changed" and it.t <= scene.t), 0.0)
        seconds = min(scene.t - since, _REMEMBERED)
        return scene.player.recent(scene.system.own_signal(signal), seconds)

    def levels(self) -> tuple[dict[str, float], float, bool]:
        """Each energy, that of a full bar, and whether the zero is a rest.

        A system with no stable rest, such as a planet, counts from the lowest that it has been.
        """
        scene, system = self._scene, self._scene.system
        self._rest.ask(scene.actual, patience=0.02)
        kinetic, potential = self._recent("kinetic"), self._recent("potential")
        zero, at_rest = float(potential.min()), False
        if (state := self._rest.answer) is not None:
            resting = float(system.energies(Rows.of(scene.t, state)).potential[0])
            if at_rest := resting <= zero + 1e-9 * abs(zero):
                zero = resting
        full = float((kinetic + potential).max()) - zero
        found = {"kinetic": kinetic[-1], "potential": potential[-1] - zero}
        found["energy"] = found["kinetic"] + found["potential"]
        if system.own_signal("heat") in system.signals and (heat := self._recent("heat")[-1]):
            found["heat"] = heat
            if not np.ptp(self._recent("work")):  # under a drive, the heat would dwarf the rest
                full = max(full, found["energy"] + heat)
        noise = max(noise_in(system, full), 1e-12 * abs(zero))
        return {name: float(it) * (it > noise) for name, it in found.items()}, full, at_rest

    def draw(self, gui: Gui, corner: Point) -> None:
        """`corner` is its top right."""
        canvas, theme, system = gui.canvas, gui.canvas.theme, self._scene.system
        levels, full, at_rest = self.levels()
        rect = Rect(corner[0] - _WIDTH, corner[1], _WIDTH, 34 + _ROW * len(levels))
        canvas.box(rect, theme.panel, 8, theme.edge)
        tip = tr("The zero of potential energy is a choice. The panel and plots keep the model's")
        gui.add(Region(rect, "energy bars", tip=tip))
        column = Column(rect.left + 10, rect.top + 4, rect.width - 20)
        title = tr("Counted from rest") if at_rest else tr("From the lowest point")
        canvas.text(title, column.take(22, 2).midleft, size=12, bold=True, room=column.width - 18)
        if not self._scene.is_filmed:
            place = Rect(rect.right - 26, rect.top + 4, 22, 22)
            button(gui, place, "×", self.close, "close energy bars", flat=True)
        signals = {name: system.signals[system.own_signal(name)] for name in levels}
        for name, level in levels.items():
            row, track = column.take(17), column.take(9, _ROW - 26)
            width = canvas.text(format_quantity(level, "J"), row.midright, size=12, align="right")
            room = row.width - width - 6
            canvas.text(signals[name].label, row.midleft, theme.muted, SMALL, room=room)
            parts = ("kinetic", "potential") if name == "energy" else (name,)
            shares = [(levels[it] / full if full > 0 else 0.0, signals[it].hue) for it in parts]
            _draw_bar(canvas, track, shares)

    def close(self) -> None:
        self._scene.shows_energy = False


def _draw_bar(canvas: Canvas, track: Rect, shares: list[tuple[float, Hue]]) -> None:
    canvas.fill(track, canvas.theme.control)
    left = track.left
    for share, hue in shares:
        width = min(share * track.width, track.right - left)
        canvas.fill(Rect(left, track.top, width, track.height), hue)
        left += width


def _rest_of(system: System) -> Array:
    phase = small_oscillations(system).rest
    return np.pad(phase, (0, system.layout.size - len(phase)))
