"""Models at work: odd names, the hand, the energy balance, the cache, and what goes wrong."""

import math
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.mathtext import MathTextParser
from pytest import approx

from simlab.core.compiler.cache import cache_folder
from simlab.core.engine.commands import Act, Command, Experiment, Set
from simlab.core.engine.motion import simulate
from simlab.core.engine.simulation import Simulation
from simlab.core.mechanics.linear import linearised
from simlab.core.values.errors import SimlabError
from simlab.files.models import read_model
from simlab.files.places import assets
from simlab.files.setup_reading import open_setup, read_setup
from simlab.files.setup_writing import setup_text
from simlab.files.setups import Setup
from simlab.models.custom import recipe
from simlab.studies.linearisation import Linearisation

SPRING = """
[parameters]
"{k}" = 4
[coordinates]
"{x}" = 1
[energy]
kinetic = "{x}_dot**2 / 2"
potential = "{k} * {x}^2 / 2"
"""

# One derivation serves many cases: each parameter switches a term on.
ROUGH = """
[parameters]
root = 0
pole = 0
runaway = 0
vee = 0
wall = 0
power = 0
n = 3
thinning = 0
coupling = 0
[coordinates]
x = 1
y = 0
[energy]
kinetic = "(1 + thinning*(x - 1)) * x_dot^2/2 + y_dot^2/2 + coupling*sin(y)*x_dot*y_dot"
potential = '''sqrt(1 + root*(x - 1)) - 1/(1 + pole*(x - 1)) - runaway*x^4
    + vee*abs(x) + wall*max(x, 0)^2/2 + power*abs(x)^n'''
"""


def gallery(name):
    return open_setup(assets() / "models" / f"{name}.toml").model


def run(system, until, *commands):
    return simulate(Experiment(system, commands), np.linspace(0, until, 201))


@pytest.mark.parametrize(
    ("k", "x"),
    [
        ("lambda", "gamma"),
        ("N", "E"),
        ("λ", "θ₁"),
        ("start", "name"),
        ("values", "signals"),
        ("twin", "twin_offset"),
        ("tol", "method"),
        ("energy", "distance"),
        ("duration", "drift"),
        ("__import__", "_"),
        ("pi", "sin"),
        ("k_a_b", "g"),
        ("X", "x"),
        ("жесткость", "Beta2"),
    ],
)
def test_any_name_is_an_ordinary_name(k, x):
    model = read_model(SPRING.format(k=k, x=x), "m.toml")
    system = model.system({k: 9, model.system.own("twin"): True})
    trace = run(system, 2)
    assert trace[x] == approx(np.cos(3 * trace["t"]), abs=1e-9)
    gap = trace["distance_" if x == "distance" else "distance"]
    assert gap[0] == approx(1e-3)
    assert model.measures["period"].compute(system) == approx(math.tau / 3)
    for equation in system.equations():
        assert "@" not in equation.latex
        MathTextParser("path").parse(f"${equation.latex}$")
    again = read_setup(setup_text(Setup(model, Experiment(system))), "saved.toml")
    assert again.experiment.system.values == system.values


def test_the_equations_bear_the_users_names():
    equations = read_model(SPRING.format(k="kappa", x="θ1"), "m.toml").build().equations()
    motion = equations[-1].latex.replace("{", "").replace("}", "").replace(" ", "")
    assert motion == r"\ddot\theta_1=-\kappa\theta_1"


def test_no_word_of_the_users_reaches_the_generated_source():
    system = read_model(SPRING.format(k="zebra", x="walrus"), "m.toml").system
    for job in ("motion", "equations"):
        source = (cache_folder() / f"{system.code(job).__name__}.py").read_text(encoding="utf-8")
        assert "zebra" not in source and "walrus" not in source


def test_a_second_start_and_an_unpickled_system_need_no_sympy():
    model = gallery("spring-pendulum")
    model.prepare()
    system = model.system({"k": 55})
    script = (
        "import pickle, sys, numpy, simlab.core.engine.motion as it;"
        "system = pickle.load(sys.stdin.buffer); system.prepare();"
        "print(repr(float(it.simulate(it.Experiment(system), numpy.array([3.0]))['r'][0])),"
        "'sympy' in sys.modules)"
    )
    # A child that had to derive would be seen: it could not start one of its own.
    script = f"import sys; sys.executable = ''; {script}"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    printed = subprocess.check_output(
        [sys.executable, "-c", script], input=pickle.dumps(system), env=environment
    )
    assert printed.decode().split() == [repr(float(run(system, 3)["r"][-1])), "False"]


def test_a_derivation_is_stopped_at_its_deadline(monkeypatch):
    monkeypatch.setattr(recipe, "MAX_SECONDS", 0.05)
    model = read_model(SPRING.format(k="k", x="x").replace("^2 / 2", "^2 / 7.25"), "m.toml")
    with pytest.raises(SimlabError, match=r"m.toml, line 5: deriving .* more than 0.05 s"):
        model.prepare()


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"root": 1}, "line 17: .* reaches 0, where the domain of sqrt ends"),
        ({"pole": 1}, "line 17: it divides by .*, which reaches 0"),
        ({"runaway": 1}, "line 13: x changes too fast"),
        ({"thinning": 1, "x_dot": -1}, "line 13: the mass matrix turns singular: x has no inertia"),
        ({"coupling": 1, "y_dot": 1}, "turns singular: x and y can move together"),
        ({"root": 1, "x": -3}, "line 17: at the start, sqrt needs a value of 0 or more, .* is -3"),
        ({"root": 1, "x": 0}, "line 17: at the start, .* the domain of sqrt ends"),
        ({"thinning": 1, "x": 0}, "line 13: at the start, x has no inertia"),
        ({"thinning": 1, "x": -1}, "line 13: at the start, x has a negative inertia"),
        ({"coupling": 1, "y": "90deg"}, "at the start, the mass matrix is singular: x and y"),
    ],
)
def test_a_failure_names_its_line_and_cause(values, message):
    with pytest.raises(SimlabError, match=message):
        run(read_model(ROUGH, "m.toml").system(values), 10)


def test_a_change_that_leaves_the_domain_is_refused_and_the_run_goes_on():
    simulation = Simulation(Experiment(read_model(ROUGH, "m.toml").system({"x": -1})))
    with pytest.raises(SimlabError, match="with that change, sqrt needs"):
        simulation.apply(Set({"root": 1}))
    simulation.seek(100)
    assert (simulation.tick, simulation.value("x")) == (100, -1)


def test_functions_with_corners_have_their_everyday_derivatives():
    model = read_model(ROUGH, "m.toml")
    assert model.measures["period"].compute(model.system({"vee": 2})) == approx(4, rel=1e-7)
    bounce = run(model.system({"wall": 4, "x": 0, "x_dot": 1}), 3)
    assert bounce["x"][-1] == approx(math.pi / 2 - 3, abs=1e-7)
    square = run(model.system({"power": 2, "n": 2, "x": 0, "x_dot": 1}), 3)
    assert square["x"] == approx(np.sin(2 * square["t"]) / 2, abs=1e-8)


def test_a_driven_point_does_the_work_that_newton_says():
    trace = simulate(
        Experiment(gallery("kapitza-pendulum").system({"theta": 0})), np.linspace(0, 0.2, 50)
    )
    height, speed = 0.08 * np.cos(80 * trace["t"]), -6.4 * np.sin(80 * trace["t"])
    assert trace["work"] == approx(speed**2 / 2 + 9.81 * (height - 0.08), abs=1e-8)


@pytest.mark.parametrize(
    ("name", "point", "target"),
    [
        ("spring-pendulum", "bob", (1.5, 0.5)),
        ("double-pendulum", "lower", (1.0, 0.8)),
        ("gantry-crane", "load", (2.0, -1.2)),
        ("bead-on-a-hoop", "bead", (-0.6, 0.8)),
        ("kepler-orbit", "planet", (1.0, 2.0)),
    ],
)
@pytest.mark.parametrize(("gesture", "within"), [("hold", 0.02), ("place", 1e-6)])
def test_a_hand_takes_a_point_where_it_is_wanted(name, point, target, gesture, within):
    system = gallery(name).build()
    number = [it.name for it in system.description.points].index(point) + 1
    command = Command(0, Act(gesture, (number, *target)))
    trace = run(system, 3, command, Command(300, Set({"tol": 1e-10})))
    at = -1 if gesture == "hold" else 0
    assert (trace[f"{point}_x"][at], trace[f"{point}_y"][at]) == approx(target, abs=within)
    assert np.abs(trace["drift"]).max() < 1e-6


@given(
    st.sampled_from(["hold", "place"]),
    st.integers(-1, 6),
    st.tuples(st.floats(-4, 4), st.floats(-4, 4)),
    st.floats(0.2, 3),
)
def test_no_gesture_or_change_upsets_the_energy_balance(gesture, point, target, length):
    commands = (
        Command(10, Act(gesture, (point, *target))),
        Command(60, Set({"l": length})),
        Command(90, Act("release")),
        Command(120, Act("push", (point, 1))),
    )
    trace = run(gallery("kapitza-pendulum").build(), 1, *commands)
    assert np.abs(trace["drift"]).max() < 1e-6


def test_a_push_accelerates_a_point_sideways():
    trace = run(
        gallery("kepler-orbit").system({"x": 4, "mu": 0.5}), 0.1, Command(0, Act("push", (2, -1)))
    )
    assert trace["x_dot"][-1] == approx(-0.4, rel=0.02)


def test_a_false_equilibrium_is_refused():
    model = gallery("gantry-crane")
    tilted = read_model(model.source.replace("theta = 0\n", "theta = 0.1\n"), "m.toml")
    with pytest.raises(SimlabError, match=r"line \d+: this is no equilibrium: x accelerates"):
        linearised(tilted.build())
    with pytest.raises(SimlabError, match="names no equilibrium"):
        linearised(gallery("kepler-orbit").build())


def test_a_driven_model_has_a_and_b_only_with_its_drive_off():
    source = gallery("kapitza-pendulum").source + "[equilibrium]\ntheta = 0"
    system = read_model(source, "m.toml").build()
    with pytest.raises(SimlabError, match="change with time"):
        linearised(system)
    assert approx(np.array([[0, 1], [9.81, -0.05]])) == linearised(system.replace({"a": 0})).A


def test_the_study_shows_the_poles_of_the_open_and_the_closed_loop():
    (report,) = Linearisation().run(gallery("gantry-crane").build("steadied").replace({"c": 0}))
    opened, closed = report.charts[0].series
    assert sorted(opened.y) == approx([-math.sqrt(9.81), 0, 0, math.sqrt(9.81)], abs=1e-7)
    assert closed.x.max() < 0
    assert report.table.header == ("rate of", "x", "x_dot", "theta", "theta_dot", "F")


def test_a_planet_can_be_dragged():
    orbit = """
        parameters = { g = 0 }
        coordinates = { x = 1.5e11, y = { start = 0, rate = 3e4 } }
        points.earth = { x = "x", y = "y", mass = 6e24 }
        energy = { potential = "-8e44 / sqrt(x^2 + y^2)" }
    """
    simulation = Simulation(Experiment(read_model(orbit, "orbit.toml").build()))
    for action, place in (("place", (0, 2e11)), ("hold", (-1e11, 1e11))):
        simulation.apply(Act(action, (1, *place)))
        simulation.seek(simulation.tick + 400)
        assert [simulation.value(it) for it in "xy"] == pytest.approx(place, abs=1e8)
