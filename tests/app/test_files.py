import csv
import math

import numpy as np
import pygame
import pytest
from PIL import Image, ImageSequence

import simlab

PLANET = 'scene = "damped"\nlocked = ["length"]\nhidden = ["g"]\n[parameters]\ng = 3.456\n'


def save(ui, name):
    ui.key("ctrl+s", *name, "enter")
    ui.wait()


def export(ui, letter):
    ui.key("ctrl+e", letter)
    ui.wait()


def test_a_saved_session_replays_in_the_window_and_without_one(launch, home):
    ui = launch("pendulum")
    ui.play(0.3)
    ui.key_down("a")
    ui.play(0.3)
    ui.key_up("a")
    ui.enter("g", "5")
    ui.play(0.5)
    save(ui, "lab")
    angle = ui.simulation.value("theta2")
    assert "lab.toml" in ui.message
    assert simlab.run(home / "lab.toml")["theta2"][-1] == angle

    ui = launch("damped")
    ui.key("ctrl+o")
    ui.click("do file lab.toml")
    ui.wait()
    ui.play(1.5)
    assert ui.simulation.value("theta2") == angle


def test_saving_never_overwrites_unasked(launch, home):
    ui = launch("pendulum")
    save(ui, "lab")
    ui.key("2")
    save(ui, "lab")
    assert "pendulum" in (home / "lab.toml").read_text()
    assert any("exists" in it for it in ui.texts())
    ui.click("confirm save")
    ui.wait()
    assert "damped" in (home / "lab.toml").read_text()


def test_a_folder_that_cannot_be_written_loses_nothing(launch, home):
    home.write_text("a file where the folder should be")
    ui = launch("pendulum", remembers=True)
    ui.play(0.2)
    save(ui, "lab")
    assert "Cannot make" in ui.message and ui.simulation.t > 0


def test_a_teacher_locks_and_hides_from_the_window(launch, home):
    ui = launch("damped")
    ui.key("ctrl+s", *"quiz")
    for name in ("do restricting", "hide g", "lock mass", "confirm save"):
        ui.click(name)
    ui.wait()
    assert 'locked = ["mass"]\nhidden = ["g"]' in (home / "quiz.toml").read_text()


def test_a_hidden_parameter_shows_nowhere(launch, home, tmp_path):
    (tmp_path / "planet.toml").write_text(PLANET)
    ui = launch("pendulum")
    ui.drop(tmp_path / "planet.toml")
    ui.play(0.5)
    shown = " ".join(ui.texts())
    assert "Length (locked)" in shown
    assert not any(it in shown for it in ("Gravity", "3.456", "nergy", "Potential"))
    ui.click("length slider")
    ui.click("presets")
    ui.click("do preset moon")
    assert (ui.system.length, ui.system.g) == ((1,), 3.456)
    export(ui, "c")
    assert "[J]" not in (home / "damped.csv").read_text()
    assert "3.456" not in (home / "damped.toml").read_text()
    ui.key("ctrl+n")
    assert "Gravity · Earth" in ui.texts()


@pytest.mark.parametrize("since", ["this start", "the last start"])
def test_undo_brings_back_the_work_that_a_file_took_the_place_of(launch, tmp_path, since):
    (tmp_path / "planet.toml").write_text(PLANET)
    ui = launch("damped", remembers=True)
    ui.enter("mass", "3")
    ui.play(0.5)
    state = ui.simulation.state.tolist()
    if since == "the last start":
        ui = launch("pendulum", remembers=True)
    ui.drop(tmp_path / "planet.toml")
    assert "Ctrl+Z" in ui.message
    ui.key("ctrl+n", "ctrl+z", "ctrl+z")
    assert (ui.system.mass, ui.simulation.state.tolist()) == ((3,), state)
    ui.key("ctrl+y")
    assert (ui.system.g, ui.player.setup.hidden) == (3.456, ("g",))


def test_a_bad_file_leaves_the_scene_running(launch, tmp_path):
    (tmp_path / "bad.toml").write_text('scene = "damped"\n[parameters]\nmas = 2')
    ui = launch("pendulum")
    ui.drop(tmp_path / "bad.toml")
    assert ui.message.startswith("bad.toml, line 3") and ui.system.name == "pendulum"


def test_the_csv_is_what_its_setup_gives_without_a_window(launch, home):
    ui = launch("damped")
    ui.play(0.4)
    ui.enter("damping", "1")
    ui.play(0.4)
    export(ui, "c")
    with (home / "damped.csv").open(newline="") as file:
        column = [float(row["theta1 [rad]"]) for row in csv.DictReader(file)]
    assert column == simlab.run(home / "damped.toml")["theta1"].tolist()


def test_the_french_window_writes_the_french_csv_until_told_otherwise(launch, home, french):
    ui = launch("damped")
    ui.play(0.4)
    export(ui, "c")
    ui.key("ctrl+e", "f", "c")
    ui.wait()
    first, second = ((home / it).read_text("utf-8-sig") for it in ("damped.csv", "damped-2.csv"))
    assert "\n0,005;" in first and first.replace(",", ".").replace(";", ",") == second
    ui.drop(home / "damped.csv")
    assert ui.tab.data.data.span == (0, 0.4)


def test_a_runs_figure_fits_its_data_and_keeps_the_cursors(launch):
    ui = launch("damped")
    ui.play(3)
    ui.tab.plots.cursors.in_hand, ui.tab.plots.cursors.times = True, [2.25, 0.5]
    report = ui.tab.plots.figure("", "")
    chart = report.charts[0]
    assert chart.x.limits == pytest.approx((0, 3)) and chart.cursors == (0.5, 2.25)
    angles = simlab.run("damped", until=3)["theta1"][[100, 450]]
    assert chart.series[-1].names == ("A", "B") and chart.series[-1].y == pytest.approx(angles)
    assert "Δt = 1.7500 s" in report.notes[0]


def test_an_export_goes_where_the_user_says(launch, home, tmp_path):
    ui = launch("damped")
    ui.key("ctrl+e", "w", "c")
    ui.post(pygame.TEXTINPUT, text=str(tmp_path / "swing"))
    ui.key("enter")
    ui.wait()
    ui.key("ctrl+e", "l", "enter")
    ui.wait()
    assert {it.name for it in tmp_path.glob("*.*")} == {"swing.csv", "swing.toml", "damped.tex"}


def test_every_export_makes_a_new_file(launch, home):
    ui = launch("pendulum", order=1)
    ui.play(0.2)
    for letter in "nspgil":
        export(ui, letter)
    names = {"pendulum-2.png", *(f"pendulum.{it}" for it in ("png", "svg", "pdf", "gif", "tex"))}
    assert {it.name for it in home.iterdir()} == names
    with Image.open(home / "pendulum-2.png") as screenshot:
        assert screenshot.size == (1200, 800)
    assert r"\ddot{\theta}_{1}" in (home / "pendulum.tex").read_text()


def test_a_study_exports_its_table(launch, home):
    ui = launch("pendulum", order=1)
    ui.click("menu explore")
    ui.click("do study modes")
    ui.wait()
    export(ui, "c")
    assert repr(math.tau / 9.81**0.5)[:12] in (home / "pendulum-modes.csv").read_text(
        encoding="utf-8"
    )


@pytest.mark.parametrize("ending", ["quit", "crash"])
def test_the_last_state_the_theme_and_the_text_size_come_back(launch, ending):
    ui = launch(remembers=True)
    ui.key("2", "ctrl+t", "ctrl++")
    ui.enter("mass", "3")
    ui.play(0.7)
    ui.key("space")
    state = ui.simulation.state.tolist()
    if ending == "quit":
        ui.post(pygame.QUIT)
    else:
        ui.play(3.2)
        ui.shell._autosave._job.wait(None)
        ui.shell._autosave = None  # nothing more is written
    ui = launch(remembers=True)
    assert (ui.system.name, ui.system.mass, ui.simulation.state.tolist()) == ("damped", (3,), state)
    assert (ui.shell.services.settings.theme, ui.window.canvas.scale) == ("light", 1.15)


def test_a_damaged_last_state_is_passed_over(launch, home):
    (home / ".state").mkdir(parents=True)
    for name in ("settings.toml", "last-pendulum.toml", "last-model.toml"):
        (home / ".state" / name).write_bytes(b'scene = "pend\0')
    assert launch(remembers=True).system.order == 3


@pytest.mark.parametrize(
    ("source", "preset"),
    [
        *((it, None) for it in ("pendulum", "damped", "oscillator", "balance", "gantry-crane")),
        ("arm", "pick-and-place"),
        ("balance", "oscillator"),
    ],
)
def test_a_gif_of_a_paused_scene_shows_its_motion(launch, home, source, preset):
    ui = launch(source, preset=preset)
    ui.play(0.6)
    ui.key("space")
    camera = ui.scene.camera
    export(ui, "g")
    with Image.open(next(home.glob("*.gif"))) as film:
        above_the_clock = (0, 0, film.width, film.height - 30)
        frames = [it.convert("RGB").crop(above_the_clock) for it in ImageSequence.Iterator(film)]
    moves = [np.abs(np.array(it, int) - frames[0]).max(axis=2) > 60 for it in frames]
    assert len(frames) == 16 and moves[-1].sum() > max(moves[1].sum(), 50)
    assert ui.scene.camera == camera


def test_what_a_dropped_table_leaves_out_is_said_with_what_was_read(launch, tmp_path):
    (tmp_path / "job.csv").write_text("x,y,action,colour\n2.5,0,grab,red\n5,3,release,blue\n")
    ui = launch("arm")
    ui.drop(tmp_path / "job.csv")
    ui.wait()
    assert "Read 2 waypoints" in ui.message and "colour" in ui.message
