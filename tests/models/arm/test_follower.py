import math

import numpy as np
import pytest

from simlab.core.engine.commands import Act, Command, Experiment, Set, Snapshot
from simlab.core.engine.motion import simulate
from simlab.core.engine.simulation import Simulation
from simlab.core.values.parameters import Count, Number, Numbers
from simlab.models.arm import ARM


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
    assert (arm.lengths * np.cos(angles.cumsum(axis=1))).cumsum(axis=1).min() >= -1e-9


def tip(trace, index=-1):
    return trace["x"][index], trace["y"][index]


@pytest.mark.parametrize("loaded, lag", [(False, 0.10), (True, 0.35)])
def test_a_step_is_critically_damped_with_the_stated_lag(loaded, lag):
    _, trace = follow([(6, 6), (7, 5)], 1, settle=6, loaded=loaded)
    theta, tau = trace["theta1"][800:], 2 * (trace["t"][800:] - 4) / lag
    left = (theta - theta[-1]) / (theta[0] - theta[-1])
    assert left == pytest.approx((1 + tau) * np.exp(-tau), abs=1e-5)


def test_a_target_that_crosses_the_axis_slowly_moves_no_joint_fast():
    arm, trace = follow([(x, 7) for x in np.linspace(2, -2, 400)], 3)
    assert np.abs(np.diff(angles_of(arm, trace)[800:], axis=0)).max() < 0.002
    assert tip(trace) == pytest.approx((-2, 7), abs=1e-6)


@pytest.mark.parametrize("count", (2, 500))
@pytest.mark.parametrize("loaded", (False, True))
def test_over_the_base_the_elbow_changes_side_in_a_smooth_swing(count, loaded):
    arm, trace = follow([(x, 0) for x in np.linspace(5, -5, count)], 3, 5, loaded=loaded)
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
