"""From a file in Tracker's layout, made here with scipy, to a fitted length."""

import threading
from dataclasses import replace

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from simlab.app import fitting
from simlab.core.engine.cancelling import checkpoint


@pytest.fixture
def table(tmp_path):
    t = np.arange(0, 12, 1 / 30)

    def rates(t, y):
        return y[1], -9.81 / 0.62 * np.sin(y[0]) - 0.05 * y[1]

    theta = solve_ivp(rates, (0, 12), (0.5, 0), t_eval=t, rtol=1e-9, atol=1e-9).y[0]
    places = 0.62 * np.array([np.sin(theta), -np.cos(theta)])
    places += np.random.default_rng(0).normal(0, 5e-4, places.shape)
    path = tmp_path / "swing.txt"
    np.savetxt(path, np.c_[t, places.T], delimiter="\t", header="mass_A\nt\tx\ty", comments="")
    return path


def test_a_student_fits_a_length(launch, table, home):
    app = launch("pendulum", size=(1024, 600))
    app.drop(table)
    assert app.system.order == 1 and "Measured" in app.texts()
    app.click("Columns and fit…")
    app.click("Fit")
    assert "Tick" in app.message
    app.enter("crop from", "1")
    app.click("do free length")
    app.click("do free damping")
    app.click("Fit")
    app.wait()
    fit = app.tab.view.fit
    assert fit.measurement.t[0] == pytest.approx(1)
    assert any(it.startswith("length = 0.6") and "±" in it for it in app.texts())
    app.key("ctrl+e", "c")
    app.wait()
    assert "length [m],0.6" in next(home.rglob("*-fit.csv")).read_text("utf-8-sig")
    app.click("Use in the scene")
    assert app.system.length[0] == pytest.approx(0.62, abs=1e-3)
    app.play(3)
    state = app.scene.state[:2]
    assert app.tab.data.data.phase_at(app.system, app.scene.t, 0 * state)[0] == pytest.approx(
        state[0], abs=0.02
    )
    app.click("remove data")
    assert "Measured" not in app.texts()


def test_columns_and_units_can_be_changed(launch, table):
    app = launch("damped")
    app.drop(table)
    app.key("ctrl+m")
    for chooser, choice in (("2 role", "role theta1"), ("2 unit", "unit deg")):
        app.click(f"column {chooser}")
        app.click(f"do {choice}")
        app.wait()
    angle = app.tab.data.data.measurement.signals["theta1"]
    assert angle[0] == pytest.approx(np.radians(0.62 * np.sin(0.5)), rel=0.01)
    chart = app.region("chart 1")
    app.drag(chart.center, chart.midright)
    assert app.tab.data.data.span == pytest.approx((6, 12), abs=0.1)


def test_a_fit_can_be_cancelled(launch, table, monkeypatch):
    def endless(*question):
        while True:
            checkpoint()
            threading.Event().wait(0.01)

    monkeypatch.setattr(fitting, "fits", endless)
    app = launch("damped")
    app.drop(table)
    app.key("ctrl+m")
    app.click("do free length")
    app.click("Fit")
    app.click("Cancel")
    app.wait(timeout=20)
    assert app.tab.view.fit is None and "Fit" in app.texts()


def test_an_exercise_gives_nothing_away(launch, table):
    app = launch("damped")
    app.player.setup = replace(app.player.setup, hidden=("g",), locked=("mass",))
    app.drop(table)
    app.key("ctrl+m")
    app.wait()
    names = {it.name for it in app.shell.gui.regions}
    assert not names & {"do free g", "do free mass"}
    app.click("do free length")
    app.click("Fit")
    assert "hides" in app.message and app.tab.view.fit is None


@pytest.mark.parametrize("scene", ["oscillator", "balance"])
def test_other_scenes_show_it(launch, table, scene):
    app = launch(scene)
    app.drop(table)
    app.play(0.2)
    assert "x" in app.tab.data.data.measurement.signals and "Measured" in app.texts()
