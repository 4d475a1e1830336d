"""The tutorials and the scenes' worked tasks, followed word for word in the window.

Following a page shows that the window gives its numbers. Each test then works them out without it.
"""

import math

import numpy as np
import pytest
from scipy import optimize, signal, special

from tests.reader import DOCS, Reader, steps

G = 9.81


@pytest.fixture
def follow(launch):
    """Follows a page. Gives the window, and a check that the page says some things."""

    def follow_page(page):
        ui = launch(size=(1024, 600))
        Reader(ui).follow(steps(page))
        text = " ".join((DOCS / f"{page}.md").read_text(encoding="utf-8").split())

        def says(*claims):
            assert [it for it in claims if it not in text] == []

        return ui, says

    return follow_page


def test_the_pendulum_lab_gives_the_elliptic_periods(follow):
    _, says = follow("tutorial-pendulum")

    def period(length, degrees):
        return 4 * math.sqrt(length / G) * special.ellipk(math.sin(math.radians(degrees) / 2) ** 2)

    small = period(1, 0)
    g = G * (small / period(1, 5)) ** 2
    says(
        f"reads {period(1, 5):.5g} s. For 1 m, the formula gives {small:.3f} s",
        f"still reads {period(1, 5):.5g} s",
        f"reads {period(0.25, 5):.5g} s",
        f"g = {g:.5f}",
        f"{100 * (1 - g / G):.1f} % low",
        f"reads {period(1, 90):.5g} s, which is {100 * (period(1, 90) / small - 1):.0f} % more",
        f"T {100 * (period(1, 5) / small - 1):.2f} % longer",
    )


def test_the_control_lab_gives_the_figures_of_its_transfer_function(follow):
    ui, says = follow("tutorial-control")
    motor = [1, 12, 20.02]
    says("2 / (s² + 12·s + 20.02)")
    assert np.poly(np.array(ui.system.values["A"], float)) == pytest.approx(motor)

    errors = [100 / (1 + kp * 2 / 20.02) for kp in (10, 100)]
    zeta = 6 / math.sqrt(20.02 + 2 * 100)
    overshoot = 100 * math.exp(-math.pi * zeta / math.sqrt(1 - zeta**2))
    says(*(f"reads {it:.4g}" for it in (*errors, overshoot)), f"here {zeta:.2f}")

    above, below = [2 * 20, 2 * 40], [*motor, 0]  # the open loop, with Kp = 20 and Ki = 40
    t, y = signal.step((above, np.polyadd(below, above)), T=np.linspace(0, 1.5, 3001))
    rising = slice(y.argmax())
    says(
        f"reads {100 * (y.max() - 1):.4g}",
        f"reads {np.interp(0.98, y[rising], t[rising]):.4g}",
        f"ratio of {10 / (2 * math.sqrt(40)):.2f}",
    )

    def loop(w):
        return np.polyval(above, 1j * w) / np.polyval(below, 1j * w)

    crossover = optimize.brentq(lambda w: abs(loop(w)) - 1, 1, 10)
    margin = math.pi + np.angle(loop(crossover))
    says(
        f"“{crossover:.4g}”", f"reads {math.degrees(margin):.4g}", f"reads {margin / crossover:.4g}"
    )
    assert 0.3 < margin / crossover < ui.system.values["delay"]


def test_the_arm_is_sized_as_moments_and_newtons_law_say(follow):
    ui, says = follow("tutorial-arm")
    masses, elbow = np.array([5, 5, 40]), 4 * 4 / 5
    out = np.array([elbow / 2, (elbow + 5) / 2, 5])
    overturning = masses @ (out - 1.5)
    says(f"“{G * masses @ out:.4g}” and “{G * masses[1:] @ (out[1:] - elbow):.4g}”")
    says(f"= {overturning:.1f}")
    for factor, remedy in ((1, 25.41), (1.5, 56.12)):
        least = (factor * overturning - 60 * 1.5) / 2.5
        says(f"= {least:.1f}", f"at least {remedy} kg")
        assert least <= remedy <= 1.002 * least

    # The shoulder's torque, from nothing but the angles of the job that J has started.
    ui.play(5)
    angles = np.cumsum([ui.simulation.recent(f"theta{it}", 5) for it in (1, 2)], axis=0)
    upper, fore = np.array([[4], [3]]) * (np.sin(angles) + 1j * np.cos(angles))
    # Two halves of its mass at the Gauss points move as a uniform rod does.
    shares = 0.5 + np.array([[-1], [1]]) / math.sqrt(12)
    places = np.vstack([shares * upper, upper + shares * fore, [upper + fore]])
    needed = np.diff(places, 2) / 0.005**2 + 1j * G
    peak = ([2.5, 2.5, 2.5, 2.5, 40] @ (places[:, 1:-1].conj() * needed).imag).max()
    says(f"“{peak:.0f}” N·m", f"1.5·{peak:.0f} = {1.5 * round(peak):.0f} N·m")


@pytest.mark.parametrize("page", ["pendulum", "damped", "oscillator", "arm", "balance"])
def test_a_scenes_worked_task_goes_as_its_page_says(follow, page):
    ui, says = follow(page)
    assert ui.system.name == page
    claims = {
        "damped": [f"{0.25 / (2 * math.sqrt(G)):.4f} | "],
        "oscillator": [f"{math.pi:.4f} s", f"{math.tau:.4f} s"],
        "balance": [f"{1.2 * G * math.tan(math.radians(10)):.2f} N"],
    }
    says(*claims.get(page, ()))


def test_the_gallerys_ball_ends_by_keeping_its_energy(follow):
    ui, says = follow("gallery")
    says(f"e² = {100 * 0.85**2:.0f} %")
    assert np.ptp(ui.simulation.recent("energy", 2)) < 1e-6 < np.ptp(ui.simulation.recent("y", 2))


def test_a_step_that_the_window_does_not_bear_out_is_noticed(launch):
    reader = Reader(launch("damped", size=(1024, 600)))
    reader.follow(["**Regime** reads underdamped, with “2.0061 s” and **Length**."])
    wrong = [
        "**Regime** reads overdamped.",
        "It shows “2.006”.",
        "Click **Lenght**.",
        "Do something.",
    ]
    for step in wrong:
        with pytest.raises(AssertionError):
            reader.follow([step])
