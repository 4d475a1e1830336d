"""Starting up: a window at once, a progress bar while the first scene compiles, then the shell."""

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
from simlab.core.engine import integrator
from simlab.core.engine.cancelling import progress
from simlab.core.platform.loading import few_collections
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr
from simlab.files.settings import Settings
from simlab.files.setups import Setup
from simlab.models.catalogue import MODELS
from simlab.models.pendulum import PENDULUM
from simlab.models.pendulum.system import prepare_plain
from simlab.models.precompile import Step, in_order, precompiling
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
            shell.frame([], 0)
            shell.tabs.preparation.begin()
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
    job = Job(partial(_prepare, setup, settings.scene if remembers else 1, remembers))
    while True:
        _draw_progress(Gui(window.fit(THEMES[settings.theme], settings.text_size)), job.fraction)
        window.present()
        if job.wait(0.15):
            break
        if pygame.event.peek((pygame.QUIT, pygame.WINDOWCLOSE)):
            job.cancel()
            return None
        if pygame.event.get(pygame.WINDOWEXPOSED):
            window.canvas.forget()
    shell, (slot, last_model) = Shell(window, settings, remembers), job.outcome()
    with suppress(SimlabError):
        if last_model:
            shell.tabs.put(last_model, switch=False)
    if setup:
        shell.tabs.put(setup)
    else:
        shell.tabs.switch(slot if slot in shell.tabs.titles else PENDULUM.name)
    return shell


def _prepare(setup: Setup | None, scene: int, recalls: bool) -> tuple[str, Setup | None]:
    """Only what the first frame needs. Returns its slot, and the last model from a file."""
    slots = dict(enumerate([*MODELS, CUSTOM], 1))
    slot = slot_of(setup) if setup else slots.get(scene, PENDULUM.name)
    # The pendulum also stands in for a remembered model that no longer opens.
    model = setup.model if setup else MODELS.get(slot, PENDULUM)
    if model.source:
        model.prepare()
    elif model is PENDULUM:  # a first start's scene, which can move before all its code is there
        _side_by_side(prepare_plain, integrator.advance.prepare)
    else:
        _side_by_side(model.system.prepare, integrator.prepare)
        model.prepare()
    raster.prepare_lines()
    raster.prepare_rest()
    return slot, _last_model() if recalls else None


def _side_by_side(of_system: Step, of_integrator: Step) -> None:
    """The two processes get about equal shares."""
    with precompiling(partial(in_order, of_system, raster.prepare_lines)):
        progress(0.1)
        raster.prepare_rest()
        progress(0.4)
        of_integrator()
        progress(0.9)


def _last_model() -> Setup | None:
    with suppress(SimlabError):
        if (last := recall(CUSTOM)) and slot_of(last) == CUSTOM:
            last.model.prepare()
            return last
    return None


def _draw_progress(gui: Gui, fraction: float) -> None:
    canvas, theme, (x, y) = gui.canvas, gui.canvas.theme, gui.canvas.rect.center
    canvas.begin()
    canvas.box(canvas.rect, theme.stage, 0)  # unlike `fill`, it waits for no compiled code
    canvas.text("Simlab", (x, y - 50), size=34, align="center", bold=True)
    progress_bar(gui, Rect(x - 170, y, 340, 6), fraction)
    canvas.text(tr("Deriving and compiling the equations of motion"), (x, y + 28), align="center")
    canvas.text(tr("Only the first start takes a while."), (x, y + 50), theme.muted, 12, "center")
