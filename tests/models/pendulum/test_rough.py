"""Air drag and dry friction, against closed forms and an independent integration."""

import math
from itertools import islice, product

import numpy as np
import pytest
from matplotlib.mathtext import MathTextParser
from scipy.integrate import solve_ivp
from scipy.optimize import brentq

from simlab.core.engine.commands import Act, Command, Experiment
from simlab.core.engine.integrator import Plane
from simlab.core.engine.motion import Motion, simulate
from simlab.core.mechanics.points import motion_at
from simlab.core.values.errors import SimlabError
from simlab.models.pendulum import DAMPED, PENDULUM, rough
from simlab.models.pendulum.decay import measured_decay
from simlab.models.pendulum.periods import period, recorded_turns

G = 9.81


def link(**values):
    return DAMPED.system({"damping": 0, "ghost": False, **values})


def run(system, until, commands=()):
    return simulate(Experiment(system, commands), np.linspace(0, until, 1001))


def turns(system, count):
    crossings = Motion.alone(system, plane=Plane(1)).crossings(20)
    return [system.theta0[0], *(it.state[0] for it in islice(crossings, count))]


def report(model, name, values, **options):
    system = model.system(values)
    return list(model.study(name, system, options).reports(system))[-1]


def coulomb_turn(angle, share):
    """The next amplitude, negative if on the same side: the height lost is the friction's work."""
    return brentq(
        lambda b: math.cos(b) - math.cos(angle) - share * (angle + b),
        -math.asin(share),
        angle,
        xtol=1e-15,
    )


@pytest.mark.parametrize("method", ["Taylor", "DOP853", "RK45"])
def test_each_half_swing_loses_the_work_of_friction_until_it_sticks(method):
    system = link(friction=0.4, mass=2, length=0.7, method=method)
    share, expected = 0.4 / (2 * G * 0.7), [system.theta0[0]]
    while abs(math.sin(last := expected[-1])) > share:
        expected.append(-math.copysign(1, last) * coulomb_turn(abs(last), share))
    assert turns(system, 100) == pytest.approx(expected, abs=1e-8)
    trace = run(system, 100)
    assert not trace["omega1"][300:].any() and np.ptp(trace["theta1"][300:]) == 0
    assert trace["heat"][-1] == pytest.approx(0.4 * np.abs(np.diff(expected)).sum())


@pytest.mark.parametrize("edge", [math.asin(1 / G), math.asin(1 / G) - math.pi])
def test_the_dead_band_ends_where_weight_equals_friction(edge):
    inside, outside = (run(link(friction=1, theta0=edge + it), 5) for it in (-1e-7, 1e-7))
    assert np.ptp(inside["theta1"]) == 0 < np.ptp(outside["theta1"])


@pytest.mark.parametrize("method", ["Taylor", "DOP853"])
def test_drag_has_its_exact_turning_points(method):
    """ω² is linear in its equation over θ, so (cos θ + k sin θ)·exp(−kθ) is kept on the way."""
    found, k = np.array(turns(link(drag=0.1, mass=2, length=0.5, method=method), 12)), 0.4
    start, end = np.abs(found[:-1]), -np.abs(found[1:])
    kept = [(np.cos(it) + k * np.sin(it)) * np.exp(-k * it) for it in (start, end)]
    assert len(end) == 12 and kept[0] == pytest.approx(kept[1], abs=1e-9)


@pytest.mark.parametrize("frequency", [0.3, 8])
def test_the_drive_breaks_it_loose_just_when_it_exceeds_the_friction(frequency):
    def states(drive, *times):
        system = link(theta0=0, friction=1, drive=drive, drive_frequency=frequency)
        return Motion.alone(system).states(np.array(times))

    loose = math.asin(1 / 1.0001) / (math.tau * frequency)
    before, after = states(1.0001, loose - 1e-6, loose + 1e-6)
    assert before[1] == 0 < after[1]
    assert not states(0.9999, 20.0)[0, :2].any()


def test_the_hand_breaks_it_loose_and_the_account_closes():
    commands = Command(100, Act("hold", (2, 1.2, -1))), Command(400, Act("release", ()))
    trace = run(link(order=2, theta0=0, friction=1, drag=0.1), 20, commands)
    assert not trace["omega1"][:25].any() and trace["x2"].max() > 1
    assert trace["heat"][-1] > 5 and np.abs(trace["drift"]).max() < 1e-7
    assert trace["omega1"][-1] == trace["omega2"][-1] == 0


def textbook(system, t, y, modes):
    """The accelerations, and the torques on stuck links, from the dense mass matrix."""
    theta, omega, length = y[::2], y[1::2], np.array(system.length)
    below = np.cumsum(system.mass[::-1])[::-1]
    inertia, bend = (
        np.minimum.outer(below, below) * np.outer(length, length),
        theta[:, None] - theta,
    )
    torque = -(inertia * np.sin(bend)) @ omega**2 - G * below * length * np.sin(theta)
    torque -= (system.damping + system.drag * np.abs(omega)) * omega + system.friction * modes
    torque[0] += system.drive * math.sin(math.tau * system.drive_frequency * t)
    mass, free, found = inertia * np.cos(bend), modes != 0, np.zeros(len(modes))
    found[free] = np.linalg.solve(mass[free][:, free], torque[free])
    return found, mass @ found - torque


def consistent_modes(system, t, y):
    """By trying them all."""
    for modes in map(np.array, product(*([np.sign(it)] if it else [0, 1, -1] for it in y[1::2]))):
        found, holding = textbook(system, t, y, modes)
        if (np.abs(holding) <= system.friction).all() and (modes * found >= 0)[y[1::2] == 0].all():
            return modes
    raise AssertionError


def test_two_links_stick_and_slip_as_scipy_finds():
    values = {"length": [1, 0.6], "mass": [1, 0.5], "friction": [2, 0.1], "drag": [0.1, 0.02]}
    system = link(order=2, theta0=[1, -1], damping=0.02, drive=1, **values)
    t, y, seen = 0.0, system.start_phase, set()

    def rates(t, y):
        return np.column_stack([y[1::2], textbook(system, t, y, modes)[0]]).ravel()

    def event(i):
        def margin(t, y):
            if modes[i]:
                return modes[i] * y[2 * i + 1] + 1e-13
            return system.friction[i] + 1e-9 - abs(textbook(system, t, y, modes)[1][i])

        margin.terminal = True
        return margin

    while t < 6:
        seen.add(tuple(np.abs(modes := consistent_modes(system, t, y))))
        options = {"rtol": 1e-11, "atol": 1e-12, "max_step": 0.05}
        part = solve_ivp(rates, (t, 6), y, "DOP853", events=[event(0), event(1)], **options)
        t, y = part.t[-1], part.y[:, -1]
        y[1::2][modes * y[1::2] < 0] = 0
    assert {(1, 1), (0, 1)} <= seen
    assert Motion.alone(system).states(np.array([6.0]))[0, :4] == pytest.approx(y, abs=1e-7)


@pytest.mark.parametrize("seed", range(8))
def test_any_links_at_rest_find_the_one_consistent_way_on(seed):
    random = np.random.default_rng(seed)
    names = "length", "mass", "damping", "drag", "friction"
    values = {it: random.uniform(0.2, 6 if it == "friction" else 2, 5).tolist() for it in names}
    system, phase = link(order=5, drive=3, **values), random.normal(size=10)
    phase[1::2] *= random.random(5) < 0.3
    state = system.state_at(phase)
    expected, _ = textbook(system, 0.3, phase, consistent_modes(system, 0.3, phase))
    assert system.dynamics(state).rates_at(0.3, state)[1:10:2] == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize(
    "values",
    [
        {"order": 30, "length": 0.1, "mass": 0.1, "friction": 0.02, "theta0": 0.5},
        {"order": 3, "drag": 0.2},
        {"order": 3, "friction": [0, 1, 0], "drag": 0.01},
        {"order": 2, "friction": 1e-12},
        {"friction": 0.3, "g": 0, "omega0": 1},
        {"friction": 2, "drive": 3, "drive_frequency": 0.05},
    ],
    ids=str,
)
def test_the_account_closes_without_chatter(values):
    system = link(**values)
    assert np.abs(run(system, 10)["drift"]).max() < 1e-7
    motion = Motion.alone(system)
    motion.states(np.array([10.0]))
    assert motion.flow.steps < 1000 * system.order


def test_a_link_stays_exactly_stuck_under_the_implicit_method():
    motion = Motion.alone(link(order=3, friction=[0.1, 50, 0.1], damping=3000, length=0.3))
    states = motion.states(np.linspace(0, 300, 200))
    assert motion.flow.integrator.was_stiff and np.ptp(states[:, 0]) > 0.1
    assert not states[:, 3].any() and np.ptp(states[:, 2]) == 0


def test_the_ghost_has_neither_and_the_layout_is_the_same():
    plain, system = link(), link(drag=0.1, friction=0.5, ghost=True)
    assert (run(system, 5)["ghost_theta1"] == run(plain, 5)["theta1"]).all()
    assert system.layout is plain.layout


def test_the_force_arrow_includes_friction():
    for friction, expected in ((1, G * math.sin(0.5) - 1), (5, 0)):
        system = link(theta0=0.5, friction=friction)
        assert np.hypot(*motion_at(system, 0, system.start())[2][0]) == pytest.approx(expected)


def test_dry_friction_leaves_the_period_of_small_swings_and_takes_a_fixed_angle():
    system = link(theta0=1e-2, friction=G * 1e-3)
    assert period(system) == pytest.approx(math.tau / math.sqrt(G), rel=1e-5)
    assert measured_decay(system).decrement == pytest.approx(2 * math.log(10 / 8), rel=1e-4)
    trace = run(system, 5)
    first, _, last = recorded_turns(trace["t"], trace["theta1"], trace["omega1"], 3, dry=True)
    assert last.t - first.t == pytest.approx(period(system), abs=1e-5)
    stuck = link(theta0=0.05, friction=1, damping=10)
    assert math.isnan(period(stuck)) and math.isnan(measured_decay(stuck).damping_ratio)


def test_to_stick_and_go_on_is_not_to_turn():
    omega = np.array([-1.0, 1, 0, 0, 1, 0, 0, -1])
    assert [it.t for it in recorded_turns(np.arange(8.0), np.ones(8), omega, 3)] == [0.5, 6]


@pytest.mark.parametrize(
    ("model", "name", "options"),
    [
        (PENDULUM, "flips", {"resolution": 4}),
        (PENDULUM, "modes", {}),
        (PENDULUM, "poincare", {"crossings": 10}),
        (PENDULUM, "linear", {}),
        (DAMPED, "decay", {}),
        (DAMPED, "portrait", {}),
        (DAMPED, "resonance", {"points": 3}),
    ],
    ids=lambda it: getattr(it, "name", str(it)),
)
def test_a_study_says_what_leaves_them_out(model, name, options):
    found = report(model, name, {"order": 2, "friction": 0.3, "drag": 0.01}, **options)
    assert any("rag and dry friction" in it for it in found.notes)


def test_the_other_studies_feel_them():
    held = {"order": 2, "friction": 30}  # which is chaotic if it is free
    assert abs(report(PENDULUM, "lyapunov", held, duration=50).table.rows[0][0]) < 0.02
    assert np.ptp(report(PENDULUM, "fan", held, count=6, until=1).charts[1].series[0].y) == 0
    assert np.isnan([it[-1] for it in report(PENDULUM, "period", held).table.rows]).all()
    drawn = report(DAMPED, "bifurcation", {"friction": 30}, vary="mass", points=2)
    assert drawn.charts[0].series[0].y == pytest.approx(math.radians(75), abs=0.01)
    with pytest.raises(SimlabError, match="holds it still"):
        report(DAMPED, "resonance", {"friction": 2, "drive": 1}, points=2)


def test_the_equations_show_them():
    assert link(drag=1).equations() == link().equations() + rough.equations()
    assert all(MathTextParser("path").parse(f"${it.latex}$").width for it in rough.equations())
