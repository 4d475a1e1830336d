"""The scene of any model file: its points, with their rods, springs, strings and tracks."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from simlab.controllers.design import bryson_gain
from simlab.core.mechanics.description import ORIGIN, Effect
from simlab.core.mechanics.points import places_at
from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr
from simlab.core.values.palette import Hue, nth_hue
from simlab.core.values.parameters import Number, Parameter
from simlab.models.custom.description import Description
from simlab.models.custom.geometry import track
from simlab.models.custom.names import label
from simlab.models.custom.system import CustomSystem
from simlab.scenes.custom_framing import Framing
from simlab.scenes.drawing import (
    draw_bob,
    draw_grid,
    draw_hollow_bob,
    draw_pivot,
    draw_spring,
    draw_trail,
    nearest,
)
from simlab.scenes.hand import GRIP, TWIN_HINT, grab
from simlab.scenes.scene import Plot, Readout, Scene
from simlab.ui.camera import Camera
from simlab.ui.canvas import Canvas, Point
from simlab.ui.gui import LEFT, Gesture, Gui
from simlab.ui.keys import key

_RADIUS = 14  # of a bob of the usual mass
_MOST_TRAILS = 6
_MOST_CURVES = 4  # in a plot
_MOST_READOUTS = 4  # of inputs and quantities


class CustomScene(Scene[CustomSystem]):
    shows_trail = True
    shows_names = False
    _chosen = 0  # among the points that move: the last one grabbed, which A and D push

    @cached_property
    def model(self) -> Description:
        return self.system.description

    @cached_property
    def _movers(self) -> list[int]:
        """The points that a coordinate moves, and so a hand can."""
        return [i for i, it in enumerate(self.model.drawn) if self.model.sliding(it)]

    @cached_property
    def _framing(self) -> Framing:
        return Framing(self.system, self.t, self.player.simulation.state)

    # Beside the stage.

    @property
    def hint(self) -> str:
        if not self._movers:
            return tr("No coordinate moves a point, so the plots show the motion.")
        if self.has_twin:
            return TWIN_HINT
        only = self.model.drawn[self._movers[0]].name if len(self._movers) == 1 else ""
        name = tr("the {only}", only=label(only)) if len(only) > 2 else tr("a point")
        if not self.player.playing:
            return tr("Paused: drag {name} to place it at rest, then press Space.", name=name)
        more = tr(" L turns a regulator on and off.") if self.can_regulate else ""
        return tr("Drag {name}, then drop it or throw it.{more}", name=name, more=more)

    @property
    def plots(self) -> Sequence[Plot]:
        by_unit: dict[str, list[str]] = {}
        for it in self.model.coordinates:
            by_unit.setdefault(it.unit, []).append(it.name)
        groups = [tuple(names[:_MOST_CURVES]) for names in by_unit.values()][:2]
        plots = [Plot(", ".join(map(label, names)), names) for names in groups]
        if len(self.model.coordinates) == 1:
            position, rate = self.model.phase_names
            plots.append(Plot(tr("Phase plane"), (rate,), position, seconds=30))
        if self.system.companion:
            distance = self._own("distance")
            plots[1:] = [Plot(tr("Distance to the twin"), distance, log=True, seconds=30)]
        return [*plots, Plot(tr("Energy"), self._own("kinetic", "potential", "energy"))]

    def _own(self, *signals: str) -> tuple[str, ...]:
        return tuple(map(self.system.own_signal, signals))

    def readouts(self) -> Sequence[Readout]:
        inputs = [it.name for it in self.model.inputs] if self.regulates else []
        inputs += self._own("distance") if self.has_twin else ()
        named = [*inputs, *(it.name for it in self.model.quantities)][:_MOST_READOUTS]
        *energies, drift = self._own("kinetic", "potential", "energy", "drift")
        return [*map(self.readout, (*named, *energies)), self.readout(drift, 2)]

    def shows(self, parameter: Parameter[Any]) -> bool:
        overruled = self.regulates and any(it.name == parameter.name for it in self.model.inputs)
        unused = ["duration"] if self.has_twin else ["duration", "twin_offset"]
        return not overruled and parameter.name not in map(self.system.own, unused)

    # Keys.

    @property
    def can_push(self) -> bool:
        return bool(self._movers)

    @key("a", tr("Push left"), held=True, when="can_push")
    def push_left(self, pressed: bool) -> None:
        self.player.act("push", self._movers[self._chosen] + 1, -pressed)

    @key("d", tr("Push right"), held=True, when="can_push")
    def push_right(self, pressed: bool) -> None:
        self.player.act("push", self._movers[self._chosen] + 1, pressed)

    @property
    def can_regulate(self) -> bool:
        return self.system.setting("gain") is not None

    @property
    def regulates(self) -> bool:
        return self.system.has(Effect.CONTROL)

    @key("l", tr("Regulator (LQR)"), state="regulates", when="can_regulate")
    def toggle_regulator(self) -> None:
        system, name = self.system, self.system.own("gain")
        sliders = (system.schema[it.name] for it in system.input_variables)
        ranges = [np.ptp(it.span) for it in sliders if isinstance(it, Number) and it.span]
        gain = system.schema[name].default if self.regulates else bryson_gain(system, ranges)
        self.player.set({name: gain})

    @property
    def has_twin(self) -> bool:
        return self.system.companion is not None

    @key("w", tr("Twin"), state="has_twin")
    def toggle_twin(self) -> None:
        self.player.set({self.system.own("twin"): not self.has_twin})

    @key("t", tr("Trail"), state="shows_trail")
    def toggle_trail(self) -> None:
        self.shows_trail = not self.shows_trail

    @key("n", tr("Names of the points"), state="shows_names")
    def toggle_names(self) -> None:
        self.shows_names = not self.shows_names

    # The hand.

    def press(self, point: Point, button: int) -> Gesture | None:
        index = self._mover_at(point)
        if button != LEFT or index is None:
            return None
        self._chosen = self._movers.index(index)
        return grab(self, index + 1, self.points(self.state)[index], point)

    def _mover_at(self, point: Point) -> int | None:
        movers = self._movers
        found = nearest(self.points(self.state)[movers], point, self._radii()[movers] + GRIP)
        return None if found is None else movers[found]

    # The stage.

    def update(self, held: bool = False) -> None:
        if not held:  # a view that followed the hand would run away from it
            self._framing.follow(self.system, self.t, self.state, gently=self.player.playing)

    def fit(self) -> Camera:
        (left, bottom), (right, top) = self._framing.box.tolist()
        room = self.stage.inflate(-64, -84).move(0, -12)  # the hint needs room below
        return Camera.fitting(room, (left, right), (bottom, top))

    def points(self, state: Array) -> Array:
        """Each point, on screen."""
        return self.camera.points(places_at(self.system, self.t, state))

    @property
    def _masses(self) -> Array:
        return np.array([it.mass for it in self.system.points])

    def _radii(self) -> Array:
        masses = np.abs(self._masses)
        if self.player.setup.hidden or not masses.any():
            return np.full(len(masses), float(_RADIUS))
        return _RADIUS * np.clip(np.cbrt(masses / np.median(masses[masses > 0])), 0.6, 1.7)

    def arrow_scales(self) -> tuple[float, float]:
        size, speed = self._framing.size, self._framing.top_speed or 1.0
        force = (self._masses.max() or 1.0) * max(2 * speed**2 / size, 9.81)
        return 0.2 * size / speed, 0.15 * size / force

    def draw(self, gui: Gui) -> None:
        canvas, system, state = gui.canvas, self.system, self.state
        camera, points = self.camera, self.points(state)
        draw_grid(canvas, self.stage, camera)
        self._draw_tracks(canvas, state)
        if system.companion:
            self._draw_twin(canvas, self.points(system.companion_state(state)))
        if self.shows_trail:
            self._draw_trails(canvas, points)
        held, x, y = system.hand(state)
        if held:
            canvas.line([points[held - 1], camera.at(x, y)], canvas.theme.muted, 1.2, dash=6)
        pointer = gui.pointer_in("stage")
        self._draw_links(canvas, points, 0.8)
        self._draw_points(canvas, points, held - 1 if held else pointer and self._mover_at(pointer))

    def _hue(self, index: int) -> Hue:
        return nth_hue(self._movers.index(index))

    def _draw_tracks(self, canvas: Canvas, state: Array) -> None:
        for index, point in enumerate(self.model.drawn):
            for link in (it for it in point.links if it.kind == "track"):
                curve = track(self.system, self.t, state, index, link.other)
                canvas.line(self.camera.points(curve), canvas.theme.faded("grey", 0.55), 4)

    def _draw_trails(self, canvas: Canvas, points: Array) -> None:
        simulation = self.player.simulation
        for index in self._movers[-_MOST_TRAILS:]:
            point = self.model.drawn[index]
            x, y, *_ = point.names if point.name else self.model.phase_names[::2] * 2
            if point.name or not point.links:
                draw_trail(canvas, self.camera, simulation, (x, y), points[index], self._hue(index))

    def _ends(self, points: Array) -> dict[str, Any]:
        names = (it.name for it in self.model.drawn)
        return {ORIGIN: self.camera.origin} | dict(zip(names, points, strict=True))

    def _draw_links(self, canvas: Canvas, points: Array, strength: float) -> None:
        ends, colour = self._ends(points), canvas.theme.faded("ink", strength)
        for point, place in zip(self.model.drawn, points, strict=True):
            for link in point.links:
                if link.kind == "spring":
                    draw_spring(canvas, ends[link.other], place, colour)
                elif link.kind != "track":
                    canvas.line(
                        [ends[link.other], place], colour, 3.5 if link.kind == "rod" else 1.6
                    )

    def _draw_twin(self, canvas: Canvas, points: Array) -> None:
        self._draw_links(canvas, points, 0.25)
        for index, radius in zip(self._movers, self._radii()[self._movers].tolist(), strict=True):
            draw_hollow_bob(canvas, points[index], radius, canvas.theme.faded("grey", 0.45))

    def _draw_points(self, canvas: Canvas, points: Array, lit: object) -> None:
        drawn, radii = self.model.drawn, self._radii().tolist()
        anchors = {link.other for it in drawn for link in it.links if link.kind != "track"}
        if ORIGIN in anchors.difference(it.name for it in drawn):
            draw_pivot(canvas, self.camera.origin)
        for index, (point, place) in enumerate(zip(drawn, points, strict=True)):
            if index in self._movers:
                draw_bob(canvas, place, radii[index], self._hue(index), index == lit)
            elif point.links or point.name in anchors:
                draw_pivot(canvas, place)
            else:  # a body that stands alone, such as a sun
                draw_bob(canvas, place, radii[index], "yellow")
            if self.shows_names or index == lit:
                beside = (place[0] + radii[index] + 10, place[1] - radii[index])
                canvas.text(label(point.name), beside, canvas.theme.muted)
