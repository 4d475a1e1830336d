"""Setup files: an experiment, and what a student may change or see of it."""

import math
import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from simlab.core.engine.commands import (
    Act,
    Change,
    Command,
    Experiment,
    Set,
    Snapshot,
    tick_at,
    time_of,
)
from simlab.core.mechanics.exercise import view
from simlab.core.mechanics.layout import Layout
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError, folded, quoted, unknown
from simlab.core.values.messages import tr
from simlab.core.values.notices import warn
from simlab.core.values.numbers import read_number
from simlab.core.values.parameters import Listed, Number, Numeric, Parameter, Values
from simlab.files.document import Document, inline, pairs, spelt
from simlab.files.exercises import Exercise, exercise_text, read_exercise
from simlab.files.formats import FORMAT, as_of_format, named_states
from simlab.files.notebooks import notebook_text, read_notebook
from simlab.files.places import gallery, user_path
from simlab.files.recordings import is_table
from simlab.files.text import MAX_BYTES, read_text
from simlab.models.catalogue import MODELS, model_named
from simlab.models.model import Model
from simlab.studies.notebook.book import Notebook
from simlab.studies.study import Measure

_KEYS = ("format", "scene", "model", "preset", "locked", "hidden", "until", "every")
_TABLES = ("parameters", "snapshot", "changes", "notebook", "exercise")
_STATES = ("state", "companion")
_LATEST = 1e9  # s: a window that is left running passes the limit of one run
_EVERY = Number(1, "s", (math.ulp(0), math.inf), help="").named("every")
_WITHHELD = "hidden"  # beside an export, in the place of whatever would give a hidden value away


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
            held = setup._starting_with(start, _leaving_alone(setup.fixed, old.commands))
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
        return setup._starting_with(system, _leaving_alone(self.exercise.ranges, old.commands))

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

    def _starting_with(self, system: System, commands: Iterable[Command]) -> "Setup":
        """At t = 0, since a snapshot holds only for the values that it was taken with."""
        first = self.experiment.first_tick
        moved = tuple(replace(it, tick=it.tick - first) for it in commands)
        until = self.until and self.until - time_of(first)
        return replace(self, experiment=Experiment(system, moved), until=until)

    def with_preset(self, preset: str) -> "Setup":
        if self.fixed:
            raise SimlabError(
                tr("this setup locks parameters, so presets are off. Close it first.")
            )
        return replace(self, experiment=Experiment(self.model.build(preset)), until=None)


def _systems(experiment: Experiment) -> list[System]:
    """The first, and the one that follows each change of parameters."""
    changes = (it.change.values for it in experiment.commands if isinstance(it.change, Set))
    return list(
        accumulate(changes, lambda it, values: it.replace(values), initial=experiment.system)
    )


def _leaving_alone(names: Collection[str], commands: Iterable[Command]) -> Iterator[Command]:
    for command in commands:
        if not isinstance(command.change, Set):
            yield command
        elif rest := {k: v for k, v in command.change.values.items() if k not in names}:
            yield replace(command, change=Set(rest))


def open_setup(source: str | os.PathLike[str]) -> Setup:
    """The setup of a scene's name, a setup file, a model file or a name in the gallery."""
    if not isinstance(source, str | os.PathLike):
        raise SimlabError(
            tr("{source} is no scene or file. Give a name such as pendulum.", source=quoted(source))
        )
    path = user_path(os.fspath(source))
    if isinstance(source, str) and folded(source) in MODELS:
        return Setup.of(model_named(source))
    if isinstance(source, str) and not os.path.lexists(source):
        path = _meant_by(source, path)
    if is_table(path) and path.exists():
        raise SimlabError(
            tr(
                '{name} is a table, not a scene. Open it with "simlab {name}", or fit it with '
                '"simlab fit".',
                name=path.name,
            )
        )
    return read_setup(read_text(path), path.name, path)


def _meant_by(name: str, path: Path) -> Path:
    """A name that is no file here may be the gallery's, if it has no suffix."""
    models = gallery()
    if path.suffix:
        if name.removesuffix(".toml") in models:
            raise SimlabError(
                tr(
                    "there is no {name} here. For the gallery's, write {stem}.",
                    name=name,
                    stem=path.stem,
                )
            )
        return path
    if folded(name) not in models:
        meant = [it for it in [f"{name}.toml"] if os.path.lexists(it)]
        raise unknown(tr("no scene {name}.", name=quoted(name)), name, meant or [*MODELS, *models])
    return models[folded(name)]


def read_setup(text: str, origin: str, path: Path | None = None) -> Setup:
    from simlab.files.models import is_model, read_model

    document = Document(text, origin)
    if is_model(document.data):
        return replace(Setup.of(read_model(text, origin)), model_file=path)
    top = document.table(document.data, _KEYS + _TABLES)
    _check_nothing_withheld(document, top)
    if "model" in top:
        model = read_model(
            str(top["model"]), tr("the model in {origin}", origin=origin), str(top.get("scene", ""))
        )
    elif "scene" in top:
        with document.at("scene"):
            model = _scene_named(top["scene"])
    else:
        raise document.error(
            tr('no scene is named. Add a line such as scene = "pendulum" at the top.')
        )
    with document.at("preset"):
        system = as_of_format(model.build(top.get("preset")), document.format, "model" in top)
    system = _with_parameters(document, system, top.get("parameters", {}))
    locked, hidden = (_names(document, system, it, top.get(it, [])) for it in ("locked", "hidden"))
    exercise = read_exercise(document, top.get("exercise", {}), system, hidden)
    with document.at("exercise", "range"):
        if own := exercise.own_values(system):
            system = system.replace(own)
    snapshot = (
        _snapshot(document, system, top["snapshot"], "model" in top) if "snapshot" in top else None
    )
    first = snapshot.tick if snapshot else 0
    commands = _commands(document, system, first, top.get("changes", []))
    with document.at("until"):
        until = _time(top["until"], first) if "until" in top else None
    with document.at("every"):
        every = _EVERY.read(top["every"]) if "every" in top else None
    experiment = Experiment(
        system, tuple(_leaving_alone(own, commands)) if own else commands, snapshot
    )
    setup = Setup(model, experiment, exercise=exercise, until=until, every=every)
    setup = replace(setup, notebook=read_notebook(document, top.get("notebook", {})))
    return setup.restricted(locked, hidden)


def _scene_named(name: object) -> Model:
    """A built-in model, or one of the gallery."""
    if (key := folded(name)) in MODELS:
        return MODELS[key]
    if key not in (models := gallery()):
        raise unknown(tr("no scene {name}.", name=quoted(name)), name, [*MODELS, *models])
    return open_setup(models[key]).model


def _check_nothing_withheld(document: Document, top: Values) -> None:
    parameters = document.table(top.get("parameters", {}), None, "parameters")
    places = {("model",): top.get("model")} | {("parameters", k): v for k, v in parameters.items()}
    for path, value in places.items():
        if value == _WITHHELD:
            cause = tr(
                "an export leaves out the hidden {path}. Open the exercise itself.", path=path[-1]
            )
            raise document.error(cause, *path)


def _with_parameters(document: Document, system: System, table: Any) -> System:
    given = document.table(table, system.schema, "parameters")
    for name, value in given.items():
        with document.at("parameters", name):
            system.schema[name].read(value)
    try:
        return system.replace(given)
    except SimlabError as error:
        raise document.error(error, "parameters", error.about) from None


def _time(value: Any, first_tick: int) -> float:
    t, first = read_number(value, "s"), time_of(first_tick)
    if not first <= t <= _LATEST:
        raise SimlabError(
            tr(
                "a time must be from {first:g} to {latest:g} s, not {t:g}.",
                first=first,
                latest=_LATEST,
                t=t,
            )
        )
    return t


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _names(document: Document, system: System, key: str, names: Any) -> tuple[str, ...]:
    with document.at(key):
        return tuple(system.parameter(str(name)).name for name in _listed(names))


def _snapshot(document: Document, system: System, table: Any, from_file: bool) -> Snapshot:
    table = document.table(table, ("t", *_STATES), "snapshot")
    with document.at("snapshot"):
        tick = tick_at(_time(table.get("t", 0), 0))
        with suppress(SimlabError):
            named = [table[it] for it in _STATES if it in table]
            if isinstance(listed := table.get("state"), list):
                named = named_states(system, [*map(read_number, listed)], from_file)
            states = [_state(system.layout, it) for it in named]
            fits = sum(map(len, states)) == system.whole_size and all(map(len, states))
            if fits and all(system.admits(time_of(tick), it) for it in states):
                return Snapshot(tick, tuple(np.concatenate(states).tolist()))
        raise SimlabError(tr("the snapshot does not fit the parameters. Delete [snapshot]."))


def _state(layout: Layout, table: Any) -> Array:
    """Empty, unless the table has just the entries of the layout."""
    table, state = spelt(table, layout.entries), np.zeros(layout.size)
    for name, place in layout.entries.items():
        numbers = [*map(read_number, _listed(table.get(name, [])))]
        if len(numbers) != np.size(state[place]):
            return state[:0]
        state[place] = numbers if isinstance(place, slice) else numbers[0]
    return state


def _commands(document: Document, system: System, first: int, entries: Any) -> tuple[Command, ...]:
    """In the order of their times, and at one time in that of the file."""
    timed = []
    for number, entry in enumerate(_listed(entries), 1):
        with _in_change(document, number):
            table = spelt(entry, ("t", "set", "do", "with"))
            if "t" not in table or ("set" in table) == ("do" in table):
                raise SimlabError(tr("it needs t, and either set or do. Add what is missing."))
            timed.append((tick_at(_time(table["t"], first)), number, table))
    commands = []
    for tick, number, table in sorted(timed):
        with _in_change(document, number):
            if "set" in table:
                given = Set(spelt(table["set"], system.schema, system.name))
                before, system = system, system.replace(given.values)
                change: Change = given.as_made(before, system)
            else:
                numbers = tuple(map(read_number, _listed(table.get("with", []))))
                change = Act(folded(table["do"]), numbers)
                system.check_action(change.name, numbers)
        commands.append(Command(tick, change))
    return tuple(commands)


@contextmanager
def _in_change(document: Document, number: int) -> Iterator[None]:
    try:
        yield
    except SimlabError as error:
        raise document.error(
            tr("in change {number}, {error}", number=number, error=error), "changes"
        ) from None


def setup_text(setup: Setup, for_export: bool = False) -> str:
    """Every parameter is written, so that the file outlives any change of a default.

    Beside an export, the hidden ones are withheld.
    """
    experiment, system = setup.experiment, setup.experiment.system
    secret = setup.hidden if for_export else ()

    def written(values: Values) -> dict[str, Any]:
        return {
            name: _WITHHELD if name in secret else _written(system.schema[name], it)
            for name, it in values.items()
        }

    top: dict[str, Any] = {"format": FORMAT, "scene": setup.model.name}
    top |= {key: it for key, it in (("locked", setup.locked), ("hidden", setup.hidden)) if it}
    times = {"until": setup.until, "every": setup.every}
    top |= {key: it for key, it in times.items() if it is not None}
    parts = [pairs(top)]
    if source := setup.model.source:
        model = {"model": _WITHHELD if secret else source}
        parts.append(tomli_w.dumps(model, multiline_strings=True))
    if experiment.commands:
        parts.append("\nchanges = [\n")
        for command in experiment.commands:
            change = command.change
            what: dict[str, Any] = (
                {"set": written(change.values)}
                if isinstance(change, Set)
                else {"do": change.name, "with": change.numbers}
            )
            parts.append(f"    {inline({'t': time_of(command.tick), **what})},\n")
        parts.append("]\n")
    values = {name: it.compact(system.values[name]) for name, it in system.schema.items()}
    parts.append(exercise_text(setup.exercise, for_export))
    parts.append(f"\n[parameters]\n{pairs(written(values))}")
    if snapshot := experiment.snapshot:
        parts.append(f"\n[snapshot]\n{pairs({'t': time_of(snapshot.tick)})}")
        states = np.reshape(snapshot.state, (-1, system.layout.size))
        for key, state in zip(_STATES, states, strict=False):
            named = {name: state[it].tolist() for name, it in system.layout.entries.items()}
            parts.append(
                pairs({key: _WITHHELD}) if secret else f"\n[snapshot.{key}]\n{pairs(named)}"
            )
    parts.append(notebook_text(setup.notebook))
    text = "".join(parts)
    if len(text.encode("utf-8")) > MAX_BYTES:
        raise SimlabError(
            tr(
                "this run's changes fill more than the {max_bytes} MB of a setup. "
                "Save it without them, or restart it.",
                max_bytes=MAX_BYTES // 10**6,
            )
        )
    return text


def written_value(parameter: Parameter[Any], value: Any) -> str:
    """A value as `--set` takes it."""
    return re.sub(r'"|\.0\b', "", inline(_written(parameter, parameter.compact(value))))


def _written(parameter: Parameter[Any], value: Any) -> Any:
    """A value as a person would write it, where that loses nothing."""
    if isinstance(parameter, Listed) and parameter.per and np.shape(value) == (1,):
        (value,) = value
    in_radians = isinstance(parameter, Numeric) and parameter.unit == "rad"
    return _in_degrees(value) if in_radians else value


def _in_degrees(angle: Any) -> Any:
    if isinstance(angle, tuple):
        return [_in_degrees(it) for it in angle]
    degrees = f"{math.degrees(angle):g}"
    return f"{degrees}deg" if angle and math.radians(float(degrees)) == angle else angle
