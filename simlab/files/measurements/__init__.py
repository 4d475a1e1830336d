"""What the columns of a recording mean for a system. Whatever is assumed is said in a note."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from simlab.core.mechanics.system import System
from simlab.core.mechanics.tracking import unwrapped
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.measurement import Measurement
from simlab.core.values.messages import tr
from simlab.files.measurements.angles import angles_from_places
from simlab.files.measurements.assignment import TIME, TRIAL, Assignment, Use, unit_of
from simlab.files.measurements.matching import assume_units, match_columns
from simlab.files.measurements.times import timed_rows
from simlab.files.places import user_path
from simlab.files.recordings import Recording, read_recording, recording_of
from simlab.studies.ringdown import ringdown

Columns = Mapping[str, str | int]


@dataclass(frozen=True, eq=False)
class Interpretation:
    """A measurement, and how it came from its recording."""

    measurement: Measurement
    uses: dict[str, Use]  # by role
    trials: tuple[str, ...]
    trial: str


def measured(
    data: str | os.PathLike[str] | Mapping[str, Any], system: System, columns: Columns | None = None
) -> Measurement:
    """From a file, or from a mapping of headings to numbers, which are in SI unless they say.

    `columns` gives a role its heading or its number, perhaps with a unit in brackets, or "" for
    none. It chooses among several trials by "trial".
    """
    if isinstance(data, str | os.PathLike):
        recording = read_recording(user_path(os.fspath(data)))
    elif hasattr(data, "keys"):
        recording = recording_of(data)
    else:
        raise SimlabError(tr("the data must be a file, or a mapping of names to numbers."), "data")
    if not isinstance(columns, Mapping | None):
        raise SimlabError(tr("columns must be a mapping of signals to headings."), "columns")
    return interpret(recording, system, columns or {}).measurement


def interpret(recording: Recording, system: System, columns: Columns) -> Interpretation:
    table = Assignment(recording, system)
    asked = {str(role): str(it).strip() for role, it in columns.items()}
    table.trial = asked.pop(TRIAL, "")
    for role, heading in asked.items():
        table.obey(role, heading)
    trials, rows = timed_rows(table)
    t = table.values(TIME, rows)
    match_columns(table)
    assume_units(table, next(iter(trials.values())))
    signals = _signals(table, rows)
    units = {name: table.roles[name] for name in signals}
    others = _others(table, t, rows, units, alone=not signals)
    found = Measurement(recording.origin, t, signals, others, units, tuple(table.notes))
    return Interpretation(found, table.uses, tuple(trials), table.trial)


def _signals(table: Assignment, rows: Any) -> dict[str, Array]:
    signals, done = angles_from_places(table, rows)
    for role in table.uses.keys() - done - {TIME}:
        if role in table.system.signals:
            values = table.values(role, rows)
            turns = table.is_file and table.system.signals[role].wraps
            signals[role] = unwrapped(values) if turns else values
    return {name: signals[name] for name in table.system.signals if name in signals}


def _others(
    table: Assignment, t: Array, rows: Any, units: dict[str, str], alone: bool
) -> dict[str, Array]:
    """The columns that are left. If they are all there is, the clearest gives its period."""
    others: dict[str, Array] = {}
    for it in table.spare:
        if it.fault and alone:
            raise it.fault
        if it.fault:
            table.notes.append(tr("Not used: {cause}", cause=it.fault))
        else:
            name = it.title if it.title not in units else f"{it.title} ({it.number})"
            others[name], units[name] = it.values[rows], unit_of(it)
    if alone and not others:
        raise table.recording.error(tr("it has no column of numbers beside the time. Add one."))
    if alone:
        table.notes.append(tr("No column matches a signal of this system."))
        found = {name: swing for name, it in others.items() if (swing := ringdown(t, it))}
        if found:
            best = max(found, key=lambda name: found[name].purity)
            table.notes.append(found[best].sentence(best))
            others = {best: others[best]} | others
    return others
