"""The minimum-time oscillator from Python."""

from dataclasses import dataclass

import numpy as np

from simlab.core.values.parameters import Choice
from simlab.models.oscillator.solutions import NUMERICAL, require_switches, solve
from simlab.models.oscillator.system import Oscillator as Spring

_MOST_SWITCHES = {"exact": 1_000_000, "shooting": 5000, "direct": 5000}
_METHOD = Choice("exact", ("exact", *NUMERICAL), help="").named("method")


@dataclass(frozen=True)
class Plan:
    """The least `time` in seconds, the times of the `switches`, and the sign of u at first."""

    time: float
    switches: tuple[float, ...]
    first_sign: int


class Oscillator:
    """m·ẍ + damping·ẋ + k·(x − l) = u, with |u| ≤ max_force."""

    def __init__(
        self,
        mass: float = 1,
        stiffness: float = 1,
        rest_length: float = 0,
        max_force: float = 1,
        *,
        damping: float = 0,
    ) -> None:
        self._system = Spring(
            {
                "mass": mass,
                "stiffness": stiffness,
                "rest_length": rest_length,
                "max_force": max_force,
                "damping": damping,
            }
        )

    def min_time(self, x0: float, v0: float, method: str = "exact") -> Plan:
        """The control that brings the mass from (x0, v0) to rest at x = l soonest.

        `method` is "exact", "shooting" or "direct". With damping there is no closed form, and
        "exact" finds where the path meets the switching curve by bisection, to rounding.
        """
        system, method = self._system.replace({"x0": x0, "v0": v0}), _METHOD.read(method)
        if not system.course.start:
            return Plan(0.0, (), 0)
        require_switches(system, _MOST_SWITCHES[method])
        found = solve(system, method)
        switches = tuple(found.switches.tolist())
        return Plan(float(found.edges[-1]), switches, int(np.sign(found.forces[0])))
