import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp, trapezoid
from scipy.linalg import expm, solve_continuous_are

import simlab
from simlab.core.engine.commands import Act, Command, Experiment, Set
from simlab.core.engine.motion import sample_times, simulate
from simlab.models.balance import BALANCE
from simlab.models.balance.system import Balance

sizes = st.floats(0.1, 10)


def play(changes=(), until=10, **parameters):
    commands = tuple(Command(round(200 * t), it) for t, it in changes)
    return simulate(Experiment(Balance(parameters), commands), sample_times(0, until, 0.005))


def labels(trace):
    return [it.label for it in trace.marks]


@given(sizes, sizes, sizes, sizes, sizes)
def test_one_link_has_the_textbooks_matrices(M, m, length, g, b):
    plant = Balance({"cart_mass": M, "mass": m, "length": length, "g": g, "friction": b}).linear
    A = [
        [0, 1, 0, 0],
        [0, -b / M, -m * g / M, 0],
        [0, 0, 0, 1],
        [0, b / (M * length), (M + m) * g / (M * length), 0],
    ]
    np.testing.assert_allclose(plant.A, A, rtol=1e-10)
    np.testing.assert_allclose(plant.B.ravel(), [0, 1 / M, 0, -1 / (M * length)], rtol=1e-10)


@pytest.mark.parametrize("order", [1, 2, 3])
def test_the_matrices_are_the_slopes_of_what_runs(order):
    links = {"mass": [0.3, 0.1, 0.5][:order], "length": [0.5, 1.1, 0.7][:order], "damping": 0.02}
    system = Balance({"order": order, "friction": 0.4, "controller": "none", **links})
    n, rates = system.size, system.dynamics(system.start()).rates_at
    slopes = [rates(0, 1e-7 * it)[:n] / 1e-7 for it in np.eye(system.layout.size)[:n]]
    np.testing.assert_allclose(np.transpose(slopes), system.linear.A, atol=1e-8)
    pushed = np.zeros(system.layout.size)
    system.push(0, pushed, 0, 1)
    np.testing.assert_allclose(rates(0, pushed)[:n], system.linear.B.ravel(), atol=1e-12)


def test_a_saturated_run_matches_the_textbook_equations():
    M, m, length, g, limit = 1, 0.2, 0.8, 9.81, 7
    plant = Balance().linear
    K = plant.B.T @ solve_continuous_are(plant.A, plant.B, np.diag([10, 1, 100, 1]), 1)

    def rates(t, y):
        u, sin, cos = np.clip(-K[0] @ y, -limit, limit), math.sin(y[2]), math.cos(y[2])
        a = (u + m * sin * (length * y[3] ** 2 - g * cos)) / (M + m * sin**2)
        return y[1], a, y[3], (g * sin - a * cos) / length

    trace = play(until=3, theta0=0.3, max_force=limit)
    expected = solve_ivp(rates, (0, 3), [0, 0, 0.3, 0], t_eval=trace["t"], rtol=1e-11, atol=1e-12)
    assert trace["u"].max() == limit
    np.testing.assert_allclose([trace["x"], trace["theta1"]], expected.y[::2], atol=1e-7)
    assert trace["effort"][-1] == pytest.approx(trapezoid(trace["u"] ** 2, dx=0.005), 1e-3)


def test_three_free_links_keep_their_energy_and_momentum():
    mass, length = np.array([0.3, 0.1, 0.5]), np.array([0.5, 1.1, 0.7])
    trace = play(until=4, mass=mass, length=length, controller="none", theta0=0.4, track=100)
    theta, omega = (np.array([trace[f"{it}{i}"] for i in "123"]).T for it in ("theta", "omega"))
    vx = trace["v"][:, None] + (length * omega * np.cos(theta)).cumsum(1)
    vy, y = (length * omega * np.sin(theta)).cumsum(1), (length * np.cos(theta)).cumsum(1)
    energy = trace["v"] ** 2 / 2 + ((vx**2 + vy**2) / 2 + 9.81 * y) @ mass
    assert np.ptp(y[:, -1]) > 3 and np.ptp(energy) < 1e-6
    assert np.abs(trace["v"] + vx @ mass).max() < 1e-7


@pytest.mark.parametrize("controller", ["lqr", "poles", "gramian", "riccati"])
@pytest.mark.parametrize(
    "degrees", [[10], [-10], [3, 3], [3, -3], [3, 0], [1, 1, 1], [1, 0, 0], [0, 0, 1]], ids=str
)
def test_it_comes_back(degrees, controller):
    trace = play(until=20, order=len(degrees), theta0=np.radians(degrees), controller=controller)
    assert not trace.marks
    assert max(abs(trace[it][-1]) for it in trace if it.startswith(("theta", "x"))) < 1e-4


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        *(({"controller": "none", "order": it}, "there was no controller") for it in (1, 2, 3)),
        ({"max_force": 2, "theta0": "10deg"}, "the force was at its limit"),
        ({"track": 0.3, "theta0": "15deg"}, "the cart ran out of track"),
        ({"position_weight": 0}, "no gain could be designed"),
        ({"controller": "poles", "poles": "3, -2, -3, -4", "track": 100}, "closed loop is not"),
        ({"controller": "riccati", "horizon": 0.1, "final_weight": 0}, "this horizon"),
        ({"theta0": "80deg", "track": 100}, "leaned too far"),
    ],
)
def test_a_fall_names_its_cause_and_cuts_the_motor(parameters, cause):
    trace = play(**parameters)
    (fall,) = (it for it in trace.marks if it.label.startswith("Fell"))
    assert cause in fall.label
    assert not trace["u"][trace["t"] > fall.t].any()


def test_the_fall_time_is_that_of_a_pendulum_on_a_heavy_cart():
    from scipy.integrate import quad

    system = Balance({"controller": "none", "cart_mass": 1e3, "mass": 1e-3, "theta0": 0.1})
    slowness = lambda it: (2 * 9.81 / 0.8 * (math.cos(0.1) - math.cos(it))) ** -0.5  # noqa: E731
    expected = quad(slowness, 0.1, math.pi / 2)[0]
    assert BALANCE.measures["fall_time"].compute(system) == pytest.approx(expected, 1e-5)
    assert math.isnan(BALANCE.measures["fall_time"].compute(Balance()))


def test_the_buffer_stops_the_cart():
    trace = play([(0, Act("push", (0, 5)))], controller="none")
    assert "Hit the end of the track" in labels(trace)
    assert 1.5 < trace["x"].max() < 1.6


def test_a_whole_turn_makes_no_difference_to_the_controller():
    plain, turned = play(until=3, theta0=0.1), play(until=3, theta0=math.tau + 0.1)
    for name in ("u", "x", "theta1_linear"):
        np.testing.assert_allclose(turned[name], plain[name], atol=1e-6)
    np.testing.assert_allclose(turned["theta1"] - math.tau, plain["theta1"], atol=1e-7)


def test_the_ghost_is_the_linear_loop_and_knows_no_limit():
    system, trace = Balance(), play(until=2, theta0=0.4, max_force=3)
    closed = system.linear.A - system.linear.B @ system.design.gains[0]
    expected = expm(2 * closed) @ [0, 0, 0.4, 0]
    assert [trace["x_linear"][-1], trace["theta1_linear"][-1]] == pytest.approx(expected[::2])
    assert labels(trace)[-1].startswith(("Fell", "Hit"))


def test_a_steady_push_on_the_bob_is_leaned_against():
    trace = play([(0, Act("push", (1, 0.1)))], until=25, track=10)
    assert trace["theta1"][-1] == pytest.approx(-math.atan(0.1 / (0.2 * 9.81)), 1e-6)
    assert trace["u"][-1] == pytest.approx(-0.1, 1e-6)


def test_links_the_set_point_and_the_plant_change_on_the_way():
    changes = [(8, Set({"order": 3})), (9, Set({"set_point": 0.5})), (25, Set({"A": [[-1]]}))]
    trace = play(changes, until=26)
    assert trace["x"][4999] == pytest.approx(0.5, abs=1e-4)
    assert abs(trace["theta3"][4999]) < 1e-4
    assert trace["x1"][-1] == pytest.approx(2 / math.e)


def test_standing_up_clears_the_fall():
    changes = [(0, Act("push", (1, 9))), (2, Act("stand"))]
    trace = play(changes, until=15, set_point=0.4)
    assert labels(trace)[-1] == "Stood up" and any(it.startswith("Fell") for it in labels(trace))
    assert trace["x"][-1] == pytest.approx(0.4, abs=1e-4)


def test_it_is_the_fifth_scene_of_simlab_run():
    trace = simlab.run("balance", until=1, order=2, theta0="3deg")
    assert {"x", "theta1", "theta2", "u"} <= set(trace)
    assert trace["theta2"][0] == math.radians(3)
