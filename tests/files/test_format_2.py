"""Files as format 2 saves them. They must always open: add fixtures, and change none."""

import shutil
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest
from pytest import approx

import simlab
from simlab.api.running import run_setup
from simlab.files.setup_reading import open_setup
from simlab.files.setup_writing import setup_text

SAVED = Path(__file__).parents[1] / "fixtures" / "format-2"


def each(pattern):
    return pytest.mark.parametrize("path", sorted(SAVED.glob(pattern)), ids=lambda it: it.stem)


def holds(whole, part):
    if isinstance(part, dict):
        return all(holds(whole[key], it) for key, it in part.items())
    return whole == part


@each("*.toml")
def test_a_setup_opens_whole(path):
    saved = tomllib.loads(path.read_text(encoding="utf-8"))
    assert saved.pop("format") == 2
    assert holds(tomllib.loads(setup_text(open_setup(path))), saved)


@each("snapshot-*.toml")
def test_a_snapshot_goes_on_as_the_unbroken_run_does(path):
    setup = open_setup(path)
    unbroken = replace(setup, experiment=replace(setup.experiment, snapshot=None))
    resumed, whole = run_setup(setup, 3, 1), run_setup(unbroken, 3, 1)
    assert resumed["t"].tolist() == [1, 2, 3]
    for name, values in resumed.items():
        assert values == approx(whole[name][1:], rel=1e-5, abs=1e-6, nan_ok=True), name


def test_a_student_keeps_the_value_that_was_drawn():
    path = SAVED / "exercise.toml"
    drawn = tomllib.loads(path.read_text(encoding="utf-8"))["parameters"]["g"]
    assert simlab.answers(path, ["eleve a"]) == {"eleve a": {"g": drawn}}


@pytest.mark.parametrize(("name", "until", "x"), [("plan", 2, 0), ("demands", 1, 1.25)])
def test_saved_pushes_take_a_unit_mass_where_newton_says(name, until, x):
    trace = simlab.run(SAVED / f"{name}.toml", until)
    assert (trace["x1"][-1], trace["x2"][-1]) == approx((x, 0), abs=1e-6)


def test_the_settings_the_model_and_the_notebook_come_back(home, launch):
    shutil.copytree(SAVED / "state", home / ".state")
    ui = launch(remembers=True)
    assert ui.system.name == "damped"
    ui.shell._autosave.flush()
    for path in (SAVED / "state").iterdir():
        again = home / ".state" / path.name
        assert again.stat().st_mtime > path.stat().st_mtime
        assert holds(*(tomllib.loads(it.read_text(encoding="utf-8")) for it in (again, path)))
