import cmath
import math

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from simlab import control
from simlab.models.oscillator.course import Course
from simlab.models.oscillator.plane import Plane
from tests.models.oscillator.proof import end_of, pushed

ZETAS = [0, 1e-9, 0.02, 0.15, 0.7, 1 - 1e-9, 1, 1 + 1e-12, 1 + 1e-9, 1.5, 50]

zetas = st.sampled_from(ZETAS) | st.just(0)
starts = st.builds(lambda r, a: cmath.rect(10**r, a), st.floats(-9, 1.5), st.floats(-4, 4))
grid_starts = st.builds(complex, st.integers(-9, 9), st.integers(-3, 3)).filter(bool)


def course(z, zeta=0):
    return Course(complex(z), Plane(zeta), 1.0, 1.0)


def matrices(zeta):
    return [[0, 1], [-1, -2 * zeta]], [0, 1]


@settings(max_examples=400)
@given(starts | grid_starts, zetas)
@example(1 + 5e-324j, 1e-9)
def test_the_plan_arrives_and_has_pontryagins_form(z, zeta):
    """For a linear system, a control with both of these properties is the optimal one."""
    plan = course(z, zeta).plan
    assert abs(end_of(plan, z, zeta)) < 1e-10 * max(abs(z), abs(z) ** 0.5)
    arcs = np.diff([0, *plan.switches(1000), plan.time])
    if zeta < 1:
        half_swing = math.pi / math.sqrt(1 - zeta**2)
        assert arcs.max() <= half_swing * (1 + 1e-7)
        assert arcs[1:-1] == pytest.approx(half_swing)
    else:
        assert len(arcs) <= 2


@given(starts, zetas)
def test_the_mirror_image_takes_as_long(z, zeta):
    plan, mirrored = course(z, zeta).plan, course(-z, zeta).plan
    assert (mirrored.time, mirrored.first_sign) == (plan.time, -plan.first_sign)


@given(starts, zetas, st.floats(0, 1), st.floats(-1, 1))
def test_bellmans_principle(z, zeta, part, u):
    """The rest of an optimal path is optimal, and no other push gains on the clock."""
    best = course(z, zeta)
    time, slack = best.plan.time, 1e-5 * max(best.plan.time, 1)
    t = part * time
    assert course(best.at(t), zeta).plan.time == pytest.approx(time - t, abs=slack)
    assert t + course(pushed(z, zeta, u, t), zeta).plan.time >= time - slack


@pytest.mark.parametrize("zeta", ZETAS)
@pytest.mark.parametrize("z", [3 + 1j, -0.2 + 0.1j, 1.5 - 9j])
def test_shooting_finds_the_same(z, zeta):
    plan, shot = course(z, zeta).plan, control.min_time(*matrices(zeta), [z.real, z.imag])
    assert (plan.time, plan.first_sign) == (pytest.approx(shot.time, rel=1e-8), shot.first_sign)
    assert plan.switches(100) == pytest.approx(shot.switches, rel=1e-6)


@pytest.mark.parametrize("zeta", [0, 0.15, 1, 1.5])
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("last", [1e-6, 0.3, 1, 2.5])
def test_a_start_on_the_last_arc_needs_no_switch(zeta, sign, last):
    plan = course(pushed(0j, zeta, sign, -last), zeta).plan
    assert plan.time == pytest.approx(last, abs=1e-7)
    assert last < 1e-3 or (plan.switch_count, plan.first_sign) == (0, sign)


@pytest.mark.parametrize("zeta", [0, 0.15])
@pytest.mark.parametrize("part", [0.1, 0.5, 1])
def test_a_start_on_an_outer_arc_or_a_cusp_takes_no_extra_lap(zeta, part):
    half_swing = math.pi / math.sqrt(1 - zeta**2)
    z = pushed(0j, zeta, 1, -part * half_swing)
    for switches in range(1, 5):
        z = pushed(z, zeta, (-1) ** switches, -half_swing)
        plan = course(z, zeta).plan
        assert plan.time == pytest.approx((switches + part) * half_swing, abs=1e-5)
        assert part == 1 or plan.switch_count in (switches, switches + 1)


@pytest.mark.parametrize("cusp", [1, 2, 3, 50])
def test_a_cusp_is_whole_half_turns_from_rest(cusp):
    plan = course(2 * cusp).plan
    assert (plan.time, plan.switch_count) == (pytest.approx(cusp * math.pi), cusp - 1)


@pytest.mark.parametrize("zeta", [0, 0.15, 1.5])
def test_the_drawn_path_is_the_motion(zeta):
    arcs = course(9 - 4j, zeta).arcs()
    z = 9 - 4j
    for sign, times, points in zip(arcs.signs, arcs.times, arcs.points, strict=True):
        expected = [pushed(z, zeta, sign, t - times[0]) for t in times]
        assert points == pytest.approx(expected, abs=1e-9)
        z = expected[-1]
    assert abs(z) < 1e-9


def test_of_a_very_long_plan_the_present_arcs_are_drawn():
    long = course(1e6)
    arcs = long.arcs(around=1e6)
    assert arcs.edges[0] < 1e6 < arcs.edges[-1]
    assert np.abs(arcs.points) == pytest.approx(1e6 - 2e6 / math.pi, abs=12)


@pytest.mark.parametrize("zeta", [0, 0.15, 1, 1.5])
def test_the_control_changes_sign_across_the_drawn_curve(zeta):
    curve = Plane(zeta).switching_curve(0, 8)
    assert np.abs(curve).max() >= 8
    for z in curve[(curve.imag < -0.05) & (np.abs(curve) < 50)][::9]:
        assert [course(z + step, zeta).plan.first_sign for step in (1e-4j, -1e-4j)] == [-1, 1]


@pytest.mark.parametrize(("zeta", "time"), [(0, 1), (0, 8), (0.15, 5), (1, 2), (1.5, 1)])
def test_an_isochrone_bounds_the_set_from_the_general_theory(zeta, time):
    edge = Plane(zeta).isochrone(time)
    area = abs((edge[:-1].conj() * edge[1:]).imag.sum()) / 2
    assert area == pytest.approx(control.null_controllable_set(*matrices(zeta), time).area, 2e-3)


@pytest.mark.parametrize(("zeta", "time"), [(0, 8), (0.15, 5), (1.5, 2), (1.5, 9), (50, 30)])
def test_an_isochrone_has_one_least_time(zeta, time):
    edge = Plane(zeta).isochrone(time)
    near = edge[np.abs(edge) < 1e4][::5]
    assert len(near) > 10
    assert [course(z, zeta).plan.time for z in near] == pytest.approx([time] * len(near), abs=1e-4)
