"""A setup as the text of its file."""

import math
import re
from typing import Any

import numpy as np
import tomli_w

from simlab.core.engine.commands import (
    Act,
    Change,
    Demand,
    time_of,
)
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr
from simlab.core.values.parameters import Listed, Numeric, Parameter, Values
from simlab.files.document import inline, pairs
from simlab.files.exercises import exercise_text
from simlab.files.formats import FORMAT
from simlab.files.notebooks import notebook_text
from simlab.files.setups import Setup
from simlab.files.text import MAX_BYTES

STATES = ("state", "companion")
WITHHELD = "hidden"  # beside an export, in the place of whatever would give a hidden value away


def setup_text(setup: Setup, for_export: bool = False) -> str:
    """Every parameter is written, so that the file outlives any change of a default.

    Beside an export, the hidden ones are withheld.
    """
    experiment, system = setup.experiment, setup.experiment.system
    secret = setup.hidden if for_export else ()

    def written(values: Values) -> dict[str, Any]:
        return {
            name: WITHHELD if name in secret else _written(system.schema[name], it)
            for name, it in values.items()
        }

    def entry(change: Change | Demand) -> dict[str, Any]:
        if isinstance(change, Demand):
            return {"demand": change.inputs}
        if isinstance(change, Act):
            return {"do": change.name, "with": change.numbers}
        return {"set": written(change.values)}

    top: dict[str, Any] = {"format": FORMAT, "scene": setup.model.name}
    top |= {key: it for key, it in (("locked", setup.locked), ("hidden", setup.hidden)) if it}
    times = {"until": setup.until, "every": setup.every}
    top |= {key: it for key, it in times.items() if it is not None}
    parts = [pairs(top)]
    if source := setup.model.source:
        model = {"model": WITHHELD if secret else source}
        parts.append(tomli_w.dumps(model, multiline_strings=True))
    if experiment.commands:
        parts.append("\nchanges = [\n")
        for it in experiment.commands:
            parts.append(f"    {inline({'t': time_of(it.tick), **entry(it.change)})},\n")
        parts.append("]\n")
    values = {name: it.compact(system.values[name]) for name, it in system.schema.items()}
    parts.append(exercise_text(setup.exercise, for_export))
    parts.append(f"\n[parameters]\n{pairs(written(values))}")
    if snapshot := experiment.snapshot:
        parts.append(f"\n[snapshot]\n{pairs({'t': time_of(snapshot.tick)})}")
        states = np.reshape(snapshot.state, (-1, system.layout.size))
        for key, state in zip(STATES, states, strict=False):
            named = {name: state[it].tolist() for name, it in system.layout.entries.items()}
            parts.append(
                pairs({key: WITHHELD}) if secret else f"\n[snapshot.{key}]\n{pairs(named)}"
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
