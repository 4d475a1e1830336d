"""The gallery's page of pictures, by mouse and by keyboard."""

import shutil
import subprocess

import pygame
import pytest

from simlab.app.gallery import Card
from simlab.files.places import gallery
from simlab.ui.canvas import Canvas


def cards(ui):
    kinds = ("do model ", "do file ")
    return {it.name[3:]: it.rect for it in ui.shell.gui.regions if it.name.startswith(kinds)}


@pytest.fixture
def page(launch, monkeypatch):
    """Opens the gallery. What is chosen is noted in `opened`, and not compiled."""

    def show(size=(1024, 600)):
        ui = launch("oscillator", size=size)
        ui.opened = []
        monkeypatch.setattr(ui.shell.tabs, "open_file", lambda path: ui.opened.append(path.stem))
        ui.key("ctrl+g")
        return ui

    return show


def test_every_model_has_a_picture_and_a_whole_sentence_with_nothing_derived(page, monkeypatch):
    ui, pictures = page(), {}
    monkeypatch.delattr(subprocess, "Popen")  # in which equations are derived
    for _ in gallery():
        ui.key("right")
        said, shown = " ".join(ui.texts()), cards(ui)
        for name, rect in shown.items():
            if rect.height == max(it.height for it in shown.values()):
                assert Card(gallery()[name.split()[1]]).data["try"] in said
                inside = pygame.FRect(rect.left + 8, rect.top + 8, rect.width - 16, 84)
                pictures[name] = pygame.image.tobytes(ui.window.canvas.copy(inside), "RGB")
        assert "Other" not in ui.texts()
    assert len(set(pictures.values())) == len(pictures) == len(gallery())
    assert all(len(set(it)) > 20 for it in pictures.values())


@pytest.mark.parametrize("size", [(800, 500), (1366, 768)])
def test_the_arrows_go_where_the_cards_are(page, size):
    ui = page(size)
    places = cards(ui)
    first, second, *_ = places
    below = next(name for name, it in places.items() if it.top > places[first].top)
    for keys in (["down"], ["down", "right"], ["down", "down"], ["end", "home", "up", "left"]):
        ui.key(*keys, "enter", "ctrl+g")
    assert [f"model {it}" for it in ui.opened] == [first, second, below, first]


def test_a_letter_or_a_topic_finds_a_model(page):
    ui = page()
    ui.key("enter", "k", "enter", "ctrl+g", "k", "k", "enter", "ctrl+g")
    assert ui.opened == ["kapitza-pendulum", "kepler-orbit"]
    assert "model gantry-crane" not in cards(ui)
    ui.click("topic 6")
    ui.click(cards(ui)["model gantry-crane"])
    assert ui.opened[-1] == "gantry-crane" and not ui.shell.services.popup


def test_ones_own_models_are_there_but_not_ones_setups(page, home, monkeypatch):
    home.mkdir(exist_ok=True)
    shutil.copy(gallery()["double-pendulum"], home / "mine.toml")
    (home / "faulty.toml").write_text('[coordinates]\nx = 1\n[energy]\nkinetic = "qq"')
    (home / "setup.toml").write_text('scene = "pendulum"')
    (home / "binary.toml").write_bytes(b"\0\5\x16\7")
    ui, complaints = page(), []
    monkeypatch.setattr(Canvas, "paragraph", lambda _, text, *rest: complaints.append(text) or 0)
    ui.key("end")
    assert {it for it in cards(ui) if it.startswith("file")} == {"file mine", "file faulty"}
    assert any("line 4" in it and "qq" in it for it in complaints)
    ui.click(cards(ui)["file mine"])
    assert ui.opened == ["mine"]


@pytest.mark.parametrize("place", ["log(-x)", "1/(x - 1)", "1e300*x", "1e-300*x", "0"])
def test_a_model_that_cannot_be_pictured_leaves_the_page_working(page, home, place):
    home.mkdir(exist_ok=True)
    point = f'[points.p]\nx = "{place}"\nmass = 1\nshape = "disc"\nsize = "{place}"\nlink = "track"'
    (home / "odd.toml").write_text(f'[coordinates]\nx = 1\n{point}\n[contacts.c]\ngap = "p_x + x"')
    (home / "bare.toml").write_text('[coordinates]\nx = 1\n[energy]\nkinetic = "x_dot^2"')
    ui = page()
    ui.key("end")
    ui.click(cards(ui)["file odd"])
    assert ui.opened == ["odd"]


def test_a_chosen_model_runs_says_what_to_try_and_can_be_copied(launch, home):
    ui = launch("oscillator")
    ui.key("ctrl+g")
    ui.click("Spring pendulum")
    ui.wait()
    assert ui.tab.title == "Spring pendulum" and "resonance" in ui.message
    ui.key("ctrl+d", "ctrl+g", "end")
    assert "file Spring pendulum" in cards(ui)
