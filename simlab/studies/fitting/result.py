"""What a fit found, in numbers, sentences and charts."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

import numpy as np

from simlab.core.engine.flow import Flow
from simlab.core.mechanics.signals import TIME, signal_axis
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.measurement import Measurement
from simlab.core.values.messages import arranged, joined, tr
from simlab.core.values.numbers import format_quantity
from simlab.core.values.reports import Axis, Chart, Report, Series, Table, heading
from simlab.core.values.rounding import with_uncertainty
from simlab.studies.fitting.shooting import Shooting, Trial, follow, signals_of
from simlab.studies.fitting.uncertainty import Uncertainty, uncertainty
from simlab.studies.fitting.unknowns import entries_of, start_values

_DRAWN = 20_000  # points of a curve, at the most


@dataclass(frozen=True, eq=False)
class Fit:
    """All in SI units. `errors` are one standard deviation.

    A value is a number, or a tuple with one for each link. It is NaN if it is `inseparable`, and
    `system` then has one of the many that fit. That starts as the model does at the first row.
    `model` includes the sensor's `offsets`, and sets off anew at each time in `stretches`.
    `rms` is over the signals that have the unit of the first.
    """

    values: dict[str, Any]
    errors: dict[str, Any]
    rms: float
    system: System = field(repr=False)
    measurement: Measurement = field(repr=False)
    model: dict[str, Array] = field(repr=False)
    residuals: dict[str, Array] = field(repr=False)
    start: dict[str, float]
    offsets: dict[str, float]
    stretches: tuple[float, ...] = field(repr=False)
    progress: float = field(default=1.0, repr=False)
    inseparable: tuple[tuple[str, ...], ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def unit(self) -> str:
        """That of `rms`."""
        return self.system.signals[next(iter(self.model))].unit

    def rows(self) -> Iterator[tuple[str, float, float, str]]:
        """The label, value, error and unit of each free number."""
        for name, values in self.values.items():
            numbers = np.ravel(values).tolist(), np.ravel(self.errors[name]).tolist()
            for entry, value, error in zip(entries_of(self.system, name), *numbers, strict=True):
                yield entry.label, value, error, entry.parameter.unit

    def summary(self) -> list[str]:
        """A line for each number that is known, and one for the residuals."""
        lines = [
            arranged(
                "{name} = {value}",
                name=label,
                value=with_uncertainty(value, error, unit)
                if math.isfinite(error)
                else format_quantity(value, unit),
            )
            for label, value, error, unit in self.rows()
            if math.isfinite(value)
        ]
        return [
            *lines,
            tr("The residuals are {rms} RMS.", rms=format_quantity(self.rms, self.unit, 3)),
        ]

    def report(self) -> Report:
        rows: list[tuple[float | str, ...]] = [
            (
                heading(label, unit),
                *(it if math.isfinite(it) else "" for it in (value, error)),
            )
            for label, value, error, unit in self.rows()
        ]
        rows.append((heading("rms", self.unit), self.rms, ""))
        table = Table((tr("parameter"), tr("value"), tr("uncertainty")), tuple(rows))
        title = tr("Fit to {data}", data=self.measurement.origin)
        notes = (*self.summary(), *self.notes, *self.measurement.notes)
        return Report(title, tuple(self._charts()), table, notes, self.progress)

    def _charts(self) -> Iterator[Chart]:
        shown = slice(None, None, len(self.measurement.t) // _DRAWN + 1)
        t, time = self.measurement.t[shown], signal_axis([TIME])
        for name, model in self.model.items():
            signal, data = self.system.signals[name], self.measurement.signals[name]
            both = (
                Series(tr("Model"), t, model[shown], "orange"),
                Series(tr("Measured"), t, data[shown], "ink", "dots"),
            )
            yield Chart(signal.label, time, signal_axis([signal]), both)
            left = Series("", t, self.residuals[name][shown], "red", "dots")
            title = tr("Residuals of {signal}", signal=signal.label)
            yield Chart(title, time, Axis(tr("Measured − model"), signal.unit), (left,))


def preview(shooting: Shooting, trial: Trial, done: float) -> Fit | None:
    """One run over the whole record, with the values so far."""
    with suppress(SimlabError):
        return replace(_unjudged(shooting, trial, 1), progress=done)
    return None


def _unjudged(shooting: Shooting, trial: Trial, stretches: int) -> Fit:
    record, unknowns, (parameters, offsets, nodes) = shooting.record, shooting.unknowns, trial.point
    measurement, t = record.measurement, record.clock
    firsts = record.kept[[shooting.rows[it.start] for it in shooting.parts[:stretches]]]
    states, model = (
        np.empty((len(t), trial.system.layout.size)),
        np.full((len(t), len(record.names)), np.nan),
    )
    for first, end, node in zip(firsts, [*firsts[1:], len(t)], nodes, strict=False):
        follow(Flow(), trial.system, node, t[first:end], states[first:end], record.period)
    model[firsts[0] :] = signals_of(record, trial.system, t[firsts[0] :], states[firsts[0] :])
    model[:, record.angles] += offsets
    data = np.column_stack([measurement.signals[it] for it in record.names])
    residuals = record.short_way(data - model)
    alike = [it.unit == record.signals[0].unit for it in record.signals]

    values = unknowns.by_name(unknowns.numbers(parameters))
    start = nodes[0] - trial.system.turns * np.rint(nodes[0] / math.tau)
    system, starting = unknowns.given.replace(values), start_values(trial.system, start)
    with suppress(SimlabError):  # a start beyond the limits of its parameters
        system = system.replace(starting)
    values |= {name: _plain(it) for name, it in starting.items()}
    return Fit(
        {name: values[name] for name in unknowns.names},
        {name: _plain(np.nan * np.ravel(values[name])) for name in unknowns.names},
        float(np.sqrt(np.nanmean(residuals[:, alike] ** 2))),
        system,
        measurement,
        dict(zip(record.names, model.T, strict=True)),
        dict(zip(record.names, residuals.T, strict=True)),
        dict(zip((it.name for it in system.variables), start.tolist(), strict=True)),
        {record.names[i]: float(it) for i, it in zip(record.angles, offsets, strict=True)},
        tuple(measurement.t[firsts].tolist()),
    )


def _plain(numbers: Any) -> Any:
    listed = np.ravel(numbers).tolist()
    return listed[0] if len(listed) == 1 else tuple(listed)


def finished(shooting: Shooting, trial: Trial) -> Fit:
    fit, known = _unjudged(shooting, trial, len(shooting.parts)), uncertainty(shooting, trial)
    unknowns = shooting.unknowns
    numbers = unknowns.numbers(trial.point.parameters)
    errors = known.parameters * np.where(unknowns.log, numbers, 1)
    for group in known.groups:
        numbers[group] = errors[group] = np.nan
    of_start = {name: _plain(it) for name, it in start_values(trial.system, known.start).items()}
    deviations = of_start | unknowns.by_name(errors)
    return replace(
        fit,
        values=fit.values | unknowns.by_name(numbers),
        errors={name: deviations[name] for name in fit.values},
        inseparable=tuple(
            tuple(dict.fromkeys(unknowns.entries[i].parameter.name for i in it))
            for it in known.groups
        ),
        notes=tuple(_notes(shooting, trial, known)),
    )


def _notes(shooting: Shooting, trial: Trial, known: Uncertainty) -> Iterator[str]:
    record, unknowns, vector = shooting.record, shooting.unknowns, trial.point.parameters
    labels = [it.label for it in unknowns.entries]
    if known.has_pattern and shooting.misfit(trial) > 0.5:
        yield tr(
            "The model explains little of the data, so do not trust these values. Check the "
            "columns and their units, or free other parameters."
        )
    elif known.has_pattern and record.unseen and len(shooting.parts) > 1:
        yield tr(
            "The search may have lost its way, so do not trust these values. Measure {names} too, "
            "or give better first guesses.",
            names=", ".join(record.unseen),
        )
    for group in known.groups:
        names = joined([labels[it] for it in group], ", ")
        if len(group) == 1:
            yield tr("The data do not determine {name}. Measure it another way.", name=names)
        elif len({unknowns.entries[it].parameter.name for it in group}) == 1:
            yield tr("The data cannot separate these: {names}.", names=names)
        else:
            yield tr(
                "The data cannot separate these: {names}. Measure one of them another way, and "
                "hold it fixed.",
                names=names,
            )
        yield from _ratios(shooting, trial, group)
    found = [it for it in range(len(labels)) if not any(it in group for group in known.groups)]
    for first, second in combinations(found, 2):
        if abs(known.correlation[first, second]) > 0.995:
            yield tr(
                "The data barely separate {first} from {second}, so a small error in the model or "
                "in a fixed value moves both. Hold one of them fixed if you can.",
                first=labels[first],
                second=labels[second],
            )
    for it in found:
        if vector[it] <= unknowns.low[it] or vector[it] >= unknowns.high[it]:
            limit = unknowns.numbers(vector)[it]
            yield tr(
                "{name} is at its limit of {limit}, so its uncertainty reaches to one side only.",
                name=labels[it],
                limit=format_quantity(limit, unknowns.entries[it].parameter.unit),
            )
    if known.has_pattern:
        yield tr(
            "The residuals have a pattern: the model lacks something, or the sensor's errors are "
            "not independent. The uncertainties are up to {factor:.1f} times as wide for it. "
            "Try freeing more parameters.",
            factor=known.widening,
        )
    if len(shooting.parts) > 1:
        yield tr(
            "No single run keeps in step with the data, as when the motion is chaotic. The model "
            "sets off anew in each of {count} stretches of about {span:.2g} s.",
            count=len(shooting.parts),
            span=record.duration / len(shooting.parts),
        )
    if record.system.prescribed:
        yield tr("The controller is left off.")
    if unused := [it for it in record.measurement.signals if it not in record.names]:
        yield tr("The fit leaves out {names}.", names=", ".join(unused))


def _ratios(shooting: Shooting, trial: Trial, group: list[int]) -> Iterator[str]:
    """Where doubling them all changes nothing, as with the masses of a chain."""
    unknowns, doubled = shooting.unknowns, trial.point.parameters
    members: dict[str, list[int]] = {}
    for it in group:
        members.setdefault(unknowns.entries[it].parameter.name, []).append(it)
    for name in members:
        doubled = unknowns.scaled(doubled, name, 2)
    other = shooting.attempt(trial.point._replace(parameters=doubled))
    if math.isclose(shooting.misfit(other), shooting.misfit(trial), rel_tol=1e-6):
        for name, places in members.items():
            if len(places) > 1 and unknowns.log[places].all():
                numbers = unknowns.numbers(trial.point.parameters)[places]
                ratios = " : ".join(f"{it:.2g}" for it in numbers / numbers[0])
                yield tr("The ratios of {name} are about {ratios}.", name=name, ratios=ratios)
