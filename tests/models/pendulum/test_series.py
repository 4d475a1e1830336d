"""The hand-written recurrences against the rates that sympy derived."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.polynomial.polynomial import polyder, polyval
from scipy.special import ellipj, ellipk

from simlab.core.compiler.taylor import TAYLOR_ORDER
from simlab.core.engine.commands import Act, Command, Experiment
from simlab.core.engine.motion import simulate
from simlab.core.mechanics.dynamics import Dynamics, run_callback
from simlab.core.mechanics.hand import handled_layout
from simlab.core.values.errors import SimlabError
from simlab.models.pendulum import chain, series, short
from simlab.models.pendulum.system import Pendulum


def run(times, commands=(), **values):
    return simulate(Experiment(Pendulum(values), commands), np.asarray(times, float))


@pytest.mark.parametrize("way", [series, short])
@given(
    n=st.sampled_from([1, 2, 3, 4, 5, 7, 8, 9, 16, 17, 40]),  # on each side of a full load of lanes
    damped=st.booleans(),
    driven=st.booleans(),
    seed=st.integers(0, 1000),
)
def test_the_series_solves_the_derived_equations(way, n, damped, driven, seed):
    callback = series.series
    if way is short:
        n, driven = (n - 1) % short.MOST_LINKS + 1, False
        callback = short.series_for(n)
    random = np.random.default_rng(seed)
    lengths, masses, dampings = random.uniform(0.5, 2, (3, n))
    constants = chain.constants(lengths, masses, damped * dampings, 9.81, 3.0 * driven, 1.7)
    dynamics = Dynamics(chain.rates, constants, 2 * n + 2)
    state = np.r_[random.uniform(-4, 4, 2 * n + 2), np.zeros(handled_layout(0).size - 2)]
    terms, table = np.zeros((TAYLOR_ORDER + 1, 2 * n + 2)), way.with_table(constants)
    for t, start in ((9.0, -2 * state), (0.3, state)):  # the first leaves its traces in the table
        run_callback(callback.address, t, start, table, terms.ravel())
    assert (terms[0] == state[: 2 * n + 2]).all()

    # So far out that the last term is 1e-9: a wrong one of any order would show.
    reach = (1e-9 / np.abs(terms[-2:]).max()) ** (1 / TAYLOR_ORDER)
    for s in (0, -reach / 2, reach / 2, reach):
        state[: 2 * n + 2] = polyval(s, terms)
        expected = dynamics.rates_at(0.3 + s, state)
        allowed = 1e-12 * np.abs(expected).max() + 1e-7 / reach * abs(s / reach) ** TAYLOR_ORDER
        assert polyval(s, polyder(terms)) == pytest.approx(expected, abs=allowed, rel=0)


@pytest.mark.parametrize("angle", [0.01, math.pi / 2, 3.0])
def test_one_link_follows_the_elliptic_solution(angle):
    """From exactly level, three orders in every four vanish, and must not lengthen the step."""
    t, k = np.linspace(0, 20, 400), math.sin(angle / 2)
    sn = ellipj(ellipk(k * k) - math.sqrt(9.81) * t, k * k)[0]
    assert run(t, order=1, theta0=angle)["theta1"] == pytest.approx(2 * np.arcsin(k * sn), abs=1e-7)


@pytest.mark.parametrize(
    "values",
    [
        {"order": 3},
        {"order": 3, "theta0": "90deg"},
        {"order": 30, "damping": 0.1, "length": 0.3},
        {"length": [1, 1e-3], "theta0": 0.5},
        {"mass": [1, 1e4], "theta0": 0.5},
        {"order": 2, "damping": 1e3},
        {"order": 2, "g": 0, "omega0": [30, -5], "theta0": 1e4},
    ],
)
def test_taylor_agrees_with_dop853(values):
    ours, theirs = (run([1], method=it, tol=1e-13, **values) for it in ("Taylor", "DOP853"))
    for name in ("theta1", "theta2", "omega1", "heat"):
        assert ours[name] == pytest.approx(theirs[name], abs=1e-6)


def test_the_error_follows_the_tolerance():
    for tol in (1e-4, 1e-7, 1e-10, 1e-13):
        drift = np.abs(run(np.linspace(0, 20, 100), tol=tol)["drift"]).max()
        assert tol / 10 < drift < 3000 * tol


def test_a_pendulum_at_rest_stays_at_rest():
    assert not run([0, 1, 100], theta0=0)["theta3"].any()


def test_a_hand_takes_over_from_the_series_and_gives_back():
    commands = (Command(100, Act("hold", (2, 1.0, 0.5))), Command(300, Act("release")))
    trace = run(np.linspace(0, 4, 81), commands)
    assert abs(trace["work"][-1]) > 1
    assert np.abs(trace["drift"]).max() < 1e-6
    assert Pendulum().dynamics(Pendulum().start()).method == "Taylor"


def test_hopeless_stiffness_is_an_error_and_not_a_hang():
    with pytest.raises(SimlabError, match="too fast"):
        run([1], order=1, length=1e-4, mass=1e-6, damping=1e6)
