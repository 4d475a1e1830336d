"""A scene as an animated GIF, drawn off screen from a replay."""

import copy
from collections.abc import Callable
from pathlib import Path

import pygame
from PIL import Image

from simlab.core.atomic import atomic_file
from simlab.core.commands import TICKS_PER_SECOND, tick_at
from simlab.core.errors import SimlabError
from simlab.files.setups import Setup
from simlab.scenes import scene_for
from simlab.scenes.bench import Bench
from simlab.scenes.scene import Scene
from simlab.ui.canvas import Canvas
from simlab.ui.gui import Gui
from simlab.ui.theme import THEMES, Theme

LONGEST = 30.0  # s

_SIZE = (800, 500)
_TICKS_PER_FRAME = 8


def write_film(
    path: Path,
    setup: Setup,
    span: tuple[float, float],
    progress: Callable[[float], None],
    theme: Theme = THEMES["dark"],
    like: Scene | None = None,
) -> None:
    """The run between two times. `like` lends its switches: what is shown, and how."""
    if span[1] - span[0] > LONGEST:
        raise SimlabError(f"a GIF may last {LONGEST:g} s, not {span[1] - span[0]:g}. End sooner.")
    pygame.font.init()
    bench, gui = Bench(setup), Gui(Canvas(_SIZE, 1, theme))
    scene, canvas = copy.copy(like) if like else scene_for(setup.model)(bench), gui.canvas
    scene.bench, scene.stage, scene.zoom, scene.pan = bench, canvas.rect, 1.0, (0.0, 0.0)
    ticks = range(
        max(tick_at(span[0]), bench.simulation.tick), tick_at(span[1]) + 1, _TICKS_PER_FRAME
    )
    frames = []
    for index, tick in enumerate(ticks):
        bench.playing = False
        while bench.simulation.tick < tick:
            bench.seek(tick, 0.05)
            progress(0.9 * index / len(ticks))
            if bench.simulation.failure:
                raise SimlabError(bench.simulation.failure)
        gui.begin_frame()
        canvas.fill(canvas.rect, theme.stage)
        scene.draw(gui)
        canvas.text(f"t = {scene.t:.2f} s", (14, _SIZE[1] - 16), theme.muted)
        frame = Image.frombytes("RGB", _SIZE, pygame.image.tobytes(canvas.surface, "RGB"))
        frames.append(frame.quantize(96, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE))
    if not frames:
        raise SimlabError("there is nothing to film yet. Let the scene run first.")
    milliseconds = 1000 * _TICKS_PER_FRAME // TICKS_PER_SECOND
    with atomic_file(path) as file:
        frames[0].save(
            file, "GIF", save_all=True, append_images=frames[1:], duration=milliseconds, loop=0
        )
