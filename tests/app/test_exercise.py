"""An exercise holds its locked and hidden values from t = 0, whatever the student does."""

import numpy as np
import pytest

import simlab
from simlab import SimlabWarning
from simlab.files.setup_reading import open_setup, read_setup

# As Ctrl+S wrote it, after the teacher had set the values on the way.
EXERCISE = """
format = 1
scene = "damped"
locked = ["damping"]
hidden = ["g"]
until = 2.35

changes = [
    { t = 2.35, set = { g = 3.71 } },
    { t = 2.35, set = { damping = 0.0, order = 1 } },
]

[parameters]
damping = 0.25
g = 9.81
theta0 = "10deg"
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "exercise.toml").write_text(EXERCISE)
    return tmp_path / "exercise.toml"


def holds(ui):
    return (ui.system.g, set(ui.system.damping)) == (3.71, {0})


def test_whatever_the_student_does_in_the_window(launch, path):
    ui = launch(path, remembers=True)
    assert holds(ui)
    ui.play(2.5)
    ui.key("home")
    ui.enter("length", "2")
    ui.key("backspace")
    assert holds(ui) and ui.system.length == (2,)
    for preset in ("do preset jupiter", "do preset overdamped", "do defaults"):
        ui.click("presets")
        ui.click(preset)
        assert holds(ui)
    for key in ("up", *["ctrl+z"] * 6, "home", *["ctrl+y"] * 3, "ctrl+n", "ctrl+z"):
        ui.key(key)
        assert holds(ui) or key == "ctrl+n"
    ui = launch(remembers=True)
    assert holds(ui) and ui.player.setup.hidden == ("g",)


def test_from_python_too(path):
    on_mars = simlab.run("damped", 2.35, g=3.71, damping=0, theta0="10deg", length=2)
    assert simlab.run(path, length=2)["theta1"] == pytest.approx(on_mars["theta1"], abs=1e-9)


def test_the_teacher_saves_the_values_from_the_start(launch, home):
    ui = launch("damped")
    ui.play(0.2)
    ui.enter("g", "3.71")
    ui.enter("mass", "2")
    ui.key("ctrl+s", *"quiz")
    for name in ("do restricting", "hide g", "confirm save"):
        ui.click(name)
    ui.wait()
    text = (home / "quiz.toml").read_text()
    assert "9.81" not in text and "\ng = 3.71" in text and "set = { mass" in text


def test_changes_that_cannot_leave_a_lock_alone_are_left_out_with_a_word():
    changes = "changes = [{ t = 1, set = { mass = [1, 2] } }, { t = 2, set = { order = 4 } }]"
    with pytest.warns(SimlabWarning, match="left out"):
        setup = read_setup(f'scene = "pendulum"\nlocked = ["order"]\n{changes}', "quiz")
    assert setup.system.order == 4 and not setup.experiment.commands


def test_a_preset_changes_all_but_what_is_locked(launch, tmp_path):
    (tmp_path / "a.toml").write_text(
        'scene = "pendulum"\nlocked = ["mass"]\n[parameters]\nmass = 2'
    )
    ui = launch(tmp_path / "a.toml")
    ui.click("presets")
    ui.click("do preset double")
    assert ui.system.mass == (2, 2)


@pytest.mark.parametrize(
    ("scene", "name"),
    [("arm", "target"), ("arm", "loaded"), ("oscillator", "x0"), ("balance", "set_point")],
)
def test_no_gesture_or_key_moves_a_locked_value(launch, tmp_path, scene, name):
    (tmp_path / "a.toml").write_text(f'scene = "{scene}"\nlocked = ["{name}"]')
    ui = launch(tmp_path / "a.toml")
    value, spot = ui.system.values[name], ui.scene.stage.move(150, 0).center
    ui.drag(spot, ui.scene.stage.center)
    ui.click(spot, 3)
    ui.key("q", "b", "t")
    ui.play(0.2)
    assert ui.system.values[name] == value
    if name == "target":
        assert (ui.simulation.value("target_x"), ui.simulation.value("target_y")) == value


def test_a_setup_may_name_a_model_of_the_gallery(tmp_path):
    (path := tmp_path / "a.toml").write_text('scene = "gantry-crane"\n[parameters]\nl = 3')
    np.testing.assert_array_equal(simlab.run(path, 1)["x"], simlab.run("gantry-crane", 1, l=3)["x"])
    path.write_text('scene = "gantry-crate"')
    with pytest.raises(simlab.SimlabError, match=r'line 1.*mean "gantry-crane"'):
        open_setup(path)


def test_starting_anew_does_not_show_a_model_file_s_hidden_value(launch, tmp_path):
    (tmp_path / "crane.toml").write_text('scene = "gantry-crane"\nhidden = ["l"]')
    ui = launch(tmp_path / "crane.toml")
    ui.key("ctrl+n")
    assert ui.player.setup.hidden == ("l",) and "give away" in ui.message
