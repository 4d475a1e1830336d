"""What can be set in the Balance scene."""

import math
from typing import Any, Self, cast

from simlab.controllers.loop import Controlled
from simlab.controllers.parameters import Names, loop_parameters, weight
from simlab.controllers.poles import AUTO
from simlab.controllers.usage import why_unused
from simlab.core.values.messages import tr
from simlab.core.values.notices import warn
from simlab.core.values.parameters import (
    Choice,
    Count,
    Flag,
    Matrix,
    Number,
    Numbers,
    Values,
)
from simlab.models.balance.shapes import MOST_INPUTS, MOST_STATES, fit_shapes
from simlab.models.balance.varying import VaryingMatrix, formulas_in
from simlab.models.common import gravity

_ENTRIES = (-1e12, 1e12)  # a small motor or a circuit, in SI units, has rates far above 1e6
_OF_CART = {
    *("order", "theta0", "set_point", "max_force", "track", "cart_mass", "mass", "length"),
    *("friction", "damping", "g", "position_weight", "angle_weight", "speed_weight"),
    *("inertia", "center"),
}
_OF_LINEAR = {
    *("states", "inputs", "A", "B", "C", "D", "x0", "u_max", "reach_time", "state_weight"),
    *("state_names", "design_time"),
}
# A linearised cart is given whole, with weights that are kept for later.
_LINEARISED = {"plant", "A", "B", "x0", "u_max", "state_weight"}
_CART_WEIGHTS = ("position_weight", "angle_weight", "speed_weight")  # its `state_weight`

_LOOP = {name: it.named(name) for name, it in loop_parameters().items()}
cast(Numbers, _LOOP["state_weight"]).per = "states"


def _per_link(default: Any, unit: str, limits: tuple[float, float], **options: Any) -> Numbers:
    return Numbers(default, unit, limits, per="order", group=tr("Cart and links"), **options)


class BalanceParameters(Controlled):
    plant = Choice(
        "cart",
        ("cart", "linear"),
        labels={"cart": tr("Cart and pendulum"), "linear": tr("Linear: A and B")},
        starts=True,
        help=tr("The pendulum on its cart, or your own ẋ = Ax + Bu. Giving A or B chooses linear"),
    )
    order = Count(1, "", (1, 3), label=tr("Links"), help=tr("Number of links on the cart"))
    A = VaryingMatrix(
        [[0, 1], [0, 0]],
        "",
        _ENTRIES,
        starts=True,
        help=tr("A row for each state. An entry may vary, as sin(t). A new size pads or cuts B"),
    )
    B = VaryingMatrix(
        [0, 1],
        "",
        _ENTRIES,
        starts=True,
        help=tr("A row for each state, and a column for each input"),
    )
    x0 = Numbers(
        [2, 1],
        "",
        (-1e6, 1e6),
        item="state",
        starts=True,
        label=tr("Start"),
        help=tr("The state at t = 0"),
    )
    max_force = Number(
        40,
        "N",
        (1e-3, 1e4),
        span=(1, 200),
        log=True,
        label=tr("Force limit"),
        help=tr("Bound on |u|"),
    )
    u_max = Numbers(
        1,
        "",
        (1e-6, 1e6),
        span=(0.1, 100),
        log=True,
        per="inputs",
        item="input",
        label=tr("Input limit"),
        help=tr("Bound on each |uᵢ|"),
    )
    design_time = Number(
        0,
        "s",
        (0, 1e6),
        span=(0, 20),
        help=tr("Where A or B varies with t, the controller is designed on their values at this t"),
    )
    controller = _LOOP["controller"]
    position_weight = weight(10, tr("Cost of the cart's squared distance from the set point"))
    angle_weight = weight(100, tr("Cost of each link's squared angle"))
    speed_weight = weight(1, tr("Cost of each squared velocity and angular rate"))
    state_weight = _LOOP["state_weight"]
    input_weight = _LOOP["input_weight"]
    poles = _LOOP["poles"]
    decay_rate = _LOOP["decay_rate"]
    horizon = _LOOP["horizon"]
    final_weight = _LOOP["final_weight"]
    kp = _LOOP["kp"]
    ki = _LOOP["ki"]
    kd = _LOOP["kd"]
    derivative_filter = _LOOP["derivative_filter"]
    ghost = Flag(
        True,
        label=tr("Linear prediction"),
        help=tr("Run the linear loop alongside, with no limit on u"),
    )

    theta0 = Numbers(
        "6deg",
        "rad",
        (-100, 100),
        span=(-math.pi / 4, math.pi / 4),
        per="order",
        starts=True,
        group=tr("Start and goal"),
        label=tr("Start angle"),
        help=tr("Angle of each link at the start, from the upward vertical"),
    )
    set_point = Number(
        0,
        "m",
        (-500, 500),
        span=(-2, 2),
        group=tr("Start and goal"),
        help=tr("Where the cart should stand. It starts at 0, the middle of the track"),
    )
    track = Number(
        3,
        "m",
        (0.1, 1e3),
        span=(1, 20),
        log=True,
        group=tr("Cart and links"),
        help=tr("The cart's travel"),
    )
    cart_mass = Number(
        1,
        "kg",
        (0.01, 1e3),
        span=(0.1, 10),
        log=True,
        group=tr("Cart and links"),
        help=tr("Without links"),
    )
    friction = Number(
        0,
        "N·s/m",
        (0, 100),
        span=(0, 5),
        group=tr("Cart and links"),
        help=tr("Viscous drag on the cart"),
    )
    g = gravity()
    g.group = tr("Cart and links")
    length = _per_link(
        0.8, "m", (0.01, 100), span=(0.1, 3), log=True, help=tr("Length of each rod")
    )
    mass = _per_link(0.2, "kg", (1e-3, 100), span=(0.02, 5), log=True, help=tr("Mass of each link"))
    center = _per_link(
        1,
        "",
        (0.01, 1),
        label=tr("Centre of mass"),
        help=tr(
            "From the link's pivot, as a share of its length: 1 for a bob, 0.5 for a plain rod"
        ),
    )
    inertia = _per_link(
        0,
        "kg·m²",
        (0, 1e4),
        span=(0, 0.1),
        help=tr("About the link's centre of mass: 0 for a bob, m·l²/12 for a plain rod"),
    )
    damping = _per_link(
        0, "N·m·s", (0, 1), span=(0, 0.2), help=tr("Viscous torque for each unit of a link's rate")
    )

    C = Matrix(
        [],
        "",
        _ENTRIES,
        group=tr("Outputs and names"),
        help=tr(
            "The outputs y = Cx + Du: a row for each of y1, y2, …, and a column for each state"
        ),
    )
    D = Matrix(
        [],
        "",
        _ENTRIES,
        group=tr("Outputs and names"),
        help=tr("A row for each output, and a column for each input"),
    )
    state_names = Names(
        AUTO,
        group=tr("Outputs and names"),
        help=tr("A name for each state, such as speed, current. auto is x1, x2, …"),
    )
    states = Count(
        2, "", (1, MOST_STATES), starts=True, group=tr("Size"), help=tr("Rows of A and of B")
    )
    inputs = Count(1, "", (1, MOST_INPUTS), starts=True, group=tr("Size"), help=tr("Columns of B"))
    reach_time = Number(
        2,
        "s",
        (1e-3, 1e3),
        span=(0.1, 20),
        log=True,
        help=tr("The time for which the reachable set and the Gramian ellipse are drawn"),
    )

    @property
    def on_cart(self) -> bool:
        return self.plant == "cart"

    @property
    def size(self) -> int:
        """How many variables the plant has."""
        return 2 * self.order + 2 if self.on_cart else self.states

    def check(self) -> None:
        super().check()
        for t in (0.0, self.design_time) if self.has_aperiodic_force else ():
            BalanceParameters.A.check_at(t, self.A)
            BalanceParameters.B.check_at(t, self.B)

    @property
    def has_aperiodic_force(self) -> bool:
        return not self.on_cart and bool(formulas_in(self.A + self.B))

    def uses(self, name: str) -> bool:
        """Whether a parameter matters to this plant under this controller."""
        in_loop = "state_weight" if name in _CART_WEIGHTS else name
        return not self._why_foreign(name) and super().uses(in_loop)

    def why_unused(self, name: str) -> str:
        is_cart_pid = self.on_cart and self.controller == "pid"
        if name == "set_point" and is_cart_pid and self.output_name != "x":
            return tr(
                "set_point is not used while PID holds {output}. Choose another controller.",
                output=self.output_name,
            )
        if name == "set_point" and self.trajectory:
            return tr("set_point is not used while a plan is followed. Choose another controller.")
        in_loop = "state_weight" if name in _CART_WEIGHTS else name
        return self._why_foreign(name) or why_unused(self, in_loop, called=name)

    def _why_foreign(self, name: str) -> str:
        if name in (_OF_LINEAR if self.on_cart else _OF_CART):
            return tr(
                "{name} is not used while plant is {plant}. Leave it out, or set plant to {other}.",
                name=name,
                plant=self.plant,
                other="linear" if self.on_cart else "cart",
            )
        if name == "design_time" and not self.has_aperiodic_force:
            return tr("{name} is not used while no entry of A or B varies with t.", name=name)
        return ""

    def is_whole(self, given: set[str]) -> bool:
        return given >= _LINEARISED

    def replace(self, changes: Values) -> Self:
        successor = super().replace(changes)
        is_moved = any(self.values[it] != successor.values[it] for it in ("set_point", "track"))
        if is_moved and successor.on_cart and abs(successor.set_point) > successor.track / 2:
            warn(
                tr(
                    "set_point is beyond the track, so the cart aims for the track's end. "
                    "Choose a nearer one, or a longer track."
                )
            )
        return successor

    def _fit_lists(self, changes: dict[str, Any]) -> None:
        values = self.values
        if "plant" not in changes and changes.keys() & {"A", "B"}:
            values["plant"] = "linear"
        fit_shapes(values, changes)
        super()._fit_lists(changes)


BalanceParameters.schema |= _LOOP
