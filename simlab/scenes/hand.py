"""Grabbing a body: it is held while the scene plays, and placed at rest while it is paused."""

from typing import Any

from simlab.core.values.arrays import Array
from simlab.core.values.messages import tr
from simlab.scenes.scene import Scene
from simlab.ui.canvas import Point
from simlab.ui.gui import Gesture

GRIP = 14  # on screen: how far beyond its edge a body can be caught
TWIN_HINT = tr("The hollow twin starts a hair away, and again whenever you step in.")


def grab(scene: Scene[Any], number: int, centre: Array, point: Point) -> Gesture:
    """The drag of body `number`, which is drawn at `centre` and was pressed at `point`."""
    player, (x, y) = scene.player, centre - point  # so that it does not jump

    def move(to: Point) -> None:
        how = "hold" if player.playing else "place"
        player.act(how, number, *scene.camera.world((to[0] + x, to[1] + y)))

    def let_go() -> None:
        if scene.system.hand(player.simulation.state)[0]:
            player.act("release")

    if player.playing:
        move(point)
    return Gesture(move, let_go)
