"""The period of a pendulum: measured, read from a record, and by the elliptic integral."""

import bisect
import math

import numpy as np

from simlab.core.engine.commands import TICKS_PER_SECOND, time_of
from simlab.core.engine.simulation import Simulation
from simlab.core.mechanics.oscillations import small_oscillations
from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr
from simlab.core.values.reports import Series
from simlab.models.pendulum.system import Chain
from simlab.studies.period import Period
from simlab.studies.turning import Turn, first_period

_FAINTEST = 1e-7  # rad: recorded swings smaller than this are the integrator's noise
_WATCHED = 8  # small-swing periods, which hold a whole swing even from 179°
_QUICKEST = 10 / TICKS_PER_SECOND  # s: a shorter period is lost between the ticks


def period(chain: Chain) -> float:
    return first_period(chain, small_oscillations(chain), chain.start()) if chain.g else math.nan


def recorded_turns(
    t: Array, theta: Array, omega: Array, count: int, dry: bool = False
) -> list[Turn]:
    """The last `count` turning points in a record, placed between its samples.

    Under `dry` friction the acceleration jumps at each, so only the way there tells when it came.
    """
    before, after = omega[:-1], omega[1:]
    moving = np.flatnonzero(omega)
    # The sample before each motion in a new direction: to stick and go on is not to turn.
    lasts = moving[np.diff(np.sign(omega[moving]), prepend=0) != 0] - 1
    turns = []
    for i in lasts[lasts >= 0][-count:]:
        fall = before[i] - after[i]
        if dry and i and abs(before[i - 1] - before[i]) > abs(before[i]):
            fall = before[i - 1] - before[i]
        delay = (t[i + 1] - t[i]) * before[i] / fall
        angle = float(theta[i] + before[i] * delay / 2)
        turns.append(Turn(float(t[i] + delay), angle, abs(math.remainder(angle, math.tau))))
    return turns if all(turn.amplitude > _FAINTEST for turn in turns) else []


def last_swing(simulation: Simulation) -> list[Turn]:
    """The three turning points of the last whole swing that nothing disturbed, or none."""
    system, now = simulation.system, simulation.t
    assert isinstance(system, Chain)
    usual = small_oscillations(system).period
    if not usual > _QUICKEST or system.hand(simulation.state)[0]:
        return []
    commands = simulation.experiment().commands
    done = bisect.bisect_right(commands, simulation.tick, key=lambda it: it.tick)
    undisturbed = now - time_of(commands[done - 1].tick) if done else now
    seconds = min(_WATCHED * usual, undisturbed)
    theta, omega = (simulation.recent(it, seconds) for it in ("theta1", "omega1"))
    t = np.arange(len(theta)) / TICKS_PER_SECOND
    turns = recorded_turns(t, theta, omega, 3, dry=system.friction[0] > 0)
    laps = {round(turn.position / math.tau) for turn in turns}  # going over the top is no swing
    return turns if len(turns) == 3 and len(laps) == 1 else []


def elliptic_period(length: float, g: float, angle: float, rate: float = 0.0) -> float:
    """4√(l/g)·K(k) for one undamped link that passes `angle` at `rate`; NaN if it goes over."""
    from scipy.special import ellipkm1

    if g == 0 or not (margin := math.cos(angle / 2) ** 2 - rate**2 * length / (4 * g)) >= 1e-30:
        return math.nan
    return 4 * math.sqrt(length / g) * float(ellipkm1(margin))


def exact_period(chain: Chain) -> float:
    if chain.order > 1:
        return math.nan
    return elliptic_period(chain.length[0], chain.g, chain.theta0[0], chain.omega0[0])


class PendulumPeriod(Period[Chain]):
    """The shared study, with the pendulum's two formulas."""

    help = tr("The measured period beside 2π√(l/g) and the exact elliptic period")
    small_label = "2π√(l/g)"

    def exact(self, system: Chain) -> tuple[Series, Array]:
        curve = np.linspace(0, max(*self.amplitudes, math.radians(175)), 400)
        along, at_amplitudes = (
            np.array([elliptic_period(system.length[0], system.g, angle) for angle in angles])
            for angles in (curve, self.amplitudes)
        )
        return Series(tr("Exact, 4√(l/g)·K(sin ½θ₀)"), curve, along, "blue"), at_amplitudes

    def remark(self) -> str:
        return tr("2π√(l/g) is 1% short at 23°, and 15% short at 90°.")
