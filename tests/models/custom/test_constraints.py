"""Constraints, against closed forms and against the same mechanism in one coordinate."""

import math

import numpy as np
import pytest
from matplotlib.mathtext import MathTextParser
from pytest import approx
from scipy.integrate import solve_ivp
from scipy.special import ellipj, ellipk

from simlab.core.engine.commands import Act, Command, Experiment, Set
from simlab.core.engine.motion import simulate
from simlab.core.mechanics.linear import minimal
from simlab.core.mechanics.oscillations import small_oscillations
from simlab.core.values.errors import SimlabError
from simlab.core.values.notices import SimlabWarning
from simlab.files.models import read_model
from simlab.studies.modes import NormalModes

G = 9.81

# A bob of 2 kg on a rod that is written twice. Its pivot may be shaken, and a wall brought near.
BOB = """
[parameters]
l = 1
lift = 0
extra = 0
creep = 0
[coordinates]
x = { start = 0.6, unit = "m" }
y = { start = -0.8, unit = "m" }
[inputs]
u = { min = -50, max = 50 }
[points.bob]
x = "x"
y = "y"
mass = 2
[forces]
x = "u"
[constraints]
rod = "sqrt(x^2 + (y - lift*t^2/2)^2) - l"
again = "2*(sqrt(x^2 + (y - lift*t^2/2)^2) - l - extra - creep*t^3)"
[equilibrium]
y = "l"
"""

# Five bars of 1 m and 1 kg. Twice a turn they all lie level, and the constraints lose rank.
DOUBLE_FOUR_BAR = """
[coordinates]
a1 = { start = "90deg", rate = -1 }
a2 = { start = "90deg", rate = -1 }
a3 = { start = "90deg", rate = -1 }
b1 = 0
b2 = 0
[constraints]
pin1_x = "cos(a1) + cos(b1) - 1 - cos(a2)"
pin1_y = "sin(a1) + sin(b1) - sin(a2)"
pin2_x = "cos(a2) + cos(b2) - 1 - cos(a3)"
pin2_y = "sin(a2) + sin(b2) - sin(a3)"
[equilibrium]
a1 = "-90deg"
a2 = "-90deg"
a3 = "-90deg"
""" + "".join(
    f'[points.bar_{a}]\nx = "{x} + cos({a})/2"\ny = "{y} + sin({a})/2"\n'
    f'angle = "{a}"\nmass = 1\ninertia = "1/12"\n'
    for a, x, y in [
        ("a1", 0, 0),
        ("a2", 1, 0),
        ("a3", 2, 0),
        ("b1", "cos(a1)", "sin(a1)"),
        ("b2", "1 + cos(a2)", "sin(a2)"),
    ]
)

LADDER = """
[coordinates]
x = 0.6
y = 0.8
[points.foot]
x = "x"
y = 0
mass = 1
[points.top]
x = 0
y = "y"
mass = 3
[constraints]
ladder = "sqrt(x^2 + y^2) - 1"
[contacts.kerb]
gap = "0.6 - x"
"""


def bob(**values):
    return read_model(BOB, "bob.toml").system(values)


def linkage(**values):
    return read_model(DOUBLE_FOUR_BAR, "bars.toml").system(values)


def run(system, until, *commands):
    return simulate(Experiment(system, commands), np.linspace(0, until, 1001))


def crank_angle(t, angle, rate):
    """The parallelogram is one pendulum, of inertia 3 and weight times arm 3.5·g."""
    return solve_ivp(
        lambda _, y: (y[1], -3.5 * G / 3 * math.cos(y[0])),
        (0, t[-1]), (angle, rate), "DOP853", t, rtol=1e-13, atol=1e-13,
    ).y[0]  # fmt: skip


def test_a_bob_on_a_rod_swings_as_the_elliptic_functions_say_and_never_drifts():
    trace, k = run(bob(), 200), math.sin(math.asin(0.6) / 2)
    angle = 2 * np.arcsin(k * ellipj(ellipk(k * k) - math.sqrt(G) * trace["t"], k * k)[0])
    assert trace["x"] == approx(np.sin(angle), abs=1e-5)
    assert np.hypot(trace["x"], trace["y"]) == approx(1, abs=1e-8)


def test_redundant_constraints_share_the_tension_with_the_least_squares():
    trace = run(bob(), 3)
    tension = 2 * G * (-3 * trace["y"] - 2 * 0.8)
    assert trace["rod_force"] == approx(-tension / 5, abs=1e-6)
    assert trace["again_force"] == approx(-2 * tension / 5, abs=1e-6)


def test_a_constraint_that_moves_does_work():
    trace = run(bob(x=0, y=-1, lift=3), 2)
    assert trace["rod_force"] + 2 * trace["again_force"] == approx(-2 * (G + 3))
    assert trace["work"][-1] == approx(2 * (G + 3) * 6)
    assert trace["drift"] == approx(0, abs=1e-7)


def test_a_constraint_bears_the_push_of_a_contact():
    trace = run(read_model(LADDER, "ladder.toml").system({}), 0.5)
    assert trace["ladder_force"] == approx(3 * G / 0.8)
    assert trace["kerb_force"] == approx(3 * G * 0.6 / 0.8)


def test_the_double_four_bar_keeps_its_energy_and_its_constraints():
    trace = run(linkage(), 10)
    a1, a2, a3, b1, b2 = (trace[it] for it in ("a1", "a2", "a3", "b1", "b2"))
    assert (a1[-1], a3[-1], b1[-1], b2[-1]) == approx((-30.17980086018284,) * 2 + (0, 0), abs=1e-6)
    assert trace["energy"] == approx(1.5 + 3.5 * G, abs=1e-7, rel=0)
    for left, coupler, right in np.exp(1j * np.array([(a1, b1, a2), (a2, b2, a3)])):
        assert np.abs(left + coupler - 1 - right).max() < 1e-7


@pytest.mark.parametrize(
    ("angle", "rate"), [(0.0, -2), (0.0, 0.5), (0.01, 0), (1e-3, 0), (-0.01, 0), (1, 30), (3, 0)]
)
def test_a_linkage_keeps_its_branch_through_singular_poses_at_any_speed(angle, rate):
    trace = run(linkage(a1=angle, a1_dot=rate), 4)
    assert trace["a3"] == approx(crank_angle(trace["t"], angle, rate), abs=1e-5)


def test_a_start_that_is_slightly_off_is_assembled():
    assert bob(l=1.01).start_phase == approx([0.6, 0, -math.sqrt(1.01**2 - 0.36), 0])


@pytest.mark.parametrize("length", [1e-3, 100])
def test_a_start_is_assembled_at_any_scale(length):
    assert math.hypot(*bob(l=length).start_phase) == approx(length)


def test_what_was_asked_for_is_kept_and_the_rest_follows():
    assert bob(y=-0.6, x_dot=3).start_phase == approx([0.8, 3, -0.6, 4])
    assert linkage(a2=-2, a3_dot=5).start_phase == approx([-2, 5] * 3 + [0] * 4, abs=1e-9)


def test_a_start_that_cannot_be_kept_is_said_to_be_moved():
    with pytest.warns(SimlabWarning, match="do not allow x = 3, so it starts at 0.6"):
        assert bob(x=3, y=-4).start()[:4] == approx([0.6, 0, -0.8, 0])


def test_what_cannot_be_assembled_is_refused_by_name():
    with pytest.raises(SimlabError, match=r"line (19|20).*constraint (rod|again) comes no nearer"):
        bob(extra=0.5).start()
    with pytest.raises(SimlabError, match="cannot be assembled"):
        run(bob(), 1, Command(20, Set({"extra": 0.5})))


def test_redundant_constraints_that_part_on_the_way_stop_the_run():
    with pytest.raises(SimlabError, match=r"locks: no pose keeps the constraint (rod|again)"):
        run(bob(creep=0.01), 1)


def test_a_linkage_that_is_driven_past_its_reach_stops_there():
    driven = LADDER.split("[contacts")[0] + 'drive = "x - 0.6 - t"'
    with pytest.raises(SimlabError, match=r"t = 0\.400.*locks"):
        run(read_model(driven, "ladder.toml").system({}), 1)


def test_a_slider_reassembles_the_mechanism_with_no_drift():
    trace = run(bob(), 2, Command(100, Set({"l": 1.5})))
    assert np.hypot(trace["x"], trace["y"])[trace["t"] > 0.501] == approx(1.5, abs=1e-8)
    assert trace["drift"] == approx(0, abs=1e-7)


@pytest.mark.parametrize("target", [(3, 4), (-0.3, -0.4), (-4, 3)])
def test_placing_stops_at_the_nearest_point_of_the_circle(target):
    system = bob()
    state = system.start()
    system.act("place", (1, *target), 0.0, state)
    assert state[[0, 2]] == approx(np.array(target) / math.hypot(*target), abs=1e-3)
    assert math.hypot(*state[[0, 2]]) == approx(1, abs=1e-10)


def test_the_hand_pulls_along_the_constraints():
    trace = run(bob(), 3, Command(0, Act("hold", (1, 1.2, 0.9))))
    assert (trace["x"][-1], trace["y"][-1]) == approx((0.8, 0.6), abs=1e-3)
    assert np.hypot(trace["x"], trace["y"]) == approx(1, abs=1e-8)
    assert trace["drift"] == approx(0, abs=1e-6)
    assert trace["rod_force"][-1] + 2 * trace["again_force"][-1] == approx(2 * G * 0.6, rel=1e-2)


def test_a_and_b_are_in_independent_coordinates_with_the_rods_stiffness():
    linear = minimal(bob(l=2))
    assert linear.states == ("x", "x_dot")
    assert np.hstack([*linear]) == approx(np.array([[0, 1, 0], [G / 2, 0, 0.5]]))


def test_modes_are_one_for_each_degree_of_freedom():
    assert small_oscillations(bob(l=2)).rates == approx([math.sqrt(G / 2)])
    theory = small_oscillations(linkage())
    assert theory.rates == approx([math.sqrt(3.5 * G / 3)])
    assert theory.shapes[0] == approx([1, 1, 1, 0, 0])
    *_, report = NormalModes(None, {"mode": 3, "amplitude": 0.1}).run(linkage())
    assert len(report.table.rows) == 1


def test_lqr_balances_a_bob_on_its_rod():
    trace = run(bob(x=0.28, y=0.96, controller="lqr"), 12)
    assert (trace["x"][-1], trace["y"][-1]) == approx((0, 1), abs=1e-4)


def test_the_linear_theory_refuses_a_constraint_that_moves():
    with pytest.raises(SimlabError, match="constraint rod moves with time"):
        minimal(bob(lift=1))


def test_the_equations_show_the_constraints_and_their_multipliers():
    *_, constraint, foot, top = read_model(LADDER, "ladder.toml").system({}).equations()
    assert constraint.caption == "Constraints"
    for equation in (foot, top):
        assert r"\lambda_{1}" in equation.latex
        MathTextParser("path").parse(f"${equation.latex}$")
