"""Other people's screens, trackpads, USB sticks and shells."""

import os
import shutil
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import pygame
import pytest

from simlab.app.window import Window
from simlab.cli import main
from simlab.files import places
from simlab.ui import fonts
from simlab.ui.theme import THEMES

# Screens.


class ScaledWindow:
    """SDL's window on a dense screen: its size is in points, and its surface in pixels."""

    density = 1
    maximized = False

    def __init__(self, title="", size=(640, 480), **flags):
        self.size = size

    def get_surface(self):
        return pygame.Surface([round(it * self.density) for it in self.size])

    def maximize(self):
        self.maximized = True

    def set_icon(self, icon):
        pass

    def destroy(self):
        pass


@pytest.mark.parametrize(
    ("driver", "reported", "density", "points", "roomy"),
    [
        ("windows", (1920, 1080), 1, (1920, 1080), True),
        ("windows", (1920, 1080), 1.25, (1536, 864), False),
        ("windows", (1920, 1080), 1.5, (1280, 720), False),
        ("windows", (1366, 768), 1.25, (1093, 614), False),
        ("windows", (3840, 2160), 2, (1920, 1080), True),
        ("cocoa", (1440, 900), 2, (1440, 900), False),
        ("cocoa", (1728, 1117), 2, (1728, 1117), True),
        ("wayland", (1024, 600), 1, (1024, 600), False),
    ],
)
def test_the_window_fits_the_usable_area(monkeypatch, driver, reported, density, points, roomy):
    monkeypatch.setattr(ScaledWindow, "density", density)
    monkeypatch.setattr(pygame, "Window", ScaledWindow)
    monkeypatch.setattr(pygame.display, "get_driver", lambda: driver)
    monkeypatch.setattr(pygame.display, "get_desktop_sizes", lambda: [reported])
    window, asked = Window(), Window((1300, 900))
    width, height = window.handle.size
    assert width <= points[0] and (points[1] - height) / 2 >= 48  # centred, it clears a task bar
    assert (window.handle.size == (1200, 800), window.handle.maximized) == (roomy, not roomy)
    assert (asked.handle.size, asked.handle.maximized) == ((1300, 900), False)
    if roomy:
        assert window.fit(THEMES["dark"], 1).scale == density
    window.close()


# Trackpads.


def swipe(ui, where, across, up, steps):
    """SDL adds the fractions up; pygame-ce passes on the events that complete a whole notch."""
    ui.move(where)
    for step in range(steps):
        x, y = (int(it * (step + 1)) - int(it * step) for it in (across, up))
        if x or y:
            ui.post(pygame.MOUSEWHEEL, x=x, y=y, precise_x=across, precise_y=up)


def test_a_trackpad_zooms_and_scrolls_as_far_as_a_wheel(launch):
    def outcome(turn):
        ui = launch("pendulum", size=(1024, 500))
        turn(ui, ui.scene.stage, 2)
        turn(ui, "panel", -1)
        return ui.scene.zoom, [it.rect for it in ui.shell.gui.regions if it.name == "g"]

    still = outcome(lambda ui, where, notches: None)
    wheel = outcome(lambda ui, where, notches: ui.wheel(where, notches))
    assert wheel[0] > still[0] and wheel[1] != still[1]
    assert outcome(lambda ui, where, notches: swipe(ui, where, 0, notches / 16, 16)) == wheel


@pytest.mark.parametrize("drift", [0, 1 / 16])
def test_a_sideways_swipe_does_not_zoom(launch, drift):
    ui = launch("pendulum")
    swipe(ui, ui.scene.stage, 1 / 2, drift, 40)
    assert (ui.scene.zoom, ui.scene.pan) == (1, (0, 0))


def test_shift_stands_in_for_the_middle_button_on_the_stage_alone(launch, monkeypatch):
    ui = launch("oscillator")  # where a plain press would move the mass
    state = ui.simulation.state.tolist()
    monkeypatch.setattr(pygame.key, "get_mods", lambda: pygame.KMOD_LSHIFT)
    ui.drag((300, 300), (340, 280))
    ui.move((500, 300))
    assert ui.scene.pan == pytest.approx((40, -20)) and ui.simulation.state.tolist() == state
    ui.click("tab damped")
    assert ui.shell.tabs.slot == "damped"


# USB sticks.

APPLE_DOUBLE = b"\x00\x05\x16\x07\x00\x02\x00\x00Mac OS X        \x00\x02\x00\x00\x0e\xb0"
DAMAGED = {
    "binary": APPLE_DOUBLE,
    "cut": b'name = "Cu',
    "empty": b"",
    "odd": b"name = 3\nhelp = []",
}


@pytest.fixture
def stick(tmp_path, monkeypatch):
    """A gallery of one good model, among litter and damaged files."""
    models = tmp_path / "assets" / "models"
    models.mkdir(parents=True)
    shutil.copy(places.gallery()["gantry-crane"], models)
    (models / "._gantry-crane.toml").write_bytes(APPLE_DOUBLE)
    (models / "folder.toml").mkdir()
    for name, data in DAMAGED.items():
        (models / f"{name}.toml").write_bytes(data)
    monkeypatch.setattr(places, "assets", lambda: models.parent)


def listed(ui, kind):
    names = (it.name.split(" ", 2) for it in ui.shell.gui.regions)
    return {it[2] for it in names if it[:2] == ["do", kind]}


@pytest.mark.parametrize("stroke", ["ctrl+o", "ctrl+g"])
def test_no_file_breaks_the_gallery(stick, launch, stroke):
    ui = launch("pendulum")
    ui.key(stroke)
    assert listed(ui, "model") == {"gantry-crane", *DAMAGED}
    ui.click("do model cut")
    ui.wait()
    assert "cut.toml" in ui.message and ui.shell.tabs.slot == "pendulum"


def test_the_command_line_lists_no_litter(stick, capsys):
    assert main(["list"]) == 0
    shown = capsys.readouterr().out
    assert "gantry-crane" in shown and "._" not in shown and "folder" not in shown


def test_open_lists_the_users_files_whatever_lies_beside_them(launch, home, monkeypatch):
    home.mkdir(exist_ok=True)
    for name in ("mine.toml", "JOB.CSV", "._mine.toml", "~$JOB.CSV", "forbidden.toml"):
        (home / name).write_bytes(APPLE_DOUBLE)
    ui, stat = launch("arm"), type(home).stat

    def guarded(path, **options):
        if path.name == "forbidden.toml":
            raise PermissionError(13, "Permission denied")
        return stat(path, **options)

    monkeypatch.setattr(type(home), "stat", guarded)
    ui.key("ctrl+o")
    assert listed(ui, "file") == {"mine.toml", "JOB.CSV"}


# Shells.


def test_output_is_utf_8_whatever_the_code_page(tmp_path):
    """Windows PowerShell 5 recodes what is redirected, so the manual sends its users to --out."""
    arguments, out = ["study", "pendulum", "modes"], tmp_path / "run.csv"
    piped = subprocess.run(
        [sys.executable, "-m", "simlab", *arguments],
        env=os.environ | {"PYTHONIOENCODING": "cp850"},
        capture_output=True,
        check=True,
    ).stdout.decode("utf-8")
    assert main([*arguments, "--out", str(out)]) == 0
    assert "θ₁" in piped and piped.splitlines() == out.read_text("utf-8-sig").splitlines()
    manual = (places.assets().parent / "docs" / "scripting.md").read_text(encoding="utf-8")
    assert any("PowerShell 5" in it and "`--out`" in it for it in manual.split("\n- "))


# Threads.


def test_a_gif_and_the_window_never_use_freetype_at_once(launch, home, monkeypatch):
    ui, font = launch("pendulum"), fonts._font
    inside, company, threads = [], [], set()

    def watched(call):
        def slowly(*arguments):
            inside.append(call)
            threads.add(threading.get_ident())
            time.sleep(0.001)  # the other thread gets its turn, as when pygame opens a font
            company.append(len(inside))
            inside.pop()
            return call(*arguments)

        return slowly

    def opened(*style):
        it = font(*style)
        return SimpleNamespace(size=watched(it.size), render=watched(it.render))

    ui.play(1)
    ui.key("ctrl+e")
    gif = ui.region("do export gif")
    monkeypatch.setattr(fonts, "_font", watched(opened))
    for name in ("measure", "render"):  # past their caches
        monkeypatch.setattr(fonts, name, getattr(fonts, name).__wrapped__)
    ui.click(gif)
    while ui.shell.services.jobs:
        ui.redraw()
    assert len(list(home.rglob("*.gif"))) == 1 and len(threads) == 2
    assert max(company) == 1
