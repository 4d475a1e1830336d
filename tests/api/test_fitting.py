"""`simlab.fit` and `simlab fit`, on a table that is made here in the layout of an encoder's."""

import csv
import math

import numpy as np
import pytest

import simlab
from simlab.cli import main

T = np.arange(1000) / 50
DEGREES = np.exp(-0.05 * T) * np.cos(math.sqrt(9.81 / 0.457) * T)
DEGREES += np.random.default_rng(0).normal(0, 0.01, len(T))
DATA = {"t": T, "theta1": np.radians(DEGREES)}


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "swing.csv"
    np.savetxt(path, np.column_stack([T, DEGREES]), "%.4f", ",", header="Time,Angle", comments="")
    return path


def test_a_file_and_a_mapping_give_the_length(table):
    for data, columns in ((table, {"theta1": "Angle [deg]"}), (DATA, None)):
        found = simlab.fit("damped", data, free=["length", "damping"], columns=columns)
        assert found.values["length"] == pytest.approx(0.457, abs=3e-4)
        assert 1e-5 < found.errors["length"] < 1e-4
        assert found.rms == pytest.approx(math.radians(0.01), rel=0.1)


def test_the_command_prints_a_table_or_draws(table, capsys):
    words = ["fit", "damped", str(table), "--free", "g", "damping", "--set", "length=0.457"]
    words += ["--column", "theta1=Angle [deg]"]
    assert main(words) == 0
    out, notes = capsys.readouterr()
    header, g, *_ = csv.reader(out.splitlines())
    assert header == ["parameter", "value", "uncertainty"] and g[0] == "g [m/s²]"
    assert float(g[1]) == pytest.approx(9.81, abs=0.01) and "±" in notes
    assert main([*words, "--out", str(table.with_suffix(".svg"))]) == 0
    assert "<svg" in table.with_suffix(".svg").read_text("utf-8")
    before = table.read_bytes()
    assert main([*words, "--out", str(table)]) == 2 and table.read_bytes() == before


def test_python_is_warned_of_a_nan():
    with pytest.warns(simlab.SimlabWarning, match="mass, damping"):
        simlab.fit("damped", DATA, ["length", "mass", "damping"])


@pytest.mark.parametrize(("key", "cause"), [("locked", "is locked"), ("hidden", "hides")])
def test_an_exercise_keeps_its_values(tmp_path, key, cause):
    path = tmp_path / "exercise.toml"
    path.write_text(f'format = 1\nscene = "damped"\n{key} = ["g"]\n[parameters]\ng = 3.7\n')
    with pytest.raises(simlab.SimlabError, match=cause):
        simlab.fit(path, DATA, ["G"] if key == "locked" else ["length"])


@pytest.mark.parametrize("free", [None, 3, [3]])
def test_free_must_be_names(free):
    with pytest.raises(simlab.SimlabError, match="free needs a list"):
        simlab.fit("damped", DATA, free)
