"""The largest Lyapunov exponent λ: how fast two copies that start almost together separate.

Above 0, the motion is chaotic. The method is Benettin's: before the gap stops being small, its
growth is noted and the twin is pulled back along it. λ is the mean rate of its logarithm.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from simlab.core.engine.cancelling import progress
from simlab.core.engine.external import check_built_in
from simlab.core.engine.motion import Motion
from simlab.core.mechanics.description import Effect
from simlab.core.mechanics.dynamics import Dynamics
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import joined, tr
from simlab.core.values.numbers import format_number, format_quantity
from simlab.core.values.parameters import Number
from simlab.core.values.reports import Axis, Chart, Report, Series, Table, heading
from simlab.studies.study import Measure, Study

_GAP = 1e-8  # of the size of the state
_LOOSEST = 1e-11  # tolerance: the gap must stand well clear of the integrator's error
_MOST_GROWTH = 4.0  # e-folds between two renormalisations, up or down
_MERGED = 1e-6  # of the gap: what is left is rounding
_INSTANT = 1e-3  # s: what a contact does to the gap is no less in a shorter interval
_MOST_JUMP = 10.0  # e-folds at a contact; with more, one of the two has yet to reach it
_POINTS = 500
_REPORTS = 10
_CLEAR = 5.0  # e-folds in the second half of a run; a gap that grows linearly gains ln 2


def _tightened(dynamics: Dynamics) -> Dynamics:
    return replace(dynamics, tolerance=min(dynamics.tolerance, _LOOSEST))


class _Pair:
    """A state and its twin. `growth` is the logarithm of all the stretching so far."""

    def __init__(self, system: System) -> None:
        self._system, self._state = system.without(), system.start()
        check_built_in(self._system)  # one function cannot serve two motions at once
        self._motions = [Motion.alone(self._system, adapt=_tightened) for _ in range(2)]
        # Every direction takes part, so that none in which the gap would grow is left out.
        self._direction = np.full(size := system.layout.phase_size, size**-0.5)
        self._remembered = np.zeros(len(self._system.memory))  # the gap in a controller's memory
        self._t, self._interval, self.growth = 0.0, 0.1, 0.0
        self.merged_at: float | None = None  # by when contacts had made the two motions one

    def advance(self, until: float) -> None:
        while self._t < until and self.merged_at is None:
            self._stretch(min(self._t + self._interval, until))

    def _stretch(self, end: float) -> None:
        """Run to `end` and renormalise; or, if the gap changes too much, shorten the interval."""
        system, phase, twin = self._system, self._system.layout.phase, self._state.copy()
        gap = _GAP * max(1.0, float(np.abs(twin[phase]).max()))
        twin[phase] += gap * self._direction
        twin[system.memory] += gap * self._remembered
        if (moved := system.allowed(self._t, twin)) is not twin:
            # Only what constraints and contacts leave of the gap can grow.
            left = float(np.linalg.norm(system.separation(self._state, moved)))
            twin, gap = moved, max(left, _MERGED * gap)
        for motion, start in zip(self._motions, (self._state, twin), strict=True):
            motion.restart(system, self._t, start)
        state, twin = (it.states(np.array([end]))[0] for it in self._motions)
        separation = system.separation(state, twin)
        distance = math.sqrt(separation @ separation)
        growth = math.log(distance / gap) if distance > 0 else -math.inf
        switches = system.has(Effect.CONTACT)
        if switches and distance < _MERGED * gap:
            self.merged_at, self.growth = end, -math.inf
            return
        jumps = switches and end - self._t < _INSTANT and growth < _MOST_JUMP
        if abs(growth) > _MOST_GROWTH and not jumps:
            self._interval = (end - self._t) / 4
            if self._t + self._interval == self._t:
                raise SimlabError(
                    tr(
                        "stopped at t = {t:.3f} s: {cause}",
                        t=end,
                        cause=system.diagnose(end, state),
                    )
                )
            return
        if abs(growth) < _MOST_GROWTH / 4:
            self._interval = max(self._interval, 2 * (end - self._t))
        # Angles are kept small, or after many turns the gap would drown in their rounding.
        state[phase] = system.separation(0 * state, state)
        self._t, self._state, self._direction = end, state, separation / distance
        self._remembered = (twin - state)[system.memory] / distance
        self.growth += growth


class Lyapunov(Study[System]):
    name = "lyapunov"
    title = tr("Lyapunov exponent")
    help = tr("How fast neighbouring motions part: above 0 is chaos")

    duration = Number(
        500, "s", (0.1, 1e6), span=(10, 1e4), log=True, help=tr("How long the motion is followed")
    )

    @staticmethod
    def applies_to(system: System) -> bool:
        return not system.prescribed

    def run(self, system: System) -> Iterator[Report]:
        pair, times = _Pair(system), self.times
        growth = np.zeros(_POINTS)
        for index, t in enumerate(times):
            pair.advance(t)
            if pair.merged_at is not None:
                yield self._merged(times[:index], growth[:index], pair.merged_at)
                return
            growth[index], done = pair.growth, index + 1
            if done % (_POINTS // _REPORTS):
                progress(done / _POINTS)
            else:
                yield self._report(times[:done], growth[:done].copy())

    @property
    def times(self) -> Array:
        return np.linspace(0, self.duration, _POINTS + 1)[1:]

    def _merged(self, t: Array, growth: Array, moment: float) -> Report:
        series = Series(tr("Measured"), np.r_[0, t], np.r_[0, growth], "red")
        axes = Axis(tr("Time"), "s", (0, moment)), Axis(tr("ln(gap / first gap)"))
        note = tr(
            "λ = −∞. By {time}, contacts or friction have made neighbouring motions one.",
            time=format_quantity(moment, "s", 3),
        )
        chart = Chart(tr("Growth of a small gap"), *axes, (series,))
        return Report(self.title, (chart,), _table(-math.inf, 0.0, moment), (note,))

    def _report(self, t: Array, growth: Array) -> Report:
        exponent, time = float(growth[-1] / t[-1]), Axis(tr("Time"), "s", (0, self.duration))
        tenths = np.diff(growth[len(t) // 10 - 1 :: len(t) // 10], prepend=0) / (t[-1] / 10)
        error = float(tenths.std(ddof=1)) / math.sqrt(10)
        result = f"λ = {format_number(exponent, 3)} ± {format_quantity(error, '/s', 2)}."
        ends = np.array([0, t[-1]])
        convergence = (
            Series("", np.array([0, self.duration]), np.zeros(2), "grey", "faint"),
            Series(tr("Estimate so far"), t, growth / t, "red"),
            Series(tr("Last estimate"), ends, np.full(2, exponent), "ink", "dashed"),
        )
        stretching = (
            Series(tr("Measured"), t, growth, "red"),
            Series("λ·t", ends, exponent * ends, "ink", "dashed"),
        )
        return Report(
            self.title,
            (
                Chart(tr("Convergence"), time, Axis(tr("Exponent λ"), "1/s"), convergence),
                Chart(
                    tr("Growth of a small gap"), time, Axis(tr("ln(gap / first gap)")), stretching
                ),
            ),
            _table(exponent, error, float(t[-1])),
            (joined([result, _verdict(exponent, growth[-1] - growth[len(t) // 2 - 1])]),),
            progress=len(t) / _POINTS,
        )


def _table(exponent: float, error: float, duration: float) -> Table:
    header = (
        heading(tr("exponent"), "1/s"),
        heading(tr("standard error"), "1/s"),
        heading(tr("duration"), "s"),
    )
    return Table(header, ((exponent, error, duration),))


def _verdict(exponent: float, late_growth: float) -> str:
    if abs(late_growth) < _CLEAR or late_growth * exponent <= 0:
        return tr("No exponential growth is seen in this time: the motion looks regular.")
    doubling = format_quantity(math.log(2) / abs(exponent), "s", 3)
    if exponent > 0:
        return tr("The motion is chaotic: a small error doubles every {time}.", time=doubling)
    return tr(
        "Neighbouring motions come together: a small error halves every {time}.",
        time=doubling,
    )


def _exponent(system: System) -> float:
    pair, study = _Pair(system), Lyapunov()
    for t in study.times:  # the study's own stops, so that the two agree to the last bit
        pair.advance(t)
    return pair.growth / study.duration


LYAPUNOV = Measure("1/s", tr("Largest Lyapunov exponent, over 500 s"), _exponent, reveals=())
