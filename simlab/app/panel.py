"""The side panel: read-outs, parameters, and the scene's own controls."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from pygame import FRect as Rect

from simlab.app.services import Services
from simlab.app.tab import Tab
from simlab.app.views import View
from simlab.core.values.hidden import known
from simlab.core.values.messages import tr
from simlab.core.values.parameters import Parameter
from simlab.scenes.about import preset_label
from simlab.scenes.player import Player
from simlab.scenes.scene import Readout
from simlab.ui.canvas import SMALL, Point
from simlab.ui.form import Subject
from simlab.ui.gui import TURNS, Gui
from simlab.ui.keys import Binding, bindings_of
from simlab.ui.popups import Menu
from simlab.ui.widgets import ROW, Column, binding_row, button

WIDTH = 290


def presets_menu(player: Player, corner: Point) -> Menu:
    labels = {None: tr("Defaults")} | {it: preset_label(it) for it in player.setup.model.presets}
    entries = [
        Binding(
            f"preset {name}" if name else "defaults", "", label, partial(player.choose_preset, name)
        )
        for name, label in labels.items()
    ]
    return Menu(corner, lambda: entries)


def draw_panel(gui: Gui, rect: Rect, tab: Tab, services: Services, extras: list[Binding]) -> None:
    """While the run plays, its read-outs change ten times a second: more could not be read."""
    shows = (tab, tab.scene.system, tab.form.state, tab.scroll.offset)
    draw = partial(_draw_panel, gui, rect, tab, services, extras)
    gui.in_turn("whole panel", rect, -1, 2 * TURNS, shows, draw)


def _draw_panel(gui: Gui, rect: Rect, tab: Tab, services: Services, extras: list[Binding]) -> None:
    canvas, scene, form = gui.canvas, tab.scene, tab.form
    canvas.fill(rect, canvas.theme.panel)
    canvas.fill(Rect(rect.topleft, (1, rect.height)), canvas.theme.edge)
    unhidden = (it for it in scene.system.schema.values() if it.name not in tab.player.setup.hidden)
    offered = [it for it in unhidden if known(partial(scene.shows, it), True)]
    plain = (it for it in bindings_of(scene) if it.name not in scene.advanced)
    controls = [] if tab.view else [*plain, *extras]
    with tab.scroll.area(gui, rect, 16) as column:
        top = column.take(8).bottom
        if tab.view:
            _draw_options(gui, column, tab.view)
        else:
            _draw_readouts(gui, column, known(scene.readouts, ()))
            if tab.shows_expert_readouts:
                _draw_readouts(gui, column, known(scene.expert_readouts, ()))
        if column.top > top:
            _draw_rule(gui, column)
        shows = (tab.player, scene.system, offered, controls, form.state)
        draw = partial(_draw_settings, gui, column, tab, services, offered, controls)
        rest = Rect(rect.left, column.top, rect.width, max(rect.bottom - column.top, 0))
        column.top = gui.still("settings", rest, shows, draw)


def _draw_settings(
    gui: Gui,
    column: Column,
    tab: Tab,
    services: Services,
    offered: list[Parameter[Any]],
    controls: list[Binding],
) -> float:
    """Returns where they end."""
    player, scene, row = tab.player, tab.scene, _draw_heading(gui, column, tr("PARAMETERS"))
    place = Rect(row.right - 112, row.top, 112, 22)
    menu = partial(services.show, presets_menu(player, place.bottomleft))
    button(gui, place, tr("Presets ▾"), menu, "presets", tr("Start from a preset (O)"), size=12)
    locked, stand_ins = player.setup.locked, scene.stand_ins()
    subject = Subject(scene.system, player.set, player.settle, locked, scene.is_slow, stand_ins)
    shown = [known(partial(scene.as_shown, it), it) for it in offered]
    tab.form.draw(gui, column, subject, shown, scene.section)
    if controls:
        _draw_rule(gui, column)
        _draw_heading(gui, column, tr("CONTROLS"))
    for binding in controls:
        binding_row(gui, column.take(ROW - 2).inflate(14, 0), binding)
    return column.take(8).bottom


def _draw_options(gui: Gui, column: Column, view: View) -> None:
    if options := view.options:
        _draw_heading(gui, column, tr("THIS STUDY"))
        form, subject = options
        form.draw(gui, column, subject, list(subject.owner.schema.values()))


def _draw_rule(gui: Gui, column: Column) -> None:
    gui.canvas.fill(column.take(1, 11).move(0, 4), gui.canvas.theme.edge)


def _draw_heading(gui: Gui, column: Column, text: str) -> Rect:
    row = column.take(22, 6)
    gui.canvas.text(text, row.midleft, gui.canvas.theme.muted, SMALL, bold=True)
    return row


def _draw_readouts(gui: Gui, column: Column, readouts: Sequence[Readout | None]) -> None:
    canvas = gui.canvas
    for readout in filter(None, readouts):
        row = column.take(21)
        if readout.hue:
            canvas.box(Rect(row.left, row.centery - 4, 8, 8), readout.hue, 4)
        left = row.left + (16 if readout.hue else 0)
        room = row.width - min(canvas.width_of(readout.label), row.width * 0.4) - 24
        width = canvas.text(readout.text, row.midright, align="right", room=room)
        room = row.right - width - left - 8
        canvas.text(readout.label, (left, row.centery), canvas.theme.muted, room=room)
