"""Balance: design a controller, and watch it work or fail."""

import math
from collections.abc import Sequence
from typing import Any

from pygame import FRect as Rect

from simlab.controllers.design import CONTROLLERS
from simlab.core.values.arrays import Array
from simlab.core.values.hidden import known
from simlab.core.values.messages import tr
from simlab.core.values.palette import Hue
from simlab.core.values.parameters import Parameter
from simlab.models.balance.description import AT_REST
from simlab.models.balance.system import Balance
from simlab.scenes.balance.cart import CartView
from simlab.scenes.balance.controller import ControllerView
from simlab.scenes.balance.phase import PhaseView
from simlab.scenes.player import Player
from simlab.scenes.scene import Body, Plot, Readout, Scene
from simlab.ui.camera import Camera
from simlab.ui.canvas import Canvas, Point
from simlab.ui.gui import LEFT, Gesture, Gui
from simlab.ui.keys import key

_KEY_PUSH = 1.5  # m/s², of the whole cart
_SET_POINT_STEPS = 20  # along the track
_STILL, _SLACK = math.radians(0.01), 0.001  # rad and N: the plots magnify no further


class BalanceScene(Scene[Balance]):
    """The plant on the left, as a cart or as a phase plane, and its controller on the right."""

    least_stage_height = 360
    angles_from_above = True
    looks = ("phase.shows_sets", "phase.chosen_axes")

    def __init__(self, player: Player) -> None:
        super().__init__(player)
        self.cart, self.phase = CartView(self), PhaseView(self)
        self.controller = ControllerView(self)

    @property
    def on_cart(self) -> bool:
        return self.system.on_cart

    @property
    def on_plane(self) -> bool:
        return not self.on_cart

    @property
    def hint(self) -> str:
        if self.on_plane:
            return tr(
                "Paste A and B in the panel. Click the plane for a start. S compares controllers."
            )
        if self.system.fault(self.state):
            return tr("U stands it up again.")
        return tr("Drag the cart or a bob to push it. Drag the set point, or a pole.")

    @property
    def plots(self) -> Sequence[Plot]:
        inputs = tuple(it.name for it in self.system.input_variables)
        if self.on_plane:
            states = tuple(it.name for it in self.system.variables[:6])
            return Plot(tr("State"), states, floor=AT_REST), Plot(
                tr("Input"), inputs, floor=AT_REST
            )
        return (
            Plot(tr("Angle"), ("theta1", "theta2", "theta3", "theta1_linear"), floor=_STILL),
            Plot(tr("Force"), inputs, floor=_SLACK),
        )

    def readouts(self) -> Sequence[Readout | None]:
        system = self.system
        if self.on_plane:  # the panel's first screen is for A and B
            return [self.readout("effort")]
        names = ["x", *(f"theta{i + 1}" for i in range(system.order)), "u"]
        return [self.readout(name, 3, decimals=4) for name in names]

    def shows(self, parameter: Parameter[Any]) -> bool:
        return self.system.uses(parameter.name)

    # The keys.

    @key("u", tr("Stand it up"), when="on_cart")
    def stand_up(self) -> None:
        self.cart.stand_up()

    @key("n", tr("Next controller"))
    def next_controller(self) -> None:
        names = list(CONTROLLERS)
        self.player.set(
            {"controller": names[(names.index(self.actual.controller) + 1) % len(names)]}
        )

    @key("s", tr("Compare side by side"))
    def compare(self) -> None:
        self.explore("compare")

    @key("m", tr("Your own A and B"), state="on_plane")
    def other_plant(self) -> None:
        self.player.set({"plant": "linear" if self.on_cart else "cart"})

    @key("l", tr("Open this cart as A and B"), when="on_cart")
    def linearise(self) -> None:
        self.player.set(self.system.as_linear_plant())

    @key("a", tr("Push left"), held=True)
    def push_left(self, pressed: bool) -> None:
        self._push(-pressed)

    @key("d", tr("Push right"), held=True)
    def push_right(self, pressed: bool) -> None:
        self._push(pressed)

    def _push(self, direction: int) -> None:
        limit = known(lambda: self.system.limit, Balance.u_max.default)
        force = _KEY_PUSH * self.cart.felt_mass(0) if self.on_cart else limit / 2
        self.player.act("push", 0, direction * force)

    @key("up", tr("Add a link"), when="on_cart")
    def add_link(self) -> None:
        self.player.set({"order": min(self.system.order + 1, Balance.order.limits[1])})

    @key("down", tr("Remove a link"), when="on_cart")
    def remove_link(self) -> None:
        self.player.set({"order": max(self.system.order - 1, 1)})

    @key("q", tr("Set point left"), repeats=True, when="on_cart")
    def set_point_left(self) -> None:
        self._step_set_point(-1)

    @key("w", tr("Set point right"), repeats=True, when="on_cart")
    def set_point_right(self) -> None:
        self._step_set_point(1)

    def _step_set_point(self, direction: int) -> None:
        track = known(lambda: self.system.track, Balance.track.default)
        goal = known(lambda: self.system.goal, self.actual.set_point)
        self.cart.aim_at(goal + direction * track / _SET_POINT_STEPS)

    @key("h", tr("Next state across"), when="on_plane")
    def next_across(self) -> None:
        self.phase.cycle(0)

    @key("j", tr("Next state up"), when="on_plane")
    def next_up(self) -> None:
        self.phase.cycle(1)

    @key("t", tr("Reachable sets"), state="phase.shows_sets", when="on_plane")
    def toggle_sets(self) -> None:
        self.phase.shows_sets = not self.phase.shows_sets

    # The stage.

    @property
    def areas(self) -> tuple[Rect, Rect]:
        """Those of the plant and of the controller, above the hint."""
        stage = self.stage
        side, height = min(max(0.3 * stage.width, 240), 340), stage.height - 28
        plant = Rect(stage.topleft, (stage.width - side, height))
        return plant, Rect(plant.topright, (side, height))

    def update(self, held: bool = False) -> None:
        if self.on_plane:
            self.phase.update()

    def fit(self) -> Camera:
        return self.cart.fit(self.areas[0])

    def press(self, point: Point, button: int) -> Gesture | None:
        if button != LEFT or not self.areas[0].collidepoint(point):
            return None
        return (self.cart if self.on_cart else self.phase).press(point)

    def bodies(self) -> Sequence[Body]:
        return super().bodies()[1:]  # the origin is nothing here

    def draw_measured(self, canvas: Canvas, phase: Array, hue: Hue) -> None:
        if self.on_cart:
            with canvas.clipped(self.areas[0]):
                super().draw_measured(canvas, phase, hue)

    def arrow_scales(self) -> tuple[float, float] | None:
        height = sum(self.actual.length)
        return (0.5 * height, 0.1 * height) if self.on_cart else None

    def draw(self, gui: Gui) -> None:
        plant, controller = self.areas
        with gui.canvas.clipped(plant):
            (self.cart if self.on_cart else self.phase).draw(gui, plant)
        self.controller.draw(gui, controller)
