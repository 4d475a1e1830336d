"""What can be set in the Balance scene, and how A, B and the start are kept in shape."""

import math
from typing import Any, Self

import numpy as np

from simlab.controllers.design import CONTROLLERS, Cells
from simlab.controllers.poles import AUTO, PoleList, parsed
from simlab.core.mechanics.system import System
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr, tr_count
from simlab.core.values.notices import warn
from simlab.core.values.parameters import Choice, Count, Flag, Matrix, Number, Numbers, Values
from simlab.models.common import gravity

MOST_STATES, MOST_INPUTS = 8, 3

_ENTRIES = (-1e12, 1e12)  # a small motor or a circuit, in SI units, has rates far above 1e6
_OF_CART = {
    *("order", "theta0", "set_point", "max_force", "track", "cart_mass", "mass", "length"),
    *("friction", "damping", "g", "position_weight", "angle_weight", "speed_weight"),
}
_OF_LINEAR = {"states", "inputs", "A", "B", "x0", "u_max", "reach_time", "state_weight"}
_WEIGHTS = ("position_weight", "angle_weight", "speed_weight", "state_weight", "input_weight")
_LINEARISED = {"plant", "A", "B", "x0", "u_max", "state_weight"}  # what `as_linear_plant` gives
_OF_CONTROLLERS = {
    **dict.fromkeys(_WEIGHTS, ("lqr", "riccati")),
    **dict.fromkeys(("horizon", "final_weight"), ("riccati",)),
    "poles": ("poles",),
    "decay_rate": ("gramian",),
}


def _weight(default: float, help: str, least: float = 0.0) -> Number:
    return Number(default, "", (least, 1e6), span=(0.01, 1e4), log=True, help=help)


def _per_link(default: Any, unit: str, limits: tuple[float, float], **options: Any) -> Numbers:
    return Numbers(default, unit, limits, per="order", group=tr("Cart and links"), **options)


class BalanceParameters(System):
    plant = Choice(
        "cart",
        ("cart", "linear"),
        starts=True,
        help=tr("The pendulum on its cart, or your own ẋ = Ax + Bu. Giving A or B chooses linear"),
    )
    order = Count(1, "", (1, 3), label=tr("Links"), help=tr("Number of links on the cart"))
    A = Matrix(
        [[0, 1], [0, 0]],
        "",
        _ENTRIES,
        starts=True,
        help=tr("Square, with a row for each state. A new size pads or cuts B and the start"),
    )
    B = Matrix(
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
    u_max = Number(
        1,
        "",
        (1e-6, 1e6),
        span=(0.1, 100),
        log=True,
        label=tr("Input limit"),
        help=tr("Bound on each |uᵢ|"),
    )
    controller = Choice("lqr", tuple(CONTROLLERS), help=tr("How the gain K of u = −Kx is designed"))
    position_weight = _weight(10, tr("Cost of the cart's squared distance from the set point"))
    angle_weight = _weight(100, tr("Cost of each link's squared angle"))
    speed_weight = _weight(1, tr("Cost of each squared velocity and angular rate"))
    state_weight = Numbers(
        1,
        "",
        (0, 1e6),
        span=(0.01, 1e4),
        log=True,
        per="states",
        item="state",
        help=tr("Cost of each squared state: the diagonal of Q"),
    )
    input_weight = _weight(1, tr("Cost of each squared input: R"), least=1e-6)
    poles = PoleList(AUTO, help=tr("The poles to place, one for each state; auto suggests some"))
    decay_rate = Number(
        0.5,
        "1/s",
        (1e-3, 1e3),
        span=(0.1, 10),
        log=True,
        help=tr("Least decay under Gramian feedback"),
    )
    horizon = Number(
        5,
        "s",
        (0.1, 1e3),
        span=(0.2, 20),
        log=True,
        help=tr("Riccati horizon; a new one follows each"),
    )
    final_weight = _weight(10, tr("Cost of the state at the horizon, as a multiple of Q"))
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
    mass = _per_link(0.2, "kg", (1e-3, 100), span=(0.02, 5), log=True, help=tr("Mass of each bob"))
    damping = _per_link(
        0, "N·m·s", (0, 1), span=(0, 0.2), help=tr("Viscous torque for each unit of a link's rate")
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

    def uses(self, name: str) -> bool:
        """Whether a parameter matters to this plant under this controller."""
        controllers = _OF_CONTROLLERS.get(name, CONTROLLERS)
        other_plant = _OF_LINEAR if self.on_cart else _OF_CART
        return self.controller in controllers and name not in other_plant

    def replace(self, changes: Values) -> Self:
        """A new value that changes nothing gets a warning.

        A saved setup and a linearised cart are given whole, with values that are kept for later.
        """
        successor = super().replace(changes)
        given = [self.parameter(name) for name in changes]
        if {it.name for it in given} not in (self.schema.keys(), _LINEARISED):
            for it in given:
                old, new = (it.compact(system.values[it.name]) for system in (self, successor))
                if new != old and (notice := successor._why_unused(it.name)):
                    warn(notice)
        return successor

    def _why_unused(self, name: str) -> str:
        if name in (_OF_LINEAR if self.on_cart else _OF_CART):
            return tr(
                "{name} is not used while plant is {plant}. Leave it out, or set plant to {other}.",
                name=name,
                plant=self.plant,
                other="linear" if self.on_cart else "cart",
            )
        suggests_poles = name in _WEIGHTS and (self.controller, self.poles) == ("poles", AUTO)
        if self.uses(name) or suggests_poles:
            return ""
        if name in (*_WEIGHTS, "poles"):
            return tr(
                "{name} is used only by Compare while controller is {controller}. "
                "To run with it, set controller to {other}.",
                name=name,
                controller=self.controller,
                other=_OF_CONTROLLERS[name][0],
            )
        return tr(
            "{name} is not used while controller is {controller}. "
            "Leave it out, or set controller to {other}.",
            name=name,
            controller=self.controller,
            other=_OF_CONTROLLERS[name][0],
        )

    def _fit_lists(self, changes: dict[str, Any]) -> None:
        """A sets the number of states, and B that of inputs. What was not given is made to fit."""
        values = self.values
        if "plant" not in changes and changes.keys() & {"A", "B"}:
            values["plant"] = "linear"
        if "A" in changes:
            values["states"] = _count_states(changes["A"], changes.get("states"))
        n = changes["states"] = values["states"]  # so that no list of weights may change it
        if "B" in changes:
            values["B"] = _input_matrix(changes["B"], n, changes.get("inputs"))
            values["inputs"] = len(values["B"][0])
        if (count := len(changes.get("x0", [0]))) not in (1, n):
            message = tr_count(
                "{name} has {given} entries, but A has {count} state. Give one for each.",
                "{name} has {given} entries, but A has {count} states. Give one for each.",
                n,
                name="x0",
                given=count,
            )
            raise SimlabError(message, "x0")
        start = values["x0"] * n if len(changes.get("x0", ())) == 1 else values["x0"]
        (values["x0"],) = _resized((start,), 1, n)
        values["A"] = _resized(values["A"], n, n)
        values["B"] = _resized(values["B"], n, values["inputs"])
        super()._fit_lists(changes)
        if self.poles != AUTO and (count := len(parsed(self.poles))) != self.size:
            if "poles" in changes:
                message = tr_count(
                    "{name} has {given}, but the plant has {count} state. "
                    "Give one for each; a complex pair counts as two.",
                    "{name} has {given}, but the plant has {count} states. "
                    "Give one for each; a complex pair counts as two.",
                    self.size,
                    name="poles",
                    given=count,
                )
                raise SimlabError(message, "poles")
            values["poles"] = AUTO


def _shape(cells: Cells) -> str:
    return f"{len(cells)}×{len(cells[0])}" if cells else tr("empty")


def _count_states(a: Cells, asked: int | None) -> int:
    shape = _shape(a)
    if not a or len(a) != len(a[0]):
        message = tr(
            "{name} must be square, but it is {shape}. Write it as [0 1; -1 0].",
            name="A",
            shape=shape,
        )
        raise SimlabError(message, "A")
    if len(a) > MOST_STATES:
        message = tr(
            "{name} may have {most} states, but it is {shape}. Use fewer.",
            name="A",
            most=MOST_STATES,
            shape=shape,
        )
        raise SimlabError(message, "A")
    if asked not in (None, len(a)):
        message = tr(
            "{name} is {shape}, but states is {asked}. Leave states out.",
            name="A",
            shape=shape,
            asked=asked,
        )
        raise SimlabError(message, "states")
    return len(a)


def _input_matrix(b: Cells, states: int, asked: int | None) -> Cells:
    """A flat list is a column, or a row if there is only one state."""
    if b and len(b) != states and min(len(b), len(b[0])) == 1 and len(b[0]) == states:
        b = tuple(zip(*b, strict=True))
    shape = _shape(b)
    if len(b) != states:
        message = tr_count(
            "{name} must have {count} row like A, but it is {shape}. "
            "Give a row for each state, or change A first.",
            "{name} must have {count} rows like A, but it is {shape}. "
            "Give a row for each state, or change A first.",
            states,
            name="B",
            shape=shape,
        )
        raise SimlabError(message, "B")
    if len(b[0]) > MOST_INPUTS:
        message = tr(
            "{name} may have {most} columns, but it is {shape}. Use fewer.",
            name="B",
            most=MOST_INPUTS,
            shape=shape,
        )
        raise SimlabError(message, "B")
    if asked not in (None, len(b[0])):
        message = tr(
            "{name} is {shape}, but inputs is {asked}. Leave inputs out.",
            name="B",
            shape=shape,
            asked=asked,
        )
        raise SimlabError(message, "inputs")
    return b


def _resized(cells: Cells, rows: int, columns: int) -> Cells:
    """Cut, or padded with zeros."""
    kept, whole = np.array(cells)[:rows, :columns], np.zeros((rows, columns))
    whole[: len(kept), : kept.shape[1]] = kept
    return tuple(map(tuple, whole.tolist()))
