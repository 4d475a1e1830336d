"""The free parameters as one vector. One that is positive by nature enters by its logarithm."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from simlab.controllers.parameters import loop_parameters
from simlab.controllers.settings import LoopSettings
from simlab.core.mechanics.description import Effect
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.hidden import known
from simlab.core.values.messages import arranged, labelled, tr
from simlab.core.values.parameters import Number, Numbers

_TOLERANCE = 1e-11  # the integrator's, at the loosest: differences of runs must be smooth
_SETTINGS = ("tol", "twin_offset", "duration")
_OF_LOOP = ("sample_time", "delay", "noise", "disturbance_time")  # no run is smooth in these
_SPECIFICATIONS = ("max_rise_time", "max_overshoot", "max_settling_time", "max_steady_error")


def fittable(system: System) -> list[str]:
    """The parameters that may be free, besides those of the start, which always are."""
    settings = {system.own(it) for it in _SETTINGS}
    if isinstance(system, LoopSettings) and system.input_variables:
        settings |= {system.own(it) for it in (*_OF_LOOP, *_SPECIFICATIONS)}
        unused = (it for it in loop_parameters() if not known(partial(system.uses, it)))
        settings |= set(map(system.own, unused))
    return [
        name
        for name, it in system.schema.items()
        if isinstance(it, Number | Numbers) and not it.starts and name not in settings
        if _moves_by_itself(system)
    ]


def _moves_by_itself(system: System) -> bool:
    """One that plays a plan is fitted without it, if it then swings about an equilibrium."""
    return not system.prescribed or system.has_equilibrium


class Entry(NamedTuple):
    """One number of a parameter."""

    parameter: Number | Numbers
    place: int
    label: str


def entries_of(system: System, name: str) -> list[Entry]:
    parameter = system.schema[name]
    assert isinstance(parameter, Number | Numbers)
    count = np.size(system.values[name])
    label = labelled(name, parameter.label)
    if isinstance(parameter, Number) or count == 1:
        return [Entry(parameter, 0, label)]
    return [
        Entry(parameter, i, arranged("{name} ({place})", name=label, place=parameter.place(i)))
        for i in range(count)
    ]


def start_values(system: System, phase: Array) -> dict[str, Any]:
    """The parameters that start it there, if it has such."""
    try:
        return dict(system.starting_at(phase))
    except NotImplementedError:
        return {}


class Unknowns:
    def __init__(self, system: System, free: Sequence[str]) -> None:
        if not _moves_by_itself(system):
            raise SimlabError(
                tr("{scene} follows a plan, so it has no motion to fit.", scene=system.name)
            )
        if system.memory and not system.prescribed:
            raise SimlabError(
                tr(
                    "a fit cannot follow a controller with samples or states of its own. "
                    "Use continuous feedback of the whole state, or no controller."
                )
            )
        self.names = list(dict.fromkeys(system.parameter(it).name for it in free))
        allowed, starts = fittable(system), start_values(system, system.start_phase)
        for name in self.names:
            if name not in allowed and name not in starts:
                cause = tr(
                    "{name} cannot be fitted. Choose from {names}.",
                    name=name,
                    names=", ".join(allowed),
                )
                raise SimlabError(cause, name)
        self.entries = [e for it in self.names if it in allowed for e in entries_of(system, it)]
        is_loose = (system.setting("tol") or 0) > _TOLERANCE
        self.given = system
        self._bare = system.replace({system.own("tol"): _TOLERANCE} if is_loose else {})
        self._bare.omitted |= {Effect.COMPANION, Effect.ACCOUNT}
        if system.prescribed:
            self._bare.omitted |= {Effect.CONTROL}
        parameters = [it.parameter for it in self.entries]
        self._limits = np.array([it.limits for it in parameters], float).reshape(-1, 2).T
        self.log = self._limits[0] > 0
        self.low, self.high = map(self._vector, self._limits)
        given = [np.ravel(system.values[it.parameter.name])[it.place] for it in self.entries]
        self.guess = self._vector(np.array(given, float))
        spans = np.array([min(np.ptp(it.span or it.limits), 1e3) for it in parameters])
        self.size = np.where(self.log, 1, np.where(self.guess, np.abs(self.guess), spans / 10))

    def _vector(self, numbers: Array) -> Array:
        return np.log(numbers, out=numbers.copy(), where=self.log)

    def numbers(self, vector: Array) -> Array:
        return np.clip(np.exp(vector, out=vector.copy(), where=self.log), *self._limits)

    def by_name(self, numbers: Array) -> dict[str, Any]:
        """A number for each parameter, or a tuple where it has several."""
        found: dict[str, list[float]] = {}
        for entry, number in zip(self.entries, numbers.tolist(), strict=True):
            found.setdefault(entry.parameter.name, []).append(number)
        return {name: it[0] if len(it) == 1 else tuple(it) for name, it in found.items()}

    def system(self, vector: Array) -> System:
        """With no companion."""
        return self._bare.replace(self.by_name(self.numbers(vector)))

    def scaled(self, vector: Array, name: str, factor: float) -> Array:
        """With each entry of one parameter so many times as large."""
        chosen = np.array([it.parameter.name == name for it in self.entries])
        moved = np.where(self.log, vector + math.log(factor), vector * factor)
        return np.clip(np.where(chosen, moved, vector), self.low, self.high)
