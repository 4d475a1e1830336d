"""The variables and inputs of the two plants."""

from functools import cache

from simlab.core.mechanics.description import Input, Variable
from simlab.core.values.messages import tr
from simlab.core.values.numbers import subscript
from simlab.core.values.palette import Hue, nth_hue

LINK_HUES: tuple[Hue, ...] = ("blue", "orange", "pink")
_PRESETS_STATES = {"speed": tr("speed"), "current": tr("current"), "alpha": "α", "theta": "θ"}
_INPUT_HUES: tuple[Hue, ...] = ("yellow", "violet", "pink")


@cache
def cart_variables(links: int) -> tuple[Variable, ...]:
    found = [Variable("x", "x", "m", "green"), Variable("v", "v", "m/s", "violet")]
    for link, hue in enumerate(LINK_HUES[:links], 1):
        found.append(Variable(f"theta{link}", f"θ{subscript(link)}", "rad", hue, wraps=True))
        found.append(Variable(f"omega{link}", f"ω{subscript(link)}", "rad/s", hue))
    return tuple(found)


@cache
def linear_variables(count: int, *names: str) -> tuple[Variable, ...]:
    numbered = {f"x{it}": f"x{subscript(it)}" for it in range(1, count + 1)}
    return tuple(
        Variable(name, (numbered | _PRESETS_STATES).get(name, name), "", nth_hue(i))
        for i, name in enumerate(names or numbered)
    )


def cart_inputs(limit: float) -> tuple[Input, ...]:
    return (Input("u", tr("Force"), "N", (-limit, limit), reveals=("max_force",)),)


def linear_inputs(limits: tuple[float, ...]) -> tuple[Input, ...]:
    count = len(limits)
    names = (
        {f"u{it}": f"u{subscript(it)}" for it in range(1, count + 1)} if count > 1 else {"u": "u"}
    )
    return tuple(
        Input(name, label, "", (-limits[i], limits[i]), _INPUT_HUES[i], ("u_max",))
        for i, (name, label) in enumerate(names.items())
    )
