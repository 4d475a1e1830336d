"""The verdict's charts: a drawing of the cell, and the job against time."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr
from simlab.core.values.palette import Hue, nth_hue
from simlab.core.values.reports import Axis, Chart, Field, Series
from simlab.models.arm.system import Arm
from simlab.models.arm.verdict import with_share
from simlab.models.arm.workspace import ZONES, Workspace

_TIME = Axis(tr("Time"), "s")
_MOST_LIMITS = 6  # one for each hue


def cell_chart(arm: Arm) -> Chart:
    """The arm in its worst pose, over the zones of its safe workspace."""
    trial, reach, ground = arm.trial, arm.linkage.reach, arm.linkage.ground
    joints = trial.both(trial.loads.efforts.joints)[0]
    worst, edge = joints[trial.t.searchsorted(trial.worst_time)], arm.base_width / 2
    places, boxes = np.array(arm.job.waypoints)[:, :2], arm.cell.boxes

    shown = [joints.reshape(-1, 2), places, boxes[:, :2], boxes[:, :2] + boxes[:, 2:]]
    shown.append(np.array([(-edge, ground), (edge, ground)]))
    if len(arm.waypoints) < 2:  # then the map is what there is to see
        shown.append(np.array([(-reach, 0), (reach, reach)]))
    points, pad = np.vstack(shown).clip(-1.5 * reach, 1.5 * reach), 0.07 * reach
    (left, bottom), (right, top) = points.min(axis=0) - pad / 2, points.max(axis=0) + pad
    wider = max(1.5 * (top - bottom) - (right - left), 0) / 2
    left, right = left - wider, right + wider

    names = _numbers(places, 0.04 * (right - left))
    slab, post = min(0.025 * reach, edge), min(0.02 * reach, edge / 2)
    base = [(-edge, arm.footing, 2 * edge, slab), (-post, arm.footing, 2 * post, -arm.footing)]
    series = (
        _solids("", [(left, ground - reach, right - left, reach)], "grey"),
        *([_solids(tr("Obstacles"), boxes, "grey")] if len(boxes) else []),
        _solids("", base, "ink"),
        Series(tr("Worst pose"), worst[:, 0], worst[:, 1], "ink"),
        Series("", worst[:, 0], worst[:, 1], "ink", "marks"),
        Series(tr("Path of the tip"), joints[:, -1, 0], joints[:, -1, 1], "blue", "dashed"),
        Series(tr("Waypoints"), places[:, 0], places[:, 1], "blue", "crosses", names),
    )
    chart = Workspace(arm, 80).map()
    return replace(
        chart,
        title=tr("The cell, and where {payload:g} kg can be held", payload=arm.payload),
        x=replace(chart.x, limits=(left, right)),
        y=replace(chart.y, limits=(bottom, top)),
        series=series,
        field=chart.field and _within_reach(chart.field),
    )


def _numbers(places: Array, near: float) -> tuple[str, ...]:
    """A label for each waypoint. Those that are `near` share one, so that it can be read."""
    groups: dict[int, list[str]] = {}
    for index, place in enumerate(places):
        first = next((it for it in groups if math.dist(places[it], place) < near), index)
        groups.setdefault(first, []).append(str(index + 1))
    labels = (groups.get(it, []) for it in range(len(places)))
    return tuple(", ".join(it[:3]) + "…" * (len(it) > 3) for it in labels)


def _solids(label: str, boxes: Iterable[Iterable[float]], hue: Hue) -> Series:
    square = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (np.nan, np.nan)])
    corners = np.vstack([square * (width, height) + (x, y) for x, y, width, height in boxes])
    return Series(label, corners[:, 0], corners[:, 1], hue, "solid")


def _within_reach(zones: Field) -> Field:
    """Blank where it is out of reach, and with only the zones that there are in its legend."""
    reached = zones.values < len(ZONES) - 1
    present = np.unique(zones.values[reached]) if reached.any() else np.zeros(1)
    values = np.where(reached, present.searchsorted(zones.values), np.nan)
    return replace(zones, values=values, classes=tuple(ZONES[int(it)] for it in present))


def histories(arm: Arm) -> tuple[Chart, Chart]:
    """The torques, and whatever else bounds this job."""
    if arm.trial.binding_shares and not arm.trial.loads.tipping.any():
        return _torques(arm), _binding(arm)
    return _torques(arm), _anchor(arm) if arm.bolted else _balance(arm)


def _bounds(label: str, t: Array, level: float, hue: Hue) -> Series:
    ends = np.array([t[0], t[-1], np.nan, t[0], t[-1]])
    return Series(label, ends, level * np.array([1, 1, np.nan, -1, -1]), hue, "dashed")


def _torques(arm: Arm) -> Chart:
    t, torques = arm.trial.t, arm.trial.both(arm.trial.loads.torques)[0]
    series = [Series(arm.joint_name(i), t, it, nth_hue(i)) for i, it in enumerate(torques.T)]
    allowed = np.array(arm.torque_limit) / arm.safety_factor
    near = np.abs(torques).max(axis=0) > 0.4 * allowed  # a bound far off would flatten the curves
    for level in np.unique(allowed[near]):
        first, *others = np.flatnonzero(near & (allowed == level))
        bounds = _bounds("", t, level, "red" if others else nth_hue(int(first)))
        met = (
            np.abs(bounds.y - torques[:, [first, *others], np.newaxis]).min(axis=(0, 1))
            < 0.6 * level
        )
        series.append(replace(bounds, y=np.where(met, bounds.y, np.nan)))
    title = tr("Torques, and their bounds")
    return Chart(title, _TIME, Axis(tr("Torque"), "N·m"), tuple(series))


def _balance(arm: Arm) -> Chart:
    t, (moving, stopped) = arm.trial.t, arm.trial.both(arm.trial.loads.zmp)
    series = (
        Series(tr("Centre of gravity"), t, stopped, "yellow"),
        Series(tr("Zero-moment point"), t, moving, "violet"),
        _bounds(tr("Edges of the base"), t, arm.base_width / 2, "red"),
    )
    return Chart(tr("Balance"), _TIME, Axis("x", "m"), series)


def _anchor(arm: Arm) -> Chart:
    moments = arm.trial.both(arm.trial.loads.anchor_moment)[0]
    series = Series("", arm.trial.t, moments, "violet")
    return Chart(tr("Anchor moment"), _TIME, Axis(tr("Moment"), "N·m"), (series,))


def _binding(arm: Arm) -> Chart:
    """The tip's speed, over a band of colour for the limit that binds at each moment."""
    trial, shares = arm.trial, arm.trial.binding_shares
    classes = [
        (with_share(it.label, share), nth_hue(i)) for i, (it, share) in enumerate(shares.items())
    ]
    if len(classes) > _MOST_LIMITS:
        rest = sum(list(shares.values())[_MOST_LIMITS:])
        classes[_MOST_LIMITS:] = [(with_share(tr("Others"), rest), "grey")]
    ranks = {it: min(rank, _MOST_LIMITS) for rank, it in enumerate(shares)}
    values = np.array([[ranks[it] if it else np.nan for it in trial.bindings[1]]])
    speeds = trial.point_speeds[:, -1]
    spans = (0.0, arm.job.duration), (0.0, 1.1 * speeds.max())
    bands = Field(values, *spans, Axis(tr("Limit")), tuple(classes))
    x, y = replace(_TIME, limits=spans[0]), Axis(tr("Tip speed"), "m/s", spans[1])
    return Chart(tr("Which limit binds"), x, y, (Series("", trial.t, speeds, "ink"),), bands)
