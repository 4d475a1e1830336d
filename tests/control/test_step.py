"""Step figures, against python-control and closed forms."""

from math import isnan

import control as python_control
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simlab.control.step import step_figures
from tests.control.systems import TEXTBOOK

TICK = 1 / 240
t = np.arange(0, 20, TICK)


@pytest.mark.parametrize(("A", "B", "C"), TEXTBOOK.values(), ids=TEXTBOOK)
def test_the_figures_are_python_controls(A, B, C):
    K = python_control.lqr(A, B, 50 * C.T @ C, 1)[0]
    loop = python_control.ss(A - B @ K, B, C[:1], 0)
    values, theirs = (
        python_control.step_response(loop, t).outputs,
        python_control.step_info(loop, t),
    )
    ours = step_figures(t, values, 1.0, final=loop.dcgain())
    assert ours.rise_time == pytest.approx(theirs["RiseTime"], abs=TICK)
    assert ours.settling_time == pytest.approx(theirs["SettlingTime"], abs=TICK)
    assert ours.overshoot == pytest.approx(theirs["Overshoot"], abs=1e-9)
    assert ours.steady_error == pytest.approx(abs(1 - theirs["SteadyStateValue"]))
    assert not ours.reason


@settings(max_examples=20)
@given(st.floats(-9, 9), st.floats(0.1, 9), st.sampled_from([-1, 1]), st.floats(0, 99))
def test_a_lag_has_the_same_figures_from_any_start_at_any_time(start, size, sign, began):
    values = start + sign * size * (1 - np.exp(-t))
    found = step_figures(began + t, values, start + sign * (size + 1), start=start)
    figures = found.rise_time, found.settling_time, found.overshoot, found.steady_error
    assert figures == pytest.approx((np.log(9), np.log(50), 0, 1), abs=1e-5)


def test_the_overshoot_of_a_damped_spring():
    values = 1 - np.exp(-t) * (np.cos(2 * t) + np.sin(2 * t) / 2)
    assert step_figures(t, values, 1).overshoot == pytest.approx(100 * np.exp(-np.pi / 2), abs=1e-3)


def test_an_output_that_follows_at_once_takes_no_time():
    found = step_figures(t, np.ones_like(t), 1)
    assert (found.rise_time, found.settling_time, found.overshoot, found.reason) == (0, 0, 0, "")


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        (t, "not settled"),
        (1 - np.cos(t), "not settled"),
        (np.sin(np.pi * t / t[-1]), "not settled"),
        (np.where(t > 5, np.nan, t), "without bound"),
        (t[:1], "too short"),
    ],
)
def test_a_response_without_a_final_value_has_no_figures(values, reason):
    found = step_figures(t[: len(values)], values, 1)
    assert np.isnan(
        [found.rise_time, found.overshoot, found.settling_time, found.steady_error]
    ).all()
    assert reason in found.reason


@pytest.mark.parametrize("values", [0 * t, t * np.exp(-t)])
def test_an_output_that_returns_has_only_an_error(values):
    found = step_figures(t, values, 2)
    assert isnan(found.overshoot)
    assert "where it began" in found.reason
    assert found.steady_error == pytest.approx(2)


def test_a_known_final_value_gives_what_a_short_run_shows():
    found = step_figures(t, 1 - np.exp(-t / 7), 1, final=1)
    assert (found.rise_time, found.steady_error) == pytest.approx((7 * np.log(9), 0))
    assert np.isnan([found.overshoot, found.settling_time]).all()
    assert "not settled" in found.reason
