"""What scenes share whose points a hand can hold, throw, place and push."""

from collections.abc import Sequence
from typing import ClassVar, TypeVar

from simlab.core.mechanics.hand import Handled
from simlab.core.mechanics.points import places_at
from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr
from simlab.scenes.drawing import nearest
from simlab.scenes.scene import Scene
from simlab.ui.canvas import Point
from simlab.ui.gui import LEFT, Gesture, Gui
from simlab.ui.keys import key

GRIP = 14  # on screen: how far beyond its edge a body can be caught
TWIN_HINT = tr("The hollow twin starts a hair away, and again whenever you step in.")

H = TypeVar("H", bound=Handled)


class HandledScene(Scene[H]):
    """A point is held while the scene plays, and placed at rest while it is paused."""

    looks: ClassVar[tuple[str, ...]] = ("shows_trail",)
    shows_trail = True
    grabbed: int | None = None  # the grip that was last pressed

    @property
    def movers(self) -> Sequence[int]:
        """The points that a hand can move."""
        raise NotImplementedError

    def radii(self) -> Array:
        """That of each point, on screen."""
        raise NotImplementedError

    def push(self, direction: int) -> None:
        raise NotImplementedError

    def points(self, state: Array) -> Array:
        """Each point, on screen."""
        return self.camera.points(places_at(self.actual, self.t, state))

    def grips(self, state: Array) -> Array:
        """Each place that the hand can take, on screen: the points, and then any others."""
        return self.points(state)

    @key("a", tr("Push left"), held=True, when="movers")
    def push_left(self, pressed: bool) -> None:
        self.push(-pressed)

    @key("d", tr("Push right"), held=True, when="movers")
    def push_right(self, pressed: bool) -> None:
        self.push(pressed)

    @key("t", tr("Trail"), state="shows_trail")
    def toggle_trail(self) -> None:
        self.shows_trail = not self.shows_trail

    def press(self, point: Point, button: int) -> Gesture | None:
        player, index = self.player, self.grip_at(point)
        if button != LEFT or index is None:
            return None
        self.grabbed = index
        x, y = self.grips(self.state)[index] - point  # so that it does not jump

        def move(to: Point) -> None:
            how = "hold" if player.playing else "place"
            player.act(how, index + 1, *self.camera.world((to[0] + x, to[1] + y)))

        def let_go() -> None:
            if self.system.hand(player.simulation.state)[0]:
                player.act("release")

        if player.playing:
            move(point)
        return Gesture(move, let_go)

    def grip_at(self, point: Point) -> int | None:
        movers, points = list(self.movers), self.camera.points(self.places)
        found = nearest(points[movers], point, self.radii()[movers] + GRIP)
        return None if found is None else movers[found]

    def draw_hand(self, gui: Gui, state: Array, points: Array) -> int | None:
        """The line that a held point is pulled along. Returns the point to light up."""
        held, x, y = self.system.hand(state)
        if held:
            ends = [points[held - 1], self.camera.at(x, y)]
            gui.canvas.line(ends, gui.canvas.theme.muted, 1.2, dash=6)
            return held - 1
        pointer = gui.pointer_in("stage")
        return self.grip_at(pointer) if pointer else None


class TwinnedScene(Scene[H]):
    """For a system that can run a twin."""

    @property
    def has_twin(self) -> bool:
        return self.system.companion is not None

    @key("w", tr("Twin"), state="has_twin")
    def toggle_twin(self) -> None:
        self.player.set({self.system.own("twin"): not self.has_twin})
