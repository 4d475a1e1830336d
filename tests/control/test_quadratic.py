import numpy as np
import pytest
from hypothesis import given

from simlab import control
from simlab.core.values.errors import SimlabError
from tests.control.systems import CART, MOTOR, OSCILLATOR, chain, final, random_system, seeds

CART_GAIN = [-3.162277660168421, -4.30334977500221, -40.496488599476585, -8.389891761688217]


def test_reference_values():
    K, P, poles = control.lqr(*OSCILLATOR, np.eye(2), [[1]])
    assert K[0] == pytest.approx([0.4142135623730931, 1.3521934494539563])
    assert P[0] == pytest.approx([1.912290315169843, 0.4142135623730931])
    assert np.poly(poles) == pytest.approx([1, 1.3521934494539563, 2**0.5])
    cart = control.lqr(*CART, np.diag([1, 0, 10, 0]), [[0.1]])
    assert cart.K[0] == pytest.approx(CART_GAIN)
    diagonal = [1.360838685738003, 0.9896060577206143, 17.134724248187087, 0.7744798468896197]
    assert np.diag(cart.P) == pytest.approx(diagonal)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("system", "Q", "R", "cause"),
    [
        (OSCILLATOR, np.zeros((2, 2)), 1, "Q leaves the mode at ±1i undetectable"),
        (chain(2), np.diag([0, 1]), 1, "Q leaves the mode at 0 undetectable"),
        (OSCILLATOR, 1, -1, "R is not positive"),
        (OSCILLATOR, 1, 0, "R is not positive"),
        ((np.diag([1, -1]), [0, 1]), 1, 1, "the mode at 1 cannot be moved"),
        (OSCILLATOR, [1, -1], 1, "Q is not positive semidefinite"),
        (OSCILLATOR, [[1, 1], [0, 1]], 1, "Q is not symmetric"),
        (chain(60), 1, 1, "too ill-conditioned"),
    ],
)
def test_lqr_names_the_cause(system, Q, R, cause):
    with pytest.raises(SimlabError, match=cause):
        control.lqr(*system, Q, R)


def test_a_semidefinite_weight_with_rounding_noise_is_accepted():
    K = control.lqr(*chain(2), [[1, 1e-17], [0, -1e-15]], 1).K
    assert K[0] == pytest.approx([1, 2**0.5])


@pytest.mark.parametrize("q", [1e-12, 1e12])
def test_extreme_weights(q):
    K = control.lqr(*chain(2), [q, 0], 1).K
    assert K[0] == pytest.approx([q**0.5, 2**0.5 * q**0.25])


@given(seeds)
def test_lqr_costs_what_it_promises(seed):
    A, B, random = random_system(seed, 4)
    x0 = random.normal(size=len(A))
    K, P, poles = control.lqr(A, B, 1, 2)
    assert poles.real.max() < 0

    def rate(t, y):
        x = y[:-1]
        return np.r_[(A - B @ K) @ x, x @ x + 2 * (K @ x) @ (K @ x)]

    end = final(rate, np.r_[x0, 0], 0, 1)
    assert end[-1] + end[:-1] @ P @ end[:-1] == pytest.approx(x0 @ P @ x0)


def test_riccati_in_closed_form():
    times = np.linspace(0, 3, 7)
    assert control.riccati(0, 1, 1, 1, 3).P(times).ravel() == pytest.approx(np.tanh(3 - times))
    heavy = control.riccati(0, 1, 0, 1, 3, terminal=1e9)
    assert heavy.K(times).ravel() == pytest.approx(1 / (3 - times + 1e-9))


def test_a_long_horizon_gives_lqr():
    assert control.riccati(*CART, [1, 0, 10, 0], 0.1, 15).K(0)[0] == pytest.approx(CART_GAIN)


def test_a_stiff_equation():
    assert control.riccati(-1e6, 1, 1e6, 1, 10).P(0).item() == pytest.approx(0.5, rel=1e-6)


def test_the_bellman_value_is_the_cost_and_other_gains_cost_more():
    def A(t):
        return np.array([[0, 1], [np.sin(t), 0]])

    def B(t):
        return np.array([[0.1 * t, 0], [1, -1]])

    best = control.riccati(A, B, lambda t: [1 + t, 0], lambda t: [2, 1 + t], 3, terminal=[5, 1])

    def cost(factor):
        def rate(t, y):
            u = -factor * best.K(t) @ y[:2]
            return np.r_[A(t) @ y[:2] + B(t) @ u, (1 + t) * y[0] ** 2 + u**2 @ [2, 1 + t]]

        return (end := final(rate, [1, -2, 0], 0, 3))[2] + end[:2] ** 2 @ [5, 1]

    assert cost(1) == pytest.approx(best.value([1, -2]), rel=1e-8)
    assert min(cost(0.95), cost(1.05)) > 1.0001 * best.value([1, -2])


def test_a_badly_scaled_oscillator():
    a, r = 1e9, 1e9
    first = 1 / r / (1 + np.sqrt(1 + 1 / r))
    K = control.lqr([[0, a], [-1, 0]], [0, 1], 1, r).K
    assert K[0] == pytest.approx([first, np.sqrt(2 * a * first + 1 / r)], rel=1e-8, abs=0)


@pytest.mark.parametrize(("q", "r"), [(1, 1), (1e-6, 1e6), (1e8, 1e-6)])
def test_a_small_motor(q, r):
    """The gain on an integrator that nothing else depends on is √(q/r)."""
    gain = control.lqr(*MOTOR, [q, 0, 0], r).K[0, 0]
    assert gain == pytest.approx(np.sqrt(q / r), rel=1e-9, abs=0)
