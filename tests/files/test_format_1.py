"""Files as the first release saved them. They must always open: add fixtures, and change none."""

import csv
import math
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from scipy.linalg import expm

import simlab
from simlab.core.values.reports import heading
from simlab.files.settings import Settings
from simlab.files.setup_reading import open_setup, read_setup
from simlab.files.setup_writing import setup_text
from simlab.files.waypoints import read_waypoints

SAVED = Path(__file__).parents[1] / "fixtures" / "format-1"
SETUPS = [it for it in sorted(SAVED.rglob("*.toml")) if it.stem not in ("model", "settings")]
JOB = ((2.5, 0, 1), (2.5, 4.2505, 0), (3, 2, -1))


def each(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda it: it.stem)


def at(trace, t, *signals):
    return [trace[it][trace["t"].searchsorted(t)] for it in signals]


@each(SETUPS)
def test_a_setup_opens_whole_runs_and_saves_again(path):
    saved, setup = tomllib.loads(path.read_text(encoding="utf-8")), open_setup(path)
    again = tomllib.loads(setup_text(setup))
    assert again.pop("parameters").items() >= saved.pop("parameters").items()
    assert (saved.pop("format"), again.pop("format")) == (1, 2)
    assert again.pop("snapshot", {}).get("t") == saved.pop("snapshot", {}).get("t")
    assert again == saved
    reread = read_setup(setup_text(setup), "again").experiment
    assert (reread.commands, reread.snapshot) == (
        setup.experiment.commands,
        setup.experiment.snapshot,
    )
    trace = simlab.run(path)
    assert all(np.isfinite(trace[it]).all() for it in list(trace)[:5])
    # The energy balance closes only if each number of a snapshot is still read as what it was.
    assert np.abs(trace.get("drift", 0)).max() < 1e-6


@each(sorted((SAVED / "signals").glob("*.csv")))
def test_a_setup_gives_the_numbers_that_it_gave(path):
    header, *rows = csv.reader(path.read_text(encoding="utf-8").splitlines())
    trace = simlab.run(SAVED / f"{path.stem}.toml", every=1)
    now = {heading(name, unit): trace[name] for name, unit in trace.units.items()}
    for name, then in zip(header, np.array(rows, float).T, strict=True):
        assert now[name] == approx(then, rel=1e-5, abs=1e-6, nan_ok=True), name


def test_the_pendulum_is_dragged_pushed_placed_and_given_a_link():
    trace = simlab.run(SAVED / "pendulum.toml")
    labels = ["Changed g", "Grabbed", "Pushed", "Placed", "Changed length"]
    assert [it.label for it in trace.marks] == labels
    assert at(trace, 0, "x2", "y2") == approx([1.7 / 2, -1.7 * math.sqrt(3) / 2])
    assert at(trace, 3, "x2", "y2") == approx([1.009, -1.005], abs=0.02)
    assert at(trace, 4, "x1", "y1", "kinetic") == approx([-0.6, -0.8, 0])
    assert math.hypot(*at(trace, 5, "x1", "y1")) == approx(0.5) and "theta3" in trace


def test_the_exercise_is_on_mars_and_does_not_say_so():
    path = SAVED / "exercise.toml"
    setup = open_setup(path)
    assert (setup.locked, setup.hidden) == (("length",), ("g",))
    period = simlab.sweep(path, {"theta0": [1e-3]}, ["period"])["period"]
    assert period == approx(math.tau * math.sqrt(2 / 3.71)) and "energy" not in simlab.run(path)


def test_the_oscillator_is_pushed_by_hand():
    trace = simlab.run(SAVED / "oscillator.toml")
    assert [at(trace, t, "u")[0] for t in (0.5, 1.2, 1.7, 2.5)] == [-1, 0, 2, 0]
    assert at(trace, 1, "x") == approx([-1 + 4 * math.cos(1) + math.sin(1)])


def test_the_arm_follows_the_mouse_and_takes_the_block():
    trace = simlab.run(SAVED / "arm.toml")
    assert at(trace, 1.05, "target_x", "target_y", "holding") == [4, 5, 0]
    assert at(trace, 7.1, "x", "y", "holding") == approx([-3, 4, 1], abs=1e-3)


def test_the_job_is_that_of_the_waypoint_file():
    system = open_setup(SAVED / "arm-job.toml").experiment.system
    assert read_waypoints(SAVED / "waypoints.csv") == system.waypoints == JOB
    assert (system.payload, system.counterweight) == (25, 20)
    trace = simlab.run(SAVED / "arm-job.toml", until=60)
    assert [it.label for it in trace.marks] == ["Grabbed", "Released", "Job done"]
    assert at(trace, 60, "x", "y", "passed") == approx([3, 2, 1])
    assert simlab.Arm(counterweight=20).verdict(SAVED / "waypoints.csv", payload=25).passed


def test_the_pasted_system_has_the_typed_poles():
    closed = np.array([[0, 1, 0], [0, 0, 1], [-4, -6, -4]])  # (s + 2)(s² + 2s + 2)
    trace = simlab.run(SAVED / "linear.toml")
    assert at(trace, 3, "x1", "x2", "x3") == approx(expm(3 * closed) @ [0.1, 0, 0])


def test_the_model_file():
    model = simlab.load_model(SAVED / "model.toml")
    A, B = model.linearize()
    assert A[1::2, ::2] == approx(np.array([[-4, 9.81 / 4], [4, -9.81 * 5 / 4]]))
    assert B.ravel() == approx([0, 0.5, 0, -0.5])
    free = model.preset("free").run(until=3)
    assert free["θ"][0] == approx(math.pi / 3) and free["momentum"] == approx(0, abs=1e-9)


def test_a_setup_holds_its_model():
    setup = open_setup(SAVED / "with-model.toml")
    assert setup.model.source == (SAVED / "model.toml").read_text(encoding="utf-8")
    trace = simlab.run(SAVED / "with-model.toml")
    assert at(trace, 1.7, "bob_x", "bob_y") == approx([-0.5, -0.8], abs=1e-3)


def test_the_settings_and_the_last_state_of_each_scene_come_back(home, launch):
    shutil.copytree(SAVED / "state", home / ".state")
    assert Settings.load().values.items() >= {"theme": "light", "text_size": 1.25}.items()
    ui = launch(remembers=True)
    assert ui.system.name == "oscillator"
    for slot in ("pendulum", "damped", "oscillator", "arm", "balance", "model"):
        saved = tomllib.loads((SAVED / "state" / f"last-{slot}.toml").read_text(encoding="utf-8"))
        ui.shell.tabs.switch(slot)
        assert ui.simulation.t == saved["snapshot"]["t"]
        first = ui.simulation.state[ui.system.layout.positions if slot == "arm" else slice(None)]
        assert first[:2].tolist() == saved["snapshot"]["state"][:2]


def test_each_last_state_goes_on_as_it_would_have():
    state = SAVED / "state"
    for name in ("damped", "oscillator", "balance"):  # which were left at their defaults
        resumed = simlab.run(state / f"last-{name}.toml", until=12)
        unbroken = simlab.run(name, until=12)
        for signal, values in resumed.items():
            assert values[::100] == approx(unbroken[signal][-len(values) :: 100], abs=1e-6), signal
    assert at(simlab.run(state / "last-arm.toml"), 9, "x", "y") == approx([-3, 4], abs=1e-6)
