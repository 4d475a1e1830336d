"""The integrator misses nothing that lasts a tick, copes with stiffness, and owns up to drift."""

import math
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.integrate import solve_ivp

import simlab
from simlab import SimlabError, SimlabWarning
from simlab.cli import main
from simlab.core.engine.commands import Act, Experiment, Set
from simlab.core.engine.motion import Motion, simulate
from simlab.core.engine.simulation import Simulation
from simlab.files.models import read_model
from simlab.models.balance import BALANCE
from simlab.models.pendulum import DAMPED, PENDULUM

PEG = """[coordinates]
theta = "40deg"
[points.knee]
x = "0.5*sin(max(theta, 0))"
y = "-0.5*cos(max(theta, 0))"
[points.bob]
x = "knee_x + 0.5*sin(theta)"
y = "knee_y - 0.5*cos(theta)"
mass = 1
"""


def free_mass(force="0", potential="0"):
    text = f"""[parameters]
at = 5
k = 1
[coordinates]
x = 0
[energy]
kinetic = "x_dot^2/2"
potential = "{potential}"
[forces]
x = "{force}"
"""
    return read_model(text, "mass.toml")


def ending(system, until):
    return {
        name: it[-1] for name, it in simulate(Experiment(system), np.array([0.0, until])).items()
    }


PULSES = {  # each with its impulse
    "100*exp(-((t-at)/0.01)^2)": math.sqrt(math.pi),
    "max(0, 1 - abs(t-at)/0.0025)": 0.0025,
    "sign(t-at) - sign(t-at-0.005)": 0.01,
    "tanh((t-at)/1e-4) - tanh((t-at-0.005)/1e-4)": 0.01,
    "1/(1 + ((t-at)/0.004)^8)": 0.004 * math.pi / (4 * math.sin(math.pi / 8)),
    "1/cosh(min(abs(t-at)/0.003, 300))^2": 0.006,
    "2^(-((t-at)/0.004)^2)": 0.004 * math.sqrt(math.pi / math.log(2)),
    "(1 + ((t-at)/0.01)^2)^(-3)": 0.01 * 3 * math.pi / 8,
}


@pytest.mark.parametrize("force", PULSES)
@given(st.floats(1, 9), st.sampled_from(["Taylor", "RK45"]))
def test_a_short_force_is_felt_whenever_it_comes(force, at, method):
    system = free_mass(force).system({"at": at, "method": method})
    assert ending(system, 10)["x_dot"] == approx(PULSES[force], rel=1e-4)


@given(st.floats(1, 9))
def test_a_narrow_bump_turns_back_a_mass_and_its_twin(at):
    bump = free_mass(potential="exp(-((x-at)/0.003)^2)")
    end = ending(bump.system({"at": at, "x_dot": 1, "twin": True}), 10)
    assert end["x_dot"] == approx(-1)
    assert end["distance"] == approx(1e-3, rel=1e-3)


def test_a_pulse_is_felt_under_the_hand_too():
    simulation = Simulation(Experiment(free_mass(next(iter(PULSES))).build()))
    simulation.apply(Act("push", (1, 1e-9)))
    simulation.seek(2000)
    assert simulation.value("x_dot") == approx(math.sqrt(math.pi), rel=1e-6)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (PEG, 4),
        (free_mass(force="1", potential="sign(x - 1)").source, 8),
        (
            PEG.replace("0.5*sin(max(theta, 0))", "0").replace(
                "cos(max(theta, 0))", "abs(t - 0.3)"
            ),
            5,
        ),
    ],
)
def test_a_corner_at_which_something_would_jump_stops_the_run_at_its_line(text, line):
    with pytest.raises(SimlabError, match=f"line {line}: this formula has a corner"):
        ending(read_model(text, "model.toml").build(), 3)


def test_a_kink_in_a_force_alone_is_passed():
    end = ending(free_mass(potential="abs(x)").system({"x": 2}), 4)
    assert (end["x"], end["x_dot"]) == approx((-2, 0), abs=1e-7)


def test_a_tiny_damped_pendulum_creeps_as_its_closed_form_says():
    system = DAMPED.system({"length": 0.01, "mass": 0.001})
    motion, t = Motion(Experiment(system)), np.linspace(0, 100, 11)
    theta = motion.states(t)[:, 0]
    # Inertia plays next to no part:  c·θ̇ = −m·g·l·sin θ.
    creep = 2 * np.arctan(math.tan(system.theta0[0] / 2) * np.exp(-9.81e-5 / 0.25 * t))
    assert theta == approx(creep, abs=1e-8)
    assert motion.flow.steps < 1000


def test_a_tiny_damped_link_on_the_cart_sinks_as_its_closed_form_says():
    values = {"length": 0.01, "mass": 0.001, "damping": 1, "theta0": 1, "controller": "none"}
    motion = Motion.alone(BALANCE.system(values))
    ((_, _, theta, *_),) = motion.states(np.array([100.0]))
    assert theta == approx(2 * math.atan(math.tan(0.5) * math.exp(9.81e-3)), abs=1e-8)
    assert motion.flow.steps < 1000


@pytest.mark.parametrize("method", ["Taylor", "DOP853", "RK45"])
def test_van_der_pol_agrees_with_scipy_between_its_steps_too(method):
    model = free_mass("k*(1 - x^2)*x_dot", "x^2/2")
    motion = Motion.alone(model.system({"k": 1000, "x": 2, "method": method}))
    t = np.linspace(0, 1000, 101)
    expected = solve_ivp(
        lambda t, y: (y[1], 1000 * (1 - y[0] ** 2) * y[1] - y[0]),
        (0, 1000),
        (2, 0),
        "Radau",
        t,
        rtol=1e-9,
        atol=1e-12,
    )
    assert motion.states(t)[:, 0] == approx(expected.y[0], abs=1e-6)
    assert motion.flow.steps < 20_000


@given(st.floats(1e3, 1e7), st.floats(0.5, 30))
def test_a_stiff_mass_tracks_its_drive_at_any_sample(rate, frequency):
    """Nothing here is slow but the drive, so a step's end says little about its middle."""
    model = free_mass("k^2*(sin(at*t) - x) - 3*k*x_dot")
    t = np.linspace(1, 2, 57)
    x = Motion.alone(model.system({"k": rate, "at": frequency})).states(t)[:, 0]
    gain = rate**2 / (rate**2 - frequency**2 + 3j * rate * frequency)
    assert x == approx((gain * np.exp(1j * frequency * t)).imag, abs=1e-8)


def test_a_stiff_run_replays_to_the_bit_however_it_is_sampled():
    simulation = Simulation(Experiment(DAMPED.system({"length": 0.01, "mass": 0.001})))
    for tick in range(1, 400, 3):
        simulation.seek(tick, seconds=0)
        if tick % 100 == 1:
            simulation.apply(Set({"g": 1 + tick / 50}))
    simulation.seek(500)
    (again,) = Motion(simulation.experiment()).states(np.array([2.5]))
    assert again.tolist() == simulation.state.tolist()


@pytest.mark.parametrize("system", [PENDULUM.build(), PENDULUM.build("rope"), BALANCE.build()])
def test_ordinary_motions_stay_explicit(system):
    motion = Motion.alone(system)
    motion.states(np.array([30.0]))
    assert motion.flow.steps > 40 and not motion.flow.integrator.was_stiff


def test_a_failed_energy_account_is_told_in_python():
    with pytest.warns(SimlabWarning, match="energy account is out"):
        simlab.run("pendulum", tol=1e-2, method="RK45")
    with pytest.warns(SimlabWarning, match="energy account is out"):
        simlab.Pendulum(2).pendulum_solver([2, 0, 2, 0], method="RK45", tol=1e-2)


def test_it_is_told_once_on_the_command_line(capsys):
    sweep = "sweep pendulum --set tol=0.01 --set method=RK45 --vary g=9:10:5 --measure theta1"
    assert main(sweep.split()) == 0
    assert capsys.readouterr().err.count("energy account is out") == 1


def test_it_is_told_in_the_window(launch):
    ui = launch("pendulum", tol=1e-2, method="RK45")
    ui.play(6)
    assert "energy account is out" in ui.message


def test_rounding_is_no_failure_even_when_no_energy_is_left_in_play():
    with warnings.catch_warnings(action="error"):
        simlab.run("pendulum", theta0=0)
        simulation = Simulation(Experiment(PENDULUM.build()))
        simulation.seek(2000)
        simulation.apply(Set({"g": 0}))
        simulation.apply(Act("place", (1, 1, 0)))
        simulation.seek(2300)
        assert simulation.value("energy") == 0 != simulation.value("drift")
        simulate(simulation.experiment(), np.arange(2300) / 200)
