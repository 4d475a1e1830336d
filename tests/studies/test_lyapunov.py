import math

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from simlab.models.pendulum import DAMPED, PENDULUM
from simlab.studies.lyapunov import LYAPUNOV, Lyapunov


def report(system, **options):
    return list(Lyapunov(options).run(system))[-1]


def exponent(system, **options):
    return report(system, **options).table.rows[0][0]


def test_the_growth_is_that_of_the_variational_equation():
    system = DAMPED.build("chaotic")
    friction, rate = system.damping[0], math.tau * system.drive_frequency

    def rates(t, y):
        torque = system.drive * math.sin(rate * t) - friction * y[1] - 9.81 * math.sin(y[0])
        return y[1], torque, y[3], -friction * y[3] - 9.81 * math.cos(y[0]) * y[2]

    start = system.theta0[0], 0, 0.5**0.5, 0.5**0.5
    end = solve_ivp(rates, (0, 20), start, "DOP853", rtol=1e-12, atol=1e-12).y[:, -1]
    assert exponent(system, duration=20) == pytest.approx(math.log(math.hypot(*end[2:])) / 20, 1e-4)


@pytest.mark.parametrize(("damping", "rate"), [(0.25, 0.125), (10, 5 - math.sqrt(25 - 9.81))])
def test_coming_to_rest_has_the_slowest_eigenvalue(damping, rate):
    assert LYAPUNOV.compute(DAMPED.system({"damping": damping})) == pytest.approx(-rate, abs=0.005)


def test_small_swings_tend_to_zero():
    system = PENDULUM.system({"order": 2, "theta0": "5deg"})
    for duration in (50, 500, 5000):  # in regular motion a gap grows linearly at most
        assert abs(exponent(system, duration=duration)) < math.log(duration) / duration
    assert "regular" in report(system).notes[0]


def test_the_measure_is_the_studys_result_with_or_without_a_twin():
    found = report(PENDULUM.build("double"))
    assert "chaotic" in found.notes[0]
    assert LYAPUNOV.compute(PENDULUM.build("butterfly")) == found.table.rows[0][0] > 0.5


def test_a_pendulum_ten_times_faster_has_ten_times_the_exponent():
    slow = exponent(PENDULUM.build("double"), duration=2000)
    fast = exponent(PENDULUM.build("double").replace({"g": 981}), duration=200)
    assert fast == pytest.approx(10 * slow, rel=0.15)


def test_the_convergence_ends_at_the_result():
    found = report(PENDULUM.build("double"), duration=30)
    estimate = next(it for it in found.charts[0].series if it.label == "Estimate so far")
    assert np.array([estimate.x[-1], estimate.y[-1]]) == pytest.approx([30, found.table.rows[0][0]])
