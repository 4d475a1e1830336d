"""A scene that is asked for before it is compiled."""

import threading

import pytest

from simlab.app import preparing
from simlab.app.start import _draw_progress
from simlab.app.window import Window
from simlab.core.compiler.kernels import Kernel
from simlab.core.engine.cancelling import checkpoint
from simlab.core.values.errors import SimlabError
from simlab.ui.gui import Gui
from simlab.ui.theme import THEMES


@pytest.fixture
def compiled(monkeypatch):
    """A gate. Until it is set, nothing is in the cache and compiling does not end."""
    gate = threading.Event()

    def precompile(model):
        while not gate.wait(0.005):
            checkpoint()

    monkeypatch.setattr(preparing, "loads", lambda step: gate.is_set())
    monkeypatch.setattr(preparing, "precompile", precompile)
    yield gate
    gate.set()


def waits_shown(ui):
    return [it for it in ui.texts() if it.startswith("Compiling")]


def test_the_open_scene_runs_on_until_the_last_one_asked_for_is_ready(launch, compiled):
    ui = launch()
    ui.key("4", "3", "3")
    ui.play(0.5)
    assert (ui.shell.tabs.slot, ui.simulation.t) == ("pendulum", pytest.approx(0.5, abs=0.01))
    assert waits_shown(ui) == ["Compiling Oscillator, this once…"]
    compiled.set()
    ui.wait()
    assert (ui.shell.tabs.slot, waits_shown(ui), ui.message) == ("oscillator", [], "")


def test_going_back_ends_the_wait(launch, compiled):
    ui = launch()
    ui.key("4", "1")
    assert not waits_shown(ui)
    compiled.set()
    ui.wait()
    assert ui.shell.tabs.slot == "pendulum"


def test_closing_the_window_does_not_wait_for_the_compiler(launch, compiled):
    ui = launch()
    ui.key("5")
    (waiting,) = ui.shell.services.jobs
    ui.shell.finish()
    assert waiting.job.cancelled
    assert waiting.job.wait(10)


def test_a_failure_is_told_and_the_scene_can_be_asked_for_again(launch, compiled, monkeypatch):
    def fail(model):
        raise SimlabError("no room on the disk.")

    ui = launch()
    with monkeypatch.context() as broken:
        broken.setattr(preparing, "precompile", fail)
        ui.key("3")
        ui.wait()
    assert (ui.shell.tabs.slot, ui.message) == ("pendulum", "no room on the disk.")
    compiled.set()
    ui.key("3")
    assert ui.shell.tabs.slot == "oscillator"


def test_the_progress_screen_waits_for_no_compiled_code(monkeypatch):
    window = Window((640, 400))
    canvas = window.fit(THEMES["dark"], 1)
    monkeypatch.setattr(Kernel, "__call__", lambda it, *_: pytest.fail(it.function.__name__))
    _draw_progress(Gui(canvas), 0.5)
    assert canvas.surface.get_at((5, 5))[:3] == canvas.theme.stage
    window.close()
