import numpy as np
import pytest
import sympy
from hypothesis import given
from scipy.signal import place_poles

from simlab import control
from simlab.core.values.errors import SimlabError
from tests.control.systems import (
    MOTOR,
    TWIN_PENDULUMS,
    chain,
    random_system,
    rotation,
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


def condition(closed):
    return np.linalg.cond(np.linalg.eig(closed)[1])


def poles_of(closed):
    return np.sort(np.linalg.eigvals(closed).round(9))


@pytest.mark.filterwarnings("ignore:Convergence was not reached")
@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(("states", "inputs", "scale"), [(6, 4, 1000), (9, 5, 1000), (7, 3, 1)])
def test_the_eigenvectors_are_about_as_well_conditioned_as_scipys(seed, states, inputs, scale):
    random = np.random.default_rng(seed)
    A, B = scale * random.normal(size=(states, states)), random.normal(size=(states, inputs))
    poles = -10.0 * np.arange(states, 0, -1)
    if seed % 2:
        poles = np.r_[-95 - 20j, -95 + 20j, poles[2:]]
    K = control.place(A, B, poles)
    assert poles_of(A - B @ K) == pytest.approx(poles)
    assert condition(A - B @ K) < 10 * condition(A - B @ place_poles(A, B, poles).gain_matrix)
    six_digits = np.vectorize(lambda it: float(f"{it:.6g}"))(K)
    assert poles_of(A - B @ six_digits).real.max() < 0


def test_an_input_for_each_state_gives_orthogonal_eigenvectors():
    A = np.random.default_rng(0).normal(size=(5, 5))
    K = control.place(A, np.eye(5), [-1, -2, -2, -3 + 1j, -3 - 1j])
    closed = A - K
    assert closed @ closed.T == pytest.approx(closed.T @ closed, abs=1e-9)


@pytest.mark.parametrize("seed", range(8))
def test_a_pole_repeats_more_often_than_there_are_inputs_on_a_fast_plant(seed):
    random = np.random.default_rng(seed)
    A, B = 1000 * random.normal(size=(6, 6)), random.normal(size=(6, 4))
    closed = A - B @ control.place(A, B, [-10] * 6)
    assert np.poly(closed) == pytest.approx(np.poly([-10] * 6), rel=1e-5)


@given(seeds)
def test_several_inputs_with_a_lost_mode_and_a_spare_input(seed):
    random = np.random.default_rng(seed)
    A, B, turn = random.normal(size=(5, 5)), random.normal(size=(5, 2)), rotation(random, 5)
    A[4], B[4] = [0, 0, 0, 0, -7], 0
    A, B = turn @ A @ turn.T, turn @ np.column_stack([B, B.sum(axis=1)])
    poles = [-7, -4, -3, -2, -1]
    assert poles_of(A - B @ control.place(A, B, poles)) == pytest.approx(poles)


def test_the_gain_of_a_small_motor_is_ackermanns():
    A, B, poles = *MOTOR, [-100, -200, -300]
    a, b = sympy.Matrix(A).applyfunc(sympy.Rational), sympy.Matrix(B).applyfunc(sympy.Rational)
    last_row = sympy.Matrix.hstack(b, a * b, a * a * b).inv()[2, :]
    exact = last_row * sympy.prod([a - pole * sympy.eye(3) for pole in poles])
    assert control.place(A, B, poles) == pytest.approx(np.array(exact, float), rel=1e-8)


def test_a_slow_pole_is_checked_beside_fast_ones():
    with pytest.raises(SimlabError, match="poles"):  # the lost mode is not the −0.1 asked for
        control.place(np.diag([0.1, -1e6]), [0, 1], [-0.1, -2e6])


@pytest.mark.parametrize("seed", range(8))
def test_poles_that_repeat_no_more_than_the_inputs_need_no_jordan_block(seed):
    random = np.random.default_rng(seed)
    A, B = random.normal(size=(6, 6)), random.normal(size=(6, 2))
    closed = A - B @ control.place(A, B, [-1, -1, -2, -2, -3, -3])
    for pole in (-1, -2, -3):
        assert np.linalg.matrix_rank(closed - pole * np.eye(6), tol=1e-8) == 4
