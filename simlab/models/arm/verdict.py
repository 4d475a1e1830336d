"""Can this arm do this job, and if not, what would mend it?"""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from simlab.core.engine.cancelling import checkpoint
from simlab.core.values.arrays import Array
from simlab.core.values.messages import arranged, joined, tr
from simlab.core.values.numbers import format_number, format_quantity
from simlab.models.arm.design import Design
from simlab.models.arm.linkage import Mask
from simlab.models.arm.loads import Loads
from simlab.models.arm.timing import Limit

OVERLOAD, TIPPING = 1, 2  # the bits of an alert

ASSUMPTIONS = tr(
    "Assumes a planar arm of rigid, uniform links, point masses at the joints and the tip, and a "
    "level base that does not slide. No wind or friction, and no allowance but the safety factor."
)

_BETWEEN_SAMPLES = 2e-4  # a remedy's allowance for a peak that lies between two samples
_RETREATS = (0.99, 0.95)  # shares of an estimate, to try until one passes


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
    greatest_speed: float | None  # m/s, against whatever only the motion causes
    rms_torques: tuple[float, ...]  # N·m, over the whole job
    peak_speeds: tuple[float, ...]  # rad/s
    peak_powers: tuple[float, ...]  # W, driving or braking
    anchor_moment: float  # N·m, the peak on the bolts or the ground
    safety_factor: float  # that was required
    binding: tuple[tuple[str, float], ...]  # under the fastest timing: limits, and shares of time
    first_crossing: float | None  # s

    @property
    def remedies(self) -> tuple[str, ...]:
        found, plain = [], self.safety_factor == 1
        if self.least_counterweight is not None:
            mass = format_quantity(self.least_counterweight, "kg")
            found.append(
                tr("A counterweight of at least {mass} stops the tipping.", mass=mass)
                if plain
                else tr("A counterweight of at least {mass} makes it stand safely.", mass=mass)
            )
        if self.least_base_width is not None:
            width = format_quantity(self.least_base_width, "m")
            found.append(
                tr("A base at least {width} wide stops the tipping.", width=width)
                if plain
                else tr("A base at least {width} wide makes it stand safely.", width=width)
            )
        if self.greatest_payload is not None:
            mass = format_quantity(self.greatest_payload, "kg")
            found.append(
                tr("A payload of at most {mass} keeps every load within bounds.", mass=mass)
            )
        if self.greatest_speed is not None:
            speed = format_quantity(self.greatest_speed, "m/s")
            found.append(tr("Slow down to {speed}: that keeps to every limit.", speed=speed))
        return tuple(found)

    @property
    def figures(self) -> tuple[str, ...]:
        """The results other than the motors', in sentences."""
        footing = tr(
            "Least tipping margin {margin}; least safety factor {safety}.",
            margin=format_quantity(self.least_margin, "m", 3),
            safety=format_number(self.least_safety, 3),
        )
        if self.least_margin == math.inf:
            moment = format_quantity(self.anchor_moment, "N·m")
            footing = tr("The bolts bear an anchor moment of up to {moment}.", moment=moment)
        required = tr(
            "A safety factor of {factor} is required, so a joint may use {share} of its rating.",
            factor=format_number(self.safety_factor),
            share=f"{100 / self.safety_factor:.3g}\u00a0%",
        )
        found = [joined([footing, required]) if self.safety_factor > 1 else footing]
        if self.first_crossing is not None:
            found.append(
                tr(
                    "At {t:.2f} s a link crosses another or the pedestal: they must be offset "
                    "sideways to pass.",
                    t=self.first_crossing,
                )
            )
        if self.binding:
            shares = joined((with_share(*it) for it in self.binding), "; ")
            found.append(tr("What binds, by share of the moving time: {shares}.", shares=shares))
        return tuple(found)

    def __str__(self) -> str:
        motors = tr(
            "Cycle time: {duration:.2f} s. Peak torques: {peaks}.",
            duration=self.duration,
            peaks=", ".join(format_quantity(it, "N·m") for it in self.peak_torques),
        )
        head = tr("PASS") if self.passed else tr("FAIL")
        lines = [head, *self.problems, motors, *self.figures, *self.remedies, ASSUMPTIONS]
        return joined(lines, "\n")


def with_share(label: str, share: float) -> str:
    return arranged(
        "{label}, {share}\u00a0%", label=label, share=format_number(100 * share, 2 + (share > 0.99))
    )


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
    def speeds(self) -> Array:
        return self.job.motion(self.t)[1]

    @cached_property
    def speed_use(self) -> Array:
        """The greatest share of its speed rating that any joint takes."""
        return (np.abs(self.speeds) / self.design.speed_limits).max(axis=1)

    @cached_property
    def point_speeds(self) -> Array:
        """Of each joint after the shoulder, the tip last, in m/s."""
        spans = np.diff(self.both(self.loads.efforts.joints)[0] @ np.array([1, 1j]))
        return np.abs((spans * self.speeds.cumsum(axis=1)).cumsum(axis=1))

    @cached_property
    def _violated(self) -> Mask:
        return (self.alerts != 0) | (self.speed_use > 1)

    @cached_property
    def bindings(self) -> tuple[Array, list[Limit | None]]:
        """Evenly spaced moments of the job, and the limit that binds at each."""
        t = np.linspace(0, self.job.duration, 2001)[1::2]
        return t, self.job.bindings(t)

    @cached_property
    def binding_shares(self) -> dict[Limit, float]:
        """Of the moving time, the greatest first. Only the fastest timing has any."""
        if self.design.timing != "fastest":
            return {}
        t, limits = self.bindings
        counts = Counter(filter(None, limits))
        moving = max(int(self.job.motion(t)[1].any(axis=1).sum()), counts.total())
        return {it: count / moving for it, count in counts.most_common()}

    @cached_property
    def first_crossing(self) -> float | None:
        """When a link first passes through another or the pedestal. Offset links may, and pass."""
        t = self.t[:: len(self.t) // 4000 + 1]
        crossed = self.design.linkage.crosses(self.job.motion(t)[0])
        return float(t[crossed.argmax()]) if crossed.any() else None

    @cached_property
    def first_violation(self) -> float | None:
        times = [*self.t[self._violated][:1], *(it.t for it in self.job.problems)]
        return float(min(times)) if times else None

    @cached_property
    def worst_time(self) -> float:
        """When a joint or the base is nearest its bound, or farthest past it."""
        too_fast = np.tile(np.where(self.speed_use > 1, self.speed_use, 0), 2)
        return self._peak_time(
            np.max([self.loads.joint_use, self.loads.base_use, too_fast], axis=0)
        )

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
        """Points on the tip's way, few enough to draw, and whether a limit is broken at each."""
        every = min(len(self.t) // 1500, 16) + 1
        return self.both(self.loads.efforts.joints)[0, ::every, -1], self._violated[::every]

    @cached_property
    def verdict(self) -> Verdict:
        loads, tips = self.loads, bool(self.loads.tipping.any())
        torques = self.both(loads.torques)[0]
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
            greatest_speed=self._greatest_speed() if self._violated.any() else None,
            rms_torques=tuple(np.sqrt(self._mean(torques**2)).tolist()),
            peak_speeds=tuple(np.abs(self.speeds).max(axis=0).tolist()),
            peak_powers=tuple(np.abs(torques * self.speeds).max(axis=0).tolist()),
            anchor_moment=float(np.abs(loads.anchor_moment).max()),
            first_crossing=self.first_crossing,
            safety_factor=self.design.safety_factor,
            binding=tuple((it.label, share) for it, share in self.binding_shares.items()),
        )

    def _mean(self, values: Array) -> Array:
        """Over the job's duration, without the rest that follows it."""
        steps = np.diff(np.minimum(self.t, self.job.duration))
        return steps @ (values[1:] + values[:-1]) / (2 * steps.sum())

    def _violations(self) -> list[str]:
        design, torques, speeds = self.design, np.abs(self.loads.torques).T, np.abs(self.speeds).T
        found = [
            self._overload(joint, torques[joint])
            for joint, rating in enumerate(design.torque_limit)
            if torques[joint].max() > rating / design.safety_factor
        ]
        found += [
            self._overspeed(joint, speeds[joint])
            for joint, rating in enumerate(design.speed_limits)
            if speeds[joint].max() / rating > 1
        ]
        return [*found, self._tipping()] if self.loads.tipping.any() else found

    def _overspeed(self, joint: int, speeds: Array) -> str:
        return tr(
            "{joint} too fast, worst at {moment}: it needs a rating of {need}, and has {rating}.",
            joint=self.design.joint_name(joint),
            moment=self._worst_moment(np.tile(speeds, 2)),
            need=format_quantity(_rounded(math.degrees(speeds.max()), math.ceil), "°/s"),
            rating=format_quantity(self.design.speed_limit[joint], "rad/s"),
        )

    def _overload(self, joint: int, torques: Array) -> str:
        name, factor = self.design.joint_name(joint), self.design.safety_factor
        need = format_quantity(_rounded(factor * torques.max(), math.ceil), "N·m")
        rating = format_quantity(self.design.torque_limit[joint], "N·m")
        cause = tr("it needs a rating of {need}, and has {rating}", need=need, rating=rating)
        if factor > 1:
            cause = tr(
                "with the safety factor it needs a rating of {need}, and has {rating}",
                need=need,
                rating=rating,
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
        if beyond.max() <= 0:
            return self._nearly_tipping()
        if beyond.max() < math.inf:
            distance = format_quantity(beyond.max(), "m", 3)
            cause = tr("it balances {distance} beyond the base's edge", distance=distance)
        if not self.design.waypoints:
            return tr("It tips: {cause}.", cause=cause)
        moment = self._worst_moment(beyond)
        return tr("It tips, worst at {moment}: {cause}.", moment=moment, cause=cause)

    def _nearly_tipping(self) -> str:
        cause = tr(
            "its safety factor is {safety}, and {factor} is required",
            safety=format_number(_rounded(self.loads.safety.min(), math.floor)),
            factor=format_number(self.design.safety_factor),
        )
        if not self.design.waypoints:
            return tr("It is too near to tipping: {cause}.", cause=cause)
        moment = self._worst_moment(-self.loads.safety)
        return tr("It is too near to tipping at {moment}: {cause}.", moment=moment, cause=cause)

    def _worst_moment(self, badness: Array) -> str:
        t = self._peak_time(badness)
        stroke = self.job.strokes[int(self.job.index_at(t))]
        number = stroke.waypoint + 1
        if stroke.moves:
            return tr("{t:.2f} s, on the way to waypoint {number}", t=t, number=number)
        return tr("{t:.2f} s, at waypoint {number}", t=t, number=number)

    # Remedies. A smooth job's motion depends on no mass, so its own loads prove them. The fastest
    # adapts to any design that is safe at rest, so each of its remedies is planned and tried.

    def _proved(
        self, name: str, find: Callable[[Mask], float | None], fails: Callable[["Trial"], Mask]
    ) -> float | None:
        """`find` gives the value of the parameter `name` that clears some rows of the loads."""
        stopped = np.arange(2 * len(self.t)) >= len(self.t)
        for_all = find(np.ones_like(stopped))
        if self.design.timing != "fastest":
            on_bank = self.design.footing > self.design.linkage.ground  # a wider base may not be
            return self._first_to_pass(name, [for_all], fails) if on_bank else for_all
        values = [for_all]
        if (at_rest := find(stopped)) is not None:
            more = at_rest > self.design.values[name]
            values[:0] = [at_rest, *(_retreat(at_rest, it, more) for it in _RETREATS)]
        return self._first_to_pass(name, values, fails)

    def _first_to_pass(
        self, name: str, values: Iterable[float | None], fails: Callable[["Trial"], Mask]
    ) -> float | None:
        (low, high), partly = getattr(Design, name).limits, None
        for value in values:
            if value is None or not low <= value <= high:
                continue
            if not fails(trial := Trial(self.design.replace({name: value}))).any():
                # The fastest timing needs a little to spare, or it finds none.
                if trial.passed or self.design.timing != "fastest":
                    return value
                partly = partly or value
        return partly

    def _least_to_stand(self, name: str) -> float | None:
        """More of either never hurts, since the counterweight stays on the base."""
        now, most = self.design.values[name], getattr(Design, name).limits[1]

        def find(rows: Mask) -> float | None:
            def stands(value: float) -> bool:
                changes: dict = {name: value}
                build = self.design.build._replace(**changes)
                return bool(self.loads.righting(build)[rows].min() >= 0)

            if stands(now) or not stands(most):
                return None
            return min(_rounded(_threshold(stands, now, most), math.ceil), most)

        return self._proved(name, find, lambda trial: trial.loads.tipping)

    def _greatest_payload(self) -> float | None:
        def find(rows: Mask) -> float | None:
            if (self.loads.overloaded | self.loads.tipping)[rows & ~self._holding].any():
                return None
            least, greatest = (it[rows & self._holding] for it in self.loads.payload_range())
            if not 0 < greatest.min(initial=math.inf) < self.design.payload:
                return None
            payload = _rounded(greatest.min(), math.floor)
            return payload if payload >= least.max() else None

        return self._proved("payload", find, lambda trial: trial.alerts)

    def _greatest_speed(self) -> float | None:
        """Run at a share k of its pace, a stroke adds k² of what it did to the loads at rest."""
        moving, stopped = self.both(self.loads.spare)
        if self.design.timing == "fastest" or (stopped < 0).any():
            return None
        squares = np.divide(stopped, stopped - moving, out=np.ones_like(moving), where=moving < 0)
        shares = np.minimum(np.sqrt(squares.min(axis=1)), 1 / np.maximum(self.speed_use, 1))
        strokes, tops = self.job.index_at(self.t), np.zeros(len(self.job.strokes))
        np.maximum.at(tops, strokes, self.point_speeds.max(axis=1))
        estimate = (shares * tops[strokes])[self._violated].min()
        # That is exact for a single curve. Through waypoints it is a start, so each try is planned.
        slowest, safe, hasty = Design.speed.limits[0], None, self.design.speed
        speed = _rounded(max(min(estimate, hasty), 1.001 * slowest), math.floor)
        while speed >= slowest and not (safe and hasty < 1.01 * safe):
            checkpoint()
            if Trial(self.design.replace({"speed": speed}))._violated.any():
                hasty, onward = speed, math.sqrt(safe * speed) if safe else speed / 2
            else:
                safe, onward = speed, math.sqrt(speed * hasty) if safe else 1.009 * speed
            speed = _rounded(min(onward, hasty), math.floor)
        return safe


def _retreat(value: float, share: float, more: bool) -> float:
    """A safer value: with `more` a greater one, and otherwise a lesser."""
    return _rounded(value / share, math.ceil) if more else _rounded(value * share, math.floor)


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
