"""Flows in a plane, and the portrait of two states: nullclines, rests and separatrices."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from simlab.core.compiler.kernels import Pointer, call, callback, pointer
from simlab.core.engine.motion import Motion
from simlab.core.mechanics.dynamics import Dynamics
from simlab.core.mechanics.oscillations import slopes_at_rest
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr
from simlab.core.values.palette import Hue
from simlab.core.values.reports import Axis, Chart, Limits, Report, Series
from simlab.studies.simplifying import simplified

_ARROWS = (32, 16)  # across and up: the cells are about square in a wide chart
_GRID = 80  # samples each way, between which nullclines and rests are looked for
_MOST_SEARCHES = 200
_MOST_STEPS = 20_000  # of the integrator, for one curve
_RATES, _MOVING, _INNER = range(3)  # the constants of `_backward`; those of the rates follow


class Rest(NamedTuple):
    phase: Array
    poles: Array  # the more stable first
    directions: Array  # a column for each pole

    @property
    def kind(self) -> str:
        low, high = np.where(
            abs(self.poles.real) > 1e-9 * abs(self.poles).max(), self.poles.real, 0
        )
        if high > 0:
            return "saddle" if low < 0 else "unstable"
        return "stable" if high < 0 else "neutral"


def is_planar(system: System) -> bool:
    """Whether two states of the first order are all that it has."""
    return system.layout.first_order == slice(0, 2) and not system.has_aperiodic_force


def _xy(curve: Array) -> tuple[Array, Array]:
    return curve[:, 0], curve[:, 1]


def portrait(title: str, system: System) -> Report:
    simple = simplified(system)
    field = Field(simple.system)
    sides, ends = field.limits
    series = [Series(tr("Flow"), *arrows(field.at, sides, ends), "grey", "faint")]
    hues: tuple[Hue, ...] = ("green", "violet")
    for index, (it, hue) in enumerate(zip(system.variables, hues, strict=True)):
        if len(curve := field.nullcline(index)):
            series.append(Series(tr("{name} is steady", name=it.label), *_xy(curve), hue, "dashed"))
    rests = field.rests()
    if saddles := [it for it in rests if it.kind == "saddle"]:
        curves = [field.traced_back(it, side) for it in saddles for side in (-1, 1)]
        series.append(Series(tr("Separatrix"), *_xy(_joined(curves)), "orange"))
    series.append(Series(tr("Motion"), *_xy(field.motion), "blue"))
    series.append(Series("", *_xy(field.motion[:1]), "blue", "marks"))
    looks: dict[str, tuple[str, Hue]] = {
        "stable": (tr("Stable rest"), "ink"),
        "neutral": (tr("Rest"), "grey"),
        "unstable": (tr("Unstable rest"), "red"),
        "saddle": (tr("Saddle"), "red"),
    }
    for kind, (label, hue) in looks.items():
        if places := [it.phase for it in rests if it.kind == kind]:
            x, y = np.transpose(places)
            series.append(Series(label, x, y, hue, "crosses" if kind == "saddle" else "marks"))
    across, up = (
        Axis(it.label, it.unit, limits)
        for it, limits in zip(system.variables, field.limits, strict=True)
    )
    note = tr("On a dashed curve one state is steady. Where two cross, the system can rest.")
    chart = Chart(tr("Phase plane"), across, up, tuple(series))
    return Report(title, (chart,), notes=(note, *simple.notes))


class Field:
    """The rates of two states, over their everyday ranges and wherever the motion goes."""

    def __init__(self, system: System) -> None:
        self._system, self._state, self._phase = system, system.start(), system.layout.phase
        self._dynamics = system.dynamics(self._state)
        times = np.linspace(0, system.setting("duration"), 4000)
        self.motion = Motion.alone(system).preview(times, _MOST_STEPS)[:, self._phase]
        spans = np.transpose([it.span for it in system.variables])
        # A motion that runs away must not shrink all else to a dot.
        near = (abs(self.motion - spans.mean(axis=0)) < 50 * np.ptp(spans, axis=0)).all(axis=1)
        seen = np.vstack([spans, 1.1 * self.motion[near]])
        self._low, self._size = seen.min(axis=0), np.ptp(seen, axis=0)
        self.limits: list[Limits] = [(float(it.min()), float(it.max())) for it in seen.T]
        self._x, self._y = (np.linspace(*it, _GRID) for it in self.limits)
        self._rates = np.array([[self.at(x, y) for x in self._x] for y in self._y])

    def at(self, x: float, y: float) -> Array:
        self._state[self._phase] = x, y
        return self._dynamics.rates_at(0.0, self._state)[self._phase]

    def nullcline(self, state: int) -> Array:
        from contourpy import contour_generator

        rates = np.ma.masked_invalid(self._rates[..., state])
        lines = contour_generator(self._x, self._y, rates, line_type="Separate").lines(0.0)
        return _joined([np.asarray(it) for it in lines])

    def rests(self) -> list[Rest]:
        """By Newton's method, from each cell in which both rates change sign."""
        corners = np.lib.stride_tricks.sliding_window_view(self._rates, (2, 2), axis=(0, 1))
        changes = (corners.min(axis=(3, 4)) <= 0) & (corners.max(axis=(3, 4)) >= 0)
        found: list[Rest] = []
        for row, column in np.argwhere(changes.all(axis=2))[:_MOST_SEARCHES]:
            start = np.array([self._x[column : column + 2].mean(), self._y[row : row + 2].mean()])
            rest = self._rest_near(start)
            if rest and all((abs(rest.phase - it.phase) > 1e-6 * self._size).any() for it in found):
                found.append(rest)
        return found

    def _rest_near(self, phase: Array) -> Rest | None:
        with suppress(np.linalg.LinAlgError):
            for _ in range(60):
                slopes = slopes_at_rest(self._system, phase)
                step = np.linalg.solve(slopes.by_phase, slopes.forcing)
                if not self._shows(phase := phase - step):
                    break
                if (abs(step) < 1e-12 * self._size).all():
                    poles, directions = np.linalg.eig(slopes.by_phase)
                    order = np.argsort(poles.real)
                    return Rest(phase, poles[order], directions[:, order])
        return None

    def _shows(self, phases: Array) -> Array:
        return (abs((phases - self._low) / self._size - 0.5) <= 0.55).all(axis=-1)

    def traced_back(self, saddle: Rest, side: int) -> Array:
        """A motion that ends in the saddle, from where it enters the chart."""
        along = saddle.directions[:, 0].real
        start = saddle.phase + 1e-6 * side * along / abs(along / self._size).max()
        times, phases = np.linspace(0, 40 / -saddle.poles[0].real, 3000), start[np.newaxis]
        with suppress(SimlabError):
            motion = Motion.alone(self._system, self._system.state_at(start), adapt=backward)
            phases = motion.preview(times, _MOST_STEPS)[:, self._phase]
        return phases[np.logical_and.accumulate(self._shows(phases))]


def _joined(curves: list[Array]) -> Array:
    """As one line, with NaN for its breaks."""
    return np.vstack([np.empty((0, 2)), *(np.vstack([it, [np.nan] * 2]) for it in curves)])


def arrows(
    flow: Callable[[float, float], Array],
    sides: Limits,
    ends: Limits,
    counts: tuple[int, int] = _ARROWS,
) -> tuple[Array, Array]:
    """Of one length, along the flow. Points are complex numbers, in units of a cell."""
    width, height = (sides[1] - sides[0]) / counts[0], (ends[1] - ends[0]) / counts[1]
    strokes: list[complex] = []
    for column, row in np.ndindex(*counts):
        centre = complex(column + 0.5, row + 0.5)
        across, up = flow(sides[0] + centre.real * width, ends[0] + centre.imag * height)
        along = complex(across / width, up / height)
        # `abs` of a complex NaN raises, if the last call into C's libm underflowed.
        if not 0 < (size := math.hypot(along.real, along.imag)) < math.inf:
            continue
        along *= 0.3 / size
        tip, gap = centre + along, complex(math.nan, math.nan)
        barbs = tip - along * (0.55 + 0.3j), tip - along * (0.55 - 0.3j)
        strokes += [centre - along, tip, gap, barbs[0], tip, barbs[1], gap]
    return sides[0] + np.real(strokes) * width, ends[0] + np.imag(strokes) * height


def backward(dynamics: Dynamics) -> Dynamics:
    """The same motion, backward in time."""
    constants = np.r_[dynamics.rates.address, dynamics.moving, dynamics.constants]
    return replace(dynamics.by_stages(), rates=_backward, constants=constants, tolerance=1e-12)


@callback
def _backward(t: float, state: Pointer, p: Pointer, out: Pointer) -> None:
    call(int(p[_RATES]), t, state, pointer(p, _INNER), out)
    for i in range(int(p[_MOVING])):
        out[i] = -out[i]
