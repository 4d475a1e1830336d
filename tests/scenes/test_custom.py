"""A model file in the window, through real events."""

import math
import tomllib

import numpy as np
import pytest
from pytest import approx

from simlab.files.places import assets

GALLERY = assets() / "models"
NO_POINTS = """
[parameters]
k = 4
[coordinates]
x = 1
[energy]
kinetic = "x_dot**2 / 2"
potential = "k * x^2 / 2"
"""


def gallery(name):
    return str(GALLERY / f"{name}.toml")


def on_screen(app):
    return app.scene.points(app.scene.state)


def reloaded(app, path, text):
    path.write_text(text, encoding="utf-8")
    app.play(0.5)
    app.wait()


@pytest.mark.parametrize("path", sorted(GALLERY.glob("*.toml")), ids=lambda it: it.stem)
def test_each_model_of_the_gallery_is_drawn_and_stays_in_view(launch, path):
    app = launch(str(path), size=(1024, 600))
    app.key("v", "w", "n")
    for _ in range(4):
        app.play(0.3)
        for point in on_screen(app):
            assert app.scene.stage.collidepoint(point)
    app.key("v", "n", "space")  # a name may lie over a neighbour
    assert app.pixel(on_screen(app)[app.scene.movers[-1]]) in app.window.canvas.theme.hues.values()
    assert "Distance to the twin" in app.texts()


def test_a_point_follows_the_hand_and_falls_when_it_is_let_go(launch):
    app = launch(gallery("double-pendulum"))
    target = app.scene.camera.at(1.2, 0.4)
    app.press(tuple(on_screen(app)[1]))
    app.move(target)
    app.play(1.5)
    assert on_screen(app)[1] == approx(target, abs=3)
    app.release()
    app.play(0.3)
    assert app.simulation.value("lower_y") < 0.2
    assert abs(app.simulation.value("drift")) < 1e-6


def test_a_paused_drag_places_a_point_at_rest(launch):
    app = launch(gallery("spring-pendulum"))
    app.play(0.2)
    app.key("space")
    app.drag(tuple(on_screen(app)[0]), app.scene.camera.at(-0.6, -0.8))
    assert app.simulation.state[:4] == approx([1, 0, -math.atan2(0.6, 0.8), 0], abs=1e-3)


def test_a_fixed_point_cannot_be_grabbed(launch):
    app = launch(gallery("kepler-orbit"))
    app.drag(tuple(on_screen(app)[0]), (300, 300))
    assert app.simulation.experiment().commands == ()


def test_keys_push_the_crane_and_close_its_loop(launch):
    app = launch(gallery("gantry-crane"), theta=0, x=0)
    app.key_down("d")
    app.play(0.3)
    app.key_up("d")
    assert app.simulation.value("x_dot") > 1 and app.simulation.value("theta") < 0  # the load lags
    app.key("l")
    app.simulation.seek(6000)
    assert np.abs(app.simulation.state[:4]).max() < 1e-5
    app.key("l")
    assert not np.any(app.system.values["gain"])


def test_the_view_follows_a_planet_that_escapes(launch):
    app = launch(gallery("kepler-orbit"), preset="escape")
    app.player.seek(20_000)
    app.frames(2)
    assert app.simulation.value("r") > 50
    assert app.scene.stage.collidepoint(on_screen(app)[1])


def test_a_dropped_file_reloads_and_survives_a_mistake(launch, tmp_path):
    path = tmp_path / "my_spring.toml"
    path.write_text(NO_POINTS, encoding="utf-8")
    app = launch("oscillator")
    app.drop(path)
    assert (app.system.title, app.system.values["k"]) == ("My spring", 4)
    app.key("space")
    app.drag(tuple(on_screen(app)[0]), app.scene.camera.at(-0.5, 0.2))
    assert app.simulation.value("x") == approx(-0.5, abs=1e-3)

    reloaded(app, path, NO_POINTS.replace("k = 4", "k = 25"))
    assert app.system.values["k"] == 25

    reloaded(app, path, NO_POINTS.replace("k * x", "kk * x"))
    assert 'my_spring.toml, line 8: no symbol "kk". Did you mean "k"?' in app.message
    before = app.simulation.t
    app.play(0.3)
    assert app.simulation.t > before
    assert app.simulation.value("x") == approx(math.cos(5 * app.simulation.t))


def test_a_model_from_the_gallery_can_be_copied_and_edited(launch, home):
    app = launch("oscillator")
    app.key("ctrl+o")
    app.click("Duffing oscillator")
    app.wait()
    app.click("Copy and edit this model")
    (copy,) = home.glob("*.toml")
    reloaded(app, copy, copy.read_text(encoding="utf-8").replace("value = 0.5", "value = 0.25"))
    assert app.system.values["gamma"] == 0.25


def test_a_saved_setup_opens_without_its_model_file(launch, tmp_path, home):
    path = tmp_path / "spring.toml"
    path.write_text(NO_POINTS.replace("x_dot", "ξ_dot").replace("x", "ξ"), encoding="utf-8")
    app = launch(str(path))
    app.enter("k", "9")
    app.key("ctrl+s", "enter")
    app.wait()
    path.unlink()
    (saved,) = home.glob("*.toml")
    assert "ξ_dot" in tomllib.loads(saved.read_text(encoding="utf-8"))["model"]
    app = launch(str(saved))
    app.play(0.5)
    assert app.simulation.value("ξ") == approx(math.cos(3 * app.simulation.t))


def test_a_model_without_inputs_takes_a_new_value_while_it_runs(launch):
    ui = launch("spring-pendulum")
    ui.play(0.2)
    ui.enter("g", "3")
    assert (ui.system.values["g"], ui.simulation.t) == (3, pytest.approx(0.2, abs=0.01))
