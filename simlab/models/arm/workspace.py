"""Where the arm can hold its payload, and how much it can hold at each reach."""

import math
from functools import cached_property, lru_cache

import numpy as np

from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr
from simlab.core.values.palette import Hue
from simlab.core.values.reports import Axis, Chart, Field, Series
from simlab.models.arm.design import Design
from simlab.models.arm.linkage import REACHED, Linkage
from simlab.models.arm.loads import Efforts, Loads, efforts

# In the order of an alert's bits.
ZONES: tuple[tuple[str, Hue], ...] = (
    (tr("Safe"), "green"),
    (tr("Overloaded"), "violet"),
    (tr("Tipping"), "orange"),
    (tr("Overloaded and tipping"), "red"),
    (tr("Out of reach"), "grey"),
)
POSE_NOTE = tr(
    "The arm is at rest and evenly arched, elbow up where it can be, as at a job's waypoints."
)

_RESTARTS = 10


@lru_cache(maxsize=4)
def _survey(linkage: Linkage, rows: int) -> tuple[Array, Array, Efforts]:
    """Each cell's centre, the miss, and the efforts. A cell too far off is drawn in to the rim."""
    depth = min(-linkage.ground, linkage.reach)
    steps = np.arange(rows + math.ceil(rows * depth / linkage.reach)) + 0.5
    xs, ys = steps[:rows] * linkage.reach / rows, steps * linkage.reach / rows - depth
    cells = np.stack(np.meshgrid(np.concatenate([-xs[::-1], xs]), ys), axis=-1)
    targets = cells.reshape(-1, 2)
    inward = np.minimum(1, 0.9999 * linkage.reach / np.hypot(*targets.T))
    poses, misses = linkage.standard_poses(targets * inward[:, np.newaxis], _RESTARTS)
    return cells, misses.reshape(len(ys), -1), efforts(linkage, poses)


class Workspace:
    """Square cells over the arm's reach, bottom row first: `rows` of them above the shoulder."""

    def __init__(self, design: Design, rows: int) -> None:
        self.design, self.reach = design, design.linkage.reach
        self.cells, self.misses, needs = _survey(design.linkage, rows)
        self.cell = self.reach / rows  # the side of one
        self.bottom = max(design.linkage.ground, -self.reach)
        self.loads = Loads(design.build, needs, design.payload)
        near = np.linalg.norm(self.cells, axis=-1) <= self.reach
        self.reachable = near & (self.misses <= REACHED * self.reach)

    def grid(self, values: Array) -> Array:
        return values.reshape(self.misses.shape)

    @cached_property
    def zones(self) -> Array:
        """Indices into ZONES."""
        alerts = self.grid(self.loads.overloaded + 2.0 * self.loads.tipping)
        return np.where(self.reachable, alerts, len(ZONES) - 1)

    def ratings(self, ways: slice = slice(None)) -> Array:
        """For each column, the payload that is safe at every height which the tip can reach."""
        capacity = np.where(self.reachable, self.grid(self.loads.capacity(ways)), np.inf)
        return np.where(self.reachable.any(axis=0), capacity.min(axis=0), np.nan)

    def map(self) -> Chart:
        x, y = (-self.reach, self.reach), (self.bottom, self.bottom + self.cell * len(self.cells))
        title = tr("Safe workspace with {payload:g} kg", payload=self.design.payload)
        zones = Field(self.zones, x, y, Axis(tr("Zone")), ZONES)
        return Chart(title, Axis("x", "m", x), Axis("y", "m", y), field=zones, equal=True)

    def load_chart(self, title: str = tr("Load chart, at any height")) -> Chart:
        x, payload, build = self.cells[0, :, 0], self.design.payload, self.design.build
        by_torque, by_tipping = self.ratings(build.by_torque), self.ratings(build.by_tipping)
        rated = np.minimum(by_torque, by_tipping)
        usual = rated[np.isfinite(rated)]
        top = max(2 * payload, 1.5 * np.percentile(usual, 75) if len(usual) else 0) or 1.0
        tipping = Series(tr("Tipping"), x, np.minimum(by_tipping, 10 * top), ZONES[2][1])
        series = (
            Series(tr("Torque"), x, np.minimum(by_torque, 10 * top), ZONES[1][1]),
            *([] if build.bolted else [tipping]),
            Series(tr("Payload"), x[[0, -1]], np.full(2, payload), "ink", "dashed"),
        )
        reach = Axis(tr("Reach x"), "m", (-self.reach, self.reach))
        return Chart(title, reach, Axis(tr("Payload"), "kg", (0, top)), series)
