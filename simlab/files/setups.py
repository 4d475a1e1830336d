"""A setup: an experiment, and what a student may change or see of it."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import accumulate
from pathlib import Path
from typing import Any

from simlab.core.engine.commands import (
    Command,
    Demand,
    Experiment,
    Set,
    time_of,
)
from simlab.core.engine.external import PYTHON, External, asking, check_built_in
from simlab.core.mechanics.exercise import view
from simlab.core.mechanics.system import System
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr
from simlab.core.values.notices import warn
from simlab.core.values.parameters import Values
from simlab.files.exercises import Exercise
from simlab.models.model import Model
from simlab.studies.notebook.book import Notebook
from simlab.studies.study import Measure


@dataclass(frozen=True)
class Setup:
    model: Model
    experiment: Experiment
    locked: tuple[str, ...] = ()
    hidden: tuple[str, ...] = ()
    exercise: Exercise = field(default_factory=Exercise, kw_only=True)
    until: float | None = None  # where the saved run ended
    model_file: Path | None = None  # the file to watch, if the model came from one
    every: float | None = None  # s between the samples of the saved run, if not a tick
    notebook: Notebook = field(default_factory=Notebook)
    controller: External | None = None  # a user's code, which no file of a setup ever names

    @classmethod
    def of(cls, model: Model, preset: str | None = None) -> "Setup":
        return cls(model, Experiment(model.build(preset)))

    @property
    def fixed(self) -> tuple[str, ...]:
        return self.locked + self.hidden

    @property
    def system(self) -> System:
        """The system at the start, as a student sees it."""
        return view(self.experiment.system, self.hidden)

    @property
    def values(self) -> dict[str, Any]:
        """Those at the start that are not hidden."""
        return {name: it for name, it in self.system.values.items() if name not in self.hidden}

    @property
    def measures(self) -> dict[str, Measure]:
        """Those that give nothing hidden away."""
        system, measures = self.experiment.system, self.model.measures.items()
        return {name: it for name, it in measures if not it.is_withheld(system, self.hidden)}

    def restricted(self, locked: tuple[str, ...], hidden: tuple[str, ...]) -> "Setup":
        """An exercise. What it fixes has, from the start, the value that the run ended with."""
        setup, old = replace(self, locked=locked, hidden=hidden), self.experiment
        setup = replace(setup, notebook=self.notebook.hiding(hidden))
        if len(setup.notebook.rows) < len(self.notebook.rows):
            warn(
                tr("The notebook's recorded rows are left out, as they would give the answer away.")
            )
        systems = _systems(old) if setup.fixed else []
        if all(
            it.values[name] == old.system.values[name] for it in systems for name in setup.fixed
        ):
            return setup
        with suppress(SimlabError):
            start = setup.with_fixed_of(systems[-1], old.system)
            held = setup._starting_with(start, leaving_alone(setup.fixed, old.commands))
            for it in _systems(held.experiment):
                setup.check_kept(start, it)
            return held
        warn(
            tr(
                "The changes on the way are left out, as they would move a locked value. "
                "The run starts with the values that it ended with."
            )
        )
        return replace(setup, experiment=Experiment(systems[-1]), until=None)

    def for_student(self, name: Any) -> "Setup":
        """With that name's own hidden values, from t = 0."""
        if not self.exercise.ranges:
            raise SimlabError(
                tr("this setup gives every student the same values. Leave the name out.")
            )
        setup, old = replace(self, exercise=self.exercise.for_student(name)), self.experiment
        system = old.system.replace(setup.exercise.own_values(old.system))
        if system.values == old.system.values:
            return setup
        return setup._starting_with(system, leaving_alone(self.exercise.ranges, old.commands))

    def check_named(self) -> None:
        if self.exercise.lacks_name:
            raise SimlabError(
                tr(
                    "this exercise gives each student values of their own. Give your name: "
                    "in the window, after --student, or as student= in Python."
                )
            )

    def with_fixed_of(self, source: System, system: System) -> System:
        """`system`, with the locked and hidden values of `source`."""
        values = {name: system.schema[name].compact(source.values[name]) for name in self.fixed}
        differing = {
            name: it
            for name, it in values.items()
            if it != system.schema[name].compact(system.values[name])
        }
        result = system.replace(differing)
        self.check_kept(source, result)
        return result

    def check_free(self, values: Values) -> None:
        for name in values:
            if self.model.system.parameter(name).name in self.fixed:
                raise SimlabError(
                    tr("{name} is locked in this setup. Leave it as it is.", name=name)
                )

    def check_kept(self, before: System, after: System) -> None:
        """One value can move another, as a list sets the number of links."""
        for it in map(before.parameter, self.fixed):
            if it.compact(before.values[it.name]) != it.compact(after.values[it.name]):
                raise SimlabError(
                    tr("that would change {name}, which is locked in this setup.", name=it.name)
                )

    def check_fit(self, free: Iterable[str]) -> None:
        if self.hidden:
            raise SimlabError(
                tr(
                    "fits of the model are off while the setup hides parameters, which they would "
                    "give away. Measure, and fit a formula in the notebook instead."
                )
            )
        check_built_in(self.experiment.system)
        self.check_free(dict.fromkeys(free))

    def check_open(self) -> None:
        if self.hidden:
            raise SimlabError(
                tr(
                    "studies are off while the setup hides parameters, which they would give "
                    "away. Measure with the plots and tools instead."
                )
            )

    def with_values(self, values: Values) -> "Setup":
        """The same changes on the way, from other starting parameters."""
        if not values:
            return self
        self.check_free(values)
        old = self.experiment
        system = old.system.replace(values)
        self.check_kept(old.system, system)
        return self._starting_with(system, old.commands)

    @property
    def takes_function(self) -> bool:
        system = self.experiment.system
        choice = system.schema.get(system.own("controller"))
        return PYTHON in getattr(choice, "options", ())

    def check_function(self, system: System) -> None:
        """That a function may take over from this system's controller."""
        if not self.takes_function:
            raise SimlabError(
                tr(
                    "{scene} has no inputs for a controller to set. Choose balance, or a model "
                    "with [inputs].",
                    scene=self.model.name,
                )
            )
        if not asking(system):
            self.check_free({system.own("controller"): PYTHON})

    def controlled_by(self, controller: External, values: Values) -> "Setup":
        """With these values, and with that controller in the place of any that is recorded."""
        old = self.experiment
        if not any(map(asking, _systems(old))):
            self.check_function(old.system)
            values = {**values, old.system.own("controller"): PYTHON}
        experiment = replace(old, commands=_without_demands(old.commands))
        return replace(self, experiment=experiment, controller=controller).with_values(values)

    def _starting_with(self, system: System, commands: Iterable[Command]) -> "Setup":
        """At t = 0, since a snapshot holds only for the values that it was taken with.

        So do a controller's recorded demands: on another system they would be an open loop.
        """
        first = self.experiment.first_tick
        moved = tuple(replace(it, tick=it.tick - first) for it in _without_demands(commands))
        until = self.until and self.until - time_of(first)
        return replace(self, experiment=Experiment(system, moved), until=until)

    def with_preset(self, preset: str) -> "Setup":
        if self.fixed:
            raise SimlabError(
                tr("this setup locks parameters, so presets are off. Close it first.")
            )
        return replace(self, experiment=Experiment(self.model.build(preset)), until=None)


def _without_demands(commands: Iterable[Command]) -> tuple[Command, ...]:
    return tuple(it for it in commands if not isinstance(it.change, Demand))


def _systems(experiment: Experiment) -> list[System]:
    """The first, and the one that follows each change of parameters."""
    changes = (it.change.values for it in experiment.commands if isinstance(it.change, Set))
    return list(
        accumulate(changes, lambda it, values: it.replace(values), initial=experiment.system)
    )


def leaving_alone(names: Collection[str], commands: Iterable[Command]) -> Iterator[Command]:
    for command in commands:
        if not isinstance(command.change, Set):
            yield command
        elif rest := {k: v for k, v in command.change.values.items() if k not in names}:
            yield replace(command, change=Set(rest))
