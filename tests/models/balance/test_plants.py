"""Links with inertia, outputs, names, limits, and entries that vary with t."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp
from scipy.linalg import solve_continuous_are
from scipy.special import airy

import simlab
from simlab.core.engine.commands import Experiment
from simlab.core.mechanics.exercise import view
from simlab.core.values.formulas import FUNCTIONS
from simlab.files.setup_writing import setup_text
from simlab.files.setups import Setup
from simlab.models.balance import BALANCE
from simlab.models.balance.system import Balance

ARGUMENTS = {1: "(t + 0.7)/4", 2: "t/2, 1 - t"}

sizes = st.floats(0.1, 10)


@given(sizes, sizes, sizes, sizes, sizes, st.floats(0.05, 1))
def test_a_rod_has_the_textbooks_matrices(M, m, b, inertia, length, center):
    links = {"mass": m, "length": length, "center": center, "inertia": inertia}
    plant = Balance({"cart_mass": M, "friction": b, **links}).linear
    ml, J, g = m * length * center, inertia + m * (length * center) ** 2, 9.81
    p = (M + m) * J - ml**2
    accelerations = np.array([[-J * b, -(ml**2) * g, J], [ml * b, ml * g * (M + m), -ml]]) / p
    np.testing.assert_allclose(np.hstack([plant.A[1::2, 1:3], plant.B[1::2]]), accelerations, 1e-9)


@pytest.mark.parametrize(
    ("preset", "output", "numerator", "denominator"),
    [
        ("textbook", [0, 0, -1, 0], [4.5455, 0], [1, 0.1818, -31.1818, -4.4545]),
        ("dc-motor", None, [0.01], np.polyadd(np.polymul([0.01, 0.1], [0.5, 1]), [0.01**2])),
        ("aircraft-pitch", None, [1.151, 0.1774], [1, 0.739, 0.921, 0]),
    ],
)
def test_the_presets_have_the_printed_transfer_functions(preset, output, numerator, denominator):
    system = BALANCE.build(preset)
    A, B = system.linear.A, system.linear.B
    for s in (0.1j, 2j, 30j):
        found = (output or system.C[0]) @ np.linalg.solve(s * np.eye(len(A)) - A, B)
        assert found == pytest.approx(np.polyval(numerator, s) / np.polyval(denominator, s), 1e-3)


def test_the_textbook_cart_follows_newtons_laws():
    M, m, b, inertia, arm, g, limit = 0.5, 0.2, 0.1, 0.006, 0.3, 9.8, 5
    plant = BALANCE.build("textbook").linear
    K = plant.B.T @ solve_continuous_are(plant.A, plant.B, np.diag([10, 1, 100, 1]), 1)

    def rates(t, y):
        u, sin, cos = np.clip(-K[0] @ y, -limit, limit), math.sin(y[2]), math.cos(y[2])
        mass = [[M + m, m * arm * cos], [m * arm * cos, inertia + m * arm**2]]
        forces = u - b * y[1] + m * arm * y[3] ** 2 * sin, m * g * arm * sin
        a, alpha = np.linalg.solve(mass, forces)
        return y[1], a, y[3], alpha

    run = simlab.run("balance", preset="textbook", until=2, theta0=0.4, max_force=limit)
    expected = solve_ivp(rates, (0, 2), [0, 0, 0.4, 0], t_eval=run["t"], rtol=1e-11, atol=1e-12)
    assert run["u"].max() == limit
    np.testing.assert_allclose([run["x"], run["theta1"]], expected.y[::2], atol=1e-7)


def test_three_free_rods_keep_their_energy_and_momentum():
    links = {
        "mass": [0.3, 0.1, 0.5],
        "length": [0.5, 1.1, 0.7],
        "center": [0.5, 0.2, 0.9],
        "inertia": [0.01, 0.03, 0.002],
    }
    run = simlab.run("balance", until=3, **links, controller="none", theta0=0.4, track=100)
    mass, length, center, inertia = map(np.array, links.values())
    theta, omega = (np.array([run[f"{it}{i}"] for i in "123"]).T for it in ("theta", "omega"))

    def at_centres(along):
        return (length * along).cumsum(1) - (1 - center) * length * along

    vx = run["v"][:, None] + at_centres(omega * np.cos(theta))
    vy, y = at_centres(omega * np.sin(theta)), at_centres(np.cos(theta))
    energy = run["v"] ** 2 / 2 + ((vx**2 + vy**2) / 2 + 9.81 * y) @ mass + omega**2 @ inertia / 2
    assert np.ptp(y[:, -1]) > 3 and np.ptp(energy) < 1e-6
    assert np.abs(run["v"] + vx @ mass).max() < 1e-7


def test_outputs_names_and_a_limit_for_each_input():
    plant = {"A": [[0, 0], [0, 0]], "B": np.eye(2), "C": [1, 2], "D": [10, 100], "x0": [5, -5]}
    run = simlab.run("balance", until=1, **plant, u_max=[0.5, 2], state_names=["level", "heat"])
    assert [run[it][-1] for it in ("level", "heat", "u1", "u2")] == pytest.approx(
        [4.5, -3, -0.5, 2]
    )
    assert run["y1"][-1] == pytest.approx(4.5 - 6 - 5 + 200)


def test_an_exercise_shows_the_output_of_a_hidden_a_but_not_of_a_hidden_c():
    motor = BALANCE.build("dc-motor")
    assert "y1" in view(motor, ["A"]).signals and "y1" not in view(motor, ["C"]).signals


def test_a_new_size_fits_what_was_not_given():
    system = BALANCE.build("dc-motor").replace({"states": 3, "inputs": 2})
    assert (system.C, system.D, system.u_max) == (((1, 0, 0),), ((0, 0),), (240, 240))
    assert [it.name for it in system.variables] == ["x1", "x2", "x3"]


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"C": [1, 0, 0]}, "C must have 2 columns"),
        ({"C": [1, 0], "D": [1, 2]}, "D must be 1×1"),
        ({"D": 1}, "D must be 0×1"),
        ({"u_max": [1, 2]}, "u_max has 2 entries, but inputs is 1"),
        ({"state_names": "a"}, "A has 2 states"),
        ({"state_names": "a, u"}, "names another signal"),
        ({"state_names": "a, 2b"}, "cannot name a state"),
        ({"A": "[k*t]"}, "depend on t alone"),
        ({"A": "[open(t)]"}, "no function"),
        ({"A": "[min(t)]"}, "min takes 2 values, with a comma between"),
        ({"A": "[2t]"}, "put an operator"),
        ({"A": "[1/t]"}, "no value at t = 0 s"),
        ({"A": "[1e13+t]"}, "must be from"),
        ({"B": "[0; sqrt(1-t)]", "design_time": 2}, "of B has no value at t = 2 s"),
    ],
)
def test_what_does_not_fit_is_explained(values, words):
    with pytest.raises(simlab.SimlabError, match=words):
        Balance({"plant": "linear", **values})


@pytest.mark.parametrize(
    "text",
    [
        "[0 max(t, 1); -1 - t -t]",
        "A = [0, max(t,1); -1-t, -t];",
        '[[0, "max(t, 1)"], ["-1 - t", "-t"]]',
        "0\tmax(t, 1)\n-1-t\t-t\n",
        [[0, "max(t, 1)"], ["-1 - t", "-t"]],
    ],
)
def test_formulas_are_typed_or_pasted_like_numbers(text):
    assert Balance({"A": text}).A == ((0, "max(t,1)"), ("-1-t", "-t"))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_compiled_code_has_each_function(name):
    function = FUNCTIONS[name]
    call = f"{name}({ARGUMENTS[function.arity]})"
    system = Balance({"A": [[f"1 - 3*{call}/pi + 2^t*90deg"]], "B": 0, "x0": 1})
    value = function.compute(*[0.35, 0.3][: function.arity])
    rate = system.dynamics(system.start()).rates_at(0.7, system.start())[0]
    assert rate == pytest.approx(1 - 3 * value / math.pi + 2**0.7 * math.pi / 2, 1e-13)


def test_airys_equation_from_a_saved_setup(tmp_path):
    ai, slope, *_ = airy(0)
    system = Balance({"A": "[0 1; -t 0]", "x0": [ai, -slope], "controller": "none"})
    (path := tmp_path / "a.toml").write_text(setup_text(Setup(BALANCE, Experiment(system))))
    run = simlab.run(path, until=10)
    np.testing.assert_allclose(run["x1"], airy(-run["t"])[0], atol=1e-8)


def test_the_gain_is_designed_for_one_moment():
    """With ẋ = ax + u and unit weights, K = a + √(a² + 1)."""
    run = simlab.run("balance", until=1, A="[t]", B=1, x0=0.1, design_time=2)
    assert run["x1"][-1] == pytest.approx(0.1 * math.exp(0.5 - 2 - math.sqrt(5)), 1e-6)


def test_stable_poles_at_every_moment_are_not_given_as_stability():
    """Markus and Yamabe's example has the poles −0.25 ± 0.66i at every t, and grows as e^(t/2)."""
    A = "[-1+1.5*cos(t)^2, 1-1.5*sin(t)*cos(t); -1-1.5*sin(t)*cos(t), -1+1.5*sin(t)^2]"
    values = {"A": A, "B": [0, 0], "x0": [1, 0]}
    run, system = simlab.run("balance", until=12, **values), Balance(values)
    np.testing.assert_allclose(np.hypot(run["x1"], run["x2"]), np.exp(run["t"] / 2), 1e-7)
    assert "varies with t" in run.marks[0].label and "prove nothing" in system.caveat
    assert math.isnan(BALANCE.measures["decay"].compute(system))
    with pytest.raises(simlab.SimlabError, match="poles say nothing of stability"):
        simlab.study("balance", "linear", **values)


@pytest.mark.parametrize("entry", ["sqrt(1-t)", "min(sqrt(1-t), 5)", "-1/(1-t)^0.5", "log(1-t)"])
def test_an_entry_that_loses_its_value_stops_the_run_and_is_named(entry):
    with pytest.raises(simlab.SimlabError, match=r"t = 1.000 s.* row 1, column 1 of A has no"):
        simlab.run("balance", until=2, A=[[entry]], B=1, x0=1)


def test_a_set_point_beyond_the_track_is_said_to_be():
    with pytest.warns(simlab.SimlabWarning, match="aims for the track's end"):
        assert simlab.run("balance", until=0.01, set_point=-2)["goal"][0] == -1.5


@pytest.mark.parametrize(
    ("pulse", "area"),
    [
        ("(sign(t-7.31) - sign(t-7.32))/2", 0.01),
        ("max(0, 1 - 100*abs(t-7.31))", 0.01),
        ("exp(-((t-7.31)/0.003)^2)", 0.003 * math.sqrt(math.pi)),
    ],
)
def test_a_short_pulse_is_not_stepped_over(pulse, area):
    run = simlab.run("balance", until=9, A=[[pulse]], B=0, x0=1, controller="none")
    assert [run["x1"][-1], run["x1_linear"][-1]] == pytest.approx([math.exp(area)] * 2, 1e-6)
