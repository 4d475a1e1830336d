import math
import threading

import pygame
import pytest

import simlab
from simlab.app.window import Window
from simlab.models.catalogue import MODELS
from simlab.ui.jobs import Job


def test_it_opens_on_a_swinging_triple_pendulum_and_each_number_is_a_scene(launch):
    ui = launch()
    ui.play(0.5)
    assert (ui.system.name, ui.system.order, ui.simulation.t) == (
        "pendulum",
        3,
        pytest.approx(0.5, abs=0.006),
    )
    state = ui.simulation.state.tolist()
    for number, name in reversed(list(enumerate(MODELS, 1))):
        ui.key(str(number))
        assert ui.system.name == name
        ui.frames(3 * (name != "pendulum"))
    assert ui.simulation.state.tolist() == state
    assert list(MODELS) == ["pendulum", "damped", "oscillator", "arm", "balance"]


def test_scene_keys_go_by_position_on_azerty(launch):
    ui = launch("damped")
    ui.post(pygame.KEYDOWN, key=0x26, scancode=30, mod=0, unicode="&")
    assert ui.system.name == "pendulum"


@pytest.mark.parametrize(
    ("keys", "frame"), [("", 1 / 30), ("", 1 / 144), ("--", 0.1), ("++", 1 / 60), ("", 5.0)]
)
def test_frame_rate_speed_and_stalls_change_no_number(launch, keys, frame):
    ui = launch("pendulum", size=(640, 400))
    ui.key(*keys)
    ui.enter("time", "1.5")
    while ui.player.playing:
        ui.frames(1, frame)
    assert ui.simulation.t == 1.5
    assert ui.simulation.value("theta3") == simlab.run("pendulum", until=1.5)["theta3"][-1]


def test_a_system_that_is_too_much_work_slows_the_clock_and_says_so(launch):
    ui = launch("pendulum", order=100, length=1e-2, damping=1e2)
    for _ in range(20):
        ui.shell.frame([], 1 / 60)
    assert ui.simulation.t < 0.1
    assert any(it.startswith("Slowed to") for it in ui.texts())


def test_a_failed_step_pauses_at_the_last_good_state(launch):
    ui = launch("pendulum", length=1e-4, mass=1e-6, damping=1e6)
    ui.play(0.2)
    assert not ui.player.playing and "Stopped at t = " in ui.message
    assert all(map(math.isfinite, ui.simulation.state))
    ui.enter("damping", "0")
    ui.enter("length", "1")
    ui.key("space")
    ui.play(0.2)
    assert ui.simulation.t > 0.1


def test_scrubbing_stepping_marks_and_playing_on(launch):
    ui = launch("pendulum")
    ui.play(1)
    ui.enter("g", "Moon")
    changed = ui.simulation.tick
    ui.play(1)
    end, state = ui.simulation.tick, ui.simulation.state.tolist()
    track = ui.region("timeline")
    ui.click((track.left + 9, track.centery))
    assert ui.simulation.t < 0.1 and ui.system.g == 9.81 and not ui.player.playing
    ui.key("pgdn")
    assert (ui.simulation.tick, ui.system.g) == (changed, 1.62)
    ui.key("left", "left", "right")
    assert ui.simulation.tick == changed - 4
    ui.key("space")
    ui.play(2)
    ui.key("g", *str(end / 200), "enter")
    assert ui.simulation.state.tolist() == state


def test_going_on_afresh_gives_up_the_future(launch):
    ui = launch("pendulum")
    ui.play(1)
    ui.enter("g", "1")
    ui.key("home", "delete")
    ui.play(2)
    assert ui.system.g == 9.81


def test_restart_keeps_the_parameters(launch):
    ui = launch("pendulum")
    ui.play(0.5)
    ui.enter("mass", "2")
    ui.key("backspace")
    assert (ui.simulation.t, ui.system.mass) == (0, (2, 2, 2))


@pytest.mark.parametrize(("keys", "shown"), [("e", "Kinetic energy"), ("x1", "Released from rest")])
def test_work_cut_short_by_a_switch_of_scene_is_done_on_return(launch, monkeypatch, keys, shown):
    ui, gate, report = launch("damped"), threading.Event(), Job.run
    monkeypatch.setattr(Job, "run", lambda job, work: gate.wait() and report(job, work))
    ui.key(*keys, "1")
    gate.set()
    assert ui.system.name == "pendulum"
    ui.key("2")
    ui.wait()
    assert shown in ui.texts()


def test_a_paused_window_draws_nothing(launch, monkeypatch):
    ui, drawn = launch("pendulum"), []
    ui.key("space")
    ui.play(1)
    monkeypatch.setattr(Window, "present", drawn.append)
    ui.play(2)
    assert not drawn


def test_clicks_land_where_they_point_on_a_dense_screen(launch):
    ui = launch("pendulum")
    real, dense = ui.window.handle, pygame.Surface((2400, 1600))
    fake = {"size": real.size, "get_surface": lambda _: dense, "flip": lambda _: None}
    ui.window.handle = type("Retina", (), fake | {"destroy": real.destroy})()
    ui.frames(2)
    assert (ui.window.canvas.scale, ui.window.canvas.rect.size) == (2, (1200, 800))
    ui.post(pygame.MOUSEBUTTONDOWN, pos=ui.region("tab damped").center, button=1)
    assert ui.system.name == "damped"


def test_a_fault_in_a_scene_keeps_the_window_and_names_the_log(launch, home):
    ui = launch("pendulum")
    ui.scene.draw = lambda gui: 1 / 0
    ui.shell.frame([], 0.05)
    assert "simlab.log" in ui.message
    assert "ZeroDivisionError" in (home / ".state" / "simlab.log").read_text(encoding="utf-8")
    del ui.scene.draw
    ui.shell.services.faults.clear()
    ui.click("tab damped")
    assert ui.shell.tabs.opened["pendulum"].player.simulation.t == 0.05


def test_a_restart_can_be_undone(launch):
    ui = launch("pendulum")
    ui.play(0.5)
    ui.key("space")
    state = ui.simulation.state.tolist()
    ui.key("backspace", "backspace")
    assert ui.simulation.t == 0
    ui.key("ctrl+z")
    assert ui.simulation.t > 0.4 and ui.simulation.state.tolist() == state
    ui.key("ctrl+y")
    assert ui.simulation.t == 0
