"""A controller in Python, in the window."""

import numpy as np
import pytest

from simlab.controllers import function_file
from simlab.controllers.function_file import ControllerFile

CRANE = "gantry-crane"
COUNTING = "n = 0\ndef control(t, y):\n    global n\n    n += 1\n    return n / 100\n"


@pytest.fixture
def mine(home):
    home.mkdir()
    (path := home / "mine.py").write_text(COUNTING)
    return path


def force(app):
    return app.simulation.value("F")


def test_the_starter_names_the_signals_overwrites_nothing_and_reloads(launch, home):
    app = launch(CRANE)
    for _ in range(2):
        app.key("ctrl+u")
        app.click("do new controller")
        path = app.player.controller.path
        assert "y['theta_dot']" in path.read_text()
        path.write_text(path.read_text().replace("return 0.0", "return 2.5"))
    assert len(list(home.glob("*.py"))) == 2
    app.play(0.5)
    assert "Reloaded" in app.message
    app.key("space")
    app.play(0.1)
    assert force(app) == 2.5


def test_the_chooser_lists_only_files_that_define_control(launch, mine):
    mine.with_name("script.py").write_text("print('out of control')")
    app = launch(CRANE)
    app.key("ctrl+u")
    assert "script.py" not in app.texts()
    app.click("do file mine.py")
    app.play(0.1)
    assert app.simulation.trace()["F"][:2] == pytest.approx([0.01, 0.02])


def test_an_exception_pauses_at_its_line_and_saving_goes_on(launch, mine):
    mine.write_text("def control(t, y):\n    assert t < 0.1, 'late'\n    return 1\n")
    app = launch(CRANE, controller=ControllerFile(mine))
    app.play(0.3)
    assert "mine.py, line 2: AssertionError: late" in app.message
    assert (app.player.playing, app.simulation.t) == (False, 0.095)
    mine.write_text("def control(t, y):\n    return 2\n")
    app.play(0.6)
    assert list(app.simulation.trace()["F"][19:21]) == [1, 2]


def test_rewinding_replays_and_a_branch_starts_its_memory_anew(launch, mine):
    app = launch(CRANE, controller=ControllerFile(mine), sample_time=0.01)
    app.play(0.2)
    app.key("home", "space")
    app.play(0.3)
    counts = app.simulation.trace()["F"][::2] * 100
    assert counts == pytest.approx(np.arange(len(counts)) + 1) and len(counts) > 25
    app.player.seek(10)
    app.player.set({"m": 3})
    app.player.seek(14)
    assert app.simulation.trace()["F"][10::2] == pytest.approx([0.06, 0.01, 0.02])
    app.player.seek(13)  # to just before the last sample, which is then asked for again
    app.player.set({"m": 4})
    app.player.seek(14)
    assert force(app) == 0.01


def test_frames_go_on_while_it_is_stuck_and_then_it_is_ended(launch, mine, monkeypatch):
    mine.write_text("import time\ndef control(t, y):\n    while t: time.sleep(1)\n    return 0\n")
    app = launch(CRANE, controller=ControllerFile(mine))

    def until(done):
        for _ in range(20_000):
            app.shell.frame([], 1 / 60)
            if done():
                return
        pytest.fail(app.message)

    until(lambda: app.simulation.experiment().commands)
    until(lambda: app.player.controller.is_slow and "Waiting for mine.py" in app.message)
    monkeypatch.setattr(function_file, "LONGEST_CALL", 0.1)
    until(lambda: not app.player.playing)
    assert "line 3: no answer" in app.message


def test_neither_a_dropped_file_nor_the_last_state_runs_code(launch, mine):
    ran = mine.with_name("ran")
    mine.write_text(f"open({str(ran)!r}, 'w').close()\n" + COUNTING)
    app = launch(CRANE, remembers=True)
    app.drop(mine)
    app.play(0.1)
    assert not ran.exists()
    app.click("do run controller")
    app.play(0.1)
    ran.unlink()
    app = launch(remembers=True)
    app.play(0.1)
    assert not ran.exists() and not app.player.playing
    assert "Choose it under Tools" in app.message
