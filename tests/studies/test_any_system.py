"""The shared studies on systems that they were not written for."""

import math
import re

import numpy as np
import pytest
from pytest import approx
from scipy.integrate import solve_ivp
from scipy.special import ellipk

import simlab
from simlab import SimlabError
from simlab.files.models import read_model
from simlab.files.setup_reading import open_setup
from simlab.studies.flow import arrows

G = 9.81


def series(report, label, chart=0):
    return next(it for it in report.charts[chart].series if it.label == label)


def orbits(report):
    return [np.array([it.x, it.y]) for it in report.charts[0].series if it.style == "dots"]


def written(tmp_path, text):
    (path := tmp_path / "model.toml").write_text(text, encoding="utf-8")
    return path


def mass_under(force, potential="k/2*x^2", more=""):
    return f"""[parameters]
k = 4
a = 0.1
w = 3
[coordinates]
x = 0
[energy]
kinetic = "x_dot^2/2"
potential = "{potential}"
dissipation = "0.2*x_dot^2"
[forces]
x = "{force}"
{more}"""


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("arm", "verdict workspace"),
        ("balance", "compare step bode riccati plan linear lyapunov bifurcation fan"),
        (
            "oscillator",
            "methods adjoint cells shooting sets map plan linear period portrait modes integrators",
        ),
        ("coupled-pendulums", "linear lyapunov modes poincare bifurcation fan integrators"),
        (
            "duffing-oscillator",
            "lyapunov period portrait resonance poincare bifurcation fan integrators",
        ),
    ],
)
def test_a_study_appears_where_its_needs_are_met(source, names):
    setup = open_setup(source)
    assert list(setup.model.studies_for(setup.experiment.system)) == names.split()


def test_the_double_pendulum_as_a_file_has_the_built_in_ones_section_and_modes():
    own, file = {"length": [1, 0.6], "mass": [2, 1]}, {"l2": 0.6, "m1": 2}
    options = {"crossings": 4, "orbits": 8}
    first = simlab.study("pendulum", "poincare", options, **own)
    second = simlab.study("double-pendulum", "poincare", options, **file)
    assert np.array(orbits(second)) == approx(np.array(orbits(first)), abs=1e-6)
    assert np.shape(orbits(first)) == (8, 2, 5)
    first, second = (
        simlab.study("pendulum", "modes", **own),
        simlab.study("double-pendulum", "modes", **file),
    )
    assert second.table.header == first.table.header
    assert np.array(second.table.rows) == approx(np.array(first.table.rows))


def test_coupled_pendulums_swing_in_step_and_against_each_other():
    slow, fast = simlab.study("coupled-pendulums", "modes", k=3, m=2, l=0.5).table.rows
    assert math.tau * np.array([slow[1], fast[1]]) == approx(
        [(G / 0.5) ** 0.5, (G / 0.5 + 3) ** 0.5]
    )
    assert (slow[3] / slow[4], fast[3] / fast[4]) == approx((1, -1))


def test_a_free_trolley_is_a_mode_that_does_not_swing():
    drifting, swinging = simlab.study("gantry-crane", "modes").table.rows
    assert drifting[1:3] == (0, math.inf) and drifting[4] == approx(0, abs=1e-12)
    assert math.tau * swinging[1] == approx(math.sqrt(G / 1.5 * (1 + 2 / 4)))


def test_a_bead_that_has_climbed_its_hoop_swings_about_where_it_settles():
    ((_, frequency, _, angle),) = simlab.study(
        "bead-on-a-hoop", "modes", {"amplitude": 1e-4}
    ).table.rows
    rest = math.acos(G / 4.5**2)
    assert (angle - 1e-4, math.tau * frequency) == approx((rest, 4.5 * math.sin(rest)))


def test_gyroscopic_forces_have_no_normal_modes(tmp_path):
    charge = """[coordinates]
x = 1
y = 0
[energy]
kinetic = "(x_dot^2 + y_dot^2)/2 + x*y_dot"
potential = "x^2 + y^2"
[equilibrium]
"""
    with pytest.raises(SimlabError, match="turn a motion aside"):
        simlab.study(written(tmp_path, charge), "modes")


def test_a_section_is_refused_where_a_force_does_work():
    with pytest.raises(SimlabError, match=r"no stable rest|does work"):
        simlab.study("gantry-crane", "poincare", {"orbits": 1}, F=1)


def test_every_orbit_of_the_cranes_section_keeps_its_momentum():
    for _, momenta in orbits(
        simlab.study("gantry-crane", "poincare", {"orbits": 4, "crossings": 9})
    ):
        assert len(momenta) == 10 and np.ptp(momenta) < 1e-7


def test_a_hardening_spring_has_its_elliptic_period():
    table = simlab.study("duffing-oscillator", "period", {"amplitudes": [0.1, 1.5]}, alpha=1).table
    assert table.header[:2] == ("amplitude [m]", "measured [s]")
    for amplitude, measured, small, _ in table.rows:
        square = 1 + amplitude**2
        assert measured == approx(4 * ellipk(amplitude**2 / (2 * square)) / math.sqrt(square))
        assert small == approx(math.tau)


def test_the_double_wells_portrait_has_two_rests_a_saddle_and_its_figure_of_eight():
    report = simlab.study("duffing-oscillator", "portrait")
    assert series(report, "Rest").x == approx([-1, 1])
    assert series(report, "Saddle").x == approx([0], abs=1e-12)
    eight = series(report, "Undamped separatrix")
    assert np.nanmax(np.abs(eight.y**2 / 2 - eight.x**2 / 2 + eight.x**4 / 4)) < 1e-8
    assert (np.nanmin(eight.x), np.nanmax(eight.x)) == approx((-(2**0.5), 2**0.5), rel=1e-3)


def test_duffings_oscillator_resonates_in_its_well():
    report = simlab.study("duffing-oscillator", "resonance", {"points": 7}, gamma=1e-4)
    for label in ("Swept up", "Swept down", "Linear theory"):
        size, lag = series(report, label), series(report, label, 1)
        rate = size.x * 2**0.5
        assert size.y * np.exp(-1j * lag.y) == approx(1e-4 / (2 - rate**2 + 0.3j * rate), rel=1e-3)


def test_a_shaken_support_drives_harder_at_higher_frequencies(tmp_path):
    text = mass_under("0", more='[points.mass]\nx = "x + a*sin(2*pi*t/w)"\nmass = 1')
    path = written(tmp_path, text.replace('kinetic = "x_dot^2/2"\n', ""))
    report = simlab.study(path, "resonance", {"points": 5})
    for label in ("Swept up", "Linear theory"):
        rate = 2 * (found := series(report, label)).x
        assert found.y == approx(0.1 * rate**2 / np.abs(4 - rate**2 + 0.4j * rate), rel=1e-3)


@pytest.mark.parametrize(
    ("force", "found"),
    [
        ("a*cos(w*t + 1)", (3, "a", "w")),
        ("a*cos(w*t) + a*sin(1.5*w*t)", (1.5, "a", "w")),
        ("sign(sin(2*t))", (2, "", "")),
        ("cos(w*t) + cos(sqrt(2)*w*t)", None),
        ("cos(w*t^2)", None),
        ("t*cos(w*t)", None),
    ],
)
def test_a_drive_is_found_only_where_the_forces_repeat(force, found):
    system = read_model(mass_under(force), "model.toml").build()
    assert system.has_aperiodic_force == (found is None)
    if drive := system.periodic_drive:
        rate, *names = found
        assert math.tau * drive.frequency == approx(rate)
        assert [drive.amplitude_parameter, drive.frequency_parameter] == names


@pytest.mark.parametrize(
    "more",
    [
        '[quantities]\ng = "9.81 + WAVE"\n[points.mass]\nx = 0\ny = "x"\nmass = 1',
        '[points.wheel]\nx = 0\ny = 0\nangle = "x + WAVE"\ninertia = 1',
        '[constraints]\nrail = "x - WAVE"',
        '[contacts.table]\ngap = "1 + x - WAVE"',
        '[friction]\nx = "1 + WAVE"',
    ],
)
def test_time_is_noticed_wherever_it_enters_the_motion(more):
    shaken, ramped = (
        read_model(mass_under("0", more=more.replace("WAVE", it)), "model.toml").build()
        for it in ("a*sin(w*t)", "a*t")
    )
    assert math.tau * shaken.periodic_drive.frequency == approx(3)
    assert shaken.periodic_drive.amplitude_parameter == "a"
    assert ramped.has_aperiodic_force and not shaken.has_aperiodic_force


@pytest.mark.parametrize(
    ("potential", "apart"),
    [
        ("cos(x)", 0),
        ("cos(2*x + a)", 0),
        ("sin(x/2)^2", 0),
        ("cos(x/2)", math.tau),
        ("cos(k*x)", math.tau),
        ("cos(2*pi*x)", math.tau),
    ],
)
def test_only_a_true_angle_comes_back_after_a_whole_turn(potential, apart):
    system = read_model(mass_under("0", potential), "model.toml").build()
    assert system.separation(np.zeros(2), np.array([math.tau, 0])) == approx([apart, 0])


def test_a_place_without_a_flow_has_no_arrow_even_after_an_underflow():
    def flow(x, y):
        return 1 + math.exp(-1000), math.nan if x < 0 else 0.0

    x, _ = arrows(flow, (-1, 1), (-1, 1), (2, 1))
    assert (np.nanmin(x), np.nanmax(x)) == approx((0.2, 0.8))


def test_the_bifurcation_diagram_shows_duffings_period_doubling():
    report = simlab.study(
        "duffing-oscillator", "bifurcation", {"between": [0.25, 0.29], "points": 21}
    )
    ((gamma, x),) = orbits(report)
    for value, count in ((0.26, 1), (0.28, 2), (0.29, 4)):

        def rates(t, y, gamma=value):
            return y[1], gamma * math.cos(1.2 * t) - 0.3 * y[1] + y[0] - y[0] ** 3

        t = np.arange(120, 120 + count) * math.tau / 1.2
        expected = solve_ivp(rates, (0, t[-1]), (0.42, 0.1), "DOP853", t, rtol=1e-9).y[0]
        assert np.sort(np.abs(x[np.isclose(gamma, value)])) == approx(
            np.sort(np.abs(expected)), abs=2e-3
        )
    assert re.search(r"1 to 2 between 0\.26.* 2 to 4 between 0\.28", report.notes[1])


def test_the_bead_leaves_the_bottom_at_the_critical_spin():
    options = {"between": [2.5, 5], "points": 6, "duration": 400}
    ((spin, angle),) = orbits(simlab.study("bead-on-a-hoop", "bifurcation", options))
    assert np.abs(angle) == approx(np.arccos(np.minimum(G / spin**2, 1)), abs=1e-5)


def test_a_closed_loops_exponent_is_its_slowest_pole():
    exponent = simlab.study("balance", "lyapunov", {"duration": 200}).table.rows[0][0]
    assert -exponent == approx(simlab.sweep("balance", {"g": [G]}, ["decay"])["decay"][0], rel=0.02)


def test_the_fan_of_a_file_spreads_as_the_tuned_kernels_does():
    options = {"count": 12, "until": 3}
    own = simlab.study("pendulum", "fan", options, order=2).charts[1].series[0].y
    assert simlab.study("double-pendulum", "fan", options).charts[1].series[0].y == approx(
        own, rel=1e-5
    )


def test_each_built_in_system_has_its_textbook_linear_model():
    def rows(source, **values):
        return np.array([it[1:] for it in simlab.study(source, "linear", **values).table.rows])

    assert rows("damped", length=2) == approx(np.array([[0, 1], [-G / 2, -0.25 / 4]]))
    assert rows("oscillator", mass=2, damping=1) == approx(np.array([[0, 1, 0], [-0.5, -0.5, 0.5]]))
    assert rows("balance")[3] == approx([0, 0, 1.2 * G / 0.8, 0, -1 / 0.8])
