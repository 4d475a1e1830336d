"""Planning a move in the window, with real events."""

import math
import threading
import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simlab.controllers.planning.plan import Plan
from simlab.core.engine.cancelling import Cancelled, checkpoint
from simlab.core.values.errors import SimlabError
from simlab.scenes.control import planner
from simlab.scenes.control.goal import _nearest

MASS = {"plant": "linear", "A": [[0, 1], [0, 0]], "B": [[0], [1]], "u_max": 1, "x0": [1, 0]}


@pytest.fixture
def endless(monkeypatch):
    """A search that finds nothing until it is cancelled. It notes what it was asked."""

    class Endless:
        def __init__(self):
            self.asked, self.cancelled = [], threading.Event()

        def __call__(self, system, phase, *question, start_time):
            self.asked.append(question)
            try:
                while True:
                    checkpoint()
                    time.sleep(0.002)
            except Cancelled:
                self.cancelled.set()
                raise

    monkeypatch.setattr(planner, "plans", search := Endless())
    monkeypatch.setattr(planner, "swing_ups", search)
    return search


def searched(ui):
    ui.wait(lambda: not ui.scene.planner.search)


def test_one_key_swings_a_fallen_pendulum_up_and_gives_it_back_to_its_controller(launch):
    ui = launch("balance")
    bob = tuple(ui.scene.cart.handles()[1])
    ui.press(bob)
    ui.move((bob[0] + 200, bob[1]))
    ui.play(0.5)
    ui.release()
    ui.play(2)
    assert ui.system.fault(ui.simulation.state)
    pressed = ui.simulation.t
    ui.key("b")
    searched(ui)
    ui.play(0.5)
    planned = next(it for it in ui.tab.plots.charts()[-1].series if it.label == "Plan")
    assert planned.x[0] == pressed
    at_limit = np.abs(planned.y[::2]) > 0.79 * ui.system.limit
    cells, calmed = np.diff(planned.x)[::2], at_limit.argmax()
    assert cells @ at_limit > 0.9 * cells[calmed:].sum() > 0.5  # bang-bang, once it is calmed
    ui.play(4)
    assert math.cos(ui.simulation.value("theta1")) > 0.9999
    assert ui.system.controller == "lqr"
    assert "local" in ui.message and "not used" not in ui.message
    assert ui.tab.plots.charts()[0].y.wraps  # however many turns it made
    ui.key("w")
    ui.play(3)
    assert ui.simulation.value("x") == pytest.approx(ui.system.track / 20, abs=0.02)


def test_a_typed_goal_is_reached_in_the_time_of_the_closed_form(launch):
    ui = launch("balance", **MASS)
    ui.key("ctrl+b")
    ui.enter("goal x1", "-1")
    searched(ui)
    assert ui.scene.planner.found.plan.time == pytest.approx(2 * math.sqrt(2 / 0.8), rel=2e-3)
    ui.click("least effort")
    ui.enter("plan duration", "5")
    searched(ui)
    assert ui.scene.planner.found.plan.effort == pytest.approx(12 * 2**2 / 5**3, rel=5e-3)
    assert ui.simulation.t == 0
    ui.key("space")
    ui.play(7)
    assert ui.simulation.value("x1") == pytest.approx(-1, abs=1e-3)


def test_dragging_the_copy_sets_the_goal_and_leaves_the_system_alone(launch, endless):
    ui = launch("gantry-crane")
    ui.key("ctrl+b")
    before = ui.simulation.state.copy()
    ui.drag("goal point 0", ui.scene.camera.at(1, 0.2))
    ui.drag("goal point 1", ui.scene.camera.at(2, -1))
    assert ui.scene.planner.goal == pytest.approx({"x": 1, "theta": math.pi / 4}, abs=0.02)
    ui.drag("goal point 1", ui.scene.camera.at(1.1, -1.4))
    ui.drag("goal point 0", ui.scene.camera.at(9, 0))
    ui.wait(lambda: len(endless.asked) == 4)
    assert endless.asked[-1][0] == {"x": 2.5, "theta": 0}
    assert (ui.simulation.state == before).all()


@pytest.mark.parametrize("key", ["esc", "b", "space", "up", "backspace", "right", "ctrl+n"])
def test_a_search_ends_when_it_is_cancelled_or_its_start_is_gone(launch, endless, key):
    ui = launch("balance")
    ui.play(0.2)
    ui.key("b")
    assert not ui.player.playing
    ui.key(key)
    assert endless.cancelled.wait(5)
    assert not ui.scene.planner.is_active


def test_the_best_plan_so_far_survives_a_cancel_but_not_a_change(launch, endless, monkeypatch):
    def one_then_none(system, phase, *question, start_time):
        phases, inputs = np.array([[1, 0], [0.75, -0.5], [0.5, 0]]), np.array([[-0.5], [0.5]])
        yield Plan(np.arange(3.0), phases, inputs, {}, "time", 0.0, np.array([[-1, 1]]))
        endless(system, phase, start_time=start_time)

    monkeypatch.setattr(planner, "plans", one_then_none)
    ui = launch("balance", **MASS)
    ui.key("ctrl+b")
    ui.click(ui.scene.phase.frame.at(0.5, 0))
    assert ui.scene.planner.goal == {"x1": 0.5, "x2": 0}
    ui.wait(lambda: ui.scene.planner.found)
    ui.click("cancel plan")
    assert endless.cancelled.wait(5)
    assert {"Play it", "Plan"} <= set(ui.texts())
    ui.enter("u_max", "2")
    assert {"Play it", "Plan"}.isdisjoint(ui.texts())


def test_a_goal_that_is_not_reached_is_said_and_cannot_be_played(launch, monkeypatch):
    def refuse(*question, start_time):
        raise SimlabError("Out of reach.")

    monkeypatch.setattr(planner, "plans", refuse)
    monkeypatch.setattr(planner, "swing_ups", refuse)
    ui = launch("balance")
    ui.key("b")
    searched(ui)
    assert ui.message == "Out of reach." and ui.player.playing
    ui.key("ctrl+b")
    ui.click("find plan")
    searched(ui)
    assert "Out of reach." in ui.texts() and "Play it" not in ui.texts()


@pytest.mark.parametrize("line", ['hidden = ["mass"]', 'locked = ["controller"]'])
def test_an_exercise_can_rule_plans_out(launch, endless, tmp_path, line):
    (path := tmp_path / "task.toml").write_text(f'scene = "balance"\n{line}')
    ui = launch(str(path))
    ui.key("b", "ctrl+b")
    assert line[:3] in ui.message and not endless.asked and not ui.scene.planner.is_active


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.floats(-3.14, 3.14), st.floats(-3.14, 3.14), st.floats(0.3, 3))
def test_a_dragged_link_points_at_the_hand(start, wanted, distance):
    def tip(phases):
        return np.column_stack([np.sin(phases[:, 0]), np.cos(phases[:, 0])])

    hand = distance * tip(np.array([[wanted]]))[0]
    found = _nearest(tip, np.array([start, 0]), [0], hand)
    assert math.remainder(found[0] - wanted, math.tau) == pytest.approx(0, abs=0.005)
