"""The loop's settings as a user gives them, and what they do to a run."""

import warnings

import numpy as np
import pytest

import simlab
from simlab.controllers.parameters import loop_parameters
from simlab.core.values.errors import SimlabError
from simlab.core.values.notices import SimlabWarning
from simlab.models.balance.system import Balance

pytestmark = pytest.mark.filterwarnings("error::simlab.core.values.notices.SimlabWarning")

MOTOR = {"A": [[-10, 1], [-0.02, -2]], "B": [0, 2], "x0": 0, "u_max": 100}
SEEN_IN_PART = {"sensors": "x, theta1"}


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"Q": [[1, 0], [0, 1]]}, "Q must be 4×4, but it is 2×2"),
        ({"Q": np.triu(np.ones((4, 4)))}, "Q .*symmetric"),
        ({"Q": np.diag([1, 1, -1, 1])}, "Q .*definite"),
        ({"R": 0}, "R .*definite"),
        ({"R": np.eye(2)}, "R must be 1×1"),
        ({"gain": [[1, 2, 3]]}, "gain must be 1×4"),
        ({"sensors": ["x", "theta"]}, 'Did you mean "theta1"'),
        ({"sensors": "x x"}, "twice"),
        ({"output": "x, v"}, "one signal"),
        ({"noise": [1, 2, 3], **SEEN_IN_PART}, "one for each of x, theta1"),
        ({"poles": "-1, -2, -3, -4", "integral": True}, "one for the integral"),
        ({"observer_poles": "-1"}, "has 4 states"),
        ({"delay": 1, "sample_time": 0.001}, "100 samples"),
    ],
)
def test_what_does_not_fit_is_refused(given, words):
    with pytest.raises(SimlabError, match=words) as caught:
        Balance().replace(given)
    assert caught.value.about == next(iter(given))


@pytest.mark.parametrize(
    ("given", "remedy"),
    [
        ({"kp": 3}, "set controller to pid"),
        ({"gain": [1, 2, 3, 4]}, "set controller to gain"),
        ({"integral": True, "controller": "riccati"}, "set controller to lqr"),
        ({"integral_weight": 3}, "set integral to true"),
        ({"angle_weight": 3, "Q": np.eye(4)}, "set Q to auto"),
        ({"observer": "poles"}, "name fewer in sensors"),
        ({"observer_poles": "-5, -6, -7, -8", **SEEN_IN_PART}, "set observer to poles"),
        ({"seed": 4}, "give noise too"),
        ({"reference": 1, "controller": "gain"}, "give gain too"),
        ({"delay": 0.1, "controller": "none"}, "while controller is none"),
    ],
)
def test_what_is_unused_is_warned_of(given, remedy):
    with pytest.warns(SimlabWarning, match=f"^{next(iter(given))} .*{remedy}"):
        Balance().replace(given)


@pytest.mark.parametrize("controller", ["lqr", "poles", "gramian", "riccati", "gain", "pid"])
def test_a_setting_of_the_design_changes_it_or_is_warned_of(controller):
    def law(system):
        return [it.tolist() for it in system.design.compensator.unsaturated()] + [
            system.design.compensator.B.tolist()
        ]

    others = {"Q": np.diag([5, 2]), "R": 3, "poles": "-3, -4", "gain": [2, 1], "integral": True}
    others |= {"observer": "poles", "observer_poles": "-30, -40", "anti_windup": False}
    numbers = "state_weight input_weight decay_rate horizon final_weight kp ki kd "
    numbers += "derivative_filter integral_weight process_noise sample_time"
    others |= dict.fromkeys(numbers.split(), 0.25) | {"decay_rate": 4}
    assert others.keys() < loop_parameters().keys()
    base = Balance({**MOTOR, "sensors": "x1", "gain": [1, 1]}).replace({"controller": controller})
    for name, value in others.items():
        with warnings.catch_warnings(record=True, action="always") as warned:
            changed = base.replace({name: value})
        assert bool(warned) == (law(changed) == law(base)), name


def test_what_was_set_for_another_size_is_dropped_with_a_warning():
    with pytest.warns(SimlabWarning, match="Q no longer fits"):
        longer = Balance({"Q": np.eye(4)}).replace({"order": 2})
    assert longer.design.stabilises


def test_a_pid_starts_from_gains_that_hold_the_link_up():
    assert abs(simlab.run("balance", 2, controller="pid")["theta1"][-1]) < 0.005


def test_gains_that_are_given_are_left_alone():
    system = Balance().replace({"controller": "pid", "kp": -30})
    assert [system.setting(it) for it in ("kp", "ki", "kd")] == [-30, 0, 0]


@pytest.mark.parametrize("period", [0, 0.01])
def test_only_integral_action_removes_a_disturbance(period):
    given = {**MOTOR, "reference": 1, "sample_time": period, "sensors": "x1"}

    def miss(**more):
        return abs(simlab.run("balance", 20, every=20, **given, **more)["x1"][-1] - 1)

    assert miss() < 1e-6 and miss(disturbance=2) > 0.1
    assert miss(disturbance=2, integral=True, integral_weight=1e3) < 1e-6


@pytest.mark.parametrize("period", [0, 0.01])
@pytest.mark.parametrize(
    "law",
    [{"controller": "pid", "kp": 100, "ki": 200}, {"integral": True, "integral_weight": 1e5}],
)
def test_anti_windup_spares_the_overshoot(law, period):
    given = {**MOTOR, "u_max": 12, "reference": 1, "sample_time": period, **law}
    spared, wound = (simlab.run("balance", 6, anti_windup=it, **given)["x1"] for it in (1, 0))
    assert spared.max() < 1.05 and wound.max() > 1.15
    assert spared[-1] == pytest.approx(1, abs=1e-3)


def test_a_loop_that_is_not_the_one_asked_for_says_so():
    assert not Balance().cautions
    assert "Add x to the sensors" in Balance({"sensors": "theta1"}).cautions[0]
    assert "cannot follow" in Balance({"output": "theta1", "reference": 0.1}).cautions[0]


@pytest.mark.parametrize(
    "law",
    [
        {"integral": True},
        {"controller": "pid", "ki": 5},
        {"controller": "pid", "kp": 4, "ki": 5, "sample_time": 0.02, "delay": 0.027},
        {"integral": True, "observer": "poles", "sample_time": 0.02, "delay": 0.011},
    ],
)
def test_the_poles_are_those_of_the_run_even_with_feedthrough(law):
    """A sum of modes obeys the recurrence whose roots are theirs."""
    given = {**MOTOR, "x0": [1, 1], "C": [[1, 0]], "D": [[0.05]], "sensors": "y1", **law}
    poles = np.array(Balance().replace(given).design.poles)
    run = simlab.run("balance", 3, every=0.1, **given)["x1"][5:]
    residue = np.convolve(run, np.poly(np.exp(0.1 * poles[poles.real > -60])).real, "valid")
    assert np.abs(residue).max() < 1e-6 * np.abs(run).max()


def test_a_continuous_pid_is_refused_an_algebraic_loop():
    given = {**MOTOR, "C": [[1, 0]], "D": [[0.05]], "sensors": "y1", "controller": "pid", "kp": 4}
    assert "Set a sample time" in Balance(given).design.refusal
