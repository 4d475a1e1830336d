import math

import pytest


def shown(window, label):
    """The read-out as it is drawn: its value comes just before its label."""
    texts = window.texts()
    return texts[texts.index(label) - 1]


def test_a_student_measures_the_period_at_three_amplitudes(launch):
    window = launch("damped")
    window.click("Presets")
    window.click("Undamped")
    for degrees, period in ((5, "2.007 s"), (90, "2.3678 s"), (170, "4.8935 s")):
        window.enter("theta0", str(degrees))
        assert shown(window, "Measured period") == "–"
        window.play(5)
        assert shown(window, "Amplitude") == f"{degrees}°"
        assert shown(window, "Measured period") == shown(window, "Exact, undamped") == period
        assert shown(window, "2π√(l/g)") == "2.0061 s"


def test_a_disturbed_swing_is_not_measured(launch):
    window = launch("damped")
    window.play(3)
    assert shown(window, "Measured period") != "–"
    window.key("d")
    window.play(1)
    assert shown(window, "Measured period") == "–"
    window.play(3)
    assert shown(window, "Measured period") != "–"


def test_the_regime_follows_the_damping(launch):
    window = launch("damped")
    for damping, regime in ((1, "underdamped"), (6.26, "critically damped"), (9, "overdamped")):
        window.enter("damping", str(damping))
        assert shown(window, "Regime") == regime


def test_q_shows_the_decay_beside_theory(launch):
    window = launch("damped", theta0="2deg")
    window.play(3)
    assert "Quality Q" not in window.texts()
    window.key("q")
    assert shown(window, "Quality Q") == "12.5 | 12.5"
    assert shown(window, "Decrement δ") == "0.251 | 0.251"


def test_the_drive_does_work_that_the_balance_counts(launch):
    window = launch("damped", theta0=0)
    window.key("w")
    window.play(10)
    assert "Work done" in window.texts()
    assert window.simulation.value("work") > 0.1
    assert abs(window.simulation.value("drift")) < 1e-8
    window.key("w")
    assert window.system.drive == 0


def test_a_click_on_the_portrait_starts_there(launch):
    window = launch("damped")
    window.key("x")
    window.click("Phase portrait")
    window.wait()
    top, chart = window.tab.view.report.charts[0].y.limits[1], window.region("chart 1")
    window.click((chart.centerx + chart.width / 8, chart.centery - chart.height / 4))
    assert window.simulation.state[:2] == pytest.approx([math.pi / 2, top / 2], rel=0.02)


@pytest.mark.parametrize(
    "changes", [{"g": 0}, {"order": 200}, {"theta0": 0}, {"omega0": 20}, {"g": 1e-300}], ids=str
)
def test_with_no_whole_swing_there_is_no_period(launch, changes):
    window = launch("damped", **changes)
    window.key("q")
    window.play(0.3)
    assert shown(window, "Measured period") == "–"


def test_the_theory_says_that_it_lacks_dry_friction(launch):
    window = launch("damped", theta0="2deg", damping=0, friction=0.01)
    window.play(4)
    window.key("q")
    assert "Regime" not in window.texts() and shown(window, "Viscous part") == "undamped"
    assert "measured | viscous theory" in window.texts()
    assert shown(window, "Measured period") == "2.0062 s"
