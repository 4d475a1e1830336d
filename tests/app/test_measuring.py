import re

import pytest


def reading(ui, pattern):
    return float(re.search(pattern, "\n".join(ui.texts()))[1].replace("−", "-"))


def at_time(ui, t, seconds):
    plot = ui.region("plot 1")
    return plot.left + plot.width * t / seconds, plot.centery


@pytest.mark.parametrize(
    ("amplitude", "period"),
    [(5, 2.007021914469057), (90, 2.3678419475762373), (170, 4.89352427410549)],
)
def test_a_student_measures_the_period_with_the_cursors(launch, amplitude, period):
    ui = launch("pendulum", order=1)
    ui.enter("theta0", str(amplitude))
    ui.key("+", "+", "+")
    ui.play(1.24)
    ui.click("enlarge plot 1")
    ui.key("c")
    for peak in (1, 2):
        ui.click(at_time(ui, peak * period - 0.03, 10))
    assert reading(ui, r"Δt = (\S+) s") == pytest.approx(period, abs=1e-4)
    assert reading(ui, r"Δθ₁ = (\S+)°") == pytest.approx(0, abs=1e-4)


def test_the_rates_at_two_peaks_differ_by_nothing(launch):
    ui = launch("damped")
    ui.play(6)
    ui.key("c")
    for t in (3.25, 5.33):
        ui.click(at_time(ui, t, 20))
    assert "Δω₁ = 0°/s" in ui.texts()


def test_the_cursors_bring_up_the_plots_of_a_scene_that_has_no_room_for_them(launch):
    ui = launch("oscillator", size=(1024, 600))
    ui.play(2)
    ui.key("c")
    for t in (0.5, 1.5):
        ui.click(at_time(ui, t, 10))
    assert reading(ui, r"Δt = (\S+) s") == pytest.approx(1, abs=0.02)


def test_hovering_reads_the_value(launch):
    ui = launch("pendulum", order=1, theta0="30deg")
    ui.play(1.5)
    ui.move(at_time(ui, 2.04099 / 2, 10))
    assert reading(ui, r"θ₁ = (\S+)°") == pytest.approx(-30, abs=0.01)


def test_any_signal_against_another_on_a_log_scale(launch):
    ui = launch("pendulum", order=1)
    ui.play(0.5)
    ui.click("plot 1 menu")
    for entry in ("do signal kinetic", "do log scale", "do against", "do against y1"):
        ui.click(entry)
    chart = ui.tab.plots.charts()[0]
    assert (chart.x.caption, chart.y.caption, chart.y.log) == ("y₁ [m]", "Kinetic [J]", True)
    assert chart.series[0].y == pytest.approx(9.81 * (0.5 - chart.series[0].x), abs=1e-8)


def test_a_kept_run_stays_in_the_plot_beside_the_next(launch):
    ui = launch("pendulum", order=1, theta0=1)
    ui.play(1)
    ui.key("k")
    ui.enter("theta0", "0.5 rad")
    kept, live = ui.tab.plots.charts()[0].series
    assert (kept.label, kept.y[0], live.y[0]) == ("Kept run", 1, 0.5)


def test_the_ruler_and_the_protractor_snap_to_the_bodies(launch):
    ui = launch("pendulum", order=1, length=0.75, theta0="-35deg")
    ui.key("space")
    ui.wheel(ui.scene.camera.at(0, -0.2), 1)
    pivot, bob = ui.scene.camera.at(0.01, 0), ui.scene.camera.at(-0.42, -0.61)
    for tool, shown in (("r", "0.75 m"), ("p", "−35.0°")):
        ui.key(tool)
        ui.drag(pivot, bob)
        assert shown in ui.texts()
    ui.key("esc")
    assert "−35.0°" not in ui.texts() and ui.simulation.experiment().commands == ()


def test_help_is_made_from_the_bindings(launch):
    ui = launch("pendulum")
    ui.key("f1")
    assert {"Add a link", "Step back", "Ctrl+S", "Protractor"} <= set(ui.texts())
    ui.click("do add_link")
    assert ui.system.order == 4 and not ui.shell.services.popup


@pytest.mark.parametrize("anew", ["backspace", "home"])
def test_a_reading_goes_with_the_run_that_it_was_taken_from(launch, anew):
    ui = launch("damped")
    ui.play(6)
    ui.key("c")
    for shift in (-100, -50):
        ui.click(ui.region("plot 1").move(shift, 0))
    assert any(it.startswith("Δt") for it in ui.texts())
    ui.key(anew, "right")
    ui.enter("length", "2")
    ui.key("space")
    ui.play(6)
    assert ui.simulation.t > 5.9 and not any(it.startswith("Δt") for it in ui.texts())
