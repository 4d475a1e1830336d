"""What the columns of a recording mean for a system. Whatever is assumed is said in a note."""

import os
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from simlab.core.mechanics.system import System
from simlab.core.mechanics.tracking import bearings, circle_of, unwrapped
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError, folded, quoted, unknown
from simlab.core.values.hidden import known
from simlab.core.values.measurement import Measurement
from simlab.core.values.messages import joined, tr, tr_count
from simlab.core.values.numbers import format_number, with_unit
from simlab.core.values.sheets import split_heading, words_of
from simlab.core.values.units import ratio
from simlab.files.places import user_path
from simlab.files.recordings import Channel, Recording, read_recording, recording_of
from simlab.studies.ringdown import ringdown

MIN_ROWS = 10
TIME, TRIAL = "t", "trial"

_TIME = {"t", "time", "times", "timestamp", "zeit", "temps", "tiempo", "tempo", "tijd", "seconds"}
_CLOCKS = {"millis": "ms", "ms": "ms", "milliseconds": "ms", "micros": "µs", "us": "µs"}
_COUNTERS = {"frame", "frames", "n", "index", "sample", "step", "i"}
_TRIALS = {"trial", "run", "versuch", "essai"}
_RATES = {"velocity", "speed", "rate", "acceleration", "vitesse", "dot", "omega", "ω"}
_SYNONYMS = {
    "rad": {"angle", "theta", "θ", "phi", "φ", "winkel", "angulo", "ángulo", "angolo", "hoek"},
    "m": {"position", "distance", "displacement", "weg", "auslenkung", "x", "y"},
}
_SPELLINGS = {"grad": "deg", "degs": "deg", "degrés": "deg", "pixel": "px", "pixels": "px"}

Columns = Mapping[str, str | int]


class Use(NamedTuple):
    channel: Channel
    unit: str


@dataclass(frozen=True, eq=False)
class Understanding:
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
    return understand(recording, system, columns or {}).measurement


def roles_of(system: System) -> dict[str, str]:
    """What a column can be, with its unit: the time, a signal, or where an angle's bob is."""
    places = {name: "m" for pair in _places(system).values() for name in pair}
    variables = {it.name: it.unit for it in system.variables}
    return {TIME: "s"} | variables | places | {n: it.unit for n, it in system.signals.items()}


def _places(system: System) -> dict[str, tuple[str, str]]:
    """The roles from which each angle can be worked out."""
    angles = [it.name for it in system.coordinates if it.wraps]
    taken = {it.name for it in system.variables}
    pairs = {name: (f"x{i}", f"y{i}") for i, name in enumerate(angles, 1)}
    return {name: pair for name, pair in pairs.items() if taken.isdisjoint(pair)}


def understand(recording: Recording, system: System, columns: Columns) -> Understanding:
    return _Interpreter(recording, system).run(columns)


def _plain(name: str) -> str:
    """`θ₁`, `θ_{1}` and `Theta 1` are all theta1."""
    name = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"[\W_]", "", name.replace("θ", "theta").replace("ω", "omega"))


def _words(channel: Channel) -> set[str]:
    return set(words_of(channel.name.rpartition(":")[2]))  # Vernier writes "Run 1: Time"


def _unit(channel: Channel) -> str:
    return _SPELLINGS.get(channel.unit.casefold(), channel.unit)


def _suits(channel: Channel, *units: str) -> bool:
    return not channel.unit or any(ratio(_unit(channel), it) is not None for it in units)


def _is_time(channel: Channel) -> bool:
    words = _words(channel)
    return _suits(channel, "s") and bool(words & _TIME or (words and words <= set(_CLOCKS)))


def _finite(values: Array) -> Array:
    return values[np.isfinite(values)]


class _Interpreter:
    def __init__(self, recording: Recording, system: System) -> None:
        self.recording, self.system, self.roles = recording, system, roles_of(system)
        self.is_file = recording.lines is not None
        self.notes = list(recording.notes)
        self.spare = [it for it in recording.channels if it.fault or len(_finite(it.values))]
        self.uses: dict[str, Use] = {}
        self.trial = ""
        self.settled: set[str] = set()  # the roles that the user has spoken of

    def run(self, columns: Columns) -> Understanding:
        asked = {str(role): str(it).strip() for role, it in columns.items()}
        self.trial = asked.pop(TRIAL, "")
        for role, heading in asked.items():
            self._obey(role, heading)
        self._check_count(np.arange(self._size))
        trials = self._side_by_side(self.trial) or self._one_after_another()
        trial = self._choose(self.trial, list(trials))
        rows = self._rising(trials[trial])
        if not self.uses[TIME].unit:
            self._assume_time_unit(rows)
        t = self._values(TIME, rows)
        self._match()
        self._assume_units(next(iter(trials.values())))
        signals = self._signals(rows)
        units = {name: self.roles[name] for name in signals}
        others = self._others(t, rows, units, alone=not signals)
        found = Measurement(self.recording.origin, t, signals, others, units, tuple(self.notes))
        return Understanding(found, self.uses, tuple(trials), trial)

    @property
    def _size(self) -> int:
        return next((len(it.values) for it in self.recording.channels), 0)

    def _use(self, role: str, channel: Channel, unit: str = "") -> None:
        if channel.fault:
            raise channel.fault
        self.uses[role] = Use(channel, unit or _unit(channel))
        self.spare = [it for it in self.spare if it is not channel]

    def _obey(self, role: str, heading: str) -> None:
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
                self._use(role, found[0], _SPELLINGS.get(unit.casefold(), unit))
                if unit and found[0].unit and ratio(_unit(found[0]), self.uses[role].unit) != 1:
                    self._note_unit(found[0], unit)
                return
        cause = tr(
            "{origin} has no column {name}.", origin=self.recording.origin, name=quoted(heading)
        )
        raise unknown(cause, heading, [it.heading or str(it.number) for it in channels], "columns")

    def _note_unit(self, channel: Channel, unit: str) -> None:
        self.notes.append(
            tr("The unit of {column} is taken as {unit}.", column=channel.label, unit=unit)
        )

    # Time, and trials.

    def _check_count(self, rows: Any) -> None:
        if len(rows) < MIN_ROWS:
            cause = tr_count(
                "the data ends after {count} row. At least {least} are needed.",
                "the data ends after {count} rows. At least {least} are needed.",
                len(rows),
                least=MIN_ROWS,
            )
            raise self.recording.error(cause, rows[-1] if len(rows) and self.is_file else None)

    def _side_by_side(self, trial: str) -> dict[str, Any]:
        """Runs that each have a time column of their own. Only the chosen run's columns stay."""
        clocks = [it for it in self.recording.channels if _is_time(it)]
        alike = [it for it in clocks if _words(it) == _words(clocks[0])]
        if all(np.array_equal(it.values, alike[0].values, True) for it in alike):
            self.spare = [it for it in self.spare if it not in alike[1:]]
            return {}
        names = [str(i + 1) for i in range(len(alike))]
        starts = [it.number for it in alike]

        def run_of(channel: Channel) -> int:
            return max(int(np.searchsorted(starts, channel.number, "right")) - 1, 0)

        told = [run_of(it.channel) for it in self.uses.values()]
        index = names.index(trial) if trial in names else next(iter(told), 0)
        self.trial = trial or names[index]
        own = {
            it.number - starts[index]: it for it in self.recording.channels if run_of(it) == index
        }
        self.spare = [it for it in self.spare if run_of(it) == index]
        for role, (channel, unit) in list(self.uses.items()):  # the like column of this run
            if not (like := own.get(channel.number - starts[run_of(channel)])):
                cause = tr(
                    "trial {name} has nothing like {column}. Choose another.",
                    name=self.trial,
                    column=channel.label,
                )
                raise self.recording.error(cause)
            self._use(role, like, unit)
        if TIME not in self.uses:
            self._use(TIME, alike[index])
        return dict.fromkeys(names, np.flatnonzero(np.isfinite(self.uses[TIME].channel.values)))

    def _one_after_another(self) -> dict[str, Any]:
        """The rows of each trial: by a column that numbers them, or where the clock restarts."""
        if TIME not in self.uses:
            self._find_time()
        clock = self.uses[TIME].channel
        rows = np.flatnonzero(np.isfinite(clock.values))
        self._check_count(rows)
        if (blank := self._size - len(rows)) > 0:
            self.notes.append(
                tr_count(
                    "{count} row has no time, and is left out.",
                    "{count} rows have no time, and are left out.",
                    blank,
                )
            )
        for it in self.spare:
            if _words(it) & _TRIALS or (not it.heading and it.number < clock.number):
                marks = it.values[rows]
                parts = (
                    np.split(rows, np.flatnonzero(np.diff(marks)) + 1)
                    if len(np.unique(marks)) * MIN_ROWS <= len(rows)
                    else []
                )
                trials = {f"{it.values[part[0]]:g}": part for part in parts}
                if parts and len(trials) == len(parts) and (marks % 1 == 0).all():
                    self.spare.remove(it)
                    return trials
        t = clock.values[rows]
        restarts = np.flatnonzero((np.diff(t) < 0) & (t[1:] - t[0] < 0.05 * (t[:-1] - t[0]))) + 1
        ahead = t[np.minimum(restarts + 1, len(t) - 1)]
        parts = np.split(rows, restarts[ahead < t[restarts - 1]])  # one stray time is no restart
        if min(map(len, parts)) < MIN_ROWS:
            parts = [rows]
        return {str(number): it for number, it in enumerate(parts, 1)}

    def _find_time(self) -> None:
        def rises(channel: Channel) -> bool:
            steps = np.diff(_finite(channel.values))
            is_counter = bool(_words(channel) & _COUNTERS) or (steps == 1).all()
            return not is_counter and (steps > 0).mean() > 0.8 and (steps < 0).mean() < 0.01

        named = [it for it in self.spare if _is_time(it)]
        timed = (it for it in self.spare if _suits(it, "s") and not _words(it) & _SYNONYMS["rad"])
        if not (clock := next(iter(named), None) or next(filter(rises, timed), None)):
            if fault := next((it.fault for it in self.spare if it.fault), None):
                raise fault
            cause = tr('no column holds the time. Add one that rises, with the heading "t [s]".')
            raise self.recording.error(cause, 0 if self.is_file else None)
        self._use(TIME, clock)
        if not named:
            self.notes.append(
                tr("The time is taken from {column}, which rises.", column=clock.label)
            )

    def _choose(self, trial: str, trials: list[str]) -> str:
        if trial and trial not in trials:
            raise unknown(tr("no trial {name}.", name=quoted(trial)), trial, trials, "columns")
        if trials[1:]:
            self.notes.append(
                tr(
                    "Of {total} trials, trial {name} is used.",
                    total=len(trials),
                    name=trial or trials[0],
                )
            )
        return trial or trials[0]

    def _rising(self, rows: Any) -> Any:
        t = self.uses[TIME].channel.values[rows]
        steps = np.diff(t)
        if len(t) > 1 and (steps < 0).all():  # newest first
            return self._rising(rows[::-1])
        if len(back := np.flatnonzero(steps < 0)):
            before, after = (f"{it:.10g}" for it in t[back[0] : back[0] + 2])
            cause = tr(
                "the time goes back from {before} to {after}. Mend or delete that row.",
                before=before,
                after=after,
            )
            raise self.recording.error(cause, rows[back[0] + 1])
        if repeats := int((steps == 0).sum()):
            self.notes.append(
                tr_count(
                    "{count} row repeats a time, and is left out.",
                    "{count} rows repeat a time, and are left out.",
                    repeats,
                )
            )
            rows = rows[np.append(True, steps > 0)]
        self._check_count(rows)
        return rows

    def _assume_time_unit(self, rows: Any) -> None:
        clock, unit = self.uses[TIME].channel, "s"
        if self.is_file:
            step = np.median(np.diff(clock.values[rows]))
            said = [_CLOCKS[it] for it in _words(clock) if it in _CLOCKS]
            unit = said[0] if said else "µs" if step >= 1000 else "ms" if step >= 1 else "s"
        self.uses[TIME] = Use(clock, unit)
        if unit != "s":
            self._note_unit(clock, unit)

    # Signals.

    def _is_open(self, role: str) -> bool:
        pair = _places(self.system).get(role, ())
        return role not in self.settled and not any(it in self.uses for it in (role, *pair))

    def _match(self) -> None:
        """By name, then as places, then by a like word or the unit, and last by order."""
        system, is_told = self.system, len(self.uses) > 1
        variables = [it.name for it in system.variables]
        self._match_names(variables if self.is_file else list(self.roles))
        if self.is_file and not any(_plain(it.name) in ("x", "y") for it in system.variables):
            self._match_places()
        wanted = system.principal_variables
        for by_word in (True, False):
            for it in wanted:
                fitting = [c for c in self.spare if _suits(c, it.unit) and not _words(c) & _RATES]
                if by_word:
                    words = _SYNONYMS.get(it.unit, set())
                    fitting = [c for c in fitting if _words(c) & words]
                else:
                    fitting = [c for c in fitting if c.unit and len(self.uses) == 1]
                if fitting and not is_told and self._is_open(it.name):
                    if not by_word:  # where the unit is all that is known, the liveliest
                        fitting.sort(key=lambda c: -float(np.nanstd(c.values)))
                    self._guess(it.name, fitting[0], is_sure=by_word and len(fitting) == 1)
        if len(self.uses) == 1:
            self._match_names(list(self.roles))
        if len(self.uses) == 1:
            after = self.uses[TIME].channel.number
            nameless = [it for it in self.spare if not it.heading and it.number > after]
            for variable, channel in zip(wanted, nameless, strict=False):
                if self._is_a_rate(channel):
                    break
                if self._is_open(variable.name):
                    self._guess(variable.name, channel)

    def _is_a_rate(self, channel: Channel) -> bool:
        """Whether it follows the slope of a column in use, and so is no further coordinate."""
        for role, use in self.uses.items():
            pair = np.array([np.gradient(use.channel.values[:300]), channel.values[:300]])
            pair = np.clip(pair, *np.nanpercentile(pair, [1, 99], axis=1, keepdims=True))
            pair = pair[:, np.isfinite(pair).all(axis=0)]
            if (
                role != TIME
                and pair.size
                and pair.std(axis=1).all()
                and np.corrcoef(pair)[0, 1] > 0.9
            ):
                return True
        return False

    def _guess(self, role: str, channel: Channel, is_sure: bool = False) -> None:
        self._use(role, channel)
        if not is_sure:
            self.notes.append(
                tr("{signal} is taken from {column}.", signal=role, column=channel.label)
            )

    def _match_names(self, roles: list[str]) -> None:
        for role in filter(self._is_open, roles):
            for it in self.spare:
                if _plain(it.name) == _plain(role) and _suits(it, self.roles[role]):
                    self._use(role, it)
                    break

    def _match_places(self) -> None:
        lengths = [it for it in self.spare if _suits(it, "m", "px") and not _words(it) & _RATES]
        xs, ys = ([it for it in lengths if axis in _words(it)] for axis in "xy")
        for index, (angle, pair) in enumerate(_places(self.system).items()):
            if index >= min(len(xs), len(ys)) or not all(map(self._is_open, (angle, *pair))):
                return
            self._use(pair[0], xs[index])
            self._use(pair[1], ys[index])

    def _assume_units(self, rows: Any) -> None:
        places = [it for pair in _places(self.system).values() for it in pair]
        in_degrees = False
        for role, (channel, unit) in sorted(self.uses.items(), key=lambda it: self.roles[it[0]]):
            own = self.roles[role]
            if unit or (role in places and self.is_file):
                continue
            if own == "rad" and self.is_file and len(values := _finite(channel.values[rows])):
                # No swing passes half a turn on both sides.
                swing = min(values.max(), -values.min())
                in_degrees = in_degrees or np.abs(values).max() > 6.4 or swing > 3.3
            unit = own.replace("rad", "deg") if in_degrees and own in ("rad", "rad/s") else own
            self.uses[role] = Use(channel, unit)
            if unit and self.is_file:
                self._note_unit(channel, unit)

    def _values(self, role: str, rows: Any, wanted: str = "") -> Array:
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
        if len(_finite(values)) < MIN_ROWS:
            cause = tr(
                "{column} has fewer than {least} numbers. Choose another.",
                column=channel.label,
                least=MIN_ROWS,
            )
            raise self.recording.error(cause)
        return values

    def _signals(self, rows: Any) -> dict[str, Array]:
        signals, done = self._angles(rows)
        for role in self.uses.keys() - done - {TIME}:
            if role in self.system.signals:
                values = self._values(role, rows)
                turns = self.is_file and self.system.signals[role].wraps
                signals[role] = unwrapped(values) if turns else values
        return {name: signals[name] for name in self.system.signals if name in signals}

    def _angles(self, rows: Any) -> tuple[dict[str, Array], set[str]]:
        """Those that come from places, and the roles used up. Each link hangs from the last."""
        angles: dict[str, Array] = {}
        done: set[str] = set()
        pivot: Any = None
        y_is_down = False
        names = [it.name for it in self.system.variables]
        for angle, pair in _places(self.system).items():
            if angle in self.uses or not all(it in self.uses for it in pair):
                break
            unit, done = self.uses[pair[0]].unit, done.union(pair)
            x, y = (self._values(it, rows, unit or self.uses[it].unit) for it in pair)
            labels = {
                axis: self.uses[it].channel.label for axis, it in zip("xy", pair, strict=True)
            }
            zero, sense = known(partial(bearings, self.system, names.index(angle)), (-1j, 1))
            if pivot is None:
                if not (circle := circle_of(x, y)):
                    self.notes.append(
                        tr(
                            "No angle follows from {x} and {y}: they lie on no clear arc.",
                            x=labels["x"],
                            y=labels["y"],
                        )
                    )
                    self.spare += [self.uses[it].channel for it in pair]
                    break
                pivot = circle.centre
                is_above = np.nanmedian(y) > pivot.imag
                y_is_down = is_above if zero.imag < 0.5 else unit == "px"
                self._note_pivot(angle, pivot, circle.radius, unit, y_is_down)
            else:
                self.notes.append(
                    tr(
                        "{signal} is worked out from {x} and {y}, about the bob before it.",
                        signal=angle,
                        x=labels["x"],
                        y=labels["y"],
                    )
                )
            link, pivot = x + 1j * y - pivot, x + 1j * y
            angles[angle] = unwrapped(sense * np.angle((link.conj() if y_is_down else link) / zero))
        return angles, done

    def _note_pivot(
        self, angle: str, pivot: complex, radius: float, unit: str, y_is_down: bool
    ) -> None:
        x, y, distance = (
            with_unit(format_number(it), unit) for it in (pivot.real, pivot.imag, radius)
        )
        if pivot:
            note = tr(
                "{signal} is worked out from x and y, which lie on a circle of radius {radius} "
                "about ({x}, {y}).",
                signal=angle,
                radius=distance,
                x=x,
                y=y,
            )
        else:
            note = tr(
                "{signal} is worked out from x and y, which lie {radius} from a pivot at the "
                "origin.",
                signal=angle,
                radius=distance,
            )
        self.notes.append(joined([note, tr("y is taken to point down.")]) if y_is_down else note)

    def _others(self, t: Array, rows: Any, units: dict[str, str], alone: bool) -> dict[str, Array]:
        """The columns that are left. If they are all there is, the clearest gives its period."""
        others: dict[str, Array] = {}
        for it in self.spare:
            if it.fault and alone:
                raise it.fault
            if it.fault:
                self.notes.append(tr("Not used: {cause}", cause=it.fault))
            else:
                name = it.title if it.title not in units else f"{it.title} ({it.number})"
                others[name], units[name] = it.values[rows], _unit(it)
        if alone and not others:
            raise self.recording.error(tr("it has no column of numbers beside the time. Add one."))
        if alone:
            self.notes.append(tr("No column matches a signal of this system."))
            found = {name: swing for name, it in others.items() if (swing := ringdown(t, it))}
            if found:
                best = max(found, key=lambda name: found[name].purity)
                self.notes.append(found[best].sentence(best))
                others = {best: others[best]} | others
        return others
