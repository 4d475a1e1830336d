"""What a sweep measures at each point: a name, or a formula of names."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from simlab.api.running import run_setup
from simlab.core.engine.commands import time_of
from simlab.core.engine.motion import MAX_DURATION
from simlab.core.engine.trace import Trace
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError, quoted, unknown
from simlab.core.values.expressions import Name, Node
from simlab.core.values.formulas import (
    CONSTANTS,
    OutOfDomain,
    evaluate,
    names_in,
    parse_formula,
)
from simlab.core.values.hidden import given_away
from simlab.core.values.messages import tr
from simlab.core.values.notices import warn
from simlab.core.values.parameters import Count, Number, Numbers, Values
from simlab.files.setups import Setup
from simlab.studies.notebook.book import whole_of
from simlab.studies.notebook.dimensions import units_of

_EXTREMES: dict[str, Callable[[Array], Any]] = {"min": np.min, "max": np.max}


class Measuring:
    """The names that a sweep may use. A measure goes before a signal, and that before a value."""

    def __init__(self, setup: Setup, points: Sequence[Values]) -> None:
        # The first point may have links that the last one lacks, or the other way round.
        first, last = (setup.with_values(points[it]) for it in (0, -1))
        signals = first.system.signals | last.system.signals
        extremes = {f"{prefix}_{key}": it for prefix in _EXTREMES for key, it in signals.items()}
        observed = {name: it.unit for name, it in (extremes | signals | setup.measures).items()}
        given = {name: unit for it in (first, last) for name, (_, unit) in _parameters(it).items()}
        self.units = given | observed
        self._setup, self._observed, self._varied = setup, observed, points[0]

    def unit(self, measure: str) -> str:
        tree = self.formula(measure)
        if measure in self.units:
            return self.units[measure]
        known = {it: self.units[it] for it in names_in(tree) if it in self.units}
        return units_of(Name(""), tree, known, [""])[""]

    def formula(self, measure: Any) -> Node:
        """Checked, so that a mistake is found before any work is done."""
        is_formula = isinstance(measure, str) and measure not in self.units
        tree = parse_formula(measure) if is_formula else Name(str(measure))
        for name in names_in(tree):
            if name not in self.units and name not in CONSTANTS:
                raise self._no_such(name)
        return tree

    def check_distinct(self, measure: str) -> None:
        for name in (it for it in names_in(self.formula(measure)) if it in self._varied):
            if name in self._observed:
                raise SimlabError(
                    tr("{name} is both varied and measured. Measure max_{name} instead.", name=name)
                )
        if measure in self._varied:
            raise SimlabError(
                tr("{name} is varied, so it has a column already. Leave it out.", name=measure)
            )

    def observed(self, trees: Sequence[Node]) -> list[str]:
        """The measures and signals that these formulas need."""
        names = dict.fromkeys(name for it in trees for name in names_in(it))
        return [it for it in names if it in self._observed]

    def _no_such(self, name: str) -> SimlabError:
        setup = self._setup
        if name in setup.hidden or whole_of(name) in setup.hidden:
            return given_away(name)
        cause = tr("no measure {name} in {scene}.", name=quoted(name), scene=setup.model.name)
        return unknown(
            cause, name, dict.fromkeys([*setup.measures, *setup.system.signals, *self.units])
        )


def _parameters(setup: Setup) -> dict[str, tuple[float | None, str]]:
    """Each visible number and its unit. A list is `length_1`, … and, if all agree, `length`."""
    found: dict[str, tuple[float | None, str]] = {}
    for name, value in setup.values.items():
        parameter = setup.model.system.schema[name]
        if isinstance(parameter, Number | Count):
            found[name] = value, parameter.unit
        elif isinstance(parameter, Numbers):
            found[name] = value[0] if len(set(value)) == 1 else None, parameter.unit
            for number, entry in enumerate(value, 1):
                found.setdefault(f"{name}_{number}", (entry, parameter.unit))
    return found


def measure_point(
    setup: Setup, trees: Mapping[str, Node], observed: Sequence[str], until: Any
) -> list[float]:
    given = _parameters(setup)
    values = dict(CONSTANTS)
    for name in (it for tree in trees.values() for it in names_in(tree) if it not in observed):
        value = given[name][0] if name in given else values.get(name, math.nan)
        if value is None:
            raise SimlabError(
                tr("the entries of {name} differ. Name one, as in {name}_1.", name=name), name
            )
        values[name] = value
    values |= _observe(setup, observed, until)
    return [_value(text, tree, values) for text, tree in trees.items()]


def _value(text: str, tree: Node, values: Mapping[str, float]) -> float:
    try:
        return float(evaluate(tree, values))
    except OutOfDomain:
        warn(tr("{formula} has no finite real value at some points, which get NaN.", formula=text))
        return math.nan


def _observe(setup: Setup, names: Sequence[str], until: Any) -> dict[str, float]:
    measures, system = setup.model.measures, setup.experiment.system
    found = {it: measures[it].of(system, setup.hidden) for it in names if it in measures}
    if of_signals := [it for it in names if it not in measures]:
        ends_suffice = all(it in system.signals for it in of_signals)
        trace = run_setup(setup, until, MAX_DURATION if ends_suffice else time_of(1))
        found |= {name: _summary(trace, name) for name in of_signals}
    return found


def _summary(trace: Trace, name: str) -> float:
    """NaN for the signal of a link that this point of the sweep does not have."""
    if name in trace:
        return float(trace[name][-1])
    prefix, _, signal = name.partition("_")
    known = prefix in _EXTREMES and signal in trace
    return float(_EXTREMES[prefix](trace[signal])) if known else math.nan
