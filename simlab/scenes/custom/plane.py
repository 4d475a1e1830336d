"""The scene of a model that has states and nothing to draw: its phase plane, or its phase line."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np

from simlab.core.engine.motion import Motion
from simlab.core.mechanics.description import Effect
from simlab.core.values.arrays import Array
from simlab.core.values.hidden import known
from simlab.core.values.messages import joined, tr
from simlab.core.values.palette import Hue
from simlab.core.values.reports import Axis, Chart, Limits, Series
from simlab.models.custom.names import rate_label, rate_unit
from simlab.models.custom.system import CustomSystem
from simlab.scenes.control import ControlledScene
from simlab.scenes.custom.scene import CustomScene
from simlab.scenes.drawing import draw_bob, draw_hollow_bob
from simlab.scenes.hand import GRIP, TWIN_HINT
from simlab.scenes.scene import Body
from simlab.studies.flow import arrows
from simlab.ui.camera import Camera
from simlab.ui.canvas import Canvas, Point
from simlab.ui.charts import Frame, draw_chart
from simlab.ui.gui import LEFT, Gesture, Gui

_RADIUS = 9
_TRAIL = 20.0  # s
_AHEAD = 20.0  # s of motion that the view makes room for
_MOST_STEPS = 1000  # of the integrator, for that: a millisecond or so
_MARGIN = 0.25  # of the range of the motion, on each side
_CELL = 44  # on screen, for one arrow


class PlaneScene(CustomScene):
    frame: Frame | None = None  # as it was last drawn
    _box = np.array([[-1.0, -1.0], [1.0, 1.0]])  # the least and the greatest value along each axis
    _framed: CustomSystem | None = None

    @property
    def hint(self) -> str:
        if self.plan_hint or self.has_twin:
            return self.plan_hint or TWIN_HINT
        regulate = tr("L turns a regulator on and off.") if self.can_regulate else ""
        return joined([tr("Click or drag in the chart to start from there."), regulate])

    @cached_property
    def movers(self) -> list[int]:
        """None, as there is nothing to push."""
        return []

    @property
    def _names(self) -> tuple[str, ...]:
        return self.model.phase_names[:2]

    def _shown(self, state: Array) -> Array:
        """A single state lies along the horizontal axis."""
        return np.append(state[: len(self._names)], 0.0)[:2]

    # The view.

    def update(self, held: bool = False) -> None:
        ControlledScene.update(self, held)
        if not (held or self.is_aiming):
            self._make_room()

    def _make_room(self) -> None:
        """For the coming motion. It grows when that leaves it, and else keeps still."""
        system, here = self.actual, self._shown(self.state)
        wanted = [here, self._shown(self.planner.goal_phase)] if self.planner.is_active else [here]
        is_new = system is not self._framed
        if not is_new and (np.clip(wanted, *self._box) == wanted).all():
            return
        starts = (0.0, system.start_phase), (self.t, self.state[system.layout.phase])
        seen = np.vstack([*wanted, *(self._coming(*it) for it in starts)])
        seen = seen[(np.abs(seen) < 1e100).all(axis=1)]
        if not len(seen):
            return
        low, high = seen.min(axis=0), seen.max(axis=0)
        far = np.abs(seen).max(axis=0)
        margin = np.where(high - low > 1e-9 * far, _MARGIN * (high - low), np.maximum(far, 1))
        box = np.array([low - margin, high + margin])
        fits = (self._box[0] <= low).all() and (high <= self._box[1]).all()
        is_snug = (np.ptp(self._box, axis=0) < 4 * np.ptp(box, axis=0)).all()
        if not (self._framed and fits and is_snug):
            self._box = box
        for axis, it in enumerate(self.model.states[:2]):
            if it.low is not None and it.high is not None:
                self._box[:, axis] = min(it.low, here[axis]), max(it.high, here[axis])
        self._framed = system

    def _coming(self, t: float, phase: Array) -> Array:
        """What the next seconds will show, as far as that is quickly known."""
        system, times = self.actual, np.linspace(t, t + _AHEAD, 1000)
        state = np.pad(phase, (0, system.layout.size - len(phase)))
        states = Motion.alone(system, state, t).preview(times, _MOST_STEPS)
        return np.pad(states[:, : len(self._names)], ((0, 0), (0, 2 - len(self._names))))

    def _limits(self) -> tuple[Limits, Limits]:
        """Zoomed and moved as any stage is."""
        if self._framed is None:
            self._make_room()
        area, size = self.areas[0], np.ptp(self._box, axis=0) / self.zoom
        middle = self._box.mean(axis=0) - size * self.pan / (area.width, -area.height)
        (left, bottom), (right, top) = (middle - size / 2).tolist(), (middle + size / 2).tolist()
        return (left, right), (bottom, top)

    def fit(self) -> Camera:
        return Camera(self.stage.center, 100)

    def bodies(self) -> Sequence[Body]:
        return ()

    def arrow_scales(self) -> None:  # type: ignore[override]
        return None

    # The hand.

    def press(self, point: Point, button: int) -> Gesture | None:
        frame, player = self.frame, self.player
        if button != LEFT or not (frame and frame.rect.inflate(GRIP, GRIP).collidepoint(point)):
            return None
        if self.planner.is_open:
            return self.goal_view.press_plane(frame, self._names, point)

        def move(to: Point) -> None:
            inside = np.clip(to, frame.rect.topleft, frame.rect.bottomright)
            player.act("hold" if player.playing else "place", 1, *frame.values(tuple(inside)))

        def let_go() -> None:
            if self.system.hand(player.simulation.state)[0]:
                player.act("release")

        move(point)
        return Gesture(move, let_go)

    # The drawing.

    def draw(self, gui: Gui) -> None:
        canvas, system, state = gui.canvas, self.system, self.state
        self.frame = frame = draw_chart(canvas, self.areas[0].inflate(-16, -8), self._chart())
        head = frame.at(*self._shown(state))
        with canvas.clipped(frame.rect):
            if self.shows_trail and len(self._names) == 2:
                past = (self.player.simulation.recent(it, _TRAIL)[:-1] for it in self._names)
                xs, ys = map(np.append, past, self._shown(state))
                canvas.line(frame.points(xs, ys), "blue", 2, (0.1, 0.9))
            if system.companion:
                twin = frame.at(*self._shown(system.companion_state(state)))
                draw_hollow_bob(canvas, twin, _RADIUS, canvas.theme.faded("grey", 0.45))
            draw_bob(canvas, head, _RADIUS, "blue", bool(system.hand(state)[0]))
        self.draw_loop(gui)

    def points_in(self, phase: Array) -> Array:
        assert self.frame
        return np.array([self.frame.at(*self._shown(phase))])

    def draw_goal(self, gui: Gui) -> None:
        assert self.frame
        self.goal_view.draw_on_plane(gui.canvas, self.frame, self._names)

    def draw_measured(self, canvas: Canvas, phase: Array, hue: Hue) -> None:
        if self.frame:
            with canvas.clipped(self.frame.rect):
                canvas.ring(self.points_in(phase)[0], _RADIUS + 3, hue, 2.5)

    def _chart(self) -> Chart:
        area, (sides, ends) = self.areas[0], self._limits()
        first, *others = self.actual.variables
        counts = max(int(area.width / _CELL), 2), max(int(area.height / _CELL), 2)
        flow = known(lambda: _flow(self.system, sides, ends, counts)) or ()
        across = Axis(first.label, first.unit, sides)
        if others:
            return Chart(
                tr("Phase plane"), across, Axis(others[0].label, others[0].unit, ends), flow
            )
        rates = np.concatenate([[0.0], *(it.y for it in flow)])
        reach = 1.15 * float(np.abs(rates[np.isfinite(rates)]).max()) or 1.0
        up = Axis(rate_label(first.name), rate_unit(first.unit), (-reach, reach))
        line = Series("", np.array(sides), np.zeros(2), "grey")
        return Chart(tr("Phase line"), across, up, (line, *flow))


@lru_cache(maxsize=4)
def _flow(
    system: CustomSystem, sides: Limits, ends: Limits, counts: tuple[int, int]
) -> tuple[Series, ...]:
    """Arrows, or a single state's rate. There are none if the rates depend on what is not shown."""
    if len(system.variables) > 2 or system.has_aperiodic_force:
        return ()
    if system.has(Effect.DRIVE) or system.has(Effect.CONTROL):
        return ()

    def rates(*phase: float) -> Array:
        return system.open_dynamics.rates_at(0.0, np.array(phase))[: len(phase)]

    if len(system.variables) == 2:
        return (Series("", *arrows(rates, sides, ends, counts), "grey", "faint"),)
    values = np.linspace(*sides, 200)
    return (Series("", values, np.concatenate([rates(it) for it in values]), "orange"),)
