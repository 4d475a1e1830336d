"""The minimum-time oscillator from Python."""

from dataclasses import dataclass

from simlab.core.errors import SimlabError
from simlab.core.parameters import Choice
from simlab.models.oscillator.system import Oscillator as Spring

_MOST_SWITCHES = 1_000_000
_METHOD = Choice("exact", ("exact", "shooting", "direct"), help="").named("method")


@dataclass(frozen=True)
class Plan:
    """The least `time` in seconds, the times of the `switches`, and the sign of u at first."""

    time: float
    switches: tuple[float, ...]
    first_sign: int


class Oscillator:
    """m·ẍ + k·(x − l) = u, with |u| ≤ max_force."""

    def __init__(
        self, mass: float = 1, stiffness: float = 1, rest_length: float = 0, max_force: float = 1
    ) -> None:
        self._system = Spring(
            {
                "mass": mass,
                "stiffness": stiffness,
                "rest_length": rest_length,
                "max_force": max_force,
            }
        )

    def min_time(self, x0: float, v0: float, method: str = "exact") -> Plan:
        """The control that brings the mass from (x0, v0) to rest at x = l soonest."""
        system = self._system.replace({"x0": x0, "v0": v0})
        _METHOD.read(method)
        plan = system.plan_from(system.x0, system.v0)
        if plan.switch_count > _MOST_SWITCHES:
            raise SimlabError(
                f"this start needs {plan.switch_count:,} switches, and a plan may have "
                f"{_MOST_SWITCHES:,}. Start nearer, or raise max_force."
            )
        return Plan(plan.time, tuple(plan.switches(_MOST_SWITCHES)), plan.first_sign)
