"""The controller: its poles in the complex plane, where they can be dragged, and its gain."""

import math
from collections import Counter
from functools import partial

import numpy as np
from pygame import FRect as Rect

from simlab.controllers.design import CONTROLLERS, lost_modes, wanted_poles
from simlab.controllers.poles import FARTHEST, Poles, moved, parted, rounded, written
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.hidden import known
from simlab.core.values.messages import tr
from simlab.core.values.numbers import format_number
from simlab.core.values.reports import Axis, Chart, Limits
from simlab.models.balance.system import Balance
from simlab.scenes.drawing import nearest
from simlab.scenes.scene import Scene
from simlab.ui.camera import round_step
from simlab.ui.canvas import SMALL, Canvas, Point
from simlab.ui.charts import Frame, draw_chart, draw_symbols
from simlab.ui.gui import LEFT, Gesture, Gui, Region
from simlab.ui.widgets import Column, field

_GRIP, _SNAP = 14, 5  # on screen: to take hold of a pole, and to drop it on the real axis
_LINE, _GAINS_ACROSS = 15, 4


class ControllerView:
    def __init__(self, scene: Scene[Balance]) -> None:
        self._scene = scene
        self._held: tuple[Limits, Limits] | None = None  # the view stays still during a drag
        self.frame: Frame | None = None

    @property
    def poles(self) -> Poles:
        """Those of the closed loop; or those asked for, so that a refused one can be moved back."""
        system = self._scene.system
        if system.controller == "poles":
            return wanted_poles(system.linear, system.request)
        return () if system.controller == "none" or system.design.refusal else system.design.poles

    # The hand.

    def _pole_at(self, frame: Frame, point: Point | None) -> complex | None:
        index = nearest(_on_screen(frame, self.poles), point, _GRIP) if point else None
        return None if index is None else self.poles[index]

    def _press(self, frame: Frame, point: Point, button: int) -> Gesture | None:
        """Dragging a pole of any controller goes on from there with placed poles."""
        player, pole = self._scene.player, self._pole_at(frame, point)
        if button != LEFT or pole is None:
            return None
        movable, lost = parted(self.poles, lost_modes(self._scene.system.linear))
        if pole not in movable:
            raise SimlabError(tr("the input cannot move this mode. Change A or B to reach it."))
        self._held = frame.x.limits, frame.y.limits

        def move(to: Point) -> None:
            x, y = frame.values(to)
            y = 0 if abs(to[1] - frame.y.place(0)) < _SNAP else y
            target = complex(*np.clip([x, y], -FARTHEST, FARTHEST))
            poles = (*map(rounded, moved(movable, pole, target)), *lost)
            player.set({"controller": "poles", "poles": written(poles)}, True)

        def end() -> None:
            self._held = None
            player.settle()

        return Gesture(move, end)

    # The drawing.

    def draw(self, gui: Gui, area: Rect) -> None:
        canvas, system = gui.canvas, self._scene.system
        card = Rect(area.left, area.top + 8, area.width - 10, area.height - 8)
        gui.add(Region(card, "controller card", wheel=lambda point, notches: None))
        canvas.box(card, canvas.theme.panel, 8)
        column = Column(card.left + 10, card.top + 6, card.width - 20)
        title = known(lambda: CONTROLLERS[system.controller], tr("Controller"))
        canvas.text(title, column.take(22).midleft, size=15, bold=True, room=column.width)
        if not known(lambda: system.design):
            text = tr("The poles and the gain are hidden in this setup.")
            canvas.paragraph(text, (column.left, column.top), column.width, canvas.theme.muted, 12)
            return
        refusal = system.design.refusal and tr(
            "Running without control: {refusal}", refusal=system.design.refusal
        )
        below = (
            _LINE * math.ceil(system.size / _GAINS_ACROSS) * (len(system.input_variables) + 1) + 22
        )
        if refusal:
            below = len(canvas.wrap(refusal, column.width, 12)) * 17
        below = 0 if system.controller == "none" else below
        below += 28 * (system.controller == "poles") + 8
        plane = column.take(max(card.bottom - column.top - below, 110))
        self._draw_plane(gui, Rect(card.left, plane.top, card.width, plane.height))
        if system.controller == "poles":
            self._draw_field(gui, column.take(22, 6))
        if refusal:
            canvas.paragraph(refusal, (column.left, column.top), column.width, "red", 12)
        elif system.controller != "none":
            self._draw_gain(canvas, column)

    def _limits(self) -> tuple[Limits, Limits]:
        """Room for every pole, and beyond them to drag one into."""
        poles = np.array([*self._scene.system.linear.poles(), *self.poles])
        size = float(np.abs(poles).max())
        size = size if size > 1e-6 else 1.0
        step = round_step(size / 8)
        left, right, top = (
            step * math.ceil(max(it.max() + size / 5, size * least) / step)
            for it, least in ((-poles.real, 0.6), (poles.real, 0.3), (poles.imag, 0.7))
        )
        return (-left, right), (-top, top)

    def _draw_plane(self, gui: Gui, rect: Rect) -> None:
        """It stands still while the plant moves, so it is drawn anew only after a change."""
        canvas, shows = gui.canvas, (self._scene.system.design, self._held)
        frame = self.frame = gui.still(
            "poles", rect, shows, partial(self._draw_poles, canvas, rect)
        )
        gui.add(Region(frame.rect, "pole plane", partial(self._press, frame)))
        if (lit := self._pole_at(frame, gui.pointer_in("pole plane"))) is not None:
            canvas.dots(_on_screen(frame, (lit, lit.conjugate())), "blue", 11, 0.25)
            at = (frame.rect.left + 5, frame.rect.bottom - 10)
            canvas.text(_spelled((complex(lit.real, abs(lit.imag)),)), at, "blue", 12)

    def _draw_poles(self, canvas: Canvas, rect: Rect) -> Frame:
        system, (x, y) = self._scene.system, self._held or self._limits()
        chart = Chart("", Axis(tr("Real part"), "1/s", x), Axis(tr("Imaginary part"), "1/s", y))
        frame = draw_chart(canvas, rect, chart)
        self._draw_legend(canvas, (rect.left + 16, rect.top + 12))
        with canvas.clipped(frame.rect):
            canvas.veil(Rect((frame.x.place(0), frame.rect.top), canvas.rect.size), "red", 0.07)
            at = (frame.rect.right - 4, frame.rect.top + 10)
            canvas.text(tr("grows"), at, canvas.theme.muted, SMALL, "right")
            draw_symbols(canvas, _on_screen(frame, system.linear.poles()), "orange", "crosses")
            for pole, count in Counter(map(rounded, self.poles)).items():
                at = frame.at(pole.real, pole.imag)
                canvas.disc(at, 4.5, "blue")
                if count > 1:
                    canvas.text(f"×{count}", (at[0] + 5, at[1] - 10), "blue", SMALL)
        return frame

    def _draw_legend(self, canvas: Canvas, at: Point) -> None:
        (x, y), muted = at, canvas.theme.muted
        draw_symbols(canvas, np.array([at]), "orange", "crosses")
        x += canvas.text(tr("open loop"), (x + 10, y), muted, SMALL) + 28
        if self.poles:
            refused = self._scene.system.design.refusal
            canvas.disc((x, y), 4.5, "blue")
            canvas.text(
                tr("asked for") if refused else tr("closed loop"), (x + 10, y), muted, SMALL
            )

    def _draw_field(self, gui: Gui, rect: Rect) -> None:
        player, poles = self._scene.player, self.poles
        commit = None if "poles" in player.setup.locked else lambda it: player.set({"poles": it})
        tip = tr("{poles}. Type others, as -1±2i, -3, or auto", poles=_spelled(poles))
        field(gui, rect, "poles", _spelled(poles), commit, tip, partial(written, poles), SMALL)

    def _draw_gain(self, canvas: Canvas, column: Column) -> None:
        scene, system, muted = self._scene, self._scene.system, canvas.theme.muted
        elapsed = scene.t - scene.state[system.layout.begun]
        gain, caption = system.design.gain(np.array([elapsed]))[0], tr("Gain K of u = −Kx")
        if system.design.varies:
            caption = tr(
                "Gain K(t), {seconds:.1f} s to go", seconds=max(system.horizon - elapsed, 0)
            )
        canvas.text(caption, column.take(20, 2).midleft, size=12, bold=True, room=column.width)
        labels, width = system.variables, column.width / _GAINS_ACROSS
        decimals = max(2 - math.floor(math.log10(np.abs(gain).max() or 1)), 2)
        for first in range(0, system.size, _GAINS_ACROSS):
            lines = [column.take(_LINE) for _ in range(len(gain) + 1)]
            for place, signal in enumerate(labels[first : first + _GAINS_ACROSS]):
                right = column.left + (place + 1) * width - 4
                canvas.text(signal.label, (right, lines[0].centery), muted, 12, "right")
                for line, value in zip(lines[1:], gain[:, first + place], strict=True):
                    text = format_number(round(value, decimals), 3)
                    canvas.text(text, (right, line.centery), None, 12, "right", room=width - 4)


def _on_screen(frame: Frame, poles: Poles) -> Array:
    return np.reshape([frame.at(it.real, it.imag) for it in poles], (-1, 2))


def _spelled(poles: Poles) -> str:
    return written(poles, 3).replace("-", "−")
