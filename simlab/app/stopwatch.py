"""A stopwatch that runs on the simulation's time, so that slow motion and pauses do not fool it."""

import math

from pygame import FRect as Rect

from simlab.core.values.messages import tr
from simlab.scenes.player import Player
from simlab.ui.canvas import Point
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

    def reset(self) -> None:
        self._run = None

    def put_down(self) -> None:
        self.is_shown = False

    def draw(self, gui: Gui, corner: Point) -> Rect:
        """`corner` is its top right."""
        canvas, theme, seconds = gui.canvas, gui.canvas.theme, self.seconds
        rect = Rect(corner[0] - 210, corner[1], 210, 68)
        gui.add(Region(rect, "stopwatch", on_click(self.press)))
        canvas.box(rect, theme.panel, 8, "yellow" if self.is_running else theme.edge)
        text = tr("{seconds:.3f} s", seconds=0 if math.isnan(seconds) else seconds)
        canvas.text(text, (rect.right - 34, rect.top + 19), size=18, align="right", bold=True)
        key = shown_key("z")
        label = tr("Stop ({key})", key=key) if self.is_running else tr("Start ({key})", key=key)
        tip = tr("It keeps the simulation's time, so slow motion and pauses do not fool it")
        place = Rect(rect.left + 8, rect.bottom - 31, 102, 24)
        button(gui, place, label, self.press, "stopwatch start", tip, size=12)
        place = Rect(place.right + 6, place.top, 86, 24)
        button(gui, place, tr("To zero"), self.reset, "stopwatch reset", size=12)
        place = Rect(rect.right - 26, rect.top + 4, 22, 22)
        button(gui, place, "×", self.put_down, "close stopwatch", flat=True)
        return rect
