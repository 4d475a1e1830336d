import numpy as np
import pytest
import sympy
from hypothesis import given
from scipy.integrate import quad

from simlab import control
from simlab.core.values.errors import SimlabError
from tests.control.systems import CART, MOTOR, OSCILLATOR, STIFF, chain, final, random_system, seeds


def test_reference_values():
    expected = [[2.6360052777223633, 0.45976788226913895], [0.45976788226913884, 2.363994722277681]]
    assert control.gramian(*OSCILLATOR, 5) == pytest.approx(np.array(expected), rel=1e-12)
    assert control.hum(*OSCILLATOR, [3, 1], [0, 0], 5).energy == pytest.approx(4.430241013802293)
    assert control.gramian(1, 1, 2).item() == pytest.approx((np.exp(4) - 1) / 2, rel=1e-12)
    assert control.hum([[1]], [[1]], [1], [0], 2).energy == pytest.approx(2.037314720727548)


def test_stiff_gramian():
    sums = np.add.outer(*[np.diag(STIFF[0])] * 2)
    assert control.gramian(*STIFF, 3) == pytest.approx(np.expm1(3 * sums) / sums, rel=1e-8)


def test_double_integrator_in_closed_form():
    steering = control.hum(*chain(2), [0, 0], [1, 0], 2)
    times = np.linspace(0, 2, 5)
    assert steering.u(times)[:, 0] == pytest.approx(1.5 - 1.5 * times)
    assert (steering.energy, steering.peak) == pytest.approx((1.5, 1.5))
    assert not steering.u([-1, 2.1]).any()


@given(seeds)
def test_steering_arrives_and_spends_what_it_says(seed):
    A, B, random = random_system(seed, 4)
    x0, x1 = random.normal(size=(2, len(A)))
    steering = control.hum(A, B, x0, x1, 2)

    def rate(t, y):
        u = steering.u(min(t, 2))
        return np.r_[A @ y[:-1] + B @ u, u @ u]

    *end, energy = final(rate, np.r_[x0, 0], 0, 2)
    assert end == pytest.approx(x1, abs=1e-7 * (1 + steering.peak))
    assert energy == pytest.approx(steering.energy, rel=1e-7)


def test_steering_where_the_gramian_itself_is_useless():
    """Over 20 s it spans 80 orders of magnitude. Catching the fall alone costs 2λ·(θ·λ/2)²."""
    A, B = CART[0][2:, 2:], CART[1][2:]
    assert control.hum(A, B, [0.1, 0], [0, 0], 20).energy == pytest.approx(0.005 * 23.544**1.5)
    # For n integrators, a unit move costs ((2n − 1)!/(n − 1)!)² / ((2n − 1)·T^(2n − 1)).
    energy = control.hum(*chain(8), np.eye(8)[0], np.zeros(8), 0.1).energy
    assert energy == pytest.approx(np.prod(np.arange(8.0, 16)) ** 2 / 15 * 1e15)


def test_steering_with_a_lost_mode():
    A, B = np.diag([0, -1]), [1, 0]
    assert control.hum(A, B, [0, 1], [3, np.exp(-2)], 2).energy == pytest.approx(4.5)
    with pytest.raises(SimlabError, match=r"x1 cannot be reached.*mode at -1"):
        control.hum(A, B, [0, 1], [3, 0], 2)


def test_time_varying_gramian_and_steering():
    expected = quad(lambda t: np.exp(4 - t**2) * np.cos(t) ** 2, 0, 2)[0]
    assert control.gramian(lambda t: t, np.cos, 2).item() == pytest.approx(expected, rel=1e-9)

    def A(t):
        return np.array([[0, 1], [-1 - t, 0.2 * np.sin(t)]])

    steering = control.hum(A, lambda t: [0, 1 + t], [1, 2], [-1, 0], 3)
    end = final(lambda t, x: A(t) @ x + [0, 1 + t] * steering.u(min(t, 3)), [1, 2], 0, 3)
    assert end == pytest.approx([-1, 0], abs=1e-8)
    assert steering.energy == pytest.approx(quad(lambda t: steering.u(t)[0] ** 2, 0, 3)[0])


@pytest.mark.parametrize("A", [OSCILLATOR[0], lambda t: OSCILLATOR[0]])
def test_observability_constant(A):
    result = control.gramian_test(A, [0, 1], 2)
    assert result.controllable
    assert result.observability_constant == pytest.approx((2 - np.sin(2)) / 2)


def test_an_input_that_turns_with_the_system_controls_one_direction():
    """Each frozen pair is controllable. The Gramian and the rank test both see that it is not."""
    A, t = OSCILLATOR[0], sympy.Symbol("t")

    def B(t):
        return [np.cos(t), -np.sin(t)]

    assert control.controllability(A, B(0.3)).controllable
    assert control.gramian_test(A, B, 3).rank == 1
    assert control.rank_test(A, [sympy.cos(t), -sympy.sin(t)], t).rank == 1
    assert control.rank_test(A, [sympy.cos(t), sympy.sin(t)], t).rank == 2
    assert control.hum(A, B, [0, 0], B(3), 3).energy == pytest.approx(1 / 3)
    with pytest.raises(SimlabError, match="rank 1 of 2"):
        control.hum(A, B, [0, 0], [1, 1], 3)


def test_rank_test():
    t, k = sympy.symbols("t k")
    result = control.rank_test(sympy.Matrix([[t, 1, 0], [0, t**3, 0], [0, 0, t**2]]), [0, 1, 1], t)
    assert result.controllable
    assert list(result.matrix[:, 1]) == [1, t**3, t**2]
    hidden_zero = sympy.sin(t) ** 2 + sympy.cos(t) ** 2 - 1
    assert control.rank_test([[0, hidden_zero], [0, k]], [0, 1], t).rank == 1
    assert control.rank_test([[0]], [hidden_zero], t).rank == 0
    assert control.rank_test(*STIFF, t).rank == 4
    assert control.rank_test([[0.1, 0.2], [0.3, 0]], [1, 1], t).rank == 1


@pytest.mark.parametrize("start", [1.234, 5.01, 8.642])
def test_a_pulse_of_a_thousandth_of_the_time_is_not_stepped_over(start):
    def pulse(t):
        return 100.0 * (start < t < start + 0.01)

    assert control.gramian(0, pulse, 10).item() == pytest.approx(100)
    assert control.transition(pulse, 10).item() == pytest.approx(np.e)
    assert control.riccati(0, 0, pulse, 1, 10).P(0).item() == pytest.approx(1)


def test_steering_a_small_motor():
    A, B = MOTOR
    steering = control.hum(A, B, [1, 0, 0], [0, 0, 0], 1)
    end = final(lambda t, x: A @ x + B @ steering.u(min(t, 1)), [1, 0, 0], 0, 1, "LSODA")
    assert end == pytest.approx([0, 0, 0], abs=1e-6)
