import math

import numpy as np
import pygame
import pytest

from simlab.files.setups import open_setup

OVERLOAD, TIPPING = "OVERLOAD / SURCHARGE", "TIPPING / BASCULEMENT"
RIGHT = 3


def at(app, x="x", y="y"):
    """Where a pair of signals is on screen."""
    return app.scene.camera.at(app.simulation.value(x), app.simulation.value(y))


def colour(app, hue):
    return app.window.canvas.theme.rgb(hue)


def first_link(app):
    angle = app.simulation.value("theta1")
    return app.pixel(app.scene.camera.at(2.5 * math.sin(angle), 2.5 * math.cos(angle)))


def centre_of_gravity(app):
    x, y = at(app, "cog_x", "cog_y")
    return app.pixel((x - 4, y - 4))


def test_it_opens_moving_at_fifty_pixels_to_the_metre(launch):
    app = launch("pendulum")
    app.key("4")
    app.wait(lambda: app.system.name == "arm")
    assert app.scene.camera.origin == (600, 700) and app.scene.camera.scale == pytest.approx(50)
    before = at(app)
    app.play(0.2)
    assert math.dist(before, at(app)) > 10


def test_the_mouse_is_followed_smoothly_and_reached(launch):
    app = launch("arm")
    app.play(2)
    app.move((300, 300))
    path = [at(app)]
    for _ in range(150):
        app.frames()
        path.append(at(app))
    assert path[-1] == pytest.approx((300, 300), abs=0.01)
    # Of the 600 pixels, no frame takes a tenth, and the speed changes gently.
    assert np.abs(np.diff(path, axis=0)).max() < 60 and np.abs(np.diff(path, 2, 0)).max() < 12
    assert first_link(app) == colour(app, "ink") and centre_of_gravity(app) == colour(app, "yellow")
    assert {OVERLOAD, TIPPING}.isdisjoint(app.texts())


def test_loaded_and_stretched_level_it_turns_red_with_both_banners(launch):
    app = launch("arm")
    app.click((1195, 700))
    assert app.simulation.value("holding")  # at once
    app.play(4)
    assert {OVERLOAD, TIPPING, "5440"} <= set(app.texts())
    assert first_link(app) == centre_of_gravity(app) == colour(app, "red")
    app.click((1195, 700))
    assert {OVERLOAD, TIPPING}.isdisjoint(app.texts()) and first_link(app) == colour(app, "ink")


def test_tipping_alone_has_its_own_banner(launch):
    app = launch("arm", loaded=True)
    app.play(3)
    assert TIPPING in app.texts() and OVERLOAD not in app.texts()
    assert first_link(app) == colour(app, "red")


def test_out_of_reach_it_stays_stretched_toward_the_mouse(launch):
    app = launch("arm")
    app.move((1100, 200))
    app.play(3)
    angles = [app.simulation.value(f"theta{i}") for i in (1, 2, 3)]
    assert angles == pytest.approx([math.pi / 4, 0, 0], abs=1e-6)


def test_the_target_stays_while_pinned_or_while_the_mouse_is_off_the_stage(launch):
    app = launch("arm")
    app.click((800, 400), RIGHT)
    app.move((400, 500))
    app.play(2)
    assert at(app) == pytest.approx((800, 400)) and app.system.target == pytest.approx((4, 6))
    app.click((750, 500), RIGHT)
    app.move((600, 10))
    app.play(2)
    assert at(app) == pytest.approx((750, 500))


def test_a_typed_target_is_not_swept_away_by_the_mouse(launch):
    app = launch("arm")
    app.play(0.1)
    app.key("tab")
    app.click("Job")
    app.enter("target x", "-4")
    app.move((700, 300))
    app.play(4)
    assert at(app) == pytest.approx(app.scene.camera.at(-4, 6), abs=0.01)


@pytest.mark.parametrize("preset", ("desktop", "snake"))
def test_the_view_fits_any_arm_in_a_small_window_with_everything_open(launch, preset):
    app = launch("arm", size=(1024, 600), preset=preset)
    app.key("tab", "l", "m")
    app.play(0.3)
    reach, camera = sum(app.system.lengths), app.scene.camera
    assert all(app.scene.stage.collidepoint(camera.at(x, reach)) for x in (-reach, reach))
    assert reach * camera.scale > 200
    assert {"Safety factor", "Could lift here", "Out of reach"} <= set(app.texts())


def test_the_map_redraws_as_a_slider_moves(launch):
    app = launch("arm")
    app.key("tab", "m")
    safe, edge = (app.scene.camera.at(x, 3.3) for x in (-1.3, -5.3))
    assert app.pixel(safe) != app.pixel(edge)
    slider = app.region("payload slider")
    app.press((slider.right - 60, slider.centery))
    assert app.pixel(safe) != app.pixel(edge)
    app.move((slider.left + 15, slider.centery))
    assert app.pixel(safe) == app.pixel(edge)


def test_the_guard_holds_a_load_back_from_the_mouse(launch):
    app = launch("arm", target=(1, 7), loaded=True)
    app.key("s")
    app.move((1100, 500))
    app.play(4)
    assert TIPPING not in app.texts() and 0 < app.simulation.value("margin") < 0.02


def test_a_job_is_placed_with_the_mouse_and_played(launch):
    app = launch("arm")
    app.key("w")
    first, stray, second = (app.scene.camera.at(*it) for it in [(2, 2), (6, 8), (3, 6)])
    for point in (first, first, stray, second, second, second):
        app.click(point)
    app.click(stray, RIGHT)
    app.drag(second, app.scene.camera.at(2.5, 5))
    app.click(app.scene.camera.at(2.7, 0.2))  # near where the block will have fallen
    assert np.array(app.system.waypoints) == pytest.approx(
        np.array([(2, 2, 1), (2.5, 5, -1), (2.5, 0, 1)]), abs=0.05
    )
    assert not app.player.playing and "PASS" in app.texts()
    app.key("esc")
    app.move((500, 300))  # which a job ignores
    app.player.speed = 16
    app.play(app.system.job.duration / 16 + 0.1)
    labels = [it.label for it in app.simulation.marks]
    assert labels == ["Grabbed", "Released", "Grabbed", "Job done"]
    app.click((600, 400), RIGHT)
    app.play(0.5)
    assert at(app) == pytest.approx((600, 400), abs=0.01)
    app.key("shift+delete")
    assert app.system.waypoints == ()


def test_a_block_that_falls_on_an_earlier_waypoint_can_be_fetched(launch):
    app = launch("arm", waypoints=[(3, 0, "grab"), (3, 4, "release")])
    app.key("w")
    app.click(app.scene.camera.at(3, 0))
    assert [it[2] for it in app.system.waypoints] == [1, -1, 1]


def test_the_verdict_opens_from_the_job_and_exports_as_a_pdf(launch, home):
    app = launch("arm", preset="pick-and-place")
    app.click("job verdict")
    app.wait()
    assert "FAIL: the arm cannot do this job." in app.texts()
    app.key("ctrl+e", "p")
    app.wait()
    assert [it.read_bytes()[:4] for it in home.rglob("*.pdf")] == [b"%PDF"]


@pytest.mark.parametrize("speed", (4, 0.01))
def test_jumping_to_the_first_violation_and_the_worst_pose(launch, speed):
    app = launch("arm", preset="pick-and-place", speed=speed)
    app.click("job violation")
    assert TIPPING in app.texts() and not app.player.playing
    assert abs(app.simulation.value("zmp")) == pytest.approx(1.5, abs=0.02)
    app.key("u")
    least = app.system.trial.verdict.least_margin
    assert 1.5 - abs(app.simulation.value("zmp")) == pytest.approx(least, abs=1e-3)


def test_a_dropped_file_becomes_the_job_and_is_saved_with_the_setup(launch, tmp_path, home):
    path = tmp_path / "job.csv"
    path.write_text("Bay 2;;\nx;y;action\n2,5;0;grab\n;;\n30;1;release\n")
    app = launch("arm")
    app.drop(path)
    assert "Waypoint 2 (30, 1) is out of reach" in app.message and "FAIL" in app.texts()
    app.key("ctrl+s", "enter")
    app.wait()
    (saved,) = (it for it in home.rglob("arm*.toml"))
    assert open_setup(saved).experiment.system.waypoints == ((2.5, 0, 1), (30, 1, -1))
    path.write_text("1;2;lift")
    app.post(pygame.DROPFILE, file=str(path))
    assert "line 1" in app.message and len(app.system.waypoints) == 2


def test_waypoints_can_be_typed(launch):
    app = launch("arm")
    app.key("tab")
    app.click("Job")
    app.enter("waypoints", "[2 1 grab; 3 4 release]")
    assert app.system.waypoints == ((2, 1, 1), (3, 4, -1)) and app.scene.in_job


def test_a_slider_that_plans_the_job_anew_takes_effect_when_it_is_let_go(launch):
    ui = launch("arm", preset="pick-and-place")
    ui.key("tab")
    ui.click("Job")
    track, before = ui.region("speed slider"), ui.system.speed
    ui.press(track.center)
    ui.move(track.move(30, 0).midright)
    assert "10 m/s" in ui.texts() and ui.system.speed == before
    ui.release()
    assert ui.system.speed == 10
    ui.key("ctrl+z")
    assert ui.system.speed == before
