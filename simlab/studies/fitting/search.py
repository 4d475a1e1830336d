"""From any guess to the best fit.

Over a third of a swing, the misfit has one valley. So the search begins with a few such stretches,
which set off from states read from the data, and lengthens them until one spans the record. Where
chaos or a poor model forbids that, the longest stretches that worked are laid end to end.
"""

import math
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from simlab.core.engine.cancelling import progress
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError, located
from simlab.core.values.measurement import Measurement
from simlab.core.values.messages import tr
from simlab.studies.fitting.record import Record
from simlab.studies.fitting.result import Fit, finished, preview
from simlab.studies.fitting.shooting import EXACT, Hold, Point, Shooting, Trial
from simlab.studies.fitting.unknowns import Unknowns

_ROWS = 3000  # the search thins the data to about so many; the last step uses all
_ROUGHLY = 0.03
_FOLLOWS = 0.25  # the largest misfit of a model that still keeps in step with the data
_FIRST_SPANS = (1 / 3, 2 / 3, 4 / 3, 1 / 6)  # in periods: the others are for a search that is lost
_CLOSE = 0.05  # a misfit that no wrong valley has
_GUESSES = 20
_GOLDEN = (math.sqrt(5) - 1) / 2  # its multiples fall in step with no period


class Stage(NamedTuple):
    starts: list[int]
    spans: tuple[float, ...]  # that the stretches have had
    shooting: Shooting
    trial: Trial

    @property
    def span(self) -> float:
        return self.spans[-1]

    @property
    def misfit(self) -> float:
        return self.shooting.misfit(self.trial)

    @property
    def has_pattern(self) -> bool:
        """Whether it misses the data by more than their noise."""
        if self.misfit < 100 * EXACT:
            return False
        residuals = self.trial.residuals / self.shooting.noise(self.trial)
        lags = range(1, min(6, len(residuals)))
        echo = max(abs((residuals[it:] * residuals[:-it]).mean()) for it in lags)
        return bool(echo > max(0.3, 4 / math.sqrt(len(residuals))))


def fits(system: System, measurement: Measurement, free: Sequence[str]) -> Iterator[Fit]:
    """Ever better fits. The last has a `progress` of 1, and only it has uncertainties."""
    search = Search(system, measurement, free)
    for stage, done in search.stages():
        if done == 1:
            yield finished(stage.shooting, stage.trial)
        elif shown := preview(stage.shooting, stage.trial, done):
            yield shown


def best_fit(system: System, measurement: Measurement, free: Sequence[str]) -> Fit:
    """The last of `fits`, without the cost of the others."""
    stage, _ = deque(Search(system, measurement, free).stages(), maxlen=1)[0]
    return finished(stage.shooting, stage.trial)


class Search:
    def __init__(self, system: System, measurement: Measurement, free: Sequence[str]) -> None:
        self.unknowns, self.record = Unknowns(system, free), Record(system, measurement)
        record, size = self.record, system.layout.phase_size
        self._fewest = math.ceil(size / len(record.names)) + 4  # rows in a stretch
        self._count = 6 + len(self.unknowns.entries)  # of stretches, while they grow
        needed = 2 * (size + len(self.unknowns.entries) + len(record.angles))
        if len(record.t) < (needed := max(needed, self._fewest)):
            cause = tr(
                "this fit needs at least {needed} rows, and has {rows}. Measure for longer, or "
                "free fewer parameters.",
                needed=needed,
                rows=len(record.t),
            )
            raise located(cause, measurement.origin, None)

    def stages(self) -> Iterator[tuple[Stage, float]]:
        """Each with the part of the work that is done."""
        done = 0.0
        for stage, part in self._stages():
            progress(done := max(done, part))
            yield stage, done

    def _stages(self) -> Iterator[tuple[Stage, float]]:
        tried = []
        for first in self._beginnings():
            stage = yield from self._grown(first)
            if self._is_convincing(stage):
                break
            tried.append(stage)
        else:
            # Short stretches fit anything, if nothing tells what a coordinate does.
            longest = min(tried, key=lambda it: it.misfit / it.span**2)
            stage = longest if self.record.unseen else tried[0]
        if stage.span < self.record.duration:
            stage = self._end_to_end(stage)
        yield stage, 0.8
        shooting = self._shooting(stage.starts, math.inf, thinned=False)
        enough = 0.05 / shooting.there.sum()  # that is, a small part of a standard deviation
        trial = shooting.solve(shooting.trial(stage.trial.point), enough, most=60)
        yield stage._replace(shooting=shooting, trial=trial), 1.0

    def _beginnings(self) -> Iterator[Stage]:
        """The first nearly always does. A coordinate that is not measured has to be guessed."""
        record, unknowns = self.record, self.unknowns
        least = self._fewest * float(np.median(np.diff(record.t)))
        for span in dict.fromkeys(max(record.period * it, least) for it in _FIRST_SPANS):
            yield self._first(span, unknowns.guess)
        # In much noise, the scan may prefer a model that hardly moves.
        for shift in (2.5, -2.5, 5, -5) if unknowns.log.any() else ():
            moved = np.clip(unknowns.guess + shift * unknowns.log, unknowns.low, unknowns.high)
            with suppress(SimlabError):
                yield self._first(max(record.period / 2, least), moved, scans=False)
        random = np.random.default_rng(0)
        for _ in range(_GUESSES if record.unseen else 0):
            moved = unknowns.guess + unknowns.log * random.normal(-0.5, 1, len(unknowns.guess))
            span = max(record.period * random.uniform(0.5, 1.5), least)
            with suppress(SimlabError):
                yield self._first(span, np.clip(moved, unknowns.low, unknowns.high))

    def _is_convincing(self, stage: Stage) -> bool:
        is_whole, has_grown = stage.span >= self.record.duration, len(stage.spans) > 1
        if stage.misfit < _CLOSE and not self.record.unseen:
            return True
        if not stage.has_pattern:
            return is_whole or has_grown
        return stage.misfit < _FOLLOWS and (is_whole or has_grown) and not self.record.unseen

    def _grown(self, stage: Stage) -> Generator[tuple[Stage, float], None, Stage]:
        record, shortest = self.record, stage.span
        growth = 2 if len(record.system.coordinates) > 1 else 8 if stage.misfit < _CLOSE else 4
        while stage.span < record.duration:
            grown = math.log(stage.span / shortest) / math.log(record.duration / shortest)
            yield stage, 0.1 + 0.6 * grown
            if longer := self._longer(stage, growth):
                stage = longer
            elif growth > 2:
                growth //= 2
            else:
                break
        return stage

    def _shooting(self, starts: list[int], span: float, thinned: bool = True) -> Shooting:
        t, stretches = self.record.t, []
        most = max(_ROWS // len(starts), 50)
        for first, limit in zip(starts, [*starts[1:], len(t)], strict=True):
            end = min(
                max(int(t.searchsorted(t[first] + span, "right")), first + self._fewest), limit
            )
            if thinned and end - first > 2 * most:
                places = np.arange(most) + np.arange(most) * _GOLDEN % 1
                stretches.append(first + (places * (end - first) / most).astype(int))
            else:
                stretches.append(np.arange(first, end))
        return Shooting(self.record, self.unknowns, stretches)

    def _apart(self, rows: Sequence[int], span: float) -> list[int]:
        """Those of the rows at which stretches of this span can start, the first among them."""
        t, kept = self.record.t, [0]
        for row in rows:
            has_room = row - kept[-1] >= self._fewest <= len(t) - row
            if has_room and t[row] - t[kept[-1]] >= 0.7 * span <= t[-1] - t[row]:
                kept.append(row)
        return kept

    def _nodes(self, starts: list[int], offsets: Array) -> Array:
        record, usual = self.record, self.record.system.start_phase
        if record.unseen and record.system.has_equilibrium:
            with suppress(SimlabError):
                usual = record.system.equilibrium.phase
        return np.array([record.phase_at(record.t[it], offsets, usual) for it in starts])

    def _first(self, span: float, guess: Array, scans: bool = True) -> Stage:
        record, count = self.record, self._count
        # They lie closer at the beginning, where a swing that dies away has most to tell.
        places = ((np.arange(count) + np.arange(count) * _GOLDEN % 1 / 2) / count) ** 2
        starts = self._apart((places * len(record.t)).astype(int).tolist(), span)
        shooting, found = self._shooting(starts, span), []
        middles = record.middles()
        # A sensor's zero may be anywhere.
        for offsets in [0 * middles, middles][: 1 + bool((np.abs(middles) > 0.3).any())]:
            point = Point(guess, offsets, self._nodes(starts, offsets))
            trial = self._scanned(shooting, point) if scans else shooting.trial(point)
            # The offsets wait, or one of them would pass for a steady force.
            trial = shooting.solve(trial, _ROUGHLY, holds=Hold.OFFSETS)
            trial = shooting.solve(trial, _ROUGHLY)
            found.append(Stage(starts, (span,), shooting, trial))
        return found[-1] if found[-1].misfit < 0.8 * found[0].misfit else found[0]

    def _scanned(self, shooting: Shooting, point: Point) -> Trial:
        """The guess, with each parameter moved by large factors while that helps much."""
        best = shooting.attempt(point)
        # The more swings a stretch has, the narrower is the valley.
        ratio, count = (5, 4) if shooting.span < self.record.period / 2 else (1.4, 20)
        for name in self.unknowns.by_name(point.parameters):
            for factor in (ratio, 1 / ratio):
                moved = point.parameters
                for _ in range(count if shooting.misfit(best) > 0.1 else 1):
                    moved = self.unknowns.scaled(moved, name, factor)
                    other = shooting.attempt(point._replace(parameters=moved))
                    if other and shooting.misfit(other) < 0.8 * shooting.misfit(best):
                        best, point = other, other.point
        return best or shooting.trial(point)  # which says why it cannot run

    def _longer(self, stage: Stage, growth: float) -> Stage | None:
        span = stage.span * growth
        span = self.record.duration if 1.4 * span > self.record.duration else span
        starts = self._apart(stage.starts, span) if span < self.record.duration else [0]
        nodes = stage.trial.point.nodes[[stage.starts.index(it) for it in starts]]
        shooting = self._shooting(starts, span)
        if not (trial := shooting.attempt(stage.trial.point._replace(nodes=nodes))):
            return None
        jacobian = shooting.jacobian(trial)
        if span > 2 * self.record.period and shooting.is_chaotic(trial, jacobian):
            return None
        longer = Stage(
            starts, (*stage.spans, span), shooting, shooting.solve(trial, _ROUGHLY, jacobian)
        )
        # With several coordinates, one stretch that has lost its way hides among the others.
        bearable = _FOLLOWS if len(self.record.system.coordinates) == 1 else 0
        allowed = max(bearable, (1.5 if stage.misfit > _FOLLOWS / 2 else 2) * stage.misfit, 1e-5)
        return longer if longer.misfit < allowed else None

    def _end_to_end(self, stage: Stage) -> Stage:
        """Stretches that cover the record. They too grow from the shortest."""
        t, point = self.record.t, stage.trial.point
        edges = np.linspace(t[0], t[-1], math.ceil(self.record.duration / stage.span) + 1)
        starts = self._apart(t.searchsorted(edges[1:-1]).tolist(), edges[1] - edges[0])
        if self.record.unseen:
            return self._in_turn(stage, starts)
        point = point._replace(nodes=self._nodes(starts, point.offsets))
        for span in stage.spans:
            shooting = self._shooting(starts, span)
            trial = shooting.solve(shooting.trial(point), _ROUGHLY)
            point = trial.point
        return Stage(starts, stage.spans, shooting, trial)

    def _in_turn(self, stage: Stage, starts: list[int]) -> Stage:
        """What is not measured at the start of a stretch is known only from the one before."""
        record, point = self.record, stage.trial.point
        nodes = [point.nodes[0]]
        for first, last in pairwise(starts):
            # It runs on a little into the next, where the data correct it.
            end = min(last + (last - first) // 3 + 1, len(record.t))
            one = Shooting(record, self.unknowns, [np.arange(first, end)])
            trial = one.trial(point._replace(nodes=nodes[-1][np.newaxis]))
            trial = one.solve(trial, _ROUGHLY, holds=Hold.SHARED)
            nodes[-1:] = trial.point.nodes[0], trial.states[last - first, trial.system.layout.phase]
        shooting = self._shooting(starts, math.inf)
        trial = shooting.trial(point._replace(nodes=np.array(nodes)))
        return Stage(starts, stage.spans, shooting, trial)
