"""The built-in controllers against python-control, on three textbook plants."""

import control as ct
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from simlab.controllers.design import designed
from simlab.controllers.pid import starting_gains
from simlab.controllers.plant import Plant
from simlab.controllers.request import Request
from simlab.core.mechanics.linear import Linear


def cart_pole(M=0.5, m=0.2, b=0.1, inertia=0.006, arm=0.3, g=9.8):
    J = inertia + m * arm**2
    rows = np.linalg.solve(
        [[M + m, m * arm], [m * arm, J]], [[0, -b, 0, 0, 1], [0, 0, m * g * arm, 0, 0]]
    )
    whole = np.array([[0, 1, 0, 0, 0], rows[0], [0, 0, 0, 1, 0], rows[1]])
    return whole[:, :4], whole[:, 4:]


# A and B, the states, the sensors that leave some out, and the output.
BOOK = {
    "cart": (*cart_pole(), ("x", "v", "theta", "omega"), ("x", "theta"), "x"),
    "motor": ([[-10, 1], [-0.02, -2]], [[0], [2]], ("speed", "current"), ("speed",), "speed"),
    "pitch": (
        [[-0.313, 56.7, 0], [-0.0139, -0.426, 0], [0, 56.7, 0]],
        [[0.232], [0.0203], [0]],
        ("alpha", "q", "theta"),
        ("theta",),
        "theta",
    ),
}
books = pytest.mark.parametrize("name", BOOK)
periods = pytest.mark.parametrize("period", [0, 0.02])


def plant_of(A, B, states, sensors=(), output="", measurable=None):
    linear = Linear(np.array(A, float), np.array(B, float), states, ())
    return Plant.of(linear, measurable, sensors, output)


def book(name, partial=False):
    A, B, states, sensors, output = BOOK[name]
    return plant_of(A, B, states, sensors if partial else (), output)


def design(plant, controller="lqr", **chosen):
    made = designed(plant, Request(controller, (1.0,) * len(plant.A), **chosen))
    assert not made.refusal
    return made


def model(plant, period=0, names=None):
    system = ct.ss(plant.A, plant.B, *plant.rows(names or plant.sensors))
    return system.sample(period) if period else system


def law(made):
    """From (y, r) to u."""
    return ct.ss(*made.compensator.unsaturated(), made.request.sample_time)


def tracking(made):
    """From the reference to the output."""
    plant = made.plant
    count = len(plant.sensors)
    opened = model(plant, made.request.sample_time, [*plant.sensors, plant.output]) * law(made)
    return opened.feedback(np.diag([1.0] * count + [0]), sign=1)[count, count]


def assert_same_poles(poles, expected, period=0, tolerance=1e-6):
    found = list(np.exp(np.array(poles) * period) if period else poles)
    expected = [it for it in expected if not period or abs(it) > 1e-9]
    assert len(found) == len(expected)
    for pole in expected:
        nearest = min(found, key=lambda it: abs(it - pole))
        assert nearest == pytest.approx(pole, rel=tolerance, abs=tolerance)
        found.remove(nearest)


@books
@periods
def test_lqr_takes_a_full_cost(name, period):
    plant = book(name)
    Q = np.eye(len(plant.A)) + 0.5
    made = design(plant, Q=tuple(map(tuple, Q)), R=((0.3,),), sample_time=period)
    K, _, poles = ct.lqr(model(plant, period), Q, 0.3)
    assert_allclose(made.gains[0], K, rtol=1e-7)
    assert_same_poles(made.poles, poles, period)


@books
@periods
def test_integral_action_is_lqr_with_one_more_state(name, period):
    plant = book(name)
    made = design(plant, integral=True, integral_weight=7, sample_time=period)
    Q, summed = np.diag([1] * len(plant.A) + [7]), plant.rows([plant.output])[0] * (period or 1)
    K, _, poles = ct.lqr(model(plant, period), Q, 1, integral_action=summed)
    assert_allclose([*made.gains[0, 0], *made.integral_gain], K[0], rtol=1e-6)
    assert_same_poles(made.poles, poles, period)


@books
@periods
def test_placed_poles_of_the_feedback_and_the_observer_are_those_of_the_loop(name, period):
    plant = book(name, partial=True)
    size = len(plant.A)
    own, faster = -np.arange(1.0, size + 1), -np.arange(10.0, 10 + 2 * size, 2)
    texts = (", ".join(map(str, it)) for it in (own, faster))
    chosen = dict(zip(("poles", "observer_poles"), texts, strict=True))
    made = design(plant, "poles", observer="poles", sample_time=period, **chosen)
    system = model(plant, period)
    K = ct.place(system.A, system.B, np.exp(own * period) if period else own)
    assert_allclose(made.gains[0], K, rtol=1e-6)
    assert_same_poles([*own, *faster], tracking(made).poles(), period)
    assert_same_poles(made.poles, [*own, *faster])


@books
@periods
def test_the_kalman_filter(name, period):
    plant = book(name, partial=True)
    noise = (0.002, 0.01)[: len(plant.C)]
    made = design(plant, process_noise=0.3, noise=noise, sample_time=period)
    L, _, poles = ct.lqe(model(plant, period), 0.09, np.diag(noise) ** 2)
    assert_allclose(made.observer_gain, L, rtol=1e-6)
    assert_same_poles(made.observer_poles, poles, period)
    assert_same_poles(made.poles, tracking(made).poles(), period)


@books
@periods
@pytest.mark.parametrize("partial", [False, True])
def test_every_state_feedback_follows_a_reference(name, period, partial):
    plant = book(name, partial)
    typed = tuple(map(tuple, 1.1 * design(plant).gains[0]))
    for controller in ("lqr", "poles", "gramian", "riccati", "gain"):
        for integral in (False, True):
            made = design(plant, controller, gain=typed, integral=integral, sample_time=period)
            assert made.stabilises
            assert tracking(made).dcgain() == pytest.approx(1, abs=1e-6)


@periods
@pytest.mark.parametrize("integral", [False, True])
def test_a_sensor_that_reads_the_input(period, integral):
    A, B, states, *_ = BOOK["motor"]
    plant = plant_of(A, B, states, ("y",), "y", {"y": ([1, 0], [0.05])})
    made = design(plant, integral=integral, sample_time=period)
    system = model(plant, period)
    if period:  # a sample sees the input before it
        system = ct.ss(system.A, system.B, system.C, 0, period) + ct.tf(0.05, [1, 0], period)
    closed = (system * law(made)).feedback([[1], [0]], sign=1)[0, 1]
    assert closed.dcgain() == pytest.approx(1)
    lasting = [it for it in made.poles if it.real > -500]
    assert_same_poles(lasting, [it for it in closed.poles() if abs(it) > 1e-4], period)


@periods
@pytest.mark.parametrize("gains", [(100, 200, 10), (100, 0, 0), (0, 20, 0), (5, 0, 1)])
def test_pid_is_the_transfer_function_of_the_books(period, gains):
    (kp, ki, kd), lag = gains, 0.01
    made = design(book("motor"), "pid", kp=kp, ki=ki, kd=kd, sample_time=period)
    if period:
        terms = ct.tf(period, [1, -1], period), ct.tf([1, -1], [lag + period, -lag], period)
    else:
        terms = ct.tf(1, [1, 0]), ct.tf([1, 0], [lag, 1])
    controller = sum((k * it for k, it in zip((ki, kd), terms, strict=True) if k), kp)
    closed = ct.feedback(controller * ct.tf(model(book("motor"), period, ["speed"])))
    assert_same_poles(made.poles, closed.poles(), period)
    assert tracking(made)(0.3 + 2j) == pytest.approx(closed(0.3 + 2j))


@pytest.mark.parametrize(
    ("name", "output", "sign"),
    [("cart", "theta", -1), ("motor", "speed", 1), ("pitch", "theta", 1)],
)
def test_starting_gains_steady_the_output(name, output, sign):
    plant = plant_of(*BOOK[name][:3], output=output)
    gains = starting_gains(plant, Request("pid", ()))
    assert np.sign(gains["kp"]) == sign
    loop = ct.tf(tracking(design(plant, "pid", **gains))).minreal(1e-4)
    assert loop.poles().real.max() < -0.1


def test_no_pid_on_the_cart_alone_holds_the_pole_up():
    assert starting_gains(book("cart"), Request("pid", ())) == {}


@books
def test_a_delay_of_whole_samples(name):
    plant, period = book(name, partial=True), 0.02
    made = design(plant, sample_time=period, delay=3 * period)
    late = model(plant, period) * ct.ss(ct.tf(1, [1, 0, 0, 0], period))
    closed = ct.feedback(late, law(made)[:, : len(plant.C)], sign=1)
    assert_same_poles(made.poles, closed.poles(), period)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 3), st.floats(0.05, 0.95))
def test_a_delay_that_ends_between_samples(whole, part):
    """For ẋ = u:  x[k+1] = x[k] + T·((1 − part)·u[k − whole] + part·u[k − whole − 1])."""
    period, gain = 0.1, 3.0
    plant = plant_of([[0]], [[1]], ("x",))
    made = design(plant, "gain", gain=((gain,),), sample_time=period, delay=(whole + part) * period)
    polynomial = np.polyadd([1, -1, *[0] * (whole + 1)], period * gain * np.array([1 - part, part]))
    assert_same_poles(made.poles, np.roots(polynomial), period)


@pytest.mark.parametrize("steps", [1, 2, 3, 64, 65, 301])
def test_the_sampled_riccati_gain_is_that_of_the_recursion(steps):
    plant, period = book("cart"), 0.01
    made = design(plant, "riccati", horizon=steps * period, sample_time=period)
    system, Q, R = model(plant, period), period * np.eye(4), period
    A, B, costs, gains = system.A, system.B, [10 * np.eye(4)], [None]
    for _ in range(steps):
        P = costs[-1]
        gains.append(np.linalg.solve(R + B.T @ P @ B, B.T @ P @ A))
        costs.append(Q + A.T @ P @ (A - B @ gains[-1]))
    knots = np.rint(made.times_to_go / period).astype(int)
    assert knots[-1] == steps and (np.diff(knots) > 0).all()
    assert_allclose(made.gains[1:], [gains[it] for it in knots[1:]], rtol=1e-7, atol=1e-9)
    assert_allclose(made.costs, [costs[it] for it in knots], rtol=1e-7, atol=1e-9)


def test_an_unseen_mode_is_explained():
    plant = plant_of(*BOOK["cart"][:3], sensors=("theta",))
    refusal = designed(plant, Request("lqr", (1.0,) * 4)).refusal
    assert refusal == "theta cannot show the mode at 0, which moves x. Add x to the sensors."


def test_an_unseen_mode_that_decays_is_only_noted():
    made = design(plant_of([[1, 0], [0, -2]], [[1], [1]], ("a", "b"), ("a",)))
    assert made.stabilises and "-2" in made.note.replace("−", "-") and "Add b" in made.note


@pytest.mark.parametrize(
    ("sensors", "output", "chosen", "remedy"),
    [
        ((), "theta", {"controller": "lqr", "integral": True}, "Choose another output"),
        (("x",), "theta", {"controller": "pid", "kp": 1}, "Add it to them"),
        ((), "x", {"controller": "lqr", "sample_time": 50}, "Sample faster"),
        ((), "x", {"controller": "poles", "poles": "-1±40i, -1, -2", "sample_time": 0.1}, "31.4i"),
    ],
)
def test_what_cannot_be_designed_says_why_and_does_nothing(sensors, output, chosen, remedy):
    plant = plant_of(*BOOK["cart"][:3], sensors, output)
    made = designed(plant, Request(weights=(1.0,) * 4, **chosen))
    assert remedy in made.refusal and not made.compensator.gains.any()
