"""How the loop's parameters go together: which are in use, and which do not fit the plant."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from simlab.controllers.plant import Plant
from simlab.controllers.poles import AUTO
from simlab.core.mechanics.system import System
from simlab.core.values.hidden import known
from simlab.core.values.messages import tr
from simlab.core.values.notices import warn
from simlab.core.values.parameters import Values

_WEIGHTS = ("state_weight", "input_weight", "Q", "R")
_OF_STATE = ("lqr", "poles", "gramian", "riccati", "gain")
_OF_OBSERVER = ("observer", "observer_poles", "process_noise")
_OF_LOOP = ("sensors", "sample_time", "delay", "noise", "seed", "reference")
_CONTROLLERS = {
    **dict.fromkeys(_WEIGHTS, ("lqr", "riccati")),
    **dict.fromkeys(("horizon", "final_weight"), ("riccati",)),
    **dict.fromkeys(("kp", "ki", "kd", "derivative_filter"), ("pid",)),
    **dict.fromkeys(_OF_OBSERVER, _OF_STATE),
    **dict.fromkeys(_OF_LOOP, (*_OF_STATE, "pid", "python", "plan")),
    "reference": (*_OF_STATE, "pid", "python"),
    "plan": ("plan",),
    "poles": ("poles",),
    "decay_rate": ("gramian",),
    "gain": ("gain",),
    "integral": ("lqr", "poles"),
    "integral_weight": ("lqr",),
    "anti_windup": ("pid", "lqr", "poles"),
}


class LoopUsage(System):
    """What the rules here need of a loop."""

    @cached_property
    def linear(self) -> Plant:
        raise NotImplementedError

    def why_unused(self, name: str) -> str:
        """Why a parameter changes nothing, and the remedy, or else ""."""
        return why_unused(self, name)

    def is_whole(self, given: set[str]) -> bool:
        """Whether these are a setup, as a file gives it, with values that are kept for later."""
        return given == self.schema.keys()


def listed(names: str) -> tuple[str, ...]:
    """The names in a value of `sensors` or `output`. There are none in "auto"."""
    return () if names == AUTO else tuple(names.split(", "))


# Which are in use. Each is named as the loop names it, whatever the system calls it.


def is_used(system: LoopUsage, name: str) -> bool:
    """Whether it matters to the run, so that a panel should offer it."""
    return name != "plan" and known(lambda: not next(_obstacles(system, name, name), ""), True)


def why_unused(system: LoopUsage, name: str, called: str = "") -> str:
    """Why it changes nothing, and the remedy. `called` is a parameter that stands in for it."""
    suggests_poles = (system.setting("controller"), system.setting("poles")) == ("poles", AUTO)
    shapes_them = name in _WEIGHTS or (name == "integral_weight" and system.setting("integral"))
    if (suggests_poles and shapes_them) or (name == "plan" and not system.setting("plan")):
        return ""
    return next(_obstacles(system, name, called or system.own(name)), "")


def _obstacles(system: LoopUsage, name: str, called: str) -> Iterator[str]:
    setting, controller = system.setting, system.setting("controller")

    def needs(other: str, wanted: str, value: object = None) -> str:
        return tr(
            "{name} is not used while {other} is {value}. "
            "Leave it out, or set {other} to {wanted}.",
            name=called,
            other=system.own(other),
            value=value or setting(other),
            wanted=wanted,
        )

    def needs_some(other: str) -> Iterator[str]:
        if not np.any(setting(other)):
            yield tr(
                "{name} is not used while {other} is 0. Leave it out, or give {other} too.",
                name=called,
                other=system.own(other),
            )

    if controller == "plan" and name in _WEIGHTS:
        yield tr("{name} shapes only the next plan that is played. Play one.", name=called)
    if controller not in _CONTROLLERS.get(name, (controller,)):
        if name in (*_WEIGHTS, "poles"):
            yield tr(
                "{name} is used only by Compare while controller is {controller}. "
                "To run with it, set controller to {other}.",
                name=called,
                controller=controller,
                other=_CONTROLLERS[name][0],
            )
        yield needs("controller", _CONTROLLERS[name][0])
    if controller == "gain" and name in (*_OF_LOOP, *_OF_OBSERVER):
        yield from needs_some("gain")
    if name in _OF_OBSERVER and (
        setting("sensors") == AUTO or system.linear.state_reading is not None
    ):
        yield tr(
            "{name} is not used while the sensors give the whole state. "
            "Leave it out, or name fewer in {other}.",
            name=called,
            other=system.own("sensors"),
        )
    match name:
        case "state_weight" | "input_weight":
            if setting(full := "Q" if name == "state_weight" else "R"):
                yield needs(full, AUTO, tr("given"))
        case "observer_poles" | "process_noise":
            if setting("observer") != (kind := "poles" if name == "observer_poles" else "kalman"):
                yield needs("observer", kind)
        case "anti_windup" if controller == "pid":
            yield from needs_some("ki")
        case "anti_windup" | "integral_weight" if not setting("integral"):
            yield needs("integral", "true", "false")
        case "derivative_filter":
            yield from needs_some("kd")
        case "seed":
            yield from needs_some("noise")
        case "disturbance_time":
            yield from needs_some("disturbance")


def warn_unused(before: LoopUsage, after: LoopUsage, changes: Values) -> None:
    """A new value that changes nothing gets a warning."""
    given = [before.parameter(name) for name in changes]
    if before.is_whole({it.name for it in given}):
        return
    added = {before.own(it): it for it in (*_CONTROLLERS, "disturbance_time")}
    for it in given:
        is_the_users = it.name not in added and it.name in added.values()  # it displaced ours
        old, new = (it.compact(system.values[it.name]) for system in (before, after))
        name = added.get(it.name, it.name)
        if new != old and not is_the_users and (notice := after.why_unused(name)):
            warn(notice)
