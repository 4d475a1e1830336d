"""How the swing of one link dies away, measured beside the theory of small swings."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from simlab.core.engine.motion import Motion
from simlab.core.mechanics.description import Effect
from simlab.core.mechanics.oscillations import (
    Regime,
    quality,
    ratio_from_decrement,
    small_oscillations,
)
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import joined, tr
from simlab.core.values.reports import Axis, Chart, Report, Series, Table, heading
from simlab.models.pendulum.system import Chain
from simlab.studies.simplifying import SMOOTH_THEORY, simplified
from simlab.studies.study import Study
from simlab.studies.turning import Turn, turning_points

_MOST_TURNS = 121
_SMALL = 1e-3  # rad: here the sine is the angle, to 2e-7
_TOLERANCE = 1e-13  # the last peaks are tiny
_SAMPLES = 3000
_REGIMES = {
    Regime.UNDAMPED: tr("The pendulum is undamped."),
    Regime.UNDERDAMPED: tr("The pendulum is underdamped."),
    Regime.CRITICAL: tr("The pendulum is critically damped."),
    Regime.OVERDAMPED: tr("The pendulum is overdamped."),
}


@dataclass(frozen=True)
class Decay:
    """What is measured; NaN where the motion does not show it."""

    turns: list[Turn]
    rate: float = math.nan
    decrement: float = math.nan
    damping_ratio: float = math.nan
    amplitude: float = math.nan  # of the half swing that was measured


def decrement_between(first: Turn, second: Turn) -> float:
    """For a whole swing, from the two ends of half of one."""
    return 2 * math.log(first.amplitude / second.amplitude)


def _free_link(system: Chain) -> Chain:
    return simplified(system.replace({"tol": min(system.tol, _TOLERANCE)}), coordinates=1).system


def _measure(link: Chain) -> Decay:
    """From the first small half swing, or the last that is seen; failing that, from the creep.

    Drag and dry friction give each swing a decrement of its own, so then it is from the first.
    """
    theory = small_oscillations(link)
    turns = turning_points(link, theory, link.start(), _MOST_TURNS) if link.g else []
    if len(turns) >= 2:
        small = (i for i, turn in enumerate(turns[:-1]) if turn.amplitude < _SMALL)
        turns = turns[: next(small, len(turns)) + 2]
        start, end = turns[:2] if link.is_rough else turns[-2:]
        decrement = decrement_between(start, end) if link.has(Effect.FRICTION) else 0.0
        rate = decrement / (2 * (end.t - start.t))
        return Decay(turns, rate, decrement, ratio_from_decrement(decrement), start.amplitude)
    if link.is_rough or not 0.9 < theory.damping_ratio < math.inf:
        return Decay(turns)
    angle, speed = Motion.alone(link).states(np.array([_creep_time(link)]))[0, link.layout.phase]
    if abs(math.sin(angle)) < 1e-10 or (rate := -float(speed) / math.sin(angle)) <= 0:
        return Decay(turns)
    # A creep e^(−s·t) solves the equation of motion if s² − 2ζω₀·s + ω₀² = 0.
    return Decay(turns, rate, math.nan, (rate / theory.rate + theory.rate / rate) / 2)


def _creep_time(link: Chain) -> float:
    """Long enough to get near rest, unless heavy damping makes that too many short steps."""
    theory = small_oscillations(link)
    return min(10 / theory.decay_rate, 20_000 / theory.friction)


def measured_decay(system: Chain) -> Decay:
    return _measure(_free_link(system)) if system.order == 1 else Decay([])


class DecayStudy(Study[Chain]):
    name = "decay"
    title = tr("Decay")
    help = tr("The envelope, logarithmic decrement, damping ratio and Q, measured beside theory")

    def run(self, system: Chain) -> Iterator[Report]:
        link = _free_link(system)
        theory = small_oscillations(link)
        if link.g == 0:
            raise SimlabError(tr("without gravity nothing swings. Set g above 0."))
        if abs(math.sin(link.theta0[0])) < 1e-9 and link.omega0[0] == 0:
            raise SimlabError(tr("the pendulum starts in balance. Give it a start angle or rate."))
        decay = _measure(link)
        if theory.damping_ratio > 0.9:
            duration = _creep_time(link)
        else:
            duration = max(decay.turns[-1].t if decay.turns else 0.0, 2 * theory.period)
        t = np.linspace(0, duration, _SAMPLES)
        angle = Motion.alone(link).states(t)[:, link.layout.position_of(0)]
        rows = (
            (heading(tr("Decay rate"), "1/s"), decay.rate, theory.decay_rate),
            (tr("Logarithmic decrement δ"), decay.decrement, theory.decrement),
            (tr("Damping ratio ζ"), decay.damping_ratio, theory.damping_ratio),
            (tr("Quality factor Q"), quality(decay.damping_ratio), quality(theory.damping_ratio)),
        )
        notes = [
            joined(
                [SMOOTH_THEORY if link.is_rough else _REGIMES[theory.regime], _method(link, decay)]
            ),
            *simplified(system, coordinates=1).notes,
        ]
        if link.is_rough:
            notes.append(tr("With drag or dry friction, the decrement changes with the amplitude."))
        elif theory.regime is Regime.CRITICAL:
            notes.append(
                tr("It dies away as t·exp(−ω₀t), so the measured rate is still short of ω₀.")
            )
        yield Report(
            self.title if link.is_rough else joined([self.title, theory.regime.value], ": "),
            _charts(link, decay, t, angle),
            Table((tr("quantity"), tr("measured"), tr("theory")), rows),
            tuple(notes),
        )


def _method(link: Chain, decay: Decay) -> str:
    if len(decay.turns) < 2:
        if link.is_rough:
            return tr("It makes no half swing to measure.")
        if math.isnan(decay.rate):
            return tr("It neither swings nor creeps to rest in the time that it is watched.")
        return tr("It creeps to rest, so ζ comes from the rate of the creep.")
    amplitude = math.degrees(decay.amplitude)
    return tr(
        "Theory is for small swings; the measurement is of a swing of {amplitude:.2g}°.",
        amplitude=amplitude,
    )


def _charts(link: Chain, decay: Decay, t: Array, angle: Array) -> tuple[Chart, ...]:
    theory, time = small_oscillations(link), Axis(tr("Time"), "s")
    angle = angle - math.tau * round(angle[-1] / math.tau)  # about the place where it comes to rest
    swing = [Series("θ₁", t, angle, "blue")]
    if len(decay.turns) < 2:
        size = np.where(angle == 0, np.nan, np.abs(angle))
        slope = size[-1] * np.exp(theory.decay_rate * (t[-1] - t))
        fading = [Series("|θ₁|", t, size, "blue"), Series(tr("Theory"), t, slope, "ink", "dashed")]
    else:
        when = np.array([turn.t for turn in decay.turns])
        peaks = np.array([math.remainder(turn.position, math.tau) for turn in decay.turns])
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
