import math

import numpy as np
import pytest

from simlab.core.engine.commands import Act, Experiment, Set
from simlab.core.engine.motion import simulate
from simlab.core.engine.simulation import Simulation
from simlab.models.arm import ARM


def played(arm, count=4001):
    return simulate(Experiment(arm), np.linspace(0, arm.job.duration + 0.1, count))


def job(*waypoints, **parameters):
    return ARM.system({"waypoints": waypoints, **parameters})


def test_it_visits_each_waypoint_at_rest_and_marks_what_it_does_there():
    arm = ARM.build("pick-and-place").replace({"payload": 5})
    trace = played(arm)
    for x, y, _ in arm.waypoints:
        assert np.hypot(trace["x"] - x, trace["y"] - y).min() < 1e-6
    assert [it.label for it in trace.marks] == ["Grabbed", "Released", "Grabbed", "Job done"]
    assert np.count_nonzero(np.diff(trace["holding"])) == 3 and trace["passed"].all()


@pytest.mark.parametrize("speed, acceleration", [(0.5, 100), (50, 0.7)])
def test_the_tip_keeps_to_the_set_speed_and_acceleration(speed, acceleration):
    trace = played(job((4, 3, 0), (9, 4, 0), speed=speed, acceleration=acceleration))
    velocity = np.gradient(trace["x"] + 1j * trace["y"], trace["t"])
    shares = np.abs(velocity).max() / speed, np.abs(np.gradient(velocity, trace["t"])).max()
    assert max(shares[0], shares[1] / acceleration) == pytest.approx(1, abs=1e-3)
    assert np.abs(trace["y"] - (3 + (trace["x"] - 4) / 5)).max() < 0.1  # near the straight line


@pytest.mark.parametrize("links", (2, 3, 5, 8))
def test_no_job_goes_past_a_limit_or_under_the_ground(links):
    rng = np.random.default_rng(links)
    points = np.maximum(rng.uniform((-8, -3), (8, 6), (14, 2)), (-8, 0))
    arm = job(*[(x, y, 0) for x, y in points], links=links)
    angles = arm.job.motion(np.linspace(0, arm.job.duration, 50_001))[0]
    low, high = np.transpose(arm.limits)
    assert np.all((low - 1e-12 <= angles) & (angles <= high + 1e-12))
    assert (arm.lengths * np.cos(angles.cumsum(axis=1))).cumsum(axis=1).min() >= -1e-9
    assert np.abs(np.diff(angles, axis=0)).max() < 0.01
    assert not any("approached" in it.text for it in arm.job.problems)


def test_a_change_of_side_between_two_safe_places_is_safe():
    assert job((2.5, 1, 0), (-2.5, 1, 0)).trial.passed


def test_a_released_block_falls_and_must_be_fetched_from_where_it_lies():
    start = ((2, 1, "grab"), (3, 6, "release"))
    missed, fetched = job(*start, (3, 6, "grab")), job(*start, (3, 0, "grab"))
    assert missed.trial.verdict.problems == (
        "Waypoint 3 (3, 6) grabs nothing: the block lies at (3, 0).",
    )
    assert not played(missed, 50)["holding"][-1] and played(fetched, 50)["holding"][-1]
    (dropped,) = (
        it.begin for it in fetched.job.strokes if it.event and it.event.kind == "released"
    )
    assert fetched.job.blocks(0) == [(2, 1)]
    assert fetched.job.blocks(dropped + 0.5) == [pytest.approx((3, 6 - 9.81 / 8))]
    assert fetched.job.blocks(dropped + 1.2) == [pytest.approx((3, 0))]


@pytest.mark.parametrize(
    "waypoints, problem",
    [
        ([(2, 3, 0), (0, 13, 0)], "Waypoint 2 (0, 13) is out of reach, by 1.6 m."),
        ([(2, -1, 0)], "Waypoint 1 (2, −1) is below the ground, by 1 m."),
        ([(2, 3, 1), (2, 4, 1)], "Waypoint 2 (2, 4) has nothing to grab"),
        ([(2, 3, -1), (2, 4, -1)], "Waypoint 2 (2, 4) has nothing to release"),
    ],
)
def test_a_waypoint_at_fault_is_named(waypoints, problem):
    verdict = job(*waypoints).trial.verdict
    assert not verdict.passed and verdict.problems[0].startswith(problem)


def test_a_second_pick_takes_a_new_block():
    cycle = [(3, 0.8, "grab"), (3, 3.2), (7, 3.2), (7, 2, "release")]
    arm = job(*cycle, (7, 3.2), (3, 3.2), *cycle, payload=25, counterweight=60)
    assert arm.trial.passed
    grabs, drops = (
        [it.begin for it in arm.job.strokes if it.event and it.event.label == label]
        for label in ("Grabbed", "Released")
    )
    assert [len(arm.job.blocks(t)) for t in (0, grabs[0], drops[0], grabs[1])] == [1, 0, 2, 1]
    assert np.allclose(arm.job.blocks(grabs[1] - 0.01), [(7, 0), (3, 0.8)])
    assert np.allclose(arm.job.blocks(arm.job.duration), [(7, 0), (7, 0)])


def test_a_pick_at_another_station_has_its_own_block():
    arm = job((2, 1, "grab"), (5, 0, "release"), (-3, 1, "grab"), payload=10)
    assert arm.trial.passed and arm.job.blocks(0) == [(2, 1), (-3, 1)]


def test_a_dwell_adds_its_time_at_rest():
    plain, waiting = (job((2, 3), (4, 3, "release", wait), (5, 4, "move", wait)) for wait in (0, 2))
    assert waiting.job.duration == pytest.approx(plain.job.duration + 4)
    trace = played(waiting)
    there = trace["t"][np.hypot(trace["x"] - 4, trace["y"] - 3) < 1e-7]
    assert np.ptp(there) == pytest.approx(2 + math.sqrt(2 * 3 / 9.81), abs=0.05)


@pytest.mark.parametrize("timing", ("smooth", "fastest"))
def test_a_waypoint_is_passed_through_without_a_stop(timing):
    passing, stopping = (
        job((3, 1), (3.5, 4, it), (6.5, 4, it), (7, 2), payload=5, timing=timing)
        for it in ("pass", "move")
    )
    assert passing.trial.passed and passing.job.duration < 0.95 * stopping.job.duration
    trace = played(passing, 20_001)
    tip = trace["x"] + 1j * trace["y"]
    speed = np.abs(np.gradient(tip, trace["t"]))
    for point in (3.5 + 4j, 6.5 + 4j):
        nearest = np.abs(tip - point).argmin()
        assert abs(tip[nearest] - point) < 2e-3 and speed[nearest] > 0.15 * speed.max()
    if timing == "smooth":
        joints = passing.linkage.joints(passing.job.motion(trace["t"])[0]) @ [1, 1j]
        bodies = np.column_stack([(joints[:, 1:] + joints[:, :-1]) / 2, tip])
        hardest = np.abs(np.diff(bodies, 2, axis=0)).max() / trace["t"][1] ** 2
        assert speed.max() < 2.002 and hardest == pytest.approx(1, abs=0.005)


@pytest.mark.parametrize("action", ("move", "pass"))
def test_a_smooth_job_keeps_to_the_joints_speed_limits(action):
    arm = job((3, 1), (4, 5, action), (7, 2), payload=5, speed_limit=0.05)
    rates = arm.job.motion(np.linspace(0, arm.job.duration, 50_001))[1]
    assert 0.0499 < np.abs(rates).max() <= 0.05 and arm.trial.passed


def test_a_long_run_of_passes_is_one_unbroken_motion():
    arm = job(*[(3 + i % 7 / 2, 2 + i % 3, "pass") for i in range(200)], payload=1)
    t = np.linspace(0, arm.job.duration, 100_001)
    angles, rates, _ = arm.job.motion(t)
    assert np.abs(np.diff(angles, axis=0) - (rates[1:] + rates[:-1]) / 2 * t[1]).max() < 1e-5
    assert len(arm.job.paths) == 1 and arm.trial.passed
    assert arm.job.duration < job(*[it[:2] for it in arm.waypoints]).job.duration


def test_a_job_goes_on_through_a_change_of_load_and_gives_way_to_a_target():
    simulation = Simulation(Experiment(ARM.build("pick-and-place")))
    simulation.seek(500)
    simulation.apply(Set({"payload": 10}))
    simulation.seek(700)
    assert simulation.system.playing(simulation.state)
    before = simulation.state[:6].copy()
    simulation.apply(Act("aim", (-4.0, 5.0)))
    assert simulation.state[:6] == pytest.approx(before)  # no jump, in angle or in rate
    simulation.seek(1600)
    assert math.dist((simulation.value("x"), simulation.value("y")), (-4, 5)) < 1e-6
