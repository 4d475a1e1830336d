import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import simlab
from simlab.core.engine.commands import Act, Command, Experiment, Set
from simlab.core.engine.motion import simulate
from simlab.core.engine.simulation import Simulation
from simlab.models.oscillator.system import AT, Oscillator
from tests.models.oscillator.proof import REFERENCE


def run(values, until, *commands):
    experiment = Experiment(Oscillator(values), tuple(Command(*it) for it in commands))
    return simulate(experiment, np.arange(round(200 * until) + 1) / 200)


def marked(trace, label):
    return [it.t for it in trace.marks if it.label == label]


@pytest.mark.parametrize(("constants", "x0", "v0", "time", "switches", "sign"), REFERENCE)
def test_the_mass_runs_the_plan_and_stops_without_chatter(constants, x0, v0, time, switches, sign):
    trace = simlab.run("oscillator", until=time + 10, x0=x0, v0=v0, **constants)
    assert marked(trace, "Switch") == pytest.approx(switches, abs=1e-12)
    assert marked(trace, "At rest") == pytest.approx([time], abs=1e-12)
    assert trace["u"][0] == sign * constants.get("max_force", 1)
    assert np.count_nonzero(np.diff(trace["u"])) == len(switches) + 1
    after = trace["t"] > time
    assert not np.any([trace["u"][after], trace["v"][after]])
    assert (trace["x"][after] == constants.get("rest_length", 0)).all()


@pytest.mark.parametrize(("x0", "v0", "time"), [(0, 0, 0), (1, -1, math.pi / 2), (2, 0, math.pi)])
def test_a_start_on_the_target_or_the_curve(x0, v0, time):
    trace = simlab.run("oscillator", until=10, x0=x0, v0=v0)
    assert not marked(trace, "Switch")
    assert (trace["u"] == (trace["t"] < time)).all()


@given(st.floats(-8, 8), st.floats(-8, 8), st.sampled_from([0, 0.1, 1, 2, 5]), st.floats(0.3, 3))
def test_the_integrator_arrives_and_the_energy_balances(x0, v0, damping, mass):
    system = Oscillator({"x0": x0, "v0": v0, "damping": damping, "mass": mass})
    simulation = Simulation(Experiment(system))
    simulation.seek(int(200 * system.course.plan.time) + 2)
    trace = simulation.trace()
    assert simulation.state[AT.miss] < 1e-9
    assert trace["u"][-1] == 0
    assert np.abs(trace["drift"]).max() < 1e-8
    assert (np.diff(trace["heat"]) >= -1e-10).all()


def test_a_real_miss_is_not_tidied_away():
    simulation = Simulation(Experiment(Oscillator()))
    state = simulation.state.copy()
    state[0] += 1e-4  # a nudge that the plan knows nothing of
    present = simulation.present()
    nudged = Experiment(present.system, (), type(present.snapshot)(0, tuple(state)))
    trace = simulate(nudged, np.linspace(10, 20, 500))
    assert np.hypot(trace["x"], trace["v"]) == pytest.approx(1e-4, rel=1e-5)


@pytest.mark.parametrize("change", [{"max_force": 2}, {"damping": 0.4}, {"rest_length": 1}])
def test_a_change_on_the_way_makes_a_new_plan_from_there(change):
    trace = run({}, 20, (400, Set(change)))
    plan = simlab.Oscillator(**change).min_time(trace["x"][400], trace["v"][400], "shooting")
    assert marked(trace, "At rest") == pytest.approx([2 + plan.time])


def test_a_change_after_the_arrival_leaves_the_mass_at_rest():
    assert not run({}, 20, (2000, Set({"mass": 3})))["u"][2000:].any()


def test_without_a_push_the_hand_leaves_a_free_swing():
    trace = run({"manual": True, "x0": 3, "v0": 0}, 10)
    assert trace["x"] == pytest.approx(3 * np.cos(trace["t"]), abs=1e-9)


def test_a_push_is_bounded_and_only_a_hand_in_charge_can_make_it():
    assert run({"manual": True, "max_force": 2}, 1, (0, Act("push", (9,))))["u"][-1] == 2
    assert run({}, 1, (0, Act("push", (1,))))["u"][-1] == -1


@given(st.integers(-15, 15), st.integers(-15, 15))
def test_a_hand_never_beats_the_least_time(first_error, second_error):
    pushes = ((0, -1), (577 + first_error, 1), (1206 + second_error, -1))
    trace = run({"manual": True}, 12, *((tick, Act("push", (u,))) for tick, u in pushes))
    (entered,), (arrived,) = marked(trace, "In the ring"), marked(trace, "At rest")
    radius = np.hypot(trace["x"], trace["v"])
    assert np.interp(entered, trace["t"], radius) == pytest.approx(0.5, abs=0.005)
    assert arrived >= 7.983533801123306
    assert radius[-1] == 0


def test_a_hand_that_is_right_to_a_tick_all_but_ties():
    pushes = ((0, -1), (577, 1), (1206, -1))
    trace = run({"manual": True}, 12, *((tick, Act("push", (u,))) for tick, u in pushes))
    assert marked(trace, "At rest") == pytest.approx([7.9835], abs=0.1)


@pytest.mark.parametrize("damping", [0, 0.5])
@pytest.mark.parametrize("end", [0, 1])
@pytest.mark.parametrize("name", [it for it in Oscillator.schema if it != "manual"])
def test_every_parameter_at_its_limits(name, end, damping):
    trace = run({"damping": damping, name: Oscillator.schema[name].limits[end]}, 0.5)
    assert np.abs(trace["drift"]).max() < 1e-7 * trace["energy"].max()


def test_a_warm_start_loads_neither_scipy_nor_sympy():
    script = (
        "import sys; from simlab.scenes.oscillator import OscillatorScene\n"
        "from simlab.models.oscillator import OSCILLATOR as it\n"
        "it.prepare(); it.build('damped').course.arcs()\n"
        "print([m for m in ('scipy.optimize', 'scipy.integrate', 'sympy') if m in sys.modules])"
    )
    simlab.run("oscillator", until=0.1)
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.splitlines()[-1:] == ["[]"], done.stderr
