"""The bang-bang oscillator: the mass on its spring, beside its phase plane."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from pygame import FRect as Rect

from simlab.core.arrays import Array
from simlab.core.charts import Axis, Chart, Series
from simlab.core.numbers import format_quantity
from simlab.core.palette import Hue
from simlab.models.oscillator.exact import Plan
from simlab.models.oscillator.system import FORCE, PLAN_TIME, PLAN_V, PLAN_X, Oscillator, V, X
from simlab.scenes.drawing import draw_bob, draw_hatching, draw_spring
from simlab.scenes.scene import Body, Plot, Readout, Scene
from simlab.ui.axes import Scale
from simlab.ui.camera import Camera
from simlab.ui.canvas import LARGE, SMALL, Canvas, Point
from simlab.ui.charts import draw_chart
from simlab.ui.gui import LEFT, Gesture, Gui
from simlab.ui.keys import key

SIGN_HUES: dict[int, Hue] = {1: "orange", -1: "blue", 0: "grey"}

_MOST_ARCS = 60
_SIDE = 0.36  # of the stage's width, for the mass and the planned force


class OscillatorScene(Scene[Oscillator]):
    shows_curve = True
    _held_reach: float | None = None  # the view stays still while a start is being chosen

    @property
    def hint(self) -> str:
        return "Click or drag in the phase plane to choose a start."

    @property
    def plots(self) -> Sequence[Plot]:
        return Plot("Position", ("x",)), Plot("Velocity", ("v",)), Plot("Force", ("u",))

    def readouts(self) -> Sequence[Readout]:
        plan = self.system.plan(self.state)
        return [
            Readout("Least time", format_quantity(plan.time, "s", 6)),
            Readout("Switches", str(plan.switch_count)),
            *map(self.readout, ("x", "v", "u")),
        ]

    @key("w", "Switching curve", state="shows_curve")
    def toggle_switching_curve(self) -> None:
        self.shows_curve = not self.shows_curve

    def press(self, point: Point, button: int) -> Gesture | None:
        if button != LEFT or not self._plane.collidepoint(point):
            return None
        self.bench.setup.check_free({"x0": 0, "v0": 0})
        self._held_reach = self._reach

        def choose(at: Point) -> None:
            plane, system = self._plane, self.system
            inside = (
                min(max(at[0], plane.left), plane.right),
                min(max(at[1], plane.top), plane.bottom),
            )
            x, y = self.camera.world(inside)
            low, high = Oscillator.x0.limits
            start = {"x0": x + system.rest_length, "v0": y * system.omega}
            self.bench.set({name: min(max(it, low), high) for name, it in start.items()}, True)
            self.bench.playing = False

        def run() -> None:
            self.bench.settle()
            self.bench.playing = True

        choose(point)
        return Gesture(choose, run)

    def bodies(self) -> Sequence[Body]:
        here = self.system.phase(*self.state[[X, V]])
        return Body((0.0, 0.0)), Body((here.real, here.imag))

    # The layout.

    @property
    def _plane(self) -> Rect:
        stage = self.stage
        left = stage.left + _SIDE * stage.width + 44
        return Rect(left, stage.top + 12, stage.right - left - 14, stage.height - 76)

    @property
    def _reach(self) -> float:
        """Half the height of the plane, in metres."""
        system = self.system
        start = system.phase(system.x0, system.v0)
        radius = abs(complex(abs(start.real) + system.reach, start.imag))
        held = self._held_reach
        if held and held / 8 < system.reach + radius and abs(start) < 3 * held:
            return held
        return max(1.05 * radius, 3 * system.reach)

    def fit(self) -> Camera:
        return Camera.fitting(self._plane, (-self._reach, self._reach), (-self._reach, self._reach))

    # The drawing.

    def draw(self, gui: Gui) -> None:
        canvas, state, stage = gui.canvas, self.state, self.stage
        plan = self.system.plan(state)
        self._draw_axes(canvas)
        with canvas.clipped(self._plane):
            if self.shows_curve:
                self._draw_switching_curve(canvas)
            self._draw_path(canvas, state, plan)
        side = Rect(stage.left + 12, stage.top + 12, _SIDE * stage.width - 24, stage.height - 44)
        canvas.text("Least time", (side.left + 4, side.top + 10), canvas.theme.muted)
        time = format_quantity(plan.time, "s", 5)
        canvas.text(time, (side.left + 4, side.top + 36), size=LARGE + 8, bold=True)
        track = Rect(side.left, side.top + 56, side.width, 0.5 * side.height - 56)
        self._draw_mass(canvas, track, state)
        if not self.hides("max_force"):
            below = Rect(side.left - 6, track.bottom, side.width + 12, side.bottom - track.bottom)
            self._draw_planned_force(canvas, below, plan, state[PLAN_TIME])

    def _draw_axes(self, canvas: Canvas) -> None:
        plane, camera, theme = self._plane, self.camera, canvas.theme
        (left, top), (right, bottom) = camera.world(plane.topleft), camera.world(plane.bottomright)
        canvas.fill(plane.inflate(2, 2), theme.edge)
        canvas.fill(plane, theme.stage)
        for x, label in Scale(Axis(""), left, right, plane.left, plane.right).ticks(44):
            canvas.fill(
                Rect(x, plane.top, 1, plane.height), theme.edge if label == "0" else theme.grid
            )
            canvas.text(label, (x, plane.bottom + 10), theme.muted, SMALL, "center")
        for y, label in Scale(Axis(""), bottom, top, plane.bottom, plane.top).ticks(44):
            canvas.fill(
                Rect(plane.left, y, plane.width, 1), theme.edge if label == "0" else theme.grid
            )
            canvas.text(label, (plane.left - 5, y), theme.muted, SMALL, "right")
        canvas.text("x − l [m]", (plane.centerx, plane.bottom + 25), theme.muted, SMALL, "center")
        canvas.upright_text(
            "ẋ / ω [m]", (plane.left - 40, plane.centery), theme.muted, plane.height
        )

    def _draw_switching_curve(self, canvas: Canvas) -> None:
        plane, camera, unit = self._plane, self.camera, self.system.reach
        left, right = (camera.world(it)[0] / unit for it in (plane.topleft, plane.topright))
        if right - left > plane.width / 2:  # its half circles would be smaller than the line
            curve = np.array([left, right], complex)
        else:
            centres = np.arange(2 * math.floor(left / 2) + 1, right + 2, 2)[:, np.newaxis]
            turn = np.linspace(0, math.pi, 40)
            curve = (centres - np.cos(turn) - 1j * np.sign(centres) * np.sin(turn)).ravel()
        canvas.line(self._on_screen(unit * curve), "grey", 1.5)
        y = camera.origin[1] - min(unit * camera.scale, plane.height / 3) - 12
        canvas.text("W", (plane.left + 12, y), "grey", bold=True)
        canvas.text("u < 0", (plane.right - 10, plane.top + 14), SIGN_HUES[-1], align="right")
        canvas.text("u > 0", (plane.left + 10, plane.bottom - 14), SIGN_HUES[1])

    def _draw_path(self, canvas: Canvas, state: Array, plan: Plan) -> None:
        """Each arc is a turn about (u/k, 0). What is still to come is paler."""
        system, elapsed = self.system, self.t - state[PLAN_TIME]
        z, sign = system.phase(state[PLAN_X], state[PLAN_V]), plan.first_sign
        corners, times = [z], _arc_times(plan)
        for begin, end in pairwise(times):
            centre = sign * system.reach
            for until, width, alpha in ((end, 2, 0.55), (min(end, elapsed), 3.5, 1.0)):
                turn = np.exp(-1j * system.omega * np.linspace(0, until - begin, 72))
                if until > begin:
                    arc = self._on_screen(centre + (z - centre) * turn)
                    canvas.line(arc, SIGN_HUES[sign], width, alpha)
            z, sign = centre + (z - centre) * np.exp(-1j * system.omega * (end - begin)), -sign
            corners.append(z)
        start, *switches = self._on_screen(np.array(corners[: plan.switch_count + 1]))
        canvas.ring(start, 5, "ink")
        canvas.dots(switches, "ink", 3.5)
        here = self._on_screen(np.array([system.phase(state[X], state[V])]))
        draw_bob(canvas, here[0], 8, system.signals["x"].hue)

    def _on_screen(self, z: Array | np.ndarray) -> Array:
        return self.camera.points(np.column_stack([z.real, z.imag]))

    def _draw_mass(self, canvas: Canvas, rect: Rect, state: Array) -> None:
        system, theme, half = self.system, canvas.theme, 20
        floor, rest = rect.centery + half, rect.centerx + 14
        travel = (state[X] - system.rest_length) / self._reach
        x = rest + min(max(travel, -1.15), 1.15) * max(rect.width / 2 - 74, 10)
        canvas.line([(rest, floor - 3 * half), (rest, floor + 12)], theme.edge, 1, dash=6)
        canvas.text("x = l", (rest, floor + 22), theme.muted, SMALL, "center")
        draw_hatching(canvas, (rect.left + 10, floor), (rect.right, floor))
        draw_hatching(canvas, (rect.left + 10, floor - 3 * half), (rect.left + 10, floor))
        y = floor - half - 1
        draw_spring(canvas, (rect.left + 10, y), (x - half, y), theme.muted, 10, 7)
        canvas.box(Rect(x - half, y - half, 2 * half, 2 * half), system.signals["x"].hue)
        canvas.text("m", (x, y), theme.on_accent, align="center", bold=True)
        sign = int(np.sign(state[FORCE]))
        if sign:
            canvas.arrow((x, y - half - 12), (x + 46 * sign, y - half - 12), SIGN_HUES[sign], 3.5)
            canvas.text("u", (x - 10 * sign, y - half - 13), SIGN_HUES[sign], align="center")
        else:
            canvas.text("at rest", (x + half + 8, y), theme.muted)

    def _draw_planned_force(self, canvas: Canvas, rect: Rect, plan: Plan, begun: float) -> None:
        force, times = self.system.max_force, begun + np.array(_arc_times(plan))
        levels = plan.first_sign * force * (-1.0) ** np.arange(len(times) - 1)
        series = [
            Series("", np.repeat(times, 2), np.r_[0, np.repeat(levels, 2), 0], "grey", "faint")
        ]
        for begin, end, level in zip(times, times[1:], levels, strict=False):
            hue = SIGN_HUES[int(np.sign(level))]
            series.append(Series("", np.array([begin, end]), np.array([level, level]), hue))
        end = times[-1] + 0.08 * (times[-1] - begun) + 1e-3
        axes = Axis("Time", "s", (begun, end)), Axis("u", "N", (-1.3 * force, 1.3 * force))
        frame = draw_chart(
            canvas, rect, Chart("Optimal force u(t)", *axes, tuple(series)), large=True
        )
        if self.t < end:
            canvas.fill(Rect(frame.x.place(self.t), frame.rect.top, 1, frame.rect.height), "ink")


def _arc_times(plan: Plan) -> list[float]:
    """When each arc begins, and the last one ends. A plan with very many is cut short."""
    switches = plan.switches(_MOST_ARCS)
    return [0.0, *switches] + ([plan.time] if len(switches) == plan.switch_count else [])
