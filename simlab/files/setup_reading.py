"""Opening a setup: by a scene's name, or from a setup file or a model file."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from simlab.core.engine.commands import (
    Act,
    Change,
    Command,
    Demand,
    Experiment,
    Set,
    Snapshot,
    tick_at,
    time_of,
)
from simlab.core.engine.external import asking
from simlab.core.mechanics.layout import Layout
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError, folded, quoted, unknown
from simlab.core.values.limits import LARGEST
from simlab.core.values.messages import tr
from simlab.core.values.numbers import read_number
from simlab.core.values.parameters import Number, Values
from simlab.files.document import Document, spelt
from simlab.files.exercises import read_exercise
from simlab.files.formats import as_of_format, is_model, named_states
from simlab.files.notebooks import read_notebook
from simlab.files.places import gallery, user_path
from simlab.files.recordings import is_table
from simlab.files.setup_writing import STATES, WITHHELD
from simlab.files.setups import Setup, leaving_alone
from simlab.files.text import read_text
from simlab.models.catalogue import MODELS, model_named
from simlab.models.model import Model

_KEYS = ("format", "scene", "model", "preset", "locked", "hidden", "until", "every")
_TABLES = ("parameters", "snapshot", "changes", "notebook", "exercise")
_LATEST = 1e9  # s: a window that is left running passes the limit of one run
_EVERY = Number(1, "s", (math.ulp(0), math.inf), help="").named("every")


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


def _read_model(text: str, origin: str, name: str = "") -> Model:
    from simlab.files.models import read_model  # most starts need none of what that loads

    return read_model(text, origin, name)


def read_setup(text: str, origin: str, path: Path | None = None) -> Setup:
    document = Document(text, origin)
    if is_model(document.data):
        return replace(Setup.of(_read_model(text, origin)), model_file=path)
    top = document.table(document.data, _KEYS + _TABLES)
    _check_nothing_withheld(document, top)
    if "model" in top:
        model = _read_model(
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
        system, tuple(leaving_alone(own, commands)) if own else commands, snapshot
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
        if value == WITHHELD:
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
    table = document.table(table, ("t", *STATES), "snapshot")
    with document.at("snapshot"):
        tick = tick_at(_time(table.get("t", 0), 0))
        with suppress(SimlabError):
            named = [table[it] for it in STATES if it in table]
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
            table = spelt(entry, ("t", "set", "do", "with", "demand"))
            if "t" not in table or len(table.keys() & {"set", "do", "demand"}) != 1:
                raise SimlabError(tr("it needs t, and either set or do. Add what is missing."))
            timed.append((tick_at(_time(table["t"], first)), number, table))
    commands = []
    for tick, number, table in sorted(timed):
        with _in_change(document, number):
            if "set" in table:
                given = Set(spelt(table["set"], system.schema, system.name))
                before, system = system, system.replace(given.values)
                change: Change | Demand = given.as_made(before, system)
            elif "demand" in table:
                change = _demand(system, table["demand"])
            else:
                numbers = tuple(map(read_number, _listed(table.get("with", []))))
                change = Act(folded(table["do"]), numbers)
                system.check_action(change.name, numbers)
        commands.append(Command(tick, change))
    return tuple(commands)


def _demand(system: System, listed: Any) -> Demand:
    inputs = tuple(map(read_number, _listed(listed)))
    fits = len(inputs) == len(system.input_variables) and all(abs(it) <= LARGEST for it in inputs)
    if not (fits and asking(system)):
        raise SimlabError(
            tr("a demand needs the controller python, and a number for each input. Delete it.")
        )
    return Demand(inputs)


@contextmanager
def _in_change(document: Document, number: int) -> Iterator[None]:
    try:
        yield
    except SimlabError as error:
        raise document.error(
            tr("in change {number}, {error}", number=number, error=error), "changes"
        ) from None
