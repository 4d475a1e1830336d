import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simlab.models.arm.linkage import Linkage

DEFAULT = Linkage((5, 4, 2.4), tuple(map(tuple, np.radians([(-90, 90), (-150, 150), (-120, 120)]))))


def random_linkage(rng, links, widest=170):
    limits = np.radians([rng.uniform(-widest, 10, links), rng.uniform(15, widest, links)]).T
    return Linkage(tuple(rng.uniform(0.2, 5, links)), tuple(map(tuple, limits)))


def places(linkage, angles):
    """The joints after the shoulder, as y + ix."""
    return np.cumsum(linkage.lengths * np.exp(1j * np.cumsum(angles, axis=-1)), axis=-1)


def allowed_poses(rng, linkage, count):
    """A good share of them has joints at their very limits."""
    poses = np.clip(
        1.2 * rng.uniform(linkage.low, linkage.high, (count, linkage.links)),
        linkage.low,
        linkage.high,
    )
    return poses[places(linkage, poses).real.min(axis=1) >= 0]


def assert_allowed(linkage, pose):
    assert np.all((linkage.low <= pose.angles) & (pose.angles <= linkage.high))
    assert np.abs(np.hypot(*np.diff(pose.joints, axis=0).T) - linkage.lengths).max() < 1e-9
    assert pose.joints[:, 1].min() >= -1e-9 and not pose.joints[0].any()


@pytest.mark.parametrize("links", range(2, 9))
def test_ten_thousand_reachable_targets_are_met(links):
    rng, errors = np.random.default_rng(links), []
    while len(errors) < 10_000:
        linkage = random_linkage(rng, links)
        poses = allowed_poses(rng, linkage, 2000)[:500]
        starts = rng.uniform(linkage.low, linkage.high, poses.shape)  # some are under the ground
        tips = places(linkage, poses)[:, -1]
        found = [linkage.solve((it.imag, it.real), at) for it, at in zip(tips, starts, strict=True)]
        angles = np.reshape([it.angles for it in found], poses.shape)
        assert np.all((linkage.low <= angles) & (angles <= linkage.high))
        assert np.all(places(linkage, angles).real >= -1e-9)
        errors += list(np.abs(places(linkage, angles)[:, -1] - tips))
    assert np.mean(np.array(errors) < 1e-3) >= 0.999


@pytest.mark.parametrize("links", (2, 3, 5))
def test_no_allowed_pose_is_nearer_than_the_answer(links):
    rng = np.random.default_rng(links)
    for _ in range(4):
        linkage = random_linkage(rng, links, widest=70)
        tips = places(linkage, allowed_poses(rng, linkage, 20_000))[:, -1]
        for x, y in rng.uniform(-1.2, 1.2, (15, 2)) * linkage.reach:
            pose = linkage.solve((x, y))
            assert_allowed(linkage, pose)
            assert pose.error <= np.abs(tips - complex(y, x)).min() + 1e-5


@given(st.floats(-1e6, 1e6) | st.floats(-12, 12), st.floats(-12, 12), st.integers(0, 99))
def test_any_target_gives_an_allowed_pose(x, y, seed):
    rng = np.random.default_rng(seed)
    linkage = random_linkage(rng, 2 + seed % 7)
    pose = linkage.solve((x, y), rng.uniform(-4, 4, linkage.links))
    assert_allowed(linkage, pose)
    assert pose.error == pytest.approx(math.dist(pose.joints[-1], (x, y)))


def test_a_pose_that_meets_its_target_is_left_alone():
    start = np.radians([-30, 60, 45])
    pose = DEFAULT.solve((1.8182219830937638, 8.415394342305998), start)
    assert pose.angles == pytest.approx(start, abs=1e-9)


def test_the_standard_pose_keeps_to_one_branch_with_its_elbow_up():
    for y in (0.0, 3.0, 7.1, 9.0):
        poses = np.array([DEFAULT.solve((x, y)).angles for x in np.linspace(1, 6.5, 400)])
        assert np.abs(np.diff(poses, axis=0)).max() < 0.1
        assert poses[:, 1:].min() > 0


def test_limits_that_forbid_standing_upright_or_moving_at_all():
    hooked = Linkage((1, 5), ((-1.57, 1.57), (2.6, 2.6)))
    assert_allowed(hooked, hooked.solve((3, -1)))
    locked = Linkage((1, 1), ((0.5, 0.5), (0.5, 0.5)))
    assert list(locked.solve((-1, 1)).angles) == [0.5, 0.5]


def test_crossing_links_and_the_pedestal():
    square = Linkage((2, 1, 1, 3), ((-7, 7),) * 4, pedestal=3)
    poses = np.radians([(0, 90, 90, 90), (0, 90, -90, 90), (0, 0, 0, 0), (90, 90, 45, 45)])
    assert list(square.crosses(poses)) == [True, False, False, True]
    assert not Linkage((2, 1, 1, 3), ((-7, 7),) * 4, pedestal=1).crosses(poses[3])


@pytest.mark.parametrize("links", (3, 5, 8))
def test_with_a_pedestal_and_full_turns_targets_are_met_without_crossing(links):
    rng = np.random.default_rng(links)
    limits = ((-math.tau, math.tau),) * links
    linkage = Linkage(tuple(rng.uniform(1, 3, links)), limits, pedestal=2)
    poses = rng.uniform(-math.pi, math.pi, (3000, links))
    poses = poses[(places(linkage, poses).real.min(axis=1) >= -2) & ~linkage.crosses(poses)][:200]
    tips, starts = places(linkage, poses)[:, -1], rng.uniform(-3, 3, poses.shape)
    assert linkage.crosses(starts).any() and tips.real.min() < -1
    for tip, start in zip(tips, starts, strict=True):
        for pose in (linkage.solve((tip.imag, tip.real), it) for it in (start, None)):
            assert pose.reached and pose.joints[:, 1].min() >= -2 - 1e-9
            assert not linkage.crosses(pose.angles) and np.abs(pose.angles).max() <= math.pi


def test_a_joint_that_has_wound_up_is_not_unwound_for_a_small_move():
    linkage = Linkage((2, 2, 1), ((-math.tau, math.tau),) * 3)
    start = np.radians([20, 60, 300])
    x, y = linkage.joints(start)[-1]
    assert np.abs(linkage.solve((x + 0.1, y), start).angles - start).max() < 0.3


def test_a_target_below_the_ground_is_met_on_it():
    pose = Linkage((2, 2), ((-3, 3),) * 2, pedestal=1).solve((2, -3))
    assert pose.joints[-1] == pytest.approx((2, -1)) and pose.error == pytest.approx(2)
