"""Margins, against python-control, closed forms and the poles of a loop that is built here."""

from dataclasses import replace
from math import inf, pi

import control as python_control
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.linalg import block_diag, expm

from simlab import control
from simlab.controllers.design import designed
from simlab.controllers.margins import frequencies, loop_response, margins
from simlab.controllers.plant import Plant, cells
from simlab.controllers.request import Request
from simlab.core.values.errors import SimlabError
from tests.control.systems import TEXTBOOK, chain, random_system, seeds

textbook = pytest.mark.parametrize(("A", "B", "C"), TEXTBOOK.values(), ids=TEXTBOOK)


def plant_of(A, B, C=None):
    A, B = np.atleast_2d(A), np.atleast_2d(B)
    names = tuple(f"x{k}" for k in range(len(A)))
    rows = zip(np.eye(len(A)), 0 * B, strict=True)
    measurable = tuple(zip(names, map(cells, rows), strict=True))
    sensors = names if C is None else tuple(names[k] for k in C.argmax(axis=1))
    return Plant(cells(A), cells(B), names, measurable, sensors, sensors[0])


def under(K, A, B, sample_time=0.0, delay=0.0):
    gain = cells(np.atleast_2d(K))
    request = Request(
        "gain", (1.0,) * len(gain[0]), gain=gain, sample_time=sample_time, delay=delay
    )
    return plant_of(A, B), request


def is_stable(K, A, B, period=0.0, delay=0.0):
    """By the map from x and the past demands to those of the next sample."""
    if not period:
        return np.linalg.eigvals(A - B @ K).real.max() < 0
    (states, count), (whole, rest) = B.shape, divmod(delay, period)
    rates, unit = (
        np.block([[A, B], [np.zeros((count, states + count))]]),
        np.eye(states + count * (int(whole) + 1)),
    )
    x = unit[:states]
    demands = [-K @ x, *np.split(unit[states:], whole + 1)]
    for time, u in ((rest, demands[-1]), (period - rest, demands[-2])):
        x = expm(rates * time)[:states] @ np.vstack([x, u])
    return np.abs(np.linalg.eigvals(np.vstack([x, *demands[:-1]]))).max() < 1


def assert_python_controls(plant, request, loop):
    """python-control's search of a fine grid, since its polynomials lose digits when sampled."""
    found, omega = (
        margins(plant, request),
        np.geomspace(1e-2, 0.9999 * pi / (loop.dt or 1e-3), 1500),
    )
    response = loop.frequency_response(omega)
    assert loop_response(plant, request, omega)[:, 0] == approx(response.complex, rel=1e-6)
    gains, phases, _, _, at, _ = python_control.stability_margins(response, returnall=True)
    for end in [-1.0] * bool(loop.dt) + [float(bool(loop.dt))]:  # which it leaves out
        if np.linalg.cond(end * np.eye(loop.nstates) - loop.A) < 1e10 and loop(end).real < -1e-9:
            gains = np.append(gains, -1 / loop(end).real)
    assert found.gain_up == approx(gains[gains > 1].min(initial=inf), rel=1e-6)
    assert found.gain_down == approx(gains[gains < 1].max(initial=0), rel=1e-6)
    assert found.phase == approx(np.abs(phases).min(), rel=1e-6)
    assert found.phase_frequency == approx(at[np.abs(phases).argmin()], rel=1e-6)


@textbook
@pytest.mark.parametrize(("period", "samples"), [(0, 0), (0.01, 0), (0.01, 2)])
def test_the_margins_of_state_feedback_are_python_controls(A, B, C, period, samples):
    K = python_control.lqr(A, B, 500 * C.T @ C, 1)[0]
    loop = python_control.ss(A, B, K, 0)
    if period:
        loop = loop.sample(period) * python_control.tf(1, [1] + [0] * samples, period)
    assert_python_controls(*under(K, A, B, period, samples * period), loop)


@textbook
def test_the_margins_with_an_observer_are_python_controls(A, B, C):
    plant, request = (
        plant_of(A, B, C),
        Request("lqr", tuple(5000 * C.sum(axis=0)), process_noise=10),
    )
    K, L = python_control.lqr(A, B, 5000 * C.T @ C, 1)[0], designed(plant, request).observer_gain
    loop = python_control.ss(A - B @ K - L @ C, L, K, 0) * python_control.ss(A, B, C, 0)
    assert_python_controls(plant, request, loop)


@pytest.mark.parametrize(("name", "gains"), [("motor", (100, 200, 10)), ("aircraft", (2, 4, 3))])
def test_the_margins_of_pid_are_python_controls(name, gains):
    (A, B, C), (kp, ki, kd), s = TEXTBOOK[name], gains, python_control.tf("s")
    request = Request("pid", (1.0,) * len(A), kp=kp, ki=ki, kd=kd, derivative_filter=0.01)
    loop = python_control.ss(kp + ki / s + kd * s / (0.01 * s + 1)) * python_control.ss(A, B, C, 0)
    assert_python_controls(plant_of(A, B, C), request, loop)
    delay = np.radians(python_control.margin(loop)[1]) / python_control.margin(loop)[3]
    assert margins(plant_of(A, B, C), request).delay == approx(delay, rel=1e-6)


@textbook
def test_the_poles_that_are_shown_cross_at_the_delay_margin(A, B, C):
    plant = plant_of(A, B, C)
    request = Request("lqr", (50.0,) * len(A), integral=True, sample_time=0.02)
    edge = margins(plant, request).delay
    shown = [designed(plant, replace(request, delay=edge + it)).stabilises for it in (-1e-7, 1e-7)]
    assert shown == [True, False]


def test_three_lags_bear_a_gain_of_eight():
    A, B = chain(3)
    found = margins(*under([2, 0, 0], A - np.eye(3), B))
    omega = (2 ** (2 / 3) - 1) ** 0.5
    lag = pi - 3 * np.arctan(omega)
    assert (found.gain_up, found.gain_up_frequency, found.gain_down) == approx((4, 3**0.5, 0))
    assert (found.phase, found.delay) == approx((np.degrees(lag), lag / omega), rel=1e-12)
    assert "by 0 to 4." in found.summary


def test_an_unstable_plant_has_a_least_gain():
    found = margins(*under(2, 1, 1))
    assert (found.gain_down, found.gain_up, found.phase) == approx((0.5, inf, 60))


@pytest.mark.parametrize(
    ("gain", "edge"),
    [(1.0, 1.0), (1.6, 1 / 1.6), (1e-4, pi / 2e-4 - 0.5), (2 * np.sin(pi / 14), 3.0)],
)
def test_the_delay_that_a_sampled_integrator_bears(gain, edge):
    """Under a sample, the poles' product is gain·delay; at whole ones, Levin and May's bound."""
    found = margins(*under(gain, 0, 1, 1.0))
    assert (found.delay, found.gain_up) == approx((edge, 2 / gain), rel=1e-8)


def test_a_weak_loop_bears_any_delay():
    for period in (0, 0.1):
        found = margins(*under(0.5, -1, 1, period))
        assert (found.phase, found.delay) == (inf, inf)
        assert "any delay" in found.summary


@pytest.mark.parametrize("period", [0, 0.01])
def test_a_resonance_a_millionth_wide_is_not_missed(period):
    A, B, K = np.array([[0, 1], [-100, -2e-5]]), np.array([[0.0], [1]]), np.array([[0, 4e-5]])
    found = margins(*under(K, A, B, period))  # L peaks at 2, and is 1 where its phase is ±60°
    assert found.phase == approx(120 - np.degrees(10 * period / 2), abs=0.05)
    assert found.delay == approx(2 * pi / 30 - period / 2, rel=1e-3)
    assert found.phase_frequency == approx(10, rel=1e-5)
    assert found.phase_frequency in frequencies(*under(K, A, B, period))


def test_a_spell_of_instability_far_shorter_than_a_sample_is_not_missed():
    A, B = np.array([[0, 1], [-100, -0.2]]), np.array([[0.0], [1]])
    peak = np.abs(loop_response(*under([0, 1], A, B, 0.07), np.linspace(9.99, 10.01, 2001))).max()
    K = np.array([[0, 1.0005 / peak]])
    delay = margins(*under(K, A, B, 0.07)).delay
    assert delay == approx(pi / 10 - 0.035, abs=0.01)
    assert [is_stable(K, A, B, 0.07, delay + it) for it in (-1e-5, 1e-5, 0.01)] == [
        True,
        False,
        True,
    ]


def test_a_long_delay_is_taken_from_the_margin():
    A, B, C = TEXTBOOK["aircraft"]
    K = control.lqr(A, B, C.T @ C, 1).K
    prompt, late = (margins(*under(K, A, B, 0.005, delay)) for delay in (0, 0.3021))
    assert late.delay == approx(prompt.delay - 0.3021, rel=1e-9)
    assert is_stable(K * late.gain_up * (1 - 1e-6), A, B, 0.005, 0.3021)
    assert not is_stable(K * late.gain_up * (1 + 1e-6), A, B, 0.005, 0.3021)


def test_each_input_has_its_own_margins_and_the_worst_are_shown():
    loop = under(np.diag([2, 5]), np.diag([1, 1]), np.eye(2))
    assert [margins(*loop, it).gain_down for it in (0, 1, None)] == approx([0.5, 0.2, 0.5])
    assert margins(*loop).delay == approx(np.arctan(24**0.5) / 24**0.5)
    assert loop_response(*loop, [1])[0] == approx(np.array([2, 5]) / (1j - 1))


def test_two_equal_loops_bear_the_delay_of_one():
    assert margins(*under(np.eye(2), np.zeros((2, 2)), np.eye(2), 1.0)).delay == approx(1)


@pytest.mark.parametrize(
    ("loop", "reason"),
    [
        (under(0.5, 1, 1), "not stable"),
        (under(1, 0, 1, 1.0, 1.01), "not stable"),
        (under([0, 1], *chain(2)), "not stable"),
        (under([0, 1], *chain(2), 0.01), "not stable"),
        (under([1, 0], *chain(2)), "not stable"),
        (under(0, -1, 1), "no loop"),
        (under(np.eye(6), -np.eye(6), np.eye(6), 0.01, 1.0), "too large"),
        ((plant_of(1, 0), Request("lqr", (1.0,))), "mode at 1"),
        ((plant_of(1, 1), Request("python", (1.0,))), "no linear model"),
    ],
)
def test_a_loop_without_margins_says_why(loop, reason):
    found = margins(*loop)
    assert np.isnan([found.gain_up, found.gain_down, found.phase, found.delay]).all()
    assert reason in found.summary


def test_an_unstable_loop_has_a_response_but_a_function_has_none():
    plant, request = under(0.5, 1, 1)
    assert loop_response(plant, request, 0).item() == approx(-0.5)
    with pytest.raises(SimlabError, match="no linear model"):
        loop_response(plant, replace(request, controller="python"), 0)


def test_a_bode_plot_resolves_a_peak_and_ends_at_nyquist():
    A = block_diag(-1, [[0, 1], [-400, -0.04]])
    loop = under([3, 0, 0.001], A, [[1], [0], [1]], 0.01, 0.1)
    omega = frequencies(*loop)
    response = loop_response(*loop, omega)[:, 0]
    assert (omega[0], omega[-1]) == approx((0.1, 100 * pi))
    assert np.abs(np.angle(response[1:] / response[:-1])).max() < 1.5
    dense = np.abs(loop_response(*loop, np.linspace(19.9, 20.1, 999))).max()
    assert np.abs(response[np.abs(omega - 20) < 0.1]).max() == approx(dense, rel=1e-3)


@settings(max_examples=20)
@given(seeds, st.sampled_from([0, 0.02, 0.2]), st.sampled_from([0, 0.4, 1.5]))
def test_a_loop_is_stable_up_to_each_margin_and_not_beyond(seed, period, samples):
    A, B, _ = random_system(seed, 3)
    K, delay = control.lqr(A, B, 1, 1).K, samples * period
    found = margins(*under(K, A, B, period, delay), 0)
    assert is_stable(K, A, B, period, delay) == (not found.reason)
    for edge, inwards in ((found.gain_up, -1e-6), (found.gain_down, 1e-6)):
        if 0 < edge < inf:
            for factor in (*np.geomspace(1, edge * (1 + inwards), 5), edge * (1 - inwards)):
                changed = B * [factor, *[1] * (len(K) - 1)]
                assert is_stable(K, A, changed, period, delay) == (factor != edge * (1 - inwards))
    if period and found.delay < 30 * period:
        for more in np.linspace(0, found.delay - 1e-6 * period, 8):
            assert is_stable(K, A, B, period, delay + more)
        assert not is_stable(K, A, B, period, delay + found.delay + 1e-6 * period)
