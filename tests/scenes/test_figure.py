"""Bodies, ground and strings as they appear: on the stage, and in a small picture."""

import cmath
import math

import numpy as np
import pygame
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from simlab.core.compiler.generated import Generated
from simlab.files.models import read_model
from simlab.files.places import assets
from simlab.scenes.custom.figure import slack_curve
from simlab.scenes.custom.picture import draw_picture
from simlab.ui.canvas import Canvas
from simlab.ui.theme import THEMES

DISC = """
[parameters]
R = 0.25
[coordinates]
x = { start = 0, rate = 3, unit = "m" }
y = { start = 0.25, unit = "m" }
phi = { start = 0, unit = "rad" }
[points.disc]
x = "x"
y = "y"
angle = "phi"
mass = 2
inertia = "R^2"
shape = "disc"
size = "R"
[contacts.floor]
gap = "y - R"
slip = "x_dot + R*phi_dot"
friction = 0.3
"""
# A wheel made of plain points, as files from before there were bodies have it.
INCLINE = """
[parameters]
R = 0.2
alpha = { value = "20deg", unit = "rad" }
[coordinates]
s = { start = 0, unit = "m", min = 0, max = 3 }
[points.foot]
x = "s*cos(alpha)"
y = "-s*sin(alpha)"
link = "track"
[points.hub]
x = "foot_x + R*sin(alpha)"
y = "foot_y + R*cos(alpha)"
mass = 1
[points.rim]
x = "hub_x + R*sin(s/R)"
y = "hub_y + R*cos(s/R)"
link = "rod"
[energy]
kinetic = "s_dot^2/4"
"""
STRING_AND_BAR = """
[coordinates]
x = { start = 0.6, unit = "m" }
y = { start = 0, unit = "m" }
a = "-90deg"
[points.bob]
x = "x"
y = "y"
mass = 1
link = "string"
[points.bar]
x = 3
y = 0
angle = "a"
inertia = 1
shape = "bar"
size = 2
[contacts.string]
gap = "1 - sqrt(x^2 + y^2)"
[view]
x = [-2, 5]
"""


@pytest.fixture
def opened(launch, tmp_path):
    def open_text(text):
        (path := tmp_path / "model.toml").write_text(text, encoding="utf-8")
        return launch(str(path), size=(1024, 600))

    return open_text


def at(app, place):
    return app.scene.camera.at(place.real, place.imag)


def shows(app, place, colour):
    """Whether this colour is within a pixel of a place in the world."""
    (x, y), rgb = at(app, place), app.window.canvas.theme.rgb(colour)
    near = [app.pixel((x + i, y + j)) for i in (-1, 0, 1) for j in (-1, 0, 1)]
    return np.abs(np.subtract(near, rgb)).max(axis=1).min() < 45


def test_a_disc_turns_on_its_floor_and_the_view_travels_with_it(opened):
    app = opened(DISC)
    app.key("t")
    scale, muted = app.scene.camera.scale, app.window.canvas.theme.muted
    assert 0.25 * scale > 25
    for t in (1, 60):
        app.player.seek(200 * t)
        app.redraw()
        x = 2 * t + 0.5 / (0.3 * 9.81)  # it skids from 3 m/s down to 2
        centre, spoke = x + 0.25j, cmath.exp(1j * app.simulation.value("phi"))
        assert app.scene.camera.scale == approx(scale)
        assert shows(app, centre + 0.15 * spoke, "blue")
        assert not shows(app, centre - 0.15 * spoke, "blue")
        assert shows(app, centre - 0.245 * spoke, "blue")
        assert shows(app, x - 0.4, muted) and not shows(app, x - 0.4 + 0.05j, muted)


def test_the_push_of_a_floor_is_an_arrow_from_where_it_acts(opened):
    app = opened(DISC)
    app.play(0.5)
    app.key("f")
    assert "19.6 N" in app.texts()
    assert shows(app, app.simulation.value("x") + 0.1j, "red")


def test_the_floor_stays_under_a_disc_that_is_resized(opened):
    app = opened(DISC)
    app.key("space", "t")
    app.enter("R", "0.1")
    app.frames(2)
    assert shows(app, 0.3 + 0j, app.window.canvas.theme.muted)
    assert shows(app, (app.simulation.value("y") + 0.097) * 1j, "blue")


def test_the_view_keeps_to_the_declared_range_of_an_incline(opened):
    app = opened(INCLINE)
    down, camera = cmath.exp(-1j * math.radians(20)), app.scene.camera
    assert 0.2 * camera.scale > 20
    assert all(shows(app, s * down, app.window.canvas.theme.muted) for s in (0.5, 2.95))
    assert shows(app, 0.2j * down - 0.195, "orange")  # the wheel's rim
    app.player.seek(2000)
    app.frames(2)
    assert app.simulation.value("s") > 100
    assert app.scene.camera.scale == approx(camera.scale, rel=0.15)


def test_a_string_sags_until_it_is_taut(opened):
    app = opened(STRING_AND_BAR)
    string = app.window.canvas.theme.faded("ink", 0.8)
    # A parabola of length 1 over a chord of 0.6 is 0.366 deep.
    assert shows(app, 0.3 - 0.366j, string) and not shows(app, 0.3 + 0j, string)
    app.play(0.6)
    bob = complex(app.simulation.value("x"), app.simulation.value("y"))
    assert abs(bob) == approx(1) and shows(app, bob / 2, string)


def test_a_bar_is_taken_anywhere_and_turned_about_its_pivot(opened):
    app = opened(STRING_AND_BAR)
    assert all(app.scene.stage.collidepoint(at(app, it)) for it in (-2, 5))
    app.key("space")
    app.drag(at(app, 3 - 0.7j), at(app, 4 + 0.3j))  # which takes its lower end to (4, 0)
    assert app.simulation.value("a") == approx(0, abs=0.02)
    assert shows(app, 2.3 + 0j, "orange") and not shows(app, 3 - 0.7j, "orange")


@given(st.complex_numbers(max_magnitude=0.99))
def test_a_slack_string_keeps_its_length_and_its_ends(end):
    curve = slack_curve(0j, end, 1.0)
    assert curve[[0, -1]] == approx([0, end])
    assert np.abs(np.diff(curve)).sum() == approx(1, abs=0.01)


def blue_pixels(text):
    """Those of the first body, in a model's picture."""
    theme = THEMES["dark"]
    canvas = Canvas((240, 150), 1, theme)
    canvas.fill(canvas.rect, theme.stage)
    draw_picture(canvas, canvas.rect, read_model(text, "picture.toml").system.description)
    pixels = pygame.surfarray.array3d(canvas.surface)
    return np.argwhere(np.abs(pixels - np.array(theme.rgb("blue"))).max(axis=2) < 45)


@pytest.mark.parametrize("path", sorted(assets().glob("models/*.toml")), ids=lambda it: it.stem)
def test_each_model_has_a_picture_without_being_compiled(path, monkeypatch):
    monkeypatch.setattr(Generated, "__getattr__", lambda _, name: pytest.fail(f"needed {name}"))
    assert len(blue_pixels(path.read_text(encoding="utf-8"))) > 10


def test_a_lone_disc_is_round_and_leaves_room_in_its_picture():
    width, height = np.ptp(blue_pixels(DISC), axis=0)
    assert width == approx(height, abs=2) and 30 < width < 75


@pytest.mark.parametrize(
    "gap", ["sqrt(y - 0.2499)", "0*x + 1", "1/x^2 + y", "exp(300*y)", "sin(1000*x) + y", "t*y + 1"]
)
def test_an_awkward_gap_still_leaves_a_picture(gap):
    text = DISC.replace('"y - R"', f'"{gap}"').replace("start = 0, rate", "start = 0.001, rate")
    assert len(blue_pixels(text)) > 10
