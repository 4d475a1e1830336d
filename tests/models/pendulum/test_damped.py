import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

from simlab.core.engine.commands import Experiment
from simlab.core.engine.motion import simulate
from simlab.core.mechanics.oscillations import small_oscillations
from simlab.models.pendulum import DAMPED
from simlab.models.pendulum.decay import DecayStudy, measured_decay
from simlab.studies.portrait import Portrait
from simlab.studies.resonance import Resonance
from simlab.studies.strobe import StroboscopicSection

NATURAL = math.sqrt(9.81)


def run(system, until):
    return simulate(Experiment(system), np.linspace(0, until, 501))


def last_report(study, system, **options):
    return list(study.of(system, options).run(system))[-1]


def series(report, label, chart=0):
    return next(it for it in report.charts[chart].series if it.label == label)


def test_the_drive_is_a_sinusoidal_torque():
    system = DAMPED.system({"drive": 3, "drive_frequency": 0.7, "mass": 2, "length": 0.5})

    def rates(t, y):
        torque = 3 * math.sin(math.tau * 0.7 * t) - 0.25 * y[1] - 9.81 * math.sin(y[0])
        return y[1], torque / 0.5

    end = solve_ivp(rates, (0, 5), (system.theta0[0], 0), "DOP853", rtol=1e-12, atol=1e-12).y[0, -1]
    assert run(system, 5)["theta1"][-1] == pytest.approx(end, abs=1e-8)


@pytest.mark.parametrize("changes", [{}, {"order": 3}, {"ghost": True}])
def test_the_energy_balance_closes_under_a_chaotic_drive(changes):
    trace = run(DAMPED.build("chaotic").replace(changes), 100)
    balance = trace["energy"] + trace["heat"] - trace["work"] - trace["energy"][0]
    assert trace["work"][-1] > 100
    assert np.abs(balance).max() < 1e-8


def test_the_ghost_lacks_only_the_friction():
    system = DAMPED.system({"drive": 1})
    ghost = run(system.replace({"damping": 0}), 5)["theta1"]
    assert run(system, 5)["ghost_theta1"] == pytest.approx(ghost, abs=1e-8)


@pytest.mark.parametrize(
    ("preset", "regime"),
    [
        ("undamped", "undamped"),
        ("underdamped", "underdamped"),
        ("critical", "critically damped"),
        ("overdamped", "overdamped"),
    ],
)
def test_each_regime_has_a_preset_and_is_named(preset, regime):
    system = DAMPED.build(preset)
    assert small_oscillations(system).regime.value == regime
    assert regime in last_report(DecayStudy, system).title
    assert (run(system, 10)["theta1"].min() < 0) == regime.startswith("un")


@given(st.floats(0.03, 0.95), st.floats(0.1, 10), st.floats(0.1, 10))
def test_measured_decay_is_that_of_the_linear_oscillator(ratio, length, mass):
    rate = math.sqrt(9.81 / length)
    damping = 2 * ratio * rate * mass * length**2
    system = DAMPED.system({"damping": damping, "length": length, "mass": mass})
    decrement = math.tau * ratio / math.sqrt(1 - ratio**2)
    for found in (measured_decay(system), small_oscillations(system)):
        assert found.damping_ratio == pytest.approx(ratio, rel=1e-3)
        assert found.decrement == pytest.approx(decrement, rel=1e-3)


@pytest.mark.parametrize("ratio", [0.99, 1, 1.01, 2, 100])
def test_a_creep_gives_the_damping_ratio_but_no_decrement(ratio):
    system = DAMPED.system({"damping": 2 * ratio * NATURAL})
    assert DAMPED.measures["damping_ratio"].compute(system) == pytest.approx(ratio, rel=0.02)
    assert DAMPED.measures["quality"].compute(system) == pytest.approx(0.5 / ratio, rel=0.02)
    assert ratio < 1 or math.isnan(DAMPED.measures["decrement"].compute(system))


def test_the_envelope_touches_the_peaks_of_a_small_swing():
    report = last_report(DecayStudy, DAMPED.system({"theta0": 0.02}))
    peaks, envelope = series(report, "Turning points", 1), series(report, "Theory", 1)
    assert peaks.y == pytest.approx(0.02 * np.exp(-0.125 * peaks.x), rel=1e-3)
    assert envelope.y == pytest.approx(0.02 * np.exp(-0.125 * envelope.x))


def test_the_undamped_separatrix_has_the_energy_of_standing_upright():
    edge = series(last_report(Portrait, DAMPED.build("undamped")), "Separatrix")
    energy = edge.y**2 / 2 - 9.81 * np.cos(edge.x)
    assert np.nanmax(np.abs(energy - 9.81)) < 1e-8


def test_starts_on_either_side_of_the_damped_separatrix_end_a_turn_apart():
    system = DAMPED.system({"damping": 1})
    edge = series(last_report(Portrait, system), "Separatrix")
    chosen = np.flatnonzero((np.abs(edge.y) > 2) & (np.abs(edge.y) < 10))[::40]
    assert len(chosen) > 2
    for index in chosen:
        starts = (
            Portrait().pick(system, 0, edge.x[index], edge.y[index] + it) for it in (1e-3, -1e-3)
        )
        above, below = (run(system.replace(it.parameters), 40)["theta1"][-1] for it in starts)
        assert above - below == pytest.approx(math.tau, abs=1e-3)


def test_the_arrows_follow_the_flow():
    flow = series(last_report(Portrait, DAMPED.build()), "Flow")
    (x0, x1), (y0, y1) = (it.reshape(-1, 7)[:, :2].T for it in (flow.x, flow.y))
    turning, speeding = (y0 + y1) / 2, -9.81 * np.sin((x0 + x1) / 2) - 0.125 * (y0 + y1)
    assert np.arctan2(y1 - y0, x1 - x0) == pytest.approx(np.arctan2(speeding, turning))


def test_a_weak_drive_gives_the_textbook_resonance_curve():
    report = last_report(Resonance, DAMPED.system({"drive": 0.002}), points=11)
    for label in ("Swept up", "Swept down", "Linear theory"):
        size, lag = series(report, label), series(report, label, 1)
        rate = size.x * NATURAL
        expected = 0.002 / (9.81 - rate**2 + 0.25j * rate)
        assert size.y * np.exp(-1j * lag.y) == pytest.approx(expected, rel=1e-3)


def test_a_chain_resonates_as_its_linear_theory_says():
    system = DAMPED.system({"length": [1, 0.5], "damping": [0.9, 0.1], "drive": 0.002})
    measured = series(last_report(Resonance, system, points=7, highest=3), "Swept up")
    mass, stiffness = np.array([[2, 0.5], [0.5, 0.25]]), np.diag([2 * 9.81, 0.5 * 9.81])
    natural = np.sqrt(np.linalg.eigvals(np.linalg.solve(mass, stiffness)).min())
    theory = [
        np.linalg.inv(stiffness + 1j * it * np.diag([0.9, 0.1]) - it**2 * mass)[0, 0]
        for it in measured.x * natural
    ]
    assert measured.y == pytest.approx(0.002 * np.abs(theory), rel=1e-3)


def test_a_strong_drive_bends_the_peak_and_shows_hysteresis():
    report = last_report(Resonance, DAMPED.system({"drive": 1.2}))
    up, down = series(report, "Swept up"), series(report, "Swept down")
    assert down.x[np.nanargmax(down.y)] < 0.9
    assert np.nanmax(down.y - up.y) > 0.5


def test_a_click_on_the_resonance_curve_gives_that_swing():
    system = DAMPED.system({"theta0": 0})
    measured = series(last_report(Resonance, system, points=3), "Swept up")
    driven = system.replace(Resonance().pick(system, 0, measured.x[1], 0).parameters)
    swing = simulate(Experiment(driven), np.linspace(100, 104, 400))["theta1"].max()
    assert swing == pytest.approx(measured.y[1], rel=0.01)


def test_without_damping_no_swing_is_steady():
    report = last_report(Resonance, DAMPED.build("undamped"), points=4)
    assert len(series(report, "Not steady").x) > 4


def test_the_chaotic_preset_is_chaotic_and_the_resonant_one_repeats():
    chaotic, resonant = DAMPED.build("chaotic"), DAMPED.build("resonant")
    lyapunov, strobe = DAMPED.measures["lyapunov"].compute, StroboscopicSection
    assert lyapunov(chaotic) > 0.2 > 0 > lyapunov(resonant)
    assert last_report(strobe, chaotic, cycles=500).notes[0] == "The motion does not repeat."
    assert last_report(strobe, resonant, cycles=500).notes[0] == "The motion repeats every cycle."
