"""Impacts, lasting contact and Coulomb friction, against closed forms."""

import math
from functools import cache

import numpy as np
import pytest
from pytest import approx
from scipy.integrate import solve_ivp
from scipy.optimize import brentq

from simlab.core.engine.commands import Experiment
from simlab.core.engine.motion import Motion, simulate
from simlab.core.values.errors import SimlabError
from simlab.files.models import read_model

G = 9.81

# One derivation serves many cases: each parameter switches a term on.
BALL = """
[parameters]
e = 0
mu = 0
slope = 0
shake = 0
w = 10
belt = 0
k = 0
dry = 0
roof = 100
descent = 0
[coordinates]
x = 0
y = 0
[points.ball]
x = "x"
y = "y"
mass = 2
[energy]
potential = "k/2 * x^2"
[contacts.floor]
gap = "y*cos(slope) + x*sin(slope) - shake*(1 - cos(w*t))"
slip = "x_dot*cos(slope) - y_dot*sin(slope) - belt"
restitution = "e"
friction = "mu"
[contacts.ceiling]
gap = "roof - descent*t - y"
[friction]
x = "dry"
"""

STRING = """
[coordinates]
x = { start = 0, rate = 5.8 }
y = -1
[points.bob]
x = "x"
y = "y"
mass = 1
[contacts.string]
gap = "1 - sqrt(x^2 + y^2)"
"""

# A disc of radius R, or a bar that reaches L to each side.
BODY = """
[parameters]
R = 0
L = 0
I = 0.0625
e = 0
mu = 0
[coordinates]
x = 0
y = 1
a = 0
[points.body]
x = "x"
y = "y"
angle = "a"
mass = 2
inertia = "I"
[contacts.heel]
gap = "y - R - L*sin(a)"
slip = "x_dot + (R + L*sin(a))*a_dot"
friction = "mu"
restitution = "e"
[contacts.toe]
gap = "y - R + L*sin(a)"
slip = "x_dot + (R - L*sin(a))*a_dot"
friction = "mu"
restitution = "e"
"""

ROW = (
    "[parameters]\ne = 1\n[coordinates]\n"
    + "".join(f"x{i} = {i}\n" for i in range(5))
    + "".join(f'[points.b{i}]\nx = "x{i}"\nmass = 1\n' for i in range(5))
    + "".join(
        f'[contacts.c{i}]\ngap = "x{i + 1} - x{i} - 1"\nrestitution = "e"\n' for i in range(4)
    )
)


@cache
def model_of(text):
    return read_model(text, "m.toml")


def run(text, until, **values):
    return simulate(Experiment(model_of(text).system(values), ()), np.linspace(0, until, 201))


def ends(trace, **expected):
    assert {name: trace[name][-1] for name in expected} == approx(expected, abs=1e-7)
    assert np.abs(trace["drift"]).max() < 1e-7


def times_of(trace, kind):
    return [it.t for it in trace.marks if it.kind == kind]


def test_each_bounce_is_at_its_time():
    trace, fall = run(BALL, 2, y=1, e=0.8), math.sqrt(2 / G)
    assert times_of(trace, "impact") == approx([fall, 2.6 * fall, 3.88 * fall], abs=1e-10)
    ends(trace, y=0.26074172832705733, floor_force=0, heat=2 * G * (1 - 0.8**6))


@pytest.mark.parametrize("e", [0, 0.3, 0.8, 0.99])
def test_bounces_die_out_in_finite_time(e):
    end = math.sqrt(2 / G) * (1 + e) / (1 - e)
    trace = run(BALL, end + 2, y=1, e=e)
    assert times_of(trace, "landed") == approx([end], rel=1e-4)
    ends(trace, y=0, y_dot=0, floor_force=2 * G, heat=2 * G)


def test_a_thousand_elastic_bounces_keep_their_time_and_height():
    trace = run(BALL, 2000 * math.sqrt(2 / G), y=1, e=1)
    assert len(times_of(trace, "impact")) == 1000
    ends(trace, y=1, heat=0)


def test_an_elastic_bounce_too_low_to_see_becomes_lasting_contact():
    motion = Motion.alone(model_of(BALL).system({"e": 1, "y_dot": 1e-5}))
    assert motion.preview(np.array([5.0]), steps=200)[:, :4] == approx(np.zeros((1, 4)), abs=1e-10)


def test_a_block_that_bounces_as_it_slides_loses_the_speed_that_its_weight_takes():
    ends(run(BALL, 3, y=0.2, x_dot=9, e=0.7, mu=0.2), x_dot=9 - 0.2 * G * 3)


def test_a_graze_that_lasts_far_less_than_a_tick_is_an_impact():
    trace = run(BALL, 0.6, y_dot=math.sqrt(2 * G * (1 + 1e-7)), roof=1)
    ends(trace, heat=2 * G * 1e-7)
    assert len(times_of(trace, "impact")) == 1


def test_a_shaken_table_lets_go_when_it_falls_faster_than_gravity():
    trace = run(BALL, 0.3, shake=0.2)
    leaves = math.acos(-G / 20) / 10
    assert times_of(trace, "lifted") == approx([leaves], abs=1e-8)
    height, speed = 0.2 * (1 - math.cos(10 * leaves)), 2 * math.sin(10 * leaves)
    ends(trace, y_dot=speed - G * (0.3 - leaves), work=speed**2 + 2 * G * height, heat=0)


@pytest.mark.parametrize("mu", [0, 0.3, 0.546, 0.547, 2])
def test_a_block_slides_only_down_a_slope_steeper_than_its_friction(mu):
    push, pull = 2 * G * math.cos(0.5), 2 * G * math.sin(0.5)
    friction = min(mu * push, pull)
    way = pull - friction  # in 2 s, with 2 kg
    trace = run(BALL, 2, slope=0.5, mu=mu)
    ends(trace, x=way * math.cos(0.5), floor_force=push, floor_friction=-friction)
    ends(trace, heat=friction * way)


def test_a_belt_carries_a_block_until_the_spring_pulls_it_loose():
    trace = run(BALL, 3, belt=0.5, x_dot=0.5, mu=0.4, k=8)
    loose = 0.4 * 2 * G / 8
    assert times_of(trace, "slipped") == approx([loose / 0.5], abs=1e-7)
    ends(trace, x=loose + 0.25 * math.sin(2 * (3 - loose / 0.5)))


@pytest.mark.parametrize("friction", [{"mu": 0.1}, {"dry": 0.2 * G}])
def test_dry_friction_takes_the_same_from_each_swing_and_then_sticks(friction):
    trace = run(BALL, 10, x=1, k=20, **friction)
    assert times_of(trace, "stuck") == approx([5 * math.pi / math.sqrt(10)], abs=1e-7)
    ends(trace, x=-0.019, x_dot=0, heat=2 * 4.998195)
    assert np.ptp(trace["x"][120:]) < 1e-14


@pytest.mark.parametrize(("mu", "left"), [(0.1, 2.4), (0.4, 0.6), (0.9, 0)])
def test_friction_in_an_impact_slows_the_slip_and_never_reverses_it(mu, left):
    ends(run(BALL, 0.1, x_dot=3, y_dot=-4, e=0.5, mu=mu), x_dot=left, y_dot=2 - G / 10)


def test_a_string_goes_slack_and_snaps_taut():
    trace = run(STRING, 3)
    assert [it.kind for it in trace.marks] == ["lifted", "impact", "landed"]
    ends(trace, x=0.41467247608315855, y=-0.9099707344629618, string_force=9.441747993129994)


def test_a_disc_skids_and_then_rolls_though_its_contact_is_given_twice():
    trace = run(BODY, 2, R=0.25, y=0.25, x_dot=3, mu=0.3)
    ends(trace, x=4.16989466530751, x_dot=2, a_dot=-8, heat=3)
    assert trace["heel_force"] + trace["toe_force"] == approx(2 * G)
    assert times_of(trace, "stuck")[0] == approx(1 / (0.3 * G))


def test_a_bar_that_falls_flat_rebounds_flat_and_rests_on_both_ends():
    trace = run(BODY, 3, L=0.5, I=1 / 6, e=0.5, mu=0.3)
    assert np.abs(trace["a"]).max() < 1e-7
    ends(trace, y=0, heel_force=G, toe_force=G, heat=2 * G)


def test_a_toppling_rod_slips_when_its_foot_needs_more_friction_than_there_is():
    start, mu = 1.5, 0.3

    def spin(a):
        return -math.sqrt(3 * G * (math.sin(start) - math.sin(a)))

    def spare(a):
        rate, change = spin(a), -1.5 * G * math.cos(a)
        along = -(change * math.sin(a) + rate**2 * math.cos(a)) / 2
        return mu * (G + (change * math.cos(a) - rate**2 * math.sin(a)) / 2) - abs(along)

    angle = brentq(spare, 0.95, start)
    fall = solve_ivp(
        lambda t, y: (y[1], -1.5 * G * math.cos(y[0])),
        (0, 2),
        (start, 0),
        events=lambda t, y: y[0] - angle,
        rtol=1e-11,
        atol=1e-12,
    )
    trace = run(BODY, 0.9, L=0.5, I=1 / 6, mu=mu, a=start, y=math.sin(start) / 2)
    assert times_of(trace, "slipped")[0] == approx(fall.t_events[0][0], abs=1e-7)


@pytest.mark.parametrize("spin", [0, 10])  # no solution, and two
def test_painleves_rod_stops_and_says_why(spin):
    pose = {"L": 0.5, "I": 1 / 6, "a": 1.1, "y": math.sin(1.1) / 2, "x_dot": -8}
    pose |= {"a_dot": spin, "y_dot": spin * math.cos(1.1) / 2}
    with pytest.raises(SimlabError, match=r"t = 0.000 s.*line 21.* at heel .*Painlevé"):
        run(BODY, 0.1, mu=1.4, **pose)
    ends(run(BODY, 0.1, mu=1.3, **pose))  # the paradox begins at 4/3


def test_a_ball_with_no_room_left_is_jammed():
    with pytest.raises(SimlabError, match=r"t = 1.000 s.*is jammed"):
        run(BALL, 2, roof=1, descent=1)


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_as_many_balls_leave_a_row_as_strike_it(count):
    striking = {f"x{i}": i - 0.5 for i in range(count)} | {f"x{i}_dot": 1 for i in range(count)}
    ends(run(ROW, 1, **striking), heat=0, **{f"x{i}_dot": float(i >= 5 - count) for i in range(5)})


@pytest.mark.parametrize("e", [0, 0.05])
def test_a_row_with_little_bounce_moves_off_as_one(e):
    ends(run(ROW, 1, e=e, x0=-0.5, x0_dot=1), heat=0.4, **{f"x{i}_dot": 0.2 for i in range(5)})


def test_the_motion_does_not_depend_on_how_it_is_sampled():
    system = model_of(BODY).system({"L": 0.5, "I": 1 / 6, "e": 0.6, "mu": 0.4, "a": 0.7})
    often = Motion.alone(system).states(np.linspace(0, 1, 1001))
    assert np.array_equal(often[-1], Motion.alone(system).states(np.array([1.0]))[0])
