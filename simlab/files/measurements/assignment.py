"""Which column of a recording has which role, as far as that has been settled."""

from typing import Any, NamedTuple

import numpy as np

from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.errors import folded, quoted, unknown
from simlab.core.values.messages import tr, tr_count
from simlab.core.values.sheets import split_heading, words_of
from simlab.core.values.units import ratio
from simlab.files.recordings import Channel, Recording

MIN_ROWS = 10
TIME, TRIAL = "t", "trial"

RATES = {"velocity", "speed", "rate", "acceleration", "vitesse", "dot", "omega", "ω"}
SYNONYMS = {
    "rad": {"angle", "theta", "θ", "phi", "φ", "winkel", "angulo", "ángulo", "angolo", "hoek"},
    "m": {"position", "distance", "displacement", "weg", "auslenkung", "x", "y"},
}
_SPELLINGS = {"grad": "deg", "degs": "deg", "degrés": "deg", "pixel": "px", "pixels": "px"}


class Use(NamedTuple):
    channel: Channel
    unit: str


def roles_of(system: System) -> dict[str, str]:
    """What a column can be, with its unit: the time, a signal, or where an angle's bob is."""
    places = {name: "m" for pair in places_of(system).values() for name in pair}
    variables = {it.name: it.unit for it in system.variables}
    return {TIME: "s"} | variables | places | {n: it.unit for n, it in system.signals.items()}


def places_of(system: System) -> dict[str, tuple[str, str]]:
    """The roles from which each angle can be worked out."""
    angles = [it.name for it in system.coordinates if it.wraps]
    taken = {it.name for it in system.variables}
    pairs = {name: (f"x{i}", f"y{i}") for i, name in enumerate(angles, 1)}
    return {name: pair for name, pair in pairs.items() if taken.isdisjoint(pair)}


def words_in(channel: Channel) -> set[str]:
    return set(words_of(channel.name.rpartition(":")[2]))  # Vernier writes "Run 1: Time"


def unit_of(channel: Channel) -> str:
    return _SPELLINGS.get(channel.unit.casefold(), channel.unit)


def suits(channel: Channel, *units: str) -> bool:
    return not channel.unit or any(ratio(unit_of(channel), it) is not None for it in units)


def finite(values: Array) -> Array:
    return values[np.isfinite(values)]


class Assignment:
    """Each column is in `uses` or among the `spare` ones. Whatever is assumed goes in `notes`."""

    def __init__(self, recording: Recording, system: System) -> None:
        self.recording, self.system, self.roles = recording, system, roles_of(system)
        self.is_file = recording.lines is not None
        self.notes = list(recording.notes)
        self.spare = [it for it in recording.channels if it.fault or len(finite(it.values))]
        self.uses: dict[str, Use] = {}
        self.trial = ""
        self.settled: set[str] = set()  # the roles that the user has spoken of

    @property
    def size(self) -> int:
        return next((len(it.values) for it in self.recording.channels), 0)

    def use(self, role: str, channel: Channel, unit: str = "") -> None:
        if channel.fault:
            raise channel.fault
        self.uses[role] = Use(channel, unit or unit_of(channel))
        self.spare = [it for it in self.spare if it is not channel]

    def obey(self, role: str, heading: str) -> None:
        if role not in self.roles and f"{role}1" in self.roles:
            role += "1"
        if role not in self.roles:
            raise unknown(tr("no signal {name}.", name=quoted(role)), role, self.roles, "columns")
        self.settled.add(role)
        if not heading:
            return
        channels = self.recording.channels
        for name, unit in ((heading, ""), split_heading(heading)):
            named = [it for it in channels if folded(name) in map(folded, (it.heading, it.name))]
            if found := named or [it for it in channels if name == str(it.number)]:
                self.use(role, found[0], _SPELLINGS.get(unit.casefold(), unit))
                if unit and found[0].unit and ratio(unit_of(found[0]), self.uses[role].unit) != 1:
                    self.note_unit(found[0], unit)
                return
        cause = tr(
            "{origin} has no column {name}.", origin=self.recording.origin, name=quoted(heading)
        )
        raise unknown(cause, heading, [it.heading or str(it.number) for it in channels], "columns")

    def note_unit(self, channel: Channel, unit: str) -> None:
        self.notes.append(
            tr("The unit of {column} is taken as {unit}.", column=channel.label, unit=unit)
        )

    def check_count(self, rows: Any) -> None:
        if len(rows) < MIN_ROWS:
            cause = tr_count(
                "the data ends after {count} row. At least {least} are needed.",
                "the data ends after {count} rows. At least {least} are needed.",
                len(rows),
                least=MIN_ROWS,
            )
            raise self.recording.error(cause, rows[-1] if len(rows) and self.is_file else None)

    def is_open(self, role: str) -> bool:
        pair = places_of(self.system).get(role, ())
        return role not in self.settled and not any(it in self.uses for it in (role, *pair))

    def values(self, role: str, rows: Any, wanted: str = "") -> Array:
        (channel, unit), wanted = self.uses[role], wanted or self.roles[role]
        if (factor := ratio(unit, wanted) if unit else 1) is None:
            cause = tr(
                "{column} is in {given}, which cannot be turned into {unit}. Change its unit.",
                column=channel.label,
                given=quoted(unit),
                unit=wanted or "1",
            )
            raise self.recording.error(cause)
        values = channel.values[rows] * float(factor)
        if len(finite(values)) < MIN_ROWS:
            cause = tr(
                "{column} has fewer than {least} numbers. Choose another.",
                column=channel.label,
                least=MIN_ROWS,
            )
            raise self.recording.error(cause)
        return values
