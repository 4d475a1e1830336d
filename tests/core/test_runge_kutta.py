"""The Runge-Kutta methods and the events, on x = cos t."""

import math

import numpy as np
import pytest

from simlab.core.compiler.kernels import callback
from simlab.core.engine.integrator import Integrator, Stop
from simlab.core.mechanics.dynamics import Dynamics


@callback
def harmonic(t, state, p, out):
    out[0], out[1] = state[1], -state[0]


@callback
def above_level(t, state, p, out):
    out[0] = state[0] - p[0]


@callback
def explosive(t, state, p, out):
    out[0] = state[0] ** 2


def solve(method, tolerance, times):
    integrator = Integrator(Dynamics(harmonic, np.zeros(1), 2, method, tolerance), 0, [1, 0])
    out = np.empty((len(times), 2))
    assert integrator.advance(times, out, 10**6) == (len(times), Stop.DONE)
    return out[:, 0], integrator.steps


@pytest.mark.parametrize(("method", "order"), [("RK45", 5), ("DOP853", 8)])
def test_the_order_of_convergence_between_the_steps_too(method, order):
    times = np.linspace(0, 200, 4001)
    (coarse, few), (fine, many) = (solve(method, it, times) for it in (1e-7, 1e-11))
    errors = [np.abs(it - np.cos(times)).max() for it in (coarse, fine)]
    assert math.log(errors[0] / errors[1]) / math.log(many / few) == pytest.approx(order, abs=0.6)


@pytest.mark.parametrize("method", ["RK45", "DOP853"])
def test_the_output_grid_changes_nothing(method):
    dense, _ = solve(method, 1e-9, np.arange(1001) / 50)
    sparse, _ = solve(method, 1e-9, np.arange(3) * 10.0)
    assert dense[::500].tolist() == sparse.tolist()


def test_each_crossing_is_found_once():
    dynamics = Dynamics(harmonic, np.array([0.5]), 2, "DOP853", 1e-12, above_level, 1)
    integrator, found = Integrator(dynamics, 0, [1, 0]), []
    while integrator.advance(np.array([9.0]), np.empty((1, 2)), 10**6)[1] == Stop.CROSSING:
        found.append((integrator.t, integrator.crossed[1]))
        integrator.restart(integrator.t, integrator.state)
    assert [t for t, _ in found] == pytest.approx(np.array([1, 5, 7]) * math.pi / 3, abs=1e-10)
    assert [rising for _, rising in found] == [False, True, False]


def test_a_solution_that_ends_is_a_failure_at_its_end():
    integrator = Integrator(Dynamics(explosive, np.zeros(1), 1), 0, [1.0])  # 1/(1 − t)
    assert integrator.advance(np.array([2.0]), np.empty((1, 1)), 10**6) == (0, Stop.FAILED)
    assert integrator.t == pytest.approx(1, abs=1e-8)
