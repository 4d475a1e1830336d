"""The bar on top: a tab for each scene, and the menus."""

from functools import partial

from pygame import FRect as Rect

from simlab.app.commands import MENUS, Commands
from simlab.app.language import LANGUAGE
from simlab.app.tabs import Tabs
from simlab.core.values.languages import current_language
from simlab.core.values.messages import joined, tr
from simlab.ui.canvas import SMALL
from simlab.ui.gui import Gui, Region
from simlab.ui.keys import shown_key
from simlab.ui.widgets import button, on_click

_NUMBER, _NUMBER_ALONE = 14, 30  # widths: before a title, and as a tab
_MARGINS = (5, 11)  # on each side of a tab, at the least and at the most
_LEAST_TAB = 100  # a title that is cut shorter says too little


def draw_top_bar(gui: Gui, rect: Rect, tabs: Tabs, commands: Commands) -> None:
    canvas, theme = gui.canvas, gui.canvas.theme
    canvas.fill(rect, theme.panel)
    canvas.fill(Rect(rect.left, rect.bottom - 1, rect.width, 1), theme.edge)
    place, tip = Rect(rect.right - 38, 6, 30, 28), tr("Show or hide the panels (Tab)")
    button(gui, place, "◨", commands.panels, "panels", tip, flat=True, size=17)
    place, tip = place.move(-30, 0), tr("Help ({key})", key=shown_key("f1"))
    button(gui, place, "?", commands.help, "help", tip, flat=True, size=15)
    place, label = Rect(place.left - 44, 6, 44, 28), f"{current_language().upper()} ▾"
    button(gui, place, label, commands.language, "language", LANGUAGE, flat=True)
    for menu, title in reversed(MENUS.items()):
        label = joined([title, "▾"])
        width = canvas.width_of(label) + 14
        place = Rect(place.left - width, 6, width, 28)
        button(gui, place, label, partial(commands.open_menu, menu), f"menu {menu}", flat=True)
    rest = Rect(rect.left + 8, rect.top, place.left - rect.left - 8, rect.height)
    _draw_tabs(gui, rest, tabs, commands)


def _draw_tabs(gui: Gui, rect: Rect, tabs: Tabs, commands: Commands) -> None:
    """Short of room they close up, then the last is cut unless open, then one alone is named."""
    canvas, theme = gui.canvas, gui.canvas.theme
    titles, left = tabs.titles, rect.left
    widths = [canvas.width_of(it) + _NUMBER for it in titles.values()]
    margin = min(max((rect.width - sum(widths)) // (2 * len(widths)), _MARGINS[0]), _MARGINS[1])
    widths = [it + 2 * margin for it in widths]
    last = widths[-1] if tabs.slot == list(titles)[-1] else min(widths[-1], _LEAST_TAB)
    crowded = sum(widths[:-1]) + last > rect.width
    for number, (slot, title), width in zip(range(1, 10), titles.items(), widths, strict=False):
        current = slot == tabs.slot
        named = current or not crowded
        tab = Rect(left, 0, min(width if named else _NUMBER_ALONE, rect.right - left), rect.height)
        switch = on_click(partial(commands.switch, slot))
        hot = gui.add(
            Region(tab, f"tab {slot}", switch, tip=title if tab.width < width - 1 else "")
        )
        colour = theme.accent if current else theme.muted
        canvas.text(
            str(number), (tab.left + (margin - 1 if named else 10), tab.centery), colour, SMALL
        )
        if named:
            colour = theme.text if current or hot else theme.muted
            start = tab.left + margin - 1 + _NUMBER
            canvas.text(title, (start, tab.centery), colour, room=tab.right - start - 4)
        if current:
            canvas.fill(
                Rect(tab.left, tab.bottom - 3, tab.width, 3).inflate(-margin, 0), theme.accent
            )
        left = tab.right
