import csv
import math
from dataclasses import replace

import numpy as np
import pytest

from simlab.controllers.poles import parsed


def handle(ui, index):
    return tuple(ui.scene.cart.handles()[index])


def words(ui):
    return " ".join(ui.texts())


def shows(ui, text):
    ui.wait(lambda: text in words(ui), timeout=20)
    return True


def test_key_5_opens_it_balancing(launch):
    ui = launch("pendulum")
    ui.key("5")
    ui.play(5)
    assert ui.system.name == "balance" and abs(ui.simulation.value("theta1")) < 0.005
    assert {"LQR", "−3.16"} <= set(ui.texts())  # the gain on x is −√(10 / 1)
    frame, hues = ui.scene.card.map.frame, ui.window.canvas.theme.hues
    assert ui.pixel(frame.at(math.sqrt(1.2 * 9.81 / 0.8), 0)) == hues["orange"]
    for pole in ui.system.design.poles:
        assert ui.pixel(frame.at(pole.real, pole.imag)) == hues["blue"]


@pytest.mark.parametrize(("body", "gentle", "hard"), [(0, 40, 300), (1, 25, 250)])
def test_a_gentle_push_is_resisted_and_a_hard_one_fells_it(launch, body, gentle, hard):
    ui = launch("balance", theta0=0)
    for drag, falls in ((gentle, False), (hard, True)):
        x, y = handle(ui, body)
        ui.press((x, y))
        ui.move((x + drag, y))
        ui.play(0.6)
        ui.release()
        assert abs(ui.simulation.value("theta1")) > 1e-3
        ui.play(2)
        assert ("Fell: the" in words(ui)) == falls
    ui.click("stand") if body else ui.key("u")
    ui.play(2)
    assert "Fell" not in words(ui) and abs(ui.simulation.value("theta1")) < 0.01


def test_the_set_point_is_dragged_and_undone_in_one_step(launch):
    ui = launch("balance")
    x, y = handle(ui, -1)
    ui.press((x, y))
    for metres in (0.3, 0.8):
        ui.move((x + metres * ui.scene.camera.scale, y))
    ui.release()
    ui.play(7)
    assert ui.simulation.value("x") == pytest.approx(0.8, abs=0.01)
    ui.key("ctrl+z", "q")
    assert ui.system.set_point == -0.15


def test_keys_add_links_push_and_change_the_controller(launch):
    ui = launch("balance", theta0=0)
    ui.key("up", "up", "up")
    ui.key_down("d")
    ui.play(0.3)
    ui.key_up("d")
    ui.play(3)
    assert ui.system.order == 3 and ui.simulation.value("effort") > 0.1
    assert not ui.system.fault(ui.simulation.state)
    for title in ("Placed poles", "Gramian feedback", "Finite-horizon Riccati", "No controller"):
        ui.key("n")
        assert title in ui.texts()
    ui.play(3)
    assert "Fell: there was no controller" in ui.texts()


def test_poles_are_dragged_with_their_conjugates(launch):
    ui = launch("balance")
    view = ui.scene.card.map

    def drag(pole, to):
        ui.drag(view.frame.at(pole.real, pole.imag), view.frame.at(to.real, to.imag))
        plant = ui.system.linear
        return np.poly(plant.A - plant.B @ ui.system.design.gains[0])

    fast = min(view.sets.designed, key=lambda it: it.real)
    slow = max(view.sets.designed, key=lambda it: it.real)
    for start, to, pair in ((slow, -2 + 2j, [-2 + 2j, -2 - 2j]), (-2 - 2j, -2 + 0j, [-2, -2])):
        expected = np.poly([*pair, fast, fast.conjugate()])
        np.testing.assert_allclose(drag(start, to), expected, rtol=0.03)
    assert ui.system.controller == "poles"
    drag(-2 + 0j, -1 + 1j)
    assert all(it.imag for it in parsed(ui.system.poles))
    ui.enter("poles", "-1, -2")
    assert "the plant has 4 states" in words(ui)


def test_a_lost_mode_is_named_and_cannot_be_dragged(launch):
    ui = launch("balance", preset="twin-pendulums")
    assert shows(ui, "cannot move the modes at 1 and −1")
    frame = ui.scene.card.map.frame
    ui.drag(frame.at(1, 0), frame.at(-1, 0.5))
    assert "cannot move this mode" in ui.message and ui.system.poles == "auto"
    ui.key("n")
    assert "Running without control" in words(ui) and ui.system.states == 4


def test_poles_that_leave_out_a_lost_mode_are_refused_but_still_move(launch):
    ui = launch("balance", A=[[-3, 0], [0, 1]], controller="poles", poles="-1±1i")
    frame = ui.scene.card.map.frame
    ui.drag(frame.at(-1, 1), frame.at(-2, 1))
    assert parsed(ui.system.poles) == pytest.approx([-2 + 1j, -2 - 1j], abs=0.05)
    assert "cannot move the mode at -3" in ui.system.design.refusal


def test_from_a_pasted_system_to_an_exported_table(launch, home):
    ui = launch("balance", size=(1024, 600))
    ui.key("m")
    ui.enter("A", "[0 1 0; 0 0 1]")
    assert "A must be square, but it is 2×3" in words(ui) and ui.system.states == 2
    ui.key("esc")
    ui.enter("A", "[[0, 1, 0], [0, 0, 1], [0, 0, 0]]")
    assert shows(ui, "rank 2 of 3")
    ui.enter("B", "[0; 1]")
    assert "B must have 3 rows" in words(ui)
    ui.key("esc")
    ui.enter("B", "[0 0 1]")
    ui.enter("x0", "2 0 0")
    assert shows(ui, "Controllable, and so stabilisable")
    ui.key("s")
    ui.wait()
    ui.key("ctrl+e", "c")
    ui.wait()
    (path,) = home.rglob("*compare*.csv")
    rows = list(csv.reader(path.read_text("utf-8-sig").splitlines()))
    assert [it[0] for it in rows[1:]] == ["Least time", "Least energy", "LQR", "Placed poles"]
    assert float(rows[1][1]) == pytest.approx(math.cbrt(32 * 2))


def test_the_plane_shows_any_two_states_and_takes_a_start(launch):
    ui = launch("balance")
    ui.key("l", "j")
    assert ui.system.linear.A[3, 2] == pytest.approx(1.2 * 9.81 / 0.8)
    ui.click("across")
    assert ui.scene.phase.axes == (1, 2) and shows(ui, "Gramian ellipse")
    ui.click(ui.scene.phase.frame.at(0.1, -0.05))
    assert ui.system.x0 == pytest.approx([0, 0.1, -0.05, 0], abs=2e-3) and ui.player.playing
    ui.key("t")
    assert "Gramian ellipse" not in ui.texts()


def test_a_start_outside_the_rescue_region_runs_away(launch):
    ui = launch("balance", preset="unstable")
    assert shows(ui, "this one can.") and shows(ui, "Can be rescued")
    ui.click(ui.scene.phase.frame.at(1.8, 0))
    assert shows(ui, "this one cannot.")
    ui.player.speed = 16
    ui.play(1.5)
    assert "Ran away: the force was at its limit" in ui.texts()


@pytest.mark.parametrize("states", [1, 8])
def test_the_smallest_and_largest_plants_are_drawn_and_compared(launch, states):
    A, B = np.eye(states, k=1) - np.eye(states), np.random.default_rng(0).random((states, 3))
    ui = launch("balance", size=(1024, 600), A=A, B=B, x0=0.5)
    ui.key("h", "j")
    ui.click(ui.scene.phase.frame.rect.move(30, 10))
    assert shows(ui, f"rank {states} of {states}")
    ui.key("s")
    ui.wait()
    assert all(math.isfinite(row[1]) for row in ui.tab.view.report.table.rows)


def test_a_hidden_plant_is_not_given_away(launch):
    ui = launch("balance", preset="oscillator")
    ui.player.setup = replace(ui.player.setup, hidden=("A",))
    assert not any(it in words(ui) for it in ("rank", "Gain", "open loop", "Gramian"))
