"""The notebook, as a student uses it."""

import math
import re

import pygame
import pytest

from simlab.files.places import documents
from simlab.files.setup_reading import read_setup
from simlab.files.setup_writing import setup_text

EXERCISE = """scene = "damped"
hidden = ["g"]
locked = ["mass"]
[parameters]
g = 3.71
damping = 0
theta0 = "3deg"
"""


@pytest.fixture
def exercise(tmp_path):
    (tmp_path / "planet.toml").write_text(EXERCISE)
    return str(tmp_path / "planet.toml")


def book(ui):
    return ui.player.setup.notebook


def test_five_lengths_give_g_with_its_uncertainty_and_a_pdf(launch, exercise):
    ui = launch(exercise, size=(1024, 600))
    for length in ("0.1", "0.15", "0.2", "0.25", "0.3"):
        ui.enter("length", length)
        ui.key("i")
        assert "no period to record yet" in ui.message
        ui.play(3)
        ui.key("i")
    assert "Row 5: Length = 0.3 m" in ui.message.replace("\u00a0", " ")
    assert "Y opens the notebook" in ui.message
    ui.key("y")
    ui.enter("fit formula", "4*pi^2*length/g")
    ui.wait()
    assert "Check the formula and the axes" in ui.tab.view.analysis.remarks[0]
    ui.enter("new column", "period^2")
    ui.wait()
    (result,) = (it for it in ui.texts() if it.startswith("g = "))
    value, error = map(float, re.fullmatch(r"g = (\S+) ± (\S+) m/s²", result).groups())
    assert value == pytest.approx(3.71, rel=2e-3) and 0 < error < 0.01
    ui.click("notebook pdf")
    ui.click("notebook csv")
    ui.wait()
    (pdf,), (table,) = documents().glob("*.pdf"), documents().glob("*.csv")
    assert b"/Count 1 " in pdf.read_bytes()
    assert table.read_text("utf-8-sig").startswith("length [m],period [s],period^2 [s²]\n0.1,")
    assert "g" not in book(ui).constants and "3.71" not in " ".join(ui.tab.view.report.notes[1:])
    ui.enter("new column", "2*g")
    assert "no column" in ui.shell.gui.editor.error
    ui.key("esc")
    ui.click("readings")
    offered = [it.name for it in ui.shell.gui.regions]
    assert "do record amplitude" in offered and "do record small_period" not in offered


def test_rows_are_typed_pasted_deleted_and_brought_back_also_after_a_quit(launch, monkeypatch):
    ui = launch("damped", remembers=True)
    ui.key("y")
    ui.enter("new column", "L [cm]")
    ui.enter("cell 1 L", "50")
    monkeypatch.setattr(pygame.scrap, "get_text", lambda: "L [m]\tT [s]\n1\t2\n2\t2,8\n")
    ui.key("ctrl+v")
    ui.click("delete row 2")
    assert book(ui).numbers["L"].tolist() == [0.5, 2]
    ui.key("ctrl+z")
    assert book(ui).numbers["L"].tolist() == [0.5, 1, 2] and book(ui).cell(2, "T") == 2.8
    ui.key("esc", "backspace", "o", "down", "down", "enter")
    kept = book(ui)
    assert len(kept.rows) == 3 and book(launch(remembers=True)) == kept


def test_the_stopwatch_and_the_cursors_are_recorded_in_the_simulations_time(launch):
    ui = launch("damped")
    ui.play(0.3)
    ui.key("z", "-")
    ui.play(1)
    ui.key("z")
    ui.play(0.3)
    ui.key("i", "esc", "c")
    ui.tab.plots.cursors.times = [0.1, 0.5]
    ui.key("i")
    first, second = (it.cells for it in book(ui).rows)
    assert first == {"stopwatch": pytest.approx(0.5, abs=0.006)}
    angles = ui.player.column("theta1", range(101))
    assert second == pytest.approx({"delta_t": 0.4, "delta_theta1": angles[100] - angles[20]})


def test_a_sweep_fills_rows_keeps_to_the_locks_and_can_be_cancelled(launch, exercise):
    ui = launch(exercise)
    ui.key("y")
    ui.click("sweep")
    ui.click("vary")
    names = [it.name for it in ui.shell.gui.regions]
    assert "do vary g" not in names and "do vary mass" not in names
    ui.click("do vary length")
    ui.click("readings")
    ui.click("do record amplitude")
    ui.key("esc")
    ui.enter("sweep values", "0.5:1.5:3")
    ui.wait()
    periods = [math.tau * math.sqrt(it / 3.71) for it in (0.5, 1, 1.5)]
    assert book(ui).numbers["period"] == pytest.approx(periods, rel=3e-4)
    assert book(ui).numbers["amplitude"] == pytest.approx([math.radians(3)] * 3, rel=1e-4)
    ui.enter("sweep time", "1000")
    ui.enter("sweep values", "0.1:1:500")
    ui.click("run sweep")
    ui.wait()
    assert len(book(ui).rows) < 100 and "Run" in ui.texts()


@pytest.mark.parametrize("scene", ["pendulum", "oscillator", "arm", "balance", "spring-pendulum"])
def test_every_scene_records_numbers(launch, scene):
    ui = launch(scene)
    for _ in range(2):
        ui.play(0.1)
        ui.key("i")
    assert len(book(ui).named) >= 2
    for name, value in book(ui).rows[1].cells.items():
        assert value == pytest.approx(ui.simulation.value(name.removesuffix("_now")), abs=1e-6)
    ui.key("y")
    ui.click("sweep")
    ui.wait()
    assert ui.tab.view.report.charts


def test_links_share_a_column_until_they_differ(launch):
    ui = launch("pendulum", order=2)
    for lengths in ("1", "0.5", "[0.5, 0.7]"):
        ui.enter("length", lengths)
        ui.key("i")
    assert book(ui).numbers["length_2"].tolist() == [1, 0.5, 0.7]
    assert book(ui).numbers["length"][:2].tolist() == [1, 0.5]


def test_a_coordinate_is_not_taken_for_its_starting_value(launch):
    ui = launch("spring-pendulum")
    name = next(it for it in ui.system.signals if it in ui.system.schema)
    ui.play(0.3)
    ui.key("y")
    ui.click("readings")
    ui.click(f"do record {name}")
    ui.key("esc", "i")
    assert book(ui).cell(0, f"{name}_now") == ui.simulation.value(name) != ui.system.values[name]


def test_the_table_opens_on_what_varies_and_what_was_measured(launch):
    ui = launch("pendulum", size=(1024, 600))
    ui.key("w")
    for name, text in (("order", "1"), ("theta0", "5"), ("g", "9"), ("length", "0.1")):
        ui.enter(name, text)
    for length in ("0.1", "0.2"):
        ui.enter("length", length)
        ui.key("backspace")
        ui.play(1.5)
        ui.key("i")
    ui.key("y")
    assert ui.drawn("heading length") and ui.drawn("heading period")
    assert not ui.drawn("heading order")
    assert "yes" in ui.texts() and "true" not in ui.texts()


@pytest.mark.parametrize(("A", "name"), [("[0 1; sin(t) 0]", "A_2_1"), ("[sin(t)]", "A")])
def test_a_matrix_with_a_formula_is_recorded(launch, A, name):
    ui = launch("balance", A=A)
    ui.play(0.2)
    ui.key("i")
    assert len(book(ui).rows) == 1 and book(ui).constants[name].value == "sin(t)"
    assert read_setup(setup_text(ui.player.from_here()), "a.toml").notebook == book(ui)
