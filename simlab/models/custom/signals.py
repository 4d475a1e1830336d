"""The signals of a model: its coordinates, inputs, points and quantities, and its energies."""

from collections.abc import Callable

from simlab.core.mechanics.signals import Rows, Signal, stored
from simlab.core.values.arrays import Array
from simlab.core.values.palette import nth_hue
from simlab.models.common import Column, energy_signals
from simlab.models.custom.forces import HEAT, REFERENCE, WORK
from simlab.models.custom.mechanism import Mechanism
from simlab.models.custom.names import label, rate_label, rate_unit


def _row(table: Callable[[Rows], Array], index: int) -> Column:
    return lambda rows: rows.once(table)[index]


def signals_of(system: Mechanism) -> dict[str, Signal]:
    model, size = system.description, system.phase_size
    found = {}
    for i, it in enumerate(model.coordinates):
        hue, wraps = nth_hue(i), it.name in model.turning
        found[it.name] = Signal(label(it.name), it.unit, stored(2 * i), hue, wraps)
        found[it.rate_name] = Signal(
            rate_label(it.name), rate_unit(it.unit), stored(2 * i + 1), hue
        )
    others = [(it.name, it.unit, _row(system.inputs, i)) for i, it in enumerate(model.inputs)]
    for i, quantity in enumerate(model.quantities):
        others.append((quantity.name, quantity.unit, _row(system.quantities, i)))
    for i, (name, unit, column) in enumerate(others, len(model.coordinates)):
        behind = model.parameters_behind(name)
        found[name] = Signal(label(name), unit, column, nth_hue(i), reveals=behind)
    for i, point in enumerate(model.points):
        for axis, name in enumerate(point.names[:2]):
            column, behind = _row(system.places, 2 * i + axis), model.parameters_behind(name)
            place = Signal(label(name), "m", column, nth_hue(axis), reveals=behind)
            found.setdefault(name, place)
    excess = _row(system.energies, 2)
    energies = energy_signals(
        _row(system.energies, 0),
        _row(system.energies, 1),
        stored(size + HEAT),
        lambda rows: rows.states[:, size + WORK] + excess(rows),
        stored(size + REFERENCE),
        reveals=tuple(it.name for it in model.parameters),
    )
    return found | {system.own_signal(name): it for name, it in energies.items()}
