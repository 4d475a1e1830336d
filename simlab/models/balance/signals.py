"""The variables and inputs of the two plants."""

from functools import cache

from simlab.core.mechanics.description import Input, Variable
from simlab.core.values.messages import tr
from simlab.core.values.numbers import subscript
from simlab.core.values.palette import Hue, nth_hue

LINK_HUES: tuple[Hue, ...] = ("blue", "orange", "pink")
_INPUT_HUES: tuple[Hue, ...] = ("yellow", "violet", "pink")


@cache
def cart_variables(links: int) -> tuple[Variable, ...]:
    found = [Variable("x", "x", "m", "green"), Variable("v", "v", "m/s", "violet")]
    for link, hue in enumerate(LINK_HUES[:links], 1):
        found.append(Variable(f"theta{link}", f"θ{subscript(link)}", "rad", hue, wraps=True))
        found.append(Variable(f"omega{link}", f"ω{subscript(link)}", "rad/s", hue))
    return tuple(found)


@cache
def linear_variables(count: int) -> tuple[Variable, ...]:
    return tuple(
        Variable(f"x{i + 1}", f"x{subscript(i + 1)}", "", nth_hue(i)) for i in range(count)
    )


def cart_inputs(limit: float) -> tuple[Input, ...]:
    return (Input("u", tr("Force"), "N", (-limit, limit), reveals=("max_force",)),)


def linear_inputs(count: int, limit: float) -> tuple[Input, ...]:
    names = (
        {f"u{it}": f"u{subscript(it)}" for it in range(1, count + 1)} if count > 1 else {"u": "u"}
    )
    return tuple(
        Input(name, label, "", (-limit, limit), _INPUT_HUES[i], ("u_max",))
        for i, (name, label) in enumerate(names.items())
    )
