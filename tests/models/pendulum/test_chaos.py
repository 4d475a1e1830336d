"""Normal modes, the Poincaré section and the comparison of integrators."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp
from scipy.special import jn_zeros, roots_laguerre

from simlab.core.engine.commands import Experiment
from simlab.core.engine.motion import simulate
from simlab.core.mechanics.oscillations import small_oscillations
from simlab.models.pendulum import PENDULUM
from simlab.studies.integrators import Integrators
from simlab.studies.modes import NormalModes
from simlab.studies.poincare import PoincareSection
from simlab.studies.section import Section

AT_REST = -9.81 * (2 * 1 + 0.5 * 1.7)


def section_at(energy):
    double = PENDULUM.system({"length": (1.0, 0.7), "mass": (2.0, 0.5)})
    return Section(double, 0, np.zeros(4), AT_REST + energy)


SECTION = section_at(12.0)


def last_report(study, system):
    return list(study.run(system))[-1]


@pytest.mark.parametrize("order", [1, 2, 3, 20])
def test_equal_links_ring_at_the_zeros_of_a_laguerre_polynomial(order):
    rows = last_report(NormalModes(), PENDULUM.system({"order": order})).table.rows
    expected = np.sqrt(9.81 * roots_laguerre(order)[0]) / math.tau
    assert [row[1] for row in rows] == pytest.approx(expected)


def test_a_long_chain_rings_like_a_hanging_rope():
    rope = PENDULUM.system({"order": 200, "length": 1 / 200})
    assert small_oscillations(rope).rates[:3] == pytest.approx(
        jn_zeros(0, 3) * 9.81**0.5 / 2, rel=5e-3
    )


@given(st.lists(st.tuples(st.floats(0.2, 3), st.floats(0.2, 3)), min_size=1, max_size=5), st.data())
def test_started_in_a_mode_every_link_swings_at_its_frequency(links, data):
    length, mass = zip(*links, strict=True)
    system = PENDULUM.system({"order": len(links), "length": length, "mass": mass})
    mode = data.draw(st.integers(1, len(links)))
    started = system.replace(system.starting_at(small_oscillations(system).phase_in(mode, 1e-4)))
    phases = np.linspace(0, 10, 21)
    trace = simulate(Experiment(started), phases / small_oscillations(system).rates[mode - 1])
    for link, angle in enumerate(started.theta0, 1):
        assert trace[f"theta{link}"] == pytest.approx(angle * np.cos(phases), abs=1e-8)


def test_a_click_starts_the_nearest_mode():
    system, study = PENDULUM.build("double"), NormalModes({"amplitude": 0.1})
    for x, ratio in ((-5, 1), (1.2, 1), (1.8, -1), (40, -1)):
        angles = study.pick(system, 0, x, 0).parameters["theta0"]
        assert angles == pytest.approx([0.1 / math.sqrt(2), 0.1 * ratio])


@given(st.floats(0.01, 300), st.integers(1, 30))
def test_every_start_on_a_section_has_its_energy(energy, count):
    section = section_at(energy)
    for start in section.spread(count):
        state = section.state_at(*start)
        assert section.system.value("energy", 0, state) - AT_REST == pytest.approx(energy)
        assert state[0] == 0 < state[1]


def test_crossings_agree_with_scipy_on_the_textbook_equations():
    def rates(t, y):
        first, first_rate, second, second_rate = y
        cos, sin = 0.35 * math.cos(first - second), 0.35 * math.sin(first - second)
        torques = (
            -sin * second_rate**2 - 2.5 * 9.81 * math.sin(first),
            sin * first_rate**2 - 0.35 * 9.81 * math.sin(second),
        )
        speeding = np.linalg.solve([[2.5, cos], [cos, 0.245]], torques)
        return first_rate, speeding[0], second_rate, speeding[1]

    def hanging(t, y):
        return y[0]

    hanging.direction = 1
    start = SECTION.state_at(0.4, 0.3)[:4]
    found = solve_ivp(rates, (0, 10), start, "DOP853", events=hanging, rtol=1e-12, atol=1e-12)
    _, first_rate, angle, second_rate = found.y_events[0][found.t_events[0] > 0.1][:3].T
    orbit = SECTION.orbit(0.4, 0.3, 3)
    assert orbit[0] == pytest.approx([0.4, 0.3])
    assert np.exp(1j * orbit[1:, 0]) == pytest.approx(np.exp(1j * angle), abs=1e-7)
    assert orbit[1:, 1] == pytest.approx(0.35 * np.cos(angle) * first_rate + 0.245 * second_rate)


def test_the_map_from_one_crossing_to_the_next_keeps_areas():
    def image(angle, momentum):
        return SECTION.orbit(0.4 + angle, 0.3 + momentum, 1)[1]

    step = 1e-5
    jacobian = [image(step, 0) - image(-step, 0), image(0, step) - image(0, -step)]
    assert np.linalg.det(jacobian) / (2 * step) ** 2 == pytest.approx(1, abs=1e-4)


def test_a_click_adds_an_orbit_where_the_energy_allows_one():
    system = PENDULUM.build()
    study = PoincareSection.of(system, {"orbits": 2, "crossings": 20})
    assert study.pick(system, 0, 3.0, 0.0) is None
    clicked = study.replace(study.pick(system, 0, 0.5, -1.0).options)
    orbits = [it for it in last_report(clicked, system).charts[0].series if it.style == "dots"]
    assert [len(it.x) for it in orbits] == [21] * 3
    assert (orbits[-1].x[0], orbits[-1].y[0]) == pytest.approx((0.5, -1.0))
    assert "more energy: 1" in last_report(clicked.replace({"energy": 0.1}), system).notes[-1]


def test_the_comparison_reports_the_drift_of_a_plain_run():
    system = PENDULUM.build("double")
    report = last_report(Integrators({"tolerance": 1e-10, "duration": 4}), system)
    rows = {method: rest for method, *rest in report.table.rows}
    for method, (drift, _, milliseconds) in rows.items():
        plain = Experiment(system.replace({"method": method, "tol": 1e-10}))
        energy = simulate(plain, np.linspace(0, 4, 401))["energy"]
        assert drift == pytest.approx(np.abs(energy - energy[0]).max(), rel=1e-3)
        assert milliseconds > 0
    assert rows["RK45"][1] > 2 * rows["DOP853"][1]
