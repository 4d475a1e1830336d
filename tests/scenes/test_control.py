"""The closed loop in the window, on a model file and on Balance alike."""

import csv
import math

import numpy as np
import pygame
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from pytest import approx
from scipy import signal

from simlab.controllers.poles import parsed
from simlab.ui.clipboard import as_matlab, as_python

# The gallery's crane, linearised by hand: M = 4, m = 2, l = 1.5, c = 0.5.
CRANE_A = np.array(
    [[0, 1, 0, 0], [0, -1 / 8, 9.81 / 2, 0], [0, 0, 0, 1], [0, 1 / 12, -9.81, 0]], float
)
CRANE_B = np.array([[0], [1 / 4], [0], [-1 / 6]])


def words(ui):
    return " ".join(ui.texts())


def place(ui, pole):
    return ui.scene.card.map.frame.at(pole.real, pole.imag)


def drag(ui, pole, to):
    ui.drag(place(ui, pole), place(ui, to))


def choose(ui, menu, label):
    ui.click(menu)
    ui.click(label)


@pytest.fixture
def clipboard(monkeypatch):
    texts = []
    monkeypatch.setattr(pygame.scrap, "put_text", texts.append)
    return texts


def from_python(text):
    names = {}
    exec(text, names)
    return names


def test_a_lecturer_drags_the_cranes_poles_tries_pid_and_exports_the_step(launch, home):
    ui = launch("gantry-crane", size=(1366, 768))
    assert "Drag a pole, or choose a controller above." in words(ui)
    ui.simulation.seek(2600)
    ui.frames(30, elapsed=0)
    scale = ui.scene.camera.scale
    drag(ui, max(np.linalg.eigvals(CRANE_A), key=lambda it: it.imag), -1.5 + 2.5j)
    ui.frames(30, elapsed=0)
    assert ui.scene.camera.scale > 0.7 * scale  # the view does not flee from a half-made design
    drag(ui, 0j, -1 + 1j)
    assert "Placed poles" in ui.texts()
    closed = np.linalg.eigvals(CRANE_A - CRANE_B @ ui.system.gain)
    assert np.sort(closed) == approx([-1.5 - 2.5j, -1.5 + 2.5j, -1 - 1j, -1 + 1j], abs=0.05)
    ui.wait(lambda: "Margins: gain" in words(ui), timeout=20)
    ui.simulation.seek(7000)
    assert np.abs(ui.simulation.state[:4]).max() < 1e-4

    choose(ui, "controller menu", "PID")
    for name, value in (("kp", "12"), ("ki", "0"), ("kd", "10")):
        ui.enter(f"card {name}", value)
    assert "Kp" in ui.texts() and "Input weight" not in ui.texts()
    ui.enter("derivative_filter", "0.05")
    ui.click("Step response")
    ui.enter("size", "0.01")  # small enough for the linear theory
    ui.wait()
    ui.key("ctrl+e", "d")
    ui.wait()
    (path,) = home.rglob("*step*.csv")
    rows = csv.reader(path.read_text("utf-8-sig").splitlines())
    t, x = np.array([it[2:4] for it in rows if it[1] == "x"], float)[::50].T
    numerator, denominator = signal.ss2tf(CRANE_A, CRANE_B, [1, 0, 0, 0], 0)
    forward = np.polymul([12 * 0.05 + 10, 12], numerator[0, 2:])
    loop = forward, np.polyadd(forward, np.polymul([0.05, 1], denominator))
    times, expected = signal.step(loop, T=np.linspace(0, t[-1], 4000))
    assert len(t) > 20 and x == approx(0.01 * np.interp(t, times, expected), abs=1e-5)


def test_l_switches_the_regulator_whatever_the_controller(launch):
    ui = launch("gantry-crane", controller="lqr")
    ui.key("l")
    assert not ui.system.has_controller
    choose(ui, "controller", "No controller")
    ui.key("l")
    assert np.linalg.eigvals(CRANE_A - CRANE_B @ ui.system.gain).real.max() < -0.1


def test_ticking_sensors_brings_an_observer_whose_poles_can_be_dragged(launch):
    ui = launch("gantry-crane", controller="lqr")
    ui.click("Sensors, loop, specifications")
    ui.click("Sensors")
    ui.click("do sensors x_dot")
    ui.click("do sensors theta_dot")
    assert ui.system.sensor_names == ("x", "theta")
    choose(ui, "observer", "Placed poles")
    ui.enter("observer_poles", "-4±2i, -5, -6")
    assert {"observer", "estimate", "θ estimate"} <= set(ui.texts())
    assert ui.pixel(place(ui, -4 + 2j)) == ui.window.canvas.theme.hues["pink"]
    drag(ui, -4 + 2j, -3 + 3j)
    closed = np.linalg.eigvals(CRANE_A - ui.system.design.observer_gain @ np.eye(4)[::2])
    assert np.sort(closed) == approx([-6, -5, -3 - 3j, -3 + 3j], abs=0.1)
    assert ui.system.setting("controller") == "lqr"
    ui.click("do sensors x")
    assert "Running without control" in words(ui)
    ui.click("do sensors theta")
    assert "must stay ticked" in ui.message


def test_poles_are_edited_in_french_as_they_are_shown(launch, french):
    ui = launch("gantry-crane", controller="poles", poles="-1.5±2.5i, -3.25, -4")
    ui.click("poles")
    ui.key("end")
    ui.post(pygame.TEXTINPUT, text=",5")
    ui.key("enter")
    assert ui.system.setting("poles") == "-1.5±2.5i, -3.25, -4.5"


def test_a_delay_leaves_the_scale_and_the_handles_where_they_were(launch):
    ui = launch("gantry-crane", controller="poles", poles="-1±1i, -2±3i")
    width = np.ptp(ui.scene.card.map.frame.x.limits)
    ui.player.set({"sample_time": 0.002, "delay": 0.06})
    assert "asked for" in ui.texts()
    assert np.ptp(ui.scene.card.map.frame.x.limits) < 6 * width
    drag(ui, -2 + 3j, -1 + 3j)
    assert sorted(parsed(ui.system.setting("poles")), key=lambda it: it.imag) == approx(
        [-1 - 3j, -1 - 1j, -1 + 1j, -1 + 3j], abs=0.1
    )
    ui.player.set({"sample_time": 0.05, "delay": 1})
    assert "The loop is unstable" in words(ui)


def test_the_reference_and_a_disturbance_are_on_view(launch):
    ui = launch("gantry-crane", controller="lqr", reference=0.5, disturbance=2, disturbance_time=1)
    assert {"reference", "Reference", "Disturbance"} <= set(ui.texts())
    assert "Disturbance: 2 N" not in words(ui)
    ui.play(1.2)
    assert "Disturbance: 2 N added to F" in ui.texts()
    marker = ui.region("reference marker")
    ui.drag(marker, marker.move(0.7 * ui.scene.camera.scale, 9))
    assert ui.system.setting("reference") == approx(1.2, abs=0.01)
    ui.tab.form.open_groups.update(ui.system.schema)
    choose(ui, "output", "θ")
    assert ui.system.output_name == "theta"


def test_matrices_are_copied_to_the_bit(launch, clipboard):
    ui = launch("gantry-crane", controller="lqr", sensors="x, theta")
    choose(ui, "controller more", "do copy python")
    copied = from_python(clipboard[-1])
    assert copied["A"] == approx(CRANE_A, abs=1e-12) and copied["B"] == approx(CRANE_B)
    assert (copied["K"] == ui.system.gain).all() and (copied["C"] == np.eye(4)[::2]).all()
    assert copied["L"].shape == (4, 2) and not copied["D"].any()
    ui.key("ctrl+c", "m")
    assert "B = [0.0; 0.25; 0.0; -0.1666666666666" in clipboard[-1]


@given(arrays(float, array_shapes(min_dims=2, max_dims=2), elements=st.floats(-1e300, 1e300)))
def test_any_matrix_reads_back_from_both_languages(matrix):
    assert np.array_equal(from_python(as_python({"K": matrix}))["K"], matrix)
    rows = as_matlab({"K": matrix}).removeprefix("K = [").removesuffix("];\n").split(";")
    assert np.array_equal([[float(it) for it in row.split(",")] for row in rows], matrix)


def test_balance_opens_plain_and_rests_on_a_readable_scale(launch):
    ui = launch("balance")
    assert not {"Step response", "Kp", "▸ Sensors", "lqr"} & set(ui.texts())
    assert "Margins" not in words(ui)
    ui.simulation.seek(20_000)
    assert [it.y.limits[1] for it in ui.tab.plots.charts()] == [math.radians(0.01), 0.001]
    choose(ui, "controller more", "do study bode")
    assert ui.tab.view.name == "bode"


def test_a_link_with_inertia_is_a_bar_with_its_centre_of_mass(launch):
    ui = launch("balance", theta0=0, inertia=0.01, center=0.5)
    theme, at = ui.window.canvas.theme, ui.scene.camera.at
    x, y = at(0, 0.6)
    assert ui.pixel((x + 3, y)) == theme.hues["blue"]
    x, y = at(0, 0.4)
    assert ui.pixel((x + 3, y - 3)) == theme.hues["ink"] and ui.pixel((x + 3, y + 3)) == theme.stage


def test_a_linear_plant_shows_its_names_and_takes_a_formula_of_t(launch, clipboard):
    ui = launch("balance", preset="dc-motor")
    assert {"speed", "current", "Output"} <= set(ui.texts())
    ui.key("ctrl+c", "m")
    assert "C = [1.0, 0.0];" in clipboard[-1]
    ui.enter("A 1,1", "-10 - sin(t)")
    assert ui.system.A[0][0] == "-10-sin(t)" and "prove nothing about stability" in words(ui)
    ui.enter("A 1,2", "2")
    assert ui.system.A[0] == ("-10-sin(t)", 2)
