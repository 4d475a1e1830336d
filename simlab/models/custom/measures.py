"""The measures that any model has, beside its signals: periods, and the Lyapunov exponent."""

import math
from functools import partial

import numpy as np

from simlab.core.engine.motion import Motion
from simlab.core.mechanics.signals import Rows
from simlab.core.values.messages import tr
from simlab.models.custom.description import Description
from simlab.models.custom.mechanism import Mechanism
from simlab.models.custom.names import spare
from simlab.studies.lyapunov import LYAPUNOV
from simlab.studies.study import Measure

_SAMPLES_PER_SECOND = 1000
_SAMPLES = (2000, 200_000)  # at least, and at most


def measures_of(model: Description) -> dict[str, Measure]:
    names = [*(it.name for it in model.principals), *(it.name for it in model.quantities)]
    periods = {
        f"period_{it}": Measure(
            "s",
            tr("Mean period of {name}, over the duration", name=it),
            partial(period, it),
            reveals=(),
            label=tr("Period of {name}", name=it),
        )
        for it in names
    }
    found = {
        "period": periods[f"period_{names[0]}"],
        **periods,
        "lyapunov": LYAPUNOV,
    }
    return {spare(name, model.declared): it for name, it in found.items()}


def period(signal: str, system: Mechanism) -> float:
    """The mean time between upward passes through the middle of the signal's range."""
    duration = system.setting("duration")
    t = np.linspace(0, duration, round(np.clip(duration * _SAMPLES_PER_SECOND, *_SAMPLES)) + 1)
    values = system.signals[signal].compute(Rows(t, Motion.alone(system).states(t)))
    level = values - (values.max() + values.min()) / 2
    before = np.flatnonzero((level[:-1] < 0) & (level[1:] >= 0))
    if len(before) < 2 or np.ptp(values) < 1e-9 * np.abs(values).max():
        return math.nan
    passes = t[before] + t[1] * level[before] / (level[before] - level[before + 1])
    return float(passes[-1] - passes[0]) / (len(passes) - 1)
