"""The phase plane of one link: its flow, its separatrix and the motion from the start."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr
from simlab.core.values.reports import Axis, Chart, Report, Series
from simlab.models.pendulum import chain
from simlab.models.pendulum.damped import DampedPendulum
from simlab.models.pendulum.twinned import PhasedPendulum
from simlab.models.runner import Runner, Work, part
from simlab.studies.study import Pick, Study

_HALF_WIDTH = math.tau  # the chart shows two whole turns
_ARROWS = (32, 16)  # across and up: the cells are about square in a wide chart
_MOST_STRETCHES = 30

Curve = tuple[Array, Array]


class Portrait(Study):
    name = "portrait"
    title = tr("Phase portrait")
    help = tr("The flow in the plane of angle and rate, with the separatrix")
    hint = tr("Click to start the pendulum there.")

    def run(self, system: DampedPendulum) -> Iterator[Report | float]:
        link = system.plain({"order": 1})
        theory = link.small_swings
        fastest = math.hypot(link.omega0[0], 2 * theory.rate * math.sin(link.theta0[0] / 2))
        top = max(3.2 * theory.rate, 1.15 * fastest) or 1.0
        series = [Series(tr("Flow"), *_arrows(link, top), "grey", "faint")]
        notes = [tr("Without gravity there is no separatrix: every angle is a place of rest.")]
        if theory.rate:
            turns = np.linspace(-_HALF_WIDTH, _HALF_WIDTH, 401)
            edge = 2 * theory.rate * np.cos(turns / 2)
            eye = _joined([(turns, edge), (turns, -edge)])
            notes = [
                tr("Inside the separatrix the pendulum swings; outside, it goes over the top.")
            ]
            if theory.friction:
                series += [
                    Series(tr("Undamped separatrix"), *eye, "green", "dashed"),
                    Series(
                        tr("Separatrix"), *(yield from part(_watershed(link, top), 0, 2)), "orange"
                    ),
                ]
                notes = [tr("The separatrix ends upright. Across it, a start makes one more turn.")]
            else:
                series.append(Series(tr("Separatrix"), *eye, "orange"))
            rests = np.pi * np.arange(-2.0, 3)
            series += [
                Series(tr("Hanging"), rests[::2], np.zeros(3), "ink", "marks"),
                Series(tr("Upright"), rests[1::2], np.zeros(2), "red", "crosses"),
            ]
        duration = 300 / max(top, theory.friction / 100)
        states = yield from part(Runner(link).states(np.linspace(0, duration, 4000)), 1, 2)
        angle, rate = _folded(states[:, 0], states[:, 1])
        series += [
            Series(tr("Motion"), angle, rate, "blue"),
            Series("", angle[:1], rate[:1], "blue", "marks"),
        ]
        axes = Axis("θ₁", "rad", (-_HALF_WIDTH, _HALF_WIDTH)), Axis("ω₁", "rad/s", (-top, top))
        chart = Chart(tr("Angle and rate of the link"), *axes, tuple(series))
        yield Report(self.title, (chart,), notes=(*notes, *system.left_out()))

    def pick(self, system: DampedPendulum, chart: int, x: float, y: float) -> Pick:
        return Pick({**system.to_free_link(), "theta0": x, "omega0": y})


def _arrows(link: PhasedPendulum, top: float) -> Curve:
    """Arrows of one length along the flow. Points are complex numbers, in units of a cell."""
    state, (across, up) = link.start(), _ARROWS
    width, height, dynamics = 2 * _HALF_WIDTH / across, 2 * top / up, link.dynamics(state)
    strokes = []
    for column, row in np.ndindex(across, up):
        centre = complex(column - (across - 1) / 2, row - (up - 1) / 2)
        state[:2] = centre.real * width, centre.imag * height
        turning, speeding = dynamics.rates_at(0.0, state)[:2]
        along = complex(turning / width, speeding / height)
        along *= 0.3 / abs(along)
        tip, barb = centre + along, along * (0.55 + 0.3j)
        other_barb = along * (0.55 - 0.3j)
        gap = complex(math.nan, math.nan)
        strokes += [centre - along, tip, gap, tip - barb, tip, tip - other_barb, gap]
    return np.real(strokes) * width, np.imag(strokes) * height


def _watershed(link: PhasedPendulum, top: float) -> Work[Curve]:
    """The motions that end upright, traced back from there until they leave the chart.

    Backward in time, a pendulum moves as one with its rate and its damping reversed.
    """
    theory, state = link.small_swings, link.start()
    escape = theory.friction + math.hypot(theory.friction, theory.rate)
    state[:2] = np.array([1, escape]) * 1e-4 * theory.rate / escape + (-math.pi, 0)
    constants = chain.constants(link.length, link.mass, [-link.damping[0]], link.g)
    backward = replace(link.dynamics(state), constants=constants, method="DOP853", tolerance=1e-10)
    runner, stretches = Runner(link, state, backward), []
    for index in range(_MOST_STRETCHES):
        times = (index + np.arange(100) / 100) * 2 / escape
        stretches.append((yield from part(runner.states(times), index, _MOST_STRETCHES)))
        if stretches[-1][:, 1].min() > top:
            break
    angle, rate = np.concatenate(stretches)[:, :2].T
    copies = ((sign * angle + shift, -sign * rate) for sign in (1, -1) for shift in (0, math.tau))
    return _joined([_folded(*copy) for copy in copies])


def _folded(angle: Array, rate: Array) -> Curve:
    """A curve that leaves the chart at one side comes in again at the other."""
    laps = np.round(angle / (2 * _HALF_WIDTH))
    breaks = np.flatnonzero(np.diff(laps)) + 1
    inside = angle - 2 * _HALF_WIDTH * laps
    return np.insert(inside, breaks, np.nan), np.insert(rate, breaks, np.nan)


def _joined(curves: list[Curve]) -> Curve:
    x, y = np.hstack([np.column_stack([curve, (np.nan, np.nan)]) for curve in curves])
    return x, y
