"""Plans that are known in closed form, followed by the loop. No solver is needed."""

import math
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.integrate import solve_ivp
from scipy.linalg import solve_continuous_are

import simlab
from simlab.controllers.planning.following import following
from simlab.controllers.planning.plan import Plan
from simlab.core.engine.commands import Act, Command, Experiment, Set
from simlab.core.engine.motion import simulate
from simlab.core.engine.simulation import Simulation
from simlab.core.values.errors import SimlabError
from simlab.core.values.notices import SimlabWarning
from simlab.files.setup_reading import open_setup, read_setup
from simlab.files.setup_writing import setup_text
from simlab.files.setups import Setup
from simlab.models.balance import BALANCE
from simlab.models.balance.system import Balance

G = 9.81
MASS = {"plant": "linear", "x0": [1, 0], "u_max": 1.25}


def plan_of(times, phases, inputs):
    inputs = np.reshape(inputs, (-1, 1)).astype(float)
    return Plan(np.array(times, float), np.array(phases, float), inputs, {}, "time", 0, [[-9, 9]])


def bang_bang(distance=1.0):
    """The least time for ẍ = u with |u| ≤ 1."""
    half = math.sqrt(distance)
    return plan_of([0, half, 2 * half], [[distance, 0], [distance / 2, -half], [0, 0]], [-1, 1])


@cache
def lift():
    """The weak motor's pendulum comes to rest at the top, braked by 3 N·m for the last 1.5 s."""
    times = np.linspace(0, 1.5, 16)
    back = solve_ivp(
        lambda t, x: [x[1], -3 - G * math.sin(x[0])],
        (1.5, 0),
        [math.pi, 0],
        t_eval=times[::-1],
        rtol=1e-11,
        atol=1e-11,
    )
    return plan_of(times, back.y.T[::-1], [-3] * 15)


def run(system, until, *commands):
    return simulate(Experiment(system, commands), np.arange(200 * until + 1) / 200)


@settings(max_examples=10)
@given(st.floats(0.1, 4), st.integers(0, 90))
def test_a_plan_runs_exactly_from_the_moment_that_it_is_set(distance, tick):
    system = Balance(MASS | {"x0": [distance, 0], "controller": "none"})
    trace = run(system, 5, Command(tick, Set(following(system, bang_bang(distance)))))
    half = math.sqrt(distance)
    t = (trace["t"] - tick / 200).clip(0, 2 * half)
    exact = np.where(t < half, distance - t**2 / 2, (2 * half - t) ** 2 / 2)
    assert trace["x1"] == approx(exact, abs=1e-6)
    assert trace["effort"][-1] == approx(2 * half, abs=1e-5)


def test_the_gains_solve_the_riccati_equation_along_the_path():
    system = open_setup("weak-motor-pendulum").experiment.system.replace({"g": G})
    trajectory, plan = system.replace(following(system, lift())).trajectory, lift()
    R, B = system.setting("input_weight"), np.array([[0], [1.0]])

    def backward(t, y):
        A, P = np.array([[0, 1], [-G * math.cos(y[0]), 0]]), y[2:].reshape(2, 2)
        rate = -(A.T @ P + P @ A - P @ B @ B.T @ P / R + np.eye(2))
        return [y[1], -3 - G * math.sin(y[0]), *rate.ravel()]

    end = [*plan.phases[-1], *solve_continuous_are([[0, 1], [G, 0]], B, np.eye(2), R).ravel()]
    exact = solve_ivp(
        backward, (1.5, 0), end, t_eval=trajectory.times[::-1], rtol=1e-10, atol=1e-10
    )
    assert trajectory.gains[:, 0] == approx(exact.y[4:].T[::-1] / R, abs=0.01)  # of up to 20


@pytest.mark.parametrize("loop", [{}, {"sample_time": 0.02, "delay": 0.01, "noise": 1e-4}])
def test_it_reaches_the_top_with_a_wrong_mass_where_the_inputs_alone_would_not(loop):
    system = open_setup("weak-motor-pendulum").experiment.system.replace({"controller": "lqr"})
    system = system.replace(system.starting_at(lift().phases[0]) | loop)
    wrong = system.replace(following(system, lift()) | {"m": 1.05})
    assert run(wrong, 6)["theta"][-1] == approx(math.pi, abs=1e-3)
    blind = wrong.trajectory._replace(gains=0 * wrong.trajectory.gains).rows
    assert abs(run(wrong.replace({"plan": blind}), 2)["theta"][300] - math.pi) > 0.05


def test_a_goal_away_from_any_equilibrium_is_held_by_the_torque_that_it_needs():
    stay = plan_of([0], [[0.4, 0]], [])
    trace = simlab.run("weak-motor-pendulum", 8, controller=stay, theta=0.405, g=G)
    assert (trace["theta"][-1], trace["u"][-1]) == approx((0.4, G * math.sin(0.4)), abs=1e-6)


def test_it_survives_a_push_and_a_retuning_and_replays_to_the_bit():
    simulation = Simulation(Experiment(Balance(MASS | {"controller": "none"})))
    simulation.seek(7)
    simulation.apply(Set(following(simulation.system, bang_bang())))
    changes = Act("push", (0, 0.8)), Act("release"), Set({"sample_time": 0.01}), Set({"u_max": 2})
    for tick, change in enumerate(changes, 1):
        simulation.seek(60 * tick)
        simulation.apply(change)
    saved = [simulation.present()]
    simulation.seek(406)
    assert simulation.system.is_following(simulation.state)
    simulation.seek(408)
    assert not simulation.system.is_following(simulation.state)
    simulation.seek(2400)
    assert simulation.state[:2] == approx(0, abs=1e-3)
    for experiment in (*saved, simulation.experiment()):
        again = Simulation(read_setup(setup_text(Setup(BALANCE, experiment)), "saved").experiment)
        again.seek(2400)
        np.testing.assert_array_equal(again.state, simulation.state)


def test_a_snapshot_in_a_cell_that_the_plan_lacks_is_refused():
    system = Balance(MASS).replace(following(Balance(MASS), bang_bang()))
    state = system.start()
    assert system.admits(0, state)
    for cell in (-1, 0.5, len(system.trajectory.times)):
        state[system.layout.cell] = cell
        assert not system.admits(0, state)


def test_a_new_plan_switches_the_carts_motor_on_and_a_hanging_goal_is_no_fall():
    fallen = Balance({"theta0": math.pi})
    assert fallen.fault(fallen.start())
    stay = plan_of([0], [[0.5, 0, math.pi, 0]], [])
    trace = run(fallen, 15, Command(10, Set(following(fallen, stay))))
    assert trace["x"][-1] == approx(0.5, abs=1e-3)
    assert not [it for it in trace.marks if it.kind == "fell"]


def test_a_link_that_is_down_when_the_plan_ends_has_fallen_and_can_be_stood_up():
    hanging = Balance({"theta0": math.pi, "max_force": 0.01})
    wishful = plan_of([0, 0.5], [[0, 0, math.pi, 0], [0, 0, 0, 0]], [0])
    system = hanging.replace(following(hanging, wishful))
    trace = run(system, 5, Command(200, Set({"max_force": 40})), Command(200, Act("stand")))
    assert [it.t for it in trace.marks if it.kind == "fell"] == approx([0.5])
    assert abs(trace["theta1"][201:]).max() < 0.01


def test_a_plan_goes_when_the_plant_changes_size():
    system = Balance(MASS).replace(following(Balance(MASS), bang_bang()))
    cart = system.replace({"plant": "cart"})
    assert (cart.controller, cart.setting("plan")) == ("lqr", ())


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"controller": bang_bang()}, "other variables"),
        ({"plan": [[0, 1, 2]]}, "other variables"),
        ({**MASS, "sensors": "x1", "controller": bang_bang()}, "whole state"),
        *(({"plan": it}, "rows of numbers") for it in ("up", 3, [[0], [0]], [[0, math.nan]], [[]])),
    ],
)
def test_what_cannot_be_followed_is_refused(values, words):
    with pytest.raises(SimlabError, match=words):
        simlab.run("balance", 1, **values)


def test_another_start_or_no_plan_is_warned_of():
    with pytest.warns(SimlabWarning, match="starts with x1 at 4, but this run at 1"):
        simlab.run("balance", 1, controller=bang_bang(4), **MASS)
    with pytest.warns(SimlabWarning, match="no plan to follow"):
        simlab.run("balance", 1, controller="plan")
