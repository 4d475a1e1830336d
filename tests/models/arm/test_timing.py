import math

import numpy as np
import pytest

from simlab.core.engine.commands import Experiment
from simlab.core.engine.motion import simulate
from simlab.models.arm import ARM, timing
from simlab.models.arm.loads import Loads, efforts
from simlab.models.arm.strokes import straight

CYCLE = [(3, 0.8, "grab"), (3, 3.2, "move"), (7, 3.2, "move"), (7, 2, "release")]
TEN = [*CYCLE, (7, 3.2, "move"), (3, 3.2, "move"), *CYCLE]
PASSING = [(x, y, "pass" if it == "move" else it) for x, y, it in TEN]
WALL = {
    "waypoints": [CYCLE[0], CYCLE[-1]],
    "obstacles": [(2, 0, 2, 0.8), (4.9, 0, 0.2, 2.5), (6.2, 1.8, 1.6, 0.2)],
    "safety_factor": 1.5,
}


def fastest(**given):
    usual = {"waypoints": TEN, "payload": 25, "bolted": True, "timing": "fastest"}
    return ARM.system(usual | given)


@pytest.mark.parametrize("top", (math.inf, 20.0))
def test_one_joint_is_bang_bang(top):
    """A rod turns 1 rad about the upright, by a torque so great that its weight is nothing."""
    arm = fastest(lengths=(1, 1), masses=3, torque_limit=(1e5, 1e9))
    inertia = 6 * 2**2 / 3 + 5 * 2**2
    path, gain = straight(np.array([-0.5, 0]), np.array([0.5, 0]))[np.newaxis], 1e5 / inertia
    plan = timing.fastest(arm.linkage, path, arm.build, 5.0, (top, math.inf))
    exact = 2 / math.sqrt(gain) if top == math.inf else 1 / top + top / gain
    assert plan.durations.sum() == pytest.approx(exact, rel=2e-3)


@pytest.mark.parametrize(
    "given, toppra",  # toppra 0.6.10's moving times, from benchmarks/cycle.py
    [
        ({}, 4.888),
        ({"speed_limit": 1}, 5.918),
        ({"waypoints": PASSING}, 4.373),
        (WALL, 2.320),
        ({"lengths": [1.9] * 6}, 5.875),
    ],
)
def test_a_bolted_arm_takes_the_time_that_toppra_finds(given, toppra):
    moving = sum(it.duration for it in fastest(**given).job.strokes if it.moves)
    assert moving == pytest.approx(toppra, rel=0.02)


@pytest.mark.parametrize(
    "given, kinds",
    [
        ({}, {"torque"}),
        ({"speed_limit": 0.01}, {"speed"}),
        ({"waypoints": PASSING, "speed_limit": 1, "joint_masses": 8}, {"torque", "speed"}),
        ({"bolted": False, "counterweight": 60, "pedestal": 1}, {"tipping"}),
        ({**WALL, "bolted": False, "counterweight": 150}, {"tipping"}),
    ],
)
def test_no_limit_is_broken_and_one_nearly_always_binds(given, kinds):
    arm = fastest(**given)
    t = np.linspace(0, arm.job.duration, 40_001)
    motion = arm.job.motion(t)
    loads = Loads(arm.build, efforts(arm.linkage, *motion), 25 * arm.job.holding(t))
    factor, moving = arm.safety_factor, motion[1].any(axis=1)
    used = {
        "torque": np.abs(loads.torques).max(axis=1) * factor / 4500,
        "speed": (np.abs(motion[1]) / arm.speed_limits).max(axis=1),
        "tipping": factor / loads.safety,
    }
    most = np.max(list(used.values()), axis=0)
    assert arm.trial.passed and most.max() <= 1 and np.mean(most[moving] > 0.98) > 0.9
    named = [(i, it) for i, it in enumerate(arm.job.bindings(t)) if it]
    assert kinds <= {it.kind for _, it in named} and len(named) > 0.9 * moving.sum()
    assert all(moving[i] and used[it.kind][i] > 0.979 for i, it in named)


def test_it_keeps_the_smooth_jobs_path():
    quick, smooth = (fastest(**WALL, timing=it).job for it in ("fastest", "smooth"))
    a, b = (
        it.motion(np.linspace(0, it.duration, n))[0] for it, n in ((quick, 200), (smooth, 9000))
    )
    assert np.linalg.norm(a[:, np.newaxis] - b, axis=2).min(axis=1).max() < 1e-3
    assert quick.duration < smooth.duration / 2 and smooth.binding(smooth.duration / 2) is None


def test_it_plays_as_planned_and_its_signals_say_what_binds():
    arm = fastest(waypoints=CYCLE, speed_limit=1)
    trace = simulate(Experiment(arm), np.linspace(0, arm.job.duration, 1001))
    assert trace["theta2"] == pytest.approx(arm.job.motion(trace["t"])[0][:, 1], abs=1e-9)
    assert [it.label for it in trace.marks][:2] == ["Grabbed", "Released"]
    assert set(trace["binding"]) == {0, 1, 2} and not trace["overloaded"].any()
    for i in np.flatnonzero(trace["binding"]):
        joint = int(trace["binding_joint"][i])
        shares = {
            1: (trace[f"dynamic_torque{joint}"][i] / 4500, trace["torque_use"][i]),
            2: (trace[f"omega{joint}"][i], trace["speed_use"][i]),
        }
        assert np.abs(shares[trace["binding"][i]]) == pytest.approx([1, 1], abs=0.02)


def test_a_move_that_is_unsafe_even_at_rest_is_named_and_stays_smooth():
    arm, smooth = (
        fastest(waypoints=CYCLE, bolted=False, timing=it) for it in ("fastest", "smooth")
    )
    assert not arm.trial.passed
    assert arm.trial.problems[0].startswith("No timing is safe on the way to waypoint 3")
    times = [
        [sum(it.duration for it in job.strokes if it.moves and it.waypoint == k) for k in (1, 2)]
        for job in (arm.job, smooth.job)
    ]
    assert times[0][0] < times[1][0] / 2 and times[0][1] == times[1][1]
