"""States of the first order, alone and beside a mechanism, in each tool."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy.integrate import simpson
from scipy.linalg import expm, solve_continuous_are
from scipy.optimize import fsolve

import simlab
from simlab.core.values.errors import SimlabError
from simlab.files.models import read_model
from tests.models.custom.first_order import LOUDSPEAKER, MOTOR, RC_CIRCUIT, VAN_DER_POL, written

MOTOR_A, MOTOR_B = np.array([[-10, 1], [-0.02, -2]]), np.array([[0], [2]])
PERIOD, AMPLITUDE = 6.6632868593, 2.0086198609  # of van der Pol's cycle at mu = 1


def motor_step(t):
    return np.linalg.solve(MOTOR_A, (expm(MOTOR_A * t) - np.eye(2)) @ MOTOR_B)[:, 0]


def series(report, label, chart=0):
    return next(it for it in report.charts[chart].series if it.label == label)


@pytest.mark.parametrize("method", ["Taylor", "DOP853"])
def test_a_motor_runs_up_as_the_matrix_exponential_says(tmp_path, method):
    trace = simlab.run(written(tmp_path, MOTOR), until=1.5, method=method)
    assert [trace["w"][-1], trace["i"][-1]] == approx(motor_step(1.5), abs=1e-9)


def test_a_stiff_motor_follows_its_slow_pole(tmp_path):
    trace = simlab.run(written(tmp_path, MOTOR), until=0.2, L=1e-8)
    assert trace["w"][-1] == approx((1 - math.exp(-10.01 * 0.2)) / 10.01, rel=1e-6)


def test_a_motor_is_linearised_and_regulated(tmp_path):
    motor = simlab.load_model(written(tmp_path, MOTOR), w=0.1)
    A, B = motor.linearize()
    assert (approx(MOTOR_A), approx(MOTOR_B)) == (A, B)
    gain = MOTOR_B.T @ solve_continuous_are(MOTOR_A, MOTOR_B, 100 * np.eye(2), 1)
    trace = motor.run(until=0.3, gain=gain)
    expected = expm((MOTOR_A - MOTOR_B @ gain) * 0.3) @ [0.1, 0]
    assert [trace["w"][-1], trace["i"][-1]] == approx(expected, abs=1e-8)


def test_a_fit_finds_a_motors_inductance(tmp_path):
    t = np.linspace(0, 2, 60)
    data = {"t": t, "i": [motor_step(it)[1] for it in t]}
    found = simlab.fit(written(tmp_path, MOTOR), data, free=["L"], L=0.8)
    assert found.values["L"] == approx(0.5, rel=1e-5)


def test_a_driven_circuit_follows_its_closed_form(tmp_path):
    trace = simlab.run(written(tmp_path, RC_CIRCUIT), until=5)
    t = trace["t"]
    assert trace["v"] == approx((np.cos(2 * t) + np.sin(2 * t) - np.exp(-2 * t)) / 2, abs=1e-9)


def test_a_circuit_lags_by_45_degrees_at_its_corner(tmp_path):
    report = simlab.study(written(tmp_path, RC_CIRCUIT), "resonance", {"points": 3})
    for label in ("Swept up", "Linear theory"):
        swing, lag = series(report, label), series(report, label, 1)
        assert swing.y == approx(1 / np.hypot(1, swing.x), rel=1e-3)
        assert lag.y == approx(np.arctan(lag.x), abs=1e-3)


@pytest.mark.parametrize("shown", ["x", "i"])
def test_a_loudspeaker_resonates_as_its_impedances_say(tmp_path, shown):
    options = {"points": 3, "coordinate": shown}
    report = simlab.study(written(tmp_path, LOUDSPEAKER), "resonance", options)
    poles = np.roots(np.polyadd(np.polymul([0.5, 0, 8], [0.4, 2]), [1.5**2, 0]))
    for label in ("Swept up", "Linear theory"):
        swing = series(report, label)
        s = 1j * swing.x * abs(poles[poles.imag.argmax()])
        cone = 1.5 / (0.5 * s**2 + 8)  # for each ampere
        current = 1 / (0.4 * s + 2 + 1.5 * s * cone)
        assert swing.y == approx(abs(current * (cone if shown == "x" else 1)), abs=1e-4)


def test_resonance_needs_a_stable_rest(tmp_path):
    with pytest.raises(SimlabError, match="no stable rest"):
        simlab.study(written(tmp_path, RC_CIRCUIT), "resonance", tau=-1)


def test_what_a_state_does_to_a_mechanism_is_work(tmp_path):
    trace = simlab.run(written(tmp_path, LOUDSPEAKER), until=4, E=0)
    current = trace["i"]
    spent = simpson(2 * current**2, x=trace["t"]) + 0.4 * current[-1] ** 2 / 2
    assert trace["work"][-1] == approx(-spent, rel=1e-6)
    assert np.abs(trace["drift"]).max() < 1e-9


def test_van_der_pol_finds_its_limit_cycle(tmp_path):
    path = written(tmp_path, VAN_DER_POL)
    trace = simlab.run(path, until=PERIOD, x=AMPLITUDE)
    assert trace["x"].min() == approx(-AMPLITUDE, abs=1e-5)
    table = simlab.sweep(path, {"mu": [1]}, ["period"], x=AMPLITUDE)
    assert table["period"][0] == approx(PERIOD, rel=1e-7)


def test_the_cycle_is_born_where_the_rest_turns_unstable(tmp_path):
    options = {"vary": "mu", "between": (-1, 1), "points": 2}
    (dots,) = simlab.study(written(tmp_path, VAN_DER_POL), "bifurcation", options).charts[0].series
    assert set(dots.y[dots.x == -1]) == {0}
    assert dots.y[dots.x == 1] == approx([AMPLITUDE], abs=1e-6)


def test_the_portrait_has_the_rest_and_the_nullclines(tmp_path):
    report = simlab.study(written(tmp_path, VAN_DER_POL), "portrait")
    rest, steady = series(report, "Unstable rest"), series(report, "y is steady")
    assert [*rest.x, *rest.y] == approx([0, 0], abs=1e-9)
    assert np.nanmax(abs((1 - steady.x**2) * steady.y - steady.x)) < 0.01


@pytest.mark.parametrize(
    ("good", "bad", "cause"),
    [
        (', rate = "(E*cos(w*t) - R*i - K*x_dot)/L"', "", "i has no rate"),
        ('"k*x^2/2"', '"k*x^2/2 + L*i^2/2"', "the state i cannot be in an energy"),
        ('x = "K*i"', 'x = "needle_x_dot"', "needle_x_dot is not known"),
        ("R*i - K", "R*j - K", "j"),
        ("R*i - K", "R*i_dot - K", "i_dot"),
    ],
)
def test_a_mistake_gets_its_line_and_cause(good, bad, cause):
    line = LOUDSPEAKER[: LOUDSPEAKER.index(good)].count("\n") + 1
    with pytest.raises(SimlabError, match=f"line {line}\\b.*{cause}"):
        read_model(LOUDSPEAKER.replace(good, bad), "m.toml")


def test_a_rate_that_is_undefined_names_its_line(tmp_path):
    with pytest.raises(SimlabError, match="line 7"):
        simlab.run(written(tmp_path, RC_CIRCUIT), until=1, tau=0)


def test_a_plan_brings_a_motor_to_speed_in_the_least_time(tmp_path):
    """With real poles, the optimum of two states is full ahead and then full back."""
    plan = simlab.plan(written(tmp_path, MOTOR), goal={"w": 0.5, "i": 5}, reserve=0)

    def miss(times):
        return 24 * (motor_step(times[1]) - 2 * motor_step(times[1] - times[0])) - [0.5, 5]

    assert plan.time == approx(fsolve(miss, [0.25, 0.3])[1], rel=5e-3)
