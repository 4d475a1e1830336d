"""Films, from the window and from --out, decoded again."""

import threading
import time

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image

from simlab.app import film
from simlab.cli import main
from simlab.core.engine.cancelling import checkpoint


def decoded(path):
    """What a player is told, and the frames."""
    reader = imageio_ffmpeg.read_frames(str(path))
    about = next(reader)
    shape = (*about["size"][::-1], 3)
    return about, [np.frombuffer(it, np.uint8).reshape(shape) for it in reader]


def apart(one, other):
    """The number of pixels that differ by more than compression explains."""
    return (np.abs(one.astype(int) - other).max(axis=2) > 90).sum()


def out(line, path):
    assert main([*line.split(), "--out", str(path)]) == 0
    return path


def test_a_stretch_of_a_run_is_that_part_of_the_whole(tmp_path):
    line = "run damped --set theta0=90deg --until 0.4 --size 321x240"
    about, whole = decoded(out(line, tmp_path / "a.mp4"))
    assert (about["codec"], about["size"], about["fps"], len(whole)) == ("h264", (322, 240), 50, 21)
    assert about["pix_fmt"].startswith("yuv420p")  # all that PowerPoint and QuickTime play
    _, slow = decoded(out(f"{line} --from 0.3 --speed 0.5", tmp_path / "b.mp4"))
    assert len(slow) == 11
    assert apart(slow[0], whole[15]) + apart(slow[-1], whole[-1]) < 10 < apart(slow[0], whole[0])


def test_plots_and_the_theme_are_chosen_by_flags(tmp_path):
    with Image.open(out("run damped --until 0.1 --plots --theme light", tmp_path / "a.gif")) as gif:
        pixels = np.array(gif.convert("L"))
    assert pixels.shape == (670, 800) and np.median(pixels) > 200 and pixels[500:].min() < 100


def test_a_study_is_filmed_to_its_end(tmp_path):
    line = "study pendulum fan --option count=20 --option until=0.25 --size 320x240"
    about, frames = decoded(out(line, tmp_path / "a.mp4"))
    assert (about["fps"], len(frames)) == (60, 16) and apart(frames[0], frames[-1]) > 20


def test_a_failed_encoder_leaves_the_old_file(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("simlab.files.videos._H264", "-c:v nothing")
    (path := tmp_path / "a.mp4").write_text("old")
    assert main(["run", "damped", "--until", "0.1", "--out", str(path)]) == 2
    assert "ffmpeg failed" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


def test_the_dialog_films_the_stretch_that_is_typed(launch, home):
    ui = launch("damped")
    ui.play(1)
    ui.key("ctrl+e", "m")
    ui.enter("film end", "5")
    assert "from 0 to 1 s" in " ".join(ui.texts())
    ui.key("esc")
    ui.enter("film start", "0,5")
    ui.enter("film end", "0.4")
    ui.click("confirm film")
    assert "must end after it starts" in ui.message
    ui.enter("film end", "0.6")
    ui.click("do film plots")
    ui.click("confirm film")
    ui.wait()
    about, frames = decoded(home / "damped.mp4")
    assert (about["size"], len(frames)) == ((1280, 720), 6)
    assert ui.simulation.t == pytest.approx(1)


def test_a_study_is_filmed_from_the_window(launch, home):
    ui = launch("oscillator")
    ui.tab.open_study("sets")
    ui.wait(lambda: ui.tab.view.report)
    ui.key("space", "ctrl+e", "m")
    ui.enter("film start", "1")
    ui.enter("film end", "1.2")
    ui.click("film gif")
    ui.key("enter")
    ui.wait()
    with Image.open(home / "oscillator-sets.gif") as gif:
        assert gif.n_frames > 2


def test_the_window_runs_during_a_film_and_cancelling_leaves_nothing(launch, home, monkeypatch):
    begun, go_on, progress = threading.Event(), threading.Event(), film.progress

    def held(fraction):
        if fraction:
            begun.set()
            go_on.wait(60)
        progress(fraction)

    monkeypatch.setattr(film, "progress", held)
    ui = launch("damped")
    ui.play(1)
    ui.key("ctrl+e", "m", "enter", "space")
    ui.wait(begun.is_set)
    ui.play(0.5)
    assert ui.simulation.t == pytest.approx(1.5)
    ui.click("cancel job")
    go_on.set()
    ui.wait()
    assert ui.message == "Cancelled." and not [it for it in home.iterdir() if it.is_file()]


def test_quitting_during_a_film_asks_once_and_then_cancels_it(launch, home, monkeypatch):
    def endless(fraction):
        while True:
            checkpoint()
            time.sleep(0.01)

    monkeypatch.setattr(film, "progress", endless)
    ui = launch("damped")
    ui.play(0.2)
    ui.key("ctrl+e", "g", "ctrl+q")
    assert ui.shell.services.running and "quit again" in ui.message
    ui.key("ctrl+q")
    assert not ui.shell.services.running
    ui.shell.finish()
    assert not [it for it in home.iterdir() if it.is_file()]


def test_a_study_that_is_exported_before_its_end_says_so(launch, home, monkeypatch):
    ui = launch("damped")
    ui.tab.open_study("decay")
    ui.wait()
    ui.key("ctrl+e", "d")
    ui.wait()
    assert "Saved" in ui.message and "provisional" not in ui.message
    monkeypatch.setattr(type(ui.tab.view), "progress", 0.5)
    ui.key("ctrl+e", "d")
    ui.wait(lambda: not ui.shell.services.jobs)
    assert "Saved" in ui.message and "provisional" in ui.message
