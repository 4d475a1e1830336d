"""One frame of the window: tabs on top, the stage, the plots, the panel and the timeline."""

from functools import partial
from typing import TYPE_CHECKING

from pygame import FRect as Rect

from simlab.app import panel
from simlab.app.commands import MENUS
from simlab.app.desk import Desk
from simlab.app.host import sentence
from simlab.app.timeline import Playback
from simlab.app.topbar import draw_top_bar
from simlab.app.views import View
from simlab.ui.canvas import LARGE
from simlab.ui.gui import Gui
from simlab.ui.keys import bindings_of
from simlab.ui.popups import Menu
from simlab.ui.widgets import bubble, button, progress_bar

if TYPE_CHECKING:
    from simlab.app.shell import Shell

_TOP, _BOTTOM = 40, 44


def draw_window(shell: "Shell") -> None:
    gui, desk, host = shell.gui, shell.tabs.desk, shell.host
    canvas, window = gui.canvas, gui.canvas.rect
    side = panel.WIDTH if desk.shows_panels else 0
    middle = Rect(0, _TOP, window.width - side, window.height - _TOP - _BOTTOM)
    plots = _plots_height(desk, middle.height)
    stage = desk.scene.stage = Rect(middle.topleft, (middle.width, middle.height - plots))

    gui.begin_frame()
    canvas.fill(middle, canvas.theme.stage)
    # Each part is guarded alone: a fault in a scene leaves the menus and the other tabs working.
    with host.guard(), canvas.clipped(middle):
        if desk.view:
            canvas.text(
                desk.view.title, (20, _TOP + 22), size=LARGE, bold=True, room=middle.width - 40
            )
            desk.view.draw(gui, Rect(0, _TOP + 42, middle.width, middle.height - 42))
        elif desk.plots.enlarged is not None:
            desk.plots.draw(gui, middle)
        else:
            desk.draw_stage(gui, stage)
            if plots:
                desk.plots.draw(gui, Rect(stage.bottomleft, (stage.width, plots)))
                canvas.fill(Rect(stage.bottomleft, (stage.width, 1)), canvas.theme.edge)
    if side:
        with host.guard():
            extras = bindings_of(shell.commands, "copy_model")
            panel.draw_panel(gui, Rect(middle.topright, (side, middle.height)), desk, host, extras)
    top = Rect(0, 0, window.width, _TOP)
    gui.still(
        "top bar", top, (shell.tabs.titles, shell.tabs.slot), partial(draw_top_bar, shell, top)
    )
    with host.guard():
        _draw_bottom_bar(shell, Rect(0, middle.bottom, window.width, _BOTTOM))
    while host.after_drawing:
        with host.guard():
            host.after_drawing.pop()()
    with host.guard():
        if host.popup:
            gui.cover()
            host.popup.draw(gui)
        if isinstance(host.popup, Menu):  # one click leads from one menu to the next
            gui.regions += [it for it in gui.regions if it.name in MENUS]
        host.draw_notices(gui, middle if desk.view or desk.plots.enlarged is not None else stage)
        _draw_notes(gui, shell.resting)
    gui.end_frame()


def _plots_height(desk: Desk, room: float) -> float:
    if desk.plots.cursors.in_hand:  # the plots are then what is being looked at
        return min(0.45 * room, 360)
    height = min(max(0.25 * room, 150), 260)
    return height if desk.shows_panels and room - height >= desk.scene.least_stage_height else 0


def _draw_bottom_bar(shell: "Shell", rect: Rect) -> None:
    canvas, desk = shell.gui.canvas, shell.tabs.desk
    canvas.fill(rect, canvas.theme.panel)
    canvas.fill(Rect(rect.topleft, (rect.width, 1)), canvas.theme.edge)
    if desk.view:
        _draw_view_bar(shell, rect, desk.view)
    else:
        Playback(desk.bench, shell.gui).draw(rect)


def _draw_view_bar(shell: "Shell", rect: Rect, view: View) -> None:
    gui, commands, top = shell.gui, shell.commands, rect.centery - 14
    back = Rect(rect.left + 10, top, 84, 28)
    button(gui, back, "‹ Scene", view.close, "back", "Back to the scene (Esc)", on=True)
    export = Rect(rect.right - 94, top, 84, 28)
    button(gui, export, "Export…", commands.export, "export", "Export (Ctrl+E)")
    again = Rect(export.left - 38, top, 32, 28)
    button(gui, again, "↺", view.restart, "again", "Run again (Backspace)", flat=True, size=18)
    at, room = (back.right + 14, rect.centery), again.left - back.right - 24
    gui.canvas.text(view.hint, at, gui.canvas.theme.muted, 12, room=room)
    if view.progress is not None:
        progress_bar(gui, Rect(rect.topleft, (rect.width, 3)), max(view.progress, 0.01))


def _draw_notes(gui: Gui, resting: bool) -> None:
    """What floats above everything: a field's error, or the tip for where the pointer rests."""
    for overlay in gui.overlays:
        overlay()
    if gui.editor and gui.editor.error:
        beside = next(
            (it.rect for it in gui.regions if it.name == gui.editor.name), gui.canvas.rect
        )
        bubble(gui, sentence(gui.editor.error), beside, alarm=True)
    elif resting and gui.hovered and gui.hovered.tip and not (gui.editor or gui.dragged):
        bubble(gui, gui.hovered.tip, gui.hovered.rect)
