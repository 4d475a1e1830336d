"""How far the gain, the phase or the delay at a stable loop's input may change.

Gain and phase are read from T = L/(1 + L), which has no poles on the axis as L may. A factor k
puts a pole there where T = 1/(1 − k); and |L| = 1 where the real part of T is ½.
"""

from dataclasses import dataclass
from math import degrees, inf, isnan, nan

import numpy as np

from simlab.control.broken_loop import BrokenLoop, StateSpace
from simlab.control.crossings import roots, where_sum_is
from simlab.control.delay_margin import delay_margin
from simlab.control.modes import eigenvalues, lasting, modes
from simlab.control.result import Result
from simlab.control.singular import Complex
from simlab.core.values.arrays import Array
from simlab.core.values.messages import joined, tr

_MOST_FACTOR = 1e9  # a gain margin beyond this is rounding, at a pole or a zero of L
_MOST_STATES = 500  # of the closed loop, with the inputs that wait out the delay
_MOST_PRODUCT = 200  # of the states and the inputs, which sizes the search for the delay margin


@dataclass(frozen=True)
class Margins(Result):
    """A margin that nothing limits is infinite (`gain_down` is 0), and its frequency is NaN.

    A loop without margins has NaN throughout, and a `reason`. Frequencies are in rad/s.
    """

    gain_up: float = nan  # a factor above 1
    gain_up_frequency: float = nan
    gain_down: float = nan  # a factor below 1
    gain_down_frequency: float = nan
    phase: float = nan  # in degrees, of lag or of lead
    phase_frequency: float = nan
    delay: float = nan  # beyond the present one, on all inputs together
    delay_frequency: float = nan
    reason: str = ""

    @property
    def summary(self) -> str:
        if isnan(self.phase):
            return self.reason
        gain = tr(
            "The loop stays stable with its gain multiplied by {down:.4g} to {up:.4g}.",
            down=self.gain_down,
            up=self.gain_up,
        )
        if self.gain_up == inf:
            gain = tr(
                "The loop stays stable with its gain multiplied by anything above {down:.4g}.",
                down=self.gain_down,
            )
        phase = tr("Its phase margin is {phase:.4g}°.", phase=self.phase)
        if self.phase == inf:
            phase = tr("No shift of phase makes it unstable.")
        delay = tr("It bears {delay:.4g} s more delay.", delay=self.delay)
        if self.delay == inf:
            delay = tr("It bears any delay.")
        return joined([gain, phase, delay])


def loop_margins(loop: BrokenLoop) -> list[Margins]:
    """Those at each input, with the others closed."""
    if reason := _why_none(loop):
        return [Margins(reason=reason)] * loop.inputs
    delay = delay_margin(loop)
    return [Margins(*_gain_and_phase(loop, index), *delay) for index in range(loop.inputs)]


def _why_none(loop: BrokenLoop) -> str:
    states = len(loop.prompt.A)
    waiting = loop.whole_samples * loop.inputs
    if states * loop.inputs > _MOST_PRODUCT or states + waiting > _MOST_STATES:
        return tr(
            "The loop is too large to find its margins. Use fewer states, inputs or samples of "
            "delay."
        )
    A = loop.closed.A
    poles = np.linalg.eigvals(A) if loop.period else eigenvalues(modes(A))
    if lasting(poles, bool(loop.period)):
        return tr("The loop is not stable, so it has no margins. Change the controller.")
    return ""


def _gain_and_phase(
    loop: BrokenLoop, index: int
) -> tuple[float, float, float, float, float, float]:
    A, B, C, D = loop.closed
    system, discrete = (
        StateSpace(A, B[:, [index]], -C[[index]], -D[[index]][:, [index]]),
        loop.period > 0,
    )

    def T(omega: Array) -> Complex:
        return -loop.transfer(omega, joined=True)[:, index, index]

    def at(found: list[tuple[float, bool]]) -> list[tuple[complex, float]]:
        omega = np.array([it for it, _ in found])
        return list(zip(T(omega).tolist(), omega.tolist(), strict=True))

    real = at(roots(lambda it: T(it).imag, loop, where_sum_is(system, -1, 0, discrete)))
    unit = at(roots(lambda it: T(it).real - 0.5, loop, where_sum_is(system, 1, 1, discrete)))
    last = T(np.array([loop.nyquist])).item() if discrete else system.D.item()
    real += [(T(np.zeros(1)).item(), 0.0), (last, loop.nyquist)]

    factors = [(1 - 1 / value.real, omega) for value, omega in real if value.real]
    up = min((it for it in factors if 1 < it[0] < _MOST_FACTOR), default=(inf, nan))
    down = max((it for it in factors if 1 / _MOST_FACTOR < it[0] < 1), default=(0.0, nan))
    phases = [(abs(degrees(np.angle(value / (value - 1)))), omega) for value, omega in unit]
    return *up, *down, *min(phases, default=(inf, nan))
