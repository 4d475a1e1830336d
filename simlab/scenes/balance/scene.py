"""Balance: design a controller, and watch it work or fail."""

import math
from collections.abc import Sequence

from simlab.controllers.design import CONTROLLERS
from simlab.controllers.trajectory import PLAN
from simlab.core.values.arrays import Array
from simlab.core.values.hidden import known
from simlab.core.values.messages import tr
from simlab.core.values.palette import Hue
from simlab.core.values.parameters import Values
from simlab.models.balance.system import Balance
from simlab.scenes import pages
from simlab.scenes.about import About
from simlab.scenes.balance.cart import CartView
from simlab.scenes.balance.phase import PhaseView
from simlab.scenes.control import FLOOR, ControlledScene
from simlab.scenes.player import Player
from simlab.scenes.scene import Body, Plot, Readout
from simlab.ui.camera import Camera
from simlab.ui.canvas import Canvas, Point
from simlab.ui.gui import LEFT, Gesture, Gui
from simlab.ui.keys import key

_OUTPUTS = tuple(f"y{i + 1}" for i in range(6))
_KEY_PUSH = 1.5  # m/s², of the whole cart
_SET_POINT_STEPS = 20  # along the track
_STILL, _SLACK = math.radians(0.01), 0.001  # rad and N: the plots magnify no further


class BalanceScene(ControlledScene[Balance]):
    """The plant on the left, as a cart or as a phase plane, and its controller on the right."""

    least_stage_height = 360
    angles_from_above = True
    looks = ("phase.shows_sets", "phase.chosen_axes")
    advanced = (
        *("next_controller", "linearise", "add_link", "remove_link"),
        *("set_point_left", "set_point_right"),
    )

    def __init__(self, player: Player) -> None:
        super().__init__(player)
        self.cart, self.phase = CartView(self), PhaseView(self)

    @property
    def on_cart(self) -> bool:
        return self.system.on_cart

    @property
    def on_plane(self) -> bool:
        return not self.on_cart

    @property
    def hint(self) -> str:
        if self.plan_hint:
            return self.plan_hint
        if self.on_plane:
            return tr(
                "Paste A and B in the panel. Click the plane for a start. S compares controllers."
            )
        if self.system.fault(self.state):
            return tr("B swings it up with the motor. U stands it up by hand.")
        return tr("Drag the cart or a bob to push it. Drag the set point, or a pole.")

    def about(self) -> About:
        return pages.BALANCE

    @property
    def is_brief(self) -> bool:
        """The view that it opens with stays plain: the ideal LQR on the cart."""
        system = self.system
        is_ideal = not (system.period or system.has_observer or system.setting("integral"))
        return self.on_cart and system.setting("controller") == "lqr" and is_ideal

    @property
    def caveat(self) -> str:
        return self.system.caveat

    @property
    def marks_reference(self) -> bool:
        return bool(self.system.setting("reference"))  # or else the set point says it all

    @property
    def plots(self) -> Sequence[Plot]:
        system, inputs = self.system, tuple(it.name for it in self.system.input_variables)
        if self.on_cart:
            angles = (*(f"theta{i + 1}" for i in range(system.order)), "theta1_linear")
            plots = [Plot(tr("Angle"), angles, floor=_STILL)]
            return self.with_loop([*plots, Plot(tr("Force"), inputs, floor=_SLACK)])
        groups = {
            tr("Output"): tuple(it for it in _OUTPUTS if it in system.signals),
            tr("State"): tuple(it.name for it in self.actual.variables[:6]),
            tr("Input"): inputs,
        }
        return self.with_loop([Plot(*it, floor=FLOOR) for it in groups.items() if it[1]])

    def readouts(self) -> Sequence[Readout | None]:
        system = self.system
        if self.on_plane:  # the panel's first screen is for A and B
            return [*(self.readout(it, decimals=5) for it in _OUTPUTS[:3]), self.readout("effort")]
        names = ["x", *(f"theta{i + 1}" for i in range(system.order)), "u"]
        return [self.readout(name, 3, decimals=4) for name in names]

    # The keys.

    @key("u", tr("Stand it up"), when="on_cart")
    def stand_up(self) -> None:
        self.cart.stand_up()

    @key("b", tr("Swing it up"), when="on_cart")
    def swing_up(self) -> None:
        self.go_home()

    @key("n", tr("Next controller"))
    def next_controller(self) -> None:
        names = [it for it in CONTROLLERS if it not in ("python", PLAN)]
        current = self.actual.controller
        self.choose(names[(names.index(current) + 1) % len(names) if current in names else 0])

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

    def update(self, held: bool = False) -> None:
        super().update(held)
        if self.on_plane:
            self.phase.update()
        elif not (held or self.is_aiming):
            self.cart.update()

    def goal_limits(self, name: str) -> tuple[float, float]:
        farthest = self.cart.farthest if self.on_cart and name == "x" else math.inf
        return -farthest, farthest

    def after_plan(self, before: Balance, goal: Array) -> Values:
        """Upright, the cart gets its controller back, so that its set point and its poles work."""
        is_upright = self.on_cart and not self.actual.separation(0 * goal, goal)[1:].round(9).any()
        if not (is_upright and before.gain is not None and before.design.stabilises):
            return {}
        return {"controller": before.controller, PLAN: (), "set_point": float(goal[0])}

    def fit(self) -> Camera:
        return self.cart.fit(self.areas[0])

    def press(self, point: Point, button: int) -> Gesture | None:
        if button != LEFT or not self.areas[0].collidepoint(point):
            return None
        frame = self.phase.frame
        if self.on_plane and self.planner.is_open and frame and frame.rect.collidepoint(point):
            return self.goal_view.press_plane(frame, self.phase.names, point)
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
        plant = self.areas[0]
        with gui.canvas.clipped(plant):
            (self.cart if self.on_cart else self.phase).draw(gui, plant)
        if self.on_plane and self.planner.is_open and self.phase.frame:
            self.goal_view.draw_on_plane(gui.canvas, self.phase.frame, self.phase.names)
        self.draw_loop(gui)
