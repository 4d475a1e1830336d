"""Where the parts of a running model are, and where they are going."""

import math

import numpy as np

from simlab.core.engine.motion import Motion
from simlab.core.mechanics.points import places_at
from simlab.core.values.arrays import Array
from simlab.models.custom.mechanism import Mechanism
from simlab.models.custom.poses import Places, Poses
from simlab.models.custom.scenery import Scenery

_FORECAST_SAMPLES = 300
_FORECAST_STEPS = 1000  # a millisecond or so
_STILL_GOING = 1.5  # how much further away it is at the end of a forecast than halfway
_STRETCH = 6  # times the room that it takes across its way


def scenery_of(system: Mechanism) -> Scenery:
    return Scenery(system.description, system.scope(0.0, system.start_phase))


def poses_at(system: Mechanism, scenery: Scenery, t: float | Array, states: Array) -> Poses:
    """The points come from the generated code, which is quicker than their formulas."""
    phase = dict(zip(system.description.phase_names, states.T, strict=False))
    poses = scenery.given.changed(phase | {"t": t})
    poses.centres = places_at(system, t, states).astype(complex) @ [1, 1j]
    return poses


def forecast(
    system: Mechanism, scenery: Scenery, t: float, phase: Array, seconds: float
) -> tuple[Poses, float]:
    """The poses over the next `seconds`, or as far as is quickly known, and the top speed."""
    state, times = np.zeros(system.layout.size), np.linspace(t, t + seconds, _FORECAST_SAMPLES)
    state[system.layout.phase] = phase
    states = Motion.alone(system, state, t).preview(times, _FORECAST_STEPS)
    states = within_limits(scenery, states if len(states) else state[np.newaxis])
    poses = poses_at(system, scenery, times[: len(states)], states)
    with np.errstate(all="ignore"):
        speeds = np.abs(np.diff(poses.centres, axis=0)) / (times[1] - times[0])
    return poses, float(speeds[speeds < math.inf].max(initial=0.0))


def first_stretch(scenery: Scenery, poses: Poses) -> Places | None:
    """Where a model that runs off along the ground begins to. None for one that stays."""
    has_ground = scenery.surfaces or any(it.side for it in scenery.tracks)
    is_framed = scenery.limits or any(axis == "x" for axis, *_ in scenery.model.view)
    if is_framed or not has_ground:
        return None
    moves = np.nan_to_num(poses.centres - poses.centres[0])
    point = np.abs(moves[-1]).argmax()
    halfway, way = moves[[len(moves) // 2, -1], point]
    if not abs(way) > _STILL_GOING * abs(halfway):
        return None
    places = scenery.extent(poses)
    places = places[np.isfinite(places)]
    seen = (places - poses.centres[0, point]) * abs(way) / way
    length = _STRETCH * np.ptp(seen.imag) if len(seen) else 0.0
    return places[seen.real <= length] if 1e-6 * abs(way) < length < abs(way) else None


def within_limits(scenery: Scenery, states: Array) -> Array:
    """A coordinate that runs away stops at the end of its range. One that overshoots does not."""
    states = states.copy()
    for name, (low, high) in scenery.limits.items():
        values = states[:, scenery.model.phase_names.index(name)]
        if (np.abs(values - (low + high) / 2) > high - low).any():
            values[:] = np.clip(values, low, high)
    return states
