import math

import numpy as np
import pytest

from simlab.core.engine.commands import Act, Command, Experiment, Set, Snapshot
from simlab.core.engine.motion import simulate
from simlab.core.engine.simulation import Simulation
from simlab.core.values.parameters import Count, Number, Numbers
from simlab.files.setup_reading import read_setup
from simlab.files.setup_writing import setup_text
from simlab.models.arm import ARM
from simlab.models.arm.workspace import Workspace


def follow(targets, ticks, settle=3.0, **parameters):
    """The trace of an arm that has 4 s for the first target, and `ticks` for each of the others."""
    arm = ARM.system({"target": targets[0], **parameters})
    commands = [Command(800 + k * ticks, Act("aim", tuple(it))) for k, it in enumerate(targets[1:])]
    end = 800 + len(commands) * ticks + round(200 * settle)
    return arm, simulate(Experiment(arm, tuple(commands)), np.arange(end) / 200)


def angles_of(arm, trace):
    """Unclipped, straight from the states."""
    return np.vstack([it.rows.states[:, arm.layout.positions] for it in trace.pieces(10**9)])


def assert_allowed(arm, trace):
    angles, (low, high) = angles_of(arm, trace), np.transpose(arm.limits)
    assert np.all((low - 1e-9 <= angles) & (angles <= high + 1e-9))
    heights = (arm.lengths * np.cos(angles.cumsum(axis=1))).cumsum(axis=1)
    assert heights.min() >= -arm.pedestal - 1e-9


def tip(trace, index=-1):
    return trace["x"][index], trace["y"][index]


@pytest.mark.parametrize("loaded, lag", [(False, 0.10), (True, 0.35)])
def test_a_step_is_critically_damped_with_the_stated_lag(loaded, lag):
    _, trace = follow([(6, 6), (6.2, 5.8)], 1, settle=6, loaded=loaded)
    theta, tau = trace["theta1"][800:], 2 * (trace["t"][800:] - 4) / lag
    left = (theta - theta[-1]) / (theta[0] - theta[-1])
    assert left == pytest.approx((1 + tau) * np.exp(-tau), abs=1e-5)


def swings(trace):
    """How often the elbow changes side, after the first target."""
    return np.count_nonzero(np.diff(np.sign(trace["theta2"][799:])))


def tip_speeds(trace):
    return np.hypot(np.diff(trace["x"]), np.diff(trace["y"])) * 200


def wild(reach, seed=0):
    """Leaps, and then circles and shakes."""
    leaps = (
        np.random.default_rng(seed).uniform((-1.2, -0.3), (1.2, 1.1), (12, 2)).repeat(25, axis=0)
    )
    turn = np.arange(150) / 6
    circles = np.column_stack([np.sin(turn), np.abs(np.cos(turn))])
    return [tuple(it) for it in reach * np.vstack([leaps, circles])]


@pytest.mark.parametrize("scale", (1, 0.05))
@pytest.mark.parametrize("loaded, top", [(False, 20), (True, 8)])
def test_the_tip_keeps_to_a_speed_in_proportion_to_the_reach(scale, loaded, top):
    lengths = scale * np.array([5, 4, 2.4])
    _, trace = follow(wild(11.4 * scale), 6, lengths=lengths, loaded=loaded)
    assert 0.6 * top * scale < tip_speeds(trace).max() <= top * scale


@pytest.mark.parametrize("tip_speed", (False, True))
def test_each_joint_keeps_to_its_speed_limit(tip_speed):
    limits = (0.5, 1, 0.7)
    _, trace = follow([*wild(11.4), (7, 2)], 6, 12, speed_limit=limits, tip_speed=tip_speed)
    shares = [np.abs(trace[f"omega{i + 1}"]).max() / it for i, it in enumerate(limits)]
    assert 0.9 < max(shares) <= 1 + 1e-9 and tip(trace) == pytest.approx((7, 2), abs=1e-5)


@pytest.mark.parametrize("head, old", [("", True), ("format = 1", True), ("format = 2", False)])
def test_a_file_of_format_1_keeps_its_speed_even_when_saved_again(head, old):
    text = f"""{head}
        scene = "arm"
        changes = [{{ t = 4, do = "aim", with = [10, 3] }}]
        parameters = {{ target = [6, 8] }}"""
    setup = read_setup(text, "saved")
    for it in (setup, read_setup(setup_text(setup), "again")):
        trace = simulate(it.experiment, np.arange(1200) / 200)
        assert (tip_speeds(trace)[800:].max() > 25) == old


DESIGNS = {
    "default": {},
    "old speed": {"tip_speed": False},
    "loaded": {"loaded": True},
    "guarded": {"loaded": True, "guard": True, "base_mass": 200},
    "pedestal": {"pedestal": 2},
    "whole turns": {"limits": ("-360deg", "360deg"), "pedestal": 1},
    "two links": {"lengths": (5, 4)},
    "five links": {"lengths": (3, 2.5, 2, 2, 1.5)},
    "snake": ARM.presets["snake"],
}


@pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)
def test_a_sweep_ends_in_the_mirrored_pose_and_lowering_flips_nothing(design):
    across = [(x, 4.2) for x in np.linspace(5.2, -5.2, 53)] + [(-5.2, 4.2)] * 80
    down = [(-5.2, y) for y in np.linspace(4.2, 0.4, 40)]
    arm, trace = follow(across + down, 10, **design)
    angles, lowering = angles_of(arm, trace), 800 + 10 * (len(across) - 1)
    assert_allowed(arm, trace)
    assert angles[lowering] == pytest.approx(-angles[799], abs=1e-4) and swings(trace) == 1
    assert np.abs(np.diff(angles[800:], axis=0)).max() < 5 / 200  # rad/s
    assert np.abs(np.diff(angles[lowering:], axis=0)).max() < 1 / 200
    assert trace["y"][800:lowering].min() > 4 and not arm.linkage.crosses(angles).any()


@pytest.mark.parametrize("height", (-1, 0, 0.25, 1, 2, 2.5, 3, 4.2, 7, 11, 15))
def test_a_hand_that_hovers_about_the_axis_sets_off_no_swings(height):
    hovering = [(0.45 * math.cos(it / 5), height) for it in range(150)]
    _, trace = follow([(0.45, height), *hovering], 6)
    assert np.ptp(trace["theta2"][800:]) < 0.5


EXCAVATOR = {
    "lengths": (1.8, 1.1, 0.55),
    "limits": (("20deg", "140deg"), ("30deg", "150deg"), ("-30deg", "150deg")),
    "pedestal": 1.5,
}


@pytest.mark.parametrize("design", [*DESIGNS.values(), EXCAVATOR], ids=[*DESIGNS, "excavator"])
def test_wherever_it_has_been_it_tips_as_its_map_says(design):
    arm = ARM.system(design | {"loaded": True, "guard": False})
    space, simulation = Workspace(arm, 12), Simulation(Experiment(arm))
    aside = space.reachable & (np.abs(space.cells[..., 0]) > 0.08 * arm.linkage.reach)
    for index in np.random.default_rng(0).choice(np.flatnonzero(aside), 6):
        target = space.cells.reshape(-1, 2)[index]
        for share in np.linspace(0.1, 1, 10):
            here = np.array([simulation.value("target_x"), simulation.value("target_y")])
            simulation.apply(Act("aim", tuple(here + share * (target - here))))
            simulation.seek(simulation.tick + 10)
        simulation.seek(simulation.tick + 1200)
        assert simulation.value("margin") == pytest.approx(space.loads.margin[index], abs=1e-3)


CELL = [(4.5, 0, 0.05, 2.5), (6.5, 1.8, 2, 0.2), (-6, 0, 2, 5)]


def depth_in(boxes, arm, trace):
    """Of the deepest of many points along the links."""
    joints = arm.linkage.joints(angles_of(arm, trace))
    shares = np.linspace(0, 1, 200).reshape(-1, 1, 1, 1)
    points = joints[:, :-1] + shares * np.diff(joints, axis=1)
    return max(
        np.minimum(points - (x, y), (x + width, y + height) - points).min(axis=-1).max()
        for x, y, width, height in boxes
    )


@pytest.mark.parametrize("design", ["default", "old speed", "guarded", "two links", "snake"])
def test_wild_targets_never_take_it_into_an_obstacle(design):
    arm, trace = follow([(2, 7), *wild(11.4), (3, 5)], 5, 8, obstacles=CELL, **DESIGNS[design])
    assert_allowed(arm, trace)
    assert depth_in(CELL, arm, trace) < 0 and not trace["colliding"].any()
    assert tip(trace) == pytest.approx((3, 5), abs=1e-5)


@pytest.mark.parametrize(
    "target, end", [((5.5, 0.5), (5.5, 0.5)), ((7, 1.95), (7, 2)), ((-4.3, 3), (-4, 3))]
)
def test_it_goes_over_a_wall_and_stops_at_a_surface(target, end):
    arm, trace = follow([(3, 0.8), target], 1, 8, obstacles=CELL)
    assert tip(trace) == pytest.approx(end, abs=0.04) and depth_in(CELL, arm, trace) < 0


def test_under_a_low_roof_it_does_not_begin_upright():
    _, trace = follow([(8, 2)], 1, obstacles=[(-9, 7, 18, 1)])
    assert not trace["colliding"].any() and tip(trace) == pytest.approx((8, 2), abs=1e-6)


def test_an_arm_that_finds_itself_in_an_obstacle_says_so_and_gets_out():
    changes = (Command(600, Set({"obstacles": [(-1, 9, 2, 1)]})), Command(700, Act("aim", (8, 2))))
    trace = simulate(Experiment(ARM.system({"target": (0, 20)}), changes), np.arange(1600) / 200)
    assert [it.kind for it in trace.marks] == ["changed", "collision", "collision_ends"]
    assert trace["colliding"][650] and tip(trace) == pytest.approx((8, 2), abs=1e-6)


def test_a_grab_at_rest_marks_its_alert():
    grab = Command(1000, Set({"loaded": True}))
    trace = simulate(Experiment(ARM.build(), (grab,)), np.arange(1100) / 200)
    assert [it.kind for it in trace.marks] == ["changed", "tipping"]


@pytest.mark.parametrize("links", (3, 5))
def test_no_link_passes_through_another(links):
    design = {"links": links, "lengths": 11.4 / links, "limits": (-2.9, 2.9), "pedestal": 2}
    arm, trace = follow([(x / 2, y / 2 - 1) for x, y in wild(11.4)], 8, **design)
    assert not arm.linkage.crosses(angles_of(arm, trace)).any()


@pytest.mark.parametrize("count", (2, 500))
@pytest.mark.parametrize("loaded", (False, True))
def test_over_the_base_the_elbow_changes_side_in_a_smooth_swing(count, loaded):
    arm, trace = follow([(x, 0) for x in np.linspace(5, -5, count)], 3, 9, loaded=loaded)
    assert_allowed(arm, trace)
    assert trace["theta2"][799] > 0 > trace["theta2"][-1]
    assert np.abs(np.diff(angles_of(arm, trace)[800:], axis=0)).max() < 7 / 200  # 7 rad/s
    assert tip(trace) == pytest.approx((-5, 0), abs=1e-5)


@pytest.mark.parametrize("place", [(20, 20), (0.02, 0.01), (4, -3), (-30, -1)])
def test_a_trembling_hand_beyond_reach_does_not_shake_the_arm(place):
    targets = place + np.random.default_rng(0).uniform(-0.002, 0.002, (100, 2))
    arm, trace = follow([tuple(it) for it in targets], 3, settle=0)
    assert np.ptp(angles_of(arm, trace)[800:], axis=0).max() < 0.3
    assert np.ptp(trace["x"][800:]) < 0.03


@pytest.mark.parametrize("links", (2, 3, 5, 8))
def test_wild_targets_never_take_it_past_a_limit_or_the_ground(links):
    rng = np.random.default_rng(links)
    design = {"lengths": rng.uniform(0.5, 4, links)}
    reach = sum(design["lengths"])
    targets = [*(rng.uniform((-1, -0.3), (1, 0.5), (80, 2)) * reach), (0.8 * reach, 0)]
    arm, trace = follow([tuple(it) for it in targets], 25, settle=4, **design)
    assert_allowed(arm, trace)
    assert tip(trace) == pytest.approx(targets[-1], abs=1e-5)


def test_it_finds_its_way_out_of_a_coil():
    arm = ARM.system({"lengths": (3, 3, 2, 1.5, 1.5, 1), "limits": (-2.4, 2.4)})
    state, coil = arm.start(), np.radians([45, 45, 85, 95, 110, 130])
    assert arm.linkage.above_ground(coil)
    arm.follower(state).rest_at(coil)
    experiment = Experiment(arm, (Command(1, Act("aim", (-9.0, 3.0))),), Snapshot(0, tuple(state)))
    trace = simulate(experiment, np.arange(2000) / 200)
    assert_allowed(arm, trace)
    assert tip(trace) == pytest.approx((-9, 3), abs=1e-6)


def test_once_at_rest_it_asks_for_no_more_updates():
    simulation = Simulation(Experiment(ARM.build()))
    simulation.seek(800)
    assert simulation.system.next_update(simulation.t, simulation.state) == math.inf


def test_alerts_begin_and_end_on_the_timeline():
    _, trace = follow([(1, 9), (20, 0), (1, 9)], 800, loaded=True)
    labels = [it.label for it in trace.marks]
    assert labels == ["Tipping", "Overload", "Overload ends", "Tipping ends"]
    first = trace["t"][trace["overloaded"].argmax()]
    assert trace.marks[1].t == first and trace["torque1"].max() == pytest.approx(5439.645)


@pytest.mark.parametrize("design", [{}, {"base_mass": 2000}, {"links": 6, "lengths": 2}])
def test_the_guard_stops_at_the_edge_of_the_safe_region(design):
    rng = np.random.default_rng(1)
    targets = [(1, 8), *map(tuple, rng.uniform((-12, 0), (12, 9), (25, 2))), (11, 2)]
    arm, trace = follow(targets, 80, settle=10, loaded=True, guard=True, **design)
    assert_allowed(arm, trace)
    assert not trace["tipping"].any() and not trace["overloaded"].any()
    assert 40 <= trace["capacity"][-1] < 40.5 and trace["y"][-1] == pytest.approx(2, abs=1e-4)


def test_the_guard_draws_in_a_load_that_is_picked_up_too_far_out():
    arm = ARM.system({"target": (10, 1), "guard": True})
    trace = simulate(Experiment(arm, (Command(400, Set({"loaded": True})),)), np.arange(1600) / 200)
    assert trace["tipping"][401] and not trace["tipping"][-1]


def test_the_design_can_change_while_it_moves():
    simulation = Simulation(Experiment(ARM.system({"target": (6, 0)})))
    for change in ({"links": 8}, {"lengths": (1, 6)}, {"limits": (-1, 1)}, {"lengths": (4, 2.5)}):
        simulation.seek(simulation.tick + 60)
        simulation.apply(Set(change))
        arm = simulation.system
        assert arm.linkage.joints(simulation.state[: arm.links])[:, 1].min() >= -1e-9
    simulation.apply(Set({"limits": (-2, 2)}))
    simulation.seek(simulation.tick + 800)
    assert (simulation.value("x"), simulation.value("y")) == pytest.approx((6, 0), abs=1e-6)


def test_a_live_run_replays_bit_for_bit():
    simulation, rng = Simulation(Experiment(ARM.build())), np.random.default_rng(2)
    for step in range(40):
        simulation.seek(simulation.tick + int(rng.integers(1, 30)))
        aim = Act("aim", tuple(rng.uniform(-8, 8, 2)))
        simulation.apply(aim if step % 7 else Set({"loaded": bool(step % 2)}))
    simulation.seek(simulation.tick + 50)
    again = Simulation(simulation.experiment())
    again.seek(simulation.tick)
    assert list(again.state) == list(simulation.state)


NUMERIC = [it for it in ARM.system.schema.values() if isinstance(it, Count | Number | Numbers)]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("parameter", NUMERIC, ids=lambda it: it.name)
@pytest.mark.parametrize("end", (0, 1))
def test_every_parameter_works_at_its_limits(parameter, end):
    value = [parameter.limits[end]] * 2 if parameter.name == "target" else parameter.limits[end]
    for preset, more in ((None, {"guard": True, "loaded": True}), ("pick-and-place", {})):
        arm = ARM.build(preset).replace({parameter.name: value, **more})
        trace = simulate(Experiment(arm), np.linspace(0, 1, 21))
        assert_allowed(arm, trace)
        assert all(len(trace[name]) == 21 for name in trace) and np.isfinite(trace["torque1"]).all()
        assert str(arm.trial.verdict)[:4] in ("PASS", "FAIL")
