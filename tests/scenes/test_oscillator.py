import numpy as np
import pytest

import simlab
from simlab.files.setup_writing import setup_text
from simlab.models.oscillator import OSCILLATOR

LEAST = 7.983533801123306  # from the default start


def at(window, x, y):
    return window.scene.camera.at(x, y)


def is_coloured(window, point, hue):
    """Whether the pixel leans toward this hue more than toward the other sign's."""
    red, _, blue = window.pixel(point)
    return (red - blue if hue == "orange" else blue - red) > 60


def arrivals(window):
    return [it.t for it in window.simulation.marks if it.label == "At rest"]


def test_a_click_shows_the_whole_plan_at_once_and_then_runs_it(launch):
    window = launch("oscillator")
    window.press(at(window, 3, 1))
    assert (window.system.x0, window.system.v0) == pytest.approx((3, 1), abs=1e-4)
    assert {"5.2023 s", "2 switches"} <= set(window.texts())
    assert is_coloured(window, at(window, -1 + 17**0.5, 0), "blue")
    assert is_coloured(window, at(window, 1, -(5**0.5)), "orange")
    window.play(0.5)
    assert window.simulation.t == 0
    window.release()
    window.play(6)
    assert arrivals(window) == pytest.approx([5.2023], abs=1e-3)
    window.key("shift+x")
    assert {"at rest", "Final miss"} <= set(window.texts())


@pytest.mark.parametrize("damping", [0, 0.4])
def test_a_drag_keeps_the_view_still_and_is_one_step_of_undo(launch, damping):
    window = launch("oscillator", damping=damping, stiffness=4, rest_length=1)
    camera = window.scene.camera
    window.press(camera.at(1, 1))
    for point in ((0, 0), (0.1, 0), (-4, -3)):
        window.move(camera.at(*point))
        assert window.scene.camera == camera
    window.release()
    assert (window.system.x0, window.system.v0) == pytest.approx((-3, -6), abs=1e-4)
    window.key("ctrl+z")
    assert (window.system.x0, window.system.v0) == (-5, 2)


def test_a_drag_beyond_the_plane_stops_at_its_edge_and_the_view_then_fits_the_path(launch):
    window = launch("oscillator")
    window.drag(at(window, 1, 1), (5, 50))
    radius = np.hypot(abs(window.system.x0) - 1, window.system.v0)
    assert 5 < radius < 12
    assert window.scene.stage.collidepoint(at(window, -1, radius))


@pytest.mark.parametrize(("notches", "start"), [(0, (0.1, 0)), (-8, (12, 5))])
def test_a_click_does_not_zoom_in_nor_undo_the_wheel(launch, notches, start):
    window = launch("oscillator")
    window.wheel(at(window, 0, 0), notches)
    camera = window.scene.camera
    window.click(camera.at(*start))
    assert window.system.x0 == pytest.approx(start[0], abs=1e-4)
    assert window.scene.camera == camera


def test_overlays_come_and_go(launch):
    window = launch("oscillator")
    on_the_curve = at(window, 5, -1)
    background = window.pixel(at(window, 5, -1.5))
    assert window.pixel(on_the_curve) != background
    window.key("w")
    assert window.pixel(on_the_curve) == background
    window.key("t")
    assert {"3 s", "7 s"} <= set(window.texts())
    window.click("Sets that reach rest")
    assert "3 s" not in window.texts()


def test_a_change_after_the_arrival_shows_the_new_way_from_the_start(launch):
    window = launch("oscillator", x0=3, v0=1)
    window.play(6)
    window.enter("damping", "0.3")
    assert "4.3442 s" in window.texts()
    window.key("backspace")
    window.play(5)
    assert arrivals(window) == pytest.approx([4.3442267])


def play_well(window):
    for name, seconds in (("a", 2.9), ("d", 3.1), ("a", 3)):
        window.key_down(name)
        window.play(seconds)
        window.key_up(name)


def test_the_game_waits_for_the_first_push_and_times_the_hand(launch):
    window = launch("oscillator")
    window.play(1)
    window.key("b")
    window.play(1)
    assert {"Your time", "0.00 s", "7.98 s"} <= set(window.texts())
    play_well(window)
    (time,) = arrivals(window)
    assert LEAST < time < LEAST + 0.5
    assert f"{time:.2f} s" in window.texts()
    assert any(it.startswith(f"{time - LEAST:.2f} s over") for it in window.texts())
    window.key("n")
    window.play(1)
    assert window.simulation.t == 0
    window.key("b")
    window.play(9)
    assert arrivals(window) == pytest.approx([LEAST])


def test_a_push_begins_the_game_and_the_latest_key_wins(launch):
    window, forces = launch("oscillator"), []
    for event, name in zip([window.key_down] * 2 + [window.key_up] * 2, "adda", strict=True):
        event(name)
        window.play(0.1)
        forces.append(window.simulation.value("u"))
    assert forces == [-1, 1, -1, 0]


def test_a_damped_game_with_a_change_on_the_way_replays_bit_for_bit(launch, tmp_path):
    window = launch("oscillator", damping=0.05)
    play_well(window)
    window.key("n", "d")
    window.play(0.7)
    window.enter("damping", "0.6")
    window.play(15)
    assert arrivals(window)
    path = tmp_path / "game.toml"
    path.write_text(setup_text(window.player.whole_run()), encoding="utf-8")
    seen, replayed = window.simulation.trace(), simlab.run(path, until=None, every=0.005)
    for name in ("t", "x", "v", "u"):
        assert np.array_equal(seen[name], replayed[name])


@pytest.mark.parametrize("name", ["adjoint", "map"])
def test_a_click_in_a_study_starts_the_mass_there(launch, name):
    window = launch("oscillator", rest_length=2)
    window.click("Explore")
    window.click(OSCILLATOR.study(name, OSCILLATOR.build()).title)
    window.wait()
    window.click("chart 1")
    assert window.tab.view is None
    assert (window.system.x0, window.system.v0) == pytest.approx((2, 0), abs=0.05)


def test_the_wheel_computes_the_map_anew(launch):
    window = launch("oscillator")
    window.click("Explore")
    window.click("Map of least time")
    window.wait()
    width = np.ptp(window.tab.view.report.charts[0].field.x)
    window.wheel("chart 1", 2)
    window.wait()
    assert np.ptp(window.tab.view.report.charts[0].field.x) == pytest.approx(0.64 * width, 1e-3)


def test_the_plane_is_large_in_a_small_window(launch):
    window = launch("oscillator", size=(1024, 600))
    assert at(window, 5, 0)[0] - at(window, -5, 0)[0] > 350


@pytest.mark.parametrize(
    "values",
    [
        {"x0": 0, "v0": 0},
        {"max_force": 1e6},
        {"max_force": 1e-3, "stiffness": 1e6, "x0": 1e4},
        {"damping": 100, "mass": 1e-3, "stiffness": 1e-3},
        {"damping": 2},
    ],
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_extremes_are_drawn(launch, values):
    window = launch("oscillator", **values)
    window.key("t")
    window.play(0.1)
    window.wheel(at(window, 0, 0), 10)
    window.key("d")
    window.play(0.1)
    assert "Least time" in window.texts()
    assert not window.simulation.failure


def test_turning_the_adjoint_traces_the_switching_curve(launch):
    window = launch("oscillator")
    window.key("j")
    assert {"Γ₊", "Γ₋", "(1, 0)", "(−1, 0)"} <= set(window.texts())
    on_the_curve = at(window, 5, -1)
    background = window.pixel(on_the_curve)
    window.press(at(window, 1, 1))
    assert {"45°", "2.356 s"} <= set(window.texts())
    assert window.pixel(on_the_curve) == background
    window.move(at(window, -1, 1))
    window.release()
    assert window.pixel(on_the_curve) != background
    assert (window.system.x0, window.system.v0) == (-5, 2)
    window.key("h", "h", "l")
    assert "140°" in window.texts()
    window.key("j")
    assert "Least time" in window.texts()


def test_the_path_runs_backward_and_the_plan_retraces_it(launch):
    window = launch("oscillator", stiffness=4, max_force=4)
    window.key("j")
    window.click(at(window, 0, 3))
    # The last arc is a quarter turn. The switches are then at (1, −1), (−3, 1) and (5, −1).
    for seconds, switches in ((1, [(1, -1)]), (4.5, [(1, -1), (-3, 1), (5, -1)])):
        window.play(seconds)
        corners = [it.position for it in window.scene.bodies()[1:]]
        np.testing.assert_allclose(corners, switches, atol=1e-3)
    window.key("u")
    window.play(5)
    assert arrivals(window) == pytest.approx([3 * np.pi / 2])


def test_the_game_and_the_construction_give_way_to_each_other(launch):
    window = launch("oscillator")
    window.key("b", "j")
    assert "Γ₊" in window.texts() and not window.system.manual
    window.key("d")
    assert "Γ₊" not in window.texts() and window.system.manual


def test_a_click_on_the_map_is_a_guess_for_shooting(launch):
    window = launch("oscillator")
    window.scene.explore("shooting")
    window.wait()
    chart = window.region("chart 2")
    window.click((chart.left + chart.width / 4, chart.bottom - chart.height / 20))
    window.wait()
    report = window.tab.view.report
    assert report.table.rows[0][1:3] == pytest.approx((np.pi / 2, LEAST / 10), abs=0.05)
    assert report.passed is False
    assert any(it.startswith("Failed") for it in window.texts())


@pytest.mark.parametrize(
    "values", [{"damping": 2}, {"damping": 100, "mass": 1e-3, "stiffness": 1e-3}, {"mass": 1e4}]
)
def test_the_construction_holds_at_any_damping_and_on_the_dial_s_axis(launch, values):
    window = launch("oscillator", **values)
    window.key("j")
    for x, y in ((-2, 0), (0, -2), (2, 0), (-2, 1)):
        window.click(at(window, x * window.system.reach, y * window.system.reach))
        assert "Γ₊" in window.texts()
    window.key("u")
    assert 0 < abs(window.system.course.start) < 10 * window.system.reach
