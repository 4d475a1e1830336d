import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ellipk

from simlab.core.engine.commands import Experiment
from simlab.core.engine.motion import simulate
from simlab.core.values.errors import SimlabError
from simlab.models.pendulum import DAMPED
from simlab.models.pendulum.periods import PendulumPeriod, exact_period, period, recorded_turns

EXACT = {
    5: 2.007021914469057,
    30: 2.0409898895191305,
    90: 2.3678419475762373,
    170: 4.89352427410549,
    179: 7.825796837537811,
}


def undamped(**parameters):
    return DAMPED.build("undamped").replace(parameters)


@pytest.mark.parametrize("degrees", EXACT)
def test_reference_periods(degrees):
    system = undamped(theta0=f"{degrees}deg")
    assert period(system) == pytest.approx(EXACT[degrees], abs=1e-6)
    assert exact_period(system) == pytest.approx(EXACT[degrees], rel=1e-12)


@given(st.floats(0.01, 2), st.floats(-0.9, 0.9), st.floats(0.01, 100), st.floats(0.5, 100))
def test_any_swing_has_the_elliptic_period(angle, push, length, g):
    system = undamped(theta0=angle, omega0=push * math.sqrt(g / length), length=length, g=g)
    expected = 4 * math.sqrt(length / g) * ellipk(math.sin(angle / 2) ** 2 + push**2 / 4)
    assert period(system) == pytest.approx(expected, rel=1e-7)
    assert exact_period(system) == pytest.approx(expected, rel=1e-12)


def test_damping_lengthens_a_small_swing():
    system = DAMPED.system({"theta0": 1e-3, "damping": 2})
    assert period(system) == pytest.approx(math.tau / math.sqrt(9.81 - 1), rel=1e-6)


@pytest.mark.parametrize(
    "changes",
    [{"g": 0}, {"theta0": 0}, {"omega0": 10}, {"damping": 10}, {"theta0": "pi"}],
)
def test_no_swing_has_no_period(changes):
    assert math.isnan(period(undamped(**changes)))


def test_turning_points_are_found_between_the_samples_of_a_record():
    trace = simulate(Experiment(undamped(theta0="90deg")), np.arange(1000) / 200)
    turns = recorded_turns(trace["t"], trace["theta1"], trace["omega1"], 3)
    assert [it.t for it in turns] == pytest.approx(EXACT[90] * np.array([1, 1.5, 2]), abs=1e-6)
    assert [it.amplitude for it in turns] == pytest.approx([math.pi / 2] * 3, abs=1e-7)


def test_the_study_measures_the_amplitudes_asked_for():
    study = PendulumPeriod({"amplitudes": "[5deg, 90deg, 170deg]"})
    *_, report = study.run(DAMPED.build())
    _, measured, exact, small, damped = np.transpose(report.table.rows)
    assert measured == pytest.approx([EXACT[5], EXACT[90], EXACT[170]], abs=1e-6)
    assert exact == pytest.approx(measured, abs=1e-6)
    assert small == pytest.approx([math.tau / math.sqrt(9.81)] * 3)
    assert damped[2] < measured[2]  # it loses height, and lower swings are quicker


def test_the_study_needs_an_amplitude():
    with pytest.raises(SimlabError, match="amplitudes is empty"):
        PendulumPeriod({"amplitudes": []})
