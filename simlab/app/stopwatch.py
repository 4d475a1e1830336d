"""A stopwatch that runs on the simulation's time, so that slow motion and pauses do not fool it."""

import math

from pygame import FRect as Rect

from simlab.core.values.messages import tr
from simlab.scenes.player import Player
from simlab.ui.canvas import SMALL
from simlab.ui.gui import Gui, Region
from simlab.ui.keys import shown_key
from simlab.ui.widgets import button, on_click


class Stopwatch:
    def __init__(self, player: Player) -> None:
        self._player = player
        self.is_shown = False
        self._run: object = None
        self._start, self._stop = 0.0, math.nan

    @property
    def is_running(self) -> bool:
        """A restart puts it back to 0."""
        return self.is_shown and self._run is self._player.simulation and math.isnan(self._stop)

    @property
    def seconds(self) -> float:
        """NaN before it is started."""
        if not self.is_shown or self._run is not self._player.simulation:
            return math.nan
        return abs((self._player.simulation.t if self.is_running else self._stop) - self._start)

    def press(self) -> None:
        """Stop it, or start it from 0."""
        simulation = self._player.simulation
        if self.is_running:
            self._stop = simulation.t
        else:
            self.is_shown, self._run = True, simulation
            self._start, self._stop = simulation.t, math.nan

    def put_down(self) -> None:
        self.is_shown = False

    def draw(self, gui: Gui, stage: Rect) -> None:
        canvas, theme, seconds = gui.canvas, gui.canvas.theme, self.seconds
        rect = Rect(stage.right - 162, stage.top + 46, 150, 54)
        gui.add(Region(rect, "stopwatch", on_click(self.press)))
        canvas.box(rect, theme.panel, 8, "yellow" if self.is_running else theme.edge)
        text = f"{0 if math.isnan(seconds) else seconds:.3f} s"
        canvas.text(text, (rect.right - 34, rect.top + 19), size=18, align="right", bold=True)
        key = shown_key("z")
        hint = tr("{key} stops", key=key) if self.is_running else tr("{key} starts anew", key=key)
        canvas.text(
            hint, (rect.right - 34, rect.bottom - 13), theme.muted, SMALL, "right", room=110
        )
        corner = Rect(rect.right - 26, rect.top + 4, 22, 22)
        button(gui, corner, "×", self.put_down, "close stopwatch", flat=True)
