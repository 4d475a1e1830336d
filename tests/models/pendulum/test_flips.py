import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simlab.core.engine.commands import Experiment
from simlab.core.engine.motion import simulate
from simlab.core.values.errors import SimlabError
from simlab.core.values.reports import Report
from simlab.models.pendulum.flips import Barrier, Flips
from simlab.models.pendulum.system import Pendulum

TURN = (-math.pi, math.pi)
SHAPES = [{"order": 2}, {"length": [0.4, 1.5], "mass": [0.5, 1]}]  # either link may flip first


def pictures(values, **options):
    return [it for it in Flips(options).run(Pendulum(values)) if isinstance(it, Report)]


def times(report):
    return report.charts[0].field.values


def energy(values, *angles):
    pendulum = Pendulum({**values, "theta0": angles})
    return pendulum.value("energy", 0, pendulum.start())


@pytest.mark.parametrize("values", SHAPES)
def test_the_boundary_has_the_energy_of_the_cheapest_flip(values):
    cheapest = min(energy(values, math.pi, 0), energy(values, 0, math.pi))
    outline = np.transpose(Barrier.of(Pendulum(values)).outline(TURN, TURN))[::10]
    assert [energy(values, *it) for it in outline] == pytest.approx([cheapest] * len(outline))


@pytest.mark.parametrize("values", SHAPES)
def test_nothing_flips_where_energy_forbids_it(values):
    report = pictures(values, resolution=48, until=40)[-1]
    x, y = Flips({"resolution": 48}).centres()
    cheapest = min(energy(values, math.pi, 0), energy(values, 0, math.pi))
    surplus = np.array([[energy(values, a, b) for a in x] for b in y]) - cheapest
    flipped = np.isfinite(times(report))
    assert 0 < surplus[flipped].min() < 0.2 * surplus.max()
    assert report.table.rows == ((48 * 48, flipped.sum(), (surplus < 0).sum(), 0),)


def test_the_map_is_the_same_turned_by_half_a_turn():
    found = times(pictures({}, resolution=37, until=4)[-1])
    assert found == pytest.approx(found[::-1, ::-1], abs=1e-5, nan_ok=True)


def test_it_sharpens_and_never_takes_a_pixel_back():
    reports = pictures({}, resolution=64, until=3)
    assert [it.progress for it in reports] == [1 / 256, 1 / 64, 1 / 16, 1 / 4, 1]
    for block, report in zip((16, 8, 4, 2), reports, strict=False):
        expected = times(reports[-1])[::block, ::block].repeat(block, 0).repeat(block, 1)
        assert np.array_equal(times(report), expected, equal_nan=True)


def test_a_click_starts_a_pendulum_that_flips_when_its_pixel_says():
    options = {"resolution": 10, "theta1": (2, 3), "theta2": (-1, 1)}
    triple = {"length": [1, 0.7, 0.3], "omega0": 1}
    when = times(pictures(triple, **options)[-1])[2, 8]
    pick = Flips(options).pick(Pendulum(triple), 0, 2.83, -0.44)
    picked = Pendulum(triple).replace(pick.parameters)
    assert picked.theta0 == pytest.approx((2.85, -0.5))
    trace = simulate(Experiment(picked), np.linspace(0, when, 500))
    highest = np.maximum(np.abs(trace["theta1"]), np.abs(trace["theta2"]))
    assert highest[:-1].max() < math.pi == pytest.approx(highest[-1], abs=1e-5)


@given(st.floats(-10, 10), st.floats(0, 30))
def test_any_zoom_gives_a_region_within_one_turn(low, width):
    ends = Flips(Flips().zoom(0, (low, low + width), (0.5, 1))).values
    assert ends["theta2"] == (0.5, 1)
    assert ends["theta1"][1] - ends["theta1"][0] == pytest.approx(min(width, math.tau), abs=2e-9)


def test_without_gravity_the_map_is_blank():
    report = pictures({"g": 0, "order": 1}, resolution=2)[-1]
    assert report.progress == 1
    assert np.isnan(times(report)).all()


def test_a_backward_range_is_refused():
    with pytest.raises(SimlabError, match="theta2 must rise"):
        Flips({"theta2": [1, -1]})


def test_in_the_window_the_wheel_zooms_and_a_click_starts_a_double_pendulum(launch):
    driver = launch("pendulum")
    driver.key("x")
    driver.click(Flips.title)
    driver.wait(lambda: driver.tab.view.report)
    driver.wheel("chart 1", 3)
    low, high = driver.tab.view.study.theta1
    assert high - low == pytest.approx(0.8**3 * math.tau, rel=1e-3)
    driver.click(driver.region("chart 1").move(100, -50))
    assert driver.tab.view is None
    assert driver.system.order == 2
    assert driver.system.theta0[0] == pytest.approx(2 * driver.system.theta0[1], rel=0.05)
