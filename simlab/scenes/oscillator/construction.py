"""How W is found: the hand turns the adjoint, and the path that it gives runs back from rest."""

import cmath
import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from pygame import FRect as Rect

from simlab.core.values.arrays import Array
from simlab.core.values.messages import arranged, tr
from simlab.core.values.numbers import format_number
from simlab.core.values.palette import Hue
from simlab.core.values.reports import Axis, Chart, Series
from simlab.models.oscillator.course import SIGN_HUES
from simlab.models.oscillator.extremal import Extremal, traced
from simlab.models.oscillator.figures import joined
from simlab.models.oscillator.system import Oscillator
from simlab.scenes.drawing import draw_bob
from simlab.ui.camera import Camera
from simlab.ui.canvas import SMALL, Canvas, Point
from simlab.ui.charts import draw_chart

EXTENT = 6.4  # of the view, in units of max_force/k: it holds three arcs of W on each side

_SWITCHES = 3
_RUN = 5.0  # s of playback that the path takes to run back
_LAST_ARCS = {1: "Γ₊", -1: "Γ₋"}
_DIAL_LABELS = {1: "p₂ > 0", -1: "p₂ < 0"}


@dataclass(frozen=True)
class Dial:
    """The adjoint's angle on arrival, and the angles that it has been through. None is wrapped."""

    angle: float = math.pi / 3
    low: float = angle
    high: float = angle
    let_go: float = -math.inf  # when, by the run's clock

    def turned_to(self, angle: float) -> Self:
        """The short way round."""
        angle = self.angle + math.remainder(angle - self.angle, math.tau)
        low, high = min(self.low, angle), max(self.high, angle)
        return replace(self, angle=angle, low=low, high=high, let_go=-math.inf)


@dataclass(frozen=True, eq=False)
class Construction:
    """What the dial gives at the time `t` of the run."""

    system: Oscillator
    dial: Dial
    t: float

    @cached_property
    def whole(self) -> Extremal:
        plane = self.system.plane
        # With damping, a path that runs backward soon leaves the view for good.
        gone = (math.log1p(EXTENT * abs(plane.rate)) + 1) / max(plane.rate.real, 1e-9)
        return Extremal(plane, self.dial.angle, min(_SWITCHES * plane.half_swing, gone))

    @cached_property
    def so_far(self) -> Extremal:
        part = (self.t - self.dial.let_go) / _RUN
        return (
            replace(self.whole, duration=part * self.whole.duration)
            if 0 <= part < 1
            else self.whole
        )

    @property
    def farthest(self) -> complex:
        """The point, in metres, at which the path ends or first leaves the view."""
        points = self.whole.arcs().ravel()
        in_view = np.maximum(np.abs(points.real), np.abs(points.imag)) < EXTENT
        return complex(self.system.reach * points[np.logical_and.accumulate(in_view)][-1])

    def draw_plane(self, canvas: Canvas, camera: Camera) -> None:
        whole, reach, plane = self.whole, self.system.reach, self.system.plane

        def on_screen(points: Any) -> Array:
            return camera.points(reach * np.column_stack([np.real(points), np.imag(points)]))

        last = plane.switch_point(0, np.linspace(0, min(plane.half_swing, whole.duration), 200))
        for sign in _LAST_ARCS:
            canvas.line(on_screen(sign * last), SIGN_HUES[sign], 7, 0.3)
        trace = joined(traced(plane, self.dial.low, self.dial.high, whole.duration))
        canvas.line(on_screen(trace), "ink", 1.6)
        for extremal, width, alpha in ((whole, 1.5, 0.45), (self.so_far, 3, 1.0)):
            for sign, arc in zip(extremal.signs, extremal.arcs(), strict=True):
                canvas.line(on_screen(arc), SIGN_HUES[int(sign)], width, alpha)
        canvas.dots(on_screen(self.so_far.corners[1:]), "ink", 4.5)

        # The arc that the path is on turns about its centre.
        head, turning = on_screen(self.so_far.arcs()[-1, -1])[0], int(self.so_far.signs[-1])
        if self.so_far is not whole:
            canvas.line([on_screen(turning)[0], head], SIGN_HUES[turning], 1, 0.8, dash=6)
        near = last[np.abs(last) < 0.6 * EXTENT]
        lowest = int(np.argmin(near.imag))
        outward = -1j * np.gradient(last)[lowest]
        beside = near[lowest] + outward / abs(outward) * 20 / (camera.scale * reach)
        for sign, name in _LAST_ARCS.items():
            hue, (x, y) = SIGN_HUES[sign], on_screen(sign)[0]
            canvas.line([(x - 5, y), (x + 5, y), (np.nan, 0), (x, y - 5), (x, y + 5)], hue, 2)
            centre = arranged("({x}, 0)", x=format_number(sign * reach, 3))
            _label(canvas, centre, (x + 5 * sign, y - 15 * sign), hue, SMALL)
            _label(canvas, name, on_screen(sign * beside)[0], hue, 16)
        draw_bob(canvas, head, 7, self.system.signals["x"].hue)

    def draw_dial(self, canvas: Canvas, rect: Rect) -> None:
        muted, centre, radius = canvas.theme.muted, dial_centre(rect), _radius(rect)
        canvas.text(
            tr("The adjoint p on arrival"),
            (rect.left + 2, rect.top + 10),
            size=12,
            bold=True,
            room=rect.width,
        )

        def at(p: Any) -> Array:
            return centre + radius * np.column_stack([np.real(p), -np.imag(p)])

        canvas.line(at(np.array([-1.1, 1.1])), canvas.theme.edge, 1)
        canvas.text("p₁", at(1.15)[0], muted, SMALL)
        upper = np.exp(1j * np.linspace(0, math.pi, 50))
        for sign, label in _DIAL_LABELS.items():
            canvas.line(at(sign * upper), SIGN_HUES[sign], 3)
            canvas.text(label, at(-0.8 + 0.9j * sign)[0], SIGN_HUES[sign], SMALL, "right")
        swept = np.linspace(self.dial.low, min(self.dial.high, self.dial.low + math.tau), 100)
        canvas.line(at(0.88 * np.exp(1j * swept)), "ink", 1.2, 0.6)
        if self.so_far is not self.whole:
            now = at(self.whole.adjoint(self.so_far.duration))[0]
            canvas.arrow(centre, now, SIGN_HUES[int(self.so_far.signs[-1])], 2)
        tip = cmath.rect(1, self.dial.angle)
        canvas.arrow(centre, at(0.88 * tip)[0], "violet", 3.5)
        draw_bob(canvas, at(tip)[0], 8, "violet")

    def draw_switching_function(self, canvas: Canvas, rect: Rect) -> None:
        whole, omega = self.whole, self.system.omega
        series = []
        for sign, begin, end in zip(whole.signs, whole.edges, whole.edges[1:], strict=False):
            s = np.linspace(begin, end, 50)
            series.append(Series("", -s / omega, whole.adjoint(s).imag, SIGN_HUES[int(sign)]))
        zeros = self.so_far.edges[1:-1]
        series.append(Series("", -zeros / omega, 0 * zeros, "ink", "marks"))
        time = Axis(tr("Time from arrival"), "s", (-whole.duration / omega, 0))
        chart = Chart(
            tr("u = uₘₐₓ·sign(p₂)"), time, Axis("p₂ / |p|", "", (-1.15, 1.15)), tuple(series)
        )
        frame = draw_chart(canvas, rect, chart, large=True)
        if self.so_far is not whole:
            x = frame.x.place(-self.so_far.duration / omega)
            canvas.fill(Rect(x, frame.rect.top, 1, frame.rect.height), "ink")


def _label(canvas: Canvas, text: str, at: Point, hue: Hue, size: float) -> None:
    """On a veil, since some path crosses any place."""
    box = Rect(0, 0, canvas.width_of(text, size) + 2, size + 2)
    box.center = at
    canvas.veil(box, canvas.theme.stage, 0.8)
    canvas.text(text, at, hue, size, "center")


def dial_centre(rect: Rect) -> Point:
    return rect.centerx, rect.centery + 12


def _radius(rect: Rect) -> float:
    return max(min(rect.width / 2 - 42, rect.height / 2 - 24), 10)
