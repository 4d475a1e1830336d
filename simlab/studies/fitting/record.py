"""The measured signals as one table, and what they show without any model."""

import math

import numpy as np
import scipy  # which loads each of its parts when that is first used, and not at start-up

from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError, located
from simlab.core.values.measurement import Measurement
from simlab.core.values.messages import tr

_TOTALS = ("heat", "work", "drift")  # these depend on the past, and not on the state alone


class Record:
    """`y[row, signal]` has NaN for blanks. `kept` are the measurement's rows that are not blank."""

    def __init__(self, system: System, measurement: Measurement) -> None:
        self.measurement, self.system = measurement, system
        self.names = _usable(system.without(), measurement)
        y = np.column_stack([measurement.signals[it] for it in self.names])
        self.kept = np.flatnonzero(np.isfinite(y).any(axis=1))
        self.y = np.where(np.isfinite(y), y, np.nan)[self.kept]
        # A force that changes with time goes by the data's clock. Otherwise any clock will do.
        timed = system.periodic_drive or system.has_aperiodic_force
        self.clock = measurement.t - (0 if timed and measurement.t[0] < 1e6 else measurement.t[0])
        self.t = self.clock[self.kept]
        self.signals = [system.signals[it] for it in self.names]
        # A lone coordinate shows in whatever is measured.
        self.unseen = [it.name for it in system.coordinates if it.name not in self.names]
        self.unseen *= len(system.coordinates) > 1
        self.turns = math.tau * np.array([it.wraps for it in self.signals])
        self.angles = np.flatnonzero([it.unit == "rad" for it in self.signals])
        self._curves = [self._curve(i) for i in range(len(self.names))]
        self.spread = np.array([_spread(y, turn) for (_, y), turn in self._each()])
        self.duration = float(self.t[-1] - self.t[0])
        self.period = min(_period(t, y, turn) for (t, y), turn in self._each())

    def _each(self) -> list[tuple[tuple[Array, Array], float]]:
        return list(zip(self._curves, self.turns, strict=True))

    def _curve(self, signal: int) -> tuple[Array, Array]:
        there = np.isfinite(self.y[:, signal])
        y = self.y[there, signal]
        return self.t[there], np.unwrap(y) if self.turns[signal] else y

    def short_way(self, differences: Array) -> Array:
        return differences - self.turns * np.rint(differences / math.tau)

    def middles(self) -> Array:
        """The direction about which each angle swings."""
        return np.array([np.angle(np.exp(1j * self._curves[i][1]).mean()) for i in self.angles])

    def phase_at(self, t: float, offsets: Array, otherwise: Array) -> Array:
        """What the data say of the phase, by a cubic through the rows nearby."""
        phase, names = otherwise.copy(), [it.name for it in self.system.variables]
        shifts = dict(zip(self.angles.tolist(), offsets, strict=True))
        for signal, name in enumerate(self.names):
            if name not in names:
                continue
            (times, y), index, reach = self._curves[signal], names.index(name), self.period / 8
            first, at, last = times.searchsorted([t - reach, t, t + reach])
            near = slice(max(min(first, at - 2, len(y) - 5), 0), max(last, at + 3, 5))
            powers = np.vander((times[near] - t) / reach, min(4, len(y)), increasing=True)
            value, slope = np.linalg.lstsq(powers, y[near], rcond=None)[0][:2]
            phase[index] = value - shifts.get(signal, 0.0)
            if (variable := self.system.variables[index]) in self.system.coordinates:
                rate = self.system.layout.rate_of(self.system.coordinates.index(variable))
                phase[rate] = phase[rate] if names[rate] in self.names else slope / reach
        return phase


def _usable(system: System, measurement: Measurement) -> list[str]:
    """Once every coordinate is measured, whatever follows from them adds nothing."""
    totals = {system.own_signal(it) for it in _TOTALS}
    names = [
        name
        for name in system.signals
        if name in measurement.signals and name not in totals
        if len(y := measurement.signals[name][np.isfinite(measurement.signals[name])]) > 1
        if np.ptp(y) > 0
    ]
    if not names:
        cause = tr(
            "no column that varies is a signal of {scene}. Say which column holds {signal}.",
            scene=system.name,
            signal=system.variables[0].name,
        )
        raise located(SimlabError(cause, "columns"), measurement.origin, None)
    if system.coordinates and all(it.name in names for it in system.principal_variables):
        return [it.name for it in system.variables if it.name in names]
    return names


def _spread(y: Array, turn: float) -> float:
    return float(min(y.std(), turn / 4 or math.inf))


def _period(t: Array, y: Array, turn: float) -> float:
    """That of the faster swings: three quarters of the power above the noise is slower."""
    duration = t[-1] - t[0]
    count = scipy.fft.next_fast_len(int(min(duration / np.median(np.diff(t)), 4 * len(t))) + 1)
    even = np.interp(np.linspace(t[0], t[-1], count), t, y)
    wave = np.exp(1j * even) if turn and np.ptp(y) > turn else even
    power, cycles = (
        np.abs(scipy.fft.fft(wave - wave.mean())) ** 2,
        np.abs(scipy.fft.fftfreq(count, 1 / count)),
    )
    order = np.argsort(cycles, kind="stable")
    total = np.where(power > 20 * np.median(power), power, 0)[order].cumsum()
    return float(duration / max(cycles[order[total.searchsorted(0.75 * total[-1])]], 1))
