"""The bar below a view, in place of the timeline."""

from pygame import FRect as Rect

from simlab.app.commands import Commands
from simlab.app.views import View
from simlab.core.values.messages import tr
from simlab.ui.gui import Gui
from simlab.ui.keys import shown_key
from simlab.ui.widgets import button, progress_bar


def draw_view_bar(gui: Gui, rect: Rect, view: View, commands: Commands) -> None:
    top = rect.centery - 14
    back = Rect(rect.left + 10, top, 84, 28)
    button(gui, back, tr("‹ Scene"), view.close, "back", tr("Back to the scene (Esc)"), on=True)
    export = Rect(rect.right - 94, top, 84, 28)
    tip = tr("Export ({key})", key=shown_key("ctrl+e"))
    button(gui, export, tr("Export…"), commands.export, "export", tip)
    again = Rect(export.left - 38, top, 32, 28)
    tip = tr("Run again ({key})", key=shown_key("backspace"))
    button(gui, again, "↺", view.restart, "again", tip, flat=True, size=18)
    at, room = (back.right + 14, rect.centery), again.left - back.right - 24
    gui.canvas.text(view.hint, at, gui.canvas.theme.muted, 12, room=room)
    if view.progress is not None:
        progress_bar(gui, Rect(rect.topleft, (rect.width, 3)), max(view.progress, 0.01))
