"""Each model of the gallery against a result that is known without Simlab."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy.integrate import solve_ivp
from scipy.special import ellipk

from simlab import control
from simlab.api.model import load_model
from simlab.core.engine.commands import Experiment
from simlab.core.engine.motion import simulate
from simlab.files.places import assets
from simlab.files.setup_reading import open_setup
from simlab.models.pendulum import PENDULUM

G = 9.81
GALLERY = sorted((assets() / "models").glob("*.toml"))


def measured(name, measure, **parameters):
    model = open_setup(assets() / "models" / f"{name}.toml").model
    return model.measures[measure].compute(model.system(parameters))


@pytest.mark.parametrize("path", GALLERY, ids=lambda it: it.stem)
def test_every_preset_runs_and_balances_its_energy(path):
    model = open_setup(path).model
    assert model.system.description.help
    for preset in (None, *model.presets):
        trace = simulate(Experiment(model.build(preset)), np.linspace(0, 20, 201))
        assert np.isfinite([trace[it] for it in model.system.description.phase_names]).all()
        if model.system.description.coordinates:
            assert np.abs(trace["drift"]).max() <= 1e-7 * np.abs(trace["kinetic"]).max()


@pytest.mark.filterwarnings("error:.*energy account")
@pytest.mark.parametrize("path", GALLERY, ids=lambda it: it.stem)
def test_every_slider_works_at_both_ends(path):
    system = open_setup(path).model.system
    phase = system.description.phase_names
    for name in sorted(system.description.declared & set(system.schema)):
        for end in system.schema[name].span:
            trace = simulate(Experiment(system({name: end})), np.linspace(0, 1, 3))
            assert np.isfinite([trace[it] for it in phase]).all(), (name, end)


def test_the_spring_pendulum_matches_the_reference():
    trace = load_model("spring-pendulum").run(until=5)
    assert trace["r"][-1] == approx(1.1427354950191309, abs=1e-8)
    assert trace["theta"][-1] == approx(0.4562756830227489, abs=1e-8)


def test_the_spring_pendulum_bounces_at_the_frequency_of_its_spring():
    period = measured("spring-pendulum", "period", theta=0, m=2, k=50)
    assert period == approx(math.tau * math.sqrt(2 / 50), rel=1e-8)


@pytest.mark.parametrize(("share", "stands"), [(0.97, False), (1.03, True)])
def test_kapitzas_pendulum_stands_only_above_its_threshold(share, stands):
    threshold = math.sqrt(2 * G) / 0.02
    trace = load_model("kapitza-pendulum", a=0.02, Omega=share * threshold, theta=0.01).run(20)
    assert (np.abs(trace["theta"]).max() < 0.02) == stands


@pytest.mark.parametrize(("second", "stiffening"), [(1e-4, 0), (-1e-4, 2 * 3 / 1.5)])
def test_coupled_pendulums_have_their_two_normal_modes(second, stiffening):
    period = measured("coupled-pendulums", "period", k=3, m=1.5, theta1=1e-4, theta2=second)
    assert period == approx(math.tau / math.sqrt(G + stiffening), rel=1e-6)


@pytest.mark.parametrize(("ratio", "integrable"), [(3, True), (3.3, False)])
def test_the_atwood_machine_keeps_tufillaros_invariant_at_a_ratio_of_three(ratio, integrable):
    run = load_model("swinging-atwood-machine", M=ratio).run(20)
    r, spin = run["r"], run["theta_dot"]
    sin, cos = np.sin(run["theta"] / 2), np.cos(run["theta"] / 2)
    invariant = r**2 * (spin * (run["r_dot"] * cos - r * spin * sin / 2) + G * sin * cos**2)
    assert (np.ptp(invariant) < 1e-7) == integrable


def test_the_atwood_machine_is_chaotic_only_where_its_preset_says():
    model = open_setup(assets() / "models" / "swinging-atwood-machine.toml").model
    regular, chaotic = (
        model.measures["lyapunov"].compute(model.build(it)) for it in (None, "chaos")
    )
    assert regular < 0.05 < 0.3 < chaotic


@pytest.mark.parametrize("spin", [2.5, 4, 8])
def test_the_bead_settles_where_gravity_and_spin_balance(spin):
    angle = load_model("bead-on-a-hoop", Omega=spin, c=0.2).run(60)["theta"][-1]
    assert angle == approx(math.acos(min(G / spin**2, 1)), abs=1e-8)


def test_the_free_duffing_oscillator_has_its_elliptic_period():
    stiffness = 1 + 2 * 1.5**2
    exact = 4 * ellipk(2 * 1.5**2 / (2 * stiffness)) / math.sqrt(stiffness)
    period = measured("duffing-oscillator", "period", alpha=1, beta=2, gamma=0, delta=0, x=1.5)
    assert period == approx(exact, rel=1e-8)


@pytest.mark.parametrize("cycles", [1, 2, 4, 5])
def test_the_duffing_presets_repeat_after_the_cycles_that_they_name(cycles):
    drive = math.tau / 1.2
    model = load_model("duffing-oscillator").preset(f"period-{cycles}")
    x = model.run(600 * drive, every=drive)["x"]
    assert next(n for n in range(1, 9) if abs(x[-1] - x[-1 - n]) < 1e-5) == cycles


def test_the_orbit_obeys_keplers_laws():
    axis = 1 / (2 / 1.6 - 1 / 4)  # vis viva
    assert measured("kepler-orbit", "period_r") == approx(math.tau * math.sqrt(axis**3 / 4))
    nearest = load_model("kepler-orbit").run(5, every=1e-3)["r"].min()
    assert nearest == approx(2 * axis - 1.6, rel=1e-5)
    assert load_model("kepler-orbit").run(20)["angular_momentum"] == approx(1.6, rel=1e-8)


def test_the_crane_gains_the_momentum_that_its_motor_gives():
    run = load_model("gantry-crane", c=0, F=3).run(4)
    momentum = 6 * run["x_dot"] + 2 * 1.5 * run["theta_dot"] * np.cos(run["theta"])
    assert momentum == approx(3 * run["t"], abs=1e-8)


def test_the_crane_has_the_textbooks_a_and_b():
    a, b = load_model("gantry-crane", M=4, m=2, l=1.5, c=0.6).linearize()
    rows = [[0, 1, 0, 0], [0, -0.15, G / 2, 0], [0, 0, 0, 1], [0, 0.1, -G, 0]]
    assert a == approx(np.array(rows), abs=1e-12)
    assert b == approx(np.array([[0], [1 / 4], [0], [-1 / 6]]), abs=1e-12)


def test_a_regulator_brings_the_crane_to_rest_within_the_motors_limits():
    crane = load_model("gantry-crane", theta=0.5 + math.tau)
    gain, _, _ = control.lqr(*crane.linearize(), 1000 * np.eye(4), 1)
    run = crane.run(until=40, gain=gain)
    assert (run["x"][-1], run["theta"][-1]) == approx((0, math.tau), abs=1e-6)
    assert np.abs(run["F"]).max() == 40
    pushed = np.cumsum((run["F"][1:] + run["F"][:-1]) / 2 * np.diff(run["x"]))
    assert run["work"][1:] == approx(pushed, abs=0.01)


def test_the_double_pendulum_matches_the_built_in_one():
    ours = load_model("double-pendulum", l2=0.7, m2=2, theta1=1.5, theta2=2, tol=1e-13).run(10)
    values = {"length": [1, 0.7], "mass": [1, 2], "theta0": [1.5, 2], "tol": 1e-13}
    theirs = simulate(Experiment(PENDULUM.system(values)), ours["t"])
    for name in ("theta1", "theta2", "energy"):
        assert ours[name] == approx(theirs[name], abs=1e-8, rel=0)


def test_the_weak_motor_lifts_its_pendulum_until_its_work_is_spent():
    top = load_model("weak-motor-pendulum", u=5, theta=0).run(3, every=1e-3)["theta"].max()
    assert 0.5 < top < math.pi / 2
    assert 5 * top == approx(G * (1 - math.cos(top)), rel=1e-5)


def test_the_acrobots_motor_cannot_change_its_angular_momentum():
    run = load_model("acrobot", l1=1, m1=1, u=1, c=0, g=0).run(2)
    cos, upper, lower = np.cos(run["phi"]), run["theta_dot"], run["phi_dot"]
    assert np.abs(lower).max() > 1
    assert (3 + 2 * cos) * upper + (1 + cos) * lower == approx(0, abs=1e-7)


@pytest.mark.parametrize("name", ["weak-motor-pendulum", "acrobot"])
def test_the_balanced_presets_stay_up(name):
    assert load_model(name).preset("balanced").run(15)["theta"][-1] == approx(math.pi, abs=1e-4)


def test_the_ball_keeps_e_squared_of_its_height_and_stops_when_the_series_ends():
    fall, ball = math.sqrt(2 / G), load_model("bouncing-ball", e=0.8, y=1.12, x_dot=0)
    for bounce in (1, 2, 5):
        top = fall * (1 + 2 * sum(0.8**n for n in range(1, bounce)) + 0.8**bounce)
        assert ball.run(top)["y"][-1] - 0.12 == approx(0.8 ** (2 * bounce), abs=1e-8)
    end = fall * 1.8 / 0.2
    assert ball.run(end - 0.05)["y_dot"][-1] != 0
    last = ball.run(end + 0.01)
    assert (last["floor_force"][-1], last["heat"][-1]) == approx((0.5 * G, 0.5 * G))


@pytest.mark.parametrize(("preset", "count"), [(None, 1), ("two", 2), ("three", 3)])
def test_as_many_balls_leave_the_cradle_as_arrive(preset, count):
    cradle, lift = load_model("newtons-cradle"), math.radians(40)
    period = 4 * ellipk(math.sin(lift / 2) ** 2) / math.sqrt(G)
    run = (cradle.preset(preset) if preset else cradle).run(5.5 * period, every=period / 2)
    angles = np.array([run[f"theta{n}"] for n in range(1, 6)]).T
    out = np.array([0] * (5 - count) + [lift] * count)
    assert angles[1::2] == approx(np.tile(out, (6, 1)), abs=1e-6)
    assert angles[::2] == approx(np.tile(-out[::-1], (6, 1)), abs=1e-6)


def test_the_string_goes_slack_where_gravity_alone_bends_the_path():
    run = load_model("slack-string", x_dot=6.3).run(1, every=1e-4)
    taut = slice(np.argmax(run["string_force"] <= 0))
    height = run["y"][taut]
    assert height[-1] == approx((6.3**2 + G) / (3 * G), abs=1e-3)
    assert run["string_force"][taut] == approx(6.3**2 + G - 3 * G * height, abs=1e-6)


def test_the_slack_bob_can_fall_through_its_pivot():
    run = load_model("slack-string").preset("through-the-pivot").run(1.3, every=1e-4)
    assert np.hypot(run["x"], run["y"] - 1).min() < 1e-3


def test_galileos_bob_climbs_to_its_height_in_the_time_of_two_pendulums():
    # From the level of the peg, it swings to the level of the peg.
    swings = ((1, (1 - 0.6) / 2), (0.4, 0.5))  # a length, and sin² of half the amplitude
    across = sum(math.sqrt(length / G) * ellipk(m) for length, m in swings)
    run = load_model("galileos-peg", d=0.6, phi="-90deg").run(across)
    assert (run["bob_x"][0], run["bob_y"][0]) == approx((-0.8, -0.6))
    assert (run["bob_x"][-1], run["bob_y"][-1]) == approx((0.4, -0.6), abs=1e-6)


@pytest.mark.parametrize(("depth", "loops"), [(0.59, False), (0.61, True)])
def test_galileos_bob_loops_a_peg_that_is_three_fifths_of_the_way_down(depth, loops):
    level = -math.pi / 2 - math.atan(depth)
    run = load_model("galileos-peg", d=depth, phi=level).run(1.3, every=1e-3)
    assert run["phi"].max() > math.pi
    assert (run["reach"].min() > 1 - 1e-7) == loops


@pytest.mark.parametrize("sign", [-1, 1])
def test_two_rods_have_the_textbooks_normal_modes(sign):
    lower = 1e-4 * (-1 - sign * 2 * math.sqrt(7)) / 3
    period = measured("rod-double-pendulum", "period", theta1=1e-4, theta2=lower)
    assert period == approx(math.tau / math.sqrt(G * (3 + sign * 6 / math.sqrt(7))), rel=1e-6)


@pytest.mark.parametrize("k", [0.5, 1])
@pytest.mark.parametrize("share", [0.98, 1.02])
def test_the_disc_rolls_only_with_enough_friction(k, share):
    mu = share * k / (1 + k) * math.tan(0.3)
    run = load_model("rolling-disc", alpha=0.3, k=k, mu=mu).run(1)
    grip = min(mu * math.cos(0.3), k / (1 + k) * math.sin(0.3))
    assert run["s_dot"][-1] == approx(G * (math.sin(0.3) - grip), abs=1e-8)
    assert run["phi_dot"][-1] == approx(-G * grip / (k * 0.25), abs=1e-8)
    assert (run["heat"][-1] > 1e-6) == (share < 1)


def test_the_block_breaks_away_at_the_static_limit_and_sticks_again():
    def sliding(t, state):
        friction = 0.4 + 0.4 / (1 + ((state[1] - 0.25) / 0.05) ** 2)
        return state[1], friction * G - 16 * state[0]

    def caught(t, state):
        return state[1] - 0.25 if t > 0.1 else -1

    caught.terminal, limit = True, 0.8 * G / 16
    slip = solve_ivp(sliding, (0, 5), [limit, 0.25], events=caught, rtol=1e-11, atol=1e-12)
    period = slip.t[-1] + (limit - slip.y[0, -1]) / 0.25
    run = load_model("stick-slip-block").run(limit / 0.25)
    assert run["x"] == approx(0.25 * run["t"], abs=1e-8)
    later = load_model("stick-slip-block").run(limit / 0.25 + 3 * period - 0.4)
    assert (later["x"][-1], later["x_dot"][-1]) == approx((limit - 0.1, 0.25), abs=1e-6)


def test_the_four_bar_obeys_freudensteins_equation_and_draws_a_straight_line():
    run = load_model("four-bar").run(6, every=0.005)
    crank, rocker, (a, b, c, d) = run["theta"], run["gamma"], (0.4, 1, 1, 0.8)
    left = d / a * np.cos(rocker) - d / c * np.cos(crank) + (a * a - b * b + c * c + d * d) / 0.8
    assert np.ptp(crank) > 2 * math.tau
    assert left == approx(np.cos(crank - rocker), abs=1e-8)
    stroke = np.cos(crank) < 0
    assert np.ptp(run["pen_x"][stroke]) == approx(4 * a, rel=0.01)
    assert run["pen_y"][stroke] == approx(4 * a, rel=0.003)


def test_the_piston_follows_its_crank_and_the_pin_gives_it_its_acceleration():
    run = load_model("slider-crank").run(5, every=1e-3)
    sin, cos = np.sin(run["theta"]), np.cos(run["theta"])
    assert np.ptp(run["theta"]) > 2 * math.tau
    assert run["x"] == approx(0.35 * cos + np.sqrt(1 - (0.35 * sin) ** 2), abs=1e-8)
    assert run["pin_x_force"][1:-1] == approx(np.gradient(run["x_dot"], 1e-3)[1:-1], abs=1e-3)


@pytest.mark.parametrize("start", [0.01, 2.3])
def test_van_der_pols_cycle_has_its_published_period_and_amplitude(start):
    period = 6.6632868593
    x = load_model("van-der-pol", mu=1, x=start, y=0).run(12 * period, every=period / 4000)["x"]
    assert x[-4000:] == approx(x[-8000:-4000], abs=1e-7)
    assert x[-4000:].max() == approx(2.0086198609, abs=1e-6)
