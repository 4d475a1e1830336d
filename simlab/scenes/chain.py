"""What both pendulum scenes share: a chain to grab, to throw, and to add links to as it swings."""

import math
from typing import ClassVar, TypeVar

import numpy as np

from simlab.core.mechanics.points import places_at
from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr
from simlab.core.values.palette import Hue, nth_hue
from simlab.models.pendulum.system import Chain
from simlab.scenes.drawing import (
    draw_bob,
    draw_grid,
    draw_hollow_bob,
    draw_pivot,
    draw_trail,
    nearest,
)
from simlab.scenes.hand import GRIP, grab
from simlab.scenes.scene import Scene
from simlab.ui.camera import Camera
from simlab.ui.canvas import Canvas, Point
from simlab.ui.gui import LEFT, Gesture, Gui
from simlab.ui.keys import key

_COLOURED_LINKS = 12  # a longer chain is drawn as a rope

P = TypeVar("P", bound=Chain)


class ChainScene(Scene[P]):
    shows_trail = True
    companion_hue: ClassVar[Hue] = "grey"

    @property
    def hint(self) -> str:
        if self.player.playing:
            return self.invitation
        return tr("Paused: drag a bob to place it at rest, then press Space.")

    @property
    def invitation(self) -> str:
        """The hint while it plays."""
        raise NotImplementedError

    @key("up", tr("Add a link"), repeats=True)
    def add_link(self) -> None:
        self.player.set({"order": min(self.system.order + 1, Chain.order.limits[1])})

    @key("down", tr("Remove a link"), repeats=True)
    def remove_link(self) -> None:
        self.player.set({"order": max(self.system.order - 1, 1)})

    @key("a", tr("Push left"), held=True)
    def push_left(self, pressed: bool) -> None:
        self.player.act("push", -pressed)

    @key("d", tr("Push right"), held=True)
    def push_right(self, pressed: bool) -> None:
        self.player.act("push", pressed)

    @key("t", tr("Trail"), state="shows_trail")
    def toggle_trail(self) -> None:
        self.shows_trail = not self.shows_trail

    def press(self, point: Point, button: int) -> Gesture | None:
        index = self._bob_at(point)
        if button != LEFT or index is None:
            return None
        return grab(self, index + 1, self.joints(self.state)[index + 1], point)

    def _bob_at(self, point: Point) -> int | None:
        return nearest(self.joints(self.state)[1:], point, self._radii() + GRIP)

    def fit(self) -> Camera:
        reach = sum(self.system.length)
        # The bottom of the circle is where it swings; the hint needs room below it.
        return Camera.fitting(
            self.stage.inflate(-48, -64).move(0, -12), (-reach, reach), (-reach, reach)
        )

    def joints(self, state: Array) -> Array:
        """The pivot and then each bob, on screen."""
        return self.camera.points(np.vstack([(0, 0), places_at(self.system, self.t, state)[0]]))

    def _radii(self) -> Array:
        """Larger for the heavier bobs, but never so large that they hide the rods."""
        mass, rods = np.array(self.system.mass), np.array(self.system.length) * self.camera.scale
        size = np.ones_like(mass) if self.hides("mass") else np.clip(np.cbrt(mass), 0.45, 2)
        return np.clip(np.minimum(size * (7 + rods / 16), 0.4 * rods), 2, 44)

    def arrow_scales(self) -> tuple[float, float]:
        reach = sum(self.system.length)
        return 0.25 * math.sqrt(reach / 9.81), 0.2 * reach / (9.81 * max(self.system.mass))

    def draw(self, gui: Gui) -> None:
        canvas, camera, state, n = gui.canvas, self.camera, self.state, self.system.order
        joints = self.joints(state)
        draw_grid(canvas, self.stage, camera)
        plumb = [camera.origin, camera.at(0, -sum(self.system.length))]
        canvas.line(plumb, canvas.theme.edge, 1, dash=8)
        if self.system.companion:
            self._draw_companion(canvas, self.joints(self.system.companion_state(state)))
        if self.shows_trail:
            hue = nth_hue(n - 1 if n <= _COLOURED_LINKS else 0)
            draw_trail(canvas, camera, self.player.simulation, (f"x{n}", f"y{n}"), joints[-1], hue)
        held, x, y = self.system.hand(state)
        if held:
            canvas.line([joints[min(held, n)], camera.at(x, y)], canvas.theme.muted, 1.2, dash=6)
        pointer = gui.pointer_in("stage")
        self._draw_chain(canvas, joints, held - 1 if held else pointer and self._bob_at(pointer))

    def _draw_companion(self, canvas: Canvas, joints: Array) -> None:
        faint = canvas.theme.faded(self.companion_hue, 0.55)
        canvas.line(joints, faint, 2)
        if self.system.order > _COLOURED_LINKS:
            return
        for joint, radius in zip(joints[1:], self._radii(), strict=True):
            draw_hollow_bob(canvas, joint, radius, faint)

    def _draw_chain(self, canvas: Canvas, joints: Array, lit: object) -> None:
        radii, rope = self._radii(), self.system.order > _COLOURED_LINKS
        canvas.line(joints, canvas.theme.faded("ink", 0.8), 2 if rope else 3.5)
        draw_pivot(canvas, joints[0])
        if rope:
            canvas.dots(joints[1:], nth_hue(0), float(np.median(radii)))
        for index, radius in enumerate(radii.tolist()):
            if not rope or index == lit:
                hue = nth_hue(0 if rope else index)
                draw_bob(canvas, joints[index + 1], radius, hue, index == lit)
