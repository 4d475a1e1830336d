"""Setup files: an experiment, and what a student may change or see of it."""

import math
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import tomli_w

from simlab.core.commands import Act, Command, Experiment, Set, Snapshot, tick_at, time_of
from simlab.core.errors import SimlabError, quoted
from simlab.core.model import Model
from simlab.core.motion import MAX_DURATION, whole_state
from simlab.core.numbers import read_number
from simlab.core.parameters import Listed, Numeric, Parameter, Values
from simlab.core.system import System
from simlab.files.text import FORMAT, Document, read_text
from simlab.models.catalogue import MODELS, model_named

_KEYS = ("format", "scene", "model", "preset", "locked", "hidden", "until")
_TABLES = ("parameters", "snapshot", "changes")


@dataclass(frozen=True)
class Setup:
    model: Model
    experiment: Experiment
    locked: tuple[str, ...] = ()
    hidden: tuple[str, ...] = ()
    until: float | None = None  # where the saved run ended
    model_file: Path | None = None  # the file to watch, if the model came from one

    @classmethod
    def of(cls, model: Model, preset: str | None = None) -> "Setup":
        return cls(model, Experiment(model.build(preset)))

    @property
    def fixed(self) -> tuple[str, ...]:
        return self.locked + self.hidden

    def check_free(self, values: Values) -> None:
        for name in values:
            if self.model.system.parameter(name).name in self.fixed:
                raise SimlabError(f"{name} is locked in this setup. Leave it as it is.")

    def check_open(self) -> None:
        if self.hidden:
            raise SimlabError(
                "studies are off while the setup hides parameters, which they would give away. "
                "Measure with the plots and tools instead."
            )

    def with_values(self, values: Values) -> "Setup":
        """The same changes on the way, from other starting parameters."""
        if not values:
            return self
        self.check_free(values)
        old = self.experiment
        commands = (replace(it, tick=it.tick - old.first_tick) for it in old.commands)
        until = self.until and self.until - time_of(old.first_tick)
        experiment = Experiment(old.system.replace(values), tuple(commands))
        return replace(self, experiment=experiment, until=until)

    def with_preset(self, preset: str) -> "Setup":
        if self.fixed:
            raise SimlabError("this setup locks parameters, so presets are off. Close it first.")
        return replace(self, experiment=Experiment(self.model.build(preset)), until=None)


def open_setup(source: str | os.PathLike[str]) -> Setup:
    """The setup of a scene's name, a setup file or a model file."""
    if not isinstance(source, str | os.PathLike):
        raise SimlabError(f"{quoted(source)} is no scene or file. Give a name such as pendulum.")
    name = os.fspath(source)
    path = Path(os.path.expanduser(name))  # noqa: PTH111 - Path's own raises for an unknown user
    is_name = name.strip().lower() in MODELS or not (path.suffix or os.path.lexists(path))
    if isinstance(source, str) and is_name:
        return Setup.of(model_named(name))
    return read_setup(read_text(path), path.name, path)


def read_setup(text: str, origin: str, path: Path | None = None) -> Setup:
    from simlab.files.models import is_model, read_model

    document = Document(text, origin)
    if is_model(document.data):
        return replace(Setup.of(read_model(text, origin)), model_file=path)
    top = document.table(document.data, _KEYS + _TABLES)
    if "model" in top:
        model = read_model(str(top["model"]), f"the model in {origin}")
    elif "scene" in top:
        with document.at("scene"):
            model = model_named(top["scene"])
    else:
        raise document.error('no scene is named. Add a line such as scene = "pendulum" at the top.')
    with document.at("preset"):
        system = model.build(top.get("preset"))
    system = _with_parameters(document, system, top.get("parameters", {}))
    snapshot = _snapshot(document, system, top["snapshot"]) if "snapshot" in top else None
    first = snapshot.tick if snapshot else 0
    commands = _commands(document, system, first, top.get("changes", []))
    with document.at("until"):
        until = _time(top["until"], first) if "until" in top else None
    locked, hidden = (_names(document, system, it, top.get(it, [])) for it in ("locked", "hidden"))
    return Setup(model, Experiment(system, commands, snapshot), locked, hidden, until)


def _with_parameters(document: Document, system: System, table: Any) -> System:
    given = document.table(table, system.schema, "parameters")
    for name, value in given.items():
        with document.at("parameters", name):
            system.schema[name].read(value)
    try:
        return system.replace(given)
    except SimlabError as error:
        culprit = str(error).split()[0]
        raise document.error(str(error), "parameters", culprit) from None


def _time(value: Any, first_tick: int) -> float:
    t, first = read_number(value, "s"), time_of(first_tick)
    if not first <= t <= first + MAX_DURATION:
        raise SimlabError(
            f"a time must be from {first:g} to {first + MAX_DURATION:g} s, not {t:g}."
        )
    return t


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _names(document: Document, system: System, key: str, names: Any) -> tuple[str, ...]:
    with document.at(key):
        return tuple(system.parameter(str(name)).name for name in _listed(names))


def _snapshot(document: Document, system: System, table: Any) -> Snapshot:
    table = document.table(table, ("t", "state"), "snapshot")
    with document.at("snapshot"):
        state = tuple(
            it if isinstance(it, float) else read_number(it)
            for it in _listed(table.get("state", []))
        )
        start = whole_state(system, system.start())
        if len(state) != len(start) or any(
            math.isfinite(usual) and math.isnan(it) for it, usual in zip(state, start, strict=True)
        ):
            raise SimlabError("the snapshot does not fit the parameters. Delete [snapshot].")
        return Snapshot(tick_at(_time(table.get("t", 0), 0)), state)


def _commands(document: Document, system: System, first: int, entries: Any) -> tuple[Command, ...]:
    commands = []
    with document.at("changes"):
        for entry in _listed(entries):
            table = document.table(entry, ("t", "set", "do", "with"), "changes")
            if "t" not in table or ("set" in table) == ("do" in table):
                raise SimlabError("each change needs t, and either set or do. Add what is missing.")
            if "set" in table:
                change: Set | Act = Set(document.table(table["set"], system.schema, "changes"))
            else:
                numbers = tuple(map(read_number, _listed(table.get("with", []))))
                system.check_action(str(table["do"]), numbers)
                change = Act(str(table["do"]), numbers)
            commands.append(Command(tick_at(_time(table["t"], first)), change))
        commands.sort(key=lambda it: it.tick)
        for command in commands:
            if isinstance(command.change, Set):
                system = system.replace(command.change.values)
    return tuple(commands)


def setup_text(setup: Setup, for_export: bool = False) -> str:
    """Every parameter is written, so that the file outlives any change of a default.

    Beside an export, the hidden ones are left out.
    """
    experiment, system = setup.experiment, setup.experiment.system
    secret = setup.hidden if for_export else ()

    def written(values: Values) -> dict[str, Any]:
        return {
            name: _written(system.schema[name], it)
            for name, it in values.items()
            if name not in secret
        }

    top: dict[str, Any] = {"format": FORMAT}
    top |= {} if setup.model.source else {"scene": setup.model.name}
    lists = {"locked": setup.locked, "hidden": () if for_export else setup.hidden}
    top |= {key: list(names) for key, names in lists.items() if names}
    top |= {} if setup.until is None else {"until": setup.until}
    parts = [f"# Left out, as they are hidden: {', '.join(secret)}\n"] if secret else []
    parts.append(_pairs(top))
    if setup.model.source and not secret:
        parts.append(tomli_w.dumps({"model": setup.model.source}, multiline_strings=True))
    if experiment.commands:
        parts.append("\nchanges = [\n")
        for command in experiment.commands:
            change = command.change
            what: dict[str, Any] = (
                {"set": written(change.values)}
                if isinstance(change, Set)
                else {"do": change.name, "with": change.numbers}
            )
            parts.append(f"    {_inline({'t': time_of(command.tick), **what})},\n")
        parts.append("]\n")
    parts.append(f"\n[parameters]\n{_pairs(written(system.values))}")
    if experiment.snapshot and not secret:
        snapshot = {"t": time_of(experiment.snapshot.tick), "state": experiment.snapshot.state}
        parts.append(f"\n[snapshot]\n{_pairs(snapshot)}")
    return "".join(parts)


def written_value(parameter: Parameter[Any], value: Any) -> str:
    """A value as `--set` takes it."""
    return re.sub(r'"|\.0\b', "", _inline(_written(parameter, value)))


def _written(parameter: Parameter[Any], value: Any) -> Any:
    """A value as a person would write it, where that loses nothing."""
    if isinstance(parameter, Listed) and parameter.per and len(set(value)) == 1:
        value = value[:1] if isinstance(value[0], tuple) else value[0]
    return (
        _in_degrees(value) if isinstance(parameter, Numeric) and parameter.unit == "rad" else value
    )


def _in_degrees(angle: Any) -> Any:
    if isinstance(angle, tuple):
        return [_in_degrees(it) for it in angle]
    degrees = f"{math.degrees(angle):g}"
    return f"{degrees}deg" if angle and math.radians(float(degrees)) == angle else angle


def _pairs(table: Values) -> str:
    return "".join(f"{_pair(key, value)}\n" for key, value in table.items())


def _pair(key: str, value: Any) -> str:
    bare = key.isascii() and key.isidentifier()
    return f"{key if bare else _inline(key)} = {_inline(value)}"


def _inline(value: Any) -> str:
    """TOML on one line; tomli-w would give each number of a list a line of its own."""
    if isinstance(value, dict):
        return f"{{ {', '.join(_pair(key, it) for key, it in value.items())} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_inline, value))}]"
    if isinstance(value, float):
        return repr(float(value))
    return tomli_w.dumps({"a": value}).removeprefix("a = ").removesuffix("\n")
