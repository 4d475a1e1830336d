"""The kinds and versions of Simlab's files.

Format 1 saved a snapshot as one list, in the order that each state then had. Format 2 names each
entry, so that a layout is free to change. A file of format 1 also keeps the defaults of its day.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from simlab.core.mechanics.system import System

FORMAT = 2

_ACCOUNT = ("heat", "work", "reference")


def as_of_format(system: System, version: float, from_file: bool) -> System:
    """With the defaults that a file of that format takes for granted."""
    is_arm = system.name == "arm" and not from_file
    return system.replace({"tip_speed": False}) if version < 2 and is_arm else system


def _format_1_entries(system: System, from_file: bool) -> list[tuple[str, int]]:
    """The name and the length of each part of the list; a length of 0 is a bare number."""

    def singles(*names: str) -> list[tuple[str, int]]:
        return [(it, 0) for it in names]

    phase, links = ("phase", len(system.variables)), len(system.coordinates)
    if from_file:
        return [phase, *singles(*_ACCOUNT, "point", "grip", "hand_x", "hand_y", "push")]
    match system.name:
        case "pendulum" | "damped":
            return [phase, *singles(*_ACCOUNT, "point", "hand_x", "hand_y", "push")]
        case "oscillator":
            held = singles("work", "heat", "force", "reference", "ring", "arc", "miss")
            return [phase, *held, ("begun", 3), ("planned", 3)]
        case "balance":
            troubles = ("trouble", "trouble_time", "fault")
            return [phase, *singles("effort", "begun", "body", "push", *troubles)]
    rows = [phase, ("command", links), ("via", links), ("goal", links), ("rate", 0), ("target", 2)]
    return [*rows, *singles("swing_end", "busy", "alerts", "playing")]


def named_states(system: System, numbers: Sequence[float], from_file: bool) -> list[dict[str, Any]]:
    """A list of format 1 as the tables of format 2: the system's, then any companion's."""
    entries, tables, rest = _format_1_entries(system, from_file), [], list(numbers)
    size = sum(length or 1 for _, length in entries)
    while len(rest) >= size:
        table: dict[str, Any] = {}
        for name, length in entries:
            table[name], rest = rest[:length] if length else rest[0], rest[length or 1 :]
        if "grip" in system.layout and "grip" not in table:  # a chain's point was the held bob
            table["grip"] = float(table["point"] != 0)
            table["point"] = table["point"] or float(table["push"] != 0)
        if "via" in table:  # the arm had all its angles first, and then their rates
            start = system.start()  # for the block and the tilt, which it had not
            table = {k: start[it].tolist() for k, it in system.layout.entries.items()} | table
            table["phase"] = np.reshape(table["phase"], (2, -1)).T.ravel().tolist()
        tables.append(table)
    return [] if rest else tables


def is_model(document: dict[str, Any]) -> bool:
    """Whether a parsed TOML file is a model, even a faulty one, rather than a setup."""
    keys = {key.strip().lower() for key in document}
    return "scene" not in keys and not keys.isdisjoint(
        {"coordinates", "states", "points", "energy"}
    )
