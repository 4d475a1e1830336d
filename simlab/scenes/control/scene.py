"""What the scenes of all systems with inputs share: the card, the panel's rows and the plots."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np
from pygame import FRect as Rect

from simlab.controllers.parameters import loop_parameters
from simlab.controllers.pid import starting_gains
from simlab.controllers.plant import Plant, cells
from simlab.controllers.request import Request
from simlab.core.mechanics.points import places_at
from simlab.core.values.arrays import Array
from simlab.core.values.hidden import known, optional
from simlab.core.values.messages import tr
from simlab.core.values.numbers import format_quantity
from simlab.core.values.parameters import Matrix, Number, Numbers, Parameter, Values
from simlab.scenes.control.card import Card
from simlab.scenes.control.goal import GoalView
from simlab.scenes.control.loop import C, LoopScene
from simlab.scenes.control.plan_card import PlanCard
from simlab.scenes.control.planner import Planner
from simlab.scenes.control.pole_map import OBSERVER_HUE
from simlab.scenes.scene import Plot
from simlab.ui.canvas import SMALL, Canvas, Point
from simlab.ui.form import Listing, Section
from simlab.ui.gui import LEFT, TURNS, Gesture, Gui, Region

FLOOR = 1e-5  # in SI units: no plot magnifies what is left of a settled motion beyond this

_NUDGE = 1e-4
_PID_REACH = 5
_MOST_PLOTS = 3
_MOST_PAIRS = 3  # of a signal and its estimate, in one plot


class ControlledScene(LoopScene[C]):
    """The plant on the left, and its controller on a card at the right."""

    @cached_property
    def card(self) -> Card:
        return Card(self)

    @property
    def areas(self) -> tuple[Rect, Rect]:
        """Those of the plant and of the card, above the hint."""
        stage = self.stage
        side = min(max(0.3 * stage.width, 240), 340) if self.has_inputs else 0
        plant = Rect(stage.topleft, (stage.width - side, stage.height - 28))
        return plant, Rect(plant.topright, (side, plant.height))

    @property
    def plant_area(self) -> Rect:
        return Rect(self.stage.topleft, (self.areas[0].width, self.stage.height))

    def update(self, held: bool = False) -> None:
        if self.has_inputs:
            self.card.update()
            self.planner.update()

    # Plans.

    @cached_property
    def planner(self) -> Planner:
        return Planner(self)

    @cached_property
    def goal_view(self) -> GoalView:
        return GoalView(self, self.planner)

    @cached_property
    def _plan_card(self) -> PlanCard:
        return PlanCard(self.planner)

    def go_home(self) -> None:
        """To the equilibrium, by a plan that plays once it is found. Asked again, it gives up."""
        planner = self.planner
        if planner.search and planner.search.plays:
            planner.drop()
            self.player.playing = True
        else:
            planner.find(home=True)

    @property
    def is_animated(self) -> bool:
        return bool(self.planner.search or self.planner.found)

    @property
    def planned(self) -> Mapping[str, Array]:
        found = self.planner.found or self.planner.played
        return found.signals if found else {}

    @property
    def plan_hint(self) -> str:
        if self.planner.found:
            return tr("The violet ghost rehearses the plan. Space plays it, and Esc drops it.")
        if self.planner.search:
            return tr("Paused while a plan is found. Esc cancels.")
        if not self.planner.is_open:
            return ""
        if not self.actual.points:
            return tr("Set the goal, and a plan is found. Esc closes the card.")
        return tr("Drag the pink copy to where it should end, or type the goal. Esc closes.")

    def put_down(self) -> bool:
        was_active = self.planner.is_active
        if self.planner.search and self.planner.is_open:
            self.planner.cancel()
        else:
            self.planner.close()
        return was_active

    # The panel.

    @cached_property
    def section(self) -> Section:
        own = self.system.own
        title = tr("Sensors, loop, specifications")
        return Section(own("controller"), title, {own(it) for it in loop_parameters()})

    def shows(self, parameter: Parameter[Any]) -> bool:
        system, plain = self.system, parameter.name.rstrip("_")
        if not self.has_inputs or system.own(plain) != parameter.name:
            return True  # a file's own, even if it is called `delay`
        return plain != "poles" and system.uses(plain)  # the poles are on the card

    def as_shown(self, parameter: Parameter[Any]) -> Parameter[Any]:
        system, name = self.system, parameter.name
        if not self.has_inputs:
            return parameter
        if name == system.own("controller"):
            return Listing.of(
                parameter, self.controllers, [system.setting("controller")], self.choose
            )
        if name in map(system.own, ("sensors", "output")):
            signals = {it: self._label(it) for it in self.actual.measurable}
            if name == system.own("output"):
                return Listing.of(parameter, signals, [system.output_name])
            ticks = Listing.of(parameter, signals, system.sensor_names, several=True)
            ticks.label = tr("Measured signals")
            return ticks
        if name == system.own("state_weight") and isinstance(parameter, Numbers):
            parts = () if parameter.per else tuple(it.label for it in system.variables)
            label = tr("Weight of") if parts else parameter.label
            return replace(parameter, label=label, parts=parts).named(name)
        if name == system.own("gain") and isinstance(parameter, Matrix) and parameter.columns:
            return replace(parameter, columns=tuple(it.label for it in system.variables)).named(
                name
            )
        for plain, gain in _pid_gains(system.linear).items() if system.uses("kp") else ():
            if name == system.own(plain) and isinstance(parameter, Number):
                low, high = sorted((0, _PID_REACH * gain))
                return replace(parameter, span=(low, high)).named(name)
        return parameter

    def stand_ins(self) -> Values:
        system, found = self.system, {}
        size, inputs = len(system.variables), len(system.input_variables)
        with optional():
            if inputs:
                found["gain"] = cells(np.zeros((inputs, size)))
                found["Q"], found["R"] = map(cells, system.request.costs(inputs))
        return {system.own(name): it for name, it in found.items()}

    # The plots.

    @property
    def follows_reference(self) -> bool:
        setting = self.system.setting
        return bool(
            known(lambda: setting("reference") or setting("integral"))
            or known(lambda: setting("controller") == "pid")
        )

    def with_loop(self, plots: Sequence[Plot]) -> list[Plot]:
        """These, with each estimate, the reference and the disturbance beside what they concern."""
        if not self.has_inputs:
            return list(plots)
        system, plots = self.system, list(plots)
        beside = {it.name: [system.own_signal(f"{it.name}_estimate")] for it in system.variables}
        beside[system.input_variables[0].name] = [system.own_signal("disturbance")]
        if self.follows_reference and (output := known(lambda: system.output_name)):
            beside.setdefault(output, []).append(system.own_signal("reference"))
            if not any(output in it.y and _has_room(it) for it in plots):
                plots.insert(0, Plot(tr("Output"), (output,), floor=FLOOR))
        if known(lambda: system.has_observer) and len(plots) < _MOST_PLOTS:
            unseen = [it for it in system.variables if it.name not in system.sensor_names]
            names = tuple(it.name for it in unseen if it.unit == unseen[-1].unit)
            plots.insert(-1, Plot(tr("Not measured"), names[-_MOST_PAIRS:], floor=FLOOR))

        def extended(plot: Plot) -> Plot:
            more = (it for name in plot.y for it in beside.get(name, ()) if _has_room(plot))
            dashed = tuple(it for it in more if it in system.signals)
            return replace(plot, y=plot.y + dashed, dashed=dashed)

        del plots[_MOST_PLOTS - 1 : -1]
        return list(map(extended, plots))

    # The stage.

    def draw_loop(self, gui: Gui) -> None:
        """Over the plant: what the controller wants and believes, and then its card."""
        if not self.has_inputs:
            return
        canvas, (plant, side) = gui.canvas, self.areas
        with canvas.clipped(plant):
            with optional():
                self._draw_reference(gui)
            with optional():
                self._draw_estimate(canvas)
            with optional():
                self._draw_disturbance(canvas, plant)
            if self.planner.is_active:
                self.draw_goal(gui)
        if self.planner.is_active:
            self._plan_card.draw(gui, side)
        else:
            shows = (self, self.system)
            gui.in_turn("card", side, 2, 2 * TURNS, shows, partial(self.card.draw, gui, side))

    def draw_goal(self, gui: Gui) -> None:
        self.goal_view.draw(gui)

    def points_in(self, phase: Array) -> Array:
        """On screen, of the points of the system in this phase."""
        state = self.state[: self.actual.layout.size]
        state[self.actual.layout.phase] = phase
        return self.camera.points(places_at(self.actual, self.t, state))

    def _draw_estimate(self, canvas: Canvas) -> None:
        phase = self.system.estimate(self.state)
        if self.actual.points and phase is not None and (np.abs(phase) < 1e6).all():
            self.draw_measured(canvas, phase, OBSERVER_HUE)
            x, y = self.points_in(phase)[-1]
            canvas.text(tr("estimate"), (x + 22, y), OBSERVER_HUE, SMALL)

    @property
    def marks_reference(self) -> bool:
        system = self.system
        return system.has_controller and bool(
            system.setting("reference") or not system.design.reference_note
        )

    def _draw_reference(self, gui: Gui) -> None:
        """A marker to drag, where the first point that the output moves should come to be."""
        system, canvas = self.system, gui.canvas
        is_planned = self.planner.is_active or self.actual.trajectory
        if is_planned or not (self.marks_reference and self.actual.points):
            return
        if system.output_name not in (it.name for it in system.principal_variables):
            return
        along = np.array([it.name == system.output_name for it in system.variables])
        phase = np.where(along, system.wanted_output, self.state[system.layout.phase])
        places = self.points_in(phase)
        slopes = (self.points_in(phase + _NUDGE * along) - places) / _NUDGE
        for index in np.flatnonzero(np.hypot(*slopes.T) > 1)[:1]:
            x, y = places[index].tolist()
            grab = partial(self._grab_reference, slopes[index])
            if gui.add(Region(Rect(x - 16, y - 52, 32, 30), "reference marker", grab)):
                canvas.disc((x, y - 37), 15, "ink", 0.2)
            canvas.line([(x, y - 30), (x, y + 26)], "ink", 1.2, 0.7, dash=6)
            canvas.polygon([(x, y - 30), (x - 7, y - 42), (x + 7, y - 42)], "ink")
            canvas.text(tr("reference"), (x, y - 52), canvas.theme.muted, SMALL, "center")

    def _grab_reference(self, slope: Array, point: Point, button: int) -> Gesture | None:
        """`slope` is how far the marker moves on screen for a unit of the output."""
        name, start = self.system.own("reference"), self.system.setting("reference")
        decimals = math.ceil(math.log10(np.hypot(*slope)))

        def move(to: Point) -> None:
            change = float(np.subtract(to, point) @ slope / (slope @ slope))
            self.player.set({name: round(start + change, decimals)}, True)

        def end() -> None:
            self.is_aiming = False
            self.player.settle()

        self.is_aiming = button == LEFT
        return Gesture(move, end) if self.is_aiming else None

    @property
    def disturbance(self) -> float:
        """That on the first input just now."""
        setting = self.system.setting
        return float(setting("disturbance")) if self.t >= setting("disturbance_time") else 0.0

    def _draw_disturbance(self, canvas: Canvas, area: Rect) -> None:
        if self.actual.points and (size := self.disturbance):
            first = self.system.input_variables[0]
            amount = format_quantity(size, first.unit, 3)
            text = tr("Disturbance: {amount} added to {input}", amount=amount, input=first.label)
            canvas.text(text, (area.left + 14, area.top + 60), "red", 12)


def _has_room(plot: Plot) -> bool:
    return plot.x == "t" and len(plot.y) <= _MOST_PAIRS


@lru_cache(maxsize=4)
def _pid_gains(plant: Plant) -> dict[str, float]:
    """Gains of the right size and sign for this plant, which give the sliders their travel."""
    with np.errstate(all="ignore"), suppress(ValueError):
        found = starting_gains(plant, Request("pid", ()))
        return {name: found[name] for name in ("kp", "ki", "kd") if found.get(name)}
    return {}
