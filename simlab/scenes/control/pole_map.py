"""The poles of the plant and of its loop in the complex plane, where they can be dragged."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
from pygame import FRect as Rect

from simlab.controllers.design import Design, lost_modes
from simlab.controllers.loop import Controlled
from simlab.controllers.observer import unseen_modes
from simlab.controllers.poles import AUTO, FARTHEST, Poles, moved, parsed, parted, rounded, written
from simlab.controllers.state_feedback import wanted_poles
from simlab.controllers.trajectory import PLAN
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr, tr_count
from simlab.core.values.palette import Hue
from simlab.core.values.reports import Axis, Chart, Limits
from simlab.scenes.drawing import nearest
from simlab.scenes.scene import Scene
from simlab.ui.camera import round_step
from simlab.ui.canvas import SMALL, Canvas, Point
from simlab.ui.charts import Frame, draw_chart, draw_symbols
from simlab.ui.gui import LEFT, Gesture, Gui, Region

OBSERVER_HUE: Hue = "pink"

_GRIP, _SNAP = 14, 5  # on screen: to take hold of a pole, and to drop it on the real axis
_FAR = 6.0  # times the size of the poles that set the scale
_ZOOMS = (1e-4, 1e3)
_LEGEND_ROW = 15
_ROOMY = 200  # the height below which the captions are short, and the marks small


@dataclass(frozen=True)
class PoleSets:
    """A delay parts the poles that run from those that were designed. Only the latter are held."""

    plant: Poles
    loop: Poles  # those that run, but for the observer's
    observer: Poles
    designed: Poles
    designed_observer: Poles

    @classmethod
    @lru_cache(maxsize=4)
    def of(cls, design: Design) -> "PoleSets":
        """Refused poles are shown as they were asked for, so that they can be moved back."""
        plant, request = design.plant, design.request
        placed = request.controller == "poles"
        designed = wanted_poles(plant, request) if placed else design.feedback_poles
        if request.controller == "gain" and not np.any(request.gain):
            designed = plant.poles()  # K = 0 is a gain to go on from, like any other
        if design.refusal:
            typed = request.observer == "poles" and request.observer_poles != AUTO
            observes = request.feeds_state_back and plant.state_reading is None
            observer = parsed(request.observer_poles) if typed and observes else ()
            return cls(plant.poles(), (), (), designed if placed else (), observer)
        loop = [] if request.controller in ("none", "python", PLAN) else list(design.poles)
        observer = tuple(_take_nearest(loop, it) for it in design.observer_poles if loop)
        return cls(plant.poles(), tuple(loop), observer, designed, design.observer_poles)

    @property
    def handles(self) -> Poles:
        return (*self.designed, *self.designed_observer)

    def limits(self, zoom: float) -> tuple[Limits, Limits]:
        """Room for the poles that shape the motion, and beyond them to drag one into.

        The far ones of a delay, a filter or an observer are left out.
        """
        running = sorted((*self.loop, *self.observer), key=abs)
        slowest = self.designed or running[: len(self.plant)]
        least_stable = max(running, key=lambda it: it.real, default=0j)
        poles = np.array([*self.plant, *slowest, least_stable, least_stable.conjugate()])
        reach = _FAR * np.abs(poles).max()
        near = [it for it in (*running, *self.designed_observer) if abs(it) <= reach]
        poles = np.append(poles, near) / zoom
        size = float(np.abs(poles).max())
        size = size if size > 1e-6 / zoom else 1 / zoom
        usual = float(np.median(np.abs(poles)))  # one fast real pole should not flatten the rest
        height = min(size, max(2 * usual, size / 3))
        left, right = _rounded_up(-poles.real, size, 0.6), _rounded_up(poles.real, size, 0.3)
        top = _rounded_up(poles.imag, height, 0.7)
        return (-left, right), (-top, top)


def _rounded_up(values: Array, size: float, least: float) -> float:
    """An end of an axis beyond these values, and at `least` that share of `size`."""
    step = round_step(size / 8)
    return step * math.ceil(max(values.max() + size / 5, size * least) / step)


def _take_nearest(poles: list[complex], to: complex) -> complex:
    poles.remove(found := min(poles, key=lambda it: abs(it - to)))
    return found


class PoleMap:
    def __init__(self, scene: Scene[Controlled]) -> None:
        self._scene = scene
        self._held: tuple[Limits, Limits] | None = None  # the view stays still during a drag
        self.held_height = 0.0  # and so does the plane, whatever appears below it
        self.zoom = 1.0
        self.frame: Frame | None = None

    @property
    def sets(self) -> PoleSets:
        return PoleSets.of(self._scene.system.design)

    # The hand.

    def _press(self, frame: Frame, height: float, point: Point, button: int) -> Gesture | None:
        """Dragging a pole of any gain goes on from there with placed poles."""
        player, system, sets = self._scene.player, self._scene.system, self.sets
        if button != LEFT:
            return None
        if (index := _index_at(frame, sets.handles, point)) is None:
            if _index_at(frame, (*sets.loop, *sets.observer), point) is None:
                return None
            if sets.handles:
                raise SimlabError(tr("the delay puts this pole here. Drag one of the rings."))
            raise SimlabError(tr("this controller has no K to place poles with. Change its gains."))
        pole, plant = sets.handles[index], system.linear
        if index < len(sets.designed):
            method, name = "controller", "poles"
            movable, lost = parted(sets.designed, lost_modes(plant))
            stuck = tr("the input cannot move this mode. Change A or B to reach it.")
        else:
            method, name = "observer", "observer_poles"
            movable, lost = parted(sets.designed_observer, unseen_modes(plant))
            stuck = tr("the sensors cannot see this mode. Tick another sensor.")
        if pole not in movable:
            raise SimlabError(stuck)
        player.setup.check_free({system.own(name): AUTO})
        choice: dict[str, object] = {}
        if system.setting(method) != "poles":
            choice[system.own(method)] = "poles"
        if name == "poles" and system.request.integral and not system.request.integrates:
            choice[system.own("integral")] = False  # there is no pole for it among these
        self._held, self.held_height = (frame.x.limits, frame.y.limits), height

        def move(to: Point) -> None:
            shown = self.frame or frame
            x, y = shown.values(to)
            y = 0 if abs(to[1] - shown.y.place(0)) < _SNAP else y
            target = complex(*np.clip([x, y], -FARTHEST, FARTHEST))
            poles = (*map(rounded, moved(movable, pole, target)), *lost)
            player.set(choice | {system.own(name): written(poles)}, True)

        def end() -> None:
            self._held, self.held_height = None, 0.0
            player.settle()

        return Gesture(move, end)

    def _wheel(self, point: Point, notches: float) -> None:
        zoom = self.zoom * math.pow(1.25, min(max(notches, -10), 10))
        self.zoom = min(max(zoom, _ZOOMS[0]), _ZOOMS[1])

    # The drawing.

    def draw(self, gui: Gui, rect: Rect) -> None:
        """It stands still while the plant moves, so it is drawn anew only after a change."""
        canvas, sets = gui.canvas, self.sets
        draw = partial(self._draw_plane, canvas, rect, sets)
        frame = self.frame = gui.still("poles", rect, (sets, self._held, self.zoom), draw)
        press = partial(self._press, frame, rect.height)
        gui.add(Region(frame.rect, "pole plane", press, self._wheel))
        pointer = gui.pointer_in("pole plane")
        for poles in (sets.handles, (*sets.loop, *sets.observer, *sets.plant)):
            if pointer and (index := _index_at(frame, poles, pointer)) is not None:
                lit, at = poles[index], (frame.rect.left + 5, frame.rect.top + 10)
                if lit in sets.handles:
                    canvas.dots(_on_screen(frame, (lit, lit.conjugate())), "blue", 11, 0.25)
                canvas.text(spelled((complex(lit.real, abs(lit.imag)),)), at, size=12)
                break

    def _draw_plane(self, canvas: Canvas, rect: Rect, sets: PoleSets) -> Frame:
        (x, y), muted = self._held or sets.limits(self.zoom), canvas.theme.muted
        running = (*sets.loop, *sets.observer)
        apart = [it for it in sets.handles if not any(_coincide(it, other) for other in running)]
        top = _draw_legend(canvas, rect, sets, bool(apart))
        is_small = rect.bottom - top < _ROOMY
        names = ("Re", "Im") if is_small else (tr("Real part"), tr("Imaginary part"))
        chart = Chart("", Axis(names[0], "1/s", x), Axis(names[1], "1/s", y))
        size = 0.75 if is_small else 1.0
        frame = draw_chart(canvas, Rect(rect.left, top, rect.width, rect.bottom - top), chart)
        with canvas.clipped(frame.rect):
            canvas.veil(Rect((frame.x.place(0), frame.rect.top), canvas.rect.size), "red", 0.07)
            at = (frame.rect.right - 4, frame.rect.top + 10)
            canvas.text(tr("grows"), at, muted, SMALL, "right")
            draw_symbols(canvas, _on_screen(frame, sets.plant), "orange", "crosses")
            for pole in apart:
                hue = "blue" if pole in sets.designed else OBSERVER_HUE
                if frame.rect.collidepoint(at := frame.at(pole.real, pole.imag)):
                    canvas.ring(at, 7 * size, hue, 1.5)
            _draw_poles(canvas, frame, sets.observer, OBSERVER_HUE, size)
            _draw_poles(canvas, frame, sets.loop, "blue", size)
        places = _on_screen(frame, running or sets.handles).tolist()
        if beyond := sum(not frame.rect.collidepoint(it) for it in places):
            text = tr_count("{count} out of view", "{count} out of view", beyond)
            room = frame.rect.centerx - canvas.width_of(chart.x.caption, SMALL) / 2 - rect.left - 12
            canvas.text(text, (rect.left + 8, frame.rect.bottom + 25), "blue", SMALL, room=room)
        return frame


def _draw_poles(canvas: Canvas, frame: Frame, poles: Poles, hue: Hue, size: float) -> None:
    for pole, count in Counter(map(rounded, poles)).items():
        if frame.rect.collidepoint(at := frame.at(pole.real, pole.imag)):
            _draw_mark(canvas, at, hue, size)
            if count > 1:
                canvas.text(f"×{count}", (at[0] + 5, at[1] - 10), hue, SMALL)


def _draw_mark(canvas: Canvas, at: Point, hue: Hue, size: float = 1.0) -> None:
    """An observer's pole differs in its shape too, for those who cannot tell the hues apart."""
    if hue == OBSERVER_HUE:
        canvas.polygon(at + size * np.array([(-6, 0), (0, -6), (6, 0), (0, 6)]), hue)
    else:
        canvas.disc(at, 4.5 * size, hue)


def _draw_legend(canvas: Canvas, rect: Rect, sets: PoleSets, has_rings: bool) -> float:
    """Returns the top of its last row."""

    def cross(at: Point) -> None:
        draw_symbols(canvas, np.array([at]), "orange", "crosses")

    entries = [
        (True, tr("open loop"), cross),
        (sets.loop, tr("closed loop"), lambda at: _draw_mark(canvas, at, "blue")),
        (sets.observer, tr("observer"), lambda at: _draw_mark(canvas, at, OBSERVER_HUE)),
        (has_rings, tr("asked for"), lambda at: canvas.ring(at, 5, "blue", 1.5)),
    ]
    x, top = rect.left + 16, rect.top
    for _, label, draw in (it for it in entries if it[0]):
        if x + canvas.width_of(label, SMALL) + 14 > rect.right:
            x, top = rect.left + 16, top + _LEGEND_ROW
        draw((x, top + 12))
        x += canvas.text(label, (x + 10, top + 12), canvas.theme.muted, SMALL) + 26
    return top


def _coincide(first: complex, second: complex) -> bool:
    return abs(first - second) <= 0.02 * abs(first) + 1e-6


def _index_at(frame: Frame, poles: Poles, point: Point) -> int | None:
    return nearest(_on_screen(frame, poles), point, _GRIP)


def _on_screen(frame: Frame, poles: Poles) -> Array:
    return np.reshape([frame.at(it.real, it.imag) for it in poles], (-1, 2))


def spelled(poles: Poles) -> str:
    return written(poles, 3).replace("-", "−")
