import re

import numpy as np
import pytest

from simlab.core.values.errors import SimlabError
from simlab.models.arm import ARM

CONVEYOR, WALL, SHELF = CELL = ((2, 0, 2, 0.8), (4.9, 0, 0.2, 2.5), (6.2, 1.8, 1.6, 0.2))
LIFT = ((3, 0.8, "grab"), (7, 2, "release"))


def job(waypoints, obstacles=CELL, **parameters):
    given = {"waypoints": waypoints, "obstacles": obstacles, "payload": 25, "bolted": True}
    return ARM.system(given | parameters)


def distances(arm, count=3001):
    """Of points along each link from each box, negative inside: by moment, link and box."""
    t = np.linspace(0, arm.job.duration, count)
    spans = arm.lengths * np.exp(1j * arm.job.motion(t)[0].cumsum(axis=1))
    points = spans.cumsum(axis=1)[..., None] - spans[..., None] * np.linspace(0, 1, 81)
    left, bottom, width, height = np.transpose(arm.obstacles)
    dx = np.abs(points.imag[..., None] - left - width / 2) - width / 2
    dy = np.abs(points.real[..., None] - bottom - height / 2) - height / 2
    outside = np.hypot(dx.clip(0), dy.clip(0))
    assert points.real.min() > -arm.pedestal - 1e-7
    return t, (outside + np.maximum(dx, dy).clip(None, 0)).min(axis=2)


@pytest.mark.parametrize("timing", ("smooth", "fastest"))
def test_two_waypoints_take_a_block_from_a_conveyor_over_a_wall_to_a_shelf(timing):
    arm = job(LIFT, timing=timing, safety_factor=1.5, bolted=False, counterweight=150)
    assert arm.trial.passed
    gaps = distances(arm)[1]
    assert gaps.min() == pytest.approx(0, abs=1e-6) and gaps[..., 1].min() > 0.14
    assert np.allclose([arm.job.blocks(0), arm.job.blocks(1e3)], [[(3, 0.8)], [(7, 2)]])
    assert len(arm.job.paths) == 1  # it stops at no corner of its way round


def test_the_elbow_keeps_out_of_what_the_standard_pose_would_be_in():
    free = job([(7, 2)], ())
    x, y = free.linkage.solve((7, 2)).joints[1]
    arm = job([(8, 1), (7, 2)], [(x - 0.5, y - 0.1, 0.6, 1)])
    assert arm.trial.passed and distances(arm)[1].min() > 0.05
    end = arm.job.motion(np.array([arm.job.duration]))[0][0]
    assert arm.linkage.joints(end)[-1] == pytest.approx((7, 2))


def test_it_reaches_in_under_a_shelf():
    arm = job([(8, 4), (7.5, 0, "release")], [(6.5, 1.2, 3, 0.2)])
    assert arm.trial.passed and distances(arm)[1].min() > 0.02


def test_an_obstacle_out_of_the_way_changes_nothing():
    far, none = (job(LIFT, it).job for it in ([(-8, 0, 1, 3)], ()))
    t = np.linspace(0, none.duration, 50)
    assert np.array_equal(far.motion(t), none.motion(t))


def test_with_no_way_round_the_collision_is_named():
    arm = job(LIFT, [(-9, 0, 1, 1), (4.9, 0, 0.2, 11)])
    (problem,) = arm.trial.verdict.problems
    t, gaps = distances(arm)
    moment, link, box = np.argwhere(gaps < 0)[0]
    assert box == 1 and problem.startswith(f"Link {link + 1} hits obstacle 2 at ")
    assert float(re.search(r"at (\S+) s", problem)[1]) == pytest.approx(t[moment], abs=0.02)
    assert arm.trial.verdict.first_violation == pytest.approx(t[moment], abs=0.02)


@pytest.mark.parametrize("seed", range(12))
def test_a_job_is_clear_of_the_obstacles_or_says_that_it_is_not(seed):
    rng = np.random.default_rng(seed)
    boxes = rng.uniform((2, -1, 0.2, 0.5), (8, 1, 1.5, 2), (3, 4))
    parameters = {"links": 2 + seed % 3, "pedestal": seed % 2}
    cell = job((), boxes, **parameters).cell
    places = [
        cell.lifted((x, cell.top_below(x, y))) for x, y in rng.uniform((3, 0), (8, 5), (4, 2))
    ]
    arm = job([(*it, "pass") for it in places], boxes, **parameters)
    told = any("obstacle" in it.text for it in arm.job.problems)
    assert told == (distances(arm)[1].min() < -2e-6)


@pytest.mark.parametrize(
    "waypoint, pedestal, problem",
    [
        ((3, 0.5), 0, "Waypoint 2 (3, 0.5) is inside obstacle 1."),
        ((-3, -0.5), 0, "Waypoint 2 (−3, −0.5) is below the ground, by 0.5 m."),
        ((-5, -1.25), 1, "Waypoint 2 (−5, −1.25) is below the ground, by 0.25 m."),
    ],
)
def test_a_waypoint_where_nothing_can_be_is_named_as_such(waypoint, pedestal, problem):
    assert job([(3, 3), waypoint], pedestal=pedestal).trial.verdict.problems == (problem,)


@pytest.mark.parametrize("x, rests", [(3, 0.8), (7, 2), (-5, -1)])
def test_a_dropped_block_rests_on_what_is_below_and_is_fetched_from_there(x, rests):
    arm = job([(x, 4, "release"), (x, rests, "grab")], pedestal=1)
    grabbed = arm.job.strokes[-2].begin
    assert arm.trial.passed and arm.job.blocks(grabbed - 0.01) == [pytest.approx((x, rests))]
    assert arm.job.blocks(grabbed) == []


@pytest.mark.parametrize("box", ((1, 0, 0, 1), (1, 0, 1, -2)))
def test_a_box_without_a_size_is_refused(box):
    with pytest.raises(SimlabError, match=r"obstacles must have a width .* obstacle 2 has"):
        job(LIFT, [WALL, box])
