"""Playback: its keys, and the bar with the timeline below the stage."""

from functools import partial

import numpy as np
from pygame import FRect as Rect

from simlab.app.transport import add_track, draw_buttons, faster_than, outside_span, slower_than
from simlab.core.engine.commands import TICKS_PER_SECOND, Act, tick_at, time_of
from simlab.core.engine.motion import MAX_DURATION
from simlab.core.engine.trace import Mark
from simlab.core.values.messages import arranged, tr
from simlab.core.values.numbers import format_number, read_number
from simlab.scenes.player import Player
from simlab.ui.canvas import SMALL, Point
from simlab.ui.editor import Editor
from simlab.ui.gui import TURNS, Gui
from simlab.ui.keys import declared_keys, key, shown_key
from simlab.ui.widgets import bubble, field

_STEP = 4  # ticks
_STEP_BUDGET = 0.03  # s of work
_LEAST_SPAN = 10 * TICKS_PER_SECOND


class Playback:
    def __init__(self, player: Player, gui: Gui) -> None:
        self.player, self.simulation, self.gui = player, player.simulation, gui

    @key("space", tr("Play or pause"), group="playback")
    def toggle(self) -> None:
        self.player.playing = not self.player.playing

    @key("left", tr("Step back"), repeats=True, group="playback")
    def step_back(self) -> None:
        self.player.seek(self.simulation.tick - _STEP)

    @key("right", tr("Step on"), repeats=True, group="playback")
    def step_on(self) -> None:
        self.player.seek(self.simulation.tick + _STEP, _STEP_BUDGET)

    @key("+ =", tr("Faster"), group="playback")
    def faster(self) -> None:
        self.player.speed = faster_than(self.player.speed)

    @key("-", tr("Slower"), group="playback")
    def slower(self) -> None:
        self.player.speed = slower_than(self.player.speed)

    @key("backspace", tr("Restart"), group="playback")
    def restart(self) -> None:
        self.player.restart()

    @key("pgup [", tr("Previous mark"), group="playback")
    def previous_mark(self) -> None:
        ticks = [_tick_of(it) for it in self.simulation.marks]
        self.player.seek(max((it for it in ticks if it < self.simulation.tick), default=0))

    @key("pgdn ]", tr("Next mark"), group="playback")
    def next_mark(self) -> None:
        ticks, last = map(_tick_of, self.simulation.marks), self.simulation.history.end - 1
        self.player.seek(
            min((it for it in ticks if self.simulation.tick < it <= last), default=last)
        )

    @key("home", tr("Go to the earliest moment"), group="playback")
    def earliest(self) -> None:
        self.player.seek(0)

    @key("end", tr("Go to the latest moment"), group="playback")
    def latest(self) -> None:
        self.player.seek(self.simulation.history.end - 1)

    @key("g", tr("Go to a time, or stop at it"), group="playback")
    def type_time(self) -> None:
        self.gui.editor = Editor("time", f"{self.simulation.t:.3f}", self._go_to)

    @key("delete", tr("Go on from here, afresh"), group="playback")
    def cut(self) -> None:
        if self.simulation.has_future:
            self.simulation.apply(Act("release"))
        self.player.playing = True

    def _go_to(self, text: str) -> None:
        t, first = read_number(text, "s"), time_of(self.simulation.history.first)
        last = first + MAX_DURATION
        if not first <= t <= last:
            raise outside_span(first, last)
        self.player.go_to(tick_at(t))

    def draw(self, rect: Rect) -> None:
        gui, player = self.gui, self.player
        shows = (player, player.simulation, player.playing, player.speed)
        at = (rect.left + 8, rect.centery)
        buttons = partial(draw_buttons, gui, at, self, _TIPS, player.playing, player.speed)
        left = gui.still("playback", rect, shows, buttons)
        gui.in_turn("clock", rect, 1, TURNS, shows, partial(self._draw_time, rect, left))

    def _draw_time(self, rect: Rect, left: float) -> None:
        clock = Rect(rect.right - 108, rect.centery - 12, 96, 24)
        exact = f"{self.simulation.t:.3f}"
        field(self.gui, clock, "time", f"{exact} s", self._go_to, _TIPS["type_time"], lambda: exact)
        self._draw_track(Rect(left + 14, rect.top + 4, clock.left - left - 30, rect.height - 8))

    def _draw_track(self, rect: Rect) -> None:
        gui, canvas, theme, simulation = (
            self.gui,
            self.gui.canvas,
            self.gui.canvas.theme,
            self.simulation,
        )
        first, last = simulation.history.first, simulation.history.end - 1
        per_tick = rect.width / max(last - first, _LEAST_SPAN)

        def place(tick: float) -> float:
            return rect.left + (tick - first) * per_tick

        def scrub(point: Point) -> None:
            tick = first + round((point[0] - rect.left) / per_tick)
            self.player.seek(min(tick, self.player.simulation.history.end - 1))

        hot = add_track(gui, rect, scrub)
        y = rect.centery + 3
        for tick, colour in (
            (first + rect.width / per_tick, theme.grid),
            (last, theme.hover),
            (simulation.tick, theme.accent),
        ):
            canvas.fill(Rect(rect.left, y - 2, place(tick) - rect.left, 4), colour)
        marks = simulation.marks[:: len(simulation.marks) // 400 + 1]
        xs = np.array([place(it.t * TICKS_PER_SECOND) for it in marks])
        canvas.dots(np.column_stack([xs, np.full_like(xs, y + 8)]), "orange", 2.2)
        canvas.disc((place(simulation.tick), y), 7 if hot else 6, theme.accent)
        canvas.text(
            self._status(), (rect.right, rect.top + 5), theme.muted, SMALL, "right", room=rect.width
        )
        if hot and gui.pointer and marks:
            index = int(np.abs(xs - gui.pointer[0]).argmin())
            if abs(xs[index] - gui.pointer[0]) < 6:
                text = tr("{label} at {t:.3f} s", label=marks[index].label, t=marks[index].t)
                gui.overlays.append(
                    partial(bubble, gui, text, Rect(xs[index], rect.top, 0, rect.height))
                )

    def _status(self) -> str:
        player = self.player
        if player.playing and player.pace < 0.9:
            return tr(
                "Slowed to {speed}× to stay exact",
                speed=format_number(player.pace * player.speed, 2),
            )
        if player.stop_tick is not None:
            return tr("Stops at {t:g} s", t=time_of(player.stop_tick))
        return tr("Replaying. Any change goes on from here.") if self.simulation.has_future else ""


_TIPS = {
    name: arranged("{label} ({key})", label=it.label, key=shown_key(it.keys.split()[0]))
    for name, it in declared_keys(Playback).items()
}


def _tick_of(mark: Mark) -> int:
    """The first tick at which it has happened."""
    return int(np.ceil(mark.t * TICKS_PER_SECOND - 1e-6))
