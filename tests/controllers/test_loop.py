"""The loop as it runs, against scipy and against its own promises of replay."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.integrate import solve_ivp
from scipy.linalg import expm

import simlab
from simlab.controllers.margins import margins
from simlab.core.engine.commands import Act, Experiment, Set
from simlab.core.engine.motion import Motion, simulate
from simlab.core.engine.simulation import Simulation
from simlab.core.mechanics.description import Effect
from simlab.core.values.errors import SimlabError
from simlab.core.values.notices import SimlabWarning
from simlab.files.setup_reading import open_setup, read_setup
from simlab.files.setup_writing import setup_text
from simlab.models.balance.system import Balance
from simlab.studies.fitting.unknowns import Unknowns, fittable
from simlab.studies.lyapunov import Lyapunov

CRANE = open_setup("gantry-crane")
PHASE = ("x", "x_dot", "theta", "theta_dot")
GAIN = np.array([60.0, 40, -80, 5])
REAL = {"sensors": "x, theta", "sample_time": 0.02, "delay": 0.03, "noise": 0.001}
TEXTBOOK = {"cart_mass": 0.5, "mass": 0.2, "friction": 0.1, "inertia": 0.006, "damping": 0}
TEXTBOOK |= {"length": 0.6, "center": 0.5, "sensors": "x, theta1", "sample_time": 0.01}

pytestmark = pytest.mark.filterwarnings("ignore::simlab.core.values.notices.SimlabWarning")


def crane(**values):
    return CRANE.experiment.system.replace({"controller": "lqr", "g": 9.81, **values})


def trace(system, until, count=41):
    return simulate(Experiment(system), np.linspace(0, until, count))


def crane_rates(t, state, force):
    _, v, theta, omega = state[:4]
    sin, cos = math.sin(theta), math.cos(theta)
    a = (force - 0.5 * v + 2 * sin * (1.5 * omega**2 + 9.81 * cos)) / (4 + 2 * sin**2)
    return [v, a, omega, -(a * cos + 9.81 * sin) / 1.5]


@settings(max_examples=8)
@given(st.sampled_from([0.02, 1 / 30, 0.0437]), st.floats(0.001, 0.15), st.floats(0.01, 0.9))
def test_a_sampled_delayed_saturated_and_disturbed_loop_agrees_with_scipy(period, delay, onset):
    samples = period * np.arange(math.ceil(1 / period))
    arrivals = samples + delay
    moments = sorted({it for it in (*samples, *arrivals, onset, 1) if it <= 1})
    state, demands = np.array([-1, 0, math.radians(30), 0]), [0.0]
    for begin, end in pairwise(moments):
        demands += [np.clip(-GAIN @ state, -40, 40)] * (begin in samples)
        force = demands[np.sum(arrivals <= begin)] + 3 * (begin >= onset)
        run = solve_ivp(crane_rates, (begin, end), state, args=(force,), rtol=1e-11, atol=1e-12)
        state = run.y[:, -1]
    loop = {"sample_time": period, "delay": delay, "disturbance": 3, "disturbance_time": onset}
    ours = trace(crane(controller="gain", gain=[GAIN], **loop), 1)
    assert [ours[it][-1] for it in PHASE] == pytest.approx(state, abs=1e-7)
    assert ours["F"].max() == 40
    assert np.abs(ours["drift"]).max() < 1e-8


def test_a_continuous_pid_agrees_with_scipy():
    def rates(t, state):
        error, (integral, lagged) = 0.2 - state[0], state[4:]
        slope = (error - lagged) / 0.05
        return [*crane_rates(t, state, 12 * error + 3 * integral + 6 * slope), error, slope]

    # The filter starts on the output, so only the reference's step kicks it.
    start = [0.1, 0, 0.3, 0, 0, -0.1]
    expected = solve_ivp(rates, (0, 3), start, rtol=1e-11, atol=1e-12).y[:4, -1]
    pid = {"controller": "pid", "kp": 12, "ki": 3, "kd": 6, "derivative_filter": 0.05}
    ours = trace(crane(**pid, reference=0.2, x=0.1, theta=0.3), 3)
    assert [ours[it][-1] for it in PHASE] == pytest.approx(expected, abs=1e-7)


def test_a_continuous_observers_error_follows_its_own_equation():
    A, C = np.array([[0, 1], [2, -1]]), np.array([[1, 0]])
    plant = {"plant": "linear", "A": A, "B": [[0], [1]], "x0": [0.1, 1], "u_max": 0.8}
    system = Balance({**plant, "sensors": "x1", "observer": "poles", "observer_poles": "-3, -4"})
    run = trace(system, 1)
    errors = np.array([run[it] - run[f"{it}_estimate"] for it in ("x1", "x2")])
    L = np.array([[6], [8]])  # s² + 7s + 12
    assert np.abs(run[system.input_variables[0].name]).max() == 0.8  # which must not mislead it
    assert errors[:, -1] == pytest.approx(expm(A - L @ C) @ errors[:, 0], abs=1e-8)


def test_noise_is_white_and_normal_with_each_sensors_deviation():
    def noise(seed):
        system = crane(sensors="x, theta", sample_time=0.005, noise=[0.01, 0.002], seed=seed)
        states = Motion.alone(system).states(np.arange(4000) / 200)
        return (states[:, system.layout.reading] - states[:, [0, 2]]) / [0.01, 0.002]

    first, other = noise(1), noise(2)
    assert all(stats.kstest(it, "norm").pvalue > 0.01 for it in first.T)
    related = np.corrcoef(np.hstack([first[1:], first[:-1], other[1:]]).T)
    assert np.abs(related - np.eye(6)).max() < 0.06
    assert (noise(1) == first).all()


def test_a_delay_with_no_sample_time_is_sampled_finely_and_says_so():
    with pytest.warns(SimlabWarning, match="sampled every 1 ms"):
        run = simlab.run("gantry-crane", controller="lqr", delay=0.0425, until=0.1)
    assert (run["F"] != 0).tolist() == (run["t"] > 0.0425).tolist()


def test_timing_beyond_the_limits_is_refused():
    with pytest.raises(SimlabError, match="at least 1e-05 s"):
        crane(sample_time=1e-9)
    with pytest.raises(SimlabError, match="100 samples"):
        crane(sample_time=0.001, delay=0.2)


@pytest.mark.parametrize("reference", [0.5, 4, -7])
def test_an_angle_sets_off_toward_its_reference_however_far(reference):
    system = crane(controller="pid", kp=1, output="theta", reference=reference, theta=0)
    assert trace(system, 0.01)["F"][0] == pytest.approx(reference)


CHANGES = (
    Act("hold", (2, 0.5, -1.2)),
    Act("release"),
    *map(Set, ({"delay": 0.11}, {"delay": 0}, {"sample_time": 0.013}, {"m": 3}, {"twin": True})),
    *map(Set, ({"sample_time": 0, "delay": 0, "noise": 0}, {"sensors": "auto"})),
    *map(Set, ({"controller": "none"}, {"controller": "riccati", "horizon": 0.1})),
    Set({"controller": "pid", "kp": 9, "ki": 1, "kd": 4}),
    Set({"disturbance": 2, "disturbance_time": 0.2}),
)


@settings(max_examples=15)
@given(st.lists(st.tuples(st.integers(-9, 30), st.sampled_from(CHANGES)), min_size=2, max_size=6))
def test_any_changes_rewinds_and_snapshots_replay_to_the_bit_and_close_the_account(steps):
    live = Simulation(Experiment(crane(**REAL)))
    for ticks, change in steps:
        live.seek(live.tick + ticks)
        live.apply(change)
    live.seek(live.tick + 23)
    drift = live.trace()["drift"]
    assert np.abs(drift).max() < 1e-6

    def saved(experiment):
        return read_setup(setup_text(replace(CRANE, experiment=experiment)), "saved").experiment

    replay = Simulation(saved(live.experiment()))
    for tick in range(live.tick + 1):
        replay.seek(tick)
        assert replay.state.tolist() == live.history.at(tick)[1].tolist()
    live.apply(Act("release"))  # which restarts the integrator, as a snapshot does
    resumed = Simulation(saved(live.present()))
    for it in (live, resumed):
        it.seek(it.tick + 30)
    assert resumed.state.tolist() == live.state.tolist()


def test_the_hand_holds_a_point_against_a_controller_with_states():
    live = Simulation(Experiment(crane(sensors="x, theta")))
    live.apply(Act("hold", (1, 0.5, 0)))
    live.seek(400)
    assert live.value("x") == pytest.approx(0.5, abs=0.01)


def test_a_moved_set_point_leaves_the_estimate_where_it_was():
    live = Simulation(Experiment(Balance({**TEXTBOOK, "sample_time": 0})))
    live.seek(100)
    before = live.system.estimate(live.state)
    live.apply(Set({"set_point": 0.5}))
    assert live.system.estimate(live.state) == pytest.approx(before, abs=1e-12)


def test_without_control_it_is_the_open_plant_under_the_taylor_method():
    bare = crane(**REAL, disturbance=2).without(Effect.CONTROL)
    assert bare.dynamics(bare.start()).method == "Taylor"
    assert trace(bare, 2)["x"].tolist() == trace(crane(controller="none"), 2)["x"].tolist()


@pytest.mark.parametrize("loop", [{}, {"sample_time": 0.05, "delay": 0.12}])
def test_the_lyapunov_exponent_is_the_slowest_pole_even_if_that_is_the_observers(loop):
    observer = {"sensors": "x, theta", "observer": "poles", "observer_poles": "-0.1, -3, -4, -5"}
    system = crane(**observer, **loop, theta=0.01, x=0)
    *_, report = Lyapunov({"duration": 200}).run(system)
    slowest = max(it.real for it in system.design.poles)
    assert report.table.rows[0][0] == pytest.approx(slowest, abs=0.02)


def test_a_fit_says_that_it_cannot_follow_samples():
    with pytest.raises(SimlabError, match="cannot follow a controller"):
        Unknowns(crane(**REAL), ["m"])
    assert not {"delay", "kp", "max_overshoot"} & set(fittable(CRANE.experiment.system))


def test_the_textbook_cart_balances_from_x_and_theta_with_noise():
    run = trace(Balance({**TEXTBOOK, "noise": 0.001, "theta0": 0.1}), 30, 3001)
    late = run["t"] > 10
    assert 1e-4 < np.abs(run["theta1"][late]).max() < 0.02
    assert np.abs(run["x"][late]).max() < 0.05
    assert np.std((run["omega1"] - run["omega1_estimate"])[late]) < 0.05


def test_it_falls_at_the_delay_margin_within_a_sample():
    system = Balance({**TEXTBOOK, "noise": 0.0001, "theta0": 0.001})
    margin = margins(system.linear, system.request).delay
    below, above, sample_above = [
        np.abs(trace(system.replace({"delay": margin + it}), 60, 601)["theta1"]).max()
        for it in (-0.001, 0.001, 0.01)
    ]
    assert below < 0.002
    assert above > 0.02  # it swings ever wider, until the force saturates
    assert sample_above > math.pi / 2
