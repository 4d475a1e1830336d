"""Which limit keeps the fastest cycle from being faster, from moment to moment."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from pygame import FRect as Rect

from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr
from simlab.core.values.palette import Hue, nth_hue
from simlab.models.arm.timing import Limit
from simlab.models.arm.verdict import Trial
from simlab.scenes.arm.cards import take_card
from simlab.ui.canvas import SMALL, Point
from simlab.ui.gui import Gesture, Gui, Region
from simlab.ui.widgets import Column

_PITCH = 25


def hue_of(limit: Limit) -> Hue:
    return "violet" if limit.joint is None else nth_hue(limit.joint)


@lru_cache(maxsize=2)
def _spells(trial: Trial) -> list[tuple[Limit, float, Array]]:
    """Each limit, its share of the moving time, and when it binds, in shares of the whole job."""
    limits, spells = trial.bindings[1], []
    for limit, share in trial.binding_shares.items():
        changes = np.diff([it == limit for it in limits], prepend=False, append=False)
        spells.append((limit, share, np.flatnonzero(changes).reshape(-1, 2) / len(limits)))
    return spells


def draw_binding_card(
    gui: Gui, column: Column, trial: Trial, t: float | None, show: Callable[[float], None]
) -> None:
    """A strip over the job's time for each limit. A click on one `show`s that moment."""
    canvas, theme, job = gui.canvas, gui.canvas.theme, trial.job
    if not (spells := _spells(trial)):
        return
    card = take_card(canvas, column, 32 + _PITCH * len(spells))
    room, now = card.inflate(-20, 0), None if t is None else job.binding(t)

    def press(point: Point, button: int) -> Gesture:
        def move(to: Point) -> None:
            show(job.duration * min(max((to[0] - room.left) / room.width, 0), 1))

        move(point)
        return Gesture(move)

    gui.add(Region(card, "binding", press, tip=tr("Click a strip to see that moment")))
    title = tr("What limits the cycle")
    canvas.text(title, (room.left, card.top + 15), size=12, bold=True, room=room.width)
    for row, (limit, share, spans) in enumerate(spells):
        y = card.top + 34 + _PITCH * row
        colour = hue_of(limit) if limit == now else theme.muted
        canvas.text(limit.label, (room.left, y), colour, SMALL, room=room.width - 40)
        percent = tr("{percent} %", percent=round(100 * share))
        canvas.text(percent, (room.right, y), colour, SMALL, "right")
        canvas.fill(Rect(room.left, y + 8, room.width, 7), theme.control)
        for first, last in (room.width * spans).tolist():
            canvas.fill(Rect(room.left + first, y + 8, last - first, 7), hue_of(limit))
        if t is not None:
            left = room.left + room.width * min(t / job.duration, 1)
            canvas.fill(Rect(left - 1, y + 6, 2, 11), "ink")
