"""The signal that each column is, and its unit, where the user has not said."""

import re
import unicodedata
from typing import Any

import numpy as np

from simlab.core.values.messages import tr
from simlab.files.measurements.assignment import (
    RATES,
    SYNONYMS,
    TIME,
    Assignment,
    Use,
    finite,
    places_of,
    suits,
    words_in,
)
from simlab.files.recordings import Channel


def match_columns(table: Assignment) -> None:
    """By name, then as places, then by a like word or the unit, and last by order."""
    system, is_told = table.system, len(table.uses) > 1
    variables = [it.name for it in system.variables]
    _match_names(table, variables if table.is_file else list(table.roles))
    if table.is_file and not any(_plain(it.name) in ("x", "y") for it in system.variables):
        _match_places(table)
    wanted = system.principal_variables
    for by_word in (True, False):
        for it in wanted:
            fitting = [c for c in table.spare if suits(c, it.unit) and not words_in(c) & RATES]
            if by_word:
                words = SYNONYMS.get(it.unit, set())
                fitting = [c for c in fitting if words_in(c) & words]
            else:
                fitting = [c for c in fitting if c.unit and len(table.uses) == 1]
            if fitting and not is_told and table.is_open(it.name):
                if not by_word:  # where the unit is all that is known, the liveliest
                    fitting.sort(key=lambda c: -float(np.nanstd(c.values)))
                _guess(table, it.name, fitting[0], is_sure=by_word and len(fitting) == 1)
    if len(table.uses) == 1:
        _match_names(table, list(table.roles))
    if len(table.uses) == 1:
        after = table.uses[TIME].channel.number
        nameless = [it for it in table.spare if not it.heading and it.number > after]
        for variable, channel in zip(wanted, nameless, strict=False):
            if _is_a_rate(table, channel):
                break
            if table.is_open(variable.name):
                _guess(table, variable.name, channel)


def _is_a_rate(table: Assignment, channel: Channel) -> bool:
    """Whether it follows the slope of a column in use, and so is no further coordinate."""
    for role, use in table.uses.items():
        pair = np.array([np.gradient(use.channel.values[:300]), channel.values[:300]])
        pair = np.clip(pair, *np.nanpercentile(pair, [1, 99], axis=1, keepdims=True))
        pair = pair[:, np.isfinite(pair).all(axis=0)]
        if role != TIME and pair.size and pair.std(axis=1).all() and np.corrcoef(pair)[0, 1] > 0.9:
            return True
    return False


def _guess(table: Assignment, role: str, channel: Channel, is_sure: bool = False) -> None:
    table.use(role, channel)
    if not is_sure:
        table.notes.append(
            tr("{signal} is taken from {column}.", signal=role, column=channel.label)
        )


def _match_names(table: Assignment, roles: list[str]) -> None:
    for role in filter(table.is_open, roles):
        for it in table.spare:
            if _plain(it.name) == _plain(role) and suits(it, table.roles[role]):
                table.use(role, it)
                break


def _match_places(table: Assignment) -> None:
    lengths = [it for it in table.spare if suits(it, "m", "px") and not words_in(it) & RATES]
    xs, ys = ([it for it in lengths if axis in words_in(it)] for axis in "xy")
    for index, (angle, pair) in enumerate(places_of(table.system).items()):
        if index >= min(len(xs), len(ys)) or not all(map(table.is_open, (angle, *pair))):
            return
        table.use(pair[0], xs[index])
        table.use(pair[1], ys[index])


def assume_units(table: Assignment, rows: Any) -> None:
    places = [it for pair in places_of(table.system).values() for it in pair]
    in_degrees = False
    for role, (channel, unit) in sorted(table.uses.items(), key=lambda it: table.roles[it[0]]):
        own = table.roles[role]
        if unit or (role in places and table.is_file):
            continue
        if own == "rad" and table.is_file and len(values := finite(channel.values[rows])):
            # No swing passes half a turn on both sides.
            swing = min(values.max(), -values.min())
            in_degrees = in_degrees or np.abs(values).max() > 6.4 or swing > 3.3
        unit = own.replace("rad", "deg") if in_degrees and own in ("rad", "rad/s") else own
        table.uses[role] = Use(channel, unit)
        if unit and table.is_file:
            table.note_unit(channel, unit)


def _plain(name: str) -> str:
    """`θ₁`, `θ_{1}` and `Theta 1` are all theta1."""
    name = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"[\W_]", "", name.replace("θ", "theta").replace("ω", "omega"))
