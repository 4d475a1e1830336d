import numpy as np
import pytest
import sympy
from hypothesis import given

from simlab import control
from tests.control.systems import (
    CART,
    MOTOR,
    OSCILLATOR,
    STIFF,
    TWIN_PENDULUMS,
    chain,
    rotation,
    seeds,
)


@pytest.mark.parametrize(
    ("A", "B", "rank"),
    [
        (*OSCILLATOR, 2),
        ([[1, 0], [0, -1]], [[0], [1]], 1),
        (-np.eye(2), [[1], [1]], 1),
        (*STIFF, 4),
        (*CART, 4),
        (*MOTOR, 3),
        (np.eye(40, k=-1) - np.diag(np.arange(40.0)), np.eye(40)[0], 40),
        ([[1, 1], [0, 1]], [1, 1], 2),
        (*chain(12), 12),
        (np.diag(np.arange(1.0, 21)), np.ones(20), 20),
        (np.zeros((2, 2)), np.diag([1e-30, 1e30]), 2),
        (OSCILLATOR[0], [0, 0], 0),
        (0, 1, 1),
    ],
)
def test_rank(A, B, rank):
    assert control.controllability(A, B).rank == rank


def test_lost_modes_are_named():
    twins = control.controllability(*TWIN_PENDULUMS)
    assert twins.lost_modes == pytest.approx((3, -3))
    assert not twins.controllable
    assert not twins.stabilizable
    assert str(twins) == (
        "Neither controllable nor stabilisable (rank 2 of 4): "
        "the input cannot move the modes at 3 and -3."
    )
    assert "but stabilisable" in str(control.controllability(np.diag([1, -1]), [1, 0]))
    assert "the mode at ±1i" in str(control.controllability(OSCILLATOR[0], [0, 0]))


@given(seeds)
def test_rank_agrees_with_exact_arithmetic_in_any_axes_and_units(seed):
    random = np.random.default_rng(seed)
    n, m = random.integers(1, 8), random.integers(1, 4)
    A = random.integers(-2, 3, (n, n)) * (random.random((n, n)) < 0.3)
    B = random.integers(-1, 2, (n, m)) * (random.random((n, m)) < 0.5)
    rank = sympy.Matrix(np.hstack([np.linalg.matrix_power(A, k) @ B for k in range(n)])).rank()
    turn, units = rotation(random, n), 10.0 ** random.integers(-2, 3, n)
    for to in (np.eye(n), turn, np.diag(units), np.diag(units) @ turn):
        result = control.controllability(1e-4 * to @ A @ np.linalg.inv(to), 1e5 * to @ B)
        assert (result.rank, len(result.lost_modes)) == (rank, n - rank)


@given(seeds)
def test_a_lost_mode_on_the_axis_is_never_stabilisable(seed):
    turn = rotation(np.random.default_rng(seed), 3)
    A = turn @ [[-1, 1, 1], [0, 0, 1], [0, 0, 0]] @ turn.T
    result = control.controllability(A, turn[:, 0])
    assert result.lost_modes == (0, 0)
    assert not result.stabilizable


@pytest.mark.parametrize(("copies", "inputs"), [(2, 1), (2, 6), (5, 2)])
def test_copies_of_a_large_system_under_the_same_input(copies, inputs):
    random, size = np.random.default_rng(0), 100 // copies
    one, turn = random.normal(size=(size, size)), rotation(random, 100)
    B = np.tile(random.normal(size=(size, inputs)), (copies, 1))
    result = control.controllability(turn @ np.kron(np.eye(copies), one) @ turn.T, turn @ B)
    assert result.rank == size
    expected = np.repeat(np.sort(np.abs(np.linalg.eigvals(one))), copies - 1)
    assert np.sort(np.abs(result.lost_modes)) == pytest.approx(expected)
