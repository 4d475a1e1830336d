"""The oscillator's layout, and what the mouse and the keys do to it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from pygame import FRect as Rect

from simlab.core.values.arrays import Array
from simlab.core.values.hidden import optional
from simlab.core.values.messages import tr
from simlab.core.values.palette import Hue
from simlab.core.values.parameters import Parameter, Values
from simlab.models.oscillator.system import AT, Oscillator
from simlab.scenes import pages
from simlab.scenes.about import About
from simlab.scenes.oscillator.construction import EXTENT, Construction, Dial, dial_centre
from simlab.scenes.oscillator.phase import PhasePlane
from simlab.scenes.oscillator.side import CLOCK_HEIGHT, draw_clock, draw_force, draw_mass
from simlab.scenes.oscillator.standing import LONGEST_TRAIL, Standing
from simlab.scenes.scene import Body, Plot, Readout, Scene, once_a_frame
from simlab.ui.camera import Camera, round_step
from simlab.ui.canvas import Canvas, Point
from simlab.ui.gui import LEFT, Gesture, Gui
from simlab.ui.keys import key, shown_key

_TURN = math.radians(5)  # of the adjoint, for each press of a key


class OscillatorScene(Scene[Oscillator]):
    looks = ("shows_curve", "shows_sets", "dial")
    advanced = ("toggle_construction",)
    shows_curve = True
    shows_sets = False
    dial: Dial | None = None  # while the construction is open
    _kept_extent = 0.0  # that of the view in which a start was last chosen
    _chosen: Oscillator | None = None
    _choosing = False
    _pushes: tuple[int, ...] = ()  # of the keys that are down, the latest last

    @property
    @once_a_frame
    def now(self) -> Standing:
        return Standing(self.system, self.state, self.player.simulation)

    @property
    def construction(self) -> Construction | None:
        if self.dial and self.now.has_theory and not self.system.manual:
            return Construction(self.system, self.dial, self.t)
        return None

    @property
    def least_stage_height(self) -> float:  # type: ignore[override]
        return math.inf if self.construction else 440  # the plots would be of another motion

    @property
    def has_overlays(self) -> bool:
        return self.now.has_theory and not self.construction

    @property
    def hint(self) -> str:
        now = self.now
        if self.construction:
            return tr("Drag to turn the adjoint p. The switches, where p₂ changes sign, trace W.")
        if now.is_preview:
            return tr(
                "This is the way from the start with the new values. {key} runs it.",
                key=shown_key("backspace"),
            )
        if now.ring and not now.has_theory:
            return tr("Hold A or D to push. Near rest, the optimal control finishes for you.")
        if now.ring:
            return tr(
                "Hold A or D to push. Reach the ring, and the optimal control finishes for you."
            )
        if self.system.manual:
            return tr("N tries again, a click chooses another start, and B ends the game.")
        return tr("Click or drag in the phase plane to choose a start. B: try to beat the optimum.")

    @property
    def plots(self) -> Sequence[Plot]:
        return Plot(tr("Position"), ("x",)), Plot(tr("Velocity"), ("v",))

    def readouts(self) -> Sequence[Readout | None]:
        now, system = self.now, self.system
        if construction := self.construction:
            angle, arc = construction.dial.angle % math.tau, construction.whole.last_arc
            # At critical damping the plane's very slow swing stands in for none.
            seconds = arc / system.omega if arc < 1e9 else math.nan
            return [
                Readout.number("adjoint_angle", tr("Angle of p"), lambda: angle, "rad"),
                Readout.number("last_arc", tr("Last arc lasts"), lambda: seconds, "s"),
                self._damping_ratio(),
            ]
        left = Readout.number(
            "time_left", tr("Time left"), lambda: 0 if now.at_rest else now.finish - now.clock, "s"
        )
        return [*map(self.readout, "xvu"), left]

    def expert_readouts(self) -> Sequence[Readout | None]:
        def miss() -> float:
            return round(self.state[AT.miss], 13) if self.now.at_rest else math.nan

        ratio = None if self.construction else self._damping_ratio()
        return [ratio, Readout.number("final_miss", tr("Final miss"), miss, "m", 2)]

    def _damping_ratio(self) -> Readout | None:
        return Readout.number("damping_ratio", tr("Damping ratio"), lambda: self.system.plane.zeta)

    def about(self) -> About:
        return pages.oscillator(self._begin_trial)

    def _begin_trial(self) -> None:
        self.dial = None
        self._await_the_hand()

    def shows(self, parameter: Parameter[Any]) -> bool:
        return parameter.name != "manual"  # it is among the controls, with its key

    # The keys.

    @key("w", tr("Switching curve"), state="shows_curve", when="has_overlays")
    def toggle_switching_curve(self) -> None:
        self.shows_curve = not self.shows_curve

    @key("t", tr("Sets that reach rest"), state="shows_sets", when="has_overlays")
    def toggle_sets(self) -> None:
        self.shows_sets = not self.shows_sets

    @key("j", tr("Construct W from the adjoint"), state="construction", when="now.has_theory")
    def toggle_construction(self) -> None:
        if self.construction:
            self.dial = None
            return
        if self.system.manual:
            self.toggle_game()
        self._run_back(Dial())

    @key("h", tr("Turn p anticlockwise"), repeats=True, when="construction")
    def turn_anticlockwise(self) -> None:
        self.dial = self.dial and self.dial.turned_to(self.dial.angle + _TURN)

    @key("l", tr("Turn p clockwise"), repeats=True, when="construction")
    def turn_clockwise(self) -> None:
        self.dial = self.dial and self.dial.turned_to(self.dial.angle - _TURN)

    @key("u", tr("Run this path forward"), when="construction")
    def run_forward(self) -> None:
        if construction := self.construction:
            start = construction.farthest
            self.player.set(self.system.starting_in_plane(start.real, start.imag))
            self.player.restart()
            self._kept_extent, self._chosen = self._extent, self.system
            self.dial, self.player.playing = None, True

    @key("b", tr("Beat the optimum"), state="system.manual")
    def toggle_game(self) -> None:
        self.dial = None
        self.player.set({"manual": not self.system.manual})
        self._await_the_hand()

    @key("n", tr("Try again"), when="system.manual")
    def try_again(self) -> None:
        self.player.restart()
        self._await_the_hand()

    @key("a", tr("Push left"), held=True)
    def push_left(self, pressed: bool) -> None:
        self._push(-1, pressed)

    @key("d", tr("Push right"), held=True)
    def push_right(self, pressed: bool) -> None:
        self._push(1, pressed)

    def _run_back(self, dial: Dial) -> None:
        self.dial, self.player.playing = replace(dial, let_go=self.t), True

    def _await_the_hand(self) -> None:
        """In the game, the clock starts with the first push."""
        self.player.playing = not self.system.manual

    def _push(self, direction: int, pressed: bool) -> None:
        self._pushes = tuple(it for it in self._pushes if it != direction) + (direction,) * pressed
        if pressed and not self.system.manual:
            self.toggle_game()
        if self.now.ring:
            self.player.act("push", self._pushes[-1] if self._pushes else 0)
            self.player.playing |= pressed

    # The mouse.

    def press(self, point: Point, button: int) -> Gesture | None:
        if button == LEFT and self.construction:
            return self._turn(point)
        if button != LEFT or not self._plane.collidepoint(point):
            return None
        self.player.setup.check_free({"x0": 0, "v0": 0})
        self._kept_extent, self._choosing = self._extent, True

        def choose(at: Point) -> None:
            inside = Rect(at, (0, 0)).clamp(self._plane).topleft
            self.player.set(self._starting_at(*self.camera.world(inside)), sliding=True)
            self.player.playing = False

        def run() -> None:
            self._choosing, self._chosen = False, self.system
            self._kept_extent = self._extent
            self.player.settle()
            self._await_the_hand()

        choose(point)
        return Gesture(choose, run)

    def _turn(self, point: Point) -> Gesture | None:
        """The adjoint points at the mouse: from the middle of its dial, or from the origin."""
        on_dial = self._dial.collidepoint(point)
        if not (on_dial or self._plane.collidepoint(point)):
            return None
        x, y = dial_centre(self._dial) if on_dial else self.camera.origin

        def turn(at: Point) -> None:
            self.dial = self.dial and self.dial.turned_to(math.atan2(y - at[1], at[0] - x))

        def let_go() -> None:
            if self.dial:
                self._run_back(self.dial)

        turn(point)
        return Gesture(turn, let_go)

    def _starting_at(self, x: float, y: float) -> Values:
        if self.now.has_theory:
            return self.system.starting_in_plane(x, y)
        return self.system.starting_at(np.clip([x, y], *Oscillator.x0.limits))

    def bodies(self) -> Sequence[Body]:
        points = [0j, self.now.here]
        if construction := self.construction:
            points = (self.system.reach * construction.so_far.corners).tolist()
        return [Body((it.real, it.imag)) for it in points]

    def draw_measured(self, canvas: Canvas, phase: Array, hue: Hue) -> None:
        x, v = phase.tolist()
        place = self.system.phase(x, v) if self.now.has_theory else complex(x, v)
        with canvas.clipped(self._plane):
            canvas.ring(self.camera.at(place.real, place.imag), 9, hue, 2.5)

    # The layout.

    @property
    def _side(self) -> Rect:
        stage = self.stage
        width = min(
            max(0.31 * stage.width, stage.width - 1.25 * stage.height - 80), 0.4 * stage.width
        )
        return Rect(stage.left + 12, stage.top + 10, width, stage.height - 40)

    @property
    def _dial(self) -> Rect:
        side = self._side
        return Rect(side.topleft, (side.width, min(side.height / 2, 280)))

    def _below(self, above: Rect) -> Rect:
        """What is left of the side, for a chart."""
        side = self._side
        return Rect(side.left - 8, above.bottom, side.width + 20, side.bottom - above.bottom)

    @property
    def _plane(self) -> Rect:
        stage, left = self.stage, self._side.right + 56
        width, height = stage.right - left - 14, stage.height - 78
        return Rect(left, stage.top + 12, max(width, 20), max(height, 20))

    @property
    @once_a_frame
    def _extent(self) -> float:
        """Half the side of the square in view, in metres.

        A start that is chosen by the mouse leaves it as it is, unless its path would not fit.
        """
        now, kept, is_chosen = self.now, self._kept_extent, self.system is self._chosen
        if self.construction:
            return EXTENT * self.system.reach
        if self._choosing or (is_chosen and self.zoom != 1):
            return kept
        if not now.has_theory:
            widest = np.abs([self.player.recent(it, LONGEST_TRAIL) for it in "xv"]).max()
            step = round_step(max(widest, 1e-3) / 5)
            return step * math.ceil(1.1 * widest / step + 1e-9)
        astray = 1.05 * abs(now.here) if now.ring else 0.0
        needed = max(self.actual.course.extent, now.optimum.extent, astray)
        return kept if needed < 1.08 * kept and (is_chosen or needed > kept / 4) else needed

    def fit(self) -> Camera:
        extent = self._extent
        return Camera.fitting(self._plane, (-extent, extent), (-extent, extent))

    def draw(self, gui: Gui) -> None:
        canvas, now, side = gui.canvas, self.now, self._side
        plane = PhasePlane(canvas, self._plane, self.camera, now)
        plane.draw_axes()
        if construction := self.construction:
            with canvas.clipped(plane.rect):
                construction.draw_plane(canvas, plane.camera)
            construction.draw_dial(canvas, self._dial)
            construction.draw_switching_function(canvas, self._below(self._dial))
            return
        with canvas.clipped(plane.rect):
            if now.has_theory:
                if self.shows_sets:
                    plane.draw_sets()
                if self.shows_curve:
                    shows = (now.system, plane.camera, plane.rect, bool(now.ring))
                    canvas.kept("switching curve", shows, plane.draw_switching_curve)
                plane.draw_motion()
            else:
                plane.draw_plain_motion()
        with optional():
            draw_clock(canvas, side, now)
        height = min(max(0.42 * (side.height - CLOCK_HEIGHT), 112), 220)
        track = Rect(side.left, side.top + CLOCK_HEIGHT, side.width, height)
        if now.has_theory:
            draw_mass(canvas, track, now, self._extent)
        else:
            seen = Standing(self.actual, now.state, now.simulation)
            draw_mass(canvas, track, seen, max(self.actual.course.extent, seen.optimum.extent))
        if (below := self._below(track)).height > 90:
            with optional():
                draw_force(canvas, below, now)
