"""One frame of the window: tabs on top, the stage, the plots, the panel and the timeline."""

from functools import partial

from pygame import FRect as Rect

from simlab.app import panel
from simlab.app.commands import MENUS, Commands
from simlab.app.services import Services
from simlab.app.tab import Tab
from simlab.app.tabs import Tabs
from simlab.app.timeline import Playback
from simlab.app.topbar import draw_top_bar
from simlab.app.viewbar import draw_view_bar
from simlab.core.values.messages import sentence
from simlab.ui.canvas import LARGE
from simlab.ui.gui import Gui
from simlab.ui.keys import bindings_of
from simlab.ui.popups import Menu
from simlab.ui.widgets import bubble

_TOP, _BOTTOM, _DATA_BAR = 40, 44, 32
_NOTICES = 420  # the width that messages need


def draw_window(
    gui: Gui, tabs: Tabs, services: Services, commands: Commands, resting: bool
) -> None:
    """With `resting`, the pointer has been still long enough for a tip."""
    canvas, window, tab = gui.canvas, gui.canvas.rect, tabs.current
    side = panel.WIDTH if tab.shows_panels else 0
    middle = Rect(0, _TOP, window.width - side, window.height - _TOP - _BOTTOM)
    plots = _plots_height(tab, middle.height)
    bar = Rect(middle.topleft, (middle.width, _DATA_BAR if tab.data.data else 0))
    card = Rect(bar.bottomleft, (tab.card.width(middle.width), middle.height - bar.height - plots))
    stage = tab.scene.stage = Rect(card.topright, (middle.width - card.width, card.height))

    gui.begin_frame()
    canvas.fill(middle, canvas.theme.stage)
    # Each part is guarded alone: a fault in a scene leaves the menus and the other tabs working.
    with services.guard(), canvas.clipped(middle):
        if tab.view:
            canvas.text(
                tab.view.title, (20, _TOP + 22), size=LARGE, bold=True, room=middle.width - 40
            )
            tab.view.draw(gui, Rect(0, _TOP + 42, middle.width, middle.height - 42))
        elif tab.plots.enlarged is not None:
            tab.plots.draw(gui, middle)
        else:
            tab.data.draw_bar(gui, bar, tab.open_fit)
            tab.card.draw(gui, card)
            tab.draw_stage(gui, stage)
            if plots:
                tab.plots.draw(gui, Rect(card.bottomleft, (middle.width, plots)))
                canvas.fill(Rect(card.bottomleft, (middle.width, 1)), canvas.theme.edge)
    if side:
        with services.guard():
            extras = bindings_of(commands, "copy_model")
            panel.draw_panel(
                gui, Rect(middle.topright, (side, middle.height)), tab, services, extras
            )
    top = Rect(0, 0, window.width, _TOP)
    gui.still(
        "top bar", top, (tabs.titles, tabs.slot), partial(draw_top_bar, gui, top, tabs, commands)
    )
    with services.guard():
        _draw_bottom_bar(gui, Rect(0, middle.bottom, window.width, _BOTTOM), tab, commands)
    while services.after_drawing:
        with services.guard():
            services.after_drawing.pop()()
    with services.guard():
        if tab.view:  # its controls are at the left
            stage = middle.clip(middle.move(max(middle.width - _NOTICES, 0), 0))
        services.draw_notices(gui, stage if tab.view or tab.plots.enlarged is None else middle)
        services.draw_popups(gui)
        if isinstance(services.popup, Menu):  # one click leads from one menu to the next
            buttons = [f"menu {it}" for it in MENUS]
            gui.regions += [it for it in gui.regions if it.name in buttons]
        _draw_notes(gui, resting)
    gui.end_frame()


def _plots_height(tab: Tab, room: float) -> float:
    if tab.plots.cursors.in_hand:  # the plots are then what is being looked at
        return min(0.45 * room, 360)
    height = min(max(0.25 * room, 150), 260)
    return height if tab.shows_panels and room - height >= tab.scene.least_stage_height else 0


def _draw_bottom_bar(gui: Gui, rect: Rect, tab: Tab, commands: Commands) -> None:
    canvas = gui.canvas
    canvas.fill(rect, canvas.theme.panel)
    canvas.fill(Rect(rect.topleft, (rect.width, 1)), canvas.theme.edge)
    if tab.view:
        draw_view_bar(gui, rect, tab.view, commands)
    else:
        Playback(tab.player, gui).draw(rect)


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
