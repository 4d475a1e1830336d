"""How the swing of one link dies away, measured beside the theory of small swings."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr
from simlab.core.values.reports import Axis, Chart, Report, Series, Table
from simlab.models.pendulum.damped import DampedPendulum
from simlab.models.pendulum.linear import quality, ratio_from_decrement
from simlab.models.pendulum.periods import Turn, turning_points
from simlab.models.pendulum.twinned import PhasedPendulum
from simlab.models.runner import Runner, Work, finish, part
from simlab.studies.study import Study

_MOST_TURNS = 121
_SMALL = 1e-3  # rad: here the sine is the angle, to 2e-7
_TOLERANCE = 1e-13  # the last peaks are tiny
_SAMPLES = 3000


@dataclass(frozen=True)
class Decay:
    """What is measured; NaN where the motion does not show it."""

    turns: list[Turn]
    rate: float = math.nan
    decrement: float = math.nan
    damping_ratio: float = math.nan


def decrement_between(first: Turn, second: Turn) -> float:
    """For a whole swing, from the two ends of half of one."""
    return 2 * math.log(first.amplitude / second.amplitude)


def _free_link(system: PhasedPendulum) -> PhasedPendulum:
    return system.plain({"order": 1, "tol": min(system.tol, _TOLERANCE)})


def _measure(link: PhasedPendulum) -> Work[Decay]:
    """From the first small half swing, or the last that is seen; failing that, from the creep."""
    turns = yield from turning_points(link, _MOST_TURNS)
    theory = link.small_swings
    if len(turns) >= 2:
        small = (i for i, turn in enumerate(turns[:-1]) if turn.amplitude < _SMALL)
        turns = turns[: next(small, len(turns)) + 2]
        decrement = decrement_between(turns[-2], turns[-1]) if link.damping[0] else 0.0
        rate = decrement / (2 * (turns[-1].t - turns[-2].t))
        return Decay(turns, rate, decrement, ratio_from_decrement(decrement))
    if not 0.9 < theory.damping_ratio < math.inf:
        return Decay(turns)
    ((angle, speed, *_),) = yield from Runner(link).states(np.array([_creep_time(link)]))
    if abs(math.sin(angle)) < 1e-10 or (rate := -float(speed) / math.sin(angle)) <= 0:
        return Decay(turns)
    # A creep e^(−s·t) solves the equation of motion if s² − 2ζω₀·s + ω₀² = 0.
    return Decay(turns, rate, math.nan, (rate / theory.rate + theory.rate / rate) / 2)


def _creep_time(link: PhasedPendulum) -> float:
    """Long enough to get near rest, unless heavy damping makes that too many short steps."""
    theory = link.small_swings
    return min(10 / theory.decay_rate, 20_000 / theory.friction)


def measured_decay(system: PhasedPendulum) -> Decay:
    return finish(_measure(_free_link(system))) if system.order == 1 else Decay([])


class DecayStudy(Study):
    name = "decay"
    title = tr("Decay")
    help = tr("The envelope, logarithmic decrement, damping ratio and Q, measured beside theory")

    def run(self, system: DampedPendulum) -> Iterator[Report | float]:
        link = _free_link(system)
        theory = link.small_swings
        if link.g == 0:
            raise SimlabError(tr("without gravity nothing swings. Set g above 0."))
        if abs(math.sin(link.theta0[0])) < 1e-9 and link.omega0[0] == 0:
            raise SimlabError(tr("the pendulum starts in balance. Give it a start angle or rate."))
        decay = yield from part(_measure(link), 0, 2)
        if theory.damping_ratio > 0.9:
            duration = _creep_time(link)
        else:
            duration = max(decay.turns[-1].t if decay.turns else 0.0, 2 * theory.period)
        t = np.linspace(0, duration, _SAMPLES)
        angle = (yield from part(Runner(link).states(t), 1, 2))[:, 0]
        rows = (
            (tr("Decay rate [1/s]"), decay.rate, theory.decay_rate),
            (tr("Logarithmic decrement δ"), decay.decrement, theory.decrement),
            (tr("Damping ratio ζ"), decay.damping_ratio, theory.damping_ratio),
            (tr("Quality factor Q"), quality(decay.damping_ratio), quality(theory.damping_ratio)),
        )
        notes = [
            tr("The pendulum is {regime}. {decay}", regime=theory.regime, decay=_method(decay)),
            *system.left_out(),
        ]
        if theory.regime == "critically damped":
            notes.append(
                tr("It dies away as t·exp(−ω₀t), so the measured rate is still short of ω₀.")
            )
        yield Report(
            f"{self.title}: {theory.regime}",
            _charts(link, decay, t, angle),
            Table(("quantity", "measured", "theory"), rows),
            tuple(notes),
        )


def _method(decay: Decay) -> str:
    if len(decay.turns) < 2:
        if math.isnan(decay.rate):
            return tr("It neither swings nor creeps to rest in the time that it is watched.")
        return tr("It creeps to rest, so ζ comes from the rate of the creep.")
    amplitude = math.degrees(decay.turns[-2].amplitude)
    return tr(
        "Theory is for small swings; the measurement is of a swing of {amplitude:.2g}°.",
        amplitude=amplitude,
    )


def _charts(link: PhasedPendulum, decay: Decay, t: Array, angle: Array) -> tuple[Chart, ...]:
    theory, time = link.small_swings, Axis(tr("Time"), "s")
    angle = angle - math.tau * round(angle[-1] / math.tau)  # about the place where it comes to rest
    swing = [Series("θ₁", t, angle, "blue")]
    if len(decay.turns) < 2:
        size = np.where(angle == 0, np.nan, np.abs(angle))
        slope = size[-1] * np.exp(theory.decay_rate * (t[-1] - t))
        fading = [Series("|θ₁|", t, size, "blue"), Series(tr("Theory"), t, slope, "ink", "dashed")]
    else:
        when = np.array([turn.t for turn in decay.turns])
        peaks = np.array([math.remainder(turn.angle, math.tau) for turn in decay.turns])
        later = t[t >= when[0]]
        envelope = abs(peaks[0]) * np.exp(-theory.decay_rate * (later - when[0]))
        both = np.r_[later, np.nan, later], np.r_[envelope, np.nan, -envelope]
        swing += [
            Series(tr("Envelope, theory"), *both, "ink", "dashed"),
            Series(tr("Turning points"), when, peaks, "orange", "marks"),
        ]
        fading = [
            Series(tr("Theory"), later, envelope, "ink", "dashed"),
            Series(tr("Turning points"), when, np.abs(peaks), "orange", "marks"),
        ]
    charts = [Chart(tr("Swing"), time, Axis(tr("Angle"), "rad"), tuple(swing))]
    if theory.friction:
        size_axis = Axis(tr("Amplitude"), "rad", log=True)
        charts.append(Chart(tr("On a log scale"), time, size_axis, tuple(fading)))
    return tuple(charts)
