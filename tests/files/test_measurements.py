"""Every table here is made by the test, in the layout of the instrument that it names."""

import numpy as np
import pytest

from simlab import SimlabError
from simlab.files import recordings
from simlab.files.measurements import measured
from simlab.files.setup_reading import open_setup
from simlab.models.catalogue import MODELS
from simlab.studies.ringdown import ringdown

T = np.arange(400) * 0.02
THETA = 0.6 * np.exp(-0.1 * T) * np.cos(4 * T)
X, Y, DEGREES = np.sin(THETA), -np.cos(THETA), np.degrees(THETA)


def rows(form, *columns):
    return "".join(form.format(*it) + "\n" for it in zip(*columns, strict=True))


@pytest.fixture
def read(tmp_path):
    def read(text, columns=None, scene="damped"):
        (path := tmp_path / "a.csv").write_text(text, "utf-8")
        return measured(path, MODELS[scene].build(), columns)

    return read


LAYOUTS = {
    "tracker": "mass_A\nt\tx\ty\n" + rows("{:.6E}\t{:.6E}\t{:.6E}", T, X, Y),
    "pixels": "t,x (px),y (px)\n" + rows("{},{},{}", T, 320 + 400 * X, 35 - 400 * Y),
    "pivot": "t,x,y\n" + rows("{},{},{}", T, X - 3, Y + 1),
    "cassy": "\ufeffZeit t / s;Spannung U / V;Weg &b_A1 / rad;w / rad/s\n"
    + rows("{:.3f};;{:.6f};1.5", T, THETA).replace(".", ","),
    "vernier": '"Run 1: Time (s)","Run 1: Angle (°)","Run 2: Time (s)","Run 2: Angle (°)"\n'
    + rows("{},{},{},{}", T, DEGREES, 2 * T, -DEGREES),
    "logger pro": "Vernier Format 2\na.cmbl\nLatest\nTime\tAngle\nt\ta\ns\trad\n\n"
    + rows("{}\t{}", T, THETA),
    "arduino": "Ready\n" + rows("{:.0f},{:.4f}", 1000 * T, DEGREES % 360),
    "monitor": rows("12:00:01.123 -> millis:{:.0f},angle:{:.4f}", 1000 * T, DEGREES),
    "restart": "Time,Angle\n" + rows("{},{}", T, DEGREES) + rows("{},{}", T, -DEGREES),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_angle(read, layout):
    found = read(LAYOUTS[layout])
    assert found.t == pytest.approx(T)
    assert found.signals["theta1"] == pytest.approx(THETA, abs=1e-5)


def test_what_is_assumed_is_said(read):
    notes = " ".join(read(LAYOUTS["arduino"]).notes)
    assert "taken as ms" in notes and "taken as deg" in notes
    assert "point down" in " ".join(read(LAYOUTS["pixels"]).notes)
    assert "Of 2 trials, trial 1" in " ".join(read(LAYOUTS["restart"]).notes)


def test_columns_overrule(read):
    found = read(LAYOUTS["restart"], {"theta1": "angle [mrad]", "trial": 2})
    assert found.signals["theta1"] == pytest.approx(-DEGREES / 1000)
    for columns in ({"theta1": 2, "trial": 2}, {"theta1": "Run 2: Angle"}):
        found = read(LAYOUTS["vernier"], columns)
        assert found.t == pytest.approx(2 * T)
        assert found.signals["theta1"] == pytest.approx(-THETA)


def test_nameless_rates_are_no_further_links(read):
    columns = T, THETA, THETA / 2, np.gradient(THETA, T)
    text = "% o1 o2\n" + rows("0 {} {} {} {}", *columns) + rows("1 {} {} {} {}", *columns)
    found = read(text, scene="pendulum")
    assert list(found.signals) == ["theta1", "theta2"]
    assert found.signals["theta2"] == pytest.approx(THETA / 2)


def test_a_mapping_is_in_si():
    found = measured({"t": 100 * T, "theta1": DEGREES}, MODELS["damped"].build())
    assert found.t == pytest.approx(100 * T)
    assert found.signals["theta1"] == pytest.approx(DEGREES)


def test_any_column_gives_its_period_and_decay(read):
    noise = np.random.default_rng(1).normal(0, 0.02, len(T))
    head = '"Time (s)","Acceleration x (m/s^2)","Acceleration y (m/s^2)"\n'
    found = read(head + rows("{},{},{}", T, noise, 9.8 + THETA + noise))
    assert not found.signals and "Acceleration y: period 1.57" in found.notes[-1]
    swing = ringdown(found.t, found.others["Acceleration y"])
    assert swing.decay == pytest.approx(0.1, rel=0.15)
    assert ringdown(T, noise) is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,y\n" + rows("{},{}", X, Y), "line 2: no column holds the time"),
        ("t,angle\n0,1\n1,2\n", "line 3: the data ends after 2 rows"),
        ("t,angle\n" + rows("{},{}", T, THETA) + "9,oops\n", "line 402: .*oops"),
        ("t,angle\n" + rows("{},{}", T, THETA) + "5,0\n", "line 402: the time goes back"),
        ("", "no columns of numbers"),
    ],
    ids=["no time", "few rows", "text", "backwards", "empty"],
)
def test_a_fault_gets_its_line_and_cause(read, text, cause):
    with pytest.raises(SimlabError, match=cause):
        read(text)


def test_a_long_table_keeps_its_lines_and_has_a_limit(read, monkeypatch):
    monkeypatch.setattr(recordings, "_BLOCK", 500)
    lines = [f"{i / 100},{i % 7 / 10}" for i in range(3000)]
    lines[1000], lines[2000] = "overflow", "20.0,"
    found = read("\n".join(["t,angle", *lines]))
    assert len(found.t) == 2999 and np.isnan(found.signals["theta1"]).sum() == 1
    assert "Line 1002" in found.notes[0]
    monkeypatch.setattr(recordings, "MAX_ROWS", 2000)
    with pytest.raises(SimlabError, match="over 2000 rows"):
        read("\n".join(lines))


def test_a_table_is_not_taken_for_toml(tmp_path):
    (path := tmp_path / "a.txt").write_text(LAYOUTS["tracker"])
    with pytest.raises(SimlabError, match="is a table"):
        open_setup(path)
