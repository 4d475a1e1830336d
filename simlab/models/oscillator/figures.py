"""What the oscillator's studies share: the phase plane as a chart, where a click is a start."""

import math
from typing import Any

import numpy as np

from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr
from simlab.core.values.palette import Hue
from simlab.core.values.reports import Axis, Chart, Field, Limits, Series
from simlab.models.oscillator.course import SIGN_HUES, SIGN_LABELS
from simlab.models.oscillator.system import Oscillator
from simlab.studies.study import Pick, Study

STRETCH, SPEED = Axis("x − l", "m"), Axis("ẋ / ω", "m")
TIME = Axis(tr("Time"), "s")


class PlaneStudy(Study[Oscillator]):
    """Its first chart is the phase plane."""

    hint = tr("Click in the phase plane to start the mass there.")

    def pick(self, system: Oscillator, chart: int, x: float, y: float) -> Pick | None:
        return Pick(system.starting_in_plane(x, y)) if chart == 0 else None


def require_motion(system: Oscillator) -> None:
    if not system.course.start:
        raise SimlabError(
            tr("the mass starts at rest, so there is nothing to solve. Change x0 or v0.")
        )


def rough(value: float) -> float:
    return float(f"{value:.2g}")


def curve(label: str, points: Any, hue: Hue, style: Any = "line") -> Series:
    return Series(label, np.real(points).copy(), np.imag(points).copy(), hue, style)


def switching_curve(system: Oscillator, far: float, hue: Hue = "grey") -> Series:
    half = system.reach * system.plane.switching_curve(0, far / system.reach)
    return curve("W", np.r_[-half[::-1], half], hue, "faint")


def optimal_path(system: Oscillator) -> list[Series]:
    arcs = system.course.arcs()
    return [
        *(curve(label, arcs.line(sign), SIGN_HUES[sign]) for sign, label in SIGN_LABELS.items()),
        curve("", arcs.points[:, 0], "ink", "marks"),
    ]


def plane_chart(
    title: str,
    series: list[Series],
    radius: float,
    centre: complex = 0j,
    field: Field | None = None,
) -> Chart:
    x, y = window(centre, radius)
    axes = Axis(STRETCH.label, STRETCH.unit, x), Axis(SPEED.label, SPEED.unit, y)
    return Chart(title, *axes, tuple(series), field, equal=True)


def window(centre: complex, radius: float) -> tuple[Limits, Limits]:
    x, y = centre.real, centre.imag
    return (x - radius, x + radius), (y - radius, y + radius)


def joined(curves: list[Any]) -> Any:
    gap = [complex(math.nan, math.nan)]
    return np.concatenate([gap, *(np.r_[it, gap] for it in curves)])
