"""Finding the periodic drive in a model's formulas."""

import math
from collections.abc import Iterator, Mapping
from fractions import Fraction

import numpy as np

from simlab.core.mechanics.description import Drive
from simlab.core.values.arrays import Array
from simlab.core.values.expressions import Name, Operation
from simlab.core.values.formulas import Formula, walk
from simlab.models.custom.description import Description
from simlab.models.custom.scope import Scope, Undefined

_MOST_HARMONICS = 12


def drive_of(model: Description, values: Mapping[str, float]) -> Drive | None:
    """There is one if the model's waves have steady frequencies, and a period in common."""
    if not model.waves or (frequency := _fundamental(model, values)) is None:
        return None
    amplitude = next(_amplitudes(model), "")
    tuning = model.depends_on(*(Formula(it.arguments[0]) for it in model.waves))
    for name in (it.name for it in model.parameters if it.name in tuning):
        value = values[name] or 1.0
        once, twice = (_fundamental(model, {**values, name: it}) for it in (value, 2 * value))
        for power in (1, -1):
            if once and twice and math.isclose(twice, once * 2.0**power):
                return Drive(frequency, amplitude, name, value / once**power, power)
    return Drive(frequency, amplitude)


def _fundamental(model: Description, values: Mapping[str, float]) -> float | None:
    def phases(t: float) -> Array:
        scope = Scope(model, {**values, "t": t})
        return np.array([scope.value(Formula(it.arguments[0])) for it in model.waves])

    try:
        rates, later = phases(1) - phases(0), phases(7.3) - phases(0)
    except Undefined:
        return None
    if not np.allclose(later, 7.3 * rates, rtol=1e-9, atol=1e-12):
        return None
    if not len(rates := np.abs(rates[rates != 0])):
        return 0.0
    ratios = (rates / rates.min()).tolist()
    fractions = [Fraction(it).limit_denominator(_MOST_HARMONICS) for it in ratios]
    if not all(map(math.isclose, ratios, fractions)):
        return None
    return float(rates.min()) / math.lcm(*(it.denominator for it in fractions)) / math.tau


def _amplitudes(model: Description) -> Iterator[str]:
    """The parameters that multiply every wave, and are used for nothing else."""
    nodes = [node for it in model.formulas() for node in walk(it.tree)]
    products = [it.operands for it in nodes if isinstance(it, Operation) and it.operator == "*"]
    for name in (it.name for it in model.parameters):
        scaled = [it for it in products if Name(name) in it and not set(it).isdisjoint(model.waves)]
        everywhere = sum(it in model.waves for it in nodes)
        if len(scaled) == nodes.count(Name(name)) == everywhere:
            yield name
