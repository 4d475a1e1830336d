"""A kill, a full disk or a second window loses no notebook."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pygame

from simlab.app.autosave import recall
from simlab.app.start import start
from simlab.files.places import notebooks_folder
from simlab.files.setup_reading import open_setup

KILLED = """
import os, sys
from tests.app.test_autosave import note
from tests.driver import Driver

def stall(file):
    print("writing", flush=True)
    sys.stdin.read()

ui = Driver("damped", (640, 400), remembers=True)
note(ui, 1, 2)
os.fsync = stall
note(ui, 3)
"""


def note(ui, *numbers):
    """A row for each. No time passes, so what is saved has not waited for its turn."""
    ui.key("y")
    if not ui.player.setup.notebook.columns:
        ui.enter("new column", "x")
    for number in numbers:
        ui.enter(f"cell {len(ui.player.setup.notebook.rows) + 1} x", str(number))
    ui.key("esc")
    ui.wait(lambda: not ui.shell._autosave._job)


def noted(setup):
    return [row.cells["x"] for row in setup.notebook.rows]


def kept():
    return sorted(noted(open_setup(it)) for it in notebooks_folder().glob("*.toml"))


def test_a_kill_in_the_middle_of_a_write_leaves_every_row_before_it(launch):
    command, root = [sys.executable, "-c", KILLED], Path(__file__).parents[2]
    with subprocess.Popen(command, cwd=root, stdin=-1, stdout=-1, text=True) as child:
        try:
            assert "writing\n" in child.stdout
        finally:
            child.kill()
    assert noted(launch(remembers=True).player.setup) == [1, 2] and kept() == [[1, 2]]


def test_a_full_disk_is_told_holds_the_window_open_and_is_tried_again(launch, monkeypatch):
    def full(file):
        raise OSError(errno.ENOSPC, "No space left on device")

    ui = launch("damped", remembers=True)
    note(ui, 1)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        note(ui, 2)
        ui.key("ctrl+n")  # so that no open tab holds the second row
        ui.post(pygame.QUIT)
        assert ui.shell.services.running and "No space left" in ui.message
        assert kept() == [[1]] and noted(recall("damped")) == [1]
        ui.post(pygame.QUIT)
        assert not ui.shell.services.running
    ui.shell.services.running = True
    ui.frames(1, elapsed=4)
    ui.wait(lambda: "saved again" in ui.message)
    assert kept() == [[1, 2]] and len(list(notebooks_folder().iterdir())) == 1


def test_two_windows_keep_both_notebooks_and_the_last_edit_comes_back(launch):
    ui = launch("damped", remembers=True)
    note(ui, 1)
    first, second = ui.shell, start(ui.window, None, remembers=True)

    def turn_to(shell):
        ui.shell = shell
        ui.redraw()

    turn_to(second)
    turn_to(first)
    note(ui, 2)
    turn_to(second)
    ui.enter("mass", "3")
    second._autosave.flush()
    assert noted(recall("damped")) == [1, 2]
    note(ui, 7)
    second.finish()
    turn_to(first)
    ui.play(0.2)
    ui = launch(remembers=True)
    assert noted(ui.player.setup) == [1, 7] and kept() == [[1, 2], [1, 7]]

    ui.key("ctrl+n", "ctrl+o")
    ui.click("Notebooks")
    ui.wait(lambda: ui.shell.services.popup.rows)
    ui.key("down", "down", "enter")
    ui.wait()
    assert noted(ui.player.setup) == [1, 2]
