"""What a newcomer meets: each scene's page, the plain first view, and the classroom's tools."""

import math

import numpy as np
import pytest

from simlab.app.about import AboutPage
from simlab.core.values.messages import translated
from simlab.models.catalogue import MODELS


def shown(ui, label):
    """The value of a read-out, which is drawn just before its label, and after the plots."""
    texts = ui.texts()[::-1]
    return texts[texts.index(label) + 1]


def attempt(ui, number, seconds):
    ui.key("shift+w", str(number))
    ui.play(seconds)


@pytest.mark.parametrize("source", [*MODELS, "gantry-crane"])
def test_each_scene_has_a_page_whose_three_trials_take_one_click(launch, source):
    ui = launch(source, size=(1024, 600))
    before, about = ui.system.values, ui.scene.about()
    ui.click("What is this?")
    page = ui.shell.services.popup
    assert isinstance(page, AboutPage)
    ui.wait(lambda: page.is_ready)
    assert translated(about.idea) in " ".join(ui.texts())
    ui.key("esc")
    assert len(about.trials) == 3
    for number, trial in enumerate(about.trials, 1):
        ui.click("about")
        ui.click(f"try {number}")
        assert ui.shell.services.popup is None
        assert translated(trial.text) in translated(ui.tab.hint)
        assert ui.system.values != before or trial.shows
        assert all(getattr(ui.scene, it) is True for it in trial.shows)
        assert ui.tab.stopwatch.is_shown == trial.is_timed
        ui.key("ctrl+z")
        assert ui.system.values == before


def test_the_trials_do_what_they_say(launch):
    ui = launch("damped", size=(1024, 600))
    attempt(ui, 2, 0.1)
    assert ui.system.damping[0] == pytest.approx(2 * math.sqrt(9.81))
    ui = launch("balance", size=(1024, 600))
    for number, falls in ((1, True), (2, True), (3, False)):
        attempt(ui, number, 2)
        assert any(it.kind == "fell" for it in ui.simulation.marks) == falls
    ui = launch("arm", size=(1024, 600))
    for number, stands in ((1, False), (2, True)):
        attempt(ui, number, 2)
        assert (ui.player.recent("margin")[0] > 0) == stands


def test_a_trials_advice_gives_way_to_a_new_hint(launch):
    ui = launch("balance", size=(1024, 600))
    attempt(ui, 1, 2)
    assert ui.tab.hint.startswith("One pole lies to the right")
    ui.key("space")
    assert ui.tab.hint.startswith("B swings it up")


def test_a_hidden_mass_is_told_by_no_tension_and_no_bar(launch, tmp_path):
    path = tmp_path / "weigh.toml"
    path.write_text('scene = "pendulum"\nhidden = ["mass"]\n[parameters]\norder = 1\nmass = 3')
    ui = launch(str(path), size=(1024, 600))
    ui.scene.shows_energy = ui.scene.shows_tensions = True
    assert "tension1" not in ui.scene.system.signals
    assert not [it for it in ui.texts() if it.endswith((" N", " J"))]
    ui.key("shift+w")
    assert "They are off, because this setup locks or hides some values." in ui.texts()


def test_expert_readouts_and_commands_leave_the_first_view_but_can_be_reached(launch):
    ui = launch("pendulum")
    assert not {"Drift", "Start in the next mode"} & set(ui.texts())
    ui.click("menu view")
    ui.click("Expert read-outs")
    assert "Drift" in ui.texts()
    ui.click("menu scene")
    ui.click("Start in the next mode")
    assert ui.message.startswith("Mode 1 of 3")


def test_a_click_on_a_label_edits_its_value(launch):
    ui = launch("pendulum", order=1)
    ui.enter("Start angle", "30")
    assert ui.system.theta0 == pytest.approx([math.radians(30)])
    ui = launch("balance")
    ui.click("Plant")
    ui.click("Linear: A and B")
    assert ui.system.plant == "linear"


def test_the_pendulum_shows_its_period_and_a_short_one_looks_short(launch):
    ui = launch("pendulum", size=(1024, 600), order=1, theta0="30deg")
    ui.play(3.3)
    assert shown(ui, "Measured period") == "2.041 s"
    lengths, on_screen = (0.1, 0.25, 0.5, 1, 2), []
    for length in lengths:
        ui.enter("length", str(length))
        on_screen.append(length * ui.scene.camera.scale)
    assert (np.diff(on_screen) > 0).all()
    assert on_screen[2] == pytest.approx(on_screen[3] / 2)


def test_the_stopwatch_has_buttons(launch):
    ui = launch("pendulum", size=(1024, 600))
    ui.key("z")
    ui.play(0.5)
    ui.click("Stop (Z)")
    ui.play(0.2)
    assert ui.tab.stopwatch.seconds == pytest.approx(0.5, abs=0.006)
    ui.click("To zero")
    assert {"0.000 s", "Start (Z)"} <= set(ui.texts())


def test_the_energy_bars_count_from_rest(launch):
    ui = launch("damped", size=(1024, 600), theta0="60deg", mass=2)
    ui.key("shift+e")
    ui.wait(lambda: "Counted from rest" in ui.texts())
    assert ui.tab.energy_bars.levels()[0] == pytest.approx(
        {"kinetic": 0, "potential": 9.81, "energy": 9.81}
    )
    ui.play(0.7)
    levels = ui.tab.energy_bars.levels()[0]
    assert levels["heat"] > 0.5
    assert levels["energy"] + levels["heat"] == pytest.approx(9.81)
    ui.enter("damping", "1")
    assert ui.tab.energy_bars.levels()[1] == pytest.approx(9.81)  # the heat keeps to the scale


@pytest.mark.parametrize(("mass", "weight"), [(0.01, "0.0981 N"), (50, "490 N")])
def test_the_weight_is_long_enough_to_read_whatever_the_mass(launch, mass, weight):
    ui = launch("pendulum", size=(1024, 600), order=1, theta0=0, mass=mass)
    ui.key("shift+f")
    assert {f"Weight {weight}", f"Tension {weight}"} <= set(ui.texts())
    assert mass * 9.81 * ui.scene.arrow_scales()[1] * ui.scene.camera.scale > 45


def test_a_held_bob_is_borne_by_the_hand_and_not_by_its_rod(launch):
    ui = launch("pendulum", size=(1024, 600), order=1, theta0=0)
    ui.press(ui.scene.camera.at(0, -1))
    ui.move(ui.scene.camera.at(1, 0))
    ui.play(2)
    assert ui.player.recent("theta1")[0] == pytest.approx(math.pi / 2, abs=0.1)
    assert abs(ui.player.recent("tension1")[0]) < 1


def test_a_motion_that_has_died_reads_zero(launch):
    ui = launch("pendulum", size=(1024, 600), order=1, damping=6.3)
    ui.key("+", "+", "+")
    ui.play(1.5)
    assert 0 < ui.player.recent("kinetic")[0] < 1e-12
    assert shown(ui, "Kinetic") == "0 J"


def test_equations_too_long_to_read_give_way_to_the_general_law(launch):
    ui = launch("kepler-orbit", size=(1024, 600))
    ui.key("shift+w")
    ui.wait(lambda: ui.shell.services.popup.is_ready)
    assert "E in the scene shows them all." in ui.texts()
    assert any(it.startswith("Lagrange's equation") for it in ui.texts())
