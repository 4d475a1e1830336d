"""Can this arm do this job, and if not, what would mend it?"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simlab.core.values.arrays import Array
from simlab.core.values.messages import joined, tr
from simlab.core.values.numbers import format_quantity
from simlab.models.arm.design import Design
from simlab.models.arm.linkage import Mask
from simlab.models.arm.loads import Loads

OVERLOAD, TIPPING = 1, 2  # the bits of an alert

ASSUMPTIONS = tr(
    "Assumes a planar arm of rigid, uniform links, a point payload, and a base that stands free "
    "on level ground without sliding. No wind, friction or safety allowance."
)

_BETWEEN_SAMPLES = 2e-4  # a remedy's allowance for a peak that lies between two samples


@dataclass(frozen=True)
class Verdict:
    """Each remedy is enough alone, and is None where it is not needed or cannot help."""

    passed: bool
    problems: tuple[str, ...]
    duration: float  # s
    peak_torques: tuple[float, ...]  # N·m, for each joint
    least_margin: float  # m
    least_safety: float
    first_violation: float | None  # s
    worst_time: float  # s
    least_counterweight: float | None  # kg, against tipping
    least_base_width: float | None  # m, against tipping
    greatest_payload: float | None  # kg, against tipping and overload

    @property
    def remedies(self) -> tuple[str, ...]:
        found = []
        if self.least_counterweight is not None:
            mass = format_quantity(self.least_counterweight, "kg")
            found.append(tr("A counterweight of at least {mass} stops the tipping.", mass=mass))
        if self.least_base_width is not None:
            width = format_quantity(self.least_base_width, "m")
            found.append(tr("A base at least {width} wide stops the tipping.", width=width))
        if self.greatest_payload is not None:
            mass = format_quantity(self.greatest_payload, "kg")
            found.append(
                tr("A payload of at most {mass} keeps every load within bounds.", mass=mass)
            )
        return tuple(found)

    def __str__(self) -> str:
        peaks = ", ".join(format_quantity(it, "N·m") for it in self.peak_torques)
        figures = tr(
            "Peak torques: {peaks}. Least margin: {margin}.",
            peaks=peaks,
            margin=format_quantity(self.least_margin, "m"),
        )
        head = tr("PASS") if self.passed else tr("FAIL")
        return joined([head, *self.problems, figures, *self.remedies, ASSUMPTIONS], "\n")


class Trial:
    """A design put through its job. The arm must bear each moment both in motion and stopped."""

    def __init__(self, design: Design) -> None:
        self.design, self.job = design, design.job
        self.t, self._holding, efforts = self.job.samples
        self.loads = Loads(design.build, efforts, design.payload * self._holding)

    def both(self, values: Array) -> Array:
        """Values of the loads as two layers: in motion, and stopped."""
        return values.reshape(2, len(self.t), *values.shape[1:])

    @cached_property
    def alerts(self) -> Array:
        bits = OVERLOAD * self.loads.overloaded + TIPPING * self.loads.tipping
        return np.bitwise_or(*self.both(bits))

    @cached_property
    def alert_changes(self) -> Array:
        return self.t[1:][np.diff(self.alerts) != 0]

    def alerts_at(self, t: Array | float) -> Array:
        return self.alerts[np.searchsorted(self.t, t, side="right") - 1]

    @cached_property
    def first_violation(self) -> float | None:
        times = [*self.t[self.alerts != 0][:1], *(it.t for it in self.job.problems)]
        return float(min(times)) if times else None

    @cached_property
    def worst_time(self) -> float:
        """When a joint or the base is nearest its bound, or farthest past it."""
        return self._peak_time(np.maximum(self.loads.joint_use, self.loads.base_use))

    def _peak_time(self, values: Array) -> float:
        return float(self.t[self.both(values).max(axis=0).argmax()])

    @property
    def passed(self) -> bool:
        return self.first_violation is None

    @cached_property
    def problems(self) -> tuple[str, ...]:
        return (*(it.text for it in self.job.problems), *self._violations())

    @cached_property
    def path(self) -> tuple[Array, Mask]:
        """Points on the tip's way, few enough to draw, and whether there is an alert at each."""
        every = min(len(self.t) // 1500, 16) + 1
        return self.both(self.loads.efforts.joints)[0, ::every, -1], self.alerts[::every] != 0

    @cached_property
    def verdict(self) -> Verdict:
        loads, tips = self.loads, bool(self.loads.tipping.any())
        return Verdict(
            passed=self.passed,
            problems=self.problems,
            duration=self.job.duration,
            peak_torques=tuple(np.abs(loads.torques).max(axis=0).tolist()),
            least_margin=float(loads.margin.min()),
            least_safety=float(loads.safety.min()),
            first_violation=self.first_violation,
            worst_time=self.worst_time,
            least_counterweight=self._least_to_stand("counterweight") if tips else None,
            least_base_width=self._least_to_stand("base_width") if tips else None,
            greatest_payload=self._greatest_payload() if self.alerts.any() else None,
        )

    def _violations(self) -> list[str]:
        torques = np.abs(self.loads.torques).T
        found = [
            self._overload(joint, torques[joint])
            for joint, rating in enumerate(self.design.torque_limit)
            if torques[joint].max() > rating
        ]
        return [*found, self._tipping()] if self.loads.tipping.any() else found

    def _overload(self, joint: int, torques: Array) -> str:
        name = self.design.joint_name(joint)
        cause = tr(
            "it needs a rating of {need}, and has {rating}",
            need=format_quantity(_rounded(torques.max(), math.ceil), "N·m"),
            rating=format_quantity(self.design.torque_limit[joint], "N·m"),
        )
        if not self.design.waypoints:
            return tr("{joint} overloaded: {cause}.", joint=name, cause=cause)
        moment = self._worst_moment(torques)
        return tr(
            "{joint} overloaded, worst at {moment}: {cause}.",
            joint=name,
            moment=moment,
            cause=cause,
        )

    def _tipping(self) -> str:
        beyond, cause = -self.loads.margin, tr("the base is lifted off the ground")
        if beyond.max() < math.inf:
            distance = format_quantity(beyond.max(), "m", 3)
            cause = tr("it balances {distance} beyond the base's edge", distance=distance)
        if not self.design.waypoints:
            return tr("It tips: {cause}.", cause=cause)
        moment = self._worst_moment(beyond)
        return tr("It tips, worst at {moment}: {cause}.", moment=moment, cause=cause)

    def _worst_moment(self, badness: Array) -> str:
        t = self._peak_time(badness)
        stroke = self.job.strokes[int(self.job.index_at(t))]
        number = stroke.waypoint + 1
        if stroke.moves:
            return tr("{t:.2f} s, on the way to waypoint {number}", t=t, number=number)
        return tr("{t:.2f} s, at waypoint {number}", t=t, number=number)

    def _least_to_stand(self, name: str) -> float | None:
        """More of either never hurts, since the counterweight stays on the base."""

        def stands(value: float) -> bool:
            changes: dict = {name: value}
            return bool(self.loads.righting(self.design.build._replace(**changes)).min() >= 0)

        most = getattr(Design, name).limits[1]
        if not stands(most):
            return None
        return min(_rounded(_threshold(stands, self.design.values[name], most), math.ceil), most)

    def _greatest_payload(self) -> float | None:
        if (self.loads.overloaded | self.loads.tipping)[~self._holding].any():
            return None
        least, greatest = (it[self._holding] for it in self.loads.payload_range())
        if not 0 < greatest.min(initial=math.inf) < self.design.payload:
            return None
        payload = _rounded(greatest.min(), math.floor)
        return payload if payload >= least.max() else None


def _threshold(holds: Callable[[float], bool], low: float, high: float) -> float:
    """The least value that `holds`, to five digits."""
    for _ in range(80):
        if high - low <= 1e-5 * high:
            break
        middle = (low + high) / 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high


def _rounded(value: float, toward_safety: Callable[[float], int]) -> float:
    """To the four digits that are shown, so that what is read is what was checked."""
    value *= 1 + math.copysign(_BETWEEN_SAMPLES, toward_safety(0.5) - 0.5)
    exponent = math.floor(math.log10(value)) - 3
    return float(f"{toward_safety(value / 10.0**exponent)}e{exponent}")
