"""Plans from the search, followed on the full equations. Each test takes the first that comes."""

import math
from contextlib import closing

import numpy as np
import pytest
from pytest import approx

import simlab
from simlab.controllers.planning import swing_up
from simlab.controllers.planning.following import RESERVE, following
from simlab.controllers.planning.search import plans
from simlab.core.engine.commands import Act, Command, Experiment, Set, Snapshot
from simlab.core.engine.motion import simulate
from simlab.core.values.errors import SimlabError
from simlab.files.setup_reading import open_setup
from simlab.models.balance.system import Balance

pytest.importorskip("casadi")

HANGING = Balance({"theta0": math.pi})


def first(found):
    with closing(found):
        return next(found)


def played(system, plan, changes, *commands):
    """From the plan's own start, with the motor cut out if a link is down there."""
    start = Snapshot(0, tuple(np.resize(system.state_at(plan.phases[0]), system.whole_size)))
    experiment = Experiment(system, (Command(0, Set(changes)), *commands), start)
    return simulate(experiment, np.arange(2000) / 200)


def stands(trace):
    is_upright = np.cos(trace["theta1"][-400:]).min() > 0.9999
    return is_upright and not any(it.kind == "fell" for it in trace.marks)


@pytest.fixture(scope="module")
def plan():
    return first(swing_up.swing_ups(HANGING, HANGING.start()))


def test_the_cart_swings_up_with_its_masses_wrong(plan):
    changes = following(HANGING, plan)  # the gains too are those of the masses that were assumed
    errors = np.random.default_rng(0).uniform(0.95, 1.05, (20, 2))
    wrong = (HANGING.replace({"cart_mass": cart, "mass": 0.2 * bob}) for cart, bob in errors)
    assert sum(stands(played(it, plan, changes)) for it in wrong) >= 19
    assert np.abs(plan.inputs).max() == approx(40 * (1 - RESERVE), rel=1e-3)


@pytest.mark.parametrize("tick", [40, 120, 400])
def test_it_survives_a_push_on_the_way_and_at_the_top(plan, tick):
    push = Command(tick, Act("push", (1, 1.0))), Command(tick + 20, Act("release"))
    assert stands(played(HANGING, plan, following(HANGING, plan), *push))


def test_it_swings_up_from_inside_a_buffer_while_whirling():
    start = np.array([1.52, 2, 11.7, 7])
    plan = first(swing_up.swing_ups(HANGING, start))
    trace = played(HANGING, plan, following(HANGING, plan))
    assert plan.phases[0] == approx(start)
    assert stands(trace)
    assert np.abs(trace["u"] - trace["u_planned"]).max() < 40 * RESERVE


def test_two_tumbling_links_are_calmed_and_then_swung_up():
    cart = Balance({"order": 2})
    plan = first(swing_up.swing_ups(cart, np.array([-1.1, -0.1, 15.2, -6.1, 14.5, 2.8])))
    trace = played(cart, plan, following(cart, plan))
    assert np.cos([trace["theta1"][-1], trace["theta2"][-1]]) == approx(1, abs=1e-4)


def test_a_motor_that_cannot_stop_the_cart_says_so():
    with pytest.raises(SimlabError, match="off the buffers"):
        next(swing_up.swing_ups(Balance({"max_force": 1e-3}), np.array([0, 1, math.pi, 0])))


def test_the_crane_moves_its_load_and_leaves_it_still():
    crane = open_setup("gantry-crane").experiment.system.replace({"theta": 0})
    plan = first(plans(crane, crane.start_phase, {"x": 1}))
    trace = simlab.run("gantry-crane", controller=plan, theta=0)
    after = trace["t"] >= plan.time
    assert trace["x"][after] == approx(1, abs=1e-4)
    assert trace["theta"][after] == approx(0, abs=1e-4)
