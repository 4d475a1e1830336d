import math

import numpy as np
import pygame
import pytest

from simlab.files.setup_reading import open_setup

OVERLOAD, TIPPING = "OVERLOAD / SURCHARGE", "TIPPING / BASCULEMENT"
RIGHT = 3
WHITE = (246, 248, 251)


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
    assert first_link(app) == WHITE and centre_of_gravity(app) == colour(app, "yellow")
    assert {OVERLOAD, TIPPING}.isdisjoint(app.texts())


def test_loaded_and_stretched_level_it_turns_red_with_both_banners(launch):
    app = launch("arm")
    app.click((1195, 700))
    assert app.simulation.value("holding")  # at once
    app.play(4)
    assert {OVERLOAD, TIPPING, "5440"} <= set(app.texts())
    assert first_link(app) == centre_of_gravity(app) == colour(app, "red")
    app.click((1195, 700))
    assert {OVERLOAD, TIPPING}.isdisjoint(app.texts()) and first_link(app) == WHITE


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
    assert any(it.startswith("FAIL: the arm cannot do this job.") for it in app.texts())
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


# The machine and its block.


def pixels(app, centre, radius):
    x, y = centre
    steps = range(-radius, radius + 1)
    return [app.pixel((x + dx, y + dy)) for dx in steps for dy in steps]


def block_at(app, x, y):
    """Whether a block stands on this point: it is just above, and not below."""
    left, top = app.scene.camera.at(x, y)
    above, below = (app.pixel((left - 9, top + it)) == colour(app, "orange") for it in (-4, 4))
    return above and not below


def test_on_the_light_theme_it_is_white_within_an_outline_and_red_under_an_alert(launch):
    app = launch("arm", target=(0, 11.4))
    app.key("ctrl+t")
    app.play(3)
    across = pixels(app, app.scene.camera.at(0, 7), 25)
    assert first_link(app) == WHITE and min(map(max, across)) < 80
    app.click((1195, 700))
    app.play(5)
    assert first_link(app) == colour(app, "red")


def test_the_overloaded_joint_and_the_tipping_edge_stand_out(launch):
    app = launch("arm", loaded=True, target=(-11.4, 0), torque_limit=(9000, 2000, 9000))
    app.play(8)
    # Level, the elbow bears 9.81·(5·2 + 5·5.2 + 40·6.4) = 2865 N·m.
    assert [it for it in app.texts() if it.endswith("%")] == ["Elbow: 144 %"]
    left, right = (pixels(app, app.scene.camera.at(x, -0.6), 4) for x in (-1.5, 1.5))
    assert colour(app, "yellow") in left and colour(app, "yellow") not in right


def test_standing_with_less_than_the_required_safety_factor_says_so(launch):
    app = launch("arm", target=(11.4, 0), safety_factor=2)
    app.play(6)
    # About x = 1.5, the base rights it by 60·1.5, and the links overturn it by 5·(1 + 5.5 + 8.7).
    assert {TIPPING, "Safety factor of only 1.18"} <= set(app.texts())


def test_a_digger_stands_on_its_bank_and_reaches_below_it(launch):
    app = launch("arm", preset="excavator")
    assert block_at(app, 2.5, -1.5) and "PASS" in app.texts()
    tracks, bank = (pixels(app, app.scene.camera.at(-0.5, y), 4) for y in (-0.45, -0.75))
    assert max(map(sum, tracks)) > 500 > max(map(sum, bank))


def test_the_block_lies_on_the_floor_is_fetched_and_falls_on_what_is_below(launch):
    app = launch("arm", obstacles=[(-7, 0, 2, 1)], bolted=True)
    ((x, _),) = app.system.blocks(0, app.simulation.state)
    assert block_at(app, x, 0) and any("Click to grab" in it for it in app.texts())
    app.click(app.scene.camera.at(-6, 5))
    app.play(6)
    assert not block_at(app, x, 0) and colour(app, "orange") in pixels(app, at(app), 12)
    assert any("Click to release" in it for it in app.texts())
    app.click(app.scene.camera.at(-6, 5))
    app.play(2)
    assert block_at(app, -6, 1)


def test_the_jaws_close_on_the_block(launch):
    app = launch("arm", target=(0, 11.4))
    app.play(3)
    x, y = at(app)

    def width():
        row = [app.pixel((x + dx, y)) for dx in range(45)]
        return max(dx for dx, it in enumerate(row) if sum(it) > 450)

    wide = width()
    app.key("b")
    app.play(1)
    assert width() < wide - 4


def test_it_is_drawn_where_it_has_toppled_and_a_key_stands_it_up(launch):
    app = launch("arm", topple=True, loaded=True)
    app.play(8)
    assert "TOPPLED: press H to stand it up" in app.texts()
    tilt, angle = app.system.tilt(app.simulation.state)[0], app.simulation.value("theta1")
    # The middle of the first link, turned about the edge at x = 1.5.
    middle = 1.5 + (2.5j * np.exp(-1j * angle) - 1.5) * np.exp(-1j * tilt)
    assert tilt > 0.3
    assert app.pixel(app.scene.camera.at(middle.real, middle.imag)) == colour(app, "red")
    app.key("h")
    app.play(0.1)
    assert not app.scene.toppled and WHITE in pixels(app, app.scene.camera.at(0, 2.5), 10)


@pytest.mark.parametrize("size", ((1366, 768), (1024, 600)))
def test_the_view_frames_the_pedestal_the_ground_and_the_obstacles(launch, size):
    app = launch("arm", size=size, pedestal=4, obstacles=[(12, -4, 3, 18)])
    places = [(0, -4), (15, -4), (15, 14), (-11.4, 0)]
    assert all(app.scene.stage.collidepoint(app.scene.camera.at(*it)) for it in places)


def test_the_cards_show_the_anchor_moment_and_the_required_safety_factor(launch):
    app = launch("arm", bolted=True, safety_factor=1.5, target=(11.4, 0))
    app.key("l")
    app.play(6)
    texts = app.texts()
    assert texts[texts.index("Anchor moment") + 1] == "966.3 N·m"  # 9.81·5·(2.5 + 7 + 10.2)
    assert texts[texts.index("Required safety factor") + 1] == "1.5"
    assert "Tipping margin" not in texts


# Obstacles and the grid.


def test_obstacles_are_drawn_moved_resized_removed_and_undone(launch):
    app = launch("arm")
    app.key("a")
    place = app.scene.camera.at
    app.drag(place(5.02, 2.48), place(3.99, -0.3))
    assert app.system.obstacles == ((4, 0, 1, 2.5),)
    app.drag(place(4.5, 1), place(6.51, 2.02))
    assert app.system.obstacles == ((6, 1, 1, 2.5),)
    app.drag(place(7, 2), place(8, 3))
    app.drag(place(6, 3.5), place(5.5, 1.2))
    assert app.system.obstacles == ((5.5, 1, 2.5, 0.2),)
    app.click(place(-3, 3))
    assert "Drag from one corner" in app.message and len(app.system.obstacles) == 1
    app.click(place(7, 1.1), RIGHT)
    assert app.system.obstacles == ()
    app.key("ctrl+z", "ctrl+z")
    assert app.system.obstacles == ((6, 1, 2, 2.5),)


def test_obstacles_are_typed_in_the_grid(launch):
    app = launch("arm")
    app.key("tab")
    app.click("group obstacles")
    app.click("obstacles add")
    app.click("obstacles add")
    app.enter("obstacles 2,4", "2500 mm")
    app.click("obstacles remove 1")
    assert app.system.obstacles == ((2, 0, 1, 2.5),)


def test_a_collision_stands_out_and_is_numbered_as_in_the_verdict(launch):
    roof = (-12, 1, 24, 0.5)
    app = launch("arm", obstacles=[(-9, 0, 1, 0.5), roof], waypoints=[(4, 5), (5, 5)])
    assert "COLLISION with obstacle 2" in app.texts()
    assert "obstacle 2" in " ".join(app.system.trial.problems)
    assert first_link(app) == app.pixel(app.scene.camera.at(-8, 1.5)) == colour(app, "red")


def test_the_grid_shows_and_takes_actions_as_words_and_has_the_dwell(launch):
    app = launch("arm", waypoints=[(3, 1, "grab"), (4, 4), (5, 1, "release")])
    app.key("tab")
    app.click("Job")
    assert {"move", "dwell"} <= set(app.texts())
    app.enter("waypoints 2,3", "Pass")
    app.enter("waypoints 3,4", "1.5 s")
    assert app.system.waypoints == ((3, 1, 1, 0), (4, 4, 2, 0), (5, 1, -1, 1.5))
    assert {"pass", "release · 1.5 s"} <= set(app.texts())
    app.enter("waypoints 1,3", "lift")
    assert "lift" in app.shell.gui.editor.error
    app.key("esc", "w")
    app.drag(app.scene.camera.at(5, 1), app.scene.camera.at(6, 1))
    assert app.system.waypoints[2] == (6, 1, -1, 1.5)


def test_a_waypoint_below_ground_or_inside_an_obstacle_is_shown_as_such(launch):
    app = launch("arm", obstacles=[(5, 0, 2, 2)], waypoints=[(3, 3), (3, -4), (6, 1)])
    assert {"below ground", "inside obstacle 1"} <= set(app.texts())
    app.key("w")
    x, ground = app.scene.camera.at(3, 0)
    app.drag((x, ground + 12), app.scene.camera.at(3, 1))  # it is kept in sight, to be taken
    assert app.system.waypoints[1] == (3, 1, 0) and "below ground" not in app.texts()


def test_the_limit_that_binds_is_shown_on_the_machine_and_over_time(launch):
    app = launch("arm", bolted=True, waypoints=[(4, 2), (8, 3)], speed_limit=(0.05, 9, 9))
    app.key("q")
    label = "Speed of joint 1"
    assert label in app.texts() and f"Limit: {label}" not in app.texts()  # it is still at rest
    app.click("binding")
    assert app.simulation.t == pytest.approx(app.system.job.duration / 2, abs=0.02)
    assert f"Limit: {label}" in app.texts()
    assert abs(app.simulation.value("omega1")) == pytest.approx(0.05, rel=0.02)


def test_an_engineer_lays_out_a_cell_and_leaves_with_its_cycle_time_and_report(launch, home):
    app = launch("arm", size=(1366, 768))
    app.key("a")
    place = app.scene.camera.at
    for corners in [(2.5, 0), (3.5, 0.8)], [(4.8, 0), (5.1, 2.5)], [(6.5, 1.8), (8, 2)]:
        app.drag(*(place(*it) for it in corners))
    app.click("job edit")
    for point in [(3, 0.83)] * 2 + [(7, 1.96)] * 3:
        app.click(place(*point))
    assert app.system.waypoints == ((3, 0.8, 1), (7, 2, -1))
    app.key("esc", "tab")
    app.enter("payload", "25")
    app.click("Job")
    app.enter("safety_factor", "1.5")
    assert "FAIL" in app.texts()
    app.click("group base_width")
    app.click("do set bolted")
    assert "PASS" in app.texts()
    smooth = app.system.job.duration
    app.click("job fastest")
    assert "PASS" in app.texts() and app.system.job.duration < smooth
    for _ in range(30):
        app.play(app.system.job.duration / 20)
        assert not any("COLLISION" in it or it == OVERLOAD for it in app.texts())
    assert app.system.blocks(app.simulation.t, app.simulation.state) == pytest.approx(
        np.array([(7, 2)]), abs=1e-3
    )
    app.click("job verdict")
    app.wait()
    assert any("RMS" in it for it in app.texts())
    app.key("ctrl+e", "p")
    app.wait()
    assert [it.read_bytes()[:4] for it in home.rglob("*.pdf")] == [b"%PDF"]
