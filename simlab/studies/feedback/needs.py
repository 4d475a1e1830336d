"""What the studies of a loop ask of a system, and say of it."""

from simlab.controllers.design import CONTROLLERS
from simlab.controllers.loop import Controlled
from simlab.core.mechanics.system import System
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import arranged, tr
from simlab.core.values.numbers import format_number


def has_loop(system: System) -> bool:
    return isinstance(system, Controlled) and bool(system.input_variables)


def has_linear_plant(system: System) -> bool:
    return has_loop(system) and system.has_equilibrium


def has_poles(system: Controlled) -> bool:
    """Whether the design's poles tell how the loop behaves."""
    is_linear = system.setting("controller") not in ("python", "plan") and not system.linear.unknown
    return is_linear and not system.has_aperiodic_force


def controller_of(system: Controlled) -> str:
    """Its name, and a PID's gains, so that a figure says what it shows."""
    if (kind := system.setting("controller")) != "pid":
        return CONTROLLERS[kind]
    gains = (f"{it} = {format_number(system.setting(it))}" for it in ("kp", "ki", "kd"))
    return arranged("{name} ({gains})", name=CONTROLLERS[kind], gains=", ".join(gains))


def require_plant(system: Controlled) -> None:
    if system.linear.unknown:
        raise SimlabError(system.linear.unknown)


def require_controller(system: Controlled) -> None:
    if not system.has_controller:
        raise SimlabError(
            tr(
                "the loop is open, so there is nothing to judge. "
                "Set {name} to {first} or {second}.",
                name=system.own("controller"),
                first="lqr",
                second="pid",
            ),
            system.own("controller"),
        )
    if system.trajectory:
        name = system.own("controller")
        message = tr(
            "a plan's gains change along its path, so it has no one loop to judge. "
            "Set {name} to {other}.",
            name=name,
            other="lqr",
        )
        raise SimlabError(message, name)
    if system.design.refusal:
        raise SimlabError(system.design.refusal)
