import math

import numpy as np
import pytest


def open_study(window, title):
    window.key("x")
    window.click(title)
    window.wait()
    return window.tab.view


def bob(window, number):
    return tuple(window.scene.joints(window.simulation.state)[number])


def test_the_twin_brings_its_log_plot_and_its_offset(launch):
    window = launch("pendulum", order=2)
    assert "Distance to the twin" not in window.texts()
    window.key("w")
    assert window.simulation.value("distance") == pytest.approx(1e-3)
    assert "Distance to the twin" in window.texts()
    assert window.tab.plots.charts()[1].y.log
    window.play(12)
    assert window.simulation.value("distance") > 0.1
    window.click("Twin")
    assert not window.system.twin


def test_a_bob_is_dragged_with_the_twin_on(launch):
    window = launch("pendulum", preset="gentle")
    target = window.scene.camera.at(1.2, -1)
    window.press(bob(window, 2))
    window.move(target)
    window.play(2)
    assert math.dist(bob(window, 2), target) < 10
    window.release()
    assert window.system.hand(window.simulation.state)[0] == 0
    assert window.simulation.value("distance") == pytest.approx(1e-3)


def test_a_paused_bob_is_placed_at_rest(launch):
    window = launch("pendulum", order=1)
    window.play(0.3)
    window.key("space")
    window.drag(bob(window, 1), window.scene.camera.at(-0.5, 0))
    assert window.simulation.state[:2] == pytest.approx([-math.pi / 2, 0], abs=1e-3)


def test_arrows_add_and_remove_links(launch):
    window = launch("pendulum", order=1, twin=True)
    window.key("down", "up", "up")
    window.play(0.2)
    assert window.system.order == 3


def test_m_goes_round_the_modes(launch):
    window = launch("pendulum", order=2)
    for sign in (1, -1, 1):
        window.key("m")
        first, second = window.system.theta0
        assert second / first == pytest.approx(sign * math.sqrt(2))
    assert window.message == "Mode 1 of 2: 0.3815 Hz"


def test_a_click_on_a_shape_starts_that_mode(launch):
    window = launch("pendulum")
    open_study(window, "Normal modes")
    chart = window.region("chart 1")
    window.click((chart.right - 20, chart.centery))
    assert window.tab.view is None
    assert np.sign(window.system.theta0).tolist() == [1, -1, 1]


def test_a_click_on_the_section_adds_an_orbit(launch):
    window = launch("pendulum")
    window.key("x")
    window.click("Poincaré section")
    window.enter("orbits", "1")
    window.wait()
    window.click("chart 1")
    window.wait()
    orbits = [it for it in window.tab.view.report.charts[0].series if it.style == "dots"]
    assert len(orbits) == 2
    assert (orbits[1].x[0], orbits[1].y[0]) == pytest.approx((0, 0), abs=0.05)


def test_a_steady_energy_does_not_flicker_in_its_last_digit(launch):
    ui, shown = launch("pendulum", preset="butterfly"), set()  # 1.5 × 9.81 = 14.715 J
    for _ in range(100):
        ui.frames(1, 0.1)
        shown.add(ui.scene.readout("energy").text)
    assert len(shown) == 1
