"""Lists of values, and formulas as measures."""

import math

import numpy as np
import pytest

import simlab
from simlab import SimlabError, SimlabWarning
from simlab.api.sweeping import measure_unit
from simlab.cli import main
from simlab.core.values.ranges import read_values
from simlab.files.setup_reading import open_setup
from simlab.models.catalogue import MODELS

SMALL = {"damping": 0, "theta0": 1e-4}


def values(name, text):
    return read_values(MODELS["pendulum"].system.parameter(name), text)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        *(
            ("length", it, [0.2, 0.35, 0.5])
            for it in (
                "0.2,0.35,0.5",
                "[0.2, 0.35, 0.5]",
                "0,2;0,35;0,5",
                "0,2 0,35 0,5",
                "0,2 m; 35 cm; 500mm",
                "20cm,35cm,50cm",
                "20 cm, 35 cm, 50 cm",
                "0,2:0,5:3",
            )
        ),
        ("length", "1,2,5", [1, 2, 5]),
        ("length", "1, 2", [1, 2]),
        ("length", "2", [2]),
        ("order", "1,2", [1, 2]),
        ("theta0", "0, pi/2, 180deg", [0, math.pi / 2, math.pi]),
        ("g", "Moon,9.81", [1.62, 9.81]),
        ("twin", "false,true", [False, True]),
    ],
)
def test_a_list_is_read(name, text, expected):
    assert values(name, text) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        *(
            ("length", it, "one number or two")
            for it in ("1,5", "0,2,0,35", "0,2, 0,35", "1,5m,2m")
        ),
        ("length", "20,35,50cm", "for every entry"),
        ("theta0", "5,10,20deg", "for every entry"),
        ("length", "0.2,,0.5", "empty"),
        ("length", "", "empty"),
        ("length", "0.2,3kg", "cannot be turned into m"),
        ("length", "[1,2],[3,4]", "would be a list"),
        ("order", "1,2.5", "whole number"),
    ],
)
def test_a_doubtful_list_is_refused(name, text, cause):
    with pytest.raises(SimlabError, match=cause):
        values(name, text)


@pytest.mark.parametrize(
    ("formula", "unit"),
    [
        ("1/period", "1/s"),
        ("period - 2*pi*sqrt(length/g)", "s"),
        ("mass*g", "N"),
        ("length + period", ""),
    ],
)
def test_the_unit_of_a_formula(formula, unit):
    assert measure_unit(open_setup("damped"), [{"length": 1}], formula) == unit


def test_the_pendulum_lab_on_the_command_line(capsys):
    line = "sweep damped --set damping=0 --set theta0=1e-4 --vary length=0.2,0.35,0.5 --measure"
    assert main([*line.split(), "period^2", "4*pi^2*length/period²"]) == 0
    header, *rows = capsys.readouterr().out.splitlines()
    assert header == "length [m],period^2 [s²],4*pi^2*length/period² [m/s²]"
    expected = [[it, 4 * math.pi**2 * it / 9.81, 9.81] for it in (0.2, 0.35, 0.5)]
    np.testing.assert_allclose(np.loadtxt(rows, delimiter=","), expected, 1e-6)


def test_a_formula_of_signals_and_parameters():
    speed = "max_omega1/(theta0*sqrt(g/length_1))"
    table = simlab.sweep("damped", {"length": "50cm;2"}, [speed], until=3, **SMALL)
    assert table[speed] == pytest.approx([1, 1], 1e-3)


def test_a_point_with_no_value_gets_nan_and_a_word():
    with pytest.warns(SimlabWarning, match="NaN"):
        table = simlab.sweep("damped", {"g": [1, 6]}, ["sqrt(g-2)"])
    np.testing.assert_array_equal(table["sqrt(g-2)"], [np.nan, 2])


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("perid^2", 'mean "period"'),
        ("period^", "missing"),
        ("sqr(period)", 'mean "sqrt"'),
        ("sqrt(0,5)", "takes 1 value, not 2"),
        ("g*1", "give away g"),
        ("g", "give away g"),
        ("energy/2", "no measure"),
        ("length", "column already"),
    ],
)
def test_a_bad_formula_is_refused(tmp_path, formula, cause):
    (path := tmp_path / "a.toml").write_text('scene = "damped"\nhidden = ["g"]')
    with pytest.raises(SimlabError, match=cause):
        simlab.sweep(path, {"length": [1]}, [formula])


def test_a_list_whose_entries_differ_needs_a_number():
    with pytest.raises(SimlabError, match="as in length_1"):
        simlab.sweep("pendulum", {"g": [1]}, ["2*length"], length=[1, 3])
    assert simlab.sweep("pendulum", {"g": [1]}, ["2*length_2"], length=[1, 3])["2*length_2"] == 6


def test_choices_make_curves_but_no_axis(capsys, tmp_path):
    methods, lengths = ["--vary", "method=Taylor,RK45"], ["--vary", "length=0.5,0.2"]
    rest = ["--measure", "small_period", "--out"]
    assert main(["sweep", "damped", *lengths, *methods, *rest, str(tmp_path / "a.csv")]) == 0
    assert "\n0.5,RK45,1.418" in (tmp_path / "a.csv").read_text()
    assert main(["sweep", "damped", *lengths, *methods, *rest, str(tmp_path / "a.svg")]) == 2
    assert "no axis" in capsys.readouterr().err
    assert main(["sweep", "damped", *methods, *lengths, *rest, str(tmp_path / "a.svg")]) == 0
    assert "method = RK45" in (tmp_path / "a.svg").read_text("utf-8")
