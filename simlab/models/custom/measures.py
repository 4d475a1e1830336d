"""What `simlab sweep` can measure of any model, from one run that lasts `duration`."""

import math
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from simlab.core.arrays import Array
from simlab.core.commands import Experiment
from simlab.core.model import Measure
from simlab.core.motion import simulate
from simlab.core.trace import Trace
from simlab.models.custom.description import Description
from simlab.models.custom.mechanism import Mechanism
from simlab.models.lyapunov import LYAPUNOV

_SAMPLES_PER_SECOND = 1000
_SAMPLES = (2000, 200_000)  # at least, and at most


def measures_of(model: Description) -> dict[str, Measure]:
    first = model.coordinates[0].name
    found = {"period": Measure("s", f"Mean period of {first}", partial(_measure, _period, first))}
    units = {it.name: it.unit for it in model.coordinates}
    for name, own_unit in (units | {it.name: it.unit for it in model.quantities}).items():
        for kind, (reduce, unit, words) in _KINDS.items():
            compute = partial(_measure, reduce, name)
            found[f"{kind}_{name}"] = Measure(unit or own_unit, f"{words} of {name}", compute)
    return found | {"lyapunov": LYAPUNOV}


@lru_cache(maxsize=1)  # the measures of one point of a sweep share their run
def _run(system: Mechanism) -> Trace:
    duration = system.setting("duration")
    count = round(np.clip(duration * _SAMPLES_PER_SECOND, *_SAMPLES))
    return simulate(Experiment(system), np.linspace(0, duration, count + 1))


def _measure(reduce: Callable[[Array, Array], float], signal: str, system: Mechanism) -> float:
    trace = _run(system)
    return float(reduce(trace["t"], trace[signal]))


def _period(t: Array, values: Array) -> float:
    """The mean time between upward passes through the middle of the range."""
    level = values - (values.max() + values.min()) / 2
    before = np.flatnonzero((level[:-1] < 0) & (level[1:] >= 0))
    if len(before) < 2 or np.ptp(values) < 1e-9 * np.abs(values).max():
        return math.nan
    passes = t[before] + (t[1] - t[0]) * level[before] / (level[before] - level[before + 1])
    return (passes[-1] - passes[0]) / (len(passes) - 1)


def _final(t: Array, values: Array) -> float:
    return values[-1]


def _greatest(t: Array, values: Array) -> float:
    return values.max()


def _least(t: Array, values: Array) -> float:
    return values.min()


_KINDS = {
    "final": (_final, "", "Last value"),
    "max": (_greatest, "", "Greatest value"),
    "min": (_least, "", "Least value"),
    "period": (_period, "s", "Mean period"),
}
