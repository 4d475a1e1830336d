"""The scene of any model file: its points, with their rods, springs, strings and tracks."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from pygame import FRect as Rect

from simlab.controllers.design import bryson_gain
from simlab.core.mechanics.description import ORIGIN
from simlab.core.values.arrays import Array
from simlab.core.values.hidden import known
from simlab.core.values.messages import joined, tr
from simlab.core.values.palette import Hue, nth_hue
from simlab.core.values.parameters import Number, Parameter
from simlab.models.custom.description import Description
from simlab.models.custom.geometry import track
from simlab.models.custom.names import label
from simlab.models.custom.schema import limits
from simlab.models.custom.system import CustomSystem
from simlab.scenes.control import FLOOR, ControlledScene
from simlab.scenes.custom.framing import Framing
from simlab.scenes.drawing import (
    draw_bob,
    draw_grid,
    draw_hollow_bob,
    draw_pivot,
    draw_spring,
    draw_trail,
)
from simlab.scenes.hand import TWIN_HINT, HandledScene, TwinnedScene
from simlab.scenes.scene import Plot, Readout
from simlab.ui.camera import Camera
from simlab.ui.canvas import Canvas
from simlab.ui.gui import Gui
from simlab.ui.keys import key

_RADIUS = 14  # of a bob of the usual mass
_MOST_TRAILS = 6
_MOST_CURVES = 4  # in a plot
_MOST_READOUTS = 4  # of inputs and quantities


class CustomScene(
    ControlledScene[CustomSystem], TwinnedScene[CustomSystem], HandledScene[CustomSystem]
):
    looks = ("shows_trail", "shows_names")
    shows_names = False

    @cached_property
    def model(self) -> Description:
        return self.system.description

    @cached_property
    def movers(self) -> list[int]:
        """The points that a coordinate moves, and so a hand can."""
        return [i for i, it in enumerate(self.model.drawn) if self.model.sliding(it)]

    @cached_property
    def _framing(self) -> Framing:
        return Framing(self.actual, self.t, self.player.simulation.state)

    # Beside the stage.

    @property
    def hint(self) -> str:
        if self.plan_hint:
            return self.plan_hint
        if not self.movers:
            return tr("No coordinate moves a point, so the plots show the motion.")
        if self.has_twin:
            return TWIN_HINT
        only = self.model.drawn[self.movers[0]].name if len(self.movers) == 1 else ""
        name = label(only) if len(only) > 2 else ""
        if not self.player.playing:
            if name:
                return tr(
                    "Paused: drag the {name} to place it at rest, then press Space.", name=name
                )
            return tr("Paused: drag a point to place it at rest, then press Space.")
        drag = (
            tr("Drag the {name}, then drop it or throw it.", name=name)
            if name
            else tr("Drag a point, then drop it or throw it.")
        )
        regulate = tr("L turns a regulator on and off. B plans a move to the equilibrium.")
        return joined([drag, regulate if self.can_regulate else ""])

    @property
    def plots(self) -> Sequence[Plot]:
        by_unit: dict[str, list[str]] = {}
        for it in self.model.coordinates:
            by_unit.setdefault(it.unit, []).append(it.name)
        groups = [tuple(names[:_MOST_CURVES]) for names in by_unit.values()][:2]
        floor = FLOOR if self.regulates else 0.0
        plots = [Plot(joined(map(label, names), ", "), names, floor=floor) for names in groups]
        if len(self.model.coordinates) == 1:
            position, rate = self.model.phase_names
            plots.append(Plot(tr("Phase plane"), (rate,), position, seconds=30))
        if self.system.companion:
            distance = self._own("distance")
            plots[1:] = [Plot(tr("Distance to the twin"), distance, log=True, seconds=30)]
        if self.regulates or self.planner.is_active:
            first, *_ = inputs = self.model.inputs
            names = tuple(it.name for it in inputs if it.unit == first.unit)
            return self.with_loop([*plots, Plot(tr("Input"), names[:_MOST_CURVES], floor=floor)])
        return [*plots, Plot(tr("Energy"), self._own("kinetic", "potential", "energy"))]

    def _own(self, *signals: str) -> tuple[str, ...]:
        return tuple(map(self.system.own_signal, signals))

    def readouts(self) -> Sequence[Readout | None]:
        inputs = [it.name for it in self.model.inputs] if self.regulates else []
        inputs += self._own("distance") if self.has_twin else ()
        named = [*inputs, *(it.name for it in self.model.quantities)][:_MOST_READOUTS]
        *energies, drift = self._own("kinetic", "potential", "energy", "drift")
        return [*map(self.readout, (*named, *energies)), self.readout(drift, 2)]

    def shows(self, parameter: Parameter[Any]) -> bool:
        overruled = self.actual.has_controller and any(
            it.name == parameter.name for it in self.model.inputs
        )
        unused = ["duration"] if self.has_twin else ["duration", "twin_offset"]
        is_unused = overruled or parameter.name in map(self.system.own, unused)
        return not is_unused and super().shows(parameter)

    # Keys.

    def push(self, direction: int) -> None:
        """The point that was last grabbed."""
        point = self.movers[0] if self.grabbed is None else self.grabbed
        self.player.act("push", point + 1, direction)

    @property
    def can_regulate(self) -> bool:
        return self.has_inputs and self.model.equilibrium is not None

    @property
    def regulates(self) -> bool:
        return self.actual.has_controller

    @key("l", tr("Regulator"), state="regulates", when="can_regulate")
    def toggle_regulator(self) -> None:
        system, name = self.system, self.system.own("gain")
        sliders = (system.schema[it.name] for it in system.input_variables)
        ranges = [np.ptp(it.span) for it in sliders if isinstance(it, Number) and it.span]
        gain = system.schema[name].default if self.regulates else bryson_gain(system, ranges)
        typed = {} if system.setting("controller") == "gain" else {system.own("controller"): "gain"}
        self.player.set(typed | {name: gain})

    @key("b", tr("Plan a move to the equilibrium"), when="can_regulate")
    def plan_to_equilibrium(self) -> None:
        self.go_home()

    @key("n", tr("Names of the points"), state="shows_names")
    def toggle_names(self) -> None:
        self.shows_names = not self.shows_names

    # The stage.

    def update(self, held: bool = False) -> None:
        super().update(held)
        if not (held or self.is_aiming):  # a view that followed the hand would run away from it
            planned = self.goal_view.extent() if self.planner.is_active else np.zeros((0, 2))
            gently = self.player.playing or self.is_animated
            self._framing.follow(self.actual, self.t, self.state, gently, planned)

    def goal_limits(self, name: str) -> tuple[float, float]:
        return limits(next(it for it in self.model.coordinates if it.name == name))

    def fit(self) -> Camera:
        (left, bottom), (right, top) = self._framing.box.tolist()
        room = self.areas[0].inflate(-64, -56).move(0, 2)
        return Camera.fitting(room, (left, right), (bottom, top))

    def radii(self) -> Array:
        masses = known(lambda: np.abs([it.mass for it in self.system.points]))
        if masses is None or not masses.any():
            return np.full(len(self.model.drawn), float(_RADIUS))
        return _RADIUS * np.clip(np.cbrt(masses / np.median(masses[masses > 0])), 0.6, 1.7)

    def arrow_scales(self) -> tuple[float, float]:
        size, speed = self._framing.size, self._framing.top_speed or 1.0
        force = (max(it.mass for it in self.actual.points) or 1.0) * max(2 * speed**2 / size, 9.81)
        return 0.2 * size / speed, 0.15 * size / force

    def draw(self, gui: Gui) -> None:
        area = Rect(self.stage.topleft, (self.areas[0].width, self.stage.height))
        with gui.canvas.clipped(area):
            draw_grid(gui.canvas, area, self.camera)
            self._draw_mechanism(gui)
        self.draw_loop(gui)

    def _draw_mechanism(self, gui: Gui) -> None:
        canvas, system, state = gui.canvas, self.system, self.state
        points = self.points(state)
        self._draw_tracks(canvas, state)
        if system.companion:
            self._draw_twin(canvas, self.points(system.companion_state(state)))
        if self.shows_trail:
            self._draw_trails(canvas, points)
        lit = self.draw_hand(gui, state, points)
        self._draw_links(canvas, points, 0.8)
        self._draw_points(canvas, points, lit)

    def _hue(self, index: int) -> Hue:
        return nth_hue(self.movers.index(index))

    def _draw_tracks(self, canvas: Canvas, state: Array) -> None:
        for index, point in enumerate(self.model.drawn):
            for link in (it for it in point.links if it.kind == "track"):
                curve = track(self.actual, self.t, state, index, link.other)
                canvas.line(self.camera.points(curve), canvas.theme.faded("grey", 0.55), 4)

    def _draw_trails(self, canvas: Canvas, points: Array) -> None:
        simulation = self.player.simulation
        for index in self.movers[-_MOST_TRAILS:]:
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
        for index, radius in zip(self.movers, self.radii()[self.movers].tolist(), strict=True):
            draw_hollow_bob(canvas, points[index], radius, canvas.theme.faded("grey", 0.45))

    def _draw_points(self, canvas: Canvas, points: Array, lit: int | None) -> None:
        drawn, radii = self.model.drawn, self.radii().tolist()
        anchors = {link.other for it in drawn for link in it.links if link.kind != "track"}
        if ORIGIN in anchors.difference(it.name for it in drawn):
            draw_pivot(canvas, self.camera.origin)
        for index, (point, place) in enumerate(zip(drawn, points, strict=True)):
            if index in self.movers:
                draw_bob(canvas, place, radii[index], self._hue(index), index == lit)
            elif point.links or point.name in anchors:
                draw_pivot(canvas, place)
            else:  # a body that stands alone, such as a sun
                draw_bob(canvas, place, radii[index], "yellow")
            if self.shows_names or index == lit:
                beside = (place[0] + radii[index] + 10, place[1] - radii[index])
                canvas.text(label(point.name), beside, canvas.theme.muted)
