"""The construction's mathematics, and the two methods as a course teaches them."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import expm
from scipy.optimize import minimize

import simlab
from simlab import SimlabError
from simlab.models.oscillator import OSCILLATOR
from simlab.models.oscillator.cells import scaled_on_cells
from simlab.models.oscillator.course import Course
from simlab.models.oscillator.extremal import Extremal, traced
from simlab.models.oscillator.newton import Outcome, shoot
from simlab.models.oscillator.plane import Plane
from tests.models.oscillator.test_studies import DAMPED, STIFF, columns, series

LEAST = 7.983533801123306  # from the default start


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.sampled_from([0, 0.15, 0.6, 1, 1.5]), st.floats(-7, 7), st.floats(0.1, 8))
def test_any_adjoint_gives_a_path_of_least_time_that_obeys_the_sign_rule(zeta, angle, duration):
    extremal = Extremal(Plane(zeta), angle, duration / (1 + 3 * zeta))
    A, on_arrival = np.array([[0, 1], [-1, -2 * zeta]]), [math.cos(angle), math.sin(angle)]
    for switch in extremal.edges[1:-1]:
        assert (expm(A.T * switch) @ on_arrival)[1] == pytest.approx(0, abs=1e-9)
    for sign, begin, end in zip(extremal.signs, extremal.edges, extremal.edges[1:], strict=False):
        p = complex(*expm(A.T * (begin + end) / 2) @ on_arrival)
        assert sign * p.imag > -1e-12
        assert extremal.adjoint((begin + end) / 2) == pytest.approx(p / abs(p), abs=1e-8)
    plan = Course(complex(extremal.arcs()[-1, -1]), Plane(zeta), 1, 1).solve()
    assert plan.time == pytest.approx(extremal.duration, abs=1e-5)


def test_a_whole_turn_traces_the_half_circles():
    points = np.concatenate(traced(Plane(0), 1, 9, 3 * math.pi))
    centres = 2 * np.floor(points.real / 2) + 1
    assert np.abs(points - centres) == pytest.approx(1)
    assert (points.real * points.imag <= 1e-12).all()
    assert np.diff(np.sort(np.r_[-6, points.real, 6])).max() < 0.05


@pytest.mark.parametrize("zeta", [0, 0.2, 1.5])
def test_each_trace_ends_on_the_switches_of_its_two_angles(zeta):
    pieces = traced(Plane(zeta), 2.0, 2.5, 9)
    for angle, end in ((2.5, 0), (2.0, -1)):
        switches = Extremal(Plane(zeta), angle, 9).corners[1:]
        assert [it[end] for it in pieces] == pytest.approx(switches)


def test_equal_cells_agree_with_a_general_optimiser():
    def end(unknowns):
        z = -5 + 2j
        for u in unknowns[1:]:
            z = u + (z - u) * np.exp(-1j * unknowns[0] / 12)
        return [z.real, z.imag]

    guess, bounds = [8] + [-1] * 4 + [1] * 5 + [-1] * 3, [(1, 20)] + [(-1, 1)] * 12
    arrives = {"type": "eq", "fun": end}
    best = minimize(lambda it: it[0], guess, bounds=bounds, constraints=arrives, tol=1e-12)
    found = scaled_on_cells(OSCILLATOR.build(), 12)
    assert [found.horizon.T, *found.schedule.levels[:, 0]] == pytest.approx(best.x, abs=1e-5)


def test_the_error_falls_as_the_square_of_the_cells():
    report = simlab.study("oscillator", "cells", {"cells": 9}, **STIFF)
    table, errors = columns(report), series(report.charts[2], "")
    assert table["time [s]"][0] - table["error [s]"][0] == pytest.approx(5.06913346)
    assert table["final miss [m]"][0] < 1e-7
    assert np.polyfit(np.log(errors.x), np.log(errors.y), 1)[0] == pytest.approx(-2, abs=0.3)


def test_too_few_cells_give_no_answer():
    report = simlab.study("oscillator", "cells", {"cells": 2})  # each brings it 2 m nearer at most
    assert report.table is None
    assert "Take more cells" in report.notes[0]


@pytest.mark.parametrize(
    ("values", "time"), [(STIFF, 5.06913346), (DAMPED, 4.3442267), ({"x0": 2, "v0": 0}, math.pi)]
)
def test_shooting_converges_with_no_guess(values, time):
    report = simlab.study("oscillator", "shooting", **values)
    assert report.passed
    assert columns(report)["T [s]"][-1] == pytest.approx(time)


def test_the_automatic_guess_finds_a_last_arc_that_is_shorter_than_a_cell():
    report = simlab.study("oscillator", "shooting", damping=100)
    least = simlab.Oscillator(damping=100).min_time(-5, 2).time
    assert report.passed
    assert columns(report)["T [s]"][-1] == pytest.approx(least)


@pytest.mark.parametrize("damping", [0, 0.3])
def test_a_good_guess_is_the_first_iterate_and_the_miss_is_then_squared(damping):
    start = complex(Extremal(Plane(damping / 2), 2, 5).arcs()[-1, -1])
    values = {"x0": start.real, "v0": start.imag, "damping": damping}
    table = columns(simlab.study("oscillator", "shooting", {"angle": 2.1, "time": 5.1}, **values))
    angles, times, misses = table["angle of p [rad]"], table["T [s]"], np.array(table["miss [m]"])
    assert (angles[0], times[0], angles[-1], times[-1]) == pytest.approx((2.1, 5.1, 2, 5))
    assert (misses[1:] < 3 * misses[:-1] ** 2 + 1e-13).all()


def test_poor_guesses_fail_in_every_way_and_none_converges_to_another_time():
    outcomes = set()
    for angle, time in np.random.default_rng(1).uniform(0.1, (6.2, 16), (60, 2)):
        iterates, outcome = shoot(Plane(0), -5 + 2j, angle, time, 25)
        outcomes.add(outcome)
        if outcome is Outcome.CONVERGED:
            assert iterates[-1].extremal.duration == pytest.approx(LEAST, abs=1e-9)
    assert outcomes == set(Outcome)


@pytest.mark.parametrize(
    ("study", "options", "values", "words"),
    [
        ("shooting", {"time": 1e6}, {}, "79.8"),
        ("shooting", {}, {"x0": 1e-9, "v0": 0}, "too near rest"),
        ("cells", {}, {"x0": 500}, "limit here is 39"),
        ("cells", {}, {"x0": 0, "v0": 0}, "starts at rest"),
    ],
)
def test_what_cannot_be_shown_is_refused(study, options, values, words):
    with pytest.raises(SimlabError, match=words):
        simlab.study("oscillator", study, options, **values)
