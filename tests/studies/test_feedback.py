"""The studies and measures of a loop, against python-control, scipy and closed forms."""

import math

import control as ct
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.integrate import solve_ivp

import simlab
from simlab import SimlabError

TICK = 0.005
FIGURES = ["rise_time", "overshoot", "settling_time", "steady_error"]
INTEGRATOR = {"A": [[0]], "B": [1], "x0": [1]}
MOTOR = ct.tf([0.01], np.polyadd(np.polymul([0.01, 0.1], [0.5, 1]), [1e-4]))
PITCH = ct.ss(
    [[-0.313, 56.7, 0], [-0.0139, -0.426, 0], [0, 56.7, 0]], [0.232, 0.0203, 0], [0, 0, 1], 0
)


def cart_pole(M=0.5, m=0.2, b=0.1, inertia=0.006, arm=0.3, g=9.8):
    mass = np.array([[M + m, m * arm], [m * arm, inertia + m * arm**2]])
    rows = np.eye(4, 5, 1)
    rows[1::2] = np.linalg.solve(mass, [[0, -b, 0, 0, 1], [0, 0, m * g * arm, 0, 0]])
    return ct.ss(rows[:, :4], rows[:, 4], [1, 0, 0, 0], 0)


def under_lqr(plant, weights):
    K, _, _ = ct.lqr(plant, np.diag(weights), 1)
    closed = ct.ss(plant.A - plant.B @ K, plant.B, plant.C, 0)
    return closed / ct.dcgain(closed)


def pid(kp, ki, kd):
    s = ct.tf("s")
    return kp + ki / s + kd * s / (0.01 * s + 1)


def values_of(report):
    return [row[1] for row in report.table.rows]


def step(options=None, **values):
    return simlab.study("balance", "step", options, **values)


def said(report):
    return " ".join(report.notes)


def gains(kp, ki=0, kd=0):
    return {"controller": "pid", "kp": kp, "ki": ki, "kd": kd}


@pytest.mark.parametrize(
    ("preset", "values", "size", "closed"),
    [
        ("textbook", {}, 0.01, under_lqr(cart_pole(), [10, 1, 100, 1])),
        ("dc-motor", gains(100), 1, ct.feedback(100 * MOTOR)),
        ("dc-motor", gains(100, 200, 10), 0.1, ct.feedback(pid(100, 200, 10) * MOTOR)),
        ("aircraft-pitch", {}, 0.2, under_lqr(PITCH, [0, 0, 50])),
        ("aircraft-pitch", gains(2), -0.2, ct.feedback(2 * PITCH)),
    ],
)
def test_the_step_figures_are_python_controls(preset, values, size, closed):
    rise, overshoot, settling, error = values_of(step({"size": size}, preset=preset, **values))
    info = ct.step_info(closed, np.arange(0, 1.5 * settling + 3, 0.001))
    assert [rise, settling] == approx([info["RiseTime"], info["SettlingTime"]], abs=TICK)
    assert overshoot == approx(info["Overshoot"], abs=0.01)
    assert error == approx(100 * abs(1 - info["SteadyStateValue"]), abs=0.001)


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.floats(-2, 3), st.floats(0.05, 0.9))
def test_the_duration_finds_itself_at_any_speed(decades, damping):
    speed = 10**decades
    poles = f"{-damping * speed}±{speed * math.sqrt(1 - damping**2)}i"
    report = step({"size": 0.1}, plant="linear", controller="poles", poles=poles, u_max=1e6)
    _, overshoot, settling, error = values_of(report)
    assert overshoot == approx(100 * math.exp(-math.pi * damping / (1 - damping**2) ** 0.5), 1e-3)
    assert 2 < settling * damping * speed < 5 and error == approx(0, abs=1e-3)


def test_a_saturated_step_is_a_ramp_and_says_so():
    report = step({"size": 10}, **INTEGRATOR, **gains(50), u_max=2)
    assert values_of(report) == approx([4, 0, 4.9, 0], abs=1e-4)
    assert "at its limit for 4.98 s" in said(report)


def test_a_sampled_step_runs_between_its_samples():
    report = step(**INTEGRATOR, **gains(3), u_max=9, sample_time=0.5)  # x: 0, 1.5, 0.75, …
    assert values_of(report)[:2] == approx([0.8 / 3, 50], abs=0.05)


def test_each_specification_is_judged():
    loop = INTEGRATOR | gains(1)  # it rises in ln 9 s, and settles in ln 50 s
    report = step(**loop, max_rise_time=2.2, max_settling_time=3.9, max_overshoot=1)
    assert [row[3] for row in report.table.rows] == ["met", "met", "not met", ""]
    assert report.passed is False and report.notes[0] == "Not met: settling time."
    assert step(**loop, max_settling_time=3.92).passed and step(**loop).passed is None


def test_a_late_disturbance_is_waited_for():
    report = step(**INTEGRATOR, **gains(2), u_max=9, disturbance=0.5, disturbance_time=100)
    assert values_of(report)[3] == approx(25)


@pytest.mark.parametrize(
    ("options", "values", "words"),
    [
        ({}, {"controller": "pid"}, "No steady input holds θ₁"),
        ({}, {"controller": "pid"}, "free to drift"),
        ({"size": 3}, {}, "Hit the end of the track"),
        ({}, {"delay": 0.2}, "not stable"),
        ({"duration": 1}, {}, "has not settled after 1 s"),
        ({}, {"preset": "unstable", "u_max": 0.2}, "loses control"),
        ({}, {"preset": "dc-motor", **gains(100, 0.001)}, "very slow pole"),
    ],
)
def test_a_step_without_figures_says_why_and_meets_nothing(options, values, words):
    report = step(options, **values, max_overshoot=1000)
    assert words in said(report)
    assert np.isnan(values_of(report)).all() and report.passed is False


def test_an_open_loop_is_refused_with_the_remedy():
    for name in ("step", "bode"):
        with pytest.raises(SimlabError, match="Set controller to lqr"):
            simlab.study("gantry-crane", name)


def test_a_function_is_judged_like_the_same_built_in_gain():
    loop = INTEGRATOR | {"sample_time": 0.05, "u_max": 9}
    own = step(**loop, controller=lambda t, y: 3 * (y["reference"] - y["x1"]))
    assert values_of(own) == approx(values_of(step(**loop, **gains(3))), abs=1e-4)


def test_the_measures_of_a_sweep_have_the_closed_forms():
    names = [*FIGURES, "gain_margin", "phase_margin", "delay_margin", "decay", "rank"]
    found = simlab.sweep("balance", {"kp": [4, -1]}, names, **INTEGRATOR, **gains(1), u_max=9)
    stable, unstable = np.array([found[it] for it in names]).T
    wanted = [math.log(9) / 4, 0, math.log(50) / 4, 0, math.inf, math.pi / 2, math.pi / 8, 4, 1]
    assert stable == approx(wanted, abs=1e-5)
    assert np.isnan(unstable[:-2]).all() and unstable[-2] == approx(-1)


def test_a_model_file_has_the_measures_too():
    found = simlab.sweep("gantry-crane", {"m": [2]}, [*FIGURES, "decay", "rank"], preset="steadied")
    report = simlab.study("gantry-crane", "step", preset="steadied")
    assert [found[it][0] for it in FIGURES] == values_of(report)
    assert found["rank"] == 4 and found["decay"] > 0


def test_the_bode_plot_is_python_controls():
    report = simlab.study("balance", "bode", preset="aircraft-pitch", **gains(1, 1, 0.1))
    loop = pid(1, 1, 0.1) * PITCH
    gain, phase = (chart.series[1] for chart in report.charts)
    assert 10 ** (gain.y / 20) * np.exp(1j * phase.y) == approx(loop(1j * gain.x), 1e-6)
    _, margin, _, crossover = ct.margin(loop)
    assert report.table.rows[2][1:] == approx((margin, crossover), 1e-6)
    bar = report.charts[1].series[2]
    assert np.degrees(bar.y) == approx([-180, margin - 180]) and bar.x == approx(crossover)


def test_the_riccati_plots_solve_the_equation():
    report = simlab.study("balance", "riccati", {"whole": True}, preset="textbook")
    plant, Q = cart_pole(), np.diag([10.0, 1, 100, 1])
    A, B = plant.A, plant.B

    def rates(_, entries):
        P = entries.reshape(4, 4)
        return -(A.T @ P + P @ A - P @ B @ B.T @ P + Q).ravel()

    costs, gain = ([it for it in chart.series if it.label] for chart in report.charts)
    solved = solve_ivp(rates, (5, 0), 10 * Q.ravel(), "DOP853", dense_output=True, rtol=1e-10)
    P = solved.sol(costs[0].x).reshape(4, 4, -1)
    assert np.array([it.y for it in costs]) == approx(P[np.triu_indices(4)], abs=1e-2)
    assert np.array([it.y for it in gain]) == approx(np.tensordot(B[:, 0], P, 1), abs=1e-2)


@pytest.mark.parametrize("sample_time", [0, 0.1])
def test_a_long_horizon_begins_at_the_lqr(sample_time):
    values = {"controller": "riccati", "horizon": 50, "sample_time": sample_time}
    for _, first, _, endless in simlab.study("balance", "riccati", **values).table.rows:
        assert first == approx(endless, 1e-6)


def test_compare_takes_a_model_file_and_the_controllers_that_are_set_up():
    report = simlab.study("gantry-crane", "compare", preset="steadied")
    rows = {name: cells for name, *cells in report.table.rows}
    assert list(rows) == ["Least time", "Least energy", "LQR", "Placed poles", "Typed gain"]
    A = np.array([[0, 1, 0, 0], [0, -0.125, 4.905, 0], [0, 0, 0, 1], [0, 0.125 / 1.5, -9.81, 0]])
    B, K = np.array([[0, 0.25, 0, -0.25 / 1.5]]).T, np.array([[10, 14, -25, 2]])
    start = np.array([-1, 0, math.radians(30), 0])
    assert rows["Typed gain"][1] == approx(start @ ct.lyap((A - B @ K).T, K.T @ K) @ start, 1e-6)

    report = simlab.study("balance", "compare", **INTEGRATOR, **gains(0.5))
    assert report.table.rows[-1][0] == "PID"
    assert report.table.rows[-1][1:4] == approx((2 * math.log(50), 0.25, 0.5), 1e-5)


def test_compare_takes_a_function():
    report = simlab.study(
        "balance", "compare", **INTEGRATOR, sample_time=1, controller=lambda t, y: -y["x1"]
    )
    assert report.table.rows[-1][1:4] == approx((0.98, 1, 1), 1e-6)
