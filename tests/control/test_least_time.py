import numpy as np
import pytest
from hypothesis import given, settings
from scipy.linalg import block_diag, expm

from simlab import control
from simlab.control import direct, shooting
from simlab.core.values.errors import SimlabError
from tests.control.systems import (
    CART,
    OSCILLATOR,
    STIFF,
    TWIN_PENDULUMS,
    apply_plan,
    chain,
    oscillator_time,
    random_system,
    seeds,
)

both_methods = pytest.mark.parametrize("method", ["shooting", "direct"])


@both_methods
@pytest.mark.parametrize(
    ("x0", "time", "first_switch", "switches", "first_sign"),
    [
        ([1, 0], 1.8234765819369754, 0.5053605102841574, 1, -1),
        ([0, 1], 1.9948273662856377, 1.2720931184722217, 1, -1),
        ([3, 1], 5.202346306638418, 0.48995732625372834, 2, -1),
        ([-5, 2], 7.983533801123306, 2.8867480462429773, 2, -1),
        ([0.01, 0], 0.19958715048854986, 0.09929543511852564, 1, -1),
        ([12.5, -7], 22.47920127430238, 2.656255442614074, 7, 1),
    ],
)
def test_reference_oscillator(method, x0, time, first_switch, switches, first_sign):
    assert oscillator_time(*x0) == pytest.approx(time, abs=1e-12)
    plan = control.min_time(*OSCILLATOR, x0, method=method)
    assert plan.time == pytest.approx(time, abs=1e-6)
    expected = first_switch + np.pi * np.arange(switches)
    assert plan.switches == pytest.approx(expected, abs=1e-6 if method == "shooting" else 1e-3)
    assert plan.first_sign == first_sign
    assert apply_plan(*OSCILLATOR, x0, plan) == pytest.approx([0, 0], abs=1e-8)


@both_methods
@pytest.mark.parametrize(
    ("system", "x0", "u_max", "time"),
    [
        (chain(2), [1, 0], 1, 2),
        (chain(3), [1, 0, 0], 1, 3.1748021039363987),
        (([[0, 1], [-1, -0.3]], [[0], [1]]), [3, 1], 1, 4.3442267),
        (([[0, 1], [-2.5, 0]], [[0], [0.5]]), [1.5, -1], 1.5, 5.069133464070206),
        (chain(8), np.eye(8)[0], 1, (4**7 * 5040) ** (1 / 8)),  # Chebyshev's switches
        (([[1]], [[1]]), [0.999], 1, np.log(1000)),
        (([[-1]], [[1]]), [1e6], 1, np.log(1e6 + 1)),
        ((OSCILLATOR[0], [[0, 0, 0], [1, 1, 0]]), [3, 1], [0.2, 0.8, 5], 5.202346306638418),
        ((np.zeros((2, 2)), np.eye(2)), [1, 1], [1, 0.5], 2),
        ((np.kron(np.eye(2), chain(2)[0]), np.eye(4)[:, 1::2]), [1, 0, 0.3, 0.1], 1, 2),
        ((np.diag([0, 1]), [[1], [0]]), [3, 0], 1, 3),  # in the controllable subspace
    ],
)
def test_known_times(method, system, x0, u_max, time):
    plan = control.min_time(*system, x0, u_max, method)
    assert plan.time == pytest.approx(time, abs=1e-6)
    assert (np.abs(plan.levels) <= u_max).all()
    assert np.linalg.norm(apply_plan(*system, x0, plan)) < 1e-7


@given(seeds)
def test_shooting_matches_the_oscillator_without_a_guess(seed):
    random = np.random.default_rng(seed)
    x0 = random.normal(size=2) * 10 ** random.uniform(-3, 2)
    assert control.min_time(*OSCILLATOR, x0).time == pytest.approx(oscillator_time(*x0), abs=1e-8)


@settings(max_examples=15)
@given(seeds)
def test_the_methods_agree_and_arrive(seed):
    A, B, random = random_system(seed)
    x0 = random.normal(size=len(A))
    while not control.null_controllability(A, B, 2 * x0).from_x0:
        x0 /= 4
    shot, meshed = (control.min_time(A, B, x0, method=name) for name in ("shooting", "direct"))
    assert shot.time == pytest.approx(meshed.time, rel=1e-6)
    for plan in (shot, meshed):
        assert plan.peak <= 1
        assert np.linalg.norm(apply_plan(A, B, x0, plan)) < 1e-9 * np.linalg.norm(
            expm(A * plan.time)
        )


@both_methods
@pytest.mark.parametrize(
    ("system", "x0", "time", "switches"),
    [
        (OSCILLATOR, [0, 0], 0, 0),
        (OSCILLATOR, [1, -1], np.pi / 2, 0),
        (OSCILLATOR, [2, 0], np.pi, 0),
        (OSCILLATOR, [4, 0], 2 * np.pi, 1),
        (OSCILLATOR, [8, 0], 4 * np.pi, 3),
        (OSCILLATOR, [20, 0], 10 * np.pi, 9),
        (chain(3), [-4.5, 4.5, -3], 3, 0),
    ],
)
def test_no_chatter_on_a_switching_curve(method, system, x0, time, switches):
    plan = control.min_time(*system, x0, method=method)
    assert plan.time == pytest.approx(time, abs=1e-6 if method == "shooting" else 1e-3)
    assert len(plan.switches) == switches
    assert not plan.u([plan.time, plan.time + 1]).any()


@pytest.mark.parametrize("distance", [1e-12, 1e12])
def test_any_scale(distance):
    assert control.min_time(*chain(2), [distance, 0]).time == pytest.approx(2 * distance**0.5, 1e-9)


def test_a_stiff_system():
    plan = control.min_time(*STIFF, np.ones(4))
    assert len(plan.switches) == 3
    assert plan.time == pytest.approx(control.min_time(*STIFF, np.ones(4), method="direct").time)
    assert np.abs(apply_plan(*STIFF, np.ones(4), plan, "LSODA")).max() < 1e-9


@both_methods
def test_the_adjoint_and_the_state(method):
    A, B = np.array([[0, 1], [-1, -0.3]]), OSCILLATOR[1]
    plan = control.min_time(A, B, [9, 1], method=method)
    times = np.linspace(0, plan.time, 50, endpoint=False)
    assert (np.sign(plan.p(times) @ B) == plan.u(times)).all()
    assert np.abs(plan.p(plan.switches) @ B).max() < (1e-9 if method == "shooting" else 1e-3)
    assert plan.p(2) == pytest.approx(expm(-2 * A.T) @ plan.p(0))
    step = 1e-6
    rates = (plan.x(times + step) - plan.x(times)) / step
    assert rates == pytest.approx(plan.x(times) @ A.T + plan.u(times) @ B.T, abs=1e-4)
    assert plan.x(0) == pytest.approx([9, 1])
    assert plan.miss < 1e-9
    assert plan.energy == pytest.approx(plan.time)


def test_an_input_with_time_to_spare_uses_only_what_it_needs():
    plan = control.min_time(np.zeros((3, 3)), np.eye(3), [2, -1, 0])
    assert plan.levels == pytest.approx(np.array([[-1, 0.5, 0]]))


def test_a_plan_that_rounding_would_spoil_says_so():
    assert "only feedback" in str(control.min_time(*CART, [30, 0, 0, 0]))
    assert "only feedback" not in str(control.min_time(*CART, [1, 0, 0, 0]))


@both_methods
@pytest.mark.parametrize(
    ("system", "x0", "cause"),
    [
        ((1, 1), 1, "hold back the mode at 1"),
        (CART, [0, 0, 0.1, 0], "hold back the mode at 4.852"),
        (TWIN_PENDULUMS, [0.01, 0, 0, 0], "cannot move the modes at 3 and -3"),
        ((np.diag([0, -1]), [1, 0]), [1, 1], "cannot move the mode at -1"),
    ],
)
def test_a_hopeless_start_is_reported(method, system, x0, cause):
    with pytest.raises(SimlabError, match=f"x0 cannot be brought to rest.*{cause}"):
        control.min_time(*system, x0, method=method)


@both_methods
def test_a_solve_that_is_cut_short_says_so(method, monkeypatch):
    monkeypatch.setattr(shooting, "_MOST_STEPS", 0)
    monkeypatch.setattr(direct, "_MOST_ROUNDS", 1)
    with pytest.raises(SimlabError, match="did not converge"):
        control.min_time(*OSCILLATOR, [3, 1], method=method)


def test_null_controllability():
    assert control.null_controllability(*chain(3)).globally
    assert not control.null_controllability(*TWIN_PENDULUMS).locally
    cart = control.null_controllability(*CART)
    assert (cart.locally, cart.globally) == (True, False)
    assert "only nearby" in str(cart)


@pytest.mark.parametrize(("factor", "rescued"), [(0.9999, True), (1.0001, False)])
def test_the_edge_of_rescue_for_a_growing_spiral(factor, rescued):
    """The edge is the cycle that swings between ±coth(απ/2ω) on the axis."""
    A = block_diag([[0, 1], [-1, 0.2]], -1)
    edge = 1 / np.tanh(0.1 * np.pi / 2 / np.sqrt(0.99))
    assert control.null_controllability(A, [0, 1, 1], [factor * edge, 0, 50]).from_x0 is rescued


def test_a_start_very_near_rest_is_not_called_unstable():
    plan = control.min_time(*OSCILLATOR, [1e-30, 0])
    assert plan.time == pytest.approx(2e-15, rel=1e-6, abs=0)
    assert "feedback" not in str(plan)
