"""The bar below a view, in place of the timeline. A study that plays has a timeline of its own."""

from pygame import FRect as Rect

from simlab.app.commands import Commands
from simlab.app.playing import PlayingView
from simlab.app.reel import Reel
from simlab.app.transport import add_track, draw_buttons
from simlab.app.views import View
from simlab.core.values.messages import arranged, tr
from simlab.ui.canvas import SMALL, Point
from simlab.ui.gui import Gui
from simlab.ui.keys import bindings_of, shown_key
from simlab.ui.widgets import button, field, progress_bar


def draw_view_bar(gui: Gui, rect: Rect, view: View, commands: Commands) -> None:
    canvas, top = gui.canvas, rect.centery - 14
    label = tr("‹ Scene")
    back = Rect(rect.left + 10, top, max(canvas.width_of(label) + 20, 84), 28)
    button(gui, back, label, view.close, "back", tr("Back to the scene (Esc)"), on=True)
    label, tip = tr("Export…"), tr("Export ({key})", key=shown_key("ctrl+e"))
    export = Rect(0, top, max(canvas.width_of(label) + 20, 84), 28).move_to(right=rect.right - 10)
    button(gui, export, label, commands.export, "export", tip)
    rest = Rect(back.right + 8, rect.top, export.left - back.right - 14, rect.height)
    again = Rect(rest.left if isinstance(view, PlayingView) else rest.right - 32, top, 32, 28)
    tip = tr("Run again ({key})", key=shown_key("backspace"))
    button(gui, again, "↺", view.restart, "again", tip, flat=True, size=18)
    rest.width -= again.width
    if isinstance(view, PlayingView):
        _draw_playback(gui, rest.move(again.width, 0), view)
        return
    at = (rest.left + 6, rect.centery)
    canvas.text(view.hint, at, canvas.theme.muted, 12, room=rest.width - 10)
    if view.progress is not None:
        progress_bar(gui, Rect(rect.topleft, (rect.width, 3)), max(view.progress, 0.01))


def _draw_playback(gui: Gui, rect: Rect, view: PlayingView) -> None:
    reel, keys = view.reel, bindings_of(view)
    tips = {it.name: arranged("{label} ({key})", label=it.label, key=it.shown) for it in keys}
    left = draw_buttons(gui, (rect.left + 2, rect.centery), view, tips, reel.playing, reel.speed)
    clock, exact = Rect(rect.right - 100, rect.centery - 12, 96, 24), view.clock
    field(gui, clock, "time", f"{exact} s", view.go_to, tips["type_time"], lambda: exact)
    track = Rect(left + 14, rect.top + 4, clock.left - left - 30, rect.height - 8)
    _draw_track(gui, track, reel)
    status = tr("Working…") if reel.t > reel.latest + 0.5 else view.hint
    at = (track.right, track.top + 5)
    gui.canvas.text(status, at, gui.canvas.theme.muted, SMALL, "right", room=track.width)


def _draw_track(gui: Gui, rect: Rect, reel: Reel) -> None:
    canvas, theme = gui.canvas, gui.canvas.theme

    def scrub(point: Point) -> None:
        reel.seek(round((point[0] - rect.left) / rect.width * reel.length, 3))

    hot = add_track(gui, rect, scrub)
    length, latest, y = reel.length or 1, reel.latest, rect.centery + 3
    for t, colour in (
        (length, theme.control),
        (latest, theme.hover),
        (min(reel.t, latest), theme.accent),
    ):
        canvas.fill(Rect(rect.left, y - 2, rect.width * t / length, 4), colour)
    canvas.disc(
        (rect.left + rect.width * min(reel.t / length, 1), y), 7 if hot else 6, theme.accent
    )
