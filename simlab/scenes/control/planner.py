"""A goal, the search for a plan that reaches it, and the playing of that plan."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from simlab.controllers.loop import Controlled
from simlab.controllers.planning.following import RESERVE, following
from simlab.controllers.planning.plan import Plan
from simlab.controllers.planning.search import plans
from simlab.controllers.planning.swing_up import swing_ups
from simlab.core.engine.commands import Set, time_of
from simlab.core.engine.simulation import Simulation
from simlab.core.mechanics.description import Variable
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr
from simlab.core.values.parameters import Values
from simlab.scenes.control.loop import LoopScene
from simlab.ui.jobs import Job

_HASTE = 2.0  # s: a search that plays by itself then settles for the best so far
_REST = 0.7  # s for which the preview stays at the goal before it starts again


@dataclass(frozen=True)
class Start:
    """The moment that a plan sets off from. It suits no other."""

    simulation: Simulation
    system: Controlled
    tick: int
    phase: Array

    def has_passed_in(self, simulation: Simulation) -> bool:
        """Whether this run came by it, and has not been changed there since."""
        if simulation is not self.simulation:
            return False
        if not simulation.history.first <= self.tick <= simulation.tick:
            return False
        system, state = simulation.history.at(self.tick)
        return system is self.system and np.array_equal(state[self.system.layout.phase], self.phase)


@dataclass(frozen=True)
class Found:
    plan: Plan
    start: Start
    changes: Values  # of the parameters, to follow it

    @cached_property
    def signals(self) -> dict[str, Array]:
        """Each edge between two cells comes twice, so that the inputs are drawn as steps."""
        system, plan = self.start.system, self.plan
        times = time_of(self.start.tick) + plan.times
        rows = np.column_stack([times, plan.phases]).repeat(2, axis=0)[1:-1]
        names = ["t", *(it.name for it in system.variables)]
        names += [it.name for it in system.input_variables]
        return dict(zip(names, np.hstack([rows, plan.inputs.repeat(2, axis=0)]).T, strict=True))


class Search:
    """In the background. `best` improves as it goes."""

    def __init__(self, start: Start, find: Callable[[], Iterable[Plan]], plays: bool) -> None:
        self.start, self.plays, self.begun = start, plays, time.monotonic()
        self.best: Found | None = None
        self.job = Job(partial(self._run, find), wakes=True)

    def _run(self, find: Callable[[], Iterable[Plan]]) -> None:
        for plan in find():
            self.best = Found(plan, self.start, following(self.start.system, plan))


class Planner:
    """The run is paused while it searches, so that the plan starts where the system is."""

    def __init__(self, scene: LoopScene[Any]) -> None:
        self._scene = scene
        self.is_open = False  # the card and the copy at the goal are on view
        self.minimize, self.duration, self.reserve = "time", 3.0, RESERVE
        self.search: Search | None = None
        self.found: Found | None = None  # and not yet played
        self.failure = ""
        self._played: Found | None = None
        self._before: Controlled | None = None  # the system that a plan took over from
        self._unsaid = ""  # kept for the plan's end, since a message would cover the motion
        self._chosen: dict[str, float] = {}
        self._clock = self._shown_since = 0.0

    # The goal.

    @property
    def variables(self) -> tuple[Variable, ...]:
        """Those that a goal names. Their rates end at 0."""
        return self._scene.actual.principal_variables

    @property
    def goal(self) -> dict[str, float]:
        """What has not been chosen is as at the equilibrium, or else at the start."""
        system = self._scene.actual
        home = system.equilibrium.phase if system.has_equilibrium else system.start_phase
        usual = {it.name: float(value) for it, value in zip(system.variables, home, strict=True)}
        return {it.name: self._chosen.get(it.name, usual[it.name]) for it in self.variables}

    @property
    def goal_phase(self) -> Array:
        goal = self.goal
        return np.array([goal.get(it.name, 0.0) for it in self._scene.actual.variables])

    def aim(self, values: dict[str, float]) -> None:
        self.drop()
        self._chosen |= values

    # The search.

    def open(self) -> None:
        self._check_allowed()
        self.is_open, self._scene.player.playing = True, False

    def close(self) -> None:
        self.drop()
        self.is_open = False

    def _check_allowed(self) -> None:
        setup, own = self._scene.player.setup, self._scene.actual.own
        if setup.hidden:
            raise SimlabError(
                tr("plans are off while the setup hides parameters, which they would give away.")
            )
        setup.check_free({own("controller"): None, own("plan"): None})

    def find(self, home: bool = False) -> None:
        """From where the system is now. One for `home`, the equilibrium, plays once it is found."""
        self._check_allowed()
        self.drop()
        player, system = self._scene.player, self._scene.actual
        player.playing = False
        simulation = player.simulation
        phase = simulation.state[system.layout.phase].copy()
        duration = self.duration if self.minimize == "effort" else None
        find = partial(plans, system, phase, self.goal, self.minimize, duration, self.reserve)
        if home:
            self._chosen, self.minimize, self.reserve = {}, "time", RESERVE
            find = partial(swing_ups, system, phase)
        self.is_open |= not home
        find = partial(find, start_time=simulation.t)
        self.search = Search(Start(simulation, system, simulation.tick, phase), find, home)

    def cancel(self) -> None:
        """The best so far stays on the card."""
        self._stop()
        self.is_open = True

    def _stop(self) -> None:
        if self.search:
            self.search.job.cancel()
        self.search = None

    def drop(self) -> None:
        self._stop()
        self.found, self.failure = None, ""

    def play(self) -> None:
        if found := self.found:
            player = self._scene.player
            self.drop()
            player.seek(found.start.tick)
            player.set(found.changes)
            if not found.start.system.trajectory:
                self._before = found.start.system
            start = replace(found.start, simulation=player.simulation, system=self._scene.actual)
            self._played, player.playing = replace(found, start=start), True
            self._unsaid = "" if self.is_open else found.plan.summary

    def update(self) -> None:
        self._clock, player = time.monotonic(), self._scene.player
        self._conclude()
        if not (pending := self.search or self.found):
            return
        start, simulation = pending.start, player.simulation
        if not start.has_passed_in(simulation) or simulation.system is not start.system:
            self.drop()
        elif player.playing and self.found:  # Space, or the timeline's button
            self.play()
        elif player.playing or simulation.tick != start.tick:
            self.drop()
        elif self.search:
            self._collect(self.search)

    def _conclude(self) -> None:
        """Once the plan is over. Handing back is part of playing it, and so no step of undo."""
        scene, system, simulation = self._scene, self._scene.actual, self._scene.player.simulation
        is_played = scene.player.live and self.played and system.trajectory
        if not is_played or system.is_following(simulation.state):
            return
        if summary := self._unsaid:
            self._unsaid = ""
            scene.say(summary)
        if self._before:
            changes = scene.after_plan(self._before, system.trajectory.phases[-1])
            if changes and changes.keys().isdisjoint(scene.player.setup.fixed):
                simulation.apply(Set(changes))

    def _collect(self, search: Search) -> None:
        has_ended = search.job.wait()
        if search.best and not self.found:
            self._shown_since = self._clock
        self.found = search.best
        if has_ended:
            self.search = None
            try:
                search.job.outcome()
            except SimlabError as error:
                if not self.is_open:
                    self._scene.player.playing = True
                    raise
                self.failure = error.message
        if search.plays and (has_ended or self._clock - search.begun > _HASTE):
            self.play()

    # What there is to show.

    @property
    def is_active(self) -> bool:
        return self.is_open or self.search is not None

    @property
    def played(self) -> Found | None:
        """The last one, if it is part of the run on view."""
        found = self._played
        return found if found and found.start.has_passed_in(self._scene.player.simulation) else None

    @property
    def preview_time(self) -> float:
        """How far the preview is into the plan that waits, which it repeats."""
        if not self.found:
            return 0.0
        return (self._clock - self._shown_since) % (self.found.plan.time + _REST)
