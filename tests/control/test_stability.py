import numpy as np
import pytest
from hypothesis import given
from scipy.linalg import block_diag, companion, expm
from scipy.special import mathieu_a

from simlab import control
from simlab.core.values.errors import SimlabError
from tests.control.systems import CART, MOTOR, OSCILLATOR, STIFF, chain, rotation, seeds

SPIN = OSCILLATOR[0]
VERDICTS = [
    (STIFF[0], "asymptotic"),
    ([[0, 1], [-1, -1e-9]], "asymptotic"),
    (chain(4)[0] - 1e-5 * np.eye(4), "asymptotic"),
    (SPIN, "marginal"),
    (np.zeros((3, 3)), "marginal"),
    (block_diag(SPIN, SPIN, 0), "marginal"),
    (block_diag(SPIN, 2 * SPIN, 3 * SPIN), "marginal"),
    (block_diag(chain(2)[0] - np.eye(2), 0), "marginal"),
    (chain(2)[0], "unstable"),
    (block_diag(chain(4)[0], 0, -1), "unstable"),
    (block_diag(SPIN, SPIN) + np.eye(4, k=2), "unstable"),
    ([[0, 1], [-1, 1e-9]], "unstable"),
    (CART[0], "unstable"),
]


@given(seeds)
def test_verdicts_hold_in_any_axes(seed):
    random = np.random.default_rng(seed)
    for A, verdict in VERDICTS:
        turn = rotation(random, len(A))
        assert control.stability(A).verdict == verdict
        assert control.stability(turn @ A @ turn.T).verdict == verdict


def test_the_reason_is_given():
    assert "Jordan block of the mode at 0" in str(control.stability(chain(2)[0]))
    assert "lasts in the mode at ±1i" in str(control.stability(SPIN))
    assert control.stability(CART[0]).rate == pytest.approx(23.544**0.5)


def markus_yamabe(t):
    """Its frozen eigenvalues are always −¼ ± 0.66i, yet a solution grows like e^{t/2}."""
    c, s = np.cos(t), np.sin(t)
    return np.array([[-1 + 1.5 * c * c, 1 - 1.5 * c * s], [-1 - 1.5 * c * s, -1 + 1.5 * s * s]])


def test_transition_matrix():
    def exact(t):
        return expm(SPIN * t) @ np.diag([np.exp(t / 2), np.exp(-t)])

    for t, start in [(3, 0), (1, 2.5), (2, 2)]:
        expected = exact(t) @ np.linalg.inv(exact(start))
        assert control.transition(markus_yamabe, t, start) == pytest.approx(expected, abs=1e-9)
    assert control.transition(chain(2)[0], 5, 2) == pytest.approx(np.array([[1, 3], [0, 1]]))


def test_frozen_eigenvalues_do_not_decide():
    floquet = control.stability(markus_yamabe, period=np.pi)
    assert floquet.verdict == "unstable"
    assert floquet.multipliers == pytest.approx((-np.exp(np.pi / 2), -np.exp(-np.pi)))
    watched = control.stability(markus_yamabe, T=20)
    assert (watched.verdict, watched.rate) == ("unstable", pytest.approx(0.5, abs=1e-3))
    assert "not proof" in str(watched)


@pytest.mark.parametrize(
    ("a", "damping", "verdict"),
    [(1, 0, "unstable"), (3, 0, "marginal"), (3, 0.1, "asymptotic")],
)
def test_mathieu(a, damping, verdict):
    result = control.stability(lambda t: [[0, 1], [np.cos(2 * t) - a, -damping]], period=np.pi)
    assert result.verdict == verdict


def test_a_double_multiplier_is_judged_by_its_jordan_block():
    edge = mathieu_a(1, 0.5)
    result = control.stability(lambda t: [[0, 1], [np.cos(2 * t) - edge, 0]], period=np.pi)
    assert (result.verdict, "Jordan" in result.reason) == ("unstable", True)
    assert control.stability(lambda t: SPIN, period=2 * np.pi).verdict == "marginal"


@pytest.mark.parametrize(
    ("A", "verdict"),
    [
        (lambda t: -1 / (1 + t), "asymptotic"),
        (lambda t: -5 * np.exp(-t), "marginal"),
        (lambda t: SPIN * (1 + t / 10), "marginal"),
        (lambda t: chain(2)[0], "unstable"),
        (lambda t: -200.0, "asymptotic"),
    ],
)
def test_a_system_without_a_period(A, verdict):
    assert control.stability(A, T=40).verdict == verdict


def test_a_multiplier_too_small_for_the_integrator_still_gives_the_rate():
    result = control.stability(lambda t: -100 + np.sin(t), period=2 * np.pi)
    assert (result.verdict, result.rate) == ("asymptotic", pytest.approx(-100))


@pytest.mark.parametrize("unit", [1e-6, 1e6])
@pytest.mark.parametrize(
    ("A", "verdict"),
    [
        ([[0, 1], [-1, 0]], "marginal"),
        ([[-0.001, 1], [0, -0.002]], "asymptotic"),
        ([[0, 1], [0, 0]], "unstable"),
    ],
)
def test_the_floquet_verdict_does_not_depend_on_units(A, verdict, unit):
    rescaled = np.array(A) * [[1, unit], [1 / unit, 1]]
    assert control.stability(lambda t: rescaled, period=1).verdict == verdict


def test_distinct_eigenvalues_are_not_averaged_into_a_stable_one():
    A = np.diag(np.linspace(-3, 1, 60)) + 5 * np.eye(60, k=1)
    result = control.stability(A)
    assert (result.verdict, result.rate) == ("unstable", 1)
    turn = rotation(np.random.default_rng(0), 60)
    with pytest.raises(SimlabError, match="rounding decides"):
        control.stability(turn @ A @ turn.T)


def test_evenly_spaced_poles_stay_apart():
    poles = -np.arange(101.0)
    assert control.stability(np.diag(poles)).poles == tuple(poles)


@pytest.mark.parametrize(
    ("A", "verdict"),
    [
        (MOTOR[0], "marginal"),
        (companion(np.poly(-np.arange(1.0, 31))), "asymptotic"),
        (companion(np.poly([-1] * 20)), "asymptotic"),
        (1.8 * np.eye(80, k=1) + 0.2 * np.eye(80, k=-1) - 2 * np.eye(80), "asymptotic"),
        (np.kron(np.eye(50), SPIN), "marginal"),
        (np.kron(np.eye(50), SPIN) + np.eye(100, k=98), "unstable"),
        (chain(100)[0], "unstable"),
    ],
)
def test_large_or_badly_scaled_systems(A, verdict):
    assert control.stability(A).verdict == verdict
