"""The resonance curve: the steady swing under a drive, as its frequency is swept up and down."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simlab.core.engine.cancelling import checkpoint, progress
from simlab.core.engine.motion import Motion
from simlab.core.mechanics.description import (
    Effect,
)
from simlab.core.mechanics.oscillations import SmallOscillations, slopes_at_rest, small_oscillations
from simlab.core.mechanics.response import SmallResponse, small_response
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import joined, tr
from simlab.core.values.numbers import format_quantity
from simlab.core.values.parameters import Choice, Count, Number, Parameter, Values
from simlab.core.values.reports import Axis, Chart, Limits, Report, Series, Table, heading
from simlab.studies.simplifying import SMOOTH_THEORY
from simlab.studies.study import Pick, Study

_RATIOS = (0.01, 100)
_SETTLING = 10  # e-folds of the slowest transient
_MOST_CYCLES = 300
_SAMPLES = 32  # a cycle
_STEADY = 0.02  # how nearly the last cycles must agree
_UP, _DOWN, _THEORY = tr("Swept up"), tr("Swept down"), tr("Linear theory")

_Small = SmallOscillations | SmallResponse
_ForceAt = Callable[[float], tuple[Array, complex]]  # `_force` at so many hertz


def _ratio(default: float, help: str) -> Number:
    return Number(default, "", _RATIOS, span=(0.1, 10), log=True, help=help)


class Resonance(Study[System]):
    name = "resonance"
    title = tr("Resonance")
    help = tr("The steady swing against the frequency of the drive, beside the linear theory")
    hint = tr("Click to drive it at that frequency.")

    lowest = _ratio(0.5, tr("Lowest frequency, as a multiple of the natural one"))
    highest = _ratio(1.5, tr("Highest frequency, as a multiple of the natural one"))
    points = Count(51, "", (2, 1000), span=(11, 201), help=tr("Number of frequencies"))

    coordinate = Choice("", ("",), help=tr("The coordinate whose swing is measured"))

    @staticmethod
    def applies_to(system: System) -> bool:
        drive = system.periodic_drive
        return bool(drive and drive.frequency_parameter)

    @classmethod
    def options_for(cls, system: System) -> dict[str, Parameter[Any]]:
        return {"coordinate": cls.coordinate.among(system.principal_variables)}

    def check(self) -> None:
        if self.lowest >= self.highest:
            raise SimlabError(
                tr(
                    "{name} must be below highest, which is {highest:g}, but it is {lowest:g}.",
                    highest=self.highest,
                    lowest=self.lowest,
                    name="lowest",
                ),
                "lowest",
            )

    def run(self, system: System) -> Iterator[Report]:
        small, count = _small(system), self.points
        shown = system.principal_named(self.coordinate)
        if not small.rate:
            raise SimlabError(
                tr(
                    "nothing pulls it back to rest, so it has no natural frequency. "
                    "Set g or a stiffness above 0."
                )
            )
        natural, unit = small.rate / math.tau, system.principal_variables[shown].unit
        ratios, curve = (np.linspace(self.lowest, self.highest, it) for it in (count, 400))
        force_at = _force_by_frequency(system, small, natural * curve[[0, 150, -1]])
        theory = np.array([_linear(it * natural, force_at, small)[shown] for it in curve])
        swings, steady = np.full((2, count), np.nan, dtype=complex), np.ones((2, count), bool)
        # Each frequency carries on from the last, as when a dial is turned: so hysteresis shows.
        order, phase = (
            [(0, i) for i in range(count)] + [(1, i) for i in reversed(range(count))],
            small.rest,
        )
        for done, place in enumerate(order, 1):
            driven = _driven(system, ratios[place[1]] * natural)
            swings[place], steady[place], phase = _steady_swing(
                driven, force_at, small, phase, shown
            )
            if done == len(order) and not swings.any():
                raise SimlabError(
                    tr("dry friction holds it still at every frequency. Raise the drive.")
                )
            if done % 10 and done < len(order):
                progress(done / len(order))
                continue
            yield Report(
                self.title,
                self._charts(unit, curve, theory, ratios, swings, steady),
                _peaks(natural, unit, [(ratios, it) for it in swings] + [(curve, theory)]),
                _notes(system, driven, natural, bool(steady.all())),
                progress=done / len(order),
            )

    def _charts(
        self,
        unit: str,
        curve: Array,
        theory: Array,
        ratios: Array,
        swings: Array,
        steady: NDArray[np.bool_],
    ) -> tuple[Chart, ...]:
        def series(quantity: Callable[[Array], Array]) -> tuple[Series, ...]:
            up, down = np.where(steady, quantity(swings), np.nan)
            found = [
                Series(_THEORY, curve, quantity(theory), "grey", "dashed"),
                Series(_DOWN, ratios, down, "orange"),
                Series(_UP, ratios, up, "blue", "marks"),
            ]
            if not steady.all():
                x = np.broadcast_to(ratios, steady.shape)[~steady]
                found.append(
                    Series(tr("Not steady"), x, quantity(swings[~steady]), "red", "crosses")
                )
            return tuple(found)

        frequency = Axis(tr("Drive frequency / natural frequency"), "", (self.lowest, self.highest))
        # Near a sharp resonance the linear theory is far off the scale of any real swing.
        measured = float(np.nanmax(np.abs(swings)))
        top = 1.1 * max(measured, min(float(np.nanmax(np.abs(theory))), 2 * measured)) or 1.0
        return (
            Chart(
                tr("Resonance curve"),
                frequency,
                Axis(tr("Amplitude"), unit, (0, top)),
                series(np.abs),
            ),
            Chart(tr("Phase"), frequency, Axis(tr("Lag behind the drive"), "rad"), series(_lag)),
        )

    def pick(self, system: System, chart: int, x: float, y: float) -> Pick | None:
        frequency = x * _small(system).rate / math.tau
        return Pick(system.driven_at(frequency)) if frequency > 0 else None

    def zoom(self, chart: int, x: Limits, y: Limits) -> Values | None:
        lowest, highest = max(x[0], _RATIOS[0]), min(x[1], _RATIOS[1])
        return {"lowest": lowest, "highest": highest} if lowest < highest else None


def _small(system: System) -> _Small:
    return small_response(system) if system.first_order_states else small_oscillations(system)


def _driven(system: System, frequency: float) -> System:
    try:
        return system.replace(system.driven_at(frequency)).without(Effect.CONTROL)
    except SimlabError as error:
        raise SimlabError(
            tr(
                "it cannot be driven at {frequency:.3g} Hz: {cause} Change lowest and highest.",
                frequency=frequency,
                cause=error,
            )
        ) from None


def _force_by_frequency(system: System, small: _Small, tried: Array) -> _ForceAt:
    """Most drives push alike at every frequency. A shaken support does not."""

    def force_at(frequency: float) -> tuple[Array, complex]:
        return _force(_driven(system, frequency), small)

    first, *others = map(force_at, tried)
    is_alike = all(
        np.abs(it[0] - first[0]).max() <= 1e-12 * np.abs(first[0]).max() for it in others
    )
    return (lambda _: first) if is_alike else force_at


def _force(driven: System, small: _Small) -> tuple[Array, complex]:
    """What the drive does to the system at rest, as f in Re(f·exp(iωt)); and the phase of that."""
    assert driven.periodic_drive
    checkpoint()
    cycles = np.arange(8) / 8
    forcings = np.array(
        [
            slopes_at_rest(driven, small.rest, t).forcing
            for t in cycles / driven.periodic_drive.frequency
        ]
    )
    force = np.exp(-1j * math.tau * cycles) @ forcings / 4
    if not np.abs(force).max() > 1e-9 * np.abs(small.stiffness).max():
        raise SimlabError(
            tr(
                "the drive puts no force on the system at rest. "
                "Raise its amplitude or, if it shakes a parameter, see the bifurcation diagram."
            )
        )
    strongest = force[np.abs(force).argmax()]
    return force, strongest / abs(strongest)


def _linear(frequency: float, force_at: _ForceAt, small: _Small) -> Array:
    """Each coordinate's swing in theory, as a complex number, its phase from the force's."""
    force, turn = force_at(frequency)
    return small.response(math.tau * frequency, np.asarray(force / turn))


def _steady_swing(
    driven: System, force_at: _ForceAt, small: _Small, phase: Array, coordinate: int
) -> tuple[complex, bool, Array]:
    """The true swing at the drive's frequency, whether it repeats, and the last phase."""
    assert driven.periodic_drive
    frequency, decay, at = driven.periodic_drive.frequency, small.decay_rate, driven.layout
    settling = (
        math.ceil(min(_SETTLING * frequency / decay, _MOST_CYCLES)) if decay > 0 else _MOST_CYCLES
    )
    cycles = np.arange(1, 4 * _SAMPLES + 1) / _SAMPLES
    states = Motion.alone(driven, driven.state_at(phase)).states((settling + cycles) / frequency)
    if coordinate < len(driven.coordinates):
        # A lock-in on the rate, which unlike an angle does not run away when a link goes over.
        values = states[:, at.rate_of(coordinate)] / (1j * math.tau * frequency)
    else:
        values = states[:, len(driven.coordinates) + coordinate]
    mixed = (values * np.exp(-1j * math.tau * cycles)).reshape(4, _SAMPLES)
    swings = 2 * mixed.mean(axis=1) / force_at(frequency)[1]
    swing = complex(swings.mean())
    return swing, bool(np.abs(swings - swing).max() <= _STEADY * abs(swing)), states[-1, at.phase]


def _lag(swings: Array) -> Array:
    """From −90° to 270°, so that the usual 0° to 180° is clear of the seam. Rest has no lag."""
    return np.where(swings == 0, np.nan, (np.pi / 2 - np.angle(swings)) % math.tau - np.pi / 2)


def _peaks(natural: float, unit: str, curves: list[tuple[Array, Array]]) -> Table:
    rows = []
    for name, (ratios, swings) in zip((_UP, _DOWN, _THEORY), curves, strict=True):
        peak = np.nan_to_num(np.abs(swings)).argmax()
        size, frequency = float(abs(swings[peak])), float(ratios[peak] * natural)
        rows.append((name, math.nan if math.isnan(size) else frequency, size))
    header = tr("peak"), heading(tr("frequency"), "Hz"), heading(tr("amplitude"), unit)
    return Table(header, tuple(rows))


def _notes(system: System, driven: System, natural: float, steady: bool) -> tuple[str, ...]:
    parts = [tr("The natural frequency is {frequency}.", frequency=format_quantity(natural, "Hz"))]
    if system.periodic_drive and (name := system.periodic_drive.amplitude_parameter):
        amplitude = format_quantity(driven.values[name], getattr(driven.schema[name], "unit", ""))
        parts.append(
            tr("The drive is {amplitude}.", amplitude=amplitude)
            if system.has(Effect.DRIVE)
            else tr("The drive is {amplitude}, as none is set.", amplitude=amplitude)
        )
    notes = [
        joined(parts),
        tr("A strong drive bends the peak: to the left if wide swings are slower."),
    ]
    if system.has(Effect.ROUGHNESS):
        notes.append(SMOOTH_THEORY)
    if system.has(Effect.CONTROL):
        notes.append(tr("The controller is left off."))
    if not steady:
        notes.append(tr("Some swings never repeat: the damping is too light, or they are chaotic."))
    return tuple(notes)
