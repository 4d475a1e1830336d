"""The figures of a step response, by the definitions of python-control's `step_info`.

They are shares of the way from the start to the final value. Times fall between the samples, on
the straight line that joins them.
"""

from dataclasses import dataclass
from math import nan

import numpy as np

from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr

RISE = 0.1, 0.9
BAND = 0.02  # about the final value
_PROOF = 0.2  # a response has settled if it spends this last share of the run within the band
_NO_WAY = 1e-6  # a final value this near the start, for the largest excursion, is the start


@dataclass(frozen=True)
class StepFigures:
    """A figure that the response does not have is NaN, and `reason` says why."""

    rise_time: float = nan
    overshoot: float = nan  # in per cent
    settling_time: float = nan  # since the first sample
    steady_error: float = nan  # |reference − final|
    final: float = nan
    reason: str = ""


def step_figures(
    times: Array, values: Array, reference: float, *, start: float = 0.0, final: float | None = None
) -> StepFigures:
    """Of an output that was at `start` until it was asked for `reference`, at the first time.

    Unless the `final` value is known, it is the last one, provided that the output has settled.
    """
    if len(times) < 2:
        return StepFigures(reason=tr("The run is too short to show a step. Run it for longer."))
    if not np.isfinite(values).all():
        return StepFigures(reason=tr("The output grows without bound, so it has no final value."))
    end = float(values[-1] if final is None else final)
    error, excursion = abs(reference - end), np.abs(values - start).max()
    late = values[np.searchsorted(times, times[-1] - _PROOF * np.ptp(times), "right") - 1 :]
    stays = np.abs(late - end).max()
    unsettled = tr("The output has not settled by the end of the run. Run it for longer.")

    if abs(end - start) <= _NO_WAY * excursion:
        if final is None and stays > BAND * excursion:
            return StepFigures(reason=unsettled)
        reason = tr("The output ends where it began, so there is no step to measure.")
        return StepFigures(steady_error=error, final=end, reason=reason)
    settles = stays < BAND * abs(end - start)
    if final is None and not settles:
        return StepFigures(reason=unsettled)

    way = (values - start) / (end - start)
    low, high = (_first_at(times, way, level) for level in RISE)
    has_peaked = settles or way[-1] < way.max() > 1
    return StepFigures(
        rise_time=high - low,
        overshoot=100 * max(float(way.max()) - 1, 0.0) if has_peaked else nan,
        settling_time=_settled_at(times, way) - float(times[0]) if settles else nan,
        steady_error=error,
        final=end,
        reason="" if settles else unsettled,
    )


def _first_at(times: Array, way: Array, level: float) -> float:
    reached = np.flatnonzero(way >= level)
    if not reached.size:
        return nan
    return _crossing(times, way, reached[0] - 1, level) if reached[0] else float(times[0])


def _settled_at(times: Array, way: Array) -> float:
    outside = np.flatnonzero(np.abs(way - 1) >= BAND)
    if not outside.size:
        return float(times[0])
    last = outside[-1]
    return _crossing(times, way, last, 1 + BAND * np.sign(way[last] - 1))


def _crossing(times: Array, way: Array, before: int, level: float) -> float:
    share = (level - way[before]) / (way[before + 1] - way[before])
    return float(times[before] + share * (times[before + 1] - times[before]))
