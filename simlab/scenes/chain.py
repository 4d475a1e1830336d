"""What both pendulum scenes share: a chain to grab, to throw, and to add links to as it swings."""

import math
from functools import lru_cache
from typing import Any, ClassVar, TypeVar

import numpy as np

from simlab.core.mechanics.signals import Rows
from simlab.core.values.arrays import Array
from simlab.core.values.hidden import known
from simlab.core.values.messages import tr
from simlab.core.values.palette import Hue, nth_hue
from simlab.core.values.parameters import Parameter
from simlab.models.pendulum.periods import last_swing
from simlab.models.pendulum.system import Chain
from simlab.scenes.drawing import (
    draw_bob,
    draw_grid,
    draw_hollow_bob,
    draw_pivot,
    draw_scale_bar,
    draw_trail,
)
from simlab.scenes.hand import HandledScene
from simlab.scenes.scene import Readout, Vectors
from simlab.studies.turning import Turn
from simlab.ui.camera import Camera
from simlab.ui.canvas import Canvas
from simlab.ui.gui import Gui
from simlab.ui.keys import key

_COLOURED_LINKS = 12  # a longer chain is drawn as a rope
_WEIGHT_ARROW = 0.4  # of the radius in view
_RESTING_TICKS = 20  # between two searches for the last swing, while it plays
# The share of the radius in view that a chain of each length takes. From 0.5 m to 1 m the scale
# stays the same. Beyond, it gives way, so that a longer chain still looks longer and any fits.
_METRE = 0.75
_LENGTHS, _SHARES = (0, 0.25, 0.5, 1, 2, 3), (0.18, 0.26, _METRE / 2, _METRE, 0.94, 1)

P = TypeVar("P", bound=Chain)


class ChainScene(HandledScene[P]):
    companion_hue: ClassVar[Hue] = "grey"
    advanced: ClassVar[tuple[str, ...]] = ("add_link", "remove_link")  # as their row does
    _swing: tuple[object, list[Turn]] = (None, [])  # the last one found, and when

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

    @property
    def movers(self) -> range:
        return range(self.system.order)

    def push(self, direction: int) -> None:
        self.player.act("push", direction)

    def fit(self) -> Camera:
        below = reach = _in_view(length := sum(self.actual.length))
        if self.shows_tensions:  # the weight's arrow hangs below the lowest bob
            below = max(length, _METRE * reach) + _WEIGHT_ARROW * reach
        # The bottom of the circle is where it swings; the hint needs room below it.
        return Camera.fitting(
            self.stage.inflate(-48, -64).move(0, -12), (-reach, reach), (-below, reach)
        )

    def joints(self, state: Array | None = None) -> Array:
        """The pivot and then each bob, on screen: just now, or in that state."""
        bobs = self.camera.points(self.places) if state is None else self.points(state)
        return np.concatenate([[self.camera.origin], bobs])

    def radii(self) -> Array:
        return _radii(self.actual.length, known(lambda: self.system.mass, (1,)), self.camera.scale)

    def arrow_scales(self) -> tuple[float, float]:
        """The greatest weight has the same length on screen, whatever it is."""
        chain = self.actual
        length, weight = sum(chain.length), (chain.g or 9.81) * max(chain.mass)
        view = _in_view(length)
        return 0.25 * view / math.sqrt(9.81 * length), _WEIGHT_ARROW * view / weight

    def weights_and_tensions(self) -> tuple[Vectors, Vectors]:
        """On each bob, the tension is that of the rod above it."""
        system, rows = self.system, Rows.of(self.t, self.state)
        pulls, theta = system.tensions(rows)[0], rows.states[0, system.layout.positions]
        places = [(x, y) for x, y in system.places(rows)[0].tolist()]
        weights = [(0.0, -system.g * it) for it in system.mass]
        tensions = zip(-pulls * np.sin(theta), pulls * np.cos(theta), strict=True)
        return list(zip(places, weights, strict=True)), list(zip(places, tensions, strict=True))

    def shows(self, parameter: Parameter[Any]) -> bool:
        if parameter.name == "export_tension":
            return self.shows_tensions or self.system.export_tension
        return True

    def measured_period(self) -> Readout | None:
        swing = self.last_swing()
        period = swing[2].t - swing[0].t if swing else math.nan
        return Readout.number("period", tr("Measured period"), lambda: period, "s", 5)

    def last_swing(self) -> list[Turn]:
        """The three turning points of the last whole swing that nothing disturbed, or none."""
        simulation = self.player.simulation
        commands = simulation.experiment().commands
        moment = simulation.tick // _RESTING_TICKS if self.player.playing else -simulation.tick
        if self._swing[0] != (when := (simulation, commands[-1:], moment)):
            self._swing = when, last_swing(simulation)
        return self._swing[1]

    def draw(self, gui: Gui) -> None:
        canvas, camera, state, n = gui.canvas, self.camera, self.state, self.system.order
        joints = self.joints()
        draw_grid(canvas, self.stage, camera)
        draw_scale_bar(canvas, self.stage, camera)
        plumb = [camera.origin, camera.at(0, -sum(self.actual.length))]
        canvas.line(plumb, canvas.theme.edge, 1, dash=8)
        if self.system.companion:
            self._draw_companion(canvas, self.joints(self.system.companion_state(state)))
        if self.shows_trail:
            hue = nth_hue(n - 1 if n <= _COLOURED_LINKS else 0)
            draw_trail(canvas, camera, self.player.simulation, (f"x{n}", f"y{n}"), joints[-1], hue)
        self._draw_chain(canvas, joints, self.draw_hand(gui, state, joints[1:]))

    def _draw_companion(self, canvas: Canvas, joints: Array) -> None:
        faint = canvas.theme.faded(self.companion_hue, 0.55)
        canvas.line(joints, faint, 2)
        if self.system.order > _COLOURED_LINKS:
            return
        for joint, radius in zip(joints[1:], self.radii(), strict=True):
            draw_hollow_bob(canvas, joint, radius, faint)

    def _draw_chain(self, canvas: Canvas, joints: Array, lit: int | None) -> None:
        radii, rope = self.radii(), self.system.order > _COLOURED_LINKS
        canvas.line(joints, canvas.theme.faded("ink", 0.8), 2 if rope else 3.5)
        draw_pivot(canvas, joints[0])
        if rope:
            canvas.dots(joints[1:], nth_hue(0), float(np.median(radii)))
        for index, radius in enumerate(radii.tolist()):
            if not rope or index == lit:
                hue = nth_hue(0 if rope else index)
                draw_bob(canvas, joints[index + 1], radius, hue, index == lit)


@lru_cache(maxsize=1)
def _radii(lengths: tuple[float, ...], masses: tuple[float, ...], scale: float) -> Array:
    """Larger for the heavier bobs, but never so large that they hide the rods."""
    rods, size = np.array(lengths) * scale, np.clip(np.cbrt(masses), 0.45, 2)
    return np.clip(np.minimum(size * (7 + rods / 16), 0.4 * rods), 2, 44)


@lru_cache(maxsize=4)
def _in_view(length: float) -> float:
    """The radius of the circle that the stage holds."""
    return length / float(np.interp(length, _LENGTHS, _SHARES))
