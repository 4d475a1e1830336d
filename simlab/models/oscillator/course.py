"""The optimal motion from one start, in metres and seconds."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from simlab.core.values.arrays import Array
from simlab.core.values.palette import Hue
from simlab.models.oscillator.damped import damped_plan
from simlab.models.oscillator.exact import Plan, exact_plan
from simlab.models.oscillator.plane import Plane, Points

SIGN_HUES: dict[int, Hue] = {1: "orange", -1: "blue", 0: "grey"}
SIGN_LABELS = {1: "u > 0", -1: "u < 0"}
MOST_ARCS = 40  # that are drawn
_FEW_ARCS = 6  # at a time, of a longer plan: more would only cover one another

_EVENLY = np.linspace(0, 1, 65)
_CROWDED = np.union1d(_EVENLY, np.geomspace(1e-6, 0.2, 60))  # for a fast mode's short life


@dataclass(frozen=True, eq=False)
class Arcs:
    """Part of a course. Arc k has `signs[k]` from `edges[k]` to `edges[k + 1]`, and one row."""

    edges: Array
    signs: Array
    times: Array
    points: Points

    @cached_property
    def widest(self) -> float:
        return float(max(np.abs(self.points.real).max(), np.abs(self.points.imag).max()))

    def line(self, sign: int, until: float = math.inf, end: complex = math.nan) -> Points:
        """The arcs of one sign, with NaN between them. Whatever follows `until` is put at `end`."""
        chosen = (self.signs == sign) & (self.edges[:-1] < until)
        rows = np.where(self.times[chosen] > until, end, self.points[chosen])
        return np.column_stack([rows, np.full(len(rows), math.nan)]).ravel()


@dataclass(frozen=True)
class Course:
    """Points are x − l + i·ẋ/ω, and `reach` is max_force/k. Times count from the start."""

    start: complex
    plane: Plane
    reach: float
    omega: float

    @property
    def plan(self) -> Plan:
        return _remembered_plan(self)

    def solve(self) -> Plan:
        z, plane = self.start / self.reach, self.plane
        return damped_plan(z, plane, self.omega) if plane.zeta else exact_plan(z, self.omega)

    def arc_at(self, t: Any) -> Any:
        """The number of switches that have been made by then."""
        plan = self.plan
        passed = np.floor((t - plan.first_switch) / plan.interval) + 1
        return np.clip(passed, 0, plan.switch_count)

    def at(self, t: float) -> complex:
        return complex(self.along(self.arc_at(t), max(t, 0))) if t < self.plan.time else 0j

    def arcs(self, around: float = 0.0) -> Arcs:
        """All the arcs or, of very many, those around this time."""
        total = self.plan.switch_count + 1
        if total <= MOST_ARCS:
            return _arcs(self, 0, total)
        first = max(int(self.arc_at(around)) - _FEW_ARCS // 2, 0)
        return _arcs(self, first, min(first + _FEW_ARCS, total))

    @property
    def extent(self) -> float:
        """Half the side of a square about the origin that shows all of it in its setting."""
        widest = self.arcs().widest
        return max(1.1 * widest, 3 * min(self.reach, widest if widest > 1e-9 else math.inf))

    def begins(self, arc: Any) -> Any:
        """When an arc begins; for the one after the last, the time of arrival."""
        plan = self.plan
        switch = plan.first_switch + (arc - 1) * plan.interval
        return np.where(arc == 0, 0.0, np.where(arc > plan.switch_count, plan.time, switch))

    def along(self, arc: Any, t: Any) -> Any:
        """The point at a time within that arc."""
        plane, plan, start = self.plane, self.plan, self.start / self.reach
        switch = plane.flow(start, plan.first_sign, self.omega * plan.first_switch)
        later = plane.after_half_swings(switch, -plan.first_sign, np.maximum(arc - 1, 0))
        sign, since = plan.first_sign * (-1.0) ** (arc % 2), self.omega * (t - self.begins(arc))
        return self.reach * plane.flow(np.where(arc == 0, start, later), sign, since)


# A state holds only the start of its plan, and every frame asks for the rest.
_remembered_plan = lru_cache(maxsize=16)(Course.solve)


@lru_cache(maxsize=8)
def _arcs(course: Course, first: int, end: int) -> Arcs:
    numbers = np.arange(first, end + 1)
    edges, numbers = course.begins(numbers), numbers[:-1]
    parts = _CROWDED if course.plane.zeta > 0.7 else _EVENLY
    times = edges[:-1, np.newaxis] + np.outer(np.diff(edges), parts)
    signs = course.plan.first_sign * (-1.0) ** (numbers % 2)
    return Arcs(edges, signs, times, course.along(numbers[:, np.newaxis], times))
