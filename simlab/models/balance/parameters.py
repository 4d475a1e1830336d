"""What can be set in the Balance scene, and how A, B and the start are kept in shape."""

import math
from typing import Any

import numpy as np

from simlab.core.errors import SimlabError
from simlab.core.parameters import Choice, Count, Flag, Matrix, Number, Numbers
from simlab.core.system import System
from simlab.models.balance.design import CONTROLLERS, Cells
from simlab.models.balance.poles import AUTO, PoleList, parsed
from simlab.models.common import gravity

MOST_STATES, MOST_INPUTS = 8, 3

_ENTRIES = (-1e6, 1e6)
_OF_CART = {
    *("order", "theta0", "set_point", "max_force", "track", "cart_mass", "mass", "length"),
    *("friction", "damping", "g", "position_weight", "angle_weight", "speed_weight"),
}
_OF_LINEAR = {"states", "inputs", "A", "B", "x0", "u_max", "reach_time", "state_weight"}
_OF_CONTROLLERS = {
    **dict.fromkeys(
        ("position_weight", "angle_weight", "speed_weight", "state_weight", "input_weight"),
        ("lqr", "riccati"),
    ),
    **dict.fromkeys(("horizon", "final_weight"), ("riccati",)),
    "poles": ("poles",),
    "decay_rate": ("gramian",),
}


def _weight(default: float, help: str, least: float = 0.0) -> Number:
    return Number(default, "", (least, 1e6), span=(0.01, 1e4), log=True, help=help)


def _per_link(default: Any, unit: str, limits: tuple[float, float], **options: Any) -> Numbers:
    return Numbers(default, unit, limits, per="order", group="Cart and links", **options)


class BalanceParameters(System):
    plant = Choice(
        "cart",
        ("cart", "linear"),
        starts=True,
        help="The pendulum on its cart, or your own ẋ = Ax + Bu. Giving A or B chooses linear",
    )
    order = Count(1, "", (1, 3), label="Links", help="Number of links on the cart")
    A = Matrix(
        [[0, 1], [0, 0]],
        "",
        _ENTRIES,
        starts=True,
        help="Square, with a row for each state. A new size pads or cuts B and the start",
    )
    B = Matrix(
        [0, 1], "", _ENTRIES, starts=True, help="A row for each state, and a column for each input"
    )
    x0 = Numbers(
        [2, 1], "", _ENTRIES, item="state", starts=True, label="Start", help="The state at t = 0"
    )
    max_force = Number(
        40, "N", (1e-3, 1e4), span=(1, 200), log=True, label="Force limit", help="Bound on |u|"
    )
    u_max = Number(
        1,
        "",
        (1e-6, 1e6),
        span=(0.1, 100),
        log=True,
        label="Input limit",
        help="Bound on each |uᵢ|",
    )
    controller = Choice("lqr", tuple(CONTROLLERS), help="How the gain K of u = −Kx is designed")
    position_weight = _weight(10, "Cost of the cart's squared distance from the set point")
    angle_weight = _weight(100, "Cost of each link's squared angle")
    speed_weight = _weight(1, "Cost of each squared velocity and angular rate")
    state_weight = Numbers(
        1,
        "",
        (0, 1e6),
        span=(0.01, 1e4),
        log=True,
        per="states",
        item="state",
        help="Cost of each squared state: the diagonal of Q",
    )
    input_weight = _weight(1, "Cost of each squared input: R", least=1e-6)
    poles = PoleList(AUTO, help="The poles to place, one for each state; auto suggests some")
    decay_rate = Number(
        0.5, "1/s", (1e-3, 1e3), span=(0.1, 10), log=True, help="Least decay under Gramian feedback"
    )
    horizon = Number(
        5, "s", (0.1, 1e3), span=(0.2, 20), log=True, help="Riccati horizon; a new one follows each"
    )
    final_weight = _weight(10, "Cost of the state at the horizon, as a multiple of Q")
    ghost = Flag(
        True, label="Linear prediction", help="Run the linear loop alongside, with no limit on u"
    )

    theta0 = Numbers(
        "6deg",
        "rad",
        (-100, 100),
        span=(-math.pi / 4, math.pi / 4),
        per="order",
        starts=True,
        group="Start and goal",
        label="Start angle",
        help="Angle of each link at the start, from the upward vertical",
    )
    set_point = Number(
        0,
        "m",
        (-500, 500),
        span=(-2, 2),
        group="Start and goal",
        help="Where the cart should stand. It starts at 0, the middle of the track",
    )
    track = Number(
        3, "m", (0.1, 1e3), span=(1, 20), log=True, group="Cart and links", help="The cart's travel"
    )
    cart_mass = Number(
        1, "kg", (0.01, 1e3), span=(0.1, 10), log=True, group="Cart and links", help="Without links"
    )
    friction = Number(
        0, "N·s/m", (0, 100), span=(0, 5), group="Cart and links", help="Viscous drag on the cart"
    )
    g = gravity()
    g.group = "Cart and links"
    length = _per_link(0.8, "m", (0.01, 100), span=(0.1, 3), log=True, help="Length of each rod")
    mass = _per_link(0.2, "kg", (1e-3, 100), span=(0.02, 5), log=True, help="Mass of each bob")
    damping = _per_link(
        0, "N·m·s", (0, 1), span=(0, 0.2), help="Viscous torque for each unit of a link's rate"
    )

    states = Count(2, "", (1, MOST_STATES), starts=True, group="Size", help="Rows of A and of B")
    inputs = Count(1, "", (1, MOST_INPUTS), starts=True, group="Size", help="Columns of B")
    reach_time = Number(
        2,
        "s",
        (1e-3, 1e3),
        span=(0.1, 20),
        log=True,
        help="The time for which the reachable set and the Gramian ellipse are drawn",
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
        if len(changes.get("x0", [0])) not in (1, n):
            raise SimlabError(
                f"x0 has {len(changes['x0'])} entries, but A has {n} states. Give one for each."
            )
        start = values["x0"] * n if len(changes.get("x0", ())) == 1 else values["x0"]
        (values["x0"],) = _resized((start,), 1, n)
        values["A"] = _resized(values["A"], n, n)
        values["B"] = _resized(values["B"], n, values["inputs"])
        super()._fit_lists(changes)
        if self.poles != AUTO and (count := len(parsed(self.poles))) != self.size:
            if "poles" in changes:
                raise SimlabError(
                    f"poles has {count}, but the plant has {self.size} states. "
                    "Give one for each; a complex pair counts as two."
                )
            values["poles"] = AUTO


def _shape(cells: Cells) -> str:
    return f"{len(cells)}×{len(cells[0])}" if cells else "empty"


def _count_states(a: Cells, asked: int | None) -> int:
    if not a or len(a) != len(a[0]):
        raise SimlabError(f"A must be square, but it is {_shape(a)}. Write it as [0 1; -1 0].")
    if len(a) > MOST_STATES:
        raise SimlabError(f"A may have {MOST_STATES} states, but it is {_shape(a)}. Use fewer.")
    if asked not in (None, len(a)):
        raise SimlabError(f"A is {_shape(a)}, but states is {asked}. Leave states out.")
    return len(a)


def _input_matrix(b: Cells, states: int, asked: int | None) -> Cells:
    """A flat list is a column, or a row if there is only one state."""
    if b and len(b) != states and min(len(b), len(b[0])) == 1 and len(b[0]) == states:
        b = tuple(zip(*b, strict=True))
    if len(b) != states:
        raise SimlabError(
            f"B must have {states} row{'s' * (states > 1)} like A, but it is {_shape(b)}. "
            "Give a row for each state, or change A first."
        )
    if len(b[0]) > MOST_INPUTS:
        raise SimlabError(f"B may have {MOST_INPUTS} columns, but it is {_shape(b)}. Use fewer.")
    if asked not in (None, len(b[0])):
        raise SimlabError(f"B is {_shape(b)}, but inputs is {asked}. Leave inputs out.")
    return b


def _resized(cells: Cells, rows: int, columns: int) -> Cells:
    """Cut, or padded with zeros."""
    kept, whole = np.array(cells)[:rows, :columns], np.zeros((rows, columns))
    whole[: len(kept), : kept.shape[1]] = kept
    return tuple(map(tuple, whole.tolist()))
