"""Grabbing a body: it is held while the scene plays, and placed at rest while it is paused."""

from typing import Any

from simlab.core.arrays import Array
from simlab.scenes.scene import Scene
from simlab.ui.canvas import Point
from simlab.ui.gui import Gesture

GRIP = 14  # on screen: how far beyond its edge a body can be caught
TWIN_HINT = "The hollow twin starts a hair away, and again whenever you step in."


def grab(scene: Scene[Any], number: int, centre: Array, point: Point) -> Gesture:
    """The drag of body `number`, which is drawn at `centre` and was pressed at `point`."""
    bench, (x, y) = scene.bench, centre - point  # so that it does not jump

    def move(to: Point) -> None:
        how = "hold" if bench.playing else "place"
        bench.act(how, number, *scene.camera.world((to[0] + x, to[1] + y)))

    def let_go() -> None:
        if scene.system.hand(bench.simulation.state)[0]:
            bench.act("release")

    if bench.playing:
        move(point)
    return Gesture(move, let_go)
