"""The resonance curve: the steady swing under a drive, as its frequency is swept up and down."""

import math
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr
from simlab.core.values.numbers import format_quantity
from simlab.core.values.parameters import Count, Number, Values
from simlab.core.values.reports import Axis, Chart, Limits, Report, Series, Table
from simlab.models.pendulum.damped import DampedPendulum
from simlab.models.pendulum.linear import quality
from simlab.models.runner import Runner, Work, part
from simlab.studies.study import Pick, Study

_RATIOS = (0.01, 100)
_SETTLING = 10  # e-folds of the slowest transient
_MOST_CYCLES = 300
_SAMPLES = 32  # a cycle
_STEADY = 0.02  # how nearly the last cycles must agree
_GENTLE = math.radians(25)  # the peak that a drive of the study's own choosing aims at
_UP, _DOWN, _THEORY = tr("Swept up"), tr("Swept down"), tr("Linear theory")


def _ratio(default: float, help: str) -> Number:
    return Number(default, "", _RATIOS, span=(0.1, 10), log=True, help=help)


class Resonance(Study):
    name = "resonance"
    title = tr("Resonance")
    help = tr("The steady swing against the frequency of the drive, beside the linear theory")
    hint = tr("Click to drive the pendulum at that frequency.")

    lowest = _ratio(0.5, tr("Lowest frequency, as a multiple of the natural one"))
    highest = _ratio(1.5, tr("Highest frequency, as a multiple of the natural one"))
    points = Count(51, "", (2, 1000), span=(11, 201), help=tr("Number of frequencies"))

    def check(self) -> None:
        if self.lowest >= self.highest:
            raise SimlabError(
                tr(
                    "lowest must be below highest, which is {highest:g}, but it is {lowest:g}.",
                    highest=self.highest,
                    lowest=self.lowest,
                )
            )

    def run(self, system: DampedPendulum) -> Iterator[Report | float]:
        if system.g == 0:
            raise SimlabError(tr("without gravity there is no natural frequency. Set g above 0."))
        natural, count = 1 / system.small_swings.period, self.points
        low, high = DampedPendulum.drive_frequency.limits
        if not low <= self.lowest * natural < self.highest * natural <= high:
            raise SimlabError(
                tr(
                    "the natural frequency is {natural:.3g} Hz, and a drive can only be from "
                    "{low:g} to {high:g} Hz. Change lowest and highest, the length or g.",
                    natural=natural,
                    low=low,
                    high=high,
                )
            )
        driven = system.replace({"drive": moderate_drive(system), "theta0": 0, "omega0": 0})
        ratios, state = np.linspace(self.lowest, self.highest, count), driven.start()
        curve = np.linspace(self.lowest, self.highest, 400)
        theory = yield from part(_linear(driven, curve), 0, math.inf)
        swings, steady = np.full((2, count), np.nan, dtype=complex), np.ones((2, count), bool)
        # Each frequency carries on from the last, as when a dial is turned: so hysteresis shows.
        order = [(0, i) for i in range(count)] + [(1, i) for i in reversed(range(count))]
        for done, place in enumerate(order, 1):
            tuned = driven.replace({"drive_frequency": ratios[place[1]] * natural})
            work = part(_steady_swing(tuned, state), done - 1, len(order))
            swings[place], steady[place], state = yield from work
            if done % 10 and done < len(order):
                yield done / len(order)
                continue
            yield Report(
                self.title,
                self._charts(curve, theory, ratios, swings, steady),
                _peaks(natural, [(ratios, it) for it in swings] + [(curve, theory)]),
                _notes(system, driven.drive, bool(steady.all())),
                progress=done / len(order),
            )

    def _charts(
        self, curve: Array, theory: Array, ratios: Array, swings: Array, steady: NDArray[np.bool_]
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
        top = 1.1 * max(measured, min(float(np.nanmax(np.abs(theory))), 2 * measured))
        return (
            Chart(
                tr("Resonance curve"),
                frequency,
                Axis(tr("Amplitude"), "rad", (0, top)),
                series(np.abs),
            ),
            Chart(tr("Phase"), frequency, Axis(tr("Lag behind the drive"), "rad"), series(_lag)),
        )

    def pick(self, system: DampedPendulum, chart: int, x: float, y: float) -> Pick | None:
        if system.g == 0 or x <= 0:
            return None
        frequency = x / system.small_swings.period
        return Pick({"drive": moderate_drive(system), "drive_frequency": frequency, "ghost": False})

    def zoom(self, chart: int, x: Limits, y: Limits) -> Values | None:
        lowest, highest = max(x[0], _RATIOS[0]), min(x[1], _RATIOS[1])
        return {"lowest": lowest, "highest": highest} if lowest < highest else None


def moderate_drive(system: DampedPendulum) -> float:
    """The pendulum's own drive or, if it has none, one that gives a moderate peak."""
    if system.drive:
        return system.drive
    stiffness = system.g * system.length[0] * sum(system.mass)
    gain = min(max(quality(system.small_swings.damping_ratio), 1), 50)
    return min(float(f"{_GENTLE * stiffness / gain:.2g}") or 1.0, DampedPendulum.drive.limits[1])


def _linear(driven: DampedPendulum, ratios: Array) -> Work[Array]:
    theory, parts = driven.small_swings, []
    for some in np.array_split(ratios, 40):  # a long chain takes milliseconds a frequency
        parts.append(driven.drive * theory.response(some * theory.rate))
        yield len(parts) / 40
    return np.concatenate(parts)


def _steady_swing(system: DampedPendulum, state: Array) -> Work[tuple[complex, bool, Array]]:
    """The first link's swing at the drive's frequency, whether it repeats, and the last state."""
    frequency, decay = system.drive_frequency, system.small_swings.decay_rate
    cycles = math.ceil(min(_SETTLING * frequency / decay, _MOST_CYCLES)) if decay else _MOST_CYCLES
    phases = np.arange(1, 4 * _SAMPLES + 1) / _SAMPLES
    times = np.r_[np.arange(cycles), cycles + phases] / frequency
    states = yield from Runner(system, state).states(times)
    # A lock-in on the rate, which unlike the angle does not run away when the link goes over.
    rates = (states[cycles:, 1] * np.exp(-1j * math.tau * phases)).reshape(4, _SAMPLES)
    swings = 2 * rates.mean(axis=1) / (math.tau * frequency)
    swing = complex(swings.mean())
    return swing, bool(np.abs(swings - swing).max() <= _STEADY * abs(swing)), states[-1]


def _lag(swings: Array) -> Array:
    """From −90° to 270°, so that the usual 0° to 180° is clear of the seam."""
    return (np.pi / 2 - np.angle(swings)) % math.tau - np.pi / 2


def _peaks(natural: float, curves: list[tuple[Array, Array]]) -> Table:
    rows = []
    for name, (ratios, swings) in zip((_UP, _DOWN, _THEORY), curves, strict=True):
        peak = np.nan_to_num(np.abs(swings)).argmax()
        size, frequency = float(abs(swings[peak])), float(ratios[peak] * natural)
        rows.append((name, math.nan if math.isnan(size) else frequency, size))
    return Table(("peak", "frequency [Hz]", "amplitude [rad]"), tuple(rows))


def _notes(system: DampedPendulum, torque: float, steady: bool) -> tuple[str, ...]:
    natural = format_quantity(1 / system.small_swings.period, "Hz")
    drive = format_quantity(torque, "N·m") + ("" if system.drive else tr(", as none is set"))
    notes = [
        tr(
            "The natural frequency is {natural}. The drive is {drive}.",
            natural=natural,
            drive=drive,
        ),
        tr("Wide swings are slower, so a strong drive bends the peak to the left."),
    ]
    if not steady:
        notes.append(tr("Some swings never repeat: the damping is too light, or they are chaotic."))
    return tuple(notes)
