import math

import numpy as np
import pygame
import pytest


def test_digits_typed_into_a_field_switch_no_scene(launch):
    ui = launch("pendulum")
    ui.click("length")
    ui.type("2,5")
    ui.key("enter")
    assert (ui.system.name, ui.system.length) == ("pendulum", (2.5,) * 3)


@pytest.mark.parametrize("text", ["90", "90°", "pi/2", "90deg"])
def test_a_typed_angle_is_exact_and_starts_the_run_again(launch, text):
    ui = launch("damped")
    ui.play(0.3)
    ui.enter("theta0", text)
    assert (ui.simulation.t, ui.simulation.value("theta1")) == (0, math.pi / 2)


@pytest.mark.parametrize(
    ("text", "cause"), [("-1", "above 0 m"), ("1, 2", "2 entries"), ("x", "not a number")]
)
def test_a_bad_value_is_explained_in_place_and_changes_nothing(launch, text, cause):
    ui = launch("pendulum")
    ui.enter("length", text)
    assert cause in " ".join(ui.texts())
    ui.key("esc")
    assert ui.system.length == (1, 1, 1) and not ui.shell.gui.editor


def test_links_are_edited_singly_or_together(launch):
    ui = launch("pendulum")
    ui.enter("mass", "1, 2, 3")
    ui.click("length item")
    ui.click("do item 2")
    ui.enter("mass", "5")
    assert ui.system.mass == (1, 5, 3)


def test_fields_can_be_reached_by_keyboard(launch):
    ui = launch("pendulum")
    ui.key("enter", "2", "tab", "3", "enter")
    assert ui.system.length == (3, 3)


def test_one_drag_of_a_slider_is_one_step_of_undo(launch):
    ui = launch("pendulum")
    ui.play(0.2)
    ui.enter("order", "5")
    track = ui.region("g slider")
    ui.press(track.move(60, 0))
    ui.move(track.center)
    ui.release()
    assert ui.system.g == 15
    ui.key("ctrl+z")
    assert (ui.system.g, ui.system.order) == (9.81, 5)
    ui.key("cmd+z", "ctrl+y")
    assert (ui.system.g, ui.system.order) == (9.81, 5)
    ui.key("ctrl+z")
    assert ui.system.order == 3


def test_presets_by_mouse_can_be_undone(launch):
    ui = launch("pendulum")
    ui.click("presets")
    ui.click("do preset jupiter")
    assert ui.system.g == 24.79
    ui.key("ctrl+z")
    assert ui.system.g == 9.81


def test_undo_brings_back_the_run_that_a_new_start_gave_up(launch):
    ui = launch("pendulum")
    ui.play(0.5)
    state = ui.simulation.state.tolist()
    ui.key("o", "down", "down", "enter")
    ui.play(0.2)
    ui.enter("theta0", "10")
    ui.key("ctrl+z", "ctrl+z")
    assert (ui.simulation.t, ui.simulation.state.tolist()) == (0.5, state)
    ui.key("ctrl+y")
    assert ui.simulation.t == 0.2


def test_the_scene_menu_has_its_controls_when_the_panels_are_hidden(launch):
    ui = launch("pendulum")
    for name in ("panels", "menu tools", "menu scene", "do toggle_twin"):
        ui.click(name)
    assert ui.system.twin


def test_a_bob_follows_the_hand_on_rigid_rods_and_can_be_thrown(launch):
    ui = launch("pendulum", order=2, theta0=0)
    at = ui.scene.camera.at
    ui.press(at(0, -2))
    ui.move(at(1, -1))
    ui.play(3)
    x, y = ([ui.simulation.value(f"{axis}{link}") for link in (1, 2)] for axis in "xy")
    assert (x[1], y[1]) == pytest.approx((1, -1), abs=0.02)
    assert math.hypot(x[1] - x[0], y[1] - y[0]) == pytest.approx(1)
    for step in range(20):
        ui.move(at(1 - 0.05 * step, -1))
        ui.frames(1)
    ui.release()
    assert ui.scene.bodies()[2].velocity == pytest.approx((-3, 0), abs=0.4)


def test_losing_the_focus_lets_go_of_everything(launch):
    ui = launch("pendulum", theta0=0)
    ui.key_down("d")
    ui.press(ui.scene.camera.at(0, -3))
    ui.play(0.2)
    ui.post(pygame.WINDOWFOCUSLOST)
    work = ui.simulation.value("work")
    ui.play(0.5)
    assert ui.simulation.value("work") == work > 0


def test_links_come_and_go_while_it_runs(launch):
    ui = launch("pendulum")
    ui.play(0.3)
    ui.key("up", "up", "down")
    assert (ui.system.order, ui.simulation.t > 0) == (4, True)
    ui.enter("order", "200")
    ui.key("up")
    ui.play(0.1)
    assert ui.system.order == 200 and abs(ui.simulation.value("drift")) < 1e-3


@pytest.mark.parametrize(
    ("scene", "preset", "tip_mass"),
    [("arm", "pick-and-place", lambda it: 40), ("balance", "two-links", lambda it: it.mass[-1])],
)
def test_the_arrows_are_the_derivatives_of_the_motion(launch, scene, preset, tip_mass):
    ui, tips = launch(scene, preset=preset), []
    ui.play(10.5 if scene == "arm" else 0.3)  # by then the arm has the block
    ui.key("space", "v", "f")
    for tick in range(ui.simulation.tick - 2, ui.simulation.tick + 1):
        ui.player.seek(tick)
        tips.append(ui.scene.bodies()[-1])
    before, here, after = (np.array(it.position) for it in tips)
    force = tip_mass(ui.system) * (after - 2 * here + before) / 0.005**2
    assert tips[1].velocity == pytest.approx((after - before) / 0.01, rel=0.01, abs=1e-4)
    assert tips[1].force == pytest.approx(force, rel=0.01, abs=1e-4)
    assert np.hypot(*force) > 0.01 and any(it.endswith(" m/s") for it in ui.texts())


def test_the_net_force_arrow_is_mass_times_acceleration(launch):
    ui = launch("pendulum", order=1, mass=2, theta0="90deg")
    ui.key("space", "f", "v")
    assert ui.scene.bodies()[1].force == pytest.approx((0, -19.62), abs=1e-9)
    assert "19.6 N" in ui.texts()


def test_a_slider_sets_all_links_once_the_chosen_one_is_gone(launch):
    ui = launch("arm", waypoints="[3 2; 4 2]")  # with a job, a value waits for the slider's release
    ui.key("tab")
    ui.click("Links")
    ui.click("lengths item -1")  # the third
    ui.player.set({"links": 2})
    ui.frames()
    ui.click("lengths slider")
    assert len(ui.system.lengths) == 2 and len(set(ui.system.lengths)) == 1
