"""What can be plotted: the plant's variables, the inputs, and the linear prediction."""

import math
from typing import TYPE_CHECKING

from simlab.core.mechanics.signals import Signal, stored
from simlab.core.values.messages import tr
from simlab.core.values.numbers import subscript
from simlab.core.values.palette import Hue, nth_hue
from simlab.models.balance.loop import EFFORT
from simlab.models.common import Column

if TYPE_CHECKING:
    from simlab.models.balance.system import Balance

LINK_HUES: tuple[Hue, ...] = ("blue", "orange", "pink")

_INPUT_HUES: tuple[Hue, ...] = ("yellow", "violet", "pink")


def variables_of(system: "Balance") -> dict[str, Signal]:
    """The plant's own, in the order of the state."""
    if not system.on_cart:
        return {
            f"x{i + 1}": Signal(f"x{subscript(i + 1)}", "", stored(i), nth_hue(i))
            for i in range(system.size)
        }
    found = {
        "x": Signal("x", "m", stored(0), "green"),
        "v": Signal("v", "m/s", stored(1), "violet"),
    }
    for link, hue in enumerate(LINK_HUES[: system.order], 1):
        index = subscript(link)
        found[f"theta{link}"] = Signal(f"θ{index}", "rad", stored(2 * link), hue, wraps=True)
        found[f"omega{link}"] = Signal(f"ω{index}", "rad/s", stored(2 * link + 1), hue)
    return found


def inputs_of(system: "Balance") -> dict[str, Signal]:
    def column(index: int) -> Column:
        return lambda rows: rows.once(system.forces)[:, index]

    if system.on_cart:
        return {"u": Signal(tr("Force"), "N", column(0), "yellow", reveals=("max_force",))}
    numbers = range(1, system.inputs + 1)
    names = {f"u{it}": f"u{subscript(it)}" for it in numbers} if numbers[1:] else {"u": "u"}
    return {
        name: Signal(label, "", column(i), _INPUT_HUES[i], reveals=("u_max",))
        for i, (name, label) in enumerate(names.items())
    }


def signals_of(system: "Balance") -> dict[str, Signal]:
    variables, unit = variables_of(system), "N²·s" if system.on_cart else ""
    found = variables | inputs_of(system)
    found["effort"] = Signal(
        tr("Energy ∫u² dt"), unit, stored(system.size + EFFORT), reveals=("max_force", "u_max")
    )
    if system.on_cart:
        found["goal"] = Signal(
            tr("Set point"), "m", lambda rows: 0 * rows.t + system.goal, reveals=("set_point",)
        )

    def predicted(index: int, bound: float) -> Column:
        """Cut off where it would only spoil a plot's scale."""
        return lambda rows: system.companion_rows(rows).states[:, index].clip(-bound, bound)

    for index, (name, it) in enumerate(variables.items() if system.ghost else ()):
        if not (system.on_cart and index % 2):
            column = predicted(index, math.pi if it.wraps else 2 * system.edge)
            found[f"{name}_linear"] = Signal(
                tr("{label} linear", label=it.label), it.unit, column, "grey"
            )
    return found
