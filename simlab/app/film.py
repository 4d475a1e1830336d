"""A scene as an animated GIF, drawn off screen from a replay."""

from pathlib import Path

import pygame
from PIL import Image

from simlab.core.engine.cancelling import progress
from simlab.core.engine.commands import TICKS_PER_SECOND, tick_at
from simlab.core.platform.atomic import atomic_file
from simlab.core.values.errors import SimlabError
from simlab.core.values.hidden import optional
from simlab.core.values.messages import tr
from simlab.files.setups import Setup
from simlab.scenes import scene_for
from simlab.scenes.player import Player
from simlab.scenes.scene import Scene
from simlab.ui.canvas import Canvas
from simlab.ui.gui import Gui
from simlab.ui.theme import THEMES, Theme

LONGEST = 30.0  # s

_SIZE = (800, 500)
_TICKS_PER_FRAME = 8
_PATIENCE = 10.0  # s: nobody watches it being drawn, so each frame can be whole


def write_film(
    path: Path,
    setup: Setup,
    span: tuple[float, float],
    theme: Theme = THEMES["dark"],
    like: Scene | None = None,
) -> None:
    """The run between two times. `like` lends its switches: what is shown, and how."""
    if span[1] - span[0] > LONGEST:
        raise SimlabError(
            tr(
                "a GIF may last {longest:g} s, not {span:g}. End sooner.",
                longest=LONGEST,
                span=span[1] - span[0],
            )
        )
    pygame.font.init()
    player, gui = Player(setup), Gui(Canvas(_SIZE, 1, theme))
    scene, canvas = scene_for(setup.model)(player), gui.canvas
    scene.stage, scene.patience = canvas.rect, _PATIENCE
    if like:
        scene.look_like(like)
    ticks = range(
        max(tick_at(span[0]), player.simulation.tick), tick_at(span[1]) + 1, _TICKS_PER_FRAME
    )
    frames = []
    for index, tick in enumerate(ticks):
        player.playing = False
        while player.simulation.tick < tick:
            player.seek(tick, 0.05)
            progress(0.9 * index / len(ticks))
            if player.simulation.failure:
                raise SimlabError(player.simulation.failure)
        scene.update()
        gui.begin_frame()
        canvas.fill(canvas.rect, theme.stage)
        with optional():
            scene.draw(gui)
        canvas.text(f"t = {scene.t:.2f} s", (14, _SIZE[1] - 16), theme.muted)
        frame = Image.frombytes("RGB", _SIZE, pygame.image.tobytes(canvas.surface, "RGB"))
        frames.append(frame.quantize(96, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE))
    if not frames:
        raise SimlabError(tr("there is nothing to film yet. Let the scene run first."))
    milliseconds = 1000 * _TICKS_PER_FRAME // TICKS_PER_SECOND
    with atomic_file(path) as file:
        frames[0].save(
            file, "GIF", save_all=True, append_images=frames[1:], duration=milliseconds, loop=0
        )
