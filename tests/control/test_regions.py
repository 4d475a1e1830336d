import numpy as np
import pytest
from hypothesis import given
from scipy.linalg import expm

from simlab import control
from tests.control.systems import (
    CART,
    OSCILLATOR,
    chain,
    double_integrator_time,
    oscillator_time,
    random_system,
    seeds,
)

PLANE = np.random.default_rng(0).uniform(-8, 8, (400, 2))


def test_a_whole_number_of_half_turns_gives_a_disc():
    disc = control.null_controllable_set(*OSCILLATOR, 3 * np.pi, u_max=0.5)
    assert np.hypot(*disc.boundary.T) == pytest.approx(3, rel=2e-4)
    assert disc.area == pytest.approx(9 * np.pi, rel=1e-3)


@pytest.mark.parametrize("T", [1e-4, 2, 1e4])
def test_the_double_integrator_at_any_scale(T):
    region = control.null_controllable_set(*chain(2), T)
    assert region.area == pytest.approx(2 * T**3 / 3, rel=1e-3)
    assert double_integrator_time(*region.boundary.T * (1 - 1e-12)) == pytest.approx(T, rel=1e-4)


def test_the_set_holds_the_starts_that_are_near_enough():
    times = np.array([oscillator_time(*point) for point in PLANE])
    assert (control.null_controllable_set(*OSCILLATOR, 7).contains(PLANE) == (times < 7)).all()


@given(seeds)
def test_a_projection_has_the_support_function_of_the_whole(seed):
    A, B, random = random_system(seed, 8)
    if len(A) == 1:
        A, B = chain(2)
    states, x0, direction = (
        random.permutation(len(A))[:2],
        random.normal(size=len(A)),
        random.normal(size=2),
    )
    region = control.reachable_set(A, B, 1, 2, x0=x0, states=states)
    step, pushes, support = expm(A / 1000), expm(A / 2000) @ B, 0
    for _ in range(1000):
        support += 2 * np.abs(direction @ pushes[states]).sum() / 1000
        pushes = step @ pushes
    centre = (expm(A) @ x0)[states]
    assert ((region.boundary - centre) @ direction).max() == pytest.approx(support, rel=1e-3)


def test_the_gramian_ellipse_is_where_the_energy_runs_out():
    ellipse = control.gramian_ellipse(*OSCILLATOR, 2, energy=3, states=(1, 0))
    for point in ellipse.boundary[::50]:
        assert control.hum(*OSCILLATOR, [0, 0], point[::-1], 2).energy == pytest.approx(3)
    assert ellipse.contains([[0, 0], [9, 9]]).tolist() == [True, False]


def test_the_region_of_rescue():
    node = np.diag([1, 2]), [1, 1]
    region = control.null_controllable_set(*node)
    assert (region.bounded, region.area) == (True, pytest.approx(2 / 3, rel=1e-3))
    for point in region.boundary[::100]:
        assert control.null_controllability(*node, 0.99 * point).from_x0
        assert not control.null_controllability(*node, 1.01 * point).from_x0

    strip = control.null_controllable_set([[0, 1], [1, 0]], [0, 1])
    assert not strip.bounded
    assert (strip.contains(PLANE) == (np.abs(PLANE.sum(axis=1)) < 1)).all()
    assert control.null_controllable_set(*CART).contains(PLANE).all()


def test_a_set_that_is_a_line_or_a_point():
    line = control.reachable_set(np.zeros((2, 2)), [-1, 0], 2)
    assert line.contains([[1.9, 0], [2.1, 0], [0, 0.1]]).tolist() == [True, False, False]
    assert control.reachable_set(OSCILLATOR[0], [0, 0], 1).area == 0


def test_the_map_matches_closed_forms():
    for points in (PLANE, PLANE / 1000):
        exact = [oscillator_time(*point) for point in points]
        assert control.min_time_map(*OSCILLATOR, points) == pytest.approx(exact, rel=3e-3)
        exact = double_integrator_time(*points.T)
        assert control.min_time_map(*chain(2), points) == pytest.approx(exact, rel=3e-3)
    assert control.min_time_map(*OSCILLATOR, np.zeros((3, 4, 2))).tolist() == [[0] * 4] * 3


@pytest.mark.parametrize(
    ("A", "B"),
    [
        *(([[0, 1], [-1, -damping]], [0, 1]) for damping in (0.3, 2, 5, 40, -0.05)),
        ([[0, 1], [0.01, 0]], [0, 1]),
        ([[0, 1], [-1, 0]], np.eye(2)),
        (np.zeros((2, 2)), np.eye(2)),
    ],
)
def test_the_map_matches_shooting(A, B):
    times = [control.min_time(A, B, point, 2).time for point in PLANE[:5]]
    assert control.min_time_map(A, B, PLANE[:5], 2) == pytest.approx(times, rel=5e-3)


def test_the_map_is_infinite_where_there_is_no_rescue():
    times = control.min_time_map([[0, 1], [1, 0]], [0, 1], PLANE)
    assert (np.isfinite(times) == (np.abs(PLANE.sum(axis=1)) < 1)).all()
