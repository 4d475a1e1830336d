"""Balance on the shared loop: what it adds to it, and the causes of a fall."""

import numpy as np
import pytest

import simlab
from simlab.controllers.equations import loop_equations
from simlab.core.engine.commands import Act, Command, Experiment, Set
from simlab.core.engine.motion import sample_times, simulate
from simlab.models.balance import BALANCE

SEEN = {"sensors": ["x", "theta1"]}
SAMPLED = {**SEEN, "sample_time": 0.01}


def textbook(**values):
    return BALANCE.build("textbook").replace(values)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({**SAMPLED, "delay": 0.1}, "the delay"),
        ({"controller": "pid", "kp": -100, "kd": -2, "delay": 0.05}, "the delay"),
        ({"controller": "gain", "gain": [-3, -5, -40, -8], "sample_time": 0.2}, "the samples"),
        ({"sample_time": 1}, "the samples"),
        ({**SEEN, "observer": "poles", "observer_poles": "1, -2, -3, -4"}, "with this observer"),
        ({"sensors": "x", "theta0": "20deg", "max_force": 6}, "estimate was far off"),
        ({**SAMPLED, "delay": 0.01, "max_force": 0.5}, "the force was at its limit"),
        ({"controller": "pid", "kp": -100, "ki": -1, "kd": -20}, "ran out of track"),
        ({"controller": "pid", "kp": -1, "delay": 0.01}, "the closed loop is not stable"),
        ({"controller": lambda t, y: 0}, "the Python function"),
    ],
)
def test_a_fall_names_the_part_of_the_loop_that_caused_it(values, cause):
    run = simlab.run("balance", preset="textbook", until=9, **values)
    (fall,) = (it for it in run.marks if it.kind == "fell")
    assert cause in fall.label
    assert not run["u"][run["t"] > fall.t].any()


def test_standing_up_starts_a_sampled_observer_afresh():
    changes = {0: Act("push", (1, 9)), 400: Act("stand"), 600: Set({"set_point": 0.4})}
    commands = tuple(Command(*it) for it in changes.items())
    system = textbook(**SAMPLED, delay=0.01, noise=1e-4)
    run = simulate(Experiment(system, commands), sample_times(0, 14, 0.01))
    assert [it.kind for it in run.marks if it.kind in ("fell", "stood_up")] == ["fell", "stood_up"]
    assert [run["x"][-1], run["x_estimate"][-1]] == pytest.approx([0.4, 0.4], abs=2e-3)


def test_a_cart_opened_as_a_linear_plant_keeps_its_loop():
    cart = textbook(**SAMPLED, integral=True)
    linear = cart.replace(cart.as_linear_plant())
    assert linear.sensor_names == ("x1", "x3")
    np.testing.assert_allclose(linear.design.poles, cart.design.poles)


def test_the_motor_follows_a_reference_from_its_output_alone():
    """At the speed 1000, the current is b/K times that, and the voltage R·i + K·speed."""
    values = {"sensors": "y1", "reference": 1000, "u_max": 1e6}
    run = simlab.run("balance", preset="dc-motor", until=10, **values)
    assert [run[it][-1] for it in ("y1", "current", "u")] == pytest.approx([1e3, 1e4, 10010], 1e-5)
    assert not run.marks


def test_pid_on_the_angle_says_that_it_ignores_the_set_point():
    with pytest.warns(simlab.SimlabWarning, match="not used while PID holds theta1"):
        textbook(controller="pid", set_point=1)


@pytest.mark.parametrize(
    ("values", "present", "absent"),
    [
        ({}, ["-K x", "R^{-1}"], ["hat", "A_d", "t_d"]),
        ({**SAMPLED, "delay": 0.02, "noise": 0.01}, [r"-K \hat", "A_d^T P", "t_d", "+ n"], ["dt"]),
        ({**SEEN, "integral": True, "disturbance": 1}, [r"\xi", r"\dot{\hat", "u + d"], ["A_d"]),
        ({"controller": "pid", "kp": -50}, ["k_p"], ["K"]),
    ],
)
def test_the_equations_are_those_of_the_loop_in_use(values, present, absent):
    text = " ".join(it.latex for it in loop_equations(textbook(**values)))
    assert all(it in text for it in present) and not any(it in text for it in absent)
