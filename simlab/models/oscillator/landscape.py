"""The least time from everywhere: as sets that grow with the time allowed, and as a map."""

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from simlab import control
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr
from simlab.core.values.numbers import format_quantity
from simlab.core.values.parameters import Count, Number, Numbers, Values
from simlab.core.values.reports import Axis, Field, Limits, Report
from simlab.models.oscillator import figures
from simlab.models.oscillator.figures import PlaneStudy, curve
from simlab.models.oscillator.plane import Points
from simlab.models.oscillator.solutions import scaled_matrices
from simlab.models.oscillator.system import Oscillator

_FRAMES, _FILM = 120, 4.0  # the film's length, in frames and in seconds
_FARTHEST = 1e9  # m


@lru_cache(maxsize=32)
def within(system: Oscillator, seconds: float) -> Points:
    """The edge of the set of starts that can reach rest in this time."""
    return system.reach * system.plane.isochrone(system.omega * seconds)


class Sets(PlaneStudy):
    name = "sets"
    title = tr("Sets that reach rest within T")
    help = tr("The starts that can be brought to rest within T, growing with T")
    plays = True

    time = Number(
        0,
        "s",
        (0, 1e6),
        span=(0, 20),
        label=tr("Longest T"),
        landmarks={"auto": 0},
        help=tr("The last T; 0 takes the least time from the start"),
    )
    count = Count(8, "", (1, 40), label=tr("Sets"), help=tr("How many sets are kept on the way"))

    def run(self, system: Oscillator) -> Iterator[Report]:
        course = system.course
        longest = self.time or course.plan.time or math.tau / system.omega
        times = longest * np.arange(1, self.count + 1) / self.count
        edges = [within(system, it) for it in times]
        # With damping the sets grow exponentially, and soon leave the start far behind.
        widest = np.abs(edges[-1]).max()
        radius = 1.08 * widest if widest < 3 * course.extent else 3 * course.extent
        setting = [figures.switching_curve(system, 4 * radius), *figures.optimal_path(system)]
        note = tr("The least time from a start is the T at which the edge of the set reaches it.")
        for frame in range(1, _FRAMES + 1):
            done = frame / _FRAMES
            earlier = figures.joined(edges[: math.ceil(done * self.count - 1e-9) - 1])
            series = [
                curve(tr("Earlier sets"), earlier, "green", "faint"),
                curve(tr("Edge at T"), within(system, done * longest), "green"),
            ]
            title = f"T = {format_quantity(done * longest, 's')}"
            chart = figures.plane_chart(title, series + setting, radius)
            yield Report(self.title, (chart,), None, (note,), done, done * _FILM, length=_FILM)


class TimeMap(PlaneStudy):
    name = "map"
    title = tr("Map of least time")
    help = tr("The least time to rest from every point of the phase plane")
    hint = tr("Click to start the mass there. The wheel zooms.")

    cells = Count(301, "", (11, 1001), span=(51, 601), help=tr("Cells along each side"))
    radius = Number(
        0,
        "m",
        (0, _FARTHEST),
        landmarks={"auto": 0},
        span=(0, 30),
        help=tr("Half the side of the map; 0 fits the path from the start"),
    )
    centre = Numbers(
        [0, 0], "m", (-_FARTHEST, _FARTHEST), parts=("x", "y"), help=tr("The middle of the map")
    )

    def run(self, system: Oscillator) -> Iterator[Report]:
        radius, centre = self.radius or 1.15 * system.course.extent, complex(*self.centre)
        far = abs(centre) + 2 * radius
        arcs = system.course.arcs()
        series = [
            figures.switching_curve(system, far, "ink"),
            curve(tr("Optimal path"), arcs.points.ravel(), "pink"),
            curve("", arcs.points[:, 0], "ink", "marks"),
        ]
        sizes = sorted({min(self.cells, 61), self.cells})
        for stage, cells in enumerate(sizes, 1):
            field = _field(system, centre, radius, cells)
            chart = figures.plane_chart(tr("Phase plane"), series, radius, centre, field)
            yield Report(self.title, (chart,), progress=stage / len(sizes))

    def zoom(self, chart: int, x: Limits, y: Limits) -> Values | None:
        radius, centre = (x[1] - x[0]) / 2, (sum(x) / 2, sum(y) / 2)
        is_allowed = max(radius, *map(abs, centre)) <= _FARTHEST
        return {"radius": radius, "centre": centre} if is_allowed else None


def _field(system: Oscillator, centre: complex, radius: float, cells: int) -> Field:
    offsets = radius * (2 * np.arange(cells) + 1 - cells) / cells
    points = np.stack(np.meshgrid(centre.real + offsets, centre.imag + offsets), axis=-1)
    try:
        times = control.min_time_map(*scaled_matrices(system), points / system.reach)
    except SimlabError:
        raise SimlabError(
            tr("the map reaches too many switches from rest. Lower its radius, or raise max_force.")
        ) from None
    times[np.isinf(times)] = math.nan
    return Field(times / system.omega, *figures.window(centre, radius), Axis(tr("Least time"), "s"))
