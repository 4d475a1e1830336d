"""The frequency response and the margins of the loop that runs, broken at the plant's input.

An observer keeps its own copy of the input, so it knows nothing of a changed gain or of a delay.
A gain that varies is taken with the whole horizon to go, and no input is at its limit.
"""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from simlab.control import arguments
from simlab.control.broken_loop import BrokenLoop
from simlab.control.crossings import crossovers, poles_and_zeros
from simlab.control.margins import Margins, loop_margins
from simlab.control.modes import modes
from simlab.control.singular import Complex
from simlab.controllers.design import BADLY_SCALED, designed
from simlab.controllers.plant import Plant
from simlab.controllers.request import Request
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr

_PER_DECADE = 60
_REACH = 1e4  # from the crossover, of the poles and zeros that are shown
_ACROSS_PEAK = np.tan(np.linspace(-1.5, 1.5, 30))  # in half-widths, at even steps of its phase
_NARROWEST = 1e-4  # half-width for its frequency, at which an undamped peak is drawn


def margins(plant: Plant, request: Request, channel: int | None = None) -> Margins:
    """At one input with the others closed, or else the worst of each kind over the inputs."""
    each = _at_each_input(plant, request)
    if channel is not None:
        return each[channel]
    up, down = min(each, key=lambda it: it.gain_up), max(each, key=lambda it: it.gain_down)
    return replace(
        min(each, key=lambda it: it.phase),
        gain_up=up.gain_up,
        gain_up_frequency=up.gain_up_frequency,
        gain_down=down.gain_down,
        gain_down_frequency=down.gain_down_frequency,
    )


def loop_response(plant: Plant, request: Request, omega: ArrayLike) -> Complex:
    """L at these frequencies in rad/s, as [frequency, input]. The loop need not be stable."""
    return _broken(plant, request).response(arguments.numbers("omega", omega).ravel())


def frequencies(plant: Plant, request: Request) -> Array:
    """Those for a Bode plot: a decade beyond all that happens, and close together at each peak."""
    loop, found = _broken(plant, request), _at_each_input(plant, request)
    marked = [
        omega
        for it in found
        for omega in (it.gain_up_frequency, it.gain_down_frequency, it.phase_frequency)
        if 0 < omega < np.inf
    ]
    crossing = [omega for omega, _, _ in crossovers(loop)]
    speeds = crossing or [abs(it.value) for it in modes(plant.A) if it.value] or [1.0]
    points = poles_and_zeros(loop)
    # Rounding scatters a repeated 0, and brings a zero at infinity in to a finite place.
    points = points[(min(speeds) / _REACH < abs(points)) & (abs(points) < max(speeds) * _REACH)]
    corners = np.array([*np.abs(points), *speeds, *marked])
    high = loop.nyquist if loop.period else 10 * corners.max()
    low = min(corners.min() / 10, high / 100)
    even = np.geomspace(low, high, round(_PER_DECADE * np.log10(high / low)))
    peaks = points[points.imag > 10 * np.abs(points.real)]
    widths = np.maximum(np.abs(peaks.real), _NARROWEST * peaks.imag)
    near = peaks.imag + np.outer(_ACROSS_PEAK, widths)
    # A delay may take at most a radian of phase from one point to the next, so that it unwraps.
    lagging = np.arange(0, high, 1 / loop.delay) if loop.delay else np.zeros(0)
    omega = np.unique([*even, *near.flat, *lagging, *marked])
    return omega[(low <= omega) & (omega <= high)]


@lru_cache(maxsize=16)  # each margin is a measure of its own
def _at_each_input(plant: Plant, request: Request) -> list[Margins]:
    try:
        with np.errstate(all="ignore"):
            return loop_margins(_broken(plant, request))
    except SimlabError as error:
        reason = error.message
    except ValueError:  # numpy and scipy refuse what has overflowed
        reason = BADLY_SCALED
    return [Margins(reason=reason)] * plant.B.shape[1]


def _broken(plant: Plant, request: Request) -> BrokenLoop:
    if request.controller == "python":
        message = tr("A Python function has no linear model. Choose a built-in controller.")
        raise SimlabError(message, "controller")
    design = designed(plant, request)
    if reason := plant.unknown or design.refusal:
        raise SimlabError(reason, "controller")
    loop = design.loop
    if not (loop.controller.C.any() or loop.controller.D.any()):
        message = tr("Nothing is fed back, so there is no loop. Choose a controller or a gain.")
        raise SimlabError(message, "controller")
    return loop
