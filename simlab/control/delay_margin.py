"""How much longer the delay of all inputs can grow, before a pole of a stable loop stops decaying.

A delay changes no gain, so a pole crosses only where an eigenvalue of L has modulus 1: outwards if
that falls with frequency, and back if it rises. Counting such crossings gives the unstable poles
at any number of samples. A fraction of a sample changes L itself, so each is counted anew.
"""

from dataclasses import dataclass
from math import ceil, inf, nan, pi

import numpy as np
from numpy.typing import NDArray

from simlab.control.broken_loop import BrokenLoop
from simlab.control.crossings import crossovers
from simlab.core.values.arrays import Array

_TURNS = np.arange(1000)  # of the phase, that are searched for an unstable whole number of samples
_FRACTIONS = 6, 200  # the fewest and the most that are tried
_SAME = 1e-7  # of a sample
_ALMOST = 1 - 1e-6  # of a sample. At a whole one, a sensor that reads u jumps to the sample before


@dataclass(frozen=True, eq=False)
class Crossovers:
    """Where an eigenvalue of L has modulus 1. The whole samples of the delay are left out."""

    omega: Array
    lags: Array  # the phase that is left to lose, in radians
    falls: Array  # 1 if the modulus falls there, and −1 if it rises

    @classmethod
    def of(cls, loop: BrokenLoop) -> "Crossovers":
        whole = loop.period * loop.whole_samples
        found = [
            (omega, (np.angle(value) + omega * whole) % (2 * pi), 1 if falls else -1)
            for omega, falls, value in crossovers(loop)
        ]
        return cls(*np.reshape(found, (-1, 3)).T)


class Fraction:
    """The sampled loops whose delays differ from that of `loop` by whole samples."""

    def __init__(self, loop: BrokenLoop) -> None:
        self.loop, self.crossovers = loop, Crossovers.of(loop)
        self._angles = self.crossovers.omega * loop.period
        self._at_first = np.sum(np.abs(np.linalg.eigvals(loop.prompt.closed().A)) >= 1)
        at_nyquist = np.linalg.eigvals(loop.transfer(np.array([loop.nyquist]))[0])
        self._for_each = np.sum(np.abs(at_nyquist) > 1)

    def is_unstable(self, samples: Array) -> NDArray[np.bool_]:
        passed = np.floor(self._turns(samples)) + 1
        return self._at_first + self._for_each * samples + 2 * passed @ self.crossovers.falls > 0

    def first_unstable(self, after: float) -> float:
        """The least of their delays, beyond `after`, that is unstable."""
        first = np.floor(self._samples(after) + _SAME) + 1
        samples = np.unique([first, first + 1, *np.ceil(self._crossings(first)).flat])
        return self._delay(samples[self.is_unstable(samples)].min(initial=inf))

    def last_before(self, delay: float) -> float:
        return self._delay(np.ceil(self._samples(delay) - _SAME) - 1)

    def suspects(self, after: float) -> list[float]:
        """Delays within the next spells of instability, which may be far shorter than a sample."""
        crossings = np.sort(self._crossings(self._samples(after)).flat)
        starts, ends = crossings[:-1][:4], crossings[1:5]
        return [self._delay(it) for it in ((starts + ends) / 2)[ends - starts < 1]]

    def nearest(self) -> tuple[float, float]:
        """The samples between `loop` and the nearest crossing, below 0 if it is unstable; and
        that crossing's frequency."""
        samples = np.array([float(self.loop.whole_samples)])
        turns = self._turns(samples)[0]
        gaps = np.abs(turns - turns.round()) * 2 * pi / self._angles
        gap, omega = min([(1.0, self.loop.nyquist), *zip(gaps, self.crossovers.omega, strict=True)])
        return -gap if self.is_unstable(samples)[0] else gap, omega

    def _turns(self, samples: Array) -> Array:
        return (np.outer(samples, self._angles) - self.crossovers.lags) / (2 * pi)

    def _crossings(self, after: float) -> Array:
        """In samples, as if these need not be whole."""
        turns = np.ceil(self._turns(np.array([after]))) + _TURNS[:, None]
        return (self.crossovers.lags + 2 * pi * turns) / self._angles

    def _samples(self, delay: float) -> float:
        return delay / self.loop.period - self.loop.fraction

    def _delay(self, samples: float) -> float:
        return float((samples + self.loop.fraction) * self.loop.period)


def delay_margin(loop: BrokenLoop) -> tuple[float, float]:
    """The delay to spare, and the frequency at which the loop then swings."""
    if loop.period:
        return _sampled_margin(loop)
    if np.abs(np.linalg.eigvals(loop.prompt.D)).max() >= 1:
        return 0.0, inf
    found = Crossovers.of(loop)
    margins = zip((found.lags / found.omega).tolist(), found.omega.tolist(), strict=True)
    return min(margins, default=(inf, nan))


def _sampled_margin(loop: BrokenLoop) -> tuple[float, float]:
    from scipy.optimize import brentq

    # A mode that turns far within a sample makes L depend strongly on the fraction.
    turn = np.abs(np.linalg.eigvals(loop.plant.A).imag).max() * loop.period
    count = min(_FRACTIONS[0] + ceil(8 * turn), _FRACTIONS[1])
    tried = [Fraction(loop.delayed(it)) for it in np.linspace(0, _ALMOST, count) * loop.period]
    unstable = min(it.first_unstable(loop.delay) for it in tried)
    for suspect in sorted(delay for it in tried for delay in it.suspects(loop.delay)):
        if suspect < unstable:
            unstable = min(unstable, Fraction(loop.delayed(suspect)).first_unstable(loop.delay))
    if unstable == inf:
        return inf, nan

    def gap(delay: float) -> float:
        return Fraction(loop.delayed(delay)).nearest()[0]

    stable = max(loop.delay, *(it.last_before(unstable) for it in tried))
    if gap(stable) * gap(unstable) < 0:
        edge = brentq(gap, stable, unstable, xtol=1e-10 * loop.period, rtol=1e-12)
    else:  # rounding has put one of them on the edge
        edge = min(stable, unstable, key=lambda it: abs(gap(it)))
    return edge - loop.delay, float(Fraction(loop.delayed(edge)).nearest()[1])
