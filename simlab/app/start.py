"""Starting up: a window at once, a progress bar while the equations compile, then the shell."""

import gc
import math
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

import pygame
from pygame import FRect as Rect

from simlab.app.autosave import recall
from simlab.app.exports import write_screenshot
from simlab.app.shell import FRAME, Shell
from simlab.app.tabs import CUSTOM, slot_of
from simlab.app.window import Window
from simlab.core.engine.cancelling import progress
from simlab.core.platform.loading import few_collections
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr
from simlab.files.settings import Settings
from simlab.files.setups import Setup
from simlab.models.catalogue import MODELS
from simlab.models.model import Model
from simlab.models.precompile import precompiling
from simlab.ui import raster
from simlab.ui.gui import Gui
from simlab.ui.jobs import Job
from simlab.ui.theme import THEMES
from simlab.ui.widgets import progress_bar

# A worker hands the GIL back this soon, which keeps the frames coming while it runs.
_SWITCH_INTERVAL = 0.0002


def open_window(
    setup: Setup | None = None,
    size: tuple[int, int] | None = None,
    frames: int | None = None,
    screenshot: Path | None = None,
    remembers: bool = True,
    table: Path | None = None,
) -> None:
    """Run until the user quits, or for `frames` of exactly 1/60 s, which remember nothing."""
    if screenshot and frames is None:
        frames = 1
    window, interval = Window(size, unseen=frames is not None), sys.getswitchinterval()
    try:
        with few_collections():
            shell = start(window, setup, remembers and frames is None)
            gc.freeze()  # numba's many objects would make each full collection a dropped frame
        sys.setswitchinterval(_SWITCH_INTERVAL)
        if shell and table:
            shell.tabs.open_file(table)
            if frames is not None:
                shell.services.jobs[-1].job.wait(None)
        if shell and frames is None:
            shell.run()
        elif shell:
            for _ in range(frames or 0):
                shell.frame(pygame.event.get(), FRAME, math.inf)
            if screenshot:
                write_screenshot(screenshot, window.canvas.surface)
            shell.finish()
    finally:
        gc.unfreeze()
        sys.setswitchinterval(interval)
        window.close()


def start(window: Window, setup: Setup | None, remembers: bool) -> Shell | None:
    """The shell, ready for its first frame; None if the window was closed before that."""
    settings = Settings.load()
    models = [*MODELS.values(), *([setup.model] if setup and setup.model.source else [])]
    job = Job(partial(_prepare, models, remembers))
    while True:
        _draw_progress(Gui(window.fit(THEMES[settings.theme], settings.text_size)), job.fraction)
        window.present()
        if job.wait(0.15):
            break
        if pygame.event.peek((pygame.QUIT, pygame.WINDOWCLOSE)):
            job.cancel()
            return None
    shell, last_model = Shell(window, settings, remembers), job.outcome()
    with suppress(SimlabError):
        if last_model:
            shell.tabs.put(last_model, switch=False)
    slots = list(shell.tabs.titles)
    if setup:
        shell.tabs.put(setup)
    else:
        shell.tabs.switch(
            slots[settings.scene - 1 if remembers and settings.scene <= len(slots) else 0]
        )
    return shell


def _prepare(models: list[Model], recalls: bool) -> Setup | None:
    """Returns the model from a file that was open last time, if it is wanted and still works."""
    steps = [raster.prepare, *(it.prepare for it in models)]
    with precompiling():
        for index, step in enumerate(steps):
            progress((index + 0.5) / len(steps))
            step()
    with suppress(SimlabError):
        if recalls and (last := recall(CUSTOM)) and slot_of(last) == CUSTOM:
            last.model.prepare()
            return last
    return None


def _draw_progress(gui: Gui, fraction: float) -> None:
    canvas, theme, (x, y) = gui.canvas, gui.canvas.theme, gui.canvas.rect.center
    canvas.fill(canvas.rect, theme.stage)
    canvas.text("Simlab", (x, y - 50), size=34, align="center", bold=True)
    progress_bar(gui, Rect(x - 170, y, 340, 6), fraction)
    canvas.text(tr("Deriving and compiling the equations of motion"), (x, y + 28), align="center")
    canvas.text(tr("Only the first start takes a while."), (x, y + 50), theme.muted, 12, "center")
