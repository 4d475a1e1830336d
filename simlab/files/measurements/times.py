"""The time of a recording: its column, its unit, and the rows of each trial."""

from typing import Any

import numpy as np

from simlab.core.values.errors import quoted, unknown
from simlab.core.values.messages import tr, tr_count
from simlab.files.measurements.assignment import (
    MIN_ROWS,
    SYNONYMS,
    TIME,
    Assignment,
    Use,
    finite,
    suits,
    words_in,
)
from simlab.files.recordings import Channel

_TIME = {"t", "time", "times", "timestamp", "zeit", "temps", "tiempo", "tempo", "tijd", "seconds"}
_CLOCKS = {"millis": "ms", "ms": "ms", "milliseconds": "ms", "micros": "µs", "us": "µs"}
_COUNTERS = {"frame", "frames", "n", "index", "sample", "step", "i"}
_TRIALS = {"trial", "run", "versuch", "essai"}


def timed_rows(table: Assignment) -> tuple[dict[str, Any], Any]:
    """The rows of each trial, and those of the chosen one in the order of their times."""
    table.check_count(np.arange(table.size))
    trials = _side_by_side(table, table.trial) or _one_after_another(table)
    table.trial = _choose(table, table.trial, list(trials))
    rows = _rising(table, trials[table.trial])
    if not table.uses[TIME].unit:
        _assume_time_unit(table, rows)
    return trials, rows


def _is_time(channel: Channel) -> bool:
    words = words_in(channel)
    return suits(channel, "s") and bool(words & _TIME or (words and words <= set(_CLOCKS)))


def _side_by_side(table: Assignment, trial: str) -> dict[str, Any]:
    """Runs that each have a time column of their own. Only the chosen run's columns stay."""
    clocks = [it for it in table.recording.channels if _is_time(it)]
    alike = [it for it in clocks if words_in(it) == words_in(clocks[0])]
    if all(np.array_equal(it.values, alike[0].values, True) for it in alike):
        table.spare = [it for it in table.spare if it not in alike[1:]]
        return {}
    names = [str(i + 1) for i in range(len(alike))]
    starts = [it.number for it in alike]

    def run_of(channel: Channel) -> int:
        return max(int(np.searchsorted(starts, channel.number, "right")) - 1, 0)

    told = [run_of(it.channel) for it in table.uses.values()]
    index = names.index(trial) if trial in names else next(iter(told), 0)
    table.trial = trial or names[index]
    own = {it.number - starts[index]: it for it in table.recording.channels if run_of(it) == index}
    table.spare = [it for it in table.spare if run_of(it) == index]
    for role, (channel, unit) in list(table.uses.items()):  # the like column of this run
        if not (like := own.get(channel.number - starts[run_of(channel)])):
            cause = tr(
                "trial {name} has nothing like {column}. Choose another.",
                name=table.trial,
                column=channel.label,
            )
            raise table.recording.error(cause)
        table.use(role, like, unit)
    if TIME not in table.uses:
        table.use(TIME, alike[index])
    return dict.fromkeys(names, np.flatnonzero(np.isfinite(table.uses[TIME].channel.values)))


def _one_after_another(table: Assignment) -> dict[str, Any]:
    """The rows of each trial: by a column that numbers them, or where the clock restarts."""
    if TIME not in table.uses:
        _find_time(table)
    clock = table.uses[TIME].channel
    rows = np.flatnonzero(np.isfinite(clock.values))
    table.check_count(rows)
    if (blank := table.size - len(rows)) > 0:
        table.notes.append(
            tr_count(
                "{count} row has no time, and is left out.",
                "{count} rows have no time, and are left out.",
                blank,
            )
        )
    for it in table.spare:
        if words_in(it) & _TRIALS or (not it.heading and it.number < clock.number):
            marks = it.values[rows]
            parts = (
                np.split(rows, np.flatnonzero(np.diff(marks)) + 1)
                if len(np.unique(marks)) * MIN_ROWS <= len(rows)
                else []
            )
            trials = {f"{it.values[part[0]]:g}": part for part in parts}
            if parts and len(trials) == len(parts) and (marks % 1 == 0).all():
                table.spare.remove(it)
                return trials
    t = clock.values[rows]
    restarts = np.flatnonzero((np.diff(t) < 0) & (t[1:] - t[0] < 0.05 * (t[:-1] - t[0]))) + 1
    ahead = t[np.minimum(restarts + 1, len(t) - 1)]
    parts = np.split(rows, restarts[ahead < t[restarts - 1]])  # one stray time is no restart
    if min(map(len, parts)) < MIN_ROWS:
        parts = [rows]
    return {str(number): it for number, it in enumerate(parts, 1)}


def _find_time(table: Assignment) -> None:
    def rises(channel: Channel) -> bool:
        steps = np.diff(finite(channel.values))
        is_counter = bool(words_in(channel) & _COUNTERS) or (steps == 1).all()
        return not is_counter and (steps > 0).mean() > 0.8 and (steps < 0).mean() < 0.01

    named = [it for it in table.spare if _is_time(it)]
    timed = (it for it in table.spare if suits(it, "s") and not words_in(it) & SYNONYMS["rad"])
    if not (clock := next(iter(named), None) or next(filter(rises, timed), None)):
        if fault := next((it.fault for it in table.spare if it.fault), None):
            raise fault
        cause = tr('no column holds the time. Add one that rises, with the heading "t [s]".')
        raise table.recording.error(cause, 0 if table.is_file else None)
    table.use(TIME, clock)
    if not named:
        table.notes.append(tr("The time is taken from {column}, which rises.", column=clock.label))


def _choose(table: Assignment, trial: str, trials: list[str]) -> str:
    if trial and trial not in trials:
        raise unknown(tr("no trial {name}.", name=quoted(trial)), trial, trials, "columns")
    if trials[1:]:
        table.notes.append(
            tr(
                "Of {total} trials, trial {name} is used.",
                total=len(trials),
                name=trial or trials[0],
            )
        )
    return trial or trials[0]


def _rising(table: Assignment, rows: Any) -> Any:
    t = table.uses[TIME].channel.values[rows]
    steps = np.diff(t)
    if len(t) > 1 and (steps < 0).all():  # newest first
        return _rising(table, rows[::-1])
    if len(back := np.flatnonzero(steps < 0)):
        before, after = (f"{it:.10g}" for it in t[back[0] : back[0] + 2])
        cause = tr(
            "the time goes back from {before} to {after}. Mend or delete that row.",
            before=before,
            after=after,
        )
        raise table.recording.error(cause, rows[back[0] + 1])
    if repeats := int((steps == 0).sum()):
        table.notes.append(
            tr_count(
                "{count} row repeats a time, and is left out.",
                "{count} rows repeat a time, and are left out.",
                repeats,
            )
        )
        rows = rows[np.append(True, steps > 0)]
    table.check_count(rows)
    return rows


def _assume_time_unit(table: Assignment, rows: Any) -> None:
    clock, unit = table.uses[TIME].channel, "s"
    if table.is_file:
        step = np.median(np.diff(clock.values[rows]))
        said = [_CLOCKS[it] for it in words_in(clock) if it in _CLOCKS]
        unit = said[0] if said else "µs" if step >= 1000 else "ms" if step >= 1 else "s"
    table.uses[TIME] = Use(clock, unit)
    if unit != "s":
        table.note_unit(clock, unit)
