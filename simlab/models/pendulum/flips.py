"""How long a double pendulum that is let go at (θ₁, θ₂) takes to swing a link over the top.

At rest its energy is −g·(a·cos θ₁ + b·cos θ₂), with a = (m₁ + m₂)·l₁ and b = m₂·l₂. One link
upright costs at least −g·|a − b|. So nothing can flip where a·cos θ₁ + b·cos θ₂ > |a − b|. The map
integrates those starts like any others, which makes the boundary a check on it.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from simlab.core.mechanics.description import Effect
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr
from simlab.core.values.numbers import format_quantity
from simlab.core.values.parameters import Count, Number, Numbers, Values
from simlab.core.values.reports import Axis, Chart, Field, Limits, Report, Series, Table
from simlab.models.pendulum.ensemble import ChainEnsemble
from simlab.models.pendulum.system import Chain
from simlab.studies.simplifying import simplified
from simlab.studies.study import Pick, Study

_NARROWEST = 1e-9  # rad
_COARSEST = 16  # pixels across a block of the first picture
_BATCH = 24_576  # pixels between two pictures


@dataclass(frozen=True)
class Barrier:
    """The starts whose energy is too low for a flip."""

    first: float  # a and b, above
    second: float

    @classmethod
    def of(cls, double: Chain) -> "Barrier":
        return cls(sum(double.mass) * double.length[0], double.mass[1] * double.length[1])

    def forbids(self, theta1: Array, theta2: Array) -> np.ndarray:
        depth = self.first * np.cos(theta1) + self.second * np.cos(theta2)
        return depth > abs(self.first - self.second)

    def outline(self, x: Limits, y: Limits) -> tuple[Array, Array]:
        """The boundary, with its points closest together where it is in view."""
        # The link that is cheaper to lift takes every angle; the other's follows from it.
        light, heavy = sorted((self.first, self.second))
        view = y if self.second <= self.first else x
        free = np.union1d(np.linspace(-math.pi, math.pi, 201), np.linspace(*view, 201))
        bound = 2 * np.arcsin(math.sqrt(light / heavy) * np.cos(free / 2))
        free, bound = np.r_[free, free[::-1]], np.r_[bound, -bound[::-1]]
        return (bound, free) if self.second <= self.first else (free, bound)


def _angles(link: str) -> Numbers:
    return Numbers(
        (-math.pi, math.pi),
        "rad",
        (-math.pi, math.pi),
        parts=("from", "to"),
        group=tr("Region"),
        label=link,
        help=tr("Range of the start angle {angle}", angle=link),
    )


class Flips(Study[Chain]):
    name = "flips"
    title = tr("Flip-time map")
    help = tr("How long a double pendulum takes to swing a link over the top, for every start")
    hint = tr("Click to start that pendulum. The wheel zooms.")

    until = Number(
        10,
        "s",
        (0.01, 1000),
        span=(1, 100),
        log=True,
        label=tr("Wait"),
        help=tr("Time to wait for a flip"),
    )
    resolution = Count(
        512, "", (2, 2048), span=(64, 1024), log=True, help=tr("Number of starts along each side")
    )
    theta1 = _angles("θ₁")
    theta2 = _angles("θ₂")

    def check(self) -> None:
        for name in ("theta1", "theta2"):
            low, high = self.values[name]
            if not high - low >= _NARROWEST / 2:
                raise SimlabError(
                    tr(
                        "{name} must rise by at least {narrowest:g} rad, but it goes from {low:g} "
                        "to {high:g}.",
                        name=name,
                        narrowest=_NARROWEST,
                        low=low,
                        high=high,
                    ),
                    name,
                )

    @property
    def _view(self) -> tuple[Limits, Limits]:
        return self.values["theta1"], self.values["theta2"]

    def centres(self) -> tuple[Array, Array]:
        """θ₁ of each column, and θ₂ of each row."""
        places = (np.arange(self.resolution) + 0.5) / self.resolution
        x, y = (low + (high - low) * places for low, high in self._view)
        return x, y

    def run(self, system: Chain) -> Iterator[Report]:
        double, side = system.replace({"order": 2}), self.resolution
        barrier, (theta1, theta2) = Barrier.of(double), self.centres()
        picture = np.full((_COARSEST * math.ceil(side / _COARSEST),) * 2, np.nan)
        counts = np.zeros(4, dtype=int)  # starts; those that flip; forbidden ones; both
        earliest = 0.0
        for block, rows, columns in _coarse_to_fine(side):
            angles, starts = (theta1[columns], theta2[rows]), np.zeros((len(rows), 4))
            starts[:, double.layout.positions] = np.transpose(angles)
            ensemble = ChainEnsemble(double, double.constants, starts, double.tol, until_flip=True)
            ensemble.advance(self.until)
            times = ensemble.flips
            blocks = picture.reshape(len(picture) // block, block, -1, block)
            blocks[rows // block, :, columns // block, :] = times[:, np.newaxis, np.newaxis]
            flipped, barred = np.isfinite(times), barrier.forbids(*angles)
            counts += len(rows), flipped.sum(), barred.sum(), (flipped & barred).sum()
            if not earliest and flipped.any():  # settled once, so that the colours hold still
                earliest = min(float(np.quantile(times[flipped], 0.1)), 0.999 * self.until)
            chart = self._chart(picture[:side, :side].copy(), earliest or self.until / 10, barrier)
            header = (
                tr("starts"),
                tr("flipped"),
                tr("forbidden by energy"),
                tr("forbidden but flipped"),
            )
            table = Table(header, (tuple(counts.tolist()),))
            yield Report(self.title, (chart,), table, self._notes(system), counts[0] / side**2)

    def _chart(self, times: Array, earliest: float, barrier: Barrier) -> Chart:
        x, y = self._view
        scale = Axis(tr("Time to the first flip"), "s", (earliest, self.until), log=True)
        return Chart(
            tr("Double pendulum, from rest"),
            Axis(tr("Start angle θ₁"), "rad", x),
            Axis(tr("Start angle θ₂"), "rad", y),
            (Series(tr("Inside, energy forbids a flip"), *barrier.outline(x, y), "ink", "dashed"),),
            Field(times, x, y, scale),
            equal=0.25 < (x[1] - x[0]) / (y[1] - y[0]) < 4,
        )

    def _notes(self, system: Chain) -> tuple[str, ...]:
        notes = [
            tr("Blank starts do not flip within {until}.", until=format_quantity(self.until, "s"))
        ]
        if system.order != 2:
            notes.append(system.resized(2).note)
        return (*notes, *simplified(system, Effect.ROUGHNESS).notes)

    def pick(self, system: Chain, chart: int, x: float, y: float) -> Pick | None:
        """The pendulum of the nearest pixel: in chaos, its neighbour flips at another time."""
        start = [
            float(angles[np.abs(angles - at).argmin()])
            for angles, at in zip(self.centres(), (x, y), strict=True)
        ]
        return Pick(parameters={"order": 2, "theta0": start, "omega0": 0})

    def zoom(self, chart: int, x: Limits, y: Limits) -> Values | None:
        return {"theta1": _within_a_turn(x), "theta2": _within_a_turn(y)}


def _within_a_turn(ends: Limits) -> Limits:
    half = min(max(abs(ends[1] - ends[0]), _NARROWEST) / 2, math.pi)
    middle = min(max(sum(ends) / 2, half - math.pi), math.pi - half)
    return max(middle - half, -math.pi), min(middle + half, math.pi)


def _coarse_to_fine(side: int) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Every pixel once, in batches: the size of the block it stands for, its row and column."""
    block = _COARSEST
    while block:
        wanted = np.ones((math.ceil(side / block),) * 2, dtype=bool)
        wanted[::2, ::2] = block == _COARSEST
        rows, columns = wanted.nonzero()
        for first in range(0, len(rows), _BATCH):
            batch = slice(first, first + _BATCH)
            yield block, block * rows[batch], block * columns[batch]
        block //= 2
