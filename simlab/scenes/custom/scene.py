"""The scene of any model file: its plots, its keys, and the hand on its figure."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from pygame import FRect as Rect

from simlab.controllers.design import bryson_gain
from simlab.core.values.arrays import Array
from simlab.core.values.hidden import known
from simlab.core.values.messages import arranged, joined, tr
from simlab.core.values.parameters import Number, Parameter
from simlab.models.custom.description import Description
from simlab.models.custom.geometry import poses_at, scenery_of
from simlab.models.custom.names import label
from simlab.models.custom.poses import Poses
from simlab.models.custom.schema import limits
from simlab.models.custom.system import CustomSystem
from simlab.scenes.about import About
from simlab.scenes.control import FLOOR, ControlledScene
from simlab.scenes.custom.figure import Figure, bob_radii, movers_of
from simlab.scenes.custom.framing import Framing
from simlab.scenes.custom.grounds import on_screen
from simlab.scenes.custom.page import page_of
from simlab.scenes.drawing import draw_grid, draw_pointer, draw_scale_bar, draw_trail
from simlab.scenes.hand import GRIP, TWIN_HINT, HandledScene, TwinnedScene
from simlab.scenes.scene import Body, Plot, Readout
from simlab.ui.camera import Camera
from simlab.ui.canvas import Canvas, Point
from simlab.ui.gui import Gui
from simlab.ui.keys import key

_MOST_TRAILS = 6
_MOST_CURVES = 6  # in a plot
_MOST_READOUTS = 4  # of inputs, quantities and states
_MOST_EXPERT_READOUTS = 30


class CustomScene(
    ControlledScene[CustomSystem], TwinnedScene[CustomSystem], HandledScene[CustomSystem]
):
    looks = ("shows_trail", "shows_names")
    advanced = ("toggle_names",)
    shows_names = False

    @cached_property
    def model(self) -> Description:
        return self.system.description

    @cached_property
    def movers(self) -> list[int]:
        """The points that a coordinate moves, and so a hand can."""
        return movers_of(self.model)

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

    def about(self) -> About:
        return page_of(self.player.setup.model)

    @property
    def plots(self) -> Sequence[Plot]:
        by_unit: dict[str, list[str]] = {}
        for it in self.model.principals:
            by_unit.setdefault(it.unit, []).append(it.name)
        groups = [tuple(names[:_MOST_CURVES]) for names in by_unit.values()][:2]
        floor = FLOOR if self.regulates else 0.0
        plots = [Plot(_title(names), names, floor=floor) for names in groups]
        if len(self.model.phase_names) == 2 and (self.model.coordinates or self.model.points):
            position, rate = self.model.phase_names
            plots.append(Plot(tr("Phase plane"), (rate,), position, seconds=30))
        if self.system.companion:
            distance = self._own("distance")
            plots[1:] = [Plot(tr("Distance to the twin"), distance, log=True, seconds=30)]
        if self.regulates or self.planner.is_active:
            first, *_ = inputs = self.model.inputs
            names = tuple(it.name for it in inputs if it.unit == first.unit)
            return self.with_loop([*plots, Plot(tr("Input"), names[:_MOST_CURVES], floor=floor)])
        if not self.system.has_energy:
            return plots
        return [*plots, Plot(tr("Energy"), self._own("kinetic", "potential", "energy"))]

    def _own(self, *signals: str) -> tuple[str, ...]:
        return tuple(map(self.system.own_signal, signals))

    def readouts(self) -> Sequence[Readout | None]:
        twin = [self.error_readout(self.system.own_signal("distance"), 4)] if self.has_twin else []
        energies = self._own("kinetic", "potential", "energy") if self.system.has_energy else ()
        return [*twin, *map(self.readout, (*self._chief, *energies))]

    def expert_readouts(self) -> Sequence[Readout | None]:
        chief = self._chief
        rest = [it.name for it in self.model.quantities + self.model.states if it.name not in chief]
        return [*map(self.readout, rest[:_MOST_EXPERT_READOUTS]), *super().expert_readouts()]

    @property
    def _chief(self) -> list[str]:
        inputs = [it.name for it in self.model.inputs] if self.regulates else []
        return [*inputs, *self._telling][:_MOST_READOUTS]

    @cached_property
    def _telling(self) -> list[str]:
        """The quantities and the states. Of too many, those that never change give way."""
        model, moving = self.model, {"t", *self.model.phase_names}
        quantities = model.quantities
        if len(quantities + model.states) > _MOST_READOUTS:
            quantities = tuple(it for it in quantities if model.depends_on(it.formula) & moving)
        return [it.name for it in quantities + model.states]

    def shows(self, parameter: Parameter[Any]) -> bool:
        overruled = self.actual.has_controller and any(
            it.name == parameter.name for it in self.model.inputs
        )
        unused = ["duration", "twin"]  # the twin has its own switch among the controls
        unused += [] if self.has_twin else ["twin_offset"]
        is_unused = overruled or parameter.name in map(self.system.own, unused)
        return not is_unused and super().shows(parameter)

    # Keys.

    def push(self, direction: int) -> None:
        """The point that was last grabbed."""
        point = self._grips_of(self.movers[0])[0] if self.grabbed is None else self.grabbed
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

    @property
    def has_names(self) -> bool:
        return bool(self.model.points)

    @key("n", tr("Names of the points"), state="shows_names", when="has_names")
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
        return limits(next(it for it in self.model.principals if it.name == name))

    def fit(self) -> Camera:
        (left, bottom), (right, top) = self._framing.box.tolist()
        room = self.areas[0].inflate(-64, -56).move(0, 2)
        return Camera.fitting(room, (left, right), (bottom, top))

    def radii(self) -> Array:
        masses = known(lambda: np.abs([it.mass for it in self.system.points]))
        return bob_radii(np.zeros(len(self.model.drawn)) if masses is None else masses)

    @property
    def figure(self) -> Figure:
        return self._figure_of(self.actual)

    @cached_property
    def _figure_of(self) -> Callable[[CustomSystem], Figure]:
        return lru_cache(maxsize=1)(lambda system: Figure(scenery_of(system), self.radii()))

    def poses(self, state: Array) -> Poses:
        return poses_at(self.actual, self.figure.scenery, self.t, state[np.newaxis])

    def grips(self, state: Array) -> Array:
        return on_screen(self.camera, self.poses(state).grips[0])

    def grip_at(self, point: Point) -> int | None:
        """Anywhere on a body will do. The hand then takes its nearest grip."""
        camera, now = self.camera, self.poses(self.state)
        pointer = complex(*camera.world(point))
        distances = self.figure.distances(camera, now, pointer)
        near = [it for it in self.movers if distances[it] <= GRIP]
        if not near:
            return None
        grips = self._grips_of(min(near, key=lambda it: distances[it]))
        return min(grips, key=lambda it: abs(now.grips[0, it] - pointer))

    def _grips_of(self, point: int) -> list[int]:
        """A disc is held by its centre if that can move: its rim would only roll away."""
        scenery = self.figure.scenery
        own = [grip for grip, it in enumerate(scenery.owners) if it == point]
        free = [it for it in own if len(own) == 1 or it not in scenery.still] or own
        return [point] if self.model.drawn[point].shape == "disc" and point in free else free

    def bodies(self) -> Sequence[Body]:
        origin, *points = super().bodies()
        shown = zip(points, self.model.drawn, strict=True)
        return [origin, *(body for body, it in shown if it.shape != "none")]

    def contact_forces(self) -> Sequence[tuple[Point, Point]]:
        now, found = self.poses(self.state), []
        for contact in self.model.contacts:
            shown = self.readout(f"{contact.name}_force")
            if shown and shown.value > 0 and (push := self.figure.scenery.push(contact.name, now)):
                place, force = push[0], push[1] * shown.value
                found.append(((place.real, place.imag), (force.real, force.imag)))
        return found

    def arrow_scales(self) -> tuple[float, float]:
        size, speed = self._framing.size, self._framing.top_speed or 1.0
        force = (max(it.mass for it in self.actual.points) or 1.0) * max(2 * speed**2 / size, 9.81)
        return 0.2 * size / speed, 0.15 * size / force

    def draw(self, gui: Gui) -> None:
        area = self.plant_area
        with gui.canvas.clipped(area):
            draw_grid(gui.canvas, area, self.camera)
            self._draw_mechanism(gui, area)
        self.draw_loop(gui)

    def _draw_mechanism(self, gui: Gui, area: Rect) -> None:
        canvas, camera, figure, state = gui.canvas, self.camera, self.figure, self.state
        now = self.poses(state)
        grips = on_screen(camera, now.grips[0])
        figure.draw_grounds(canvas, camera, area, now)
        if self.model.coordinates or any(it.unit == "m" for it in self.model.states):
            draw_scale_bar(canvas, area, camera)  # a plane of other states has no metres
        if self.system.companion:
            figure.draw_twin(canvas, camera, self.poses(self.system.companion_state(state)))
        if self.shows_trail:
            self._draw_trails(canvas, grips)
        grip = self.draw_hand(gui, state, grips)
        lit = None if grip is None else figure.scenery.owners[grip]
        figure.draw(canvas, camera, now, lit)
        self._draw_names(canvas, grips, lit)
        for index in self.movers[-_MOST_TRAILS:]:
            if np.isfinite(grips[index]).all() and not area.collidepoint(grips[index].tolist()):
                draw_pointer(canvas, area, grips[index], figure.hue(index))

    def _draw_trails(self, canvas: Canvas, points: Array) -> None:
        simulation, drawn = self.player.simulation, self.model.drawn
        trailing = [it for it in self.movers if drawn[it].shape != "bar"]
        for index in trailing if len(trailing) <= _MOST_TRAILS else trailing[-1:]:
            point, hue = drawn[index], self.figure.hue(index)
            x, y, *_ = point.names if point.name else self._plane
            if point.name or not point.links:
                draw_trail(canvas, self.camera, simulation, (x, y), points[index], hue)

    @cached_property
    def _plane(self) -> list[str]:
        """What the one point of a model without points stands for."""
        return [it.name for it in self.model.coordinates] * 2

    def _draw_names(self, canvas: Canvas, points: Array, lit: int | None) -> None:
        for index, point in enumerate(self.model.drawn):
            if point.shape != "none" and (self.shows_names or index == lit):
                (x, y), gap = points[index], max(self.figure.skins[index], 8)
                canvas.text(label(point.name), (x + gap + 10, y - gap), canvas.theme.muted)


def _title(names: Sequence[str]) -> str:
    """The legend has each of them, so a long list need not."""
    if len(names) > 3:
        return arranged("{first} … {last}", first=label(names[0]), last=label(names[-1]))
    return joined(map(label, names), ", ")
