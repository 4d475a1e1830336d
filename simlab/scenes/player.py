"""One experiment as it is played: its simulation, its playback, and the undo of its parameters."""

import math
from dataclasses import dataclass, replace

from simlab.controllers.function_file import ControllerFile
from simlab.core.engine.cancelling import checkpoint
from simlab.core.engine.commands import TICKS_PER_SECOND, Act, Experiment, Set, tick_at, time_of
from simlab.core.engine.simulation import Simulation
from simlab.core.mechanics.exercise import view
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.parameters import Values
from simlab.files.setups import Setup
from simlab.studies.notebook.book import Notebook

SPEEDS = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8, 16, 32)

_LONGEST_FRAME = 0.1  # s; after a stall the clock goes on from where it was
_SLICE = 0.02  # s of work between two chances to cancel
_KEPT_EDITS = 200
_KEPT_RUNS = 5  # that a restart gave up; older edits bring back only their parameters


@dataclass(frozen=True)
class _Edit:
    """The parameters to go back to, and whether getting there starts the run again."""

    system: System
    restarts: bool
    run: Simulation | None = None  # the one that the restart gave up
    notebook: Notebook | None = None  # the one to go back to, if that is all that changed


def _push(edits: list[_Edit], edit: _Edit) -> None:
    edits[:] = [*edits[-_KEPT_EDITS:], edit]
    for index in [i for i, it in enumerate(edits) if it.run][:-_KEPT_RUNS]:
        edits[index] = replace(edits[index], run=None)


class Player:
    def __init__(self, setup: Setup) -> None:
        self.speed: float = 1
        given = setup.controller
        self.controller = given if isinstance(given, ControllerFile) else None
        self.begin(setup)

    def begin(self, setup: Setup) -> None:
        """With nothing to undo, or to rewind to."""
        self.setup = replace(setup, controller=None)  # what is saved or exported only replays
        self._play(Simulation(setup.experiment))
        self.playing = True
        self.pace = 1.0  # the share of that speed which the physics keeps up with
        # A saved run pauses where it ended, so that its last numbers can be read.
        self.stop_tick: int | None = tick_at(setup.until) if setup.until else None
        self._owed = 0.0  # the part of a tick that the wall clock is ahead by
        self._undone: list[_Edit] = []
        self._done: list[_Edit] = []
        self._sliding = False

    def connect(self, controller: ControllerFile) -> None:
        """It sets the inputs while the system's controller is Python."""
        if self.controller and self.controller is not controller:
            self.controller.close()
        self.controller = controller
        self.simulation.connect(controller)

    def _play(self, simulation: Simulation) -> None:
        self.simulation = simulation
        simulation.connect(self.controller)

    # Time.

    def run(self, elapsed: float, budget: float = math.inf) -> None:
        """Let `elapsed` seconds of the wall clock pass, with at most `budget` seconds of work."""
        simulation = self.simulation
        if not self.playing:
            return
        self._owed += min(elapsed, _LONGEST_FRAME) * self.speed * TICKS_PER_SECOND
        ticks, self._owed = divmod(self._owed, 1)
        start = simulation.tick
        goal = min(start + int(ticks), self.stop_tick if self.stop_tick is not None else math.inf)
        simulation.seek(int(goal), budget)
        if goal > start:
            self.pace += 0.1 * ((simulation.tick - start) / (goal - start) - self.pace)
        if simulation.failure or simulation.tick == self.stop_tick:
            self.playing, self.stop_tick = False, None

    def seek(self, tick: int, budget: float = math.inf) -> None:
        """Pause at this tick."""
        self.playing, self.stop_tick = False, None
        self.simulation.seek(tick, budget)

    def reach(self, tick: int) -> None:
        """Run on to this tick, in the background: it can be cancelled, and a failure is raised."""
        while self.simulation.tick < tick:
            checkpoint()
            self.seek(tick, _SLICE)
            if self.simulation.failure and self.simulation.tick < tick:
                raise SimlabError(self.simulation.failure)

    def go_to(self, tick: int) -> None:
        """Pause at this tick: at once if it is recorded, or else on reaching it."""
        if tick < self.simulation.history.end:
            self.seek(tick)
        else:
            self.playing, self.stop_tick = True, tick

    @property
    def live(self) -> bool:
        """Whether new ticks are being made, so that a change now gives up nothing."""
        return self.playing and not self.simulation.has_future

    @property
    def shown_state(self) -> Array:
        """The state to draw. While playing it lies between two ticks, so the motion is even."""
        simulation = self.simulation
        system, state = simulation.system, simulation.state.copy()
        if self.playing and self.pace > 0.9 and simulation.tick > simulation.history.first:
            earlier_system, earlier = simulation.history.at(simulation.tick - 1)
            if earlier_system is system:
                for part in system.moving_parts():
                    state[part] += (1 - self._owed) * (earlier[part] - state[part])
        return state

    @property
    def system(self) -> System:
        """The present one, as a student sees it."""
        return view(self.simulation.system, self.setup.hidden)

    def column(self, signal: str, ticks: range) -> Array:
        """The recorded values of a signal, with NaN wherever it is withheld."""
        return self.simulation.history.column(signal, ticks.start, ticks.stop, self.setup.hidden)

    def recent(self, signal: str, seconds: float = 0) -> Array:
        """The same over the last `seconds`, up to the present."""
        tick = self.simulation.tick
        return self.column(signal, range(tick - tick_at(seconds), tick + 1))

    # Changes.

    def act(self, name: str, *numbers: float) -> None:
        self.simulation.apply(Act(name, tuple(map(float, numbers))))

    def set(self, values: Values, sliding: bool = False) -> None:
        """Change parameters. Calls with `sliding` are one step of undo, until `settle`."""
        self.setup.check_free(values)
        old = self.simulation.system
        new = old.replace(values)
        self.setup.check_kept(old, new)
        restarts = any(old.parameter(name).starts for name in values)
        if new.values == old.values and not restarts:
            return
        edit = self._way_back(restarts)
        self._become(new, restarts, [old.parameter(name).name for name in values])
        if not (sliding and self._sliding):
            self._remember(edit)
        self._sliding = sliding

    def note(self, notebook: Notebook) -> None:
        """Change the notebook, as one step of undo."""
        if notebook != self.setup.notebook:
            self._remember(self._exchange(notebook))

    def _exchange(self, notebook: Notebook) -> _Edit:
        back = _Edit(self.simulation.system, False, notebook=self.setup.notebook)
        self.setup = replace(self.setup, notebook=notebook)
        return back

    def settle(self) -> None:
        self._sliding = False

    def restart(self) -> None:
        """Undo brings back the run that it gives up, if there was any."""
        edit, has_run = self._way_back(True), self.simulation.history.end > 1
        self._become(edit.system, True, [])
        if has_run:
            self._remember(edit)

    def choose_preset(self, name: str | None, changes: Values | None = None) -> None:
        """Start again from a preset, or from the defaults, but for whatever is locked."""
        edit, system = self._way_back(True), self.setup.model.build(name)
        system = system.replace(changes) if changes else system
        self._become(self.setup.with_fixed_of(edit.system, system), True, [])
        self._remember(edit)

    def undo(self) -> bool:
        return self._take_back(self._done, self._undone)

    def redo(self) -> bool:
        return self._take_back(self._undone, self._done)

    def _take_back(self, source: list[_Edit], sink: list[_Edit]) -> bool:
        if not source:
            return False
        edit, now = source.pop(), self.simulation.system
        if edit.notebook is not None:
            _push(sink, self._exchange(edit.notebook))
            return True
        names = [name for name, value in edit.system.values.items() if value != now.values[name]]
        back = self._way_back(edit.restarts)
        if edit.run:
            self._play(edit.run)
        elif names or edit.restarts:
            self._become(edit.system, edit.restarts, names)
        _push(sink, back)
        self.stop_tick = None
        return True

    def _way_back(self, restarts: bool) -> _Edit:
        return _Edit(self.simulation.system, restarts, self.simulation if restarts else None)

    def _remember(self, edit: _Edit) -> None:
        _push(self._done, edit)
        self._undone.clear()

    def _become(self, system: System, restarts: bool, names: list[str]) -> None:
        simulation = self.simulation
        if restarts or (simulation.tick == 0 and not simulation.experiment().commands):
            self._play(Simulation(Experiment(system)))
            self._owed, self.pace = 0.0, 1.0
        else:
            simulation.apply(Set({name: system.values[name] for name in names}))

    # Saving.

    def whole_run(self) -> Setup:
        """The setup that replays everything so far."""
        end = time_of(self.simulation.history.end - 1)
        return replace(self.setup, experiment=self.simulation.experiment(), until=end or None)

    def from_the_start(self) -> Setup:
        """The setup of the present parameters alone."""
        return replace(self.setup, experiment=Experiment(self.simulation.system), until=None)

    def from_here(self) -> Setup:
        return replace(self.setup, experiment=self.simulation.present(), until=None)
