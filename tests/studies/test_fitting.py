"""Fits to data that scipy's integrator, or a closed form, makes here."""

import math

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.signal import lfilter

from simlab import SimlabError
from simlab.api.running import prepared
from simlab.core.engine.cancelling import Cancelled, Task
from simlab.core.values.measurement import Measurement
from simlab.studies.fitting import best_fit, fits, fittable

T = np.arange(1500) / 25
BOTH = ["length", "damping"]


def solved(rates, start, t):
    return solve_ivp(rates, (t[0], t[-1]), start, "DOP853", t, rtol=1e-10, atol=1e-10).y


def swing(length=0.4, damping=0.01, drag=0.0, start=(1.0, 0.0), t=T):
    def rates(_, y):
        torque = -damping * y[1] - drag * y[1] * abs(y[1])
        return y[1], -9.81 / length * math.sin(y[0]) + torque / length**2

    return solved(rates, start, t)[0]


def noisy(values, size=0.005, seed=0):
    return values + np.random.default_rng(seed).normal(0, size, np.shape(values))


def fitted(free, t=T, scene="damped", given=None, **signals):
    return best_fit(prepared(scene, None, given).system, Measurement("data", t, signals), free)


def agrees(found, **truth):
    for name, value in truth.items():
        error = np.array(found.errors[name])
        assert np.all(np.abs(np.subtract(found.values[name], value)) < 4 * error), name
        assert np.all(error < 0.05 * np.abs(value)), name
    return True


def says(found, opening):
    return any(it.startswith(opening) for it in found.notes)


@pytest.fixture(scope="module")
def plain():
    return swing()


@pytest.mark.parametrize("guess", [0.01, 1, 50])
def test_hundreds_of_swings_need_no_good_guess(guess):
    t = np.arange(4000) / 20
    # So small a swing is a damped cosine.
    angle = 1e-3 * np.exp(-0.01 * t) * np.cos(math.sqrt(9.81 / 0.2 - 1e-4) * t + 1)
    found = fitted(BOTH, t, given={"length": guess}, theta1=noisy(angle, 1e-5))
    assert agrees(found, length=0.2, damping=2 * 0.01 * 0.2**2)
    assert found.rms == pytest.approx(1e-5, rel=0.05)
    assert found.notes == () and len(found.stretches) == 1


def test_wrapped_angles_an_offset_uneven_times_and_blanks():
    rng = np.random.default_rng(1)
    t = np.append(0, np.sort(rng.uniform(0, 30, 1500)))
    angle = (noisy(swing(damping=0.02, start=(0.5, 14), t=t)) + 2.5) % math.tau
    angle[rng.random(len(t)) < 0.1] = angle[600:700] = np.nan
    angle[0] = 3
    found = fitted([*BOTH, "omega0"], t + 1.7e9, theta1=angle)
    assert agrees(found, length=0.4, damping=0.02, omega0=14)
    assert found.offsets["theta1"] == pytest.approx(2.5, abs=1e-3)
    assert found.system.theta0[0] == pytest.approx(0.5, abs=0.01)
    assert np.array_equal(np.isnan(found.residuals["theta1"]), np.isnan(angle))
    assert np.isfinite(found.model["theta1"]).all()


def test_a_signal_that_is_no_coordinate(plain):
    assert agrees(fitted(BOTH, x1=noisy(0.4 * np.sin(plain), 0.002)), length=0.4, damping=0.01)


def double(angle, t, first=0.4, second=0.25):
    def rates(_, y):
        a, u, b, v = y
        cos, sin = math.cos(a - b), math.sin(a - b)
        mass = [[2 * first, second * cos], [first * cos, second]]
        force = (
            -second * v * v * sin - 2 * 9.81 * math.sin(a),
            first * u * u * sin - 9.81 * math.sin(b),
        )
        du, dv = np.linalg.solve(mass, force)
        return u, du, v, dv

    return noisy(solved(rates, (angle, 0, angle, 0), t)[::2])


def test_a_link_that_is_not_measured_shows_in_the_other():
    found = fitted(["length"], T[:400], "pendulum", {"order": 2}, theta1=double(0.5, T[:400])[0])
    assert agrees(found, length=(0.4, 0.25))


def test_five_rows_a_swing_are_enough():
    t = np.arange(400) * 0.054
    found = fitted(BOTH, t, theta1=noisy(swing(0.02, 8e-5, start=(0.1, 0), t=t), 3e-4))
    assert agrees(found, length=0.02, damping=8e-5)


def test_a_chaotic_double_pendulum():
    t = np.arange(1000) / 100
    a, b = double(2.1, t)
    found = fitted(["length", "mass"], t, "pendulum", {"order": 2}, theta1=a, theta2=b)
    assert agrees(found, length=(0.4, 0.25))
    assert found.rms < 0.006 and len(found.stretches) > 3 and says(found, "No single run")
    assert found.inseparable == (("mass",),) and says(found, "The ratios of mass are about 1 : 1")


def test_a_driven_model_file_goes_by_the_clock_of_the_data():
    t = np.arange(600) / 10
    x = solved(
        lambda t, y: (y[1], 0.5 * math.cos(1.2 * t) - 0.25 * y[1] + y[0] - 1.3 * y[0] ** 3),
        (1, 0),
        t,
    )[0]
    found = fitted(["delta", "beta"], t[33:], "duffing-oscillator", x=noisy(x)[33:])
    assert agrees(found, delta=0.25, beta=1.3)


def test_the_oscillator_is_fitted_without_its_plan():
    x = 0.3 + np.exp(-0.05 * T) * np.cos(3 * T)
    found = fitted(["stiffness", "damping", "rest_length"], scene="oscillator", x=noisy(x))
    assert agrees(found, stiffness=9 + 0.05**2, damping=0.1, rest_length=0.3)


@pytest.mark.parametrize("memory", [0, 0.9])
def test_the_stated_deviation_is_the_scatter(plain, memory):
    scores = []
    for seed in range(20):
        angle = plain + lfilter([1], [1, -memory], noisy(0 * T, seed=seed))
        found = fitted(BOTH, T[:750], given={"length": 0.4, "damping": 0.01}, theta1=angle[:750])
        scores.append((found.values["length"] - 0.4) / found.errors["length"])
    assert 0.65 < math.sqrt(np.mean(np.square(scores))) < 1.4


def test_a_model_that_lacks_something_is_told_and_its_errors_widen():
    angle = noisy(swing(damping=0.002, drag=0.003), 0.001)
    lacking = fitted(BOTH, theta1=angle)
    assert says(lacking, "The residuals have a pattern")
    assert abs(lacking.values["length"] - 0.4) < 3 * lacking.errors["length"]
    whole = fitted([*BOTH, "drag"], theta1=angle)
    assert agrees(whole, length=0.4, damping=0.002, drag=0.003) and whole.notes == ()


@pytest.mark.parametrize(
    ("free", "group"),
    [
        (["length", "mass", "damping"], ("mass", "damping")),
        (["length", "g"], ("length", "g")),
        (["length", "g", "damping"], ("length", "g", "damping")),
    ],
)
def test_what_cannot_be_separated_is_named_and_gets_no_number(free, group):
    found = fitted(
        free, given={"damping": 0.002}, theta1=noisy(swing(damping=0.002, start=(0.2, 0)))
    )
    assert found.inseparable == (group,) and says(found, "The data cannot separate")
    for name in free:
        assert math.isnan(found.values[name]) == math.isnan(found.errors[name]) == (name in group)
    assert len(found.summary()) == 1 + len(free) - len(group)


def test_a_parameter_without_effect_is_named():
    found = fitted(["length", "mass"], given={"damping": 0}, theta1=noisy(swing(damping=0)))
    assert found.inseparable == (("mass",),) and agrees(found, length=0.4)


def test_a_parameter_stays_within_its_limit():
    found = fitted(BOTH, theta1=noisy(swing(damping=-2e-5)))
    assert found.values["damping"] == 0 < found.errors["damping"] < 1e-4
    assert says(found, "damping is at its limit")


def test_fits_get_better_and_can_be_cancelled(plain):
    system, data = prepared("damped", None).system, Measurement("data", T, {"theta1": noisy(plain)})
    *early, last = fits(system, data, BOTH)
    assert early and all(it.progress < 1 and it.report().charts for it in early)
    assert last.progress == 1 and last.rms < early[0].rms
    task, steps = Task(), fits(system, data, BOTH)
    task.run(next, steps)
    task.cancel()
    with pytest.raises(Cancelled):
        task.run(next, steps)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"free": ["lenght"]}, 'Did you mean "length"'),
        ({"free": ["order"]}, "order cannot be fitted"),
        ({"free": ["tol"]}, "tol cannot be fitted"),
        ({"t": T[:5], "theta1": np.cos(T[:5])}, "at least 10 rows, and has 5"),
        ({"theta1": 0 * T}, "no column that varies"),
        ({"theta1": np.nan * T}, "no column that varies"),
        ({"scene": "arm"}, "no motion to fit"),
    ],
)
def test_what_cannot_be_fitted_is_refused(options, cause):
    with pytest.raises(SimlabError, match=cause):
        fitted(**{"free": BOTH, "theta1": np.cos(T)} | options)


def test_only_the_physics_is_offered():
    offered = set(fittable(prepared("pendulum", None).system))
    assert offered >= {"length", "mass", "g"}
    assert offered.isdisjoint({"order", "tol", "theta0", "twin_offset"})
