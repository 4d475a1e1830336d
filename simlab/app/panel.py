"""The side panel: read-outs, parameters, and the scene's own controls."""

from functools import partial
from typing import Any

from pygame import FRect as Rect

from simlab.app.desk import Desk
from simlab.app.host import Host
from simlab.app.views import View
from simlab.core.parameters import Parameter
from simlab.scenes.bench import Bench
from simlab.scenes.scene import Scene
from simlab.ui.canvas import SMALL, Point
from simlab.ui.form import Subject
from simlab.ui.gui import Gui
from simlab.ui.keys import Binding, bindings_of
from simlab.ui.popups import Menu
from simlab.ui.widgets import ROW, Column, binding_row, button

WIDTH = 290


def presets_menu(bench: Bench, corner: Point) -> Menu:
    entries = [
        Binding(
            "",
            (name or "defaults").replace("-", " ").capitalize(),
            partial(bench.choose_preset, name),
        )
        for name in (None, *bench.setup.model.presets)
    ]
    return Menu(corner, lambda: entries)


def draw_panel(gui: Gui, rect: Rect, desk: Desk, host: Host, extras: list[Binding]) -> None:
    canvas, scene, form = gui.canvas, desk.scene, desk.form
    canvas.fill(rect, canvas.theme.panel)
    canvas.fill(Rect(rect.topleft, (1, rect.height)), canvas.theme.edge)
    schema = scene.system.schema.values()
    offered = [it for it in schema if scene.shows(it) and not scene.hides(it.name)]
    controls = [] if desk.view else bindings_of(scene) + extras
    with desk.scroll.area(gui, rect, 16) as column:
        top = column.take(8).bottom
        if desk.view:
            _draw_options(gui, column, desk.view)
        else:
            _draw_readouts(gui, column, scene)
        if column.top > top:
            _draw_rule(gui, column)
        shows = (desk.bench, scene.system, offered, controls, form.state)
        draw = partial(_draw_settings, gui, column, desk, host, offered, controls)
        rest = Rect(rect.left, column.top, rect.width, max(rect.bottom - column.top, 0))
        column.top = gui.still("settings", rest, shows, draw)


def _draw_settings(
    gui: Gui,
    column: Column,
    desk: Desk,
    host: Host,
    offered: list[Parameter[Any]],
    controls: list[Binding],
) -> float:
    """Returns where they end."""
    bench, scene, row = desk.bench, desk.scene, _draw_heading(gui, column, "PARAMETERS")
    place = Rect(row.right - 112, row.top, 112, 22)
    menu = partial(host.show, presets_menu(bench, place.bottomleft))
    button(gui, place, "Presets ▾", menu, "Presets", "Start from a preset (O)", size=12)
    subject = Subject(scene.system, bench.set, bench.settle, bench.setup.locked, scene.is_slow)
    desk.form.draw(gui, column, subject, offered)
    if controls:
        _draw_rule(gui, column)
        _draw_heading(gui, column, "CONTROLS")
    for binding in controls:
        binding_row(gui, column.take(ROW - 2).inflate(14, 0), binding)
    return column.take(8).bottom


def _draw_options(gui: Gui, column: Column, view: View) -> None:
    if options := view.options:
        _draw_heading(gui, column, "THIS STUDY")
        form, subject = options
        form.draw(gui, column, subject, list(subject.owner.schema.values()))


def _draw_rule(gui: Gui, column: Column) -> None:
    gui.canvas.fill(column.take(1, 11).move(0, 4), gui.canvas.theme.edge)


def _draw_heading(gui: Gui, column: Column, text: str) -> Rect:
    row = column.take(22, 6)
    gui.canvas.text(text, row.midleft, gui.canvas.theme.muted, SMALL, bold=True)
    return row


def _draw_readouts(gui: Gui, column: Column, scene: Scene) -> None:
    canvas = gui.canvas
    for readout in scene.readouts():
        if scene.hides(*readout.reveals):
            continue
        row = column.take(21)
        if readout.hue:
            canvas.box(Rect(row.left, row.centery - 4, 8, 8), readout.hue, 4)
        left = row.left + (16 if readout.hue else 0)
        room = row.width - min(canvas.width_of(readout.label), row.width * 0.4) - 24
        width = canvas.text(readout.text, row.midright, align="right", room=room)
        room = row.right - width - left - 8
        canvas.text(readout.label, (left, row.centery), canvas.theme.muted, room=room)
