"""Models with states in the window, through real events."""

import math

import numpy as np
from pytest import approx

from tests.models.custom.first_order import LOUDSPEAKER, MOTOR, RC_CIRCUIT, VAN_DER_POL, written


def test_the_hand_holds_states_until_it_lets_go(launch, tmp_path):
    app = launch(written(tmp_path, VAN_DER_POL), mu=0)
    assert "Phase plane" in app.texts() and "Energy" not in app.texts()
    app.press(app.scene.frame.at(0.3, 0.4))
    app.play(0.5)
    held = app.simulation.state[:2].copy()
    assert held == approx([0.3, 0.4], abs=0.01)
    app.release()
    since = app.simulation.t
    app.play(1)
    turned = complex(*held) * np.exp(-1j * (app.simulation.t - since))
    assert app.simulation.state[:2] == approx([turned.real, turned.imag], abs=1e-8)
    end, tick = app.simulation.state.copy(), app.simulation.tick
    app.simulation.seek(0)
    app.simulation.seek(tick)
    assert (app.simulation.state == end).all()


def test_the_cycle_and_its_twin_stay_in_view(launch, tmp_path):
    app = launch(written(tmp_path, VAN_DER_POL), size=(1024, 600))
    app.key("w", "v")
    app.enter("mu", "5")
    for tick in range(300, 2400, 300):
        app.simulation.seek(tick)
        app.frames(1)
        assert app.scene.frame.rect.collidepoint(app.scene.frame.at(*app.scene.state[:2]))
    assert "Distance to the twin" in app.texts()


def test_a_model_at_rest_at_the_origin_has_a_plane_to_click_in(launch, tmp_path):
    app = launch(written(tmp_path, VAN_DER_POL), x=0, y=0)
    frame = app.scene.frame
    assert (frame.x.axis.limits, frame.y.axis.limits) == ((-1, 1), (-1, 1))
    app.wheel(frame.rect.center, 2)
    assert app.scene.frame.x.high < 1


def test_a_paused_click_places_a_single_state(launch, tmp_path):
    app = launch(written(tmp_path, RC_CIRCUIT), E=0, v=1)
    app.key("space")
    assert "Phase line" in app.texts()
    app.click(app.scene.frame.at(0.6, 0.5))
    assert (placed := app.simulation.value("v")) == approx(0.6, abs=0.01)
    app.key("space")
    app.play(0.5)
    assert app.simulation.value("v") == approx(placed * math.exp(-2 * app.simulation.t))


def test_a_key_regulates_the_motor(launch, tmp_path):
    app = launch(written(tmp_path, MOTOR), w=0.1)
    app.key("l")
    app.simulation.seek(1000)
    app.frames(1)
    assert np.abs(app.simulation.state[:2]).max() < 1e-8
    marker = app.region("reference marker")
    assert marker.centerx == approx(app.scene.frame.at(0, 0)[0], abs=1)
    app.drag(marker, (app.scene.frame.at(0.05, 0)[0], marker.centery))
    app.simulation.seek(2000)
    assert app.simulation.value("w") == approx(0.05, abs=1e-3)


def test_a_mechanism_goes_on_while_its_state_is_held(launch, tmp_path):
    app = launch(written(tmp_path, LOUDSPEAKER))
    app.press(tuple(app.scene.points(app.scene.state)[1]))
    app.move(app.scene.camera.at(0.2, 1))
    app.play(1)
    current, t = app.simulation.value("i"), app.simulation.t
    assert current == approx(0.2, abs=0.01)
    rest = 1.5 * current / 8
    assert app.simulation.value("x") == approx(rest + (0.3 - rest) * math.cos(4 * t), abs=1e-8)
    assert abs(app.simulation.value("drift")) < 1e-8


def test_a_held_state_presses_a_mechanism_against_a_stop(launch, tmp_path):
    app = launch(written(tmp_path, LOUDSPEAKER + '[contacts.stop]\ngap = "x + 0.1"'))
    app.press(tuple(app.scene.points(app.scene.state)[1]))
    app.move(app.scene.camera.at(-1, 1))
    app.play(1)
    current = app.simulation.value("i")
    assert current == approx(-1, abs=0.01)
    assert app.simulation.value("x") == approx(-0.1, abs=1e-8)
    assert app.simulation.value("stop_force") == approx(-1.5 * current - 8 * 0.1)
