"""The controller beside the stage: its name, its poles, its gains and its margins."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from pygame import FRect as Rect

from simlab.control.margins import Margins
from simlab.controllers.design import CONTROLLERS
from simlab.controllers.margins import margins
from simlab.controllers.poles import written
from simlab.controllers.trajectory import PLAN
from simlab.core.values.hidden import Hidden, known
from simlab.core.values.messages import sentence, tr
from simlab.core.values.numbers import format_number, format_quantity
from simlab.scenes.control.loop import LoopScene
from simlab.scenes.control.pole_map import PoleMap, spelled
from simlab.ui.canvas import SMALL, Canvas
from simlab.ui.gui import Gui, Region
from simlab.ui.jobs import Finding
from simlab.ui.keys import Binding
from simlab.ui.popups import Entry, Menu
from simlab.ui.theme import Colour
from simlab.ui.widgets import Column, Scroll, button, field, on_click, split_row

Part = tuple[float, Callable[[Rect], object]]  # its height, and what draws it

_LINE = 15
_LEAST_MAP = 150  # the card scrolls rather than squeeze the poles below this
_SHORTCUTS = {  # each with a label for a narrow button
    "step": (tr("Step response"), tr("Step")),
    "bode": (tr("Bode plot"), tr("Bode")),
}
_STUDIES = (*_SHORTCUTS, "riccati", "compare")


class Card:
    def __init__(self, scene: LoopScene[Any]) -> None:
        self._scene = scene
        self._scroll = Scroll("controller card")
        self._margins = Finding(margins)
        self._margin_line = ""  # the last one stays while the next is worked out
        self.map = PoleMap(scene)

    def update(self) -> None:
        scene, system = self._scene, self._scene.system
        if not known(lambda: not scene.is_brief and system.design.stabilises):
            self._margin_line = ""
            return
        self._margins.ask(system.linear, system.request, patience=scene.patience)
        if self._margins.answer:
            self._margin_line = _in_a_line(self._margins.answer)
        elif not self._margins.is_busy:
            self._margin_line = tr("The margins of this loop cannot be computed.")

    def draw(self, gui: Gui, area: Rect) -> None:
        canvas, scene = gui.canvas, self._scene
        card = Rect(area.left, area.top + 8, area.width - 10, area.height - 8)
        canvas.box(card, canvas.theme.panel, 8)
        inside = card.inflate(0, -10)
        if known(lambda: not (scene.is_brief or scene.system.design.refusal or self._advice())):
            inside.height -= 30
            self._draw_shortcuts(gui, Rect(card.left + 10, inside.bottom + 2, card.width - 20, 24))
        with self._scroll.area(gui, inside, 10) as column:
            self._draw_title(gui, column.take(24))
            try:
                has_map = not scene.system.linear.unknown and bool(self.map.sets)
                parts = self._parts(gui, column.width)
            except Hidden:
                text = tr("The poles and the gain are hidden in this setup.")
                has_map, parts = False, [_words(canvas, column.width, text)]
            if has_map:
                room = inside.height - 25 - sum(height + 4 for height, _ in parts)
                plane = column.take(self.map.held_height or max(room, _LEAST_MAP))
                self.map.draw(gui, plane.inflate(20, 0))
            for height, draw in parts:
                draw(column.take(height, 4))

    # The title, which is also where the controller is chosen.

    def _draw_title(self, gui: Gui, row: Rect) -> None:
        canvas, scene = gui.canvas, self._scene
        title = known(lambda: CONTROLLERS[scene.system.setting("controller")], tr("Controller"))
        size = 15 if canvas.width_of(title, 15, True) < row.width - 56 else 13
        width = min(canvas.width_of(title, size, True), row.width - 56)
        place = Rect(row.left - 4, row.top, width + 30, row.height)
        menu = on_click(partial(scene.show, Menu(place.bottomleft, self._controllers)))
        hot = gui.add(Region(place, "controller menu", menu, tip=tr("Choose the controller")))
        canvas.box(place, canvas.theme.hover if hot else canvas.theme.control)
        canvas.text(title, (row.left + 3, row.centery), size=size, bold=True, room=width + 1)
        canvas.text("▾", (place.right - 7, row.centery), align="right")
        place = Rect(row.right - 22, row.top, 26, row.height)
        more = partial(scene.show, Menu(place.bottomleft, self._more))
        tip = tr("Judge this controller, or copy its matrices")
        button(gui, place, "⋯", more, "controller more", tip, flat=True)

    def _controllers(self) -> list[Entry]:
        scene = self._scene
        current = known(lambda: scene.system.setting("controller"))
        return [
            Binding(f"choose {name}", "", title, partial(scene.choose, name), name == current)
            for name, title in scene.controllers.items()
        ]

    def _studies(self) -> dict[str, str]:
        scene = self._scene
        offered = scene.player.setup.model.studies_for(scene.system)
        return {name: offered[name].title for name in _STUDIES if name in offered}

    def _more(self) -> list[Entry]:
        studies = (
            Binding(f"study {name}", "", title, partial(self._scene.explore, name))
            for name, title in self._studies().items()
        )
        return [*studies, *self._scene.copy_entries()]

    # Below the poles.

    def _parts(self, gui: Gui, width: float) -> list[Part]:
        scene, system, design = self._scene, self._scene.system, self._scene.system.design
        words, controller = partial(_words, gui.canvas, width), system.setting("controller")
        parts = [words(scene.caveat, "orange")] if scene.caveat else []
        if controller == "poles" and not system.linear.unknown:
            parts.append((22, partial(self._draw_poles_field, gui)))
        if controller == "pid":
            parts.append((60, partial(self._draw_pid, gui)))
        if controller == "python":
            parts.append((24, partial(self._draw_file_button, gui)))
            if (file := scene.player.controller) and file.error:
                parts.append(words(file.error, "red"))
        if design.refusal:
            text = tr("Running without control: {refusal}", refusal=design.refusal)
            return [*parts, words(text, "red")]
        if advice := self._advice():
            return [*parts, words(advice)]
        if system.linear.unknown:
            parts.append(words(tr("No poles: {reason}", reason=system.linear.unknown)))
        elif controller != "python" and not scene.is_brief:
            parts.append(self._stability(words))
        parts += [words(sentence(it), "orange") for it in system.cautions]
        if design.feedback:
            _, inputs, size = design.feedback.gains.shape
            height = 20 + _LINE * math.ceil(size / _across(size, width)) * (inputs + 1)
            parts.append((height, partial(self._draw_gain, gui.canvas)))
        return parts + [words(sentence(it)) for it in (system.loop_note, design.note) if it]

    def _advice(self) -> str:
        """What to do about a controller that does nothing."""
        system = self._scene.system
        request = system.request
        if request.controller == PLAN:
            if system.is_following(self._scene.state):
                return tr("The plan is followed with a gain that varies along it.")
            return tr("The plan is over. LQR now regulates about its goal.")
        if request.controller == "none":
            return tr("Choose a controller above.")
        if request.controller == "gain" and not np.any(request.gain):
            if system.linear.unknown:
                return tr("K is 0, so nothing is fed back. Choose a controller above.")
            return tr("K is 0, so nothing is fed back. Drag a pole, or choose a controller above.")
        if request.controller == "pid" and not (request.kp or request.ki or request.kd):
            return tr("All three gains are 0. Click one, and type a value.")
        return ""

    def _stability(self, words: Callable[..., Part]) -> Part:
        """At least two lines high, so that the poles do not jump as a slider moves."""
        design = self._scene.system.design
        if design.stabilises:
            height, draw = words(self._margin_line or tr("Margins: …"))
        elif max(it.real for it in design.poles) > 1e-7:
            height, draw = words(tr("The loop is unstable, so it has no margins."), "orange")
        else:
            text = tr("A pole lies on the imaginary axis: its mode never dies away.")
            height, draw = words(text, "orange")
        return max(height, 34), draw

    def _commit(self, name: str) -> Callable[[str], None] | None:
        player, name = self._scene.player, self._scene.system.own(name)
        return None if name in player.setup.locked else lambda text: player.set({name: text})

    def _draw_poles_field(self, gui: Gui, rect: Rect) -> None:
        poles, commit = self.map.sets.designed, self._commit("poles")
        tip = tr("{poles}. Type others, as -1±2i, -3, or auto", poles=spelled(poles))
        field(gui, rect, "poles", spelled(poles), commit, tip, partial(written, poles), SMALL)

    def _draw_pid(self, gui: Gui, rect: Rect) -> None:
        canvas, system = gui.canvas, self._scene.system
        caption = tr("Gains on the error of {output}", output=self._scene.output_label)
        canvas.text(caption, (rect.left, rect.top + 10), size=12, bold=True, room=rect.width)
        boxes = split_row(Rect(rect.left, rect.bottom - 22, rect.width, 22), 1, 1, 1, gap=6)
        for box, name in zip(boxes, ("kp", "ki", "kd"), strict=True):
            parameter, value = system.schema[system.own(name)], system.setting(name)
            at, exact = (box.right - 5, box.top - 9), partial(format_number, value, 12)
            canvas.text(parameter.label, at, canvas.theme.muted, 12, "right")
            text, commit = format_number(value, 4), self._commit(name)
            field(gui, box, f"card {name}", text, commit, parameter.help, exact, 12)

    def _draw_file_button(self, gui: Gui, rect: Rect) -> None:
        file, choose = self._scene.player.controller, self._scene.choose_function
        label, tip = file.name if file else tr("Choose a file…"), tr("Choose a Python file")
        button(gui, rect, label, choose, "choose function", tip, size=12)

    def _draw_gain(self, canvas: Canvas, rect: Rect) -> None:
        scene, system, muted = self._scene, self._scene.system, canvas.theme.muted
        column, gain, caption = (
            Column(*rect.topleft, rect.width),
            scene.gain,
            tr("Gain K of u = −Kx"),
        )
        if system.design.varies:
            seconds = max(system.setting("horizon") - scene.elapsed, 0)
            caption = tr("Gain K(t), {seconds:.1f} s to go", seconds=seconds)
        canvas.text(caption, column.take(20).midleft, size=12, bold=True, room=rect.width)
        labels = [it.label for it in system.variables]
        if (integral := system.design.integral_gain) is not None:
            gain, labels = np.column_stack([gain, integral]), [*labels, f"∫{scene.output_label}"]
        across = _across(len(labels), rect.width)
        width = rect.width / across
        decimals = max(2 - math.floor(math.log10(np.abs(gain).max() or 1)), 2)
        for first in range(0, len(labels), across):
            lines = [column.take(_LINE) for _ in range(len(gain) + 1)]
            for place, label in enumerate(labels[first : first + across]):
                right = column.left + (place + 1) * width - 4
                canvas.text(label, (right, lines[0].centery), muted, 12, "right", room=width - 4)
                for line, value in zip(lines[1:], gain[:, first + place], strict=True):
                    text = format_number(round(value, decimals), 3)
                    canvas.text(text, (right, line.centery), None, 12, "right", room=width - 4)

    def _draw_shortcuts(self, gui: Gui, rect: Rect) -> None:
        system, places = self._scene.system, split_row(rect, 1, 1, gap=6)
        is_linear = not (system.linear.unknown or system.setting("controller") in ("python", PLAN))
        for place, (name, (full, short)) in zip(places, _SHORTCUTS.items(), strict=True):
            if name == "step" or is_linear:
                label = full if gui.canvas.width_of(full, 12) <= place.width - 4 else short
                button(
                    gui, place, label, partial(self._scene.explore, name), f"open {name}", size=12
                )


def _across(gains: int, width: float) -> int:
    """An integral's gain gets no row to itself, where the card is wide enough."""
    return 5 if gains % 4 == 1 and width > 260 else 4


def _words(canvas: Canvas, width: float, text: str, colour: Colour | None = None) -> Part:
    def draw(rect: Rect) -> None:
        canvas.paragraph(text, rect.topleft, width, colour or canvas.theme.muted, 12)

    return 17 * len(canvas.wrap(text, width, 12)), draw


def _in_a_line(found: Margins) -> str:
    def shown(value: float, unit: str = "") -> str:
        return "∞" if value == math.inf else format_quantity(value, unit, 3)

    return found.reason or tr(
        "Margins: gain ×{down} to ×{up}, phase {phase}, delay {delay}",
        down=shown(found.gain_down),
        up=shown(found.gain_up),
        phase=shown(math.radians(found.phase), "rad"),
        delay=shown(1000 * found.delay, "ms"),
    )
