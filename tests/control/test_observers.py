"""Observers, sampling and discrete LQR, against python-control and closed forms."""

import control as python_control
import numpy as np
import pytest
from hypothesis import given, settings
from numpy.testing import assert_allclose

from simlab import control
from simlab.core.values.errors import SimlabError
from tests.control.systems import CART, OSCILLATOR, TEXTBOOK, chain, random_system, rotation, seeds

textbook = pytest.mark.parametrize(("A", "B", "C"), TEXTBOOK.values(), ids=TEXTBOOK)


def assert_same(ours, theirs):
    for mine, other in zip(ours[:2], theirs[:2], strict=True):
        assert_allclose(mine, other, rtol=1e-6, atol=1e-12)
    assert_allclose(ours.poles, np.sort(np.array(theirs[2], complex)), rtol=1e-6)


@textbook
def test_continuous_gains_are_python_controls(A, B, C):
    unit, V, poles = np.eye(len(A)), 0.01 * np.eye(len(C)), -3.0 - np.arange(len(A))
    assert_same(control.lqr(A, B, 50 * C.T @ C, 1), python_control.lqr(A, B, 50 * C.T @ C, 1))
    assert_same(control.kalman_gain(A, C, B @ B.T, V), python_control.lqe(A, B, C, 1, V))
    assert_same(control.kalman_gain(A, C, 1, V), python_control.lqe(A, unit, C, unit, V))
    assert_allclose(control.place(A, B, poles), python_control.place(A, B, poles), rtol=1e-6)
    one = C[:1]  # with more sensors, the gain is not unique
    expected = python_control.place(A.T, one.T, poles).T
    assert_allclose(control.observer_gain(A, one, poles), expected, rtol=1e-6)


@textbook
@pytest.mark.parametrize("dt", [0.001, 0.01, 0.2])
def test_discrete_gains_are_python_controls(A, B, C, dt):
    theirs, ours = python_control.ss(A, B, C, 0).sample(dt), control.discretize(A, B, dt)
    assert_allclose(np.hstack([*ours]), np.hstack([theirs.A, theirs.B]), rtol=1e-12, atol=1e-15)
    unit, Q, V = np.eye(len(A)), 50 * C.T @ C, 0.01 * np.eye(len(C))
    assert_same(control.dlqr(ours, Q, 1), python_control.dlqr(theirs, Q, 1))
    expected = python_control.dlqe(theirs.A, unit, C, unit, V)
    assert_same(control.kalman_gain(theirs, 1, V), expected)
    poles = np.exp(-dt * (3 + np.arange(len(A))))
    expected = python_control.place(theirs.A.T, C[:1].T, poles).T
    assert_allclose(control.observer_gain(ours.A, C[0], poles, discrete=True), expected, rtol=1e-6)


def test_a_held_input_moves_a_mass_along_a_parabola():
    A, B = control.discretize(*chain(2), 0.5)
    assert_allclose(np.hstack([A, B]), [[1, 0.5, 0.125], [0, 1, 0.5]], atol=1e-15)


def test_a_sample_that_overflows_is_refused():
    with pytest.raises(SimlabError, match="dt is so long"):
        control.discretize(*CART, 1000)


def test_the_cost_of_a_sum_is_the_golden_ratio():
    K, P, poles = control.dlqr(1, 1, 1, 1)
    golden = (1 + 5**0.5) / 2
    assert_allclose([K.item(), P.item(), poles.item()], [1 / golden, golden, golden**-2])


def test_fast_sampling_gives_the_continuous_gain():
    fast = control.dlqr(control.discretize(*CART, 1e-6), 1, 1)
    assert_allclose(fast.K, control.lqr(*CART, 1, 1).K, rtol=1e-4)


def test_sampling_at_half_a_period_loses_an_oscillator():
    A, B = control.discretize(*OSCILLATOR, np.pi)
    seen = control.observability(A, [1, 0], discrete=True)
    assert (seen.rank, seen.detectable, seen.lost_modes) == (1, False, pytest.approx([-1]))
    with pytest.raises(SimlabError, match="the mode at -1 cannot be moved"):
        control.dlqr(A, B, 1, 1)


def test_a_deadbeat_observer_is_exact_after_a_sample_for_each_state():
    A, C = control.discretize(*CART, 0.1).A, np.eye(4)[:1]
    error = A - control.observer_gain(A, C, [0] * 4, discrete=True) @ C
    assert_allclose(np.linalg.matrix_power(error, 4), 0, atol=1e-6)


def test_the_angle_alone_does_not_tell_where_the_cart_is():
    A, _, C = TEXTBOOK["cart-pole"]
    seen = control.observability(A, C[1])
    assert (seen.rank, seen.lost_modes, seen.detectable) == (3, (0,), False)
    assert control.observability(A, C[0]).observable


def test_an_exact_sensor_is_refused():
    with pytest.raises(SimlabError, match="Give every sensor a noise above 0"):
        control.kalman_gain(CART[0], np.eye(4)[:2], 1, [1, 0])


@settings(max_examples=15)
@given(seeds)
def test_a_hidden_mode_is_found_in_any_coordinates_and_may_be_kept(seed):
    A, B, random = random_system(seed, 4)
    turn = rotation(random, len(A) + 1)
    A = turn @ np.block([[A, np.zeros((len(A), 1))], [random.normal(size=len(A)), -7]]) @ turn.T
    C = np.pad(B.T, [(0, 0), (0, 1)]) @ turn.T
    seen = control.observability(A, C)
    assert seen.detectable
    assert seen.lost_modes == pytest.approx([-7])
    poles = [-7, *range(1 - len(A), 0)]
    closed = A - control.observer_gain(A, C, poles) @ C
    assert_allclose(np.sort(np.linalg.eigvals(closed)), poles, rtol=1e-4)


@settings(max_examples=15)
@given(seeds)
def test_the_steady_filter_is_where_kalmans_recursion_ends(seed):
    A, B, _ = random_system(seed, 4)
    A, C, P = 0.9 * A / np.abs(np.linalg.eigvals(A)).max(), B.T, np.zeros_like(A)
    for _ in range(200):
        L = A @ P @ C.T @ np.linalg.inv(C @ P @ C.T + 2 * np.eye(len(C)))
        P = (A - L @ C) @ P @ (A - L @ C).T + 2 * L @ L.T + np.eye(len(A))
    steady = control.kalman_gain(A, C, 1, 2, discrete=True)
    assert_allclose(np.hstack([steady.L, steady.P]), np.hstack([L, P]), rtol=1e-7, atol=1e-10)
