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
    final,
    random_system,
    seeds,
)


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
