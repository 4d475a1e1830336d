import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from simlab.api.arm import Arm
from simlab.core.values.errors import SimlabError

# Angles in degrees, payload and base mass; then centre of gravity, torques, stable, overloaded.
# From lever sums and from MuJoCo.
STATICS = [
    ((90, 0, 0), 40, 60, (4.821739130434783, 0), (5439.645, 2864.52, 1000.62), False, True),
    ((90, 0, 0), 0, 60, (1.3133333333333332, 0), (966.285, 353.16, 58.86), True, False),
    ((0, 0, 0), 40, 60, (0, 4.821739130434783), (0, 0, 0), True, False),
    (
        (-30, 60, 45),
        40,
        60,
        (0.5415168198389996, 3.6371829375036144),
        (610.9122003013675, 1898.4747003013672, 966.5247003013675),
        True,
        False,
    ),
    (
        (-60, -20, 10),
        40,
        60,
        (-4.437337294659977, 1.7315583337037828),
        (-5005.982068970654, -2775.858401050251, -940.275230210796),
        False,
        True,
    ),
    (
        (45, 0, 0),
        0,
        0,
        (4.6433345297916615, 4.6433345297916615),
        (683.2666760588431, 249.7218308438412, 41.6203051406402),
        False,
        False,
    ),
]


@pytest.mark.parametrize("degrees, payload, base_mass, cog, torques, stable, overloaded", STATICS)
def test_statics_match_the_reference(degrees, payload, base_mass, cog, torques, stable, overloaded):
    found = Arm(base_mass=base_mass).statics(np.radians(degrees), payload=payload)
    assert found.cog == pytest.approx(cog, abs=1e-9)
    assert found.joint_torques == pytest.approx(torques, abs=1e-9)
    assert found.torque == pytest.approx(torques[0], abs=1e-9)
    assert (found.is_stable, found.overloaded) == (stable, overloaded)


def test_no_payload_is_exactly_the_empty_arm():
    arm, angles = Arm(), [0.3, 1.1, -0.4]
    assert list(arm.statics(angles, 0).joint_torques) == list(arm.statics(angles).joint_torques)


def test_margin_safety_and_capacity_of_the_level_arm():
    # The links' centres are at 2.5, 7 and 10.2 m, and the base's edge at 1.5 m.
    found = Arm(counterweight=20, counterweight_x=-1).statics([math.pi / 2, 0, 0])
    righting, overturning = 60 * 1.5 + 20 * 2.5, 5 * (1 + 5.5 + 8.7)
    assert found.margin == pytest.approx(1.5 - (98.5 - 20) / 95)
    assert found.safety == pytest.approx(righting / overturning)
    assert found.capacity == pytest.approx((righting - overturning) / 9.9)


def test_a_counterweight_stays_on_the_base():
    far, edge = (Arm(counterweight=50, counterweight_x=x).statics([1, 0, 0]) for x in (-9, -1.5))
    assert far.margin == edge.margin


def test_each_joint_has_its_own_rating():
    level = [math.pi / 2, 0, 0]
    assert Arm(torque_limit=[4500, 4500, 58]).statics(level).overloaded
    assert not Arm(torque_limit=[4500, 4500, 59]).statics(level).overloaded


@given(st.tuples(*[st.floats(-1.5, 1.5)] * 3), st.floats(500, 5000), st.floats(0, 300))
def test_capacity_is_the_edge_of_failure(angles, rating, counterweight):
    arm = Arm(torque_limit=rating, counterweight=counterweight)
    capacity = arm.statics(angles).capacity
    assume(0.01 < capacity < 1e6)
    below, above = (arm.statics(angles, capacity * it) for it in (0.9999, 1.0001))
    assert below.is_stable and not below.overloaded
    assert above.overloaded or not above.is_stable


def test_a_target_on_top_of_a_joint():
    pose = Arm(lengths=[10, 10, 10]).solve((0, 20), start=[0, 0, 0])
    assert pose.reached and pose.joints[-1] == pytest.approx((0, 20), abs=1e-6)


@pytest.mark.parametrize("start, target", [(0, (0, 8)), (math.pi / 2, (7, 0)), (0, (0, 11.399))])
def test_a_straight_arm_bends_for_a_target_on_its_axis(start, target):
    pose = Arm().solve(target, start=[start, 0, 0])
    assert pose.reached and pose.joints[-1] == pytest.approx(target, abs=1e-6)


def test_out_of_reach_it_stretches_toward_the_target():
    pose = Arm().solve((-12, 16), start=[1, 1, 1])
    assert not pose.reached and pose.error == pytest.approx(20 - 11.4)
    assert list(pose.angles) == [math.atan2(-12, 16), 0, 0]


def test_below_the_ground_it_touches_the_ground():
    pose = Arm().solve((6, -2))
    assert not pose.reached and pose.joints[-1] == pytest.approx((6, 0), abs=1e-6)


def test_a_target_on_the_base_gets_the_nearest_pose():
    # Two links of 5 and 4 m, folded as far as 150°, leave the tip this far from the shoulder.
    pose = Arm(lengths=[5, 4]).solve((0, 0))
    assert not pose.reached
    assert pose.error == pytest.approx(math.sqrt(41 + 40 * math.cos(math.radians(150))))


def test_a_job_may_leave_out_its_actions():
    assert Arm().verdict([(2, 3), (2, 6)]).passed
    assert not Arm().verdict(np.array([(2, 3), (9, 3)])).passed
    assert str(Arm().verdict([(9, 3)], payload=1)).startswith("PASS")


@pytest.mark.parametrize(
    "call, cause",
    [
        (lambda: Arm(lengths=[1, 2], masses=[1, 2, 3]), "masses has 3 entries"),
        (lambda: Arm(lengths=[1]), "from 2 to 8"),
        (lambda: Arm(lengths=[1] * 9), "from 2 to 8"),
        (lambda: Arm(lengths=[1, -1, 1]), "link 2 has -1"),
        (lambda: Arm(masses=[1, 1, -5]), "link 3 has -5"),
        (lambda: Arm(masses=[1, 1]), "masses has 2 entries"),
        (lambda: Arm(limits=[(-1, 1)] * 2), "limits has 2 entries"),
        (lambda: Arm(base_mass=math.nan), "base_mass"),
        (lambda: Arm(base_width=0), "base_width must be above 0"),
        (lambda: Arm(limits=[(1, -1)] * 3), "Swap"),
        (lambda: Arm(limits=[(-90, 90)] * 3), "limits must be from"),
        (lambda: Arm(limits=[(2, 3)] * 3), "no pose above the ground"),
        (lambda: Arm().solve((1, math.nan)), "target"),
        (lambda: Arm().solve((1, 2, 3)), "target must be"),
        (lambda: Arm().solve((1, 2), start=[0, 0]), "start has 2 entries"),
        (lambda: Arm().statics([0, math.inf, 0]), "angles"),
        (lambda: Arm().statics([0, 0, 0], payload=-1), "payload"),
        (lambda: Arm().verdict([]), "empty"),
        (lambda: Arm().verdict([(1, 2, 0.5)]), 'action .* not "0.5"'),
        (lambda: Arm().verdict([(1, 2, "lift")]), "grab"),
        (lambda: Arm().verdict([(1, 2)], speed=0), "speed"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(SimlabError, match=cause):
        call()
