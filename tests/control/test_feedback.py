import numpy as np
import pytest
from hypothesis import given
from scipy.integrate import quad_vec
from scipy.linalg import expm, solve_continuous_lyapunov

from simlab import control
from simlab.core.values.errors import SimlabError
from tests.control.systems import (
    CART,
    OSCILLATOR,
    TWIN_PENDULUMS,
    chain,
    final,
    random_system,
    seeds,
)


def test_known_gains():
    assert control.place(*chain(5), [-1] * 5)[0] == pytest.approx([1, 5, 10, 10, 5])
    K = control.place([[0, 1], [100, 0]], [0, 1], [-20 + 10j, -20 - 10j])
    assert K[0] == pytest.approx([600, 40])
    assert control.place(*chain(8), [-50] * 8)[0] == pytest.approx(np.poly([-50] * 8)[:0:-1])


@given(seeds)
def test_any_poles_are_placed_even_repeated_and_with_several_inputs(seed):
    A, B, random = random_system(seed, 8)
    pairs = random.integers(0, len(A) // 2 + 1)
    upper = -random.integers(1, 3, pairs) + 1j
    poles = np.r_[upper, upper.conj(), -random.integers(0, 3, len(A) - 2 * pairs)]
    K = control.place(A, B, random.permutation(poles))
    assert np.poly(A - B @ K) == pytest.approx(np.poly(poles), rel=1e-5, abs=1e-5)


@pytest.mark.parametrize("B", [np.eye(4), np.eye(4)[:, [0, 1, 1, 2, 3]]])
def test_a_pair_is_placed_where_every_vector_could_be_an_eigenvector(B):
    poles = [-1 + 2j, -1 - 2j] * 2
    assert np.poly(-B @ control.place(np.zeros((4, 4)), B, poles)) == pytest.approx(np.poly(poles))


def test_a_lost_mode_must_be_among_the_poles():
    assert control.place(np.diag([1, -1]), [1, 0], [-1, -5])[0] == pytest.approx([6, 0])
    with pytest.raises(SimlabError, match="cannot move the mode at 3"):
        control.place(*TWIN_PENDULUMS, [-1, -2, -3, -4])


def test_gramian_feedback_is_the_textbook_formula():
    A, B = CART
    shifted = A + 6 * np.eye(4)
    forever = solve_continuous_lyapunov(shifted, B @ B.T)
    assert control.gramian_feedback(A, B, 6) == pytest.approx(B.T @ np.linalg.inv(forever))
    W = quad_vec(lambda t: expm(-shifted * t) @ B @ B.T @ expm(-shifted.T * t), 0, 1)[0]
    assert control.gramian_feedback(A, B, 6, T=1) == pytest.approx(B.T @ np.linalg.inv(W))


@given(seeds)
def test_gramian_feedback_gives_the_rate(seed):
    A, B, random = random_system(seed)
    rate = random.uniform(0.1, 2)
    for T in (None, 2):
        closed = A - B @ control.gramian_feedback(A, B, rate, T)
        assert np.linalg.eigvals(closed).real.max() < -rate * (1 - 1e-6)


def test_the_motion_decays_at_the_rate():
    A, B = OSCILLATOR
    for K in (control.gramian_feedback(A, B, 1), control.place(A, B, [-2, -2])):
        end = final(lambda t, x, K=K: (A - B @ K) @ x, [1, 0], 0, 10)
        assert np.linalg.norm(end) < np.exp(-10)


def test_a_lost_mode_limits_the_rate():
    A, B = np.diag([1, -2]), [1, 0]
    assert control.gramian_feedback(A, B, 1)[0] == pytest.approx([4, 0])
    with pytest.raises(SimlabError, match=r"rate 3 is out of reach.*mode at -2"):
        control.gramian_feedback(A, B, 3)
