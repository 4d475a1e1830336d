"""Plans, against known least times, closed forms, and scipy on equations written out here."""

import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

import simlab
from simlab import SimlabError
from simlab.controllers.planning import search
from simlab.controllers.planning.checking import checked
from simlab.controllers.planning.posing import posed
from simlab.controllers.planning.problem import Found, Path
from simlab.core.engine.cancelling import Cancelled, Task
from simlab.models.balance.system import Balance
from simlab.studies.plan import Planning

G = 9.81
SPRING = """format = 1
name = "Spring"
[inputs]
u = { value = 0, min = -1, max = 1 }
[coordinates]
x = { start = -5, rate = 2 }
[energy]
kinetic = "x_dot^2/2"
potential = "x^2/2"
[forces]
x = "u"
"""


def cart(t, state, u):
    _, v, theta, omega = state
    sin, cos = math.sin(theta), math.cos(theta)
    a = (u + 0.2 * sin * (0.8 * omega**2 - G * cos)) / (1 + 0.2 * sin**2)
    return v, a, omega, (G * sin - a * cos) / 0.8


def end_of(plan, rates, state):
    for span in pairwise(plan.times):
        held = (plan.u(sum(span) / 2),)
        state = solve_ivp(rates, span, state, "DOP853", args=held, rtol=1e-11, atol=1e-12).y[:, -1]
    return state


def test_the_cart_swings_up_in_the_known_time_and_scipy_agrees():
    plan = simlab.plan("balance", {"theta1": 0}, theta0=math.pi, max_force=10)
    assert plan.time == pytest.approx(1.7849, rel=0.005)
    assert np.abs(plan.inputs).max() <= 10 and plan.miss < 1e-6 and "local" in plan.summary
    x, v, theta, omega = end_of(plan, cart, [0, 0, math.pi, 0])
    assert [x, v, math.remainder(theta, math.tau), omega] == pytest.approx([0] * 4, abs=1e-5)


def test_a_model_file_gives_the_oscillators_exact_time(tmp_path):
    (path := tmp_path / "spring.toml").write_text(SPRING)
    exact = simlab.Oscillator().min_time(-5, 2).time
    assert exact <= simlab.plan(path, {"x": 0}).time <= 1.001 * exact


def test_least_effort_on_a_free_mass_is_a_ramp():
    plan = simlab.plan("balance", {"x1": 1}, "effort", 2, plant="linear", x0=[0, 0], u_max=9)
    assert plan.effort == pytest.approx(12 / 2**3, rel=1e-4)
    assert plan.u([0.5, 1.5]) == pytest.approx([0.75, -0.75], abs=0.02)
    assert plan.reserve == pytest.approx(1 - 1.5 / 9, abs=0.01)


def test_an_entry_that_varies_with_time_and_a_reserve():
    plan = simlab.plan("balance", {}, A=[[0]], B="[[1 + t]]", x0=[-2], reserve=0.5)
    assert plan.time == pytest.approx(2, rel=1e-4)  # ½·(T + T²/2) = 2
    assert "50 %" in plan.summary


def test_the_cart_stays_on_a_short_track():
    system = Balance({"track": 0.8, "theta0": math.pi})
    plan = next(search.plans(system, system.start_phase, {}))
    assert 0.35 < np.abs(plan.phases[:, 0]).max() <= 0.4


def test_a_link_that_rushes_at_the_top_goes_round_again():
    start = [0, 1.8, -1.66, 9]
    plan = next(search.plans(Balance(), np.array(start), {}, reserve=0.2))
    assert end_of(plan, cart, start) == pytest.approx([0, 0, math.tau, 0], abs=1e-4)


def test_a_goal_that_cannot_be_held_says_so():
    plan = simlab.plan("oscillator", {"x": 2}, x0=0, v0=0)  # the force holds it only as far as 1
    assert plan.time == pytest.approx(math.pi, rel=0.02) and not plan.can_stay


def test_a_goal_out_of_reach_is_no_plan():
    with pytest.raises(SimlabError, match="no plan was found"):
        simlab.plan("balance", {}, A=[[1]], B=[[1]], x0=[2])  # ẋ ≥ 1 whatever u does


@pytest.mark.parametrize(("force", "passes"), [(1, True), (0.99, False)])
def test_the_check_passes_only_an_input_that_arrives(force, passes):
    system = Balance({"plant": "linear", "x0": [-1, 0]})
    problem = posed(system, system.start_phase, {}, "time", None, 0, 0)
    t = np.linspace(0, 2, 41)
    phases = np.column_stack([np.where(t < 1, t**2 / 2 - 1, -((2 - t) ** 2) / 2), 1 - abs(t - 1)])
    path = Path(2, phases, force * np.repeat([[1], [-1]], 20, axis=0))
    assert bool(checked(system, problem, Found(path, True))) == passes


@pytest.mark.parametrize(
    ("source", "goal", "options", "words"),
    [
        ("pendulum", {}, {}, "no input"),
        ("balance", [1], {}, "names and values"),
        ("balance", {"theta": 1}, {}, "Did you mean"),
        ("balance", {"x": 2}, {}, "beyond the track"),
        ("balance", {"x": math.nan}, {}, "x"),
        ("balance", {"omega1": 1}, {}, "at rest"),
        ("balance", {}, {"theta0": 0}, "already"),
        ("balance", {}, {"minimize": "effort"}, "Give a duration"),
        ("balance", {}, {"duration": 3}, "its own duration"),
        ("balance", {}, {"reserve": 1}, "reserve"),
        ("oscillator", {}, {"x0": 5000}, "50 swings"),
    ],
)
def test_a_bad_request_is_refused_in_words(source, goal, options, words):
    with pytest.raises(SimlabError, match=words):
        simlab.plan(source, goal, **options)


def test_without_casadi_planning_says_so(monkeypatch):
    system = Balance()
    monkeypatch.setattr(search.importlib.util, "find_spec", lambda name: None)
    with pytest.raises(SimlabError, match="needs CasADi"):
        next(search.plans(system, system.start_phase, {}))


def test_cancelling_ends_the_child(monkeypatch):
    system, children, start = Balance({"theta0": math.pi}), [], search.subprocess.Popen

    def noted(*arguments, **options):
        children.append(start(*arguments, **options))
        return children[-1]

    monkeypatch.setattr(search.subprocess, "Popen", noted)
    task = Task(lambda fraction: task.cancel())
    with pytest.raises(Cancelled):
        task.run(list, search.plans(system, system.start_phase, {}))
    assert children[-1].returncode


def test_the_study_reads_a_typed_goal():
    report = simlab.study("balance", "plan", {"goal": "x1 = 4"}, plant="linear", x0=[0, 0])
    assert report.table.rows[-1][0] == pytest.approx(4, rel=1e-4)  # 2·√(d/a)


@given(st.dictionaries(st.sampled_from(["x", "theta1", "y_2"]), st.floats(-1e6, 1e6)))
def test_a_goal_survives_being_text(goal):
    entries = Planning.goal.entries(Planning.goal.read(goal))
    assert {name: float(it) for name, it in entries.items()} == goal
